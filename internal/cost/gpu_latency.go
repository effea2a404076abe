package cost

import (
	"slices"

	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
)

// A timeline follows one warp that has a multiprocessor to itself through one iteration of a loop.
//
// An instruction starts when its operands are ready, so independent loads are in flight together.
// But nothing passes a barrier or an inner loop, and no load passes a store that it may overlap.
type timeline struct {
	*launch
	loop *flow.Region
	done map[*flow.Node]float64
	// floor is when the last barrier ended, latest the last start, and end the last finish.
	floor, latest, end float64
	slots              float64
	stores             []*flow.Access
	// fenced says that there is a barrier or an inner loop.
	fenced bool
}

// blockLatency returns the cycles of a typical block that runs alone, and of the longest warp seen.
func (l *launch) blockLatency() (typical, longest float64) {
	const toEnter = 20
	iteration := make([]float64, len(l.Regions))
	for _, r := range l.Regions {
		if r.Kind != flow.Arm && r.Runs > 0 {
			iteration[r.ID] = l.iterationLatency(r)
		}
	}
	special := 0.0
	sums, counts := make([]float64, l.target.Warps()), make([]float64, l.target.Warps())
	for _, walk := range l.Walks {
		cycles := 0.0
		for id, runs := range walk.Runs {
			cycles += float64(runs)*iteration[id] + toEnter*float64(walk.Entries[id])
		}
		if walk.Special {
			special = max(special, cycles)
		} else {
			sums[walk.Warp], counts[walk.Warp], longest = sums[walk.Warp]+cycles, counts[walk.Warp]+1, max(longest, cycles)
		}
	}
	for warp, sum := range sums {
		typical = max(typical, sum/max(counts[warp], 1))
	}
	// A walk stands for a warp only on average if it takes a triangle's row for all of them.
	if slices.ContainsFunc(l.Regions, func(r *flow.Region) bool { return r.Depth > 1 && r.Least != r.Most }) {
		longest = typical
	}
	return typical, max(longest, special)
}

func (l *launch) iterationLatency(loop *flow.Region) float64 {
	const toBranch = 12
	t := &timeline{launch: l, loop: loop, done: map[*flow.Node]float64{}}
	t.follow(loop)
	path, factor := max(t.end, t.slots), l.unrolling(loop)
	if loop.Kind == flow.Root {
		return path
	}
	if t.fenced || factor == 1 || l.ordered(loop) {
		return path + toBranch/factor
	}
	chain := longestChain(loop, func(n *flow.Node) float64 { return t.latency(n) })
	return (path+toBranch)/factor + (1-1/factor)*max(chain.cycles, t.slots)
}

// ordered reports whether a loop stores what the next iteration may load, which then cannot start early.
func (l *launch) ordered(loop *flow.Region) bool {
	if _, known := l.storesFirst[loop]; !known {
		inside := slices.DeleteFunc(slices.Clone(l.Accesses), func(a *flow.Access) bool { return a.Node.Home.Loop != loop })
		l.storesFirst[loop] = slices.ContainsFunc(inside, func(store *flow.Access) bool {
			return store.Writes() && slices.ContainsFunc(inside, func(a *flow.Access) bool { return !a.Writes() && flow.MayAlias(a, store) })
		})
	}
	return l.storesFirst[loop]
}

func (t *timeline) latency(n *flow.Node) float64 {
	if a := n.Access; a != nil && n.Op != flow.Store && n.Users > int(truth(n.Op == flow.Atomic)) {
		if a.Into != nil {
			a = a.Into
		}
		return t.waits[a] + t.Latency
	}
	if n.Builtin.Does("sample") {
		return t.l2.Latency
	}
	return t.costs[n].depth * t.Latency
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// follow goes through a region's nodes and the regions in it, in the order of the source.
func (t *timeline) follow(r *flow.Region) {
	children := r.Children
	for _, n := range r.Nodes {
		for ; len(children) > 0 && children[0].Order <= n.ID; children = children[1:] {
			t.enter(children[0])
		}
		t.issue(n, t.share(r))
	}
	for _, child := range children {
		t.enter(child)
	}
}

// share returns in how many of the loop's iterations some warp of a block runs a region.
func (t *timeline) share(r *flow.Region) float64 {
	share := r.Runs / t.loop.Runs
	if r.Kind == flow.Arm && !r.Cond.Uniform() {
		share *= float64(t.target.Warps())
	}
	return min(share, 1)
}

func (t *timeline) enter(r *flow.Region) {
	switch {
	case r.Runs == 0:
	case r.Kind == flow.Loop:
		t.floor, t.fenced = max(t.floor, t.latest, t.done[r.Cond]), true
	default:
		outside := t.floor
		t.floor = max(t.floor, t.done[r.Cond])
		inside := t.floor
		if t.follow(r); t.floor == inside {
			t.floor = outside
		}
	}
}

func (t *timeline) issue(n *flow.Node, share float64) {
	const barrier = 12
	start := t.floor
	for _, operand := range n.Operands() {
		if n.Op != flow.Phi {
			start = max(start, t.done[operand])
		}
	}
	latency := t.latency(n)
	switch a := n.Access; {
	case n.Op == flow.Barrier:
		if start, t.fenced = max(start, t.latest), true; n.Builtin == nil {
			latency = barrier
		}
		t.floor, t.stores = start+latency*share, nil
	case t.costs[n].branches: // nothing is moved across the test for its rare cases
		t.floor, t.fenced = max(start, t.latest)+latency*share, true
	case a == nil || a.Array.Space == ir.Constant:
	case n.Op == flow.Load:
		for _, store := range t.stores {
			if flow.MayOverlap(a, store) {
				start = max(start, t.done[store.Node])
			}
		}
	default:
		const remembered = 32
		t.stores = append(t.stores[max(len(t.stores)-remembered, 0):], a)
	}
	t.done[n] = start + latency*share
	t.latest, t.end = max(t.latest, start), max(t.end, t.done[n])
	// A warp alone can issue every other cycle to a pipe that is half its width.
	cost := t.costs[n]
	t.slots += share * max(cost.all, 2*cost.integer, 2*cost.double, 8*cost.special)
	t.ledger.charge(Latency, n.Pos, latency*n.Home.Runs)
}
