package backend

import (
	"slices"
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
	// slack is the registers that are lost in any case to aligning pairs and to short-lived copies.
	slack int
	// mostWaste bounds those that are lost to holes between runs.
	mostWaste int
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
			BoostedArray: 960, UnrollPartial: 150, RuntimeFactor: 8,
			Inline: 250 * inliningScale / 5, InlineHinted: 325 * inliningScale / 5,
			InlinePrivate: 4000 * inliningScale / 5, InlineOnce: 15_000 / 5,
			Speculate: 4, Reassociate: true, Size: sizeOf,
		},
		globalOffsets:  !slices.ContainsFunc([]string{"gfx6", "gfx7", "gfx8"}, func(old string) bool { return strings.HasPrefix(gpu.Target, old) }),
		reservedScalar: 6, maxIndexed: 16,
		globalLatency: 80, localLatency: 20, aluLatency: 4, headroom: 3, mostWaste: gpu.Registers.Max,
	}
}

func (t *target) isAMD() bool { return t.Vendor == machine.AMD }
