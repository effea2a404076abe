package mapping

import (
	"math/bits"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/lib/schedule/internal/poly"
)

// chooseSizes shapes the block for the kind of kernel, and plans its tiles.
func (k *kernel) chooseSizes() error {
	asked := k.asked()
	sizes := asked.or(k.usualSizes())
	k.shape(sizes)
	for k.report.SharedBytes > k.SharedBytes && asked.Depth == 0 && sizes.Depth > leastRow {
		sizes.Depth /= 2
		k.shape(sizes)
	}
	for k.report.SharedBytes > k.SharedBytes && asked == (Sizes{}) {
		k.dropLargestTile()
	}
	for _, p := range k.phases {
		for _, t := range p.tiles {
			k.declareTile(t)
		}
		k.report.Sizes.Depth = max(k.report.Sizes.Depth, int(p.depth))
	}
	return k.checkSizes()
}

// shape tries some sizes.
func (k *kernel) shape(sizes Sizes) {
	runs := k.isProduct() && !k.Plain
	for d := range min(len(k.axes), len(sizes.Block)) {
		a := &k.axes[d]
		a.threads, a.each, a.chunk = int64(max(sizes.Block[d], 1)), int64(max(sizes.Each[d], 1)), 1
		if run := wideLoad / k.widest(); runs && a.each%run == 0 {
			a.chunk = run
		} else if d > 0 && !runs { // so that a thread's rows share what they read
			a.chunk = a.each
		}
	}
	k.report.SharedBytes = 0
	for _, p := range k.phases {
		p.depth, p.whole = 0, false
		if p.loop != nil && len(k.axes) > 0 && !k.Plain {
			p.depth = int64(sizes.Depth)
			if least, greatest := k.positions(p, k.points).Bounds(0); least.Finite && greatest.Finite && greatest.Value-least.Value < p.depth {
				p.depth, p.whole = greatest.Value-least.Value+1, true
			}
		}
		k.planTiles(p)
		// Unrolling a loop starts its loads early, which a store to memory would prevent.
		stores := slices.ContainsFunc(p.references, func(ref *reference) bool { return ref.Write && ref.register == nil })
		if len(p.tiles) == 0 && k.pointsOfThread() == 1 && (stores || p.hasInner) {
			p.depth, p.whole = 0, false
		}
		for _, t := range p.tiles {
			k.report.SharedBytes += t.bytes()
		}
	}
}

func (k *kernel) dropLargestTile() {
	var largest *tile
	for _, p := range k.phases {
		for _, t := range p.tiles {
			if largest == nil || t.bytes() > largest.bytes() {
				largest = t
			}
		}
	}
	for _, ref := range largest.refs {
		ref.tile, ref.verdict = nil, "; too large for shared memory"
		ref.phase.tiles = slices.DeleteFunc(ref.phase.tiles, func(t *tile) bool { return t == largest })
	}
	k.report.SharedBytes -= largest.bytes()
}

// widest returns the size of the largest element.
func (k *kernel) widest() int64 {
	size := int64(4)
	for _, ref := range k.references() {
		size = max(size, min(ref.Place.Type().Size(), 8))
	}
	return size
}

// isProduct reports whether a loop accumulates from one operand that a row of the grid shares and
// another that a column shares, as in a matrix product.
func (k *kernel) isProduct() bool {
	return len(k.names) >= 2 && slices.ContainsFunc(k.phases, func(p *phase) bool {
		sharedAlong := func(axis int) bool {
			return slices.ContainsFunc(p.references, func(ref *reference) bool {
				return ref.uses(iteration) && !ref.moves(axis) && ref.moves(1-axis) && k.stageable(ref)
			})
		}
		return p.loop != nil && sharedAlong(0) && sharedAlong(1)
	})
}

