package lint_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func openCL(t testing.TB, source string) *loop.Program {
	t.Helper()
	return must(loop.Parse(t.Context(), loop.OpenCL, source))(t)
}

func onRX570(t testing.TB, source string, options ...lint.Option) *lint.Kernel {
	t.Helper()
	return must(lint.Spills(t.Context(), openCL(t, source), machine.RX570, options...))(t)
}

// repeat returns format filled in with each number below n, as %[1]d, and the next one round, as %[2]d.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("%[1]d", fmt.Sprint(i), "%[2]d", fmt.Sprint((i+1)%n)).Replace(format))
	}
	return text.String()
}

// liveFloats returns a kernel that keeps n floats live round a loop.
func liveFloats(n int, alsoInLoop string) string {
	return "kernel void live(global float *p, int n) {\n size_t g = get_global_id(0); float x = p[g];\n" +
		repeat(n, " float v%[1]d = x * 2%[1]d.5f;\n") +
		" #pragma nounroll\n for (int t = 0; t < n; t++) {\n" + repeat(n, "  v%[1]d = v%[1]d * v%[2]d + 1;\n") + alsoInLoop +
		" }\n p[g] = " + repeat(n, "v%[1]d + ") + "0;\n}\n"
}

// The figures are clang 19's for gfx803.
func TestLiveFloatsMatchTheCompiler(t *testing.T) {
	for _, want := range []struct {
		floats, group, registers, waves int
		scratch                         bool
	}{
		{17, 256, 19, 10, false}, {33, 256, 35, 7, false}, {64, 256, 66, 3, false}, {128, 64, 130, 1, false},
		{250, 256, 252, 1, false}, {300, 256, 256, 1, true}, {64, 1024, 64, 4, true}, {128, 1024, 64, 4, true},
	} {
		k := onRX570(t, liveFloats(want.floats, ""), lint.GroupSize(want.group))
		if k.Registers != want.registers || k.Occupancy != want.waves || k.ScratchBytes > 0 != want.scratch {
			t.Errorf("got %v, want %+v", k, want)
		}
	}
}

// The figures are clang 19's for gfx803.
func TestIndexedArraysMatchTheCompiler(t *testing.T) {
	for _, want := range []struct {
		array, home           string
		group, scratch, local int
	}{
		{"float a[16]", "indexed registers", 256, 0, 0},
		{"double a[16]", "indexed registers", 256, 0, 0},
		{"float a[17]", "scratch", 64, 72, 0},
		{"float a[256]", "scratch", 1024, 1028, 0},
		{"char a[20]", "local memory", 64, 0, 1280},
	} {
		k := onRX570(t, `kernel void k(global float *p, global int *index) {
			size_t g = get_global_id(0); `+want.array+`;
			for (int i = 0; i < sizeof a / sizeof *a; i++) a[i] = p[g] * i;
			p[g] = a[index[g]];
		}`, lint.GroupSize(want.group))
		if k.ScratchBytes != want.scratch || k.LocalBytes != want.local || len(k.Variables) != 1 || k.Variables[0].Home != want.home {
			t.Errorf("got %v with %+v, want %+v", k, k.Variables, want)
		}
	}
}

func TestAPointerChosenWithinAnArray(t *testing.T) {
	k := onRX570(t, "kernel void k(global int *p) { int a[40] = {p[1]}, *q = a; if (get_local_id(0)) q++; *p = *q; }")
	if len(k.Variables) != 1 || k.Variables[0].Name != "a" {
		t.Errorf("got %v with %+v", k, k.Variables)
	}
}

func peak(k *lint.Kernel) int { return k.Pressure[k.PeakLine] }

