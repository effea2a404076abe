package mapping

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// A box of three dimensions with its halo does not fit shared memory. So a block has an overlapped
// tile of x and y only, and streams along z. Each thread keeps the last few planes of its own cells in
// registers, and each stage works one radius behind the stage before it. Shared memory only passes the
// plane that a stage reads to the neighbours in x and y.
type stream struct {
	*overlapped
	lag, planes int64
	windows     map[*poly.Array]ir.Expr // by age of the plane, then y and x
	fixed       []ir.Stmt               // declarations of what is the same in every plane
	exchanges   [2]map[slot]ir.Expr     // stages take turns, so that one barrier each is enough
}

// slot is a plane that a stage reads from other threads, at some distance along z.
type slot struct {
	array    *poly.Array
	distance int64
}

const z = 2 // the axis

// slots returns the planes that a stage needs of its neighbours.
func (s stage) slots() (slots []slot) {
	for _, access := range s.Accesses {
		if at, staged := s.offsets[access]; staged && (at[0] != 0 || at[1] != 0) && !slices.Contains(slots, slot{access.Array, at[z]}) {
			slots = append(slots, slot{access.Array, at[z]})
		}
	}
	return slots
}

// chooseStream is chooseSizes for three dimensions. The steps are as many as leave the planes in registers.
func (o *overlapped) chooseStream(asked Sizes) bool {
	const mostStages, registers = 4, 64
	words := int64(0)
	for _, array := range o.arrays {
		words += max(elementOf(array).Size()/4, 1)
	}
	steps := cmp.Or(asked.Steps, max(mostStages/len(o.stages), 1))
	planes := (int64(steps*len(o.stages))+1)*max(o.border[z], 1) + 1
	sizes := asked.or(Sizes{Block: [2]int{32, max(min(256, o.BlockThreads)/32, 1)}, Each: [2]int{1, 4}, Depth: 64})
	o.shape(sizes)
	o.steps, o.halo, o.report.SharedBytes = int64(steps), o.spoiled(steps, make([]int64, 3)), 0
	o.axes[z].each = int64(sizes.Depth) + o.halo[z][0] + o.halo[z][1]
	o.report.Sizes.Steps, o.report.Sizes.Depth = steps, sizes.Depth
	shared := int64(0)
	for _, s := range o.stages {
		for _, slot := range s.slots() {
			shared += 2 * (o.axes[0].tile() + 2*o.border[0]) * (o.axes[1].tile() + 2*o.border[1]) * elementOf(slot.array).Size()
		}
	}
	// About half of a stage's accesses are to registers.
	cost := float64(2*len(o.carried()))/float64(steps) + float64(o.accesses())/2/sharedSpeed/o.usefulShare()
	return 1.25*cost < float64(o.passes()) && 4*words*planes <= registers && shared <= o.SharedBytes && len(o.full()) == len(o.stages)
}

// streamCode returns what a block does. The tile's corner is set already.
func (o *overlapped) streamCode(in scope) (code []ir.Stmt) {
	s := &stream{overlapped: o, lag: max(o.border[z], 1), windows: map[*poly.Array]ir.Expr{}, exchanges: [2]map[slot]ir.Expr{{}, {}}}
	stages, time := o.steps*int64(len(o.stages)), named(hostStem, len(o.report.Host)-1)
	s.planes = (stages+1)*s.lag + 1
	plane := in.index(o.axes[z].name)
	at := func(age int64) scope { return in.with(named(pointStem, z), ir.Plus(ir.NewRef(plane), -age)) }
	var body, stores []ir.Stmt
	for _, array := range o.arrays {
		b := o.buffer(array, false)
		window := &ir.Var{Name: b.name() + "_planes", Type: ir.ArrayOf(b.elem, numbers(s.planes+1, o.axes[1].each, o.axes[0].each)...)}
		s.windows[array], code = ir.NewRef(window), append(code, ir.Declare(window, &ir.Compose{Typed: ir.Typed{T: window.Type}}))
		used := b.spanOf(o.inStages(array, anyAccess), o.outermost())
		element := func(bytes ir.Expr) ir.Expr { return ir.NewBinary(ir.Div, bytes, ir.NewInt(b.elem.Size())) }
		first := o.declare(&ir.Var{Name: b.name() + "_first", Type: ir.Int64}, element(used.start))
		span := o.declare(&ir.Var{Name: b.name() + "_span", Type: ir.Uint64}, minus(element(used.end), first))
		// The youngest plane is still on its way from memory.
		body = append(body, s.eachCell(at(-1), func(in scope) (code []ir.Stmt) {
			for age := s.planes - 1; age >= 0; age-- {
				code = append(code, ir.Set(s.own(array, age, in), s.own(array, age-1, in)))
			}
			// No cell in a stage's domain reads one that is outside the array, so any value will do there.
			at := s.position(b, in)
			needed := both(ir.NewUnary(ir.Not, s.test(o.cells(o.overwritten(array)), in)), ir.NewBinary(ir.Lt, ir.Convert(minus(at, first), ir.Uint64), span))
			return append(code, guarded(needed, ir.Set(s.own(array, -1, in), ir.At(o.pointer(b), at)))...)
		})...)
		last := at(stages * s.lag)
		last = last.with(named(localStem, z), minus(last.value(named(pointStem, z)), o.axes[z].origin))
		stores = append(stores, s.eachCell(last, func(in scope) []ir.Stmt {
			return o.storeCell(array, s.own(array, stages*s.lag, in), s.position(b, in), in, s.test)
		})...)
	}
	turns := 0
	for q := range stages {
		age := (q + 1) * s.lag
		stage := o.stages[q%int64(len(o.stages))]
		body = append(body, s.stageCode(stage, age, turns%2, at(age).with(time, ir.Plus(in.value(time), q/int64(len(o.stages)))))...)
		turns += min(len(stage.slots()), 1)
	}
	if turns%2 == 1 {
		body = append(body, &ir.Barrier{})
	}
	for _, exchanges := range s.exchanges {
		for _, stage := range o.stages {
			for _, slot := range stage.slots() {
				if exchange := exchanges[slot]; exchange != nil {
					code, exchanges[slot] = append(code, o.clearBorder(exchange, reversed(o.border[:z]))...), nil
				}
			}
		}
	}
	loop := ir.Count(plane, ir.Plus(o.axes[z].origin, -1), ir.Plus(o.axes[z].origin, o.halo[z][0]+o.owned()[z]-1+stages*s.lag), 1, s.withoutBranches(append(body, stores...))...)
	loop.Unroll = 1
	return slices.Concat(code, s.fixed, []ir.Stmt{loop})
}

