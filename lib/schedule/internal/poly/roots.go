package poly

import (
	"math"
	"slices"

	"loopbook/internal/ir"
)

// HasRealRoots reports whether a statement takes square roots, and only of what cannot be negative.
// Those never set errno, which is what keeps gcc from vectorising them.
func (s *Scop) HasRealRoots(stmt *Stmt) (found bool) {
	for call := range ir.All[*ir.Call](stmt.Body) {
		if isRoot(call) {
			if found = true; !s.isUnsigned(stmt, call.Args[0], nil) {
				return false
			}
		}
	}
	return found
}

// WithRealRoots tells the compiler that each square root is of something that is not negative.
var WithRealRoots = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
	if call, ok := e.(*ir.Call); ok && isRoot(call) {
		return ir.Placed(ir.MathCall(ir.NonNegativeRoot, call.T, call.Args[0]), call.Pos)
	}
	return e
}}

func isRoot(call *ir.Call) bool {
	return call.Builtin().Does("sqrt") && (call.T == ir.Float32 || call.T == ir.Float64)
}

// IsSquare reports whether a call is pow(x, 2), which compilers make a product.
func IsSquare(call *ir.Call) bool {
	if !call.Builtin().Does("pow") {
		return false
	}
	exponent, _ := call.Args[1].(*ir.Float)
	return exponent != nil && exponent.Value == 2
}

// isUnsigned reports whether a part of a statement has no minus sign, not even on a zero, unless it is
// not a number. It takes that for granted of the variables that are being looked into.
func (s *Scop) isUnsigned(stmt *Stmt, e ir.Expr, open []*Array) bool {
	holds := func(e ir.Expr) bool { return s.isUnsigned(stmt, e, open) }
	switch e := e.(type) {
	case *ir.Float:
		return !math.Signbit(e.Value)
	case *ir.Int:
		return e.Value >= 0
	case *ir.Cast:
		return e.T.IsFloat() && (e.X.Type().Unsigned || holds(e.X))
	case *ir.Select:
		return holds(e.Then) && holds(e.Else)
	case *ir.Call:
		return e.T.IsFloat() && (e.Builtin().Does("abs", "fabs", "exp") || IsSquare(e) || isRoot(e) && holds(e.Args[0]))
	case *ir.Binary:
		return e.Op == ir.Mul && ir.Equal(e.X, e.Y) && !ir.HasEffects(e.X) || keepsSign(e.Op) && holds(e.X) && holds(e.Y)
	case *ir.Ref:
		i := slices.IndexFunc(stmt.Accesses, func(a *Access) bool { return a.Array.Var == e.Var && a.Array.Private > 0 })
		return i >= 0 && (e.T.IsFloat() || e.T == ir.Promoted(e.T)) && s.staysUnsigned(stmt.Accesses[i].Array, open)
	}
	return false
}

func keepsSign(op ir.Op) bool { return op == ir.Add || op == ir.Mul || op == ir.Div }

// staysUnsigned is isUnsigned for all that is stored in a private scalar.
func (s *Scop) staysUnsigned(scalar *Array, open []*Array) bool {
	const deepest = 4
	return slices.Contains(open, scalar) || len(open) < deepest && !slices.ContainsFunc(s.Stmts, func(stmt *Stmt) bool {
		set := ir.AssignmentIn(stmt.Body)
		return stmt.writes(scalar) && (set == nil || ir.HasEffects(set.Value) || set.Op != ir.NoOp && (!keepsSign(set.Op) || !set.T.IsFloat()) ||
			!s.isUnsigned(stmt, set.Value, append(slices.Clip(open), scalar)))
	})
}
