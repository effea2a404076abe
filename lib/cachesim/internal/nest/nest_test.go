package nest

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/lib/cachesim/internal/engine"
	public "loopbook/lib/loop"
)

var nests = flag.Int("nests", 120, "how many random nests to try")

func parse(t *testing.T, source string, arguments map[string]any) (*ir.Program, args.Values) {
	t.Helper()
	program, err := public.Parse(t.Context(), public.C, source)
	if err != nil {
		t.Fatal(err)
	}
	values, err := args.Bind((*ir.Program)(program), arguments, args.Options{AnyFloat: true})
	if err != nil {
		t.Fatal(err)
	}
	return (*ir.Program)(program), values
}

// A made access names its site by the source, as the two paths number sites differently.
type made struct {
	Addr  uint64
	Size  uint32
	Kind  engine.Kind
	Place ir.Pos
}

func accessesOf(t *testing.T, w *Workload) (all []made) {
	t.Helper()
	err := w.Stream(t.Context(), func(batch []engine.Access) {
		for _, a := range batch {
			all = append(all, made{a.Addr, a.Size, a.Kind, w.Sites[a.Site-engine.FirstSite].Place.Position()})
		}
	}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// checkAgainstEvaluator requires a static program to make the evaluator's accesses.
func checkAgainstEvaluator(t *testing.T, source string, args map[string]any, layout Layout) *Workload {
	t.Helper()
	p, values := parse(t, source, args)
	static, err := Prepare(t.Context(), p, values, layout)
	if err != nil || !static.Static() {
		t.Fatalf("%v, %v\n%s", err, static, source)
	}
	evaluated := newWorkload(p, values, layout)
	if err := evaluated.surveyByEvaluation(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := evaluated.place(); err != nil {
		t.Fatal(err)
	}
	want, got := accessesOf(t, evaluated), accessesOf(t, static)
	if !slices.Equal(want, got) || static.Accesses != uint64(len(want)) {
		t.Fatalf("%d accesses surveyed and %d made, want %d\n%s\n%.2000s", static.Accesses, len(got), len(want), source, cmp.Diff(want, got))
	}
	return static
}

func countsOf(t *testing.T, w *Workload, config engine.Config, plain bool, shardBits uint) (all []any, shortcuts Shortcuts) {
	t.Helper()
	sums := make([]engine.Counts, len(config.Caches))
	for index := range uint64(1) << shardBits {
		config.Shard = engine.Shard{Index: index, Bits: shardBits}
		h, err := engine.New(config)
		if err == nil {
			shortcuts, err = w.Simulate(t.Context(), h, Options{Plain: plain})
		}
		if err != nil || h.Finish(t.Context(), true) != nil {
			t.Fatal(err)
		}
		for depth := range sums {
			sums[depth].Add(h.Counts(depth))
		}
	}
	for _, c := range sums {
		all = append(all, [...]uint64{c.Reads, c.Writes, c.BytesFromNext, c.BytesToNext, c.Compulsory, c.Invalidations})
		for site := range engine.FirstSite + len(w.Sites) {
			all = append(all, c.MissesAt(site))
		}
	}
	return all, shortcuts
}

func TestShortcutsChangeNoCount(t *testing.T) {
	merged, forwarded, shifted := 0, 0, 0
	for seed := range uint64(*nests) {
		random := rand.New(rand.NewPCG(seed, 1))
		source := randomProgram(random)
		w := checkAgainstEvaluator(t, source, nil, randomLayout(random))
		for range 4 {
			config := engine.Config{Caches: randomCaches(random), Classify: random.IntN(3) == 0, Ceiling: engine.Portable}
			want, _ := countsOf(t, w, config, true, 0)
			config.Ceiling = pick(random, engine.Fastest, engine.Fastest, engine.Portable)
			if random.IntN(2) == 0 {
				config.Span = w.Span()
			}
			got, shortcuts := countsOf(t, w, config, false, uint(config.Shards(pick(random, 1, 1, 2, 4))/2))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("seed %d, %+v\n%s\n%s", seed, config, source, diff)
			}
			switch {
			case shortcuts.Forwarded > 0 && strings.Contains(source, "t < 7"):
				forwarded++
			case shortcuts.Forwarded > 0:
				shifted++
			case uint64(shortcuts.Work) < w.Accesses*3/4:
				merged++
			}
		}
	}
	t.Logf("%d runs merged, %d forwarded, %d forwarded without a time loop", merged, forwarded, shifted)
	if min(merged, forwarded, shifted) < *nests/10 {
		t.Error("too few runs took each shortcut for the test to mean much")
	}
}

func TestStaticForms(t *testing.T) {
	for name, source := range map[string]string{
		"calls and row pointers": `
			static double at(double *row, int j) { return row[j]; }
			static int clamp(int x, int n) { return x < 0 ? 0 : x >= n ? n - 1 : x; }
			static double sign(double x) { if (x < 0) return -1; return 1; }
			void f(int n, double *A, double *B) {
				for (int i = 0; i < n; i++) { double *row = A + i * n;
					for (int j = 0; j < n; j++) { int left = clamp(j - 2, n); B[i * n + j] = sign(at(row, left)) + *(row + clamp(j + 2, n)); } } }`,
		"structs and locals": `
			struct body { double x; float m[3]; }; double table[64];
			void f(int n, struct body b[n]) { double sums[n][2]; int i;
				for (i = 0; i < n; i++) { sums[i][0] = b[i].x; sums[i][1] = b[i].m[i % 3] * table[i & 7]; b[i] = b[0]; }
				b[i - 1].x = 0; }`,
		"continue, else and unsigned": `
			void f(unsigned n, int A[n]) {
				for (unsigned long i = 0; i + 1 < n; i++) { if (i == 3) continue; if (i < 7 || i > 12) A[i]++; else A[i + 1] = A[0]; } }`,
		"a minimum of loads": `
			void f(int n, int D[n][n]) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
				D[i][j] = D[i][j] < D[j][i] + 1 ? D[i][j] : D[j][i] + 1; }`,
		"a condition on data that decides no access": `
			void f(int n, double A[n]) { double most = 0; for (int i = 0; i < n; i++) { double x = A[i]; if (x > most) most = x; } A[0] = most; }`,
		"swapped and rotated buffers": `
			void f(int n, double A[n], double B[n], double C[2][n]) { double *from = A, *to = B, *old = C[1]; int side = 0;
				for (int t = 0; t < 7; t++) { for (int i = 1; i < n; i++) to[i] = from[i - 1]; double *was = from; from = to; to = was; }
				for (int t = 0; t < 8; t++) { to[t] = from[t] - old[t]; double *was = old; old = from; from = to; to = was; }
				for (int t = 0; t < 5; t++) { C[side][t] = 0; side = 1 - side; }
				from[side] = old[1]; }`,
		"pointers and counts that advance": `
			void f(int n, double A[n][n], double B[2 * n * n]) { double *p = A[0], *q = B + 2 * n * n; int i, j = 0, k = 0;
				for (i = 0; i < n; i++) { for (j = 0; j < n; j++) { B[k] = *p++; k += 2; } *--q = 1; }
				for (i = 0; i < n; i++) { double *row = A[i]; for (j = 0; j < i; j++) *row++ = 0; *row = 1; }
				for (i = 0; i < n - 30; i++) k++;
				*q = B[k - 1]; }`,
		"malloc": `
			#include <stdlib.h>
			void f(int n, double A[n]) { double *copy = malloc(n * sizeof *copy); for (int i = 0; i < n; i++) copy[i] = A[n - 1 - i]; free(copy); }`,
	} {
		t.Run(name, func(t *testing.T) { checkAgainstEvaluator(t, source, map[string]any{"n": 20}, Layout{}) })
	}
}

func TestWhatDependsOnDataIsEvaluated(t *testing.T) {
	for body, want := range map[string]uint64{
		"for (int i = 0; i < 8; i++) A[A[i]] = 1;":                             16,
		"for (int i = 0; i < 8; i++) if (A[i] == 0) A[i] = 1;":                 16,
		"for (int i = 1; i < 300; i *= 2) A[i] = 1;":                           9,
		"int k = 0; for (int i = 0; i < 8; i++) A[k += i] = 1;":                8,
		"int k = 0; for (int i = 0; i < 8; i++) A[k = k < 5 ? k + 1 : 0] = 1;": 8,
		"unsigned char k = 250; for (int i = 0; i < 8; i++) A[k++] = 1;":       8,
		"for (int i = 0; i < 8; i++) { if (i == 5) break; A[i] = 1; }":         5,
		"for (unsigned char i = 250; i > 3; i++) A[i] = 1;":                    6,
		"for (int i = 0; i < 8; i++) A[(unsigned char)(i - 4)] = 1;":           8,
		"for (int i = -2; i < 5u; i++) A[i + 2] = 1;":                          0,
		"int n = 2, *p = &n; *p = 5; while (n--) A[n] = 1;":                    6,
	} {
		p, values := parse(t, "void f(int A[300]) {"+body+"}", nil)
		w, err := Prepare(t.Context(), p, values, Layout{})
		if err != nil {
			t.Errorf("%s: %v", body, err)
		} else if got := uint64(len(accessesOf(t, w))); w.Static() || w.Accesses != want || got != want {
			t.Errorf("%s: static %v with %d and %d accesses, want %d evaluated", body, w.Static(), w.Accesses, got, want)
		}
	}
}

func TestSurveyRefuses(t *testing.T) {
	for body, want := range map[string]string{
		"for (int i = 0; i <= 300; i++) A[i] = 1;":                                        "A[i] reaches element 300 of A, which has 300 elements",
		"for (int i = 0; i < 300; i++) for (int j = 0; j <= i; j++) A[i - j - 1] = 1;":    "which starts at 0",
		"for (long i = 0; i < 1L << 40; i++) for (long j = 0; j < 1L << 40; j++) A[0]++;": "more than 2^54",
	} {
		p, values := parse(t, "void f(int A[300]) {"+body+"}", nil)
		if _, err := Prepare(context.Background(), p, values, Layout{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}
