package flow

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/gpumem"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A Walk is what one warp, or on a CPU the whole program, was estimated to run.
type Walk struct {
	// Runs and Entries are by the ID of a region.
	Runs, Entries []float32
	Warp          int
	// Special says that it stands for no other warp.
	Special bool
}

// Launched is a launch that a walk came to.
type Launched struct {
	*Node
	// Values are the number of blocks and then the kernel's arguments, as memory would hold them.
	Values [][]byte
	Device int64
	// Times is how many launches it stands for.
	Times float64
}

type walker struct {
	*Graph
	ctx   context.Context
	width int
	// A node's values hold while its stamp is the epoch of its loop.
	values         [][]uint64
	stamps, epochs []int
	clock          int

	number int // of the walk
	block  uint64
	warp   int
	device int64
	active uint64
	walk   Walk
	visits map[int]int // by the ID of a loop
	stored map[uint64]uint64
	pools  map[*Array][]uint64
	// stepped is the product of the iterations that the loops around are taking one by one.
	stepped int
	// effort counts the lanes computed. It stands for time, so that results are the same on any computer.
	effort, budget int
}

// Sample fills in the counts of the regions and the accesses. A quick one takes fewer walks.
func (g *Graph) Sample(ctx context.Context, quick bool) (err error) {
	defer diag.Recover(&err, "")
	const goodEnough, searching = 0.015, 256
	most, batch := 4096, (31/g.target.Warps()+1)*g.target.Warps()
	w := &walker{
		Graph: g, ctx: ctx, width: max(g.target.Warp, 1), budget: 40 << 20, pools: map[*Array][]uint64{}, stored: map[uint64]uint64{},
		visits: map[int]int{},
		values: make([][]uint64, len(g.Nodes)), stamps: make([]int, len(g.Nodes)), epochs: make([]int, len(g.Regions)),
	}
	if quick {
		most, w.budget = searching, w.budget/8
	}
	var sum, squares float64
	for done := false; !done; {
		work := w.takeWalk(uint64(position(w.number, blockAxis)*g.target.Blocks()), w.number%g.target.Warps())
		sum, squares = sum+work, squares+work*work
		n := float64(w.number)
		g.Error = math.Sqrt(max(squares*n/max(sum*sum, 1)-1, 0) / n)
		if w.number%g.target.Warps() == 0 && w.effort > w.budget || w.effort > 3*w.budget || ctx.Err() != nil {
			done = true
		} else if w.number%batch == 0 {
			done = w.number >= most || g.Error < goodEnough && (w.number >= searching || g.Error < 1e-6 && !g.unreached() && !w.irregular())
		}
	}
	w.finish()
	return context.Cause(ctx)
}

func (g *Graph) unreached() bool {
	return slices.ContainsFunc(g.Regions, func(r *Region) bool { return r.Runs == 0 })
}

// finish makes the walks stand for the grid. Code that none came to may be the first or the last
// block's alone, so those two are then walked for themselves.
func (w *walker) finish() {
	blocks := w.target.Blocks()
	var ends []float64
	if blocks > 2 && w.unreached() && w.effort < 2*w.budget {
		ends = []float64{0, blocks - 1}
	}
	w.scale((blocks - float64(len(ends))) * float64(w.target.Warps()) / float64(w.number))
	for _, block := range ends {
		for warp := 0; warp < w.target.Warps() && w.effort < 3*w.budget; warp++ {
			w.takeWalk(uint64(block), warp)
			w.Walks[len(w.Walks)-1].Special = true
		}
	}
}

// irregular reports whether data decides addresses, whose range then takes more walks to find.
func (g *Graph) irregular() bool {
	return slices.ContainsFunc(g.Accesses, func(a *Access) bool { return a.Node.Args[0].Data })
}

func (g *Graph) scale(by float64) {
	for _, r := range g.Regions {
		r.Runs, r.Lanes, r.Entries = r.Runs*by, r.Lanes*by, r.Entries*by
	}
	for _, a := range g.Accesses {
		for _, sum := range []*float64{&a.Count, &a.Sectors, &a.Lines, &a.Least, &a.Passes, &a.Conflicts, &a.Addresses, &a.Turns, &a.Threads} {
			*sum *= by
		}
	}
	for i := range g.Launches {
		g.Launches[i].Times *= by
	}
}

// position returns how far through an axis a walk is, from 0 to 1. Successive walks step by an
// irrational amount, which covers the axes more evenly than chance would. A little chance on top
// keeps the steps from falling in with a period of the program's, such as i % 2.
func position(walk, axis int) float64 {
	primes := [...]float64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43}
	jitter := float64(scramble(uint64(walk<<8|axis))>>11) / (1 << 53) / 16
	_, fraction := math.Modf(0.5 + jitter + float64(walk)*math.Sqrt(primes[axis%len(primes)]))
	return fraction
}

// takeWalk returns the operations that it stands for.
func (w *walker) takeWalk(block uint64, warp int) (work float64) {
	w.block, w.warp = block, warp
	w.walk = Walk{Runs: make([]float32, len(w.Regions)), Entries: make([]float32, len(w.Regions)), Warp: w.warp}
	w.active, w.stepped, w.device = 1<<min(w.width, w.target.Threads()-w.warp*w.width)-1, 1, 0
	w.effort += len(w.Regions)
	clear(w.stored)
	clear(w.visits)
	w.tick(w.Root)
	w.run(w.Root, 1)
	w.number, w.Walks = w.number+1, append(w.Walks, w.walk)
	for _, r := range w.Regions {
		work += float64(w.walk.Runs[r.ID]) * float64(len(r.Nodes))
	}
	return work
}

