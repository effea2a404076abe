package step

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
)

// stencil is the nests in one loop over time, with where the instances of each stand.
type stencil struct {
	poly.Span
	depth  int
	points []point
}

// stencils returns each loop over time that holds the step's loops over space.
func (c *change) stencils() []stencil {
	var found []stencil
	for i := 0; i < len(c.Nests); i++ {
		depths := c.depths(i)
		if depths == nil {
			continue
		}
		s := stencil{Span: c.Around(i, depths[0]+1), depth: depths[0]}
		for _, nest := range c.Nests[s.Start:s.End] {
			time := nest.Loops[s.depth]
			p := point{step: time.Value.Floor(time.Step)}
			for _, name := range c.step.loops[1:] {
				p.place = append(p.place, placeAlong(name, nest, c.Nests[i]))
			}
			s.points = append(s.points, p)
		}
		c.numberSweeps(s)
		found, i = append(found, s), s.End-1
	}
	return found
}

// numberSweeps gives each point its time. Loops in a row count as one sweep as long as they depend on
// one another only at the same cell, which keeps the tiles' sides steep.
func (c *change) numberSweeps(s stencil) {
	sweep, start := int64(0), s.Start
	for _, child := range c.Children(s.Span, s.depth+1) {
		if c.reaches(s, poly.Span{Start: start, End: child.Start}, child) {
			sweep, start = sweep+1, child.Start
		}
		for i := child.Start; i < child.End; i++ {
			s.points[i-s.Start].time = poly.Number(sweep)
		}
	}
	for i := range s.points {
		p := &s.points[i]
		p.sweeps, p.time = sweep+1, p.time.Add(p.step.Times(sweep+1))
	}
}

// reaches reports whether, within a time step, some nests depend on earlier ones at another cell.
func (c *change) reaches(s stencil, earlier, later poly.Span) bool {
	for a := earlier.Start; a < earlier.End; a++ {
		for b := later.Start; b < later.End; b++ {
			pairs, depends := c.Within(a, b, s.depth+1)
			for i, from := range s.points[a-s.Start].place {
				to := s.points[b-s.Start].place[i]
				if depends && !pairs.Intersect(c.Scop.Compare(c.Nests[a].Stmt, from, "!=", c.Nests[b].Stmt, to)).IsEmpty() {
					return true
				}
			}
		}
	}
	return false
}

// placeAlong returns where a nest's instances stand along a loop over space, which the nest model has.
// Without that loop, such as on a boundary, they stand at the element that they write.
func placeAlong(name string, nest, model poly.Nest) poly.Aff {
	if at := nest.Depth(name); at >= 0 {
		if nest.Loops[at].Down { // a sweep may go either way over the same cells
			return nest.Loops[at].Value.Times(-1)
		}
		return nest.Loops[at].Value
	}
	along := placeAlong(name, model, model)
	for _, known := range slices.Backward(model.Stmt.Accesses) {
		dimension := slices.IndexFunc(known.Subscripts, func(a poly.Aff) bool { return a.Sub(along).IsConstant() })
		for _, access := range nest.Stmt.Accesses {
			if dimension >= 0 && access.Write && len(access.Subscripts) == len(known.Subscripts) {
				return access.Subscripts[dimension]
			}
		}
	}
	return poly.Aff{}
}
