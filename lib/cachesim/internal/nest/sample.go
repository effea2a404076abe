package nest

// A sample takes a few windows from each loop that is too long, one from each equal stretch of it. The
// first part of a window only warms the caches, and the rest is counted for its whole stretch. Where
// one iteration is too long for a window, the loops within it are sampled in turn.

import (
	"context"
	"math/rand/v2"

	"loopbook/internal/diag"
	"loopbook/lib/cachesim/internal/engine"
)

// A Sample says how to simulate part of a workload.
type Sample struct {
	// Accesses is about how many to simulate, and Warm the share of them that only warms the caches.
	Accesses, Warm float64
	Seed           uint64
}

type sampler struct {
	*walker
	Sample
	h      *engine.Hierarchy
	random *rand.Rand
	// implied is how many more accesses the weights stand for than were made.
	implied float64
}

// Sample sends some of the accesses of a static workload through h, scales its counts up to all of
// them, and returns how many it sent.
func (w *Workload) Sample(ctx context.Context, h *engine.Hierarchy, sample Sample) (sent uint64, err error) {
	defer diag.Recover(&err, "")
	s := &sampler{walker: newWalker(ctx, w, h.Run, Options{}), Sample: sample, h: h, random: rand.New(rand.NewPCG(sample.Seed, 0))}
	s.takeShortcuts(h)
	var empty engine.Reading
	h.Read(&empty)
	s.sample(w.tree.root, sample.Accesses)
	s.flush()
	h.Weigh(empty, float64(w.Accesses)/max(s.counted(), 1)) // the weights were estimates, and this total is exact
	return s.done, nil
}

// accesses estimates those of one iteration of l, from a few iterations of each inner loop.
func (s *sampler) accesses(l *loop) (sum float64) {
	for _, n := range l.body {
		if sum += float64(len(n.refs)); n.loop != nil {
			trips := n.loop.trips.Eval(s.counters)
			sum += s.accessesOver(n.loop, 0, trips)
		}
	}
	return sum
}

func (s *sampler) accessesOver(l *loop, from, to int64) (sum float64) {
	points := min(to-from, 3)
	for i := range points {
		s.counters[l.slot] = from + (to-from)*(2*i+1)/(2*points)
		sum += s.accesses(l) * float64(to-from) / float64(points)
	}
	return sum
}

func (s *sampler) sample(l *loop, budget float64) {
	const mostWindows, leastWindow = 6, 16
	trips := l.trips.Eval(s.counters)
	whole := s.accessesOver(l, 0, trips)
	if whole <= budget {
		s.loop(l)
		return
	}
	affordable := int64(budget / whole * float64(trips))
	windows := min(max(affordable/leastWindow, 1), mostWindows)
	if l.uneven {
		windows = min(max(windows, 3), max(trips/2, 1))
	}
	length := min(max(affordable/windows, 2), trips/windows)
	warm := min(max(int64(float64(length)*s.Warm), 1), length-1)
	each := budget / float64(windows*length)
	for window := range windows {
		from, to := trips*window/windows, trips*(window+1)/windows
		start := from + s.random.Int64N(to-from-length+1)
		if l.uneven || l.slot == 1 && windows == 1 { // the middle stands best for the stretch
			start = (from + to - length) / 2
		}
		// The first window's warming stands for the start of the loop, whose caches are as cold.
		counted := window == 0
		s.weighed(map[bool]float64{true: 1}[counted], func() { s.run(l, start, start+warm, each) })
		stretch := s.accessesOver(l, from, to)
		if counted {
			stretch -= s.accessesOver(l, start, start+warm)
		}
		measured := s.accessesOver(l, start+warm, start+length)
		s.weighed(max(stretch, 0)/max(measured, 1), func() { s.run(l, start+warm, start+length, each) })
	}
}

func (s *sampler) weighed(weight float64, work func()) {
	var before engine.Reading
	s.flush()
	s.h.Read(&before)
	counted := s.counted()
	work()
	s.flush()
	s.h.Weigh(before, weight)
	s.implied += (s.counted() - counted) * (weight - 1)
}

func (s *sampler) counted() float64 { return float64(s.done) + s.implied }

// run makes some iterations, with a budget for each.
func (s *sampler) run(l *loop, from, to int64, budget float64) {
	if len(l.inner) == 0 || s.accessesOver(l, from, to) <= 2*budget*float64(to-from) {
		s.iterate(l, from, to)
		return
	}
	for ; from < to; from++ {
		s.counters[l.slot] = from
		whole := max(s.accesses(l), 1)
		for _, n := range l.body {
			if n.loop == nil {
				s.straight(n.refs)
			} else {
				s.sample(n.loop, max(budget*s.accessesOver(n.loop, 0, n.loop.trips.Eval(s.counters))/whole, budget/16))
			}
		}
	}
}
