package lint

import (
	"fmt"

	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/ssa"
)

var scratchVariable = &Rule{
	ID: "scratch-variable", Severity: Warning,
	Summary: "A private variable needs an address, so it lives in scratch.",
	applies: isGPU,
	run: func(p *pass) error {
		for _, placement := range p.estimate.Placements {
			if placement.Home == ssa.Scratch {
				cause, advice := whyInScratch(placement)
				p.reportf(placement.Pos, advice, "%s (%s) is in scratch: %s", nameOf(placement), sizeOf(placement), cause)
			}
		}
		return nil
	},
}

func whyInScratch(placement *backend.Placement) (cause, advice string) {
	switch placement.Cause {
	case backend.Volatile:
		return "it is volatile", "Drop volatile: no other work-item can see a private variable."
	case backend.Escaped:
		return "its address is passed on, stored or chosen at run time " + where(placement),
			"Pass and choose values instead of addresses, or mark the function that takes it always_inline."
	case backend.Bulky:
		return "it is far larger than the registers", "Work on a piece at a time, or keep it in local or global memory."
	default:
		return "it is indexed at run time " + where(placement) + ", and " + placement.Obstacle,
			"Make each index a constant, with #pragma unroll on a loop of fixed length, or move it to local memory."
	}
}

func where(placement *backend.Placement) string {
	if placement.At.File != placement.Pos.File {
		return fmt.Sprintf("at %s:%d", placement.At.File, placement.At.Line)
	}
	return fmt.Sprintf("on line %d", placement.At.Line)
}

func sizeOf(placement *backend.Placement) string {
	if placement.Type.Size() < 0 {
		return "of a size that is not constant"
	}
	return counted(int(placement.Type.Size()), "byte")
}
