package vendorcc

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

//go:embed hip_runtime.h
var hipStandIn []byte

func clang(ctx context.Context, j job) (*Result, error) {
	compiler, found := find("clang-19", "amdclang", "clang", "clang-22", "clang-21", "clang-20", "clang-18", "clang-17", "clang-16")
	if !found {
		return nil, fmt.Errorf("%w: clang is not on PATH; install clang-19 and rocm-device-libs", ErrNoCompiler)
	}
	library, found := deviceLibrary()
	if !found {
		return nil, fmt.Errorf("%w: clang needs the ROCm device library; install rocm-device-libs, or set ROCM_DEVICE_LIB_PATH to the folder of ocml.bc", ErrNoCompiler)
	}
	flags := []string{"-O" + cmp.Or(j.Optimize, "3"), "-S", library, "-Rpass-analysis=kernel-resource-usage", "-fno-caret-diagnostics", "-fno-crash-diagnostics"}
	languageFlags := j.hipFlags
	if j.Language == ir.OpenCL {
		languageFlags = j.openCLFlags
	}
	more, err := languageFlags()
	if err != nil {
		return nil, err
	}
	output, err := j.run(ctx, compiler, append(flags, more...)...)
	if err != nil {
		return nil, err
	}
	assembly, err := os.ReadFile(j.output())
	return &Result{filepath.Base(compiler), kernelsAmong(parseRemarks(output), string(assembly))}, err
}

// kernelsAmong leaves out the functions that are not kernels. What those spill counts against each
// kernel that makes a call.
func kernelsAmong(functions []*Kernel, assembly string) (kernels []*Kernel) {
	var callers []*Kernel
	spilledByCallees := 0
	for _, f := range functions {
		_, code, _ := strings.Cut(assembly, "\n"+f.symbol+":")
		if code, _, isKernel := strings.Cut(code, ".amdhsa_kernel "+f.symbol+"\n"); !isKernel {
			spilledByCallees = max(spilledByCallees, f.SpillBytes)
		} else if kernels = append(kernels, f); strings.Contains(code, "s_swappc") {
			callers = append(callers, f)
		}
	}
	for _, k := range callers {
		k.SpillBytes = max(k.SpillBytes, min(spilledByCallees, k.ScratchBytes))
	}
	return kernels
}

func (j job) openCLFlags() ([]string, error) {
	flags := []string{"-x", "cl", "-cl-std=" + cmp.Or(j.Std, "CL1.2"), "-target", "amdgcn-amd-amdhsa", "-mcpu=" + j.Arch}
	if j.groupSize > 0 {
		flags = append(flags, fmt.Sprintf("-D__kernel=__kernel __attribute__((amdgpu_flat_work_group_size(1,%d)))", j.groupSize), "-Dkernel=__kernel")
	}
	return slices.Concat(flags, when(j.FastMath, "-cl-fast-relaxed-math"), when(j.DeviceDebug, "-cl-opt-disable"),
		when(j.SingleConstants, "-cl-single-precision-constant")), nil
}

// hipFlags uses HIP's headers if they are installed, and otherwise a stand-in for their device side.
func (j job) hipFlags() ([]string, error) {
	flags := slices.Concat([]string{"-x", "hip", "--cuda-device-only", "--offload-arch=" + j.Arch, "-std=" + cmp.Or(j.Std, "c++17")},
		when(j.FastMath, "-ffast-math"), when(j.MaxThreads > 0, "--gpu-max-threads-per-block="+strconv.Itoa(j.MaxThreads)))
	for _, root := range []string{os.Getenv("ROCM_PATH"), "/opt/rocm", "/usr"} {
		if _, err := os.Stat(filepath.Join(root, "include/hip/hip_runtime.h")); root != "" && err == nil {
			return append(flags, "--rocm-path="+root, "-include", "hip/hip_runtime.h"), nil
		}
	}
	header := j.folder.Path("hip/hip_runtime.h")
	return append(flags, "-nogpuinc", "-I"+string(j.folder), "-include", header), errors.Join(os.Mkdir(filepath.Dir(header), 0o700), os.WriteFile(header, hipStandIn, 0o600))
}

// deviceLibrary returns the flag that names the folder of the device library.
func deviceLibrary() (flag string, found bool) {
	for _, pattern := range []string{
		os.Getenv("ROCM_DEVICE_LIB_PATH"), os.Getenv("ROCM_PATH") + "/amdgcn/bitcode", "/opt/rocm/amdgcn/bitcode",
		"/usr/lib/*/amdgcn/bitcode", "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode", "/usr/lib64/amdgcn/bitcode",
	} {
		if files, _ := filepath.Glob(filepath.Join(pattern, "ocml.bc")); pattern != "" && len(files) > 0 {
			return "--rocm-device-lib-path=" + filepath.Dir(files[0]), true
		}
	}
	return "", false
}

var remark = regexp.MustCompile(`(?m)^(.*?):(\d+):\d+: remark:\s+([A-Za-z ]+?)(?: \[[^]]*\])?: (\S+) \[-Rpass`)

func parseRemarks(output string) (kernels []*Kernel) {
	k := &Kernel{}
	for _, match := range remark.FindAllStringSubmatch(output, -1) {
		number, _ := strconv.Atoi(match[4])
		switch strings.TrimPrefix(match[3], "Total") {
		case "Function Name":
			k = newKernel(match[4])
			k.File = match[1]
			k.Line, _ = strconv.Atoi(match[2])
			kernels = append(kernels, k)
		case "VGPRs", "AGPRs":
			k.Registers += number
		case "SGPRs":
			k.ScalarRegisters = number
		case "ScratchSize":
			k.ScratchBytes = number
		case "VGPRs Spill":
			k.SpillBytes = min(4*number, k.ScratchBytes) // the rest went to accumulators
		case "Dynamic Stack":
			k.OpenStack = match[4] == "True"
		case "LDS Size":
			k.LocalBytes = number
		}
	}
	return kernels
}
