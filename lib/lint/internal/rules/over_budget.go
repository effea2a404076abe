package rules

import (
	"loopbook/lib/lint/internal/terms"
	"loopbook/lib/machine"
)

var overBudget = &Rule{
	ID: "over-budget", Severity: Error,
	Summary:  "A kernel breaks the budget that it was given.",
	Help:     "The budget comes from lint.Within or from the flags of loopbook lint. It is held against the compiler's figures if it was run, and otherwise against the estimate.",
	Requires: Resources,
	Run: func(p *Pass) {
		for _, breach := range p.Budget.Breaches(p.Kernel.Name, p.Resources, p.Machine.GPU) {
			p.Reportf(p.Kernel.Pos, "", "%s", breach)
		}
	},
}

// A Budget has the fields of package lint's.
type Budget struct {
	NoScratch                                    bool
	MaxScratchBytes, MaxRegisters, MaxLocalBytes int
	MinWaves                                     int
	NoSpills                                     bool
	MinOccupancy                                 int
}

// Breaches says how a kernel breaks the budget.
func (b Budget) Breaches(kernel string, r *Use, gpu *machine.GPU) (breaches []string) {
	estimated, by := "an estimated ", ""
	if r.Compiler != "" {
		estimated, by = "", " by "+r.Compiler
	}
	note := func(broken bool, used int, what, allowed string, limit int) {
		if broken {
			breaches = append(breaches, terms.Of(gpu).Say("%s has %s%d%s%s, and the budget %s %d", kernel, estimated, used, what, by, allowed, limit))
		}
	}
	atMost := func(used int, what string, limit int) { note(limit > 0 && used > limit, used, what, "allows", limit) }
	if b.NoScratch {
		note(r.ScratchBytes > 0, r.ScratchBytes, " bytes of {scratch}", "allows", 0)
	} else {
		atMost(r.ScratchBytes, " bytes of {scratch}", b.MaxScratchBytes)
	}
	note(b.NoSpills && r.SpillBytes > 0, r.SpillBytes, " bytes of spilled registers", "allows", 0)
	atMost(r.Registers, " registers", b.MaxRegisters)
	atMost(r.LocalBytes, " bytes of {local}", b.MaxLocalBytes)
	unit := " waves a SIMD"
	if terms.Of(gpu).CUDA {
		unit = " warps a scheduler"
	}
	note(r.Occupancy.Waves < b.MinWaves, r.Occupancy.Waves, unit, "asks for", b.MinWaves)
	_, percent := terms.Resident(gpu, r.Occupancy.Fraction)
	note(percent < b.MinOccupancy, percent, "% occupancy", "asks for", b.MinOccupancy)
	return breaches
}
