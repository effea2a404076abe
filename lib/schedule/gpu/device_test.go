package gpu_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
)

var polybench = flag.String("polybench", "", "the folder of PolyBench/C 4.2.1, for the tests and benchmarks that use it")

// polybenchKernels returns the path of each kernel by its name, and the flags that all need.
func polybenchKernels(t testing.TB) (map[string]string, string) {
	if *polybench == "" {
		t.Skip("give -polybench DIR")
	}
	paths := map[string]string{}
	for file := range strings.FieldsSeq(string(must(os.ReadFile(filepath.Join(*polybench, "utilities", "benchmark_list")))(t))) {
		paths[strings.TrimSuffix(filepath.Base(file), ".c")] = filepath.Join(*polybench, file)
	}
	return paths, "-I" + filepath.Join(*polybench, "utilities")
}

// TestPolyBench compares what each unmodified program prints with what it prints after Rewrite.
func TestPolyBench(t *testing.T) {
	paths, include := polybenchKernels(t)
	for name, path := range paths {
		flags := []string{include, "-I" + filepath.Dir(path), "-DSMALL_DATASET", "-DPOLYBENCH_DUMP_ARRAYS"}
		if len(name)%2 == 0 {
			flags = append(flags, "-DPOLYBENCH_USE_C99_PROTO") // arrays of variable length
		}
		p := must(loop.ReadFile(t.Context(), path, loop.Flags(flags...)))(t)
		build := func(t *testing.T, compiler string, args ...string) string {
			return built(t, compiler, append(append([]string{filepath.Join(*polybench, "utilities", "polybench.c")}, flags...), args...)...)
		}
		same := func(t *testing.T, program string) {
			if output(t, program) != output(t, build(t, "gcc", "-ffp-contract=off", path)) {
				t.Error("the results differ")
			}
		}
		for _, devices := range []int{1, 2} {
			t.Run(fmt.Sprint("OpenCL/", devices, "/", name), func(t *testing.T) {
				t.Parallel()
				same(t, build(t, requireOpenCL(t), "-DLOOPBOOK_EXACT", rewritten(t, p, machine.H100, loop.OpenCL, "out.c", gpu.Devices(devices)), "-lOpenCL"))
			})
			t.Run(fmt.Sprint("CUDA/", devices, "/", name), func(t *testing.T) {
				t.Parallel()
				requireCUDA(t)
				program := build(t, "nvcc", "-arch=native", "-fmad=false", rewritten(t, p, machine.H100, loop.CUDA, "out.cu", gpu.Devices(devices)))
				same(t, program)
				sanitize(t, program)
			})
		}
	}
}

// sanitize runs a program's first launches under compute-sanitizer, if there is one.
func sanitize(t *testing.T, program string) {
	if _, err := exec.LookPath("compute-sanitizer"); err == nil {
		for _, tool := range []string{"memcheck", "racecheck"} {
			output(t, "compute-sanitizer", "--tool", tool, "--launch-count=100", "--error-exitcode=1", "--require-cuda-init=no", program)
		}
	}
}

func TestApplicationOnCUDA(t *testing.T) {
	requireCUDA(t)
	want := output(t, built(t, "gcc", "-w", "testdata/application.c"))
	for _, devices := range []int{1, 3} {
		program := built(t, "nvcc", "-arch=native", "-fmad=false", rewritten(t, read(t, "application.c", "evolve"), machine.H100, loop.CUDA, "out.cu", gpu.Devices(devices)))
		if got := output(t, program); got != want {
			t.Errorf("on %d devices, got\n%swant\n%s", devices, got, want)
		}
		sanitize(t, program)
	}
}

