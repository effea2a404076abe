package predict_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/internal/testtool"
	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/predict"
	"loopbook/lib/schedule/gpu"
)

func inC(source string) *loop.Program { return must(loop.Parse(context.Background(), loop.C, source)) }

func kernel(source string, launch loop.Launch) *loop.Program {
	return must(must(loop.Parse(context.Background(), loop.CUDA, source)).Launched(launch))
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func bytesFrom(p *predict.Prediction, level string) float64 {
	for _, part := range p.Parts {
		if part.Bound == level {
			return part.Bytes
		}
	}
	return 0
}

const product = `void gemm(int n, double A[n][n], double B[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}`

// Each random nest counts its own additions, so running it tells what sampling should find.
func TestSampledCountsAreThoseOfARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
		source := "void f(int n, double *count) { double s = 0;\n" +
			pick("for (int i = 0; i < n; i++)", "for (int i = n; i > 0; i -= 3)", "for (int i = 1; i != n; ++i)", "for (int i = 1; i < n; i *= 2)", "for (unsigned i = n; i-- > 0;)") +
			" {\n" + pick("", "if (i % 3 == 0) continue;", "if (i > n / 2 && i < n - 9) break;", "if (i == n - 2) goto end;") +
			pick("for (int j = 0; j < n; j++)", "for (int j = 0; j <= i; j++)", "for (int j = i; j < n && j < i + 20; j += 2)", "for (int j = 0; j * j < n; j++)") +
			" {\n" + pick("s++;", "if (j & 1) s++; else { s++; s++; }", "switch (j % 4) { case 0: s++; case 1: s++; break; default: break; }", "int k = j % 5; do s++; while (k--);") +
			"} } end: *count = s; }"
		p, given := inC(source), loop.Args{"n": rapid.IntRange(40, 90).Draw(t, "n")}
		want := must(loop.Run(t.Context(), p, given)).Arrays[0].Data.([]float64)[0]
		got := must(predict.Time(t.Context(), machine.Zen4, given, p))
		if !near(got.Flops, want, 0.15+4*got.SamplingError) {
			t.Fatalf("%s\nmakes %v additions, not %v with an error of %v", source, want, got.Flops, got.SamplingError)
		}
	})
}

func TestTrafficIsThatOfASimulation(t *testing.T) {
	m := machine.Machine{Caches: []machine.Cache{{Size: 32 * machine.KiB, Line: 64, Ways: 8}, {Size: 16 * machine.MiB, Line: 64, Ways: 16}}}
	const head = "void f(int n, double A[n][n], double B[n][n], double x[n]) { for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) "
	for source, sizes := range map[string][]int{
		product:                            {24, 100, 128},
		head + "x[i] += A[i][j] * x[j]; }": {300},
		head + "x[i] += A[j][i]; }":        {200, 256, 900},
		head + "B[i][j] = A[i-1][j] + A[i+1][j] + A[i][j-1] + A[i][j+1]; }": {300, 1500},
		head + "if (j < i) B[i][j] = A[j][i]; }":                            {200},
		`void f(int n, float *a, float *b) { for (int it = 0; it < n; it += 40) for (int jt = 0; jt < n; jt += 40)
		  for (int i = it; i < it + 40; i++) for (int j = jt; j < jt + 40; j++) b[i * n + j] = a[j * n + i]; }`: {1200},
		`void f(int n, float *a, float *b) { for (int k = 0; k < n * n; k++) b[k] = a[k % n * n + k / n]; }`: {200, 1000},
	} {
		for _, n := range sizes {
			p, given := inC(source), loop.Args{"n": n}
			l1 := must(cachesim.Run(t.Context(), m, given, p, cachesim.Flush())).Levels[0]
			prediction := must(predict.Time(t.Context(), m, given, p, predict.Cold()))
			if got, want := bytesFrom(prediction, "L2"), float64(l1.BytesFromNext+l1.BytesToNext); got > 0 && !near(got, want, 0.35) || got == 0 && want > 1.1*bytesFrom(prediction, "memory") {
				t.Errorf("%s\nat %d moves %.0f bytes below L1, not %.0f", source, n, want, got)
			}
		}
	}
}

