package schedule_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
)

// Each shape must get the step that makes it fast, and keep its bits.
func TestAutoOnShapesOfApplications(t *testing.T) {
	for _, test := range []struct{ name, body, want string }{
		{"transpose", "ROWS COLUMNS C[j][i] = A[i][j];", `UnrollJam(8, "i")`},
		{"long chain", "ROWS { x[i] = 0; COLUMNS for (int k = 0; k < 12; k++) x[i] += D[i][j][k]; }", `UnrollJam(8, "i")`},
		{"polynomial", "ROWS { double v = 1; COLUMNS v = v * x[i] + y[j]; C[0][i] = v; }", `Sink("i")`},
		{"two passes", "ROWS COLUMNS x[i] += A[i][j]; COLUMNS { y[j] = 0; ROWS y[j] += A[i][j] * x[i]; }", "S2[j, i] -> [1, i, 1, j"},
		{"clamped", "ROWS COLUMNS C[i][j] = A[i][j > 0 ? j - 1 : 0] + A[i][j < m - 1 ? j + 1 : j];", `SplitAt("j", "m - 1")`},
		{"periodic", "ROWS COLUMNS C[i][j] = A[(i + 1) % n][(j - 1 + m) % m];", `SplitAt("j", "2")`},
		{"elimination", "for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) { double f = C[i][k] / (9 + C[k][k]); " +
			"for (int j = k; j < n; j++) C[i][j] -= f * C[k][j]; }", "RegisterBlock"},
		{"both triangles", "ROWS { for (int j = 0; j < i; j++) { for (int k = 0; k < j; k++) C[i][j] -= C[i][k] * C[k][j]; C[i][j] /= 99; } " +
			"for (int j = i; j < n; j++) for (int k = 0; k < i; k++) C[i][j] -= C[i][k] * C[k][j]; }", `"k").In("S2")`},
		{"own tiles", "for (int t = 0; t < m; t += 8) ROWS COLUMNS for (int k = t; k < t + 8 && k < m; k++) C[i][j] += A[i][k] * B[k][j];", "Untile"},
		{"few terms", "ROWS COLUMNS { double s = 0; for (int k = 0; k < 9; k++) s += A[i][k] * B[k][j]; C[i][j] = s; }", `UnrollAll("k")`},
		{"half the rows", "for (int i = 0; i < n / 2; i++) COLUMNS for (int k = 0; k < m; k++) C[i][j] += A[i][k] * B[k][j];", `"floor(n/2) >= 4`},
		{"projection", "for (int k = 0; k < m; k++) for (int j = k + 1; j < m; j++) { double r = 0; ROWS r += C[i][k] * C[i][j]; " +
			"ROWS C[i][j] -= r / 99 * C[i][k]; }", "floor(j/64)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			source := parse(t, "void f(int n, int m, double A[70][70], double B[70][70], double C[70][70], double D[70][70][12], double x[70], double y[70]) {"+
				strings.NewReplacer("ROWS", "for (int i = 0; i < n; i++)", "COLUMNS", "for (int j = 0; j < m; j++)").Replace(test.body)+"}")
			fast, err := schedule.Auto(t.Context(), source, schedule.For(machine.Zen4))
			if err != nil {
				t.Fatal(err)
			}
			if recipe := recipeOf(t, fast); !strings.Contains(recipe.String(), test.want) {
				t.Errorf("no %s in %v", test.want, recipe)
			}
			requireSameResults(t, source, atAnySize(t, source, fast), loop.Args{"n": 1, "m": 1}, loop.Args{"n": 69, "m": 67})
		})
	}
}

// A part of a loop loses only those choices that are the same throughout it, wherever it is cut.
func TestCutLoopsKeepTheirChoices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		read := func() string {
			return strings.ReplaceAll(pick("x[P < 0 ? 0 : P >= n ? n - 1 : P]", "x[(P + n + n) % n]", "x[9 + (P) % n]", "x[9 + min(max(P, 0), m)]",
				"(P < 1 || i > 2 || P == n ? 0.5 : x[9 + j])", "(P >= 0 && P < m) * x[i]", "x[(unsigned)(P) < n ? P : 3]"),
				"P", pick("j", "j + 1", "j - 2", "j + i", "j - i", "n - j"))
		}
		text := fmt.Sprintf("#define min(a, b) ((a) < (b) ? (a) : (b))\n#define max(a, b) ((a) > (b) ? (a) : (b))\n"+
			"void f(int n, int m, double A[9][9], double x[30]) { for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) A[i][j] = %s + 2 * %s; }", read(), read())
		steps := list(schedule.SplitAt("j", pick("1", "2", "3", "i")), schedule.SplitAt("j", pick("n - 1", "n - i", "m", "n - m")))
		if rapid.Bool().Draw(t, "unrolled") {
			steps = append(steps, schedule.Unroll(2, "j"))
		}
		t.Log(text, steps)
		source := parse(t, text)
		var p *loop.Program
		if err := patient(t, func(ctx context.Context) (err error) {
			p, err = schedule.Apply(ctx, source, steps...)
			return err
		}); err != nil {
			t.Fatal(err)
		}
		requireSameResults(t, source, p, edgeSizes...)
	})
}

