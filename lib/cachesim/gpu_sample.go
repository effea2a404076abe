package cachesim

import (
	"cmp"
	"context"
	"fmt"

	"loopbook/internal/cost"
	"loopbook/internal/ir"
	"loopbook/lib/cachesim/internal/simt"
	"loopbook/lib/machine"
)

// sampledInstructions is about how many instructions of warps a sample runs, which takes a second or two.
const sampledInstructions = 3e6

// planSample returns the cost model's view of a launch, and how many of its blocks to simulate.
func (k *kernelSource) planSample(ctx context.Context, m machine.Machine) (*cost.Kernel, int64, error) {
	if m.Cores <= 1 { // all the blocks pass through one cache
		return nil, 0, nil
	}
	estimate, err := cost.Time(ctx, m, k.program, k.values, cost.Options{Launch: k.size(), Quick: true})
	if err != nil {
		return nil, 0, fmt.Errorf("the launch cannot be sampled: %w", err)
	}
	kernel := estimate.Kernels[0]
	return kernel, int64(min(max(sampledInstructions*kernel.Blocks/max(kernel.Instructions, 1), 1), kernel.Blocks)), nil
}

// estimateL2 replaces a sample's counts beyond L1 by the cost model's. Each array's are shared among
// its uses as they send to L2.
func estimateL2(report *simt.Report, estimate *cost.Kernel, s *settings) {
	type traffic struct {
		array string
		write bool
	}
	l1 := s.machine.Caches[0]
	sector := float64(cmp.Or(l1.Sector, l1.Line))
	fetched, first, sent, dirtied := map[traffic]float64{}, map[traffic]float64{}, map[traffic]float64{}, 0.0
	for _, a := range estimate.Accesses {
		key := traffic{a.Array.Name, a.Writes()}
		fetched[key], first[key], dirtied = fetched[key]+a.Fetched/sector, first[key]+a.Footprint/sector, dirtied+a.Dirtied
	}
	for _, use := range report.Uses {
		sent[traffic{use.Array.Name, use.Site.Write}] += float64(use.NextSectors)
	}
	for i := range report.Uses {
		if use := &report.Uses[i]; use.Array.Space == ir.Global {
			key := traffic{use.Array.Name, use.Site.Write}
			share := float64(use.NextSectors) / max(sent[key], 1)
			use.NextMisses, use.Fetched, use.Fresh = min(int64(share*fetched[key]), use.NextSectors), 0, 0
			if !use.Site.Write || use.Site.Atomic {
				use.Fetched = int64(share * fetched[key])
			}
			if !use.Site.Write {
				use.Fresh = min(int64(share*first[key]), use.NextSectors)
			}
		}
	}
	if !s.flush {
		dirtied -= float64(s.machine.Caches[1].Size) / 2
	}
	report.WrittenBack = int64(max(dirtied, 0) / sector)
}