func TestLoopsAreVectorisedAsTheCompilerDoes(t *testing.T) {
	for body, why := range map[string]string{
		"y[i] = a * x[i] + y[i];":   "",
		"k[i] += k[i + 20];":        "",
		"y[i] = y[i - 1] + x[i];":   "needs what an earlier iteration did to y",
		"y[i] = expf(x[i]);":        "one number at a time",
		"y[i] = sqrtf(x[i]);":       "errno",
		"k[i] = k[i] / n;":          "no division of integers",
		"y[0] += x[i];":             "one element of y",
		"if (x[i] > 9) break;":      "cannot be counted",
		"a = a * a + x[i]; y[i]=a;": "from the iteration before",
	} {
		p := inC("#include <math.h>\nvoid f(int n, float a, const float *x, float *y, int *k) {\nfor (int i = 1; i < n; i++) {\n" + body + " y[i] += 1; } }")
		e := must(predict.Explain(t.Context(), machine.Host(), loop.Args{"n": 1000, "x": loop.Random(1000, 0, 1)}, p, predict.Threads(1)))
		if l := e.Loops[0]; (l.Lanes > 1) != (why == "") || !strings.Contains(l.NotVectorised, why) {
			t.Errorf("%s: %d lanes, since %q", body, l.Lanes, l.NotVectorised)
		}
		if c := e.Compiled; c != nil && strings.HasPrefix(c.Command, "gcc") && (c.Vectorised[3] != "") != (why == "") && !strings.HasPrefix(body, "y[0]") {
			t.Errorf("%s: the compiler says %v", body, c.Vectorised)
		}
	}
}

func TestAChainOfAdditionsIsNamed(t *testing.T) {
	testtool.Find(t, "gcc")
	rows := inC(`void rows(int m, int n, const float *a, const float *x, float *y) {
  for (int i = 0; i < m; i++) {
    float s = 0;
    for (int j = 0; j < n; j++) s += a[i * n + j] * x[j];
    y[i] = s;
  }
}`)
	given := loop.Args{"m": 2048, "n": 768}
	e := must(predict.Explain(t.Context(), machine.Host(), given, rows))
	if text := e.String(); e.Bound != "latency" || !strings.Contains(text, "Each addition on line 4") || !strings.Contains(e.Compiled.Assembly, "add") {
		t.Errorf("the explanation is\n%s", text)
	}
	for _, r := range e.Remedies {
		if v := must(loop.Verify(t.Context(), loop.Args{"m": 9, "n": 37}, rows, r.Program)); r.Caveat == "" && v.Different() {
			t.Errorf("%s changes the results", r.Code)
		}
	}
	roof := must(must(cachesim.Run(t.Context(), machine.Host(), given, rows)).Roofline())
	if len(e.Remedies) == 0 || roof.Bound != "latency" || !near(roof.Seconds, e.Seconds, 0.2) {
		t.Errorf("%d remedies, and the roofline is bound by %s at %g s", len(e.Remedies), roof.Bound, roof.Seconds)
	}
}

const place = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"

func TestKernelRemediesGainAndKeepTheResults(t *testing.T) {
	square := func(n int) loop.Launch { return loop.Launch{Grid: n / 32, GridY: n / 32, Block: 32, BlockY: 32} }
	for _, c := range []struct {
		source, bound, remedy string
		launch                func(n int) loop.Launch
	}{
		{place + "out[x * n + y] = 2 * in[x * n + y];", "L2", "Exchange x and y", square},
		{place + `__shared__ float t[32][32]; t[threadIdx.y][threadIdx.x] = in[y * n + x]; __syncthreads();
		  for (int k = 0; k < 32; k++) out[y * n + x] += t[threadIdx.x][(k + threadIdx.y) % 32];`, "shared memory", "Lengthen the rows of t", square},
		{"for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n * n; i += blockDim.x * gridDim.x) out[i] = in[i];", "latency", "more threads",
			func(int) loop.Launch { return loop.Launch{Grid: 4, Block: 64} }},
		{"int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = in[i];", "starting blocks", "blocks of",
			func(n int) loop.Launch { return loop.Launch{Grid: n * n / 32, Block: 32} }},
		{place + "float v = in[y * n + x]; for (int k = 0; k < n / 8; k++) v = v * 0.5 + 0.25; out[y * n + x] = v;", "special functions", "an f", square},
	} {
		source := "__global__ void k(int n, const float *in, float *out) {" + c.source + "}"
		e := must(predict.Explain(t.Context(), machine.H100, loop.Args{"n": 4096}, kernel(source, c.launch(4096))))
		if e.Bound != c.bound || len(e.Remedies) == 0 || !strings.Contains(e.Remedies[0].What, c.remedy) {
			t.Errorf("want %s and %q, and got\n%s", c.bound, c.remedy, e)
			continue
		}
		if r := e.Remedies[0]; r.Cell != "" { // as pasted, and at a size that can be run
			_, text, _ := strings.Cut(r.Cell, "\n")
			v := must(loop.Verify(t.Context(), loop.Args{"n": 32}, kernel(source, c.launch(32)), kernel(text, c.launch(32))))
			if r.Caveat == "" && v.Different() || v.Within(1e-5) != nil {
				t.Errorf("%s changes the results:\n%s", r.What, r.Cell)
			}
		}
	}
}

