package eval_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
	"loopbook/internal/cfront"
	"loopbook/internal/diag"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

type arguments = map[string]any

// prepare reads source, whose last function is the entry.
func prepare(t testing.TB, language ir.Language, source string, given arguments) (*ir.Program, args.Values) {
	t.Helper()
	unit, err := cfront.Read(t.Context(), cfront.Source{Language: language, File: "test", Text: source})
	if err != nil {
		t.Fatal(err)
	}
	for _, unread := range unit.Unread {
		t.Fatal(unread.Err)
	}
	p := ir.NewProgram(unit, unit.Funcs[len(unit.Funcs)-1])
	values, err := args.Bind(p, given, args.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p, values
}

func mustRun(t testing.TB, language ir.Language, source string, given arguments, options eval.Options) *eval.Result {
	t.Helper()
	p, values := prepare(t, language, source, given)
	result, err := eval.Run(t.Context(), p, values, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// nativeOutput returns what source prints when a C compiler has built it.
func nativeOutput(t *testing.T, source string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	build := exec.Command(testtool.Find(t, "gcc", "cc"), "-w", "-ffp-contract=off", "-fwrapv", "-fsigned-char", "-xc", "-", "-o", binary, "-lm")
	build.Stdin = strings.NewReader(source)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, err := exec.Command(binary).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestLanguageMatchesCompiler(t *testing.T) {
	source, err := os.ReadFile("testdata/language.c")
	if err != nil {
		t.Fatal(err)
	}
	got := mustRun(t, ir.C, string(source), nil, eval.Options{}).Output
	if diff := cmp.Diff(nativeOutput(t, string(source)), got); diff != "" {
		t.Errorf("(-compiler +evaluator):\n%s", diff)
	}
}

func TestAccessesComeInOrder(t *testing.T) {
	var got []string
	result := mustRun(t, ir.C, `struct pair { int a; double b; };
		int total;
		void f(int n, int *index, float A[n][n], struct pair *p) {
		  A[1][index[0]] += A[0][index[1]] * p[1].b;
		  p[0] = p[2];
		  total = 1;
		}`, arguments{"n": 4, "index": []int{3, 2}}, eval.Options{Access: func(a eval.Access) {
		got = append(got, fmt.Sprint(a.Node.Position().Line, " ", a.Array.Name, a.Offset, a.Size, a.Write))
	}})
	want := []string{"4 index4 4 false", "4 A8 4 false", "4 p24 8 false", "4 index0 4 false", "4 A28 4 false", "4 A28 4 true",
		"5 p32 16 false", "5 p0 16 true"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]int64{"A": 1, "p": 1}, result.Stores); diff != "" {
		t.Error(diff)
	}
	if n := result.Args.Named("p").Len(); n != 3 {
		t.Errorf("p has grown to %d elements, want 3", n)
	}
}

func TestParallelLoopsAreAnnounced(t *testing.T) {
	var got []eval.LoopEvent
	mustRun(t, ir.C, "void f(int *a) {\n#pragma omp parallel for\nfor (int i = 0; i < 2; i++) for (int j = 0; j < 2; j++) a[i] = j; }", nil,
		eval.Options{Parallel: func(_ *ir.Loop, event eval.LoopEvent) { got = append(got, event) }})
	if diff := cmp.Diff([]eval.LoopEvent{eval.EnterLoop, eval.NextIteration, eval.NextIteration, eval.LeaveLoop}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for body, want := range map[string]string{
		"a[4] = 1;":                              "write of element 4 of a, which has 4 elements",
		"n = p[-1];":                             "read of element -1 of p, which starts at 0",
		"p[1L << 38] = 1;":                       "may reach 1 GiB",
		"int local[2]; local[n + 2] = 0;":        "element 2 of local",
		"n = 1 / n;":                             "division by zero",
		"n = 1UL % n;":                           "division by zero",
		"f(n, a, p);":                            "Does the recursion of f end?",
		"p = 0; *p = 1;":                         "null",
		"p = malloc(4); free(p); *p = 1;":        "write of p after it was freed",
		"p = malloc(4); free(p); free(p);":       "freed twice",
		"free(a);":                               "did not come from malloc",
		"p = malloc(1L << 50);":                  "cannot allocate",
		"int v[n - 1]; v[0] = 0;":                "cannot allocate -4 bytes",
		"missing(n);":                            "missing has no body",
		"exit(3);":                               "exit(3)",
		"for (int i = 0; i < 9; i += n) a[0]++;": "never ends",
		"while (a[0] == 0) n++;":                 "never ends",
		"for (;;) for (int i = 0; i < 5; i++) a[0] = i;": "never ends",
		"while (a[0] < 9) a[1]++;":                       "does not seem to end",
	} {
		p, values := prepare(t, ir.C, "#include <stdlib.h>\nvoid missing(int);\nvoid f(int n, int a[4], int *p) {\n"+body+"\n}", arguments{"n": 0})
		_, err := eval.Run(t.Context(), p, values, eval.Options{MaxIterations: 1e6})
		var fault *diag.Error
		if !errors.As(err, &fault) || fault.Line != 4 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 4", body, err, want)
		}
	}
}

func TestLongLoopsAreNotCalledEndless(t *testing.T) {
	result := mustRun(t, ir.C, `int step(int *p) { return ++*p; }
		int f(int *a) {
		  int x = 0, y = 0, z = 0, late = 0;
		  while (a[0] < 9000) a[0]++;
		  while (step(a + 1) < 9000) {}
		  while (!late) { late = y > 9000 ? 1 : z; y = x; x++; }
		  for (int i = 0; i < 9000; i++) for (int j = 0; j < 2; j++) z++;
		  return a[0] + a[1] + x + z;
		}`, nil, eval.Options{})
	if got, want := result.Return.Int(), int64(9000+9000+9003+18000); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestInterrupt(t *testing.T) {
	for _, source := range []string{
		"void f(long *a) { while (a[0] >= 0) a[0]++; }",
		"int g(int n) { return n ? g(n - 1) + g(n - 1) : 0; } int f(void) { return g(60); }",
	} {
		p, values := prepare(t, ir.C, source, nil)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if _, err := eval.Run(ctx, p, values, eval.Options{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", source, err)
		}
		cancel()
	}
}

func BenchmarkMatrixProduct(b *testing.B) {
	const n = 128
	p, values := prepare(b, ir.C, `void gemm(int n, double A[n][n], double B[n][n], double C[n][n]) {
		for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j]; }`, arguments{"n": n})
	for b.Loop() {
		if _, err := eval.Run(b.Context(), p, values, eval.Options{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(4*n*n*n*float64(b.N)/1e6/b.Elapsed().Seconds(), "Maccesses/s")
}
