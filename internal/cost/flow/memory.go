package flow

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/scalar"
)

// A private variable is a set of cells, one for each scalar, which hold nodes. A log of assignments lets
// a branch undo an arm and merge it with the other. Everything else is read and written by accesses. A
// load is reused, or takes the value of a store, until a store that may overlap it or a barrier.

// A cell is one scalar of a variable that is in registers.
type cell struct {
	array  *Array
	offset int64
}

type assignment struct {
	cell
	value *Node
}

// state is what the registers hold at a point of the program.
type state struct {
	held map[cell]*Node
	log  []assignment // the values that were replaced
	// loaded are the values in memory that a compiler still has.
	loaded []loaded
}

type loaded struct {
	access *Access
	value  *Node
}

func (s *state) set(c cell, value *Node) {
	s.log = append(s.log, assignment{c, s.held[c]})
	s.held[c] = value
}

// undo takes back the assignments since the log had that length, and returns their last values.
func (s *state) undo(mark int) (last []assignment) {
	for _, a := range s.log[mark:] {
		if value := s.held[a.cell]; value != nil {
			last = append(last, assignment{a.cell, value})
		}
	}
	for _, a := range slices.Backward(s.log[mark:]) {
		if s.held[a.cell] = a.value; a.value == nil {
			delete(s.held, a.cell)
		}
	}
	s.log = s.log[:mark]
	return last
}

// A leaf is one scalar of an object.
type leaf struct {
	t      *ir.Type
	offset int64
}

const maxLeaves = 1 << 12

// leavesOf returns the scalars of a t, up to a limit. A union has those of its first member.
func leavesOf(list []leaf, t *ir.Type, offset int64) []leaf {
	switch t.Kind {
	case ir.VoidKind:
	case ir.ArrayKind, ir.VectorKind:
		for i := int64(0); i < t.Len && len(list) < maxLeaves; i++ {
			list = leavesOf(list, t.Elem, offset+i*t.Elem.Size())
		}
	case ir.StructKind:
		for _, field := range t.Fields {
			if list = leavesOf(list, field.Type, offset+field.Offset); t.Union {
				break
			}
		}
	default:
		list = append(list, leaf{t, offset})
	}
	return list
}

// A place is an object that can be read or written.
type place struct {
	address *Node
	t       *ir.Type
	// lanes are those of a vector that are meant, or nil for all.
	lanes  []int
	source ir.Expr
	// It lies that far within an object that has that alignment.
	within, align int64
	bypass        bool
}

func (p place) leaves() []leaf {
	all := leavesOf(nil, p.t, 0)
	if p.lanes == nil {
		return all
	}
	return lists.Map(p.lanes, func(lane int) leaf { return all[min(lane, len(all)-1)] })
}

// cellAt returns the register at an address, if it is one.
func (l *lowerer) cellAt(address *Node, offset int64) (cell, bool) {
	array := address.Array
	if array == nil || !array.registers {
		return cell{}, false
	}
	sum := address.Sum()
	if len(sum.Terms) != 1 || sum.Terms[0].Atom != array.base {
		l.again, l.inMemory[array.Var] = l.again || !l.inMemory[array.Var], true
	}
	return cell{array, sum.Constant + offset}, true
}

// retyped returns x's bits as another type.
func (l *lowerer) retyped(x *Node, t *ir.Type) *Node {
	switch {
	case x.T == t:
		return x
	case x.T.IsInteger() && t.IsInteger():
		return l.cast(x, t)
	}
	return l.pure(Node{Op: Part, T: t, Args: []*Node{x}})
}

func (l *lowerer) read(p place) (value []*Node) {
	for _, leaf := range p.leaves() {
		t := scalarOf(leaf.t)
		if c, ok := l.cellAt(p.address, leaf.offset); ok {
			value = append(value, l.readCell(c, t))
		} else if load := l.load(p, leaf); leaf.t.Kind == ir.PointerKind && load.Op == Load {
			value = append(value, l.pointee(load))
		} else {
			value = append(value, load)
		}
	}
	return value
}

// readCell reads a register, which a cast pointer or a union may show as another type.
func (l *lowerer) readCell(c cell, t *ir.Type) *Node {
	if x := l.held[c]; x != nil && x.T.Size() == t.Size() {
		return l.retyped(x, t)
	}
	var parts []*Node
	for offset := c.offset &^ 7; offset < c.offset+t.Size(); offset++ {
		if x := l.held[cell{c.array, offset}]; x != nil && offset+x.T.Size() > c.offset {
			parts = append(parts, x)
		}
	}
	if parts == nil {
		return l.constant(t, 0)
	}
	return l.pure(Node{Op: Part, T: t, Args: parts, Bits: uint64(max(c.offset&(parts[0].T.Size()-1), 0))})
}

