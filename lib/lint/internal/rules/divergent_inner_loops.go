package rules

import (
	"fmt"

	"loopbook/lib/lint/internal/fpga"
)

var divergentInnerLoops = &Rule{
	ID: "divergent-inner-loops", Severity: Warning,
	Summary:  "An iteration runs one of several inner loops, so iterations take different paths.",
	Help:     "The outer loop is not pipelined.",
	Advice:   "Run every inner loop, and test the condition inside each.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if l.Status == fpga.Divergent {
			p.Flagf(l.Stmt.Pos, "not pipelined: %s", divergenceReason(l))
		}
	}),
}

func divergenceReason(l *fpga.Loop) string {
	return fmt.Sprintf("the branches on line %d hold different inner loops", l.Culprit.Line)
}
