package lint

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/backend"
)

var registerSpill = &Rule{
	ID: "register-spill", Severity: Warning,
	Summary: "More values are live at once than there are registers, so some go to scratch.",
	applies: isGPU,
	run: func(p *pass) error {
		k, most := p.figures, p.machine.GPU.Registers.Max
		report := func(name string, estimate *backend.Estimate, at ir.Pos, capped string) {
			advice := "Keep fewer values at once: use a smaller tile, unroll less, or split the kernel."
			if estimate.RegisterCap < most {
				advice = capped + " " + advice
			}
			if estimate.Spilled > 0 {
				p.reportf(at, advice, "%s needs about %d registers here and may have %d, so the rest spill to scratch; %s",
					name, estimate.RegisterCap+estimate.Spilled, estimate.RegisterCap, largestLive(liveAtPeak(estimate)))
			}
		}
		report(k.Name, p.estimate, k.peakOf(p.estimate),
			fmt.Sprintf("Groups of %d with these attributes cap it; smaller groups may have up to %d.", k.GroupSize, most))
		for _, call := range p.estimate.Calls {
			if callee := call.Estimate; callee != nil {
				report(call.Callee.Name, callee, k.peakOf(callee, call.At),
					fmt.Sprintf("It is not inlined, and is compiled for groups of %d; static or always_inline gives it its kernel's cap.", callee.GroupSize))
			}
		}
		return nil
	},
}

// largestLive names what takes the most registers at the peak.
func largestLive(all []Live) string {
	const shown = 3
	var parts []string
	for _, live := range all[:min(len(all), shown)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", live.Name, live.Registers))
	}
	if len(all) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(all)-shown))
	}
	return "live at the peak: " + strings.Join(parts, ", ")
}
