package cost

import (
	"math"
	"slices"

	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
)

// This file prices a loop's body as if nothing missed L1, once as scalar code and once in vectors, and
// takes the faster that a compiler could emit. Each node becomes micro-operations, which are charged to
// the ports that can run them. The time is that of the busiest port, or of the longest chain that one
// iteration hands to the next, with mispredicted branches on top.

// code is one way to compile a loop, with the cycles of all its iterations if nothing missed L1.
type code struct {
	lanes         float64
	ledger        ledger
	cycles, alone Times
	issued        float64
	chain         chain
}

// compile returns the faster of a loop's scalar and vector code, and for scalar code why it is so.
func (b *body) compile() (code, string) {
	scalar := b.price(0, 1)
	if why := b.obstacle(); why != "" {
		return scalar, why
	}
	// What is left after whole vectors goes in one of half the width, and then one by one.
	trips := b.Trips()
	left := math.Mod(trips, b.lanes)
	halves := math.Floor(2 * left / b.lanes)
	if b.Least != b.Most && trips > b.lanes {
		left, halves = (b.lanes-1)/2, 0.5
	}
	singly := left - halves*math.Floor(b.lanes/2)
	vector := b.price((trips-left+halves*b.lanes)/trips, max(singly, 0)/trips)
	switch {
	case trips < b.lanes/2:
		return scalar, "it has too few iterations to fill a vector"
	case vector.cycles.Sum() > 1.1*scalar.cycles.Sum() && !b.Source.Vectorize:
		return scalar, "its elements lie too far apart for vectors to gain"
	}
	return vector, ""
}

// price returns the code in which those shares of the iterations run in vectors and singly.
func (b *body) price(inVectors, singly float64) code {
	c := code{lanes: 1, ledger: ledger{}}
	if inVectors > 0 {
		c.lanes = b.lanes
	}
	charge := func(pos ir.Pos, u uops) {
		c.issued += u.issue
		for bound, cycles := range b.demands(u) {
			c.ledger.charge(bound, pos, cycles)
		}
	}
	for _, n := range b.nodes {
		u := b.scalarCost(n).times(singly * b.scalarRuns(n.Home))
		if inVectors > 0 {
			u = u.plus(b.vectorCost(n).times(inVectors * b.Runs))
		}
		charge(n.Pos, u)
	}
	rounds := b.Runs * (singly + inVectors/b.lanes)
	charge(b.Pos, b.spills(inVectors > 0).times(rounds))
	b.Each(func(r *flow.Region) {
		if r.Kind == flow.Arm && b.branched(r) && r.Parent.Runs > 0 {
			charge(r.Pos, scalarOp.times(singly*r.Parent.Runs))
			if taken := r.Runs / r.Parent.Runs; r.Cond.Data && !r.Cond.Invariant(b.Region) {
				c.ledger.charge(Branches, r.Pos, singly*r.Parent.Runs*min(taken, 1-taken)*b.Mispredict/b.arms(r))
			}
		}
	})
	if b.Kind == flow.Loop {
		b.chargeEntries(c.ledger, rounds, inVectors > 0, charge)
		c.chain = b.chainOf()
		b.chargeLatency(&c, inVectors, singly)
	}
	c.alone = c.ledger.totals()
	c.cycles = b.combine(c.alone, rounds)
	return c
}

// combine returns the cycles of a core, whose ports work side by side until it mispredicts or calls.
func (b *body) combine(demands Times, rounds float64) Times {
	const portsHide, chainsHide = 6, 4
	ports := Times{}
	ports.add(demands, 1)
	ports[Calls], ports[Branches], ports[Latency] = 0, 0, 0
	ports[Issue] = max(ports[Issue], rounds) // it takes one branch in a cycle
	// Where a port is nearly as busy as the slots that feed it, the port is what to name.
	total := ports.overlapped(portsHide).Sum()
	if issue := ports[Issue]; ports.Longest() == Issue {
		if ports[Issue] = 0; ports[ports.Longest()] < 0.75*issue {
			ports[Issue] = issue
		}
	}
	cycles := Times{ports.Longest(): total, Calls: demands[Calls]}.overlapped(1.5).beside(Times{Latency: demands[Latency]}, chainsHide)
	cycles[Branches] = demands[Branches]
	return cycles
}

