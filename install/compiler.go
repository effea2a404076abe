package install

import (
	"context"

	"loopbook/internal/native"
	"loopbook/internal/process"
	"loopbook/lib/schedule"
)

// The probes build and run a program, since a compiler may be there without its headers or runtime.
const (
	plainProgram = `#include <stdio.h>
int main(void) { puts("works"); }
`
	openMPProgram = `#include <omp.h>
#include <stdio.h>
int main(void) { printf("%d threads\n", omp_get_max_threads()); }
`
)

func probeISL(context.Context) (string, error) { return schedule.ISL() }

func probeCompiler(ctx context.Context) (string, error) {
	compiler, _, err := compileAndRun(ctx, plainProgram)
	if err != nil {
		return "", err
	}
	return askProgram([]string{compiler}, "--version")(ctx)
}

func probeOpenMP(ctx context.Context) (string, error) {
	_, threads, err := compileAndRun(ctx, openMPProgram, "-fopenmp")
	return firstLine(threads), err
}

// compileAndRun uses the compiler that the libraries would, and returns it with the program's output.
func compileAndRun(ctx context.Context, source string, flags ...string) (compiler, printed string, err error) {
	if compiler, err = native.FindCompiler(); err != nil {
		return "", "", err
	}
	folder, err := process.NewFolder()
	if err != nil {
		return "", "", err
	}
	defer folder.Close()
	file, program := folder.Path("probe.c"), folder.Path("probe.exe")
	if err := folder.Write("probe.c", source); err != nil {
		return "", "", err
	}
	if _, err := output(ctx, compiler, append(flags, file, "-o", program)...); err != nil {
		return "", "", err
	}
	printed, err = output(ctx, program)
	return compiler, printed, err
}
