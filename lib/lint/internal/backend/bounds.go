package backend

import (
	"cmp"

	"loopbook/internal/ir"
	"loopbook/internal/occupancy"
)

// usualGroup is what clang takes an OpenCL kernel's groups to be at most, and a common size anywhere.
const usualGroup = 256

// Bounds are what the compiler knows of a kernel's launches.
type Bounds struct {
	// GroupSize is the largest group for which it is compiled. Promised says that an attribute gives
	// that, so that a launch with more fails.
	GroupSize int
	Promised  bool
	// RegisterCap is the most registers that the compiler may use.
	RegisterCap int
	// Generous says that the source has chosen its occupancy, so that the compiler saves no registers below the cap.
	Generous bool
}

// UsualBounds returns what is taken of a kernel that was not read.
func (e *Estimator) UsualBounds() Bounds {
	return Bounds{GroupSize: min(usualGroup, e.MaxGroupSize), RegisterCap: e.Registers.Max}
}

// boundsOf reads a kernel's attributes and its compiler's flags. A groupSize that is not zero takes the
// attributes' place.
func (e *Estimator) boundsOf(kernel *ir.Func, groupSize int) Bounds {
	promised := cmp.Or(groupSize, promisedGroup(kernel))
	b := Bounds{GroupSize: cmp.Or(promised, min(usualGroup, e.MaxGroupSize)), Promised: promised > 0, RegisterCap: e.Registers.Max}
	if !b.Promised && e.isAMD() && e.unit.Language != ir.OpenCL {
		b.GroupSize = min(cmp.Or(e.unit.Flags.MaxThreads, e.MaxGroupSize), e.MaxGroupSize)
	}
	capAt := func(registers int) { b.RegisterCap = max(min(b.RegisterCap, registers), 1) }
	argument := func(name string, i int) int {
		if args, _ := kernel.Attribute(name); i < len(args) {
			return int(min(max(args[i], 0), beyondAnyGroup))
		}
		return 0
	}
	size := min(b.GroupSize, e.MaxGroupSize)
	switch {
	case e.isAMD(): // HIP's second bound counts waves on a SIMD, where CUDA's counts blocks on an SM
		capAt(occupancy.RegisterCap(e.GPU, size, 1))
		capAt(occupancy.RegistersFor(e.GPU, min(max(argument("amdgpu_waves_per_eu", 0), argument("launch_bounds", 1)), e.MaxWaves)))
	case b.Promised:
		groups := argument("launch_bounds", 1)
		if groups > e.MaxGroups || groups*size > e.MaxWaves*e.SIMDs*e.WaveSize {
			groups = 0 // ptxas ignores a number that no kernel could reach
		}
		capAt(occupancy.RegisterCap(e.GPU, size, groups))
		b.Generous = groups > 0
	case e.unit.Flags.MaxRegisters > 0 && argument("maxnreg", 0) == 0:
		capAt(max(e.unit.Flags.MaxRegisters, leastCap))
		b.Generous = true
	}
	if most := cmp.Or(argument("maxnreg", 0), argument("amdgpu_num_vgpr", 0)); most > 0 {
		capAt(most)
		b.Generous = !e.isAMD()
	}
	return b
}

const (
	beyondAnyGroup = 1 << 20
	// leastCap is what ptxas raises a lower -maxrregcount to.
	leastCap = 24
)

// promisedGroup returns the largest group that a kernel's attributes allow, or 0.
func promisedGroup(kernel *ir.Func) int {
	var size int64
	if extents, ok := kernel.Attribute("reqd_work_group_size"); ok {
		size = 1
		for _, extent := range extents {
			size = min(size*min(max(extent, 1), beyondAnyGroup), beyondAnyGroup)
		}
	} else if args, _ := kernel.Attribute("amdgpu_flat_work_group_size"); len(args) == 2 {
		size = args[1]
	} else if args, _ := kernel.Attribute("launch_bounds"); len(args) > 0 {
		size = args[0]
	}
	return int(min(max(size, 0), beyondAnyGroup))
}
