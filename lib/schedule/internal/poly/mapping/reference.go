package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// reference is an access in a kernel, with the storage that serves it.
type reference struct {
	*poly.Access
	stmt  sliced
	phase *phase
	// subscripts are in terms of the host's loops, the grid point, the phase's iteration and the
	// counters in inner. They are nil unless the access is exact and they are linear.
	subscripts []poly.Aff
	inner      map[string][2]isl.Bound

	register  *register
	tile      *tile
	operand   *ir.Var             // holds what several of a thread's points read from the tile
	served    func(scope) ir.Expr // gives the storage that a row kernel or a contraction has for it
	constant  bool
	explained bool   // the report has it
	verdict   string // why it is not in shared memory, if that was weighed
}

// findReferences gives a phase its references.
func (k *kernel) findReferences(p *phase) {
	for _, s := range p.stmts {
		values, inner := map[string]poly.Aff{}, map[string][2]isl.Bound{}
		rows, names := p.rowsOf(s)
		for d, counter := range s.CounterNames() {
			if value, ok := k.inverse(s.Stmt, rows, names, counter); ok {
				values[counter] = value
			} else {
				least, greatest := s.Domain.Bounds(d)
				inner[counter] = [2]isl.Bound{least, greatest}
			}
		}
		p.hasInner = p.hasInner || len(inner) > 0
		for _, access := range s.Accesses {
			if t := k.launch.totalOf(access.Array); t != nil && !t.atomic {
				continue
			}
			ref := &reference{Access: access, stmt: s, phase: p, inner: inner}
			if access.Exact && access.Subscripts != nil && access.Place.Type().IsNumber() && k.launch.totalOf(access.Array) == nil {
				ref.subscripts = subscriptsOf(s.Stmt, access)
				for d, subscript := range ref.subscripts {
					ref.subscripts[d] = subscript.Substitute(values)
				}
				if len(ref.subscripts) == 0 {
					ref.subscripts = []poly.Aff{}
				} else if slices.ContainsFunc(ref.subscripts, func(a poly.Aff) bool { return !a.IsLinear() }) {
					ref.subscripts = nil
				}
			}
			p.references = append(p.references, ref)
		}
	}
}

// subscriptsOf returns the subscripts of an access, after those that number the copies of a private variable.
func subscriptsOf(s *poly.Stmt, access *poly.Access) []poly.Aff {
	return slices.Concat(poly.Names(s.CounterNames()[:access.Array.Private]), access.Subscripts)
}

func (ref *reference) sameElement(other *reference) bool {
	return ref.subscripts != nil && other.subscripts != nil && slices.EqualFunc(ref.subscripts, other.subscripts, poly.Aff.Equal)
}

// inverse returns a counter in terms of the names of some rows, if they determine it by one formula.
func (r *region) inverse(s *poly.Stmt, rows, names []poly.Aff, counter string) (poly.Aff, bool) {
	if i := slices.IndexFunc(rows, poly.Name(counter).Equal); i >= 0 {
		return names[i], true
	}
	formula, ok := r.valuesOf(s, rows...).From(s.Domain).Reverse().Then(r.Value(s, poly.Name(counter))).Formula()
	if !ok {
		return poly.Aff{}, false
	}
	return poly.FromISL(formula[0], names), true
}

func (ref *reference) uses(names ...string) bool {
	return slices.ContainsFunc(ref.subscripts, func(a poly.Aff) bool { return a.Uses(names...) })
}

// moves reports whether the element changes along an axis of the grid.
func (ref *reference) moves(axis int) bool { return ref.uses(named(pointStem, axis)) }

// strided reports whether neighbouring threads reach different rows.
func (ref *reference) strided() bool {
	rows := ref.subscripts[:max(len(ref.subscripts)-1, 0)]
	return slices.ContainsFunc(rows, func(a poly.Aff) bool { return a.Uses(named(pointStem, 0)) })
}

// fixed reports whether a grid point always reaches the same element.
func (ref *reference) fixed() bool {
	return ref.subscripts != nil && !ref.uses(iteration) && !slices.ContainsFunc(ref.stmt.CounterNames(), func(name string) bool { return ref.uses(name) })
}
