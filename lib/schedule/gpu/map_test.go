package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"loopbook/lib/cachesim"
	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/pipeline"
)

// outline writes each kernel as its host loops and its thread loops.
func outline(t *testing.T, p *loop.Program) string {
	var kernels []string
	for _, k := range must(gpu.PlanOf(p))(t).Kernels {
		kernels = append(kernels, fmt.Sprint(k.HostLoops, k.ThreadLoops))
	}
	return strings.Join(kernels, "; ")
}

func nest(t *testing.T, body string) *loop.Program {
	const each = "for (int $ = 1; $ < n - 1; $++) "
	for _, counter := range []string{"t", "i", "j", "k"} {
		body = strings.ReplaceAll(body, strings.ToUpper(counter)+": ", strings.ReplaceAll(each, "$", counter))
	}
	return parse(t, "void f(int n, double A[n][n], double B[n][n], double x[n], int h[100], int p[n], int *q) {\n"+body+"\n}")
}

func TestPartition(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"the loop that coalesces is x":    {"J: I: A[i][j] += B[i][j];", "[] [j i]"},
		"a producer joins its consumer":   {"I: J: A[i][j] = 1; I: J: B[i][j] = A[i][j];", "[] [j i]"},
		"a global barrier splits kernels": {"I: J: A[i][j] = 1; I: J: B[i][j] = A[i - 1][j];", "[] [j i]; [] [j i]"},
		"a sum stays in its thread":       {"I: { double s = 0; J: s += A[i][j]; x[i] = s; }", "[] [i]"},
		"a copy frees a shift":            {"I: x[i] = x[i + 1];", "[] [i]"},
		"a recurrence goes to the host":   {"I: J: A[i][j] = A[i - 1][j - 1] + A[i - 1][j];", "[i] [j]"},
		"a wavefront":                     {"I: J: A[i][j] = A[i - 1][j] + A[i][j - 1];", "[wave] [i]"},
		"a scatter is one thread":         {"I: x[i] = 2; I: h[(unsigned)p[i] % 100] = i;", "[] [i]; [] []"},
		"a histogram is atomic":           {"I: h[(unsigned)p[i] % 100]++;", "[] [i]"},
		"an integer sum is shared out":    {"I: J: h[0] += A[i][j] > 0;", "[] [j i]; [] [block]"},
		"a row that is rewritten":         {"I: { x[i] = 0; J: x[i] += A[i][j]; J: A[i][j] -= x[i]; }", "[] [i]"},
		"a scalar crosses kernels":        {"I: J: { double a = A[i][j]; x[i] += a; } T: { double s = x[t]; I: J: B[i][j] += s * A[t][j]; }", "[] [i]; [] [j i]"},
	} {
		t.Run(name, func(t *testing.T) {
			source := nest(t, c.body)
			onGPU := mapped(t, source)
			if got := outline(t, onGPU); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			requireIdentical(t, source, onGPU, loop.Args{"n": 2}, loop.Args{"n": 11})
		})
	}
}

func TestStaysOnTheHost(t *testing.T) {
	for body, want := range map[string]string{
		"I: x[i] += x[i - 1];":                           "source:2:1: no loop here is parallel",
		"I: x[0] += A[i][i];":                            "gpu.Reassociate()",
		"I: { h[i] = i; x[i] = q[h[i]]; }":               "depends on line 2",
		"I: x[i] = q[i - 3];":                            "reaches before the start of q",
		"union { int a; float b; } s[9]; I: s[i].a = 1;": "only integers, floats, doubles",
	} {
		plan := must(gpu.PlanOf(mapped(t, nest(t, body))))(t)
		if len(plan.Kernels) > 0 || !strings.Contains(plan.String(), want) {
			t.Errorf("%s: got %v, want %s", body, plan, want)
		}
	}
	late := must(gpu.PlanOf(mapped(t, nest(t, "I: x[i] = 0;"), gpu.Within(time.Nanosecond))))(t)
	if !strings.Contains(late.String(), "ran past its budget") {
		t.Errorf("got %v", late)
	}
}

