package codegen

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// maxCopies bounds how many copies of an array whose size varies may be in use at once.
const maxCopies = 4096

// privateBuffer is newBuffer for the copies of a private array. Those whose size varies lie one after
// another on the heap.
func (g *generator) privateBuffer(array *poly.Array, nests []poly.Nest, depth int, counters []string) (*buffer, bool) {
	v := ir.Var{Pos: array.Var.Pos, Name: array.Var.Name, Type: array.Var.Type}
	if array.Home != nil {
		v.Name += "_copy"
	}
	if array.Reach == nil {
		return g.newBuffer(v, nests, depth, counters)
	}
	row, length := v.Type.Elem, g.lengthOf(array)
	if n, constant := ir.ConstInt(length); constant && n <= maxBuffer && row.Size() > 0 {
		v.Type = ir.ArrayOf(row, number(n))
		b, ok := g.newBuffer(v, nests, depth, counters)
		if ok {
			b.decays = array.Var.Type.Kind == ir.PointerKind
		}
		return b, ok
	}
	v.Type = ir.Uint8
	b, ok := g.newBuffer(v, nests, depth, counters)
	if !ok || b.v.Type.Size() > maxCopies {
		return nil, false
	}
	b.grid, b.length, b.v.Align = b.v.Type, length, 0
	extents, element := array.Var.Type.Dims()
	for _, extent := range extents[1:] {
		length = times(length, ir.Convert(extent, ir.Int64))
	}
	perThread := slices.ContainsFunc(nests[0].Loops[:depth], func(l poly.Loop) bool { return l.Parallel })
	b.v.Type = ir.PointerTo(element, ir.Private)
	b.memory = g.onHeap(b.v, times(length, g.copiesInUse(b, nests)), perThread)
	b.memory.fits = ir.NewBinary(ir.Le, ir.Convert(length, ir.Uint64), number(maxBuffer/element.Size()/b.grid.Size()))
	if b.v.Type = ir.PointerTo(row, ir.Private); !perThread {
		g.setup = append(g.setup, b.memory.declare(b.v, nil))
	}
	return b, true
}

// copiesInUse bounds how many copies of a buffer the nests reach. A small run fills only a part of a tile.
func (g *generator) copiesInUse(b *buffer, nests []poly.Nest) ir.Expr {
	all, values := number(b.grid.Size()), g.scop.Set("")
	for _, nest := range nests {
		if len(b.counters) == 0 || slices.ContainsFunc(nest.Loops[:b.depth], func(l poly.Loop) bool { return l.Size != nil }) {
			return all
		}
		loops := map[string]poly.Aff{}
		for depth, value := range nest.Values(b.depth) {
			loops[loopCoordinate(depth)] = value
		}
		if !nest.Domain.Intersect(g.scop.Set("%s : %s < 0", nest.Stmt.Tuple(), b.corner[0].Substitute(loops))).IsEmpty() {
			return all
		}
		values = values.Union(nest.Stmt.Domain.Apply(g.scop.Value(nest.Stmt, poly.Name(b.counters[0]))))
	}
	return times(ir.NewBinary(ir.Min, g.countUpTo(values.Coalesce()), number(b.grid.Len)), number(b.grid.Elem.Size()))
}

// countUpTo returns one more than the greatest of some numbers, and at least 1.
func (g *generator) countUpTo(numbers isl.Set) ir.Expr {
	known := g.scop.Possible.Intersect(g.scop.Assumed)
	if numbers.Given(known).IsEmpty() {
		return number(1)
	}
	_, last := numbers.Extremes(0, known)
	return ir.NewBinary(ir.Max, successor(FromISL(last, func(leaf isl.Expr) ir.Expr { return g.wideParam(leaf.Name) })), ir.IntOf(ir.Int64, 1))
}

func (g *generator) wideParam(name string) ir.Expr {
	return ir.Convert(g.scop.Param(name).Value, ir.Int64)
}

// lengthOf returns how many values the first subscript of an array takes, as the source writes it.
func (g *generator) lengthOf(array *poly.Array) ir.Expr {
	length := g.countUpTo(*array.Reach)
	for _, row := range array.Rows {
		length = times(length, ir.NewBinary(ir.Max, FromAff(row, g.wideParam), number(1)))
	}
	return length
}

// copyAt returns the start of the copy that some indices pick in a buffer whose length varies.
func (b *buffer) copyAt(indices []ir.Expr) ir.Expr {
	var position ir.Expr
	t := b.grid
	for _, index := range indices {
		t = t.Elem
		position = joined(ir.Add, position, times(index, number(t.Size())))
	}
	if position == nil {
		return ir.NewRef(b.v)
	}
	return ir.NewBinary(ir.Add, ir.NewRef(b.v), ir.NewBinary(ir.Mul, position, b.length))
}

// lastValues returns the items that copy what the source leaves in a private array to its Home, by
// the nest that they follow. Each comes at the end of its buffer's scope.
func (g *generator) lastValues(nests []placed) (map[int][]*item, error) {
	items, last := map[int][]*item{}, map[*poly.Array]isl.Set{}
	for i, nest := range nests {
		for _, write := range nest.Stmt.Accesses {
			home, b := write.Array.Home, nest.private[write.Array]
			if home == nil || !write.Write {
				continue
			} else if _, known := last[home]; !known {
				last[home] = g.scop.LastWrites(home, poly.Stmts(g.schedule.Nests))
			}
			tail := poly.Nest{Stmt: nest.Stmt, Domain: nest.Domain.Intersect(last[home]).Coalesce(), Loops: slices.Clone(nest.Loops[:b.depth])}
			if tail.Domain.IsEmpty() {
				continue
			} else if nest.Outline != nil || nest.Overlap != nil {
				return nil, g.scop.Errorf(write.Place.Position(), "tiles of this shape cannot keep the last values of %s", home.Var.Name)
			}
			for _, c := range nest.Stmt.Counters {
				tail.Loops = append(tail.Loops, c.Loop())
			}
			it, copied := g.newItem(tail, []*buffer{b}, b.depth), placed{Nest: tail, private: map[*poly.Array]*buffer{write.Array: b}}
			it.emit = func(at instance, _ *ir.Var) code {
				return code{body: list(ir.Set(g.place(placed{Nest: tail}, write.Place, at), g.place(copied, write.Place, at)))}
			}
			after := g.schedule.Around(lastUser(nests[i:], write.Array, b)+i, b.depth+1).End - 1
			items[after] = append(items[after], it)
		}
	}
	return items, nil
}

func lastUser(nests []placed, array *poly.Array, b *buffer) (last int) {
	for i, nest := range nests {
		if nest.private[array] == b {
			last = i
		}
	}
	return last
}

// addLastValues adds those of the items that follow the nests from start to end.
func (g *generator) addLastValues(items map[int][]*item, start, end int) {
	var due []*item
	for i := start; i < end; i++ {
		due = append(due, items[i]...)
	}
	slices.SortStableFunc(due, func(a, b *item) int { return b.shared - a.shared })
	for _, it := range due {
		g.addItem(it)
	}
}
