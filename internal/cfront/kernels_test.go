package cfront_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
)

// kernelsOf lists each kernel with the block sizes of its launches, and then the unread ones with their lines.
func kernelsOf(t *testing.T, source cfront.Source) []string {
	t.Helper()
	source.File = "k"
	unit := read(t, source)
	var list []string
	for _, f := range unit.Funcs {
		if f.Kernel {
			list = append(list, f.Name)
		}
		for _, launch := range f.Launches {
			list[len(list)-1] += fmt.Sprint(" ", launch.Block)
		}
	}
	for _, f := range unit.Unread {
		if f.Kernel {
			list = append(list, fmt.Sprintf("unread %s:%d", f.Name, f.Line))
		}
	}
	return list
}

func TestInstancesAndLaunches(t *testing.T) {
	const k = "#include <torch/extension.h>\ntemplate <class T, int N = 8> __global__ void k(T *y) { y[0] = N; }\n"
	for host, want := range map[string][]string{
		"":                                      {"unread k:2"},
		"void h(float *y) { k<<<1, 32>>>(y); }": {"k<float, 8> [32 1 1]"},
		"template __global__ void k<double, 2>(double *);":                                                  {"k<double, 2>"},
		"template __global__ void k<int, 2>(int *);\ntemplate __global__ void k<lost::Real>(lost::Real *);": {"k<int, 2>", "unread k<lost::Real>:4"},
		"void h() { cudaFuncSetAttribute(k<int, 3>, cudaFuncAttributeMaxDynamicSharedMemorySize, 1); }":     {"k<int, 3>"},
		"void h(float *y) { auto kernel = k<float, 1>; kernel<<<1, 96>>>(y); }":                             {"k<float, 1> [96 1 1]"},
		"void h(float *y, int n) { int b = 64; dim3 block(b, 2); k<<<n, block>>>(y); }":                     {"k<float, 8> [64 2 1]"},
		"void h(float *y, int n) { int b = 64; while (n--) { k<<<1, b>>>(y); b *= 2; } }":                   {"k<float, 8> [0 0 0]"},
		"void h(float *y) { dim3 block(8); block.y = 4; k<<<1, block>>>(y); }":                              {"k<float, 8> [0 0 0]"},
		"void tune(int &); void h(float *y) { int b = 64; tune(b); k<<<1, b>>>(y); }":                       {"k<float, 8> [0 0 0]"},
		"void h(float *y) { int b = 64; unknown::tune(&b); k<<<1, b>>>(y); }":                               {"k<float, 8> [0 0 0]"},
		"const int N = 4; void h(float *y) { const size_type N = 9; k<float, N><<<1, 1>>>(y); }":            {"unread k:2"},
		"void h(torch::Tensor t) { DISPATCH(t.type(), [&] { k<half, 4><<<1, 16>>>(t.data<half>()); }); }":   {"k<__half, 4> [16 1 1]"},
		"void h(torch::Tensor t) { AT_DISPATCH_FLOATING_TYPES_AND(at::kHalf, t.type(), \"k\", ([&] { k<scalar_t, 1><<<1, 4>>>(t.data<scalar_t>()); })); }": {
			"k<double, 1> [4 1 1]", "k<float, 1> [4 1 1]", "k<__half, 1> [4 1 1]",
		},
		"struct Layer { float *y; void run() { if (unknown(y)) k<<<1, 2>>>(y); } };":                                                                                                    {"k<float, 8> [2 1 1]"},
		"void h(float *y) { k<<<1, 2>>>(y);\nk<lost::Real><<<1, 2>>>(y);\nif (y) k<<<1, 2>>>(lost::data()); }":                                                                          {"k<float, 8> [2 1 1]", "unread k<lost::Real>:4", "unread k<...>:5"},
		"template <class T> void run(T *y) { k<<<1, 2>>>(y); }\nvoid h(float *y) { run(y);\nrun<lost::Real>(0); }":                                                                      {"k<float, 8> [2 1 1]", "unread run<lost::Real>:5"},
		"template <class T> void run() { k<typename T::type><<<1, 2>>>(0); }\nstruct A { using type = int; }; struct B { using type = lost::Real; };\nvoid h() { run<A>(); run<B>(); }": {"k<int, 8> [2 1 1]", "unread k<typename T::type>:3"},
		"namespace a { template <int N = 1> __global__ void d() {} }\nvoid h(int *y) { k<<<1, 2>>>(y); a::d<LOST><<<1, 2>>>(); }":                                                       {"k<int, 8> [2 1 1]", "a::d<1>", "unread d<LOST>:4"},
		"template <int B> void run(torch::Tensor t, char *y) { k<char, B / 2><<<t.size(0), B>>>(y); }\n" +
			"void h(torch::Tensor t, int n) { switch (n) { case 1: run<64>(t, 0); break; default: run<32>(t, 0); } }": {"k<char, 32> [64 1 1]", "k<char, 16> [32 1 1]"},
	} {
		if diff := cmp.Diff(want, kernelsOf(t, cfront.Source{Language: ir.CUDA, Text: k + host})); diff != "" {
			t.Errorf("%s:\n%s", host, diff)
		}
	}
}

