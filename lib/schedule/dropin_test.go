package schedule_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"loopbook/internal/ir"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

// Each nest runs over i and then j, and is written as an application would write it. Its calls are in a
// function that the evaluator runs. The first must take the new code, and others have arrays that overlap.
var applicationNests = map[string]struct{ declarations, body, calls string }{
	"in place": {
		"void f(int n, const double *in, double *out)",
		"for (int i = 0; i < n - 1; i++) for (int j = 1; j < n; j++) out[j * n + i] = in[j * n + i] - in[(j - 1) * n + i + 1];",
		"f(9, X, Y); f(9, X, X); f(5, Y + 3, Y); f(5, Y, Y + 24); f(0, 0, 0);",
	},
	"scalar behind a pointer": {
		"void f(int n, double A[n][n], const double *pivot)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[j][i] /= *pivot;",
		"f(6, (void *)X, Y); f(6, (void *)X, X + 7);",
	},
	"global scalar and bound": {
		"int N; double scale; void f(int *A, double *B)",
		"for (int i = 0; i < N; i++) for (int j = 0; j < 1; j++) { A[i + j] = 0; B[i + j] += scale + 1; }",
		"N = 5; f(P, X); N = 3; f(&N, Y); X[99] = N; N = 1; f(P, &scale); X[98] = scale;",
	},
	"rows that overrun": {
		"void f(int n, double A[][4])",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) A[i][j] = A[i][j] / 2 + i;",
		"f(4, (void *)X); f(7, (void *)Y);",
	},
	"fields": {
		"typedef struct { int n; double *cells, by, sum; } grid; void f(grid *g, grid h)",
		"for (int i = 0; i < g->n; i++) for (int j = 0; j < h.n; j++) g->cells[j * g->n + i] += h.by * h.cells[i * h.n + j];",
		"grid a = {7, X}, b = {5, Y, 3}; f(&a, b); f(&b, b); a.cells = 0; a.n = 0; f(&a, b);",
	},
	"a struct that is not followed": {
		"typedef struct { double *cells; } grid; void f(int n, grid *g)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) g->cells[j * n + i] *= 2;",
		"grid a = {X}; f(6, &a); f(0, 0);",
	},
	"arrays in a struct": {
		"struct { double a[8][8], b[8][8]; } s; void f(int n)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) s.a[j][i] += s.b[i][j] + j;",
		"f(8); X[0] = s.a[3][2];",
	},
	"an array of structs": {
		"typedef struct { double x, v; } body; void f(int n, body *b)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[i].v += b[j].x - b[i].x;",
		"f(9, (body *)X);",
	},
	"row pointers": {
		"void f(int n, double **a, double **b)",
		"for (int i = 0; i < n; i++) { double *row = a[i]; for (int j = 0; j <= i; j++) row[j] = row[j] / 2 + b[j][i]; }",
		"double *a[9], *b[9]; for (int i = 0; i < 9; i++) a[i] = X + 9 * (i * 4 % 9), b[i] = Y + 9 * i; f(9, a, b); f(9, a, a); " +
			"for (int i = 0; i < 9; i++) a[i] = X + i; f(9, a, b); f(0, 0, 0);",
	},
	"planes of rows": {
		"typedef struct { double *at; } row; void f(int n, row **a)",
		"for (int i = 0; i < n; i += 2) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) a[i][j].at[k] += i - j;",
		"row r[9]; row *a[3] = {r, 0, r + 3}; for (int i = 0; i < 9; i++) r[i].at = X + 3 * i; f(3, a); a[2] = r + 1; f(3, a);",
	},
	"pointers into arrays": {
		"void f(int n, double *in, double *out)",
		"int i, j, at; double *row; for (i = 0; i < n; i++) { row = out + i * n; for (j = 0; j < n; j++) { at = j * n + i; row[j] += in[at]; } }",
		"f(7, X, Y); f(7, X, X);",
	},
	"null test": {
		"void f(int n, double *a, double *shift, double by)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { a[j * n + i] += shift ? shift[j] : 1; if (by != 0) a[j * n + i] *= by; }",
		"f(7, X, Y, 0); f(7, X, 0, 2); f(7, X, X, 1);",
	},
	"helpers": {
		"typedef struct { int w, h; double *data; } image;\n" +
			"static double get(image m, int x, int y) { if (x < 0) x = 0; if (y >= m.h) return 0; return m.data[y * m.w + x]; }\n" +
			"static void set(image m, int x, int y, double v) { if (x >= m.w) return; m.data[y * m.w + x] = v; }\nvoid f(image a, image b)",
		"for (int i = 0; i < a.w; i++) for (int j = 0; j < a.h; j++) set(b, i, j, get(a, i - 1, j + 1));",
		"image a = {7, 6, X}, b = {5, 6, Y}; f(a, b); f(a, a);",
	},
	"strides at run time": {
		"void f(int n, int stride, int pad, const double *in, double *out)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { int y = j * stride - pad; if (y < 0) continue; out[j * n + i] += in[y * n + i]; }",
		"f(5, 2, 1, X, Y); f(5, 2, 1, X, X + 20); f(5, -1, -5, X, X);",
	},
	"subscripts from data": {
		"void f(int n, const int *pick, const double *in, double *out)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { int at = pick[j]; out[j * n + i] += in[at + i]; }",
		"for (int i = 0; i < 9; i++) P[i] = i * 7 % 11 - 3; f(6, P, X + 3, Y); f(6, P, X + 40, X + 3);",
	},
	"matrices inside arrays": {
		"void f(int n, int b, int at, double *in, double *out)",
		"for (int i = 1; i < n; i++) for (int j = 0; j < n; j++) { double *row = out + b * n * n + i * n; row[j] = row[j - n] + in[at + j * n + i] - in[j * n + i]; }",
		"f(4, 2, 30, X, Y); f(4, 1, 14, X, X); f(0, 9, 9, 0, 0);",
	},
	"strides that are not multiples": {
		"void f(int n, int row, int plane, double *u)",
		"for (int k = 0; k < 3; k++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) u[k * plane + j * row + i] = u[k * plane + j * row + i] / 2 + i - j;",
		"f(4, 5, 25, X); f(4, 5, 22, X); f(4, 5, 10, Y); f(4, 0, 0, Y); f(3, 20, 4, Y);",
	},
	"scratch array": {
		"void f(int n, double *a)",
		"double t[2]; for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { t[0] = a[j * n + i]; t[1] = j; a[j * n + i] = t[0] * t[1]; }",
		"f(7, X);",
	},
	"the caller's scratch array": {
		"void f(int n, int m, double *a, double *t)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { for (int k = 0; k < m; k++) t[k] = a[j * n + i] * k + i; " +
			"if (a[j * n + i] > 0.5) t[1] = j; for (int k = 0; k < m; k++) a[j * n + i] += t[m - 1 - k]; }",
		"f(6, 3, X, Y); f(6, 3, X, X + 20); f(0, 3, X, Y + 5);",
	},
	"scratch arrays of any size": {
		"#include <stdlib.h>\n#include <string.h>\nvoid f(int n, int m, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { double t[m], *u = calloc(m, sizeof *u); u[j % 2] = a[j * n + i]; " +
			"memcpy(t, u, m * sizeof(double)); a[j * n + i] = t[0] - t[m - 1]; free(u); }",
		"f(6, 2, X); f(5, 3, Y);",
	},
	"globals as counters and temporaries": {
		"int i, j; double t; void f(int n, double *a, int *p)",
		"for (i = 0; i < n; i++) for (j = 0; j < n; j++) { t = a[j * n + i] + *p; a[j * n + i] = t * t; }",
		"f(6, X, P); Y[0] = t + 10 * i + j; f(3, X, &j); f(0, X, P); Y[1] = t + 10 * i + j; f(1, &t, P); Y[2] = t;",
	},
	"walking pointers": {
		"double *f(unsigned n, int gap, const double *in, double *out)",
		"unsigned i = n; do { const double *p = in++; for (double *j = out + n; j != out; p += n) *--j += *p; out += n + gap; } while (--i); return out;",
		"*f(6, 1, X, Y) += 1; *f(6, -2, X, Y) += 1; *f(5, 0, X, X) += 1;",
	},
	"steps at run time": {
		"void f(int n, int by, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j <= n - by; j += by) for (int k = 0; k < by; k++) a[i * n + j + k] += i * j;",
		"f(8, 2, X); f(8, 3, Y); f(2, 5, Y);",
	},
	"windows that overlap": {
		"void f(int n, int hop, const double *in, double *out)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) out[j * n + i] += in[i * hop + j];",
		"f(8, 2, X, Y); f(4, 9, X, X + 29); f(4, -2, X + 9, X);",
	},
	"planes without rows": {
		"void f(int n, int h, int w, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < h * w; j++) a[i * h * w + j] += i - j;",
		"f(4, 3, 2, X); f(4, -3, -2, X); f(0, 3, 0, X);",
	},
	"buffers that are swapped first": {
		"double *f(int steps, int n, double *a, double *b)",
		"for (int t = 0; t < steps; t++) { double *old = a; a = b; b = old; " +
			"for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) b[j * n + i] = a[j * n + i - 1] + t; } return a;",
		"f(3, 6, X, Y)[1]++; f(0, 6, X, Y)[0]++; f(4, 6, X, Y)[2]++;",
	},
	"three buffers in a struct": {
		"typedef struct { double *old, *now, *next; } grid; double *f(int steps, int n, grid *g, grid *h)",
		"for (int t = 0; t < steps; t++) { for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) g->next[j * n + i] = g->now[j * n + i - 1] - g->old[j * n + i] + h->now[0]; " +
			"double *spare = g->old; g->old = g->now; g->now = g->next; g->next = spare; } return g->now;",
		"grid g = {X, X + 30, X + 60}, h = {0, Y}; f(4, 5, &g, &h)[1]++; f(5, 5, &g, &h)[0]++; f(3, 5, &g, &h)[2]++; f(4, 5, &g, &g)[3]++;",
	},
	"a helper that exchanges two numbers": {
		"static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }\nvoid f(int n, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { int x = i, y = j; swap(&x, &y); a[j * n + i] += x - 2 * y; }",
		"f(7, X);",
	},
	"interleaved channels": {
		"void f(int h, int w, int n, double *rgb)",
		"for (int i = 0; i < h; i++) for (int j = 0; j < n; j++) for (int c = 0; c < 3; c++) rgb[(i * w + j) * 3 + c] += rgb[(i * w + j) * 3] * i + j;",
		"f(4, 6, 5, X); f(4, 3, 5, Y);",
	},
	"tiles of any size": {
		"void f(int n, int by, double *a, double *c)",
		"for (int ii = 0; ii < n; ii += by) for (int kk = 0; kk < n; kk += by) for (int i = ii; i < ii + by && i < n; i++) for (int j = 0; j < n; j++) " +
			"for (int k = kk; k < kk + by; k++) c[i * n + j] += a[i * n + k] * a[k * n + j];",
		"f(6, 3, X, Y); f(6, 4, X, Y); f(6, 2, X, X);",
	},
	"a sum that is cleared after its use": {
		"void f(int n, double *a)",
		"for (int i = 0; i < n; i++) { double s = 0; for (int j = 0; j < n; j++) { for (int k = 0; k < 3; k++) s += k * j; a[j * n + i] += s; s = 0; } }",
		"f(7, X);",
	},
	"a padded convolution with a stride": {
		"void f(int n, int by, double *in, double *out)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int r = 0; r < 3; r++) for (int q = 0; q < 3; q++) { int y = i * by + r - 1, x = j * by + q - 1; " +
			"if (y >= 0 && y < 6 && x >= 0 && x < n) out[i * n + j] += in[y * n + x] * in[r * 3 + q]; }",
		"f(6, 1, X, Y); f(4, 2, X, Y); f(4, 1, X, X);",
	},
	"an assert on a flattened subscript": {
		"#include <assert.h>\nvoid f(int n, unsigned long size, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { assert(j * n + i < size); a[j * n + i] += i; }",
		"f(7, 49, X); f(0, 0, X);",
	},
	"a break on the counters": {
		"void f(int n, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { int left = i - j; if (left < 0) break; a[j * n + i] += left; }",
		"f(7, X);",
	},
	"a pitch in bytes, and a choice of pointers": {
		"void f(int n, int pitch, void *in, double *a, double *b)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) (b ? b : a)[j * n + i] += ((double *)((char *)in + j * pitch))[i];",
		"f(6, 56, X, Y, 0); f(6, 0, X, 0, Y + 9); f(6, 48, X, 0, X + 1); f(1, 3, X, Y, 0);",
	},
	"initial values": {
		"void f(int n, double *a)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { double sums[2][9] = {0}; const int by[3] = {i, 2}; sums[1][j] = by[j % 3]; a[j * n + i] += sums[1][i] + by[0]; }",
		"f(7, X);",
	},
	"cells that are numbered": {
		"void f(int c, int h, int w, double *a)",
		"for (int j = 0; j < 2; j++) for (int i = 0; i < c * h * w; i++) a[j * c * h * w + i] += i % w + 10 * (i / w % h) + 100 * (i / (h * w));",
		"f(2, 3, 4, X); f(2, -3, -4, Y); f(0, 0, 0, Y);",
	},
	"indices that take turns": {
		"int f(int steps, int n, double u[][5][5])",
		"int now = 0, a = 1, b = 2; for (int t = 0; t < steps; t++) { for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) " +
			"u[now ^ 1][j][i] = u[now][j][i - 1] + u[3][a][!now]; now = 1 - now; int c = a; a = b; b = c; } return now + 10 * a;",
		"Y[0] = f(3, 5, (void *)X); Y[1] = f(4, 5, (void *)X); Y[2] = f(0, 5, 0);",
	},
	"arg-max": {
		"void f(int n, double *a, int *best)",
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { double m = 0; int at = -1; " +
			"for (int k = 0; k < 3; k++) if (a[j + i + k] > m) { m = a[j + i + k]; at = k; } best[j * n + i] = at; }",
		"f(7, X, P); for (int i = 0; i < 49; i++) Y[i] = P[i];",
	},
	"swapped buffers": {
		"double *f(int steps, int n, double *a, double *b)",
		"for (int t = 1; t <= steps; t++) { for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) b[j * n + i] = a[j * n + i - 1] + t; " +
			"double *old = a; a = b; b = old; } return a;",
		"f(3, 6, X, Y)[1]++; f(0, 6, X, Y)[0]++; f(4, 6, X, Y)[2]++; f(3, 6, X, X + 2)[3]++;",
	},
}

