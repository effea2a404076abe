package ir_test

import (
	"os/exec"
	"strings"
	"testing"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/internal/testtool"
)

func printedAs(t *testing.T, from, to ir.Language, text string) ir.Listing {
	t.Helper()
	unit, err := cfront.Read(t.Context(), cfront.Source{Language: from, File: "source", Text: text})
	if err != nil || len(unit.Unread) > 0 {
		t.Fatal(err, unit.Unread)
	}
	return ir.Print(unit, to, unit.Funcs[len(unit.Funcs)-1])
}

func mustCompile(t *testing.T, text string, flags ...string) {
	t.Helper()
	compile := exec.Command(testtool.Find(t, "clang-19", "clang"), append(flags, "-fsyntax-only", "-")...)
	compile.Stdin = strings.NewReader(text)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s\n%s", err, output, text)
	}
}

func TestNamesOfCAreMadeFitForEveryTarget(t *testing.T) {
	const source = `struct class { int new, local, half; struct float4 *this; };
		struct float4 { struct class operator; };
		static float norm(float x) { return x * x; }
		static float dot(float kernel, int threadIdx) { return kernel * threadIdx; }
		long f(struct class *delete, void *global, int M_PI_F, float dim3, int cudaSuccess, int CLK_R) {
		  float *uchar = global, sqrtf_ = nearbyintf(dim3), image2d_t = norm(sqrtf_), warpSize = dot(image2d_t, M_PI_F);
		  if (cudaSuccess) goto private;
		  delete->new = delete->this->operator.local + abs(CLK_R) / -2;
		private:
		  return lroundf(*uchar + warpSize) + __builtin_popcount(delete->half);
		}`
	openCL := printedAs(t, ir.C, ir.OpenCL, source).Text
	mustCompile(t, openCL, "-x", "cl", "-cl-std=CL1.2", "-target", "spir64")
	if !strings.Contains(openCL, "(int)abs(") {
		t.Errorf("OpenCL's abs is unsigned, and is not cast:\n%s", openCL)
	}
	const cuda = `#define __device__
		struct float4 {}; struct dim3 {}; struct half {}; enum { cudaSuccess }; extern dim3 threadIdx;
		float norm(float), nearbyintf(float); long lroundf(float); int __popc(unsigned);
	`
	mustCompile(t, cuda+printedAs(t, ir.C, ir.CUDA, source).Text, "-x", "c++")
}

func TestFunctionsWithoutBodiesAreDeclared(t *testing.T) {
	listing := printedAs(t, ir.C, ir.C, `#include <stdio.h>
		#include <stdlib.h>
		double step(double, float);
		void f(double *x, const char *name) {
		  FILE *file = fopen(name, "r");
		  char *line = malloc(80);
		  fscanf(file, "%lf", x);
		  snprintf(line, 80, "%g", step(*x, 2));
		  fprintf(stderr, "%s %g", line, exp10(*x));
		}`)
	mustCompile(t, listing.Text, "-x", "c", "-Werror=implicit-function-declaration")
	for _, want := range []string{"double step(double, float);", "int snprintf(const void *, unsigned long, const void *, ...);"} {
		if !strings.Contains(listing.Text, want) {
			t.Errorf("%s is missing from\n%s", want, listing.Text)
		}
	}
}

func TestListingNamesWhatNoCompilerHas(t *testing.T) {
	for body, lacks := range map[string]bool{`asm("mov.u32 %0, %%laneid;" : "=r"(*x));`: false, `asm("mov.u32 %0, %%smid;" : "=r"(*x));`: true} {
		if listing := printedAs(t, ir.CUDA, ir.CUDA, "__global__ void k(unsigned *x) {"+body+"}"); (listing.Lacking != nil) != lacks {
			t.Errorf("%s: Lacking is %v", body, listing.Lacking)
		}
	}
}

func TestARootThatCannotFailIsDeclaredPureOnlyInC(t *testing.T) {
	x := &ir.Var{Name: "x", Type: ir.Float32, Param: true}
	f := &ir.Func{Name: "f", Params: []*ir.Var{x}, Result: x.Type, Body: ir.NewBlock(&ir.Return{Value: ir.MathCall(ir.NonNegativeRoot, x.Type, ir.NewRef(x))})}
	for language, want := range map[ir.Language]string{ir.C: "return __builtin_sqrtf(x)", ir.OpenCL: "return sqrt(x)", ir.CUDA: "return sqrtf(x)"} {
		text := ir.Print(&ir.Unit{Funcs: []*ir.Func{f}}, language, f).Text
		if !strings.Contains(text, want) || strings.Contains(text, "__const__") != (language == ir.C) {
			t.Errorf("in %v:\n%s", language, text)
		}
		if again := printedAs(t, language, ir.OpenCL, text).Text; !strings.Contains(again, "return sqrt(x)") {
			t.Errorf("%v is read back as\n%s", language, again)
		}
	}
}
