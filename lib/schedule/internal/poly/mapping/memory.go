package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// buffer is an array in the device's memory. It is flat, and laid out as on the host.
type buffer struct {
	array     *poly.Array
	isCopy    bool    // it keeps what the array held before the region
	pointer   *ir.Var // on the host
	spare     *ir.Var // where a time-tiled kernel writes, or nil
	size      *ir.Var // in bytes, on the host
	origin    *ir.Var // the position of its first element if it is one device's part of the array, or nil
	elem      *ir.Type
	inspected *span // what the loops reach, if the host has to find that out
	isTexture bool
	// A private variable has an element for each iteration, and first holds the least value of each counter.
	first   []ir.Expr
	extents []ir.Expr // outermost first; the first may be nil
}

// touched returns the elements that each instance of s reaches through some of its accesses.
func (r *region) touched(s *poly.Stmt, through func(*poly.Access) bool) isl.Map {
	elements := r.Map("")
	for _, access := range s.Accesses {
		if through(access) {
			elements = elements.Union(access.Relation)
		}
	}
	return elements
}

// rank returns how many subscripts the model gives an array.
func rank(array *poly.Array) int {
	if array.Jagged {
		return array.Depth() + 1
	}
	extents, _ := array.Var.Type.Dims()
	return array.Private + len(extents) + len(array.Rows)
}

// elementOf returns the type of what an array holds under all its subscripts.
func elementOf(array *poly.Array) *ir.Type {
	if array.Jagged {
		return array.Row(slices.Repeat(numbers(0), array.Depth())).Type().Elem
	}
	_, elem := array.Var.Type.Dims()
	return elem
}

// unnamed takes the name off the elements of an array.
func (r *region) unnamed(array *poly.Array) isl.Map {
	element := poly.Names(poly.Fresh("x", rank(array)))
	return r.Map("%s -> %s", poly.Tuple(array.Name, element), poly.Tuple("", element))
}

// footprint returns the elements of an array that the kernels reach through some accesses.
func (r *region) footprint(array *poly.Array, through func(*poly.Access) bool) isl.Set {
	elements := r.Set("")
	for _, s := range r.stmts {
		elements = elements.Union(r.touched(s, func(a *poly.Access) bool { return a.Array == array && through(a) }).Range())
	}
	return elements.Apply(r.unnamed(array)).Coalesce()
}

func anyAccess(*poly.Access) bool { return true }
func isWrite(a *poly.Access) bool { return a.Write }

// byValue reports whether an array is a scalar that no kernel writes, and so is passed as an argument.
func (r *region) byValue(array *poly.Array) bool {
	return rank(array) == 0 && array.Var.Type.IsNumber() && r.footprint(array, isWrite).IsEmpty()
}

// bufferOf returns the buffer that an access goes to.
func (r *region) bufferOf(access *poly.Access) *buffer {
	return r.buffer(access.Array, r.snapshot[access])
}

func (r *region) buffer(array *poly.Array, isCopy bool) *buffer {
	if i := slices.IndexFunc(r.buffers, func(b *buffer) bool { return b.array == array && b.isCopy == isCopy }); i >= 0 {
		return r.buffers[i]
	}
	b := &buffer{array: array, isCopy: isCopy}
	b.pointer, b.size = devicePointer(b.name()), &ir.Var{Name: b.name() + "_bytes", Type: ir.Int64}
	if r.Devices > 1 {
		b.origin = &ir.Var{Name: b.name() + "_origin", Type: ir.Int64}
	}
	in := r.outermost()
	packed := array.Private
	extents, _ := array.Var.Type.Dims()
	if array.Jagged {
		packed, extents = rank(array), nil
	}
	for d := range packed {
		first, last := in.extremes(r.footprint(array, anyAccess), d)
		b.first, b.extents = append(b.first, first), append(b.extents, count(first, last))
	}
	b.extents, b.elem = append(b.extents, extents...), elementOf(array)
	if reach, inspected := r.reach[array]; inspected {
		from := func(address ir.Expr) ir.Expr {
			offset := ir.NewBinary(ir.Sub, address, ir.Convert(b.onHost(), ir.Uint64))
			return ir.NewSelect(ir.NewBinary(ir.Lt, reach[0], reach[1]), ir.Convert(offset, ir.Int64), ir.NewInt(0))
		}
		b.inspected = &span{from(reach[0]), from(reach[1])}
		r.require(ir.NewBinary(ir.Ge, b.inspected.start, ir.NewInt(0)))
	}
	for _, extent := range slices.Backward(array.Rows) {
		b.extents = append(b.extents, in.aff(extent))
	}
	if isCopy {
		r.buffer(array, false)
	}
	r.buffers = append(r.buffers, b)
	return b
}