func (w *walker) tick(loop *Region) {
	w.clock++
	w.epochs[loop.ID] = w.clock
}

// run walks a region once, for the active lanes, in place of weight times.
func (w *walker) run(r *Region, weight float64) {
	active, effects := w.active, r.effects
	r.Runs, r.Lanes = r.Runs+weight, r.Lanes+weight*float64(bits.OnesCount64(active))
	w.walk.Runs[r.ID] += float32(weight)
	for _, child := range r.Children {
		for ; len(effects) > 0 && effects[0].ID < child.Order; effects = effects[1:] {
			w.perform(effects[0], weight)
		}
		if w.active = w.where(w.value(child.Cond)); child.Kind == Loop {
			w.loop(child, weight)
		} else if w.active != 0 {
			w.run(child, weight)
		}
		w.active = active
	}
	for _, n := range effects {
		w.perform(n, weight)
	}
	for _, a := range r.accesses {
		w.request(a, weight)
	}
}

func (w *walker) perform(n *Node, weight float64) {
	const pooled = 256
	switch {
	case n.Op == Store:
		addresses, values, array := w.value(n.Args[0]), w.value(n.Args[1]), n.Access.Array
		for rest := w.active; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros64(rest)
			w.stored[addresses[lane]] = values[lane]
			w.pools[array] = append(w.pools[array][max(len(w.pools[array])-pooled, 0):], values[lane])
		}
		w.effort += 8 * w.width
	case n.Kernel == nil:
		w.device = int64(w.value(n.Args[0])[0])
	default:
		launch := Launched{Node: n, Device: w.device, Times: weight}
		for _, arg := range n.Args {
			launch.Values = append(launch.Values, scalar.Bytes(arg.T, w.value(arg)[0]))
		}
		w.Launches = append(w.Launches, launch)
	}
}

// request sorts the addresses of the active lanes.
func (w *walker) request(a *Access, weight float64) {
	addresses := w.value(a.Node.Args[0])
	a.Count, a.Threads = a.Count+weight, a.Threads+weight*float64(bits.OnesCount64(w.active))
	if w.target.Warp == 0 {
		return
	}
	w.effort += 4 * w.width
	var offsets, room [64]int64
	sorted := room[:0]
	for rest := w.active; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest)
		offsets[lane] = int64(addresses[lane]) + a.start
		sorted = append(sorted, offsets[lane])
	}
	slices.Sort(sorted)
	turns := turnsOf(sorted, int64(w.target.Sector))
	sorted = slices.Compact(sorted)
	a.Addresses, a.Turns = a.Addresses+weight*float64(len(sorted)), a.Turns+weight*float64(turns)
	switch a.Array.Space {
	case ir.Local:
		passes, least := gpumem.Passes(offsets[:], w.active, min(a.Size, gpumem.Widest), w.target.Banks, a.Node.Op == Atomic)
		a.Passes, a.Conflicts = a.Passes+weight*float64(passes), a.Conflicts+weight*float64(passes-least)
	case ir.Global:
		a.Sectors += weight * unitsOf(sorted, a.Size, int64(w.target.Sector))
		a.Lines += weight * unitsOf(sorted, a.Size, int64(w.target.Line))
		a.Least += weight * math.Ceil(float64(len(sorted))*float64(a.Size)/float64(w.target.Sector))
		// L1 has banks too, and a line's words lie in them as those of shared memory do.
		passes, _ := gpumem.Passes(offsets[:], w.active, min(a.Size, gpumem.Widest), w.target.Banks, false)
		a.Passes += weight * float64(passes)
	}
}

// turnsOf sums over sectors how many of the sorted offsets are the sector's most wanted one.
func turnsOf(sorted []int64, sector int64) (turns int) {
	streak, most := 0, 0
	for i, offset := range sorted {
		if i > 0 && offset/sector != sorted[i-1]/sector {
			most = 0
		}
		if streak++; i > 0 && offset != sorted[i-1] {
			streak = 1
		}
		if streak > most {
			turns, most = turns+1, streak
		}
	}
	return turns
}

// unitsOf counts the aligned units that hold size bytes at each of the sorted offsets.
func unitsOf(sorted []int64, size, unit int64) float64 {
	count, next := int64(0), int64(math.MinInt64)
	for _, offset := range sorted {
		last := (offset + size - 1) / unit
		count, next = count+last+1-max(offset/unit, next), last+1
	}
	return float64(count)
}

// Imbalance returns how far the work in one half of a loop's iterations exceeds the mean, from 0 to 1,
// doubled so that a triangle has about 1.
func (g *Graph) Imbalance(loop *Region) float64 {
	var work, walks [2]float64
	for number, walk := range g.Walks {
		half := int(2 * position(number, loop.axis()))
		walks[half]++
		for _, r := range g.Regions {
			if r.Within(loop) {
				work[half] += float64(walk.Runs[r.ID]) * float64(len(r.Nodes))
			}
		}
	}
	first, second := work[0]/max(walks[0], 1), work[1]/max(walks[1], 1)
	return min(2*math.Abs(first-second)/max(first+second, 1), 1)
}
