package eval

import (
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A touch is an access to a byte by one thread.
type touch struct {
	site      *Site // nil if there has been none
	barriers  int64 // that its block had passed, counting on from block to block
	block     int32
	thread    int16
	warpSyncs uint16
	inFlight  bool // it is an asynchronous copy that its thread has not waited for
}

// history is enough of a byte's past to find a race with any later access: its last write, its
// last read, and an earlier read that is as far from that one as can be.
type history struct{ write, read, otherRead touch }

// historyPage is the number of bytes whose histories are allocated together.
const historyPage = 256

type pageKey struct {
	array int // 0 for shared memory, in which arrays may overlap
	page  int64
}

// A raceDetector watches the requests of blocks that run one after another.
type raceDetector struct {
	pages map[pageKey]*[historyPage]history
	// unwritten is the first read of shared memory that its block had not written. It is reported at
	// the block's end, because a write that comes too late is better told as a race.
	unwritten *diag.Error
	copies    map[thread]*copyQueue
}

func newRaceDetector() *raceDetector {
	return &raceDetector{pages: map[pageKey]*[historyPage]history{}, copies: map[thread]*copyQueue{}}
}

func (d *raceDetector) observe(r *Request) {
	w := r.Warp
	if r.Array.Space == ir.Constant {
		return
	}
	array := r.Array.ID
	if r.Array.Space == ir.Local {
		array = 0
	}
	var page *[historyPage]history
	var pageNumber int64
	for lane := range r.Lanes.Lanes() {
		now := touch{r.Site, w.block.barriers, int32(w.block.index), int16(w.first + lane), w.warpSyncs, r.asynchronous && array == 0}
		var written int64
		for at := r.Array.Base + r.Offsets[lane]; at < r.Array.Base+r.Offsets[lane]+r.Size; at++ {
			if page == nil || at/historyPage != pageNumber {
				pageNumber = at / historyPage
				page = d.page(w, pageKey{array, pageNumber})
			}
			h := &page[at%historyPage]
			written += int64(scalar.Bool(h.write.site != nil && h.write.block == now.block))
			if h.add(r, now); now.inFlight {
				d.copiesOf(w, lane).add(h)
			}
		}
		if written < r.Size && r.Array.Space == ir.Local && (!r.Write || r.Atomic) {
			d.noteUnwritten(r, lane, written)
		}
	}
}

func (d *raceDetector) noteUnwritten(r *Request, lane int, written int64) {
	if d.unwritten != nil || written > 0 && !r.Node.Type().IsNumber() { // the rest of a struct or a vector may be padding
		return
	}
	d.unwritten = r.Warp.laneErrorf(lane, "read of shared memory that nothing has written, at byte %d of %s", r.Offsets[lane], r.Array.Name).
		WithHint("A block's shared memory starts with whatever was there. Write it first, and then pass a barrier.")
}

func (d *raceDetector) page(w *Warp, key pageKey) *[historyPage]history {
	const maxBytes = 16 << 20
	if d.pages[key] == nil {
		if len(d.pages)*historyPage >= maxBytes {
			panic(w.errorf("the check for races follows at most %d MiB of data", maxBytes>>20).WithHint("Check a smaller launch."))
		}
		d.pages[key] = new([historyPage]history)
	}
	return d.pages[key]
}

func (h *history) add(r *Request, now touch) {
	checkArrived(r, h.write, now)
	checkRace(r, h.write, now)
	if r.Write {
		checkRace(r, h.read, now)
		checkRace(r, h.otherRead, now)
		h.write = now
		return
	}
	if distance(r, h.read, now) >= distance(r, h.otherRead, now) {
		h.otherRead = h.read
	}
	h.read = now
}

// How far apart two accesses are, in what it would take to order them.
const (
	ordered = iota
	inOneWarp
	inOneBlock
	inOneGrid
)

func distance(r *Request, before, now touch) int {
	width := int16(r.Warp.width)
	switch {
	case before.site == nil:
		return ordered
	case before.block != now.block && r.Array.Space == ir.Local:
		return ordered
	case before.block != now.block:
		return inOneGrid
	case before.barriers != now.barriers, before.thread == now.thread:
		return ordered
	case before.thread/width != now.thread/width:
		return inOneBlock
	case before.warpSyncs != now.warpSyncs:
		return ordered
	default:
		return inOneWarp
	}
}

func checkRace(r *Request, before, now touch) {
	apart := distance(r, before, now)
	if apart == ordered || (before.site.Atomic || before.site.Volatile) && (now.site.Atomic || now.site.Volatile) {
		return
	}
	verbs := map[bool]string{false: "reads", true: "writes"}
	k := r.Warp.block.kernel
	err := r.Warp.errorf("data race on %s: %s %s here what %s %s on line %d", r.Array.Name,
		k.describe(int64(now.block), int(now.thread)), verbs[now.site.Write],
		k.describe(int64(before.block), int(before.thread)), verbs[before.site.Write], before.site.Node.Position().Line)
	if apart == inOneGrid {
		panic(err.WithHint("Blocks run in any order: use an atomic, or a second launch."))
	}
	panic(err.WithHint("Put a barrier between the two, or use an atomic."))
}
