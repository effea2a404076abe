package isl

import (
	"errors"
	"testing"
)

func TestWorkRunsOutAtTheSamePointEachTime(t *testing.T) {
	unions := func(work int) (count int) {
		ctx, cancel := Budget{Work: work}.Thirds(t.Context(), 3)
		defer cancel()
		err := do(t, ctx, func(c *Context) {
			for ; ; count++ {
				c.Set("{ [i] : 0 <= i < 9 }").Union(c.Set("{ [i] : i > 5 }")).Coalesce()
			}
		})
		if !errors.Is(err, ErrBudget) {
			t.Fatalf("got %v", err)
		}
		return count
	}
	if first, again, more := unions(30_000), unions(30_000), unions(90_000); first == 0 || again != first || more < 2*first {
		t.Errorf("the budgets lasted for %d, %d and %d unions", first, again, more)
	}
}
