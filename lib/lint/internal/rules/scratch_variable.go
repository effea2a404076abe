package rules

import (
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/lint/internal/terms"
)

var scratchVariable = &Rule{
	ID: "scratch-variable", Severity: Warning,
	Summary:  "A private variable needs an address, so it lives in scratch.",
	Help:     "Registers have no addresses. Make each index a constant by unrolling, and pass values instead of addresses.",
	Requires: Estimate | Resources,
	Run: func(p *Pass) {
		for _, placement := range p.Estimate.Placements {
			if placement.Home == ssa.Scratch && p.Resources.ScratchBytes > 0 {
				cause, advice := whyInScratch(placement)
				p.Reportf(placement.Pos, advice, "%s (%s) is in {scratch}: %s", placement.Name(), sizeOf(placement), cause)
			}
		}
	},
}

func whyInScratch(placement *backend.Placement) (cause, advice string) {
	switch placement.Cause {
	case backend.Volatile:
		return "it is volatile", "Drop volatile: no other {thread} can see a private variable."
	case backend.Escaped:
		return "its address is passed on, stored or chosen at run time " + where(placement),
			"Pass and choose values instead of addresses, or mark the function that takes it always_inline."
	case backend.Bulky:
		return "it is far larger than the registers", "Work on a piece at a time, or keep it in {local} or global memory."
	default:
		return "it is indexed at run time " + where(placement) + ", and " + placement.Obstacle,
			"Make each index a constant, with #pragma unroll on a loop of fixed length, or move it to {local}."
	}
}

func where(placement *backend.Placement) string { return lineOf(placement.At, placement.Pos) }

func sizeOf(placement *backend.Placement) string {
	if placement.Type.Size() < 0 {
		return "of a size that is not constant"
	}
	return terms.Counted(int(placement.Type.Size()), "byte")
}
