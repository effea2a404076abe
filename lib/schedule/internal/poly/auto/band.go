package auto

import (
	"cmp"
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/step"
)

// A band is loops that may run in any order. Each is tried as the innermost, cheapest first by a model of
// how the accesses move along it: what stands still or walks along memory runs in vectors, and the rest
// misses. Around the winner the band is tiled if something is reused, what would be read across rows is
// packed, and the outer loops that reuse a load or a store are jammed into it.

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

// sameLoop returns the statements that the source has inside another's loop at depth.
func sameLoop(stmts []*poly.Stmt, like *poly.Stmt, depth int) []*poly.Stmt {
	return slices.DeleteFunc(slices.Clone(stmts), func(s *poly.Stmt) bool { return poly.CommonDepth(s, like) <= depth })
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
	if slices.ContainsFunc(k.core, hasCalls) {
		cycles += cpu.ExpFloat
	} else if cycles += cpu.Arithmetic(float64(len(a.walk)), lanes); !a.parallel {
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
	if misses && k.form == cells && k.axes[len(k.axes)-1].trips <= unrolledLoop { // the fields of a record are best read together
		return false, false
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
			k.require(k.extent(k.core[0], a.name), max(leastLoop, manyUses*truth(slices.ContainsFunc(k.core, k.sumsInVectors))))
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
