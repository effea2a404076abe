package nest

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"loopbook/internal/affine"
	"loopbook/lib/cachesim/internal/engine"
)

// A shape is one iteration of a flat loop, written out. Each later iteration of
// the same piece makes these accesses with each group moved on by its stride.
type shape struct {
	// key is the trips of the inner loops, and then the strides.
	key     []int64
	steps   []step
	strides []int64
	chunk   int64 // the most iterations in one pattern
	patterns
}

// A step is an access whose address is counted from that of its group.
type step struct {
	engine.Access
	group  int
	stride int64
}

const (
	maxChunk = 512
	// countQuantum limits the lengths of patterns, so that loops of many lengths
	// share them: a length is a multiple of it, or less than it.
	countQuantum = 32
	maxShapes    = 1 << 10
)

// nextCount returns how many of the iterations to run as one pattern.
func (s *shape) nextCount(iterations int64) int64 {
	switch {
	case iterations >= s.chunk:
		return s.chunk
	case iterations >= countQuantum:
		return iterations &^ (countQuantum - 1)
	}
	return iterations
}

// piece returns the shape of a flat loop's present iteration and for how many
// iterations it holds, and sets the loop's addresses. The shape is nil if the
// inner loops had better be run one by one.
func (w *walker) piece(l *loop) (*shape, int64) {
	state := &w.states[l.id]
	key, addresses, length := state.key[:0], state.addresses[:0], int64(affine.Huge)
	for _, inner := range l.inner {
		trips := inner.trips.Piece(w.counters, l.slot)
		if trips.Slope != 0 || trips.Value > maxFlat {
			return nil, trips.Length
		}
		key, length = append(key, max(trips.Value, 0)), min(length, trips.Length)
	}
	for _, g := range l.flat.groups {
		base := g.base.Piece(w.counters, l.slot)
		key, length = append(key, base.Slope), min(length, base.Length)
		addresses = append(addresses, w.baseOf(g.array)+uint64(base.Value))
	}
	state.key, state.addresses = key, addresses
	if state.last == nil || !slices.Equal(state.last.key, key) {
		state.last = w.shapeOf(l, state)
	}
	if state.last.chunk == 0 {
		return nil, length
	}
	return state.last, length
}

func (w *walker) shapeOf(l *loop, state *loopState) *shape {
	var room [128]byte
	name := room[:0]
	for _, n := range state.key {
		name = binary.AppendVarint(name, n)
	}
	if s := state.shapes[string(name)]; s != nil {
		return s
	}
	s := &shape{key: slices.Clone(state.key)}
	s.strides = s.key[len(l.inner):]
	budget := 4 * maxFlat
	if w.writeOut(s, l, l, &budget) && (w.replay == nil || w.replay.prepare(s) || !hasRealLoop(s.key[:len(l.inner)])) {
		s.chunk = min(maxChunk, int64(1)<<(bits.Len(uint(engine.MaxTouches/max(len(s.steps), 1)))-1))
	} else {
		s.steps = nil
	}
	if len(s.steps) == 0 && s.chunk != 0 {
		s.chunk = affine.Huge
	}
	if state.shapes == nil || len(state.shapes) == maxShapes {
		state.shapes = map[string]*shape{}
	}
	state.shapes[string(name)] = s
	return s
}

func hasRealLoop(trips []int64) bool {
	return slices.ContainsFunc(trips, func(n int64) bool { return n > 1 })
}

// writeOut appends one iteration of inner, which is or lies in the flat loop l. It
// reports whether that fits in maxFlat accesses and the budget of iterations.
func (w *walker) writeOut(s *shape, l, inner *loop, budget *int) bool {
	for _, n := range inner.body {
		for _, r := range n.refs {
			g := l.flat.groupOf[r]
			offset := r.offset.Eval(w.counters) - l.flat.groups[g].base.Eval(w.counters)
			s.steps = append(s.steps, step{r.access(uint64(offset), r.size), g, s.strides[g]})
		}
		if n.loop == nil {
			continue
		}
		for k := range n.loop.trips.Eval(w.counters) {
			w.counters[n.loop.slot] = k
			if *budget--; *budget < 0 || !w.writeOut(s, l, n.loop, budget) {
				return false
			}
		}
	}
	return len(s.steps) <= maxFlat
}