// usualSizes returns what suits the kind of kernel on a large input, cut down to any sizes that are constant.
func (k *kernel) usualSizes() Sizes {
	const threads, depth = 256, 16
	refs, narrow := k.references(), int(8/k.widest()) // 2 for floats and 1 for doubles
	loops := slices.ContainsFunc(k.phases, func(p *phase) bool { return p.loop != nil })
	gathers := slices.ContainsFunc(refs, func(ref *reference) bool { return ref.strided() && ref.moves(1) && k.stageable(ref) })
	// Several points in a thread multiply its private arrays, and thin out a wavefront that is short already.
	single := k.Plain || slices.ContainsFunc(k.registers, func(reg *register) bool { return !reg.t.IsNumber() }) ||
		slices.ContainsFunc(k.launch.all(), func(s sliced) bool {
			return s.Opaque != nil || slices.ContainsFunc(s.host, func(row poly.Aff) bool { return len(row.Terms) > 1 })
		})
	var sizes Sizes
	switch {
	case len(k.axes) == 0:
		return Sizes{}
	case len(k.axes) == 1 && loops && !k.Plain: // few threads, so spread them over many cores
		sizes = Sizes{Block: [2]int{k.Warp, 1}, Each: [2]int{1, 1}, Depth: 2 * depth}
	case len(k.axes) == 1 && len(k.launch.totals) > 0 && !single:
		sizes = Sizes{Block: [2]int{threads, 1}, Each: [2]int{8 * narrow, 1}}
	case len(k.axes) == 1 && (single || len(k.report.Host) > 0):
		sizes = Sizes{Block: [2]int{threads, 1}, Each: [2]int{1, 1}}
	case len(k.axes) == 1:
		sizes = Sizes{Block: [2]int{threads, 1}, Each: [2]int{2 * narrow, 1}}
	case single:
		sizes = Sizes{Block: [2]int{k.Warp, max(threads/k.Warp, 1)}, Each: [2]int{1, 1}, Depth: depth}
	case k.isProduct():
		sizes = Sizes{Block: [2]int{16, 8}, Each: [2]int{4 * narrow, 8}, Depth: depth}
		if len(k.registers) > 1 || len(k.references()) > 8 {
			sizes.Block, sizes.Each = [2]int{16, 16}, [2]int{4, 4}
		}
	case gathers && !loops:
		sizes = Sizes{Block: [2]int{32, 8}, Each: [2]int{narrow, 4 * narrow}}
	default:
		sizes = Sizes{Block: [2]int{64, 4}, Each: [2]int{1, 4 * narrow}, Depth: depth}
	}
	return k.cutDown(sizes)
}

// cutDown fits sizes to the machine's largest block, and to a grid whose extents are constant.
func (k *kernel) cutDown(sizes Sizes) Sizes {
	for sizes.Block[0]*sizes.Block[1] > k.BlockThreads {
		sizes.Block[slices.Index(sizes.Block[:], slices.Max(sizes.Block[:]))] /= 2
	}
	const unknown = 1 << 20
	extents := make([]int, len(k.axes))
	for d := range extents {
		extents[d] = unknown
		if least, greatest := k.points.Bounds(d); least.Finite && greatest.Finite {
			extents[d] = int(min(greatest.Value-least.Value+1, unknown))
		}
	}
	if fit := 1 << bits.Len(uint(extents[0]-1)); len(extents) > 1 && fit < sizes.Block[0] {
		sizes.Block = [2]int{fit, sizes.Block[0] * sizes.Block[1] / fit}
	}
	blocks := func() float64 {
		total := 1.0
		for d, extent := range extents {
			if d < len(sizes.Block) {
				extent = intmath.CeilDiv(extent, sizes.Block[d]*sizes.Each[d])
			}
			total *= float64(extent)
		}
		return total
	}
	for d := range min(len(extents), len(sizes.Each)) {
		for sizes.Each[d] > 1 && sizes.Block[d]*sizes.Each[d] >= 2*extents[d] {
			sizes.Each[d] /= 2
		}
	}
	for sizes.Each != [2]int{1, 1} && blocks() < float64(k.Cores) {
		sizes.Each[slices.Index(sizes.Each[:], slices.Max(sizes.Each[:]))] /= 2
	}
	return sizes
}
