package rules

import (
	"loopbook/lib/lint/internal/fpga"
)

var carriedMemoryDependence = &Rule{
	ID: "carried-memory-dependence", Severity: Warning,
	Summary:  "Each iteration waits for a load or a store of the one before.",
	Help:     "Use #pragma ivdep if iterations never touch the same element. Otherwise keep recent values in variables, or work on a private copy.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if !isLimitedByDependence(l) || l.Critical.Loaded != l.Critical.Variable {
			return
		}
		advice := "Keep recent values in variables, or work on a copy in a private array."
		if l.Critical.Assumed {
			advice = "If iterations never touch the same element, say so with #pragma ivdep. " + advice
		}
		p.Reportf(l.Stmt.Pos, advice, "II is %d because of %s", l.II, dependenceReason(l.Critical))
	}),
}
