package codegen

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// maxBuffer bounds the bytes of one buffer.
const maxBuffer = 64 << 20

// buffer is a local array with an element for each value that some counters take in one iteration
// of the outer depth loops.
type buffer struct {
	v        *ir.Var
	depth    int
	counters []string
	corner   []poly.Aff // the least value of each counter, in terms of the loops' coordinates
	strides  []int64
	memory   *allocation // nil on the stack
	pointee  bool        // v points to the buffer's one element
	decays   bool        // it stands in for a pointer
	// If length is not nil, v points to copies of that many elements, which are laid out as the bytes of grid.
	length ir.Expr
	grid   *ir.Type
}

// isScoped reports whether the buffer is declared inside its loops, rather than before them all.
func (b *buffer) isScoped() bool { return b.memory == nil || b.memory.perThread }

// toHeap gives a buffer, whose variable is a pointer, memory for count of what that points to.
func (g *generator) toHeap(b *buffer, count ir.Expr, user poly.Nest) {
	perThread := slices.ContainsFunc(user.Loops[:b.depth], func(l poly.Loop) bool { return l.Parallel })
	if b.memory = g.onHeap(b.v, count, perThread); !perThread {
		g.setup = append(g.setup, b.memory.declare(b.v, nil))
	}
}

func (b *buffer) follows(coordinate string) bool {
	return slices.ContainsFunc(b.corner, func(a poly.Aff) bool { return a.Uses(coordinate) })
}

// element returns the buffer's element for an instance.
func (g *generator) element(b *buffer, at instance) ir.Expr {
	var indices []ir.Expr
	for i, name := range b.counters {
		index := g.aff(poly.Name(name).Sub(b.corner[i]), at)
		if b.strides[i] > 1 {
			index = ir.NewBinary(ir.Div, index, number(b.strides[i]))
		}
		indices = append(indices, index)
	}
	switch {
	case b.length != nil:
		return b.copyAt(indices)
	case b.pointee:
		indices = []ir.Expr{number(0)}
	}
	if b.decays {
		return ir.Decayed(ir.At(ir.NewRef(b.v), indices...))
	}
	return ir.At(ir.NewRef(b.v), indices...)
}

// newBuffer sizes a buffer for the nests, which share depth loops. It fails if there is no constant size.
func (g *generator) newBuffer(v ir.Var, nests []poly.Nest, depth int, counters []string) (*buffer, bool) {
	b := &buffer{v: &v, depth: depth}
	outer := poly.Names(poly.Fresh("loop", depth))
	footprint := g.scop.Map("")
	for _, nest := range nests {
		footprint = footprint.Union(g.looseLoops(nest, depth).From(nest.Domain.Hull()).Reverse().
			Then(g.scop.Map("%s -> %s", nest.Stmt.Tuple(), poly.Tuple("", poly.Names(counters)))))
	}
	corner, sizes, ok := footprint.Box()
	if !ok { // a When may bound the sizes
		corner, sizes, ok = footprint.Given(g.known.Hull()).Box()
	}
	if !ok {
		return nil, false
	}
	var extents []ir.Expr
	bytes := v.Type.Size()
	for i, size := range sizes {
		stride := nests[0].Stmt.Counters[slices.Index(nests[0].Stmt.CounterNames(), counters[i])].Stride
		stride = max(stride, -stride)
		if size = (size-1)/stride + 1; size == 1 {
			continue
		}
		b.counters, b.corner, b.strides = append(b.counters, counters[i]), append(b.corner, poly.FromISL(corner[i], outer)), append(b.strides, stride)
		const conflicting = 1024 // rows this far apart fall in few sets of a cache
		if row := size * v.Type.Size(); i == len(sizes)-1 && len(extents) > 0 && row%conflicting == 0 && v.Type.Size() <= cacheLine {
			size += cacheLine / v.Type.Size()
		}
		if extents, bytes = append(extents, ir.NewInt(size)), bytes*min(size, maxBuffer); bytes > maxBuffer {
			return nil, false
		}
	}
	if v.Type = ir.ArrayOf(v.Type, extents...); bytes > 4*cacheLine {
		v.Align = cacheLine
	}
	return b, true
}

// looseLoops maps instances to values that the outer depth loops may have for them. It lets a tile
// start anywhere, because isl finds no bounds in constraints that round.
func (g *generator) looseLoops(nest poly.Nest, depth int) isl.Map {
	var constraints []string
	for i, loop := range nest.Loops[:depth] {
		name := loopCoordinate(i)
		if cut, size, isTile := rounding(loop.Value); isTile {
			constraints = append(constraints, fmt.Sprintf("%s <= %s < %s + %d", name, cut, name, size))
		} else if loop.Size == nil {
			constraints = append(constraints, fmt.Sprintf("%s = %s", name, loop.Value))
		}
	}
	return g.scop.Map("%s -> %s : %s", nest.Stmt.Tuple(), poly.Tuple("", poly.Names(poly.Fresh("loop", depth))), poly.All(constraints...))
}

