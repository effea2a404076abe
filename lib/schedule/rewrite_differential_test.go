package schedule_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopbook/internal/testtool"
	"loopbook/lib/loop"
	"loopbook/lib/schedule"
)

var (
	firstSeed = flag.Uint64("differential.seed", 1, "the first seed of TestRewrittenFilesBehaveAsTheirSource")
	seedCount = flag.Uint64("differential.files", 1, "how many files it tries")
)

const filePrelude = `#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#define SIDE 72
#define AREA (SIDE * SIDE)
#define AT(i, j) ((i) * n + (j))
#ifndef GAIN
#define GAIN 3
#endif
typedef float real;
typedef enum { LOW = 1, HIGH = 2 } flags;

static void show(const char *name, int n, int call, const void *data, size_t bytes) {
  unsigned long long hash = 0, word;
  while (bytes >= 8) memcpy(&word, (const char *)data + (bytes -= 8), 8), hash = (hash ^ word ^ hash >> 31) * 1099511628211u;
  printf("%s, n = %d, call %d: %llx\n", name, n, call, hash);
}
`

// A layout is a way to pass a matrix. In its texts, @ is the matrix and $ the number of the function.
type layout struct{ global, param, setup, argument, element string }

var layouts = []layout{
	{param: "T *@", argument: "@", element: "@[(I) * n + J]"},
	{param: "T *@", argument: "@", element: "@[AT(I, J)]"},
	{param: "T *@", argument: "@", element: "*(@ + (I) * n + J)"},
	{param: "T @[][SIDE]", argument: "(void *)@", element: "@[I][J]"},
	{param: "T **@", setup: "T *@_rows[SIDE]; for (int i = 0; i < n; i++) @_rows[i] = @ + (n - 1 - i) * n;", argument: "@_rows", element: "@[I][J]"},
	{param: "matrix$ *@", setup: "matrix$ @_matrix = {n, @};", argument: "&@_matrix", element: "@->data[(I) * @->columns + J]"},
	{param: "matrix$ @", setup: "matrix$ @_matrix = {n, @};", argument: "@_matrix", element: "*cell$(@, I, J)"},
	{global: "T *@$;", setup: "@$ = @;", element: "@$[(I) * n + J]"},
	{element: "pool$.square[I][J]"},
}

// In a nest, FOR(i, from, to) is a loop and a(i, j) an element. Those with PARALLEL have an outer loop that is.
var nestTemplates = []string{
	"PARALLEL FOR(i, 0, n) FOR(j, 0, n) { /* turn it */ CHECK a(j, i) = b(i, j) * SCALE + BIAS; EXTRA }",
	"FOR(i, 0, n - 1) FOR(j, 1, n) { CHECK a(j, i) = b(j, i) - b(j - 1, i + 1) / 2; EXTRA }",
	"PARALLEL FOR(i, 0, n) FOR(j, 0, n) { T sum = BIAS; FOR(k, 0, n) sum += b(i, k) * c(j, k); a(i, j) = sum / 4096 / SCALE; }",
	"PARALLEL FOR(i, 0, n) FOR(j, 0, n) { CHECK FOR(k, 0, n) a(i, j) += b(i, k) * c(k, j) / 4096; // sum it\n }",
	"PARALLEL FOR(i, 0, n) FOR(j, 0, n) { if ((int)j - (int)i <= band) a(j, i) += SCALE; EXTRA }",
	"PARALLEL FOR(i, 0, n) FOR(j, 0, n) { T most = 0; FOR(k, 0, 3) if (k < n) if (b(k, i) > most) most = b(k, i); a(j, i) = most + BIAS; }",
	"FOR(i, 0, n) FOR(j, 0, i + 1) { if (j + 2 < i) continue; a(j, i) += c(i, j) / SCALE; }",
	"FOR(i, 0, n) { FOR(j, 0, n) c(0, j) = b(j, i) / SCALE; FOR(j, 0, n) { CHECK a(j, i) = c(0, n - 1 - j) + BIAS; } }",
	"FOR(i, 0, n) FOR(j, 0, i + 1) { FOR(k, 0, 2) c(0, k) = b(i, j) + k; if (b(j, i) > 5) c(0, 1) = SCALE; a(j, i) = c(0, 0) * c(0, 1); }",
	"FOR(k, 0, 3) { FOR(i, 1, n - 1) FOR(j, 1, n - 1) a(i, j) = (b(i - 1, j) + b(i, j + 1)) / 2; FOR(i, 1, n - 1) FOR(j, 1, n - 1) b(i, j) = a(i + 1, j) / 2 + a(i, j - 1) / SCALE; }",
}

