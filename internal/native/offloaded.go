package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/internal/offload"
)

// timer measures from the first launch until the first download, each after the device has caught up.
const (
	timerHooks = `#define _POSIX_C_SOURCE 200809L
#define main loopbook_main
static void loopbook_time(int on);
#define LOOPBOOK_ON_LAUNCH loopbook_time(1)
#define LOOPBOOK_ON_DOWNLOAD loopbook_time(0)
`
	timer = `
#include <time.h>
static double loopbook_seconds;
static void loopbook_time(int on) {
  static int running;
  struct timespec t;
  if (on == running) return;
  loopbook_wait();
  clock_gettime(CLOCK_MONOTONIC, &t);
  loopbook_seconds += (on ? -1 : 1) * ((double)t.tv_sec + 1e-9 * (double)t.tv_nsec);
  running = on;
}
static double loopbook_measured(void) {
  loopbook_time(0);
  double seconds = loopbook_seconds;
  loopbook_seconds = 0;
  return seconds > 0 ? seconds : -1;
}
`
)

// ErrNoDevice is the cause of an error when the vendor's compiler, its library or a device is missing.
var ErrNoDevice = errors.New("no device")

type noDevice struct{ error }

func (noDevice) Is(target error) bool { return target == ErrNoDevice }

// BuildOffloaded compiles a program that launches kernels. If exact, the device rounds each product
// before it adds, as the host's code is made to.
func BuildOffloaded(ctx context.Context, p *ir.Program, exact bool) (*Binary, error) {
	language := p.Unit().Language
	call := caller(p.Entry(), "%s", "loopbook_measured()")
	if language != ir.OpenCL {
		call = `extern "C"` + caller(p.Entry(), offload.AnyPointer+"(%s)", "loopbook_measured()")
	}
	return buildForDevice(ctx, p, offload.File(p, language)+timer+call+locator(p), exact)
}

// BuildKernel compiles a kernel with a host that launches it on copies of arrays of the sizes that
// values have. [Binary.Run] then takes the kernel's own arguments.
func BuildKernel(ctx context.Context, p *ir.Program, values args.Values, grid, block [3]int, shared int, exact bool) (*Binary, error) {
	launch := offload.Single{Grid: grid, Block: block, Shared: shared}
	for _, value := range values {
		launch.Sizes = append(launch.Sizes, value.Size())
	}
	const call = `#ifdef __cplusplus
extern "C"
#endif
double loopbook_call(void **slots) {
  loopbook_single(slots);
  return loopbook_measured();
}
`
	return buildForDevice(ctx, p, launch.File(p, p.Unit().Language)+timer+call+locator(ir.NewProgram(&ir.Unit{}, p.Entry())), exact)
}

func buildForDevice(ctx context.Context, p *ir.Program, source string, exact bool) (*Binary, error) {
	language := p.Unit().Language
	if language == ir.OpenCL {
		compiler, err := FindCompiler()
		if err != nil {
			return nil, noDevice{err}
		}
		flags := []string{"-O2", "-ffp-contract=off"}
		if exact {
			flags = append(flags, "-DLOOPBOOK_EXACT")
		}
		binary, err := compile(ctx, p.Entry(), compiler, flags, "program.c", timerHooks+source, "-lOpenCL")
		if err != nil && lacksOpenCL.MatchString(err.Error()) {
			err = noDevice{fmt.Errorf("%w\nThis needs OpenCL's headers and library, which are ocl-icd-opencl-dev on Debian", err)}
		}
		return binary, err
	}
	name, probe, file, flags, unfused := "nvcc", "nvidia-smi", "program.cu", []string{"-O3", "-arch=native"}, []string{"-fmad=false", "-Xcompiler=-ffp-contract=off"}
	if language == ir.HIP {
		name, probe, file, flags, unfused = "hipcc", "rocminfo", "program.hip", []string{"-O3"}, []string{"-ffp-contract=off"}
	}
	compiler, err := exec.LookPath(name)
	if err != nil || exec.CommandContext(ctx, probe).Run() != nil {
		return nil, cmp.Or(context.Cause(ctx), error(noDevice{fmt.Errorf("running %s as %v needs %s on the path, and a GPU that %s finds. Without them, "+
			"loop.Verify evaluates it in process, and with gpu.As(loop.OpenCL) it runs on any OpenCL device", p.Name(), language, name, probe)}))
	}
	if exact {
		flags = slices.Concat(flags, unfused)
	}
	return compile(ctx, p.Entry(), compiler, flags, file, timerHooks+source)
}

var lacksOpenCL = regexp.MustCompile(`CL/cl\.h'?:? (No such file|file not found)|(find|found for) -lOpenCL`)
