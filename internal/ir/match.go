package ir

// This file recognises the small forms that many passes look for.

// VarOf returns the variable that n is, or nil.
func VarOf(n Node) *Var {
	if ref, ok := n.(*Ref); ok {
		return ref.Var
	}
	return nil
}

// IsRefTo reports whether n is just the variable v.
func IsRefTo(n Node, v *Var) bool { return v != nil && VarOf(n) == v }

// IsInt reports whether e is the integer constant n.
func IsInt(e Expr, n int64) bool {
	value, constant := ConstInt(e)
	return constant && value == n
}

// Whole returns the object of which place is a field or some lanes, or else place.
func Whole(place Expr) Expr {
	switch part := place.(type) {
	case *Member:
		return Whole(part.X)
	case *Swizzle:
		return Whole(part.X)
	}
	return place
}

// Named returns the variable that place is, or is a part of under no subscript, or nil.
func Named(place Expr) *Var { return VarOf(Whole(place)) }

// Holder returns the variable in whose own storage place lies, or nil if it is behind a pointer.
func Holder(place Expr) *Var {
	element, ok := Whole(place).(*Index)
	if !ok {
		return Named(place)
	}
	if v := VarOf(element.Base); element.Base.Type().Kind != ArrayKind || v != nil && v.Param {
		return nil
	}
	return Holder(element.Base)
}

// Uncast returns e without any of the conversions around it.
func Uncast(e Expr) Expr {
	if cast, ok := e.(*Cast); ok {
		return Uncast(cast.X)
	}
	return e
}

// Unimplied returns e without the conversion around it, if C implied one.
func Unimplied(e Expr) Expr {
	if cast, ok := e.(*Cast); ok && cast.Implicit {
		return cast.X
	}
	return e
}

// AssignmentIn returns the assignment, plain or compound, that is the whole of a statement, or nil.
func AssignmentIn(s Node) (assign *Assign) {
	if do, ok := s.(*Do); ok {
		assign, _ = do.X.(*Assign)
	}
	return assign
}

// Extreme returns Min or Max if e picks one of the two operands that it compares, as x < y ? x : y
// does, and else NoOp. Same tells whether an operand is an arm. Where they are unordered, e is its Else.
func (e *Select) Extreme(same func(operand, arm Expr) bool) Op {
	test, ok := e.Cond.(*Binary)
	if !ok || !test.Op.IsOrdering() {
		return NoOp
	}
	straight := same(test.X, e.Then) && same(test.Y, e.Else)
	switch {
	case !straight && (!same(test.X, e.Else) || !same(test.Y, e.Then)):
		return NoOp
	case straight == (test.Op == Lt || test.Op == Le):
		return Min
	}
	return Max
}
