package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/guard"
	"loopbook/lib/schedule/internal/poly/step"
)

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

// fuseRows merges two passes over one matrix into one pass down its rows, and jams those.
func (p *planner) fuseRows(first, second []*poly.Stmt) bool {
	scop, both := p.schedule().Scop, slices.Concat(first, second)
	if p.needs = nil; p.target.Modest || sumsInLanes(both) || isThreaded(both) || !p.work(both).atLeast(p.target.L2/leastLoop).isPossible() {
		return false
	}
	for _, matrix := range arraysOf(deepestOf(first)) {
		o := outline{times: step.Times{}}
		fused := slices.Concat(o.downRows(subset(scop, first), matrix, 0), o.downRows(subset(scop, second), matrix, 1))
		if len(o.times) == len(both) && p.attempt(func() bool {
			return p.try(step.MapOf(scop, o.times)) && p.improveRows(group{fused, 0, rows}) && codegen.CheckBuffers(p.alone(both)) == nil && p.finish(both, true)
		}) {
			return true
		}
	}
	return false
}

// downRows gives times to a nest of two levels that walks a matrix, as one of the passes in a loop over
// its rows. It returns the statements in that loop; the others go before or after it.
func (o *outline) downRows(s *poly.Schedule, matrix *poly.Array, pass int64) []*poly.Stmt {
	const before, during, after = 0, 1, 2
	stmts := poly.Stmts(s.Nests)
	core := deepestOf(stmts)
	walks := func(row, column int) bool {
		return slices.ContainsFunc(core[0].Accesses, func(a *poly.Access) bool {
			return a.Array == matrix && slices.EqualFunc(a.Subscripts, []int{row, column}, func(x poly.Aff, i int) bool { return x.Equal(s.Nests[slices.Index(stmts, core[0])].Loops[i].Value) })
		})
	}
	switch {
	case len(core[0].Counters) != 2:
	case walks(0, 1) && streamsRows(s, 0):
		for _, nest := range s.Nests {
			o.times[nest.Stmt] = []poly.Aff{poly.Number(during), nest.Loops[0].Value, poly.Number(pass)}
		}
		o.keep(s, 1)
		return stmts
	case walks(1, 0) && len(bodiesOf(core)) == 1:
		for i, nest := range s.Nests {
			time, position := []poly.Aff{poly.Number(after), poly.Number(pass)}, poly.Number(int64(i))
			if len(nest.Loops) == 2 {
				time = []poly.Aff{poly.Number(during), nest.Loops[1].Value, poly.Number(pass)}
			} else if i < slices.Index(stmts, core[0]) {
				time[0] = poly.Number(before)
			}
			o.times[nest.Stmt] = append(time, nest.Loops[0].Value, position)
		}
		return core
	}
	return nil
}
