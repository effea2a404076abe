package affine

import "loopbook/internal/ir"

// An Operand is a part of an expression in the tree that [SumOf] does not take apart.
type Operand struct{ ir.Expr }

// Same reports whether two operands are written the same.
func (o Operand) Same(other Operand) bool { return ir.Equal(o.Expr, other.Expr) }

// SumOf takes apart the additions and constant multiples in a signed integer expression that has no
// effects.
func SumOf(e ir.Expr) Sum[Operand] {
	switch e := e.(type) {
	case *ir.Int:
		return Sum[Operand]{Constant: e.Value}
	case *ir.Unary:
		if e.Op == ir.Neg {
			return SumOf(e.X).Times(-1)
		}
	case *ir.Binary:
		switch e.Op {
		case ir.Add:
			return SumOf(e.X).Add(SumOf(e.Y))
		case ir.Sub:
			return SumOf(e.X).Sub(SumOf(e.Y))
		case ir.Mul:
			if n, constant := ir.ConstInt(e.X); constant {
				return SumOf(e.Y).Times(n)
			}
			if n, constant := ir.ConstInt(e.Y); constant {
				return SumOf(e.X).Times(n)
			}
		}
	}
	return Just(Operand{e})
}

// RangeOf returns a range that holds an integer expression, given ranges for some of its variables.
// It takes no sum or product to wrap around.
func RangeOf(e ir.Expr, known map[*ir.Var]Range) Range {
	switch e := e.(type) {
	case *ir.Int:
		return Point(e.Value)
	case *ir.Ref:
		if r, ok := known[e.Var]; ok {
			return r
		}
	case *ir.Cast:
		if e.X.Type().IsInteger() && e.T.Bits >= 32 {
			return RangeOf(e.X, known)
		}
	case *ir.Unary:
		if e.Op == ir.Neg {
			return RangeOf(e.X, known).Times(-1)
		}
	case *ir.Select:
		return RangeOf(e.Then, known).Hull(RangeOf(e.Else, known))
	case *ir.Binary:
		return binaryRange(e.Op, RangeOf(e.X, known), RangeOf(e.Y, known))
	}
	return Unbounded
}

var treeOps = map[ir.Op]Op{
	ir.Mul: Mul, ir.Div: Div, ir.Min: Min, ir.Max: Max,
	ir.BitAnd: And, ir.BitOr: Or, ir.BitXor: Xor, ir.Shl: ShiftLeft, ir.Shr: ShiftRight,
}

// OpOf returns the operation that computes what an operator of the tree does, if there is one.
func OpOf(op ir.Op) (Op, bool) {
	same, ok := treeOps[op]
	return same, ok
}

func binaryRange(op ir.Op, x, y Range) Range {
	if same, ok := OpOf(op); ok {
		return same.Range(x, y)
	}
	switch {
	case op == ir.Add:
		return x.Add(y)
	case op == ir.Sub:
		return x.Add(y.Times(-1))
	case op == ir.FloorDiv && y.Low > 0:
		return FloorDiv.Range(x, y)
	case (op == ir.Rem || op == ir.FloorMod) && y.Low > 0:
		return Range{1 - y.High, y.High - 1}
	}
	return Unbounded
}
