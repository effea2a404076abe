package backend

import (
	"context"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/occupancy"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

// An Estimate is what the compiler is expected to give a function.
type Estimate struct {
	Bounds
	Registers, ScalarRegisters int
	// Spilled counts the vector registers that did not fit under the cap.
	Spilled int
	// SpillBytes is the part of ScratchBytes that they take, here or in a callee.
	ScratchBytes, SpillBytes, LocalBytes int
	// DynamicLocal says that the launch adds local memory of its own choice.
	DynamicLocal bool

	// Code is the function as it was lowered, and Accesses its loads and stores as they were merged.
	Code     *ssa.Func
	Accesses []Access

	*Pressure
	Placements []*Placement
	Buffer     Buffer
	// Locals are the __local variables that are kept.
	Locals []*ssa.Object
	// Calls are those that are not inlined, with the ones that they make.
	Calls   []Call
	Caveats []ssa.Caveat
}

// A Call is the first call of a function that is not inlined.
type Call struct {
	Callee *ir.Func
	At     ir.Pos
	// Estimate is the callee's own. It is nil for a recursive call.
	Estimate *Estimate
}

// An Estimator estimates the kernels of one unit for one GPU.
type Estimator struct {
	*target
	unit     *ir.Unit
	compiler *ssa.Compiler
	// callees holds the functions that are not inlined; one that is being estimated is nil.
	callees map[*ir.Func]*Estimate
	// tightest holds the bounds of each function's most constrained kernel, once they are needed.
	tightest map[*ir.Func]Bounds
	// groupSize, unless it is zero, is what the compiler is told in place of the kernels' attributes.
	groupSize int
}

// NewEstimator returns an estimator for a valid GPU. A groupSize that is not zero is what the
// compiler is told in place of the kernels' attributes.
func NewEstimator(unit *ir.Unit, gpu *machine.GPU, groupSize int) *Estimator {
	t := newTarget(gpu, unit.Flags)
	return &Estimator{target: t, unit: unit, compiler: ssa.NewCompiler(unit, t.policy), callees: map[*ir.Func]*Estimate{}, groupSize: groupSize}
}

// Kernel estimates a kernel, once.
func (e *Estimator) Kernel(ctx context.Context, kernel *ir.Func) (estimate *Estimate, err error) {
	defer diag.Recover(&err, "the estimate of "+kernel.Name)
	estimate, err = e.function(ctx, kernel, e.boundsOf(kernel, e.groupSize))
	if err != nil {
		return nil, err
	}
	estimate.DynamicLocal = slices.ContainsFunc(estimate.Locals, func(o *ssa.Object) bool { return o.Type.Size() < 0 }) || takesLocal(kernel)
	if !e.isAMD() && e.declaresDynamicLocal(estimate) {
		const dynamicAlignment = 16
		estimate.LocalBytes = intmath.RoundUp(estimate.LocalBytes, dynamicAlignment)
	}
	if flags := e.unit.Flags; flags.DeviceDebug || e.isAMD() && flags.Optimize == "0" {
		estimate.Caveats = append(estimate.Caveats, ssa.Caveat{Pos: kernel.Pos, Message: "the flags turn optimisation off, and these are the figures with it on"})
	}
	return estimate, nil
}

// declaresDynamicLocal reports whether the file has an extern __shared__ array. That starts at an
// aligned address in every kernel, whether or not the kernel uses it.
func (e *Estimator) declaresDynamicLocal(estimate *Estimate) bool {
	isDynamic := func(decl *ir.Decl) bool { return decl.Var.Space == ir.Local && decl.Var.Type.Size() < 0 }
	return estimate.DynamicLocal || slices.ContainsFunc(e.unit.Globals, isDynamic) ||
		estimate.LocalBytes > 0 && ir.First(isDynamic, e.unit.Funcs...) != nil
}

func takesLocal(f *ir.Func) bool {
	return slices.ContainsFunc(f.Params, func(param *ir.Var) bool { return param.Type.Space == ir.Local || param.Space == ir.Local })
}

// wavesWith returns the occupancy that the compiler expects.
func (t *target) wavesWith(registers, localBytes int, bounds Bounds) int {
	return occupancy.Of(t.GPU, occupancy.Usage{Registers: registers, LocalBytes: localBytes, GroupSize: bounds.GroupSize}).Waves
}

func (e *Estimator) function(ctx context.Context, function *ir.Func, bounds Bounds) (*Estimate, error) {
	estimate := &Estimate{Bounds: bounds}
	lowered, err := e.lower(ctx, function, estimate)
	if err != nil {
		return nil, err
	}
	code := e.selectInstructions(lowered)
	if err := code.findLiveness(ctx); err != nil {
		return nil, err
	}
	if estimate.Pressure, err = code.measure(ctx); err != nil {
		return nil, err
	}
	estimate.Code, estimate.Accesses = lowered, code.accesses()
	estimate.Locals = localVariables(lowered)
	estimate.LocalBytes, estimate.ScratchBytes = e.localTotal(estimate), frameBytes(estimate.Placements, e.target)
	estimate.Buffer = e.largestBuffer(lowered)
	estimate.ScratchBytes += estimate.Buffer.Bytes
	if err := e.allocate(ctx, code, estimate); err != nil {
		return nil, err
	}
	if !function.Kernel {
		needed := estimate.Registers
		estimate.Registers = min(e.registersOfCallee(needed, lowered), bounds.RegisterCap)
		estimate.ScratchBytes += 4 * e.registersToSave(needed, estimate.Registers)
	}
	return estimate, e.addCallees(ctx, lowered, estimate)
}

// lower lowers a function until all its private variables have homes. Giving one a home in memory
// hides the constants in it, which may cost another variable its place.
func (e *Estimator) lower(ctx context.Context, function *ir.Func, estimate *Estimate) (*ssa.Func, error) {
	const maxRounds = 4
	var room *housing
	for round := 1; ; round++ {
		lowered, err := e.compiler.Lower(ctx, function)
		if err != nil {
			return nil, err
		}
		homeless := addressed(lowered)
		estimate.Caveats = appendMissing(estimate.Caveats, lowered.Caveats, func(c ssa.Caveat) any { return c })
		if len(homeless) == 0 {
			return lowered, nil
		}
		if room == nil {
			room = e.newHousing(lowered, estimate.Bounds)
		}
		room.house(homeless)
		if estimate.Placements = append(estimate.Placements, homeless...); round == maxRounds {
			return lowered, nil
		}
	}
}

func (e *Estimator) localTotal(estimate *Estimate) int {
	total := int64(localBytes(estimate.Locals, e.target))
	for _, p := range estimate.Placements {
		if p.Home == ssa.Shared {
			total = intmath.RoundUp(total, p.Type.Align()) + p.Type.Size()*int64(estimate.GroupSize)
		}
	}
	return int(total)
}

// reloadRoom is the most values that are spilt only to make room for loading others back.
const reloadRoom = 32

// allocate turns pressure into registers. The compiler first finds the occupancy that the code
// allows, and then spends the registers that are free at that occupancy on hiding latency.
func (e *Estimator) allocate(ctx context.Context, code *code, estimate *Estimate) error {
	needed := estimate.Vector + e.reserved
	if most := e.ScalarRegisters.Max; most > 0 {
		wanted := estimate.Scalar + e.reservedScalar
		estimate.ScalarRegisters = min(estimate.withLiterals+e.reservedScalar, most)
		needed += intmath.CeilDiv(max(wanted-most, 0), e.WaveSize) // the rest go to lanes of vector registers
	}
	if needed > estimate.RegisterCap && !e.isAMD() { // the assembler computes about half of these again before it spills
		needed = max(needed-estimate.recomputable/2, estimate.RegisterCap)
	}
	if needed > estimate.RegisterCap {
		estimate.Registers, estimate.Spilled = estimate.RegisterCap, needed-estimate.RegisterCap
		if estimate.ScratchBytes == 0 && e.isAMD() {
			estimate.ScratchBytes = 4 // the compiler's own slot
		}
		estimate.SpillBytes = 4 * (estimate.Spilled + min(estimate.Spilled, reloadRoom))
		estimate.ScratchBytes += estimate.SpillBytes
		return nil
	}
	free := e.nvidiaAim(needed, estimate)
	most := free
	if e.isAMD() {
		waves := e.wavesWith(needed, min(estimate.LocalBytes, e.Local.Max), estimate.Bounds)
		free = min(occupancy.RegistersFor(e.GPU, waves), estimate.RegisterCap)
		most = min(max(free, needed*(100+wastePercent)/100), estimate.RegisterCap)
	}
	relaxed, err := code.relaxed(ctx, max(free-e.headroom-e.reserved, 1))
	estimate.Registers = min(max(relaxed+e.reserved, needed), most)
	return err
}
