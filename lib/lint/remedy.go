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
	"loopbook/lib/lint/internal/terms"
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
	// Checked is the number of inputs on which both kernels were evaluated and agreed, and on which a
	// rewritten loop went round. It is 0 if one of those loops never did, and where the original cannot
	// be evaluated, as when it uses channels. The integer parameters take nine sizes from 0 to 40, and
	// also 130 if a rewritten loop has not run at any of those.
	Checked int
	// After is the rewritten kernel's report.
	After *Pipeline
}

// mend gives the report its remedy, and the reasons for which loops have none.
func (report *Pipeline) mend(ctx context.Context, p *loop.Program, m machine.Machine, options []Option) error {
	original := tree.Of(p)
	mended, err := fpga.Mend(ctx, original.Unit(), original.Entry(), m.FPGA)
	if err != nil {
		return err
	}
	if report.Unmended = mended.Obstacles; len(mended.Changes) == 0 {
		return nil
	}
	remedy, loops := &Remedy{}, []ir.Pos(nil)
	for _, change := range mended.Changes {
		remedy.Changes = append(remedy.Changes, fmt.Sprintf("line %d: %s", change.Line, change.What))
		remedy.Reorders, loops = remedy.Reorders || change.Reorders, append(loops, change.Loops...)
	}
	// Reading the printed text back gives the new report the lines that the user sees.
	unit := original.Transformed(mended.Kernel, nil).Unit()
	text := ir.Print(unit, unit.Language, mended.Kernel).Text
	if remedy.Program, err = loop.Parse(ctx, p.Language(), text, loop.Entry(mended.Kernel.Identifier()), loop.FileName("remedy")); err != nil {
		return err
	}
	var agrees bool
	if remedy.Checked, agrees = agreement(ctx, counting(original, loops), tree.Of(remedy.Program), remedy.Reorders); !agrees {
		report.Unmended = append(report.Unmended, fmt.Sprintf("line %d: the usual rewrite would change the results", mended.Changes[0].Line))
		return ctx.Err()
	}
	if remedy.After, err = pipelineOf(ctx, remedy.Program, m, options); err == nil {
		report.Remedy = remedy
	}
	return err
}

// iterationCounts names the parameter that [counting] adds.
const iterationCounts = "iteration counts"

// counting returns p with a last parameter in which it counts the iterations of the loops at the places.
func counting(p *ir.Program, places []ir.Pos) *ir.Program {
	entry, counted := *p.Entry(), int64(0)
	counts := &ir.Var{Name: iterationCounts, Type: ir.ArrayOf(ir.Int32, ir.NewInt(int64(len(places)))), Space: ir.Global, Param: true}
	entry.Body = ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if l, ok := s.(*ir.Loop); ok && slices.Contains(places, l.Pos) && counted < counts.Type.Len {
			count := ir.NewAssign(ir.Add, ir.At(ir.NewRef(counts), ir.NewInt(counted)), ir.NewInt(1))
			l.Body, counted = ir.NewBlock(&ir.Do{X: count}, l.Body), counted+1
		}
		return s
	}}.OnBlock(entry.Body)
	counts.Type.Len, entry.Params = counted, append(slices.Clip(entry.Params), counts)
	return p.Transformed(&entry, nil)
}

// agreement evaluates both kernels on small random inputs, with the integer parameters set to one size
// after another. It returns on how many a counted loop went round, or 0 if one of them never did.
func agreement(ctx context.Context, counting, rewritten *ir.Program, reorders bool) (checked int, agrees bool) {
	const largest = 130 // only for a loop that the others do not reach
	params := counting.Entry().Params
	last := len(params) - 1
	ran := make([]bool, params[last].Type.Len)
	for _, size := range []int{0, 1, 2, 5, 7, 11, 16, 23, 40, largest} {
		if size == largest && !slices.Contains(ran, false) {
			break
		}
		want, err := runOn(ctx, counting, size)
		if err != nil {
			continue
		}
		counts := want.Args[last].Floats()
		want.Args = slices.Delete(want.Args, last, last+1)
		if got, err := runOn(ctx, rewritten, size); err != nil || !sameResults(want, got, reorders) {
			return 0, false
		}
		for i, count := range counts {
			ran[i] = ran[i] || count > 1
		}
		if slices.ContainsFunc(counts, func(count float64) bool { return count > 1 }) {
			checked++
		}
	}
	if slices.Contains(ran, false) {
		return 0, true
	}
	return checked, true
}

func runOn(ctx context.Context, p *ir.Program, size int) (*eval.Result, error) {
	const elements, longestRun = 1 << 15, 1 << 22
	options, arguments := eval.Options{MaxIterations: longestRun}, map[string]any{}
	if p.Entry().Kernel {
		options.Launch = eval.Launch{Grid: [3]int{1, 1, 1}, Block: [3]int{1, 1, 1}}
	}
	for _, param := range p.Entry().Params {
		switch {
		case param.Name == iterationCounts:
			arguments[param.Name] = make([]int32, param.Type.Len)
		case param.Type.Kind == ir.IntKind:
			arguments[param.Name] = param.Type.Wrap(int64(size))
		case param.Type.Kind == ir.PointerKind && param.Type.Elem.Size() > 0:
			arguments[param.Name] = args.Random{Len: elements}
		}
	}
	values, err := args.Bind(p, arguments, args.Options{AnyFloat: true, Random: true, Seed: uint64(size)})
	if err != nil {
		return nil, err
	}
	return eval.Run(ctx, p, values, options)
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
	check := display.Status(display.Good, "the same results on "+terms.Counted(r.Checked, "random input"))
	switch {
	case r.Checked == 0:
		check = display.Status(display.Warning, "not checked: random input does not take the kernel round the rewritten loops")
	case r.Reorders:
		check = display.Status(display.Warning, "the same results, up to rounding, on "+terms.Counted(r.Checked, "random input"))
	}
	var reordering any
	if r.Reorders {
		reordering = display.Note("This reorders a floating-point sum or product.")
	}
	return display.Stack(r.Program, check, reordering, r.After.loopTable())
}

// String lists the changes.
func (r *Remedy) String() string { return strings.Join(r.Changes, "\n") }
