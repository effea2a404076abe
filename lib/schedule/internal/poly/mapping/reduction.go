package mapping

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// fold is a way of combining numbers that is associative, or would be without rounding.
type fold struct {
	op ir.Op    // Add, Mul, BitAnd, BitOr, BitXor, Min or Max
	t  *ir.Type // in which it computes
	// library marks fmin and fmax, which pass over a NaN on either side.
	library bool
}

// reduction is a statement that touches an array only to fold terms into one place of it.
type reduction struct {
	fold
	stmt  *poly.Stmt
	write *poly.Access
	// anyOrder says that the order of the terms cannot change the result.
	anyOrder bool
	// oneTerm says that an instance folds at most one term, just as the source rounds it.
	oneTerm bool
}

// update is one assignment of a reduction.
type update struct {
	fold
	ir.Update
	regrouped bool // the term was several in the source
}

// reductionsOf returns the reductions that a statement makes.
func reductionsOf(s *poly.Stmt) (found []*reduction) {
	for _, access := range s.Accesses {
		if access.Write && !slices.ContainsFunc(found, func(red *reduction) bool { return red.write.Array == access.Array }) {
			if red := reductionOf(s, access); red != nil {
				found = append(found, red)
			}
		}
	}
	return found
}

func reductionOf(s *poly.Stmt, write *poly.Access) *reduction {
	var updates []update
	rest := replaceUpdates(s.Body, write.Place, func(u update) ir.Stmt {
		updates = append(updates, u)
		uses := lists.Map(append(slices.Clip(write.Indices), u.Term), func(e ir.Expr) ir.Stmt { return &ir.Do{X: e} })
		return ir.NewBlock(uses...)
	})
	if len(updates) == 0 || slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool {
		return a.Array == write.Array && ir.Contains(rest, func(e ir.Expr) bool { return ir.Equal(e, a.Place) })
	}) {
		return nil
	}
	loops := ir.Has[*ir.Loop](s.Body)
	red := &reduction{fold: updates[0].fold, stmt: s, write: write, anyOrder: true, oneTerm: len(updates) == 1 && !loops}
	for _, u := range updates {
		if u.fold != red.fold {
			return nil
		}
		red.anyOrder = red.anyOrder && (u.t.IsInteger() || u.picks() && !u.KeepsNaN)
		red.oneTerm = red.oneTerm && !u.regrouped && !u.picks()
	}
	return red
}

// replaceUpdates returns a statement with each update of target replaced.
func replaceUpdates(s ir.Stmt, target ir.Expr, with func(update) ir.Stmt) ir.Stmt {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if u, ok := updateOf(s); ok && ir.Equal(u.Target, target) {
			return with(u)
		}
		return s
	}}.OnStmt(s)
}

// updateOf returns the update that a statement is, with a term to add in place of one to subtract.
func updateOf(s ir.Stmt) (u update, ok bool) {
	if u.Update, ok = ir.UpdateOf(s); !ok {
		return u, false
	}
	if u.fold = (fold{u.Op, u.Value.Type(), u.Library}); u.op == ir.Sub {
		u.op = ir.Add
	}
	if !u.picks() {
		u.Term, u.regrouped = u.without(u.Value), u.Term == nil
	}
	t := u.Target.Type()
	if u.Term == nil || !t.IsNumber() || ir.HasEffects(u.Term) || u.t.IsFloat() != t.IsFloat() || u.t.Bits < t.Bits {
		return u, false
	}
	// A maximum that is cut to fewer bits is no longer the greatest.
	return u, !u.picks() || u.t.IsFloat() || u.t == t || ir.Unimplied(u.Term).Type() == t
}

// without returns a chain of the update's operator with the target taken out, or nil if it is not in it.
func (u *update) without(e ir.Expr) ir.Expr {
	chain, ok := e.(*ir.Binary)
	subtracts := ok && u.op == ir.Add && chain.Op == ir.Sub
	if !ok || chain.Op != u.op && !subtracts || chain.T != u.t {
		return nil
	}
	x, y := ir.Convert(chain.X, u.partialType()), ir.Convert(chain.Y, u.partialType())
	switch {
	case u.IsTarget(chain.X) && subtracts:
		return ir.NewUnary(ir.Neg, y)
	case u.IsTarget(chain.X):
		return y
	case u.IsTarget(chain.Y) && !subtracts:
		return x
	}
	if rest := u.without(chain.X); rest != nil {
		return ir.NewBinary(chain.Op, rest, y)
	}
	return nil
}

