package cachesim_test

import (
	"regexp"
	"strings"
	"testing"

	"loopbook/internal/args"
	"loopbook/lib/cachesim"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

func simulate(t *testing.T, source string, given loop.Args, options ...cachesim.Option) (*cachesim.Result, error) {
	t.Helper()
	p, err := loop.Parse(t.Context(), loop.C, source)
	if err != nil {
		t.Fatal(err)
	}
	return cachesim.Run(t.Context(), machine.Zen4, given, p, options...)
}

// Each refusal's own advice is then taken.
func TestWhatDecidesAddressesIsAskedFor(t *testing.T) {
	for source, want := range map[string]string{
		"int N; float G[1000]; void f(int n) { for (int i = 0; i < N; i++) G[i] = 1; }":                                             "N has no value, and it decides the bounds",
		"int N = 0; float G[99]; void set(void) { N = 99; } void f(int n) { for (int i = 0; i < N; i++) G[i] = 1; }":                "N has no value",
		"void f(int n, int *bytes, char G[99]) { memset(G, 0, *bytes); }":                                                           "bytes has no value, and it decides the bounds",
		"int N; float G[1000]; void f(int n) { int i = 0; while (i < N) G[i++] = 1; }":                                              "N has no value",
		"void f(int n, int at[n], float x[n]) { for (int i = 0; i < n; i++) x[at[i]] = 1; }":                                        "at has no data, and it decides the address",
		"int at[99]; void f(int n, float *x) { for (int i = 0; i < n; i++) { int k = at[i] + 1; x[k] = 1; } }":                      "at has no data",
		"void f(int n, float *x, int *h) { for (int i = 0; i < n; i++) h[(int)(x[i] * 8)]++; }":                                     "x has no data",
		"void f(int n, int *at, float *x) { for (int i = 0; i < n; i++) for (int k = at[i]; k < at[i+1]; k++) x[k]++; }":            "at has no data",
		"struct m { int w, h; float *v; }; void f(int n, struct m *m) { for (int i = 0; i < m->h; i++) m->v[i*m->w]++; }":           "m.w has no value",
		"struct p { float m; int c; }; void f(int n, struct p *p, float *x) { for (int i = 0; i < n; i++) x[p[i].c]++; }":           "p.c has no data",
		"int get(int *a, int i) { return a[i]; } void f(int n, int **a, int *x) { for (int i = 0; i < n; i++) x[get(a[i], i)]++; }": "a has no data",
	} {
		_, err := simulate(t, source, loop.Args{"n": 50})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
			continue
		}
		flags := []string{"n=50"}
		_, advice, _ := strings.Cut(err.Error(), "} or ")
		for _, flag := range regexp.MustCompile(`--arg (\S+[^ .])`).FindAllStringSubmatch(advice, -1) {
			flags = append(flags, flag[1])
		}
		given, err := args.ParseFlags(flags)
		if err != nil {
			t.Fatal(err)
		}
		if r, err := simulate(t, source, given); err != nil || r.Accesses == 0 {
			t.Errorf("%s with %v: %v", source, flags, err)
		}
	}
}

func TestOtherDataIsNotAskedFor(t *testing.T) {
	for source, note := range map[string]string{
		"void f(int n, int *at, float *x) { for (int i = 0; i < n; i++) at[i] = n - i; for (int i = 0; i < n; i++) x[at[i]]++; }":               "",
		"int most(int a, int b) { return a > b ? a : b; } void f(int n, int *x) { for (int i = 0; i < most(n, 1); i++) x[i] = most(x[i], 0); }": "",
		"int N = 9; float G[99]; void f(int n) { for (int i = 0; i < N; i++) G[i] = 1; }":                                                       "",
		"void f(int n, int *at, float *x) { for (int i = 0; i < n; i++) x[n < 0 ? at[i] : i]++; }":                                              "",
		"void f(int n, float *x, float *y) { for (int i = 0; i < n; i++) if (x[i] > 0) y[i] = 1; }":                                             "taken as zeros: x (line 1)",
	} {
		r, err := simulate(t, source, loop.Args{"n": 50})
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, note) || note == "" && strings.Contains(notes, "zeros") {
			t.Errorf("%s: the notes are %q", source, notes)
		}
	}
}

