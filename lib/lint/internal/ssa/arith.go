package ssa

import (
	"math"
	"math/bits"

	"loopbook/internal/ir"
)

// arith returns x op y for scalars of type t, simplified as a compiler would.
func (l *lowering) arith(op ir.Op, t *ir.Type, x, y *Value) *Value {
	if t.IsFloat() {
		return l.floatArith(op, t, x, y)
	}
	if !op.IsShift() {
		y = l.resize(y, x.Bits, false)
	}
	t = ir.IntType(max(int(x.Bits), 8), t.Unsigned || !t.IsInteger())
	result := x.Bits
	if op.IsComparison() {
		result = 1
	}
	switch {
	case x.Op == Const && y.Op == Const:
		value, _ := ir.ApplyBinary(op, t, t.Wrap(x.Const), t.Wrap(y.Const))
		return l.integer(value, result)
	case x.Op == Address && y.Op == Address && x.Object == y.Object:
		value, _ := ir.ApplyBinary(op, ir.Int64, x.Const, y.Const)
		return l.integer(value, result)
	case commutes(op) && comesLater(x, y):
		x, y, op = y, x, op.Mirrored()
	}
	if simpler := l.simplify(op, t, x, y); simpler != nil {
		return simpler
	}
	v := Value{Op: Arith, Arith: op, Type: t, Bits: result}
	if op == ir.Add || op == ir.Sub && y.Object == nil {
		v.Object = x.Object
	}
	if !signMatters(op) {
		v.Type = ir.IntType(t.Bits, false)
	}
	return l.compute(v, x, y)
}

func commutes(op ir.Op) bool {
	switch op {
	case ir.Add, ir.Mul, ir.BitAnd, ir.BitOr, ir.BitXor, ir.Min, ir.Max:
		return true
	default:
		return op.IsComparison()
	}
}

func signMatters(op ir.Op) bool {
	switch op {
	case ir.Mul, ir.BitAnd, ir.BitOr, ir.BitXor, ir.Shl, ir.Eq, ir.Ne:
		return false
	default:
		return true // a sum keeps its sign because only a signed one cannot wrap
	}
}

// comesLater orders the operands that commute: pointers first and constants last.
func comesLater(x, y *Value) bool {
	if (x.Object == nil) != (y.Object == nil) {
		return x.Object == nil
	}
	if (x.Op == Const) != (y.Op == Const) {
		return x.Op == Const
	}
	return x.ID > y.ID
}

// simplify applies the identities of integer arithmetic. It returns nil if none fits.
func (l *lowering) simplify(op ir.Op, t *ir.Type, x, y *Value) *Value {
	switch {
	case x == y && (op == ir.BitAnd || op == ir.BitOr || op == ir.Min || op == ir.Max):
		return x
	case x == y && (op == ir.Sub || op == ir.BitXor):
		return l.integer(0, x.Bits)
	case x == y && op.IsComparison():
		value, _ := ir.ApplyBinary(op, t, 0, 0)
		return l.integer(value, 1)
	case x.isConst(0) && (op.IsShift() || op == ir.Div || op == ir.Rem):
		return x
	case op == ir.Sub && x.is(ir.Add) && x.Args[0] == y:
		return x.Args[1]
	case y.Op == Const:
		return l.withConstant(op, t, x, y)
	}
	return nil
}

func (l *lowering) withConstant(op ir.Op, t *ir.Type, x, y *Value) *Value {
	powerOfTwo := bits.OnesCount64(uint64(y.Const)) == 1
	log := func() *Value { return l.integer(int64(bits.TrailingZeros64(uint64(y.Const))), 32) }
	switch {
	case y.isConst(0) && (op == ir.Add || op == ir.Sub || op == ir.BitOr || op == ir.BitXor || op.IsShift()),
		y.isConst(1) && (op == ir.Mul || op == ir.Div), y.isConst(-1) && op == ir.BitAnd:
		return x
	case y.isConst(0) && (op == ir.Mul || op == ir.BitAnd), y.isConst(-1) && op == ir.BitOr:
		return y
	case y.isConst(1) && op == ir.Rem:
		return l.integer(0, x.Bits)
	case op == ir.Sub:
		return l.arith(ir.Add, t, x, l.integer(-y.Const, y.Bits))
	case x.Op == Address:
		return l.addressWithConstant(op, x, y)
	case op == ir.Mul && powerOfTwo:
		return l.arith(ir.Shl, t, x, log())
	case op == ir.Div && powerOfTwo && t.Unsigned:
		return l.arith(ir.Shr, t, x, log())
	case op == ir.Rem && powerOfTwo && t.Unsigned:
		return l.arith(ir.BitAnd, t, x, l.integer(y.Const-1, y.Bits))
	case x.is(op) && x.Args[1].Op == Const && commutes(op) && !op.IsComparison():
		return l.arith(op, t, x.Args[0], l.arith(op, t, x.Args[1], y))
	case op == ir.Shl && x.is(ir.Shl) && x.Args[1].Op == Const && x.Args[1].Const+y.Const < int64(x.Bits):
		return l.arith(op, t, x.Args[0], l.integer(x.Args[1].Const+y.Const, 32))
	}
	return l.withKnownBits(op, x, y)
}

