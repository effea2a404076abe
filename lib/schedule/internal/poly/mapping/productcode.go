package mapping

import (
	"fmt"
	"math/bits"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// A block of a contraction keeps two tiles of each operand in shared memory. While it computes with
// one, the next is on its way from global memory, so one barrier for each tile is enough. Places
// beyond an edge are read from the edge, and what is computed from them is never stored, so the loop
// has no guards.

func tileName(sizes Sizes) string {
	return fmt.Sprintf("%dx%d", sizes.Block[0]*sizes.Each[0], sizes.Block[1]*sizes.Each[1])
}

// variant makes the kernel for some sizes, and returns its launch. Unless main is nil, it is listed under that.
func (c *contraction) variant(sizes Sizes, main *Kernel, in scope) []ir.Stmt {
	c.restart(main, tileName(sizes), "smaller tiles, where they keep more cores busy")
	c.report.Sizes.Depth = sizes.Depth
	run := wideLoad / c.widest()
	counts, blocks := c.blocks(sizes)
	thread := c.declare(c.thread, query(ir.LocalID))
	c.axes = make([]axis, 2)
	for d := range counts {
		counts[d] = c.declare(&ir.Var{Name: c.along[d].name() + "_blocks", Type: ir.Int32}, counts[d])
	}
	block := digits(query(ir.GroupID), counts[0], counts[1], c.batch.total())
	for d, lane := range productLanes(thread, sizes.Block) {
		a := axis{name: c.along[d].name(), threads: int64(sizes.Block[d]), each: int64(sizes.Each[d]), chunk: 1, loops: c.along[d]}
		for a.chunk < run && a.each%(2*a.chunk) == 0 {
			a.chunk *= 2
		}
		a.lane = c.declare(&ir.Var{Name: "t" + a.name, Type: ir.Int32}, lane)
		t := c.numberType(a.loops)
		a.origin = c.declare(&ir.Var{Name: a.name + "0", Type: t}, times(ir.Convert(block[d], t), ir.NewInt(a.tile())))
		c.axes[d] = a
	}
	var host []ir.Stmt
	onHost := func(name string, test ir.Expr) ir.Expr {
		if _, constant := ir.ConstInt(test); constant {
			return test
		}
		v := &ir.Var{Name: name, Type: ir.Int32}
		host = append(host, ir.Declare(v, test))
		return ir.NewRef(v)
	}
	aligned := map[*register]ir.Expr{} // whether a run of its elements can be moved at once
	for _, reg := range c.registers {
		x, ref := c.axes[0], reg.refs[0]
		if aligned[reg] = ir.NewInt(0); !reg.local && x.chunk > 1 && reg.t.Size() >= 4 && c.points.IsSubset(c.pointsUsing(reg, isWrite)) {
			aligned[reg] = onHost(ref.Array.Var.Name+"_aligned", c.contiguous(ref, x.loops, x.chunk, in))
		}
	}
	code := c.batch.at(block[2], in, func(at scope) (code []ir.Stmt) {
		at.known = c.points.Params().Intersect(c.outermost().known).Intersect(c.batch.known(c.region, true))
		atPoint := at.knowing(c.along[0].known(c.region, false)).knowing(c.along[1].known(c.region, false))
		var after *phase
		for i, p := range c.phases {
			if i > slices.Index(c.phases, c.phase) {
				after = p
				continue
			}
			for _, reg := range c.registersFrom(p) {
				code = append(append(code, c.declareRegister(reg)), c.start(reg, aligned[reg], atPoint)...)
			}
			if p != c.phase {
				code = append(code, c.eachPoint(atPoint, func(in scope) []ir.Stmt { return c.instances(p, in) })...)
			}
		}
		code = append(code, guarded(at.test(c.hasTerms), c.accumulate(int64(sizes.Depth), at, in, onHost)...)...)
		return append(code, c.conclude(after, aligned, atPoint)...)
	})
	c.reportTheRest()
	launch := c.finish(blocks, code)
	c.report.Grid = c.names
	if registers := 2 * c.pointsOfThread() * c.widest() / 4; registers >= 128 && c.threads()*registers <= 1<<15 {
		c.shareCore(1 << 16 / (c.threads() * registers))
	}
	return append(host, launch)
}

// productLanes returns a thread's place along x and y. A warp covers 8 by 4 places, in an order in
// which neighbours share an address, since shared memory then serves a wide load in half the passes.
func productLanes(thread ir.Expr, block [2]int) []ir.Expr {
	if block[0]%8 != 0 || block[1]%4 != 0 {
		return digits(thread, numbers(block[:]...)...)
	}
	d := fields(thread, 2, 8, 2, int64(block[0]/8), int64(block[1]/4))
	return []ir.Expr{affine(0, term{1, d[1]}, term{8, d[3]}), affine(0, term{1, d[0]}, term{2, d[2]}, term{4, d[4]})}
}

// fields is [digits] with shifts and masks where they do. A compiler short of registers finds a thread's
// places again and again, and does not always see that it has no sign.
func fields(number ir.Expr, bases ...int64) (list []ir.Expr) {
	for _, digit := range digits(number, numbers(bases...)...) {
		list = append(list, ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
			pair, ok := e.(*ir.Binary)
			if !ok {
				return e
			}
			switch n, _ := ir.ConstInt(pair.Y); {
			case bits.OnesCount64(uint64(n)) != 1:
			case pair.Op == ir.Div:
				return ir.NewBinary(ir.Shr, pair.X, ir.NewInt(int64(bits.TrailingZeros64(uint64(n)))))
			case pair.Op == ir.Rem:
				return ir.NewBinary(ir.BitAnd, pair.X, ir.NewInt(n-1))
			}
			return e
		}}.OnExpr(digit))
	}
	return list
}

