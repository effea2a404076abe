package cfront

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

// The macros of the compilers that each language is read like: gcc 14, clang 19 for OpenCL C and HIP, and
// nvcc 13.2. Each is NAME, which is defined as 1, or NAME=VALUE.
const (
	commonMacros = `__STDC__ __LP64__ _LP64 __CHAR_BIT__=8 __SIZEOF_SHORT__=2 __SIZEOF_INT__=4 __SIZEOF_LONG__=8 __SIZEOF_LONG_LONG__=8
		__SIZEOF_POINTER__=8 __SIZEOF_SIZE_T__=8 __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321
		__ORDER_PDP_ENDIAN__=3412 __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__ __has_attribute(name)=0 __has_cpp_attribute(name)=0`
	limitMacros = `__SCHAR_MAX__=0x7f __SHRT_MAX__=0x7fff __INT_MAX__=0x7fffffff __LONG_MAX__=0x7fffffffffffffffL __LONG_LONG_MAX__=0x7fffffffffffffffLL
		__INT32_MAX__=0x7fffffff __UINT32_MAX__=0xffffffffU __INT64_MAX__=0x7fffffffffffffffL __UINT64_MAX__=0xffffffffffffffffUL
		__SIZE_MAX__=0xffffffffffffffffUL __SIZE_TYPE__=size_t __PTRDIFF_TYPE__=long __INTPTR_TYPE__=long __UINTPTR_TYPE__=size_t
		__FLT_MAX__=0x1.fffffep127f __FLT_MIN__=0x1p-126f __FLT_EPSILON__=0x1p-23f __FLT_DENORM_MIN__=0x1p-149f __FLT_MANT_DIG__=24 __FLT_EVAL_METHOD__=0
		__DBL_MAX__=0x1.fffffffffffffp1023 __DBL_MIN__=0x1p-1022 __DBL_EPSILON__=0x1p-52 __DBL_DENORM_MIN__=0x1p-1074 __DBL_MANT_DIG__=53`
	gccMacros    = `__STDC_HOSTED__ __GNUC__=14 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0`
	clangMacros  = `__clang__ __clang_major__=19 __clang_minor__=1 __clang_patchlevel__=0 __LITTLE_ENDIAN__`
	nvccMacros   = `__NVCC__ __CUDACC__ __CUDACC_VER_MAJOR__=13 __CUDACC_VER_MINOR__=2 __CUDACC_VER_BUILD__=0 CUDART_VERSION=13020 CUDA_VERSION=13020`
	hipMacros    = `__HIPCC__ __HIP__ __HIP_DEVICE_COMPILE__ __HIP_PLATFORM_AMD__ HIP_VERSION_MAJOR=6 HIP_VERSION_MINOR=2 HIP_VERSION=60200000 __STDC_HOSTED__ __GNUC__=4 __GNUC_MINOR__=2`
	openCLMacros = `__STDC_VERSION__=199901L CL_VERSION_1_0=100 CL_VERSION_1_1=110 CL_VERSION_1_2=120 CL_VERSION_2_0=200 CL_VERSION_3_0=300
		__ENDIAN_LITTLE__ __IMAGE_SUPPORT__ cl_khr_fp16 cl_khr_fp64 cl_khr_3d_image_writes cl_khr_byte_addressable_store
		cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics
		cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics`
	// These are keywords here, but macros to the vendors, so programs define them where they are not.
	cudaQualifiers = `__global__ __device__ __host__ __shared__ __constant__ __managed__ __forceinline__ __noinline__ __align__ __launch_bounds__`
)

var (
	systemMacros = map[string]string{"linux": "__linux__ __linux __unix__ __unix", "darwin": "__APPLE__ __MACH__", "windows": "_WIN32 _WIN64"}
	cVersions    = map[string]string{"99": "199901L", "11": "201112L", "17": "201710L", "18": "201710L", "2x": "202311L", "23": "202311L"}
	cppVersions  = map[string]string{"98": "199711L", "03": "199711L", "11": "201103L", "14": "201402L", "17": "201703L", "20": "202002L", "2a": "202002L", "23": "202302L"}
)

func (s Source) dialect() lex.Dialect {
	return lex.Dialect{Language: s.Language, CPlusPlus: s.Language == ir.CUDA || s.Language == ir.HIP || s.CPlusPlus && s.Language == ir.C}
}

