package cachesim

import (
	"flag"
	"math"
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

var fullSamples = flag.Bool("full-samples", false, "compare samples of the real size with exact runs, which takes minutes")

// Small caches and samples stand in the same ratio as real ones do.
func TestSamplesAreNearTheWholeRun(t *testing.T) {
	m := machine.Machine{Caches: []machine.Cache{{Size: 2 << 10, Line: 64, Ways: 4}, {Size: 32 << 10, Line: 64, Ways: 8}}}
	sizes := map[string]int{"product_ijk": 203, "product_tiled": 230, "gram": 270, "eliminate": 330, "solve_many": 250, "shortest_paths": 210, "solve_lower": 4001, "column_sums": 2999}
	if *fullSamples {
		m = machine.Zen4
		sizes = map[string]int{"product_ijk": 1101, "product_tiled": 1500, "gram": 1700, "eliminate": 2100, "solve_many": 1300, "shortest_paths": 1500, "solve_lower": 50001, "column_sums": 29999}
	} else {
		defer func(real float64) { sampleAccesses = real }(sampleAccesses)
		sampleAccesses = 1 << 20
	}
	for name, n := range sizes {
		p, err := loop.ReadFile(t.Context(), "testdata/kernels.c", loop.Entry(name))
		if err != nil {
			t.Fatal(err)
		}
		exact, err := Run(t.Context(), m, loop.Args{"n": n}, p)
		if err != nil {
			t.Fatal(err)
		}
		sampled, err := Run(t.Context(), m, loop.Args{"n": n}, p, Sample())
		if err != nil || sampled.Sampling == nil {
			t.Fatalf("%s: %v, %v", name, sampled, err)
		}
		for depth, level := range exact.Levels {
			off := float64(sampled.Levels[depth].Misses())/float64(level.Misses()) - 1
			if t.Logf("%s %s: %+.1f%% from %+v", name, level.Name, 100*off, *sampled.Sampling); math.Abs(off) > max(0.15, 2*sampled.Sampling.Error) {
				t.Errorf("%s: %s's misses are %.0f%% off", name, level.Name, 100*off)
			}
		}
	}
}

func TestALongRunThatCannotBeSampledIsRefused(t *testing.T) {
	defer func(real float64) { sampleAccesses = real }(sampleAccesses)
	sampleAccesses = 1 << 10
	p, err := loop.Parse(t.Context(), loop.C, "void f(long n, float *x) { for (long i = 0; i < n; i++) if (x[0] < 1) x[1]++; }")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Run(t.Context(), machine.Zen4, loop.Args{"n": 1 << 40}, p, Sample()); err == nil || !strings.Contains(err.Error(), "cannot be sampled, as at line 1") {
		t.Errorf("got %v", err)
	}
}
