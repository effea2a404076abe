package lint_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
)

// The caps are those of nvcc 13 and clang 19.
func TestRegistersAreCappedByWhatTheCompilerIsTold(t *testing.T) {
	for _, test := range []struct {
		machine       machine.Machine
		bounds, flag  string
		launched, cap int
	}{
		{machine.H100, "", "-O3", 1024, 255},
		{machine.H100, "__launch_bounds__(1024)", "-O3", 128, 64},
		{machine.H100, "__launch_bounds__(256, 6)", "-O3", 256, 40},
		{machine.H100, "__launch_bounds__(1024, 4)", "-O3", 256, 64},
		{machine.H100, "__maxnreg__(48)", "-O3", 256, 48},
		{machine.H100, "", "-maxrregcount=16", 256, 24},
		{machine.H100, "__launch_bounds__(512)", "-maxrregcount=32", 256, 128},
		{machine.MI210, "", "-O3", 256, 128},
		{machine.MI210, "", "--gpu-max-threads-per-block=512", 256, 256},
		{machine.MI210, "__launch_bounds__(256)", "-O3", 256, 512},
		{machine.MI210, "__launch_bounds__(256, 8)", "-O3", 256, 64},
	} {
		language := map[machine.Vendor]loop.Language{machine.NVIDIA: loop.CUDA, machine.AMD: loop.HIP}[test.machine.GPU.Vendor]
		p := must(loop.Parse(t.Context(), language, "__global__ void "+test.bounds+" k(float *p) { *p = 1; }", loop.Flags(test.flag)))(t)
		if k := must(lint.Spills(t.Context(), p, test.machine, lint.GroupSize(test.launched)))(t); k.RegisterCap != test.cap {
			t.Errorf("%s, %q, %s: the cap is %d, want %d", test.machine.Name, test.bounds, test.flag, k.RegisterCap, test.cap)
		}
	}
}

func liveFloatsSource(n int, bounds, alsoInLoop string) string {
	toCUDA := strings.NewReplacer("kernel void", "__global__ void "+bounds, "global float", "float", "get_global_id(0)", "threadIdx.x")
	return toCUDA.Replace(liveFloats(n, alsoInLoop))
}

func liveFloatsInCUDA(t *testing.T, n int, bounds, alsoInLoop string) *loop.Program {
	return must(loop.Parse(t.Context(), loop.CUDA, liveFloatsSource(n, bounds, alsoInLoop)))(t)
}

func TestALaunchThatCannotStartIsAnError(t *testing.T) {
	report := must(lint.Check(t.Context(), liveFloatsInCUDA(t, 80, "", ""), machine.H100, lint.GroupSize(1024)))(t)
	if err := report.FailOn(lint.Error); err == nil || !strings.Contains(err.Error(), "an SM has room for 64 a thread") || report.Kernels[0].ScratchBytes != 0 {
		t.Errorf("got %v", report)
	}
	bounds := regexp.MustCompile(`__launch_bounds__\(.*\)`).FindString(report.Findings[0].Advice)
	if mended := must(lint.Check(t.Context(), liveFloatsInCUDA(t, 80, bounds, ""), machine.H100, lint.GroupSize(1024)))(t); mended.FailOn(lint.Error) != nil {
		t.Errorf("with %s: %v", bounds, mended)
	}
}

// Each case takes the code in a finding's advice, and puts it where the source has an @.
func TestAdviceEndsItsFinding(t *testing.T) {
	for _, test := range []struct {
		rule            string
		machine         machine.Machine
		source, at, put string
	}{
		{"stray-double", machine.H100, "__global__ void k(float *p) { *p *= @; }", "1e-7", `\S+f\b`},
		{"register-spill", machine.MI210, liveFloatsSource(140, "@", ""), "", `__launch_bounds__\(\d+\)`},
		{"scratch-variable", machine.H100, "__global__ void k(float *p) { float a[900];\n@\nfor (int i = 0; i < 900; i++) a[i] = p[i]; *p = a[9] + a[800]; }", "#pragma nounroll", `#pragma \w+`},
		{"carried-memory-dependence", machine.IntelFPGA, "__global__ void k(int *a, int n) {\n@\nfor (int i = 0; i < n; i++) a[n - i] = a[i]; }", "", `#pragma \w+`},
	} {
		adviceWith := func(code string) string {
			p := must(loop.Parse(t.Context(), loop.CUDA, strings.Replace(test.source, "@", code, 1)))(t)
			for _, finding := range must(lint.Check(t.Context(), p, test.machine))(t).Findings {
				if finding.Rule == test.rule {
					return finding.Advice
				}
			}
			return ""
		}
		if code := regexp.MustCompile(test.put).FindString(adviceWith(test.at)); code == "" || adviceWith(code) != "" {
			t.Errorf("%s: the advice %q does not end it", test.rule, code)
		}
	}
}

func TestABudgetOfNoSpillsAllowsTheLibrarysBuffer(t *testing.T) {
	noSpills := lint.Budget{NoSpills: true}
	if k, err := lint.Require(t.Context(), liveFloatsInCUDA(t, 8, "", "v0 = sinf(v1) + cosf(v2);"), machine.H100, noSpills); err != nil || k.ScratchBytes == 0 {
		t.Errorf("got %v and %v", k, err)
	}
	if _, err := lint.Require(t.Context(), liveFloatsInCUDA(t, 80, "__launch_bounds__(1024)", ""), machine.H100, noSpills); !strings.Contains(fmt.Sprint(err), "bytes of spilled registers") {
		t.Errorf("got %v", err)
	}
}

func TestAnNVIDIAGPUIsSpokenOfInItsOwnWords(t *testing.T) {
	p := must(loop.Parse(t.Context(), loop.CUDA, `__global__ void k(float *p, int *at) {
		__shared__ float tile[12000]; float a[100] = {};
		a[at[0]] = tile[at[1]]; tile[at[2]] = p[0] = a[at[3]];
	}`))(t)
	report := must(lint.Check(t.Context(), p, machine.H100, lint.GroupSize(96), lint.Within(lint.Budget{NoScratch: true, MinOccupancy: 50})))(t)
	k := report.Kernels[0]
	text := report.String() + k.Display().String() + k.String()
	if !strings.Contains(text, "400 bytes of local memory, 48000 bytes of shared memory, 12 warps an SM (19%), limited by shared memory") || !strings.Contains(text, "19% occupancy") {
		t.Error(text)
	}
	for _, foreign := range []string{"scratch", "work-item", "wave", "simd", "group ", "{thread}"} {
		if strings.Contains(strings.ToLower(strings.ReplaceAll(text, "scratch-variable", "")), foreign) {
			t.Errorf("%q is in\n%s", foreign, text)
		}
	}
}

func TestAMappedProgramIsTakenAsItIs(t *testing.T) {
	p := must(loop.Parse(t.Context(), loop.C, `void f(int n, float a[restrict n][n], float b[restrict n], float c[restrict n][n]) {
		for (int i = 0; i < n; i++) b[i] = 2 * b[i];
		for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) c[i][j] = a[i][j] * b[n - 1 - i] + b[j];
	}`))(t)
	mapped := must(gpu.Map(t.Context(), p, machine.H100))(t)
	report, worst := must(lint.Check(t.Context(), mapped, machine.H100))(t), must(lint.Spills(t.Context(), mapped, machine.H100))(t)
	if len(report.Kernels) < 2 || len(worst.Pressure) == 0 || worst.Registers != max(report.Kernels[0].Registers, report.Kernels[1].Registers) {
		t.Errorf("got %v, and as the worst %v", report, worst)
	}
}
