package cost

import (
	"math"

	"loopbook/internal/cost/flow"
)

// traceMemory finds what misses in the caches and in the TLB. A benchmark has just copied the data into place.
func (f *function) traceMemory(cold bool) {
	view := flow.View{Unit: f.line, Line: f.line, Coloured: true, Threads: f.threads, Before: 2 * truth(!cold)}
	for i, l := range f.levels[:len(f.levels)-1] {
		// Beyond L1, pages fall in sets at random and replacement resists scans, so there is no sharp edge.
		cache := flow.Cache{Size: l.size, Holds: 0.6, Loses: 1.5, Sharers: min(l.sharedBy, f.threads)}
		if i == 0 {
			cache.Holds, cache.Loses = 0.9, 1.2
		}
		view.Caches = append(view.Caches, cache)
	}
	f.caches = f.Traffic(view)
	if len(f.tlb) == 0 {
		return
	}
	last := f.tlb[len(f.tlb)-1]
	view.Unit, view.Line, view.Coloured = float64(last.Page), float64(last.Page), false
	view.Caches = []flow.Cache{{Size: float64(last.Entries) * view.Unit, Holds: 0.7, Loses: 1.3, Sharers: 1}}
	f.pages = f.Traffic(view)
}

// stridesIn returns how the accesses within a loop move in it.
func (f *function) stridesIn(loop *flow.Region) map[*flow.Access]flow.Stride {
	if f.moves[loop] == nil {
		var accesses []*flow.Access
		for _, a := range f.Accesses {
			if a.Node.Home.Within(loop) {
				accesses = append(accesses, a)
			}
		}
		f.moves[loop] = map[*flow.Access]flow.Stride{}
		for i, stride := range f.Strides(loop, accesses, f.line) {
			f.moves[loop][accesses[i]] = stride
		}
	}
	return f.moves[loop]
}

// pattern returns the shares of an access's lines that come at random, and at a long stride. The
// rest come in runs, which prefetchers follow after the first few lines. They follow several at once,
// so a short inner loop across rows does not hide that the loop around it goes along them.
func (f *function) pattern(a *flow.Access) (stray, strided float64) {
	const streams, toNotice = 32, 3
	run, scattered, across := 0.0, false, 1.0
	for loop := a.Node.Home.Loop; loop.Kind == flow.Loop && across <= streams; loop = loop.Outer() {
		stride := f.stridesIn(loop)[a]
		if run, scattered = max(run, stride.Run), scattered || stride.Scattered; math.Abs(stride.Bytes) > f.line || stride.Scattered {
			across *= loop.Trips()
		}
	}
	unforeseen := min(toNotice*f.line/max(run, f.line), 1)
	if scattered || run > f.line {
		return unforeseen, 0
	}
	return 0, unforeseen
}

// served returns how many of some misses, by cache, each level below L1 serves.
func (f *function) served(misses []float64, depth int) float64 {
	if depth == len(misses) {
		return misses[depth-1]
	}
	return max(misses[depth-1]-misses[depth], 0)
}

// countMisses returns the cycles that each level takes to serve a loop that issues that many operations.
func (b *body) countMisses(l ledger, issued float64) Times {
	const reorderBuffer = 4 // in windows
	cycles, unforeseen := Times{}, make([]float64, len(b.levels))
	for _, a := range b.accesses {
		for depth := 1; depth < len(b.levels) && b.caches[a] != nil; depth++ {
			stray, _ := b.pattern(a)
			unforeseen[depth] += stray * b.served(b.caches[a].Misses, depth)
		}
	}
	for _, a := range b.accesses {
		t := b.caches[a]
		if t == nil {
			continue
		}
		stray, strided := b.pattern(a)
		b.estimate.Footprint += t.Footprint * b.line
		b.estimate.Bytes[Bound(b.levels[0].name)] += a.Count * float64(a.Size)
		for depth := 1; depth < len(b.levels); depth++ {
			from, streamed := b.levels[depth], b.line/b.levels[depth].bandwidth
			// Only the misses that the core has in view together can overlap.
			inView := max(reorderBuffer*b.Window*unforeseen[depth]/max(issued, 1), 1)
			each := stray*max(from.stray, from.latency/inView*truth(b.strides[a].Scattered)) + strided*from.strided + (1-stray-strided)*streamed
			eachWritten := b.WriteBack * max(streamed, each/2)
			if sets := b.strides[a].Colours; math.Abs(b.strides[a].Bytes) > b.line {
				const storesSpread = 0.7 // more sets relieve stores less than loads
				each = max(each, (b.CrowdedNear+(b.CrowdedFar-b.CrowdedNear)*truth(depth > 1))/sets+b.levels[1].strided*(1-1/sets))
				eachWritten = max(eachWritten, b.CrowdedStore/math.Pow(sets, storesSpread)-each)
			}
			time := b.served(t.Misses, depth)*each + b.served(t.Dirtied, depth)*eachWritten
			cycles[Bound(from.name)] += time
			l.charge(Bound(from.name), a.Node.Pos, time)
			b.estimate.Bytes[Bound(from.name)] += (t.Misses[depth-1] + t.Dirtied[depth-1]) * b.line
		}
		if pages := b.pages[a]; pages != nil { // a stream's walks are in its bandwidth
			time := pages.Misses[0] * b.PageWalk * min(2*(stray+strided), 1)
			cycles[TLB] += time
			l.charge(TLB, a.Node.Pos, time)
		}
	}
	return cycles
}

// bytesInMemory returns what a loop moves in memory.
func (b *body) bytesInMemory() (bytes float64) {
	for _, a := range b.accesses {
		if t := b.caches[a]; t != nil && len(t.Misses) > 0 {
			last := len(t.Misses) - 1
			bytes += (t.Misses[last] + b.WriteBack*t.Dirtied[last]) * b.line
		}
	}
	return bytes
}

// loadLatency returns what a load takes when its address comes late, so that nothing fetches it ahead.
func (f *function) loadLatency(a *flow.Access) float64 {
	cycles, t := f.levels[0].latency, f.caches[a]
	for depth := 1; t != nil && depth < len(f.levels); depth++ {
		cycles += f.served(t.Misses, depth) / a.Count * (f.levels[depth].latency - f.levels[0].latency)
	}
	return cycles
}
