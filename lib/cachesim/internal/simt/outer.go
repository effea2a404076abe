package simt

import (
	"cmp"
	"math/bits"

	"loopbook/lib/machine"
)

// A transfer is what an L1 asks of the next level for one line.
type transfer struct {
	tag     uint64
	use     int32
	set     int32
	sectors uint32
	kind    kind
}

type kind uint8

const (
	load kind = iota
	store
	atomicUpdate
)

// outer is what lies beyond the L1s: L2, if there is one, and memory. Its sets are dealt out among
// shards, which can work at once.
type outer struct {
	*simulation
	sets   uint64 // in each half
	halves int
	// fetched has the sectors that a miss of each one brings from memory.
	fetched []uint32
	hasL2   bool
	shards  []*shard
	// missRates are L2's in the last epoch in which each use reached it, out of 256.
	missRates []uint16
	seen      []Counts
}

type shard struct {
	// sets have their lines in the order of eviction, the next to go last. They grow as they fill,
	// as most launches use little of L2.
	sets [][]outerLine
	ways int
	fifo bool

	counts  ledger
	touched []int32 // the uses of this epoch, with repeats
	// read has the sectors of each line that have ever been read, in pages of neighbours.
	read    map[uint64]*[linesInPage]uint32
	written int64
}

const linesInPage = 32

// An outerLine has the sectors that hold data, that were written, and that were ever read.
type outerLine struct {
	tag                uint64
	valid, dirty, read uint32
}

func newOuter(s *simulation) *outer {
	const maxShards = 16
	caches := s.Machine.Caches
	o := &outer{simulation: s, sets: maxShards, halves: 1, hasL2: len(caches) > 1}
	if o.hasL2 {
		if s.Machine.GPU.Memory.L2Halves && caches[1].Sets()%2 == 0 {
			o.halves = 2
		}
		o.sets = uint64(caches[1].Sets() / o.halves)
	}
	sector := cmp.Or(caches[0].Sector, caches[0].Line)
	together := max(s.Machine.GPU.Memory.L2Fetch/sector, 1)
	for i := range caches[0].Line / sector {
		o.fetched = append(o.fetched, uint32(1<<together-1)<<(i/together*together))
	}
	count := 1 << (bits.Len(uint(min(s.Workers, s.Cores, maxShards))) - 1)
	for range count {
		part := &shard{counts: s.newLedger(), read: map[uint64]*[linesInPage]uint32{}}
		if o.hasL2 {
			part.sets, part.ways, part.fifo = make([][]outerLine, (int(o.sets)/count+1)*o.halves), caches[1].Associativity(), caches[1].Policy == machine.FIFO
		}
		o.shards = append(o.shards, part)
	}
	o.missRates, o.seen = make([]uint16, len(s.sites)*len(s.arrays)), make([]Counts, len(s.sites)*len(s.arrays))
	for use := range o.missRates {
		o.missRates[use] = 256
	}
	return o
}

// route returns a line's shard, and its set there. High bits are folded in, as GPUs do, so that
// strides of a power of two do not collide.
func (o *outer) route(tag uint64) (shard int, set int32) {
	whole := uint32(tag^tag>>7^tag>>14^tag>>28) % uint32(o.sets)
	return int(whole) & (len(o.shards) - 1), int32(whole >> bits.TrailingZeros(uint(len(o.shards))))
}

// take handles one shard's transfers of an epoch.
func (o *outer) take(index int) {
	s := o.shards[index]
	for number, c := range o.cores {
		for _, t := range c.outbox[index] {
			counts := s.counts.at(int(t.use))
			if last := len(s.touched) - 1; last < 0 || s.touched[last] != t.use {
				s.touched = append(s.touched, t.use)
			}
			counts.NextSectors += int64(bits.OnesCount32(t.sectors))
			l := &outerLine{}
			if o.hasL2 {
				l = o.lineFor(s, t, number%o.halves)
			}
			o.fill(l, t, counts)
			s.update(l, t, counts)
		}
		c.outbox[index] = c.outbox[index][:0]
	}
}

