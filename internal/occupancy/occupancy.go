// Package occupancy works out how much of a kernel a GPU's core holds at once.
package occupancy

import (
	"math"

	"loopbook/internal/intmath"
	"loopbook/lib/machine"
)

// Usage is what one kernel takes from a GPU.
type Usage struct {
	Registers       int // for each work-item
	ScalarRegisters int // for each wave
	LocalBytes      int // for each group
	GroupSize       int // work-items in a group
}

// The limits: the resources that can keep occupancy from being higher.
const (
	LimitWaves           = "wave slots" // nothing: the hardware is full
	LimitRegisters       = "registers"
	LimitScalarRegisters = "scalar registers"
	LimitLocal           = "local memory"
	LimitGroupSize       = "group size"
)

// Occupancy says how much of a kernel a core holds at once.
type Occupancy struct {
	// Waves is the number on one SIMD, as the vendor's tools count it, or zero
	// if one group does not fit. AMD's compiler does not round it down to whole
	// groups.
	Waves int
	// Groups is the number of whole groups on a core, and Fraction the share of
	// the core's wave slots that they fill.
	Groups   int
	Fraction float64
	Limit    string
}

// Of works out how many waves of a kernel are resident. The GPU must be that of a valid machine.
func Of(g *machine.GPU, use Usage) Occupancy {
	groupWaves := wavesIn(g, use.GroupSize)
	bounds := []struct {
		limit string
		waves int // on a core
	}{
		{LimitWaves, g.MaxWaves * g.SIMDs},
		{LimitGroupSize, groupSlots(g, use.GroupSize) * groupWaves},
		{LimitRegisters, shares(g.Registers, use.Registers) * g.SIMDs},
		{LimitScalarRegisters, shares(g.ScalarRegisters, use.ScalarRegisters) * g.SIMDs},
		{LimitLocal, shares(g.Local, use.LocalBytes) * groupWaves},
	}
	tightest := bounds[0]
	for _, bound := range bounds {
		if bound.waves < tightest.waves {
			tightest = bound
		}
	}
	groups := tightest.waves / groupWaves
	waves := tightest.waves
	if g.Vendor == machine.NVIDIA || groups == 0 {
		waves = groups * groupWaves
	}
	return Occupancy{
		Waves: intmath.CeilDiv(waves, g.SIMDs), Groups: groups, Limit: tightest.limit,
		Fraction: float64(groups*groupWaves) / float64(g.MaxWaves*g.SIMDs),
	}
}

// RegistersFor returns the most registers that a work-item may have if each
// SIMD is to hold the given number of waves.
func RegistersFor(g *machine.GPU, waves int) int {
	granule := max(g.Registers.Granule, 1)
	return min(g.Registers.Total/max(waves, 1)/granule*granule, g.Registers.Max)
}

// RegisterCap returns the most registers that a work-item may have if the given
// number of groups of that size are to fit on a core.
func RegisterCap(g *machine.GPU, groupSize, groups int) int {
	return RegistersFor(g, intmath.CeilDiv(wavesIn(g, groupSize)*max(groups, 1), g.SIMDs))
}

func wavesIn(g *machine.GPU, groupSize int) int {
	return intmath.CeilDiv(max(groupSize, 1), g.WaveSize)
}

// groupSlots returns how many groups a core holds if they use no other resource.
func groupSlots(g *machine.GPU, groupSize int) int {
	if groupSize > g.MaxGroupSize {
		return 0
	}
	groups := g.MaxWaves * g.SIMDs / wavesIn(g, groupSize)
	if g.Vendor == machine.AMD && groupSize <= g.WaveSize {
		return groups // AMD's limit is on barriers, which a single wave does not need
	}
	return min(groups, g.MaxGroups)
}

// shares returns how many users of the given amount fit in the pool.
func shares(p machine.Pool, amount int) int {
	switch {
	case p.Total == 0 || amount+p.Reserved <= 0:
		return math.MaxInt16
	case amount > p.Max:
		return 0
	}
	granule := max(p.Granule, 1)
	return min(p.Total/(intmath.CeilDiv(amount+p.Reserved, granule)*granule), math.MaxInt16)
}
