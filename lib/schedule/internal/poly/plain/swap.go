package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// unrollSwap takes the swaps of pointers out of a loop over time, by unrolling it twice:
//
//	for (t = 0; t < T; t++) {               for (int t = 0; 2 * t < T; t++) {
//	  step(a, b);                     =>      step(a, b);
//	  tmp = a; a = b; b = tmp;                if (2 * t + 1 < T) step(b, a);
//	}                                       }
//	                                        if (T > 0 && T % 2) { tmp = a; a = b; b = tmp; }
func (r *Region) unrollSwap(f *ir.Func, source ir.Stmt) {
	if len(r.Stmts[0].Stmts) != 1 {
		return
	}
	loop, ok := r.Stmts[0].Stmts[0].(*ir.Loop)
	if !ok {
		return
	}
	c, counted := loop.Counter()
	if !counted || !c.Declared || c.Stride != 1 || c.Last == nil || c.Var.Type.Bits < 32 || loop.Parallel || mayJump(loop.Body) {
		return
	}
	stmts, partners := loop.Body.Stmts, map[*ir.Var]ir.Expr{}
	var swaps []ir.Stmt
	take := func(three []ir.Stmt) bool {
		a, b, temporary := swapped(three)
		if a == nil || partners[a] != nil || partners[b] != nil || Escapes(f, a) && a.Space == ir.Private || Escapes(f, b) && b.Space == ir.Private ||
			!is[*ir.Decl](three[0]) && LiveAfter(f, source, temporary) {
			return false
		}
		partners[a], partners[b], swaps = ir.NewRef(b), ir.NewRef(a), slices.Concat(three, swaps)
		return true
	}
	for len(stmts) > swapLength && take(stmts[:swapLength]) {
		stmts = stmts[swapLength:]
	}
	stmts = ir.Substitute(partners).OnBlock(ir.NewBlock(stmts...)).Stmts // as if those swaps came last
	for len(stmts) > swapLength && take(stmts[len(stmts)-swapLength:]) {
		stmts = stmts[:len(stmts)-swapLength]
	}
	step, bounds := ir.NewBlock(stmts...), ir.NewBinary(ir.Comma, c.First, loop.Cond)
	changed := Changed(loop.Body)
	if swaps == nil || !isRepeatable(bounds) || ir.Contains(bounds, func(n ir.Node) bool { return is[*ir.Ref](n) && changed[n.(*ir.Ref).Var] }) {
		return
	}
	for v := range Changed(ir.NewBlock(swaps...)) {
		if partners[v] == nil && ir.Uses(step, v) {
			return
		}
	}
	pair := twin(c.Var, c.Var.Pos)
	time := func(odd int64) ir.Expr {
		twice := ir.NewBinary(ir.Mul, ir.NewInt(2), ir.NewRef(pair))
		if first, constant := ir.ConstInt(c.First); constant {
			return ir.Plus(twice, first+odd)
		}
		return ir.Plus(ir.NewBinary(ir.Add, twice, c.First), odd)
	}
	even := replace(c.Var, time(0))
	partners[c.Var] = time(1)
	ir.Inspect(step, func(n ir.Node) bool {
		if decl, ok := n.(*ir.Decl); ok {
			partners[decl.Var] = ir.NewRef(twin(decl.Var, decl.Var.Pos))
		}
		return true
	})
	odd := ir.Substitute(partners)
	r.Stmts[0] = ir.NewBlock(&ir.Loop{
		Pos: loop.Pos, Init: []ir.Stmt{ir.Declare(pair, ir.NewInt(0))}, Cond: even.OnExpr(loop.Cond), Post: ir.NewAssign(ir.Add, ir.NewRef(pair), ir.NewInt(1)),
		Body: ir.NewBlock(even.OnBlock(step), &ir.If{Pos: loop.Pos, Cond: odd.OnExpr(loop.Cond), Then: odd.OnBlock(step)}),
	})
	// The count is odd if the first and the last value are both even or both odd.
	differ := ir.NewBinary(ir.BitAnd, ir.NewBinary(ir.BitXor, SpelledOut(c.First), c.Last), ir.NewInt(1))
	runs := replace(c.Var, SpelledOut(c.First)).OnExpr(loop.Cond)
	r.Epilogue = []ir.Stmt{&ir.If{Cond: ir.NewBinary(ir.And, runs, ir.NewUnary(ir.Not, differ)), Then: ir.NewBlock(swaps...)}}
}

const swapLength = 3

// swapped returns the pointers of `temporary = a; a = b; b = temporary;`, or nils.
func swapped(stmts []ir.Stmt) (a, b, temporary *ir.Var) {
	var to, from [swapLength]*ir.Var
	for i, s := range stmts {
		if decl, ok := s.(*ir.Decl); ok && i == 0 && decl.Init != nil {
			to[i], from[i] = decl.Var, pointerIn(decl.Init)
		} else if set := assignment(s); set != nil {
			to[i], from[i] = variable(set.Target), pointerIn(set.Value)
		}
	}
	a, b, temporary = to[1], to[2], to[0]
	if a == nil || b == nil || temporary == nil || from != [...]*ir.Var{a, b, temporary} || a == b || a == temporary || b == temporary ||
		!a.Type.IsIndexable() || !a.Type.Equal(b.Type) {
		return nil, nil, nil
	}
	return a, b, temporary
}

// pointerIn returns the variable that e is, whatever pointer it is converted to.
func pointerIn(e ir.Expr) *ir.Var {
	if cast, ok := e.(*ir.Cast); ok && cast.T.Kind == ir.PointerKind {
		return pointerIn(cast.X)
	}
	return variable(e)
}
