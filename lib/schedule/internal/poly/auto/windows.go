package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// hasWindows reports whether the loops from depth on are parallel ones around all the statements, and
// inside those only a few very short ones, as in a small filter.
func hasWindows(s *poly.Schedule, depth int) bool {
	const mostPoints = 32
	long, points := depth+height(s, depth), 1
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
	return points > 1 && points <= mostPoints && !slices.ContainsFunc(poly.Depths(depth, long), func(d int) bool { return !s.IsParallel(0, d) })
}

// improveWindows puts innermost the long loop that walks along memory, and writes out the windows so
// that it can be vectorised.
func (p *planner) improveWindows(g group) bool {
	source, k := subset(p.schedule().Scop, g.stmts), p.newKernel(g)
	long := k.axes[:height(source, g.depth)]
	inner := slices.MinFunc(reversed(long), func(a, b *axis) int { return a.walk.count(strided) - b.walk.count(strided) })
	order := append(slices.DeleteFunc(slices.Clone(long), func(a *axis) bool { return a == inner }), inner)
	if inner.walk.count(strided) > 0 || !p.requireLong(k.core[0], inner.name) ||
		!slices.Equal(order, long) && !p.tryOn(g.stmts, step.Reorder(names(order)...)) {
		return false
	}
	for _, body := range bodiesOf(g.stmts) {
		for _, loop := range p.nest(body[0]).Loops[g.depth+len(long):] {
			p.tryOn(body, step.UnrollAll(loop.Name))
		}
	}
	return p.tryOn(g.stmts, step.Independent(inner.name))
}
