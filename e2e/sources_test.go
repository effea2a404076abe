package e2e

import (
	"testing"

	"loopbook/internal/testtool"
	"loopbook/lib/cachesim"
	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
	"loopbook/lib/schedule/gpu"
	"loopbook/lib/schedule/pipeline"
)

// Every program here adds neighbours in a row of side+1 floats, for side rows.
const side = 32

// value returns a function that ends the test on an error, for use as value(f())(t).
func value[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return v
	}
}

func TestLoopNestsFromAnySourceGoIntoEveryAnalysis(t *testing.T) {
	if _, err := schedule.ISL(); err != nil {
		testtool.Missing(t, err.Error())
	}
	ctx := t.Context()
	c := value(loop.Parse(ctx, loop.C, `void add(float in[32][33], float out[32][32]) {
		for (int y = 0; y < 32; y++) for (int x = 0; x < 32; x++) out[y][x] = in[y][x] + in[y][x+1];
	}`))(t)
	algorithm := value(pipeline.Define("in := input(float32, x, y)\nout(x, y) = in(x, y) + in(x+1, y)"))(t)
	for name, p := range map[string]*loop.Program{
		"C":         c,
		"scheduled": value(schedule.Apply(ctx, c, schedule.Tile(8, "y", "x")))(t),
		"pipeline":  value(algorithm.Program(ctx, side, side))(t),
	} {
		t.Run(name, func(t *testing.T) {
			agrees := func(q *loop.Program) { must(t, value(loop.Verify(ctx, nil, c, q))(t).Within(0)) }
			agrees(p)
			agrees(value(loop.Parse(ctx, loop.C, value(p.Emit(loop.C))(t)))(t))
			agrees(value(schedule.Auto(ctx, p))(t))
			if found := value(schedule.Dependences(ctx, p))(t).Dependences; len(found) > 0 {
				t.Errorf("independent iterations have the dependences %v", found)
			}
			if got := value(cachesim.Run(ctx, machine.Zen4, nil, p))(t).Accesses; got != 3*side*side {
				t.Errorf("%d accesses, want two loads and a store for each point", got)
			}
			if len(value(lint.Pipelining(ctx, p, machine.Arria10))(t).Loops) == 0 {
				t.Error("the FPGA report has no loop")
			}
			for _, m := range []machine.Machine{machine.H100, machine.RX570} {
				mapped := value(gpu.Map(ctx, p, m))(t)
				agrees(mapped)
				for _, launch := range value(gpu.Launches(ctx, mapped, nil))(t) {
					analyseKernel(t, m, launch.Kernel, launch.Args, launch.Size)
				}
			}
		})
	}
}

func TestKernelsInAnyLanguageGoIntoEveryAnalysis(t *testing.T) {
	const body = "out[y*32 + x] = in[y*33 + x] + in[y*33 + x + 1]; }"
	const cuda = "__global__ void add(const float *in, float *out) { int x = threadIdx.x, y = blockIdx.x; " + body
	for language, source := range map[loop.Language]string{
		loop.OpenCL: "kernel void add(global const float *in, global float *out) { int x = get_local_id(0), y = get_group_id(0); " + body,
		loop.CUDA:   cuda,
		loop.HIP:    cuda,
	} {
		t.Run(language.String(), func(t *testing.T) {
			kernel := value(loop.Parse(t.Context(), language, source))(t)
			args := loop.Args{"in": loop.Random(side*(side+1), 1, 2), "out": loop.Zeros(side * side)}
			launch := loop.Launch{Grid: side, Block: side}
			out := value(value(loop.Run(t.Context(), kernel, args, launch))(t).Floats("out"))(t)
			if last := out[len(out)-1]; last < 2 || last > 4 {
				t.Errorf("two numbers from 1 to 2 add up to %v", last)
			}
			for _, m := range []machine.Machine{machine.H100, machine.RX570} {
				analyseKernel(t, m, kernel, args, launch)
			}
		})
	}
}

func analyseKernel(t *testing.T, m machine.Machine, kernel *loop.Program, args loop.Args, launch loop.Launch) {
	t.Helper()
	if k := value(lint.Spills(t.Context(), kernel, m))(t); k.Registers == 0 || k.ScratchBytes > 0 {
		t.Errorf("on %s, a small kernel takes %v", m.Name, k)
	}
	levels := value(cachesim.RunKernel(t.Context(), m, args, kernel, launch))(t).Levels
	if got, input := levels[len(levels)-1].BytesFromNext, int64(4*side*(side+1)); got < input {
		t.Errorf("on %s, %d bytes come from memory for an input of %d", m.Name, got, input)
	}
}
