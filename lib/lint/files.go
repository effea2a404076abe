package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopbook/internal/cfront"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/rules"
	"loopbook/lib/lint/internal/vendorcc"
	"loopbook/lib/machine"
)

// Files are source files with the flags of their compiler.
type Files struct {
	// Paths are files, folders or compile_commands.json. Files end in .cl for OpenCL C, in .cu or .cuh
	// for CUDA, and in .hip for HIP.
	Paths []string
	// Flags are as a build log has them: -Iinclude, -DN=4, -std=c++17, -maxrregcount=64.
	Flags []string
	// Instances names instances of templates to check besides those that the files make, as in "k<float, 128>".
	Instances []string
}

// CheckFiles runs the rules on every kernel in the files. The macros by which the machine's compiler
// names its target, such as __AMDGCN__ and __CUDA_ARCH__, are defined.
//
// A file that cannot be read is a finding, and the others are still checked. The report comes with an
// error if no kernel could be checked, or if a file or an instance does not exist.
func CheckFiles(ctx context.Context, files Files, m machine.Machine, options ...Option) (*Report, error) {
	c, err := newChecker(m, options)
	if err != nil {
		return nil, err
	}
	if len(files.Paths) == 0 {
		return nil, errors.New("there are no files to check")
	}
	if err := new(cfront.Source).AddFlags(files.Flags...); err != nil {
		return nil, err
	}
	w := &walk{checker: c, Files: files, read: map[string]bool{}, unfound: slices.Clone(files.Instances)}
	for _, path := range files.Paths {
		if err := w.checkPath(ctx, path); err != nil {
			return nil, err
		}
	}
	report, err := c.finish()
	for _, name := range w.unfound {
		w.faults = append(w.faults, fmt.Errorf("no file has the template of the instance %s", name))
	}
	return report, cmp.Or(err, errors.Join(w.faults...))
}

// A walk goes through the files.
type walk struct {
	*checker
	Files
	read    map[string]bool // by absolute path, headers too
	unfound []string        // instances
	faults  []error         // of what was asked for, and is not there
}

func (w *walk) checkPath(ctx context.Context, path string) error {
	sources, err := cfront.Sources([]string{path}, nil)
	if err != nil {
		w.faults = append(w.faults, err)
		w.reportUnreadFile(path, err)
		return nil
	}
	named := len(sources) == 1 && sources[0].File == path
	isHeader := func(source cfront.Source) bool { return strings.EqualFold(filepath.Ext(source.File), ".cuh") }
	headers := slices.DeleteFunc(slices.Clone(sources), func(source cfront.Source) bool { return !isHeader(source) })
	for _, source := range append(slices.DeleteFunc(sources, isHeader), headers...) {
		source.Instances = w.Instances
		if err := source.AddFlags(w.Flags...); err != nil {
			return err
		}
		isOther := source.Language == ir.C || w.machine.GPU == nil && source.Language != ir.OpenCL
		if !named && (isOther || isHeader(source) && w.read[absolute(source.File)]) {
			continue
		}
		if err := w.checkFile(ctx, w.targeted(source), named); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) checkFile(ctx context.Context, source cfront.Source, named bool) error {
	if err := source.Load(); err != nil {
		w.faults = append(w.faults, err)
		w.reportUnreadFile(source.File, err)
		return nil
	}
	file := &rules.Reading{Name: source.File}
	unit, err := cfront.Read(ctx, source)
	if file.LacksKernel = named && err == nil; err != nil {
		unit, file.Fault = &ir.Unit{Language: source.Language, File: source.File, Sources: map[string]string{source.File: source.Text}}, err
	}
	for name := range unit.Sources {
		w.read[absolute(name)] = true
	}
	source.Instances = slices.DeleteFunc(slices.Clone(source.Instances), func(name string) bool {
		return unit.Func(name) == nil && !slices.ContainsFunc(unit.Unread, func(f ir.Unread) bool { return ir.SameName(f.Name, name) })
	})
	w.unfound = slices.DeleteFunc(w.unfound, func(name string) bool { return slices.Contains(source.Instances, name) })
	u := w.open(unit)
	if w.withCompiler && w.machine.GPU != nil {
		if file.CompilerFault = u.compile(ctx, source); errors.Is(file.CompilerFault, vendorcc.ErrNoCompiler) {
			return file.CompilerFault
		} else if file.CompilerFault == nil {
			file.Fault = nil // the compiler has listed its kernels
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if file.Fault != nil {
		w.report.Unchecked = append(w.report.Unchecked, Unchecked{File: source.File})
	}
	return u.checkAll(ctx, file)
}

func (w *walk) reportUnreadFile(name string, fault error) {
	w.report.Unchecked = append(w.report.Unchecked, Unchecked{File: name})
	w.open(&ir.Unit{File: name}).run(rules.Facts{File: &rules.Reading{Name: name, Fault: fault}})
}

// targeted returns source as it is built for the machine, unless its flags name another of that vendor's.
func (c *checker) targeted(source cfront.Source) cfront.Source {
	if gpu := c.machine.GPU; gpu != nil && (source.Arch == "" || strings.HasPrefix(source.Arch, "sm_") != (gpu.Vendor == machine.NVIDIA)) {
		source.Arch = gpu.Target
	}
	return source
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}
