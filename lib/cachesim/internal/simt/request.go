package simt

import (
	"cmp"
	"math/bits"
	"slices"

	"loopbook/internal/eval"
	"loopbook/internal/gpumem"
	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

// A request is a memory instruction that waits for its turn.
type request struct {
	number     int64
	use, array int
	kind       kind
	hint       Hint
	// pieces[first:end] of the warp are its lines. A request to shared memory has passes instead.
	first, end int
	passes     int64
	// bytes are those that its lanes want, where they are narrower than the words that pieces count.
	bytes int64
}

const widest = gpumem.Widest

// observe turns what the evaluator reports into the instructions that a compiler would make of it.
func (c *core) observe(r *eval.Request) {
	w, facts, at := c.running, &c.sites[r.ID], &c.placement[r.Array.ID]
	number, elided := r.Number, w.elides(r, facts)
	if !elided && facts.width > r.Size && r.Array.Space != ir.Constant {
		r = w.widen(r, facts.width)
	}
	if elided || r == nil {
		w.elided, w.done[number%int64(len(w.done))] = true, w.settled
		return
	}
	w.await(r, facts)
	next := request{number: r.Number, use: c.useOf(r.Site, at.index), array: at.index, hint: c.hintOf(r.Site, r.Array)}
	switch {
	case r.Atomic:
		next.kind = atomicUpdate
	case r.Write:
		next.kind = store
	}
	counts, step := c.counts.at(next.use), int64(widest)
	if c.Machine.GPU.Vendor != machine.AMD { // whose wide loads need no alignment
		step = min(r.Align, widest)
	}
	for skip := int64(0); skip < r.Size; skip += step {
		size := min(step, r.Size-skip)
		counts.Requests++
		counts.Threads += int64(r.Lanes.Count())
		switch r.Array.Space {
		case ir.Local:
			// Moving all the lanes alike changes no conflict, so the array's base and skip do not matter.
			passes, least := gpumem.Passes(r.Offsets[:], uint64(r.Lanes), size, c.Machine.GPU.Memory.Banks, r.Atomic)
			next.passes, counts.Sectors, counts.Conflicts = passes, counts.Sectors+passes, counts.Conflicts+passes-least
		case ir.Global:
			next.first = len(w.pieces)
			w.pieces = c.coalesce(w.pieces, r, at.base+uint64(skip), size)
			if next.end = len(w.pieces); size < 1<<c.wordBits {
				next.bytes = size * distinct(r)
			}
		}
		w.pending = append(w.pending, next)
	}
}

// distinct counts the addresses of a request.
func distinct(r *eval.Request) int64 {
	var room [eval.MaxWarp]int64
	offsets := room[:0]
	for lane := range r.Lanes.Lanes() {
		offsets = append(offsets, r.Offsets[lane])
	}
	slices.Sort(offsets)
	return int64(len(slices.Compact(offsets)))
}

// issue sends a request through L1, which looks up a line in each of its slices every cycle.
func (c *core) issue(w *warp, r *request) {
	now := max(w.ready, int64(c.free))
	c.free = max(c.free, float64(now)) + max(1, float64(r.passes), float64(r.end-r.first)/float64(len(c.slices)))
	done, counts, words := now, c.counts.at(r.use), 0
	for _, p := range w.pieces[r.first:r.end] {
		counts.Sectors += int64(bits.OnesCount32(p.sectors))
		words += bits.OnesCount32(p.words)
		switch r.kind {
		case load:
			done = max(done, c.load(r, p, now))
		case store:
			c.store(r, p, now)
		case atomicUpdate:
			done = max(done, c.pass(r, p, now))
		}
	}
	counts.Least += (cmp.Or(r.bytes, int64(words)<<c.wordBits)-1)>>c.sectorBits + 1
	if done += c.latency; r.kind == load {
		// The evaluator names only the last load that a value needs, so loads end in order.
		done = max(w.settled, done)
		w.settled = done
	}
	c.lookups[c.taken%queueDepth], c.taken = now, c.taken+1
	w.ready, w.done[r.number%int64(len(w.done))] = max(w.ready, c.lookups[c.taken%queueDepth])+1, done
}

// load returns when the data is in L1.
func (c *core) load(r *request, p piece, now int64) int64 {
	set, hint := c.index.of(p.tag-1), r.hint
	if hint == Keep && c.Machine.GPU.Memory.IgnoresKeep {
		hint = NoHint
	}
	at := c.find(set, p.tag)
	if hint == Bypass || hint == LastUse && at < 0 {
		c.counts[r.use].Misses += int64(bits.OnesCount32(p.sectors))
		return c.loadPast(set, r, p, now)
	}
	if at < 0 {
		c.blame(p.tag, r.array)
	}
	l, now := c.lineAt(at, set, r, p, hint, now)
	if absent := p.words &^ l.valid; absent != 0 {
		missing := c.sectorsOf(absent)
		c.counts[r.use].Misses += int64(bits.OnesCount32(missing))
		l.valid, l.arrives = l.valid|c.wordsOf(missing), max(l.arrives, c.send(r, p.tag, missing, now))
	}
	if l.readBy <= now {
		l.read = 0
	}
	l.read, l.readBy = l.read|p.sectors, max(l.arrives, now)+c.latency
	return l.arrives
}

// loadPast loads without taking a tag. The line may still need room in L1's data
// until it has been read, so such loads evict when many are in flight.
func (c *core) loadPast(set int, r *request, p piece, now int64) int64 {
	if !c.Machine.GPU.Memory.BypassTakesRoom {
		return c.pass(r, p, now)
	}
	part := set / c.perSlice
	now = c.makeRoom(part, r.array, now)
	c.free = max(c.free, float64(now))
	arrives := c.pass(r, p, now)
	c.slices[part].passing = append(c.slices[part].passing, arrives+c.latency)
	return arrives
}

// store writes through. It takes a line without fetching it, where only the words written become valid.
func (c *core) store(r *request, p piece, now int64) {
	set, hint := c.index.of(p.tag-1), r.hint
	if hint == Keep || hint == Bypass && c.Machine.GPU.Memory.IgnoresStoreBypass {
		hint = NoHint
	}
	at := c.find(set, p.tag)
	if hint == Bypass || at < 0 && c.Machine.Caches[0].NoWriteAllocate {
		c.counts[r.use].Misses += int64(bits.OnesCount32(p.sectors))
		c.pass(r, p, now)
		return
	}
	l, now := c.lineAt(at, set, r, p, hint, now)
	if l.readBy > now && l.read&p.sectors != 0 && c.Machine.GPU.Memory.StoreEmptiesBusyLine {
		l.valid = 0
	}
	c.counts[r.use].Misses += int64(bits.OnesCount32(p.sectors &^ c.sectorsOf(l.valid)))
	l.valid |= p.words
	c.send(r, p.tag, p.sectors, now)
}

// lineAt returns the line at a place, or if that is -1 a new one, and when it is to be had.
func (c *core) lineAt(at, set int, r *request, p piece, hint Hint, now int64) (*line, int64) {
	isNew := at < 0
	if isNew {
		at, now = c.allocate(set, p.tag, r.array, now)
		c.free = max(c.free, float64(now))
	}
	c.touch(set, at, isNew, hint)
	return &c.lines[at], now
}

// pass sends a piece on without caching it, and drops the copy that would go stale.
func (c *core) pass(r *request, p piece, now int64) int64 {
	if at := c.find(c.index.of(p.tag-1), p.tag); at >= 0 {
		c.drop(at)
	}
	return c.send(r, p.tag, p.sectors, now)
}

// send passes sectors to the next level, and returns when its answer arrives.
func (c *core) send(r *request, tag uint64, sectors uint32, now int64) int64 {
	const usualBandwidth, backlog = 64, 256
	shard, set := c.outer.route(tag)
	c.outbox[shard] = append(c.outbox[shard], transfer{tag: tag, use: int32(r.use), set: set, sectors: sectors, kind: r.kind})
	bandwidth := float64(usualBandwidth)
	if caches := c.Machine.Caches; len(caches) > 1 && caches[1].Bandwidth > 0 {
		bandwidth = caches[1].Bandwidth
	}
	c.linkFree = max(c.linkFree, float64(now)) + float64(bits.OnesCount32(sectors)<<c.sectorBits)/bandwidth
	c.free = max(c.free, c.linkFree-backlog)
	return int64(c.linkFree) + c.outer.latency(r.use, tag)
}