func (l *lowering) addressWithConstant(op ir.Op, address, y *Value) *Value {
	const leastAlignment = 4
	switch {
	case op == ir.Add:
		return l.addressOf(address.Object, address.Const+y.Signed())
	case op == ir.BitAnd && y.Const >= 0 && y.Const < max(address.Object.Type.Align(), leastAlignment):
		return l.integer(address.Const&y.Const, address.Bits)
	case y.isConst(0) && op == ir.Eq:
		return l.integer(0, 1)
	case y.isConst(0) && op == ir.Ne:
		return l.integer(1, 1)
	}
	return nil
}

// withKnownBits simplifies an operation on x and the constant y by the bits of x that are zero.
func (l *lowering) withKnownBits(op ir.Op, x, y *Value) *Value {
	if op != ir.BitAnd && op != ir.Shr && op != ir.Eq {
		return nil
	}
	possible := possibleBits(x, knownBitsDepth)
	switch {
	case op == ir.BitAnd && possible&y.Const == 0, op == ir.Shr && uint64(possible)>>y.Const == 0:
		return l.integer(0, x.Bits)
	case op == ir.BitAnd && possible&^y.Const == 0:
		return x
	case op == ir.Eq && y.Const&^possible != 0:
		return l.integer(0, 1)
	}
	return nil
}

const knownBitsDepth = 4

func below(bit int) int64 { return 1<<bit - 1 }

// possibleBits returns a mask of the bits that may be set in v.
func possibleBits(v *Value, depth int) int64 {
	all := truncate(-1, v.Bits)
	operand := func(i int) int64 { return possibleBits(v.Args[i], depth-1) }
	switch {
	case v.Op == Const:
		return v.Const
	case v.IsLocalID():
		return 1023
	case depth == 0:
		return all
	case v.Op == Convert && !v.Float && (v.Type.Unsigned || operand(0)>>(v.Args[0].Bits-1) == 0):
		return operand(0) & all
	case v.is(ir.BitAnd):
		return operand(0) & operand(1)
	case v.is(ir.BitOr) || v.is(ir.BitXor):
		return operand(0) | operand(1)
	case v.is(ir.Add):
		return below(bits.Len64(uint64(operand(0)|operand(1)))+1) & all
	case v.is(ir.Mul):
		return below(bits.Len64(uint64(operand(0)))+bits.Len64(uint64(operand(1)))) & all
	case v.is(ir.Shl) && v.Args[1].Op == Const:
		return operand(0) << (v.Args[1].Const & 63) & all
	case v.is(ir.Shr) && v.Args[1].Op == Const && v.Type.Unsigned:
		return int64(uint64(operand(0)) >> (v.Args[1].Const & 63))
	}
	return all
}

func (l *lowering) floatArith(op ir.Op, t *ir.Type, x, y *Value) *Value {
	result := uint8(t.Bits)
	if op.IsComparison() {
		result = 1
	}
	if commutes(op) && comesLater(x, y) {
		x, y, op = y, x, op.Mirrored()
	}
	switch {
	case x.Op == Const && y.Op == Const && result == 1:
		return l.integer(int64(ir.ApplyFloat(op, x.FloatValue(), y.FloatValue())), 1)
	case x.Op == Const && y.Op == Const:
		return l.float(ir.ApplyFloat(op, x.FloatValue(), y.FloatValue()), result)
	case y.Op == Const && y.FloatValue() == 1 && (op == ir.Mul || op == ir.Div), y.isConst(0) && op == ir.Sub:
		return x
	case y.Op == Const && op == ir.Div:
		if fraction, _ := math.Frexp(y.FloatValue()); !l.policy.ExactDivision || math.Abs(fraction) == 0.5 {
			op, y = ir.Mul, l.float(1/y.FloatValue(), y.Bits)
		}
	}
	if op == ir.Div && l.policy.FastMath && t.Bits <= 32 {
		return l.pure(approximateDivision, t, result, x, y)
	}
	return l.compute(Value{Op: Arith, Arith: op, Type: t, Bits: result, Float: true}, x, y)
}

// truth returns whether the scalar x of type t is not zero.
func (l *lowering) truth(x *Value, t *ir.Type) *Value {
	switch {
	case x.Bits == 1:
		return x
	case x.Op == Convert && x.Args[0].Bits == 1:
		return x.Args[0]
	}
	return l.arith(ir.Ne, t, x, l.integer(0, x.Bits))
}

func (l *lowering) not(truth *Value) *Value {
	return l.arith(ir.BitXor, ir.Bool, truth, l.integer(1, 1))
}

// choose returns cond ? x : y.
func (l *lowering) choose(cond, x, y *Value) *Value {
	switch {
	case cond.isConst(0) || x.Op == Undef:
		return y
	case cond.Op == Const || x == y || y.Op == Undef:
		return x
	case x.Bits == 1 && y.isConst(0):
		return l.arith(ir.BitAnd, ir.Bool, cond, x)
	case x.Bits == 1 && x.isConst(1):
		return l.arith(ir.BitOr, ir.Bool, cond, y)
	}
	return l.compute(Value{Op: Select, Bits: max(x.Bits, y.Bits), Object: l.commonTarget([]*Value{x, y})}, cond, x, y)
}
