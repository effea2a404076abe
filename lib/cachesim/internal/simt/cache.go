package simt

import "loopbook/lib/machine"

// A line is what L1 knows of one way.
type line struct {
	used int64 // when, on the cache's own count
	// arrives is the cycle at which its last fill ends, and readBy that at which its last load does.
	arrives, readBy int64
	// valid has the words that hold data, and read the sectors that loads wait for until readBy.
	valid, read uint32
	array       uint16
	rank        rank
}

// A rank orders the lines of a set for eviction, the lowest first and the oldest of those.
type rank int8

const (
	rankEvictFirst rank = iota
	rankNormal
	rankProtected // by a recent hit
	rankKept
)

// sets are the tags of a cache.
type sets struct {
	ways  int
	tags  []uint64 // a line's number plus one; 0 is an empty way
	lines []line
	clock int64
	fifo  bool
	// hits has, for each set, one more than the places of its last few hits, the oldest first.
	hits      []int32
	protected int
}

func newSets(c machine.Cache, protected int) sets {
	count, ways := c.Sets(), c.Associativity()
	return sets{
		ways: ways, tags: make([]uint64, count*ways), lines: make([]line, count*ways), fifo: c.Policy == machine.FIFO,
		hits: make([]int32, count*protected), protected: protected,
	}
}

// find returns the place in a set of the given tag, or -1.
func (s *sets) find(set int, tag uint64) int {
	if s.ways == 4 { // without branches, which random addresses would defeat
		first := set * 4
		tags := (*[4]uint64)(s.tags[first:])
		return max((first+1)&equal(tags[0], tag), (first+2)&equal(tags[1], tag), (first+3)&equal(tags[2], tag), (first+4)&equal(tags[3], tag)) - 1
	}
	for way, held := range s.tags[set*s.ways:][:s.ways] {
		if held == tag {
			return set*s.ways + way
		}
	}
	return -1
}

// equal returns all ones if two tags are equal, and else zero.
func equal(x, y uint64) int { return int(int64((x^y)-1) >> 63) }

// victim returns the place of the line that a set gives up, among those that have arrived by now,
// or -1.
func (s *sets) victim(set int, now int64) int {
	first, best := set*s.ways, -1
	for at := first; at < first+s.ways; at++ {
		l := &s.lines[at]
		if s.tags[at] == 0 || l.arrives > now {
			continue
		}
		if best < 0 || l.rank < s.lines[best].rank || l.rank == s.lines[best].rank && l.used < s.lines[best].used {
			best = at
		}
	}
	return best
}

// touch notes a use of the line at a place in a set, which is new or was there already.
func (s *sets) touch(set, at int, isNew bool, hint Hint) {
	l := &s.lines[at]
	if s.clock++; isNew || !s.fifo {
		l.used = s.clock
	}
	switch {
	case hint == EvictFirst || hint == LastUse:
		l.rank = rankEvictFirst
	case hint == Keep:
		l.rank = rankKept
	case isNew || s.protected == 0:
		l.rank = rankNormal
	default:
		l.rank = rankProtected
		s.protect(set, at)
	}
}

// protect records a hit. The line whose protection that ends becomes the newest of the others.
func (s *sets) protect(set, at int) {
	hits := s.hits[set*s.protected:][:s.protected]
	oldest := hits[0]
	ends := oldest
	for i := 1; i < len(hits); i++ {
		if hits[i-1] = hits[i]; hits[i] == oldest {
			ends = 0
		}
	}
	if hits[len(hits)-1] = int32(at + 1); int32(at+1) == oldest {
		ends = 0
	}
	if ends != 0 && s.lines[ends-1].rank == rankProtected {
		s.lines[ends-1].rank, s.lines[ends-1].used = rankNormal, s.clock
	}
}
