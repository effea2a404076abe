package rules

import (
	"loopbook/lib/lint/internal/fpga"
)

var carriedDataDependence = &Rule{
	ID: "carried-data-dependence", Severity: Warning,
	Summary:  "Each iteration waits for a value that the one before takes several cycles to compute.",
	Help:     "That sets the initiation interval.",
	Advice:   "Move slow operations off the carried value, or keep several partial results in a shift register.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if isLimitedByDependence(l) && l.Critical.Loaded == nil {
			p.Flagf(l.Stmt.Pos, "II is %d because of %s", l.II, dependenceReason(l.Critical))
		}
	}),
}
