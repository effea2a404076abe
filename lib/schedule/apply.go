package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
	"loopbook/lib/schedule/internal/poly/step"
)

// origin is what a scheduled program remembers, so that later steps work on the model of the source
// and not on generated code.
type origin struct {
	source *ir.Program
	result *ir.Func
	steps  []step.Step
	notes  []string
	// rewrites turn the source into the result, which is untested without their tests.
	rewrites []poly.Rewrite
	untested *ir.Func
	obstacle *diag.Error // what most stood in the way, or nil
}

func (o origin) Untested(entry *ir.Func) *ir.Func {
	if entry != o.result {
		return nil
	}
	return o.untested
}

func (o origin) Source() *ir.Program { return o.source }

func originOf(p *ir.Program) origin {
	if o, ok := ir.OriginOf[origin](p); ok && o.result == p.Entry() {
		return o
	}
	return origin{source: p}
}

var errNoProgram = errors.New("the program is nil")

// withState calls work with the model of p's source, in the order that p has.
func withState(ctx context.Context, p *loop.Program, work func(*step.State) error) error {
	if p == nil || tree.Of(p).Entry() == nil {
		return errNoProgram
	}
	progress := display.StartProgress(ctx, "scheduling "+p.Name(), 0)
	defer progress.Done()
	o := originOf(tree.Of(p))
	return isl.Do(ctx, func(c *isl.Context) error {
		model := poly.ExtractForHost(c, o.source.Unit(), o.source.Entry())
		if err := model.Empty(); err != nil {
			return err
		}
		state, err := step.Start(model).Apply(o.steps...)
		if err != nil {
			return err
		}
		return work(state)
	})
}

// Apply returns p after steps. It may be given a program that it returned before, and goes on from
// there. An illegal step is an error that names the dependence, gives two iterations that would
// change places, and proposes a skew or a shift that makes the step legal if there is one.
func Apply(ctx context.Context, p *loop.Program, steps ...Step) (*loop.Program, error) {
	var result *loop.Program
	err := withState(ctx, p, func(state *step.State) (err error) {
		for _, s := range steps {
			if state, err = state.Apply(s.step); err != nil {
				return err
			}
		}
		result, err = generateOr(p, state, nil, func(refusal *diag.Error) error { return refusal })
		return err
	})
	return result, err
}

// generate returns the program for a state that [Auto] reached from p's. A nest that cannot be
// generated stays as it is, with a note.
func generate(p *loop.Program, state *step.State, notes []string) (*loop.Program, error) {
	return generateOr(p, state, notes, func(*diag.Error) error { return nil })
}

// generateOr is generate with a function that may turn the refusal of a nest into an error.
func generateOr(p *loop.Program, state *step.State, notes []string, refused func(*diag.Error) error) (*loop.Program, error) {
	before := originOf(tree.Of(p))
	after := origin{source: before.source, steps: state.Steps, notes: slices.Concat(before.notes, notes), obstacle: obstacleIn(state)}
	var bare []poly.Rewrite
	for _, schedule := range state.Schedules {
		for _, piece := range guard.Pieces(schedule) {
			rewrite, err := guard.Generate(piece)
			if refusal, ok := errors.AsType[*diag.Error](err); ok && refused(refusal) == nil {
				after.notes, after.obstacle = append(after.notes, refusal.Brief()+", so this nest stays as it is"), refusal
				continue
			} else if err != nil {
				return nil, state.Explain(err)
			}
			after.rewrites, bare = append(after.rewrites, rewrite), append(bare, *cmp.Or(rewrite.Bare, &rewrite))
		}
	}
	if after.result = state.Model.With(after.rewrites); slices.ContainsFunc(after.rewrites, func(r poly.Rewrite) bool { return r.Bare != nil }) {
		after.untested = state.Model.With(bare)
	}
	texts := lists.Map(state.Steps[len(before.steps):], step.Step.String)
	return tree.Program(tree.Of(p).Transformed(after.result, after, texts...)), nil
}
