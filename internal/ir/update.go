package ir

import "slices"

// An Update is an assignment that combines its target with something else, as a reduction does: s += x,
// s = x * s, m = fmax(m, x) or m = x > m ? x : m.
type Update struct {
	Op Op // Add, Sub, Mul, BitAnd, BitOr, BitXor, Min or Max
	// Value is what is stored, before it is converted. Term is its operand beside the target. That is
	// nil if the target is not an operand itself, as in s = x + s + y.
	Target, Value, Term Expr
	// Library marks fmin and fmax, which pass over a NaN on either side. KeepsNaN says that an extreme
	// takes a term that is a NaN, as m > x ? m : x does, until the next term replaces it.
	Library, KeepsNaN bool
}

// IsExtreme reports whether op is Min or Max.
func (op Op) IsExtreme() bool { return op == Min || op == Max }

// UpdateOf takes apart a statement that has the form of an update of numbers.
func UpdateOf(s Node) (u Update, ok bool) {
	assign := AssignmentIn(s)
	if assign == nil || !assign.T.Lane().IsNumber() || assign.T == Bool {
		return u, false
	}
	if u.Target, u.Value = assign.Target, Unimplied(assign.Value); assign.Op != NoOp {
		u.Value = NewBinary(assign.Op, assign.Target, assign.Value)
	}
	var x, y Expr
	switch value := u.Value.(type) {
	case *Binary:
		u.Op, x, y = value.Op, value.X, value.Y
	case *Call:
		if b := value.Builtin(); b.Does("min", "max") {
			u.Op, u.Library, x, y = OperatorOf(b.Op), true, value.Args[0], value.Args[1]
		}
	case *Select:
		u.Op = value.Extreme(func(operand, arm Expr) bool {
			return operand.Type() == value.T && Equal(Unimplied(operand), Unimplied(arm))
		})
		x, y = value.Then, value.Else
	}
	switch {
	case !slices.Contains([]Op{Add, Sub, Mul, BitAnd, BitOr, BitXor, Min, Max}, u.Op):
		return u, false
	case u.IsTarget(x):
		u.Term, u.KeepsNaN = y, u.Op.IsExtreme() && !u.Library
	case u.IsTarget(y) && u.Op != Sub:
		u.Term = x
	}
	return u, true
}

// IsTarget reports whether e is the update's target, perhaps converted as C implies.
func (u Update) IsTarget(e Expr) bool { return Equal(Unimplied(e), u.Target) }
