package loop_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"loopbook/internal/native"
	"loopbook/internal/testtool"
	"loopbook/lib/loop"
)

func each(head, body string) string { return head + " { for (int i = 0; i < n; i++) " + body + " }" }

func TestVerifyFindsWhatOnePositiveInputHides(t *testing.T) {
	const (
		floats = "void f(int n, float a, float b, float x[n], float y[n])"
		bytes  = "void f(int n, unsigned char x[n], unsigned char y[n])"
		grid   = "typedef struct { int n; float scale, *old, *fresh; } grid; void f(int n, grid *g)"
	)
	pairs := map[string][3]string{
		"a ReLU":           {floats, "y[i] = x[i] > 0 ? x[i] : 0;", "y[i] = x[i];"},
		"a clamp at 6":     {floats, "y[i] = x[i] > 6 ? 6 : x[i];", "y[i] = x[i];"},
		"a tie":            {floats, "if (x[i] > y[i]) y[i] = a;", "if (x[i] >= y[i]) y[i] = a;"},
		"swapped scalars":  {floats, "y[i] = a * x[i] + b * y[i];", "y[i] = b * x[i] + a * y[i];"},
		"mostly NaN":       {floats, "y[i] = sqrtf(x[i] - 2);", "y[i] = 5 * logf(x[i] - 3);"},
		"saturation":       {bytes, "y[i] = x[i] + y[i] > 255 ? 255 : x[i] + y[i];", "y[i] = x[i] + y[i];"},
		"a global array":   {"double out[99]; void f(int n, double x[n])", "out[i] = x[i];", "out[i] = -1;"},
		"a global scalar":  {"double sum; void f(int n, double x[n])", "sum += x[i];", "x[i] += 0;"},
		"wide integers":    {"void f(int n, long x[n])", "x[i] = (1L << 60) + 1;", "x[i] = (1L << 60) + 2;"},
		"a gather":         {"void f(int n, int at[n], float x[n], float y[n])", "y[i] = x[at[i]];", "y[i] = x[i];"},
		"a scatter's sum":  {"void f(int n, int *at, float *y)", "y[at[i]] += 1;", "y[at[i]] = y[at[i]] + (i == 0 || at[i] != at[i - 1]);"},
		"rows":             {"void f(int n, double **a)", "a[i][n - 1 - i] *= 2;", "a[i][i] *= 2;"},
		"a field":          {grid, "g->fresh[i] = g->old[i] * g->scale;", "g->fresh[i] = g->old[i];"},
		"swapped pointers": {grid, "if (i == 0) { float *t = g->old; t[0] = g->fresh[0]; g->old = g->fresh; g->fresh = t; }", "g->old[0] = g->fresh[0];"},
	}
	eachVerifier(t, func(t *testing.T, verify verifier) {
		for name, pair := range pairs {
			if strings.HasSuffix(t.Name(), "compiled") && !strings.ContainsAny(pair[0], ";*") && name != "a ReLU" {
				continue // how data is drawn is the same either way; how it is passed is not
			}
			source := parseC(t, "#include <math.h>\n"+each(pair[0], pair[1]))
			v, err := verify(t.Context(), loop.Args{"n": 99}, source, parseC(t, "#include <math.h>\n"+each(pair[0], pair[2])))
			if err != nil || !v.Different() || v.Within(1e-3) == nil || !strings.Contains(v.String(), "different") {
				t.Errorf("%s: %v, %v", name, v, err)
			}
			if v, err := loop.Verify(t.Context(), loop.Args{"n": 99}, source, source); err != nil || !v.Identical() {
				t.Errorf("%s against itself: %v, %v", name, v, err)
			}
		}
	})
}

func TestAgreementOnNothingIsNotIdentical(t *testing.T) {
	const head = "void f(int n, float x[n])"
	for body, want := range map[string]string{
		"x[i] = x[i] * 0 / 0;":       "all that was stored in x is NaN or infinite",
		"if (i > 0) x[i] = 1 / 0.f;": "all that was stored in x is NaN or infinite",
		"if (i > n) x[i] = 1;":       "neither program changed",
	} {
		p := parseC(t, each(head, body))
		v, err := loop.Verify(t.Context(), loop.Args{"n": 8}, p, p)
		if err != nil || v.Identical() || v.Different() || strings.Contains(v.String(), "identical") {
			t.Fatalf("%s: %v, %v", body, v, err)
		}
		requireError(t, v.Within(1), want)
	}
}

