// Package vendorcc asks a GPU vendor's compiler what it gives each kernel of a file.
package vendorcc

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/internal/process"
	"loopbook/lib/machine"
)

// ErrNoCompiler is the cause of a failure that no source could avoid.
var ErrNoCompiler = errors.New("the compiler's figures cannot be had")

// A Result has the kernels of one file.
type Result struct {
	Compiler string
	Kernels  []*Kernel
}

// Compile compiles source for its Arch: its File if it names one, and otherwise its Text. A groupSize
// that is not zero is the largest group for which to compile OpenCL C.
func Compile(ctx context.Context, source cfront.Source, gpu *machine.GPU, groupSize int) (*Result, error) {
	if source.Arch == "" {
		return nil, fmt.Errorf(`%w: the machine does not say what to compile for; give its GPU a target such as "gfx803" or "sm_90"`, ErrNoCompiler)
	}
	result, err := compileOnce(ctx, job{Source: source, groupSize: groupSize}, gpu)
	if err != nil {
		return nil, err
	}
	var wanted string
	for _, name := range source.Instances {
		if !slices.ContainsFunc(result.Kernels, func(k *Kernel) bool { return k.likeness(name) >= withDefaults }) {
			wanted += "(void *)" + name + ", "
		}
	}
	if wanted == "" {
		return result, nil
	}
	if source.File != "" {
		source.Includes, source.File, source.Text = append(slices.Clip(source.Includes), absolute(source.File)), "", ""
	}
	source.Text += "\nvoid *loopbook_instances[] = {" + wanted + "};\n"
	return compileOnce(ctx, job{Source: source, groupSize: groupSize}, gpu)
}

func compileOnce(ctx context.Context, j job, gpu *machine.GPU) (result *Result, err error) {
	if j.folder, err = process.NewFolder(); err != nil {
		return nil, err
	}
	defer j.folder.Close()
	if j.File == "" {
		name := "kernel.cu"
		if j.Language == ir.OpenCL {
			name = "kernel.cl"
		}
		j.File = j.folder.Path(name)
		if err := j.folder.Write(name, j.Text); err != nil {
			return nil, err
		}
	}
	if gpu.Vendor == machine.NVIDIA {
		return nvcc(ctx, j)
	}
	return clang(ctx, j)
}

type job struct {
	cfront.Source
	groupSize int
	folder    process.Folder
}

func (j job) output() string { return j.folder.Path("out") }

func when(wanted bool, flag string) []string {
	if wanted {
		return []string{flag}
	}
	return nil
}

// absolute returns a path that cannot be taken for a flag.
func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return "./" + path
}

// run runs a compiler on the job's file, and returns what it printed.
func (j job) run(ctx context.Context, compiler string, flags ...string) (string, error) {
	for _, dir := range j.IncludeDirs {
		flags = append(flags, "-I"+dir)
	}
	for _, name := range j.Undefines {
		flags = append(flags, "-U"+name)
	}
	for _, definition := range j.Defines {
		flags = append(flags, "-D"+definition)
	}
	for _, file := range j.Includes {
		flags = append(flags, "-include", file)
	}
	command := j.folder.Command(ctx, compiler, append(flags, "-w", "-o", j.output(), absolute(j.File))...)
	command.Dir = "" // the build's paths may be relative
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s failed: %w", filepath.Base(compiler), process.Failure(ctx, err, errorsIn(string(output))))
	}
	return string(output), nil
}

func errorsIn(output string) string {
	const most = 10
	var lines []string
	for line := range strings.Lines(output) {
		if !strings.Contains(line, "remark:") && !strings.HasPrefix(line, "ptxas info") && len(lines) < most {
			lines = append(lines, line)
		}
	}
	return strings.TrimSpace(strings.Join(lines, ""))
}

func find(names ...string) (string, bool) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}
