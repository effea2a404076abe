package rules

import (
	"fmt"

	"loopbook/lib/lint/internal/fpga"
)

var outOfOrderIterations = &Rule{
	ID: "out-of-order-iterations", Severity: Warning,
	Summary:  "An inner loop's length varies, so outer iterations could overtake one another.",
	Help:     "No loop around it is pipelined. Give the inner loop a fixed length, and guard its body.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if l.Status == fpga.OutOfOrder {
			p.Reportf(l.Stmt.Pos, variances[l.Variance].advice, "not pipelined: %s", disorderReason(l))
		}
	}),
}

var variances = [...]struct{ cause, advice string }{
	fpga.VariableBound:  {"has a bound that varies", "Give the inner loop a fixed bound, and guard its body."},
	fpga.UnderCondition: {"runs only under a condition", "Run the inner loop always, and test the condition inside it."},
	fpga.EarlyExit:      {"is left early", "Let the inner loop run to its end, with a flag that turns its body off."},
}

func disorderReason(l *fpga.Loop) string {
	return fmt.Sprintf("iterations may get out of order, as the loop on line %d %s", l.Inner.Stmt.Line, variances[l.Variance].cause)
}
