package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// buffer is an array in the device's memory. It is flat, and laid out as on the host.
type buffer struct {
	array   *poly.Array
	isCopy  bool    // it keeps what the array held before the region
	pointer *ir.Var // on the host
	spare   *ir.Var // where a time-tiled kernel writes, or nil
	elem    *ir.Type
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
	extents, _ := array.Var.Type.Dims()
	return array.Private + len(extents) + len(array.Rows)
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
	return rank(array) == 0 && r.footprint(array, isWrite).IsEmpty()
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
	b.pointer = devicePointer(b.name())
	in := r.outermost()
	for d := range array.Private {
		first, last := in.extremes(r.footprint(array, anyAccess), d)
		b.first, b.extents = append(b.first, first), append(b.extents, count(first, last))
	}
	extents, elem := array.Var.Type.Dims()
	b.extents, b.elem = append(b.extents, extents...), elem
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

// offset returns the position of an element. A flattened array takes its subscripts either split or whole.
func (b *buffer) offset(subscripts []ir.Expr) ir.Expr {
	offset := ir.NewInt(0)
	for d, subscript := range subscripts {
		if d < len(b.first) {
			subscript = minus(subscript, b.first[d])
		}
		if n, constant := ir.ConstInt(offset); constant && n == 0 {
			offset = subscript
		} else {
			offset = ir.NewBinary(ir.Add, times(ir.Convert(offset, ir.Int64), b.extents[d]), subscript)
		}
	}
	return offset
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
	start, end := ir.Expr(zero), ir.Expr(ir.IntOf(ir.Int64, 1))
	if b.array.Private > 0 || !elements.IsBounded() {
		for _, extent := range b.extents {
			end = times(end, extent)
		}
	} else {
		corner := func(element isl.Set) ir.Expr {
			subscripts := make([]ir.Expr, len(b.extents))
			for d := range subscripts {
				subscripts[d], _ = in.extremes(element, d)
			}
			return b.offset(subscripts)
		}
		start, end = corner(elements.LexMin()), ir.Plus(corner(elements.LexMax()), 1)
	}
	return span{bytes(start), ir.NewSelect(in.test(elements.Params()), bytes(end), zero)}
}

// onHost returns the address of the buffer's array on the host.
func (b *buffer) onHost() ir.Expr {
	v := ir.NewRef(b.array.Var)
	if !v.Type().IsIndexable() {
		return ir.AddressOf(v)
	}
	return ir.Decayed(v)
}

func builtin(name string, args ...ir.Expr) ir.Stmt {
	return &ir.Do{X: &ir.Call{Typed: ir.Typed{T: ir.Void}, Name: name, Args: args}}
}

// isScratch reports whether a local variable brings no value into the region and takes none out.
func (r *region) isScratch(array *poly.Array) bool {
	v, elsewhere := array.Var, false
	ir.Inspect(r.Func.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Call:
			return n.Name != "free"
		case *ir.Decl:
			elsewhere = elsewhere || n.Var == v && v.Type.Kind == ir.PointerKind && (n.Init == nil || !poly.IsAllocation(n.Init))
		case *ir.Ref:
			elsewhere = elsewhere || n.Var == v
		}
		s, isStmt := n.(ir.Stmt)
		return !isStmt || !slices.Contains(r.Source[len(r.prologue):], s)
	})
	if elsewhere || v.Param || v.Space != ir.Private {
		return false
	}
	none := r.Map("")
	flow := isl.Accesses{Sinks: none, Must: none, May: none, Kills: none}
	for _, s := range r.stmts {
		flow.Sinks = flow.Sinks.Union(r.touched(s, func(a *poly.Access) bool { return a.Array == array && !a.Write }))
		flow.Must = flow.Must.Union(r.touched(s, func(a *poly.Access) bool { return a.Array == array && a.Write && a.Exact }))
	}
	_, unreached := r.Original().ISL().Flow(flow)
	return unreached.IsEmpty()
}

// transfers returns the code that goes before the launches and after them.
func (r *region) transfers(in scope) (before, after []ir.Stmt) {
	var allocations, uploads, copies, downloads, frees []ir.Stmt
	var written [][]ir.Expr
	var names []string
	for _, b := range r.buffers {
		pointer := ir.NewRef(b.pointer)
		used := b.spanOf(r.footprint(b.array, func(a *poly.Access) bool { return !b.isCopy || r.snapshot[a] }), in)
		for _, v := range []*ir.Var{b.pointer, b.spare} {
			if v != nil {
				allocation := &ir.Call{Typed: ir.Typed{T: v.Type}, Name: ir.DeviceAlloc, Args: []ir.Expr{used.end}}
				allocations, frees = append(allocations, ir.Declare(v, allocation)), append(frees, builtin(ir.DeviceFree, ir.NewRef(v)))
			}
		}
		if b.isCopy {
			copies = append(copies, builtin(ir.DeviceCopy, pointer, ir.NewRef(r.buffer(b.array, false).pointer), used.start, used.end))
		}
		if b.isCopy || b.array.Private > 0 || r.isScratch(b.array) {
			continue
		}
		// An array that is only written goes up too, for the gaps in what comes back.
		uploads = append(uploads, builtin(ir.DeviceUpload, pointer, b.onHost(), used.start, used.end))
		if writes := r.footprint(b.array, isWrite); !writes.IsEmpty() {
			changed := b.spanOf(writes, in)
			downloads = append(downloads, builtin(ir.DeviceDownload, b.onHost(), pointer, changed.start, changed.end))
			if v := b.array.Var; v.Type.Kind == ir.PointerKind || v.Param && v.Type.IsIndexable() {
				written, names = append(written, []ir.Expr{b.onHost(), changed.start, changed.end}), append(names, v.Name)
			}
		}
	}
	// Two views of one matrix may interleave, and then the gaps of one would overwrite the other.
	for i := range written {
		for j := range i {
			what := &ir.String{Typed: ir.Typed{T: ir.PointerTo(ir.Int8, ir.Private)}, Value: names[j] + " and " + names[i]}
			before = append(before, builtin(ir.RequireApart, slices.Concat([]ir.Expr{what}, written[j], written[i])...))
		}
	}
	return slices.Concat(before, allocations, uploads, copies), append(downloads, frees...)
}
