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

// TypeRange returns the values of an integer type, as far as a range reaches.
func TypeRange(t *ir.Type) Range {
	width := min(t.Bits, 60)
	switch {
	case t == ir.Bool:
		return Range{High: 1}
	case t.Unsigned:
		return Range{High: 1<<width - 1}
	}
	return Range{Low: -1 << (width - 1), High: 1<<(width-1) - 1}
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

// BinaryRange returns a range that holds an operator of the tree on any values in x and y.
func BinaryRange(op ir.Op, x, y Range) Range {
	switch {
	case op == ir.Min:
		return Range{min(x.Low, y.Low), min(x.High, y.High)}
	case op == ir.Max:
		return Range{max(x.Low, y.Low), max(x.High, y.High)}
	case op == ir.BitAnd && y.Low >= 0:
		return Range{0, y.High}
	case op == ir.Rem && x.Low >= 0 && y.Low > 0:
		return Range{0, min(x.High, y.High-1)}
	}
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
