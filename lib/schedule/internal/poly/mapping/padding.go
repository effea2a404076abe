package mapping

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// pads reports whether the terms of box that do not run are just those at which a window leaves its
// image, in a sum of products. Then a zero can stand in, if the host finds the other factor finite.
func (c *contraction) pads(box, runs isl.Params) bool {
	u, ok := updateOf(c.phase.stmts[0].Body)
	if !ok || u.op != ir.Add || u.regrouped || len(c.operands) != 2 {
		return false
	}
	factors, ok := u.Term.(*ir.Binary)
	if !ok || factors.Op != ir.Mul {
		return false
	}
	for i, image := range c.operands {
		filter := c.operands[1-i]
		is := func(x, y ir.Expr) bool {
			return ir.Equal(ir.Unimplied(x), image.Place) && ir.Equal(ir.Unimplied(y), filter.Place)
		}
		if !c.slides(image, c.pointNames()...) || !is(factors.X, factors.Y) && !is(factors.Y, factors.X) || !c.footprint(filter.Array, isWrite).IsEmpty() || filter.Array.Jagged ||
			!box.Intersect(c.inImage(image)).IsSubset(runs) || !box.Intersect(c.inImage(image)).IsSubset(c.holds(c.reached(image.reference), image.subscripts...)) {
			continue
		}
		// In an image of one row, the source never reads the filter's other rows.
		unread := c.elementsInBox(filter).Given(c.hasTerms).Subtract(c.reached(filter.reference)).Params()
		if len(c.report.Host) > 0 || c.report.Cut != "" || c.hasWork.Intersect(c.Assumed).IsSubset(unread) {
			return false
		}
		starts, known := c.startsOf(c.phase.stmts[0].Stmt, u.Target)
		if !known {
			return false
		}
		for _, array := range starts {
			c.requireFinite(array, true)
		}
		image.padded, c.unsuited = true, c.unsuited.Union(unread)
		if filter.Place.Type().IsFloat() {
			c.requireFinite(filter.Array, false)
		}
		return true
	}
	return false
}

// startsOf returns the arrays from which a sum may take a first value of -0, which adding a zero would turn to +0.
// It fails if the host cannot see all such values.
func (r *region) startsOf(sum *poly.Stmt, target ir.Expr) (starts []*poly.Array, known bool) {
	if r.Reassociate || !target.Type().IsFloat() {
		return nil, true
	}
	accessTo := func(s *poly.Stmt, place ir.Expr) *poly.Access {
		return lists.Find(s.Accesses, func(a *poly.Access) bool { return ir.Equal(a.Place, place) })
	}
	total := accessTo(sum, target)
	if total == nil {
		return nil, false
	}
	unset := total.Relation.Range()
	for _, s := range r.stmts[:max(slices.Index(r.stmts, sum), 0)] {
		written := r.touched(s, func(a *poly.Access) bool { return a.Write && a.Array == total.Array })
		if written.IsEmpty() {
			continue
		}
		unset = unset.Subtract(written.Range())
		switch value := assignedBy(s.Body).(type) {
		case *ir.Int:
		case *ir.Float:
			if math.Signbit(value.Value) {
				return nil, false
			}
		case *ir.Index:
			first := accessTo(s, value)
			if first == nil || value.T != target.Type() || first.Array.Jagged || !r.footprint(first.Array, isWrite).IsEmpty() {
				return nil, false
			}
			starts = append(starts, first.Array)
		default:
			return nil, false
		}
	}
	if unset.IsEmpty() {
		return starts, true
	}
	_, inArray := target.(*ir.Index)
	return append(starts, total.Array), inArray && !total.Array.Jagged && total.Array.Private == 0
}

// assignedBy returns the value of a plain assignment, or nil.
func assignedBy(s ir.Stmt) ir.Expr {
	if assign := ir.AssignmentIn(s); assign != nil && assign.Op == ir.NoOp {
		return ir.Unimplied(assign.Value)
	}
	return nil
}
