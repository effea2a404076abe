package lower

import (
	"maps"
	"slices"

	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// maxPeeled bounds the growth of the code, which doubles with each peeled loop around it.
const maxPeeled = 3

// shouldPeel reports whether a loop counts the chunks of a guarded split that is meant for registers.
// A C compiler keeps a chunk in registers only if its size is a constant, as it is in all but the last.
func (n *nesting) shouldPeel(outer *plan.Loop) bool {
	i := slices.IndexFunc(n.splits, func(s split) bool { return s.Outer == outer && s.guards && !s.shifts })
	if i < 0 || n.peeled == maxPeeled {
		return false
	}
	inner := n.splits[i].Inner
	last, known := n.ranges[outer].High.Constant()
	if !known || last == 0 || slices.Index(n.order, inner) < slices.Index(n.order, outer) {
		return false
	}
	unrolls := inner.Kind == plan.Unrolled || inner.Kind == plan.Vectorized
	for _, p := range n.Plan.Of {
		if p.Inline || !n.Plan.Within(p.Compute, outer) {
			continue
		}
		if !n.Plan.Within(p.Store, outer) {
			return false // a window would have to slide from one part into the other
		}
		for _, stage := range p.Stages {
			unrolls = unrolls || slices.ContainsFunc(stage.Loops, func(l *plan.Loop) bool { return l.Kind == plan.Unrolled })
		}
	}
	return unrolls
}

// peel returns a loop over the whole chunks, which need no guard, and one over the last.
func (n *nesting) peel(depth int) []node {
	n.peeled++
	defer func() { n.peeled-- }()
	all, held, bound := n.ranges[n.order[depth]], slices.Clone(n.held), maps.Clone(n.bound)
	whole := n.loop(depth, sym.Interval{Low: all.Low, High: all.High.Plus(-1)})
	n.held, n.bound = held, bound
	return append(whole, n.loop(depth, sym.Point(all.High))...)
}