func (s Source) waveSize() int64 { return int64(ir.WarpSize(s.Language, s.Arch)) }

// predefined returns the #define lines that s's compiler starts with.
func (s Source) predefined() string {
	macros := []string{commonMacros, limitMacros, s.versionMacro()}
	switch s.Language {
	case ir.OpenCL:
		macros = append(macros, openCLMacros, s.targetMacros())
	case ir.HIP:
		macros = append(macros, hipMacros, clangMacros, systemMacros[runtime.GOOS], s.targetMacros())
	case ir.CUDA:
		macros = append(macros, nvccMacros, gccMacros, systemMacros[runtime.GOOS], s.targetMacros())
	default:
		macros = append(macros, gccMacros, systemMacros[runtime.GOOS])
	}
	if s.Language == ir.CUDA || s.Language == ir.HIP {
		for word := range strings.FieldsSeq(cudaQualifiers) {
			macros = append(macros, word+"="+word)
		}
		macros = append(macros, "__CUDA_ALIGN__=__align__ __builtin_align__=__align__")
	}
	for macro, defined := range map[string]bool{
		"_OPENMP=201511": s.OpenMP, "__OPTIMIZE__": s.Optimize != "" && s.Optimize != "0", "__CUDACC_DEBUG__": s.DeviceDebug && s.Language == ir.CUDA,
		"__FAST_MATH__": s.FastMath && s.Language != ir.CUDA, "__FAST_RELAXED_MATH__": s.FastMath && s.Language == ir.OpenCL,
		"__USE_FAST_MATH__": s.FastMath && s.Language == ir.CUDA,
	} {
		if defined {
			macros = append(macros, macro)
		}
	}
	var lines []string
	if s.Language == ir.OpenCL {
		lines = []string{"#define __kernel_exec(size, type) __kernel __attribute__((work_group_size_hint(size, 1, 1)))\n#define kernel_exec __kernel_exec\n"}
	}
	for macro := range strings.FieldsSeq(strings.Join(macros, " ")) {
		name, value, _ := strings.Cut(macro, "=")
		lines = append(lines, fmt.Sprintf("#define %s %s\n", name, cmp.Or(value, "1")))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func (s Source) versionMacro() string {
	year := s.Std[max(len(s.Std)-2, 0):]
	switch {
	case s.Language == ir.OpenCL:
		version := "120"
		if number, ok := strings.CutPrefix(strings.ToUpper(s.Std), "CL"); ok && len(number) == len("2.0") {
			version = strings.Replace(number, ".", "", 1) + "0"
		}
		return "__OPENCL_VERSION__=" + version + " __OPENCL_C_VERSION__=" + version
	case s.dialect().CPlusPlus:
		return "__cplusplus=" + cmp.Or(cppVersions[year], cppVersions["17"])
	case isOldC(s.Std):
		return ""
	default:
		return "__STDC_VERSION__=" + cmp.Or(cVersions[year], cVersions["17"])
	}
}

func (s Source) targetMacros() string {
	if number, ok := strings.CutPrefix(cmp.Or(s.Arch, "sm_90"), "sm_"); s.Language == ir.CUDA {
		if !ok {
			number = "90"
		}
		version := strings.TrimRight(number, "af") + "0"
		if strings.HasSuffix(number, "a") {
			version += " __CUDA_ARCH_FEAT_SM" + strings.TrimSuffix(number, "a") + "_ALL"
		}
		return "__CUDA_ARCH__=" + version
	}
	if !strings.HasPrefix(s.Arch, "gfx") {
		return map[bool]string{true: "__AMDGCN__ __AMDGPU__ __AMDGCN_WAVEFRONT_SIZE=64 __AMDGCN_WAVEFRONT_SIZE__=64"}[s.Language == ir.HIP]
	}
	wave, family := strconv.FormatInt(s.waveSize(), 10), s.Arch[len("gfx"):max(len(s.Arch)-2, len("gfx"))]
	return fmt.Sprintf("__AMDGCN__ __AMDGPU__ __AMD__ __%s__ __GFX%s__ __AMDGCN_WAVEFRONT_SIZE=%s __AMDGCN_WAVEFRONT_SIZE__=%[3]s", s.Arch, family, wave)
}