// accumulate returns the loop over the terms, in one version with wide loads and one without. The host's scope is outside.
func (c *contraction) accumulate(depth int64, in, outside scope, onHost func(string, ir.Expr) ir.Expr) []ir.Stmt {
	var narrow, wide []*feed
	aligned := ir.NewInt(1)
	for _, o := range c.operands {
		a, elem := c.axes[o.axis], o.Place.Type()
		f := &feed{operand: o, depth: depth, width: 1, byTerms: !o.subscripts[len(o.subscripts)-1].Uses(a.loops[0].param)}
		pad, reason := int64(0), "two tiles, so that one is loaded while the other is used"
		if f.byTerms {
			pad = wideLoad / elem.Size()
		}
		f.tile = c.shared(o.Array.Var.Name+tileSuffix, elem, 2, depth, a.tile()+pad)
		widened, loops := *f, a.loops
		if widened.width = wideLoad / elem.Size(); f.byTerms {
			loops = c.terms
		}
		test := c.contiguous(o.reference, loops, widened.width, outside)
		if isFalse(test) || o.padded || elem.Size() < 4 || depth%widened.width != 0 || a.tile()%widened.width != 0 {
			widened.width = 1
		} else {
			aligned, reason = both(aligned, test), reason+"; 16 bytes at a time where the sizes allow"
		}
		if o.padded {
			reason += "; zeros stand for what is outside"
		}
		narrow, wide = append(narrow, f), append(wide, &widened)
		for _, ref := range o.refs {
			ref.explained = true
			c.place(ref.Access, inShared, "%d reads of each element; %s", c.axes[1-o.axis].tile(), reason)
		}
	}
	if truth, constant := ir.ConstInt(aligned); constant && truth != 0 {
		return c.tileLoop(wide, in)
	}
	for _, f := range narrow {
		if depth%2 == 0 && c.pointsOfThread() >= 64 { // single loads need more addresses, and the registers are full
			f.depth /= 2
		}
	}
	return []ir.Stmt{&ir.If{Cond: onHost("aligned", aligned), Then: ir.NewBlock(c.tileLoop(wide, in)...), Else: ir.NewBlock(c.tileLoop(narrow, in)...)}}
}

