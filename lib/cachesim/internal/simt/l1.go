package simt

import (
	"math"
	"math/bits"
	"slices"

	"loopbook/lib/machine"
)

// An l1 is a multiprocessor's cache. Its tags and its data are separate: a new line needs a way in
// its set, and room in the data of that set's slice.
type l1 struct {
	sets
	index    *setIndex
	slices   []slice
	perSlice int // sets
	capacity int // lines in each slice
	// ghosts remember recent evictions, so that a miss can be blamed on the array that caused it.
	ghosts     []ghost
	arrayCount int
	evictions  []Eviction // by victim, then evictor
}

type slice struct {
	held int // lines
	hand int // the next set to give up a line
	// passing has the arrivals of the loads that hold room without a tag.
	passing []int64
}

type ghost struct {
	tag uint64
	by  uint16
}

// A setIndex finds a line's set. A hash is linear, so it is tabulated for each byte of the number.
type setIndex struct {
	sets   uint64
	tables [][256]uint16
}

func newSetIndex(sets int, hash []int) *setIndex {
	const numberBytes = 5
	index := &setIndex{sets: uint64(sets)}
	if len(hash) == 0 {
		return index
	}
	index.tables = make([][256]uint16, numberBytes)
	for i := range index.tables {
		for b := 1; b < 256; b++ {
			bit := 8*i + bits.TrailingZeros(uint(b))
			index.tables[i][b] = index.tables[i][b&(b-1)] ^ uint16(hash[bit%len(hash)])
		}
	}
	return index
}

func (x *setIndex) of(number uint64) int {
	if x.tables == nil {
		return int(number % x.sets)
	}
	t := x.tables[:5]
	return int(t[0][byte(number)] ^ t[1][byte(number>>8)] ^ t[2][byte(number>>16)] ^ t[3][byte(number>>24)] ^ t[4][byte(number>>32)])
}

func newL1(m machine.Machine, dataBytes, arrays int) l1 {
	const ghostsPerLine = 4
	c, parts := m.Caches[0], max(m.GPU.Memory.Slices, 1)
	return l1{
		sets: newSets(c, m.GPU.Memory.ProtectedHits), index: newSetIndex(c.Sets(), m.GPU.Memory.SetHash),
		slices: make([]slice, parts), perSlice: c.Sets() / parts, capacity: dataBytes / c.Line / parts,
		ghosts:     make([]ghost, 1<<bits.Len(uint(ghostsPerLine*dataBytes/c.Line))),
		arrayCount: arrays, evictions: make([]Eviction, arrays*arrays),
	}
}

// allocate takes a line of a set for an array. A line whose data is still on its way cannot be
// evicted, so the time by which there is room may be later than now.
func (c *l1) allocate(set int, tag uint64, array int, now int64) (int, int64) {
	at := c.find(set, 0)
	for at < 0 {
		if at = c.victim(set, now); at >= 0 {
			c.evict(at, array)
		} else {
			now = c.nextArrival(set, 1)
		}
	}
	part := set / c.perSlice
	now = c.makeRoom(part, array, now)
	c.slices[part].held++
	c.tags[at], c.lines[at] = tag, line{array: uint16(array)}
	return at, now
}

// makeRoom returns when a slice has room for the data of one more line.
func (c *l1) makeRoom(part, array int, now int64) int64 {
	s := &c.slices[part]
	for {
		if len(s.passing) > 0 {
			s.passing = slices.DeleteFunc(s.passing, func(arrives int64) bool { return arrives <= now })
		}
		if s.held+len(s.passing) < c.capacity || c.sweep(part, array, now) {
			return now
		}
		now = c.nextArrival(part*c.perSlice, c.perSlice)
		if len(s.passing) > 0 {
			now = min(now, slices.Min(s.passing))
		}
	}
}

// sweep evicts a line from the next of a slice's sets that has one to give, if any has.
func (c *l1) sweep(part, array int, now int64) bool {
	s, first := &c.slices[part], part*c.perSlice
	for range c.perSlice {
		at := c.victim(first+s.hand, now)
		if s.hand++; s.hand == c.perSlice {
			s.hand = 0
		}
		if at >= 0 {
			c.evict(at, array)
			return true
		}
	}
	return false
}

// nextArrival returns when the first line of some sets arrives.
func (c *l1) nextArrival(first, count int) int64 {
	soonest := int64(math.MaxInt64)
	for at := first * c.ways; at < (first+count)*c.ways; at++ {
		if c.tags[at] != 0 {
			soonest = min(soonest, c.lines[at].arrives)
		}
	}
	return soonest
}

func (c *l1) evict(at, by int) {
	c.evictions[int(c.lines[at].array)*c.arrayCount+by].Lines++
	*c.ghostOf(c.tags[at]) = ghost{c.tags[at], uint16(by)}
	c.drop(at)
}

func (c *l1) drop(at int) {
	c.tags[at] = 0
	c.slices[uint32(at)/uint32(c.ways*c.perSlice)].held--
}

func (c *l1) ghostOf(tag uint64) *ghost {
	return &c.ghosts[scramble(tag)&uint64(len(c.ghosts)-1)]
}

// blame charges a load's miss to the array that evicted its line, if that is remembered.
func (c *l1) blame(tag uint64, array int) {
	if g := c.ghostOf(tag); g.tag == tag {
		c.evictions[array*c.arrayCount+int(g.by)].Missed++
		g.tag = 0
	}
}

// scramble spreads numbers evenly over 32 bits.
func scramble(x uint64) uint64 { return x * 0x9e3779b97f4a7c15 >> 32 }
