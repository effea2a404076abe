package poly_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loopbook/internal/ir"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/guard"
)

// withModel calls check with the model of the last function of a source.
func withModel(t *testing.T, source string, check func(*poly.Model)) {
	t.Helper()
	p, err := loop.Parse(t.Context(), loop.C, "#include <assert.h>\n#include <stdlib.h>\n"+source)
	if err != nil {
		t.Fatal(err)
	}
	unit := tree.Of(p).Unit()
	if err := isl.Do(t.Context(), func(c *isl.Context) error {
		check(poly.Extract(c, unit, unit.Funcs[len(unit.Funcs)-1]))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

// The sets were worked out on paper.
func TestDomainsAndAccesses(t *testing.T) {
	for body, want := range map[string]string{
		"for (int i = n; i > 0; i -= 3) a[i - 1] = 0;":                                         "S0[i] -> a[i - 1] : 0 < i <= n and (n - i) mod 3 = 0",
		"for (int i = -4; i < n; i++) a[i / 2 + 2] = 0;":                                       "S0[i] -> a[floor(i/2) + 2] : 0 <= i < n; S0[i] -> a[2 - floor(-i/2)] : -4 <= i < 0 and i < n",
		"for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) a[(i + 1) * n - 1 - j] = 0;": "S0[i, j] -> a[i, n - 1 - j] : 0 <= j <= i < n",
		"for (int i = 0; i < n; i++) { if (i < 2) continue; a[i] = 0; }":                       "S0[i] -> a[i] : 2 <= i < n",
		"for (int i = 0; i < n; i++) if (a) a[i] = 0;":                                         "S0[i] -> a[i] : 0 <= i < n and a_ne > 0",
		"for (int i = 0; i < n; i++) rows[i][2] = 0;":                                          "S0[i] -> rows[i, 2] : 0 <= i < n",
		"const int k = 3; for (int i = 0; i < n; i += k) a[twice(i)] = 0;":                     "S0[i] -> a[2i] : 0 <= i < n and i mod 3 = 0",
	} {
		withModel(t, "int twice(int x) { return x + x; }\nvoid f(int n, float *a, float **rows) {"+body+"}", func(m *poly.Model) {
			if err := m.Empty(); err != nil {
				t.Fatal(err)
			}
			scop := m.Scops[0]
			got, wanted := scop.Stmts[0].Accesses[0].Relation, scop.Map("%s", want)
			if !got.IsSubset(wanted) || !wanted.IsSubset(got) {
				t.Errorf("%s\n\twrites %v", body, got)
			}
		})
	}
}

func TestWhatIsTestedAtRunTime(t *testing.T) {
	const nest = "for (int i = 0; i < n; i++) a[i] = b[i];"
	for source, want := range map[string]string{
		"void f(int n, float *a, float *b) {" + nest + "}":                                         "what is written of b, a overlaps nothing else",
		"void f(int n, float *restrict a, float *b) {" + nest + "}":                                "",
		"float a[9], b[9]; void f(int n) {" + nest + "}":                                           "",
		"float b[9]; void f(int n, float *a) {" + nest + "}":                                       "what is written of b, a overlaps nothing else",
		"const float b[9]; void f(int n, float *a) {" + nest + "}":                                 "",
		"void f(int n, float *b) { float *a = malloc(n);" + nest + "}":                             "",
		"void f(int n, float *restrict a) { float *b = a; b++;" + nest + "}":                       "what is written of b, a overlaps nothing else",
		"int n; void f(float *restrict b, float *a) {" + nest + "}":                                "what is written of a, n overlaps nothing else",
		"void f(int n, float *a) { for (int i = 0; i < n; i++) { assert(i < 40); a[i] = 0; }}":     "n <= 40",
		"void f(int n, float *a) { for (int i = 0; i < n; i++) { assert(i * n < 40); a[i] = 0; }}": "i * n < 40 throughout",
		"void f(int n, float *a) { for (unsigned char i = 0; i < n; i++) a[i] = 0; }":              "n <= 255",
	} {
		withModel(t, source, func(m *poly.Model) {
			var got []string
			for _, scop := range m.Scops {
				got = append(got, guard.Assumptions(scop)...)
			}
			if strings.Join(got, "; ") != want {
				t.Errorf("%s\n\tassumes %q, want %q", source, got, want)
			}
		})
	}
}

func TestWhatStaysInPlace(t *testing.T) {
	for body, want := range map[string]string{
		"for (int i = 0; i < n; i++) { assert(a[i] > 0); a[i] = 0; }":                                 "this assert must run before",
		"extern void (*g)(int, float *, float **); for (int i = 0; i < n; i++) a[i] = g == f;":        "could not name the function",
		"for (int i = 0; i < n; i++) if (a[i] > 0) rows[i][0] = 1;":                                   "it depends on data which rows",
		"for (int i = 0; i < n; i++) { rows[i] = a; rows[i][0] = 1; }":                                "is used as a value",
		"struct { volatile int v; } s; for (int i = 0; i < n; i++) a[i] = s.v;":                       "is volatile",
		"int i; for (i = 0; i < a[0]; i++) a[i] = 0; assert(i == n);":                                 "may be read after this loop",
		"\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = own;":                         "has its own own",
		"\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) {\n#pragma omp atomic\na[0] += i; }": "new code would lose it",
	} {
		withModel(t, "_Thread_local float own;\nvoid f(int n, float *a, float **rows) {"+body+"}", func(m *poly.Model) {
			if err := m.Empty(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\n\tgives %v, want %q", body, err, want)
			}
		})
	}
}

func TestTilesStayWhereTheirSizeMatters(t *testing.T) {
	const tiles = "for (int ii = 0; ii < n; ii += by) for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) { %s for (int i = ii; i < ii + by; i++) %s }"
	for body, want := range map[[2]string]bool{
		{"", "a[i] += a[-1];"}:        true,
		{"", "a[i] += a[i + 1];"}:     false,
		{"", "a[0] += i;"}:            false,
		{"a[-1] += 1;", "a[i] += 1;"}: false,
		{"", "a[i] += ii;"}:           false,
	} {
		withModel(t, "void f(int n, int by, float *a) {"+fmt.Sprintf(tiles, body[0], body[1])+"}", func(m *poly.Model) {
			if got := m.Scops[0].Form.Untiled != nil; got != want {
				t.Errorf("%s: the tiles are taken out: %v", body, got)
			}
		})
	}
}

func TestRegionsLieBetweenWhatCannotMove(t *testing.T) {
	const source = `void tick(void);
void f(int n, float *a) {
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int i = 0; i < n; i++) a[i]++;
  tick();
  if (n > 9) return;
  switch (n) { case 1: for (int i = 0; i < n; i++) a[i]--; }
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) { tick(); for (int k = 0; k < n; k++) a[k] = 1; }
}`
	withModel(t, source, func(m *poly.Model) {
		var got []string
		for _, scop := range m.Scops {
			got = append(got, fmt.Sprint(len(scop.Source), scop.Stmts[0].CounterNames(), scop.Enclosed))
		}
		if want := []string{"2 [i] false", "1 [i] false", "1 [k] true"}; !slices.Equal(got, want) {
			t.Errorf("the regions are %q, want %q", got, want)
		}
	})
}

func TestTheOriginalOrderIsLegalAndItsReverseIsNot(t *testing.T) {
	withModel(t, "void f(int n, float *a) { for (int i = 1; i < n; i++) a[i] += a[i - 1]; }", func(m *poly.Model) {
		s := m.Scops[0].Original()
		if s.Check() != nil || s.IsParallel(0, 0) || s.IsSearch(0, 0) {
			t.Error("a prefix sum runs in order, and is neither parallel nor a reduction")
		}
		if s.Nests[0].Loops[0].Value = poly.Name("i").Times(-1); s.Check() == nil {
			t.Error("a prefix sum may be reversed")
		}
	})
}

func TestSearches(t *testing.T) {
	for body, want := range map[string]bool{
		"if (a[i] > m) m = a[i];":                       true,
		"if (m > a[i]) { at = i; m = a[i]; }":           true,
		"if (a[i] >= m) { m = a[i]; at = i; } s += i;":  true,
		"if (a[i] > m) { m = a[i]; at = at + 1; }":      false,
		"if (a[i] > m) { m = a[i]; at = i; } a[i] = m;": false,
	} {
		withModel(t, "float f(int n, float *a) { float m = 0; int at = 0, s = 0; for (int i = 0; i < n; i++) {"+body+"} return m + at + s; }", func(m *poly.Model) {
			if got := m.Scops[0].Original().IsSearch(0, 0); got != want {
				t.Errorf("%s: got %v", body, got)
			}
		})
	}
}

func TestClauses(t *testing.T) {
	marks := ir.Marks{Clauses: "nowait, if (n > (m + 1)) reduction(+: s, h[:n])  schedule(dynamic, 4)"}
	if got := fmt.Sprint(poly.Clauses(marks.Clauses), poly.Reduced(marks)); got != "[nowait if(n > (m + 1)) reduction(+: s, h[:n]) schedule(dynamic, 4)] [s h]" {
		t.Errorf("got %s", got)
	}
}
