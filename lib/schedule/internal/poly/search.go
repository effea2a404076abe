package poly

import (
	"slices"

	"loopbook/internal/ir"
)

// IsSearch reports whether a loop carries only reductions and the places of its extremes, as in
// `if (x[i] > best) { best = x[i]; at = i; }`.
func (s *Schedule) IsSearch(nest, depth int) bool {
	span := s.Around(nest, depth+1)
	// leader returns the statement that keeps the extreme whose test stmt shares, or else stmt.
	leader := func(stmt *Stmt) *Stmt {
		i := slices.IndexFunc(s.Nests[span.Start:span.End], func(n Nest) bool {
			a, ok := AccumulationOf(n.Stmt.Body)
			return ok && a.IsExtreme() && replacesWhen(stmt) != nil && ir.Equal(replacesWhen(stmt), replacesWhen(n.Stmt))
		})
		if i < 0 {
			return stmt
		}
		return s.Nests[span.Start+i].Stmt
	}
	return !s.IsParallel(nest, depth) && s.everyPair(span, func(a, b int) bool {
		source, target := s.Nests[a].Stmt, s.Nests[b].Stmt
		_, carried := s.Carried(a, b, depth)
		follows := leader(source) != source || leader(target) != target
		return !carried || leader(source) == leader(target) && (follows || s.carriesOnlySum(a, b, depth))
	})
}

// replacesWhen returns c for x = c ? y : x on a scalar, and otherwise nil.
func replacesWhen(stmt *Stmt) ir.Expr {
	if do, ok := stmt.Body.(*ir.Do); ok {
		if assign, ok := do.X.(*ir.Assign); ok && assign.Op == ir.NoOp && ir.Is[*ir.Ref](assign.Target) {
			if choice, ok := ir.Unconverted(assign.Value).(*ir.Select); ok && ir.Equal(ir.Unconverted(choice.Else), assign.Target) && !ir.Uses(choice.Then, ir.Root(assign.Target)) {
				return choice.Cond
			}
		}
	}
	return nil
}
