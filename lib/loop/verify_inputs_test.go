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
