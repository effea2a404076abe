package nest

import (
	"math/bits"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// A value is what is known of an integer, or of a pointer as an offset into its
// array. The zero value knows nothing.
//
// Sums and products are those of the integers. They agree with C's as long as they
// fit their type by the time they are compared, divided, widened or stored.
// A double that holds an integer is known too, but only for comparing: schedules test their sizes so.
type value struct {
	expr   *affine.Expr
	bounds affine.Range
	array  *Array
}

const (
	// maxValue keeps sums of values far from overflow.
	maxValue = 1 << 52
	// maxExprSize stops expressions that double at each assignment.
	maxExprSize = 400
	maxAccess   = 1 << 20
)

var anyValue = affine.Range{Low: -maxValue, High: maxValue}

func constant(n int64) value {
	if !affine.Point(n).Within(anyValue) {
		return value{}
	}
	return value{expr: affine.Const(n), bounds: affine.Point(n)}
}

func startOf(array *Array) value { return value{expr: affine.Const(0), array: array} }

func (v value) isConstant() bool { return v.expr != nil && v.expr.IsConst() }

func (v value) constantOr(otherwise int64) int64 {
	if v.isConstant() {
		return v.expr.Constant
	}
	return otherwise
}

// isZero reports whether v is the integer zero or the null pointer.
func (v value) isZero() bool { return v.array == nil && v.constantOr(1) == 0 }

// fits reports whether v is a known integer that t holds without wrapping.
func (v value) fits(t *ir.Type) bool {
	return v.expr != nil && v.array == nil && t.IsInteger() && v.bounds.Within(affine.TypeRange(t))
}

// number makes a value of an expression that is known to lie within bounds.
func (c *compiler) number(e *affine.Expr, bounds affine.Range) value {
	if e.Size(maxExprSize) > maxExprSize {
		return value{}
	}
	whole := c.ranges.Of(e)
	if !whole.Within(anyValue) {
		return value{}
	}
	return value{expr: e, bounds: whole.Intersect(bounds)}
}

func (c *compiler) apply(op ir.Op, x, y value) value {
	if x.expr == nil || y.expr == nil {
		return value{}
	}
	bounds := affine.BinaryRange(op, x.bounds, y.bounds)
	if !bounds.Within(anyValue) {
		return value{}
	}
	return c.number(c.ranges.Apply(op, x.expr, y.expr), bounds)
}

// sum returns x + y × sign.
func (c *compiler) sum(x, y value, sign int64) value {
	if x.expr == nil || y.expr == nil {
		return value{}
	}
	return c.number(x.expr.Add(y.expr.Times(sign)), x.bounds.Add(y.bounds.Times(sign)))
}

func (c *compiler) not(truth value) value { return c.sum(constant(1), truth, -1) }

func (c *compiler) differ(x, y value) value {
	return c.sum(c.apply(ir.Lt, x, y), c.apply(ir.Lt, y, x), 1).asTruth()
}

func (v value) asTruth() value {
	v.bounds = v.bounds.Intersect(affine.Range{High: 1})
	return v
}

// truth returns one if v, of type t, is not zero.
func (c *compiler) truth(v value, t *ir.Type) value {
	switch {
	case v.array != nil:
		return constant(1)
	case t.Kind == ir.PointerKind && v.isZero():
		return v
	case !v.fits(t):
		return value{}
	case v.fits(ir.Bool):
		return v
	}
	return c.differ(v, constant(0))
}

// choose returns then where truth is one, and otherwise where it is zero.
func (c *compiler) choose(truth, then, otherwise value) value {
	switch {
	case truth.constantOr(-1) == 1:
		return then
	case truth.constantOr(-1) == 0:
		return otherwise
	case then.expr == nil || otherwise.expr == nil || then.array != otherwise.array:
		return value{}
	}
	either := then.bounds.Hull(otherwise.bounds)
	chosen := value{expr: then.expr}
	if !then.expr.Equal(otherwise.expr) {
		difference := c.number(then.expr.Sub(otherwise.expr), anyValue)
		chosen = c.sum(c.number(otherwise.expr, anyValue), c.apply(ir.Mul, truth, difference), 1)
	}
	if chosen.expr == nil {
		return value{}
	}
	return value{chosen.expr, either, then.array}
}

func (c *compiler) convert(v value, from, to *ir.Type) value {
	switch {
	case to == ir.Bool:
		return c.truth(v, from)
	case to.Kind == ir.PointerKind && (v.array != nil || v.isZero()):
		return v
	case v.array != nil && to.Bits == 64 && to.IsInteger() && v.array.declared < 1<<40:
		// As a number, an address says only which array it is in and where: enough for a test of overlap.
		return c.number(v.expr.Plus(int64(slices.Index(c.Arrays, v.array)+2)<<41), anyValue)
	case to == ir.Float64 && v.fits(from):
		return v
	case v.array != nil || !from.IsInteger() || !to.IsInteger():
		return value{}
	case v.isConstant():
		return constant(to.Wrap(from.Wrap(v.expr.Constant)))
	case to.Bits > from.Bits && !v.fits(from):
		return value{}
	}
	return v
}

func (c *compiler) unary(op ir.Op, x value, t *ir.Type) value {
	switch op {
	case ir.Not:
		return c.not(c.truth(x, t))
	case ir.Neg:
		return c.sum(constant(0), x, -1)
	}
	return c.sum(constant(-1), x, -1)
}

// binary computes x op y, of the types given.
func (c *compiler) binary(op ir.Op, x, y value, xType, yType *ir.Type) value {
	if op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Div {
		c.countFlops(xType)
	}
	switch {
	case op.IsComparison() && (xType.IsIndexable() || yType.IsIndexable()):
		return c.comparePointers(op, x, y)
	case x.expr == nil || y.expr == nil || y.array != nil:
		return value{}
	case x.array != nil && op == ir.Add:
		return c.advance(x, y, yType, xType.Elem)
	case x.array != nil && op == ir.Sub && y.fits(yType):
		return c.advance(x, c.unary(ir.Neg, y, yType), ir.Int64, xType.Elem)
	case x.array != nil:
		return value{}
	case op == ir.Add:
		return c.sum(x, y, 1)
	case op == ir.Sub:
		return c.sum(x, y, -1)
	case op == ir.Mul:
		return c.apply(ir.Mul, x, y)
	case op.IsComparison() && xType == ir.Float64:
		return c.compare(op, x, y)
	case op == ir.Rem && xType.Unsigned && y.fits(yType) && bits.OnesCount64(uint64(y.constantOr(0))) == 1:
		return c.nonlinear(ir.FloorMod, x, y) // wrapping leaves this remainder alone
	case !x.fits(xType) || !y.fits(yType):
		return value{}
	case op.IsComparison():
		return c.compare(op, x, y)
	case op.IsShift() && !y.bounds.Within(affine.Range{High: int64(xType.Bits) - 1}):
		return value{}
	}
	return c.nonlinear(op, x, y)
}

func (c *compiler) compare(op ir.Op, x, y value) value {
	switch op {
	case ir.Lt:
		return c.apply(ir.Lt, x, y)
	case ir.Le:
		return c.apply(ir.Lt, x, c.sum(y, constant(1), 1))
	case ir.Gt, ir.Ge:
		return c.compare(op.Mirrored(), y, x)
	case ir.Ne:
		return c.differ(x, y)
	}
	return c.not(c.differ(x, y))
}

func (c *compiler) comparePointers(op ir.Op, x, y value) value {
	switch {
	case x.array == nil && !x.isZero(), y.array == nil && !y.isZero():
		return value{}
	case x.array == y.array:
		return c.compare(op, value{expr: x.expr, bounds: x.bounds}, value{expr: y.expr, bounds: y.bounds})
	case op == ir.Eq:
		return constant(0)
	case op == ir.Ne:
		return constant(1)
	}
	return value{}
}

// nonlinear prefers floor division by a constant, whose period can be found.
func (c *compiler) nonlinear(op ir.Op, x, y value) value {
	n := y.constantOr(-1)
	switch {
	case op == ir.Shl && n >= 0 && n < 52:
		return c.apply(ir.Mul, x, constant(1<<n))
	case op == ir.Shr && n >= 0 && n < 52:
		return c.nonlinear(ir.FloorDiv, x, constant(1<<n))
	case op == ir.BitAnd && n > 0 && bits.OnesCount64(uint64(n+1)) == 1:
		return c.nonlinear(ir.FloorMod, x, constant(n+1))
	case op == ir.FloorDiv && n > 0, op == ir.Div && n > 0 && x.bounds.Low >= 0:
		return c.apply(ir.FloorDiv, x, y)
	case op == ir.FloorMod && n > 0, op == ir.Rem && n > 0 && x.bounds.Low >= 0:
		rest := c.sum(x, c.apply(ir.Mul, c.apply(ir.FloorDiv, x, y), y), -1)
		rest.bounds = rest.bounds.Intersect(affine.Range{High: n - 1})
		return rest
	case op == ir.Rem:
		return c.sum(x, c.apply(ir.Mul, c.nonlinear(ir.Div, x, y), y), -1)
	case op == ir.FloorDiv || op == ir.FloorMod:
		return value{}
	}
	return c.apply(op, x, y)
}