// The names are what c++filt prints for nvcc's symbols.
func TestInstancesAreNamedAsByCxxfilt(t *testing.T) {
	const text = `namespace a { enum E { X, Y }; template <class T> struct Box {};
__device__ float op(const float *p, int n) { return p[n]; }
template <class T, unsigned U, size_t S, bool B, E e, char C> __global__ void k() {}
template <float (*F)(const float *, int)> __global__ void apply(float *y) { *y = F(y, 1); } }
void h() { a::k<a::Box<const unsigned char *>, 1, 2, true, a::Y, 'a'><<<1, 1>>>(); a::apply<a::op><<<1, 1>>>(0); }`
	names := []string{"a::k<a::Box<unsigned char const*>, 1u, 2ul, true, (a::E)1, (char)97>", "a::apply<&(a::op(float const*, int))>"}
	if diff := cmp.Diff([]string{names[0] + " [1 1 1]", names[1] + " [1 1 1]"}, kernelsOf(t, cfront.Source{Language: ir.CUDA, Text: text})); diff != "" {
		t.Error(diff)
	}
	withoutHost, _, _ := strings.Cut(text, "void h()")
	asked := append(names, "elsewhere<1>", "a::apply<3>")
	if diff := cmp.Diff(append(names, "unread a::apply<3>:4"), kernelsOf(t, cfront.Source{Language: ir.CUDA, Text: withoutHost, Instances: asked})); diff != "" {
		t.Error(diff)
	}
}

func TestNoKernelVanishes(t *testing.T) {
	for text, want := range map[string][]string{
		"#define MAKE(n) template <int N> __global__ void n() {}\nMAKE(made)\n__global__ void ok() {}": {"ok", "unread made:2"},
		"__global__ void a(int *y) { if (y[0]) { y[1] = 0; }\n__global__ void b() {}":                  {"unread a:1", "unread b:2"},
		"struct S { int x; }\n__global__ void a() {}\n__global__ void b() {}":                          {"a", "b"},
		"UNKNOWN_MACRO(x)\n__global__ void a() {}\nEXPORT __global__ void b() {}":                      {"a", "unread b:3"},
		"__global__ void BOUNDS(256) a() {}\n__global__ void b(int x { }\n__global__ void c() {}":      {"unread a:1", "unread b:2", "unread c:3"},
		"namespace p { __global__ void k() {} }\nnamespace q { __global__ void k() {} }":               {"p::k", "q::k"},
		"__global__ void k(int);\n__global__ void k(int) {}\n__global__ void k(float) {}\nvoid k() {}": {"k", "k_overload1"},
		"template <class T = float> __global__ void k(T *) {}":                                         {"k<float>"},
		"void stray() { ) }\n__global__ void a() {}":                                                   {"a"},
		"void open() { f(( }\n__global__ void a() {}":                                                  {"a"},
	} {
		if diff := cmp.Diff(want, kernelsOf(t, cfront.Source{Language: ir.CUDA, Text: text})); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestEachLanguageHasItsCompilersMacros(t *testing.T) {
	for _, test := range []struct {
		language         ir.Language
		flags, condition string
	}{
		{ir.CUDA, "", "__CUDA_ARCH__ == 900 && CUDART_VERSION >= 11000 && defined(__NVCC__) && __cplusplus == 201703L && true"},
		{ir.CUDA, "-gencode arch=compute_80,code=sm_80 -std=c++14", "__CUDA_ARCH__ == 800 and __cplusplus == 201402L"},
		{ir.HIP, "--offload-arch=gfx90a", "defined(__gfx90a__) && __HIP_PLATFORM_AMD__ && !defined(__CUDA_ARCH__) && __AMDGCN_WAVEFRONT_SIZE == 64"},
		{ir.HIP, "--offload-arch=gfx1100", "__GFX11__ && __AMDGCN_WAVEFRONT_SIZE == 32"},
		{ir.OpenCL, "-cl-std=CL2.0 -cl-fast-relaxed-math", "__OPENCL_C_VERSION__ == 200 && __FAST_RELAXED_MATH__"},
		{ir.C, "-O2 -fopenmp -std=gnu99 -DA -UA -UB -DB=2 -U__GNUC__", "__OPTIMIZE__ && _OPENMP && __STDC_VERSION__ == 199901L && !defined A && B == 2 && !defined __GNUC__"},
		{ir.C, "", "!defined __cplusplus && !defined _OPENMP && __has_include(<math.h>) && !__has_include(<absent.h>)"},
	} {
		source := cfront.Source{Language: test.language, File: "f", Text: "#if !(" + test.condition + ")\n#error\n#endif"}
		if err := source.AddFlags(strings.Fields(test.flags)...); err != nil {
			t.Fatal(err)
		}
		if _, err := cfront.Read(t.Context(), source); err != nil {
			t.Errorf("%v %s: %s does not hold", test.language, test.flags, test.condition)
		}
	}
}