// contiguous returns the host's test that each run of width iterations of some loops reaches, through a
// reference, elements that are next to one another and aligned to their whole size.
func (c *contraction) contiguous(ref *reference, loops fused, width int64, in scope) ir.Expr {
	b, all := c.bufferOf(ref.Access), slices.Concat(c.along[0], c.along[1], c.batch, c.terms)
	whole := func(e ir.Expr) ir.Expr {
		return ir.NewBinary(ir.Eq, ir.NewBinary(ir.Rem, e, ir.NewInt(width)), ir.NewInt(0))
	}
	stride := func(e extent) ir.Expr {
		steps := lists.Map(ref.subscripts, func(subscript poly.Aff) int64 { return subscript.Coefficient(e.param) })
		return b.distance(numbers(steps...))
	}
	test := ir.NewInt(1)
	for _, e := range all {
		in = in.with(e.param, e.first)
		if !slices.ContainsFunc(loops, func(own extent) bool { return own.param == e.param }) {
			test = both(test, whole(stride(e)))
		}
	}
	// The inner loops may run on from one into the next, and the others must start aligned.
	some, joined := ir.NewInt(0), ir.NewInt(1)
	for d, e := range loops {
		if inner := loops[:d].total(); !ir.Equal(stride(e), inner) {
			joined = both(joined, ir.NewBinary(ir.Eq, stride(e), inner))
		}
		these := both(joined, whole(loops[:d+1].total()))
		for _, outer := range loops[d+1:] {
			these = both(these, whole(stride(outer)))
		}
		some = either(some, these)
	}
	return both(some, both(test, whole(b.offset(in.affs(ref.subscripts)))))
}

// feed is how the threads of a block bring an operand to shared memory. Each loads one run of terms,
// or one term, at several places along the operand's axis.
type feed struct {
	*operand
	tile    ir.Expr
	depth   int64
	width   int64 // elements in one load
	byTerms bool  // the terms lie along memory, so the tile is turned round on its way

	rounds, spacing int64 // of a thread's places
	term, place     ir.Expr
	offsets, next   ir.Expr
	counters        map[string]ir.Expr // of each place, for the guard of a padded operand
}

// prepare finds a thread's places.
func (c *contraction) prepare(f *feed, in scope) (code []ir.Stmt) {
	a, name, thread := c.axes[f.axis], f.Array.Var.Name, ir.NewRef(c.thread)
	array := func(suffix string, t *ir.Type) ir.Expr {
		v := &ir.Var{Name: name + "_" + suffix, Type: ir.ArrayOf(t, ir.NewInt(f.rounds))}
		code = append(code, ir.Declare(v, nil))
		return ir.NewRef(v)
	}
	run := f.width // along the axis
	if f.byTerms {
		d := fields(thread, f.depth/f.width, 2)
		f.term, f.place, f.spacing, run = times(d[0], ir.NewInt(f.width)), d[1], c.threads()/(f.depth/f.width), 1
	} else {
		d := fields(thread, c.threads()/f.depth, 2)
		f.term, f.place, f.spacing = d[1], times(d[0], ir.NewInt(f.width)), c.threads()/f.depth*f.width
	}
	f.rounds = intmath.CeilDiv(a.tile(), f.spacing)
	f.offsets, f.next, f.counters = array("at", ir.Int64), array("next", vector(f.Place.Type(), f.width)), map[string]ir.Expr{}
	for _, e := range a.loops {
		if f.padded && c.slides(f.operand, e.param) {
			f.counters[e.param] = array(e.name, c.IndexType)
		}
	}
	values := &ir.Var{Name: name + "_reg", Type: c.copies(f.Place.Type(), f.moves)}
	code = append(code, ir.Declare(values, nil))
	for _, ref := range f.refs {
		ref.served = func(in scope) ir.Expr { return c.copyAt(values, f.moves, in) }
	}
	for _, e := range c.terms {
		in = in.with(e.param, ir.NewInt(0))
	}
	return append(code, scoped(unrolled("round", f.rounds, func(round ir.Expr) []ir.Stmt {
		number := &ir.Var{Name: "place", Type: a.origin.Type()}
		inside := ir.NewBinary(ir.Min, plus(a.origin, f.placeIn(round)), ir.Plus(ir.Convert(a.loops.total(), number.Type), -run))
		return append([]ir.Stmt{ir.Declare(number, inside)}, a.loops.at(ir.NewRef(number), in, func(in scope) []ir.Stmt {
			code := []ir.Stmt{ir.Set(ir.At(f.offsets, round), c.bufferOf(f.Access).position(in.affs(f.subscripts)))}
			for _, e := range a.loops {
				if f.counters[e.param] != nil {
					code = append(code, ir.Set(ir.At(f.counters[e.param], round), in.value(e.param)))
				}
			}
			return code
		})...)
	}))...)
}

