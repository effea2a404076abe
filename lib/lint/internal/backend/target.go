package backend

import (
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

// A target is a GPU with the habits of its compiler.
type target struct {
	*machine.GPU
	policy ssa.Policy

	// globalOffsets says that a global access can add a constant to its address for nothing.
	globalOffsets bool
	// reserved and reservedScalar are the registers that the code cannot use for values.
	reserved, reservedScalar int
	// maxIndexed is the most elements of an AMD array that is indexed in registers.
	maxIndexed int64
	// Latencies are in instructions, as the scheduler sees them.
	globalLatency, localLatency, aluLatency int
	// headroom is how far below an occupancy step the scheduler stops hiding latency.
	headroom int
}

func newTarget(gpu *machine.GPU, flags ir.Flags) *target {
	const moreThanAnyRegisters = 1024
	t := amdTarget(gpu)
	if gpu.Vendor == machine.NVIDIA {
		t = nvidiaTarget(gpu)
		t.policy.FastMath, t.policy.ExactDivision = flags.FastMath, !flags.FastMath
	}
	t.policy.WaveSize, t.policy.MaxScalars = gpu.WaveSize, moreThanAnyRegisters
	return t
}

// amdTarget has the thresholds of LLVM 19's AMDGPU back end at -O3.
func amdTarget(gpu *machine.GPU) *target {
	const inliningScale = 11 // AMDGPU's factor on LLVM's thresholds, which count 5 an instruction
	return &target{
		GPU: gpu,
		policy: ssa.Policy{
			Unroll: 300, UnrollPrivate: 2700, UnrollLocal: 1000, UnrollPragma: 16 << 10, UnrollBranch: 200,
			UnrollPartial: 150, RuntimeFactor: 8,
			Inline: 250 * inliningScale / 5, InlineHinted: 325 * inliningScale / 5,
			InlinePrivate: 4000 * inliningScale / 5, InlineOnce: 15_000 / 5,
			Speculate: 4, Size: sizeOf,
		},
		globalOffsets:  !hasAnyPrefix(gpu.Target, "gfx6", "gfx7", "gfx8"),
		reservedScalar: 6, maxIndexed: 16,
		globalLatency: 80, localLatency: 20, aluLatency: 4, headroom: 3,
	}
}

// nvidiaTarget follows nvcc 13, whose thresholds are not published. These are like LLVM's, on which it is
// built, with the longer latencies and the reserved registers that its figures show.
func nvidiaTarget(gpu *machine.GPU) *target {
	return &target{
		GPU: gpu,
		policy: ssa.Policy{
			Unroll: 600, UnrollPrivate: 2700, UnrollLocal: 600, UnrollPragma: 32 << 10,
			UnrollPartial: 150, RuntimeFactor: 4, RuntimeAlways: true,
			Inline: 100_000, InlineHinted: 100_000, InlineOnce: 100_000, Speculate: 8, PromoteVolatile: true, GlobalBarriers: true, Size: sizeOf,
		},
		globalOffsets: true, reserved: 6,
		globalLatency: 200, localLatency: 20, aluLatency: 4,
	}
}

func (t *target) isAMD() bool { return t.Vendor == machine.AMD }

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
