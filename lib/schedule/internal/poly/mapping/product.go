package mapping

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// A contraction is a launch whose one loop nest accumulates from operands that the rows of the grid
// share and operands that its columns share, over a box: a matrix product, with any batch loops, or a
// convolution. The loops of each kind are fused, so that a convolution is a product of its filters with
// the windows of all its images, and the terms of each sum still come in the source's order.
//
// This file recognises one and chooses its tiles. productcode.go writes the kernel.
type contraction struct {
	*kernel
	phase    *phase
	operands []*operand
	// The grid's loops go along x, along y, or one to a block. Each thread runs through terms.
	along        [2]fused
	batch, terms fused
	hasTerms     isl.Params
}

// operand is an array that a contraction reads.
type operand struct {
	*reference
	refs []*reference // all that read the same element
	axis int          // along which it changes
	// padded says that the source skips the terms for which the window is outside the array. They are read as zeros.
	padded bool
}

// contractionOf returns a kernel as a contraction, or nil.
func (k *kernel) contractionOf(in scope) *contraction {
	looped := slices.DeleteFunc(slices.Clone(k.phases), func(p *phase) bool { return p.loop == nil })
	if k.Plain || k.Shared != nil || k.Threads != nil || len(k.names) < 2 || len(k.launch.totals) > 0 || len(looped) != 1 || len(looped[0].stmts) != 1 ||
		slices.ContainsFunc(k.registers, func(reg *register) bool { return !reg.t.IsNumber() }) {
		return nil
	}
	c := &contraction{kernel: k, phase: looped[0]}
	if !c.findOperands() || !c.findLoops(in) {
		return nil
	}
	return c
}

// findOperands reports whether the statement computes its registers from operands alone.
func (c *contraction) findOperands() bool {
	s := c.phase.stmts[0]
	for _, ref := range c.phase.references {
		switch i := slices.IndexFunc(c.operands, func(o *operand) bool { return c.sameMemory(o.reference, ref) && o.sameElement(ref) }); {
		case ref.register != nil || c.byValue(ref.Array):
		case ref.Write || len(ref.subscripts) == 0 || ref.Conditional || slices.Contains(c.Textures, ref.Array.Var.Name) || c.overwritten(ref):
			return false
		case i >= 0:
			c.operands[i].refs = append(c.operands[i].refs, ref)
		default:
			c.operands = append(c.operands, &operand{reference: ref, refs: []*reference{ref}})
		}
	}
	rest := ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
		if slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool { return ir.Equal(a.Place, original) }) {
			return ir.NewRef(&ir.Var{Type: e.Type()})
		}
		return e
	}}.OnStmt(s.Body)
	const most = 4
	return len(c.operands) <= most && isHarmless(s.Stmt) && !slices.ContainsFunc(s.Counters, func(counter *poly.Counter) bool { return ir.Uses(rest, counter.Var) })
}

// findLoops sorts the loops, and reports whether they form a box.
func (c *contraction) findLoops(in scope) bool {
	dims, ok := c.sortGrid()
	if !ok {
		return false
	}
	s := c.phase.stmts[0]
	rows, names := slices.Clone(s.grid), params(pointStem, len(s.grid))
	var counters []*poly.Counter
	for _, counter := range s.Counters {
		if _, inner := c.phase.references[0].inner[counter.Name]; counter == c.phase.loop || inner {
			if counter.Stride != 1 {
				return false
			}
			counters, rows = append(counters, counter), append(rows, poly.Name(counter.Name))
		}
	}
	space := c.inLaunch(s).Apply(c.valuesOf(s.Stmt, rows...)).Coalesce()
	for i, counter := range counters {
		param := named(termStem, i)
		e := c.extentOf(counter.Name, param, space, len(rows), len(s.grid)+i, in.knowing(space.Params()))
		// A window has its full size even where a tiny image would cut it short.
		if least, greatest := space.Bounds(len(s.grid) + i); least.Finite && greatest.Finite && greatest.Value-least.Value < shortRow {
			size := greatest.Value - least.Value + 1
			e.values, e.first, e.count = c.box([]poly.Aff{poly.Number(least.Value)}, []int64{size}), ir.NewInt(least.Value), ir.NewInt(size)
		}
		c.terms = slices.Insert(c.terms, 0, e)
		names = append(names, poly.Name(param))
		for _, o := range c.operands {
			o.rename(map[bool]string{true: iteration, false: counter.Name}[counter == c.phase.loop], param)
		}
	}
	c.along, c.batch = [2]fused{c.gridLoops(dims[0], in), c.gridLoops(dims[1], in)}, c.gridLoops(dims[2], in)
	grid := slices.Concat(c.along[0], c.along[1], c.batch).known(c.region, true).Intersect(in.known)
	c.hasTerms = space.Params()
	box := grid.Intersect(c.terms.known(c.region, true)).Intersect(c.hasTerms)
	runs := c.holds(space, names...)
	return grid.IsSubset(c.holds(c.points, names[:len(s.grid)]...)) && (box.IsSubset(runs) || c.pads(box, runs))
}