// Each case keeps 20 things round a loop, and says how many registers they should take.
func TestWhatTakesRegisters(t *testing.T) {
	const kernel = `
		typedef struct { float x, unused; } Pair;
		float step(float *x, float by) { return *x *= by; }
		kernel void k(global %[1]s *p, global float *out, constant int *fixed, int n) {
			int g = get_global_id(0); %[1]s a[20];
			for (int i = 0; i < 20; i++) a[i] = %[2]s;
			for (int t = 0; t < n; t++) {
				#pragma unroll
				for (int i = 0; i < 20; i++) %[3]s;
			}
			for (int i = 0; i < 20; i++) out[g] += %[4]s;
		}`
	for name, test := range map[string]struct {
		element, first, step, use string
		registers                 int
	}{
		"floats":                {"float", "p[g + i]", "a[i] *= a[i]", "a[i]", 20},
		"doubles":               {"double", "p[g + i]", "a[i] *= a[i]", "a[i]", 40},
		"vectors":               {"float4", "p[g + i]", "a[i] *= a[i]", "dot(a[i], a[i])", 80},
		"live lanes of vectors": {"float4", "p[g + i]", "a[i] *= a[i]", "a[i].x * a[i].w", 40},
		"live fields":           {"Pair", "p[g + i]", "a[i].x *= a[i].x", "a[i].x", 20},
		"through a call":        {"float", "p[g + i]", "step(a + i, t)", "a[i]", 20},
		"as other types":        {"float", "p[g + i]", "((int *)a)[i] ^= t", "a[i]", 20},
		"dead code":             {"float", "p[g + i]", "a[i] *= a[i]", "i < 5 ? a[i] : 0", 5},
		"uniform integers":      {"int", "fixed[i]", "a[i] *= a[i]", "a[i]", 0},
		"uniform floats":        {"float", "fixed[i]", "a[i] *= a[i]", "a[i]", 20},
		"divergent updates":     {"int", "fixed[i]", "if (g > t) a[i] /= t", "a[i]", 20},
		"constants":             {"float", "i * 0.5f", "out[g] *= a[i]", "a[i]", 0},
	} {
		const addressesAndTemporaries = 8
		got := peak(onRX570(t, fmt.Sprintf(kernel, test.element, test.first, test.step, test.use)))
		if got < test.registers || got > test.registers+addressesAndTemporaries {
			t.Errorf("%s: %d are live, want %d and a few more", name, got, test.registers)
		}
	}
}

func TestWhichLoopsAreUnrolled(t *testing.T) {
	for head, unrolled := range map[string]bool{
		"for (int i = 0; i < 20; i++)":                         true,
		"for (int i = 19; i >= 0; i -= 2)":                     true,
		"for (uint i = 16; i; i >>= 1)":                        true,
		"for (int j = n - 1, i = 0; j <= n + 1; j++, i++)":     true,
		"for (int i = 0; i < 20; i++) if (p[i]) break; else":   true,
		"for (int i = 0; i < n; i++)":                          false,
		"for (int i = get_local_id(0); i < 20; i += 8)":        false,
		"_Pragma(\"nounroll\") for (int i = 0; i < 20; i++)":   false,
		"_Pragma(\"unroll 2\") for (int i = 0; i < 20; i++)":   false,
		"int i = -1; again: if (++i < 20 && p[i]) goto again;": false,
	} {
		k := onRX570(t, "kernel void k(global float *p, int n) { float a[20] = {p[n]}; "+head+" a[i] = p[i]; p[0] = a[1] + a[2]; }")
		if k.ScratchBytes == 0 != unrolled {
			t.Errorf("%s: %v", head, k)
		}
	}
}

func TestABufferIndexThatIsFlippedTwiceIsAConstant(t *testing.T) {
	for flip, constant := range map[string]bool{"b ^= 1": true, "b = 1 - b": true, "b = (b + 1) % 2": true, "b = !b": true, "if (!k) b ^= 1": false} {
		k := onRX570(t, "kernel void k(global float *p, int n) { float a[2][20] = {{0}}; int b = 0; for (int t = 0; t < n; t++)\n#pragma unroll\n"+
			"for (int k = 0; k < 2; k++) { a[b][k] += p[t]; "+flip+"; } p[0] = a[0][0] + a[1][1]; }")
		if k.ScratchBytes == 0 != constant {
			t.Errorf("%s: %v", flip, k)
		}
	}
}

func TestThePeakIsExplained(t *testing.T) {
	k := onRX570(t, `float heavy(float x) {
		return pow(x, x);
	}
	kernel void k(global float *p, int n) {
		float sum[8] = {0};
		for (int t = 0; t < n; t++) {
			float x = heavy(p[get_global_id(0) + t]);
			for (int i = 0; i < 8; i++) sum[i] += x * i;
		}
		for (int i = 0; i < 8; i++) p[get_global_id(0) + i * n] = sum[i];
	}`)
	total, named := 0, map[string]int{}
	for _, live := range k.Live {
		total, named[live.Name] = total+live.Registers, live.Registers
	}
	if k.PeakLine != 2 || k.Pressure[7] != peak(k) || total != peak(k) || named["sum"] != 8 || named["working room of pow"] == 0 {
		t.Errorf("the peak is on line %d of %v, with %v", k.PeakLine, k.Pressure, k.Live)
	}
}

