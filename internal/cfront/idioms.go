package cfront

import "loopbook/internal/ir"

// The tree has min, max and floor division as operators, so that loop bounds that use them stay
// affine. C has them only as macros, which are recognised here by what they expand to.

// asIdiom returns e as a Min, Max or FloorDiv if it is one, and otherwise unchanged.
func asIdiom(e ir.Expr) ir.Expr {
	choice, ok := e.(*ir.Select)
	if !ok || choice.T.Kind != ir.IntKind {
		return e
	}
	test, ok := choice.Cond.(*ir.Binary)
	if !ok || test.X.Type() != choice.T || !test.Op.IsOrdering() {
		return e
	}
	idiom := asFloorDiv(test, choice)
	if op := choice.Extreme(ir.Equal); op != ir.NoOp {
		idiom = ir.NewBinary(op, test.X, test.Y)
	}
	if idiom == nil || !isArithmetic(idiom) {
		return e
	}
	return idiom
}

// isArithmetic reports whether evaluating e once rather than twice makes no difference to anyone.
func isArithmetic(e ir.Expr) bool {
	return !ir.Contains(e, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Index, *ir.Call, *ir.Assign:
			return true
		case *ir.Ref:
			return n.Var.Volatile
		default:
			return false
		}
	})
}

// asFloorDiv recognises n < 0 ? (n - d + 1) / d : n / d and n < 0 ? -((-n + d - 1) / d) : n / d.
func asFloorDiv(test *ir.Binary, choice *ir.Select) ir.Expr {
	quotient, ok := choice.Else.(*ir.Binary)
	if !ok || quotient.Op != ir.Div || test.Op != ir.Lt || !ir.IsInt(test.Y, 0) {
		return nil
	}
	n, d, one := quotient.X, quotient.Y, ir.NewInt(1)
	if !isPositive(d) || !ir.Equal(n, test.X) {
		return nil
	}
	shifted := ir.NewBinary(ir.Div, ir.NewBinary(ir.Add, ir.NewBinary(ir.Sub, n, d), one), d)
	mirrored := ir.NewUnary(ir.Neg, ir.NewBinary(ir.Div, ir.NewBinary(ir.Sub, ir.NewBinary(ir.Add, ir.NewUnary(ir.Neg, n), d), one), d))
	if !ir.Equal(choice.Then, shifted) && !ir.Equal(choice.Then, mirrored) {
		return nil
	}
	return ir.NewBinary(ir.FloorDiv, n, d)
}

// asFloorMod returns (n % d + d) % d as a FloorMod, and anything else unchanged.
func asFloorMod(e ir.Expr) ir.Expr {
	outer, ok := e.(*ir.Binary)
	if !ok || outer.Op != ir.Rem || !isPositive(outer.Y) {
		return e
	}
	if sum, ok := outer.X.(*ir.Binary); ok && sum.Op == ir.Add && ir.Equal(sum.Y, outer.Y) {
		if inner, ok := sum.X.(*ir.Binary); ok && inner.Op == ir.Rem && ir.Equal(inner.Y, outer.Y) {
			return ir.NewBinary(ir.FloorMod, inner.X, inner.Y)
		}
	}
	return e
}

func isPositive(e ir.Expr) bool {
	const smallEnoughToDouble = 1 << 30
	n, ok := ir.ConstInt(e)
	return ok && n > 0 && n <= smallEnoughToDouble && !e.Type().Unsigned
}
