package simt

import (
	"math/bits"

	"loopbook/internal/eval"
	"loopbook/lib/machine"
)

// A piece is the part of a request that lies in one line. A word is a 32nd of a line.
type piece struct {
	tag            uint64
	words, sectors uint32
}

// A coalescer sorts the addresses of a warp into lines and sectors.
type coalescer struct {
	lineBits, wordBits, sectorBits int
	// sectorWords has the words of each sector.
	sectorWords []uint32
}

func newCoalescer(cache machine.Cache) coalescer {
	const lineWordBits = 5
	c := coalescer{lineBits: bits.TrailingZeros(uint(cache.Line)), sectorBits: bits.TrailingZeros(uint(cache.Line | cache.Sector))}
	c.wordBits = max(c.lineBits-lineWordBits, 0)
	words := 1 << (c.sectorBits - c.wordBits)
	for sector := range 1 << (c.lineBits - c.sectorBits) {
		c.sectorWords = append(c.sectorWords, uint32(uint64(1<<words-1)<<(sector*words)))
	}
	return c
}

// sectorsOf returns the sectors that have any of the words.
func (c *coalescer) sectorsOf(words uint32) (sectors uint32) {
	for sector, all := range c.sectorWords {
		// Without a branch, which random addresses would defeat.
		sectors |= uint32(-uint64(words&all)>>63) << (sector & 31)
	}
	return sectors
}

func (c *coalescer) wordsOf(sectors uint32) (words uint32) {
	for ; sectors != 0; sectors &= sectors - 1 {
		words |= c.sectorWords[bits.TrailingZeros32(sectors)]
	}
	return words
}

// coalesce appends the lines in which the lanes touch size bytes, from base plus their offsets.
func (c *coalescer) coalesce(pieces []piece, r *eval.Request, base uint64, size int64) []piece {
	// seen has, by a hash of its tag, one more than the place of a piece of this request.
	var seen [512]uint16
	start, lineBits, wordBits, sectorBits := len(pieces), c.lineBits&63, c.wordBits&63, c.sectorBits&63
	lineMask := uint64(1)<<lineBits - 1
	// Neighbours mostly share a line, so its piece is kept out of memory.
	var open piece
	if uint64(size) <= 1<<wordBits && size == r.Align && base%uint64(size) == 0 {
		// Each lane lies within a word.
		for rest := r.Lanes; rest != 0; rest &= rest - 1 {
			address := base + uint64(r.Offsets[rest.First()])
			if tag := address>>lineBits + 1; tag != open.tag {
				pieces, open = merged(pieces, start, &seen, open), piece{tag: tag}
			}
			open.words |= 1 << (address & lineMask >> wordBits & 31)
			open.sectors |= 1 << (address & lineMask >> sectorBits & 31)
		}
		return merged(pieces, start, &seen, open)
	}
	for lane := range r.Lanes.Lanes() {
		address := base + uint64(r.Offsets[lane])
		for last := address + uint64(size) - 1; address <= last; address = (address | lineMask) + 1 {
			from, to := address&lineMask, min(last, address|lineMask)&lineMask
			if tag := address>>lineBits + 1; tag != open.tag {
				pieces, open = merged(pieces, start, &seen, open), piece{tag: tag}
			}
			open.words |= 2<<(to>>wordBits&31) - 1<<(from>>wordBits&31)
			open.sectors |= 2<<(to>>sectorBits&31) - 1<<(from>>sectorBits&31)
		}
	}
	return merged(pieces, start, &seen, open)
}

// merged adds p to the piece of its line among those from start on, or else appends it.
func merged(pieces []piece, start int, seen *[512]uint16, p piece) []piece {
	if p.tag == 0 {
		return pieces
	}
	for slot := scramble(p.tag) >> 23; ; slot++ {
		at := &seen[slot%uint64(len(seen))]
		if *at == 0 {
			*at = uint16(len(pieces) - start + 1)
			return append(pieces, p)
		}
		if other := &pieces[start+int(*at)-1]; other.tag == p.tag {
			other.words, other.sectors = other.words|p.words, other.sectors|p.sectors
			return pieces
		}
	}
}
