package vendorcc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

func nvcc(ctx context.Context, j job) (*Result, error) {
	if j.Language != ir.CUDA {
		return nil, fmt.Errorf("nvcc compiles only CUDA, and this is %s; do without the compiler's figures", j.Language)
	}
	compiler, found := find("nvcc", "/usr/local/cuda/bin/nvcc")
	if !found {
		return nil, fmt.Errorf("%w: nvcc is not on PATH; install the CUDA toolkit", ErrNoCompiler)
	}
	// The PTX that is kept says where each kernel stands. The last two flags only allow more.
	flags := slices.Concat([]string{"-x", "cu", "-arch=" + j.Arch, "-cubin", "--resource-usage", "--keep", "--keep-dir", string(j.folder), "--expt-relaxed-constexpr", "--extended-lambda"},
		when(j.DeviceDebug, "-G"), when(!j.DeviceDebug, "-lineinfo"), when(j.FastMath, "--use_fast_math"),
		when(j.Std != "", "-std="+strings.Replace(j.Std, "gnu", "c", 1)), when(j.MaxRegisters > 0, "-maxrregcount="+strconv.Itoa(j.MaxRegisters)))
	j.Defines = slices.Clone(j.Defines)
	for i, definition := range j.Defines { // nvcc takes a bare comma to start another
		j.Defines[i] = strings.ReplaceAll(definition, ",", `\,`)
	}
	output, err := j.run(ctx, compiler, flags...)
	if err != nil {
		return nil, err
	}
	kernels := parsePTXAS(output)
	ptx, err := os.ReadFile(j.folder.Path(strings.TrimSuffix(filepath.Base(j.File), filepath.Ext(j.File)) + ".ptx"))
	locate(kernels, string(ptx))
	return &Result{"nvcc", kernels}, err
}

var (
	entryFunction = regexp.MustCompile(`^(\S+)' for`)
	registersUsed = regexp.MustCompile(`Used (\d+) registers`)
	stackFrame    = regexp.MustCompile(`(\d+) bytes stack frame`)
	wholeStack    = regexp.MustCompile(`(\d+) bytes cumulative stack size`)
	spillStores   = regexp.MustCompile(`([1-9]\d*) bytes spill stores`)
	sharedUsed    = regexp.MustCompile(`(\d+) bytes smem`)

	entryLine = regexp.MustCompile(`(?s)\.entry (\S+?)\(.*?\.loc\s+(\d+) (\d+)`)
	fileName  = regexp.MustCompile(`\.file\s+(\d+) "(.*?)"`)
)

func parsePTXAS(output string) (kernels []*Kernel) {
	for section := range strings.SplitSeq(output, "Compiling entry function '") {
		number := func(pattern *regexp.Regexp) (n int) {
			if match := pattern.FindStringSubmatch(section); match != nil {
				n, _ = strconv.Atoi(match[1])
			}
			return n
		}
		if name := entryFunction.FindStringSubmatch(section); name != nil {
			k := newKernel(name[1])
			k.Registers, k.ScratchBytes, k.LocalBytes = number(registersUsed), max(number(stackFrame), number(wholeStack)), number(sharedUsed)
			k.SpillBytes, kernels = min(number(spillStores), k.ScratchBytes), append(kernels, k)
		}
	}
	return kernels
}

func locate(kernels []*Kernel, ptx string) {
	files := map[string]string{}
	for _, match := range fileName.FindAllStringSubmatch(ptx, -1) {
		files[match[1]] = match[2]
	}
	for _, match := range entryLine.FindAllStringSubmatch(ptx, -1) {
		if i := slices.IndexFunc(kernels, func(k *Kernel) bool { return k.symbol == match[1] }); i >= 0 {
			kernels[i].File = files[match[2]]
			kernels[i].Line, _ = strconv.Atoi(match[3])
		}
	}
}
