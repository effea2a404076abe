package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// hasWindows reports whether the loops from depth on are parallel ones around all the statements, of
// which one walks along memory, and inside those only a few short ones, as in a small filter.
func hasWindows(s *poly.Schedule, depth int) bool {
	const mostPoints = 64
	long, points := depth+heightAbove(s, depth, unrolledLoop), 1
	if long == depth || s.Common(0, len(s.Nests)-1) < long {
		return false
	}
	for _, nest := range s.Nests {
		window := 1
		for inner := long; inner < len(nest.Loops); inner++ {
			window *= tripCount(s.Scop, nest, inner)
		}
		points = max(points, window)
	}
	loops := poly.Depths(depth, long)
	return points > 1 && points <= mostPoints && !slices.ContainsFunc(loops, func(d int) bool { return !s.IsParallel(0, d) }) && alongMemory(s, loops) >= 0
}

// alongMemory returns the innermost of some loops along which the deepest statements never jump, or -1.
func alongMemory(s *poly.Schedule, depths []int) int {
	core := s.Only(deepestOf(poly.Stmts(s.Nests)))
	for _, depth := range slices.Backward(depths) {
		if !slices.ContainsFunc(core.Nests, func(n poly.Nest) bool { return walkOf(s, n, depth).count(strided) > 0 }) {
			return depth
		}
	}
	return -1
}

// improveWindows puts innermost the long loop that walks along memory, and writes out the windows so
// that it can be vectorised.
func (p *planner) improveWindows(g group) bool {
	source, core := subset(p.schedule().Scop, g.stmts), deepestOf(g.stmts)[0]
	long := poly.Depths(g.depth, g.depth+heightAbove(source, g.depth, unrolledLoop))
	inner, loops := alongMemory(source, long), p.nest(core).Loops
	var order []string
	for _, depth := range append(slices.Delete(slices.Clone(long), inner-g.depth, inner-g.depth+1), inner) {
		order = append(order, loops[depth].Name)
	}
	if !p.requireLong(core, loops[inner].Name) || inner < slices.Max(long) && !p.tryOn(g.stmts, step.Reorder(order...)) {
		return false
	}
	for _, body := range bodiesOf(g.stmts) {
		for _, loop := range p.nest(body[0]).Loops[g.depth+len(long):] {
			p.tryOn(body, step.UnrollAll(loop.Name))
		}
	}
	return p.tryOn(g.stmts, step.Independent(loops[inner].Name))
}