// picks reports whether the result is one of the terms.
func (f fold) picks() bool { return f.op.IsExtreme() }

// partialType returns the type of the result for some of the terms. An integer is unsigned, since a
// part of a sum may overflow where no prefix of it does.
func (f fold) partialType() *ir.Type {
	if f.t.IsInteger() && !f.picks() {
		return ir.IntType(f.t.Bits, true)
	}
	return f.t
}

// identity returns the term that changes nothing, not even the sign of a zero.
func (f fold) identity() ir.Expr {
	t := f.partialType()
	if t.IsFloat() {
		if f.library {
			return ir.FloatOf(t, math.NaN())
		}
		return ir.FloatOf(t, map[ir.Op]float64{ir.Add: math.Copysign(0, -1), ir.Mul: 1, ir.Min: math.Inf(1), ir.Max: math.Inf(-1)}[f.op])
	}
	least := int64(0)
	if !t.Unsigned {
		least = -1 << (t.Bits - 1)
	}
	return ir.IntOf(t, map[ir.Op]int64{ir.Mul: 1, ir.BitAnd: -1, ir.Max: least, ir.Min: least - 1}[f.op])
}

// into returns the statement that folds a term into a place.
func (f fold) into(place, term ir.Expr) ir.Stmt {
	t := f.partialType()
	switch term = ir.Convert(term, t); {
	case f.library && t.IsFloat():
		return ir.Set(place, ir.MathCall("f"+f.op.String(), t, place, term))
	case f.picks():
		return ir.Set(place, ir.NewBinary(f.op, term, ir.Convert(place, t)))
	}
	return &ir.Do{X: ir.NewAssign(f.op, place, term)}
}

// redirected returns the body of a reduction's statement with its terms folded into another place.
func (red *reduction) redirected(body ir.Stmt, place ir.Expr) ir.Stmt {
	return replaceUpdates(body, red.write.Place, func(u update) ir.Stmt { return red.into(place, u.Term) })
}

// atomically returns the body of a reduction's statement with atomic updates.
func (red *reduction) atomically(body ir.Stmt) ir.Stmt {
	return replaceUpdates(body, red.write.Place, func(u update) ir.Stmt {
		t := u.Target.Type()
		return &ir.Do{X: &ir.Call{Typed: ir.Typed{T: t}, Name: ir.Atomics[u.op], Args: []ir.Expr{ir.AddressOf(u.Target), ir.Convert(u.Term, t)}}}
	})
}

// hasAtomic reports whether every GPU can make the reduction's update atomically.
func (red *reduction) hasAtomic() bool {
	t := red.write.Place.Type()
	_, element := red.write.Place.(*ir.Index)
	return element && t == elementOf(red.write.Array) && t.IsInteger() && t.Bits == 32 && red.t.Bits == 32 && ir.Atomics[red.op] != "" && red.write.Array.Private == 0
}

// reorders reports whether the terms of a reduction may be folded in another order.
func (r *region) reorders(red *reduction) bool {
	return red.anyOrder || r.Reassociate || red.stmt.MayReassociate
}

// reductionsIn returns, for each array that some statements touch only to fold terms into it in one
// way, those reductions.
func reductionsIn(stmts []sliced) (found [][]*reduction) {
	byArray := map[*poly.Array][]*reduction{}
	var arrays []*poly.Array
	for _, s := range stmts {
		for _, red := range reductionsOf(s.Stmt) {
			if array := red.write.Array; byArray[array] == nil {
				arrays = append(arrays, array)
			}
			byArray[red.write.Array] = append(byArray[red.write.Array], red)
		}
	}
	for _, array := range arrays {
		list := byArray[array]
		if !slices.ContainsFunc(stmts, func(s sliced) bool {
			return s.Uses(array) && !slices.ContainsFunc(list, func(red *reduction) bool { return red.stmt == s.Stmt && red.fold == list[0].fold })
		}) {
			found = append(found, list)
		}
	}
	return found
}

// sharpen drops the reads that a statement may skip but is sure to make anyway, as in x[i] > m ? x[i] : m.
func sharpen(s *poly.Stmt) {
	s.Accesses = slices.DeleteFunc(slices.Clone(s.Accesses), func(a *poly.Access) bool {
		return a.Conditional && !a.Write && slices.ContainsFunc(s.Accesses, func(sure *poly.Access) bool {
			return sure.Exact && !sure.Conditional && !sure.Write && ir.Equal(sure.Place, a.Place)
		})
	})
}
