package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"loopbook/internal/cost"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/auto"
	"loopbook/lib/schedule/internal/poly/step"
)

// An Option changes how [Auto] and [Rewrite] choose.
type Option func(*options)

type options struct {
	machine     *machine.Machine
	budget      isl.Budget
	timed       bool
	reassociate bool
	rewriting
}

// For sets the machine whose caches decide the tile sizes. The default is the host.
func For(m machine.Machine) Option { return func(o *options) { o.machine = &m } }

// Within sets how long the search may take for one function. By default it is limited by work instead,
// ten to twenty seconds' worth, so that a busy machine gives the same result.
func Within(budget time.Duration) Option {
	return func(o *options) { o.budget, o.timed = isl.Budget{Time: budget}, true }
}

// Reassociate lets floating-point sums be vectorised, split and spread over threads, which changes how they round.
func Reassociate() Option { return func(o *options) { o.reassociate = true } }

func chooseTarget(list []Option) (auto.Target, isl.Budget, error) {
	o := options{budget: isl.DefaultBudget}
	for _, option := range list {
		option(&o)
	}
	if o.timed && o.budget.Time <= 0 {
		return auto.Target{}, o.budget, fmt.Errorf("the budget must be positive, not %v", o.budget.Time)
	}
	if o.machine == nil {
		host := machine.Host()
		o.machine = &host
	}
	if err := o.machine.Validate(); err != nil {
		return auto.Target{}, o.budget, err
	}
	caches := o.machine.Caches
	if len(caches) == 0 {
		return auto.Target{}, o.budget, fmt.Errorf("the machine %s has no caches to choose tile sizes for", o.machine.Name)
	}
	target := auto.Target{L1: caches[0].Size, L2: caches[min(1, len(caches)-1)].Size, CPU: cost.CPUOf(*o.machine), Reassociate: o.reassociate}
	return target, o.budget, nil
}

// Auto returns p in the order that should be fastest on one core, with OpenMP's threads where the
// work repays them. It distributes, fuses, skews, interchanges, tiles, packs and blocks as each nest
// needs, and leaves a nest in its order if nothing is to be gained, and at the sizes that are too small
// to gain. [StepsOf] shows what it chose.
//
// If the search outruns its budget, Auto says so and falls back: first to simple steps, and then to
// the order of the source. A program that is scheduled already is scheduled afresh from its source.
func Auto(ctx context.Context, p *loop.Program, options ...Option) (*loop.Program, error) {
	target, budget, err := chooseTarget(options)
	if err != nil {
		return nil, err
	}
	return search(ctx, p, target, budget)
}

// candidates returns the schedules that are worth timing against one another, Auto's own first.
func candidates(ctx context.Context, p *loop.Program, options ...Option) ([]*loop.Program, error) {
	target, budget, err := chooseTarget(options)
	if err != nil {
		return nil, err
	}
	jammed, narrow, small, modest := target, target, target, target
	jammed.NoBlocks, small.L2, modest.Modest = true, target.L2/4, true
	narrow.CPU = new(*target.CPU)
	narrow.CPU.VectorBytes /= 2
	var programs []*loop.Program
	for _, target := range []auto.Target{target, jammed, narrow, small, modest} {
		next, err := search(ctx, p, target, budget)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(programs, func(known *loop.Program) bool { return known.String() == next.String() }) {
			programs = append(programs, next)
		}
	}
	return programs, nil
}

func search(ctx context.Context, p *loop.Program, target auto.Target, budget isl.Budget) (*loop.Program, error) {
	if p == nil {
		return nil, errNoProgram
	}
	source := originOf(tree.Of(p)).source
	var notes []string
	for _, attempt := range []struct {
		thirds   int
		fallback string
	}{
		{2, "used only simple steps"},
		{1, "left the loops as they were"},
	} {
		limited, cancel := budget.Thirds(ctx, attempt.thirds)
		result, err := optimize(limited, tree.Program(source), target, notes)
		cancel()
		if !errors.Is(err, isl.ErrBudget) && !errors.Is(err, isl.ErrInternal) {
			if err == nil && notes != nil {
				display.Show(ctx, display.Status(display.Warning, notes[0]))
			}
			return result, err
		}
		cause := fmt.Sprint("ran past its budget of ", budget)
		if errors.Is(err, isl.ErrInternal) {
			cause = fmt.Sprintf("met a fault (%v)", err)
		}
		notes = []string{fmt.Sprintf("Scheduling %s %s, so it %s.", source.Entry().Name, cause, attempt.fallback)}
		target.Modest = true
	}
	display.Show(ctx, display.Status(display.Warning, notes[0]))
	return tree.Program(source.Transformed(source.Entry(), origin{source: source, result: source.Entry(), notes: notes})), nil
}

const reassociateNote = "schedule.Reassociate(), or --reassociate, would let some floating-point sums be vectorised, with other rounding"

func optimize(ctx context.Context, source *loop.Program, target auto.Target, notes []string) (result *loop.Program, err error) {
	err = withState(ctx, source, func(state *step.State) error {
		state, waits := auto.Optimize(state, target)
		notes = append(notes, state.Model.Notes()...)
		if waits {
			notes = append(notes, reassociateNote)
		}
		if !state.Reordered() {
			notes = append(notes, source.Name()+" keeps its order: no other was found to gain anything on one core")
		}
		if result, err = generate(source, state, notes); err == nil {
			result = result.Named(source.Name() + " (Auto)") // the list of its steps is too long for a legend
		}
		return err
	})
	return result, err
}
