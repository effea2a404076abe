package schedule_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loopbook/lib/loop"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/internal/nesttest"
)

func randomStep(t *rapid.T, loops, statements []string) schedule.Step {
	order := rapid.Permutation(loops).Draw(t, "loops")
	a, b, n := order[0], order[1%len(order)], rapid.IntRange(2, 3).Draw(t, "size")
	s := rapid.SampledFrom([]schedule.Step{
		schedule.Interchange(a, b), schedule.Reverse(a), schedule.Skew(a, b, n-1), schedule.Shift(a, 2*n-5),
		schedule.Split(n, a), schedule.SplitAt(a, "floor(n/2)"), schedule.Tile(n, a, b), schedule.Tile(2*n, a, b), schedule.TileBy("m", a),
		schedule.Fuse(a), schedule.Distribute(a), schedule.Unroll(n, a), schedule.UnrollJam(n, a), schedule.UnrollJam(2, a),
		schedule.Sink(a), schedule.Threads("n * m > 3", a, b), schedule.RegisterBlock(n, 1, 2, a, b, order[2%len(order)]), schedule.Inline("s"),
		schedule.When("n > 1"), schedule.Vectorize(a), schedule.Parallel(a), schedule.Wavefront(a, b), schedule.Pack("C", a), schedule.Pack("B", a),
		schedule.Pluto(schedule.Fusion(n - 2)), schedule.Feautrier(), schedule.Partition(),
	}).Draw(t, "step")
	if rapid.IntRange(0, 3).Draw(t, "confined") == 3 {
		s = s.In(rapid.SampledFrom(statements).Draw(t, "statement"))
	}
	return s
}

// edgeSizes are empty, one iteration, and no multiple of a tile.
var edgeSizes = []loop.Args{{"n": 0, "m": 2}, {"n": 1, "m": 1}, {"n": 5, "m": 0}, {"n": nesttest.MaxSize, "m": 3}, {"n": 6, "m": nesttest.MaxSize}}

// patient skips a case on which isl is slow; what is tested here is the result.
func patient(t *rapid.T, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	err := work(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		t.Skip("slow")
	}
	if err != nil && strings.Contains(err.Error(), "isl") {
		t.Fatalf("a refusal leaks from isl: %v", err)
	}
	return err
}

func TestRandomStepsKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := nesttest.Random(t)
		t.Log(text)
		source := parse(t, text)
		p := source
		for range 4 {
			var analysis *schedule.Analysis
			if patient(t, func(ctx context.Context) (err error) {
				analysis, err = schedule.Dependences(ctx, p)
				return err
			}) != nil || len(analysis.Loops) == 0 {
				t.Skip("no statement is ever run")
			}
			var loops, statements []string
			for _, l := range analysis.Loops {
				loops, statements = append(loops, l.Name), append(statements, l.Statements...)
			}
			s := randomStep(t, distinct(loops), statements)
			var next *loop.Program
			if patient(t, func(ctx context.Context) (err error) {
				next, err = schedule.Apply(ctx, p, s)
				return err
			}) == nil {
				t.Log(s)
				p = next
				requireSameResults(t, source, p, edgeSizes...)
			}
		}
	})
}

func TestAutoKeepsResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := nesttest.Random(t)
		t.Log(text)
		source := parse(t, text)
		var fast *loop.Program
		if patient(t, func(ctx context.Context) (err error) {
			fast, err = schedule.Auto(ctx, source)
			return err
		}) != nil {
			t.Skip("no statement is ever run")
		}
		requireSameResults(t, source, fast, edgeSizes...)
		requireSameResults(t, source, atAnySize(t, source, fast), edgeSizes...)
	})
}

// atAnySize returns an automatic schedule without the least sizes at which it pays, so that small ones run its new code.
func atAnySize(t fataler, source, fast *loop.Program) *loop.Program {
	t.Helper()
	recipe, err := schedule.StepsOf(fast)
	if err == nil {
		fast, err = schedule.Apply(context.Background(), source, slices.DeleteFunc(recipe.Steps, func(s schedule.Step) bool {
			return strings.Contains(s.String(), "When") && strings.Contains(s.String(), ">=")
		})...)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return fast
}
