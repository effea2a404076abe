package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

// An outcome is what one run of a program left.
type outcome struct {
	before, after args.Values
	result        *args.Value
	// reached is what its pointers lead to outside the arguments. Only the evaluator follows them.
	reached  args.Values
	followed bool
	printed  string
	seconds  []float64
}

// A runner runs one program on an input.
type runner func(args.Values, args.Pattern) (outcome, error)

// evaluator returns the runner of one of the programs that checks all that can be checked.
func (t *trials) evaluator(ctx context.Context, program int) runner {
	const mostIterations = 1 << 22 // a huge number may be counted down
	p := t.programs[program].tree()
	return func(values args.Values, pattern args.Pattern) (outcome, error) {
		options := t.settings[program]
		options.CheckRaces, options.Garbage = true, []byte{0xff, 0x7f, 0xfe}[pattern%3] // as floats: NaN, and huge numbers of either sign
		if program == 0 && pattern >= args.Huge {
			options.CheckOverflow, options.MaxIterations = true, mostIterations
		}
		if t.programs[len(t.programs)-1].tree().Steps() == nil { // a schedule's threads have been proved safe
			if err := watchThreads(p, &options); err != nil {
				return outcome{}, err
			}
		}
		result, err := eval.Run(ctx, p, values, options)
		if err != nil {
			return outcome{}, err
		}
		return outcome{before: values, after: result.Args, result: result.Return, reached: result.Reached, followed: true, printed: result.Output}, nil
	}
}

// trials are the inputs on which some programs are compared.
type trials struct {
	*args.Trials
	programs []*Program
	settings []eval.Options
	// evaluated says that the programs run in process.
	evaluated bool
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
		result, err := eval.Run(ctx, programs[i].tree(), values, t.settings[i])
		if err != nil {
			return nil, err
		}
		return result.Args, nil
	})
	return t, err
}

// patterns returns those that give different inputs, and that can tell the programs apart. Only the
// evaluator takes large integers, since only it can leave out an input on which the reference overflows.
func (t *trials) patterns() []args.Pattern {
	varies, wideIntegers := t.Varies()
	if !varies {
		return []args.Pattern{args.Positive}
	}
	patterns := []args.Pattern{args.Positive, args.Signed, args.Ties, args.Spread}
	if slices.ContainsFunc(t.programs, ordersData) {
		patterns = append(patterns, args.Negative)
	}
	if wideIntegers && t.evaluated {
		patterns = append(patterns, args.Huge, args.Large)
	}
	return patterns
}

// ordersData reports whether p rounds, or compares floats or elements by size.
func ordersData(p *Program) bool {
	isData := func(x ir.Expr) bool { return x.Type().Lane().IsFloat() || ir.Has[*ir.Index](x) }
	return slices.ContainsFunc(ir.Reachable(p.tree().Entry()), func(f *ir.Func) bool {
		return ir.Contains(f, func(x *ir.Binary) bool {
			return (x.Op.IsOrdering() || x.Op == ir.Min || x.Op == ir.Max) && (isData(x.X) || isData(x.Y))
		}) || ir.Contains(f, func(call *ir.Call) bool {
			return call.Builtin() != nil && call.Builtin().Does("min", "max", "round", "rint") && slices.ContainsFunc(call.Args, isData)
		})
	})
}

func (t *trials) run(program int, pattern args.Pattern, run runner) (outcome, error) {
	values, err := t.Input(program, pattern)
	if err != nil {
		return outcome{}, err
	}
	result, err := run(values, pattern)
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
