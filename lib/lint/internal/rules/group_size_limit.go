package rules

import (
	"fmt"

	"loopbook/internal/ir"
	"loopbook/internal/occupancy"
	"loopbook/lib/machine"
)

var groupSizeLimit = &Rule{
	ID: "group-size-limit", Severity: Error,
	Summary:  "A group is too large for the GPU or for its kernel, so the launch fails.",
	Help:     "A group, which CUDA calls a block, must keep within the GPU's limits and the kernel's launch bounds, and all its registers must fit on one core. nvcc does not know a launch's size unless __launch_bounds__ tells it.",
	Requires: Resources, Wants: Estimate,
	Run: func(p *Pass) {
		for _, launch := range p.Resources.Launches {
			checkGroup(p, launch)
		}
	},
}

// deepestBlock is the most threads that a CUDA block may have along z.
const deepestBlock = 64

func checkGroup(p *Pass, launch Launch) {
	name, gpu, use := p.Kernel.Name, p.Machine.GPU, p.Resources.Usage
	use.GroupSize = launch.GroupSize
	switch fit := occupancy.Of(gpu, use); {
	case launch.GroupSize > gpu.MaxGroupSize:
		p.Reportf(launch.Pos, fmt.Sprintf("Use {group}s of at most %d.", gpu.MaxGroupSize),
			"%s has {group}s of %d {thread}s, and %s allows %d", name, launch.GroupSize, p.Machine.Name, gpu.MaxGroupSize)
	case gpu.Vendor == machine.NVIDIA && launch.Shape[2] > deepestBlock:
		p.Reportf(launch.Pos, "Put the long side along x.", "%s has blocks of %d threads along z, and %s allows %d", name, launch.Shape[2], p.Machine.Name, deepestBlock)
	case p.Estimate != nil && launch.GroupSize > p.Estimate.GroupSize && (p.Estimate.Promised || gpu.Vendor == machine.AMD):
		p.Reportf(launch.Pos, "Raise the bound, or use smaller {group}s.",
			"%s has {group}s of %d {thread}s, and is compiled for at most %d", name, launch.GroupSize, p.Estimate.GroupSize)
	case fit.Waves == 0 && fit.Limit != occupancy.LimitLocal:
		advice := "Use smaller {group}s."
		if p.Unit.Language != ir.OpenCL {
			advice = fmt.Sprintf("Use smaller {group}s, or have the compiler keep to that with __launch_bounds__(%d).", launch.GroupSize)
		}
		p.Reportf(launch.Pos, advice, "%s cannot start in {group}s of %d {thread}s: it has %s, and {a core} has room for %d a {thread}",
			name, launch.GroupSize, p.Resources.registers(), occupancy.RegisterCap(gpu, launch.GroupSize, 1))
	}
}
