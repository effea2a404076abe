package eval

// An asynchronous copy may arrive at any time until its thread has waited for it. So the race detector
// keeps each byte of it in flight until then, and counts it as written at the wait.

// A thread is one of those in the block that is being checked.
type thread int

// A copyQueue has the bytes that a thread's copies have in flight.
type copyQueue struct {
	block  int64
	groups [][]*history // the committed ones, oldest first
	open   []*history
}

func (q *copyQueue) add(h *history) { q.open = append(q.open, h) }

func (d *raceDetector) copiesOf(w *Warp, lane int) *copyQueue {
	q := d.copies[thread(w.first+lane)]
	if q == nil || q.block != w.block.index {
		q = &copyQueue{block: w.block.index}
		d.copies[thread(w.first+lane)] = q
	}
	return q
}

// withCopies visits the queue of each active lane, if races are checked.
func (c *compiler) withCopies(visit func(w *Warp, lane int, q *copyQueue)) value {
	if c.settings.CheckRaces && c.kernel {
		c.host(nil, func(w *Warp) {
			for lane := range w.active.Lanes() {
				if w.races != nil {
					visit(w, lane, w.races.copiesOf(w, lane))
				}
			}
		})
	}
	return nil
}

func commitCopies(c *compiler, _ builtinCall) value {
	return c.withCopies(func(_ *Warp, _ int, q *copyQueue) { q.groups, q.open = append(q.groups, q.open), nil })
}

// awaitCopies waits for all but so many of the latest groups.
func awaitCopies(c *compiler, call builtinCall) value {
	return c.withCopies(func(w *Warp, lane int, q *copyQueue) {
		for ; uint64(len(q.groups)) > w.lanes(call.args[0][0])[lane]; q.groups = q.groups[1:] {
			for _, h := range q.groups[0] {
				h.write.inFlight, h.write.barriers, h.write.warpSyncs = false, w.block.barriers, w.warpSyncs
			}
		}
	})
}

func checkArrived(r *Request, before, now touch) {
	if !before.inFlight || before.block != now.block || now.inFlight && before.thread == now.thread {
		return
	}
	k := r.Warp.block.kernel
	panic(r.Warp.errorf("%s uses %s here, while the asynchronous copy of %s on line %d may not have arrived",
		k.describe(int64(now.block), int(now.thread)), r.Array.Name, k.describe(int64(before.block), int(before.thread)), before.site.Node.Position().Line).
		WithHint("Commit the copy, and wait for its group. Other threads must then pass a barrier."))
}