// TestLayersOnCUDA runs each kind of kernel at sizes that no tile divides, and one with more than 2³² elements.
func TestLayersOnCUDA(t *testing.T) {
	requireCUDA(t)
	program := saved(t, "layers.c", string(must(os.ReadFile("testdata/layers.c"))(t))+`
#include <stdlib.h>
void fill(int rows, char *a) { for (int i = 0; i < rows; i++) for (int j = 0; j < 65536; j++) a[i * 65536L + j] = i + j; }
int main(int count, char **args) {
  float *a = calloc(1 << 23, 4), *b = calloc(1 << 23, 4), *c = calloc(1 << 23, 4), *d = calloc(1 << 23, 4);
  if (count > 1) {
    char *huge = malloc(65540L << 16);
    fill(65540, huge);
    return huge[(65539L << 16) + 7] != 10;
  }
  square(2100, 2100, 20, a, b, c), square(131, 67, 45, a, b, c), square(1001, 1001, 19, a, b, c);
  convolution(3, 5, 70, 19, 21, (void *)a, (void *)b, c, (void *)d);
  softmax(37, 5000, (void *)a, (void *)b), softmax(300, 33, (void *)a, (void *)b), layernorm(37, 777, a, b, c, d);
  matvec(99, 1234, (void *)a, b, c), vecmat(999, 123, (void *)a, b, c);
  return dot(100001, a, b) != 0;
}`)
	p := must(loop.ReadFile(t.Context(), program))(t)
	for _, options := range [][]gpu.Option{nil, {gpu.Reassociate()}} {
		t.Run(fmt.Sprint(options), func(t *testing.T) {
			t.Parallel()
			binary := built(t, "nvcc", "-arch=native", rewritten(t, p, machine.H100, loop.CUDA, "out.cu", options...))
			if sanitize(t, binary); options == nil {
				output(t, binary, "huge")
			}
		})
	}
}

// fastest returns the seconds of each program, having checked that their results agree.
func fastest(b *testing.B, args loop.Args, programs ...*loop.Program) (seconds []float64) {
	for _, timing := range must(loop.Bench(b.Context(), args, programs...))(b).Programs {
		for _, d := range timing.Arrays {
			if d.RelativeError > 1e-4 {
				b.Errorf("%s differs in %s by %g", timing.Name, d.Array, d.RelativeError)
			}
		}
		seconds = append(seconds, timing.Seconds)
	}
	return seconds
}

func report(b *testing.B, seconds, baseline float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e3*seconds, "ms")
	b.ReportMetric(1e3*baseline, "baseline-ms")
	b.ReportMetric(baseline/seconds, "x-baseline")
}

// BenchmarkPyTorch prints the table of testdata/pytorch.py for the held-out sizes. Run it with -benchtime 1x.
func BenchmarkPyTorch(b *testing.B) {
	requireCUDA(b)
	file, folder := read(b, "layers.c", "dot"), b.TempDir()
	for _, name := range file.Funcs() {
		for label, options := range map[string][]gpu.Option{"reassociated": {gpu.Reassociate()}, "ordered": nil} {
			if p := mapped(b, must(file.Func(name))(b), options...); p.Language() == loop.CUDA {
				if err := p.Save(filepath.Join(folder, name+"."+label+".cu")); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	fmt.Print(output(b, "python3", "-W", "ignore", "testdata/pytorch.py", folder, "held-out"))
}

// BenchmarkTechniques sets each of some techniques beside the mapping without it. Run it with -benchtime 1x.
func BenchmarkTechniques(b *testing.B) {
	requireCUDA(b)
	for _, c := range []struct {
		name          string
		args          loop.Args
		without, with gpu.Option
	}{
		{"jacobi", loop.Args{"n": 8192, "steps": 48}, gpu.TimeTile(1), gpu.Option{}},
		{"heat", loop.Args{"n": 384, "steps": 10}, gpu.TimeTile(1), gpu.Option{}},
		{"align", loop.Args{"n": 4000}, gpu.Plain(), gpu.Option{}},
		{"smooth", loop.Args{"n": 8192}, gpu.Option{}, gpu.Texture("A")},
		{"gather", loop.Args{"n": 1 << 24}, gpu.Option{}, gpu.Texture("from")},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := read(b, "streams.c", c.name)
			seconds := fastest(b, c.args, mapped(b, p, c.without), mapped(b, p, c.with))
			report(b, seconds[1], seconds[0])
		})
	}
}