func TestRandomDataStaysValidAsSubscripts(t *testing.T) {
	for _, source := range []string{
		each("void f(int n, int at[n], float x[7], float y[n])", "y[i] = x[at[i]];"),
		each("void f(int n, int at[n], float x[n], float y[n])", "y[i] = x[at[i] - 1];"),
		each("void f(int n, unsigned char *pixel, int count[16])", "count[pixel[i] >> 4]++;"),
		each("void f(int n, float x[n], int count[10])", "count[(int)(x[i] * 10)]++;"),
		each("void f(int n, int *start, int *column, float *a, float *x, float *y)", "for (int k = start[i]; k < start[i + 1]; k++) y[i] += a[k] * x[column[k]];"),
		each("void f(int n, int x[n], int y[n])", "y[i] /= x[i];"),
		"void f(int n, float *x, float *y) { for (int i = 0, k = 0; i < n; i++) if (x[i] < 0) y[k++] = x[i]; }",
		each("struct edge { int from, to; float w; }; void f(int n, struct edge e[n], float y[5])", "y[e[i].to] += e[i].w * y[e[i].from];"),
	} {
		p := parseC(t, source)
		if v, err := loop.Verify(t.Context(), loop.Args{"n": 50}, p, p); err != nil || !v.Identical() {
			t.Errorf("%s: %v, %v", source, v, err)
		}
	}
}

func TestVerifyTakesKernelsWithTheirLaunches(t *testing.T) {
	ctx := context.Background()
	plain := parseC(t, each("void f(int n, const float *x, float *y)", "y[i] = x[n - 1 - i];"))
	kernel := func(barrier string) *loop.Program {
		p, err := loop.Parse(ctx, loop.CUDA, `__global__ void f(int n, const float *x, float *y) {
  __shared__ float s[64];
  s[threadIdx.x] = x[threadIdx.x]; `+barrier+`
  y[threadIdx.x] = s[n - 1 - threadIdx.x]; }`)
		if err != nil {
			t.Fatal(err)
		}
		_, err = loop.Verify(ctx, loop.Args{"n": 64}, plain, p)
		requireError(t, err, "f.Launched(loop.Launch{")
		p, _ = p.Launched(loop.Launch{Grid: 1, Block: 64})
		return p
	}
	if v, err := loop.Verify(ctx, loop.Args{"n": 64}, plain, kernel("__syncthreads();")); err != nil || !v.Identical() {
		t.Error(v, err)
	}
	if _, err := loop.Verify(ctx, loop.Args{"n": 64}, plain, kernel("")); err == nil {
		t.Error("a kernel without its barrier passed")
	}
}

