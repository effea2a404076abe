package codegen

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

const (
	// maxStack bounds the bytes that a region's buffers take of the stack, of which a thread may have
	// as little as 64 KiB. The rest come from malloc, once for each run of the region.
	maxStack  = 16 << 10
	cacheLine = 64
)

// allocation is the memory of a buffer on the heap.
type allocation struct {
	v         *ir.Var // what malloc returned
	count     ir.Expr // of elements
	perThread bool
	fits      ir.Expr // tests that count is not too many; nil if that is known
}

// onHeap returns memory for count elements, which may be the rows of a buffer.
func (r *region) onHeap(v *ir.Var, count ir.Expr, perThread bool) *allocation {
	_, element := v.Type.Dims()
	count = times(ir.Convert(count, ir.Uint64), number(v.Type.Elem.Size()/element.Size()))
	if perThread { // no two threads share a line
		count = ir.NewBinary(ir.Mul, ir.NewBinary(ir.Div, ir.Plus(count, cacheLine-1), number(cacheLine)), number(cacheLine))
	}
	a := &allocation{&ir.Var{Pos: v.Pos, Name: v.Name + "_heap", Type: ir.PointerTo(element, ir.Private)}, count, perThread, nil}
	r.heap = append(r.heap, a)
	return a
}

// bytes returns the room for some copies of the buffer.
func (a *allocation) bytes(copies ir.Expr) ir.Expr {
	return times(times(a.count, copies), number(a.v.Type.Elem.Size()))
}

// malloc returns the call that gets some bytes, wherever a line starts.
func (a *allocation) malloc(bytes ir.Expr) ir.Expr {
	return ir.Convert(ir.CallBuiltin(ir.C, "malloc", []ir.Expr{ir.Plus(bytes, cacheLine)}, ir.Pos{}), a.v.Type)
}

func (a *allocation) free() ir.Expr {
	return ir.CallBuiltin(ir.C, "free", []ir.Expr{ir.NewRef(a.v)}, ir.Pos{})
}

// declare aims v at the memory, or at the copy that belongs to a slot.
func (a *allocation) declare(v *ir.Var, slot *ir.Var) ir.Stmt {
	start, element := ir.NewRef(a.v), a.v.Type.Elem
	if cacheLine%element.Size() == 0 && element.IsNumber() {
		gap := ir.NewBinary(ir.Rem, ir.NewUnary(ir.Neg, ir.Convert(start, ir.Uint64)), number(cacheLine))
		start = ir.NewBinary(ir.Add, start, ir.NewBinary(ir.Div, gap, number(element.Size())))
	}
	if slot != nil {
		start = ir.NewBinary(ir.Add, start, times(a.count, ir.NewRef(slot)))
	}
	return ir.Declare(v, ir.Convert(start, v.Type))
}

// allocate gives the code what gets and frees its memory. Without the memory, the source runs.
func (r *region) allocate(code *poly.Code) {
	var gets, undo []ir.Expr
	var frees []ir.Stmt
	var others ir.Expr
	for i, a := range r.heap {
		bytes := a.bytes(number(1))
		// glibc gives pages back once twice its largest block is free, and each call would fault them in again.
		if i < len(r.heap)-1 {
			others = joined(ir.Add, others, bytes)
		} else if others != nil {
			bytes = ir.NewBinary(ir.Add, bytes, times(others, number(2)))
		}
		code.Setup = append(code.Setup, ir.Declare(a.v, ir.NewInt(0)))
		gets = append(gets, a.fits, ir.NewBinary(ir.Ne, ir.NewAssign(ir.NoOp, ir.NewRef(a.v), a.malloc(bytes)), number(0)))
		if frees = append(frees, &ir.Do{X: a.free()}); i > 0 {
			undo = append(undo, r.heap[i-1].free())
		}
	}
	if code.Ready = joined(ir.And, gets...); undo != nil {
		code.Ready = ir.NewBinary(ir.Or, code.Ready, joined(ir.Comma, append(undo, number(0))...))
	}
	if before := slices.Concat(r.prologue, r.memoryForThreads()); len(before)+len(frees) > 0 {
		code.Stmts = list(ir.NewBlock(slices.Concat(before, code.Stmts, frees)...))
	}
}

// memoryForThreads counts the threads and gets a copy of their buffers for each. If it cannot, one
// thread does all the work. It uses only pragmas, so that the code also builds without OpenMP.
func (r *region) memoryForThreads() []ir.Stmt {
	if r.threads == nil {
		return nil
	}
	const mostThreads = 256
	g, threads, counted := &generator{region: r}, ir.NewRef(r.threads), r.clauseVar("counted", ir.Int32)
	census := g.upTo("turn", number(0), number(mostThreads), 1, func(ir.Expr) []ir.Stmt {
		return list(&ir.Do{X: ir.NewAssign(ir.Add, threads, ir.NewUnary(ir.Not, ir.NewRef(counted)))}, ir.Set(ir.NewRef(counted), number(1)))
	})
	census.Parallel, census.Census = true, true
	census.Clauses = "schedule(static) firstprivate(" + counted.Name + ") reduction(+ : " + r.threads.Name + ")"
	if len(r.threaded) == 1 {
		for _, v := range r.threaded {
			census.Clauses += " if(" + v.Name + ")"
		}
	}
	stmts := list(ir.Declare(r.threads, number(0)), ir.Declare(counted, number(0)), census)
	for _, a := range r.heap {
		if a.perThread {
			more := &ir.Var{Name: "more", Type: a.v.Type}
			stmts = append(stmts, either(ir.NewBinary(ir.Gt, threads, number(1)), list(
				ir.Declare(more, a.malloc(a.bytes(threads))),
				either(ir.NewRef(more), list(&ir.Do{X: a.free()}, ir.Set(ir.NewRef(a.v), ir.NewRef(more))), list(ir.Set(threads, number(1)))),
			), nil))
		}
	}
	return stmts
}