// rounding recognises a value that is cut rounded down to a multiple of size.
func rounding(value poly.Aff) (cut poly.Aff, size int64, ok bool) {
	if len(value.Terms) != 1 || value.Constant != 0 || value.Terms[0].Factor != value.Terms[0].Atom.Divisor {
		return poly.Aff{}, 0, false
	}
	return *value.Terms[0].Atom.Of, value.Terms[0].Atom.Divisor, true
}

// limitStack moves the buffers that would overfill the stack to the heap.
func (g *generator) limitStack(nests []placed) {
	buffers, bytes := buffersOf(nests...), int64(0)
	slices.SortStableFunc(buffers, func(a, b *buffer) int { return cmp.Compare(a.v.Type.Size(), b.v.Type.Size()) })
	for _, b := range buffers {
		t := b.v.Type
		user := nests[slices.IndexFunc(nests, func(n placed) bool { return slices.Contains(buffersOf(n), b) })]
		if bytes += t.Size(); bytes <= maxStack || t.Kind != ir.ArrayKind || user.Overlap != nil {
			continue
		}
		if b.pointee = len(b.counters) == 0; b.pointee {
			t = ir.ArrayOf(t, number(1))
		}
		b.v.Type, b.v.Align = ir.PointerTo(t.Elem, ir.Private), 0
		g.toHeap(b, number(t.Len), user.Nest)
	}
}

// Crowded is the error of an order that needs too many copies of a private variable.
type Crowded struct {
	Err   *diag.Error
	Loops []string // those of which each iteration has a copy
	Stmt  *poly.Stmt
}

func (c Crowded) Error() string { return c.Err.Error() }

func (c Crowded) Unwrap() error { return c.Err }

// placePrivates gives each private scalar as few copies as the schedule allows.
func (g *generator) placePrivates(nests []placed) error {
	for _, array := range g.scop.Arrays {
		if array.Private == 0 {
			continue
		}
		for _, group := range g.sharers(array) {
			var members []poly.Nest
			for _, i := range group.nests {
				members = append(members, nests[i].Nest)
			}
			loops := members[0].Stmt.CounterNames()[:array.Private]
			b, ok := g.privateBuffer(array, members, group.depth, bySpeed(members, loops))
			if !ok {
				err := g.scop.Errorf(members[0].Stmt.Body.Position(), "this order needs a copy of %s for each of too many iterations at once", array.Var.Name)
				return Crowded{err.WithHint("Tile the loops around it first, so that only one tile's copies are needed."), loops, members[0].Stmt}
			}
			for _, i := range group.nests {
				nests[i].private[array] = b
			}
		}
	}
	return nil
}

// sharing is some nests that pass values through a private array, within one iteration of depth loops.
type sharing struct {
	nests []int
	depth int
}

func (g *generator) sharers(array *poly.Array) []sharing {
	s := g.schedule
	var groups []sharing
	for i, nest := range s.Nests {
		if nest.Stmt.Uses(array) {
			groups = append(groups, sharing{[]int{i}, len(nest.Loops)})
			if block, unrolled := blockAt(s, i); unrolled {
				groups[len(groups)-1].depth = block.inner + 1
			}
		}
	}
	groupOf := func(nest int) int {
		return slices.IndexFunc(groups, func(group sharing) bool { return slices.Contains(group.nests, nest) })
	}
	for _, d := range g.scop.Dependences() {
		for a, source := range s.Nests {
			for b, target := range s.Nests {
				if d.Array != array || d.Source != source.Stmt || d.Target != target.Stmt {
					continue
				}
				pairs := d.Relation.From(source.Domain).To(target.Domain)
				if pairs.IsEmpty() {
					continue
				}
				x, y := groupOf(a), groupOf(b)
				joined := sharing{groups[x].nests, min(groups[x].depth, groups[y].depth, s.Common(a, b))}
				for depth := range joined.depth {
					if !pairs.Intersect(g.scop.Compare(d.Source, source.Loops[depth].Value, "<", d.Target, target.Loops[depth].Value)).IsEmpty() {
						joined.depth = depth
						break
					}
				}
				if groups[x] = joined; x != y {
					groups[x].nests = slices.Concat(joined.nests, groups[y].nests)
					groups = slices.Delete(groups, y, y+1)
				}
			}
		}
	}
	return groups
}

