package auto

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/step"
)

// The shape of a register block. Four by four needs one load for every two multiply-adds, whatever
// the width of the vectors, and eight chains hide the latency of an addition.
const (
	blockSide = 4
	chains    = 8
	// maxBlockAccesses bounds the accesses in an unrolled body, and so the compiler's time.
	maxBlockAccesses = 128
)

// axis is one loop of a band, with how the band's deepest statements behave along it.
type axis struct {
	name     string
	walk     walk
	trips    int
	parallel bool // as the innermost loop
}

// kernel is a band that is being improved.
type kernel struct {
	*planner
	group
	core []*poly.Stmt // the deepest statements, which take nearly all the time
	axes []*axis
	// lastTile names the innermost loop over tiles, if the band is tiled already.
	lastTile string
}

func sameBody(stmts []*poly.Stmt, like *poly.Stmt) []*poly.Stmt {
	return slices.DeleteFunc(slices.Clone(stmts), func(s *poly.Stmt) bool { return !slices.Equal(s.Counters, like.Counters) })
}

func countAccesses(stmts []*poly.Stmt) int {
	n := 0
	for _, stmt := range stmts {
		n += len(stmt.Accesses)
	}
	return n
}

func (p *planner) improveBand(g group) bool {
	k := p.newKernel(g)
	if isTimeLoop(subset(p.schedule().Scop, g.stmts), g.depth) {
		return k.improveStencil()
	}
	return p.attempt(func() bool { return p.improveProductBand(g) }) || p.attempt(k.transpose) || k.improve()
}

// transpose jams a band that walks some arrays along their rows and others down their columns, and
// reuses neither. Each line that a column meets is then used at once, and the rows still stream.
func (k *kernel) transpose() bool {
	inner := k.axes[len(k.axes)-1]
	across := slices.IndexFunc(k.axes, func(a *axis) bool {
		for access, moves := range inner.walk {
			if moves == strided && a.walk[access] != contiguous || len(access.Subscripts) > 1 && slices.ContainsFunc(k.axes, func(b *axis) bool { return b.walk[access] == still }) {
				return false
			}
		}
		return a.walk.count(strided) > 0 && a.trips >= chains
	})
	return across >= 0 && inner.walk.count(strided) > 0 && inner.walk.count(contiguous) > 0 && inner.parallel && len(k.core) == len(k.stmts) &&
		!k.hasPrivates() && countAccesses(k.core)*chains <= maxBlockAccesses &&
		k.require(k.extent(k.core[0], k.axes[across].name), chains) && k.requireLong(k.core[0], inner.name) &&
		k.tryOn(k.stmts, step.UnrollJam(chains, k.axes[across].name)) && k.separable(k.stmts)
}

func deepestOf(stmts []*poly.Stmt) []*poly.Stmt {
	deepest := slices.MaxFunc(stmts, func(a, b *poly.Stmt) int { return len(a.Counters) - len(b.Counters) })
	return slices.DeleteFunc(slices.Clone(stmts), func(s *poly.Stmt) bool { return len(s.Counters) < len(deepest.Counters) })
}

func (p *planner) newKernel(g group) *kernel {
	k := &kernel{planner: p, group: g, core: deepestOf(g.stmts)}
	for depth := g.depth; depth < len(p.nest(k.core[0]).Loops); depth++ {
		k.axes = append(k.axes, k.axisAt(depth))
	}
	return k
}

// improve tries each loop as the innermost, the most promising first.
func (k *kernel) improve() bool {
	candidates := reversed(k.axes) // a tie goes to the loop that is further in already
	slices.SortStableFunc(candidates, k.byCost)
	for _, inner := range candidates {
		gained := false
		if k.attempt(func() (ok bool) {
			gained, ok = k.arrange(inner)
			return ok
		}) {
			return gained
		}
	}
	return false
}

