package rules

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/machine"
)

var registerSpill = &Rule{
	ID: "register-spill", Severity: Warning,
	Summary:  "More values are live at once than there are registers, so some go to scratch.",
	Help:     "Scratch, which CUDA calls local memory, is global memory behind the caches. Keep fewer values at once, or raise the cap on registers with smaller groups or looser launch bounds.",
	Requires: Resources, Wants: Estimate,
	Run: func(p *Pass) {
		const fewer = "Keep fewer values at once: use a smaller tile, unroll less, or split the kernel."
		r, most := p.Resources, p.Machine.GPU.Registers.Max
		if r.SpillBytes == 0 {
			return
		}
		if p.Estimate == nil || p.Estimate.SpillBytes == 0 {
			p.Reportf(p.Kernel.Pos, fewer, "%s has %d registers, and by %s spills %d bytes to {scratch}", p.Kernel.Name, r.Registers, r.Compiler, r.SpillBytes)
			return
		}
		report := func(name string, estimate *backend.Estimate, at ir.Pos, capped string) {
			advice := fewer
			if estimate.RegisterCap < most {
				advice = capped + " " + advice
			}
			if estimate.Spilled > 0 {
				p.Reportf(at, advice, "%s needs about %d registers here and may have %d, so the rest spill to {scratch}; %s",
					name, estimate.RegisterCap+estimate.Spilled, estimate.RegisterCap, largestLive(estimate))
			}
		}
		report(p.Kernel.Name, p.Estimate, p.Estimate.PeakIn(p.Kernel), whatCaps(p))
		for _, call := range p.Estimate.Calls {
			if callee := call.Estimate; callee != nil {
				report(call.Callee.Name, callee, callee.PeakIn(p.Kernel, call.At),
					fmt.Sprintf("It is not inlined, and is compiled for {group}s of %d; static or always_inline gives it its kernel's cap.", callee.GroupSize))
			}
		}
	},
}

func whatCaps(p *Pass) string {
	bounds, most := p.Estimate.Bounds, p.Machine.GPU.Registers.Max
	switch {
	case bounds.Promised:
		return fmt.Sprintf("{Group}s of %d with these attributes cap it; smaller {group}s may have up to %d.", bounds.GroupSize, most)
	case p.Machine.GPU.Vendor == machine.AMD && p.Unit.Language != ir.OpenCL:
		return fmt.Sprintf("With no launch bounds it is compiled for {group}s of %d; __launch_bounds__(256) would allow up to %d.", bounds.GroupSize, most)
	default:
		return fmt.Sprintf("An attribute or a flag caps it; it could have up to %d.", most)
	}
}

// largestLive names what takes the most registers at the peak.
func largestLive(estimate *backend.Estimate) string {
	const shown = 3
	var parts []string
	for _, live := range estimate.Live[:min(len(estimate.Live), shown)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", live.Name(), live.Registers))
	}
	if len(estimate.Live) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(estimate.Live)-shown))
	}
	return "live at the peak: " + strings.Join(parts, ", ")
}
