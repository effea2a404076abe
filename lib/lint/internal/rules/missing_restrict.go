package rules

import (
	"loopbook/lib/lint/internal/fpga"
)

var missingRestrict = &Rule{
	ID: "missing-restrict", Severity: Warning,
	Summary:  "Two pointer parameters may overlap, so a loop waits for memory.",
	Help:     "A dependence through global memory is assumed between them.",
	Advice:   "If they never overlap, declare both restrict.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if r := l.Critical; isLimitedByDependence(l) && r.Loaded != nil && r.Loaded != r.Variable {
			p.Flagf(r.Variable.Pos, "the loop on line %d has an II of %d because %s and %s may overlap", l.Stmt.Line, l.II, r.Variable.Name, r.Loaded.Name)
		}
	}),
}
