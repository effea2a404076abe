package rules

import (
	"fmt"

	"loopbook/lib/lint/internal/fpga"
)

var exitCondition = &Rule{
	ID: "exit-condition", Severity: Warning,
	Summary:  "Whether a loop goes on is not known when its next iteration should start.",
	Help:     "The condition waits for a load, a channel, a division or a math function.",
	Advice:   "Count to a bound that is known before the loop, and guard the body with the test.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if l.Status == fpga.ExitCondition {
			p.Flagf(l.Stmt.Pos, "not pipelined: %s", exitReason(l))
		}
	}),
}

func exitReason(l *fpga.Loop) string {
	return fmt.Sprintf("its exit condition waits for the %s on line %d", l.Culprit.What, l.Culprit.Line)
}
