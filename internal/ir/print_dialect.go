package ir

import (
	"maps"
	"math"
	"regexp"
	"strings"

	"loopbook/internal/ir/builtin"
)

// A dialect is all that the printer knows of a language.
type dialect struct {
	language Language

	scalars map[*Type]string
	// pairs has the vector types that are not named as in OpenCL, with the functions that build them.
	pairs map[*Type][2]string
	// The formats of a vector's literal, of one scalar in all its lanes, and of its conversion, each
	// from the type and the contents.
	vector, broadcast, conversion string
	// widest is the most lanes that the language's own vectors have. Others are gcc's.
	widest int
	// reinterpret takes the type, the value and the value's type.
	reinterpret string

	qualifiers [Constant + 1]string // of a type, by its space
	// The storage classes of variables outside and inside a function, by space.
	outside, inside [Constant + 1]string
	dynamicShared   string
	threadLocal     string
	restrict        string
	// arrayParameters may have a run-time length, and restrictArrays may be A[restrict 4].
	arrayParameters, restrictArrays bool
	// variableAttributes says that those of an FPGA's compiler are printed.
	variableAttributes bool

	kernel, function, staticFunction string
	// attributes respells a function's attributes, from their arguments; "" drops one.
	attributes map[string]string
	barriers   [2]string // for shared memory alone, and for global memory too
	// queryCalls says that a thread's place is get_local_id(0) and not threadIdx.x.
	queryCalls bool
	// gccPragmas says that unroll is gcc's pragma.
	gccPragmas bool

	// overloads says that builtins go by the types of their arguments, min and max among them.
	overloads bool
	// suffixes says that sqrt of a float is sqrtf.
	suffixes bool
	// pureRoots declares the functions for [NonNegativeRoot]. Without it, that is a plain sqrt.
	pureRoots string
	// strict says that pointers, and the parts of an initialiser, are not converted without a cast.
	strict bool
	// spellings renames builtins, and narrowSpellings does where they work on 16-bit floats.
	spellings, narrowSpellings map[string]string
	// definitions has the builtins that the language's compiler lacks.
	definitions map[string]string

	// needs gives the line at the top of a file for a header of the table, a type or a feature. A
	// header that is missing here needs none.
	needs map[string]string

	// keywords can name nothing. The predeclared names and libraryNames are types, macros and
	// variables; functions are in the table of builtins.
	keywords, predeclared map[string]bool
	libraryNames          *regexp.Regexp
	// verbatim prints names as they are, for messages.
	verbatim bool
}

func words(lists ...string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(strings.Join(lists, " ")) {
		set[word] = true
	}
	return set
}

