package nest

import (
	"context"
	"fmt"
	"math/bits"

	"loopbook/internal/affine"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// maxAccesses keeps every count, in bytes too, within 64 bits.
const maxAccesses = 1 << 54

// A surveyor counts a tree's accesses and finds how far they reach. Where a loop's
// iterations are alike it visits only the first and last: every address between
// them lies between theirs.
type surveyor struct {
	*Workload
	ctx      context.Context
	counters []int64
	visits   int
}

func (w *Workload) survey(ctx context.Context) (err error) {
	defer diag.Recover(&err, "")
	s := &surveyor{Workload: w, ctx: ctx, counters: make([]int64, w.tree.depth)}
	s.loop(w.tree.root, 1)
	return nil
}

// loop surveys a loop that stands for weight runs of itself.
func (s *surveyor) loop(l *loop, weight uint64) {
	trips := l.trips.Eval(s.counters)
	if trips <= 0 {
		return
	}
	if l.linear && !l.uneven {
		s.alike(l, 0, trips, 1, weight)
		return
	}
	const worthAnalysing = 8
	if trips > worthAnalysing && (l.flat == nil || l.cycle > 1) {
		if steady, ok := s.tree.steadyStretch(l, s.counters, trips); ok {
			end := steady.to - (steady.to-steady.from)%l.cycle
			s.each(l, 0, steady.from, weight)
			s.alike(l, steady.from, end, l.cycle, weight)
			s.each(l, end, trips, weight)
			return
		}
	}
	s.each(l, 0, trips, weight)
}

// each surveys iterations in pieces that are as long as can be shown alike.
func (s *surveyor) each(l *loop, from, to int64, weight uint64) {
	for from < to {
		length := int64(1)
		if l.flat != nil {
			s.counters[l.slot] = from
			length = min(s.pieceLength(l), to-from)
		}
		s.alike(l, from, from+length, 1, weight)
		from += length
	}
}

func (s *surveyor) pieceLength(l *loop) int64 {
	length := int64(affine.Huge)
	for _, inner := range l.inner {
		length = min(length, unchangedFor(inner.trips.Piece(s.counters, l.slot)))
	}
	for _, r := range l.refs {
		length = min(length, r.natural.Piece(s.counters, l.slot).Length)
	}
	return length
}

func unchangedFor(piece affine.Piece) int64 {
	if piece.Slope != 0 {
		return 1
	}
	return piece.Length
}

// alike surveys a whole number of periods that differ only by a shift.
func (s *surveyor) alike(l *loop, from, to, period int64, weight uint64) {
	periods := uint64((to - from) / period)
	overflow, others := bits.Mul64(weight, periods-1)
	if overflow != 0 || others > maxAccesses {
		s.tooMany()
	}
	for k := from; k < from+period; k++ {
		s.iteration(l, k, weight)
	}
	for k := to - period; k < to && periods > 1; k++ {
		s.iteration(l, k, others)
	}
}

func (s *surveyor) iteration(l *loop, k int64, weight uint64) {
	if s.visits++; s.visits%4096 == 0 && s.ctx.Err() != nil {
		diag.Stop(s.ctx.Err())
	}
	s.counters[l.slot] = k
	s.Flops += l.flops * weight
	for _, n := range l.body {
		if n.loop != nil {
			s.loop(n.loop, weight)
		}
		for _, r := range n.refs {
			offset, array := r.natural.Eval(s.counters), r.Array
			if offset < 0 || array.declared >= 0 && offset+r.size > array.declared {
				diag.Stop(s.outOfBounds(r, offset))
			}
			array.reached = max(array.reached, offset+r.size)
			r.Accesses, r.Bytes = r.Accesses+weight, r.Bytes+weight*uint64(r.size)
			if s.Accesses += weight; s.Accesses > maxAccesses {
				s.tooMany()
			}
		}
	}
}

func (s *surveyor) tooMany() {
	diag.Stop(fmt.Errorf("%s would take more than 2^54 steps, which is the limit; use smaller arguments", s.program.Name()))
}

func (s *surveyor) outOfBounds(r *ref, offset int64) error {
	array, verb, extent := r.Array, "read", "starts at 0"
	if r.Write {
		verb = "write"
	}
	if offset >= 0 {
		extent = fmt.Sprintf("has %d elements", array.declared/array.Element)
	}
	return s.program.Unit().Errorf(r.Place.Position(), "out-of-bounds %s: %s reaches element %d of %s, which %s",
		verb, ir.Text(r.Place), offset/array.Element, array.Name, extent)
}