const termStem = "_Pterm"

// rename gives a loop another name in the operand's subscripts.
func (o *operand) rename(from, to string) {
	renamed := *o.reference
	renamed.subscripts = nil
	for _, subscript := range o.subscripts {
		renamed.subscripts = append(renamed.subscripts, subscript.Substitute(map[string]poly.Aff{from: poly.Name(to)}))
	}
	o.reference = &renamed
}

// sortGrid returns the coordinates of the grid that go along x, those along y, and the others. The
// coordinate along which the result is stored leads x.
func (c *contraction) sortGrid() (dims [3][]int, ok bool) {
	lead := 0
	for _, ref := range c.references() {
		if n := len(ref.subscripts); ref.Write && n > 0 && (ref.register == nil || !ref.register.local) {
			lead = max(slices.IndexFunc(c.pointNames(), func(name string) bool { return ref.subscripts[n-1].Coefficient(name) == 1 }), 0)
		}
	}
	for _, o := range c.operands {
		if !o.moves(lead) {
			o.axis = 1
		}
	}
	for d := range c.names {
		kind := 2
		for axis := range 2 {
			if !slices.ContainsFunc(c.operands, func(o *operand) bool { return o.moves(d) != (o.axis == axis) }) {
				kind = axis
			}
		}
		dims[kind] = append(dims[kind], d)
	}
	for axis := range 2 {
		i := slices.IndexFunc(c.operands, func(o *operand) bool { return o.axis == axis })
		if i < 0 || len(dims[axis]) == 0 {
			return dims, false
		}
		place := func(d int) (subscript int, step int64) {
			subscript = slices.IndexFunc(c.operands[i].subscripts, func(a poly.Aff) bool { return a.Uses(named(pointStem, d)) })
			return subscript, c.operands[i].subscripts[subscript].Coefficient(named(pointStem, d))
		}
		slices.SortStableFunc(dims[axis], func(a, b int) int {
			x, xStep := place(a)
			y, yStep := place(b)
			return cmp.Or(y-x, cmp.Compare(xStep, yStep))
		})
	}
	return dims, true
}

// slides reports whether a subscript of an operand has both a term's loop and one of some loops of the grid.
func (c *contraction) slides(o *operand, params ...string) bool {
	return slices.ContainsFunc(o.subscripts, func(a poly.Aff) bool { return a.Uses(params...) && c.hasTerm(a) })
}

func (c *contraction) hasTerm(a poly.Aff) bool {
	return slices.ContainsFunc(c.terms, func(e extent) bool { return a.Uses(e.param) })
}

// inImage returns where each subscript of an operand's window is among those that the source reads.
func (c *contraction) inImage(o *operand) isl.Params {
	inside := c.Where("true")
	for d, a := range o.subscripts {
		if a.Uses(c.pointNames()...) && c.hasTerm(a) {
			inside = inside.Intersect(c.holds(c.project(c.reached(o.reference), len(o.subscripts), coordinate(d)), a))
		}
	}
	return inside
}

// elementsInBox returns what an operand would reach if every term ran.
func (c *contraction) elementsInBox(o *operand) isl.Set {
	loops := slices.Concat(c.along[0], c.along[1], c.batch, c.terms)
	tuple := poly.Tuple("", poly.Names(poly.Fresh("x", len(loops))))
	box, names := c.set("%s", tuple), map[string]poly.Aff{}
	for d, e := range loops {
		box, names[e.param] = box.Intersect(e.values.Apply(c.relation("[%s] -> %s", coordinate(d), tuple))), coordinate(d)
	}
	subscripts := lists.Map(o.subscripts, func(subscript poly.Aff) poly.Aff { return subscript.Substitute(names) })
	return c.project(box, len(loops), subscripts...)
}

// tiling is a size of tile with how well it uses a core.
type tiling struct {
	Sizes
	// cost is the time of one of its terms, against the largest tile's, when a core has many blocks.
	cost float64
	// idle is the time, in blocks, that a core loses to latencies when it has few.
	idle float64
}

