package step

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Overlapped tiles a stencil with trapezoids that are height time steps tall and width cells across
// at the top. They overlap below, so none needs a result from another in its band.
func Overlapped(height, width int, time string, space ...string) Step {
	return stencilStep("Overlapped", []any{height, width}, width, time, space, func(c *change) ([]*poly.Schedule, error) {
		stencils := c.stencils()
		for _, s := range stencils {
			if err := c.checkCopyable(s); err != nil {
				return nil, err
			}
			if err := c.overlap(s, int64(height), int64(width)); err != nil {
				return nil, err
			}
		}
		return []*poly.Schedule{c.Schedule}, nil
	}).within("height", height, 1, maxHeight)
}

var errAfterOverlap = errors.New("no step can follow Overlapped, whose tiles work on copies of the data; put this one before it")

func isOverlapped(s *poly.Schedule) bool {
	return slices.ContainsFunc(s.Nests, func(n poly.Nest) bool { return n.Overlap != nil })
}

// checkCopyable requires that a tile can work on its own copy of all that the stencil writes.
func (c *change) checkCopyable(s stencil) error {
	nests := c.Nests[s.Start:s.End]
	for _, nest := range nests {
		if nest.Packs != nil || slices.ContainsFunc(nest.Loops, func(l poly.Loop) bool { return l.Tile || l.Parallel || l.Unrolled > 0 }) {
			return fmt.Errorf("the loops around %s are tiled, parallel, unrolled or packed already; apply it to plain loops", nest.Stmt.Name)
		}
		for _, access := range nest.Stmt.Accesses {
			written := slices.ContainsFunc(nests, func(n poly.Nest) bool { return !c.Touches(n, access.Array, true).IsEmpty() })
			at, text := access.Place.Position(), ir.Text(access.Place)
			switch {
			case !written || access.Array.Private > s.depth && access.Array.Var.Type.IsNumber():
			case !access.Exact || access.Subscripts == nil:
				return c.Scop.Errorf(at, "which elements %s touches is not known exactly, so a tile cannot copy them", text).
					WithHint("Diamond, Hexagonal and Trapezoids need no copies.")
			case len(access.Subscripts) == 0 || access.Array.Private > 0:
				return c.Scop.Errorf(at, "%s is shared by all the cells, so a tile cannot have a copy of its own", text)
			}
		}
	}
	return nil
}

// overlap gives a stencil the least slope at which each tile computes all the values that it uses.
func (c *change) overlap(s stencil, height, width int64) error {
	var missing *poly.Dependence
	for slope := range int64(maxSlope + 1) {
		for i := s.Start; i < s.End; i++ {
			p, nest := s.points[i-s.Start], &c.Nests[i]
			names := []string{unusedName(*nest, "band")}
			for _, name := range c.step.loops[1:] {
				names = append(names, unusedName(*nest, name+"t"))
			}
			nest.Overlap = &poly.Overlap{Depth: s.depth, Names: names, Time: p.time, Place: p.place, Rows: height * p.sweeps, Width: width, Slope: slope}
		}
		if missing = c.flowIntoTile(s.Span); missing == nil {
			return nil
		}
	}
	return c.Scop.Errorf(missing.Target.Body.Position(), "%s reads values of %s that %s makes in the same sweep, or more than %d cells away for each sweep between them, so no overlap is wide enough",
		missing.Target.Name, missing.Array.Var.Name, missing.Source.Name, maxSlope).
		WithHint("Parallelogram can tile a stencil that updates its array in place.")
}

// flowIntoTile returns a dependence through which a tile uses a value of its band that it does not
// compute, or nil. Anti and output dependences between tiles do not count, because of the copies.
func (c *change) flowIntoTile(span poly.Span) *poly.Dependence {
	for _, d := range c.Scop.Dependences() {
		for a := span.Start; a < span.End && d.Kind == poly.Flow; a++ {
			for b := span.Start; b < span.End; b++ {
				if d.Source != c.Nests[a].Stmt || d.Target != c.Nests[b].Stmt {
					continue
				}
				if !c.SameBand(d, c.Nests[a], c.Nests[b]).Then(c.Computers(b)).IsSubset(c.Computers(a)) {
					return d
				}
			}
		}
	}
	return nil
}
