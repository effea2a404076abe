package schedule_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/internal/testtool"
	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

func apply(t *testing.T, source *loop.Program, steps ...schedule.Step) *loop.Program {
	t.Helper()
	p, err := schedule.Apply(t.Context(), source, steps...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Random products, with small blocks and tiles so that small sizes reach every edge.
func TestRegisterBlocksKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		size := func(most int) int { return rapid.IntRange(1, most).Draw(t, "size") }
		element, target := pick("double", "double", "float", "int"), pick("C[i][j]", "C[j][i]", "s")
		a, b := pick("A[i][k]", "A[k][i]", "2 * A[i][k]", "C[i][k]"), pick("B[k][j]", "B[j][k]", "C[k][j]", "(k > j ? B[k][j] : 1)")
		update := strings.NewReplacer("T", target, "X", a, "Y", b).Replace(pick("T += X * Y", "T -= Y * X", "T = T + (X - Y) * (X - Y)"))
		body := fmt.Sprintf("for (int k = %s; k++) %s;", pick("0; k < m", "0; k < m", "0; k < i", "i; k < n", "0; k < j"), update)
		if target == "s" {
			body = element + " s = 1; " + body + " C[i][j] = s;"
		}
		text := fmt.Sprintf("void f(int n, int m, %[1]s A[13][13], %[1]s B[13][13], %[1]s C[13][13]) {\nfor (int i = %s) for (int j = %s; j++) { %s }\n}",
			element, pick("0; i < n; i++", "n - 1; i >= 0; i--"), pick("0; j < m", "1; j < n", "0; j <= i", "i; j < n"), body)
		order := rapid.SampledFrom([][]string{{"j", "k", "i"}, {"i", "j", "k"}, {"i", "k", "j"}}).Draw(t, "order")
		side := size(4) + 1
		steps := list(schedule.TileSizes([]int{side * size(2), side, side}, order...), schedule.RegisterBlock(size(3), size(2), size(2), "i", "j", "k"))
		t.Log(text, steps)
		source := parse(t, text)
		var p *loop.Program
		if patient(t, func(ctx context.Context) (err error) {
			p, err = schedule.Apply(ctx, source, steps...)
			return err
		}) != nil {
			t.Skip("illegal")
		}
		requireSameResults(t, source, p, loop.Args{"n": 0, "m": 3}, loop.Args{"n": 1, "m": 1}, loop.Args{"n": 13, "m": 11}, loop.Args{"n": 7, "m": 12})
	})
}

func TestSumsInParts(t *testing.T) {
	for _, test := range []struct {
		declaration, update string
		steps               []schedule.Step
		want                string
	}{
		{"int s = 7", "s += (int)(9 * x[i])", list(schedule.Parallel("i")), "reduction(+ : s_part)"},
		{"short s = 7", "s = s - (int)(99 * x[i])", list(schedule.PartialSums(8, "i")), "unsigned s_lanes[8]"},
		{"unsigned s = 7", "s ^= (unsigned)(99 * x[i])", list(schedule.Vectorize("i")), "omp simd reduction(^ : s_part)"},
		{"float s = -1", "if (x[i] > s) s = x[i]", list(schedule.Split(20, "i"), schedule.PartialSums(4, "i"), schedule.Parallel("it")), "reduction(max : s_part)"},
		// The first zero is negative, and stays the maximum.
		{"float s = -1", "if ((i == 3 ? -0.0f : i == 8 ? 0.0f : -2.0f) > s) s = (i == 3 ? -0.0f : i == 8 ? 0.0f : -2.0f)",
			list(schedule.PartialSums(8, "i")), "s_lanes"},
		// Whole numbers add exactly in any order.
		{"float s = 0", "s += floorf(9 * x[i])", list(schedule.PartialSums(16, "i")), "float s_lanes[16]"},
	} {
		t.Run(test.update, func(t *testing.T) {
			source := parse(t, "#include <math.h>\nvoid f(int n, float x[99], float y[1]) { "+test.declaration+"; for (int i = 0; i < n; i++) "+test.update+"; y[0] = s; }")
			p := apply(t, source, test.steps...)
			if !strings.Contains(p.String(), test.want) {
				t.Errorf("no %q in\n%v", test.want, p)
			}
			requireSameResults(t, source, p, loop.Args{"n": 0}, loop.Args{"n": 15}, loop.Args{"n": 32}, loop.Args{"n": 99})
		})
	}
}

