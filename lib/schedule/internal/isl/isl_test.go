package isl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/testtool"
)

func do(t *testing.T, ctx context.Context, work func(*Context)) error {
	t.Helper()
	if _, err := Load(); err != nil {
		testtool.Missing(t, err.Error())
	}
	return Do(ctx, func(c *Context) error {
		work(c)
		return nil
	})
}

func mustDo(t *testing.T, work func(*Context)) {
	t.Helper()
	if err := do(t, t.Context(), work); err != nil {
		t.Fatal(err)
	}
}

func TestValuesSurviveUse(t *testing.T) {
	mustDo(t, func(c *Context) {
		s := c.Set("{ S[i] : 0 <= i < 3 }")
		for range 3 {
			s.LexMin()
		}
		if got, _ := s.Points(5); !cmp.Equal(got, [][]int64{{0}, {1}, {2}}) {
			t.Errorf("points = %v", got)
		}
		if least, greatest := c.Set("[n] -> { [i] : 2 <= i < n }").Bounds(0); least != (Bound{2, true}) || greatest.Finite {
			t.Errorf("bounds = %v, %v", least, greatest)
		}
	})
}

func TestFailureIsReturned(t *testing.T) {
	err := do(t, t.Context(), func(c *Context) {
		if _, err := c.ParseMap("{ [i] -> [i * i] }"); err == nil {
			t.Error("a product was read")
		}
		c.Set("{ [i] : i < 0 }").LexMin()
		t.Error("work went on after a failure")
	})
	if err == nil || !strings.Contains(err.Error(), "unbounded") {
		t.Errorf("error = %v", err)
	}
}

func TestUseAfterDoPanics(t *testing.T) {
	var escaped Set
	mustDo(t, func(c *Context) { escaped = c.Set("{ [0] }") })
	defer func() {
		if recover() == nil {
			t.Error("a freed value was usable")
		}
	}()
	escaped.IsEmpty()
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := do(t, ctx, func(c *Context) {
		for size := 3; ; size++ {
			c.Set(fmt.Sprintf("{ [i, j] : 0 <= i, j < %d }", size)).Points(size * size)
		}
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v", err)
	}
}

func TestScheduleAndGenerate(t *testing.T) {
	mustDo(t, func(c *Context) {
		domain := c.Set("[n] -> { S[t, i] : 0 <= t < n and 0 < i < n }")
		order := Leaf(domain).InLoop(c.Map("{ S[t, i] -> [i] }"), Atomic).InLoop(c.Map("{ S[t, i] -> [t] }"), AnyStyle)
		none := c.Map("{}")
		pairs, _ := order.Flow(Accesses{
			Sinks: c.Map("{ S[t, i] -> A[i - 1]; S[t, i] -> A[i + 1] }").From(domain),
			Must:  c.Map("{ S[t, i] -> A[i] }").From(domain), May: none, Kills: none,
		})
		if got, _ := pairs.Deltas().AnyParams().Points(5); !cmp.Equal(got, [][]int64{{0, 1}, {1, -1}}) {
			t.Errorf("distances = %v", got)
		}
		tree, ok := Problem{Domain: domain, Validity: pairs, Proximity: pairs}.Solve()
		if rows := tree.Rows["S"]; !ok || len(rows) != 2 || !cmp.Equal(rows[1].Inputs, []int64{1, 1}) {
			t.Errorf("schedule = %+v", tree)
		}
		mark := order.Marked("here").Generate(c.Params("{ : }"), 2)[0].(Mark)
		inner := mark.Body[0].(For).Body[0].(For)
		if mark.Label != "here" || inner.Depth != 1 || inner.First.Value != 1 || inner.Body[0].(Call).Name != "S" {
			t.Errorf("code = %+v", mark)
		}
	})
}

func TestBox(t *testing.T) {
	mustDo(t, func(c *Context) {
		corner, sizes, ok := c.Map("[n] -> { [t] -> [i] : 8t <= i < 8t + 8 and i < n }").Box()
		if !ok || sizes[0] != 8 || corner[0].Inputs[0] != 8 {
			t.Errorf("box = %+v, %v, %v", corner, sizes, ok)
		}
	})
}

func TestWrongPathIsExplained(t *testing.T) {
	t.Setenv(PathVariable, "/no/such/libisl.so")
	if _, err := find(); err == nil || !strings.Contains(err.Error(), PathVariable+" names /no/such/libisl.so") {
		t.Errorf("error = %v", err)
	}
}
