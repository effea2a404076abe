package rules

import (
	"loopbook/lib/lint/internal/fpga"
)

var iiNotMet = &Rule{
	ID: "ii-not-met", Severity: Error,
	Summary:  "A loop cannot have the initiation interval that its #pragma ii demands.",
	Help:     "A dependence takes longer, or the loop is not pipelined.",
	Advice:   "Remove the cause, or ask for a longer interval.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if l.RequestedII > 0 && l.II != l.RequestedII {
			p.Flagf(l.Stmt.Pos, "#pragma ii %d cannot be met: %s", l.RequestedII, Reason(l))
		}
	}),
}