func (l *lowerer) write(p place, value []*Node) {
	for i, leaf := range p.leaves() {
		if i >= len(value) {
			return
		}
		c, ok := l.cellAt(p.address, leaf.offset)
		if !ok {
			l.store(p, leaf, value[i])
			continue
		}
		for _, open := range l.loops[min(c.array.depth, len(l.loops)):] {
			if changed, which := l.changed[open.Source], (part{c.array.Var, c.offset}); !changed[which] {
				changed[which], l.again = true, true
			}
		}
		for covered := int64(1); covered < leaf.t.Size(); covered++ {
			if other := (cell{c.array, c.offset + covered}); l.held[other] != nil {
				l.set(other, l.pure(Node{Op: Part, T: l.held[other].T, Args: value[i : i+1], Bits: uint64(covered)}))
			}
		}
		l.set(c, value[i])
	}
}

func (l *lowerer) access(p place, leaf leaf) *Access {
	array := p.address.Array
	if array == nil {
		array = l.static(elsewhere, nil)
	}
	a := &Access{
		Array: array, Place: p.source, Size: leaf.t.Size(), Written: l.region, fence: l.fences[array.Space],
		Volatile: p.source != nil && ir.IsVolatile(p.source), align: max(cmp.Or(p.align, p.t.Align()), 1),
	}
	a.Bypass = p.bypass || a.Volatile
	a.Offset = p.address.Sum().Constant + leaf.offset
	a.object = a.Offset - leaf.offset - p.within
	return a
}

// elsewhere is what a pointer of unknown origin points into.
var elsewhere = &ir.Var{Name: "other memory", Type: ir.PointerTo(ir.Void, ir.Global)}

func (l *lowerer) emit(a *Access, n Node) *Node {
	n.Access = a
	a.Node, l.all = l.add(n), append(l.all, a)
	return a.Node
}

func (l *lowerer) load(p place, leaf leaf) *Node {
	const remembered = 256
	a, t := l.access(p, leaf), scalarOf(leaf.t)
	address := l.binary(ir.Add, p.address, l.integer(leaf.offset))
	if v := a.Array.Var; v != nil && v.Const && !v.Param && a.Array.given && len(address.Sum().Terms) == 1 {
		return l.constant(t, decode(t, a.Array.data, a.Offset))
	}
	for _, known := range l.loaded {
		if known.access.Offset == a.Offset && known.access.Size == a.Size && !a.Volatile && known.access.Node.Args[0].Sum().Equal(address.Sum()) {
			return l.retyped(known.value, t)
		}
	}
	n := l.emit(a, Node{Op: Load, T: t, Args: []*Node{address}})
	if a.Volatile {
		n.Loop = l.region.Loop
	}
	l.loaded = append(l.loaded[max(len(l.loaded)-remembered, 0):], loaded{a, n})
	return n
}

func (l *lowerer) store(p place, leaf leaf, value *Node) {
	a := l.access(p, leaf)
	l.update(a, Node{Op: Store, T: value.T, Args: []*Node{l.binary(ir.Add, p.address, l.integer(leaf.offset)), value}})
	if !a.Volatile {
		l.loaded = append(l.loaded, loaded{a, value})
	}
}

// update emits a store or an atomic, and forgets the loaded values that it may change.
func (l *lowerer) update(a *Access, n Node) *Node {
	l.roots = append(l.roots, l.emit(a, n))
	a.Node.Loop = l.region.Loop
	l.loaded = slices.DeleteFunc(slices.Clone(l.loaded), func(known loaded) bool { return MayOverlap(known.access, a) })
	return a.Node
}

// MayOverlap reports whether a compiler has to assume that two accesses in one iteration touch the same bytes.
func MayOverlap(a, b *Access) bool {
	if a.Array != b.Array {
		return MayAlias(a, b)
	}
	apart := a.Offset+a.Size <= b.Offset || b.Offset+b.Size <= a.Offset
	return !apart || len(a.Node.Args[0].Sum().Sub(b.Node.Args[0].Sum()).Terms) > 0
}

// MayAlias reports whether a compiler has to assume that two accesses are to one array.
func MayAlias(a, b *Access) bool {
	x, y := a.Array, b.Array
	if x == y {
		return true
	}
	// A global that is not behind a restrict pointer may be what a plain pointer points to.
	sealed := func(array *Array) bool { return array.Distinct && (array.Space != ir.Global || array.Var.Param) }
	s, t := a.Node.T, b.Node.T
	byType := s.Bits == 8 || t.Bits == 8 || s.Bits == t.Bits && s.IsFloat() == t.IsFloat()
	return x.Space == y.Space && !sealed(x) && !sealed(y) && (!x.Distinct || !y.Distinct) && (byType || x.untyped)
}

// decode reads a t, which is zero outside the data.
func decode(t *ir.Type, data []byte, offset int64) uint64 {
	if offset < 0 || offset >= int64(len(data)) {
		return 0
	}
	return scalar.Load(t, data[offset:])
}