func (k *kernel) axisAt(depth int) *axis {
	s, first := k.schedule(), k.nest(k.core[0])
	a := &axis{name: first.Loops[depth].Name, walk: walk{}, trips: tripCount(s.Scop, first, depth), parallel: true}
	if slices.ContainsFunc(k.thin, func(c *poly.Counter) bool { return first.Loops[depth].Value.Equal(poly.Name(c.Name)) }) {
		a.trips = 1
	}
	for _, stmt := range k.core {
		for access, moves := range walkOf(s, k.nest(stmt), depth) {
			a.walk[access] = moves
		}
		body := (&poly.Schedule{Scop: s.Scop, Nests: k.nests(sameBody(k.core, stmt))}).Clone()
		for i := range body.Nests {
			nest := &body.Nests[i]
			nest.Loops = append(slices.Delete(slices.Clone(nest.Loops), depth, depth+1), nest.Loops[depth])
			nest.Shared = len(nest.Loops)
		}
		a.parallel = a.parallel && body.IsParallel(0, len(first.Loops)-1)
	}
	return a
}

// cost estimates the cycles of one instance of the core, with a loop innermost and data that fills no cache.
func (k *kernel) cost(a *axis) float64 {
	const huge, farApart, usualTrips = 1 << 40, 1 << 12, 256
	cpu, size, near := k.target.CPU, float64(k.elementSize()), float64(k.target.L2/2)
	lanes, cycles := float64(cpu.Lanes(k.elementSize())), cpu.LoopStart/float64(min(a.trips, usualTrips))
	for access, moves := range a.walk {
		switch {
		case moves != strided:
		case k.isPackable(access, a):
			cycles += cpu.Walk(size, size, near)
		case access.Write:
			lanes, cycles = 1, cycles+cpu.Walk(farApart, size, huge)*(1+cpu.WriteBack)
		default:
			lanes, cycles = 1, cycles+cpu.Walk(farApart, size, huge)
		}
	}
	if cycles += cpu.Arithmetic(float64(len(a.walk)), lanes); !a.parallel {
		cycles += cpu.AddLatency
	}
	return math.Round(cycles*usualTrips) / usualTrips // so that the order of the additions decides no tie
}

// byCost ranks loops as the innermost one. A very short one comes last, since it fills no vector.
func (k *kernel) byCost(a, b *axis) int {
	return cmp.Or(truth(a.trips <= 2*shortLoop)-truth(b.trips <= 2*shortLoop), cmp.Compare(k.cost(a), k.cost(b)))
}

// isPackable reports whether a copy of what an access reads along inner would be read many times.
func (k *kernel) isPackable(access *poly.Access, inner *axis) bool {
	return !access.Write && !access.Conditional && len(access.Subscripts) > 0 && inner.parallel &&
		slices.ContainsFunc(k.axes, func(a *axis) bool { return a != inner && a.walk[access] == still && a.trips > 4*blockSide })
}

// reuses reports whether something that moves along inner stands still along a, among the writes or the reads.
func (a *axis) reuses(inner *axis, write bool) bool {
	for access, moves := range a.walk {
		if moves == still && inner.walk[access] != still && access.Write == write {
			return true
		}
	}
	return false
}

func names(axes []*axis) []string {
	list := make([]string, len(axes))
	for i, a := range axes {
		list[i] = a.name
	}
	return list
}

