package cfront_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
)

// refusal returns the error of the file or else of its last unread function.
func refusal(source cfront.Source) error {
	unit, err := cfront.Read(context.Background(), source)
	if err == nil && len(unit.Unread) > 0 {
		return unit.Unread[len(unit.Unread)-1].Err
	}
	return err
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	for _, test := range []struct {
		language   ir.Language
		text, want string
	}{
		{ir.C, "void f(int n) {\n  n = 1\n  n = 2;\n}", "f:2:8: expected ';' after this\n    n = 1\n         ^"},
		{ir.C, "void f(int n) {\n  n = (1 + ;\n}", "f:2:12: unexpected ';', expected an expression"},
		{ir.C, "void f(int n) {\n  if (n) {\n}", "f:3:2: unexpected end of file"},
		{ir.C, "#pragma pack(1)\nstruct s { char a; int b; };\n#pragma pack()\nstruct t { int b; };\nvoid f(struct t *p) { p->b = N; }", "N is not declared"},
		{ir.C, "void f(real x) {}", "f:1:8: unknown type name real"},
		{ir.C, "void f(int *a) { a[N] = 0; }", "f:1:20: N is not declared"},
		{ir.C, "void f(int *a) { a[0] = threadIdx.x; }", "This looks like CUDA"},
		{ir.C, "void f(int a) { g(a); }", "f:1:17: the function g is not declared"},
		{ir.C, "void g(int a) {}\nvoid f(int a) { g(a, a); }", "f:2:17: g does not take these 2 arguments"},
		{ir.C, "void f(float *a) { a[0.5] = 0; }", "f:1:20: a subscript must be an integer"},
		{ir.C, "void f(float *a) { a[0][1] = 0; }", "a[0] is a float, which has no elements"},
		{ir.C, "void f(float a) { a %= 2; }", "f:1:21: %= does not apply"},
		{ir.C, "void f(const int *a) { a[0] = 1; }", "a[0] is const"},
		{ir.C, "void f(int a) { int b; int b; }", "b is already declared on line 1"},
		{ir.C, "void f(void) { break; }", "this break has nowhere to go"},
		{ir.C, "void f(void) { goto end; }", "f:1:21: label undefined: end"},
		{ir.C, "void f(void) { int a[2] = {1, 2, 3}; }", "too many values"},
		{ir.C, "void g(void) { long double x; }\nvoid f(void) { g(); }", "long double is not supported"},
		{ir.C, "void f(int n) {\n#pragma scop\n n++;\n}", "f:2:1: #pragma scop has no #pragma endscop"},
		{ir.C, "#error don't\n", "f:1:2: #error don't"},
		{ir.C, "_Static_assert(sizeof(int) == 2, \"small\");", "static assertion failed"},
		{ir.C, "int *", "unexpected end of file"},
		{ir.OpenCL, "kernel void f(float2 v) { v.z = 1; }", "f:1:29: a float2 has no component z"},
		{ir.OpenCL, "kernel void f(float4 v) { v = (float4)(1, 2); }", "a float4 needs 4 values"},
		{ir.CUDA, "int g() { return 1; }\n__global__ void f(int *a) { *a = g(); }", "mark it __device__"},
		{ir.CUDA, "template <int N> __device__ int g() { return N; }\n__global__ void f(int *a) { *a = g(); }", "f:2:34: g needs a template argument for N"},
	} {
		err := refusal(cfront.Source{Language: test.language, File: "f", Text: test.text})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\ngot:  %v\nwant: %s", test.text, err, test.want)
		}
	}
}

func TestAFaultCostsOnlyItsFunctionAndItsCallers(t *testing.T) {
	unit := read(t, cfront.Source{File: "f", Text: `
int broken(int n) { return n + ; }
int caller(int n) { return broken(n); }
int sound(int n) { return n; }`})
	if len(unit.Funcs) != 1 || unit.Func("sound") == nil || len(unit.Unread) != 2 {
		t.Errorf("read %v, and not %v", unit.Funcs, unit.Unread)
	}
}

func macroBomb(seed string) string {
	text := "#define M0 " + seed + "\n"
	for i := range 40 {
		text += fmt.Sprintf("#define M%d M%d M%d\n", i+1, i, i)
	}
	return text + "void f(int a) { M40 }"
}

func TestLimits(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "self.h"), "#include \"self.h\"\n")
	for want, text := range map[string]string{
		"the source is too large":   strings.Repeat(" ", 9<<20),
		"brackets or operators":     "int f(void) { return " + strings.Repeat("(", 20_000) + "1; }",
		"includes are nested":       "#include \"self.h\"\n",
		"macros expand to too much": macroBomb(""),
		"operators are nested":      "int f(int a) { return " + strings.Repeat("a + ", 20_000) + "a; }",
	} {
		if err := refusal(cfront.Source{File: filepath.Join(folder, "f.c"), Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := cfront.Read(ctx, cfront.Source{File: "f", Text: macroBomb("a++;")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzRead checks that any text is refused, or is read and can be printed.
func FuzzRead(f *testing.F) {
	for language, name := range []string{"features.c", "features.cl", "features.cu"} {
		f.Add(uint8(language), sample(f, name).Text)
	}
	f.Add(uint8(ir.CUDA), "struct a{int b;};using c=a;__global__ void k(c&d){d.b=int(1.5);}")
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		if strings.Contains(text, "include") && strings.Contains(text, "/dev") {
			t.Skip("a device may never end")
		}
		unit, err := cfront.Read(context.Background(), cfront.Source{Language: ir.Language(language % 3), File: "f", Text: text})
		if err == nil && len(unit.Funcs) > 0 && printed(unit) == "" {
			t.Error("functions were read but none is printed")
		}
	})
}
