package isl_test

import (
	"errors"
	"testing"

	"loopbook/lib/schedule/internal/isl"
)

func TestWorkRunsOutAtTheSamePointEachTime(t *testing.T) {
	unions := func(work int) (count int) {
		ctx, cancel := isl.Budget{Work: work}.Thirds(t.Context(), 3)
		defer cancel()
		err := isl.Do(ctx, func(c *isl.Context) error {
			for ; ; count++ {
				c.Set("{ [i] : 0 <= i < 9 }").Union(c.Set("{ [i] : i > 5 }")).Coalesce()
			}
		})
		if !errors.Is(err, isl.ErrBudget) {
			t.Fatalf("got %v", err)
		}
		return count
	}
	if first, again, more := unions(30_000), unions(30_000), unions(90_000); first == 0 || again != first || more < 2*first {
		t.Errorf("the budgets lasted for %d, %d and %d unions", first, again, more)
	}
}
