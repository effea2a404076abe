package gpu_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"loopbook/internal/testtool"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
)

// output runs a command and returns what it printed.
func output(t testing.TB, name string, args ...string) string {
	t.Helper()
	text, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%.4000s", name, args, err, text)
	}
	return string(text)
}

// built compiles a program, whose source is among args, and returns its path.
func built(t testing.TB, compiler string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	output(t, compiler, append(args, "-lm", "-o", path)...)
	return path
}

func saved(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rewritten(t testing.TB, p *loop.Program, m machine.Machine, language loop.Language, name string, options ...gpu.Option) string {
	t.Helper()
	return saved(t, name, must(gpu.Rewrite(t.Context(), p, m, append(options, gpu.As(language))...))(t).Text)
}

func requireOpenCL(t testing.TB) (compiler string) {
	t.Helper()
	compiler = testtool.Find(t, "gcc")
	_, err := os.Stat("/usr/include/CL/cl.h")
	if drivers, _ := filepath.Glob("/etc/OpenCL/vendors/*.icd"); err != nil || len(drivers) == 0 {
		testtool.Missing(t, "there is no OpenCL")
	}
	return compiler
}

func requireCUDA(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("nvcc"); err != nil || exec.CommandContext(t.Context(), "nvidia-smi").Run() != nil {
		t.Skip("there is no nvcc, or no GPU")
	}
}

func TestRewrittenFileGivesTheSameBits(t *testing.T) {
	p, gcc := read(t, "varied.c", "varied"), testtool.Find(t, "gcc")
	want := output(t, built(t, gcc, "-ffp-contract=off", "testdata/varied.c"))
	same := func(t *testing.T, program string) {
		if got := output(t, program); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
	t.Run("OpenCL", func(t *testing.T) {
		same(t, built(t, requireOpenCL(t), "-Wall", "-Wno-unknown-pragmas", "-Wno-unused-function", "-Werror", "-DLOOPBOOK_EXACT", rewritten(t, p, machine.RX570, loop.OpenCL, "out.c"), "-lOpenCL"))
	})
	t.Run("CUDA", func(t *testing.T) {
		requireCUDA(t)
		same(t, built(t, "nvcc", "-arch=native", "-fmad=false", rewritten(t, p, machine.H100, loop.CUDA, "out.cu")))
	})
}

func TestHIPCompilesForAMD(t *testing.T) {
	clang, p := testtool.Find(t, "clang-19", "clang"), read(t, "varied.c", "varied")
	whole := rewritten(t, p, machine.MI210, loop.HIP, "whole.hip")
	alone := saved(t, "alone.hip", must(mapped(t, p).Emit(loop.HIP))(t))
	flags := []string{"-x", "hip", "--offload-arch=gfx90a", "-nogpuinc", "-nogpulib", "-Itestdata", "-w"}
	assembly := output(t, clang, append(flags, "-O1", "--cuda-device-only", "-S", "-o", "-", whole)...)
	for _, want := range []string{".amdhsa_kernel varied_0", "s_barrier", "ds_read"} {
		if !strings.Contains(assembly, want) {
			t.Errorf("the device code has no %s", want)
		}
	}
	output(t, clang, append(flags, "-fsyntax-only", whole, alone)...)
}

func TestVerifyAndBenchRunOnADevice(t *testing.T) {
	source, args := read(t, "streams.c", "transpose"), loop.Args{"n": 77}
	for language, require := range map[loop.Language]func(testing.TB){loop.OpenCL: func(t testing.TB) { requireOpenCL(t) }, loop.CUDA: requireCUDA} {
		t.Run(language.String(), func(t *testing.T) {
			require(t)
			onGPU := mapped(t, source, gpu.As(language))
			if err := must(loop.Compiler{}.Verify(t.Context(), args, source, onGPU))(t).Within(0); err != nil {
				t.Error(err)
			}
			benchmark := must(loop.Bench(t.Context(), args, onGPU))(t)
			if benchmark.Programs[0].Seconds <= 0 || !strings.Contains(benchmark.Method, "without transfers") {
				t.Errorf("got %+v", benchmark)
			}
		})
	}
}

func TestMissingCompilerIsNamed(t *testing.T) {
	onGPU := mapped(t, read(t, "streams.c", "smooth"))
	t.Setenv("PATH", t.TempDir())
	if _, err := loop.Bench(t.Context(), loop.Args{"n": 8}, onGPU); err == nil || !strings.Contains(err.Error(), "needs nvcc") {
		t.Errorf("got %v", err)
	}
}

func TestIdiomsKeepResults(t *testing.T) {
	file, clang := read(t, "idioms.c", "bytes"), testtool.Find(t, "clang-19", "clang")
	for _, name := range file.Funcs() {
		source := must(file.Func(name))(t)
		onGPU, args := mapped(t, source, gpu.As(loop.OpenCL)), loop.Args{"n": 9, "m": 35}
		plan := must(gpu.PlanOf(onGPU))(t)
		if len(plan.Kernels) == 0 {
			t.Errorf("%s: %v", name, plan)
		}
		if name == "gathers" {
			args["twice"] = true
		}
		requireIdentical(t, source, onGPU, args)
		var kernels strings.Builder
		for _, k := range plan.Kernels {
			kernels.WriteString(k.Source)
		}
		output(t, clang, "-cl-std=CL1.2", "-fsyntax-only", saved(t, "kernels.cl", kernels.String()))
	}
}

// The calls in the file overlap, interleave, and pass structs, rows and indices.
func TestApplicationIsADropIn(t *testing.T) {
	p, gcc := read(t, "application.c", "evolve"), requireOpenCL(t)
	file := must(gpu.Rewrite(t.Context(), p, machine.H100, gpu.As(loop.OpenCL)))(t)
	for _, name := range []string{"norm_0", "halves_0", "push_0", "triangle_0", "sparse_0", "evolve_1"} {
		if !strings.Contains(file.Text, "launch_"+name) {
			t.Errorf("there is no kernel %s: %v", name, file.Notes)
		}
	}
	t.Setenv("ASAN_OPTIONS", "detect_leaks=0")
	got := output(t, built(t, gcc, "-fsanitize=address", "-DLOOPBOOK_EXACT", saved(t, "out.c", file.Text), "-lOpenCL"))
	if want := output(t, built(t, gcc, "-w", "testdata/application.c")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	symbols := output(t, testtool.Find(t, "clang-19", "clang"), "-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-Itestdata", "-w", "-S", "-o", "-",
		rewritten(t, p, machine.MI210, loop.HIP, "out.hip"))
	if !strings.Contains(symbols, "\nnorm:") {
		t.Error("as C++, the function norm has lost its symbol")
	}
}

func TestTwoDevices(t *testing.T) {
	requireOpenCL(t)
	t.Setenv("POCL_DEVICES", "pthread pthread")
	source, args := read(t, "streams.c", "jacobi"), loop.Args{"n": 50, "steps": 3}
	onGPU := mapped(t, source, gpu.As(loop.OpenCL), gpu.Devices(3), gpu.Texture("A"), gpu.Plain())
	if err := must(loop.Compiler{}.Verify(t.Context(), args, source, onGPU))(t).Within(0); err != nil {
		t.Error(err)
	}
	// A part has 16 of the 48 inner rows, and a row more on either side. After each of 6 sweeps, 48 floats cross each border.
	parts := must(must(gpu.PlanOf(onGPU))(t).For(t.Context(), args))(t).Parts
	for i, part := range parts {
		halos := int64(1+i%2) * 6 * 48 * 4
		if rows := float64(part.Bytes) / (2 * 50 * 4); rows < 17.5 || rows > 18.5 || part.Sent < halos || part.Sent > halos*11/10 {
			t.Errorf("part %d of %d: %+v", i, len(parts), part)
		}
	}
}

// The hook stands for another thread of the host, which writes the last column while the device works.
func TestGapsAreLeftToOtherThreads(t *testing.T) {
	const source = `#include <stdio.h>
float a[64][64], b[64][64];
void once(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < n - 1; j++) a[i][j] = i + j; }
void twice(int n) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n - 1; j++) b[i][j] = a[i][j] + 1;
  putchar(' ');
  for (int i = 0; i < n; i++) for (int j = 0; j < n - 1; j++) a[i][j] = b[i][j] * b[n - 1 - i][j];
}
void sweeps(int n, int steps) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 2; j++) b[i][j] = (a[i-1][j] + a[i+1][j] + a[i][j-1] + a[i][j+1]) / 4;
    for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 2; j++) a[i][j] = (b[i-1][j] + b[i+1][j] + b[i][j-1] + b[i][j+1]) / 4;
  }
}
void renamed(int n, float (*x)[64], float (*y)[64]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n - 1; j++) b[i][j] = x[i][j] / 2;
  putchar(' ');
  for (int i = 0; i < n; i++) for (int j = 0; j < n - 1; j++) y[i][j] = j % 2 ? b[n - 1 - i][j] : 2 * b[i][j];
}
int mark;
void other(void) { for (int i = 0; i < 64; i++) a[i][63] = mark; }
void show(void) {
  double sum = 0;
  if (!HOOKED) other();
  for (int i = 0; i < 64 * 64; i++) sum += a[i / 64][i % 64] * (i % 7 + 1);
  printf("%a\n", sum);
}
int main(void) { mark = 1; once(64); show(); mark = 2; twice(64); show(); mark = 3; sweeps(64, 9); show(); mark = 4; renamed(64, a, a); show(); }
`
	gcc, hooked := requireOpenCL(t), "#define HOOKED 1\n"+source
	want := output(t, built(t, gcc, "-ffp-contract=off", "-DHOOKED=0", saved(t, "source.c", source)))
	for _, devices := range []int{1, 3} {
		file := rewritten(t, parse(t, hooked), machine.H100, loop.OpenCL, "out.c", gpu.Devices(devices), gpu.Only("once", "twice", "sweeps", "renamed"))
		program := built(t, gcc, "-DLOOPBOOK_EXACT", "-DLOOPBOOK_ON_LAUNCH=", "-DLOOPBOOK_ON_DOWNLOAD=void other(void); other()", file, "-lOpenCL")
		if got := output(t, program); got != want {
			t.Errorf("on %d devices: got\n%swant\n%s", devices, got, want)
		}
		if text, _ := os.ReadFile(file); devices == 1 && !regexp.MustCompile(`dev_x = loopbook_borrow\(.*, 0\);`).Match(text) {
			t.Error("an array that is only read has a baseline")
		}
	}
}

// The last two loops are one region, after which the arrays come back. The names are keywords of C++.
func TestFunctionMayEndInARegionOfTwoLoops(t *testing.T) {
	p := must(parse(t, `#include <stdio.h>
typedef enum { OFF, ON } mode;
struct template { mode first; float least; };
void delete(int n, float x[static 1], struct template t, mode m) {
  float least = t.least;
  for (int i = 0; i < n; i++) x[i] += i * m;
  puts("half");
  for (int i = 0; i < n; i++) x[i] -= least;
  for (int i = 0; i < n; i++) x[i] /= 2;
}
int main(void) { float x[9] = {0}; struct template t = {0}; t.least = 1; delete(9, x, t, ON); printf("%g\n", x[8]); }`).Func("delete"))(t)
	hip := rewritten(t, p, machine.MI210, loop.HIP, "out.hip")
	output(t, testtool.Find(t, "clang-19", "clang"), "-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-Itestdata", "-fsyntax-only", hip)
	if got := output(t, built(t, requireOpenCL(t), rewritten(t, p, machine.RX570, loop.OpenCL, "out.c"), "-lOpenCL")); got != "half\n3.5\n" {
		t.Errorf("got %q", got)
	}
}