func TestFieldsAndRowsMissAsPlainArraysDo(t *testing.T) {
	const walk = "{ for (int j = 0; j < N; j++) for (int i = 0; i < N; i++) AT *= 2; }"
	const grid = "typedef struct { int n; float *cells; } grid; float *at(grid g, int i, int j) { return g.cells + i * g.n + j; }"
	form := func(head, n, at string) string { return head + strings.NewReplacer("N", n, "AT", at).Replace(walk) }
	plain, err := simulate(t, form("void f(int n, float a[n][n])", "n", "a[i][j]"), loop.Args{"n": 128})
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		source, array string
		given         loop.Args
	}{
		{form(grid+"void f(grid g)", "g.n", "g.cells[i * g.n + j]"), "g.cells", loop.Args{"g.n": 128}},
		{form(grid+"void f(grid *g)", "g->n", "g->cells[i * g->n + j]"), "g.cells", loop.Args{"g.n": 128}},
		{form(grid+"void f(grid *g)", "g->n", "*at(*g, i, j)"), "g.cells", loop.Args{"g.n": 128}},
		{form(grid+"grid g; void f(void)", "g.n", "*at(g, i, j)"), "g.cells", loop.Args{"g.n": 128}},
		{form("int n; float *a; void f(void)", "n", "a[i * n + j]"), "a", loop.Args{"n": 128}},
		{form("void f(int n, float **a)", "n", "a[i][j]"), "a", loop.Args{"n": 128}},
	} {
		// A switch is more than the loop compiler takes, so the same accesses come from the evaluator.
		evaluated := strings.Replace(test.source, "{ for (int j", "{ switch (0) {} for (int j", 1)
		var accesses []int64
		for i, source := range []string{test.source, evaluated} {
			r, err := simulate(t, source, test.given)
			if err != nil {
				t.Fatalf("%s: %v", source, err)
			}
			misses := int64(-1)
			for _, array := range r.Arrays {
				if array.Name == test.array {
					misses = array.Misses[0]
				}
			}
			if accesses = append(accesses, r.Accesses); misses != plain.Levels[0].Misses() || len(r.Notes) != i {
				t.Errorf("%s: %d misses against %d, with the notes %q", source, misses, plain.Levels[0].Misses(), r.Notes)
			}
		}
		if accesses[0] != accesses[1] {
			t.Errorf("%s: compiled and evaluated, it makes %v accesses", test.source, accesses)
		}
	}
}

func TestDataOfTheWrongWidthIsNoticed(t *testing.T) {
	wide := args.File{Data: make([]byte, 8*50)}
	const body = "{ for (int i = 0; i < n; i++) x[at[i]]++; }"
	if _, err := simulate(t, "void f(int n, int at[n], float *x)"+body, loop.Args{"n": 50, "at": wide}); err == nil || !strings.Contains(err.Error(), "100 elements") {
		t.Errorf("got %v", err)
	}
	if r, err := simulate(t, "void f(int n, int *at, float *x)"+body, loop.Args{"n": 50, "at": wide}); err != nil || !strings.Contains(r.String(), "only half") {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestTracesThatCouldMisleadAreRefused(t *testing.T) {
	for trace, want := range map[string]string{
		"address,op\n0x1000,R\n#N/A,W\n0x2000,W\n":          `line 3: column "address" holds #N/A`,
		"address;op\n# \"note\n0x1000;R\n#DIV/0!;W\n":       "line 4",
		"op,address\nR,0x10\nW,#REF!\n":                     "a spreadsheet's error",
		"0x10\n#VALUE!\n":                                   "a spreadsheet's error",
		"0x2000D5C0 READ 30\n0x1FF96FC0 WRITE 160\n":        "may be a cycle",
		"0x2000D5C0 READ 16\n0x1FF96FC0 WRITE 4096\n":       "line 2",
		"address,op\n#### notes, in a list\n0x1000,R\n#x\n": "",
	} {
		_, err := cachesim.RunReader(t.Context(), machine.Zen4, strings.NewReader(trace))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", trace, err, want)
		}
	}
}

func TestTestsOfPointersAndSizesNeedNoEvaluation(t *testing.T) {
	for _, test := range []struct {
		condition string
		bias      any
		accesses  int64
	}{
		{"bias != NULL", loop.Zeros(50), 100}, {"bias != NULL", loop.Null(), 50},
		{"!(0 == bias)", loop.Zeros(50), 100}, {"bias", loop.Null(), 50},
		{"bias == x", loop.Zeros(50), 50}, {"x + i < x + 10", loop.Zeros(50), 60},
		{"(double)n * n >= 2500.0", loop.Zeros(50), 100}, {"(double)n * i > 2000.0", loop.Zeros(50), 59},
	} {
		source := "#include <stddef.h>\nvoid f(int n, float *x, float *bias) { for (int i = 0; i < n; i++) x[i] = " + test.condition + " ? bias[i] : 0; }"
		r, err := simulate(t, source, loop.Args{"n": 50, "bias": test.bias})
		if err != nil || r.Accesses != test.accesses || strings.Contains(strings.Join(r.Notes, " "), "evaluated") {
			t.Errorf("%s with %v: %+v, %v", test.condition, test.bias, r, err)
		}
	}
}