func (f *feed) placeIn(round ir.Expr) ir.Expr {
	return affine(0, term{1, f.place}, term{f.spacing, round})
}

// fetch starts the loads of the tile that begins at a term.
func (c *contraction) fetch(f *feed, start, count ir.Expr, in scope) []ir.Stmt {
	b, number, run := c.bufferOf(f.Access), &ir.Var{Name: "term", Type: count.Type()}, int64(1)
	if f.byTerms {
		run = f.width
	}
	code := c.terms.at(ir.NewRef(number), in, func(in scope) []ir.Stmt {
		steps := make([]ir.Expr, len(f.subscripts))
		for d, subscript := range f.subscripts {
			var step poly.Aff
			for _, e := range c.terms {
				step = step.Add(poly.Name(e.param).Times(subscript.Coefficient(e.param)))
			}
			steps[d] = in.aff(step)
		}
		further := &ir.Var{Name: "further", Type: ir.Int64}
		return append([]ir.Stmt{ir.Declare(further, b.distance(steps))}, unrolled("round", f.rounds, func(round ir.Expr) []ir.Stmt {
			value := widened(ir.At(c.pointer(b), ir.NewBinary(ir.Add, ir.At(f.offsets, round), ir.NewRef(further))), f.width, true)
			if f.padded {
				at := in.knowing(slices.Concat(c.along[f.axis], c.terms).known(c.region, true)).knowing(c.hasTerms)
				for _, e := range c.along[f.axis] {
					if f.counters[e.param] != nil {
						at = at.with(e.param, ir.At(f.counters[e.param], round))
					}
				}
				value = ir.NewSelect(at.test(c.inImage(f.operand)), value, ir.Convert(ir.NewInt(0), value.Type()))
			}
			return []ir.Stmt{ir.Set(ir.At(f.next, round), value)}
		})...)
	})
	return scoped(append([]ir.Stmt{ir.Declare(number, ir.NewBinary(ir.Min, plus(start, f.term), ir.Plus(count, -run)))}, code...))
}

// put moves what was fetched to one side of the tile.
func (c *contraction) put(f *feed, side ir.Expr) []ir.Stmt {
	return unrolled("round", f.rounds, func(round ir.Expr) (code []ir.Stmt) {
		place, value := f.placeIn(round), ir.At(f.next, round)
		if f.byTerms && f.width > 1 {
			for lane := range int(f.width) {
				code = append(code, ir.Set(ir.At(f.tile, side, ir.Plus(f.term, int64(lane)), place), laneOf(value, lane)))
			}
		} else {
			code = []ir.Stmt{ir.Set(widened(ir.At(f.tile, side, f.term, place), f.width, false), value)}
		}
		if tile := c.axes[f.axis].tile(); tile%f.spacing != 0 {
			return guarded(ir.NewBinary(ir.Lt, place, ir.NewInt(tile)), code...)
		}
		return code
	})
}

