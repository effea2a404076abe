package flow

import (
	"math"
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// Misses follow from footprints, as in Denning's theory of working sets. If a cache can hold all that
// a window of iterations touches, then an access misses only on what each further iteration adds to
// that window. So for each access we widen the window, loop by loop from the inside out, and see its
// misses fall from one for each run to one for each unit of its array. Each fall is reuse that a
// cache only gets if it holds the window's footprint, in the sets that the access falls in.

// A Cache is one level, as [Graph.Traffic] sees it.
type Cache struct {
	Size float64
	// Nothing misses while a footprint is under Holds times the size, and all does above Loses times.
	Holds, Loses float64
	// Sharers is how many of the threads use one copy.
	Sharers float64
}

// A View is a hierarchy of caches that have one size of line.
type View struct {
	// Unit is the bytes that a miss fetches, and Line those that it takes room for.
	Unit, Line float64
	Caches     []Cache
	// Coloured says that the low bits of an address choose its set, so that strides can conflict.
	Coloured bool
	// Before is how many times the program's own footprint has passed through the caches since its data
	// was last touched. It is 0 if the caches start empty.
	Before float64
	// Threads share the iterations of each parallel loop.
	Threads float64
	// On a GPU a cache serves Blocks blocks in all, Together at a time, whose numbers are Apart.
	Blocks, Together, Apart float64
	// Burst, if it is not nil, gives the iterations of a loop whose accesses nothing comes between.
	Burst func(loop *Region) float64
}

// Traffic is what one access moves, in units, over the whole run.
type Traffic struct {
	// Misses and Dirtied are by cache: the units that it fetches, and that it has to write back.
	Misses, Dirtied []float64
	// Distinct would miss if only the accesses of one iteration shared their units, and Footprint if
	// nothing were ever evicted.
	Distinct, Footprint float64
}

// A footprint is what a scope touches.
type footprint struct {
	// first has the units that each access is the first to touch, and written those that it is the first to write.
	first, written map[*Access]float64
	// bytes are held in all. crowding is how much fuller than the average each access's sets are.
	bytes    float64
	crowding map[*Access]float64
}

type tracer struct {
	*Graph
	View
	inside     map[*Region][]*Access
	footprints map[window]*footprint
}

type window struct {
	loop       *Region
	iterations float64
}

// Traffic returns what each access that goes through the caches moves.
func (g *Graph) Traffic(view View) map[*Access]*Traffic {
	view.Blocks, view.Together, view.Threads = max(view.Blocks, 1), max(view.Together, 1), max(view.Threads, 1)
	t := tracer{Graph: g, View: view, inside: map[*Region][]*Access{}, footprints: map[window]*footprint{}}
	for _, a := range g.Accesses {
		for loop := a.Node.Home.Loop; loop != nil && a.Count > 0 && (g.target.Warp == 0 || a.Array.Space == ir.Global); loop = loop.Outer() {
			t.inside[loop] = append(t.inside[loop], a)
		}
	}
	traffic := map[*Access]*Traffic{}
	for _, a := range t.inside[g.Root] {
		traffic[a] = t.trace(a)
	}
	return traffic
}

// trips returns the iterations of a loop. Those of the root are the batches of blocks.
func (t *tracer) trips(loop *Region) float64 {
	if loop.Kind == Root {
		return max(t.Blocks/t.Together, 1)
	}
	return loop.Trips()
}

// runs returns how often all the threads that share a cache come to a loop.
func (t *tracer) runs(loop *Region) float64 {
	if loop.Kind == Root {
		return t.target.Blocks() / t.Blocks
	}
	return max(loop.Entries/float64(t.target.Warps())/t.Together, min(loop.Entries, 1))
}

func (t *tracer) trace(a *Access) *Traffic {
	traffic := &Traffic{Misses: make([]float64, len(t.Caches)), Dirtied: make([]float64, len(t.Caches))}
	misses, dirtied := t.touches(a, t.Unit), 0.0
	if a.Writes() {
		dirtied = misses
	}
	parallel := a.Node.Home.Parallel()
	// fall charges what a wider window saves to the caches that cannot hold bytes.
	fall := func(fewer, fewerDirtied, bytes float64, loop *Region) (hopeless bool) {
		fewer, fewerDirtied, hopeless = min(fewer, misses), min(fewerDirtied, dirtied), true
		for i, cache := range t.Caches {
			held := bytes
			if parallel != nil && loop.Within(parallel) {
				held *= cache.Sharers
			} else if parallel != nil {
				held *= cache.Sharers / t.Threads
			}
			lost := min(max((held/cache.Size-cache.Holds)/(cache.Loses-cache.Holds), 0), 1)
			traffic.Misses[i] += lost * (misses - fewer)
			traffic.Dirtied[i] += lost * (dirtied - fewerDirtied)
			hopeless = hopeless && lost == 1
		}
		misses, dirtied = fewer, fewerDirtied
		return hopeless
	}
	var last *footprint
	for loop := a.Node.Home.Loop; loop != nil; loop = loop.Outer() {
		trips, runs := t.trips(loop), t.runs(loop)
		last = t.footprint(loop, 1)
		hopeless := fall(last.first[a]*runs*trips, last.written[a]*runs*trips, last.bytes*last.crowding[a], loop)
		if loop == a.Node.Home.Loop {
			traffic.Distinct = misses
			if t.Burst != nil && loop.Kind == Loop && !a.Node.Args[0].Data {
				burst := t.Burst(loop)
				own := min(t.footprint(loop, burst).first[a]/burst/max(last.first[a], 1), 1)
				traffic.Misses[0] *= own
				misses *= own
			}
		}
		for size := 1.0; size < trips; {
			wider := min(2*size, trips)
			if hopeless || len(t.inside[loop])*int(min(size, 64)) > 1<<13 { // the windows between change nothing, or cost too much
				wider = min(max(8*size, trips*float64(scalar.Bool(hopeless))), trips)
			}
			next, rest := t.footprint(loop, wider), (trips-size)/(wider-size)
			whole := func(now, then float64) float64 { return runs * (now + rest*max(then-now, 0)) }
			bytes := last.bytes * last.crowding[a]
			if size > 1 { // the reuse is from anywhere between the two windows
				bytes = math.Sqrt(bytes * next.bytes * next.crowding[a])
			}
			hopeless = fall(whole(last.first[a], next.first[a]), whole(last.written[a], next.written[a]), bytes, loop)
			size, last = wider, next
		}
	}
	traffic.Footprint = misses
	if t.Before > 0 {
		fall(0, 0, t.Before*last.bytes, t.Root)
	} else {
		fall(0, 0, math.Inf(1), t.Root)
	}
	return traffic
}

// Parallel returns the outermost loop around r whose iterations threads share, or nil.
func (r *Region) Parallel() (loop *Region) {
	for ; r != nil; r = r.Parent {
		if r.Kind == Loop && r.Source.Parallel {
			loop = r
		}
	}
	return loop
}

func (t *tracer) footprint(loop *Region, iterations float64) *footprint {
	key := window{loop, iterations}
	if f := t.footprints[key]; f != nil {
		return f
	}
	s := &scope{Graph: t.Graph, loop: loop, window: iterations, blocks: dim{axis: blockAxis, stride: t.Apart, count: t.Together, sparse: t.Apart > 1}, sets: map[*Node]set{}}
	if loop.Kind == Root {
		s.blocks.count *= iterations
	}
	accesses, share := t.inside[loop], iterations/t.trips(loop)/t.runs(loop)
	f := &footprint{crowding: map[*Access]float64{}}
	var shapes []shape
	f.first, f.written, shapes = s.cover(accesses, t.Unit, share)
	held := f.first
	if t.Line != t.Unit {
		held, _, _ = s.cover(accesses, t.Line, share)
	}
	var load [colours]float64
	masks := make([]uint64, len(accesses))
	for i, a := range accesses {
		f.bytes += held[a] * t.Line
		if masks[i] = 1<<colours - 1; t.Coloured {
			masks[i] = shapes[i].paint()
		}
		for rest := masks[i]; rest != 0; rest &= rest - 1 {
			load[bits.TrailingZeros64(rest)] += held[a] * t.Line / float64(bits.OnesCount64(masks[i]))
		}
	}
	for i, a := range accesses {
		for rest := masks[i]; rest != 0; rest &= rest - 1 {
			f.crowding[a] += load[bits.TrailingZeros64(rest)] * colours / float64(bits.OnesCount64(masks[i])) / max(f.bytes, 1)
		}
	}
	t.footprints[key] = f
	return f
}

// clipped returns the share of a loop's range that the bounds in the conditions around a region leave, as j < i does.
func clipped(r *Region) float64 {
	share := 1.0
	for ; r.Kind == Arm; r = r.Parent {
		bounds := !slices.ContainsFunc(conjuncts(nil, r.Cond), func(test *Node) bool { return !test.Sub.IsOrdering() })
		if bounds && !r.Cond.Data && !r.Cond.Invariant(r.Loop) {
			share *= r.Lanes / r.Parent.Lanes
		}
	}
	return share
}

// touches returns the units that all the runs of an access ask for.
func (g *Graph) touches(a *Access, unit float64) float64 {
	if g.target.Warp == 0 {
		return a.Count
	}
	return min(a.Sectors, a.Lines*max(float64(g.target.Line)/unit, 1))
}

// cover returns the units that each access is the first to touch and to write. The scope holds that
// share of all their runs, which limits an access that is under a condition.
func (s *scope) cover(accesses []*Access, unit, share float64) (first, written map[*Access]float64, shapes []shape) {
	const lookBack = 48
	first, written, shapes = make(map[*Access]float64, len(accesses)), map[*Access]float64{}, make([]shape, len(accesses))
	earlier, taken := map[*Array][]int{}, make([]float64, len(accesses))
	for i, a := range accesses {
		offsets := s.spread(a.Node.Args[0])
		offsets.base += float64(a.start)
		shapes[i] = shapeOf(offsets, float64(a.Size), unit)
		units := min(shapes[i].units*clipped(a.Node.Home), s.touches(a, unit)*share)
		taken[i] = units / shapes[i].units
		var byAny, byStore float64
		before := earlier[a.Array]
		for _, j := range before[max(len(before)-lookBack, 0):] {
			common := shapes[i].shared(&shapes[j])
			if accesses[j].Node.Home != a.Node.Home {
				common *= taken[j]
			}
			if byAny = max(byAny, common); accesses[j].Writes() {
				byStore = max(byStore, common)
			}
		}
		if first[a], earlier[a.Array] = units*(1-byAny), append(before, i); a.Writes() {
			written[a] = units * (1 - byStore)
		}
	}
	return first, written, shapes
}

// Covers returns how many units an access touches in all, in that many blocks.
func (g *Graph) Covers(a *Access, unit, blocks float64) float64 {
	s := &scope{Graph: g, loop: g.Root, window: 1, blocks: dim{axis: blockAxis, stride: 1, count: blocks}, sets: map[*Node]set{}}
	return shapeOf(s.spread(a.Node.Args[0]), float64(a.Size), unit).units
}

// A Stride says how an access moves through memory.
type Stride struct {
	// Bytes is from one iteration of a loop to the next, and Start where it is in the first.
	Bytes, Start float64
	// Run is the bytes that it covers without a gap as wide as a line, in all of the loop.
	Run float64
	// Colours is how many of the groups of sets it falls in, of 64.
	Colours float64
	// Aligned says that it starts at a multiple of a line.
	Aligned bool
	// Scattered says that it has no stride.
	Scattered bool
}

// Strides returns how the accesses of a loop move in it. A GPU's threads are left out.
func (g *Graph) Strides(loop *Region, accesses []*Access, line float64) []Stride {
	s := &scope{Graph: g, loop: loop, window: max(loop.Trips(), 2), blocks: dim{axis: blockAxis, count: 1}, sets: map[*Node]set{}}
	strides := make([]Stride, len(accesses))
	for i, a := range accesses {
		offsets := s.spread(a.Node.Args[0])
		shape := shapeOf(offsets, float64(a.Size), line)
		strides[i] = Stride{Start: offsets.base, Run: shape.chunk, Scattered: shape.scattered, Colours: float64(bits.OnesCount64(shape.paint()))}
		grid := gcd(line, offsets.base)
		for _, d := range offsets.dims {
			if d.count == 1 && !d.whole {
				grid = gcd(grid, d.stride)
			}
			if strides[i].Aligned = grid == line; d.axis == loop.axis() || d.axis > blockAxis+maxDepth && !d.scattered {
				strides[i].Bytes += d.stride * (d.count - 1) / (s.window - 1)
			}
		}
	}
	return strides
}
