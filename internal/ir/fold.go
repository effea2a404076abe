package ir

import (
	"cmp"
	"math"
)

// ConstInt returns the value of e if it is an integer constant. The constructors fold, so every
// integer constant expression is one.
func ConstInt(e Expr) (int64, bool) {
	if constant, ok := e.(*Int); ok {
		return constant.Value, true
	}
	return 0, false
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// folded returns e's value if its operands are integer constants, and otherwise e. Floating-point
// arithmetic stays as it was written, apart from the sign of a literal.
func folded(e Expr) Expr {
	switch e := e.(type) {
	case *Unary:
		if x, ok := e.X.(*Float); ok && e.Op == Neg {
			return &Float{e.Typed, -x.Value}
		}
		if x, ok := ConstInt(e.X); ok {
			return &Int{e.Typed, ApplyUnary(e.Op, e.T, x)}
		}
	case *Binary:
		x, isConstant := ConstInt(e.X)
		if isConstant && e.T == Int32 && (e.Op == And && x == 0 || e.Op == Or && x != 0) {
			return &Int{e.Typed, truth(x != 0)}
		}
		if y, ok := ConstInt(e.Y); ok && isConstant {
			if value, ok := ApplyBinary(e.Op, e.X.Type(), x, y); ok {
				return &Int{e.Typed, value}
			}
		}
	case *Select:
		if cond, ok := ConstInt(e.Cond); ok && cond != 0 {
			return Explicit(e.Then)
		} else if ok {
			return Explicit(e.Else)
		}
	}
	return e
}

// Explicit makes e's conversion print, for when e leaves the context that implied it.
func Explicit(e Expr) Expr {
	if cast, ok := e.(*Cast); ok && cast.Implicit && cast.X.Type().Kind != ArrayKind {
		return &Cast{cast.Typed, cast.X, false}
	}
	return e
}

// ApplyUnary returns op x for an integer of type t.
func ApplyUnary(op Op, t *Type, x int64) int64 {
	switch op {
	case Neg:
		return t.Wrap(-x)
	case Complement:
		return t.Wrap(^x)
	default:
		return truth(x == 0)
	}
}

// ApplyBinary returns x op y for integers of type t. It fails on division by zero. A shift's count
// is taken modulo the width, as OpenCL defines and processors do.
func ApplyBinary(op Op, t *Type, x, y int64) (value int64, ok bool) {
	switch op {
	case Add:
		value = x + y
	case Sub:
		value = x - y
	case Mul:
		value = x * y
	case Div, Rem, FloorDiv, FloorMod:
		if y == 0 {
			return 0, false
		}
		value = divide(op, t.Unsigned, x, y)
	case Shl:
		value = x << (y & int64(t.Bits-1))
	case Shr:
		if value = x >> (y & int64(t.Bits-1)); t.Unsigned {
			value = int64(uint64(x) >> (y & int64(t.Bits-1)))
		}
	case BitAnd:
		value = x & y
	case BitOr:
		value = x | y
	case BitXor:
		value = x ^ y
	case And:
		return truth(x != 0 && y != 0), true
	case Or:
		return truth(x != 0 || y != 0), true
	case Comma:
		return y, true
	default:
		return compare(op, t.Unsigned, x, y), true
	}
	return t.Wrap(value), true
}

// ApplyFloat returns x op y, before it is rounded to a type. A comparison gives 0 or 1.
func ApplyFloat(op Op, x, y float64) float64 {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Min, Max:
		if op == Min && x < y || op == Max && x > y {
			return x
		}
		return y
	}
	if math.IsNaN(x) || math.IsNaN(y) {
		return float64(truth(op == Ne))
	}
	return float64(compare(op, false, int64(cmp.Compare(x, y)), 0))
}

func divide(op Op, unsigned bool, x, y int64) int64 {
	quotient := x / y
	if unsigned {
		quotient = int64(uint64(x) / uint64(y))
	} else if (op == FloorDiv || op == FloorMod) && x%y < 0 {
		quotient--
	}
	if op == Div || op == FloorDiv {
		return quotient
	}
	return x - quotient*y
}

// compare applies a comparison, Min or Max.
func compare(op Op, unsigned bool, x, y int64) int64 {
	order := cmp.Compare(x, y)
	if unsigned {
		order = cmp.Compare(uint64(x), uint64(y))
	}
	switch op {
	case Eq:
		return truth(order == 0)
	case Ne:
		return truth(order != 0)
	case Lt:
		return truth(order < 0)
	case Le:
		return truth(order <= 0)
	case Gt:
		return truth(order > 0)
	case Ge:
		return truth(order >= 0)
	}
	if (order < 0) == (op == Min) {
		return x
	}
	return y
}

// convertConstant returns the constant x as type t, or nil if that needs a Cast.
func convertConstant(x Expr, t *Type) Expr {
	head := typed(x, t)
	switch x := x.(type) {
	case *Int:
		const exactInFloat64 = 1 << 53
		if t.IsInteger() {
			return &Int{head, t.Wrap(x.Value)}
		}
		if t.IsFloat() && t.Bits > 16 && x.Value < exactInFloat64 && (x.Value >= 0 || !x.T.Unsigned && x.Value > -exactInFloat64) {
			return &Float{head, FloatOf(t, float64(x.Value)).Value}
		}
	case *Float:
		if t.IsFloat() && t.Bits > 16 {
			return &Float{head, FloatOf(t, x.Value).Value}
		}
		if t.Kind == IntKind && math.Abs(x.Value) < math.MaxInt32 && t.Wrap(int64(x.Value)) == int64(x.Value) {
			return &Int{head, int64(x.Value)}
		}
	}
	return nil
}
