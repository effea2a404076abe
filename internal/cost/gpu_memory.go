package cost

import (
	"math"

	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
)

// countMemory charges each access to the levels that it reaches, and finds how long loads wait.
func (l *launch) countMemory(warm bool) {
	blocks, cores, line := l.target.Blocks(), float64(l.Cores), float64(l.l1.Line)
	each := math.Ceil(blocks / cores)
	near := l.Traffic(flow.View{
		Unit: float64(l.l1.Sector), Line: line, Caches: []flow.Cache{{Size: l.l1Bytes, Holds: 0.6, Loses: 1.4}},
		Blocks: each, Together: min(each, l.resident), Apart: cores, Burst: l.burst,
	})
	view := flow.View{
		Unit: l.fetch, Line: l.fetch, Caches: []flow.Cache{{Size: float64(l.l2.Size), Holds: 0.8, Loses: 1.2}},
		Blocks: blocks, Together: min(blocks, l.resident*cores), Apart: 1, Burst: l.burst,
	}
	if l.Machine.GPU.Memory.L2Halves { // what both halves read is held twice
		view.Caches[0].Holds, view.Caches[0].Loses = 0.45, 0.85
	}
	if warm {
		view.Before = 1
	}
	far, dirty := l.Traffic(view), 0.0
	for _, t := range far {
		dirty += t.Dirtied[0] * l.fetch
	}
	// What is still in L2 at the end is written back on another kernel's time.
	const lingering = 0.25
	leaving := max(1-lingering*float64(l.l2.Size)/max(dirty, 1), 0)
	for _, a := range l.Accesses {
		access := Access{Access: a}
		switch {
		case a.Count == 0:
			continue
		case a.Array.Space == ir.Global:
			access.L1Misses = l.countNear(a, near[a])
			access.Fetched, access.Dirtied, access.Footprint = far[a].Misses[0]*l.fetch, far[a].Dirtied[0]*l.fetch, far[a].Footprint*l.fetch
			l.countFar(a, far[a], leaving)
			l.waits[a] = l.wait(a, access.L1Misses/max(near[a].Distinct, 1), far[a].Misses[0]/max(far[a].Distinct, 1))
			l.estimate.Footprint += access.Footprint
		case a.Array.Space == ir.Local:
			l.countShared(a)
		case a.Array.Space == ir.Constant:
			const cyclesPerAddress = 2
			if len(a.Node.Args[0].Sum().Terms) > 1 {
				l.ledger.charge(Constant, a.Node.Pos, cyclesPerAddress*a.Addresses)
				l.waits[a] = l.SharedLatency
			}
		default:
			l.countPrivate(a)
		}
		l.kernel.Accesses = append(l.kernel.Accesses, access)
	}
}

// burst returns how many iterations' loads a warp issues before others can evict their lines.
func (l *launch) burst(loop *flow.Region) float64 {
	if l.ordered(loop) {
		return 1
	}
	return l.unrolling(loop)
}

// tagsPerCycle is how many lines L1 looks up in a cycle. At random, some meet in a slice, and it does one fewer.
const tagsPerCycle = 4

// countNear charges L1 and the way to L2, and returns the sectors that a load fetches.
func (l *launch) countNear(a *flow.Access, t *flow.Traffic) (misses float64) {
	sector, pos := float64(l.l1.Sector), a.Node.Pos
	l.ledger.charge(l.level(0), pos, max(a.Passes, a.Lines/(tagsPerCycle-truth(a.Node.Args[0].Data)))*float64(l.l1.Line)/l.l1.Bandwidth)
	l.estimate.Bytes[l.level(0)] += a.Threads * float64(a.Size)
	share, simulated := l.L1Misses[a.Array.Name]
	switch {
	case a.Writes() || a.Bypass:
		misses = a.Sectors
	case simulated:
		misses = share * a.Sectors
	default:
		misses = t.Misses[0]
	}
	// A request takes a cycle for each line at least, and a write twice as long as a read.
	cycles := max(misses*sector/l.l2.Bandwidth, a.Lines*misses/a.Sectors)
	if a.Writes() {
		cycles *= 2
	}
	l.ledger.charge(l.level(1), pos, cycles)
	l.estimate.L2Bytes += misses * sector
	l.estimate.Bytes[l.level(1)] += misses * sector
	if a.Node.Op == flow.Atomic {
		l.countAtomic(a)
	}
	return misses
}