// withOwnPacks returns a copy in which no two nests have the same *Pack, so that afterwards sharing
// one means being pieces of one nest.
func withOwnPacks(s *poly.Schedule) *poly.Schedule {
	s = s.Clone()
	for _, nest := range s.Nests {
		for i, pack := range nest.Packs {
			own := *pack
			nest.Packs[i] = &own
		}
	}
	return s
}

// placePacks makes the buffers of the packs. It returns the items that fill them, by the nest that they precede.
func (g *generator) placePacks(nests []placed) (map[int][]*item, error) {
	copies := map[int][]*item{}
	for i, nest := range nests {
		for _, pack := range nest.Packs {
			if nest.packed[pack] != nil {
				continue
			}
			var pieces []poly.Nest
			for _, other := range nests[i:] {
				if slices.Contains(other.Packs, pack) {
					pieces = append(pieces, other.Nest)
				}
			}
			b, fill, err := g.packBuffer(pack, pieces)
			if err != nil {
				return nil, err
			}
			for _, other := range nests[i:] {
				if slices.Contains(other.Packs, pack) {
					other.packed[pack] = b
				}
			}
			before := g.schedule.Around(i, b.depth+1).Start
			copies[before] = append(copies[before], fill)
			slices.SortStableFunc(copies[before], func(x, y *item) int { return x.buffers[0].depth - y.buffers[0].depth })
		}
	}
	return copies, nil
}

// packBuffer returns the buffer of a pack and the item that fills it.
func (g *generator) packBuffer(pack *poly.Pack, pieces []poly.Nest) (*buffer, *item, error) {
	nest, place := pieces[0], pack.Access.Place
	depth, counters := nest.Depth(pack.Loop)+1, packOrder(pieces, place)
	v := ir.Var{Pos: place.Position(), Name: pack.Access.Array.Var.Name + "_packed", Type: place.Type()}
	b, ok := g.newBuffer(v, pieces, depth, counters)
	if !ok || slices.ContainsFunc(nest.Loops[:depth], func(l poly.Loop) bool { return l.Size != nil }) {
		return nil, nil, g.scop.Errorf(v.Pos, "one iteration of %s reads too much of %s to pack", pack.Loop, ir.Text(place)).
			WithHint("Tile the loops that it depends on, with constant sizes, so that it reads at most %d MiB.", maxBuffer>>20)
	}
	fill := &item{coordinates: slices.Concat(poly.Fresh("loop", depth), counters), loops: slices.Clone(nest.Loops[:depth]), buffers: []*buffer{b}}
	for i := range fill.loops {
		fill.loops[i].Value = poly.Name(loopCoordinate(i))
	}
	for _, name := range counters {
		fill.loops = append(fill.loops, poly.Loop{Name: name, Value: poly.Name(name), Step: 1, Pos: v.Pos})
	}
	instances := g.scop.Set("")
	for _, piece := range pieces {
		instances = instances.Union(piece.Domain)
	}
	if instances.IsEqual(nest.Stmt.Domain) {
		instances = nest.Stmt.Domain // the same, but in one piece
	}
	copied := poly.Tuple("", slices.Concat(nest.Values(depth), poly.Names(counters)))
	fill.domain = instances.Apply(g.scop.Map("%s -> %s", nest.Stmt.Tuple(), copied)).Coalesce()
	nest.Packs = nil
	fill.emit = func(at instance, _ *ir.Var) code {
		return code{body: []ir.Stmt{ir.Set(ir.Placed(g.element(b, at), v.Pos), g.place(placed{Nest: nest}, place, at))}}
	}
	return b, fill, nil
}

// packOrder returns the counters that place depends on, the one that moves fastest last.
func packOrder(pieces []poly.Nest, place ir.Expr) []string {
	var counters []string
	for _, c := range pieces[0].Stmt.Counters {
		if ir.Uses(place, c.Var) {
			counters = append(counters, c.Name)
		}
	}
	return bySpeed(pieces, counters)
}

// bySpeed sorts counters so that the one that moves fastest in the busiest of some nests is last.
func bySpeed(nests []poly.Nest, counters []string) []string {
	nest := slices.MaxFunc(nests, func(a, b poly.Nest) int {
		return cmp.Or(len(a.Stmt.Counters)-len(b.Stmt.Counters), unrolledCount(a)-unrolledCount(b))
	})
	loops := nest.Loops
	if nest.Block != nil {
		loops = []poly.Loop{loops[nest.Outer()+1], loops[nest.Outer()]}
	}
	speed := func(name string) int {
		for depth, loop := range slices.Backward(loops) {
			if loop.Unrolled == 0 && loop.Value.Uses(name) {
				return depth
			}
		}
		return -1
	}
	return slices.SortedStableFunc(slices.Values(counters), func(a, b string) int { return speed(a) - speed(b) })
}
