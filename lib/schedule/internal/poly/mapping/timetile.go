package mapping

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// overlapped builds a kernel that runs several steps of a stencil in shared memory. A block also
// computes a halo that its neighbours own, so it needs nothing from them. The cells that are right
// shrink at each step, and the block writes out those that are left, to a second buffer.
type overlapped struct {
	*frame
	*stencil
	border []int64 // cells around the computed tile, by axis
	steps  int64
	halo   [][2]int64 // computed cells that end up wrong, before and after, by axis
	copies map[*poly.Array]*ir.Var
}

// timeTiled plans the kernel for a host loop. It returns nil if the loop is no stencil or tiling does not pay.
func (r *region) timeTiled(loop *repeat, loops []string) (*overlapped, error) {
	f := newFrame(r, loop.members, loops)
	asked := f.asked()
	if r.Plain || r.Devices > 1 || asked.Steps == 1 || asked.Steps == 0 && (r.Threads != nil || r.Shared != nil) {
		return nil, nil
	}
	st, why := r.stencilOf(loop)
	if why != nil {
		if asked.Steps > 1 {
			return nil, why
		}
		return nil, nil
	}
	o := &overlapped{frame: f, stencil: st, border: st.radius(), copies: map[*poly.Array]*ir.Var{}}
	if pays := o.chooseSizes(asked); !pays && asked.Steps == 0 {
		return nil, nil
	}
	if o.usefulShare() == 0 {
		return nil, fmt.Errorf("the halo of %d time steps leaves nothing of a tile of %v cells: take fewer steps or a larger block", o.steps, o.tiles())
	}
	return o, o.checkSizes()
}

// sharedSpeed is how many times as fast as global memory a GPU's shared memory is, roughly.
const sharedSpeed = 16

// chooseSizes takes the largest tile that fits, and the steps that move the fewest bytes for each
// useful cell. It reports whether that beats one launch for each stage by a quarter.
func (o *overlapped) chooseSizes(asked Sizes) bool {
	if len(o.names) > z {
		return o.chooseStream(asked)
	}
	sizes := asked.or(Sizes{Block: [2]int{min(256, o.BlockThreads), 1}, Each: [2]int{4, 1}})
	if len(o.names) == 2 {
		sizes = asked.or(Sizes{Block: [2]int{min(64, o.BlockThreads), max(min(512, o.BlockThreads)/64, 1)}, Each: [2]int{1, 16}})
	}
	for o.shape(sizes); o.report.SharedBytes > o.SharedBytes && asked.Each == [2]int{} && slices.Max(sizes.Each[:]) > 1; o.shape(sizes) {
		sizes.Each[slices.Index(sizes.Each[:], slices.Max(sizes.Each[:]))]--
	}
	cost := func(steps int) float64 {
		o.steps, o.halo = int64(steps), o.spoiled(steps, o.border)
		// Each array is read and written once; the halo comes from the cache.
		return float64(2*len(o.arrays))/float64(steps) + float64(o.accesses())/sharedSpeed/o.usefulShare()
	}
	best := asked.Steps
	if best == 0 {
		best = 2
		for _, steps := range []int{3, 4, 6, 8, 12, 16, 24, 32} {
			if cost(steps) < cost(best) {
				best = steps
			}
		}
	}
	o.report.Sizes.Steps = best
	return 1.25*cost(best) < float64(o.passes()) && (asked != Sizes{} || o.checkSizes() == nil)
}

func (o *overlapped) shape(sizes Sizes) {
	o.axes = nil
	cells := int64(1)
	for d, name := range o.names {
		a := axis{name: name, threads: 1, each: 1, chunk: 1}
		if d < len(sizes.Block) {
			a.threads, a.each = int64(max(sizes.Block[d], 1)), int64(max(sizes.Each[d], 1))
		}
		if d > 0 { // so that a thread's rows share what they read
			a.chunk = a.each
		}
		o.axes, cells = append(o.axes, a), cells*(a.tile()+2*o.border[d])
	}
	o.report.SharedBytes = 0
	for _, array := range o.arrays {
		o.report.SharedBytes += cells * elementOf(array).Size()
	}
}

// owned returns the sizes of the part of its tile that a block writes out.
func (o *overlapped) owned() []int64 {
	sizes := o.tiles()
	for d := range sizes {
		sizes[d] = max(sizes[d]-o.halo[d][0]-o.halo[d][1], 0)
	}
	return sizes
}

func (o *overlapped) usefulShare() float64 {
	return float64(product(o.owned()...)) / float64(product(o.tiles()...))
}

// cells returns some elements of an array as grid points, whose order is that of the subscripts reversed.
func (o *overlapped) cells(elements isl.Set) isl.Set {
	return o.project(elements, len(o.axes), reversed(poly.Names(poly.Fresh("x", len(o.axes))))...)
}