func TestALaunchIsKeptIfTheKernelDependsOnIt(t *testing.T) {
	for _, body := range []string{
		"out[blockIdx.x] = threadIdx.x;",
		"int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = __shfl_xor_sync(~0u, out[i], 1);",
		"int i = blockIdx.x * blockDim.x + threadIdx.x; __shared__ float s; s = 1; __syncthreads(); out[i] = s;",
	} {
		e := must(predict.Explain(t.Context(), machine.H100, nil, kernel("__global__ void k(float *out) {"+body+"}", loop.Launch{Grid: 1 << 20, Block: 32})))
		if len(e.Remedies) > 0 {
			t.Errorf("%s: %s", body, e.Remedies[0].What)
		}
	}
}

func TestKernelsAreComparedAsASimulationCounts(t *testing.T) {
	launch := loop.Launch{Grid: 8, Block: 128}
	for _, stride := range []int{1, 2, 3, 32} {
		p := kernel(`__global__ void k(int stride, const float *in, float *out) {
		  __shared__ float s[4096];
		  s[threadIdx.x * stride] = in[(blockIdx.x * 128 + threadIdx.x) * stride];
		  __syncthreads();
		  if (threadIdx.x % 2) out[threadIdx.x] = expf(s[threadIdx.x * stride]);
		}`, launch)
		var global, shared cachesim.Traffic
		for _, use := range must(cachesim.RunKernel(t.Context(), machine.H100, loop.Args{"stride": stride}, p, launch)).Kernel.Uses {
			sum := map[string]*cachesim.Traffic{"global": &global, "shared": &shared}[use.Space]
			sum.Requests, sum.Sectors, sum.Passes = sum.Requests+use.Requests, sum.Sectors+use.Sectors, sum.Passes+use.Passes
		}
		c := must(predict.Compare(t.Context(), machine.H100, loop.Args{"stride": stride}, p, p))
		k := c.Predictions[0].Kernels[0]
		if !near(k.SectorsPerRequest, global.SectorsPerRequest(), 1e-9) || !near(k.BankPasses, float64(shared.Passes)/float64(shared.Requests), 1e-9) ||
			k.Divergence < 0.2 || k.Divergence > 0.5 || k.Occupancy != 0.8125 || !strings.Contains(c.String(), "k #2") {
			t.Errorf("stride %d: %+v, against %+v and %+v", stride, k, global, shared)
		}
	}
}

func TestCompareSaysHowVectorsAreUsed(t *testing.T) {
	for body, want := range map[string]string{
		"s += x[i] * y[i];":       "wide, but summed singly",
		"y[i] = y[i] * s + x[i];": " wide  ",
		"y[i + 1] = y[i] * x[i];": "none",
		"y[4*i+4] = y[4*i] * s; y[4*i+5] = y[4*i+1] * s; y[4*i+6] = y[4*i+2] * s; y[4*i+7] = y[4*i+3] * s;": "4 wide",
	} {
		p := inC("float f(int n, float s, const float *x, float *y) { for (int i = 0; i < n; i++) { " + body + " } return s; }")
		if got := must(predict.Compare(t.Context(), machine.Host(), loop.Args{"n": 1000, "s": 1}, p)).Table().String(); !strings.Contains(got, want) {
			t.Errorf("%s:\n%s", body, got)
		}
	}
}

func TestAMappedProgramCountsAllItsLaunches(t *testing.T) {
	mapped := must(gpu.Map(t.Context(), inC(`void steps(int steps, int n, float a[n], float b[n]) {
	  for (int t = 0; t < steps; t++) { for (int i = 0; i < n; i++) b[i] = a[n - 1 - i]; for (int i = 0; i < n; i++) a[i] = b[i] + 1; } }`), machine.H100))
	p := must(predict.Time(t.Context(), machine.H100, loop.Args{"steps": 100, "n": 1 << 27}, mapped))
	const moved = 100 * 4 * 4 << 27
	if len(p.Kernels) != 2 || !near(p.Kernels[0].Launches, 100, 1e-6) || !near(p.Seconds, moved/2.7e12, 0.2) {
		t.Error(p)
	}
}

// A million dependent multiply-adds take four cycles each, wherever they are.
func TestOneThreadsLongWorkIsFound(t *testing.T) {
	for _, block := range []string{"0", "gridDim.x - 1"} {
		p := kernel("__global__ void k(float *y) { if (blockIdx.x == "+block+" && threadIdx.x == 0) { float s = *y; for (int k = 0; k < 1000000; k++) s = s * s + 1; *y = s; } }",
			loop.Launch{Grid: 50_000, Block: 256})
		if got := must(predict.Time(t.Context(), machine.H100, nil, p)).Seconds; !near(got, 4e6/1.98e9, 0.4) {
			t.Errorf("in block %s: %g s", block, got)
		}
	}
}

