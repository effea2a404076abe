package cfront_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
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
		{ir.OpenCL, "int g(int a) { return a; }\nint f(int (*p)(int)) { if (!p) p = g; return p(1); }", "OpenCL C has no pointers to functions"},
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
		{ir.C, "#include <gsl/gsl_rng.h>\n#include \"other.h\"\nvoid f(gsl_rng *r) {}", "f:3:8: unknown type name gsl_rng\n    void f(gsl_rng *r) {}\n           ^\nIt may be declared in a header that was not found: gsl/gsl_rng.h, other.h."},
		{ir.C, "__kernel void f(__global int *a) {}", "This looks like OpenCL C; read it with %%opencl"},
		{ir.CUDA, "__kernel void f(__global int *a) {}", "This looks like OpenCL C"},
		{ir.OpenCL, "__global__ void f(int *a) { a[threadIdx.x] = 0; }", "This looks like CUDA; read it with %%cuda"},
		{ir.CUDA, "struct A { __device__ virtual int f() { return 1; } };\n__global__ void k(A *a) { a->f(); }", "f:2:27: calls of virtual functions"},
		{ir.CUDA, "template <int N> __global__ void k() { static_assert(N > 4, \"small\"); }\nvoid h() { k<2><<<1, 1>>>(); }", "f:1:40: static assertion failed: \"small\""},
		{ir.CUDA, "__device__ void g(long); __device__ void g(double);\n__global__ void k() { g(1); }", "fits several functions equally well"},
		{ir.C, "int f(int n) { int a[n];\n n = 1; return sizeof a; }", "since n has changed on line 2"},
		{ir.C, "int a[4]; extern int b[4] __attribute__((alias(\"a\")));\nvoid f(void) { b[0] = 1; }", "the attribute alias is not supported"},
		{ir.CUDA, "struct A { int *p; __device__ ~A() { ++*p; } };\n__global__ void k() { std::vector<A> v(1); }", "the destructors of a vector's elements"},
		{ir.CUDA, "struct A { __device__ virtual ~A() {} }; struct B : A { int *p; __device__ ~B() { ++*p; } };\n__global__ void k() { A *a = new B; delete a; }", "B may need that of its destructor"},
		{ir.C, "void f(std::vector<float> &a) {}", "This looks like C++"},
		{ir.C, "void f(float &a) {}", "This looks like C++"},
		{ir.C, "#include <immintrin.h>\nvoid f(float *a) { __m256 x; }", "vector intrinsics are not read"},
		{ir.CUDA, "struct A { __device__ operator const() {} };\n__global__ void k(A a) { int x = a; }", "a A cannot be used as a int"},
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

func TestRunawayTemplatesAndConstantsMeetALimit(t *testing.T) {
	for text, want := range map[string]string{
		"template <int N> struct A { enum { v = A<N + 1>::v }; };\nint f() { return A<0>::v; }":                                                                            "instantiated more than 500 deep",
		"template <int N> int g() { return g<N + 1>(); }\nint f() { return g<0>(); }":                                                                                      "instantiated more than 500 deep",
		"template <class T> struct A : A<A<T>> {};\nint f() { return sizeof(A<int>); }":                                                                                    "instantiated more than 500 deep",
		"template <int N, long M> constexpr long w = w<N - 1, 2 * M> + w<N - 1, 2 * M + 1>;\ntemplate <long M> constexpr long w<0, M> = 1;\nlong f() { return w<40, 0>; }": "more than 50000 instances",
		"constexpr int g() { while (true) {} return 1; }\nint f() { constexpr int n = g(); return n; }":                                                                    "more than 5,000,000 steps",
		"constexpr int g(int n) { return g(n + 1); }\nint f() { constexpr int n = g(0); return n; }":                                                                       "more than 512 deep",
	} {
		unit := read(t, cfront.Source{CPlusPlus: true, File: "f", Text: text + "\nint sound() { return 1; }"})
		if _, err := unit.Find("f"); err == nil || !strings.Contains(err.Error(), want) || unit.Func("sound") == nil {
			t.Errorf("%s\ngot %.200v, want %s", text, err, want)
		}
	}
}

// FuzzRead checks that any text is refused, or is read into a sound tree that can be printed.
// Run it with -fuzzminimizetime 1x. Otherwise nearly all the time goes into shrinking inputs that add coverage.
func FuzzRead(f *testing.F) {
	for language, name := range []string{"features.c", "features.cl", "features.cu", "programs/templates.cpp", "programs/extensions.c"} {
		for part := range strings.SplitSeq(sample(f, name).Text, "\n\n") {
			f.Add(uint8(language), part)
		}
	}
	f.Add(uint8(ir.C), "double a[N][N];\nfor (i = 1; i < N; i++) s += a[i][b[i]] * f(c[i, 2]);")
	f.Add(uint8(ir.CUDA), "struct a{int b;};using c=a;template<int N>__global__ void k(c&d){[&]{d.b=int(1.5);}();}void h(c x){k<1><<<1,2>>>(x);}")
	f.Add(uint8(ir.CUDA), "__device__ int g(int a){return a;}__global__ void k(int(*p)(int)){if(!p)p=g;p(1);}")
	f.Add(uint8(ir.C), "DO i = 1, n, 2 a[i] = 0 s = s + b[i, i] END DO")
	f.Add(uint8(ir.C), "void f(void) { int i; g();\n#pragma scop\nfor (i = 0; i < N; i++) s += a[i];\n#pragma endscop\n}")
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		checkSound(t, cfront.Source{Language: ir.Language(language % 4 % 3), CPlusPlus: language%4 == 3, File: "f", Text: text})
	})
}

func checkSound(t *testing.T, source cfront.Source) {
	defer cfront.OnFault(func(fault any) { t.Errorf("%v\n%s", fault, debug.Stack()) })()
	unit, err := cfront.Read(t.Context(), source)
	if err != nil {
		return
	}
	for _, f := range unit.Funcs {
		if err := ir.Verify(f); err != nil {
			t.Error(err)
			return
		}
	}
	if len(unit.Funcs) > 0 && printed(unit) == "" {
		t.Error("functions were read but none is printed")
	}
}

var typos = flag.Int("typos", 10, "how many mistyped versions of each program to read")

// Mistyped tokens reach deeper into the reader than random bytes do. A typo that keeps the brackets and the
// semicolons costs only its function, so each version can have many.
func TestTyposAreRefusedOrRead(t *testing.T) {
	const wordsToATypo = 100
	token := regexp.MustCompile(`(?m)^\s*#.*|"[^"\n]*"|\w+|\s+|::|->|[-+*<>=!&|]=|.`)
	for _, name := range []string{"features.c", "features.cl", "programs/templates.cpp", "programs/classes.cpp", "programs/idioms.cpp", "programs/objects.cpp", "programs/extensions.c"} {
		source := sample(t, name)
		words := token.FindAllString(source.Text, -1)
		for seed := range *typos {
			random, changed := rand.New(rand.NewPCG(uint64(seed), 0)), slices.Clone(words)
			for i := range len(words) / wordsToATypo {
				at, other := random.IntN(len(words)), words[random.IntN(len(words))]
				if i == 0 || !strings.ContainsAny(words[at]+other, "(){}[]#;\n") {
					changed[at] = " " + other + " "
				}
			}
			source.Text = strings.Join(changed, "")
			checkSound(t, source)
		}
	}
}
