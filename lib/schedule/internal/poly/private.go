package poly

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// privatize gives a scalar or a scratch array a copy for each iteration of the loops inside its scope, wherever
// no value passes through it from one iteration to the next. Without this, one `double sum` at the
// top of a function would chain all iterations together.
func (s *Scop) privatize(anySize bool) {
	for _, array := range slices.Clone(s.Arrays) {
		v := array.Var
		if array.Private > 0 && !v.Type.IsNumber() || array.Private == 0 && !s.isScratch(v) || !s.mayDeepen(array) {
			continue
		}
		questions := s.questions(array, "")
		if questions == nil {
			continue
		}
		relation, unreached := s.Original().ISL().Flow(questions[Flow])
		if v.Type.IsIndexable() && !unreached.IsEmpty() && plain.MayRepeat(s.Func, s.Source[0]) { // it may read what it left the last time
			continue
		}
		flows := s.byStatements(relation, Flow, array)
		for _, web := range s.webs(array, flows) {
			readsOldValue := slices.ContainsFunc(web, func(stmt *Stmt) bool { return !unreached.From(stmt.Domain).IsEmpty() })
			if depth := s.privateDepth(web, flows); depth > array.Private && !readsOldValue {
				s.moveAccesses(web, array, s.addArray(v, depth))
			}
		}
	}
	carriers := map[carrier]bool{}
	for _, array := range slices.Clone(s.Arrays) {
		if anySize && array.Private == 0 && !s.isScratch(array.Var) {
			s.privatizeScratch(array, carriers)
		}
	}
}

// mayDeepen reports whether some statement sets a variable inside more loops than have copies of it.
func (s *Scop) mayDeepen(array *Array) bool {
	return slices.ContainsFunc(s.Stmts, func(stmt *Stmt) bool {
		i := slices.IndexFunc(stmt.Accesses, func(a *Access) bool { return a.Array == array })
		return i >= 0 && stmt.Accesses[i].Write && len(stmt.Counters) > array.Private
	})
}

// webs groups the statements that use a variable by the values that they pass to one another.
func (s *Scop) webs(array *Array, flows []*Dependence) [][]*Stmt {
	var webs [][]*Stmt
	for _, stmt := range s.Stmts {
		if stmt.Uses(array) {
			webs = append(webs, []*Stmt{stmt})
		}
	}
	webOf := func(stmt *Stmt) int {
		return slices.IndexFunc(webs, func(web []*Stmt) bool { return slices.Contains(web, stmt) })
	}
	for _, flow := range flows {
		if a, b := webOf(flow.Source), webOf(flow.Target); a != b {
			webs[min(a, b)] = slices.Concat(webs[a], webs[b])
			webs = slices.Delete(webs, max(a, b), max(a, b)+1)
		}
	}
	return webs
}

// privateDepth returns how many loops are around the whole web and carry none of its values.
func (s *Scop) privateDepth(web []*Stmt, flows []*Dependence) int {
	depth := len(web[0].Counters)
	for _, stmt := range web {
		depth = min(depth, CommonDepth(web[0], stmt))
	}
	for _, flow := range flows {
		if !slices.Contains(web, flow.Source) {
			continue
		}
		for level := 0; level < depth; level++ {
			counter := Name(flow.Source.Counters[level].Name)
			if !flow.Relation.Intersect(s.Compare(flow.Source, counter, "!=", flow.Target, counter)).IsEmpty() {
				depth = level
			}
		}
	}
	return depth
}

// isScratch reports whether v has a constant size, and nothing reads what the region leaves in it.
func (s *Scop) isScratch(v *ir.Var) bool {
	if v.Type.IsNumber() {
		return !plain.LiveAfter(s.Func, s.Source[len(s.Source)-1], v)
	}
	return v.Type.Size() > 0 && s.isLocalToRegion(v)
}

func (s *Scop) moveAccesses(web []*Stmt, from, to *Array) {
	to.Rows = from.Rows
	for _, stmt := range web {
		for _, access := range stmt.Accesses {
			if access.Array == from {
				access.Array, access.Relation = to, access.relate(to)
			}
		}
	}
}
