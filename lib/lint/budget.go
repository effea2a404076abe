package lint

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"loopbook/lib/lint/internal/rules"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// A Budget is what a kernel may use. A field left at zero sets no limit.
type Budget struct {
	NoScratch       bool
	MaxScratchBytes int
	MaxRegisters    int
	MaxLocalBytes   int
	// MinWaves is the least occupancy, in waves on a SIMD.
	MinWaves int
	// NoSpills forbids spilled registers. Unlike NoScratch it allows indexed arrays, and the buffers of
	// printf and sin.
	NoSpills bool
	// MinOccupancy is the least occupancy in percent, as NVIDIA's tools give it.
	MinOccupancy int
}

func (b Budget) validate() error {
	if min(b.MaxScratchBytes, b.MaxRegisters, b.MaxLocalBytes, b.MinWaves, b.MinOccupancy) < 0 {
		return fmt.Errorf("the budget %+v has a negative limit; leave a limit at zero to do without it", b)
	}
	return nil
}

// Require is [Spills], except that it fails if the kernel breaks the budget, with the findings that
// explain why. No comment in the source turns that off. As a cell's last line it fails a headless
// notebook.
func Require(ctx context.Context, p *loop.Program, m machine.Machine, budget Budget, options ...Option) (*Kernel, error) {
	if budget == (Budget{}) {
		return nil, errors.New("the budget sets no limit; give one, as in lint.Budget{NoScratch: true, MinWaves: 4}")
	}
	if err := budget.validate(); err != nil {
		return nil, err
	}
	u, err := gpuChecker(ctx, p, m, options)
	if err != nil {
		return nil, err
	}
	kernel, err := u.worstKernel(ctx, p)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, k := range u.report.Kernels {
		breaches := rules.Budget(budget).Breaches(k.Name, k.use, m.GPU)
		lines = append(lines, breaches...)
		for _, finding := range k.Findings {
			if finding.Severity >= Warning && len(breaches) > 0 {
				lines = append(lines, explained(finding, k.unit))
			}
		}
	}
	if len(lines) == 0 {
		return kernel, nil
	}
	return kernel, errors.New(strings.Join(lines, "\n"))
}
