package cost

import (
	"slices"

	"loopbook/internal/cost/flow"
	"loopbook/internal/lists"
)

// A chain is operations of which each waits for the one before, from one iteration to the next.
type chain struct {
	cycles float64
	// last is the node that closes it, and phi what carries it, if a register does.
	last, phi *flow.Node
}

// longestChain returns the longest that a loop's registers carry, apart from its counters.
func longestChain(loop *flow.Region, latency func(*flow.Node) float64) (longest chain) {
	const mostPhis = 64 // of a register tile, whose sums are all alike
	for _, phi := range loop.Phis[:min(len(loop.Phis), mostPhis)] {
		if !phi.Live || phi.Step != nil && !phi.T.IsFloat() {
			continue
		}
		if cycles := pathBetween(phi, phi.Args[1], latency); cycles > longest.cycles {
			longest = chain{cycles, phi.Args[1], phi}
		}
	}
	return longest
}

// pathBetween returns the latency from one value to a later one in the same iteration, or -1 if the
// later does not depend on it. Inner loops count for nothing, since they have chains of their own.
func pathBetween(from, to *flow.Node, latency func(*flow.Node) float64) float64 {
	known := map[*flow.Node]float64{from: 0}
	var visit func(n *flow.Node) float64
	visit = func(n *flow.Node) float64 {
		if cycles, ok := known[n]; ok {
			return cycles
		}
		cycles := -1.0
		if n.ID > from.ID && n.Op != flow.Phi && n.Op != flow.Exit {
			if operands := n.Operands(); len(operands) > 0 {
				times := lists.Map(operands, visit)
				cycles = slices.Max(times)
			}
		}
		if cycles >= 0 {
			cycles += latency(n) * min(n.Home.Runs/max(n.Home.Loop.Runs, 1), 1)
		}
		known[n] = cycles
		return cycles
	}
	return visit(to)
}

// constantStride reports whether the compiler knows an access's stride in a loop.
func constantStride(a *flow.Access, loop *flow.Region) bool {
	for _, term := range a.Node.Args[0].Sum().Terms {
		if atom := term.Atom; !atom.Invariant(loop) && (atom.Step == nil || atom.Step.Op != flow.Const) {
			return false
		}
	}
	return true
}
