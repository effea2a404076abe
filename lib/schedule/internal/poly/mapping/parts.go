package mapping

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// For several devices, one coordinate of each launch's grid is cut into equal ranges, the same at
// every step of the host's loops. A part holds a window of each array: the stretch from the first
// element that it touches to the last. After a launch, what a part wrote goes to the other windows
// that overlap it, which for a stencil is its halo. So every window is always up to date.

// The parameters for the range of the cut coordinate that a part runs.
const (
	partLow  = "_Plow"
	partHigh = "_Phigh"
)

// site is a launch in the host's code.
type site struct {
	*launch
	first, length ir.Expr // of the first part's range, if the launch is cut
}

// window is what the host knows of each part's stretch of a buffer, in arrays with an element for each part.
type window struct{ pointers, origin, start, end *ir.Var }

// inPart returns those of some instances that the current part runs.
func (r *region) inPart(s sliced, instances isl.Set) isl.Set {
	if s.cut == nil {
		return instances
	}
	return instances.Intersect(r.set("%s : %s <= %s <= %s", s.Tuple(), partLow, s.cut, partHigh))
}

// leaves reports whether what a launch writes to an array matters outside its threads.
func (r *region) leaves(l *launch, array *poly.Array) bool {
	return slices.ContainsFunc(l.all(), func(s sliced) bool {
		return slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool { return a.Write && a.Array == array })
	}) && !r.staysIn(l, array)
}

// newSite cuts the outermost coordinate along which the parts write stretches of memory that do not
// overlap. If there is none, the first part runs the whole launch.
func (r *region) newSite(l *launch) *site {
	for d := l.dims() - 1; d >= 0; d-- {
		if slices.ContainsFunc(r.Arrays, func(array *poly.Array) bool { return r.leaves(l, array) && !r.writesInOrder(l, d, array) }) {
			continue
		}
		cut, values := &launch{totals: l.totals}, r.Set("")
		for _, part := range l.parts {
			part = slices.Clone(part)
			for i, s := range part {
				part[i].cut, values = &s.grid[d], values.Union(s.Domain.Apply(r.Value(s.Stmt, s.grid[d])))
			}
			cut.parts = append(cut.parts, part)
		}
		first, last := r.outermost().knowing(values.Params()).extremes(values.Coalesce(), 0)
		return &site{cut, first, ceilQuotient(count(first, last), ir.NewInt(int64(r.Devices)))}
	}
	return &site{launch: l}
}

// writesInOrder reports whether the elements that a launch writes rise, or fall, with a coordinate.
func (r *region) writesInOrder(l *launch, d int, array *poly.Array) bool {
	if t := l.totalOf(array); t != nil {
		return !t.atomic
	}
	written := r.Map("")
	for _, s := range l.all() {
		elements := r.touched(s.Stmt, func(a *poly.Access) bool { return a.Write && a.Array == array })
		written = written.Union(r.Value(s.Stmt, s.grid[d]).From(r.inLaunch(s)).Reverse().Then(elements))
	}
	rising := r.relation("[_x0] -> [_x1] : _x0 < _x1").Through(written.Then(r.unnamed(array)))
	elements := rising.Domain().Union(rising.Range()).Identity()
	before := elements.Below(elements)
	return rising.IsSubset(before) || rising.Reverse().IsSubset(before)
}

// eachPart returns the loop that runs body for each part.
func (r *region) eachPart(name string, body func(part ir.Expr) []ir.Stmt) []ir.Stmt {
	part := &ir.Var{Name: name, Type: ir.Int32}
	code := body(ir.NewRef(part))
	if len(code) == 0 {
		return nil
	}
	if block, ok := code[0].(*ir.Block); ok && len(code) == 1 {
		code = block.Stmts
	}
	return []ir.Stmt{ir.Count(part, ir.NewInt(0), ir.NewInt(int64(r.Devices-1)), 1, code...)}
}

// inSite returns code that has a part's range in its scope, and runs only if the part takes part.
func (s *site) inSite(part ir.Expr, in scope, body func(scope) []ir.Stmt) []ir.Stmt {
	if s.first == nil {
		return guarded(ir.NewBinary(ir.Eq, part, ir.NewInt(0)), body(in)...)
	}
	low, high := in.index("low"), in.index("high")
	return scoped(declaring([]ir.Stmt{ir.Declare(low, plus(s.first, times(part, s.length))), ir.Declare(high, ir.Plus(plus(ir.NewRef(low), s.length), -1))},
		body(in.with(partLow, ir.NewRef(low)).with(partHigh, ir.NewRef(high)))))
}