func TestLocalMemory(t *testing.T) {
	const source = `kernel void k(global float *p, local float *given) {
		local char flag[3]; local double tile[5]; local float neverRead[100];
		int i = get_local_id(0);
		flag[i] = tile[i] = neverRead[i] = given[i] = p[i];
		barrier(CLK_LOCAL_MEM_FENCE);
		p[i] = flag[i + 1] + tile[i + 1] + given[i + 1];
	}`
	if k := onRX570(t, source); k.LocalBytes != 43 || !strings.Contains(k.Display().String(), "is not counted") {
		t.Errorf("got %v", k.Display())
	}
	if k := onRX570(t, source, lint.DynamicLocal(20_000)); k.LocalBytes != 20_043 || k.Occupancy != 3 || k.Limit != "local memory" {
		t.Errorf("got %v", k)
	}
}

func TestALaunchedKernelIsLintedForThatLaunch(t *testing.T) {
	p := must(loop.Parse(t.Context(), loop.CUDA, `
		__global__ void k(int *p) { extern __shared__ int given[]; p[threadIdx.x] = given[1]; }
		void run(int *p) { k<<<1, 256>>>(p); }`))(t)
	launched := must(p.Launched(loop.Launch{Grid: 8, Block: 32, BlockY: 4, Shared: 100_000}))(t)
	if k := must(lint.Spills(t.Context(), launched, machine.H100))(t); k.GroupSize != 128 || k.LaunchLocalBytes != 100_000 || k.ResidentWaves != 8 {
		t.Errorf("got %v in blocks of %d", k, k.GroupSize)
	}
}

// The figure is nvcc 13's.
func TestAnExternSharedArrayAlignsEveryKernel(t *testing.T) {
	p := must(loop.Parse(t.Context(), loop.CUDA, `
		__global__ void k(int *p) { __shared__ int one; if (threadIdx.x == 0) one = *p; __syncthreads(); p[threadIdx.x] = one; }
		__global__ void other(int *p) { extern __shared__ int given[]; *p = given[1]; }`))(t)
	if k := must(lint.Spills(t.Context(), p, machine.H100))(t); k.LocalBytes != 16 {
		t.Errorf("got %v", k)
	}
}

// Each case keeps 16 things round a loop in CUDA, and says how many registers they should take.
func TestWhatTakesRegistersInCUDA(t *testing.T) {
	const kernel = `#include <cuda_bf16.h>
		#include <mma.h>
		using namespace nvcuda::wmma;
		struct Pair { float x, y; __device__ Pair &operator*=(Pair by) { x *= by.y; y *= by.x; return *this; } };
		__device__ float halve(float x) { return x / 2; }
		__device__ float square(float x) { return x * x; }
		__global__ void k(%[1]s *p, half *h, int n) {
			%[1]s a[16]; %[2]s;
			for (int i = 0; i < 16; i++) a[i] = p[threadIdx.x + 32 * i];
			#pragma unroll 1
			for (int t = 0; t < n; t++)
				#pragma unroll
				for (int i = 0; i < 16; i++) %[3]s;
			for (int i = 0; i < 16; i++) p[threadIdx.x + 32 * i] = a[i];
		}`
	for name, test := range map[string]struct {
		element, before, step string
		registers             int
	}{
		"half2":        {"half2", "", "a[i] = __hfma2(a[i], a[i], a[i])", 16},
		"bfloat162":    {"__nv_bfloat162", "", "a[i] *= a[i]", 16},
		"structs":      {"Pair", "", "a[i] *= a[i]", 32},
		"PTX":          {"float", "", `asm("ex2.approx.f32 %0, %0;" : "+f"(a[i]))`, 16},
		"a pointer":    {"float", "auto f = n > 9 ? halve : square", "a[i] = f(a[i])", 16},
		"accumulators": {"fragment<accumulator, 16, 16, 16, float>", "fragment<matrix_a, 16, 16, 16, half, row_major> x; fragment<matrix_b, 16, 16, 16, half, col_major> y; load_matrix_sync(x, h, 16); load_matrix_sync(y, h + 256, 16)", "mma_sync(a[i], x, y, a[i])", 136},
	} {
		const addressesAndTemporaries = 6
		p := must(loop.Parse(t.Context(), loop.CUDA, fmt.Sprintf(kernel, test.element, test.before, test.step)))(t)
		k := must(lint.Spills(t.Context(), p, machine.H100))(t)
		if got := peak(k); got < test.registers || got > test.registers+addressesAndTemporaries || k.ScratchBytes > 0 || k.Pressure[13] == 0 {
			t.Errorf("%s: %v with %v live on line %d, want %d and a few more", name, k, k.Live, k.PeakLine, test.registers)
		}
	}
}