// Only a root that cannot set errno may be called by the name that promises so.
func TestRootsOfSquares(t *testing.T) {
	for body, vouched := range map[string]bool{
		"y[i] = sqrt(x[i] * x[i] + 0.5);":                               true,
		"double d = x[i] - 1, r = d * d; r += fabs(d); y[i] = sqrt(r);": true,
		"y[i] = sqrt(pow(x[i], 2) + pow(y[i] - 1, 2.0));":               true,
		"y[i] = sqrt(pow(x[i], 3));":                                    false,
		"y[i] = sqrt(x[i] * y[i]);":                                     false,
		"y[i] = sqrt(x[i] * x[i] - 0.5);":                               false,
		"y[i] = sqrt(x[i] * x[i] / -0.0);":                              false,
		"y[i] = sqrt(x[i] * x[i]) + sqrt(x[i]);":                        false,
		"double r = x[i] * x[i]; r -= 1; y[i] = sqrt(r);":               false,
		"double r = 1; if (x[i] < 0) r = x[i]; y[i] = sqrt(r);":         false,
		"short r = n * n; y[i] = sqrt(r);":                              false,
	} {
		source := parse(t, "#include <math.h>\nvoid f(int n, double x[20], double y[20]) { for (int i = 0; i < n; i++) { "+body+" } }")
		p := apply(t, source, schedule.Independent("i"))
		if strings.Contains(p.String(), "__builtin_sqrt") != vouched {
			t.Errorf("%s became\n%v", body, p)
		}
		requireSameResults(t, source, p, loop.Args{"n": 20})
	}
}

// Compilers do these better than any other order would.
func TestAutoLeavesWhatCompilersDoWell(t *testing.T) {
	for _, text := range []string{
		"void f(int n, float A[n][8][8], float B[8][8], float C[n][8][8]) { for (int p = 0; p < n; p++) for (int i = 0; i < 8; i++) " +
			"for (int j = 0; j < 8; j++) for (int k = 0; k < 8; k++) C[p][i][j] += A[p][i][k] * B[k][j]; }",
		"#include <math.h>\nvoid f(int n, double x[n], double y[n]) { for (int i = 0; i < n; i++) { double s = 0; " +
			"for (int j = 0; j < n; j++) s += cos(i * x[j]); y[i] = s; } }",
		"void f(int n, signed char A[n][512], signed char x[512], int y[n]) { for (int i = 0; i < n; i++) for (int k = 0; k < 512; k++) y[i] += A[i][k] * x[k]; }",
	} {
		p, err := schedule.Auto(t.Context(), parse(t, text), schedule.For(machine.Zen4))
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range recipeOf(t, p).Steps {
			if !strings.Contains(s.String(), "Threads") && !strings.Contains(s.String(), "When") {
				t.Errorf("%v is applied to\n%s", s, text)
			}
		}
	}
}

func TestRowsOfAFileWalk(t *testing.T) {
	source := parse(t, `void f(int n, int m, const float A[9][60], const float *x, float *y) {
	  for (int i = 0; i < n; i++) for (int j = 3; j < m; j++) y[i] += A[i][j - 1] * x[i * 2 + j] + (j > i ? x[j - i] : 0);
	}`)
	file, err := schedule.Rewrite(t.Context(), apply(t, source, schedule.UnrollJam(4, "i")))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(file.Text, "row_7++") || strings.Contains(file.Text, "row_8") {
		t.Errorf("got\n%s", file.Text)
	}
	requireSameResults(t, source, parse(t, file.Text), loop.Args{"n": 9, "m": 0}, loop.Args{"n": 9, "m": 60})
}

// Only the part of a column that lies below the tile is finished, and so only that part is packed.
func TestPackOfFinishedColumns(t *testing.T) {
	source := parse(t, `void f(int n, int T[n][n]) {
	  for (int i = n - 1; i >= 0; i--) for (int j = i + 1; j < n; j++) {
	    T[i][j] += T[i][j - 1] % 7;
	    for (int k = i + 1; k < j; k++) T[i][j] = T[i][j] > T[i][k] - T[k + 1][j] ? T[i][j] : T[i][k] - T[k + 1][j];
	  }
	}`)
	fast, err := schedule.Auto(t.Context(), source, schedule.For(machine.Zen4))
	if err != nil {
		t.Fatal(err)
	}
	steps, packed := recipeOf(t, fast).Steps, atAnySize(t, source, fast)
	if text := packed.String(); !strings.Contains(text, "T_packed") || !strings.Contains(text, "T_lanes") {
		t.Errorf("got\n%s", text)
	}
	requireSameResults(t, source, packed, loop.Args{"n": 1}, loop.Args{"n": 75})
	if _, err := schedule.Apply(t.Context(), source, steps[0], steps[2]); err == nil || !strings.Contains(err.Error(), "before the write") {
		t.Errorf("a pack of whole columns gives %v", err)
	}
}