// withoutBranches makes the tests in some code eager, and a choice of each guarded update that reads
// no global memory. A compiler then finds a test once for all cells, and leaves no jump between them.
func (s *stream) withoutBranches(code []ir.Stmt) []ir.Stmt {
	var eager func(ir.Expr) ir.Expr
	eager = func(e ir.Expr) ir.Expr {
		if pair, ok := e.(*ir.Binary); ok && (pair.Op == ir.And || pair.Op == ir.Or) {
			return ir.NewBinary(map[ir.Op]ir.Op{ir.And: ir.BitAnd, ir.Or: ir.BitOr}[pair.Op], eager(pair.X), eager(pair.Y))
		} else if not, ok := e.(*ir.Unary); ok && not.Op == ir.Not {
			return ir.NewUnary(ir.Not, eager(not.X))
		}
		return e
	}
	return ir.Rewriter{Stmt: func(stmt ir.Stmt) ir.Stmt {
		guard, ok := stmt.(*ir.If)
		if !ok || guard.Else != nil || len(guard.Then.Stmts) != 1 || !ir.Is[*ir.Do](guard.Then.Stmts[0]) {
			return stmt
		}
		update, ok := guard.Then.Stmts[0].(*ir.Do).X.(*ir.Assign)
		if !ok || update.Op != ir.NoOp {
			return stmt
		}
		if target, ok := update.Target.(*ir.Index); ok && ir.SpaceOf(target) == ir.Global {
			at := &ir.Var{Name: "at", Type: ir.Int64}
			return ir.NewBlock(ir.Declare(at, target.Index), guarded(eager(guard.Cond), ir.Set(ir.At(target.Base, ir.NewRef(at)), update.Value))[0])
		}
		if slices.ContainsFunc(ir.Accesses(update.Value), func(a ir.Access) bool { return ir.SpaceOf(a.Place) == ir.Global }) {
			return guarded(eager(guard.Cond), guard.Then.Stmts...)[0]
		}
		value := &ir.Var{Name: "value", Type: update.T}
		return ir.NewBlock(ir.Declare(value, update.Value), ir.Set(update.Target, ir.NewSelect(eager(guard.Cond), ir.NewRef(value), update.Target)))
	}}.OnBlock(ir.NewBlock(code...)).Stmts
}

// eachCell writes out the code for each of a thread's cells in a plane, so that which are its own neighbours is known.
func (s *stream) eachCell(in scope, body func(scope) []ir.Stmt) (code []ir.Stmt) {
	for y := range s.axes[1].each {
		for x := range s.axes[0].each {
			code = append(code, scoped(s.at(1, ir.NewInt(y), in, func(in scope) []ir.Stmt { return s.at(0, ir.NewInt(x), in, body) }))...)
		}
	}
	return code
}