func TestRefusals(t *testing.T) {
	product := read(t, "streams.c", "product")
	for want, options := range map[string][]gpu.Option{
		"flow dependence":            {gpu.Threads("k")},
		`no loop`:                    {gpu.Threads("q")},
		"2048 threads in a block":    {gpu.Block(64, 32)},
		"KiB of shared memory":       {gpu.Depth(128)},
		`no kernel can stage "C"`:    {gpu.Shared("C")},
		"the kernels are [product_0": {gpu.In("other", gpu.Depth(8))},
		"TimeTile needs":             {gpu.TimeTile(4)},
		"must be from 1":             {gpu.PerThread(0, 1)},
		"goes outside In":            {gpu.In("product_0", gpu.Plain())},
	} {
		if _, err := gpu.Map(t.Context(), product, machine.H100, options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", options, err, want)
		}
	}
	if _, err := gpu.Map(t.Context(), product, machine.Host()); err == nil || !strings.Contains(err.Error(), "is no GPU") {
		t.Errorf("got %v", err)
	}
	if _, err := cachesim.Run(t.Context(), machine.Host(), loop.Args{"n": 8}, mapped(t, product)); err == nil || !strings.Contains(err.Error(), "gpu.Launches") {
		t.Errorf("got %v", err)
	}
}

func TestByHand(t *testing.T) {
	source := read(t, "streams.c", "product")
	onGPU := mapped(t, source, gpu.Threads("i", "j"), gpu.Block(4, 2), gpu.PerThread(1, 3), gpu.Shared("B"))
	k := must(gpu.PlanOf(onGPU))(t).Kernels[0]
	if got := fmt.Sprint(k.ThreadLoops, k.Block, k.PerThread); got != "[i j] [4 2] [1 3]" || strings.Contains(k.Source, "A_tile") || !strings.Contains(k.Source, "B_tile") {
		t.Errorf("got %s in\n%s", got, k.Source)
	}
	requireIdentical(t, source, onGPU, loop.Args{"n": 19})
}

// The simulator, which knows nothing of the mapping, must see what the plan claims.
func TestKernelsCoalesceWithoutConflicts(t *testing.T) {
	for name, c := range map[string]struct {
		options            []gpu.Option
		sectorsForARequest float64
	}{"staged": {nil, 4}, "plain": {[]gpu.Option{gpu.Plain()}, 32}} {
		launch := must(gpu.Launches(t.Context(), mapped(t, read(t, "streams.c", "transpose"), c.options...), loop.Args{"n": 128}))(t)[0]
		k := must(cachesim.RunKernel(t.Context(), machine.H100, launch.Args, launch.Kernel, launch.Size))(t).Kernel
		if got := k.Loads("A").SectorsPerRequest(); got != c.sectorsForARequest || k.Stores("B").SectorsPerRequest() != 4 || k.Loads().BankConflicts+k.Stores().BankConflicts > 0 {
			t.Errorf("%s: loads %+v, stores %+v", name, k.Loads(), k.Stores())
		}
	}
}

func TestProductKeepsItsSumsInRegisters(t *testing.T) {
	for _, m := range []machine.Machine{machine.H100, machine.MI210} {
		onGPU := must(gpu.Map(t.Context(), read(t, "streams.c", "product"), m))(t)
		k := must(lint.Spills(t.Context(), must(gpu.Launches(t.Context(), onGPU, loop.Args{"n": 4096}))(t)[0].Kernel, m))(t)
		if k.ScratchBytes > 0 || k.Registers < 64 || int64(k.LocalBytes) != must(gpu.PlanOf(onGPU))(t).Kernels[0].SharedBytes {
			t.Errorf("%s: %v", m.Name, k.Figures)
		}
	}
}

