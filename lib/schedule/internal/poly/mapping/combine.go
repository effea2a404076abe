package mapping

import (
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
)

// shuffleWidth is the most threads that exchange values without shared memory, on any GPU.
const shuffleWidth = 32

// team is the threads of a block whose partial results make one result. Its size is a power of two.
type team struct {
	size ir.Expr
	// spacing is how far apart its threads are, or nil if they are neighbours.
	spacing ir.Expr
}

// combine returns the code that leaves, in each thread's partial result, the result of its team.
// The order of the terms depends on nothing but the sizes. Every thread of the block must run it.
func (f *frame) combine(how fold, partial *ir.Var, of team) []ir.Stmt {
	own, thread, threads := ir.NewRef(partial), ir.NewRef(f.thread), f.threads()
	slots, slot, count, spacing := threads, thread, of.size, of.spacing
	var code []ir.Stmt
	var first, leads ir.Expr
	if spacing != nil {
		first, leads = ir.NewBinary(ir.Rem, thread, spacing), ir.NewInt(1)
	} else {
		warp := min(shuffleWidth, int64(f.Warp), threads)
		width, step, other := ir.NewInt(warp), &ir.Var{Name: "step", Type: ir.Int32}, &ir.Var{Name: "other", Type: partial.Type}
		code = []ir.Stmt{&ir.Loop{
			Init: []ir.Stmt{ir.Declare(step, ir.NewBinary(ir.Div, ir.NewBinary(ir.Min, of.size, width), ir.NewInt(2)))},
			Cond: ir.NewBinary(ir.Gt, ir.NewRef(step), ir.NewInt(0)), Post: ir.NewAssign(ir.Shr, ir.NewRef(step), ir.NewInt(1)),
			Body: ir.NewBlock(ir.Declare(other, ir.NewShuffle(warp, own, ir.NewRef(step))), how.into(own, ir.NewRef(other))),
		}}
		if threads == warp {
			return code
		}
		// A team within one warp is done already, and has no slots to add.
		slots, slot, count, spacing = threads/warp, ir.NewBinary(ir.Div, thread, width), ir.NewBinary(ir.Div, of.size, width), ir.NewInt(1)
		first = ir.NewBinary(ir.Div, ir.NewBinary(ir.BitAnd, thread, ir.NewUnary(ir.Neg, of.size)), width)
		leads = ir.NewBinary(ir.Eq, ir.NewBinary(ir.Rem, thread, width), ir.NewInt(0))
	}
	shared, next := f.shared(partial.Name+"s", partial.Type, slots), &ir.Var{Name: "slot", Type: ir.Int32}
	code = append(append(code, guarded(leads, ir.Set(ir.At(shared, slot), own))...), &ir.Barrier{})
	return append(code, guarded(ir.NewBinary(ir.Gt, count, ir.NewInt(1)),
		ir.Set(own, ir.At(shared, first)),
		ir.Count(next, ir.NewInt(1), ir.Plus(count, -1), 1, how.into(own, ir.At(shared, plus(first, times(ir.NewRef(next), spacing))))),
	)...)
}

// shared declares an array in shared memory.
func (f *frame) shared(name string, elem *ir.Type, extents ...int64) ir.Expr {
	v := &ir.Var{Name: name, Type: ir.ArrayOf(elem, numbers(extents...)...), Space: ir.Local, Align: wideLoad}
	f.head = append(f.head, ir.Declare(v, nil))
	f.report.SharedBytes += intmath.CeilDiv(v.Type.Size(), wideLoad) * wideLoad
	return ir.NewRef(v)
}
