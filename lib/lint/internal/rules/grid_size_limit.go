package rules

import (
	"math"

	"loopbook/lib/machine"
)

var gridSizeLimit = &Rule{
	ID: "grid-size-limit", Severity: Error,
	Summary:  "A launch has more groups along some side than the GPU allows, so it fails.",
	Help:     "An NVIDIA GPU takes 2³¹ − 1 blocks along x, and 65,535 along y and z. An AMD GPU takes fewer than 2³² work-items along each.",
	Requires: Resources,
	Run: func(p *Pass) {
		for _, launch := range p.Resources.Launches {
			for dim, groups := range launch.Grid {
				most := [3]int64{math.MaxInt32, math.MaxUint16, math.MaxUint16}[dim]
				if p.Machine.GPU.Vendor != machine.NVIDIA {
					most = math.MaxUint32 / max(launch.Shape[dim], 1)
				}
				if groups > most {
					p.Reportf(launch.Pos, "Put the long side along x, or let each {group} loop over several pieces.",
						"%s has %d {group}s along %c, and %s allows %d", p.Kernel.Name, groups, "xyz"[dim], p.Machine.Name, most)
				}
			}
		}
	},
}
