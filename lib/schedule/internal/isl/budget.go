package isl

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrBudget is the error of a [Do] that outran the budget of its context.
var ErrBudget = errors.New("the budget is spent")

// A Budget limits a search. Work is the same on every machine, however busy, so a default counts that.
type Budget struct {
	Work int           // in isl's operations, which are allocations and pivots
	Time time.Duration // if set, it counts instead
}

// DefaultBudget is ten to twenty seconds of a core. The hardest functions that were tried need 8 million.
var DefaultBudget = Budget{Work: 36_000_000}

func (b Budget) String() string {
	if b.Time != 0 {
		return b.Time.String()
	}
	return fmt.Sprintf("%d million operations", b.Work/1_000_000)
}

type workKey struct{}

// Thirds returns a context with that many thirds of the budget. Each [Do] under it may use all the work.
func (b Budget) Thirds(ctx context.Context, thirds int) (context.Context, context.CancelFunc) {
	if b.Time != 0 {
		return context.WithTimeoutCause(ctx, b.Time/3*time.Duration(thirds), ErrBudget)
	}
	return context.WithValue(ctx, workKey{}, b.Work/3*thirds), func() {}
}

func (c *Context) limitWork() {
	if work, limited := c.ctx.Value(workKey{}).(int); limited {
		c.library.call("ctx_set_max_operations", c.pointer, uintptr(max(work, 1)))
	}
}

// isSpent reports whether the work has run out. From then on every allocation fails, and no answer
// that isl has given since can be trusted.
func (c *Context) isSpent() bool {
	if c.ctx.Err() != nil {
		return false
	}
	probe := c.library.call("val_zero", c.pointer)
	c.library.call("val_free", probe)
	return probe == 0
}
