package cfront_test

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

const transpose = "void flip(int n, float a[n][n], float b[n][n]) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j][i] = sqrtf(a[i][j]); }\n"

func TestWhatAFunctionDoesNotReachCannotStopIt(t *testing.T) {
	want := printedWhole(t, ir.C, transpose)
	preprocessed := run(t, "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <pthread.h>\n", testtool.Find(t, "gcc"), "-E", "-O2", "-xc", "-")
	for _, before := range []string{
		"#include <absent.h>\n#include \"../gone/too.h\"\nabsent_t g(absent_t *);\nstatic absent_t table[LATER] = {X};\nstruct s { absent_t x; };\n",
		"DECLARE_SOMETHING(a, b)\nAPI void g(void) ATTRIBUTE;\nlong double _Complex z;\n",
		"#if 0\nit's \"off\n#error never\n#endif\n",
		preprocessed,
	} {
		unit := read(t, cfront.Source{File: "f.c", Text: before + transpose})
		if unit.Func("flip") == nil {
			t.Errorf("%.200s\nhides flip: %v", before, unit.Unread)
		} else if diff := cmp.Diff(want, ir.Print(unit, ir.C, unit.Func("flip")).Text); diff != "" {
			t.Errorf("%.200s:\n%s", before, diff)
		}
	}
}

func TestBareNestsGetTheDeclarationsThatTheyNeed(t *testing.T) {
	for text, want := range map[[2]string]string{
		{"for (r = 0; r < rows; r++) for (c = 0; c < cols; c++) out[c][r] = in[r][c];"}:                    "int rows; int cols; double out[cols][rows]; double in[rows][cols];",
		{"#pragma scop\nfor (i = 1; i <= n; i++) a[i + 1] = s * a[i - 1];\n#pragma endscop"}:               "int n; double s; double a[n + 2];",
		{"for (int i = 0; i < n; i++) for (int j = 0; j < min(i, m); j++) sum += x[i * m + j];"}:           "int n; int m; double sum; double x[m * n];",
		{"for (i = n - 1; i >= 0; i--) y[i] = x[index[i]];"}:                                               "int n; int x_size; double y[n]; double x[x_size]; int index[n];",
		{"float a[M][N], s;\nfor (int j = 0; j < M; ++j) for (int i = 0; i < N; ++i) a[j][i] *= s;"}:       "float s; int M; int N; float a[M][N];",
		{"for (i = 0; i < n; i++) for (j = 0; j < n; j++) a[i, j] = b[i];", "float a[n][2 * n], long n"}:   "long n; float a[n][2 * n]; double b[n];",
		{"for (i = 0; i < g->n; i++) p[i].x += g->step * g->force[p[i].cell];"}:                            "struct g_fields { int n; double step; double *force; }; struct g_fields *g; struct p_fields { double x; int cell; }; int p_size; struct p_fields p[p_size];",
		{"for (i = 0; i < n; i++) { a[i] = (b[i] >> 1) & mask; c[i] |= 1; }"}:                              "int n; int mask; double a[n]; int b[n]; int c[n];",
		{"constant n;\nDO i = 1, n do j = n, 2, -1 a[i, j] = b[j] c[i] = 0 END DO enddo"}:                  "int n; double a[n + 1][n + 1]; double b[n + 1]; double c[n + 1];",
		{"enum { K = 2 };\nfor (i = 0; i < n; i++) { a[i] = K } for (i = 0; i < n; i++) b[i] = a[i]"}:      "int n; double a[n]; double b[n];",
		{"#define N 8\nfor (i = 0; i < N; i++) a[i] = M_PI;\nfor (i = 0; i < m; i++) a[i] += sqrt(a[0]);"}: "int m; double a[max(8, m)];",
	} {
		unit := read(t, cfront.Source{File: "f.c", Text: text[0], Declarations: text[1]})
		if _, err := unit.Find(cfront.BareName); err != nil || unit.Assumed != want {
			t.Errorf("%s\ngot  %s %v\nwant %s", text[0], unit.Assumed, err, want)
		}
	}
}

