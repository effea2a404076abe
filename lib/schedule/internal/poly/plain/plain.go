// Package plain rewrites loops as applications write them into loops over plain arrays and sizes,
// which the polyhedral model can read.
//
//	for (i = 0; i < g->n; i++) {            int g_n = g->n; float *g_u = g->u;    (bindings)
//	  row = g->u + i * g->n;                for (int i = 0; i < g_n; i++)
//	  for (j = 0; j < g->n; j++)      =>      for (int j = 0; j < g_n; j++)
//	    scale(row, j);                          (g_u + i * g_n)[j] *= 2;
//	}
//
// The passes run in this order: counters and temporaries get declarations inside the loops; helpers
// are inlined; branches that only choose a value become expressions; a swap of buffers is unrolled;
// names for indices and addresses are written out, while what does not change is bound to new
// variables; memset and memcpy become loops; and running indices and pointers become formulas of the
// counters. New code must test that the loops write nothing that was bound, and that each
// [IsRequirement] holds.
package plain

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// Region is consecutive statements of a function in their plain form.
type Region struct {
	// Stmts has one block for each statement of the source.
	Stmts []*ir.Block
	// Bindings come after those that they use.
	Bindings []*Binding
	// Epilogue runs after Stmts, and leaves swapped pointers and running variables as the source does.
	Epilogue []ir.Stmt
	// Swapped holds the variables and fields whose values the source exchanges as it goes.
	Swapped []ir.Expr
	// SameSizes must be tested in their order.
	SameSizes []SameSize
	// Untiled holds, for each loop over tiles that was taken out, the counters that ran within a tile.
	Untiled [][]*ir.Var
	// Hopeful says that the form would differ if all its statements were literal.
	Hopeful bool
}

// Options say how far to go from the source.
type Options struct {
	// Literal holds statements that keep their loops and running variables, because the model gains nothing otherwise.
	Literal map[ir.Stmt]bool
	// Untile takes out tiles of constant size too.
	Untile bool
}

// A pass returns a statement's block in a plainer form.
type pass = func(*ir.Block) *ir.Block

func after(block *ir.Block, passes ...pass) *ir.Block {
	for _, next := range passes {
		block = ir.Verified(next(block))
	}
	return block
}

// Of returns the plain form of some consecutive statements of f.
func Of(unit *ir.Unit, f *ir.Func, source []ir.Stmt, o Options) *Region {
	r, in := &Region{}, inliner{unit: unit, caller: f}
	prepare := func(s ir.Stmt) *ir.Block {
		choices := func(block *ir.Block) *ir.Block { return withChoices(f, block) }
		return after(ir.Verified(ir.NewBlock(s)), in.withoutVectors, in.block, withoutAddressNames, choices, withScratch)
	}
	if len(source) > 1 || !r.unroll(f, source[0], prepare) {
		for _, s := range source {
			r.Stmts = append(r.Stmts, prepare(localized(f, s)))
		}
	}
	known := outerValues(f, source[0], r.Whole())
	for i, block := range r.Stmts {
		r.Stmts[i] = after(block, known.OnBlock)
	}
	b := newBinder(r, f)
	for i, s := range source {
		b.origin, b.hopeful = i, !o.Literal[s]
		if r.Stmts[i] = after(r.Stmts[i], b.whole, withoutFirstBreaks, withoutMemoryCalls); b.hopeful {
			untiled := func(block *ir.Block) *ir.Block { return b.untiled(block, o.Untile) }
			walked := func(block *ir.Block) *ir.Block { return r.walked(f, s, block) }
			r.Stmts[i] = after(r.Stmts[i], untiled, b.unfused, b.withoutPitches, walked)
		}
	}
	b = newBinder(r, f) // for what those passes have uncovered
	for i, s := range source {
		if r.Stmts[i] = after(r.Stmts[i], b.whole); !o.Literal[s] {
			r.Stmts[i] = after(r.Stmts[i], b.withUnitStrides)
		}
	}
	b.changed = Changed(r.Whole())
	b.bindOffsets()
	ir.Verified(r.Whole())
	return r
}