// inStages returns the elements of an array that the stencil reaches through some accesses.
func (o *overlapped) inStages(array *poly.Array, through func(*poly.Access) bool) isl.Set {
	return o.footprint(array, func(a *poly.Access) bool {
		return through(a) && slices.ContainsFunc(o.stages, func(s stage) bool { return slices.Contains(s.Accesses, a) })
	})
}

// fillSpares returns the copies that give the second buffers the cells that no step writes.
func (o *overlapped) fillSpares() (code []ir.Stmt) {
	for _, array := range o.arrays {
		b := o.buffer(array, false)
		used := b.spanOf(o.footprint(array, anyAccess), o.outermost())
		code = append(code, do(ir.DeviceCopy, ir.NewRef(b.spare), ir.NewRef(b.pointer), used.start, used.end))
	}
	return code
}

// generate returns the body of the host's loop: the launch, and the exchange of the buffers.
func (o *overlapped) generate(in scope, last ir.Expr) []ir.Stmt {
	dims, time := len(o.axes), named(hostStem, len(o.report.Host)-1)
	written := o.Set("")
	for _, array := range o.arrays {
		written = written.Union(o.cells(o.inStages(array, isWrite)))
	}
	outside := in
	blocks, in := o.cover(written.Coalesce(), o.owned(), in)
	origin := params(originStem, dims)
	corner, outer, extents := make([]poly.Aff, dims), make([]poly.Aff, dims), o.tiles()
	for d := range o.axes {
		corner[d], extents[d] = origin[d].Plus(-o.halo[d][0]), extents[d]+2*o.border[d]
		o.axes[d].origin, outer[d] = in.aff(corner[d]), corner[d].Plus(-o.border[d])
	}
	atCell := in
	atCell.known = o.outermost().known

	var code, swaps []ir.Stmt
	if dims > z {
		code = o.streamCode(atCell)
	} else {
		for _, array := range o.arrays {
			code = append(code, o.load(array, reversed(outer), reversed(extents), in)...)
		}
		step := in.index(o.report.Host[len(o.report.Host)-1] + "_now")
		first := in.value(time)
		now, cellNow := in.with(time, ir.NewRef(step)), atCell.with(time, ir.NewRef(step))
		cellNow.known = outside.known
		var stages []ir.Stmt
		for _, s := range o.stages {
			stages = append(append(stages, o.stageCode(s, o.box(corner, o.tiles()), now, cellNow)...), &ir.Barrier{})
		}
		code = append(code, &ir.Barrier{}, ir.Count(step, first, ir.NewBinary(ir.Min, ir.Plus(first, o.steps-1), last), 1, stages...))
		for _, array := range o.arrays {
			code = append(code, o.eachPoint(atCell, func(in scope) []ir.Stmt {
				point := params(pointStem, dims)
				return o.storeCell(array, o.cell(array, make([]int64, dims), in), o.buffer(array, false).offset(in.affs(reversed(point))), in,
					func(cells isl.Set, in scope) ir.Expr { return in.test(o.holds(cells, point...)) })
			})...)
		}
	}
	for _, array := range o.arrays {
		swaps = append(swaps, swap(o.buffer(array, false)))
	}
	o.explain()
	return append([]ir.Stmt{o.finish(blocks, code)}, swaps...)
}

func swap(b *buffer) ir.Stmt {
	held, pointer, spare := devicePointer("held"), ir.NewRef(b.pointer), ir.NewRef(b.spare)
	return ir.NewBlock(ir.Declare(held, pointer), ir.Set(pointer, spare), ir.Set(spare, ir.NewRef(held)))
}

// load copies a box of an array to shared memory, unless the first step overwrites it unread.
func (o *overlapped) load(array *poly.Array, corner []poly.Aff, extents []int64, in scope) []ir.Stmt {
	b := o.buffer(array, false)
	v := &ir.Var{Name: array.Var.Name + tileSuffix, Type: ir.ArrayOf(b.elem, numbers(extents...)...), Space: ir.Local}
	o.copies[array], o.head = v, append(o.head, ir.Declare(v, nil))
	return in.either(o.box(corner, extents).Subtract(o.overwritten(array)).Params(), func() []ir.Stmt {
		return o.loadBox(b, corner, extents, o.inStages(array, anyAccess), in, func(_ ir.Expr, offsets []ir.Expr) ir.Expr { return ir.At(ir.NewRef(v), offsets...) })
	}, func() []ir.Stmt { return o.clearBorder(ir.NewRef(v), reversed(o.border)) })
}

