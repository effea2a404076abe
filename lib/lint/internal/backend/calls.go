package backend

import (
	"context"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// addCallees adds what the functions that are not inlined take.
func (e *Estimator) addCallees(ctx context.Context, lowered *ssa.Func, estimate *Estimate) error {
	deepest, clobbered := 0, 0
	for _, v := range lowered.Values {
		if v.Op != ssa.Call || slices.ContainsFunc(estimate.Calls, func(c Call) bool { return c.Callee == v.Callee }) {
			continue
		}
		callee, err := e.callee(ctx, v.Callee)
		if err != nil {
			return err
		}
		if estimate.Calls = append(estimate.Calls, Call{v.Callee, v.Origin.Pos, callee}); callee != nil {
			estimate.absorb(callee)
			deepest, clobbered = max(deepest, callee.ScratchBytes), max(clobbered, callee.Registers)
		}
	}
	if len(estimate.Calls) > 0 {
		estimate.Registers = min(max(estimate.Registers, e.registersToKeep(estimate.acrossCalls, clobbered)), estimate.RegisterCap)
		if e.isAMD() && e.ScalarRegisters.Max > 0 {
			estimate.ScalarRegisters = min(max(estimate.ScalarRegisters, stackPointer+e.reservedScalar), e.ScalarRegisters.Max)
		}
		estimate.ScratchBytes += deepest
		estimate.LocalBytes = e.localTotal(estimate)
	}
	return nil
}

func (e *Estimator) callee(ctx context.Context, function *ir.Func) (*Estimate, error) {
	if estimate, started := e.callees[function]; started {
		return estimate, nil
	}
	e.callees[function] = nil
	estimate, err := e.function(ctx, function, e.calleeBounds(function))
	if e.callees[function] = estimate; err != nil {
		delete(e.callees, function)
	}
	return estimate, err
}

// calleeBounds returns the bounds for a function that is not inlined. It must suit every kernel that
// calls it, and clang takes it that an OpenCL function which is not static has callers with the
// largest groups in other files.
func (e *Estimator) calleeBounds(function *ir.Func) Bounds {
	if e.isAMD() && e.unit.Language == ir.OpenCL && !function.Static {
		return e.boundsOf(function, e.MaxGroupSize)
	}
	if e.tightest == nil {
		e.tightest = map[*ir.Func]Bounds{}
		for _, kernel := range e.unit.Funcs {
			if !kernel.Kernel {
				continue
			}
			bounds := e.boundsOf(kernel, e.groupSize)
			for _, reached := range ir.Reachable(kernel) {
				if known, found := e.tightest[reached]; !found || bounds.RegisterCap < known.RegisterCap {
					e.tightest[reached] = bounds
				}
			}
		}
	}
	if bounds, found := e.tightest[function]; found {
		return bounds
	}
	return e.boundsOf(function, e.groupSize)
}

func (estimate *Estimate) absorb(callee *Estimate) {
	estimate.Registers = max(estimate.Registers, callee.Registers)
	estimate.ScalarRegisters = max(estimate.ScalarRegisters, callee.ScalarRegisters)
	estimate.SpillBytes = max(estimate.SpillBytes, callee.SpillBytes)
	if callee.Buffer.Bytes > estimate.Buffer.Bytes {
		estimate.Buffer = callee.Buffer
	}
	estimate.Placements = appendMissing(estimate.Placements, callee.Placements, func(p *Placement) any { return p })
	estimate.Locals = appendMissing(estimate.Locals, callee.Locals, func(o *ssa.Object) any { return o.Var })
	estimate.Calls = appendMissing(estimate.Calls, callee.Calls, func(c Call) any { return c.Callee })
	estimate.Caveats = appendMissing(estimate.Caveats, callee.Caveats, func(c ssa.Caveat) any { return c })
}

func appendMissing[T any](list, more []T, identity func(T) any) []T {
	for _, item := range more {
		if !slices.ContainsFunc(list, func(known T) bool { return identity(known) == identity(item) }) {
			list = append(list, item)
		}
	}
	return list
}

// In AMD's calling convention a callee preserves every other run of eight registers from the fortieth
// on, and is passed the work-item's id in the thirty-second. The stack pointer is the
// thirty-third scalar register.
const (
	firstPreserved = 40
	preservedRun   = 8
	idRegister     = 32
	stackPointer   = 33
)

// inAlternateRuns returns how far count registers reach if every other run is skipped.
func inAlternateRuns(count int) int { return count + (count-1)/preservedRun*preservedRun }

// registersToKeep returns how far up the register file a caller goes to keep some values across
// calls: past what the callees clobber, or into the registers that they preserve.
func (t *target) registersToKeep(values, clobbered int) int {
	if values <= 0 || !t.isAMD() {
		return clobbered + max(values, 0)
	}
	return min(clobbered+values, firstPreserved+inAlternateRuns(values))
}

// registersOfCallee returns how far up the register file a callee goes for the registers that it
// needs, since it avoids those that it would have to save.
func (t *target) registersOfCallee(needed int, f *ssa.Func) int {
	switch {
	case !t.isAMD():
		return needed
	case needed > firstPreserved:
		return firstPreserved + preservedRun + inAlternateRuns(needed-firstPreserved)
	case slices.ContainsFunc(f.Values, (*ssa.Value).IsLocalID):
		return max(needed, idRegister)
	}
	return needed
}

// registersToSave counts the preserved registers that a callee cannot avoid, and so saves in scratch,
// if it needs some of the first reach.
func (t *target) registersToSave(needed, reach int) int {
	if !t.isAMD() || reach <= firstPreserved {
		return 0
	}
	past := reach - firstPreserved
	preserved := past/(2*preservedRun)*preservedRun + min(past%(2*preservedRun), preservedRun)
	return max(needed-(reach-preserved), 0)
}
