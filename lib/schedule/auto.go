package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/internal/poly/auto"
	"loopbook/lib/schedule/internal/poly/step"
)

// An Option changes how [Auto] and [Rewrite] choose.
type Option func(*options)

type options struct {
	machine *machine.Machine
	budget  time.Duration
}

// For sets the machine whose caches decide the tile sizes. The default is the host.
func For(m machine.Machine) Option { return func(o *options) { o.machine = &m } }

// Within sets how long the search may take for one function. The default is 9 seconds.
func Within(budget time.Duration) Option { return func(o *options) { o.budget = budget } }

func chooseTarget(list []Option) (auto.Target, time.Duration, error) {
	o := options{budget: 9 * time.Second}
	for _, option := range list {
		option(&o)
	}
	if o.budget <= 0 {
		return auto.Target{}, 0, fmt.Errorf("the budget must be positive, not %v", o.budget)
	}
	if o.machine == nil {
		host := machine.Host()
		o.machine = &host
	}
	if err := o.machine.Validate(); err != nil {
		return auto.Target{}, 0, err
	}
	caches := o.machine.Caches
	if len(caches) == 0 {
		return auto.Target{}, 0, fmt.Errorf("the machine %s has no caches to choose tile sizes for", o.machine.Name)
	}
	return auto.Target{L1: caches[0].Size, L2: caches[min(1, len(caches)-1)].Size}, o.budget, nil
}

// Auto returns p in the order that should be fastest on one core, with its outermost parallel loops
// marked for OpenMP. It distributes, skews, interchanges, tiles, packs and jams as each nest needs,
// and leaves a nest in its order if nothing is to be gained. [StepsOf] shows what it chose.
//
// If the search outruns its budget, Auto says so and falls back: first to simple steps, and then to
// the order of the source. A program that is scheduled already is scheduled afresh from its source.
func Auto(ctx context.Context, p *loop.Program, options ...Option) (*loop.Program, error) {
	target, budget, err := chooseTarget(options)
	if err != nil {
		return nil, err
	}
	if p == nil {
		return nil, errNoProgram
	}
	source := originOf(tree.Of(p)).source
	outOfTime := errors.New("out of time")
	var notes []string
	for _, attempt := range []struct {
		share    time.Duration
		fallback string
	}{
		{budget * 2 / 3, "used only simple steps"},
		{budget / 3, "left the loops as they were"},
	} {
		limited, cancel := context.WithTimeoutCause(ctx, attempt.share, outOfTime)
		result, err := optimize(limited, tree.Program(source), target, notes)
		cancel()
		if !errors.Is(err, outOfTime) {
			if err == nil && notes != nil {
				display.Show(ctx, display.Status(display.Warning, notes[0]))
			}
			return result, err
		}
		notes = []string{fmt.Sprintf("Scheduling %s ran past its budget of %v, so it %s.", source.Entry().Name, budget, attempt.fallback)}
		target.Modest = true
	}
	display.Show(ctx, display.Status(display.Warning, notes[0]))
	return tree.Program(source.Transformed(source.Entry(), origin{source: source, result: source.Entry(), notes: notes})), nil
}

func optimize(ctx context.Context, source *loop.Program, target auto.Target, notes []string) (result *loop.Program, err error) {
	err = withState(ctx, source, func(state *step.State) error {
		state = auto.Optimize(state, target)
		notes = append(notes, state.Model.Notes()...)
		if !slices.ContainsFunc(state.Steps, func(s step.Step) bool { return !strings.HasPrefix(s.String(), "Parallel(") }) {
			notes = append(notes, source.Name()+" keeps its order: no other was found to gain anything on one core")
		}
		if result, err = generate(source, state, notes); err == nil {
			result = result.Named(source.Name() + " (Auto)") // the list of its steps is too long for a legend
		}
		return err
	})
	return result, err
}
