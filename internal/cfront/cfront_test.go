package cfront_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func read(t testing.TB, source cfront.Source) *ir.Unit {
	t.Helper()
	unit, err := cfront.Read(context.Background(), source)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range unit.Funcs {
		if err := ir.Verify(f); err != nil {
			t.Fatal(err)
		}
	}
	return unit
}

func sample(t testing.TB, name string) cfront.Source {
	t.Helper()
	source, err := cfront.Open(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	source.File = name
	return source
}

func printed(unit *ir.Unit) string { return ir.Print(unit, unit.Language, unit.Funcs...).Text }

// printedWhole reads text, all of which must be readable, and prints it.
func printedWhole(t testing.TB, language ir.Language, text string) string {
	t.Helper()
	unit := read(t, cfront.Source{Language: language, File: "source", Text: text})
	for _, unread := range unit.Unread {
		t.Fatal(unread.Err)
	}
	return printed(unit)
}

func run(t testing.TB, input, name string, args ...string) string {
	t.Helper()
	command := exec.Command(name, args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", name, err, output, input)
	}
	return string(output)
}

// outputOf returns what the C program text prints.
func outputOf(t testing.TB, text string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "a.exe")
	run(t, text, testtool.Find(t, "gcc"), "-w", "-fwrapv", "-ffp-contract=off", "-x", "c", "-", "-lm", "-o", binary)
	return run(t, "", binary)
}

func TestPrintedCComputesTheSame(t *testing.T) {
	source := sample(t, "features.c")
	if diff := cmp.Diff(outputOf(t, source.Text), outputOf(t, printedWhole(t, ir.C, source.Text))); diff != "" {
		t.Error(diff)
	}
}

func TestPrintedOpenCLCompiles(t *testing.T) {
	run(t, printedWhole(t, ir.OpenCL, sample(t, "features.cl").Text), testtool.Find(t, "clang-19", "clang"),
		"-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-fsyntax-only", "-")
}

func TestPrintingIsStable(t *testing.T) {
	for _, name := range []string{"features.c", "features.cl", "features.cu"} {
		t.Run(name, func(t *testing.T) {
			source := sample(t, name)
			once, golden := printed(read(t, source)), filepath.Join("testdata", name+".golden")
			if *update {
				write(t, golden, once)
			}
			if diff := cmp.Diff(sample(t, name+".golden").Text, once); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(once, printedWhole(t, source.Language, once)); diff != "" {
				t.Errorf("reading the printed text changed it:\n%s", diff)
			}
		})
	}
}

func TestCUDAFileKeepsItsReadableKernels(t *testing.T) {
	unit := read(t, sample(t, "features.cu"))
	if kernel := unit.Func("weigh"); kernel == nil || !kernel.Kernel || kernel.Line != 22 {
		t.Errorf("weigh is %+v, want a kernel on line 22", kernel)
	}
	var unread []string
	for _, f := range unit.Unread {
		unread = append(unread, f.Place()+" "+f.Name)
	}
	if diff := cmp.Diff([]string{"features.cu:19:39 generic"}, unread); diff != "" {
		t.Error(diff)
	}
}

