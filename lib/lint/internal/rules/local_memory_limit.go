package rules

import (
	"cmp"
	"slices"

	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

var localMemoryLimit = &Rule{
	ID: "local-memory-limit", Severity: Error,
	Summary:  "A group needs more local memory than the GPU gives one, so the kernel will not compile or launch.",
	Help:     "Local memory is what CUDA calls shared memory. Use smaller tiles. In CUDA, arrays of a fixed size may have 48 KiB, and an extern __shared__ array more.",
	Requires: Resources, Wants: Estimate,
	Run: func(p *Pass) {
		r, gpu, pos := p.Resources, p.Machine.GPU, p.Kernel.Pos
		if p.Estimate != nil && len(p.Estimate.Locals) > 0 {
			pos = slices.MaxFunc(p.Estimate.Locals, func(a, b *ssa.Object) int { return cmp.Compare(a.Type.Size(), b.Type.Size()) }).Pos
		}
		switch {
		case r.LocalBytes > gpu.Local.Max:
			p.Reportf(pos, "Use smaller tiles.", "%s needs %d bytes of {local}, and a {group} may have %d", p.Kernel.Name, r.LocalBytes, gpu.Local.Max)
		case gpu.Vendor == machine.NVIDIA && r.StaticLocalBytes > staticSharedLimit:
			p.Reportf(pos, "Use smaller tiles, or an extern __shared__ array whose size the launch gives.",
				"%s declares %d bytes of shared memory, and arrays of a fixed size may have %d", p.Kernel.Name, r.StaticLocalBytes, staticSharedLimit)
		}
	},
}

// staticSharedLimit is what CUDA allows for __shared__ arrays of a fixed size, on every GPU.
const staticSharedLimit = 48 * machine.KiB
