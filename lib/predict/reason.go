package predict

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/cost"
	"loopbook/internal/ir"
	"loopbook/lib/display"
)

// reason says why the bound is the bound, and what kind of change lifts it.
func (p *Prediction) reason() string {
	if len(p.estimate.Kernels) > 0 {
		return p.kernelReason(p.estimate.Kernels[0])
	}
	e := p.estimate
	at := slices.IndexFunc(e.Loops, func(l cost.Loop) bool { return l.Bound == e.Bound })
	var hot cost.Loop
	if len(e.Loops) > 0 {
		hot = e.Loops[max(at, 0)]
	}
	switch e.Bound {
	case cost.Latency:
		if hot.InOrderSum {
			return fmt.Sprintf("Each addition on line %d waits %.2g cycles for the one before, and a compiler may not reorder a chain of additions of floats. "+
				"Several independent sums would overlap.", hot.Chain.Line, hot.ChainCycles)
		} else if hot.ChainCycles > 0 {
			return fmt.Sprintf("Each iteration waits %.3g cycles for what the one before computes on line %d. Only independent work can fill that time.", hot.ChainCycles, hot.Chain.Line)
		}
		return "Each iteration is a long chain of operations, and the core can overlap only a few iterations."
	case cost.Arithmetic, cost.Issue, cost.LoadsAndStores:
		busy := map[cost.Bound]string{
			cost.Arithmetic: "The arithmetic units are full", cost.Issue: "The core starts as many instructions as it can",
			cost.LoadsAndStores: "The core loads and stores as fast as it can, even from L1",
		}[e.Bound]
		if hot.Lanes == 1 && hot.Packed == 1 && hot.Scalar != cost.HoldsLoop {
			return fmt.Sprintf("%s, one element at a time: the loop is not vectorised, because %s.", busy, hot.Scalar)
		}
		return busy + ". Only fewer operations, narrower types or more threads can gain."
	case cost.Division:
		return "The divider is always busy. Multiplying by a reciprocal that is computed once is several times faster, and rounds differently."
	case cost.Calls:
		return "Most of the time is in the C library, which takes one number at a time."
	case cost.Branches:
		return "Branches are mispredicted, because data decides them or because inner loops are short and are entered often."
	case cost.TLB:
		return "It touches more pages than the TLB holds before it comes back to them. Tiles, or an order that follows the rows, touch fewer."
	case cost.Threads:
		return "Starting the threads takes longer than the work that they share. Share an outer loop, or none."
	}
	return p.trafficReason()
}

func (p *Prediction) trafficReason() string {
	const once = 2.5 // a read and a write of everything
	bytes := p.estimate.Bytes[p.estimate.Bound]
	moved := fmt.Sprintf("%s pass to and from %s", display.Bytes.Format(digits(bytes)), p.Bound)
	if bytes < once*p.Footprint {
		return moved + ", and the program cannot touch its data with much less. Only narrower types, or fusing it with what comes before or after, can gain."
	}
	return fmt.Sprintf("%s, for %s of data, so it fetches the same lines over and over. Reuse has to come sooner, as in tiles.", moved, display.Bytes.Format(digits(p.Footprint)))
}

func (p *Prediction) kernelReason(k *cost.Kernel) string {
	m := p.subject.machine
	worst := func(accesses []cost.Access, waste func(cost.Access) float64) cost.Access {
		return slices.MaxFunc(accesses, func(a, b cost.Access) int { return cmp.Compare(waste(a), waste(b)) })
	}
	switch p.estimate.Bound {
	case cost.Latency, cost.LastWave:
		const low = 0.4
		switch {
		case k.Waves < low:
			return fmt.Sprintf("Its %s blocks fill %.0f%% of the device, so too few warps are there to hide each other's waits. It needs more threads, each with less work.",
				display.Count.Format(k.Blocks), 100*k.Achieved)
		case p.estimate.Bound == cost.LastWave:
			return fmt.Sprintf("Its blocks fill the device %.2g times, and much of it is idle while the last ones end.", k.Waves)
		case k.Occupancy < low:
			return fmt.Sprintf("Occupancy is %.0f%%, limited by %s, which is too few warps to hide each other's waits.", 100*k.Occupancy, k.Limit)
		}
		return "Each warp waits for one result after another, and even all the warps together do not cover the waits. A thread needs more independent loads in flight."
	case cost.Shared:
		if bad := conflicting(k); len(bad) > 0 {
			a := worst(bad, func(a cost.Access) float64 { return a.Conflicts })
			return fmt.Sprintf("Threads want different words of one bank: %s on line %d takes %.2g passes a request.", p.textOf(a), a.Node.Pos.Line, a.Passes/a.Count)
		}
		return "Shared memory serves one request a cycle, and is always busy. A thread that computes several results can use each value that it loads more than once."
	case cost.Arithmetic, cost.Issue, cost.Doubles, cost.Special, cost.TensorCores:
		const wasteful = 0.3
		if k.Divergence > wasteful {
			return fmt.Sprintf("The units are full, but %.0f%% of the lanes are off, because the threads of a warp take different paths.", 100*k.Divergence)
		}
		return map[cost.Bound]string{
			cost.Arithmetic:  "The arithmetic units are full, so only fewer operations can gain.",
			cost.Issue:       "The schedulers issue as many instructions as they can, so only fewer instructions can gain, those for addresses and loops among them.",
			cost.Doubles:     "The units for doubles are full. Floats are faster, and a constant such as 0.5 without an f makes its expression a double.",
			cost.Special:     "The units for special functions and conversions are full.",
			cost.TensorCores: "The tensor cores are full.",
		}[p.estimate.Bound]
	case cost.Atomics:
		return "Atomics to the same few addresses are done one after another. Combine within a warp or a block first, and update memory once for it."
	case cost.Barriers:
		return "There is little work between one barrier and the next. Within a warp, shuffles need none."
	case cost.Constant:
		return "Constant memory gives a warp one address at a time, and its threads want several. Shared memory would serve them together."
	case cost.BlockStarts:
		return "The device cannot start blocks as fast as they end. Larger blocks, or more work for each thread, need fewer."
	case cost.Launch:
		return "Launching takes longer than the work. Only fusing it with other kernels can gain."
	}
	if bad := uncoalesced(k); len(bad) > 0 {
		var wasted, all float64
		for _, a := range k.Accesses {
			wasted, all = wasted+a.Sectors-a.Least, all+a.Sectors
		}
		if a := worst(bad, func(a cost.Access) float64 { return a.Sectors - a.Least }); wasted > all/3 {
			return fmt.Sprintf("Accesses are not coalesced: %s on line %d touches %.2g sectors a request, where %.2g would hold its data. "+
				"Threads with consecutive x should use consecutive addresses.", p.textOf(a), a.Node.Pos.Line, a.Sectors/a.Count, a.Least/a.Count)
		}
	}
	if p.Bound == m.LevelName(0) {
		return p.Bound + " serves one request a cycle, and is always busy. A thread that computes several results can use each value that it loads more than once."
	}
	return p.trafficReason()
}

func isKernel(p *ir.Program) bool { return p.Entry().Kernel }