func TestRefusals(t *testing.T) {
	ctx, kernel := t.Context(), openCL(t, liveFloats(100, ""))
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"there is no program":        failure(lint.Spills(ctx, nil, machine.RX570)),
		"f is not a kernel":          failure(lint.Spills(ctx, openCL(t, "void f(int n) {}"), machine.RX570)),
		"defines no kernel":          failure(lint.Check(ctx, openCL(t, "void f(int n) {}"), machine.RX570)),
		"which is a CPU":             failure(lint.Spills(ctx, kernel, machine.Host())),
		"wave_size is 0":             failure(lint.Spills(ctx, kernel, machine.Machine{GPU: &machine.GPU{Vendor: machine.AMD}})),
		"the group size is 0":        failure(lint.Spills(ctx, kernel, machine.RX570, lint.GroupSize(0))),
		`there is no rule "spill"`:   failure(lint.Check(ctx, kernel, machine.RX570, lint.Disable("spill"))),
		"nvcc compiles only CUDA":    failure(lint.Spills(ctx, kernel, machine.H100, lint.WithCompiler())),
		"the budget sets no limit":   failure(lint.Require(ctx, kernel, machine.RX570, lint.Budget{})),
		"has a negative limit":       failure(lint.Require(ctx, kernel, machine.RX570, lint.Budget{MinWaves: -1})),
		"and the budget asks for 4":  failure(lint.Require(ctx, kernel, machine.RX570, lint.Budget{MinWaves: 4})),
		"has a figure outside 0 to":  failure(lint.Quota(kernel, lint.QuotaRule{GroupSize: -1})),
		"there are no files to chec": failure(lint.CheckFiles(ctx, lint.Files{}, machine.RX570)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lint.Spills(ctx, openCL(t, liveFloats(20, "")), machine.RX570); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func unrolledNest(depth, trips int) string {
	return "kernel void k(global int *p) {" + repeat(depth, "\n#pragma unroll\nfor (int i%[1]d = 0; i%[1]d < "+fmt.Sprint(trips)+"; i%[1]d++)") +
		fmt.Sprintf(" p[i%d] += i0; }", depth-1)
}

// The estimator gives up unrolling this after a fixed amount of work.
func BenchmarkHugeNest(b *testing.B) {
	for b.Loop() {
		if k := onRX570(b, unrolledNest(40, 9)); !strings.Contains(fmt.Sprint(k.Findings), "rough-estimate") {
			b.Errorf("got %v with %v", k, k.Findings)
		}
	}
}

// Each of these would take for ever, or all memory, if it were expanded in full.
func TestHugeExpansionsAreBounded(t *testing.T) {
	doubling := "static __attribute__((always_inline)) int f0(int x) { return x * x + 1; }\n"
	for i := range 40 {
		doubling += fmt.Sprintf("static __attribute__((always_inline)) int f%d(int x) { return f%d(f%[2]d(x)); }\n", i+1, i)
	}
	for name, test := range map[string]struct {
		source string
		rough  bool
	}{
		"calls":  {doubling + "kernel void k(global int *p) { *p = f40(*p); }", true},
		"loops":  {unrolledNest(7, 30), false},
		"arrays": {"kernel void k(global int *p) { int a[1 << 28] = {1}; a[p[0]] = 2; p[1] = a[p[2]]; }", false},
	} {
		k := onRX570(t, test.source)
		if rough := strings.Contains(fmt.Sprint(k.Findings), "rough-estimate"); rough != test.rough || k.Registers == 0 {
			t.Errorf("%s: got %v with %v", name, k, k.Findings)
		}
	}
}