func TestAnySizeTakesTheSameWork(t *testing.T) {
	p := must(predict.Time(t.Context(), machine.Zen4, loop.Args{"n": 1_000_000}, inC(product)))
	var lines, parts float64
	for _, line := range p.Lines {
		lines += line.Seconds
	}
	for _, part := range p.Parts {
		parts += part.Seconds
	}
	if !near(p.Flops, 2e18, 1e-6) || !near(lines, p.Seconds, 1e-6) || !near(parts, p.Seconds, 1e-6) || !json.Valid(must(json.Marshal(p))) {
		t.Errorf("%g flops; %g s by lines and %g by parts, of %g", p.Flops, lines, parts, p.Seconds)
	}
}

func TestWhatCannotBeKnownIsAskedForOrSaid(t *testing.T) {
	copying := "__global__ void k(float *y) { y[threadIdx.x] = 1; }"
	misspelt := machine.Zen4.Clone()
	misspelt.Costs["add_latncy"] = 2
	for want, c := range map[string]struct {
		m machine.Machine
		p *loop.Program
	}{
		"at has no data":           {machine.Zen4, inC("void f(int *at, float *y) { for (int i = 0; i < 99; i++) y[at[i]] = 1; }")},
		"calls itself":             {machine.Zen4, inC("int f(void) { return f() + 1; }")},
		"made with goto":           {machine.Zen4, inC("void f(float *y) { int i = 0; again: y[i] = 1; if (++i < 9) goto again; }")},
		"never ends":               {machine.Zen4, inC("void f(float *y) { for (long i = 0; i < 100; i--) y[0] += 1; }")},
		"is a C function":          {machine.H100, inC("void f(float *y) { *y = 1; }")},
		"runs on a GPU":            {machine.Zen4, kernel(copying, loop.Launch{Grid: 1, Block: 32})},
		"k.Launched(loop.Launch{":  {machine.H100, must(loop.Parse(t.Context(), loop.CUDA, copying))},
		"above the limit of 1024":  {machine.H100, kernel(copying, loop.Launch{Grid: 1, Block: 2048})},
		"lacks some":               {machine.Ascend, kernel(copying, loop.Launch{Grid: 1, Block: 32})},
		`the cost "add_latncy"`:    {misspelt, inC("void f(float *y) { *y = 1; }")},
		"Branches depend on x":     {machine.Zen4, inC("void f(float *x) { for (int i = 0; i < 99; i++) if (x[i] > 1) x[i] = 0; }")},
		"no body for g":            {machine.Zen4, inC("void g(int); void f(void) { g(1); }")},
		"never checked against ha": {machine.A100, kernel(copying, loop.Launch{Grid: 1, Block: 32})},
	} {
		p, err := predict.Time(t.Context(), c.m, nil, c.p)
		if got := fmt.Sprint(err); !strings.Contains(got, want) && (err != nil || !strings.Contains(p.String(), want)) {
			t.Errorf("got %v and %v, want %q", p, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := predict.Time(ctx, machine.Zen4, loop.Args{"n": 9}, inC(product)); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}

func TestCalibrationGivesAMachineThatPredicts(t *testing.T) {
	testtool.Find(t, "gcc")
	predict.MeasureOnce(t)
	m := must(machine.Parse(string(must(json.Marshal(must(predict.Calibrate(t.Context())))))))
	source, _ := m.SourceOf("cost add_latency")
	if p, err := predict.Time(t.Context(), m, loop.Args{"n": 100}, inC(product)); err != nil || len(p.Notes) > 0 || source.Basis != machine.Measured {
		t.Error(err, p, m)
	}
}

func ExampleTime() {
	ctx := context.Background()
	kernel, _ := loop.Parse(ctx, loop.CUDA, `__global__ void pick(const float *a, float *out, int stride) {
	  int i = blockIdx.x * blockDim.x + threadIdx.x;
	  out[i] = a[i * stride];
	}`)
	launched, _ := kernel.Launched(loop.Launch{Grid: 65536, Block: 256})
	p, _ := predict.Time(ctx, machine.H100, loop.Args{"stride": 8}, launched)
	fmt.Printf("%.1f ms, bound by %s\n", p.Seconds*1000, p.Bound)
	// Output: 0.2 ms, bound by memory
}

func TestASortIsNotGuessedAt(t *testing.T) {
	sort := inC(`void f(int n, float *a) {
	  for (int i = 1; i < n; i++) { float key = a[i]; int j = i - 1; for (; j >= 0 && a[j] > key; j--) a[j + 1] = a[j]; a[j + 1] = key; }
	}`)
	if p, err := predict.Time(t.Context(), machine.Zen4, loop.Args{"n": 5000, "a": loop.Random(5000, 0, 1)}, sort); err == nil || !strings.Contains(err.Error(), "earlier runs left in a") {
		t.Errorf("got %v, %v", p, err)
	}
}
