package rules

import (
	"loopbook/lib/lint/internal/fpga"
)

var unrollFailed = &Rule{
	ID: "unroll-failed", Severity: Warning,
	Summary:  "A loop cannot be unrolled fully, as its #pragma unroll asks.",
	Help:     "Its trip count is not a constant.",
	Advice:   "Give the loop constant bounds, or the pragma a factor.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		if l.UnrollFailed {
			p.Flagf(l.Stmt.Pos, "the loop is not unrolled: its trip count is not a constant of at most %d", fpga.MaxUnroll)
		}
	}),
}