// branched reports whether scalar code jumps around an arm. A short one is computed and then ignored.
func (b *body) branched(arm *flow.Region) bool {
	const short = 2
	return len(arm.Children) > 0 || len(arm.Nodes) > short || slices.ContainsFunc(arm.Nodes, func(n *flow.Node) bool {
		return n.Op >= flow.Call || n.T.IsFloat() || n.Sub == ir.Div
	})
}

// arms returns how many arms that are jumped around share one branch.
func (b *body) arms(arm *flow.Region) (count float64) {
	for _, other := range arm.Parent.Children {
		count += truth(other.Kind == flow.Arm && other.Pos == arm.Pos && b.branched(other) && math.Abs(other.Runs+arm.Runs-arm.Parent.Runs) < 1e-6*arm.Parent.Runs && other != arm)
	}
	return min(count+1, 2)
}

func (b *body) scalarRuns(r *flow.Region) float64 {
	if r.Kind == flow.Arm && !b.branched(r) {
		return r.Parent.Runs
	}
	return r.Runs
}

// counts reports whether a node only steps a counter or a pointer, or tests one.
func (b *body) counts(n *flow.Node) bool {
	return b.Kind == flow.Loop && !n.T.IsFloat() && n.Access == nil && (n.Linear(b.Region) || b.Counted && slices.Contains(b.Tests, n))
}

func (b *body) scalarCost(n *flow.Node) uops {
	var u uops
	switch {
	case n.Op == flow.Atomic:
		u = uops{call: locked}
	case n.Access != nil && n.Access.Writes():
		u = uops{issue: 1, store: 1 - 0.4*truth(n.T.IsInteger() && b.packed[n] == 0)}
	case n.Access != nil && b.forwarded(n.Access):
	case n.Access != nil:
		u = uops{issue: 0.5, load: 1 - 0.4*truth(n.T.IsInteger() && b.packed[n] == 0)}
	case b.counts(n) && n.Op == flow.Binary:
		return scalarOp.times(1 - 0.5*truth(n.Sub == ir.Mul))
	default:
		u, _ = b.operation(n, b.packed[n] > 0)
	}
	return u.times(1 / max(b.packed[n], 1))
}

func (b *body) vectorCost(n *flow.Node) uops {
	switch {
	case n.Access != nil:
		return b.vectorAccess(n.Access)
	case b.counts(n) && n.Op == flow.Binary:
		return scalarOp.times(1 / b.lanes)
	case b.inOrder(n): // each lane is taken out, and added
		return addOp.plus(vectorOp)
	}
	u, _ := b.operation(n, true)
	size := float64(n.T.Size())
	for _, arg := range n.Args {
		size = max(size, float64(arg.T.Size()))
	}
	if !n.T.IsFloat() { // the compiler narrows what C promotes
		size = min(size, max(2*b.widest, 2))
	}
	return u.times(size / b.VectorBytes)
}

// inOrder reports whether n adds to a sum of floats whose order must be kept.
func (b *body) inOrder(n *flow.Node) bool {
	return n.T.IsFloat() && !b.reassociates() && slices.ContainsFunc(b.Phis, func(phi *flow.Node) bool { return phi.Live && phi.Args[1] == n })
}

// spills returns what an iteration pays for the values that do not fit the vector registers.
func (b *body) spills(vectorised bool) uops {
	const forOperands = 3
	held := 0.0
	for _, phi := range b.Phis {
		if phi.Live && phi.T.IsFloat() {
			held += 1 / max(b.packed[phi], 1)
		}
	}
	if vectorised {
		held *= b.widest * b.lanes / b.VectorBytes
	}
	return uops{issue: 2, load: 1, store: 1}.times(max(held+forOperands-b.Registers, 0))
}

