package gpumem

import (
	"math/bits"

	"loopbook/internal/intmath"
)

// Widest is the most bytes that one instruction moves for a thread.
const Widest = 16

const bankWidth, usualBanks, maxBanks, maxLanes = 4, 32, 256, 64

// Passes returns how many passes over the banks of shared memory a request takes, and how many it
// would if no two lanes wanted different words of one bank. Each of the lanes wants size bytes, up
// to [Widest], at its offset. Zero banks mean 32.
//
// Lanes go in groups that want a word from each bank between them, and in groups twice that size
// if neighbours want the same. Lanes that want the same word share a pass, unless they are atomic.
func Passes(offsets []int64, lanes uint64, size int64, banks int, atomic bool) (passes, least int64) {
	if banks == 0 {
		banks = usualBanks
	}
	words := int(intmath.CeilDiv(size, bankWidth))
	group := max(banks/words, 1)
	if words > 1 && inPairs(offsets, lanes) {
		group *= 2
	}
	for first := 0; first < maxLanes && lanes>>first != 0; first += group {
		// The words that are wanted from each bank form a list, by their places plus one.
		var (
			wanted        [maxLanes * Widest / bankWidth]uint32
			earlier       [len(wanted)]uint16
			latest, depth [maxBanks]uint16
			count, most   uint16
		)
		for rest := lanes & ((1<<group - 1) << first); rest != 0; rest &= rest - 1 {
			for i := range words {
				word := uint32(offsets[bits.TrailingZeros64(rest)])/bankWidth + uint32(i)
				bank := uint8(word % uint32(banks))
				at := latest[bank]
				for at != 0 && wanted[at-1] != word {
					at = earlier[at-1]
				}
				if at == 0 || atomic {
					wanted[count], earlier[count], latest[bank] = word, latest[bank], count+1
					depth[bank]++
					count, most = count+1, max(most, depth[bank])
				}
			}
		}
		passes, least = passes+int64(most), least+int64(min(count, 1))
	}
	return passes, least
}

func inPairs(offsets []int64, lanes uint64) bool {
	const evenLanes = 0x5555555555555555
	for rest := lanes & (lanes >> 1) & evenLanes; rest != 0; rest &= rest - 1 {
		if lane := bits.TrailingZeros64(rest); offsets[lane] != offsets[lane+1] {
			return false
		}
	}
	return true
}