// tilings returns the sizes among which the host chooses, largest first.
func (c *contraction) tilings() []tiling {
	list := []tiling{
		{Sizes{Block: [2]int{8, 16}, Each: [2]int{16, 8}, Depth: 8}, 1, 0.2},
		{Sizes{Block: [2]int{16, 8}, Each: [2]int{4, 8}, Depth: 16}, 1.16, 0.6},
		{Sizes{Block: [2]int{16, 16}, Each: [2]int{2, 2}, Depth: 32}, 2.1, 0.7},
	}
	if c.Warp > shuffleWidth { // a thread of a wider wave has fewer registers to spare
		list[0].Block, list[0].Each = [2]int{16, 16}, [2]int{8, 8}
	}
	accumulators := int64(0) // bytes at each point
	for _, reg := range c.registers {
		if slices.ContainsFunc(reg.refs, func(ref *reference) bool { return ref.phase == c.phase }) {
			accumulators += max(reg.t.Size(), 4)
		}
	}
	if accumulators > 4 || c.widest() > 4 || len(c.operands) > 2 {
		list = list[1:]
		list[0].Depth, list[1].Depth = 8, 16
	} else if len(c.terms) > 1 { // finding the terms takes the registers that the largest tile would need
		list = list[1:]
	}
	if asked := c.asked(); asked != (Sizes{}) {
		return []tiling{{Sizes: asked.or(list[0].Sizes)}}
	}
	return list
}

// fits reports whether the threads of a block can share out the loads of its tiles, within the machine's limits.
func (c *contraction) fits(sizes Sizes) bool {
	threads, bytes := sizes.Block[0]*sizes.Block[1], int64(0)
	for _, o := range c.operands {
		bytes += 2 * int64(sizes.Depth) * (int64(sizes.Block[o.axis]*sizes.Each[o.axis])*o.Place.Type().Size() + wideLoad)
	}
	return threads%sizes.Depth == 0 && threads <= c.BlockThreads && bytes <= c.SharedBytes
}

// generate returns the host's code, which launches the kernel whose tiles suit the sizes. It is nil if no tile fits.
func (c *contraction) generate(in scope) []ir.Stmt {
	tilings := slices.DeleteFunc(c.tilings(), func(t tiling) bool { return !c.fits(t.Sizes) })
	times, constant := make([]ir.Expr, len(tilings)), true
	for i, t := range tilings {
		times[i] = c.time(t)
		_, isConstant := ir.ConstInt(times[i])
		constant = constant && isConstant
	}
	if len(tilings) == 0 {
		return nil
	}
	c.findRegisters(true)
	if len(tilings) == 1 || constant {
		value := func(e ir.Expr) int64 { n, _ := ir.ConstInt(e); return n }
		best := slices.MinFunc(times, func(a, b ir.Expr) int { return cmp.Compare(value(a), value(b)) })
		return c.variant(tilings[slices.Index(times, best)].Sizes, nil, in)
	}
	var code []ir.Stmt
	launches := make([][]ir.Stmt, len(tilings))
	var main *Kernel
	for i, t := range tilings {
		v := &ir.Var{Name: "time_" + tileName(t.Sizes), Type: ir.Int64}
		code, times[i] = append(code, ir.Declare(v, times[i])), ir.NewRef(v)
		launches[i] = c.variant(t.Sizes, main, in)
		main = c.result.Kernels[len(c.result.Kernels)-1]
	}
	choice := launches[len(launches)-1]
	for i := len(tilings) - 2; i >= 0; i-- {
		fastest := ir.NewInt(1)
		for _, other := range times[i+1:] {
			fastest = both(fastest, ir.NewBinary(ir.Le, times[i], other))
		}
		choice = []ir.Stmt{&ir.If{Cond: fastest, Then: ir.NewBlock(launches[i]...), Else: ir.NewBlock(choice...)}}
	}
	return append(code, choice...)
}

// blocks returns the number of blocks along x and along y, and in all.
func (c *contraction) blocks(sizes Sizes) (along [2]ir.Expr, all ir.Expr) {
	all = c.batch.total()
	for d := range along {
		along[d] = ceilQuotient(c.along[d].total(), ir.NewInt(int64(sizes.Block[d]*sizes.Each[d])))
		all = times(all, along[d])
	}
	return along, all
}

// time returns an estimate for comparing tilings: the work of the core that gets the most blocks.
func (c *contraction) time(t tiling) ir.Expr {
	_, blocks := c.blocks(t.Sizes)
	block := t.cost * float64(product(t.Block[0], t.Block[1], t.Each[0], t.Each[1])) / 64
	return affine(int64(t.idle*block), term{int64(block), ceilQuotient(blocks, ir.NewInt(int64(c.Cores)))})
}