// A partial result must not be seen, so these are no reductions.
func TestPartialResultsStayHidden(t *testing.T) {
	for _, body := range []string{"{ s += x[i]; y[i] = s; }", "{ s += x[i]; if (i == n - 1) y[0] = s; }", "s += s * x[i];", "s += 0.5 * x[i];", "y[x[i]] += 1;"} {
		source := parse(t, "int f(int n, int x[n], int y[n]) { int s = 1; for (int i = 0; i < n; i++) "+body+" return s; }")
		for _, step := range list(schedule.Parallel("i"), schedule.PartialSums(4, "i")) {
			if _, err := schedule.Apply(t.Context(), source, step); err == nil {
				t.Errorf("%v is accepted for %s", step, body)
			}
		}
	}
}

func TestReassociateIsAskedForOnce(t *testing.T) {
	source := parse(t, `float f(int n, const float *x) {
  float s = 0, q = 0;
  for (int i = 0; i < n; i++) s += x[i];
  for (int i = 0; i < n; i++) q += (x[i] - s) * (x[i] - s);
  return q;
}`)
	for want, options := range map[int][]schedule.Option{0: nil, 2: {schedule.Reassociate()}} {
		p, err := schedule.Auto(t.Context(), source, options...)
		if err != nil {
			t.Fatal(err)
		}
		recipe := recipeOf(t, p).String()
		if strings.Count(recipe, "PartialSums") != want || strings.Count(recipe, "Reassociate()") != 1-want/2 {
			t.Errorf("want %d sums in parts:\n%s", want, recipe)
		}
	}
}

// runC compiles a scheduled program with a main, which exits with 0 if all is well.
func runC(t *testing.T, p *loop.Program, main string, flags ...string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "main.c")
	if err := os.WriteFile(file, []byte(p.String()+main), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{append([]string{testtool.Find(t, "gcc"), file, "-o", file + ".out"}, flags...), {file + ".out"}} {
		run := exec.Command(command[0], command[1:]...)
		run.Env = append(os.Environ(), "OMP_NUM_THREADS=3", "OMP_STACKSIZE=64K", "OMP_WAIT_POLICY=passive")
		if out, err := run.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s\n%v", err, out, p)
		}
	}
}

func TestThreadsGetBuffersOfTheirOwnOffTheStack(t *testing.T) {
	source := parse(t, `void f(int count, int n, double A[count][n][n], double C[count][n][n]) {
  for (int p = 0; p < count; p++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
    double s = 0;
    for (int k = 0; k < n; k++) s += A[p][i][k] * A[p][j][k];
    C[p][i][j] = s;
  }
}`)
	p, err := schedule.Auto(t.Context(), source)
	if err != nil || !strings.Contains(p.String(), "slot") {
		t.Fatal(err, p)
	}
	runC(t, p, strings.Replace(source.String(), "void f", "void plain", 1)+`
#include <string.h>
static double A[5][70][70], C[5][70][70], D[5][70][70];
int main(void) {
  for (int at = 0; at < 5 * 4900; at++) A[at / 4900][at / 70 % 70][at % 70] = at % 97 / 7.0;
  f(5, 70, A, C), plain(5, 70, A, D);
  return memcmp(C, D, sizeof C) != 0;
}`, "-O1", "-fopenmp")
}

func TestNewBoundsDoNotOverflow(t *testing.T) {
	source := parse(t, `void f(int n, int band, int first, double A[8][8]) {
  for (int j = 0; j < n; j++) for (int i = first; i - first < n - 1; i++) if (j - (i - first) <= band) A[i - first][j] += 1;
}`)
	runC(t, apply(t, source, schedule.Interchange("i", "j"), schedule.Tile(4, "i", "j")), `
#include <limits.h>
static double A[8][8];
int main(void) { f(8, INT_MAX, 0, A), f(8, 9, INT_MAX - 7, A), f(8, 9, INT_MIN, A), f(8, 9, 3, A); return A[6][7] != 4; }
`, "-fsanitize=signed-integer-overflow", "-fno-sanitize-recover")
}
