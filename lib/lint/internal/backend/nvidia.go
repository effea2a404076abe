package backend

import (
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/occupancy"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

// nvidiaTarget follows nvcc 13, whose thresholds are not published. These come from small experiments:
// its optimiser unrolls a counted loop four times, and its assembler does so again if the body is short.
// The three reserved registers are the stack pointer and two that every count includes.
func nvidiaTarget(gpu *machine.GPU) *target {
	return &target{
		GPU: gpu,
		policy: ssa.Policy{
			Unroll: 600, UnrollPrivate: 2700, UnrollLocal: 600, UnrollPragma: 32 << 10,
			BoostedArray: 1024, UnrollPartial: 150, RuntimeFactor: 4, UnrollAgain: 20,
			Inline: 100_000, InlineHinted: 100_000, InlineOnce: 100_000,
			Speculate: 8, PromoteVolatile: true, GlobalBarriers: true, Size: sizeOf,
		},
		globalOffsets: true, reserved: 3, globalLatency: 200, localLatency: 20, aluLatency: 4, slack: 3, mostWaste: 6,
	}
}

// nvidiaAim returns the registers that the assembler allows itself for code that needs so many. It aims
// at a step of occupancy, whatever the shared memory. Above the first step it takes the next if this one
// would leave it under a tenth in which to start global loads early.
func (t *target) nvidiaAim(needed int, estimate *Estimate) int {
	bounds := estimate.Bounds
	if bounds.Generous {
		return bounds.RegisterCap
	}
	if !bounds.Promised {
		bounds.GroupSize = t.WaveSize * t.SIMDs
	}
	if estimate.loadsAtPeak && needed > occupancy.RegistersFor(t.GPU, t.MaxWaves) {
		needed = min(needed+needed/10, t.Registers.Max)
	}
	return min(occupancy.RegistersFor(t.GPU, t.wavesWith(needed, 0, bounds)), bounds.RegisterCap)
}

// nvidiaRoutines gives the working registers of each builtin and operator, at 32 and at 64 bits. They are
// nvcc's for sm_90 in a kernel that calls it once, less the six that such a kernel has without the call.
var nvidiaRoutines = map[string][2]int{
	"acos": {4, 16}, "acosh": {6, 20}, "asin": {4, 14}, "asinh": {6, 21}, "atan": {4, 8}, "atan2": {14, 21},
	"atanh": {6, 23}, "cbrt": {6, 16}, "cos": {16, 22}, "cosh": {4, 8}, "cospi": {7, 21}, "erf": {6, 10},
	"erfc": {8, 22}, "exp": {4, 8}, "exp10": {4, 8}, "exp2": {2, 8}, "expm1": {5, 10}, "fmod": {8, 16},
	"hypot": {9, 14}, "lgamma": {9, 26}, "log": {4, 16}, "log10": {4, 16}, "log1p": {6, 20}, "log2": {4, 16},
	"pow": {12, 23}, "remainder": {12, 16}, "round": {2, 4}, "rsqrt": {2, 8}, "sin": {16, 22}, "sincos": {16, 22},
	"sinh": {6, 24}, "sinpi": {11, 24}, "sqrt": {6, 14}, "tan": {16, 22}, "tanh": {6, 12}, "tgamma": {14, 26},

	"/": {10, 20}, "integer /": {8, 17}, "constant /": {2, 8}, "*": {0, 6},
}

// callRoom is the registers that a call into the driver's library may overwrite.
const callRoom = 19

// workingOf returns the most registers that an instruction needs at once.
func (t *target) workingOf(v *ssa.Value) int {
	expansion, name := routineOf(v)
	switch {
	case t.isAMD():
		return expansion.working
	case v.Op == ssa.Effect && isLibraryCall(v):
		return callRoom
	case name == "":
		return 0
	}
	return nvidiaRoutines[name][v.Type.Bits/64]
}

func isLibraryCall(v *ssa.Value) bool {
	return v.Effect == builtin.Output || v.Effect == builtin.Assert || v.Effect == builtin.Heap || v.Effect == builtin.Unknown && v.Name != ir.Assembly && !strings.HasPrefix(v.Name, "__")
}

// foldsIntoUsers reports whether NVIDIA's instructions do an integer operation for nothing, or the
// assembler would rather repeat it than keep its result: one multiply-add extends an index, scales it
// and adds it to a pointer, and a constant is added in passing.
func foldsIntoUsers(v *ssa.Value) bool {
	switch {
	case v.Float:
		return false
	case v.Op == ssa.Convert:
		return v.Bits == 64 && v.Args[0].Bits == 32
	case v.Op != ssa.Arith || v.Args[1].InBlock():
		return false
	case v.Arith == ir.Shl || v.Arith == ir.Mul:
		return v.Bits == 64 && v.Args[0].Op == ssa.Convert
	default:
		return v.Arith == ir.Add && v.Args[0].Op != ssa.Phi
	}
}
