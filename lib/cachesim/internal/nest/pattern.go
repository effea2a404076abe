package nest

import (
	"math/bits"

	"loopbook/internal/affine"
	"loopbook/lib/cachesim/internal/engine"
)

// This file merges accesses to one line into touches.
//
// An access joins the touch of the last access to its line if that is at most one
// iteration before it. That is exact if no window of one iteration has more lines
// in a set than the cache has ways. For then the victim of any miss is a line from
// before the window, so no line is evicted in the middle of a touch, and every
// line that could be the victim has had the last access of its touch.
//
// Which accesses share a line depends only on where in a line each group starts:
// its phase. So a pattern is built once for each set of phases, and replayed.

const (
	countBits = 10
	// buildAfter is how often a pattern is needed before it is worth building.
	buildAfter = 3
	// maxStored bounds the memory of the patterns, in touches.
	maxStored = 1 << 21
)

// patterns is what a shape needs to be replayed.
type patterns struct {
	// phases is nil if accesses may not be merged.
	phases []phase
	built  map[uint64]*pattern
}

// A phase is the bits of a group's address that decide which accesses share a line.
type phase struct {
	mask        uint64
	shift, bits uint8
}

type pattern struct {
	engine.Pattern
	needed int
	// shares holds the shard's part of the pattern, by the low bits of the bases.
	shares map[uint64]*engine.Pattern
}

// A replay feeds touches to the first level.
type replay struct {
	*engine.Replayer
	lineShift uint
	bases     []uint64
	// single collects accesses that are not merged, at absolute lines.
	single, share engine.Pattern
	shapes        []*shape
	stored        int
	builder
}

var noBase = []uint64{0}

// newReplay returns nil unless every access lies within a line, and the first
// level takes touches.
func newReplay(w *Workload, h *engine.Hierarchy) *replay {
	line, _ := h.Lines()
	for _, r := range w.tree.root.refs {
		aligned := int64(1) << bits.Len64(uint64(r.size-1))
		if uint64(r.size) >= line || !r.offset.MultipleOf(aligned) || r.Array.Base%uint64(aligned) != 0 {
			return nil
		}
	}
	replayer := h.Replayer(w.Span().End, engine.FirstSite+len(w.Sites))
	if replayer == nil {
		return nil
	}
	return &replay{Replayer: replayer, lineShift: uint(bits.TrailingZeros64(line))}
}

// prepare reports whether a shape's accesses may be merged, and gets it ready.
func (r *replay) prepare(s *shape) bool {
	pressure, keyBits := 0, countBits
	phases := make([]phase, len(s.strides))
	for g := range phases {
		granule, lines := r.inspect(s, g)
		shift := uint(bits.TrailingZeros64(uint64(granule)))
		phases[g] = phase{uint64(r.Line) - uint64(granule), uint8(shift), uint8(r.lineShift - shift)}
		pressure, keyBits = pressure+lines, keyBits+int(phases[g].bits)
	}
	if pressure > r.Ways || keyBits > 64 {
		return false
	}
	s.phases = phases
	return true
}

// inspect returns the greatest part of a line that all of a group's offsets are a
// multiple of, and the most lines that the group has in one set in any window of
// one iteration, whatever its phase.
func (r *replay) inspect(s *shape, g int) (granule int64, pressure int) {
	granule = int64(r.Line)
	seen, inSet, steps := map[int64]bool{}, map[int64]int{}, 0
	for _, step := range s.steps {
		if step.group != g {
			continue
		}
		steps++
		now, next := int64(step.Addr), int64(step.Addr)+step.stride
		granule = affine.GCD(granule, affine.GCD(now, next))
		now, next = now>>r.lineShift, next>>r.lineShift
		for _, line := range []int64{now, now + 1, next, next + 1} {
			if set := (line%int64(r.Sets) + int64(r.Sets)) % int64(r.Sets); !seen[line] {
				seen[line] = true
				inSet[set]++
				pressure = max(pressure, inSet[set])
			}
		}
	}
	return granule, min(pressure, steps)
}

