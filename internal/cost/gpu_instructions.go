package cost

import (
	"slices"

	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
)

// This file counts the instructions that a launch issues. Each live node costs what its operation does,
// as often as its region runs. A product that only feeds a sum is fused with it, the neighbours of a
// group of accesses share one address, and a loop's counter and branch are spread over the iterations
// that the compiler unrolls. Each cost is charged to the issue slots and to the pipe that it takes.

// unrolling returns how many iterations of a loop the compiler puts together.
func (l *launch) unrolling(loop *flow.Region) float64 {
	const usual, largest, ofTiny, tiny = 4, 200, 16, 10
	if factor, known := l.unrolled[loop]; known {
		return factor
	}
	factor, size := 1.0, 0
	loop.Each(func(r *flow.Region) { size += len(r.Nodes) })
	if loop.Kind == flow.Loop && loop.Source.Unroll > 0 {
		factor = float64(loop.Source.Unroll)
	} else if loop.Kind == flow.Loop && loop.Counted && loop.Innermost() && size < largest && !slices.ContainsFunc(loop.Phis, mayWrap) {
		factor = usual
		if size <= tiny && loop.Trips() >= ofTiny && !slices.ContainsFunc(l.Accesses, func(a *flow.Access) bool {
			return a.Node.Home.Loop == loop && !constantStride(a, loop) && !a.Node.Args[0].Data
		}) {
			factor = ofTiny
		}
	}
	if loop.Trips() < factor {
		factor = 1
	}
	l.unrolled[loop] = factor
	return factor
}

// mayWrap reports whether a counter steps by an unsigned variable, as in i += blockDim.x. It may then
// jump over its bound and wrap, so the compiler cannot count the loop's iterations.
func mayWrap(phi *flow.Node) bool {
	next := phi.Args[1]
	for next.Op == flow.Cast {
		next = next.Args[0]
	}
	return phi.Live && phi.Step != nil && phi.Step.Op != flow.Const && next.T.Unsigned
}

// runs returns how often warps issue a region's instructions. A short arm is not branched around.
func runs(r *flow.Region) float64 {
	const predicated = 4
	if r.Kind == flow.Arm && len(r.Nodes) <= predicated && len(r.Children) == 0 && !r.Cond.Uniform() {
		return r.Parent.Runs
	}
	return r.Runs
}

func (l *launch) countInstructions() {
	users := map[*flow.Node]*flow.Node{}
	for _, n := range l.Nodes {
		for _, operand := range n.Operands() {
			if n.Live && operand.Users == 1 {
				users[operand] = n
			}
		}
	}
	var issued, lanes float64
	absorbed := map[*flow.Node]*flow.Node{}
	for _, r := range l.Regions {
		groups, slots := map[int]bool{}, 0.0
		for _, n := range r.Nodes {
			cost := instructionsOf(n, l.fastMath)
			switch user := users[n]; {
			case n.Access != nil:
				cost = l.accessInstructions(n.Access, groups)
			case n.Op == flow.Barrier:
				cost = instructions{all: 1}
			case absorbed[n] != nil:
				if cost = instructionsOf(absorbed[n], l.fastMath); absorbed[n].Sub != ir.Mul {
					cost = instructionsOf(n, l.fastMath)
				}
			case fused(n, user) && absorbed[user] == nil:
				cost, absorbed[user] = instructions{}, n
			case r.Kind == flow.Loop && n.T.IsInteger() && (slices.Contains(r.Tests, n) || n.Sub == ir.Add && n.Linear(r)):
				cost = cost.times(1 / l.unrolling(r))
			}
			l.costs[n], slots = cost, slots+cost.all
			l.charge(n, cost, runs(r))
			l.estimate.Flops += flopsOf(n) * r.Lanes
		}
		l.ledger.charge(Issue, r.Pos, l.branchSlots(r)/float64(l.Machine.GPU.SIMDs))
		issued, lanes = issued+slots*r.Runs, lanes+slots*r.Lanes
	}
	if l.kernel.Instructions = issued; issued > 0 {
		l.kernel.Divergence = max(1-lanes/issued/float64(l.target.Warp), 0)
	}
}

func (l *launch) branchSlots(r *flow.Region) float64 {
	const prologue, toDiverge = 8, 2
	switch {
	case r.Kind == flow.Root:
		return prologue * r.Runs
	case r.Kind == flow.Loop:
		return r.Runs/l.unrolling(r) + toDiverge*l.unrolling(r)*r.Entries
	case runs(r) == r.Runs && len(r.Nodes) > 0:
		return r.Parent.Runs + (toDiverge-1)*r.Runs
	}
	return 0
}

// accessInstructions counts an access, and its address unless it is one of the groups, which have theirs.
func (l *launch) accessInstructions(a *flow.Access, groups map[int]bool) instructions {
	terms, home := a.Node.Args[0].Sum().Terms, a.Node.Home
	if a.Into != nil || a.Array.Space == ir.Constant && len(terms) == 1 {
		return instructions{}
	}
	address := 0.0
	for _, term := range terms {
		switch atom := term.Atom; {
		case groups[a.Group] || atom.Op == flow.Base || atom.Home.Depth < home.Depth:
		case atom.Op == flow.Phi && atom.Step != nil && atom.Step.Op == flow.Const:
			address += 1 / l.unrolling(home.Loop)
		default:
			address++
		}
	}
	groups[a.Group] = true
	return instructions{all: 1 + address, float: address, integer: address / 4}
}

func (l *launch) charge(n *flow.Node, cost instructions, runs float64) {
	const barrierCycles = 2.1
	warp := float64(l.target.Warp) * runs
	l.ledger.charge(Issue, n.Pos, cost.all*runs/float64(l.Machine.GPU.SIMDs))
	if n.T.IsFloat() || !n.Uniform() { // a scalar unit takes the rest
		l.ledger.charge(floatPipe, n.Pos, cost.float*warp/l.FloatLanes)
		l.ledger.charge(integerPipe, n.Pos, cost.integer*warp/l.IntLanes)
	}
	l.ledger.charge(Doubles, n.Pos, cost.double*warp/l.doubleLanes)
	l.ledger.charge(Special, n.Pos, cost.special*warp/l.SpecialLanes)
	switch b := n.Builtin; {
	case n.Op == flow.Barrier && b == nil:
		l.ledger.charge(Barriers, n.Pos, barrierCycles*runs)
	case b.Does("mma"):
		l.ledger.charge(TensorCores, n.Pos, float64(n.Bits)*runs/l.TensorRate)
		l.estimate.Flops += 2 * float64(n.Bits) * runs
	case b.Does("shuffle_from", "shuffle_up", "shuffle_down", "shuffle_xor"):
		l.ledger.charge(Shared, n.Pos, runs*float64(max(n.T.Bits/32, 1)))
	case b.Does("sample", "write_image"):
		const texelsPerCycle = 4
		l.ledger.charge(l.level(0), n.Pos, warp/texelsPerCycle)
	}
}
