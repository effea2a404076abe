package fpga

import (
	"cmp"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
)

// A Recurrence is a chain of operations whose result a later iteration needs.
type Recurrence struct {
	// Variable carries it, or is the array that is stored to.
	Variable *ir.Var
	// Loaded is the array that is loaded from, and nil if no memory is involved.
	Loaded *ir.Var
	// Assumed says that the compiler only cannot rule the dependence out.
	Assumed bool
	Path    []Step
	// The chain takes Cycles and spans Distance iterations.
	Cycles, Distance int
}

// schedule finds a pipelined loop's initiation interval and its serial region.
func (g *graph) schedule(v variation) {
	var edges []edge
	for _, n := range v.nodes {
		for _, input := range n.inputs {
			edges = append(edges, edge{from: input, to: n})
		}
		if n.kind == carried && n.loop == v.Loop && n.next != nil {
			edges = append(edges, edge{from: n.next, to: n, distance: 1, credit: g.accumulatorCredit(n)})
		}
	}
	g.memoryPairs(v, func(stored, loaded *node, leastDistance int) {
		if stored.loop == v.Loop && loaded.loop == v.Loop {
			edges = append(edges, g.memoryEdges(v, stored, loaded, leastDistance)...)
		} else if v.Serial == nil {
			v.Serial = &Recurrence{Variable: stored.variable, Loaded: loaded.variable, Assumed: true, Path: []Step{loaded.Step, stored.Step}}
			v.SerialLoop = cmp.Or(v.childHolding(stored), v.childHolding(loaded))
		}
	})
	edges = slices.DeleteFunc(edges, func(e edge) bool { return e.from.id < v.first })
	slices.SortStableFunc(edges, func(x, y edge) int { return x.to.id - y.to.id })
	g.findSerialRegion(v, edges)

	edges = slices.DeleteFunc(edges, func(e edge) bool { return e.from.loop != v.Loop || e.to.loop != v.Loop })
	for v.II = 1; ; v.II = intmath.CeilDiv(v.Critical.Cycles, v.Critical.Distance) {
		cycle := g.positiveCycle(v, edges, func(e edge) int { return e.from.Cycles - e.credit - v.II*e.distance })
		if cycle == nil {
			break
		}
		v.Critical = recurrence(cycle)
	}
	if len(v.rolled) > 0 {
		v.II = max(v.II, g.timing.OuterLoopII)
	}
	v.II = max(v.II, v.RequestedII)
}

// accumulatorCredit returns the cycles that a hardened accumulator saves, where sum is a float that
// starts at zero and has one number added to it.
func (g *graph) accumulatorCredit(sum *node) int {
	if g.timing.FloatAccumulator && sum.value.Args[0].IsZero() && sum.next.What == "float add" && slices.Contains(sum.next.inputs, sum) {
		return sum.next.Cycles - 1
	}
	return 0
}

// childHolding returns the loop directly inside v that holds n, or nil.
func (v variation) childHolding(n *node) *Loop {
	for loop := n.loop; loop != nil && loop != v.Loop; loop = loop.outer {
		if loop.outer == v.Loop {
			return loop
		}
	}
	return nil
}

// findSerialRegion looks for a recurrence that runs through an inner loop.
func (g *graph) findSerialRegion(v variation, edges []edge) {
	if v.Serial != nil || len(v.rolled) == 0 {
		return
	}
	inInnerLoop := func(e edge) bool { return e.from.loop != v.Loop && v.varies[e.from] }
	cycle := g.positiveCycle(v, edges, func(e edge) int {
		if inInnerLoop(e) {
			return 1
		}
		return 0
	})
	if i := slices.IndexFunc(cycle, inInnerLoop); i >= 0 {
		v.Serial, v.SerialLoop = recurrence(cycle), v.childHolding(cycle[i].from)
	}
}

// positiveCycle returns a cycle of edges whose weights add up to more than zero, or nil. It finds
// longest paths, and stops as soon as those run in a circle.
func (g *graph) positiveCycle(v variation, edges []edge, weight func(edge) int) []edge {
	longest, via := make([]int, len(v.nodes)), make([]*edge, len(v.nodes))
	for changed := true; changed; {
		changed = false
		g.spend(v.Stmt.Pos, len(edges)/256)
		for i, e := range edges {
			if length := longest[e.from.id-v.first] + weight(e); length > longest[e.to.id-v.first] {
				longest[e.to.id-v.first], via[e.to.id-v.first], changed = length, &edges[i], true
			}
		}
		if cycle := circle(via, v.first); cycle != nil {
			return cycle
		}
	}
	return nil
}

// circle returns a cycle among the edges by which each node is reached, in order, or nil.
func circle(via []*edge, first int) []edge {
	walk := make([]int, len(via)) // the walk that first came to each node, from 1
	for start := range via {
		at := start
		for walk[at] == 0 && via[at] != nil {
			walk[at], at = start+1, via[at].from.id-first
		}
		if walk[at] != start+1 {
			continue
		}
		cycle := []edge{*via[at]}
		for last := via[at].from.id - first; last != at; last = via[last].from.id - first {
			cycle = append(cycle, *via[last])
		}
		slices.Reverse(cycle)
		return cycle
	}
	return nil
}

func recurrence(cycle []edge) *Recurrence {
	r := &Recurrence{}
	var forwarded []*node
	for _, e := range cycle {
		r.Cycles, r.Distance = r.Cycles+e.from.Cycles-e.credit, r.Distance+e.distance
		switch isMemory := e.distance > 0 && e.to.kind != carried; {
		case isMemory && e.credit > 0:
			r.Variable, forwarded = e.to.variable, append(forwarded, e.from, e.to)
		case isMemory && e.from.kind == store:
			r.Variable, r.Loaded, r.Assumed = e.from.variable, e.to.variable, e.assumed
		case isMemory:
			r.Variable, r.Loaded, r.Assumed = e.to.variable, e.from.variable, e.assumed
		case e.distance > 0 && r.Variable == nil:
			r.Variable = e.to.variable
		}
	}
	slices.SortFunc(cycle, func(x, y edge) int { return x.from.id - y.from.id })
	for _, e := range cycle {
		if e.from.Cycles > 0 && !slices.Contains(forwarded, e.from) {
			r.Path = append(r.Path, e.from.Step)
		}
	}
	return r
}