func TestUsualSizesKeepResults(t *testing.T) {
	for name, args := range map[string]loop.Args{"product": {"n": 37}, "smooth": {"n": 135}, "jacobi": {"n": 165, "steps": 5}} {
		source := read(t, "streams.c", name)
		requireIdentical(t, source, mapped(t, source), args)
	}
	heat, align := read(t, "streams.c", "heat"), read(t, "streams.c", "align")
	requireIdentical(t, heat, mapped(t, heat, gpu.TimeTile(2), gpu.Block(16, 4), gpu.Depth(4)), loop.Args{"n": 11, "steps": 3})
	requireIdentical(t, align, mapped(t, align, gpu.Block(4, 1), gpu.Depth(3)), loop.Args{"n": 13})
	source := read(t, "varied.c", "varied")
	onGPU := mapped(t, source)
	requireIdentical(t, source, onGPU, loop.Args{"n": 9, "steps": 5})
	for _, want := range []string{"constant", "read from a copy", "time steps"} {
		if plan := must(gpu.PlanOf(onGPU))(t).String(); !strings.Contains(plan, want) {
			t.Errorf("the plan has no %q:\n%s", want, plan)
		}
	}
}

func TestPipelines(t *testing.T) {
	blur := must(pipeline.Define(`
		in := input(uint16, x, y)
		edge := clamped(in)
		bx(x, y) = (edge(x-1, y) + edge(x, y) + edge(x+1, y)) / 3
		by(x, y) = (bx(x, y-1) + bx(x, y) + bx(x, y+1)) / 3`))(t)
	for schedule, want := range map[pipeline.Directives]string{
		"":                  "[] [x y]",
		"bx.compute_root()": "[] [bx_x bx_y]; [] [x y]",
		"by.tile(x, y, xo, yo, xi, yi, 8, 4)\nbx.compute_at(by, xo)": "[] [xo yo]",
	} {
		p := blur
		if schedule != "" {
			p = must(blur.Schedule(schedule))(t)
		}
		source := must(p.Program(t.Context(), 40, 20))(t)
		onGPU := mapped(t, source)
		if got := outline(t, onGPU); got != want {
			t.Errorf("%s: got %s, want %s\n%v\n%v", schedule, got, want, source, must(gpu.PlanOf(onGPU))(t))
		}
		if strings.Contains(onGPU.String(), "loopbook_download(bx") {
			t.Errorf("%s: an intermediate stage comes back to the host", schedule)
		}
		requireIdentical(t, source, onGPU, nil)
	}
}

func TestShortWavefrontsShareLaunches(t *testing.T) {
	const n = 1000
	launches := must(gpu.Launches(t.Context(), mapped(t, read(t, "streams.c", "align")), loop.Args{"n": n}))(t)
	if len(launches) != 1 || launches[0].Count > 2*n/16 {
		t.Errorf("%d fronts take %v", 2*n, launches)
	}
}

// PoCL 3.1 miscompiles the barriers that staging would put in this kernel.
func TestIrregularKernelsHaveNoBarriers(t *testing.T) {
	source := parse(t, `void f(int n, int A[16][16], int x[16], int y[16]) {
  for (int i = 0; i + 1 < n; i++) for (int j = 0; j < i; j++) {
    int s = 0; for (int k = 0; k <= j; k++) s += y[j];
    A[i][i] = s;
    for (int k = 0; k < n; k++) { A[k][i] += x[j + 1] + x[i]; A[i][1] += y[k]; }
    int u = 0; for (int k = 0; k < n; k++) u += x[i + 2];
    x[j] = u;
  }
}`)
	onGPU := mapped(t, source, gpu.As(loop.OpenCL))
	if text := onGPU.String(); strings.Contains(text, "barrier") {
		t.Errorf("got\n%s", text)
	}
	requireIdentical(t, source, onGPU, loop.Args{"n": 5})
}