func TestLooseNestsMeanWhatTheirCDoes(t *testing.T) {
	for loose, plain := range map[string]string{
		"DO i = 1, 2 * n, 2 a[i] = 1 s = s + a[i] END DO s = 2":                   "for (i = 1; i <= 2 * n; i += 2) { a[i] = 1; s = s + a[i]; } s = 2;",
		"do i = n - 1, 0, -1\n a[i] = i;\nend do":                                 "for (i = n - 1; i >= 0; i += -1) { a[i] = i; }",
		"for (i = 0; i < n; i++) a[i] = 4 for (j = 0; j < n; j++) b[j] = (int) x": "for (i = 0; i < n; i++) a[i] = 4; for (j = 0; j < n; j++) b[j] = (int) x;",
	} {
		if diff := cmp.Diff(printedWhole(t, ir.C, plain), printedWhole(t, ir.C, loose)); diff != "" {
			t.Errorf("%s:\n%s", loose, diff)
		}
	}
	for _, doubtful := range []string{
		"DO i = 1, n n = n - 1 END DO", "DO i = 1, n i++; END DO", "DO i = 1, n, m a[i] = 0 END DO", "DO i = 1, n a(i) = 0 END DO",
		"DO i = 1, n DO j = 1, n a[i] = j END DO", "for (i = 0; i < n; i++) a[i] = 2 b[i];",
	} {
		if refusal(cfront.Source{File: "f.c", Text: doubtful}) == nil {
			t.Errorf("%s is read", doubtful)
		}
	}
}

func TestRegionsGetTheNamesThatTheyLack(t *testing.T) {
	const region = "\n#pragma scop\nfor (i = 0; i < N; i++) y[i] = s * x[i + 1];\n#pragma endscop\n}"
	for head, want := range map[[2]string]string{
		{"#include \"decls.h\"\nint f(void) { int i; start();"}: "int N; double s; double y[N]; double x[N + 1];",
		{"float s, y[9];\nvoid f(int N) {"}:                     "double x[N + 1];",
		{"void f(float *y) { float s = 2;", "float x[2 * N]"}:   "int N; float x[2 * N];",
		{"void f(int i, int N, float s, float *x, float *y) {"}: "",
	} {
		unit := read(t, cfront.Source{File: "f.c", Text: head[0] + region, Declarations: head[1]})
		if _, err := unit.Find("f"); err != nil || unit.Assumed != want {
			t.Errorf("%s\ngot  %s %v\nwant %s", head[0], unit.Assumed, err, want)
		}
	}
}

