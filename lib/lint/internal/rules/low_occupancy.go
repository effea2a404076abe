package rules

import (
	"fmt"

	"loopbook/internal/occupancy"
	"loopbook/lib/lint/internal/terms"
)

var lowOccupancy = &Rule{
	ID: "low-occupancy", Severity: Warning,
	Summary:  "No more than a quarter of the wave slots are filled, which leaves little to hide latency with.",
	Help:     "Use less of the resource that limits it. A kernel with much independent work in each thread can still be fastest this way, so measure it.",
	Requires: Resources, Wants: Estimate,
	Run: func(p *Pass) {
		now, gpu := p.Resources.Occupancy, p.Machine.GPU
		if now.Waves == 0 || 4*now.Waves > gpu.MaxWaves {
			return
		}
		share := fmt.Sprintf("%d of %d waves a SIMD", now.Waves, gpu.MaxWaves)
		if p.Terms.CUDA {
			share = p.occupancy(now)
		}
		p.Reportf(p.Kernel.Pos, toRaiseOccupancy(p), "%s runs %s, limited by %s", p.Kernel.Name, share, p.Terms.Limit(now.Limit))
	},
}

func (p *Pass) occupancy(o occupancy.Occupancy) string {
	waves, percent := terms.Resident(p.Machine.GPU, o.Fraction)
	return p.Terms.Occupancy(o.Waves, waves, percent)
}

// toRaiseOccupancy says how far the limiting resource must fall for occupancy to rise.
func toRaiseOccupancy(p *Pass) string {
	r, gpu := p.Resources, p.Machine.GPU
	use := r.Usage
	lower := func(amount *int, step int) bool {
		for *amount = *amount / step * step; *amount > 0; *amount -= step {
			if occupancy.Of(gpu, use).Waves > r.Occupancy.Waves {
				return true
			}
		}
		return false
	}
	switch limit := r.Occupancy.Limit; {
	case limit == occupancy.LimitRegisters && lower(&use.Registers, 1):
		advice := fmt.Sprintf("It has %s, and %d would give %s", r.registers(), use.Registers, p.occupancy(occupancy.Of(gpu, use)))
		if p.Estimate != nil {
			advice += fmt.Sprintf("; on line %d, %s", p.Estimate.PeakIn(p.Kernel).Line, largestLive(p.Estimate))
		}
		return advice + "."
	case limit == occupancy.LimitLocal && lower(&use.LocalBytes, max(gpu.Local.Granule, gpu.Local.Max/4096/4*4, 4)):
		return fmt.Sprintf("It has %d bytes of {local}, and %d would give %s. Larger {group}s would share them further.",
			r.LocalBytes, use.LocalBytes, p.occupancy(occupancy.Of(gpu, use)))
	case limit == occupancy.LimitGroupSize:
		return "Use larger {group}s."
	default:
		return "More than one resource is at its limit, so use less of each."
	}
}
