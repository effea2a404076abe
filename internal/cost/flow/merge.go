package flow

import (
	"slices"

	"loopbook/internal/gpumem"
	"loopbook/internal/ir"
)

// A GPU's compiler makes one wide access of neighbouring ones. Accesses whose addresses differ by a
// constant are sorted into aligned windows, as wide as their known alignment allows. A fence, or an access
// of the other kind that may overlap, starts new windows. A window that is not filled is tried by halves.

// merge makes one access of those that lie within an aligned window of up to 16 bytes. The compiler
// knows where shared arrays lie, and of global memory only what types promise.
func (g *Graph) merge(accesses []*Access) {
	type window struct {
		home         *Region
		group, fence int
		op           Op
		start, size  int64
	}
	var order []window
	members := map[window][]*Access{}
	type stream struct {
		array  *Array
		writes bool
	}
	breaks := map[stream]int{} // counts the accesses that the later of a stream cannot be moved above
	var last []*Access
	for _, a := range accesses {
		for _, before := range last {
			if before.Writes() != a.Writes() && MayOverlap(before, a) {
				breaks[stream{before.Array, before.Writes()}]++
			}
		}
		last = append(slices.DeleteFunc(last, func(before *Access) bool { return before.Array == a.Array && before.Writes() == a.Writes() }), a)
		size, origin := min(a.align, gpumem.Widest), a.object
		if a.Array.Space == ir.Global && g.target.Unaligned {
			size = gpumem.Widest
			origin = accesses[slices.IndexFunc(accesses, func(first *Access) bool { return first.Group == a.Group })].Offset
		} else if known := alignmentOf(a.Node.Args[0]); a.Array.Space != ir.Global && known > size {
			size, origin = known, 0
		}
		if a.Node.Op == Atomic || a.Volatile || size <= a.Size {
			continue
		}
		w := window{a.Node.Home, a.Group, a.fence<<16 + breaks[stream{a.Array, a.Writes()}], a.Node.Op, a.Offset - ((a.Offset-origin)%size+size)%size, size}
		if members[w] == nil {
			order = append(order, w)
		}
		members[w] = append(members[w], a)
	}
	for _, w := range order {
		mergeWindow(members[w], w.start, w.size)
	}
}

// mergeWindow merges all the accesses if they fill the window, or for loads most of it, and else tries each half.
func mergeWindow(list []*Access, start, size int64) {
	if len(list) < 2 {
		return
	}
	var covered uint32
	var halves [2][]*Access
	for _, a := range list {
		covered |= (1<<a.Size - 1) << (a.Offset - start)
		side := min((a.Offset-start)*2/size, 1)
		halves[side] = append(halves[side], a)
	}
	if full := covered == 1<<size-1; full || !list[0].Writes() && len(list) > 2 && len(halves[0]) > 0 && len(halves[1]) > 0 {
		for _, a := range list[1:] {
			a.Into = list[0]
		}
		list[0].start, list[0].Size = start-list[0].Offset, size
	} else if size > 2*list[0].Size {
		mergeWindow(halves[0], start, size/2)
		mergeWindow(halves[1], start+size/2, size/2)
	}
}

// alignmentOf returns the power of two, up to the widest access, that divides an address less its constant.
func alignmentOf(address *Node) int64 {
	bits := int64(gpumem.Widest)
	for _, term := range address.Sum().Terms {
		if term.Atom.Op != Base {
			bits |= term.Factor * multipleOf(term.Atom)
		}
	}
	return bits & -bits
}

// multipleOf returns a power of two that divides n.
func multipleOf(n *Node) int64 {
	lowest := func(x *Node) int64 {
		bits := x.Sum().Constant | gpumem.Widest
		for _, term := range x.Sum().Terms {
			if term.Atom.Op == Base {
				continue
			} else if term.Atom.ID < n.ID {
				bits |= term.Factor * multipleOf(term.Atom)
			} else {
				bits |= term.Factor
			}
		}
		return bits & -bits
	}
	switch {
	case n.Op == Phi && n.Step != nil:
		return min(lowest(n.Args[0]), lowest(n.Step))
	case n.Sub == ir.Mul:
		return min(lowest(n.Args[0])*lowest(n.Args[1]), gpumem.Widest)
	case n.Sub == ir.BitAnd:
		return max(lowest(n.Args[0]), lowest(n.Args[1]))
	case n.Sub == ir.BitXor, n.Sub == ir.BitOr:
		return min(lowest(n.Args[0]), lowest(n.Args[1]))
	}
	return 1
}
