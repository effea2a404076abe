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
