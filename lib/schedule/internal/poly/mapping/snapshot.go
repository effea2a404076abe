package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// dependences returns those that are left when the reads in r.snapshot go to a copy, without those of some arrays.
func (r *region) dependences(except ...*poly.Array) graph {
	deps := graph{}
	for _, d := range r.Dependences() {
		if slices.Contains(except, d.Array) {
			continue
		}
		relation := d.Relation
		if d.Kind == poly.Anti && slices.ContainsFunc(d.Source.Accesses, func(a *poly.Access) bool { return r.snapshot[a] && a.Array == d.Array }) {
			reads := r.touched(d.Source, func(a *poly.Access) bool { return a.Array == d.Array && !a.Write && !r.snapshot[a] })
			writes := r.touched(d.Target, func(a *poly.Access) bool { return a.Array == d.Array && a.Write })
			if relation = relation.Intersect(reads.Then(writes.Reverse())); relation.IsEmpty() {
				continue
			}
		}
		pair := [2]*poly.Stmt{d.Source, d.Target}
		if earlier, ok := deps[pair]; ok {
			relation = relation.Union(earlier).Coalesce()
		}
		deps[pair] = relation
	}
	return deps
}

// readsOfOldValues returns the reads that only ever see what an array held before the region, if
// a later write has to wait for any of them.
func (r *region) readsOfOldValues(array *poly.Array) []*poly.Access {
	if array.Private > 0 || !array.Var.Type.IsIndexable() || array.Jagged || !elementOf(array).IsNumber() {
		return nil
	}
	var reads []*poly.Access
	for _, s := range r.stmts {
		if !slices.ContainsFunc(r.Dependences(), func(d *poly.Dependence) bool { return d.Kind == poly.Anti && d.Array == array && d.Source == s }) {
			continue
		}
		for _, read := range s.Accesses {
			// Code is rewritten by reference, so all accesses that are spelled alike go together.
			if read.Array == array && !slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool {
				return ir.Equal(a.Place, read.Place) && (a.Write || !a.Exact || r.seesNewValue(s, a))
			}) {
				reads = append(reads, read)
			}
		}
	}
	return reads
}

// seesNewValue reports whether a read may see something that the region has written.
func (r *region) seesNewValue(s *poly.Stmt, read *poly.Access) bool {
	return slices.ContainsFunc(r.Dependences(), func(d *poly.Dependence) bool {
		if d.Kind != poly.Flow || d.Array != read.Array || d.Target != s {
			return false
		}
		writes := r.touched(d.Source, func(a *poly.Access) bool { return a.Array == d.Array && a.Write })
		return !d.Relation.Intersect(writes.Then(read.Relation.Reverse())).IsEmpty()
	})
}
