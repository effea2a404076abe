package ir

import "math"

// The constructors here type their node and insert C's implicit conversions, so that the printed
// text means what the tree does. They trust their operands to be of a fitting kind.

func typed(like Node, t *Type) Typed { return Typed{Pos: like.Position(), T: t} }

// NewInt returns the constant n as an Int32, or as an Int64 where it needs that.
func NewInt(n int64) Expr {
	if n < math.MinInt32 || n > math.MaxInt32 {
		return IntOf(Int64, n)
	}
	return IntOf(Int32, n)
}

// IntOf returns the constant n of the integer type t.
func IntOf(t *Type, n int64) *Int { return &Int{Typed{T: t}, t.Wrap(n)} }

// FloatOf returns the constant x of the floating-point type t.
func FloatOf(t *Type, x float64) *Float {
	if t != Float64 {
		x = float64(float32(x))
	}
	return &Float{Typed{T: t}, x}
}

// NewRef returns a use of v.
func NewRef(v *Var) Expr { return &Ref{Typed{T: v.Type}, v} }

// At returns base[subscripts[0]][subscripts[1]]...
func At(base Expr, subscripts ...Expr) Expr {
	for _, subscript := range subscripts {
		base = &Index{typed(base, base.Type().Elem), base, subscript}
	}
	return base
}

// AddressOf returns &x.
func AddressOf(x Expr) Expr { return &Address{typed(x, pointerInto(x, x.Type())), x} }

// Decayed returns an array as a pointer to its first element, and anything else unchanged.
func Decayed(x Expr) Expr {
	if x.Type().Kind != ArrayKind {
		return x
	}
	return &Cast{typed(x, pointerInto(x, x.Type().Elem)), x, true}
}

// pointerInto returns the type of a pointer to an elem that lies in the object place.
func pointerInto(place Expr, elem *Type) *Type {
	switch place := place.(type) {
	case *Ref:
		v := place.Var
		return &Type{Kind: PointerKind, Elem: elem, Space: v.Space, ReadOnly: v.Const, Volatile: v.Volatile}
	case *Member:
		pointer := pointerInto(place.X, elem)
		pointer.Volatile = pointer.Volatile || place.X.Type().Fields[place.Field].Volatile
		return pointer
	case *Swizzle:
		return pointerInto(place.X, elem)
	case *Index:
		if place.Base.Type().Kind != PointerKind {
			return pointerInto(place.Base, elem)
		}
		pointer := *place.Base.Type()
		pointer.Elem = elem
		return &pointer
	default:
		return PointerTo(elem, Private)
	}
}

// SpaceOf returns the memory that holds the object place, as far as types tell.
func SpaceOf(place Expr) Space { return pointerInto(place, Void).Space }

// IsVolatile reports whether the object place is volatile.
func IsVolatile(place Expr) bool { return pointerInto(place, Void).Volatile }

// Convert returns (t)x, or x if it has that type.
func Convert(x Expr, t *Type) Expr { return convert(x, t, false) }

// Coerce is [Convert] for a place where C converts by itself, so that no cast is printed.
func Coerce(x Expr, t *Type) Expr { return convert(x, t, true) }

func convert(x Expr, t *Type, implicit bool) Expr {
	if x = Decayed(x); x.Type().Equal(t) {
		return x
	}
	if t.Kind == VectorKind && x.Type().Kind != VectorKind {
		x = Coerce(x, t.Elem)
	} else if constant := convertConstant(x, t); constant != nil {
		return constant
	}
	return &Cast{typed(x, t), x, implicit}
}

// NewUnary returns op x.
func NewUnary(op Op, x Expr) Expr {
	x = Decayed(x)
	result := TruthType(x.Type())
	if op != Not {
		result = Promoted(x.Type())
		x = Coerce(x, result)
	}
	return folded(&Unary{typed(x, result), op, x})
}

// NewBinary returns x op y. Integer constants are folded.
func NewBinary(op Op, x, y Expr) Expr {
	head := typed(x, nil)
	x, y = Decayed(x), Decayed(y)
	if y.Type().Kind == PointerKind && x.Type().Kind != PointerKind && (op == Add || op.IsComparison()) {
		x, y, op = y, x, op.Mirrored()
	}
	left, right := x.Type(), y.Type()
	switch {
	case op == Comma:
		head.T = right
	case (op == And || op == Or) && left.Kind != VectorKind && right.Kind != VectorKind:
		head.T = Int32
	case left.Kind == PointerKind && op.IsComparison():
		head.T, y = Int32, Coerce(y, left)
	case left.Kind == PointerKind && right.Kind == PointerKind:
		head.T = Int64
	case left.Kind == PointerKind:
		head.T = left
	case op.IsShift() && left.Kind != VectorKind && right.Kind != VectorKind:
		head.T = Promoted(left)
		x = Coerce(x, head.T)
	default:
		head.T = Common(left, right)
		x = Coerce(x, head.T)
		if !op.IsShift() || right.Kind != VectorKind {
			y = Coerce(y, head.T)
		}
		if op.IsComparison() || op == And || op == Or {
			head.T = TruthType(head.T)
		}
	}
	return folded(&Binary{head, op, x, y})
}

