package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// improveStencil tiles a skewed band over time and space, so that a tile makes many sweeps over
// data that is in the cache. The innermost loop stays long, for the vectors and the prefetcher.
func (k *kernel) improveStencil() bool {
	byStride := slices.Clone(k.axes)
	slices.SortStableFunc(byStride[1:], func(a, b *axis) int { return k.stride(b) - k.stride(a) })
	if !slices.Equal(byStride, k.axes) && k.tryOn(k.stmts, step.Reorder(names(byStride)...)) {
		k.axes = byStride
	}
	inner := k.axes[len(k.axes)-1]
	if inner.walk.count(strided) > inner.walk.count(contiguous) || k.axes[0].trips <= 2 || !inner.parallel {
		return false
	}
	extents := extentsOf(k.schedule().Scop, k.core[0])[k.depth:]
	if !k.require(extents[:1], 4) || !k.require(extents[1:], k.target.L2/k.cellSize()) { // a smaller grid stays in the cache anyway
		return false
	}
	if !k.require(extents[len(extents)-1:], 4*leastLoop) { // short rows spend their time in the tiles' bounds
		return false
	}
	sizes := k.stencilSizes()
	if !k.tryOn(k.stmts, step.TileSizes(sizes, names(k.axes[:len(sizes)])...)) {
		return false
	}
	if len(sizes) > 2 { // rows of a tile are too little work for a thread
		tiles := k.nest(k.core[0]).Loops[k.depth:]
		k.tryOn(k.stmts, step.Wavefront(tiles[0].Name, tiles[1].Name))
	}
	k.separateSweeps()
	for _, body := range bodiesOf(k.stmts) {
		// In three dimensions rows are short and loads many, and two rows at once share both their ends and their loads.
		pair := step.UnrollJam(2, k.axes[len(k.axes)-2].name)
		if len(k.axes) < 4 || k.target.Modest || 2*countAccesses(body) > maxBlockAccesses/4 || !k.attempt(func() bool { return k.tryOn(body, pair) && k.separable(body) }) {
			k.tryOn(body, step.Independent(inner.name))
		}
	}
	return true
}

// stride ranks a loop by how far it moves through memory: it adds up the dimensions that lie inside
// each subscript that uses its counter.
func (k *kernel) stride(a *axis) int {
	total := 0
	for access := range a.walk {
		if first := slices.IndexFunc(access.Subscripts, func(s poly.Aff) bool { return s.Uses(a.name) }); first >= 0 {
			total += len(access.Subscripts) - 1 - first
		}
	}
	return total
}

// bodiesOf groups statements by the loop of the source that holds them.
func bodiesOf(stmts []*poly.Stmt) [][]*poly.Stmt {
	var bodies [][]*poly.Stmt
	for _, stmt := range stmts {
		if body := sameBody(stmts, stmt); body[0] == stmt {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// separateSweeps gives each sweep loops of its own inside a tile's time loop.
func (k *kernel) separateSweeps() {
	bodies, space := bodiesOf(k.stmts), k.axes[1].name
	if len(bodies) == len(k.stmts) {
		k.tryOn(k.stmts, step.Distribute(space))
		return
	}
	for _, body := range bodies {
		k.tryOn(body, step.Distribute(space))
	}
}

// cellSize returns the bytes that a stencil keeps for each cell of its grid.
func (k *kernel) cellSize() int {
	var arrays []*poly.Array
	cell := 0 // bytes
	for access, moves := range k.axes[len(k.axes)-1].walk {
		if moves != still && access.Array.Private == 0 && !slices.Contains(arrays, access.Array) {
			arrays, cell = append(arrays, access.Array), cell+int(access.Place.Type().Size())
		}
	}
	return max(cell, 1)
}

// stencilSizes returns tile sizes for the outer loops of the band, so that one sweep of a tile fills
// half of a cache.
func (k *kernel) stencilSizes() []int {
	cell := k.cellSize()
	const row = 2048
	rows := k.target.L2 / (2 * row * cell)
	switch len(k.axes) {
	case 2:
		return []int{64, powerOfTwo(k.target.L2/(2*cell), row/4, 8*row)}
	case 3:
		return []int{32, powerOfTwo(rows, 8, 64), row}
	default:
		return []int{8, 16, 8}
	}
}
