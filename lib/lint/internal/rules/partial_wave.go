package rules

import (
	"fmt"
)

var partialWave = &Rule{
	ID: "partial-wave", Severity: Warning,
	Summary:  "The group size is not a whole number of waves, so some lanes never work.",
	Help:     "A GPU runs whole waves, which CUDA calls warps. Make the size of a group a multiple of the size of a wave.",
	Requires: Resources,
	Run: func(p *Pass) {
		wave := p.Machine.GPU.WaveSize
		for _, launch := range p.Resources.Launches {
			size := launch.GroupSize
			isSerial := size == 1 && launch.Pos != p.Kernel.Pos // a launch of one thread is meant
			if idle := (wave - size%wave) % wave; idle > 0 && !isSerial {
				p.Reportf(launch.Pos, fmt.Sprintf("Use a multiple of %d.", wave),
					"{group}s of %d leave %d of %d lanes idle, as a {wave} has %d", size, idle, size+idle, wave)
			}
		}
	},
}
