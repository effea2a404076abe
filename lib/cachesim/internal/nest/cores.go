package nest

import (
	"iter"
	"slices"

	"loopbook/internal/diag"
	"loopbook/lib/cachesim/internal/engine"
)

// The iterations of a parallel loop are dealt out as OpenMP's static schedule
// does: one contiguous share for each core. The cores then take turns, one access
// at a time.

// shareOf returns a core's iterations. The first cores get the odd ones.
func shareOf(core, cores int, trips int64) (from, to int64) {
	each, odd := trips/int64(cores), trips%int64(cores)
	start := func(core int64) int64 { return core*each + min(core, odd) }
	return start(int64(core)), start(int64(core) + 1)
}

// A turn is one core's place in its share.
type turn struct {
	core    int
	pending []engine.Access
	more    func() ([]engine.Access, bool)
}

func (w *walker) shareOut(l *loop, trips int64) {
	var turns []*turn
	for core := range int(min(int64(w.options.Cores), trips)) {
		more, release := iter.Pull(func(yield func([]engine.Access) bool) {
			var abandoned error
			defer diag.Recover(&abandoned, "") // the context's error, which w will see as well
			share := newWalker(w.ctx, w.Workload, func(batch []engine.Access) {
				if !yield(batch) {
					diag.Stop(nil)
				}
			}, Options{})
			share.core = uint64(core)
			copy(share.counters, w.counters)
			from, to := shareOf(core, w.options.Cores, trips)
			share.iterate(l, from, to)
			share.flush()
		})
		defer release()
		turns = append(turns, &turn{core: core, more: more})
	}
	w.interleave(turns)
}

func (w *walker) interleave(turns []*turn) {
	w.flush()
	for len(turns) > 0 {
		turns = slices.DeleteFunc(turns, func(t *turn) bool {
			if len(t.pending) == 0 && t.more != nil {
				t.pending, _ = t.more()
			}
			return len(t.pending) == 0
		})
		for _, t := range turns {
			w.cores.RunOn(t.core, t.pending[0])
			t.pending = t.pending[1:]
		}
		w.spend(uint64(len(turns)), int64(len(turns)*len(turns)))
	}
}