// run simulates some iterations of a shape, and returns how many touches it took.
func (r *replay) run(s *shape, addresses []uint64, count int64) int64 {
	if len(s.steps) == 0 {
		return 0
	}
	p := r.patternFor(s, addresses, count)
	if p == nil {
		for k := range count {
			for i := range s.steps {
				step := &s.steps[i]
				r.add(step.Addr+addresses[step.group]+uint64(k*step.stride), step.Kind, step.Site)
			}
		}
		r.flush()
		return count * int64(len(s.steps))
	}
	r.bases = r.bases[:0]
	for _, address := range addresses {
		// A group's address leaves out its constant offsets, so it may be negative.
		r.bases = append(r.bases, uint64(int64(address)>>(r.lineShift&63)))
	}
	own := &p.Pattern
	if r.Shard.Bits != 0 {
		own = r.shareOf(p)
	}
	r.Replay(own, r.bases)
	return int64(len(own.Touches))
}

// patternFor returns nil if there is no pattern, or none yet.
func (r *replay) patternFor(s *shape, addresses []uint64, count int64) *pattern {
	if s.phases == nil {
		return nil
	}
	key := uint64(count)
	for g, phase := range s.phases {
		key = key<<(phase.bits&63) | addresses[g]&phase.mask>>(phase.shift&63)
	}
	p := s.built[key]
	if p != nil && p.Touches != nil {
		return p
	}
	if p == nil {
		p = new(pattern)
		r.store(s, key, p)
	}
	if p.needed++; p.needed < buildAfter {
		return nil
	}
	p.Pattern = r.build(s, addresses, count, r.lineShift)
	for i := 0; !r.Dirties && i < len(p.Touches); i++ {
		p.Touches[i].Dirty = false
	}
	r.stored += len(p.Touches)
	return p
}

// entryCost is the memory of a pattern without its touches, in touches.
const entryCost = 8

func (r *replay) store(s *shape, key uint64, p *pattern) {
	if r.stored += entryCost; r.stored > maxStored {
		for _, other := range r.shapes {
			other.built = nil
		}
		r.shapes, r.stored = nil, 0
	}
	if s.built == nil {
		s.built, r.shapes = map[uint64]*pattern{}, append(r.shapes, s)
	}
	s.built[key] = p
}

// shareOf returns the touches of p that fall to this shard at the present bases.
func (r *replay) shareOf(p *pattern) *engine.Pattern {
	key := uint64(0)
	for _, base := range r.bases {
		key = key<<r.Shard.Bits | base&r.Shard.Mask()
	}
	if share := p.shares[key]; share != nil {
		return share
	}
	r.Shard.Select(&r.share, &p.Pattern, r.bases)
	if r.stored < maxStored && len(r.bases)*int(r.Shard.Bits) <= 64 {
		if p.shares == nil {
			p.shares = map[uint64]*engine.Pattern{}
		}
		kept := r.share
		kept.Touches = append([]engine.Touch(nil), kept.Touches...)
		p.shares[key] = &kept
		r.stored += entryCost + len(kept.Touches)
	}
	return &r.share
}

// add collects an access as a touch of its own, until flush.
func (r *replay) add(address uint64, kind engine.Kind, site uint16) {
	single := &r.single
	rank := len(single.Touches)
	single.Touches = append(single.Touches, engine.Touch{})
	touch := &single.Touches[rank] // see engine.Access.Set
	touch.Line, touch.Rank, touch.Site = int64(address>>(r.lineShift&63)), uint16(rank), site
	touch.Kind, touch.Dirty = kind, kind == engine.Write && r.Dirties
	single.Writes += uint64(kind)
	if len(single.Touches) == batchSize {
		r.flush()
	}
}

func (r *replay) flush() {
	single := &r.single
	single.Ranks = len(single.Touches)
	single.Reads = uint64(single.Ranks) - single.Writes
	if r.Shard.Bits != 0 {
		r.Shard.Select(&r.share, single, noBase)
		single = &r.share
	}
	r.Replay(single, noBase)
	r.single.Touches, r.single.Writes = r.single.Touches[:0], 0
}
