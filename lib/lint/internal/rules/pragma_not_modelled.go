package rules

import (
	"loopbook/lib/lint/internal/fpga"
)

var pragmaNotModelled = &Rule{
	ID: "pragma-not-modelled", Severity: Note,
	Summary:  "A loop has a pragma whose effect is not modelled, so its report may differ from the estimate.",
	Help:     "The model honours unroll, ii, ivdep and disable_loop_pipelining. Others, such as loop_coalesce and max_concurrency, also change what the compiler does.",
	Requires: Loops,
	Run: eachLoop(func(p *Pass, l *fpga.Loop) {
		for _, pragma := range l.Unmodelled {
			p.Reportf(l.Stmt.Pos, "The compiler's own report shows its effect.", "#pragma %s is not modelled, so the loop is estimated without it", pragma)
		}
	}),
}