// Whole returns all the statements as one block.
func (r *Region) Whole() *ir.Block {
	block := &ir.Block{}
	for _, s := range r.Stmts {
		block.Stmts = append(block.Stmts, s)
	}
	return block
}

// Binding returns the binding of v, or nil.
func (r *Region) Binding(v *ir.Var) *Binding {
	return lists.Find(r.Bindings, func(b *Binding) bool { return b.Var == v })
}

// Changed returns the variables that n declares, or assigns by name in whole or in part.
func Changed(n ir.Node) map[*ir.Var]bool {
	changed := map[*ir.Var]bool{}
	for n := range ir.All[ir.Node](n) {
		switch n := n.(type) {
		case *ir.Decl:
			changed[n.Var] = true
		case *ir.Assign:
			if v := ir.Holder(n.Target); v != nil && (v.Type.Kind != ir.ArrayKind || v.Param) {
				changed[v] = true
			}
		}
	}
	return changed
}

// SpelledOut makes e's conversion print, for when e leaves the place where C implied it.
func SpelledOut(e ir.Expr) ir.Expr {
	if cast, ok := e.(*ir.Cast); ok && cast.T.IsNumber() {
		return &ir.Cast{Typed: cast.Typed, X: cast.X}
	}
	return e
}

// IsPure reports whether a call computes its result from its arguments' values alone.
func IsPure(call *ir.Call) bool {
	if call.Func == nil {
		return call.IsPure()
	}
	return !slices.ContainsFunc(ir.Reachable(call.Func), func(f *ir.Func) bool {
		return slices.ContainsFunc(f.Params, func(v *ir.Var) bool { return !v.Type.IsNumber() }) ||
			ir.Contains(f.Body, func(n ir.Node) bool {
				switch n := n.(type) {
				case *ir.Ref:
					return n.Var.Volatile || n.Var.ThreadLocal || n.T.Kind == ir.PointerKind || n.Var.Space != ir.Private && !n.Var.Const
				case *ir.Cast:
					return n.T.Kind == ir.PointerKind
				case *ir.Call:
					return n.Func == nil && !n.IsPure()
				}
				return ir.Is[*ir.Barrier](n) || ir.Is[*ir.Launch](n)
			})
	})
}

// MayMove reports whether the model can account for a call.
func MayMove(call *ir.Call) bool {
	return IsPure(call) || IsAssert(call) || IsRequirement(call) || isScratch(call)
}

// isRepeatable reports whether e may be evaluated any number of times.
func isRepeatable(e ir.Expr) bool {
	return !ir.Contains(e, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Call:
			return !IsPure(n)
		case *ir.Ref, *ir.Index, *ir.Member:
			return ir.IsVolatile(n.(ir.Expr))
		}
		return ir.Is[*ir.Assign](n)
	})
}

// maxNodes bounds a helper that is inlined and an expression that is written out, which could
// otherwise double at each step.
const maxNodes = 300

// IsSmall reports whether n may be written out again.
func IsSmall(n ir.Node) bool {
	count := 0
	return !ir.Contains(n, func(ir.Node) bool {
		count++
		return count > maxNodes
	})
}

// assignment returns what s assigns with a plain =, or nil.
func assignment(s ir.Stmt) *ir.Assign {
	if assign := ir.AssignmentIn(s); assign != nil && assign.Op == ir.NoOp {
		return assign
	}
	return nil
}

// twin returns a new local variable like v.
func twin(v *ir.Var, at ir.Pos) *ir.Var { return &ir.Var{Pos: at, Name: v.Name, Type: v.Type} }

func replace(v *ir.Var, value ir.Expr) ir.Rewriter {
	return ir.Substitute(map[*ir.Var]ir.Expr{v: value})
}