func (r *region) perPart(name string, t *ir.Type) *ir.Var {
	return &ir.Var{Name: name, Type: ir.ArrayOf(t, ir.NewInt(int64(r.Devices)))}
}

// windowOf returns the window for the pointer through which the kernels know a buffer or scratch memory.
func (r *region) windowOf(pointer *ir.Var) window {
	if _, known := r.windows[pointer]; !known {
		name := pointer.Name[len("dev_"):]
		r.windows[pointer] = window{r.perPart(name+"_on", pointer.Type), r.perPart(name+"_base", ir.Int64), r.perPart(name+"_start", ir.Int64), r.perPart(name+"_end", ir.Int64)}
	}
	return r.windows[pointer]
}

func of(list *ir.Var, part ir.Expr) ir.Expr { return ir.At(ir.NewRef(list), part) }

// onDeviceOf returns code after the declarations that give it a part's buffers.
func (r *region) onDeviceOf(part ir.Expr, code []ir.Stmt) []ir.Stmt {
	if len(code) == 0 {
		return nil
	}
	var decls []ir.Stmt
	for _, b := range r.buffers {
		w := r.windowOf(b.pointer)
		decls = append(decls, ir.Declare(b.pointer, of(w.pointers, part)), ir.Declare(b.size, minus(of(w.end, part), of(w.origin, part))),
			ir.Declare(b.origin, ir.NewBinary(ir.Div, of(w.origin, part), ir.NewInt(b.elem.Size()))))
	}
	for _, s := range r.scratches {
		decls = append(decls, ir.Declare(s.pointer, of(r.windowOf(s.pointer).pointers, part)))
	}
	return append([]ir.Stmt{do(ir.DeviceUse, part)}, declaring(decls, code)...)
}

// partsCode launches every part, and then passes on what each wrote. The parts add to a total one after another.
func (r *region) partsCode(l *launch, in scope, loops []string) (code []ir.Stmt, err error) {
	s := r.newSite(l)
	r.sites = append(r.sites, s)
	part, busy := &ir.Var{Name: "part", Type: ir.Int32}, r.pointsIn(s.launch).Params()
	var launch, then []ir.Stmt
	low, high := in.index("low"), in.index("high")
	in = in.with(partLow, ir.NewRef(low)).with(partHigh, ir.NewRef(high))
	if in.never(busy) {
		return nil, nil
	}
	if launch, then, err = r.kernelCode(s.launch, in.knowing(busy), loops); err != nil {
		return nil, err
	}
	then = r.onDeviceOf(ir.NewRef(part), then)
	for _, b := range r.buffers {
		if !b.isCopy && r.leaves(l, b.array) {
			then = append(then, r.passOn(b, ir.NewRef(part), b.spanOf(s.elements(r, b, r.inLaunch, isWrite), in.knowing(busy)))...)
		}
	}
	for _, body := range [][]ir.Stmt{r.onDeviceOf(ir.NewRef(part), launch), then} {
		code = append(code, r.eachPart("part", func(own ir.Expr) []ir.Stmt {
			return s.inSite(own, in, func(at scope) []ir.Stmt {
				values := map[*ir.Var]ir.Expr{part: own, low: at.value(partLow), high: at.value(partHigh)}
				return ir.Substitute(values).OnBlock(ir.NewBlock(guarded(in.test(busy), body...)...)).Stmts
			})
		})...)
	}
	return code, nil
}

// passOn sends a stretch of one part's window to the others that overlap it.
func (r *region) passOn(b *buffer, part ir.Expr, written span) []ir.Stmt {
	w, start, end := r.windowOf(b.pointer), &ir.Var{Name: "start", Type: ir.Int64}, &ir.Var{Name: "end", Type: ir.Int64}
	return scoped(append([]ir.Stmt{ir.Declare(start, written.start), ir.Declare(end, written.end)}, r.eachPart("other", func(other ir.Expr) []ir.Stmt {
		return []ir.Stmt{do(ir.DeviceSend, other, of(w.pointers, other), of(w.origin, other), part, of(w.pointers, part), of(w.origin, part),
			ir.NewBinary(ir.Max, ir.NewRef(start), of(w.start, other)), ir.NewBinary(ir.Min, ir.NewRef(end), of(w.end, other)))}
	})...))
}

// elements returns what some instances of a site's statements reach of a buffer.
func (s *site) elements(r *region, b *buffer, instances func(sliced) isl.Set, through func(*poly.Access) bool) isl.Set {
	elements := r.Set("")
	for _, stmt := range s.all() {
		elements = elements.Union(instances(stmt).Apply(r.touched(stmt.Stmt, func(a *poly.Access) bool {
			return a.Array == b.array && r.snapshot[a] == b.isCopy && through(a)
		})))
	}
	return elements.Apply(r.unnamed(b.array)).Coalesce()
}