func TestAKernelOfOnesOwnIsTimedOnADevice(t *testing.T) {
	testtool.Find(t, "gcc")
	plain := parseC(t, each("void f(int n, const float *x, float *y)", "y[i] += 2 * x[i];"))
	var programs []*loop.Program
	for _, factor := range []string{"2", "3"} {
		kernel, err := loop.Parse(t.Context(), loop.OpenCL,
			"kernel void f(int n, global const float *x, global float *y) { int i = get_global_id(0); if (i < n) y[i] += "+factor+" * x[i]; }")
		if err != nil {
			t.Fatal(err)
		}
		kernel, _ = kernel.Launched(loop.Launch{Grid: 2, Block: 64})
		programs = append(programs, kernel)
	}
	b, err := loop.Bench(t.Context(), loop.Args{"n": 100}, plain, programs[0], programs[1])
	if errors.Is(err, native.ErrNoDevice) {
		testtool.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	if right, wrong := b.Programs[1], b.Programs[2]; right.Threads != 0 || right.Arrays[1].Different != 0 || wrong.Arrays[1].Different == 0 {
		t.Error(b)
	}
}

func TestVerifyFindsWhatTheEvaluatorWouldForgive(t *testing.T) {
	const all = "for (int i = 0; i < n; i++) "
	for name, pair := range map[string][3]string{
		"a sum that is not set":    {"float f(int n, float *x)", "float s = 0;" + all + "s += x[i]; return s;", "float s;" + all + "s += x[i]; return s;"},
		"an array that is not set": {"void f(int n, int *x)", "int t[2] = {}; x[0] = t[1];", "int t[2]; x[0] = t[1];"},
		"malloc for calloc":        {"void f(int n, int *x)", "x[0] = *(int *)calloc(1, 4);", "x[0] = *(int *)malloc(4);"},
		"a maximum from zero":      {"float f(int n, float *x)", "float m = x[0];" + all + "m = fmaxf(m, x[i]); return m;", "float m = 0;" + all + "m = fmaxf(m, x[i]); return m;"},
		"halves":                   {"void f(int n, float *x)", all + "x[i] = roundf(x[i]);", all + "x[i] = rintf(x[i]);"},
		"a product in 32 bits":     {"void f(int n, int *x, long *y)", all + "y[i] = (long)x[i] * x[i];", all + "y[i] = x[i] * x[i];"},
		"integers through a float": {"void f(int n, int *x, int *y)", all + "y[i] = x[i];", all + "y[i] = (float)x[i];"},
		"a sum of narrowed longs":  {"long f(int n, long *x)", "long s = 0;" + all + "s += 99 * x[i]; return s;", "long s = 0;" + all + "s += 99L * (int)x[i]; return s;"},
		"a returned array":         {"int *f(int n, int *x)", "int *p = new int[n];" + all + "p[i] = x[i]++; return p;", "int *p = new int[n];" + all + "p[i] = ++x[i]; return p;"},
		"a returned place":         {"int *f(int n, int *x)", "x[2] = 1; return x + 1;", "x[2] = 1; return x + 2;"},
		"an array through T **":    {"void f(int n, int **x)", "*x = new int[n]();", "*x = new int[n](); x[0][1] = 1;"},
		"returned rows":            {"auto f(int n)", "return std::vector<std::vector<int>>(2, std::vector<int>(n, 1));", "return std::vector<std::vector<int>>(2, std::vector<int>(n, 2));"},
		"a returned list's third":  {"struct N { N *next; int x; }; N *f(int n)", "return new N{new N{new N{0, 1}}};", "return new N{new N{new N{0, 2}}};"},
	} {
		t.Run(name, func(t *testing.T) {
			var programs []*loop.Program
			for _, body := range pair[1:] {
				p, err := loop.Parse(t.Context(), loop.CPP, pair[0]+"{"+body+"}", loop.Entry("f"))
				if err != nil {
					t.Fatal(err)
				}
				programs = append(programs, p)
			}
			if v, err := loop.Verify(t.Context(), loop.Args{"n": 99}, programs[0], programs[1]); err != nil || !v.Different() {
				t.Errorf("%v, %v", v, err)
			}
			if v, err := loop.Verify(t.Context(), loop.Args{"n": 99}, programs[0], programs[0]); err != nil || !v.Identical() {
				t.Errorf("against itself: %v, %v", v, err)
			}
		})
	}
}

func TestAnInputOnWhichTheReferenceOverflowsIsLeftOut(t *testing.T) {
	const head = "void f(int n, int *x, int *y)"
	v, err := loop.Verify(t.Context(), loop.Args{"n": 99}, parseC(t, each(head, "y[i] = 8 * x[i] / 8;")), parseC(t, each(head, "y[i] = x[i];")))
	if err != nil || !v.Identical() {
		t.Errorf("%v, %v", v, err)
	}
}

func TestACompiledRunDoesNotVouchForWhatItAllocated(t *testing.T) {
	p := parseC(t, "int *f(int *x) { x[0] = 1; return calloc(1, 4); }")
	v, err := loop.Compiler{Command: testtool.Find(t, "gcc")}.Verify(t.Context(), nil, p, p)
	if err != nil || v.Identical() || v.Different() {
		t.Errorf("%v, %v", v, err)
	}
}

func TestVerifyFindsRacesInOpenMP(t *testing.T) {
	const head, rows = "float f(int n, float x[n][n]) { int i, j, any = 0; float s = 0, t[2];\n", "for (i = 1; i < n; i++) for (j = 1; j < n; j++) "
	for _, test := range []struct{ clauses, body, want string }{
		{"", "x[i][j] += x[i][j - 1];", "data race on j"},
		{"private(j)", "x[i][j] += x[i][j - 1];", ""},
		{"collapse(2)", "{ x[i][j] *= 2; any = 1; }", ""},
		{"private(j)", "x[i][j] += x[i - 1][j];", "data race on x"},
		{"private(j) shared(s)", "s += x[i][j];", "data race on s"},
		{"private(j) reduction(+ : s)", "s += x[i][j];", ""},
		{"private(j)", "{ t[0] = x[i][j]; x[i][j] += t[0]; }", "data race on t"},
		{"private(j, t)", "{ t[0] = x[i][j]; x[i][j] += t[0]; }", ""},
	} {
		nest := rows + test.body + " return s; }"
		v, err := loop.Verify(t.Context(), loop.Args{"n": 9}, parseC(t, head+nest), parseC(t, head+"#pragma omp parallel for "+test.clauses+"\n"+nest))
		if test.want == "" && (err != nil || !v.Identical()) || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s %s: %v, %v", test.clauses, test.body, v, err)
		}
	}
}