// once returns a variable for a value of the current cell that is the same in every plane.
func (s *stream) once(name string, in scope, value func(scope) ir.Expr) ir.Expr {
	for d, a := range s.axes[:z] {
		in = in.with(named(pointStem, d), plus(a.origin, in.value(named(localStem, d))))
	}
	e := value(in)
	if _, constant := ir.ConstInt(e); constant {
		return e
	}
	i := slices.IndexFunc(s.fixed, func(decl ir.Stmt) bool { return ir.Equal(decl.(*ir.Decl).Init, e) })
	if i < 0 {
		i, s.fixed = len(s.fixed), append(s.fixed, ir.Declare(&ir.Var{Name: name, Type: e.Type()}, e))
	}
	return ir.NewRef(s.fixed[i].(*ir.Decl).Var)
}

// test returns whether the current cell is among some. If they are the same in all their planes, most of that is found once.
func (s *stream) test(cells isl.Set, in scope) ir.Expr {
	point := params(pointStem, 3)
	all, flat := s.holds(cells, point...), s.holds(s.project(cells, 3, coordinate(0), coordinate(1)), point[:z]...)
	planes := s.holds(s.project(cells, 3, coordinate(z)), point[z])
	if !flat.Intersect(planes).IsSubset(all) {
		return in.test(all)
	}
	return both(s.once("inside", in, func(in scope) ir.Expr { return in.knowing(cells.Params()).test(flat) }), in.test(planes))
}

// position returns where the current cell is in a buffer.
func (s *stream) position(b *buffer, in scope) ir.Expr {
	zero := ir.NewInt(0)
	inPlane := s.once("cell", in, func(in scope) ir.Expr {
		return ir.Convert(b.offset([]ir.Expr{zero, in.value(named(pointStem, 1)), in.value(named(pointStem, 0))}), ir.Int64)
	})
	plane := s.once("plane", in, func(scope) ir.Expr { return b.distance([]ir.Expr{ir.NewInt(1), zero, zero}) })
	return ir.NewBinary(ir.Add, times(ir.Convert(in.value(named(pointStem, z)), ir.Int64), plane), inPlane)
}

// own returns the register for the current cell in a plane of some age.
func (s *stream) own(array *poly.Array, age int64, in scope) ir.Expr {
	return ir.At(s.windows[array], ir.NewInt(age+1), in.value(named(eachStem, 1)), in.value(named(eachStem, 0)))
}

// passed returns the place in shared memory at some offsets from the current cell.
func (s *stream) passed(from slot, turn int, offsets []int64, in scope) ir.Expr {
	if s.exchanges[turn][from] == nil {
		s.exchanges[turn][from] = s.shared(from.array.Var.Name+tileSuffix, elementOf(from.array), s.axes[1].tile()+2*s.border[1], s.axes[0].tile()+2*s.border[0])
	}
	along := func(d int) ir.Expr { return affine(s.border[d]+offsets[d], term{1, in.value(named(localStem, d))}) }
	return ir.At(s.exchanges[turn][from], along(1), along(0))
}

// stageCode runs a stage on the plane of some age.
func (s *stream) stageCode(st stage, age int64, turn int, in scope) (code []ir.Stmt) {
	cells := s.inLaunch(st.sliced).Apply(s.valuesOf(st.Stmt, st.grid...)).Coalesce()
	for _, from := range st.slots() {
		code = append(code, s.eachCell(in, func(in scope) []ir.Stmt {
			return []ir.Stmt{ir.Set(s.passed(from, turn, []int64{0, 0}, in), s.own(from.array, age-from.distance, in))}
		})...)
	}
	if len(code) > 0 {
		code = append(code, &ir.Barrier{})
	}
	return append(code, s.eachCell(in, func(in scope) []ir.Stmt {
		return guarded(s.test(cells, in), s.instance(st, in.knowing(s.holds(cells, params(pointStem, 3)...)), func(array *poly.Array, offsets []int64, in scope) ir.Expr {
			y, _ := ir.ConstInt(in.value(named(eachStem, 1)))
			if y += offsets[1]; offsets[0] == 0 && 0 <= y && y < s.axes[1].each {
				return s.own(array, age-offsets[z], in.with(named(eachStem, 1), ir.NewInt(y)))
			}
			return s.passed(slot{array, offsets[z]}, turn, offsets, in)
		})...)
	})...)
}

// carried returns the arrays whose values pass from one step to the next.
func (o *overlapped) carried() []*poly.Array {
	return slices.DeleteFunc(slices.Clone(o.arrays), func(array *poly.Array) bool { return !o.overwritten(array).IsEmpty() })
}

// overwritten returns the elements of an array that a step writes before it reads any.
func (o *overlapped) overwritten(array *poly.Array) isl.Set {
	elements := o.Set("")
	for _, s := range o.stages {
		if slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool { return a.Array == array && !a.Write }) {
			break
		}
		if s.write.Array == array {
			elements = elements.Union(o.inLaunch(s.sliced).Apply(s.write.Relation).Apply(o.unnamed(array)))
		}
	}
	return elements.Coalesce()
}