// arrange makes inner the innermost loop and tiles, packs and jams around it. It fails if that is
// illegal, and says whether it is any better than the source.
func (k *kernel) arrange(inner *axis) (gained, ok bool) {
	outer := slices.DeleteFunc(slices.Clone(k.axes), func(a *axis) bool { return a == inner })
	slices.SortStableFunc(outer, k.sumsLast) // what is written stays in the cache
	var packs []*poly.Access
	misses := false
	for _, stmt := range k.core {
		for _, access := range references(stmt) {
			if inner.walk[access] == strided && k.isPackable(access, inner) {
				packs = append(packs, access)
			} else if inner.walk[access] == strided && access.Subscripts != nil {
				misses = true
			}
		}
	}
	if len(packs) > 0 && len(outer) > 2 { // loops that are not tiled must be outside the packs
		block := k.blockAxes(outer, inner)
		slices.SortStableFunc(outer, func(a, b *axis) int { return truth(slices.Contains(block, a)) - truth(slices.Contains(block, b)) })
	}
	order := append(slices.Clone(outer), inner)
	if !slices.Equal(order, k.axes) && !k.tryOn(k.stmts, step.Reorder(names(order)...)) {
		return false, false
	}
	contraction := len(k.axes) > 2 && slices.ContainsFunc(outer, func(a *axis) bool { return a.reuses(inner, false) })
	lastTile := k.lastTile
	if k.lastTile != "" {
		contraction = false
	} else if contraction || misses || len(packs) > 0 || k.hasPrivates() {
		lastTile = k.tile(order, misses)
	}
	if lastTile == "" && k.hasPrivates() && !slices.Equal(order, k.axes) {
		return false, false
	}
	body := k.stmts
	if len(k.core) < len(k.stmts) && (lastTile != "" || !k.hasPrivates()) && k.tryOn(k.core, step.Distribute(order[0].name)) {
		body = k.core
	}
	for _, access := range packs {
		if lastTile == "" || !k.tryOn(k.holders(access), step.Pack(ir.Text(access.Place), lastTile)) {
			return false, false
		}
	}
	if len(packs) > 0 && codegen.CheckPacks(k.alone(body)) != nil {
		return false, false
	}
	if (inner.parallel || k.thin != nil) && !k.requireLong(k.core[0], inner.name) {
		return false, false
	}
	for _, a := range outer {
		if slices.ContainsFunc(packs, func(pack *poly.Access) bool { return a.walk[pack] == still }) && a.trips > 4*blockSide {
			k.require(k.extent(k.core[0], a.name), leastLoop)
		}
	}
	jammed := !k.target.Modest && k.attempt(func() bool { return k.jam(body, outer, inner) && k.separable(body) })
	if !jammed && inner.parallel {
		k.tryOn(k.core, step.Independent(inner.name))
	}
	return jammed || lastTile != "" && (contraction || misses) || k.beatsSource(inner), true
}

// beatsSource reports whether a loop is clearly better innermost than the source's.
func (k *kernel) beatsSource(inner *axis) bool {
	const clearly = 0.8
	counters := k.core[0].Counters
	return slices.ContainsFunc(k.axes, func(a *axis) bool {
		return a.name == counters[len(counters)-1].Name && k.byCost(inner, a) < 0 && (a.trips <= 2*shortLoop || k.cost(inner) < clearly*k.cost(a))
	})
}

func (k *kernel) holders(access *poly.Access) []*poly.Stmt {
	return slices.DeleteFunc(slices.Clone(k.core), func(s *poly.Stmt) bool { return !slices.Contains(s.Accesses, access) })
}

// hasPrivates reports whether a private scalar lives across some of the band's loops.
func (k *kernel) hasPrivates() bool {
	return k.form != cells && slices.ContainsFunc(k.axes, k.carriesPrivate)
}

func (k *kernel) carriesPrivate(a *axis) bool {
	for access, moves := range a.walk {
		if access.Array.Private > k.depth && moves == still {
			return true
		}
	}
	return false
}

// elementSize returns the bytes in the largest element that the core accesses.
func (k *kernel) elementSize() int {
	size := 1
	for access := range k.axes[0].walk {
		size = max(size, int(access.Place.Type().Size()))
	}
	return size
}

// powerOfTwo rounds n down to a power of two between least and greatest.
func powerOfTwo(n, least, greatest int) int {
	return 1 << (bits.Len(uint(min(max(n, least), greatest))) - 1)
}

// tileSides returns the length of a tile's innermost loop and of its others. The rows of a register
// block stay in L1 while the innermost loop runs, and the operand that is reused from block to
// block stays in L2.
func (t Target) tileSides(elementSize int) (row, side int) {
	row = powerOfTwo(t.L1/(4*blockSide*elementSize), 64, 256)
	return row, powerOfTwo(t.L2/(4*row*elementSize), 16, 64)
}

