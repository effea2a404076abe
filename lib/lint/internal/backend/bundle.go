package backend

import (
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/lint/internal/ssa"
)

// widestAccess is the most bytes that one instruction moves for a lane.
const widestAccess = 16

// A bundler merges the loads, and the stores, of neighbouring bytes within a block.
type bundler struct {
	*code
	block *machineBlock
	// ends finds an access by the offset at which it starts or stops.
	ends map[bundleEnd]*bundle
}

type bundleEnd struct {
	op           ssa.Op
	base, memory *ssa.Value
	offset       int64
}

type bundle struct {
	index    int // in the block's code
	from, to int64
	align    int64 // of its start
}

func newBundler(c *code, block *machineBlock) *bundler { return &bundler{code: c, block: block} }

func endOf(access *ssa.Value, offset int64) bundleEnd {
	return bundleEnd{access.Op, access.Args[1], access.Args[0], offset}
}

func (b *bundler) canBundle(v *ssa.Value) bool {
	return (v.Op == ssa.Load || v.Op == ssa.Store) && !v.Volatile && (v.Space != ir.Private || !b.isAMD())
}

// alignmentOf returns how wide an access may grow that starts where v does. AMD's need no alignment.
func (b *bundler) alignmentOf(v *ssa.Value) int64 {
	if b.isAMD() {
		return widestAccess
	}
	if v.Space == ir.Global {
		return int64(v.Align)
	}
	known := v.Args[1].Alignment() | v.Const
	return max(known&-known, int64(v.Align))
}

// note records the access that was just added to the block.
func (b *bundler) note(v *ssa.Value) {
	if b.canBundle(v) {
		b.record(v, &bundle{len(b.block.code) - 1, v.Const, v.Const + v.Type.Size(), b.alignmentOf(v)})
	}
}

func (b *bundler) record(v *ssa.Value, made *bundle) {
	if b.ends == nil {
		b.ends = map[bundleEnd]*bundle{}
	}
	for _, offset := range []int64{made.from, made.to} {
		end := endOf(v, offset)
		if v.Op == ssa.Store {
			end.memory = v // only the very next store may join it
		}
		b.ends[end] = made
	}
}

// absorb adds v to an earlier access if it can. Loads happen at the first of them, and stores at the last.
func (b *bundler) absorb(v *ssa.Value) bool {
	if !b.canBundle(v) {
		return false
	}
	from, to := v.Const, v.Const+v.Type.Size()
	neighbour := b.ends[endOf(v, from)]
	if neighbour == nil || neighbour.to != from {
		if neighbour = b.ends[endOf(v, to)]; neighbour == nil || neighbour.from != to {
			return false
		}
	}
	align := neighbour.align
	if from < neighbour.from {
		align = b.alignmentOf(v)
	}
	if neighbour.to-neighbour.from+v.Type.Size() > align {
		return false
	}
	neighbour.align = align
	neighbour.from, neighbour.to = min(neighbour.from, from), max(neighbour.to, to)
	merged := b.block.code[neighbour.index]
	merged.defs = append(merged.defs, b.regsOf[v.ID]...)
	if v.Op == ssa.Store {
		data, before := v.Args[2], len(merged.uses)
		if merged.uses = lists.AppendNew(merged.uses, b.regsFor(data)...); data.Bits >= 32 && (!b.isVector(data) || len(merged.uses) == before) {
			merged.copies += words(data.Bits)
		}
		b.block.code[neighbour.index] = instruction{}
		neighbour.index, b.block.code = len(b.block.code), append(b.block.code, merged)
	}
	merged.from, merged.to = neighbour.from, neighbour.to
	b.block.code[neighbour.index] = merged
	b.record(v, neighbour)
	return true
}
