package auto

import (
	"slices"

	"loopbook/internal/cost"
	"loopbook/internal/intmath"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/lower"
)

// A model estimates cycles from a lowering that computes every stage at the root.
type model struct {
	*lower.Lowered
	target machine.Machine
	cpu    *cost.CPU
}

// lanes returns how many points of a definition one instruction computes.
func (m model) lanes(def *algo.Def) float64 {
	lanes := int64(m.cpu.Lanes(int(def.Func.Type.Size())))
	if def.PureVar(0) == "" || m.Needed(def.Func)[0] < lanes {
		return 1
	}
	return float64(lanes)
}

// pointCycles returns the cycles of one store. Values wider than the Func's own take several vectors.
func (m model) pointCycles(def *algo.Def) float64 {
	work := m.Work[def]
	lanes := min(m.lanes(def), float64(m.cpu.Lanes(int(work.Widest))))
	return m.cpu.Arithmetic(float64(work.Operations), lanes)
}

// threadDimension returns the outermost dimension with enough points to share out, or 0.
func (m model) threadDimension(def *algo.Def) int {
	for i, extent := range slices.Backward(m.Needed(def.Func)) {
		if def.PureVar(i) != "" && extent >= int64(4*m.target.Cores) {
			return i
		}
	}
	return 0
}

func (m model) worthThreads(g group) bool {
	return m.target.Cores > 1 && float64(m.Least(g.members[0])+m.Least(g.head())) > 25*m.cpu.Fork
}

func bytesOf(f *algo.Func, extents []int64) float64 {
	return float64(lower.Product(extents) * f.Type.Size())
}

// fitsL1 reports whether bytes leave half of L1 for what streams through it.
func (m model) fitsL1(bytes float64) bool {
	return len(m.target.Caches) > 0 && bytes <= float64(m.target.Caches[0].Size)/2
}

// scratch returns the bytes of a tile's intermediate buffers.
func (m model) scratch(g group) float64 {
	footprints, bytes := m.Footprints(g.head(), g.tile, g.has), 0.0
	for _, f := range g.members[:len(g.members)-1] {
		bytes += bytesOf(f, footprints[f])
	}
	return bytes
}

// cycles estimates a group's time: its arithmetic, overlap included, and its traffic.
func (m model) cycles(g group) float64 {
	head, whole := g.head(), m.Needed(g.head())
	tile, tiles := g.tile, 1.0
	if tile == nil {
		tile = whole
	}
	for i, extent := range whole {
		tiles *= float64(intmath.CeilDiv(extent, tile[i]))
	}
	footprints := m.Footprints(head, tile, g.has)
	var cycles, scratch float64
	for _, f := range slices.Concat(m.Plan.Inputs, m.Plan.Funcs) {
		extents := footprints[f]
		if extents == nil || m.Buffers[f] == nil {
			continue
		}
		rows, isMember := float64(lower.Product(extents[1:])), g.has(f)
		if isMember {
			last := f.Defs[len(f.Defs)-1]
			stores := float64(m.Least(f)) * bytesOf(f, extents) / bytesOf(f, m.Needed(f))
			cycles += stores*m.pointCycles(last) + rows*m.cpu.LoopStart
		}
		if isMember && f != head {
			scratch += bytesOf(f, extents)
			continue
		}
		cycles += m.cpu.Transfer(bytesOf(f, extents), 2*bytesOf(f, m.Needed(f)))
		if tile[0] < whole[0] {
			cycles += rows * m.cpu.StreamStart
		}
	}
	cycles = tiles * (cycles + m.cpu.Transfer(2*scratch, scratch))
	if !m.worthThreads(g) {
		return cycles
	}
	dimension := m.threadDimension(head.Defs[len(head.Defs)-1])
	tasks := float64(whole[dimension])
	if g.tile != nil {
		dimension = min(1, len(whole)-1)
		tasks = float64(intmath.CeilDiv(whole[dimension], tile[dimension]))
	} else if dimension == 0 {
		return cycles
	}
	return m.cpu.Shared(cycles, tasks)
}
