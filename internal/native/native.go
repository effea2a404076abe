// Package native compiles programs with the system's C compiler and runs them in a process of
// their own, so that a crash or an endless loop costs the notebook nothing.
package native

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/process"
)

//go:embed harness.c.txt
var harness string

// DefaultFlags tune for the machine at hand. Products and sums are not fused, since a compiler
// fuses differently in different schedules, and equal programs would give different bits.
var DefaultFlags = []string{"-O3", "-march=native", "-ffp-contract=off"}

// FindCompiler returns the C compiler named by the variable CC, or else the first on the path.
func FindCompiler() (string, error) {
	for _, name := range []string{os.Getenv("CC"), "gcc", "cc", "clang"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("this needs a C compiler: install gcc or clang, or name one in the variable CC")
}

// Binary is a compiled program. Close removes it.
type Binary struct {
	// Command is the compiler with its flags, for reports.
	Command string
	// Parallel says that it starts threads.
	Parallel bool

	folder process.Folder
	entry  *ir.Func
}

// Build compiles p. An empty compiler is [FindCompiler]'s, and nil flags are [DefaultFlags]. OpenMP
// is turned on where p has a use for it.
func Build(ctx context.Context, p *ir.Program, compiler string, flags []string) (*Binary, error) {
	if compiler == "" {
		var err error
		if compiler, err = FindCompiler(); err != nil {
			return nil, err
		}
	}
	if flags == nil {
		flags = DefaultFlags
	}
	flags = slices.Concat(flags, openMPFlags(p))
	unit, harnessed := *p.Unit(), []*ir.Func{callerOf(p.Entry()), locatorOf(p)}
	unit.Funcs = slices.Concat(unit.Funcs, harnessed)
	source := "#define main loopbook_main\n" + ir.Print(&unit, ir.C, harnessed...).Text
	return compile(ctx, p.Entry(), compiler, flags, "program.c", source)
}

func compile(ctx context.Context, entry *ir.Func, compiler string, flags []string, name, source string, libraries ...string) (*Binary, error) {
	folder, err := process.NewFolder()
	if err != nil {
		return nil, err
	}
	b := &Binary{Command: filepath.Base(compiler) + " " + strings.Join(flags, " "), Parallel: slices.Contains(flags, "-fopenmp"), folder: folder, entry: entry}
	err = errors.Join(folder.Write(name, source), folder.Write("harness.c", harness))
	if err == nil {
		_, err = folder.Run(ctx, compiler, slices.Concat(flags, []string{"-w", name, "harness.c", "-lm", "-o", executable}, libraries)...)
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("compiling %s with %s: %w", entry.Name, b.Command, err)
	}
	return b, nil
}

// executable has the ending that Windows needs and others do not mind.
const executable = "program.exe"

// Close removes the binary's files.
func (b *Binary) Close() { b.folder.Close() }

func openMPFlags(p *ir.Program) (flags []string) {
	for loop := range ir.All[*ir.Loop](ir.Reachable(p.Entry())...) {
		if loop.Parallel {
			return []string{"-fopenmp"}
		} else if loop.Vectorize {
			flags = []string{"-fopenmp-simd"}
		}
	}
	return flags
}
