package affine_test

import (
	"testing"

	"pgregory.net/rapid"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

var x, y = &ir.Var{Name: "x", Type: ir.Int64}, &ir.Var{Name: "y", Type: ir.Int64}

// expression draws a tree over x and y in which nothing overflows or divides by zero.
func expression(t *rapid.T, depth int) ir.Expr {
	number := func(low int64) ir.Expr { return ir.Coerce(ir.NewInt(rapid.Int64Range(low, 9).Draw(t, "n")), ir.Int64) }
	if depth == 0 {
		return rapid.SampledFrom([]ir.Expr{ir.NewRef(x), ir.NewRef(y), number(-9)}).Draw(t, "leaf")
	}
	op := rapid.SampledFrom([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.BitAnd, ir.Div, ir.Rem, ir.FloorDiv}).Draw(t, "op")
	if op == ir.Div || op == ir.Rem || op == ir.FloorDiv {
		return ir.NewBinary(op, expression(t, depth-1), number(1))
	}
	return ir.NewBinary(op, expression(t, depth-1), expression(t, depth-1))
}

func valueOf(e ir.Expr, at map[*ir.Var]int64) int64 {
	switch e := e.(type) {
	case *ir.Ref:
		return at[e.Var]
	case *ir.Binary:
		value, _ := ir.ApplyBinary(e.Op, ir.Int64, valueOf(e.X, at), valueOf(e.Y, at))
		return value
	}
	value, _ := ir.ConstInt(e)
	return value
}

func rangeOf(e ir.Expr, known map[*ir.Var]affine.Range) affine.Range {
	switch e := e.(type) {
	case *ir.Ref:
		return known[e.Var]
	case *ir.Binary:
		return affine.BinaryRange(e.Op, rangeOf(e.X, known), rangeOf(e.Y, known))
	}
	return affine.Point(valueOf(e, nil))
}

func TestSumsAndRangesAgreeWithTheTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := expression(t, 3)
		at := map[*ir.Var]int64{x: rapid.Int64Range(-5, 7).Draw(t, "x"), y: rapid.Int64Range(2, 4).Draw(t, "y")}
		want, operand := valueOf(e, at), func(o affine.Operand) int64 { return valueOf(o.Expr, at) }
		sum := affine.SumOf(e)
		whole, rest := sum.Divide(3)
		if got := sum.Eval(operand); got != want || !whole.Times(3).Add(rest).Equal(sum) || !sum.Sub(sum).IsConstant() {
			t.Errorf("%s is %d, but its sum %v is %d", ir.Text(e), want, sum, got)
		}
		if r := rangeOf(e, map[*ir.Var]affine.Range{x: {Low: -5, High: 7}, y: {Low: 2, High: 4}}); !affine.Point(want).Within(r) {
			t.Errorf("%s is %d, outside %v", ir.Text(e), want, r)
		}
	})
}
