package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
	"loopbook/lib/schedule/internal/poly/step"
)

// markInnermost tells the compiler which innermost loops around some statements carry no dependence.
func (p *planner) markInnermost(stmts []*poly.Stmt) {
	s := p.alone(stmts)
	for i := 0; i < len(s.Nests); i++ {
		depth := len(s.Nests[i].Loops) - 1
		span := s.Around(i, depth+1)
		body := s.Nests[span.Start:span.End]
		if depth < 0 || slices.ContainsFunc(body, func(n poly.Nest) bool { return n.Block != nil || len(n.Loops) > depth+1 }) {
			continue
		}
		if s.IsParallel(i, depth) && walkOf(s, s.Nests[i], depth).count(contiguous) > 1 {
			p.tryOn(poly.Stmts(body), step.Independent(s.Nests[i].Loops[depth].Name))
		}
		i = span.End - 1
	}
}

// fuse merges neighbouring nests that pass over the same arrays, so that those come from memory once.
// Then it gives each that is left its threads.
func (p *planner) fuse(nests [][]*poly.Stmt) {
	const mostStreams = 8 // a prefetcher follows few more
	for len(nests) > 0 {
		run, count := nests[0], 1
		for ; count < len(nests) && len(arraysOf(slices.Concat(run, nests[count]))) <= mostStreams; count++ {
			if !p.attempt(func() bool { return p.fusePair(run, nests[count]) }) {
				break
			}
			run = slices.Concat(run, nests[count])
		}
		p.needs, nests = nil, nests[count:]
		if count > 1 {
			p.markInnermost(run)
			p.spread(run)
			p.requireWork(run)
			p.keepSmallSizes(run)
		} else if !isThreaded(run) && !sumsInLanes(run) {
			p.attempt(func() bool {
				spread := p.spread(run) && p.requireWork(run)
				p.keepSmallSizes(run)
				return spread && guard.Accepts(p.alone(run))
			})
		}
	}
}

func arraysOf(stmts []*poly.Stmt) (arrays []*poly.Array) {
	for _, stmt := range stmts {
		for _, access := range stmt.Accesses {
			if len(access.Subscripts) > 0 && access.Array.Private == 0 && !slices.Contains(arrays, access.Array) {
				arrays = append(arrays, access.Array)
			}
		}
	}
	return arrays
}

// fusePair fuses the outermost loops of two nests, if those stay parallel and walk some array alike.
func (p *planner) fusePair(first, second []*poly.Stmt) bool {
	scop, both := p.schedule().Scop, slices.Concat(first, second)
	a, b := deepestOf(first)[0], deepestOf(second)[0]
	if slices.ContainsFunc(both, func(s *poly.Stmt) bool { return len(s.Counters) == 0 || s.Opaque != nil || s.MayReassociate }) ||
		len(a.Counters) != len(b.Counters) || !extentsOf(scop, a)[0].Equal(extentsOf(scop, b)[0]) ||
		!p.work(both).atLeast(p.target.L1/leastLoop).isPossible() || !shareStream(first, second) {
		return false
	}
	if len(a.Counters) == 1 && hasCalls(a) != hasCalls(b) { // a call would keep the other from the vectors
		return false
	}
	outer := func(stmt *poly.Stmt) string { return p.nest(stmt).Loops[0].Name }
	if !p.tryOn(both, step.Fuse(slices.Compact([]string{outer(a), outer(b)})...)) {
		return false
	}
	return p.alone(both).IsParallel(0, 0) && guard.Accepts(p.alone(both))
}

// shareStream reports whether two nests walk an array in the same way with their outermost loops.
func shareStream(first, second []*poly.Stmt) bool {
	streams := func(stmts []*poly.Stmt) (arrays []*poly.Array) {
		for _, stmt := range stmts {
			for _, access := range stmt.Accesses {
				if len(access.Subscripts) > 0 && access.Subscripts[0].Uses(stmt.Counters[0].Name) && len(stmt.Counters) == len(deepestOf(stmts)[0].Counters) {
					arrays = append(arrays, access.Array)
				}
			}
		}
		return arrays
	}
	later := streams(second)
	return slices.ContainsFunc(streams(first), func(a *poly.Array) bool { return slices.Contains(later, a) })
}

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
