package rules

import (
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/fpga"
)

var ndRangeKernel = &Rule{
	ID: "ndrange-kernel", Severity: Note,
	Summary:  "A kernel runs as many work-items, so its loops are not analysed.",
	Help:     "It asks for an id or has a barrier, so the compiler pipelines work-items. To have its loops pipelined, write the work-items as a loop.",
	Requires: Tree,
	Run: func(p *Pass) {
		if p.Machine.FPGA == nil {
			return
		}
		if fault := NDRangeFault(p.Unit, p.Kernel); fault != nil {
			p.Reportf(fault.Pos, fault.Hint, "%s", fault.Message)
		}
	},
}

// NDRangeFault says what makes a kernel run as many work-items. It is nil for a single work-item.
func NDRangeFault(unit *ir.Unit, kernel *ir.Func) *diag.Error {
	use := fpga.NDRangeUse(kernel)
	if use == nil {
		return nil
	}
	return unit.Errorf(use.Position(), "this makes %s an NDRange kernel, which pipelines work-items and not loop iterations", kernel.Name).
		WithHint("To have its loops pipelined, write the work-items as a loop.")
}