func TestARowIsMovedOnce(t *testing.T) {
	launches := must(gpu.Launches(t.Context(), mapped(t, read(t, "layers.c", "softmax"), gpu.Reassociate()), loop.Args{"rows": 4, "n": 512}))(t)
	k := must(cachesim.RunKernel(t.Context(), machine.H100, launches[0].Args, launches[0].Kernel, launches[0].Size))(t).Kernel
	const sectors = 4 * 512 * 4 / 32
	if len(launches) != 1 || k.Loads("in").Sectors != sectors || k.Stores("out").Sectors != sectors || k.Loads("out").Sectors != 0 {
		t.Errorf("%v\nloads %+v, stores %+v", launches, k.Loads("in"), k.Stores("out"))
	}
}

// A zero in place of a missing pixel would make a NaN of an infinite weight.
func TestPaddingSparesInfiniteWeights(t *testing.T) {
	source, filter := read(t, "layers.c", "convolution"), make([]float32, 2*9)
	filter[0] = float32(math.Inf(1))
	requireIdentical(t, source, mapped(t, source, gpu.Block(4, 1), gpu.PerThread(1, 1), gpu.Depth(4)), loop.Args{"count": 1, "from": 1, "to": 2, "h": 3, "w": 3, "filter": filter})
}

func TestPaddingKeepsANegativeZero(t *testing.T) {
	minus := float32(math.Copysign(0, -1))
	source := read(t, "layers.c", "convolution")
	onGPU := mapped(t, source, gpu.Block(4, 1), gpu.PerThread(1, 1), gpu.Depth(4))
	if !strings.Contains(onGPU.String(), "loopbook_finite(bias") {
		t.Errorf("the convolution is not padded:\n%v", onGPU)
	}
	requireIdentical(t, source, onGPU, loop.Args{
		"count": 1, "from": 1, "to": 2, "h": 3, "w": 3,
		"in": slices.Repeat([]float32{minus}, 9), "filter": slices.Repeat([]float32{1}, 18), "bias": []float32{minus, minus},
	})
}

func TestIndicesDoNotOverflow(t *testing.T) {
	for source, want := range map[string]string{
		"void f(long n, char *a) { for (long i = 0; i < n; i++) a[i] = 1; }":                                    "1024 * (long)(int)blockIdx.x",
		"void f(int n, char *a) { for (int i = 0; i < n; i++) a[i] = 1; }":                                      "n <= 2139095039",
		"void f(int n, char *a) { for (int i = 0; i < n; i++) for (int j = 0; j < 8; j++) a[i * 4096L] += j; }": "4096 * (long)i",
		"void f(char *a) { for (int i = 0; i < 2147483647; i++) a[i] = 1; }":                                    "long i0",
	} {
		if text := must(mapped(t, parse(t, source)).Emit(loop.CUDA))(t); !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestConstantMemoryFitsTheDevice(t *testing.T) {
	var text strings.Builder
	for i := range 34 {
		fmt.Fprintf(&text, "void f%d(int n, const float w[512], float x[n]) { for (int i = 0; i < n; i++) x[i] *= w[511]; }\n", i)
	}
	file := must(gpu.Rewrite(t.Context(), parse(t, text.String()), machine.H100))(t)
	if got := strings.Count(file.Text, "__constant__ float"); got != 64<<10/2048 {
		t.Errorf("%d arrays of 2 KiB are in constant memory", got)
	}
}

// The evaluator withholds what a region keeps from the host until it is reclaimed.
func TestArraysStayOnTheDevice(t *testing.T) {
	source := parse(t, `float f(int n, float *u, float *v) {
  float seen = 0;
  for (int step = 0; step < 5 && seen < 1e30f; step++) {
    for (int i = 1; i < n; i++) v[i] = u[i] - u[i - 1];
    int third = step == 2;
    if (third) { seen += v[3]; u[2] = 1; }
    float *held = u;
    u = v, v = held;
  }
  return seen + u[1];
}`)
	onGPU := mapped(t, source)
	if text := onGPU.String(); strings.Contains(text, "loopbook_download") || strings.Count(text, "loopbook_reclaim") < 2 {
		t.Errorf("got\n%s", text)
	}
	requireIdentical(t, source, onGPU, loop.Args{"n": 9, "u": loop.Random(9, -1, 1), "v": loop.Random(9, -1, 1)})
}
