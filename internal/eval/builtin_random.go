package eval

import (
	"math"
	"sync"
)

// A generator gives the numbers that rand does on Linux: x[n] = x[n-3] + x[n-31], halved.
type generator struct {
	last  [31]uint32
	count int // 0 until seeded
}

func (g *generator) seed(seed uint32) {
	g.last[0] = max(seed, 1)
	for i := 1; i < len(g.last); i++ {
		x := 16807 * int64(int32(g.last[i-1])) % math.MaxInt32
		g.last[i] = uint32((x + math.MaxInt32) % math.MaxInt32)
	}
	for g.count = 34; g.count < 344; {
		g.next()
	}
}

func (g *generator) next() uint64 {
	if g.count == 0 {
		g.seed(1)
	}
	x := &g.last[g.count%len(g.last)]
	*x += g.last[(g.count-3)%len(g.last)]
	g.count++
	return uint64(*x >> 1)
}

// The shift register of the xorwow generator is linear in its bits, so any number of steps is a matrix.
type (
	xorwow     [5]uint32
	xorwowJump [5 * 32]xorwow // where each bit of the state goes
)

// sequenceBits says how far apart cuRAND's sequences start: 2⁶⁷ steps.
const sequenceBits = 67

func (j *xorwowJump) apply(state xorwow) (next xorwow) {
	for bit := range j {
		if state[bit/32]>>(bit%32)&1 != 0 {
			for i, word := range j[bit] {
				next[i] ^= word
			}
		}
	}
	return next
}

// xorwowJumps has the jump for each power of two.
var xorwowJumps = sync.OnceValue(func() []xorwowJump {
	jumps := make([]xorwowJump, sequenceBits+64)
	for bit := range jumps[0] {
		var v xorwow
		v[bit/32] = 1 << (bit % 32)
		t := v[0] ^ v[0]>>2
		jumps[0][bit] = xorwow{v[1], v[2], v[3], v[4], v[4] ^ v[4]<<4 ^ t ^ t<<1}
	}
	for power := range len(jumps) - 1 {
		for bit, once := range jumps[power] {
			jumps[power+1][bit] = jumps[power].apply(once)
		}
	}
	return jumps
})

// skipXorwow advances a state, in the first lanes of a vector, by so many sequences and steps.
func skipXorwow(c *compiler, call builtinCall) value {
	if len(call.args[0]) < len(xorwow{}) {
		return c.refuse(call.T, "%s takes a vector of at least %d words", call.Name, len(xorwow{}))
	}
	result := c.copied(call.args[0])
	c.host(result, func(w *Warp) {
		for lane := range w.active.Lanes() {
			var state xorwow
			for i := range state {
				state[i] = uint32(w.lanes(result[i])[lane])
			}
			for arg, first := range [...]int{sequenceBits, 0} {
				for bit := range Mask(w.lanes(call.args[arg+1][0])[lane]).Lanes() {
					state = xorwowJumps()[first+bit].apply(state)
				}
			}
			for i, word := range state {
				w.lanes(result[i])[lane] = uint64(word)
			}
		}
	})
	return result
}
