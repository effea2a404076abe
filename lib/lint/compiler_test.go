//go:build unix

package lint_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopbook/internal/testtool"
	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// skipWithoutDeviceLibrary ends a test whose compiler lacks AMD's library of builtins.
func skipWithoutDeviceLibrary(t testing.TB, err error) {
	t.Helper()
	if err != nil && strings.Contains(err.Error(), "rocm-device-libs") {
		t.Skip(err)
	}
}

func TestWithClang(t *testing.T) {
	testtool.Find(t, "clang-19", "clang")
	// This kernel calls no builtin, and so needs no device library.
	k, err := lint.Spills(t.Context(), openCL(t, `kernel void k(global float *p, global int *index) {
		local float tile[100];
		float a[17];
		for (int i = 0; i < 17; i++) tile[index[i]] = a[i] = p[i];
		p[0] = a[index[0]] + tile[index[20]];
	}`), machine.RX570, lint.WithCompiler(), lint.GroupSize(1024))
	skipWithoutDeviceLibrary(t, err)
	if must(k, err)(t); k.Compiler.ScratchBytes != 72 || k.Compiler.LocalBytes != 400 || k.Compiler.Registers == 0 || k.Compiler.Occupancy > 8 {
		t.Errorf("got %+v", k.Compiler)
	}
}

func TestTheCompilersGuessesAreMarked(t *testing.T) {
	testtool.Find(t, "clang-19", "clang")
	path := filepath.Join(t.TempDir(), "k.cl")
	source := "inline __attribute__((noinline)) int f(int x) { return x * x; }\nkernel void k(global int *p) { *p = f(*p); }"
	must(0, os.WriteFile(path, []byte(source), 0o600))(t)
	report, err := lint.CheckFiles(t.Context(), lint.Files{Paths: []string{path}}, machine.RX570, lint.WithCompiler())
	skipWithoutDeviceLibrary(t, err)
	if text := must(report, err)(t).String(); !strings.Contains(text, "own figures are guesses") {
		t.Error(text)
	}
}

// With no launch bounds clang compiles HIP for groups of 1,024, so the second overload spills.
func TestTheCompilerTellsOverloadsApartInHIP(t *testing.T) {
	testtool.Find(t, "clang-19", "clang")
	inFolder(t, map[string]string{"k.hip": "#include <hip/hip_runtime.h>\n__global__ void live(double *p) { *p = 1; }\n" + liveFloatsSource(140, "", "") + "void run(double *p) { live<<<1, 64>>>(p); }"})
	report, err := lint.CheckFiles(t.Context(), lint.Files{Paths: []string{"k.hip"}}, machine.MI210, lint.WithCompiler())
	skipWithoutDeviceLibrary(t, err)
	light, spilt := must(report, err)(t).Kernels[0], report.Kernels[1]
	if spilt.Compiler == nil || light.Compiler.Registers > 8 || spilt.Compiler.Registers != 128 || spilt.Compiler.SpillBytes == 0 || spilt.SpillBytes == 0 {
		t.Error(report)
	}
}

func TestACompilersFailureDoesNotEndTheRun(t *testing.T) {
	testtool.Find(t, "clang-19", "clang")
	inFolder(t, map[string]string{
		"a.cl": "void host(void) { undeclared = 1; }\nkernel void a(global int *p) { *p = 1; }",
		"b.cl": "kernel void b(global int *p) { volatile _BitInt(96) wide = *p; *p = wide; }",
	})
	report, err := lint.CheckFiles(t.Context(), lint.Files{Paths: []string{"."}}, machine.RX570, lint.WithCompiler(), lint.Within(lint.Budget{NoScratch: true}))
	skipWithoutDeviceLibrary(t, err)
	var rules []string
	for _, finding := range must(report, err)(t).Findings {
		rules = append(rules, finding.Rule)
	}
	if got := strings.Join(rules, " "); got != "compiler-failed over-budget rough-estimate" || len(report.Kernels) != 2 || !report.Kernels[1].Unread {
		t.Error(report)
	}
}

func TestWithNVCC(t *testing.T) {
	if _, err := exec.LookPath("nvcc"); err != nil {
		t.Skip("nvcc is not on PATH")
	}
	p := must(loop.Parse(t.Context(), loop.CUDA, `#include <cuda_fp16.h>
	template <class T, int N> __global__ void k(T *p, int *index) {
		__shared__ float tile[TILE];
		float a[N];
		for (int i = 0; i < N; i++) tile[index[i]] = a[i] = p[i];
		p[0] = a[index[0]] + tile[index[20]];
	}`, loop.Flags("-DTILE=SECOND(1, 50)", "-DSECOND(a,b)=b"), loop.Entry("k<half, 300>")))(t)
	if k := must(lint.Spills(t.Context(), p, machine.H100, lint.WithCompiler()))(t); k.Compiler == nil || k.Compiler.ScratchBytes != 1200 || k.Compiler.LocalBytes != 200 {
		t.Errorf("got %+v", k.Compiler)
	}
}

// BenchmarkAgainstClang reports how many times less CPU the estimate takes than the compiler.
func BenchmarkAgainstClang(b *testing.B) {
	cpuOf := func(who int) time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for a bad argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	files := accuracyFiles(machine.RX570)
	clang := -cpuOf(syscall.RUSAGE_CHILDREN)
	report, err := lint.CheckFiles(b.Context(), files, machine.RX570, lint.WithCompiler())
	skipWithoutDeviceLibrary(b, err)
	must(report, err)(b)
	clang += cpuOf(syscall.RUSAGE_CHILDREN)
	start := cpuOf(syscall.RUSAGE_SELF)
	for b.Loop() {
		must(lint.CheckFiles(b.Context(), files, machine.RX570))(b)
	}
	b.ReportMetric(float64(clang)*float64(b.N)/float64(cpuOf(syscall.RUSAGE_SELF)-start), "×clang")
}
