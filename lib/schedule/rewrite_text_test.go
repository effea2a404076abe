package schedule_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

const transposing = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) B[j][i] += A[j] * i;\n"

func interchanged(t *testing.T, p *loop.Program, function string) *loop.Program {
	t.Helper()
	f, err := p.Func(function)
	if err == nil {
		f, err = schedule.Apply(t.Context(), f, schedule.Interchange("i", "j"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRewriteKeepsTheAuthorsOpenMP(t *testing.T) {
	for _, nest := range []string{
		"#pragma omp for\n" + transposing, "# pragma omp single\n" + transposing, `_Pragma("omp for")` + transposing, "#pragma acc kernels\n" + transposing,
		"#pragma omp parallel for collapse(2) schedule(dynamic)\nfor (int i = 0; i < n; i++) for (int j = 0; j < n; j++) B[i][j] *= 2;",
		"#pragma omp parallel for\nfor (int i = 0; i < n; i++) { double s = 0; for (int j = 0; j < n; j++) s += B[i][j]; A[P[i]] = s; }",
		"for (int i = 0; i < n; i++) { double s = 0;\n#pragma omp simd reduction(+ : s)\nfor (int j = 0; j < n; j++) s += B[i][j] * A[j]; P[i] = s; }",
		"for (int i = 0; i < 5; i++) for (int j = 0; j < 5; j++) B[i][j] *= 2;",
	} {
		if file := rewritten(t, parse(t, function(nest))); file.Text != function(nest) || len(file.Notes) > 2 {
			t.Errorf("%s\nbecomes\n%s\n%q", nest, file.Text, file.Notes)
		}
	}
	text := rewritten(t, interchanged(t, parse(t, function("#pragma omp parallel for num_threads(m) if (n > 9) default(shared)\n"+transposing)), "f")).Text
	if !strings.Contains(strings.Join(strings.Fields(text), " "), "#pragma omp parallel for num_threads(m) if(n > 9) for (int j") {
		t.Errorf("the clauses are lost in\n%s", text)
	}
	_, err := schedule.Apply(t.Context(), parse(t, function("#pragma omp parallel for\nfor (int i = 0; i < n; i++) A[P[i]] = i;")), schedule.Split(4, "i"))
	requireMentions(t, err, "source:4:", "omp parallel for would be lost")
}

func TestRewriteSaysOneThingOfEachFunction(t *testing.T) {
	file := rewritten(t, parse(t, `#include <stdio.h>
void flip(int n, float a[n][n], float b[n][n]) {
  if (puts("start") < 0) return;
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j][i] = a[j][i];
}
int plain(int n) { return n; }
void print(int n, float a[n][n]) {
  for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++)
    printf("%f ", a[i][j]); puts(""); }
}
void unread(int n) { for (int i = 0; i < n; i++) mystery[i] = 0; }
void fine(float a[4]) { for (int i = 0; i < 4; i++) a[i] = 0; }`))
	want := []string{"source:2: flip is scheduled with ", "source:9: print is left as it is: printf may", "source:11: unread is left as it is: mystery", "source:12: fine is left as it is: no other order"}
	for i, note := range file.Notes {
		if len(file.Notes) != len(want) || !strings.HasPrefix(note, want[i]) || strings.Contains(note, "\n") {
			t.Fatalf("the notes are %q", file.Notes)
		}
	}
	if again := rewritten(t, parse(t, file.Text)); again.Text != file.Text || !strings.Contains(again.Notes[0], "an earlier run") {
		t.Errorf("a second run says %q", again.Notes)
	}
}

func TestRewriteWritesTheStepsThatWereMadeByHand(t *testing.T) {
	source := parse(t, corner+gemm+smooth)
	f, _ := source.Func("gemm")
	tiled, err := schedule.Apply(t.Context(), f, schedule.Tile(8, "i", "j"))
	if err != nil {
		t.Fatal(err)
	}
	file := rewritten(t, tiled, schedule.Only("gemm"))
	if !strings.Contains(file.Text, `Tile(8, "i", "j") */`) || !strings.HasPrefix(file.Text, corner) || !strings.HasSuffix(file.Text, smooth) || len(file.Notes) != 1 {
		t.Errorf("got %q and\n%s", file.Notes, file.Text)
	}
	path := filepath.Join(t.TempDir(), "f.c")
	if err := os.WriteFile(path, []byte("old\r\n"), 0o600); err != nil || file.Save(path) != nil {
		t.Fatal("it was not saved")
	}
	if saved, _ := os.ReadFile(path); string(saved) != strings.ReplaceAll(file.Text, "\n", "\r\n") {
		t.Errorf("saved %q", saved)
	}
	sized, err := schedule.Apply(t.Context(), f, schedule.TileBy("side", "i", "j"))
	if err != nil {
		t.Fatal(err)
	}
	for want, option := range map[string]schedule.Option{
		"no function gem with loops": schedule.Only("gemm", "gem"), "not among the functions": schedule.Only("smooth"), "given twice": schedule.Also(tiled),
		"no steps": schedule.Also(source), "same text": schedule.Also(parse(t, gemm)), "called q": schedule.Measure(loop.Compiler{}, loop.Args{"q": 1}),
	} {
		_, err := schedule.Rewrite(t.Context(), tiled, option)
		requireMentions(t, err, want)
	}
	_, err = schedule.Rewrite(t.Context(), sized)
	requireMentions(t, err, "gained a parameter")
}

func TestRewriteKeepsSpellingAndComments(t *testing.T) {
	text := rewritten(t, interchanged(t, parse(t, `typedef float real;
void f(int n, real *restrict a, const long long *restrict b) {
  real t;
  for (int i = 0; i < 9; i++)
    for (int j = 0; j < 9; j++) {
      /* widen */
      long long wide = b[j * 9 + i];
      t = wide; // narrow
      a[j * 9 + i] = t;
    }
}`), "f")).Text
	for _, want := range []string{"/* widen */ long long wide = b[", "// narrow real t = wide;", "sizeof(real) == 4"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

// Each file is scheduled without a flag, and then compiled with and without it. It must print what its
// source prints, or else refuse to compile.
func TestRewriteDecidesNoMacroForGood(t *testing.T) {
	for _, test := range []struct {
		flag, before, inside, after string
		refused                     bool
	}{
		{flag: "-funsigned-char", before: "char c = -1;", inside: "double d = c; A[j][i] = (d + (int)c);"},
		{flag: "-O1", inside: "\n#if __OPTIMIZE__ + 0 > 0\nA[j][i] = 1;\n#elif __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__\nA[j][i] = 2;\n#endif\nA[j][i]++;"},
		{flag: "-DWIDE", before: "#ifdef WIDE\nenum { K = 9 };\n#else\nenum { K = 2 };\n#endif", inside: "A[j][i] = K;"},
		{flag: "-DDEBUG", inside: "A[j][i] = 1;", after: "\n#ifdef DEBUG\nA[0][0] = i;\n#endif\n"},
		{flag: "-DLOG", before: "#ifdef LOG\n#define SEEN(x) A[0][1] += x\n#else\n#define SEEN(x)\n#endif", inside: "A[j][i] = 1; SEEN(i);", refused: true},
		{flag: "-DREAL=double", before: "#ifndef REAL\n#define REAL float\n#endif\ntypedef REAL real;", inside: "real x = 0.1; A[j][i] = x;", refused: true},
		{flag: "-Ddouble=float", inside: "A[j][i] = 1;", refused: true},
		{flag: "-DSTEP=2", before: "#ifndef STEP\n#define STEP 1\n#endif\nstatic int next(int x) { return x + STEP; }", inside: "A[next(j)][i] = j;"},
		{flag: "-fopenmp", before: "#define n (n - 1)\n#define safe 0", inside: "A[j][i] = 1;"},
	} {
		t.Run(test.flag, func(t *testing.T) {
			source := "#include <stdio.h>\ndouble A[9][9];\nint n = 5;\n" + test.before + "\nvoid f(void) {\n  int i, j;\n" +
				"#ifdef _OPENMP\n#pragma omp parallel for private(j)\n#endif\n"[:map[bool]int{true: 58}[test.flag == "-fopenmp"]] +
				"  for (i = 0; i < n; i++) for (j = 0; j < n; j++) {" + test.inside + "}" + test.after +
				"\n}\nint main(void) { f(); for (int i = 0; i < 81; i++) printf(\"%a\\n\", A[i / 9][i % 9]); }\n"
			text := rewritten(t, interchanged(t, parse(t, source), "f"), schedule.Only("f")).Text
			requireSameOutput(t, source, text, "-Werror", "-Wall")
			if !test.refused {
				requireSameOutput(t, source, text, test.flag)
			} else if messages, err := output(t, text, test.flag); err == nil || !strings.Contains(messages, "a macro has changed") {
				t.Errorf("got %v: %s\n%s", err, messages, text)
			}
		})
	}
}

func TestRewrittenCPlusPlusIsStillThatFile(t *testing.T) {
	const source = `#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>
namespace config { int shift = 1; }
struct Shape { int rows, columns; };
class Matrix : public Shape {
  std::vector<double> cells;
 public:
  Matrix(int r, int c) : Shape{r, c}, cells(r * c, 1.5) {}
  double &operator()(int i, int j) { return cells[i * columns + j]; }
  double operator()(int i, int j) const { return cells[i * columns + j]; }
  void scale(double by) {
    for (int i = 0; i < columns; i++) for (int j = 0; j < rows; j++) (*this)(j, i) *= by + i;
  }
};
void flip(const Matrix &in, Matrix &out) {
  for (int i = 0; i < in.rows; i++) for (int j = 0; j < in.columns; j++) out(j, i) = std::max(in(i, j), std::sqrt(in(i, j) + config::shift));
}
void nested(std::vector<std::vector<float>> &a, const std::vector<float> &b, const int &n) {
  for (int i = 0; i < n; i++) for (std::size_t j = 0; j < a.size(); j++) { auto &row = a[j]; row[i] += std::exp(b[j]) * i; }
}
int main() {
  Matrix a(5, 7), b(7, 5), none(0, 0);
  std::vector<std::vector<float>> v(4, std::vector<float>(3, 2));
  a.scale(2), flip(a, b), flip(none, none), nested(v, {1, 2, 3, 4}, 3);
  std::printf("%a %a %a\n", a(2, 3), b(6, 1), v[3][2]);
}
`
	p, err := loop.Parse(t.Context(), loop.CPP, source)
	if err != nil {
		t.Fatal(err)
	}
	file := rewritten(t, interchanged(t, p, "flip"), schedule.Also(interchanged(t, p, "nested"), interchanged(t, p, "Matrix::scale")))
	requireSameOutput(t, source, file.Text, "-xc++", "-Wall", "-Werror", "-D_GLIBCXX_ASSERTIONS")
}

func TestRewrittenLooseNestIsC(t *testing.T) {
	file := rewritten(t, interchanged(t, parse(t, "DO i = 0, n DO j = 0, n B[j, i] = B[j, i] + A[i, j] + j END DO END DO\n"), "nest"))
	const plain = "for (i = 0; i <= n; i++) for (j = 0; j <= n; j++) B[j][i] += A[i][j] + j;\n"
	within := func(text string) string {
		return "#include <stdio.h>\nint main(void) { static double B[12][20], (*A)[20] = B + 4; int i, j, n = 5;\n" + text + `printf("%a", B[4][4] + B[3][4]); }`
	}
	requireSameOutput(t, within(plain), within(file.Text))
}

func TestRewrittenBareNestAssertsItsTypes(t *testing.T) {
	const nest = "for (i = 0; i < n; i++) for (j = 0; j < n; j++) B[j][i] += A[i][j] + j;\n"
	file := rewritten(t, interchanged(t, parse(t, nest), "nest"))
	if !strings.Contains(file.Notes[len(file.Notes)-1], "read with these declarations") {
		t.Errorf("the notes are %q", file.Notes)
	}
	within := func(element, text string) string {
		return "#include <stdio.h>\nint main(void) { static " + element + " B[9][20], (*A)[20] = B + 4; int i, j, n = 5;\n" + text + `printf("%a", B[4][4] + B[3][4]); }`
	}
	requireSameOutput(t, within("double", nest), within("double", file.Text))
	if messages, err := output(t, within("float", file.Text)); err == nil || !strings.Contains(messages, "or a type") {
		t.Errorf("got %v: %s", err, messages)
	}
}

func TestRewriteLeavesTextThatIsReadTwice(t *testing.T) {
	const text = `#ifndef T
#define T float
#define NAME single
#include "both.c"
#undef T
#undef NAME
#define T double
#define NAME twice
#endif
void NAME(int n, T *a, T *b) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j * n + i] = b[j * n + i]; }
`
	path := filepath.Join(t.TempDir(), "both.c")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := loop.ReadFile(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	if file := rewritten(t, p); file.Text != text || !strings.Contains(file.Notes[0], "serves another function too") {
		t.Errorf("%q\n%s", file.Notes, file.Text)
	}
}

func TestRewriteKeepsWhatAFileAsksOfItsEnvironment(t *testing.T) {
	const nest = "void f(int n, double *a) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j * n + i] = sqrt(a[j * n + i]); }\n"
	for rest, want := range map[string]string{
		"":                                   "Threads",
		"void g(void) { errno = 0; }":        "When\n",
		"void g(void) { fesetround(1024); }": "When\n",
		"int g(void) { return fetestexcept(1); }": "watches floating-point exceptions",
	} {
		notes := rewritten(t, parse(t, "#include <errno.h>\n#include <fenv.h>\n#include <math.h>\n"+nest+rest)).Notes
		if !strings.Contains(notes[0]+"\n", want) {
			t.Errorf("with %q: %s", rest, notes[0])
		}
	}
	text := "#include <math.h>\n#include <stdio.h>\n" + nest + `int main(void) { printf("%d", __LINE__); }`
	requireSameOutput(t, text, rewritten(t, parse(t, text)).Text, "-Wall", "-Wextra", "-Wconversion", "-Werror")
}

func TestRewriteLeavesWhatTheTreeHasOtherwise(t *testing.T) {
	const loops = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) "
	for function, want := range map[string]string{
		"void f(int n, std::vector<float> &v, float *a) { auto at = v.begin(); " + loops + "a[j * n + i] = *at++; }":       "an iterator",
		"using It = std::vector<float>::iterator; void f(int n, It at, float *a) { " + loops + "a[j * n + i] = *at++; }":   "an iterator",
		"void f(int n, std::complex<float> *a, std::complex<float> by) { " + loops + "a[j * n + i] = a[j * n + i] / by; }": "objects of a class",
	} {
		text := "#include <complex>\n#include <vector>\n" + function
		p, err := loop.Parse(t.Context(), loop.CPP, text)
		if err != nil {
			t.Fatal(err)
		}
		if file := rewritten(t, p); file.Text != text || !strings.Contains(file.Notes[0], want) {
			t.Errorf("%s\n%q", function, file.Notes)
		}
	}
}

func TestRewriteNeedsNoHeaderThatTheSourceLacks(t *testing.T) {
	const text = `void f(int n, float *a) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j * n + i] = j ? __builtin_fabsf(a[j * n + i]) + __builtin_abs(i - j) : __builtin_inff();
}
int main(void) { static float a[10000]; f(100, a); return a[101] != 0; }`
	requireSameOutput(t, text, rewritten(t, interchanged(t, parse(t, text), "f")).Text, "-Werror=implicit-function-declaration")
}
