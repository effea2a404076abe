package rules

import (
	"fmt"

	"loopbook/lib/lint/internal/fpga"
)

var serialRegion = &Rule{
	ID: "serial-region", Severity: Note,
	Summary:  "Only one iteration at a time can be in an inner loop.",
	Help:     "A dependence between iterations runs through the inner loop, which matters when that is short. Let it compute a partial result of its own.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if l.Serial == nil {
			return
		}
		advice := "Let the inner loop compute a partial result of its own, and combine that afterwards."
		if l.Serial.Loaded != nil {
			advice = "If iterations never touch the same element, say so with restrict or #pragma ivdep."
		}
		p.Reportf(l.Stmt.Pos, advice, "%s", SerialReason(l))
	}),
}

// SerialReason names a loop's serial region, and its cause.
func SerialReason(l *fpga.Loop) string {
	return fmt.Sprintf("iterations go one at a time through the loop on line %d, because of %s", l.SerialLoop.Stmt.Line, dependenceName(l.Serial))
}