func TestKernelWhoseHeadIsAMacro(t *testing.T) {
	unit := read(t, cfront.Source{Language: ir.CUDA, File: "k.cu", Text: `#define KERNEL(name) __global__ void name(float *a)
KERNEL(first) { a[0] = 1; }
KERNEL(second) { a[1] = 1; }`})
	if unit.Func("first") == nil || unit.Func("second") == nil {
		t.Errorf("%d functions were read, want both", len(unit.Funcs))
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestFlagsAndHeaders(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a folder 目录")
	write(t, filepath.Join(folder, "include", "scale.h"), "#pragma once\n#include \"scale.h\"\nint scale(int x) {\n  return x * FACTOR;\n}")
	write(t, filepath.Join(folder, "first.h"), "#define OFFSET (FLAG + 2)")
	write(t, filepath.Join(folder, "beside.h"), "#include <scale.h>\nint unused(void) { long double x; }\n")
	unit := read(t, cfront.Source{
		File: filepath.Join(folder, "main.c"), Text: "#include \"beside.h\"\n#include <scale.h>\nint f(int x) { return scale(x) + OFFSET; }",
		IncludeDirs: []string{filepath.Join(folder, "include")}, Defines: []string{"FACTOR=7", "FLAG"},
		Includes: []string{filepath.Join(folder, "first.h")},
	})
	want := "int scale(int x) {\n  return x * 7;\n}\n\nint f(int x) {\n  return scale(x) + 3;\n}\n"
	if diff := cmp.Diff(want, printed(unit)); diff != "" || len(unit.Unread) > 0 {
		t.Error(diff, unit.Unread)
	}
	if line := unit.Line(unit.Func("scale").Body.Stmts[0].Position()); line != "  return x * FACTOR;" {
		t.Errorf("the return in the header is placed at %q", line)
	}
}

func TestPositionsSurviveMacrosAndEdits(t *testing.T) {
	const text = `#define AT(a, i) a[i]
__global__ void k(float *a, float *b, float *c) {
  a[0] = static_cast<float>(AT(b, 1)) + float(c[2]);
}`
	unit := read(t, cfront.Source{Language: ir.CUDA, File: "k.cu", Text: text})
	var places []string
	ir.Inspect(unit.Func("k").Body, func(n ir.Node) bool {
		if ref, ok := n.(*ir.Ref); ok {
			places = append(places, ref.Var.Name+" "+ref.Place())
		}
		return true
	})
	if diff := cmp.Diff([]string{"b k.cu:3:29", "c k.cu:3:47", "a k.cu:3:3"}, places); diff != "" {
		t.Error(diff)
	}
}

func TestLoopPragmas(t *testing.T) {
	for pragma, want := range map[string]ir.Marks{
		"#pragma unroll":                                {Unroll: ir.FullUnroll},
		"#pragma unroll N * 2":                          {Unroll: 8},
		"#pragma nounroll":                              {Unroll: 1},
		`_Pragma("unroll 3")`:                           {Unroll: 3},
		"#pragma clang loop unroll_count(2)":            {Unroll: 2},
		"#pragma ivdep\n#pragma ii N":                   {Pragmas: []string{"ivdep", "ii 4"}},
		"#pragma omp parallel for simd \\\n private(j)": {Parallel: true, Vectorize: true, Clauses: "private(j)"},
		"#pragma omp critical\n#pragma omp simd":        {},
		"#if 0\n#pragma unroll\nit's off\n#endif":       {},
	} {
		unit := read(t, cfront.Source{File: "p.c", Text: "#define N 4\nvoid f(int j) {\n" + pragma + "\nfor (int i = 0; i < 9; i++) j++;\n}"})
		loop, _ := unit.Func("f").Body.Stmts[0].(*ir.Loop)
		if diff := cmp.Diff(want, loop.Marks); diff != "" {
			t.Errorf("%s:\n%s", pragma, diff)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "// 矩阵乘法\n#define N \\\n  4\nvoid f(int a[N]) { /* 循环 */\n#pragma unroll\n  for (int i = 0; i < N; i++) a[i] = i;\n}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"BOM": "\ufeff" + clean, "UTF-16": utf16, "GBK": gbk, "no last newline": strings.TrimSpace(clean),
	} {
		if diff := cmp.Diff(printedWhole(t, ir.C, clean), printedWhole(t, ir.C, text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestHeaderFunctionWhoseNameAMacroMakes(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "round.h"), "int round_1(int x);\nint round_1(int x) {\n#ifdef A\n#define B\n#endif\n  return x + 1;\n}\n")
	unit := read(t, cfront.Source{File: filepath.Join(folder, "f.c"), Text: "#include \"round.h\"\n#define ROUND(n) round_##n\nint f(int x) { return ROUND(1)(x); }"})
	if unit.Func("round_1") == nil {
		t.Errorf("round_1 has no body:\n%s", printed(unit))
	}
}

func TestAssemblyKeepsItsOperands(t *testing.T) {
	got := printedWhole(t, ir.CUDA, `__global__ void f(int *a, int b) { asm volatile("op" : "=r"(a[0]), "+r"(b) : "r"(a[1]) : "memory"); }`)
	if want := "inline_assembly(\"op\", b, a[1]);\n    a[0] = outputs.out0;\n    b = outputs.out1;\n"; !strings.Contains(got, want) {
		t.Error(got)
	}
}

func TestPointerToAVariadicFunctionGetsPromotedArguments(t *testing.T) {
	got := printedWhole(t, ir.C, `void f(int (*say)(const char *, ...), float x, char c) { say("", x, c); }`)
	if !strings.Contains(got, "indirect_call(const void *, double, int, ") {
		t.Error(got)
	}
}

func TestCommonCPlusPlusInKernels(t *testing.T) {
	got := printedWhole(t, ir.CUDA, `
#if 0
#error this is not for using
#endif
namespace cg = cooperative_groups;
typedef double real;
__global__ void f(real *a, cudaTextureObject_t t) {
  cg::thread_block block = cg::this_thread_block();
  a[2] = tex2D<float4>(t, 0.5f, 1.5f).y;
  int zeros[2]{};
  int n{3};
  cg::sync(block);
  a[zeros[1]] = real(n) / 2;
  block.sync();
}`)
	if strings.Count(got, "__syncthreads();") != 2 || !strings.Contains(got, "int n = 3;") || !strings.Contains(got, "(double)n / 2") ||
		!strings.Contains(got, "tex2D<float4>(t, 0.5f, 1.5f).y") {
		t.Error(got)
	}
}

func TestNoBreakSpacesAreSpacesOutsideStrings(t *testing.T) {
	const source = "#define N 2\nkernel void f(global int *a) { a[0] = N; printf(\"a\u00a0b\"); }"
	pasted := strings.ReplaceAll(source, " ", "\u00a0")
	if got, want := printedWhole(t, ir.OpenCL, pasted), printedWhole(t, ir.OpenCL, source); got != want || strings.Contains(got, "a  b") {
		t.Errorf("got %s, want %s", got, want)
	}
}
