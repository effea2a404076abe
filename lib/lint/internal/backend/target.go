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

	// defaultGroup is the largest group for which a kernel without attributes is compiled.
	defaultGroup int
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

func newTarget(gpu *machine.GPU) *target {
	if gpu.Vendor == machine.NVIDIA {
		return nvidiaTarget(gpu)
	}
	return amdTarget(gpu)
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
		defaultGroup: 256, globalOffsets: !hasAnyPrefix(gpu.Target, "gfx6", "gfx7", "gfx8"),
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
			Inline: 100_000, InlineHinted: 100_000, InlineOnce: 100_000, Speculate: 8, PromoteVolatile: true, Size: sizeOf,
		},
		defaultGroup: 256, globalOffsets: true, reserved: 6,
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

// Bounds are what a kernel's attributes promise about its launch.
type Bounds struct {
	// GroupSize is the largest group, and Stated says that an attribute or the user gave it.
	GroupSize int
	Stated    bool
	// RegisterCap is the most registers that the compiler may use.
	RegisterCap int
}

// boundsOf reads a kernel's attributes. A groupSize that is not zero takes their place.
func (t *target) boundsOf(kernel *ir.Func, groupSize int) Bounds {
	const beyondAnyGroup = 1 << 20
	size, groups := int64(0), int64(1)
	if extents, ok := kernel.Attribute("reqd_work_group_size"); ok {
		size = 1
		for _, extent := range extents {
			size = min(size*min(max(extent, 1), beyondAnyGroup), beyondAnyGroup)
		}
	} else if args, ok := kernel.Attribute("amdgpu_flat_work_group_size"); ok && len(args) == 2 {
		size = args[1]
	} else if args, ok := kernel.Attribute("launch_bounds"); ok && len(args) > 0 {
		if size = args[0]; len(args) > 1 && !t.isAMD() {
			groups = min(args[1], int64(t.MaxGroups))
		}
	}
	if groupSize != 0 {
		size = int64(groupSize)
	}
	bounds := Bounds{GroupSize: int(min(size, beyondAnyGroup)), Stated: size > 0, RegisterCap: t.Registers.Max}
	if !bounds.Stated {
		bounds.GroupSize = min(t.defaultGroup, t.MaxGroupSize)
	}
	if bounds.Stated || t.isAMD() {
		bounds.RegisterCap = t.RegisterCap(min(bounds.GroupSize, t.MaxGroupSize), int(groups))
	}
	if args, ok := kernel.Attribute("amdgpu_waves_per_eu"); ok && len(args) > 0 && t.isAMD() {
		bounds.RegisterCap = min(bounds.RegisterCap, t.RegistersFor(int(min(args[0], int64(t.MaxWaves)))))
	}
	for _, name := range []string{"maxnreg", "amdgpu_num_vgpr"} {
		if args, ok := kernel.Attribute(name); ok && len(args) > 0 && args[0] > 0 {
			bounds.RegisterCap = int(min(args[0], int64(bounds.RegisterCap)))
		}
	}
	bounds.RegisterCap = max(bounds.RegisterCap, 1)
	return bounds
}