func with[K comparable, V any](base, more map[K]V) map[K]V {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func includes(headers string) map[string]string {
	lines := map[string]string{}
	for header := range strings.FieldsSeq(headers) {
		lines[header] = "#include <" + header + ">"
	}
	return lines
}

const (
	keywordsOfC = `auto break case char const continue default do double else enum extern float for goto if inline int long register
		restrict return short signed sizeof static struct switch typedef union unsigned void volatile while asm typeof`
	keywordsOfCPlusPlus = `alignas alignof and and_eq bitand bitor bool catch char8_t char16_t char32_t class co_await co_return co_yield
		compl concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit export false friend mutable
		namespace new noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast requires static_assert
		static_cast template this thread_local throw true try typeid typename using virtual wchar_t xor xor_eq`
	keywordsOfOpenCL = `kernel global local constant private generic read_only write_only read_write pipe channel half bool true false
		uniform quad complex imaginary vec_step`

	namesOfC = `NULL EOF BUFSIZ NAN INFINITY HUGE_VAL HUGE_VALF MAXFLOAT RAND_MAX EXIT_SUCCESS EXIT_FAILURE FILE errno linux unix
		stdin stdout stderr size_t ptrdiff_t timeval timespec BIG_ENDIAN LITTLE_ENDIAN BYTE_ORDER`
	namesOnGPUs = `min max uint ushort ulong`

	mathMacros  = `M_(E|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2|LN2|LN10|LOG2E|LOG10E)(_F|_H|f|l)?|FP_(NAN|INFINITE|ZERO|NORMAL|SUBNORMAL)`
	limitMacros = `(U?(CHAR|SHRT|INT|LONG|LLONG)|SCHAR|FLT|DBL|HALF|SIZE)_(MIN|MAX|EPSILON|DIG|MANT_DIG|BIT)`
	vectorNames = `(u?(char|short|int|long|longlong)|half|float|double)(1|2|3|4|8|16)`
)

var laneNames = map[*Type]string{
	Void: "void", Bool: "bool", Int8: "char", Int16: "short", Int32: "int", Int64: "long",
	Uint8: "uchar", Uint16: "ushort", Uint32: "uint", Uint64: "ulong", Float16: "half", Float32: "float", Float64: "double",
	BFloat16: "bfloat16",
}

var dialectOfC = &dialect{
	language: C,
	scalars: with(laneNames, map[*Type]string{
		Bool: "_Bool", Int8: "signed char", Uint8: "unsigned char", Uint16: "unsigned short", Uint32: "unsigned", Uint64: "unsigned long",
		Float16: "_Float16", BFloat16: "__bf16",
	}),
	conversion:  "__builtin_convertvector(%[2]s, %[1]s)",
	reinterpret: "(union { %[3]s from; %[1]s to; }){%[2]s}.to",

	inside:      [...]string{Global: "static ", Local: "static ", Constant: "static "},
	threadLocal: "_Thread_local ", restrict: "restrict ", arrayParameters: true, restrictArrays: true,

	staticFunction: "static ", attributes: map[string]string{"launch_bounds": "", "maxnreg": "", "cluster_dims": ""},
	barriers: [...]string{"__syncthreads()", "__syncthreads()"}, gccPragmas: true,

	pureRoots: `#if defined(__GCC_IEC_559) && !defined(__clang__) && !defined(__cplusplus)
extern float __builtin_sqrtf(float) __attribute__((__const__));
extern double __builtin_sqrt(double) __attribute__((__const__));
#endif
`,
	suffixes:  true,
	spellings: map[string]string{"exp10": "__builtin_exp10", "sincos": "__builtin_sincos"},
	needs:     includes("assert.h math.h omp.h stdio.h stdlib.h string.h time.h"),

	keywords: words(keywordsOfC), predeclared: words(namesOfC), libraryNames: regexp.MustCompile(`^(` + mathMacros + `)$`),
}

// derived returns a copy of d with changes.
func (d dialect) derived(change func(*dialect)) *dialect {
	change(&d)
	return &d
}

// dialectOfMessages is C with the vectors of OpenCL, for the trees of every language.
var dialectOfMessages = dialectOfC.derived(func(d *dialect) {
	d.pureRoots = ""
	d.vector, d.broadcast, d.conversion, d.widest = "(%s)(%s)", "(%s)(%s)", "convert_%s(%s)", math.MaxInt
	d.reinterpret, d.spellings, d.verbatim = "bit_cast<%[1]s>(%[2]s)", nil, true
})

var dialectOfCPlusPlus = dialectOfC.derived(func(d *dialect) {
	d.pureRoots = ""
	d.scalars = with(d.scalars, map[*Type]string{Bool: "bool"})
	d.reinterpret, d.threadLocal, d.restrict = "__builtin_bit_cast(%[1]s, %[2]s)", "thread_local ", "__restrict__ "
	d.arrayParameters, d.restrictArrays, d.strict = false, false, true
	d.keywords = words(keywordsOfC, keywordsOfCPlusPlus)
})

var dialectOfOpenCL = &dialect{
	language: OpenCL,
	scalars:  laneNames,
	vector:   "(%s)(%s)", broadcast: "(%s)(%s)", conversion: "convert_%s(%s)", reinterpret: "as_%[1]s(%[2]s)", widest: 16,

	qualifiers: [...]string{Global: "__global ", Local: "__local ", Constant: "__constant "},
	restrict:   "restrict ", restrictArrays: true, variableAttributes: true,

	kernel: "__kernel ", staticFunction: "static ", attributes: dialectOfC.attributes, queryCalls: true,
	barriers: [...]string{"barrier(CLK_LOCAL_MEM_FENCE)", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},

	overloads: true,
	spellings: map[string]string{
		"nearbyint": "rint", "lrint": "rint", "lround": "round", "__builtin_popcount": "popcount", "__builtin_popcountl": "popcount",
		"__builtin_popcountll": "popcount", "__builtin_clz": "clz", "__builtin_clzl": "clz", "__builtin_clzll": "clz",
	},
	needs: map[string]string{
		"half":    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
		"channel": "#pragma OPENCL EXTENSION cl_intel_channels : enable",
	},

	keywords: words(keywordsOfC, keywordsOfOpenCL),
	predeclared: words(namesOnGPUs, `uchar barrier NULL NAN INFINITY HUGE_VAL HUGE_VALF MAXFLOAT size_t ptrdiff_t intptr_t uintptr_t
		sampler_t event_t queue_t`, strings.Join(OpenCLQueries, " ")),
	libraryNames: regexp.MustCompile(`^(` + mathMacros + `|` + limitMacros + `|` + vectorNames + `|image[123]d\w*_t|CLK?_\w+|cl_(khr|amd|intel)_\w+)$`),
}

var dialectOfCUDA = dialectOfCPlusPlus.derived(func(d *dialect) {
	d.language = CUDA
	d.scalars = with(d.scalars, map[*Type]string{Float16: "half", BFloat16: "__nv_bfloat16"})
	d.pairs = map[*Type][2]string{BFloat16: {"__nv_bfloat162", "make_bfloat162"}}
	d.vector, d.widest = "make_%s(%s)", 4

	d.outside = [...]string{Global: "__device__ ", Local: "__shared__ ", Constant: "__constant__ "}
	d.inside = [...]string{Global: "static ", Local: "__shared__ ", Constant: "static "}
	d.dynamicShared, d.threadLocal = "extern __shared__ ", ""

	d.kernel, d.function, d.staticFunction = `extern "C" __global__ `, "__device__ ", "__device__ "
	d.attributes = map[string]string{"launch_bounds": "__launch_bounds__(%s) ", "maxnreg": "__maxnreg__(%s) ", "cluster_dims": "__cluster_dims__(%s) "}
	d.gccPragmas, d.overloads = false, true

	d.spellings = map[string]string{
		"__exp2f": "exp2f", "__rsqrtf": "rsqrtf", "__sqrtf": "sqrtf", "__rcpf": "__frcp_rn", "__builtin_popcount": "__popc",
		"__builtin_popcountl": "__popcll", "__builtin_popcountll": "__popcll", "__builtin_clz": "__clz", "__builtin_clzl": "__clzll",
		"__builtin_clzll": "__clzll", "__builtin_ffs": "__ffs", "__builtin_ffsl": "__ffsll", "__builtin_ffsll": "__ffsll",
	}
	d.narrowSpellings = map[string]string{"fabs": "__habs", "fma": "__hfma", "min": "__hmin", "max": "__hmax"}
	d.reinterpret = "same_bits<%[1]s>(%[2]s)" // pairs of halves are not trivially copyable
	d.definitions = map[string]string{
		"__builtin_reinterpret": sameBits,
		"__lane_id":             `__device__ inline unsigned __lane_id() { unsigned id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id; }`,
	}
	d.needs = with(includes("assert.h stdio.h stdlib.h string.h cuda_fp16.h cuda_bf16.h cuda_pipeline.h"),
		map[string]string{"half": "#include <cuda_fp16.h>", "bfloat16": "#include <cuda_bf16.h>"})

	d.predeclared = words(namesOfC, namesOnGPUs, "half dim3 warpSize std same_bits", strings.Join(CUDAQueries, " "))
	d.libraryNames = regexp.MustCompile(`^(` + mathMacros + `|` + limitMacros + `|(make_)?` + vectorNames + `|(cuda|hip)[A-Z]\w+|__(nv_|half)\w+)$`)
})

var dialectOfHIP = dialectOfCUDA.derived(func(d *dialect) {
	d.language, d.definitions = HIP, map[string]string{"__builtin_reinterpret": sameBits}
	d.scalars = with(d.scalars, map[*Type]string{BFloat16: "__hip_bfloat16"})
	d.pairs = map[*Type][2]string{BFloat16: {"__hip_bfloat162", "__halves2bfloat162"}}
	d.attributes = with(d.attributes, map[string]string{"maxnreg": "", "cluster_dims": ""})
	d.needs = with(includes("assert.h stdio.h stdlib.h string.h"), map[string]string{
		always: "#include <hip/hip_runtime.h>", "half": "#include <hip/hip_fp16.h>", "bfloat16": "#include <hip/hip_bf16.h>",
	})
})

const sameBits = "template <class To, class From> __device__ inline To same_bits(From x) { To y; memcpy(&y, &x, sizeof y); return y; }"

// always is what every file needs.
const always = ""

var dialects = [...]*dialect{C: dialectOfC, OpenCL: dialectOfOpenCL, CUDA: dialectOfCUDA, HIP: dialectOfHIP}

func (d *dialect) reserves(name string) bool {
	return !d.verbatim && (d.keywords[name] || d.predeclared[name] || d.libraryNames.MatchString(name))
}

// declares reports whether a function or a global of that name would collide with the language's own.
func (d *dialect) declares(name string) bool {
	return d.reserves(name) || !d.verbatim && (builtin.Spelled(d.language.Builtins(), name) != nil || d.overloads && otherFunctions[name])
}

// otherFunctions are those that the GPUs' compilers declare, beyond the table's.
var otherFunctions = words(`norm normf rnorm rnormf norm4d norm4df saturate nan nanf jn yn gamma div time index select remove rename random
	system signal read write finite significand drem strcpy getenv qsort`)