var (
	loopMacro    = regexp.MustCompile(`FOR\((\w), ([^,]+), ([^)]+)\)`)
	elementMacro = regexp.MustCompile(`\b([abc])\(([^,]+), ([^)]+)\)`)
)

// randomFunction returns a function f<number> as people write them, and check<number>, which calls it
// at several sizes, with matrices that are apart, the same and shifted, and prints what it leaves.
func randomFunction(random *rand.Rand, number int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	nest, counter := pick(nestTemplates...), pick("int", "int", "long", "size_t", "unsigned")
	pragma := pick("", "", "\n#pragma omp parallel for\n", "\n#pragma omp parallel for schedule(dynamic, 3) if (n > 4) num_threads(2)\n")
	threaded := pragma != "" && strings.Contains(nest, "PARALLEL") // then calls that overlap would race
	declared, scale := "", pick("GAIN", "*by", "global$", "local$")
	if !threaded && random.IntN(2) == 0 {
		declared, counter = counter+" i, j, k;", ""
	} else if threaded && scale == "local$" {
		scale = "GAIN"
	}
	var globals, params, setup, arguments string
	elements := map[string]string{}
	for _, matrix := range []string{"a", "b", "c"} {
		l, named := layouts[random.IntN(len(layouts))], strings.NewReplacer("@", matrix)
		if threaded && l.global+l.param == "" {
			l = layouts[0]
		}
		globals, setup, elements[matrix] = globals+named.Replace(l.global), setup+named.Replace(l.setup), named.Replace(l.element)
		if l.param != "" {
			params, arguments = params+", "+named.Replace(l.param), arguments+", "+named.Replace(l.argument)
		}
	}
	nest = loopMacro.ReplaceAllString(nest, "for ("+counter+" $1 = $2; (long)$1 < $3; $1++)\n")
	nest = elementMacro.ReplaceAllStringFunc(nest, func(text string) string {
		parts := elementMacro.FindStringSubmatch(text)
		return strings.NewReplacer("I", parts[2], "J", parts[3]).Replace(elements[parts[1]])
	})
	nest = strings.NewReplacer(
		"PARALLEL", pragma, "SCALE", scale, "BIAS", pick("1", "(bias ? bias[j] : 2)", "HIGH"), "CHECK", pick("", "assert(j < SIDE);"),
		"EXTRA", pick("", "\n#ifdef MORE\n"+strings.NewReplacer("I", "j", "J", "i").Replace(elements["a"])+" += 1;\n#endif\n"),
	).Replace(nest)
	text := fmt.Sprintf(`
typedef struct { int columns; T *data; } matrix$;
static T *cell$(matrix$ m, int i, int j) { return m.data + i * m.columns + j; }
union { T flat[4 * AREA]; T square[SIDE][SIDE]; } pool$;
T global$ = 5; _Thread_local T local$ = 1; %s
void f$(int n, int band, const T *by, const T *bias%s) {
  %s assert(n >= 0);
  if (n == 2) { puts("two"); return; }
  %s
  %s
}
void check$(void) {
  static const int sizes[] = {0, 1, 2, 5, 37, SIDE - 1}, starts[][3] = {{3, 1, 2}, {0, 1, 2}, {1, 1, 2}, {1, 2, 1}};
  for (int call = 0; call < %d; call++)
    for (int size = 0; size < 6; size++) {
      int n = sizes[size], band = size %% 2 ? INT_MAX : call - 1;
      for (int i = 0; i < 4 * AREA; i++) pool$.flat[i] = (T)(i * 7 %% 11 + 1);
      T four = 4, *a = pool$.flat + starts[call][0] * AREA, *b = pool$.flat + starts[call][1] * AREA + call / 3, *c = pool$.flat + starts[call][2] * AREA;
      local$ = 3; %s
      f$(n, band, call == 1 && %s ? a + 1 : &four, call %% 2 ? 0 : c%s);
      show("f$", n, call, &pool$, sizeof pool$);
    }
}
`, globals, params, declared, nest, pick("", `if (band == 12345) puts("late");`), map[bool]int{true: 1, false: 4}[threaded], setup, "(T)0.5 > 0", arguments)
	text = regexp.MustCompile(`\bT\b`).ReplaceAllString(text, pick("float", "double", "real", "unsigned", "unsigned long long", "unsigned char", "flags"))
	return strings.ReplaceAll(text, "$", fmt.Sprint(number))
}

