package gpu_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/internal/nesttest"
)

// tinySizes makes blocks so small that inputs of a few elements have full tiles and partial ones.
func tinySizes(t *rapid.T) []gpu.Option {
	size := func(most int) int { return rapid.IntRange(1, most).Draw(t, "size") }
	return []gpu.Option{gpu.Block(size(4), size(3)), gpu.PerThread(size(4), size(4)), gpu.Depth(size(4)), gpu.Devices(max(size(5)-2, 1))}
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// check maps a random function, staging its inputs wherever that can be done.
func check(t *rapid.T, text string, options []gpu.Option, staged []string, sizes ...loop.Args) {
	source := parse(t, text)
	onGPU, err := gpu.Map(context.Background(), source, machine.H100, append(options, gpu.Shared(staged...))...)
	if err != nil && strings.Contains(err.Error(), "no kernel can stage") {
		onGPU, err = gpu.Map(context.Background(), source, machine.H100, options...)
	}
	switch {
	case err == nil:
		requireIdentical(t, source, onGPU, sizes...)
	case strings.Contains(err.Error(), "has no loop"), strings.Contains(err.Error(), "leaves nothing of a tile"):
		t.Skip(err)
	default:
		t.Fatalf("%v with %v\n%s", err, options, text)
	}
}

func TestRandomNestsKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		check(t, nesttest.Random(t), tinySizes(t), []string{"C"},
			loop.Args{"n": 0, "m": 2}, loop.Args{"n": 1, "m": 1}, loop.Args{"n": 5, "m": 0}, loop.Args{"n": nesttest.MaxSize, "m": 3}, loop.Args{"n": 6, "m": nesttest.MaxSize})
	})
}

// randomProduct returns a nest like a matrix product, with triangular bounds, transposed or shifted
// operands, and a sum that is kept in place or in a scalar.
func randomProduct(t *rapid.T) string {
	operand := func(array, a, b string) string {
		return array + strings.NewReplacer("a", a, "b", b).Replace(pick(t, "[a][b]", "[a][b]", "[b][a]", "[a + 1][b]", "[a][n + 9 - b]", "[a][a + b]", "[b][2 * a]"))
	}
	term := operand("A", "i", "k") + " * " + operand(pick(t, "B", "B", "A", "C"), "k", "j") + pick(t, "", "", " + "+operand("A", "i", "k"), " * k")
	k := pick(t, "k = 0; k < m; k++", "k = 0; k < m; k++", "k = i + 1; k < m; k++", "k = 0; k <= j; k++", "k = m - 1; k >= 0; k--", "k = 1; k < m; k += 2", "k = 0; k < 3; k++")
	body := pick(t,
		"for (K) C[i][j] += T;",
		"C[i][j] *= 0.5f; for (K) C[i][j] -= T;",
		"float sum = 0; for (K) sum += T; C[j][i] = sum;",
		"C[i][j] = 1; for (K) { float product = T; if (k > 1) C[i][j] += product; }",
		"for (K) for (int l = 0; l < 2; l++) C[i][j] += T * B[i + l][j + l];")
	return fmt.Sprintf("void f(int n, int m, float A[30][30], float B[30][30], float C[30][30]) {\nint k;\nfor (int i = %s) for (int j = %s) {\n%s\n}\n}\n",
		pick(t, "0; i < n; i++", "2; i < n; i++"), pick(t, "0; j < n; j++", "0; j <= i; j++", "i; j < n; j++", "0; j < n; j += 2"),
		strings.NewReplacer("K", k, "T", term).Replace(body))
}

func TestRandomProductsKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		check(t, randomProduct(t), tinySizes(t), []string{"A"}, loop.Args{"n": 1, "m": 1}, loop.Args{"n": 4, "m": 0}, loop.Args{"n": 13, "m": 9})
	})
}

// randomStencil returns a time loop whose statements read other arrays nearby, over differing ranges.
func randomStencil(t *rapid.T) string {
	var body strings.Builder
	for range rapid.IntRange(1, 3).Draw(t, "stages") {
		arrays := rapid.Permutation([]string{"A", "B", "C"}).Draw(t, "arrays")
		near := func() string {
			return pick(t, arrays[1], arrays[2]) + "[i" + pick(t, "", "", " - 1", " + 1") + "][j" + pick(t, "", " - 1", " + 1", " + 2") + "]"
		}
		fmt.Fprintf(&body, "%s %s%s[i][j] = 0.5 * (%s + %s) - %s;\n",
			pick(t, "for (int i = 1; i < n - 1; i++)", "for (int i = 1; i < n - 1; i++)", "for (int i = 2; i < n - 2; i++)", "for (int i = 1; i < 2; i++)"),
			pick(t, "for (int j = 1; j < n - 2; j++) ", "for (int j = 3; j < n - 2; j++) ", "for (int j = 1; j < n - 2; j++) if (t % 2 == 0) ", "for (int j = 1; j < i - 1; j++) "),
			arrays[0], near(), near(), pick(t, arrays[0]+"[i][j]", "w[t]", "0.25"))
	}
	return "void f(int n, int m, double A[30][30], double B[30][30], double C[30][30], double w[30]) {\n" +
		pick(t, "", "for (int i = 0; i < n; i++) A[i][0] = i;\n") +
		"for (int t = " + pick(t, "0", "1") + "; t < m; t++) {\n" + body.String() + "}\n" +
		pick(t, "", "for (int i = 0; i < n; i++) B[i][i] += A[0][i];\n") + "}\n"
}

func TestRandomStencilsKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, steps := parse(t, randomStencil(t)), rapid.IntRange(2, 3).Draw(t, "steps")
		onGPU, err := gpu.Map(context.Background(), source, machine.H100, gpu.Block(16, 3), gpu.PerThread(1, 4), gpu.TimeTile(steps))
		if err != nil && (strings.Contains(err.Error(), "time steps") || strings.Contains(err.Error(), "TimeTile") || strings.Contains(err.Error(), "has no loop")) {
			t.Skip(err)
		}
		requireIdentical(t, source, must(onGPU, err)(t), loop.Args{"n": 4, "m": 1}, loop.Args{"n": 29, "m": 5})
	})
}

// randomRow returns a loop over rows that reduces each of them once or twice and may rewrite it. The
// numbers are small and whole, so that even sums of floats are the same in any order.
func randomRow(t *rapid.T) string {
	element := pick(t, "A[i][j]", "A[i][j]", "A[j][i]")
	each := func(body string) string {
		return "for (int j = " + pick(t, "0; j < m; j++", "0; j < m; j++", "1; j <= i; j++", "m - 1; j >= 0; j--", "0; j < m; j += 2") + ") " + body + "\n"
	}
	reduce := func(into string) string {
		return each(strings.NewReplacer("R", into, "E", element).Replace(pick(t,
			"R += E;", "R = R + E - j;", "R -= E * w[j];", "if (E > R) R = E;", "R = R < E ? R : E;", "if (E > 0) R += 1;",
			"{ B[i][j] = E * 2; R += B[i][j]; }", "{ int d = E - 1; R += d; }", "for (int l = 0; l < 2; l++) R += A[i + l][j];")))
	}
	sum := pick(t, "sum", "x[i]", "x[0]")
	body := pick(t, "", sum+" = 1;\n") + reduce(sum) + pick(t, "", "x[i + 30] = "+sum+";\n") +
		pick(t, "", reduce("other")) + pick(t, "", each("B[i][j] += "+element+" - "+sum+" + other;"), each(element+" -= "+sum+";"))
	return strings.ReplaceAll("void f(int n, int m, signed char A[40][40], T B[40][40], signed char w[40], T x[70]) {\n"+
		"for (int i = 0; i < 40; i++) for (int j = 0; j < 40; j++) B[i][j] = A[i][j];\nfor (int i = 0; i < 70; i++) x[i] = i;\n"+
		"for (int i = 0; i < n; i++) {\nT sum = 0, other = 2;\n"+body+"x[i + 60] = sum + other;\n}\n}\n", "T", pick(t, "double", "long"))
}

func TestRandomRowsKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, options := parse(t, randomRow(t)), []gpu.Option{gpu.Block(1<<rapid.IntRange(2, 6).Draw(t, "threads"), 1), gpu.PerThread(rapid.IntRange(1, 3).Draw(t, "each"), 1)}
		if rapid.Bool().Draw(t, "reassociate") {
			options = append(options, gpu.Reassociate())
		}
		requireIdentical(t, source, mapped(t, source, append(options, gpu.Devices(rapid.IntRange(1, 2).Draw(t, "devices")))...), loop.Args{"n": 1, "m": 0}, loop.Args{"n": 9, "m": 37})
	})
}

func TestRandomConvolutionsKeepResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := strings.NewReplacer(strings.Split(pick(t, "IN in[b][c][v][u] OUT out[b][o][y][x] W w[o][c][r][s]", "IN in[b][v][u][c] OUT out[b][y][x][o] W w[r][s][c][o]"), " ")...)
		source := parse(t, layout.Replace(`void f(int n, int m, float in[2][12][12][12], float w[8][8][4][4], float out[2][8][8][8]) {
for (int b = 0; b < 2; b++) for (int o = 0; o < m; o++) for (int y = 0; y < n; y++) for (int x = 0; x < n; x++) {
  float sum = `+pick(t, "0", "o", "OUT")+`;
  for (int c = 0; c < m; c++) for (int r = 0; r < `+pick(t, "1", "3")+`; r++) for (int s = 0; s < `+pick(t, "3", "4")+`; s++) {
    `+pick(t, "int v = y + r, u = x + s;", "int v = 2 * y + r, u = 2 * x + s;", "int v = y + r, u = x + s - 1; if (u >= 0 && u < n)")+` sum += IN * W;
  }
  OUT = `+pick(t, "sum", "sum > 0 ? sum : 0", "sum + OUT")+";\n}\n}\n"))
		size := func(name string) int { return 1 << rapid.IntRange(0, 2).Draw(t, name) }
		onGPU := mapped(t, source, gpu.Block(4*size("x"), size("y")), gpu.PerThread(size("each x"), size("each y")), gpu.Depth(4))
		requireIdentical(t, source, onGPU, loop.Args{"n": 4, "m": 4}, loop.Args{"n": 3, "m": 3})
	})
}
