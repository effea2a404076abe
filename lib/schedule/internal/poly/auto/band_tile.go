package auto

import (
	"math/bits"
	"slices"

	"loopbook/lib/schedule/internal/poly/step"
)

// powerOfTwo rounds n down to a power of two between least and greatest.
func powerOfTwo(n, least, greatest int) int {
	return 1 << (bits.Len(uint(min(max(n, least), greatest))) - 1)
}

// tileSides returns the length of a tile's innermost loop and of its others. The rows of a register
// block stay in L1 while the innermost loop runs, and the operand that is reused from block to
// block stays in L2.
func (t Target) tileSides(elementSize int) (row, side int) {
	row = powerOfTwo(t.L1/(4*blockSide*elementSize), 64, 256)
	return row, powerOfTwo(t.L2/(4*row*elementSize), 16, 64)
}

// tile tiles as many of the loops as is legal and useful, and returns the innermost loop over tiles, if any.
func (k *kernel) tile(order []*axis, transposes bool) string {
	inner, size := order[len(order)-1], k.elementSize()
	row, side := k.target.tileSides(size)
	if transposes {
		row, side = 32, 32
	} else if k.thin != nil && inner.parallel { // the operand is read about once, so its rows should stream whole
		row, side = 8*row, chains
	}
	// A private scalar needs one tile of copies only if the loops that carry it are tiled innermost.
	tiled := slices.SortedStableFunc(slices.Values(k.axes), k.sumsLast)
	sizeOf := func(a *axis) int {
		switch {
		case a == inner:
			return row
		case k.hasPrivates() && (a == order[0] || len(order) <= 3):
			return side
		case len(order) == 2 && !transposes:
			return unbounded
		case len(order) > 3 && !slices.Contains(k.blockAxes(order[:len(order)-1], inner), a):
			return 1
		case k.sums(a) || k.hasPrivates() || transposes:
			return side
		}
		return 4 * side
	}
	tiled = slices.DeleteFunc(tiled, func(a *axis) bool {
		anchors := a == order[0] && k.hasPrivates() // the tiles must be outside it
		return !anchors && (a.trips <= sizeOf(a) || sizeOf(a) == 1)
	})
	for _, axes := range [][]*axis{tiled, slices.DeleteFunc(slices.Clone(tiled), k.sums)} {
		sizes := make([]int, len(axes))
		for i, a := range axes {
			sizes[i] = sizeOf(a)
		}
		if k.tryOn(k.stmts, step.TileSizes(sizes, names(axes)...)) {
			break
		}
	}
	// A loop that was too short to tile goes inside the tiles too, so that it reuses what they hold.
	var tiles, points []string
	loops := k.nest(k.core[0]).Loops
	first := slices.IndexFunc(order, func(a *axis) bool { return sizeOf(a) > 1 })
	for _, loop := range loops[k.depth+first:] {
		if loop.Tile {
			tiles = append(tiles, loop.Name)
		} else {
			points = append(points, loop.Name)
		}
	}
	if len(tiles) > 0 && !loops[k.depth+first].Tile && !k.tryOn(k.stmts, step.Reorder(append(tiles, points...)...)) {
		return ""
	}
	last := ""
	for _, loop := range loops {
		if loop.Tile {
			last = loop.Name
		}
	}
	return last
}