// stretch returns the code that sets start and end to the bytes of a buffer that a part reaches through some accesses.
func (r *region) stretch(b *buffer, part, start, end ir.Expr, in scope, through func(*poly.Access) bool) []ir.Stmt {
	code := []ir.Stmt{ir.Set(start, ir.NewInt(math.MaxInt64/2)), ir.Set(end, ir.NewInt(0))}
	for _, s := range r.sites {
		elements := s.elements(r, b, func(stmt sliced) isl.Set { return r.inPart(stmt, stmt.Domain) }, through)
		code = append(code, s.inSite(part, in, func(in scope) []ir.Stmt {
			return in.when(elements.Params(), func(in scope) []ir.Stmt {
				own := b.spanOf(elements, in)
				return []ir.Stmt{ir.Set(start, ir.NewBinary(ir.Min, start, own.start)), ir.Set(end, ir.NewBinary(ir.Max, end, own.end))}
			})
		})...)
	}
	return code
}

// partsOfArrays returns the transfers for several devices.
func (r *region) partsOfArrays(in scope) (t transfers) {
	each := func(body func(part ir.Expr) []ir.Stmt) []ir.Stmt {
		return r.eachPart("part", func(part ir.Expr) []ir.Stmt { return append([]ir.Stmt{do(ir.DeviceUse, part)}, body(part)...) })
	}
	own := func(pointer *ir.Var, bytes func(part ir.Expr) ([]ir.Stmt, ir.Expr)) {
		w := r.windowOf(pointer)
		t.setup = append(append(t.setup, ir.Declare(w.pointers, nil)), each(func(part ir.Expr) []ir.Stmt {
			code, size := bytes(part)
			return append(code, ir.Set(of(w.pointers, part), runtimeCall(ir.DeviceAlloc, pointer.Type, size)))
		})...)
		t.release = append(t.release, each(func(part ir.Expr) []ir.Stmt { return []ir.Stmt{do(ir.DeviceFree, of(w.pointers, part))} })...)
	}
	for _, b := range r.buffers {
		w := r.windowOf(b.pointer)
		t.setup = append(t.setup, ir.Declare(w.origin, nil), ir.Declare(w.start, nil), ir.Declare(w.end, nil))
		own(b.pointer, func(part ir.Expr) ([]ir.Stmt, ir.Expr) {
			start, end := of(w.start, part), of(w.end, part)
			// A window starts at the first byte that is needed, but its buffer at a multiple of this, for wide loads.
			code := append(r.stretch(b, part, start, end, in, anyAccess), ir.Set(of(w.origin, part), minus(start, ir.NewBinary(ir.Rem, start, ir.NewInt(wideLoad*b.elem.Size())))))
			start = of(w.origin, part)
			return code, minus(end, start)
		})
		if !r.isOnHost(b) {
			continue
		}
		move := func(call string, part, start, end ir.Expr) ir.Stmt {
			return do(call, of(w.pointers, part), ir.NewUnary(ir.Neg, of(w.origin, part)), b.onHost(), start, end)
		}
		t.before = append(t.before, each(func(part ir.Expr) []ir.Stmt {
			return []ir.Stmt{move(ir.DeviceUploadAt, part, of(w.start, part), of(w.end, part))}
		})...)
		if b.isCopy || r.footprint(b.array, isWrite).IsEmpty() {
			continue
		}
		t.setup = append(t.setup, each(func(part ir.Expr) []ir.Stmt {
			return []ir.Stmt{b.watch(of(w.pointers, part), minus(of(w.end, part), of(w.origin, part)))}
		})...)
		t.after = append(t.after, each(func(part ir.Expr) []ir.Stmt {
			start, end := &ir.Var{Name: "start", Type: ir.Int64}, &ir.Var{Name: "end", Type: ir.Int64}
			return slices.Concat([]ir.Stmt{ir.Declare(start, nil), ir.Declare(end, nil)}, r.stretch(b, part, ir.NewRef(start), ir.NewRef(end), in, isWrite),
				[]ir.Stmt{move(ir.DeviceDownloadAt, part, ir.NewRef(start), ir.NewRef(end))})
		})...)
	}
	for _, s := range r.scratches {
		own(s.pointer, func(ir.Expr) ([]ir.Stmt, ir.Expr) { return nil, s.bytes })
	}
	t.release = append(t.release, do(ir.DeviceUse, ir.NewInt(-1)))
	return t
}
