package mapping

import (
	"fmt"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

const tileSuffix = "_tile"

// tile is a box of an array that a block copies to shared memory.
type tile struct {
	refs   []*reference
	corner []poly.Aff // in terms of the block's origin and the first iteration
	sizes  []int64
	order  []int // the dimensions that are kept, in their order in shared memory
	pad    int64
	reuse  float64 // reads for each element

	v, fetched *ir.Var
}

// The profit model. An element that is read less often than worthStaging is served as well by the L1
// cache. A row shorter than leastRow wastes most of a memory transaction even when it is staged.
const (
	worthStaging = 8
	leastRow     = 8
)

// planTiles decides which references of a phase go through shared memory, for the present sizes.
func (k *kernel) planTiles(p *phase) {
	p.tiles = nil
	for _, ref := range p.references {
		ref.tile = nil
	}
	if k.Plain || k.threads() == 1 || k.Shared == nil && !k.isRegular(p) {
		return
	}
	for _, t := range k.boxes(p) {
		gathers := t.refs[0].strided() && t.sizes[len(t.sizes)-1] >= leastRow && t.reuse >= 0.5
		pays := gathers || t.reuse >= worthStaging && p.loop != nil
		if k.Shared != nil {
			pays = slices.Contains(k.Shared, t.refs[0].Array.Var.Name)
		}
		for _, ref := range t.refs {
			if ref.verdict = ""; pays {
				ref.tile = t
			} else if t.reuse > 1 {
				ref.verdict = fmt.Sprintf("; %.3g reads of an element in a block, left to the cache", t.reuse)
			}
		}
		if pays {
			p.tiles = append(p.tiles, t)
			k.layOut(t)
		}
	}
}

// isRegular reports whether each statement of a phase runs on a convex piece of the grid, and not in
// wavefronts. Otherwise most of a tile is wasted, and its barriers come under conditions so tangled
// that PoCL's compiler gets them wrong.
func (k *kernel) isRegular(p *phase) bool {
	return !slices.ContainsFunc(p.stmts, func(s sliced) bool {
		space := k.spaceOf(p, s)
		return slices.ContainsFunc(s.host, func(row poly.Aff) bool { return len(row.Terms) > 1 }) || !space.Hull().IsSubset(space)
	})
}

// stageable reports whether a box of constant size holds what a block reads through ref, and nothing overwrites it.
func (k *kernel) stageable(ref *reference) bool {
	for name, bounds := range ref.inner {
		if ref.uses(name) && (!bounds[0].Finite || !bounds[1].Finite) {
			return false
		}
	}
	return !ref.Write && len(ref.subscripts) > 0 && ref.register == nil && !ref.constant &&
		(!slices.Contains(k.Textures, ref.Array.Var.Name) || slices.Contains(k.Shared, ref.Array.Var.Name)) && !k.overwritten(ref)
}

// boxes returns a tile for each group of references that differ by constants.
func (k *kernel) boxes(p *phase) []*tile {
	var tiles []*tile
	for _, ref := range p.references {
		if !k.stageable(ref) || p.depth == 0 && ref.uses(iteration) {
			continue
		}
		own, reads := k.boxOf(ref)
		i := slices.IndexFunc(tiles, func(t *tile) bool {
			return k.sameMemory(t.refs[0], ref) && slices.EqualFunc(t.corner, own.corner, func(a, b poly.Aff) bool {
				const near = 32
				return a.Sub(b).IsConstant() && max(a.Constant-b.Constant, b.Constant-a.Constant) <= near
			})
		})
		if i < 0 {
			own.reuse = reads
			tiles = append(tiles, own)
			continue
		}
		t := tiles[i]
		for d := range t.corner {
			start := min(t.corner[d].Constant, own.corner[d].Constant)
			t.sizes[d] = max(t.corner[d].Constant+t.sizes[d], own.corner[d].Constant+own.sizes[d]) - start
			t.corner[d].Constant = start
		}
		t.refs, t.reuse = append(t.refs, ref), t.reuse+reads
	}
	return slices.DeleteFunc(tiles, func(t *tile) bool {
		elements := 1.0
		for _, size := range t.sizes {
			elements *= float64(size)
		}
		t.reuse /= elements
		return elements == 1 || elements > 1<<20
	})
}

// boxOf returns the tile for one reference, and how many reads a block makes through it.
func (k *kernel) boxOf(ref *reference) (*tile, float64) {
	starts, lengths := map[string]poly.Aff{iteration: poly.Name(firstOfTile)}, map[string]int64{iteration: max(ref.phase.depth, 1)}
	for d, a := range k.axes {
		starts[named(pointStem, d)], lengths[named(pointStem, d)] = poly.Name(named(originStem, d)), a.tile()
	}
	for name, bounds := range ref.inner {
		if bounds[0].Finite && bounds[1].Finite {
			starts[name], lengths[name] = poly.Number(bounds[0].Value), bounds[1].Value-bounds[0].Value+1
		}
	}
	t, reads := &tile{refs: []*reference{ref}}, 1.0
	for _, length := range lengths {
		reads *= float64(length)
	}
	for _, subscript := range ref.subscripts {
		corner, size := subscript.Substitute(starts), int64(1)
		for name, length := range lengths {
			reach := subscript.Coefficient(name) * (length - 1)
			corner, size = corner.Plus(min(reach, 0)), size+max(reach, -reach)
		}
		t.corner, t.sizes = append(t.corner, corner), append(t.sizes, size)
	}
	return t, reads
}

// layOut orders and pads a tile's dimensions. Where a thread has runs of points, the dimension that
// they lie along goes last, so that one wide load gets a run. Padding keeps the threads of a warp
// that go down a column in different banks.
func (k *kernel) layOut(t *tile) {
	t.order, t.pad = nil, 0
	for d, size := range t.sizes {
		if size > 1 {
			t.order = append(t.order, d)
		}
	}
	last, ref := t.order[len(t.order)-1], t.refs[0]
	for d, a := range k.axes {
		along := slices.IndexFunc(t.order, func(dim int) bool { return ref.subscripts[dim].Uses(named(pointStem, d)) })
		if along >= 0 && k.axes[0].chunk > 1 {
			if dim := t.order[along]; dim != last {
				t.order, t.pad = append(slices.Delete(t.order, along, along+1), dim), a.chunk
			}
			return
		}
	}
	if ref.strided() && len(t.order) > 1 && t.sizes[last]%2 == 0 {
		t.pad = 1
	}
}

func (t *tile) extents() []int64 {
	extents := lists.Map(t.order, func(d int) int64 { return t.sizes[d] })
	extents[len(extents)-1] += t.pad
	return extents
}

const wideLoad = 16 // bytes

func (t *tile) bytes() int64 {
	return intmath.RoundUp(product(t.extents()...)*t.refs[0].Place.Type().Size(), wideLoad)
}

// declareTile gives a tile its variable, and reports it.
func (k *kernel) declareTile(t *tile) {
	first := t.refs[0]
	t.v = &ir.Var{Name: first.Array.Var.Name + tileSuffix, Type: ir.ArrayOf(first.Place.Type(), numbers(t.extents()...)...), Space: ir.Local, Align: wideLoad}
	k.head = append(k.head, ir.Declare(t.v, nil))
	reason := fmt.Sprintf("%.3g reads of each element", t.reuse)
	if first.strided() && t.reuse <= 1 {
		reason = "loaded along its rows, to coalesce"
	} else if first.strided() {
		reason += ", and loaded along its rows to coalesce"
	}
	if t.pad > 0 {
		reason += fmt.Sprintf("; padded by %d", t.pad)
	}
	for _, ref := range t.refs {
		k.place(ref.Access, inShared, "%s", reason)
	}
}

func (t *tile) at(offsets []ir.Expr) ir.Expr {
	place := ir.NewRef(t.v)
	for _, d := range t.order {
		place = ir.At(place, offsets[d])
	}
	return place
}

// element returns what a reference reads at the current point.
func (t *tile) element(ref *reference, in scope) ir.Expr {
	within := map[string]poly.Aff{iteration: poly.Name(firstOfTile).Add(poly.Name(localIteration))}
	for d := range ref.stmt.grid {
		within[named(pointStem, d)] = poly.Name(named(originStem, d)).Add(poly.Name(named(localStem, d)))
	}
	offsets := make([]ir.Expr, len(t.corner))
	for d, subscript := range ref.subscripts {
		offsets[d] = in.aff(subscript.Substitute(within).Sub(t.corner[d]))
	}
	return t.at(offsets)
}

// copyTiles loads a phase's tiles from global memory into the places that target gives.
func (k *kernel) copyTiles(p *phase, in scope, target func(t *tile, round ir.Expr, offsets []ir.Expr) ir.Expr) (code []ir.Stmt) {
	for _, t := range p.tiles {
		read := k.Set("")
		for _, ref := range t.refs {
			read = read.Union(k.reached(ref))
		}
		code = append(code, k.loadBox(k.bufferOf(t.refs[0].Access), t.corner, t.sizes, read, in, func(round ir.Expr, offsets []ir.Expr) ir.Expr {
			return target(t, round, offsets)
		})...)
	}
	return code
}

// fillTiles copies a phase's tiles to shared memory, and waits for the other threads.
func (k *kernel) fillTiles(p *phase, in scope) []ir.Stmt {
	return append(k.copyTiles(p, in, func(t *tile, _ ir.Expr, offsets []ir.Expr) ir.Expr { return t.at(offsets) }), barrierIf(p)...)
}

// fetchesAhead reports whether a thread has the registers to load the next tiles while it computes with these.
func (k *kernel) fetchesAhead(p *phase) bool {
	const spare = 80 * 4 // bytes
	var bytes int64
	for _, t := range p.tiles {
		bytes += k.rounds(t.sizes) * t.refs[0].Place.Type().Size()
	}
	return bytes > 0 && bytes <= spare
}

// inFlight returns the register that holds an element on its way to shared memory.
func (k *kernel) inFlight(t *tile, round ir.Expr, _ []ir.Expr) ir.Expr {
	if t.fetched == nil {
		first := t.refs[0]
		t.fetched = &ir.Var{Name: first.Array.Var.Name + "_next", Type: ir.ArrayOf(first.Place.Type(), ir.NewInt(k.rounds(t.sizes)))}
		k.head = append(k.head, ir.Declare(t.fetched, nil))
	}
	return ir.At(ir.NewRef(t.fetched), round)
}

func (k *kernel) fetchTiles(p *phase, in scope) []ir.Stmt { return k.copyTiles(p, in, k.inFlight) }

// unloadTiles moves what was fetched to shared memory.
func (k *kernel) unloadTiles(p *phase) (code []ir.Stmt) {
	for _, t := range p.tiles {
		code = append(code, k.eachElement(t.sizes, func(round ir.Expr, offsets []ir.Expr) []ir.Stmt {
			return []ir.Stmt{ir.Set(t.at(offsets), k.inFlight(t, round, nil))}
		})...)
	}
	return code
}
