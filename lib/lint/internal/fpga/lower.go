package fpga

import (
	"context"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

const (
	// smallLoop is the most iterations of a loop over registers that the compiler unrolls unasked.
	smallLoop = 16
	// MaxUnroll is the most iterations that are unrolled on request.
	MaxUnroll = 1 << 16
	// maxRegisters is the most numbers of one variable that are followed one by one.
	maxRegisters = 4096
)

// policy inlines every call, and unrolls little unasked.
var policy = ssa.Policy{
	Inline: 1 << 30, InlineHinted: 1 << 30, ExactDivision: true, PromoteVolatile: true,
	UnrollPragma: MaxUnroll, MaxScalars: maxRegisters, Unrolling: unrolling, Size: func(*ssa.Value) int { return 1 },
}

func unrolling(s *ir.Loop, trips func(limit int) int) (copies int, fully bool) {
	limit := s.Unroll
	switch {
	case s.Unroll == ir.FullUnroll:
		limit = MaxUnroll
	case s.Unroll == 0 && usesOnlyRegisters(s):
		limit = smallLoop
	}
	if count := trips(min(limit, MaxUnroll)); count > 0 {
		return count, true
	}
	return max(s.Unroll, 1), false
}

// lower returns a kernel's instructions. A private array that is indexed at run time is in RAM.
func lower(ctx context.Context, unit *ir.Unit, kernel *ir.Func) (*ssa.Func, error) {
	if jump := ir.First(ir.Is[*ir.Goto], ir.Reachable(kernel)...); jump != nil {
		return nil, unit.Errorf(jump.Position(), "goto is not supported in a kernel for an FPGA")
	}
	asKernel := *kernel // the arrays of a C function are in global memory too
	asKernel.Kernel = true
	for compiler := ssa.NewCompiler(unit, policy); ; {
		lowered, err := compiler.Lower(ctx, &asKernel)
		if err != nil {
			return nil, err
		}
		settled := true
		for _, v := range lowered.Values {
			if v.Op == ssa.Call {
				return nil, unit.Errorf(v.Origin.Pos, "%s is recursive, which no circuit can be", v.Callee.Name)
			}
			if v.Target.IsPrivate() && v.Target.Home == ssa.Scalars {
				v.Target.Home, settled = ssa.Scratch, false
			}
		}
		if settled {
			return lowered, nil
		}
	}
}

// NDRangeUse returns what makes kernel run as many work-items, or nil for a single work-item.
func NDRangeUse(kernel *ir.Func) ir.Node {
	return ir.First(func(n ir.Node) bool {
		switch n.(type) {
		case *ir.Launch, *ir.Barrier:
			return true
		}
		return false
	}, ir.Reachable(kernel)...)
}

// assignedIn returns the variables that n may change, apart from through older pointers.
func assignedIn(n ir.Node) map[*ir.Var]bool {
	assigned := map[*ir.Var]bool{}
	for n := range ir.All[ir.Node](n) {
		switch n := n.(type) {
		case *ir.Assign:
			assigned[ir.Holder(n.Target)] = true
		case *ir.Address:
			assigned[ir.Holder(n.X)] = true
		case *ir.Cast:
			if n.X.Type().Kind == ir.ArrayKind {
				assigned[ir.Holder(n.X)] = true
			}
		}
	}
	return assigned
}

func usesOnlyRegisters(s *ir.Loop) bool {
	return !ir.Contains(s.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Index:
			return ir.Holder(n) == nil || ir.Holder(n).Space != ir.Private
		case *ir.Loop, *ir.Call:
			return true
		default:
			return false
		}
	})
}