// clearBorder gives values to the cells around a tile that no thread computes. They reach only the halo.
func (o *overlapped) clearBorder(tile ir.Expr, border []int64) []ir.Stmt {
	var extents []int64
	for t := tile.Type(); t.Kind == ir.ArrayKind; t = t.Elem {
		extents = append(extents, t.Len)
	}
	return o.eachElement(extents, func(_ ir.Expr, offsets []ir.Expr) []ir.Stmt {
		outside := ir.NewInt(0)
		for d, offset := range offsets {
			if border[d] > 0 {
				outside = either(outside, either(ir.NewBinary(ir.Lt, offset, ir.NewInt(border[d])), ir.NewBinary(ir.Ge, offset, ir.NewInt(extents[d]-border[d]))))
			}
		}
		return guarded(outside, ir.Set(ir.At(tile, offsets...), ir.NewInt(0)))
	})
}

// cell returns the element of shared memory that lies at some offsets from the current point.
func (o *overlapped) cell(array *poly.Array, offsets []int64, in scope) ir.Expr {
	place := ir.NewRef(o.copies[array])
	for d := range slices.Backward(o.axes) {
		place = ir.At(place, affine(o.border[d]+offsets[d], term{1, in.value(named(localStem, d))}))
	}
	return place
}

// stageCode runs one statement on the cells of a tile, without guards if all are in its domain.
func (o *overlapped) stageCode(s stage, tile isl.Set, in, atCell scope) []ir.Stmt {
	cells, point := o.inLaunch(s.sliced).Apply(o.valuesOf(s.Stmt, s.grid...)).Coalesce(), params(pointStem, len(o.axes))
	version := func(at scope) []ir.Stmt {
		return o.eachPoint(at, func(at scope) []ir.Stmt { return o.instance(s, at, o.cell) })
	}
	return in.either(in.known.Subtract(tile.Subtract(cells).Params()),
		func() []ir.Stmt { return version(atCell.knowing(o.holds(cells, point...))) },
		func() []ir.Stmt {
			return in.when(tile.Intersect(cells).Params(), func(scope) []ir.Stmt { return version(atCell) })
		})
}

// instance runs a stage at the current cell if that is in its domain. The arrays that change are where cell says.
func (o *overlapped) instance(s stage, in scope, cell func(*poly.Array, []int64, scope) ir.Expr) []ir.Stmt {
	nest := poly.Nest{Stmt: s.Stmt, Domain: o.where(s.Stmt, s.rows(), slices.Concat(params(hostStem, len(s.host)), params(pointStem, len(o.axes))))}
	nest.Loops = lists.Map(s.Counters, (*poly.Counter).Loop)
	return o.scan(&poly.Schedule{Scop: o.Scop, Nests: []poly.Nest{nest}}, in, func(stmt *poly.Stmt, at scope) ir.Stmt {
		return o.instantiate(stmt, stmt.Body, at, func(access *poly.Access) ir.Expr {
			if offsets, staged := s.offsets[access]; staged {
				return cell(access.Array, offsets, at)
			}
			return nil
		})
	})
}

// storeCell writes the current cell to the spare buffer, if it is the block's own and the next launch does not overwrite it unread.
func (o *overlapped) storeCell(array *poly.Array, value, position ir.Expr, in scope, isAmong func(isl.Set, scope) ir.Expr) []ir.Stmt {
	b, time := o.buffer(array, false), named(hostStem, len(o.report.Host)-1)
	if b.spare == nil {
		b.spare = devicePointer(b.name() + "_next")
	}
	later := in.with(time, ir.Plus(in.value(time), o.steps))
	own := ir.NewInt(1)
	for d := range o.axes {
		local := in.value(named(localStem, d))
		own = both(own, both(ir.NewBinary(ir.Ge, local, ir.NewInt(o.halo[d][0])), ir.NewBinary(ir.Lt, local, ir.NewInt(o.halo[d][0]+o.owned()[d]))))
	}
	own = both(both(own, isAmong(o.cells(o.inStages(array, isWrite)), in)), ir.NewUnary(ir.Not, isAmong(o.cells(o.overwritten(array)), later)))
	return guarded(own, ir.Set(ir.At(ir.NewRef(o.pointerTo(b.spare, b.name()+"_next", b.elem)), position), value))
}

func (o *overlapped) explain() {
	for _, s := range o.stages {
		for _, access := range s.Accesses {
			if _, staged := s.offsets[access]; !staged {
				o.place(access, inReadOnly, "no step changes it")
			} else if access.Write {
				o.place(access, []string{inShared, inShared, inRegisters}[len(o.axes)-1], "kept for %d steps; %.0f%% of a tile is the block's own", o.steps, 100*o.usefulShare())
			}
		}
	}
}
