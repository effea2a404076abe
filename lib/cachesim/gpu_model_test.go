package cachesim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// The passes are those of nvcc's instructions: one ld.shared.v4 where it can prove the alignment.
func TestNeighbouringAccessesAreMerged(t *testing.T) {
	for sum, want := range map[string][2]int64{
		"for (int i = 0; i < 4; i++) t += s[threadIdx.x * 4 + i];":                                        {1, 4},
		"t = s[threadIdx.x * 2] + s[threadIdx.x * 2 + 1];":                                                {1, 2},
		"for (int k = 0; k < n; k++) t += s[threadIdx.x * 2 + 64 * k] * s[threadIdx.x * 2 + 64 * k + 1];": {2, 4},
		"for (int i = 0; i < 4; i++) t += s[threadIdx.x * 4 + i + n];":                                    {4, 16},
		"t = s[threadIdx.x * 2]; __syncthreads(); t += s[threadIdx.x * 2 + 1];":                           {2, 4},
	} {
		kernel := cudaKernel(t, "__global__ void k(float *y, int n) { __shared__ float s[256]; s[threadIdx.x] = 1; __syncthreads(); float t = 0;"+sum+"y[threadIdx.x] = t; }")
		if loads := launchOn(t, machine.H100, loop.Args{"n": 2}, kernel, oneWarp).Kernel.Loads("s"); [2]int64{loads.Requests, loads.Passes} != want {
			t.Errorf("%s: %d requests in %d passes, want %d", sum, loads.Requests, loads.Passes, want)
		}
	}
}

func TestEveryUncoalescedReferenceIsNamed(t *testing.T) {
	fields := strings.Split("a b c d e f g h i j k l", " ")
	kernel := cudaKernel(t, "struct S { float "+strings.Join(fields, ", ")+"; };\n__global__ void k(const S *p, const char *bytes, const float *fine, float *y) {\n"+
		"int t = threadIdx.x; y[t] = fine[t + 1] + bytes[4 * t] + p[t]."+strings.Join(fields, " + p[t].")+"; }")
	r := launchOn(t, machine.H100, nil, kernel, oneWarp)
	text := r.String()
	if got := strings.Count(text, "Not coalesced"); got != len(fields)+1 || !strings.Contains(text, "load bytes[4 * t] on line 3") || len(r.Arrays) != 4 {
		t.Errorf("%d references are named:\n%s", got, text)
	}
}

func TestAKernelsMissingDataIsAskedForOrSaid(t *testing.T) {
	gather := cudaKernel(t, "__global__ void k(const int *at, const float *x, float *y) { y[threadIdx.x] = x[at[threadIdx.x]]; }")
	if _, err := cachesim.RunKernel(t.Context(), machine.H100, nil, gather, oneWarp); err == nil || !strings.Contains(err.Error(), `"at": loop.Random(`) {
		t.Errorf("without addresses: %v", err)
	}
	r := launchOn(t, machine.H100, nil, cudaKernel(t, "__global__ void k(const float *x, float *y) { if (x[threadIdx.x] > 0) y[threadIdx.x] = 1; }"), oneWarp)
	for _, text := range []string{r.String(), orFail(r.Hints(t.Context()))(t).String()} {
		if !strings.Contains(text, "decides branches was not given") {
			t.Errorf("nothing is said of x:\n%s", text)
		}
	}
}

func TestASampleOfBlocksStandsForTheLaunch(t *testing.T) {
	const n = 1 << 13
	kernel := cudaKernel(t, `__global__ void k(int n, const float *x, float *y) {
	  int j = blockIdx.x * 32 + threadIdx.x, i = blockIdx.y * 8 + threadIdx.y;
	  y[i * n + j] = x[i * n + j] + x[(i + 1) * n + j];
	}`)
	r := launchOn(t, machine.H100, loop.Args{"n": n}, kernel, loop.Launch{Grid: n / 32, GridY: n / 8, Block: 32, BlockY: 8}, cachesim.Sample())
	// A block reads 16 rows' worth, of which 9 differ, and memory gives each once.
	for what, pair := range map[string][2]int64{
		"reads": {r.Levels[0].Reads, 2 * n * n / 8}, "misses": {r.Levels[0].ReadMisses, n * n / 8 * 9 / 8}, "bytes": {r.Levels[1].BytesFromNext, 4 * n * n},
	} {
		if math.Abs(float64(pair[0])/float64(pair[1])-1) > 0.03 || r.Sampling.Of != "blocks" || r.Sampling.Share > 0.2 {
			t.Errorf("%d %s from %+v, want %d", pair[0], what, r.Sampling, pair[1])
		}
	}
	if small := launchOn(t, machine.H100, loop.Args{"n": 32}, kernel, oneWarp, cachesim.Sample()); small.Sampling != nil {
		t.Errorf("one warp was sampled: %+v", small.Sampling)
	}
}

func TestL2AgainstH100Counters(t *testing.T) {
	file := orFail(loop.ReadFile(t.Context(), "testdata/h100/l2.cu", loop.Entry("strided")))(t)
	var errs [2][]float64
	for i, line := range recordedLines(t, "l2.tsv")[1:] {
		var c recording
		var reads, fetched, written int64
		if _, err := fmt.Sscan(line, &c.kernel, &c.n, &c.param, &c.launch.Grid, &c.launch.Block, &reads, &fetched, &written); err != nil {
			t.Fatal(line, err)
		}
		if !*allCounters && (i < 2 || i > 3) {
			continue
		}
		l2 := c.simulate(t, file).Levels[1]
		t.Logf("%v: %d reads for %d, %d from memory for %d, %d to it for %d", c, l2.Reads, reads, l2.BytesFromNext/32, fetched, l2.BytesToNext/32, written)
		errs[0] = append(errs[0], math.Abs(float64(l2.Reads)/float64(reads)-1))
		errs[1] = append(errs[1], math.Abs(float64(l2.BytesFromNext/32)/float64(fetched)-1))
	}
	for i, what := range []string{"reads", "sectors from memory"} {
		slices.Sort(errs[i])
		if t.Logf("%s: %.3f", what, errs[i]); errs[i][len(errs[i])/2] > 0.05 {
			t.Errorf("the errors in L2's %s are %.3f", what, errs[i])
		}
	}
}
