package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/eval"
)

// An outcome is what one run of a program left.
type outcome struct {
	before, after args.Values
	result        *args.Value
	printed       string
	seconds       []float64
}

// A runner runs one program on an input.
type runner func(args.Values) (outcome, error)

func evaluator(ctx context.Context, p *Program, options eval.Options) runner {
	return func(values args.Values) (outcome, error) {
		result, err := eval.Run(ctx, p.tree(), values, options)
		if err != nil {
			return outcome{}, err
		}
		return outcome{before: values, after: result.Args, result: result.Return, printed: result.Output}, nil
	}
}

// trials are the inputs on which some programs are compared.
type trials struct {
	*args.Trials
	programs []*Program
	settings []eval.Options
}

func newTrials(ctx context.Context, given Args, programs []*Program) (*trials, error) {
	if len(programs) == 0 || slices.Contains(programs, nil) {
		return nil, errors.New("a program is missing")
	}
	t := &trials{programs: programs}
	var subjects []args.Subject
	for _, p := range programs {
		settings, err := p.runOptions(fmt.Sprintf("Pass it as %s.Launched(loop.Launch{Grid: 4, Block: 256}).", p.tree().Entry().Identifier()))
		if err != nil {
			return nil, err
		}
		t.settings = append(t.settings, settings)
		subjects = append(subjects, args.Subject{Program: p.tree(), Grid: settings.Launch.Grid, Block: settings.Launch.Block})
	}
	var err error
	t.Trials, err = args.NewTrials(subjects, given, func(i int, values args.Values) (args.Values, error) {
		run, err := evaluator(ctx, programs[i], t.settings[i])(values)
		return run.after, err
	})
	return t, err
}

// patterns returns those that give different inputs.
func (t *trials) patterns() []args.Pattern {
	patterns := []args.Pattern{args.Positive}
	for pattern := args.Positive + 1; pattern < args.Patterns && t.Varies(); pattern++ {
		patterns = append(patterns, pattern)
	}
	return patterns
}

func (t *trials) run(program int, pattern args.Pattern, run runner) (outcome, error) {
	values, err := t.Input(program, pattern)
	if err != nil {
		return outcome{}, err
	}
	result, err := run(values)
	if err != nil && pattern != args.Positive {
		err = fmt.Errorf("on %v input: %w", pattern, err)
	}
	return result, err
}

// compare runs each program on each input, and compares the others with the first. An input that the
// first cannot take, as when it divides by zero, is not one that the others must. It returns how many
// inputs were used.
func (t *trials) compare(ctx context.Context, runners []runner, tallies []*tally) (inputs int, err error) {
	var refusal error
	for _, pattern := range t.patterns() {
		reference, err := t.run(0, pattern, runners[0])
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		} else if err != nil {
			if refusal == nil {
				refusal = err
			}
			continue
		}
		inputs++
		for i, run := range runners[1:] {
			other, err := t.run(i+1, pattern, run)
			if err != nil {
				return 0, err
			}
			tallies[i].add(reference, other)
		}
	}
	if inputs == 0 {
		return 0, refusal
	}
	return inputs, nil
}
