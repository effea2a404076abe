// Package threads finds, from a kernel's instructions alone, how the threads of a wave spread over
// memory and whether those of a group all reach its barriers.
//
// Addresses are not analysed but tried. The instructions that compute one are run for the first wave
// of the first group, in the first iteration of each loop, so that any arithmetic is followed: rows
// by division, swizzles, and branches that leave lanes out. Parameters and what is loaded take sample
// values. Each address is tried with two sets of those, and only what holds for both is reported. An
// address that depends on each thread's own data is passed over.
package threads

import (
	"cmp"
	"math/bits"
	"slices"

	"loopbook/internal/gpumem"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

// A Kernel is a lowered kernel with its launch.
type Kernel struct {
	machine.Machine
	Language ir.Language
	Code     *ssa.Func
	Accesses []backend.Access
	// Shape is a group's extents, or all zeros if only its Size is known.
	Shape [3]int64
	Size  int
}

// A Spread is an access that takes more transfers than its bytes need: sectors of global memory, or
// passes over the banks of local memory.
type Spread struct {
	backend.Access
	Transfers, Least int64
	// Stride is the bytes from one thread's address to the next one's, or 0 if that is not a constant.
	Stride int64
	// Sampled says that it is not one because sizes that are known only at run time enter into it.
	Sampled bool
}

// Sector returns the unit in which global memory is moved.
func (k *Kernel) Sector() int64 {
	const usual = 32
	if len(k.Caches) == 0 {
		return usual
	}
	return int64(cmp.Or(k.Caches[0].Sector, k.Caches[0].Line))
}

// Strided returns the accesses to global memory that use no more than half of what they move.
func (k *Kernel) Strided() []Spread {
	const fewSectors = 4 // as many rows as a narrow group may put in a wave
	return k.spreads(ir.Global, func(offsets []int64, lanes uint64, bytes int64) (transfers, least int64) {
		sectors, distinct := map[int64]bool{}, map[int64]bool{}
		for rest := lanes; rest != 0; rest &= rest - 1 {
			offset := offsets[bits.TrailingZeros64(rest)] - offsets[bits.TrailingZeros64(lanes)]
			sectors[offset>>bits.TrailingZeros64(uint64(k.Sector()))], distinct[offset] = true, true
		}
		needed := func(threads int) int64 { return intmath.CeilDiv(int64(threads)*bytes, k.Sector()) }
		if transfers = int64(len(sectors)); transfers < max(2*needed(len(offsets)), fewSectors+1) {
			return transfers, transfers
		}
		return transfers, needed(len(distinct))
	})
}

// Conflicts returns the accesses to local memory that take at least twice the passes that they need.
func (k *Kernel) Conflicts() []Spread {
	return k.spreads(ir.Local, func(offsets []int64, lanes uint64, bytes int64) (passes, least int64) {
		return gpumem.Passes(offsets, lanes, bytes, k.GPU.Memory.Banks, false)
	})
}

// copiesTried is how many of the copies that unrolling makes of an access are looked at.
const copiesTried = 4

// spreads returns, for each line and array, the worst access.
func (k *Kernel) spreads(space ir.Space, count func(offsets []int64, lanes uint64, bytes int64) (transfers, least int64)) (found []Spread) {
	shape, tried := k.likelyShape(), map[ir.Node]int{}
	waves := [2]*trial{k.newTrial(shape, k.waveSize(), 0), k.newTrial(shape, k.waveSize(), 1)}
	for _, access := range k.Accesses {
		v := access.First
		isShared := v.Space == ir.Global && v.Args[1].Bits < 64 // through a pointer that was chosen at run time
		if tried[v.Source]++; v.Source == nil || v.Space != space || v.Target.IsPrivate() || isShared || tried[v.Source] > copiesTried {
			continue
		}
		var both [2]Spread
		for i, wave := range waves {
			if offsets, lanes := wave.offsets(access); lanes != 0 {
				both[i] = Spread{Access: access, Stride: strideOf(offsets, lanes)}
				both[i].Transfers, both[i].Least = count(offsets, lanes, access.Bytes)
			}
		}
		spread := slices.MinFunc(both[:], byWaste)
		if both[0].Stride != both[1].Stride {
			spread.Stride, spread.Sampled = 0, true
		}
		if spread.Transfers >= 2*max(spread.Least, 1) {
			found = keepWorst(found, spread)
		}
	}
	return found
}

func byWaste(a, b Spread) int {
	return cmp.Compare(a.Transfers*max(b.Least, 1), b.Transfers*max(a.Least, 1))
}

func keepWorst(found []Spread, s Spread) []Spread {
	i := slices.IndexFunc(found, func(known Spread) bool {
		a, b := known.First, s.First
		return a.Target == b.Target && a.Source.Position().Line == b.Source.Position().Line
	})
	if i < 0 {
		return append(found, s)
	}
	if byWaste(s, found[i]) > 0 {
		found[i] = s
	}
	return found
}

func strideOf(offsets []int64, lanes uint64) int64 {
	if first := bits.TrailingZeros64(lanes); lanes>>first&2 != 0 {
		return max(offsets[first+1]-offsets[first], offsets[first]-offsets[first+1])
	}
	return 0
}

func (k *Kernel) waveSize() int { return min(k.GPU.WaveSize, k.Size, 64) }

// likelyShape returns the group's extents. Where they are not known it takes the widest with which
// the first wave stays within the kernel's local arrays.
func (k *Kernel) likelyShape() [3]int64 {
	const narrowest = 8
	hasRows := slices.ContainsFunc(k.Code.Values, func(v *ssa.Value) bool { _, dim := v.Query(); return v.IsLocalID() && dim > 0 })
	switch {
	case k.Shape[0] > 0:
		return k.Shape
	case !hasRows:
		return [3]int64{int64(k.Size), 1, 1}
	}
	shapeOf := func(width int) [3]int64 { return [3]int64{int64(width), int64(max(k.Size/width, 1)), 1} }
	for width := k.waveSize(); width >= narrowest; width /= 2 {
		if wave := k.newTrial(shapeOf(width), k.waveSize(), 0); !slices.ContainsFunc(k.Accesses, wave.overruns) {
			return shapeOf(width)
		}
	}
	return shapeOf(k.waveSize())
}
