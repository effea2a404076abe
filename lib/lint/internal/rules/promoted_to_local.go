package rules

import (
	"loopbook/lib/lint/internal/ssa"
)

var promotedToLocal = &Rule{
	ID: "promoted-to-local", Severity: Note,
	Summary:  "The compiler moves a small private array to local memory, with a copy for each work-item.",
	Help:     "AMD's compiler does so where it costs no occupancy. The array goes to scratch instead if it grows, or if the kernel needs the local memory.",
	Requires: Estimate,
	Run: func(p *Pass) {
		for _, placement := range p.Estimate.Placements {
			if placement.Home == ssa.Shared {
				p.Reportf(placement.Pos, "It goes to scratch instead if it grows, or if the kernel needs the local memory.",
					"%s is indexed at run time %s, and moves to local memory, where it takes %d bytes a group",
					placement.Name(), where(placement), placement.Type.Size()*int64(p.Estimate.GroupSize))
			}
		}
	},
}
