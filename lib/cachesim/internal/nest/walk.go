package nest

import (
	"context"

	"loopbook/internal/diag"
	"loopbook/lib/cachesim/internal/engine"
)

const (
	batchSize = 256
	// workPerCheck is the work between looks at the context: about a millisecond.
	workPerCheck = 1 << 16
	// runOverhead is what starting a stretch of a loop costs, in touches.
	runOverhead = 8
)

// A walker makes a workload's accesses. It stops by [diag.Stop].
type walker struct {
	*Workload
	Shortcuts
	ctx      context.Context
	options  Options
	counters []int64
	states   []loopState // by loop

	sink  func([]engine.Access)
	batch []engine.Access
	// cores is the hierarchy if parallel loops are to be shared out, and core is
	// whose copy of a private array this walker uses.
	cores *engine.Hierarchy
	core  uint64

	replay  *replay    // nil if the first level must see every access
	forward *forwarder // nil if no loop can be fast-forwarded

	done, reported uint64 // accesses
	nextCheck      int64
}

// A loopState is what a walker remembers of a loop.
type loopState struct {
	shapes map[string]*shape
	last   *shape
	// key and addresses describe the present piece of a flat loop.
	key       []int64
	addresses []uint64
	pace
	reading engine.Reading
}

func newWalker(ctx context.Context, w *Workload, sink func([]engine.Access), options Options) *walker {
	walker := &walker{Workload: w, ctx: ctx, options: options, sink: sink, batch: make([]engine.Access, 0, batchSize)}
	if w.Static() {
		walker.counters, walker.states = make([]int64, w.tree.depth), make([]loopState, len(w.tree.loops))
	}
	return walker
}

func (w *walker) takeShortcuts(h *engine.Hierarchy) {
	if len(w.layout.Hints) == 0 {
		w.replay, w.forward = newReplay(w.Workload, h), newForwarder(w.Workload, h)
	}
}

func (w *walker) walk() (err error) {
	defer diag.Recover(&err, "")
	if w.Static() {
		w.loop(w.tree.root)
	} else if err := w.evaluate(); err != nil {
		return err
	}
	w.flush()
	w.check()
	return nil
}

// spend accounts for some work, and now and then looks for a reason to stop.
func (w *walker) spend(accesses uint64, work int64) {
	w.done += accesses
	if w.Work += work; w.Work >= w.nextCheck {
		w.check()
	}
}

func (w *walker) check() {
	w.nextCheck = w.Work + workPerCheck
	err := w.ctx.Err()
	if err == nil && w.options.Progress != nil {
		err = w.options.Progress(w.done-w.reported, w.Shortcuts)
	}
	if w.reported = w.done; err != nil {
		diag.Stop(err)
	}
}

func (w *walker) emit(a engine.Access) {
	if w.batch = append(w.batch, a); len(w.batch) == batchSize {
		w.flush()
	}
}

func (w *walker) flush() {
	if len(w.batch) > 0 {
		w.sink(w.batch)
		w.batch = w.batch[:0]
	}
}

func (w *walker) baseOf(array *Array) uint64 { return array.Base + w.core*array.copySize }

func (s *Site) access(address uint64, size int64) engine.Access {
	a := engine.Access{Addr: address, Size: uint32(size), Hint: s.Array.hint, Site: s.id}
	if s.Write {
		a.Kind = engine.Write
	}
	return a
}

func (w *walker) loop(l *loop) {
	trips := l.trips.Eval(w.counters)
	switch {
	case trips <= 0 || len(l.refs) == 0:
	case l.parallel && w.cores != nil:
		w.shareOut(l, trips)
	case w.forward != nil && trips >= minForwardTrips && !l.uneven && w.mayPayOff(l, trips):
		w.fastForward(l, trips)
	default:
		w.iterate(l, 0, trips)
	}
}

// iterate runs some of a loop's iterations.
func (w *walker) iterate(l *loop, from, to int64) {
	for from < to {
		end := to
		if l.flat != nil && w.cores == nil {
			w.counters[l.slot] = from
			s, length := w.piece(l)
			if end = from + min(length, to-from); s != nil {
				w.run(s, w.states[l.id].addresses, end-from)
				from = end
			}
		}
		if w.replay != nil && w.forward != nil && len(l.inner) > 0 && end-from > 2 {
			w.iterateRepeating(l, from, end)
			from = end
		}
		for ; from < end; from++ {
			w.once(l, from)
		}
	}
}

// once runs one iteration of a loop, part by part.
func (w *walker) once(l *loop, iteration int64) {
	w.counters[l.slot] = iteration
	w.spend(0, 1)
	for _, n := range l.body {
		if n.loop != nil {
			w.loop(n.loop)
		} else {
			w.straight(n.refs)
		}
	}
}

// straight makes some references once.
func (w *walker) straight(refs []*ref) {
	for _, r := range refs {
		a := r.access(w.baseOf(r.Array)+uint64(r.offset.Eval(w.counters)), r.size)
		if w.replay != nil {
			w.replay.add(a.Addr, a.Kind, a.Site)
		} else {
			w.emit(a)
		}
	}
	if w.replay != nil {
		w.replay.flush()
	}
	w.spend(uint64(len(refs)), int64(len(refs)))
}

// run makes some iterations of a shape, and leaves the addresses after them.
func (w *walker) run(s *shape, addresses []uint64, iterations int64) {
	w.Runs++
	for iterations > 0 {
		count := s.nextCount(iterations)
		accesses := count * int64(len(s.steps))
		work := accesses
		if w.replay != nil {
			work = w.replay.run(s, addresses, count)
		} else {
			w.runPlainly(s, addresses, count)
		}
		for g, stride := range s.strides {
			addresses[g] += uint64(stride * count)
		}
		iterations -= count
		w.spend(uint64(accesses), work+runOverhead)
	}
}

func (w *walker) runPlainly(s *shape, addresses []uint64, count int64) {
	for k := range count {
		for i := range s.steps {
			step := &s.steps[i]
			w.batch = append(w.batch, step.Access)
			w.batch[len(w.batch)-1].Addr = step.Addr + addresses[step.group] + uint64(k*step.stride)
			if len(w.batch) == batchSize {
				w.flush()
			}
		}
	}
}