func TestAnAsynchronousCopyNeedsItsWait(t *testing.T) {
	const first, second = "__pipeline_memcpy_async(&s[0][t], x + t, 4); __pipeline_commit();", "__pipeline_memcpy_async(&s[1][t], x + t, 4); __pipeline_commit();"
	for steps, want := range map[string]string{
		first + "__pipeline_wait_prior(0); __syncthreads();":                                                                                            "",
		first + second + "__pipeline_wait_prior(1); __syncthreads();":                                                                                   "",
		`__pipeline_memcpy_async(&s[0][t], x + t, 4); asm("cp.async.wait_all;"); __syncthreads();`:                                                      "",
		"auto block = cooperative_groups::this_thread_block(); cooperative_groups::memcpy_async(block, s[0], x, 256); cooperative_groups::wait(block);": "",
		first + "__syncthreads();":                                                                "may not have arrived",
		second + first + "__pipeline_wait_prior(1); __syncthreads();":                             "may not have arrived",
		"__pipeline_memcpy_async(&s[0][t], x + t, 4); __pipeline_wait_prior(0); __syncthreads();": "may not have arrived",
		first + "__syncthreads(); __pipeline_wait_prior(0);":                                      "data race on s",
	} {
		p, err := loop.Parse(t.Context(), loop.CUDA, "__global__ void k(const float *x, float *y) { __shared__ float s[2][64]; int t = threadIdx.x;"+
			steps+"y[64 * blockIdx.x + t] = s[0][t ^ 1]; }")
		if err != nil {
			t.Fatal(err)
		}
		_, err = loop.Run(t.Context(), p, nil, loop.Launch{Grid: 2, Block: 64}, loop.CheckRaces())
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", steps, err)
		}
	}
}

func TestAVectorThatGrowsIsComparedByItsElements(t *testing.T) {
	var programs []*loop.Program
	for _, body := range []string{"a.push_back(i);", "a.resize(n), a[i] = i;", "a.push_back(-i);"} {
		p, err := loop.Parse(t.Context(), loop.CPP, each("void f(int n, std::vector<float> &a)", body), loop.Entry("f"))
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, p)
	}
	for i, p := range programs[1:] {
		if v, err := loop.Verify(t.Context(), loop.Args{"n": 9, "a": loop.Shape(0)}, programs[0], p); err != nil || v.Identical() != (i == 0) {
			t.Errorf("%v, %v", v, err)
		}
	}
	if _, err := loop.Verify(t.Context(), loop.Args{"n": 9}, programs[0], programs[1]); err == nil || !strings.Contains(err.Error(), "loop.Shape(") {
		t.Errorf("without a length: %v", err)
	}
}

func TestAReachThatSeemsTooLargeIsMeasured(t *testing.T) {
	p := parseC(t, "void f(int n, double *w) { for (int size = 2; size <= n; size *= 2) for (int j = 0; j < 2 && j < size; j++) w[j * (n / size) * (size / 2) / 999] *= 2; }")
	if v, err := loop.Verify(t.Context(), loop.Args{"n": 1 << 22}, p, p); err != nil || !v.Identical() {
		t.Errorf("%v, %v", v, err)
	}
}