// chargeEntries charges for starting a loop and for leaving it. A predictor learns where a short loop
// of one length ends. It is wrong about others once each time, which work in flight partly hides.
func (b *body) chargeEntries(l ledger, rounds float64, vectorised bool, charge func(ir.Pos, uops)) {
	const learnt, setUp = 64, 3
	groups := map[int]bool{}
	for _, a := range b.accesses {
		groups[a.Group] = true
	}
	operations := setUp + float64(len(groups))
	if constant := b.Cond.Op == flow.Const && b.Least == b.Most; vectorised && !constant {
		operations += 3 * float64(len(groups)) * truth(!b.promised())
		l.charge(Branches, b.Pos, b.Entries*b.LoopStart)
	}
	charge(b.Pos, scalarOp.times(operations*b.Entries))
	if unsure := b.Least != b.Most && (!b.Counted || slices.ContainsFunc(b.Tests, func(n *flow.Node) bool { return n.Data })); unsure {
		l.charge(Branches, b.Pos, b.Entries*b.Mispredict*min(b.Trips()-1, 1))
	} else if rounds/b.Entries > learnt || b.Least != b.Most {
		l.charge(Branches, b.Pos, b.Entries*b.Mispredict/2)
	}
}

func (b *body) latency(n *flow.Node) float64 {
	if n.Access != nil {
		return b.loadLatency(n.Access)
	}
	if n.Op == flow.Select && slices.ContainsFunc(n.Args[1:], func(arg *flow.Node) bool {
		return arg.Home != n.Home && arg.Home.Kind == flow.Arm && b.branched(arg.Home)
	}) {
		return 0
	}
	_, cycles := b.operation(n, false)
	return cycles
}

// forwarded reports whether the compiler keeps in a register what a load finds, from the iteration before.
func (b *body) forwarded(load *flow.Access) bool {
	found := false
	for _, store := range b.accesses {
		if !store.Writes() || !flow.MayAlias(store, load) {
			continue
		}
		distance, known := b.distance(store, load)
		if store.Group != load.Group {
			return false
		}
		found = found || known && distance == 1 && store.Node.Home == b.Region
	}
	return found
}

// chainOf returns the longest chain that the loop carries, in registers or through memory.
func (b *body) chainOf() chain {
	const mostPairs = 256
	longest, pairs := longestChain(b.Region, b.latency), 0
	consider := func(load *flow.Access, value *flow.Node, extra, distance float64) {
		if pairs++; pairs > mostPairs {
			return
		}
		if path := pathBetween(load.Node, value, b.latency); path >= 0 && (path+extra)/distance > longest.cycles {
			longest = chain{cycles: (path + extra) / distance, last: value, phi: load.Node}
		}
	}
	for _, store := range b.Accesses {
		if store.Node.Op != flow.Store || store.Written.Loop != b.Region {
			continue
		}
		for _, load := range b.Accesses {
			switch {
			case load.Writes() || load.Written.Loop != b.Region || load.Array != store.Array:
			case load.Carried && load.Group == store.Group && load.Offset == store.Offset:
				consider(load, store.Node.Args[1], 0, 1)
			case load.Node.Home.Loop == b.Region && store.Node.Home.Loop == b.Region:
				if distance, known := b.distance(store, load); known && distance > 0 {
					consider(load, store.Node.Args[1], b.ForwardLatency*truth(!b.forwarded(load))/(1+truth(load.Node.T.IsInteger())), distance)
				}
			}
		}
	}
	return longest
}

// chargeLatency charges for the chain. The core runs ahead by its window, so short chains of successive
// runs of the loop overlap unless one feeds the next, and so do the paths through successive iterations.
func (b *body) chargeLatency(c *code, inVectors, singly float64) {
	rounds := b.Runs * (singly + inVectors/b.lanes)
	if last := c.chain.last; last != nil {
		links := rounds
		if b.inOrder(last) {
			links = b.Runs
		}
		first := c.chain.phi.Args[0]
		if b.Counted && (c.chain.phi.Op != flow.Phi || first.Op != flow.Phi && first.Op != flow.Exit) {
			each := c.issued / b.Entries
			links *= each / (each + b.Window)
		}
		c.ledger.charge(Latency, last.Pos, links*c.chain.cycles)
	}
	done, path := map[*flow.Node]float64{}, 0.0
	for _, n := range b.nodes {
		for _, operand := range n.Operands() {
			if n.Op != flow.Phi {
				done[n] = max(done[n], done[operand])
			}
		}
		if n.Access == nil && n.Op != flow.Call {
			done[n] += b.latency(n) * min(n.Home.Runs/b.Runs, 1)
		}
		path = max(path, done[n])
	}
	each := c.issued / rounds
	c.ledger.charge(Latency, b.Pos, rounds*path*each/(each+b.Window)-c.ledger.totals()[Latency])
}
