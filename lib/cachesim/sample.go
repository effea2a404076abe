package cachesim

import (
	"context"
	"errors"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/cachesim/internal/nest"
	"loopbook/lib/display"
)

const (
	// exactWork is how much of an exact run is tried before sampling: a fifth of a second or so.
	exactWork = 1 << 25
	// leastError is claimed however well two samples agree.
	leastError = 0.03
)

// sampleAccesses is how many accesses each of two samples takes. Tests lower it.
var sampleAccesses = float64(1 << 28)

var errTooLong = errors.New("the run is long enough to sample")

// simulateSample runs p exactly if that is quick. Otherwise it takes two samples, which lie elsewhere
// and warm the caches for longer or shorter, so that their difference shows both kinds of error.
func (p *programSource) simulateSample(ctx context.Context, s *settings, config engine.Config) ([]*engine.Hierarchy, *Sampling, error) {
	h, _, err := p.simulate(ctx, s, config, func(_ uint64, soFar nest.Shortcuts) error {
		if float64(soFar.Work) > min(exactWork, sampleAccesses) && float64(p.Accesses) > 4*sampleAccesses {
			return errTooLong
		}
		return nil
	})
	if !errors.Is(err, errTooLong) {
		return []*engine.Hierarchy{h}, nil, err
	}
	config.Span = p.Span()
	halves, sent := make([]*engine.Hierarchy, 2), make([]uint64, 2)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.workers)
	for i, warm := range []float64{0.35, 0.65} {
		group.Go(guarded(func() (err error) {
			if halves[i], err = engine.New(config); err != nil {
				return err
			}
			var empty engine.Reading
			halves[i].Read(&empty)
			if sent[i], err = p.Sample(ctx, halves[i], nest.Sample{Accesses: sampleAccesses, Warm: warm, Seed: s.seed + uint64(i)}); err != nil {
				return err
			}
			err = halves[i].Finish(ctx, s.flush)
			halves[i].Weigh(empty, 0.5)
			return err
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	sampling := &Sampling{Share: min(float64(sent[0]+sent[1])/float64(p.Accesses), 1), Of: "iterations", Error: leastError}
	for depth := range config.Caches {
		a, b := float64(halves[0].Counts(depth).Misses().Total()), float64(halves[1].Counts(depth).Misses().Total())
		sampling.Error = max(sampling.Error, 2*math.Abs(a-b)/max(a+b, 1))
	}
	return halves, sampling, nil
}

// String says what was sampled.
func (s *Sampling) String() string {
	return fmt.Sprintf("The counts are estimated from %s of the %s. Expect the misses to be about %s off.",
		display.Percent.Format(s.Share), s.Of, display.Percent.Format(s.Error))
}
