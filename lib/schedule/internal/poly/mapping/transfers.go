package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

func runtimeCall(name string, t *ir.Type, args ...ir.Expr) ir.Expr {
	return &ir.Call{Typed: ir.Typed{T: t}, Name: name, Args: args}
}

func do(name string, args ...ir.Expr) ir.Stmt { return &ir.Do{X: runtimeCall(name, ir.Void, args...)} }

func allocate(v *ir.Var, bytes ir.Expr) ir.Stmt {
	return ir.Declare(v, runtimeCall(ir.DeviceAlloc, v.Type, bytes))
}

// grain returns the size of the pieces in which a buffer may change. The fields of a struct may change apart.
func (b *buffer) grain() ir.Expr {
	if b.elem.IsNumber() {
		return ir.IntOf(ir.Int64, b.elem.Size())
	}
	return ir.IntOf(ir.Int64, 1)
}

// watch has the runtime bring back only those elements of a buffer that change.
func (b *buffer) watch(pointer, bytes ir.Expr) ir.Stmt {
	return do(ir.DeviceWatch, pointer, bytes, b.grain())
}

// isScratch reports whether a local variable brings no value into the region and takes none out.
func (r *region) isScratch(array *poly.Array) bool {
	v, elsewhere := array.Var, false
	ir.Inspect(r.Func.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Call:
			return !n.Builtin().Does("free")
		case *ir.Decl:
			elsewhere = elsewhere || n.Var == v && v.Type.Kind == ir.PointerKind && (n.Init == nil || !poly.IsAllocation(n.Init))
		case *ir.Ref:
			elsewhere = elsewhere || n.Var == v
		}
		s, isStmt := n.(ir.Stmt)
		return !isStmt || !slices.Contains(r.Source, s)
	})
	if elsewhere || v.Param || v.Space != ir.Private || array.Jagged || r.Form.Binding(v) != nil || ir.Uses(ir.NewBlock(slices.Concat(r.prologue, r.Form.Epilogue)...), v) {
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

// isOnHost reports whether a buffer's values come from the host, and go back there if they change.
func (r *region) isOnHost(b *buffer) bool { return b.array.Private == 0 && !r.isScratch(b.array) }

// serves reports whether an access goes to a buffer, or to a copy of it.
func (r *region) serves(b *buffer) func(*poly.Access) bool {
	return func(a *poly.Access) bool { return a.Array == b.array && (!b.isCopy || r.snapshot[a]) }
}

// requireFinite has the host test that all that the kernels read of an array is finite, and perhaps that none is -0.
func (r *region) requireFinite(array *poly.Array, noNegativeZero bool) {
	b := r.buffer(array, false)
	used := b.spanOf(r.footprint(array, anyAccess), r.outermost())
	test := runtimeCall(ir.AllFinite, ir.Int32, b.onHost(), used.start, used.end, ir.NewInt(b.elem.Size()), ir.NewInt(map[bool]int64{true: 1}[noNegativeZero]))
	if r.resident {
		test = ir.NewBinary(ir.Comma, reclaim(b.onHost(), used.start, used.end, false), test)
	}
	r.require(test)
}

// transfers is the host's code around the launches.
type transfers struct {
	setup, before, after, release []ir.Stmt
}

// fits returns the declarations of the buffers' sizes, and the test that a device has room for them, or
// for an equal share of them.
func (r *region) fits(in scope) (sizes []ir.Stmt, test ir.Expr) {
	zero := ir.Expr(ir.IntOf(ir.Int64, 0))
	all, largest, texture, parts := zero, zero, zero, ir.NewInt(int64(max(r.Devices, 1)))
	greater := func(x, y ir.Expr) ir.Expr {
		if isFalse(x) || ir.Equal(x, y) {
			return y
		}
		return ir.NewBinary(ir.Max, x, y)
	}
	for _, b := range r.buffers {
		v := b.size
		if r.Devices > 1 {
			v = new(*v)
		}
		size := ceilQuotient(ir.NewRef(v), parts)
		sizes = append(sizes, ir.Declare(v, b.spanOf(r.footprint(b.array, r.serves(b)), in).end))
		if all, largest = plus(all, size), greater(largest, size); b.spare != nil {
			all = plus(all, size)
		}
		if b.isTexture {
			texture = greater(texture, size)
		}
	}
	return sizes, runtimeCall(ir.DeviceFits, ir.Int32, all, largest, texture)
}

// requireApart has the host test that the stretches that come back do not overlap. The pointers to two
// views of one matrix may be restrict, and the gaps of one would still overwrite the other.
func (r *region) requireApart(in scope) {
	var earlier []span
	var anyRestrict bool
	for _, b := range r.buffers {
		v, writes := b.array.Var, r.footprint(b.array, isWrite)
		if b.isCopy || b.array.Jagged || b.array.Private > 0 || v.Type.Kind != ir.PointerKind && (!v.Param || !v.Type.IsIndexable()) || writes.IsEmpty() {
			continue
		}
		own, base := b.spanOf(writes, in), ir.Convert(b.onHost(), ir.Uint64)
		own = span{ir.NewBinary(ir.Add, base, own.start), ir.NewBinary(ir.Add, base, own.end)}
		anyRestrict = anyRestrict || v.Restrict
		for _, other := range earlier {
			if anyRestrict {
				r.require(either(ir.NewBinary(ir.Le, own.end, other.start), ir.NewBinary(ir.Le, other.end, own.start)))
			}
		}
		earlier = append(earlier, own)
	}
}

// wholeArrays returns the transfers for one device.
func (r *region) wholeArrays(in scope) (t transfers) {
	own := func(v *ir.Var, bytes ir.Expr) {
		t.setup, t.release = append(t.setup, allocate(v, bytes)), append(t.release, do(ir.DeviceFree, ir.NewRef(v)))
	}
	var copies []ir.Stmt
	for _, b := range r.buffers {
		pointer, used := ir.NewRef(b.pointer), b.spanOf(r.footprint(b.array, r.serves(b)), in)
		whole := used.end
		used.end = ir.NewRef(b.size)
		onHost := !b.isCopy && r.isOnHost(b)
		stays := onHost && r.resident && b.spare == nil && !b.array.Jagged && b.array.Var.Type.IsIndexable()
		if stays {
			grain := ir.NewInt(0)
			if r.written[b.array.Var] {
				grain = b.grain()
			}
			t.setup = append(t.setup, ir.Declare(b.pointer, runtimeCall(ir.DeviceBorrow, b.pointer.Type, b.onHost(), used.start, used.end, grain)))
		} else {
			own(b.pointer, used.end)
		}
		if b.spare != nil {
			own(b.spare, used.end)
		}
		if b.isCopy {
			copies = append(copies, do(ir.DeviceCopy, pointer, ir.NewRef(r.buffer(b.array, false).pointer), used.start, used.end))
		}
		if !onHost {
			continue
		}
		if !stays && !r.footprint(b.array, isWrite).IsEmpty() {
			if t.setup = append(t.setup, b.watch(pointer, used.end)); b.spare != nil {
				t.setup = append(t.setup, b.watch(ir.NewRef(b.spare), used.end))
			}
		}
		if b.array.Jagged {
			if r.resident {
				t.setup = slices.Insert(t.setup, 0, ir.Stmt(&ir.Do{X: settle()}))
			}
			t.before = append(t.before, r.eachRow(b, r.footprint(b.array, anyAccess), in, ir.DeviceUploadAt)...)
			t.after = append(t.after, r.eachRow(b, r.footprint(b.array, isWrite), in, ir.DeviceDownloadAt)...)
			continue
		}
		if !stays { // An array that is only written goes up too, so that its changes can be told.
			if r.resident && b.array.Var.Type.IsIndexable() {
				t.setup = slices.Insert(t.setup, 0, ir.Stmt(&ir.Do{X: reclaim(b.onHost(), used.start, used.end, true)}))
			}
			t.before = append(t.before, do(ir.DeviceUpload, pointer, b.onHost(), used.start, used.end))
		}
		if writes := r.footprint(b.array, isWrite); !writes.IsEmpty() {
			changed, back := b.spanOf(writes, in), ir.DeviceDownload
			if ir.Equal(changed.end, whole) {
				changed.end = used.end
			}
			if stays {
				back = ir.DeviceKeep
			}
			t.after = append(t.after, do(back, b.onHost(), pointer, changed.start, changed.end))
		}
	}
	for _, s := range r.scratches {
		own(s.pointer, s.bytes)
	}
	t.before = append(t.before, copies...)
	return t
}