func vector(elem *ir.Type, width int64) *ir.Type {
	if width == 1 {
		return elem
	}
	return ir.VectorOf(elem, int(width))
}

// widened returns the vector that starts at an element.
func widened(element ir.Expr, width int64, readOnly bool) ir.Expr {
	if width == 1 {
		return element
	}
	t := ir.PointerTo(vector(element.Type(), width), ir.SpaceOf(element))
	t.ReadOnly = readOnly
	return ir.At(ir.Convert(ir.AddressOf(element), t), ir.NewInt(0))
}

// tileLoop runs through the tiles of terms. What is needed after a barrier is asked for before it: the
// loads of the tile after next, which a compiler would otherwise put off until they are needed.
func (c *contraction) tileLoop(feeds []*feed, in scope) (code []ir.Stmt) {
	t, depth := c.numberType(c.terms), feeds[0].depth
	terms, start, side := &ir.Var{Name: "terms", Type: t}, &ir.Var{Name: c.terms.name() + "0", Type: t}, &ir.Var{Name: "side", Type: ir.Int32}
	count, other := ir.NewRef(terms), ir.NewBinary(ir.BitXor, ir.NewRef(side), ir.NewInt(1))
	code = []ir.Stmt{ir.Declare(terms, ir.Convert(c.terms.total(), t)), ir.Declare(side, ir.NewInt(0))}
	advance := func(to, next ir.Expr) []ir.Stmt {
		return slices.Concat(lists.FlatMap(feeds, func(f *feed) []ir.Stmt { return c.put(f, to) }), lists.FlatMap(feeds, func(f *feed) []ir.Stmt { return c.fetch(f, next, count, in) }), []ir.Stmt{&ir.Barrier{}})
	}
	read := func(step ir.Expr) []ir.Stmt {
		return lists.FlatMap(feeds, func(f *feed) []ir.Stmt { return c.read(f, ir.NewRef(side), step, in) })
	}
	compute := func() []ir.Stmt {
		return c.eachPoint(in, func(in scope) []ir.Stmt { return []ir.Stmt{c.instance(c.phase, c.phase.stmts[0].Stmt, in)} })
	}
	code = append(code, lists.FlatMap(feeds, func(f *feed) []ir.Stmt { return append(c.prepare(f, in), c.fetch(f, ir.NewInt(0), count, in)...) })...)
	loop := ir.Count(start, ir.NewInt(depth), ir.Plus(count, -1), depth, slices.Concat(
		unrolled("step", depth, func(step ir.Expr) []ir.Stmt { return append(read(step), compute()...) }),
		advance(other, ir.Plus(ir.NewRef(start), depth)), []ir.Stmt{ir.Set(ir.NewRef(side), other)})...)
	step := &ir.Var{Name: "step", Type: ir.Int32}
	last := ir.Count(step, ir.NewInt(0), ir.Convert(ir.NewBinary(ir.Rem, ir.Plus(count, -1), ir.NewInt(depth)), ir.Int32), 1, append(read(ir.NewRef(step)), compute()...)...)
	loop.Unroll, last.Unroll = 1, 2
	return slices.Concat(code, advance(ir.NewInt(0), ir.NewInt(depth)), []ir.Stmt{loop, last})
}

// read takes one term's operands from a tile to the registers that serve the statement.
func (c *contraction) read(f *feed, side, step ir.Expr, in scope) []ir.Stmt {
	return c.eachAlong(f.moves, in, func(in scope) []ir.Stmt {
		return []ir.Stmt{ir.Set(f.refs[0].served(in), ir.At(f.tile, side, step, in.value(named(localStem, f.axis))))}
	})
}

func (f *feed) moves(axis int) bool { return axis == f.axis }