// lineFor returns a line in one half, with what the other has of it. A write goes to the other's copy if there is one.
func (o *outer) lineFor(s *shard, t transfer, half int) *outerLine {
	if o.halves == 1 {
		return s.lineFor(t)
	}
	valid := uint32(0)
	for _, other := range s.sets[2*int(t.set)+1-half] {
		if other.tag == t.tag {
			if valid = other.valid; t.kind != load {
				half = 1 - half
			}
			break
		}
	}
	t.set = 2*t.set + int32(half)
	l := s.lineFor(t)
	l.valid |= valid
	return l
}

// fill counts a transfer's misses, and reads from memory what a load or an atomic lacks.
func (o *outer) fill(l *outerLine, t transfer, counts *Counts) {
	missing := t.sectors &^ l.valid
	counts.NextMisses += int64(bits.OnesCount32(missing))
	for ; missing != 0 && t.kind != store; missing &^= l.valid {
		fetched := o.fetched[bits.TrailingZeros32(missing)] &^ l.valid
		l.valid, counts.Fetched = l.valid|fetched, counts.Fetched+int64(bits.OnesCount32(fetched))
	}
}

func (s *shard) lineFor(t transfer) *outerLine {
	set, at := s.sets[t.set], 0
	for at < len(set) && set[at].tag != t.tag {
		at++
	}
	l := outerLine{tag: t.tag}
	switch {
	case at < len(set) && (at == 0 || s.fifo):
		return &set[at]
	case at < len(set):
		l = set[at]
	case at < s.ways:
		set = append(set, l)
		s.sets[t.set] = set
	default:
		at--
		s.written += int64(bits.OnesCount32(set[at].dirty))
	}
	copy(set[1:], set[:at])
	set[0] = l
	return &set[0]
}

func (s *shard) update(l *outerLine, t transfer, counts *Counts) {
	if l.valid |= t.sectors; t.kind != load {
		l.dirty |= t.sectors
	} else if t.sectors&^l.read != 0 {
		page := s.read[t.tag/linesInPage]
		if page == nil {
			page = new([linesInPage]uint32)
			s.read[t.tag/linesInPage] = page
		}
		before := page[t.tag%linesInPage]
		counts.Fresh += int64(bits.OnesCount32(t.sectors &^ before))
		l.read = before | t.sectors
		page[t.tag%linesInPage] = l.read
	}
}

func (o *outer) total(use int) (sum Counts) {
	for _, s := range o.shards {
		sum.Add(s.counts.get(use))
	}
	return sum
}

// learn updates the miss rates after an epoch.
func (o *outer) learn() {
	for _, s := range o.shards {
		for _, use := range s.touched {
			if now, before := o.total(int(use)), &o.seen[use]; now.NextSectors > before.NextSectors {
				o.missRates[use] = uint16(256 * (now.NextMisses - before.NextMisses) / (now.NextSectors - before.NextSectors))
				*before = now
			}
		}
		s.touched = s.touched[:0]
	}
}

// latency returns the cycles that a transfer takes. L2 only sees it after the epoch, so it misses
// there as often as its use has lately. Lines lie at different distances, within a fifth.
func (o *outer) latency(use int, tag uint64) int64 {
	const usualL2, usualMemory = 250, 500
	cycles, noise := cmp.Or(o.Machine.Memory.Latency, usualMemory), scramble(tag)
	if o.hasL2 && uint16(noise>>8&0xff) >= o.missRates[use] {
		cycles = cmp.Or(o.Machine.Caches[1].Latency, usualL2)
	}
	return int64(cycles) * int64(512+noise>>24%256) / 640
}

func (o *outer) writtenBack(flush bool) (sectors int64) {
	for _, s := range o.shards {
		sectors += s.written
		for i := 0; flush && i < len(s.sets); i++ {
			for _, l := range s.sets[i] {
				sectors += int64(bits.OnesCount32(l.dirty))
			}
		}
	}
	return sectors
}