func TestApplicationNestsAreModelledAndGuarded(t *testing.T) {
	for name, nest := range applicationNests {
		t.Run(name, func(t *testing.T) {
			source := parse(t, nest.declarations+" {\n"+nest.body+"\n}")
			p, err := schedule.Apply(t.Context(), source, schedule.Interchange("i", "j"))
			if err != nil {
				t.Fatal(err)
			}
			// Printing turns typedefs into tags, so the calls see the types under both names.
			caller := func(function *loop.Program, calls string) *loop.Program {
				text := function.String()
				for _, name := range []string{"grid", "body", "row", "image"} {
					if strings.Contains(text, "struct "+name+" ") {
						text += fmt.Sprintf("typedef struct %[1]s %[1]s;\n", name)
					}
				}
				return parse(t, text+"void calls(double X[100], double Y[100], int P[100]) {\n"+calls+"\n}")
			}
			requireSameResults(t, caller(source, nest.calls), caller(p, nest.calls), loop.Args{})
			first := firstCall.FindString(nest.calls)
			requireSameResults(t, caller(source, first), caller(withoutFallback(p), first), loop.Args{})
		})
	}
}

var firstCall = regexp.MustCompile(`^.*?\bf\([^;]*;`)

// withoutFallback returns a scheduled program that does nothing where its tests fail.
func withoutFallback(p *loop.Program) *loop.Program {
	entry := *tree.Of(p).Entry()
	entry.Body = ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if test, ok := s.(*ir.If); ok && test.Line == 0 && test.Else != nil && test.Else.Stmts[0].Position().Line > 0 && !ir.Contains(test.Else, func(n ir.Node) bool {
			_, isBlock := n.(*ir.Block)
			return isBlock && n != test.Else && n.Position().Line == 0
		}) {
			test.Else = nil
		}
		return s
	}}.OnBlock(entry.Body)
	return tree.Program(tree.Of(p).Transformed(&entry, nil))
}

// shown returns a program as a cell shows it.
func shown(p *loop.Program) string {
	untested, _ := tree.Of(p).WithoutTests()
	return tree.Program(untested).String()
}
