package cost

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"loopbook/internal/cfront"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

func estimate(t *testing.T, m machine.Machine, language ir.Language, source string, n int, options Options) *Estimate {
	t.Helper()
	unit, err := cfront.Read(t.Context(), cfront.Source{Language: language, File: "f", Text: source})
	if err != nil {
		t.Fatal(err)
	}
	p := ir.NewProgram(unit, unit.Func("f"))
	e, err := Time(t.Context(), m, p, Typical(p, n), options)
	if err != nil {
		t.Fatal(err)
	}
	lines := 0.0
	for _, seconds := range e.Lines {
		lines += seconds
	}
	if math.Abs(lines/e.Seconds-1) > 1e-9 || math.Abs(e.Parts.Sum()/e.Seconds-1) > 1e-9 {
		t.Errorf("of %g s, the lines have %g and the parts %g", e.Seconds, lines, e.Parts.Sum())
	}
	return e
}

// mustFollow requires an estimate to be a little above the least time that one bound allows.
func mustFollow(t *testing.T, e *Estimate, bound Bound, least float64) {
	t.Helper()
	if e.Bound != bound || e.Seconds < least || e.Seconds > 1.3*least {
		t.Errorf("%s allows %g s, and the estimate is %g s, bound by %s", bound, least, e.Seconds, e.Bound)
	}
}

func TestOverlappedTimesLieBetweenTheLongestAndTheSum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		time := rapid.Float64Range(1, 1e9)
		times := Times{Memory: time.Draw(t, "memory"), Issue: time.Draw(t, "issue"), Latency: time.Draw(t, "latency")}
		got := times.overlapped(rapid.Float64Range(1, 8).Draw(t, "power")).Sum()
		if got < times[times.Longest()]*(1-1e-9) || got > times.Sum()*(1+1e-9) {
			t.Fatalf("%v take %v together", times, got)
		}
	})
}

func TestAnOrderedSumWaitsForEachAddition(t *testing.T) {
	const n = 2000
	cpu := CPUOf(machine.Zen4)
	e := estimate(t, machine.Zen4, ir.C, "float f(int n, float *x) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }", n, Options{})
	mustFollow(t, e, Latency, (n-cpu.Window)*cpu.AddLatency/cpu.clock) // the last additions run beside what follows
}

func TestCallsWithEffectsAreMadeOneByOne(t *testing.T) {
	const n = 1000
	cpu := CPUOf(machine.Zen4)
	for call, cycles := range map[string]float64{"rand()": 2 * (cpu.Call + locked), `printf("%d", i)`: 5 * cpu.Call} {
		e := estimate(t, machine.Zen4, ir.C, "#include <stdio.h>\n#include <stdlib.h>\n"+
			"int f(int n) { int s = 0; for (int i = 0; i < n; i++) s += "+call+"; return s; }", n, Options{})
		mustFollow(t, e, Calls, n*cycles/cpu.clock)
	}
}

func TestALargeCopyWaitsForMemory(t *testing.T) {
	const n = 1 << 28
	e := estimate(t, machine.H100, ir.CUDA, "__global__ void f(int n, float4 *a, float4 *b) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] = b[i]; }",
		n, Options{Launch: eval.Launch{Grid: [3]int{n / 256}, Block: [3]int{256}}})
	mustFollow(t, e, Memory, 2*16*n/(machine.H100.Memory.Bandwidth*giga))
}

func TestAnEmptyKernelTakesItsLaunch(t *testing.T) {
	gpu, err := newGPU(machine.H100)
	if err != nil {
		t.Fatal(err)
	}
	e := estimate(t, machine.H100, ir.CUDA, "__global__ void f() {}", 0, Options{Launch: eval.Launch{Grid: [3]int{1}, Block: [3]int{32}}})
	mustFollow(t, e, Launch, gpu.LaunchMicros/1e6)
}

func TestAccessTimeAddsEachLevelsFurtherLatency(t *testing.T) {
	m := machine.Machine{Caches: []machine.Cache{{Latency: 4}, {Latency: 14}}, Memory: machine.Memory{Latency: 214}, TLB: []machine.TLB{{MissPenalty: 25}}}
	if got, want := AccessTime(m, 8, []int64{4, 1}, []int64{2}), (4*4+3*14+214+2*25)/8.0; got != want {
		t.Errorf("got %v cycles, want %v", got, want)
	}
}
