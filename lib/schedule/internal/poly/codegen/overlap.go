package codegen

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// maxCopyElements bounds one tile's copy of an array, which keeps its subscripts within an int.
const maxCopyElements = 1 << 28

// tileCopies is the memory in which the overlapped tiles of one stencil work. A band first fills
// every tile's copies, and only then lets the tiles compute and store, so none reads what another
// has written.
type tileCopies struct {
	tile   []string // the coordinates of a tile: outer loops, band, and then those along space
	depth  int      // of the loop over bands
	loops  []poly.Loop
	arrays []*arrayCopy
	// first and count give the range of the tiles along each loop over space.
	first, count []ir.Expr
	total        ir.Expr // their number in a band, which needs no variables
}

// arrayCopy is a box of an array for each tile of a band.
type arrayCopy struct {
	array         *poly.Array
	v             *ir.Var
	corner        []poly.Aff // in the tile's coordinates
	loads, stores isl.Map    // from tiles to elements
}

// addOverlapped adds the items of one stencil: the loads, the statements and the stores.
func (g *generator) addOverlapped(nests []placed, span poly.Span) error {
	first := nests[span.Start]
	c := newTileCopies(first.Nest)
	computers, tiles := map[int]isl.Map{}, g.scop.Set("")
	for i := span.Start; i < span.End; i++ {
		computers[i] = g.schedule.Computers(i)
		tiles = tiles.Union(computers[i].Range())
	}
	g.findTileRanges(c, tiles.Coalesce())
	for _, array := range g.scop.Arrays {
		if err := g.addArrayCopy(c, array, span, computers); err != nil {
			return err
		}
	}

	shared := first.Shared
	for _, a := range c.arrays {
		if !a.loads.IsEmpty() {
			g.addItem(g.transferItem(c, a, false, shared))
			shared = len(c.tile)
		}
	}
	shared = min(shared, c.depth+1)
	for _, b := range buffersOf(nests[span.Start:span.End]...) {
		if len(b.counters) > 0 || b.depth <= c.depth {
			return g.scop.Errorf(b.v.Pos, "overlapped tiles need %s to be set and used within one iteration", b.v.Name)
		}
		b.depth += len(c.tile) - c.depth
	}
	for i := span.Start; i < span.End; i++ {
		if i > span.Start {
			shared = nests[i].Shared + len(c.tile) - c.depth
		}
		g.addItem(g.overlappedItem(c, nests[i], computers[i], shared))
	}
	for _, a := range c.arrays {
		g.addItem(g.transferItem(c, a, true, len(c.tile)))
	}
	return nil
}

func newTileCopies(nest poly.Nest) *tileCopies {
	o := nest.Overlap
	c := &tileCopies{tile: nest.OverlapTile(), depth: o.Depth, loops: slices.Clone(nest.Loops[:o.Depth])}
	for i, name := range o.Names {
		c.loops = append(c.loops, poly.Loop{Name: name, Step: 1, Pos: nest.Loops[o.Depth].Pos, Tile: true, Parallel: i == 1})
	}
	for depth, name := range c.tile {
		c.loops[depth].Value = poly.Name(name)
	}
	return c
}

// findTileRanges declares the first tile, and their number, along each loop over space.
func (g *generator) findTileRanges(c *tileCopies, tiles isl.Set) {
	c.total = ir.IntOf(ir.Uint64, 1)
	for depth := c.depth + 1; depth < len(c.tile); depth++ {
		first, count := number(0), number(1)
		if !tiles.Given(g.known).IsEmpty() {
			least, greatest := tiles.Extremes(depth, g.known)
			first = g.bound(least, nil)
			count = ir.NewBinary(ir.Max, count, minus(successor(g.bound(greatest, nil)), first))
		}
		name := c.loops[depth].Name
		c.first, c.count = append(c.first, g.named(&g.setup, name+"_first", first)), append(c.count, g.named(&g.setup, name+"_count", count))
		c.total = times(ir.Convert(count, ir.Uint64), c.total)
	}
}

// addArrayCopy gives the tiles a copy of an array if the stencil writes it. A tile loads what it
// reads before its band has written it, and stores what it owns.
func (g *generator) addArrayCopy(c *tileCopies, array *poly.Array, span poly.Span, computers map[int]isl.Map) error {
	s, none := g.schedule, g.scop.Map("")
	a, touched := &arrayCopy{array: array, loads: none, stores: none}, none
	onlyLast := g.changesOwner(array, span)
	for i := span.Start; i < span.End; i++ {
		nest := s.Nests[i]
		reads, writes := s.Touches(nest, array, false), s.Touches(nest, array, true)
		touched = touched.Union(computers[i].Reverse().Then(reads.Union(writes)))
		for _, d := range g.scop.Dependences() {
			for _, other := range s.Nests[span.Start:span.End] {
				switch {
				case d.Array != array:
				case d.Kind == poly.Flow && d.Source == other.Stmt && d.Target == nest.Stmt:
					reads = reads.Subtract(s.SameBand(d, other, nest).Reverse().Then(s.Touches(other, array, true)))
				case d.Kind == poly.Output && onlyLast && d.Source == nest.Stmt && d.Target == other.Stmt:
					writes = writes.Subtract(s.SameBand(d, nest, other).Then(s.Touches(other, array, true)))
				}
			}
		}
		a.loads = a.loads.Union(computers[i].Reverse().Then(reads.Coalesce())).Coalesce()
		a.stores = a.stores.Union(s.Owners(nest).Reverse().Then(writes)).Coalesce()
	}
	if array.Private > 0 || a.stores.IsEmpty() {
		return nil
	}
	corner, extents, ok := boxOf(touched, c.tile)
	if !ok {
		return g.scop.Errorf(array.Var.Pos, "the part of %s that one overlapped tile uses has no fixed size, or is too large", array.Var.Name).
			WithHint("Name every loop over space in the step. A tile cannot copy elements that are far from it.")
	}
	_, element := array.Var.Type.Dims()
	a.corner, a.v = corner, &ir.Var{Pos: array.Var.Pos, Name: array.Var.Name + "_tile", Type: ir.PointerTo(ir.ArrayOf(element, extents...), ir.Private)}
	c.arrays = append(c.arrays, a)
	g.toHeap(&buffer{v: a.v}, c.total, s.Nests[span.Start])
	return nil
}

