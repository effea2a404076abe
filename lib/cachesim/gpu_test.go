package cachesim_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func cudaKernel(t testing.TB, source string) *loop.Program {
	t.Helper()
	kernel, err := loop.Parse(t.Context(), loop.CUDA, source)
	if err != nil {
		t.Fatal(err)
	}
	return kernel
}

func launchOn(t testing.TB, m machine.Machine, args loop.Args, kernel *loop.Program, launch loop.Launch, options ...cachesim.Option) *cachesim.Result {
	t.Helper()
	r, err := cachesim.RunKernel(t.Context(), m, args, kernel, launch, options...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var oneWarp = loop.Launch{Grid: 1, Block: 32}

func TestRunTakesALaunchedKernel(t *testing.T) {
	launched, err := cudaKernel(t, `__global__ void k(float *p) { p[8 * threadIdx.x] = 1; }`).Launched(oneWarp)
	if err != nil {
		t.Fatal(err)
	}
	r, err := cachesim.Run(t.Context(), machine.H100, nil, launched)
	if err != nil || r.Kernel.Stores().Sectors != 32 {
		t.Errorf("got %v and %v, want a sector for each thread", r, err)
	}
}

func TestRequestsAndSectors(t *testing.T) {
	for body, want := range map[string][2]int64{
		"out[t] = a[t];":                                                     {1, 4},
		"out[t] = a[t + 1];":                                                 {1, 5},
		"out[t] = a[t * 8];":                                                 {1, 32},
		"out[t] = a[0];":                                                     {1, 1},
		"if (t < 9) out[t] = a[t];":                                          {1, 2},
		"out[t] = t % 2 ? a[t] : a[t + 64];":                                 {2, 8},
		"out[t] = a[t] * a[t];":                                              {1, 4},
		"out[t] = a[t]; out[t + 32] = a[t];":                                 {2, 8},
		"float4 v = ((float4 *)a)[t]; out[t] = v.x + v.w;":                   {1, 16},
		"float3 v = ((float3 *)a)[t]; out[t] = v.x + v.y + v.z;":             {3, 36},
		"for (int k = 0; k < 5; k++) out[t] += k;":                           {1, 4},
		"out[t] = a[t]; for (int k = 0; k < 5; k++) out[t] += k;":            {1, 4},
		"for (int k = 0; k < 5; k++) out[t] += ((volatile float *)a)[t];":    {6, 24},
		"for (int k = 0; k < 5; k++) { out[t] += 1; __syncthreads(); }":      {5, 20},
		"float s = 0; for (int k = 0; k < 5; k++) s += a[(int)s]; *out = s;": {5, 5},
	} {
		kernel := cudaKernel(t, "__global__ void k(float *a, float *out) { int t = threadIdx.x; "+body+" }")
		if loads := launchOn(t, machine.H100, loop.Args{"a": loop.Zeros(256)}, kernel, oneWarp).Kernel.Loads(); [2]int64{loads.Requests, loads.Sectors} != want {
			t.Errorf("%s: %d requests for %d sectors, want %d", body, loads.Requests, loads.Sectors, want)
		}
	}
}

// With one warp whose every load needs the one before, L1 is an ordinary cache.
func TestOneWarpMatchesPlainLRU(t *testing.T) {
	kernel := cudaKernel(t, `__global__ void k(const int *in, const int *a, int *out, int n) {
	  int zero = 0;
	  for (int i = 0; i < n; i++) zero = a[__ldcg(&in[i + zero])];
	  *out = zero;
	}`)
	rapid.Check(t, func(rt *rapid.T) {
		sets, ways := rapid.IntRange(1, 5).Draw(rt, "sets"), rapid.IntRange(1, 4).Draw(rt, "ways")
		keys := rapid.SliceOfN(rapid.IntRange(0, 1023), 1, 200).Draw(rt, "keys")
		m := machine.Ascend.Clone()
		m.Caches[0].Size, m.Caches[0].Ways, m.Caches[0].Sector = sets*ways*128, ways, 32
		r := launchOn(t, m, loop.Args{"in": keys, "a": loop.Zeros(1024), "n": len(keys)}, kernel, oneWarp)

		lines, sectors, want := make([][]int, sets), map[int]int{}, int64(0)
		for _, key := range keys {
			line := key / 32
			set := slices.DeleteFunc(lines[line%sets], func(held int) bool { return held == line })
			if len(set) == ways {
				sectors[set[0]], set = 0, set[1:]
			}
			if lines[line%sets] = append(set, line); sectors[line]>>(key/8%4)&1 == 0 {
				want++
			}
			sectors[line] |= 1 << (key / 8 % 4)
		}
		if got := r.Kernel.Loads("a").Misses; got != want {
			rt.Errorf("%d misses, want %d", got, want)
		}
	})
}

func TestKernelWorkersChangeNoCount(t *testing.T) {
	file := recordedKernels(t)
	for _, kernel := range []string{"pair", "histogram"} {
		c := recording{kernel: kernel, n: 1 << 16, param: 20000, launch: loop.Launch{Grid: 300, Block: 128, Shared: 100_000}}
		alone, shared := c.simulate(t, file, cachesim.Workers(1)), c.simulate(t, file, cachesim.Workers(5))
		if diff := cmp.Diff(alone.Kernel, shared.Kernel) + cmp.Diff(alone.Levels, shared.Levels); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLevelsOfAGrid(t *testing.T) {
	kernel := cudaKernel(t, `__global__ void k(const float *a, float *out) { out[blockIdx.x * 256 + threadIdx.x] = a[threadIdx.x]; }`)
	r := launchOn(t, machine.H100, nil, kernel, loop.Launch{Grid: 264, Block: 256}, cachesim.Flush())
	l1, l2 := r.Levels[0], r.Levels[1]
	// Each of 132 multiprocessors fetches a's 32 sectors once, and L2 fetches them once for all.
	got := []int64{l1.Reads, l1.ReadMisses, l1.Writes, l2.Reads, l2.BytesFromNext, l2.BytesToNext, r.Accesses}
	if want := []int64{264 * 32, 132 * 32, 264 * 32, 132 * 32, 1024, 264 * 1024, 2 * 264 * 256}; !slices.Equal(got, want) {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestPaddingEndsBankConflicts(t *testing.T) {
	for _, m := range []machine.Machine{machine.H100, machine.RX570} {
		for width, want := range map[int]int64{32: 32 * 31, 33: 0} {
			kernel, err := loop.Parse(t.Context(), loop.OpenCL, fmt.Sprintf(`kernel void k(global float *a) {
			  local float tile[32][%d];
			  int x = get_local_id(0), y = get_local_id(1);
			  tile[y][x] = a[y * 32 + x];
			  barrier(CLK_LOCAL_MEM_FENCE);
			  a[y * 32 + x] = tile[x][y];
			}`, width))
			if err != nil {
				t.Fatal(err)
			}
			k := launchOn(t, m, nil, kernel, loop.Launch{Grid: 1, Block: 32, BlockY: 32}).Kernel
			if k.Loads("tile").BankConflicts != want || k.Stores("tile").BankConflicts != 0 {
				t.Errorf("%s, rows of %d: loads %+v and stores %+v, want %d conflicts", m.Name, width, k.Loads("tile"), k.Stores("tile"), want)
			}
		}
	}
}

func TestUncoalescedAccessesAreNamed(t *testing.T) {
	kernel := cudaKernel(t, "__global__ void k(float *a, float *out) {\n out[threadIdx.x + 1] = a[threadIdx.x * 100]; }")
	text := launchOn(t, machine.H100, nil, kernel, oneWarp).String()
	if !strings.Contains(text, "the load a[threadIdx.x * 100] on line 2 touches 32 sectors a request, where 4 would") || strings.Contains(text, "the store") {
		t.Error(text)
	}
}

func TestHintsFromGoEqualThoseInTheSource(t *testing.T) {
	file := recordedKernels(t)
	misses := func(kernel string, options ...cachesim.Option) int64 {
		c := recording{kernel: kernel, n: 16384, param: 4096, launch: loop.Launch{Grid: 1, Block: 256, Shared: 220_000}}
		return c.simulate(t, file, options...).Levels[0].ReadMisses
	}
	plain, hinted := misses("gather_sum"), misses("gather_sum_ldcg")
	set, removed := misses("gather_sum", cachesim.Hinted("in", cachesim.Bypass)), misses("gather_sum_ldcg", cachesim.Hinted("in", ""))
	near := func(x, y int64) bool { return 100*max(x-y, y-x) < y }
	if hinted >= plain || !near(set, hinted) || !near(removed, plain) {
		t.Errorf("plain %d, hinted %d; with the hint set %d, and removed %d", plain, hinted, set, removed)
	}
}

func TestKernelRefusals(t *testing.T) {
	noCaches := machine.MI210.Clone()
	noCaches.Caches = nil
	kernel := cudaKernel(t, "__global__ void k(float *a) {\n  a[threadIdx.x] = 1;\n}")
	endless := cudaKernel(t, "__global__ void k(int *a) {\n  while (atomicAdd(a, 0) == 0) {}\n}")
	withL1 := func(change func(*machine.Cache)) machine.Machine {
		m := machine.Ascend.Clone()
		change(&m.Caches[0])
		return m
	}
	options := func(options ...cachesim.Option) cachesim.Case { return cachesim.Case{Options: options} }
	for want, c := range map[string]cachesim.Case{
		"needs a machine that is a GPU":     {Machine: machine.Machine{Caches: []machine.Cache{{Size: 1024, Line: 64, Ways: 1}}}},
		"has no figures for its caches":     {Machine: noCaches},
		"the policies are lru and fifo":     {Machine: withL1(func(c *machine.Cache) { c.Policy = machine.Optimal })},
		"write-through":                     {Machine: withL1(func(c *machine.Cache) { c.WriteThrough = false })},
		"above the machine's limit of 1024": {Launch: loop.Launch{Grid: 1, Block: 2048}},
		"300000 bytes of shared memory":     {Launch: loop.Launch{Grid: 1, Block: 32, Shared: 300_000}},
		"positive number of blocks":         {Launch: loop.Launch{Block: 32}},
		":2:3: ":                            {Args: loop.Args{"a": loop.Zeros(31)}},
		"does not seem to end":              {Program: endless, Options: []cachesim.Option{cachesim.MaxIterations(1000)}},
		`no array "b" in global memory`:     options(cachesim.Hinted("b", cachesim.Keep)),
		"applies to L1 alone":               options(cachesim.Hinted("a", cachesim.Keep, "L2")),
		"without classes of misses":         options(cachesim.Classify()),
		"to a program, not to a GPU kernel": options(cachesim.Pad("a", 1)),
	} {
		if c.Machine.Caches == nil && c.Machine.GPU == nil {
			c.Machine = machine.H100
		}
		if c.Program == nil {
			c.Program = kernel
		}
		if c.Launch == (loop.Launch{}) {
			c.Launch = oneWarp
		}
		if _, err := cachesim.CompareCases(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	r := launchOn(t, machine.H100, nil, kernel, oneWarp)
	if _, err := r.Reuse(t.Context()); err == nil || !strings.Contains(err.Error(), "GPU kernel") {
		t.Errorf("Reuse: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cachesim.RunKernel(ctx, machine.H100, nil, endless, oneWarp); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}

func ExampleRunKernel() {
	ctx := context.Background()
	kernel, _ := loop.Parse(ctx, loop.CUDA, `__global__ void pick(const float *a, float *out, int stride) {
	  int i = blockIdx.x * blockDim.x + threadIdx.x;
	  out[i] = a[i * stride];
	}`)
	for _, stride := range []int{1, 2, 8} {
		r, _ := cachesim.RunKernel(ctx, machine.H100, loop.Args{"stride": stride}, kernel, loop.Launch{Grid: 8, Block: 256})
		fmt.Println(r.Kernel.Loads("a").SectorsPerRequest(), "sectors a request")
	}
	// Output:
	// 4 sectors a request
	// 8 sectors a request
	// 32 sectors a request
}