// TruthType returns the type of a comparison of two values of type t.
func TruthType(t *Type) *Type {
	if t.Kind == VectorKind {
		return t.WithLane(IntType(t.Elem.Bits, false))
	}
	return Int32
}

// Plus returns x + n in its plainest form, merging n with a constant that x already ends in.
func Plus(x Expr, n int64) Expr {
	if sum, ok := x.(*Binary); ok && (sum.Op == Add || sum.Op == Sub) {
		if last, ok := sum.Y.(*Int); ok && last.T == Int32 {
			if sum.Op == Sub {
				return Plus(sum.X, n-last.Value)
			}
			return Plus(sum.X, n+last.Value)
		}
	}
	switch {
	case n == 0:
		return x
	case n < 0:
		return NewBinary(Sub, x, NewInt(-n))
	default:
		return NewBinary(Add, x, NewInt(n))
	}
}

// NewSelect returns cond ? then : otherwise.
func NewSelect(cond, then, otherwise Expr) Expr {
	then, otherwise = Decayed(then), Decayed(otherwise)
	t, u := then.Type(), otherwise.Type()
	switch {
	case t.Lane().IsNumber() && u.Lane().IsNumber():
		t = Common(t, u)
		if cond.Type().Kind == VectorKind {
			t = cond.Type().WithLane(t.Lane())
		}
	case t.IsInteger(), t.Kind == PointerKind && t.Elem == Void && u.Kind == PointerKind:
		t = u // a null pointer takes the other side's type
	}
	return folded(&Select{typed(cond, t), Decayed(cond), Coerce(then, t), Coerce(otherwise, t)})
}

// NewAssign returns target = value, or with an op target op= value.
func NewAssign(op Op, target, value Expr) *Assign {
	t := target.Type()
	switch {
	case op == NoOp, t.Kind == VectorKind && value.Type().Kind != VectorKind:
		value = Coerce(value, t)
	case !op.IsShift() && t.Kind != PointerKind:
		value = Coerce(value, Common(t, value.Type()))
	}
	return &Assign{Typed: typed(target, t), Op: op, Target: target, Value: value}
}

// Set returns the statement target = value.
func Set(target, value Expr) Stmt {
	return &Do{Pos: target.Position(), X: NewAssign(NoOp, target, value)}
}

// Declare returns the declaration of v with the initial value init, which may be nil.
func Declare(v *Var, init Expr) *Decl {
	if init != nil && v.Type.Kind != ArrayKind {
		init = Coerce(init, v.Type)
	}
	return &Decl{Pos: v.Pos, Var: v, Init: init}
}

// NewBlock returns a block of stmts.
func NewBlock(stmts ...Stmt) *Block { return &Block{Stmts: stmts} }

// MathCall returns a call of a function of math.h, by its generic name, on floating-point type t.
func MathCall(name string, t *Type, args ...Expr) Expr {
	call := &Call{Typed: Typed{T: t}, Name: name}
	for _, arg := range args {
		call.Args = append(call.Args, Convert(arg, t))
	}
	return call
}

// Count returns the loop that declares v and takes it from first to last inclusive, by stride.
func Count(v *Var, first, last Expr, stride int64, body ...Stmt) *Loop {
	counter := NewRef(v)
	cond, post := NewBinary(Le, counter, last), NewAssign(Add, counter, NewInt(stride))
	if stride < 0 {
		cond, post = NewBinary(Ge, counter, last), NewAssign(Sub, counter, NewInt(-stride))
	} else if end := Plus(last, 1); isPlainer(end, last) {
		cond = NewBinary(Lt, counter, end)
	}
	return &Loop{Pos: v.Pos, Init: []Stmt{Declare(v, first)}, Cond: cond, Post: post, Body: NewBlock(body...)}
}

// isPlainer reports whether a loop reads better as i < end than as i <= last.
func isPlainer(end, last Expr) bool {
	if constant, ok := last.(*Int); ok {
		return constant.Value < math.MaxInt32
	}
	difference, ok := last.(*Binary)
	return ok && difference.Op == Sub && end == difference.X
}
