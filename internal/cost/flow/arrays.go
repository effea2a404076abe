package flow

import (
	"cmp"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// This file makes the arrays: private variables, globals, the entry's arguments, and what the pointers
// in those lead to. Each array in memory has an address range of its own, so a sampled address tells its
// array. Rows behind pointers are taken to lie in one array at a fixed pitch, which keeps their
// addresses affine.

func (l *lowerer) newArray(a Array) *Array {
	number := 0
	a.untyped = l.target.Warp > 0
	if !a.registers {
		l.Arrays = append(l.Arrays, &a)
		number = len(l.Arrays)
	}
	a.base = l.add(Node{Op: Base, T: ir.Int64, Bits: uint64(number) << arrayBits, Array: &a})
	return &a
}

// declare starts a private variable. Its scalars hold zeros, so that a loop can make phis of them.
func (l *lowerer) declare(v *ir.Var, t *ir.Type) *Array {
	const mostInRegisters = 2048
	size := t.Size()
	inRegisters := !l.inMemory[v] && size >= 0 && size <= mostInRegisters
	if old := l.frame.vars[v]; old != nil && !inRegisters {
		return old
	}
	array := cmp.Or(l.frame.vars[v], l.newArray(Array{Name: v.Name, Var: v, Size: size, Distinct: true, registers: inRegisters}))
	if l.frame.vars[v], array.depth = array, len(l.loops); inRegisters {
		for _, leaf := range leavesOf(nil, t, 0) {
			l.set(cell{array, leaf.offset}, l.constant(scalarOf(leaf.t), 0))
		}
	}
	return array
}

// static returns a global or shared variable.
func (l *lowerer) static(v *ir.Var, init ir.Expr) *Array {
	if array := l.statics[v]; array != nil {
		return array
	}
	array := l.newArray(Array{Name: v.Name, Var: v, Space: cmp.Or(v.Space, ir.Global), Size: v.Type.Size(), Distinct: true})
	l.statics[v] = array
	for _, decl := range l.unit.Globals {
		if decl.Var == v {
			init = decl.Init
		}
	}
	given := l.values.Of(v)
	switch array.value = given; {
	case given != nil && !given.Initialised && (given.Given || given.Data != nil):
		array.data, array.given = given.Data, true
	case init != nil && array.Size >= 0:
		leaves := leavesOf(nil, v.Type, 0)
		for i, value := range l.value(init) {
			if i < len(leaves) && value.Op == Const {
				array.data = append(array.data, make([]byte, leaves[i].offset-int64(len(array.data)))...)
				array.data = append(array.data, scalar.Bytes(value.T, value.Bits)...)
			}
		}
		array.given = true
	}
	return array
}

// argument returns the value of one of the entry's parameters.
func (l *lowerer) argument(param *ir.Var) (value []*Node) {
	given := l.values.Of(param)
	if param.Type.IsIndexable() {
		array := Array{Name: param.Name, Var: param, Space: cmp.Or(param.Type.Space, param.Space, ir.Global), Size: -1, Distinct: param.Restrict}
		if given != nil && !given.IsArray() {
			return []*Node{l.add(Node{Op: Given, T: ir.Int64, Array: l.newArray(array)})} // a null pointer
		}
		if given != nil {
			array.Size, array.value, array.data, array.given = given.Size(), given, given.Data, given.Given || given.Data != nil
		}
		return []*Node{l.newArray(array).base}
	}
	for _, leaf := range leavesOf(nil, param.Type, 0) {
		n := Node{Op: Given, T: scalarOf(leaf.t)}
		switch {
		case leaf.t.Kind == ir.PointerKind:
			to, _ := l.linked(given, param.Name, leaf.offset)
			value = append(value, to.base)
			continue
		case given != nil:
			n.Bits = decode(n.T, given.Data, leaf.offset)
		}
		value = append(value, l.add(n))
	}
	return value
}

// linked returns the array that a pointer in a value points to, and how far apart in it the same
// pointers of successive elements point. Rows that nothing describes are taken to lie far apart.
func (l *lowerer) linked(holder *args.Value, name string, offset int64) (to *Array, pitch int64) {
	const farApart = 1<<20 + 4160
	var links []args.Link
	for i := 0; holder != nil && i < len(holder.Links) && len(links) < 2; i++ {
		if link := holder.Links[i]; link.Offset%max(holder.Elem.Size(), 1) == offset {
			links = append(links, link)
		}
	}
	if len(links) == 0 {
		return l.newArray(Array{Name: name, Space: ir.Global, Size: -1}), farApart
	}
	value := links[0].To
	if l.statics[value.Param] == nil {
		l.statics[value.Param] = l.newArray(Array{Name: value.Name(), Var: value.Param, Space: ir.Global, Size: value.Size(), value: value, data: value.Data, given: value.Given})
	}
	return l.statics[value.Param], links[len(links)-1].At - links[0].At
}

// pointee returns a pointer that was loaded.
func (l *lowerer) pointee(load *Node) *Node {
	from, address, size := load.Access.Array, load.Args[0], load.T.Size()
	if from.Var != nil {
		_, elem := from.Var.Type.Dims()
		size = max(elem.Size(), 1)
	}
	field := (address.Sum().Constant%size + size) % size
	if from.pointees == nil {
		from.pointees = map[int64]pointee{}
	}
	to := from.pointees[field]
	if to.Array == nil {
		to.Array, to.pitch = l.linked(from.value, from.Name, field)
		from.pointees[field] = to
	}
	row := l.integer(0)
	for _, term := range address.Sum().Terms {
		if term.Atom.Array == nil {
			row = l.binary(ir.Add, row, l.binary(ir.Mul, l.cast(term.Atom, ir.Int64), l.integer(term.Factor)))
		} else if term.Atom.Op != Base {
			row = l.binary(ir.Add, row, l.binary(ir.Sub, term.Atom, from.base))
		}
	}
	row = l.binary(ir.Div, l.binary(ir.Add, row, l.integer(address.Sum().Constant-field)), l.integer(size))
	start := l.binary(ir.Add, to.base, l.binary(ir.Mul, row, l.integer(to.pitch)))
	return l.add(Node{Op: Alias, T: ir.Int64, Args: []*Node{start, load}, Array: to.Array})
}

type pointee struct {
	*Array
	pitch int64
}