func TestAccessorsBecomeSubscripts(t *testing.T) {
	unit := read(t, cfront.Source{CPlusPlus: true, File: "f.cpp", Text: `#include <vector>
class M { float *p; int n; public: float &operator()(int i, int j) { return p[i * n + j]; } int size() const { return n; } };
void f(M &m, const std::vector<std::vector<float>> &v, std::array<int, 4> a, int i) {
  m(i, m.size() - 1) = v[i][std::min(i, 3)];
  for (int &x : a) x++;
}`})
	text := ir.Print(unit, ir.C, unit.Func("f")).Text
	for _, want := range []string{"m->p[i * m->n + (m->n - 1)] = v->__data[i].__data[min(3, i)];", "a.__elements[index]++;"} {
		if !strings.Contains(strings.NewReplacer("(unsigned long)", "", "[0].", "->").Replace(text), want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
	if field := unit.Func("f").Params[0].Type.Elem.Fields[1]; !field.Private || field.Getter != "size()" {
		t.Errorf("the field is %+v", field)
	}
}

func TestVolatileFieldsStayVolatile(t *testing.T) {
	unit := read(t, cfront.Source{File: "f.c", Text: "struct s { volatile int stop[2]; int n; };\nint f(struct s *c) { return c->stop[1] + c->n; }"})
	accesses := ir.Accesses(unit.Func("f").Body.Stmts[0].(*ir.Return).Value)
	if !ir.IsVolatile(accesses[0].Place) || ir.IsVolatile(accesses[1].Place) {
		t.Error("only stop is volatile")
	}
	if text := printed(unit); !strings.Contains(text, "volatile int stop[2];") {
		t.Error(text)
	}
}

func TestNodesKnowTheirText(t *testing.T) {
	unit := read(t, cfront.Source{File: "f.c", Text: `#define N (2 * 4)
#define AT(i) a[i]
#define EACH(i) for (int i = 0; i < N; i++)
typedef float real;
void f(real *a) {
  static const real scale = 2;
#pragma omp simd
  EACH(i) AT(i) += (a[N - 1] /* last */ * scale);
#pragma omp barrier
}`})
	var texts []string
	ir.Inspect(unit.Func("f").Body.Stmts[1], func(n ir.Node) bool {
		if text, ok := unit.TextOf(n); ok {
			texts = append(texts, text)
		}
		return true
	})
	update := "AT(i) += (a[N - 1] /* last */ * scale)"
	want := []string{"EACH(i) " + update + ";", update + ";", update + ";", update, "(a[N - 1] /* last */ * scale)", "a[N - 1]", "a", "N - 1", "scale", "AT(i)"}
	if diff := cmp.Diff(want, texts); diff != "" {
		t.Error(diff)
	}
	if got := unit.TypeTexts[unit.Func("f").Body.Stmts[0].(*ir.Decl).Var]; got != "real" {
		t.Errorf("the type is spelt %q", got)
	}
	if p := unit.Pragmas; len(p) != 2 || p[0].Before != unit.Func("f").Body.Stmts[1] || p[1].Text != "omp barrier" || p[1].Before != nil {
		t.Errorf("the pragmas are %+v", p)
	}
}

func TestFoldersAndCompileCommands(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"src/a b.cu", "src/deep/c.cpp", "src/.git/d.c", "src/notes.txt"} {
		write(t, filepath.Join(folder, name), "")
	}
	write(t, filepath.Join(folder, "build", "includes.rsp"), `-I"../with space"`)
	commands, _ := json.Marshal([]map[string]any{
		{"directory": filepath.Join(folder, "build"), "file": "../src/a b.cu", "command": `nvcc -DNAME="\"x y\"" --options-file includes.rsp -arch sm_80 ` +
			`-Xptxas -O1,--maxrregcount=40 --use_fast_math -O3 -Wall -o a.o -c "../src/a b.cu"`},
		{"directory": "..", "file": "src/deep/c.cpp", "arguments": []string{"hipcc", "-isystem", "/opt/x", "--novel", "src/deep/c.cpp"}},
		{"directory": ".", "file": "start.S", "command": "as start.S"},
	})
	database := filepath.Join(folder, "build", "compile_commands.json")
	write(t, database, "\ufeff"+string(commands))
	got, err := cfront.Sources([]string{filepath.Join(folder, "src"), database}, []string{"-DLAST"})
	if err != nil {
		t.Fatal(err)
	}
	kernel, other := filepath.Join(folder, "src", "a b.cu"), filepath.Join(folder, "src", "deep", "c.cpp")
	want := []cfront.Source{
		{Language: ir.CUDA, File: kernel, Defines: []string{"LAST"}},
		{CPlusPlus: true, File: other, Defines: []string{"LAST"}},
		{
			Language: ir.CUDA, File: kernel, Defines: []string{`NAME="x y"`, "LAST"}, IncludeDirs: []string{filepath.Join(folder, "with space")},
			Flags: ir.Flags{Arch: "sm_80", Optimize: "3", MaxRegisters: 40, FastMath: true},
		},
		{Language: ir.HIP, CPlusPlus: true, File: other, Defines: []string{"LAST"}, IncludeDirs: []string{"/opt/x"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	write(t, database, `{"file": 1}`)
	if _, err := cfront.Sources([]string{database}, nil); err == nil || !strings.Contains(err.Error(), "is not a list of compile commands") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRead shows that time grows with the functions, and little with what they do not reach.
func BenchmarkRead(b *testing.B) {
	for name, text := range map[string]func(i string) string{
		"functions":  func(i string) string { return strings.Replace(transpose, "flip", "flip"+i, 1) },
		"prototypes": func(i string) string { return "unknown_t g" + i + "(unknown_t *, int n);\n" },
	} {
		for _, count := range []int{1000, 10_000} {
			var file strings.Builder
			for i := range count {
				file.WriteString(text(strconv.Itoa(i)))
			}
			b.Run(name+"/"+strconv.Itoa(count), func(b *testing.B) {
				for b.Loop() {
					if _, err := cfront.Read(b.Context(), cfront.Source{File: "f.c", Text: file.String()}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestABareNestInCPlusPlusMayUseVectors(t *testing.T) {
	unit := read(t, cfront.Source{File: "f.cpp", CPlusPlus: true, Text: "for (size_t i = 0; i < a.size(); i++) for (size_t j = 0; j < a[i].size(); j++) a[i][j] *= s;"})
	if _, err := unit.Find(cfront.BareName); err != nil || unit.Assumed != "double s; std::vector<std::vector<double>> &a;" {
		t.Errorf("%s %v", unit.Assumed, err)
	}
	err := refusal(cfront.Source{File: "f.c", Text: "for (i = 0; i < n; i++) *p++ = a[i];"})
	if err == nil || !strings.Contains(err.Error(), "double p; double a[]; To change one") {
		t.Errorf("%v", err)
	}
}
