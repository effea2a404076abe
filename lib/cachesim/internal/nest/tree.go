package nest

import (
	"math"
	"slices"

	"loopbook/internal/affine"
)

// A tree is a program of counted loops and references.
type tree struct {
	root  *loop
	loops []*loop
	depth int
}

// A loop runs its body with its counter going from zero up to below trips. A
// guard is a loop of zero or one trips. The counter's slot is the loop's depth.
type loop struct {
	slot     int
	trips    *affine.Expr
	body     []node
	flops    uint64 // of one iteration, without inner loops
	parallel bool

	// What follows is filled in by analyse.
	id    int
	inner []*loop // all the loops inside
	refs  []*ref  // all the references inside
	// linear says that the counter is in no atom, and uneven that some inner
	// loop's trips grow or shrink with it.
	linear, uneven bool
	// cycle is the period of the floor divisions of the counter, or zero.
	cycle int64
	// flat is nil unless one iteration can be written out as a list of accesses.
	flat *flat
}

// A node is an inner loop, or some consecutive references.
type node struct {
	loop *loop
	refs []*ref
}

// A ref is a site at one place in the tree.
type ref struct {
	*Site
	size int64
	// offset is in bytes from the array's start, with padding. natural is without.
	offset, natural *affine.Expr
}

// A flat loop's inner loops have trips that none of their counters change, and
// its references are linear in those counters.
type flat struct {
	groups  []group
	groupOf map[*ref]int
}

// A group is the references to an array that keep their distances from each
// other while a loop runs.
type group struct {
	array *Array
	base  *affine.Expr
}

const (
	maxCycle = 1 << 10
	// maxFlat is the most accesses that an iteration of inner loops is written out to.
	maxFlat = 512
)

func (l *loop) add(r *ref) {
	if len(l.body) == 0 || l.body[len(l.body)-1].loop != nil {
		l.body = append(l.body, node{})
	}
	last := &l.body[len(l.body)-1]
	last.refs = append(last.refs, r)
}

func (t *tree) analyse(l *loop) {
	l.id, t.loops, t.depth = len(t.loops), append(t.loops, l), max(t.depth, l.slot+1)
	for _, n := range l.body {
		l.refs = append(l.refs, n.refs...)
		if n.loop != nil {
			t.analyse(n.loop)
			l.inner = append(append(l.inner, n.loop), n.loop.inner...)
			l.refs = append(l.refs, n.loop.refs...)
		}
	}
	l.linear, l.cycle = true, 1
	flattens := len(l.refs) <= maxFlat
	note := func(e *affine.Expr) {
		l.linear = l.linear && !e.Bends(l.slot, l.slot)
		l.cycle = e.Cycle(l.slot, l.cycle, maxCycle)
	}
	for _, inner := range l.inner {
		note(inner.trips)
		l.uneven = l.uneven || inner.trips.Factor(l.slot) != 0 && !inner.trips.Bends(l.slot, l.slot)
		flattens = flattens && !inner.trips.Uses(l.slot+1, math.MaxInt)
	}
	for _, r := range l.refs {
		note(r.offset)
		note(r.natural)
		flattens = flattens && !r.offset.Bends(l.slot+1, math.MaxInt) && !r.natural.Bends(l.slot+1, math.MaxInt)
	}
	if flattens && !l.uneven {
		l.flat = newFlat(l)
	}
}

func newFlat(l *loop) *flat {
	f := &flat{groupOf: map[*ref]int{}}
	for _, r := range l.refs {
		base := r.offset.Below(l.slot + 1).Plus(-r.offset.Constant)
		at := slices.IndexFunc(f.groups, func(g group) bool { return g.array == r.Array && g.base.Equal(base) })
		if at < 0 {
			at, f.groups = len(f.groups), append(f.groups, group{r.Array, base})
		}
		f.groupOf[r] = at
	}
	return f
}

// A stretch is some iterations of a loop in which each does what the one a cycle
// before did, with every reference moved by a fixed distance.
type stretch struct {
	from, to int64
	// drifts holds how far each reference that is ever reached moves in a cycle.
	drifts []drift
}

type drift struct {
	*ref
	by int64
}

// steadyStretch finds such a stretch, leaving out a few iterations at the ends
// if it must. The counters are those of the outer loops.
func (t *tree) steadyStretch(l *loop, counters []int64, trips int64) (stretch, bool) {
	if l.uneven || l.cycle == 0 {
		return stretch{}, false
	}
	ranges := make(affine.Ranges, t.depth)
	for slot, value := range counters[:l.slot] {
		ranges[slot] = affine.Point(value)
	}
	for _, margin := range slices.Compact([]int64{0, 1, max(trips/16, 1)}) {
		s := stretch{from: margin, to: trips - margin}
		ranges[l.slot] = affine.Range{Low: s.from, High: s.to - 1}
		if s.to-s.from > 2*l.cycle && s.follow(l, l, ranges) {
			return s, true
		}
	}
	return stretch{}, false
}

// follow adds the drifts within inner as outer advances, or reports that there
// are none.
func (s *stretch) follow(outer, inner *loop, ranges affine.Ranges) bool {
	for _, n := range inner.body {
		for _, r := range n.refs {
			by, steady := ranges.Drift(r.offset, outer.slot, outer.cycle)
			if _, alike := ranges.Drift(r.natural, outer.slot, outer.cycle); !steady || !alike {
				return false
			}
			s.drifts = append(s.drifts, drift{r, by})
		}
		if n.loop == nil {
			continue
		}
		most := ranges.Of(n.loop.trips).High
		if most <= 0 {
			continue
		}
		ranges[n.loop.slot] = affine.Range{High: most - 1}
		if by, steady := ranges.Drift(n.loop.trips, outer.slot, outer.cycle); !steady || by != 0 || !s.follow(outer, n.loop, ranges) {
			return false
		}
	}
	return true
}