// tile tiles as many of the loops as is legal and useful, and returns the innermost loop over tiles, if any.
func (k *kernel) tile(order []*axis, transposes bool) string {
	inner, size := order[len(order)-1], k.elementSize()
	row, side := k.target.tileSides(size)
	if transposes {
		row, side = 32, 32
	} else if k.thin != nil && inner.parallel { // the operand is read about once, so its rows should stream whole
		row, side = 8*row, chains
	}
	// A private scalar needs one tile of copies only if the loops that carry it are tiled innermost.
	tiled := slices.SortedStableFunc(slices.Values(k.axes), k.sumsLast)
	sizeOf := func(a *axis) int {
		switch {
		case a == inner:
			return row
		case k.hasPrivates() && (a == order[0] || len(order) <= 3):
			return side
		case len(order) == 2 && !transposes:
			return unbounded
		case len(order) > 3 && !slices.Contains(k.blockAxes(order[:len(order)-1], inner), a):
			return 1
		case k.sums(a) || k.hasPrivates() || transposes:
			return side
		}
		return 4 * side
	}
	tiled = slices.DeleteFunc(tiled, func(a *axis) bool {
		anchors := a == order[0] && k.hasPrivates() // the tiles must be outside it
		return !anchors && (a.trips <= sizeOf(a) || sizeOf(a) == 1)
	})
	for _, axes := range [][]*axis{tiled, slices.DeleteFunc(slices.Clone(tiled), k.sums)} {
		sizes := make([]int, len(axes))
		for i, a := range axes {
			sizes[i] = sizeOf(a)
		}
		if k.tryOn(k.stmts, step.TileSizes(sizes, names(axes)...)) {
			break
		}
	}
	// A loop that was too short to tile goes inside the tiles too, so that it reuses what they hold.
	var tiles, points []string
	loops := k.nest(k.core[0]).Loops
	first := slices.IndexFunc(order, func(a *axis) bool { return sizeOf(a) > 1 })
	for _, loop := range loops[k.depth+first:] {
		if loop.Tile {
			tiles = append(tiles, loop.Name)
		} else {
			points = append(points, loop.Name)
		}
	}
	if len(tiles) > 0 && !loops[k.depth+first].Tile && !k.tryOn(k.stmts, step.Reorder(append(tiles, points...)...)) {
		return ""
	}
	last := ""
	for _, loop := range loops {
		if loop.Tile {
			last = loop.Name
		}
	}
	return last
}

// sums reports whether the core writes the same element throughout a loop.
func (k *kernel) sums(a *axis) bool {
	for access, moves := range a.walk {
		if access.Write && moves == still {
			return true
		}
	}
	return k.carriesPrivate(a)
}

func (k *kernel) sumsLast(a, b *axis) int { return truth(k.sums(a)) - truth(k.sums(b)) }

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}

// blockAxes chooses the loops to unroll into inner: one that reuses a load, and then the innermost
// that reuse a store. If inner is itself the sum, two that reuse loads.
func (k *kernel) blockAxes(outer []*axis, inner *axis) []*axis {
	var loads, stores []*axis
	for _, a := range slices.Backward(outer) {
		switch {
		case a.trips == 1:
		case a.reuses(inner, true):
			if len(stores) == 0 || stores[0].trips*a.trips <= shortLoop*shortLoop && len(stores) == 1 {
				stores = slices.Insert(stores, 0, a)
			}
		case a.reuses(inner, false) && len(loads) < 1+truth(!inner.parallel):
			loads = slices.Insert(loads, 0, a)
		}
	}
	return append(loads, stores...)
}

// jam unrolls loops into the innermost one, and reports whether it did. A loop whose borders will be
// peeled is left, since compilers take seconds over so many choices.
func (k *kernel) jam(body []*poly.Stmt, outer []*axis, inner *axis) bool {
	if slices.ContainsFunc(k.core, func(s *poly.Stmt) bool { return s.Opaque != nil || interior(k.schedule().Scop, []*poly.Stmt{s}, inner.name) != nil }) {
		return false
	}
	axes := k.blockAxes(outer, inner)
	accesses, jammed := countAccesses(sameBody(k.core, k.core[0])), false
	for i, a := range axes {
		factor := blockSide
		switch {
		case a.trips <= shortLoop:
			factor = a.trips
		case len(axes) == 1 && a.trips >= chains:
			factor = chains
		case !inner.parallel && i > 0:
			factor = chains / blockSide
		}
		for factor > 2 && factor%2 == 0 && accesses*factor > maxBlockAccesses {
			factor /= 2
		}
		if accesses*factor <= maxBlockAccesses && k.tryOn(body, step.UnrollJam(factor, a.name)) {
			if accesses, jammed = accesses*factor, true; len(axes) == 1 && !k.beatsSource(inner) {
				k.require(k.extent(k.core[0], a.name), factor)
			}
		}
	}
	return jammed
}

// separable reports whether jammed statements get blocks without guards. One alone always does.
func (p *planner) separable(stmts []*poly.Stmt) bool {
	return len(stmts) == 1 || codegen.Separable(p.alone(stmts))
}
