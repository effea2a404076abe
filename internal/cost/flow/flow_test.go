package flow_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"loopbook/internal/args"
	"loopbook/internal/cfront"
	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sampled returns the graph of the function or the kernel f, with n at 1000.
func sampled(t *testing.T, source string, target flow.Target) (*flow.Graph, error) {
	t.Helper()
	language := ir.C
	if target.Warp > 0 {
		language = ir.CUDA
	}
	p := must(must(cfront.Read(t.Context(), cfront.Source{Language: language, File: "f", Text: source})).Find("f"))
	g, err := flow.Lower(p, must(args.Bind(p, map[string]any{"n": 1000}, args.Options{})), target)
	if err != nil {
		return nil, err
	}
	return g, g.Sample(t.Context(), false)
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestAccessesRunAsOftenAsACompilerLeavesThem(t *testing.T) {
	for body, want := range map[string]struct{ loads, stores float64 }{
		"for (int i = 0; i < n; i++) a[i] = b[i] * b[i];":                                {1000, 1000},
		"for (int i = 0; i < n; i++) a[0] += b[i];":                                      {1001, 1},
		"for (int i = 0; i < n; i++) c[0] += d[i];":                                      {1001, 1000}, // d may overlap c, so every sum is stored
		"for (int i = n; i > 0; i -= 4) a[i] = twice(b + i);":                            {250, 250},
		"for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) a[j] = b[i];":          {1000, 500500},
		"for (int i = 0; i < n; i++) { if (i >= 100) break; a[i] = 0; }":                 {0, 100},
		"for (int i = 1; i < n; i *= 2) a[i] = 0;":                                       {0, 10},
		"float t[4]; for (int i = 0; i < 4; i++) t[i] = b[i]; a[n] = t[1] + t[2];":       {2, 1},
		"for (int i = 0; i < (int)ceilf(sqrtf(n)) + __builtin_popcount(n); i++) a[i]++;": {38, 38},
	} {
		g := must(sampled(t, "#include <math.h>\nstatic float twice(float *p) { return *p + *p; }\n"+
			"void f(int n, float *restrict a, float *restrict b, float *c, float *d) {"+body+"}", flow.Target{}))
		counts := map[bool]float64{}
		for _, a := range g.Accesses {
			counts[a.Writes()] += a.Count
		}
		if !near(counts[false], want.loads, 0.03) || !near(counts[true], want.stores, 0.03) {
			t.Errorf("%s makes %v loads and %v stores, want %+v", body, counts[false], counts[true], want)
		}
	}
}

func TestAWarpsLoadsAreSortedIntoSectorsAndBanks(t *testing.T) {
	target := flow.Target{Warp: 32, Grid: [3]int{4}, Block: [3]int{64}, Sector: 32, Line: 128}
	for load, want := range map[string]struct {
		size            int64
		sectors, passes float64
	}{
		"b[i]":                              {4, 4, 1},
		"b[n]":                              {4, 1, 1},
		"b[2 * i]":                          {4, 8, 2},
		"b[i * 1024]":                       {4, 32, 32},
		"v[i].x + v[i].y + v[i].z + v[i].w": {16, 16, 4},
		"s[2 * threadIdx.x]":                {4, 0, 2},
		"s[33 * threadIdx.x]":               {4, 0, 1},
	} {
		g := must(sampled(t, "__global__ void f(int n, float *a, float *b, float4 *v) { __shared__ float s[4096];\n"+
			"int i = blockIdx.x * blockDim.x + threadIdx.x; a[i] = "+load+"; }", target))
		if a := g.Accesses[0]; len(g.Accesses) != 2 || a.Count != 8 || a.Size != want.size || a.Sectors != 8*want.sectors || a.Passes != 8*want.passes {
			t.Errorf("%s: want %v for each of 8 warps, and got %d accesses, the first of %d bytes with %+v", load, want, len(g.Accesses), a.Size, a.Requests)
		}
	}
}

func TestACacheKeepsOnlyWhatFits(t *testing.T) {
	const lines = 1000 * 8 / 64
	g := must(sampled(t, "void f(int n, double *a) { for (int pass = 0; pass < n; pass++) for (int i = 0; i < n; i++) a[i] += pass; }", flow.Target{}))
	view := flow.View{Unit: 64, Line: 64, Caches: []flow.Cache{{Size: 2 << 10, Holds: 0.9, Loses: 1.1}, {Size: 32 << 10, Holds: 0.9, Loses: 1.1}}}
	misses := make([]float64, 2)
	for _, traffic := range g.Traffic(view) {
		misses[0], misses[1] = misses[0]+traffic.Misses[0], misses[1]+traffic.Misses[1]
	}
	if !slices.EqualFunc(misses, []float64{1000 * lines, lines}, func(got, want float64) bool { return near(got, want, 0.02) }) {
		t.Errorf("%d lines, walked 1000 times, miss %v times", lines, misses)
	}
}

func TestWhatCannotBeCountedIsRefusedAtItsLine(t *testing.T) {
	for body, want := range map[string]string{
		"if (n) f(n - 1, a);":                   "calls itself",
		"again: a[n] = 0; if (--n) goto again;": "made with goto",
		"for (int i = 0; i < n; i--) a[i] = 0;": "never ends",
	} {
		_, err := sampled(t, "void f(int n, float *a) {\n"+body+"}", flow.Target{})
		if err == nil || !strings.HasPrefix(err.Error(), "f:2:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}
