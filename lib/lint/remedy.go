package lint

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/fpga"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// A Remedy is a kernel rewritten so that its loops pipeline better.
type Remedy struct {
	Program *loop.Program
	// Changes says what was done, in order.
	Changes []string
	// Reorders says that a floating-point sum or product is taken in another order, and so may round
	// differently.
	Reorders bool
	// Checked is the number of inputs on which both kernels were evaluated and agreed. It is 0 where
	// the original cannot be evaluated, as when it uses channels.
	Checked int
	// After is the rewritten kernel's report.
	After *Pipeline
}

func remedyOf(ctx context.Context, p *loop.Program, m machine.Machine, options []Option) (*Remedy, error) {
	original := tree.Of(p)
	entry, changes, err := fpga.Mend(ctx, original.Unit(), original.Entry(), m.FPGA)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	remedy := &Remedy{}
	for _, change := range changes {
		remedy.Changes = append(remedy.Changes, fmt.Sprintf("line %d: %s", change.Line, change.What))
		remedy.Reorders = remedy.Reorders || change.Reorders
	}
	// Reading the printed text back gives the new report the lines that the user sees.
	unit := original.Transformed(entry, nil).Unit()
	text := ir.Print(unit, unit.Language, entry).Text
	if remedy.Program, err = loop.Parse(ctx, p.Language(), text, loop.Entry(entry.Name), loop.FileName("remedy")); err != nil {
		return nil, err
	}
	var agrees bool
	if remedy.Checked, agrees = agreement(ctx, original, tree.Of(remedy.Program), remedy.Reorders); !agrees {
		return nil, ctx.Err() // a rewrite that changes results is not offered
	}
	remedy.After, err = pipelineOf(ctx, remedy.Program, m, options)
	return remedy, err
}

// agreement evaluates both kernels on small random inputs, with every integer parameter set to one
// of a few sizes. It returns how many inputs the original could run on.
func agreement(ctx context.Context, original, rewritten *ir.Program, reorders bool) (checked int, agrees bool) {
	const elements, longestRun = 1 << 15, 1 << 22
	options := eval.Options{MaxIterations: longestRun}
	if original.Entry().Kernel {
		options.Launch = eval.Launch{Grid: [3]int{1, 1, 1}, Block: [3]int{1, 1, 1}}
	}
	for _, size := range []int{0, 1, 2, 7, 23} {
		arguments := map[string]any{}
		for _, param := range original.Entry().Params {
			if param.Type.Kind == ir.IntKind {
				arguments[param.Name] = size
			} else if param.Type.Kind == ir.PointerKind && param.Type.Elem.Size() > 0 {
				arguments[param.Name] = args.Random{Len: elements}
			}
		}
		run := func(p *ir.Program) (*eval.Result, error) {
			values, err := args.Bind(p, arguments, args.Options{AnyFloat: true, Random: true, Seed: uint64(size)})
			if err != nil {
				return nil, err
			}
			return eval.Run(ctx, p, values, options)
		}
		want, err := run(original)
		if err != nil {
			continue
		}
		if got, err := run(rewritten); err != nil || !sameResults(want, got, reorders) {
			return checked, false
		}
		checked++
	}
	return checked, true
}

func sameResults(want, got *eval.Result, reorders bool) bool {
	const rounding = 1e-3
	same := func(x, y *args.Value) bool {
		return x == nil || slices.Equal(x.Bytes(), y.Bytes()) || reorders && slices.EqualFunc(x.Floats(), y.Floats(), func(a, b float64) bool {
			return a == b || math.Abs(a-b) <= rounding*max(math.Abs(a), 1)
		})
	}
	return slices.EqualFunc(want.Args, got.Args, same) && same(want.Return, got.Return)
}

// Display shows the rewritten kernel, how it was checked, and its loop tree.
func (r *Remedy) Display() display.View {
	check := display.Status(display.Good, "the same results on "+counted(r.Checked, "random input"))
	switch {
	case r.Checked == 0:
		check = display.Status(display.Warning, "not checked: the kernel cannot be evaluated on random input")
	case r.Reorders:
		check = display.Status(display.Warning, "the same results, up to rounding, on "+counted(r.Checked, "random input"))
	}
	var reordering any
	if r.Reorders {
		reordering = display.Note("This reorders a floating-point sum or product.")
	}
	return display.Stack(r.Program, check, reordering, r.After.loopTable())
}

// String lists the changes.
func (r *Remedy) String() string { return strings.Join(r.Changes, "\n") }