func devicePointer(name string) *ir.Var {
	return &ir.Var{Name: "dev_" + name, Type: ir.PointerTo(ir.Void, ir.Private)}
}

func (b *buffer) name() string {
	if b.isCopy {
		return b.array.Var.Name + "_old"
	}
	return b.array.Var.Name
}

// offset returns the position of an element in its array. A flattened array takes its subscripts either split or whole.
func (b *buffer) offset(subscripts []ir.Expr) ir.Expr {
	subscripts = slices.Clone(subscripts)
	for d, first := range b.first {
		subscripts[d] = minus(subscripts[d], first)
	}
	return b.distance(subscripts)
}

// distance returns how far apart two elements are whose subscripts differ by steps.
func (b *buffer) distance(steps []ir.Expr) ir.Expr {
	offset := ir.NewInt(0)
	for d, step := range steps {
		if isFalse(offset) {
			offset = step
		} else if offset = times(ir.Convert(offset, ir.Int64), b.extents[d]); !isFalse(step) {
			offset = ir.NewBinary(ir.Add, offset, step)
		}
	}
	return offset
}

// position returns where an element is in the buffer.
func (b *buffer) position(subscripts []ir.Expr) ir.Expr {
	if b.origin == nil {
		return b.offset(subscripts)
	}
	return ir.NewBinary(ir.Sub, b.offset(subscripts), ir.NewRef(b.origin))
}

// scratch is device memory that stands for nothing on the host.
type scratch struct {
	pointer *ir.Var
	bytes   ir.Expr
}

func (r *region) scratch(name string, bytes ir.Expr) *ir.Var {
	r.scratches = append(r.scratches, scratch{devicePointer(name), bytes})
	return r.scratches[len(r.scratches)-1].pointer
}

// span is a range of bytes.
type span struct{ start, end ir.Expr }

// spanOf returns the bytes from the first of some elements to the last. If they have no bounds, that
// is the whole array as declared.
func (b *buffer) spanOf(elements isl.Set, in scope) span {
	bytes := func(n ir.Expr) ir.Expr { return times(ir.Convert(n, ir.Int64), ir.IntOf(ir.Int64, b.elem.Size())) }
	zero := ir.IntOf(ir.Int64, 0)
	if in.never(elements.Params()) {
		return span{zero, zero}
	}
	if b.inspected != nil {
		return *b.inspected
	}
	start, end := ir.Expr(zero), ir.Expr(ir.IntOf(ir.Int64, 1))
	if len(b.first) > 0 && b.origin == nil || !elements.IsBounded() {
		for _, extent := range b.extents {
			end = times(end, extent)
		}
	} else {
		corner := func(element isl.Set) []ir.Expr {
			subscripts := make([]ir.Expr, len(b.extents))
			for d := range subscripts {
				value, _ := element.Extremes(d, in.known.Intersect(elements.Params()))
				subscripts[d] = in.expr(value)
			}
			return subscripts
		}
		start, end = b.offset(corner(elements.LexMin())), b.after(corner(elements.LexMax()))
	}
	return span{bytes(start), ir.NewSelect(in.test(elements.Params()), bytes(end), zero)}
}

// after returns the position that follows an element, as m * n rather than (m - 1) * n + n.
func (b *buffer) after(subscripts []ir.Expr) ir.Expr {
	for d := len(subscripts) - 1; d >= 0; d-- {
		if subscripts[d] = affine(1, term{1, subscripts[d]}); d == 0 || d < len(b.first) || !ir.Equal(subscripts[d], b.extents[d]) {
			return b.offset(subscripts)
		}
		subscripts[d] = ir.NewInt(0)
	}
	return ir.NewInt(1)
}

// onHost returns the address of the buffer's array on the host.
func (b *buffer) onHost() ir.Expr {
	v := ir.NewRef(b.array.Var)
	if !v.Type().IsIndexable() {
		return ir.AddressOf(v)
	}
	return ir.Decayed(v)
}
