// Package include holds the headers that stand in for the system's and the vendors', so that a
// program means the same on every machine, with or without a compiler.
//
// They are ordinary C and C++ over the builtins of package builtin. Every declaration is in the
// prelude, which comes before the user's flags and file: a pasted function needs no #include, and no
// macro of the user's can reach into the library. The headers under their usual names, in system/,
// add only what the preprocessor must see.
package include

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"loopbook/internal/ir"
)

//go:embed prelude system
var files embed.FS

// preludeFolder is where #include finds the parts of the prelude.
const preludeFolder = "loopbook/"

// Prelude returns what a language has before the first line of a file. It is read after the compiler's
// own macros, of which it tests __cplusplus and __HIPCC__.
func Prelude(language ir.Language) string {
	switch language {
	case ir.OpenCL:
		return "#include <loopbook/opencl.h>\n"
	case ir.CUDA, ir.HIP:
		return "#include <loopbook/cuda.h>\n"
	default:
		return "#include <loopbook/c.h>\n" + constants()
	}
}

var definition = regexp.MustCompile(`(?m)^#define (\w+) (.+)$`)

// constants declares the commonest macros as variables, for C that does not include their headers and
// so may define them itself.
var constants = sync.OnceValue(func() string {
	var text strings.Builder
	for _, header := range []string{"limits.h", "float.h", "stdint.h", "math.h", "stdlib.h", "stdio.h"} {
		source, _ := Header(ir.C, header)
		for _, macro := range definition.FindAllStringSubmatch(source, -1) {
			fmt.Fprintf(&text, "static const __typeof__(%[2]s) %[1]s = %[2]s;\n", macro[1], macro[2])
		}
	}
	return text.String()
})

// sameAs gives the headers that have another's macros.
var sameAs = map[string]string{
	"malloc.h": "stdlib.h", "sys/types.h": "sys/select.h", "sys/errno.h": "errno.h", "sys/fcntl.h": "fcntl.h", "netinet/in.h": "sys/socket.h",
	"arpa/inet.h": "sys/socket.h", "netdb.h": "sys/socket.h",
	"torch/extension.h": "ATen/Dispatch.h", "torch/torch.h": "ATen/Dispatch.h", "torch/all.h": "ATen/Dispatch.h", "torch/types.h": "ATen/Dispatch.h",
	"ATen/ATen.h": "ATen/Dispatch.h",
}

// declaredOnly lists the headers that the prelude leaves nothing to.
var declaredOnly = strings.Fields(`
	alloca.h ctype.h dirent.h glob.h libgen.h locale.h memory.h omp.h sched.h semaphore.h setjmp.h stdbool.h string.h strings.h
	sys/wait.h wchar.h
	algorithm array bit chrono complex functional initializer_list iomanip iosfwd iostream iterator limits memory new numbers numeric optional
	ostream random span string tuple type_traits utility vector bits/stdc++.h`)

var declaredForGPUs = strings.Fields(`
	cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h device_launch_parameters.h device_atomic_functions.h
	vector_types.h vector_functions.h builtin_types.h driver_types.h texture_types.h math_functions.h math_constants.h
	sm_30_intrinsics.h sm_61_intrinsics.h cuda_fp16.h cuda_fp16.hpp cuda_bf16.h cuda_fp8.h cuComplex.h mma.h curand_kernel.h
	cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h cooperative_groups/memcpy_async.h
	cuda_pipeline.h cuda_pipeline_primitives.h cuda/pipeline cuda/barrier cuda/atomic
	cub/block/block_reduce.cuh cub/block/block_scan.cuh cub/block/block_load.cuh cub/block/block_store.cuh
	cub/block/block_exchange.cuh cub/warp/warp_reduce.cuh cub/warp/warp_scan.cuh
	hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_fp16.h hip/hip_bf16.h hip/hip_bfloat16.h hip/hip_cooperative_groups.h
	hip/hip_complex.h hip/hip_math_constants.h`)

// Header returns the text of <name>, and whether there is such a bundled header.
func Header(language ir.Language, name string) (text string, ok bool) {
	onGPU := language == ir.CUDA || language == ir.HIP
	if onGPU {
		name = strings.TrimPrefix(name, "cuda/std/")
	}
	if slices.Contains(declaredOnly, name) || onGPU && slices.Contains(declaredForGPUs, name) {
		return "", true
	}
	if stem, inCxx := strings.CutPrefix(name, "c"); inCxx && !strings.ContainsAny(name, "./") {
		text, ok = Header(language, stem+".h")
		text, _, _ = strings.Cut(text, overloadsMark)
		return text, ok
	}
	if other, ok := sameAs[name]; ok {
		name = other
	}
	path := "system/" + name
	if part, ok := strings.CutPrefix(name, preludeFolder); ok {
		path = "prelude/" + part
	}
	data, err := files.ReadFile(path)
	return string(data), err == nil
}

// overloadsMark starts the part of math.h and stdlib.h that <cmath> and <cstdlib> lack.
const overloadsMark = "/* C++'s overloads */"
