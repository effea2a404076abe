package eval_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

func launch(blocks, threads int) eval.Options {
	return eval.Options{Launch: eval.Launch{Grid: [3]int{blocks}, Block: [3]int{threads}}}
}

func table(n int, f func(i int) int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(f(i))
	}
	return values
}

func TestKernels(t *testing.T) {
	const blocks, threads = 3, 80
	const all = blocks * threads
	collatz := func(i int) (steps int) {
		for x := i + 1; x != 1; steps++ {
			x = map[bool]int{true: x / 2, false: 3*x + 1}[x%2 == 0]
		}
		return steps
	}
	for name, test := range map[string]struct {
		body string
		want []float64
	}{
		"divergent loop": {`int n = 0; for (int x = i + 1; x != 1; n++) { if (x % 2) { x = 3 * x + 1; continue; } x /= 2; } out[i] = n;`,
			table(all, collatz)},
		"divergent recursion": {`out[i] = triangle(i % 7);`, table(all, func(i int) int { return i % 7 * (i%7 + 1) / 2 })},
		"private arrays": {`int a[4] = {0}; a[i % 4] = i; int *p = i % 2 ? a : out; out[i] = i % 2 ? p[i % 4] : a[i % 4];`,
			table(all, func(i int) int { return i })},
		"shared memory": {`__shared__ int s[80]; s[t] = i; __syncthreads(); out[i] = s[79 - t];`,
			table(all, func(i int) int { return i - i%threads + 79 - i%threads })},
		"tree reduction": {`extern __shared__ int s[]; s[t] = t;
			for (int d = 64; d > 0; d /= 2) { __syncthreads(); if (t < d && t + d < 80) s[t] += s[t + d]; }
			if (t == 0) out[blockIdx.x] = s[0];`, table(blocks, func(int) int { return 79 * 40 })},
		"atomics": {`atomicAdd(&out[i % 2], 2); atomicMax(&out[2], i);`, []float64{all, all, all - 1}},
		"shuffles": {`if (t >= 64) return; int x = t; for (int d = 16; d; d /= 2) x += __shfl_down_sync(~0u, x, d);
			if (t % 32 == 0) out[blockIdx.x * 2 + t / 32] = x;`, table(2*blocks, func(i int) int { return 496 + i%2*1024 })},
		"votes": {`out[i] = __popc(__ballot_sync(~0u, t % 4 == 0)) * 100 + __syncthreads_count(t < 70);`,
			table(all, func(i int) int { return 870 - i%threads/64*400 })},
		"vectors and hints": {`if (i < 2) { int4 v = make_int4(i, 1, 2, 3); v.z += __ldcg(&out[4 * i]) + 5; __stcg((int4 *)out + i, v); }`,
			[]float64{0, 1, 7, 3, 1, 1, 7, 3}},
		"lock in a warp": {`if (t < 4) { while (atomicCAS(&out[0], 0, 1) != 0) {} atomicAdd(&out[1], 1); atomicExch(&out[0], 0); } __syncthreads();`,
			[]float64{0, 4 * blocks}},
	} {
		t.Run(name, func(t *testing.T) {
			options := launch(blocks, threads)
			options.Launch.Shared, options.CheckRaces = 4*threads, true
			source := `__device__ int triangle(int n) { if (n == 0) return 0; int rest = triangle(n - 1); return n + rest; }
				__global__ void k(int *out) { int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;` + test.body + "}"
			for _, options.CheckRaces = range []bool{false, true} {
				if diff := cmp.Diff(test.want, mustRun(t, ir.CUDA, source, nil, options).Args[0].Floats()); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestTwoDimensionsInOpenCL(t *testing.T) {
	options := eval.Options{Launch: eval.Launch{Grid: [3]int{2, 2}, Block: [3]int{4, 4}, Warp: 64}}
	result := mustRun(t, ir.OpenCL, `kernel void transpose(global const float *in, global float *out, local float *tile) {
		  int x = get_local_id(0), y = get_local_id(1), n = get_global_size(0);
		  tile[y * 4 + x] = in[get_global_id(1) * n + get_global_id(0)];
		  barrier(CLK_LOCAL_MEM_FENCE);
		  out[(get_group_id(0) * 4 + y) * n + get_group_id(1) * 4 + x] = tile[x * 4 + y];
		}`, arguments{"in": table(64, func(i int) int { return i }), "tile": args.Zeros(16)}, options)
	if diff := cmp.Diff(table(64, func(i int) int { return i%8*8 + i/8 }), result.Args[1].Floats()); diff != "" {
		t.Error(diff)
	}
}

func TestKernelFaultsNameTheirLine(t *testing.T) {
	for body, want := range map[string]string{
		"a[t + blockIdx.x * 64] = 1;":                            "element 100 of a, which has 100 elements, in thread 36 of block 1",
		"s[t + 1] = 0;":                                          "element 64 of s",
		"if (t < 5) __syncthreads();":                            "thread 5 does not come",
		"if (t >= 32) return; __syncthreads();":                  "thread 32 does not come",
		"if (t < 32) __syncthreads(); else __syncthreads();":     "not all threads reach",
		"for (int i = t; i < 70; i += t % 9) a[99] = i;":         "never ends",
		"while (atomicAdd(a, 0) == 0) {}":                        "does not seem to end",
		"s[t] = 1 / (t - 7);":                                    "division by zero, in thread 7 of block 0",
		"s[t] = 1; t = s[63 - t];":                               "data race on s",
		"s[t] = 1; __syncthreads(); t = s[0]; s[threadIdx.x]++;": "data race on s",
		"if (t < 60) s[t] = 1; __syncthreads(); t = s[63 - t];":  "nothing has written, at byte 252 of s, in thread 0 of block 0",
		"if (!blockIdx.x) s[t] = 1; atomicAdd(s + t, 1);":        "nothing has written, at byte 0 of s, in thread 0 of block 1",
		"__builtin_assert(t < 9);":                               "the assertion t < 9 failed, in thread 9",
		"if (t == 0) a[0] = 1;":                                  "thread 0 of block 1 writes here what thread 0 of block 0 writes",
		"t = ((int2 *)(a + 1))[0].x + (*(long *)(a + 1));":       "misaligned",
		"if (t % 2) t = __shfl_sync(~0u, t, 0); s[t] = 0;":       "names lanes that do not reach it",
	} {
		p, values := prepare(t, ir.CUDA, "__global__ void k(int *a) { __shared__ int s[64]; int t = threadIdx.x;\n"+body+"\n}", arguments{"a": args.Zeros(100)})
		options := launch(2, 64)
		options.MaxIterations, options.CheckRaces = 1e4, !strings.Contains(want, "never")
		_, err := eval.Run(t.Context(), p, values, options)
		var fault *diag.Error
		if !errors.As(err, &fault) || fault.Line != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 2", body, err, want)
		}
	}
}

func TestBuiltinsMatchAnH100(t *testing.T) {
	// What an H100 gave for two blocks of 96 threads, built with nvcc 13.0 -fmad=false.
	want := []float64{3313532332, 4254002161, 2326354696, 3700124783, 2450009547, 840081360, 3413953544}
	source, err := os.ReadFile("testdata/device.cu")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, mustRun(t, ir.CUDA, string(source), nil, launch(2, 96)).Args[0].Floats()); diff != "" {
		t.Error(diff)
	}
}