// changesOwner reports whether two tiles of a band own writes to one element, so that only the last may store it.
func (g *generator) changesOwner(array *poly.Array, span poly.Span) bool {
	s := g.schedule
	for _, d := range g.scop.Dependences() {
		for _, a := range s.Nests[span.Start:span.End] {
			for _, b := range s.Nests[span.Start:span.End] {
				between := d.Source == a.Stmt && d.Target == b.Stmt
				if between && d.Array == array && d.Kind == poly.Output && !s.SameBand(d, a, b).Then(s.Owners(b)).IsSubset(s.Owners(a)) {
					return true
				}
			}
		}
	}
	return false
}

// boxOf returns a box of fixed extents around the elements that each tile touches.
func boxOf(touched isl.Map, tile []string) (corner []poly.Aff, extents []ir.Expr, ok bool) {
	offsets, sizes, ok := touched.Coalesce().Box()
	elements := int64(1)
	for i, size := range sizes {
		corner, extents = append(corner, poly.FromISL(offsets[i], poly.Names(tile))), append(extents, ir.NewInt(size))
		if elements *= min(size, maxCopyElements+1); elements > maxCopyElements {
			return nil, nil, false
		}
	}
	return corner, extents, ok
}

// copied returns an element of the copy that belongs to the tile of an instance.
func (g *generator) copied(c *tileCopies, a *arrayCopy, subscripts []poly.Aff, at instance) ir.Expr {
	var index ir.Expr
	for i, name := range c.tile[c.depth+1:] {
		along := tidy(ir.NewBinary(ir.Sub, at[name], c.first[i]))
		if i > 0 {
			along = ir.NewBinary(ir.Add, ir.NewBinary(ir.Mul, index, c.count[i]), along)
		}
		index = along
	}
	element := ir.At(ir.NewRef(a.v), index)
	for i, subscript := range subscripts {
		element = ir.At(element, g.aff(subscript.Sub(a.corner[i]), at))
	}
	return element
}

// original returns an element of the array itself.
func (g *generator) original(array *poly.Array, subscripts []poly.Aff, at instance) ir.Expr {
	var indices []ir.Expr
	for i, subscript := range subscripts {
		index := g.aff(subscript, at)
		if array.Rows != nil && i > 0 {
			row := ir.NewBinary(ir.Mul, ir.Convert(indices[0], ir.Int64), g.aff(array.Rows[len(subscripts)-1-i], at))
			indices, index = nil, ir.NewBinary(ir.Add, row, index)
		}
		indices = append(indices, index)
	}
	return ir.At(ir.NewRef(array.Var), indices...)
}

// transferItem returns the item that loads each tile's copy of an array, or stores from it.
func (g *generator) transferItem(c *tileCopies, a *arrayCopy, store bool, shared int) *item {
	coordinates := poly.Fresh("element", len(a.corner))
	it := &item{coordinates: slices.Concat(c.tile, coordinates), loops: slices.Clone(c.loops), shared: shared}
	if store {
		it.domain = a.stores.Pairs()
	} else {
		it.domain = a.loads.Pairs()
	}
	pos := a.array.Var.Pos
	for i, name := range coordinates {
		it.loops = append(it.loops, poly.Loop{Name: fmt.Sprint("e", i), Value: poly.Name(name), Step: 1, Pos: pos})
	}
	it.emit = func(at instance, _ *ir.Var) code {
		to, from := g.copied(c, a, poly.Names(coordinates), at), g.original(a.array, poly.Names(coordinates), at)
		if store {
			to, from = from, to
		}
		return code{body: []ir.Stmt{ir.Set(ir.Placed(to, pos), ir.Placed(from, pos))}}
	}
	return it
}

// overlappedItem returns the item that runs a nest's instances in each tile that computes them.
func (g *generator) overlappedItem(c *tileCopies, nest placed, computers isl.Map, shared int) *item {
	it := &item{
		coordinates: slices.Concat(nest.Stmt.CounterNames(), c.tile), domain: computers.Pairs(),
		loops: slices.Concat(c.loops, nest.Loops[c.depth:]), shared: shared, buffers: buffersOf(nest),
	}
	it.emit = func(at instance, _ *ir.Var) code {
		body := nest.Stmt.Body
		for _, access := range nest.Stmt.Accesses {
			if i := slices.IndexFunc(c.arrays, func(a *arrayCopy) bool { return a.array == access.Array }); i >= 0 {
				body = replacing(access.Place, g.copied(c, c.arrays[i], access.Subscripts, at)).OnStmt(body)
			}
		}
		return code{body: []ir.Stmt{g.instantiate(nest, body, at)}}
	}
	return it
}