// handSteps run at every size, unlike most of what Auto chooses.
var handSteps = [][]schedule.Step{
	{schedule.Interchange("i", "j")}, {schedule.Tile(4, "i", "j")}, {schedule.Tile(8, "i", "j"), schedule.Parallel("it")},
	{schedule.UnrollJam(2, "i")}, {schedule.Split(3, "j"), schedule.Reverse("i")},
}

func TestRewrittenFilesBehaveAsTheirSource(t *testing.T) {
	const functions = 8
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			text, calls, names := filePrelude, "", []string{}
			for i := range functions {
				text, calls, names = text+randomFunction(random, i), calls+fmt.Sprintf("check%d(); ", i), append(names, fmt.Sprint("f", i))
			}
			text += "int main(void) { " + calls + "}\n"
			source, options := parse(t, text), []schedule.Option{schedule.Only(names...)}
			for _, name := range names[:functions*2/3] {
				f, err := source.Func(name)
				if err != nil {
					t.Fatal(err)
				}
				if p, err := schedule.Apply(t.Context(), f, handSteps[random.IntN(len(handSteps))]...); err == nil {
					options = append(options, schedule.Also(p))
				}
			}
			file, err := schedule.Rewrite(t.Context(), source, options...)
			if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			t.Log("\n" + strings.Join(file.Notes, "\n"))
			if len(file.Notes) < functions || !slices.ContainsFunc(file.Notes, func(note string) bool { return strings.Contains(note, "is scheduled") }) {
				t.Errorf("too little was done")
			}
			requireSameOutput(t, text, file.Text, "-O1", "-fopenmp", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
			requireSameOutput(t, text, file.Text, "-DMORE", "-DGAIN=7", "-DNDEBUG")
		})
	}
}

// output compiles a C file with gcc, or a C++ file with g++ if the flags start with -xc++, and runs it.
func output(t *testing.T, text string, flags ...string) (string, error) {
	t.Helper()
	dir, compiler := t.TempDir(), "gcc"
	if slices.Contains(flags, "-xc++") {
		compiler = "g++"
	}
	source, program := filepath.Join(dir, "file.c"), filepath.Join(dir, "program")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), testtool.Find(t, compiler), slices.Concat(flags, []string{"-ffp-contract=off", source, "-o", program, "-lm"})...)
	if messages, err := build.CombinedOutput(); err != nil {
		return string(messages), fmt.Errorf("it does not compile: %w", err)
	}
	run := exec.CommandContext(t.Context(), program)
	run.Env = append(os.Environ(), "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", "ASAN_OPTIONS=detect_leaks=0")
	printed, err := run.CombinedOutput()
	return string(printed), err
}

func requireSameOutput(t *testing.T, source, rewritten string, flags ...string) {
	t.Helper()
	want, err := output(t, source, flags...)
	if err != nil {
		t.Fatalf("the source fails with %v: %v\n%.2000s\n%s", flags, err, want, source)
	}
	got, err := output(t, rewritten, flags...)
	if err != nil || got != want {
		lines := slices.DeleteFunc(strings.Split(got, "\n"), func(line string) bool { return strings.Contains(want, line) })
		t.Fatalf("with %v: %v\n%.2000s\nin\n%s", flags, err, strings.Join(lines, "\n"), rewritten)
	}
}

func rewritten(t *testing.T, p *loop.Program, options ...schedule.Option) schedule.File {
	t.Helper()
	file, err := schedule.Rewrite(t.Context(), p, options...)
	if err != nil {
		t.Fatal(err)
	}
	return file
}
