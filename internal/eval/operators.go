package eval

import (
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

var (
	integerOps = map[ir.Op]opcode{
		ir.Add: opAdd, ir.Sub: opSub, ir.Mul: opMul, ir.Shl: opShl, ir.BitAnd: opAnd, ir.BitOr: opOr, ir.BitXor: opXor,
		ir.And: opAnd, ir.Or: opOr, ir.Eq: opEq, ir.Ne: opNe,
	}
	// signedOps serve every type whose values fit in an int64.
	signedOps = map[ir.Op]opcode{ir.Shr: opShr, ir.Lt: opLt, ir.Le: opLe, ir.Div: opDivide, ir.Rem: opRemainder}
	floatOps  = map[*ir.Type]map[ir.Op]opcode{
		ir.Float32: {ir.Add: opAdd32, ir.Sub: opSub32, ir.Mul: opMul32, ir.Div: opDiv32},
		ir.Float64: {ir.Add: opAdd64, ir.Sub: opSub64, ir.Mul: opMul64, ir.Div: opDiv64},
	}
)

// arithmetic returns x op y for scalars of type t. And and Or take operands that are 0 or 1.
func (c *compiler) arithmetic(op ir.Op, t *ir.Type, x, y reg) reg {
	switch {
	case op == ir.Gt, op == ir.Ge:
		return c.arithmetic(op.Mirrored(), t, y, x)
	case op == ir.Min:
		return c.compute(instr{op: opSelect, a: c.arithmetic(ir.Lt, t, x, y), b: x, c: y})
	case op == ir.Max:
		return c.compute(instr{op: opSelect, a: c.arithmetic(ir.Gt, t, x, y), b: x, c: y})
	case t.IsFloat():
		return c.floatArithmetic(op, t, x, y)
	case !t.IsInteger():
		t = ir.Uint64 // a pointer
	}
	code, ok := integerOps[op]
	if !ok && t != ir.Uint64 {
		code, ok = signedOps[op]
	}
	if ok {
		in := instr{op: code, a: x, b: y, wrap: scalar.WrapOf(t)}
		if op.IsShift() {
			in.c = c.integer(int64(t.Bits - 1)) // the count is taken modulo the width
		}
		return c.compute(in)
	}
	if op.IsDivision() {
		c.compute(instr{op: opDivide, b: y}) // fails on zero
	}
	return c.apply(scalar.Binary(op, t), x, y)
}

func (c *compiler) floatArithmetic(op ir.Op, t *ir.Type, x, y reg) reg {
	if code, ok := floatOps[t][op]; ok {
		return c.compute(instr{op: code, a: x, b: y})
	}
	if op > ir.Div && !op.IsComparison() {
		return c.refuse(t, "%s is not defined on floating-point numbers", op)[0]
	}
	return c.apply(scalar.Binary(op, t), x, y)
}

// convert returns the scalar x as another type.
func (c *compiler) convert(x reg, from, to *ir.Type) reg {
	if !from.IsNumber() {
		from = ir.Uint64
	}
	if !to.IsNumber() {
		to = ir.Uint64
	}
	switch {
	case from == to:
		return x
	case to == ir.Bool:
		return c.arithmetic(ir.Ne, from, x, zero)
	case from.IsFloat() || to.IsFloat():
		return c.apply(scalar.Conversion(from, to, c.kernel && to.Bits >= 32), x)
	case to.Bits == 64, to.Bits > from.Bits && (from.Unsigned || !to.Unsigned):
		return x // the register holds that already
	default:
		return c.compute(instr{op: opWrap, a: x, wrap: scalar.WrapOf(to)})
	}
}
