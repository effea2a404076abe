package poly

import (
	"slices"

	"loopbook/internal/ir"
)

// Accumulation is an update whose term does not mention its target.
type Accumulation struct{ ir.Update }

// IsExtreme reports whether a keeps a minimum or a maximum.
func (a Accumulation) IsExtreme() bool { return a.Op.IsExtreme() }

// AccumulationOf recognises s += x and its like, and the usual ways to write a minimum or a maximum.
func AccumulationOf(s ir.Stmt) (Accumulation, bool) {
	u, ok := ir.UpdateOf(s)
	if !ok || u.Term == nil || ir.HasEffects(u.Term) {
		return Accumulation{}, false
	}
	if t := u.Target.Type(); !t.IsNumber() || u.Term.Type().IsFloat() != t.IsFloat() || u.Op.IsExtreme() && ir.Unconverted(u.Term).Type() != t {
		return Accumulation{}, false
	}
	return Accumulation{u}, !ir.Contains(u.Term, func(e ir.Expr) bool { return ir.Equal(e, u.Target) })
}

// sum returns the element that a statement accumulates into, or nil.
func (s *Stmt) sum() *Access {
	if _, ok := AccumulationOf(s.Body); !ok {
		return nil
	}
	return s.Accesses[len(s.Accesses)-1]
}

// IsReduction reports whether the loop carries only the accumulation of sums, products and extremes.
func (s *Schedule) IsReduction(nest, depth int) bool {
	return !s.IsParallel(nest, depth) && s.everyPair(s.Around(nest, depth+1), func(a, b int) bool {
		_, carried := s.Carried(a, b, depth)
		return !carried || s.Nests[a].Stmt == s.Nests[b].Stmt && s.carriesOnlySum(a, b, depth)
	})
}

// carriesOnlySum reports whether a loop carries nothing between two nests of a statement but its accumulation.
func (s *Schedule) carriesOnlySum(a, b, depth int) bool {
	carried, _ := s.Carried(a, b, depth)
	stmt := s.Nests[a].Stmt
	sum := stmt.sum()
	if sum == nil || !carried.IsSubset(sum.Relation.Then(sum.Relation.Reverse())) {
		return false
	}
	// No other read may see a partial result.
	return !slices.ContainsFunc(stmt.Accesses, func(read *Access) bool {
		return read.Array == sum.Array && !ir.Equal(read.Place, sum.Place) && !carried.Intersect(sum.Relation.Then(read.Relation.Reverse())).IsEmpty()
	})
}

// SumsInto reports whether a nest accumulates, throughout its loop at depth, into one element that
// nothing else in that loop uses. That element may then be replaced by partial results.
func (s *Schedule) SumsInto(index, depth int) bool {
	nest := s.Nests[index]
	sum := nest.Stmt.sum()
	if sum == nil || sum.Subscripts == nil || nest.Block != nil {
		return false
	}
	for i, counter := range nest.Stmt.Counters {
		fixed := false
		for d, loop := range nest.Loops {
			own := loop.Value.Equal(Name(counter.Name)) || loop.Value.Equal(Name(counter.Name).Times(-1))
			fixed = fixed || own && loop.Size == nil && (d < depth || d > depth && loop.Unrolled > 0)
		}
		if !fixed && (i < sum.Array.Private || ir.Uses(sum.Place, counter.Var)) {
			return false
		}
	}
	span := s.Around(index, depth+1)
	for other := span.Start; other < span.End; other++ {
		if other != index && s.Nests[other].Stmt != nest.Stmt && s.Nests[other].Stmt.Uses(sum.Array) {
			return false
		}
	}
	return s.carriesOnlySum(index, index, depth)
}

// SumIsExact reports whether what a nest accumulates along its loop at depth has the same bits in any
// order. A floating-point extreme does unless it is zero, which has two signs. Generated code then
// runs the loop again, so the loop may have no other effects.
func (s *Schedule) SumIsExact(index, depth int) bool {
	a, _ := AccumulationOf(s.Nests[index].Stmt.Body)
	if !a.Target.Type().IsFloat() {
		return true
	}
	span := s.Around(index, depth+1)
	inside := Stmts(s.Nests[span.Start:span.End])
	for i := span.Start; i < span.End; i++ {
		stmt := s.Nests[i].Stmt
		if other, ok := AccumulationOf(stmt.Body); ok && other.IsExtreme() && s.SumsInto(i, depth) {
			continue
		}
		for _, write := range stmt.Accesses {
			escapes := func(user *Stmt) bool { return user.Uses(write.Array) && !slices.Contains(inside, user) }
			if write.Write && (write.Array.Private < len(stmt.Counters) || slices.ContainsFunc(s.Scop.Stmts, escapes)) {
				return false
			}
		}
	}
	return a.IsExtreme() && !a.KeepsNaN
}

// splitsSum reports whether the marks of a loop split the sum that it carries for a nest. PartialSums
// is itself the leave to do so.
func (s *Schedule) splitsSum(index, depth int) bool {
	nest := s.Nests[index]
	loop := nest.Loops[depth]
	if loop.Independent || loop.Joined || !s.SumsInto(index, depth) {
		return false
	}
	if (loop.Parallel || loop.Vector) && len(nest.Stmt.sum().Subscripts) > 0 { // OpenMP would touch it even if the loop does not
		return false
	}
	return slices.ContainsFunc(nest.Loops, func(l Loop) bool { return l.Partial > 0 }) || nest.Stmt.MayReassociate || s.SumIsExact(index, depth)
}