// countFar charges memory. Of the bytes that are written, only a share leave L2 in time.
func (l *launch) countFar(a *flow.Access, t *flow.Traffic, leaving float64) {
	// Memory gives a lone fetch two thirds of its rate, and loses a tenth to turning from reads to writes.
	const lone, turning = 1.5, 1.1
	read, written := t.Misses[0]*l.fetch, t.Dirtied[0]*l.fetch*leaving
	if a.Node.Op == flow.Store {
		stored := 0.0
		for _, other := range l.Accesses {
			if other.Array == a.Array && other.Node.Op == flow.Store && other.Group == a.Group {
				stored += other.Threads * float64(other.Size)
			}
		}
		// Only a sector that is written in part has to be read first.
		read *= leaving * min(max(2*(1-stored/max(read, 1)), 0), 1)
	}
	cycles := (read + turning*written) / l.memoryBytes
	if a.Lines > a.Count*1.5 && a.Sectors < 1.5*a.Lines && t.Misses[0] > 0 {
		wide := 4 * float64(l.l1.Line)
		if again := t.Misses[0] > 1.5*t.Footprint; again || l.Covers(a, wide, l.target.Blocks())*wide > 3*l.Covers(a, l.fetch, l.target.Blocks())*l.fetch {
			cycles *= lone
		}
	}
	l.ledger.charge(Memory, a.Node.Pos, cycles*float64(l.Cores))
	l.estimate.Bytes[Memory] += read + written
}

// wait returns a load's latency. The first warp to want a line waits for it, and the others of its
// block for that warp, so what counts is the share of a block's lines that are new.
func (l *launch) wait(a *flow.Access, pastL1, pastL2 float64) float64 {
	together := l.unrolling(a.Node.Home.Loop)
	if a.Node.Args[0].Data {
		together *= a.Lines / a.Count
	}
	pastL1 = min(pastL1*together, 1)
	pastL2 = min(pastL2*together, pastL1)
	return l.l1.Latency + a.Lines/a.Count*(1+pastL1) + pastL1*(l.l2.Latency-l.l1.Latency) + pastL2*(l.Memory.Latency-l.l2.Latency)
}

// countAtomic charges the slices of L2, which update a sector at a time, for one lane at each address.
func (l *launch) countAtomic(a *flow.Access) {
	const sliceBytes, slices = 512, 56
	turns, blocks := a.Turns, l.target.Blocks()
	if a.Node.T.IsInteger() && a.Node.Args[0].Uniform() { // the compiler sums a warp's lanes first
		turns = a.Count
	}
	cycles := turns * l.SectorAtomic / min(l.Covers(a, sliceBytes, blocks), slices)
	if a.Node.T.IsFloat() {
		cycles = max(cycles, turns*l.FloatAtomic/l.Covers(a, float64(l.l1.Sector), blocks))
	}
	l.ledger.charge(Atomics, a.Node.Pos, cycles*float64(l.Cores))
}

func (l *launch) countShared(a *flow.Access) {
	// An atomic on floats is a loop of compare and swap, which other warps make fail.
	const leastAtomic, swap, perRival = 1.6, 5, 1.3
	cycles := a.Passes
	switch n := a.Node; {
	case n.Op != flow.Atomic:
	case n.T.IsFloat():
		rivals := float64(l.target.Warps()) * a.Addresses / a.Count / l.Covers(a, float64(a.Size), 1)
		cycles *= swap + perRival*rivals
	case len(n.Args) == 2 && n.Args[1].Op == flow.Const && n.Args[1].Bits == 1: // lanes at one address are counted
		cycles = max(cycles*a.Addresses/a.Threads, leastAtomic*a.Count)
	default:
		cycles = max(cycles, leastAtomic*a.Count)
	}
	l.ledger.charge(Shared, a.Node.Pos, cycles)
	l.waits[a] = l.SharedLatency + 2*(cycles/a.Count-1)
}

// countPrivate charges an array of each thread's own, whose copies are interleaved word by word.
func (l *launch) countPrivate(a *flow.Access) {
	missing := max(1-l.l1Bytes/(float64(max(a.Array.Size, 1))*l.resident*float64(l.target.Threads())), 0)
	l.ledger.charge(l.level(0), a.Node.Pos, max(a.Count, a.Addresses/tagsPerCycle))
	l.ledger.charge(l.level(1), a.Node.Pos, 2*missing*a.Addresses)
	l.waits[a] = l.l1.Latency + min(missing*a.Addresses/a.Count, 1)*(l.l2.Latency-l.l1.Latency)
}
