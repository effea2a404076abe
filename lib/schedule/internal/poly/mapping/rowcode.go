package mapping

import (
	"cmp"
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// strip is the elements of a row that a lane keeps in registers, one for each of its iterations.
type strip struct {
	refs []*reference
	v    *ir.Var
}

// abreast is how many neighbouring threads read neighbouring elements of a row. Each such group takes
// a stretch of its own, so that a lane's elements are at constant distances whatever the size of the team.
const abreast = 16

// chooseSizes reports whether the kernel can have the sizes that were asked for.
func (w *rows) chooseSizes() bool {
	threads, each, asked := int64(256), 64/w.widest(), w.asked()
	if w.ordered { // smaller teams, so that more rows are added at a time
		threads = 64
	} else if w.across {
		threads = 512
	}
	for threads > int64(w.BlockThreads) {
		threads /= 2
	}
	if asked.Block != [2]int{} {
		threads = int64(asked.Block[0] * asked.Block[1])
	}
	terms := int64(0) // bytes for one iteration of each lane
	for p, lists := range w.folds {
		if p.hasInner {
			each = 1
		}
		for _, list := range lists {
			if !w.reorders(list[0]) {
				terms += threads * list[0].t.Size()
			}
		}
	}
	for each > 1 && terms*each > w.SharedBytes*3/4 {
		each /= 2
	}
	w.each = cmp.Or(int64(asked.Each[0]), each)
	w.axes = []axis{{name: w.names[0], threads: threads, each: 1, chunk: 1}}
	if w.group = min(abreast, max(threads/2, quad)); w.across {
		w.group = 1
	}
	return bits.OnesCount64(uint64(threads)) == 1 && threads >= quad
}

// generate makes the kernel and returns the host's code that launches it.
func (w *rows) generate(in scope) ([]ir.Stmt, error) {
	threads, loops := ir.NewInt(w.threads()), w.gridLoops(w.everyDim(), in)
	values := w.Set("")
	for _, p := range w.phases {
		if p.loop != nil {
			values = values.Union(w.positions(p, w.points))
		}
	}
	first, last := in.knowing(values.Params()).extremes(values.Coalesce(), 0)
	w.started = w.Where("true")
	if least, _ := values.Bounds(0); least.Finite {
		first, w.started = ir.NewBinary(ir.Max, first, ir.NewInt(least.Value)), w.set("[] : %s >= %d", iteration, least.Value).Params()
	}
	shift := &ir.Var{Name: "shift", Type: ir.Int32}
	host := w.chooseLanes(shift, loops.total(), ir.NewSelect(in.test(values.Params()), count(first, last), ir.NewInt(0)))
	teams := ir.NewBinary(ir.Shr, threads, ir.NewRef(shift))

	thread := w.declare(w.thread, query(ir.LocalID))
	w.first, w.lanes = first, w.declare(&ir.Var{Name: "lanes", Type: ir.Int32}, ir.NewBinary(ir.Shl, ir.NewInt(1), ir.NewRef(shift)))
	lane, slot := ir.NewBinary(ir.BitAnd, thread, ir.Plus(w.lanes, -1)), ir.NewBinary(ir.Shr, thread, ir.NewRef(shift))
	if w.across {
		lane, slot = ir.NewBinary(ir.Div, thread, teams), ir.NewBinary(ir.Rem, thread, teams)
	}
	w.lane, w.slot = w.declare(&ir.Var{Name: "lane", Type: ir.Int32}, lane), w.declare(&ir.Var{Name: "team", Type: ir.Int32}, slot)
	d := digits(w.lane, numbers(w.group, 2)...)
	w.offset = w.declare(&ir.Var{Name: "offset", Type: ir.Int32}, affine(0, term{w.group * w.each, d[1]}, term{1, d[0]}))
	number := plus(times(ir.Convert(query(ir.GroupID), w.numberType(loops)), teams), w.slot)

	in.known = w.points.Params().Intersect(w.outermost().known).Intersect(loops.known(w.region, false))
	if len(loops) > 1 {
		number = w.declare(&ir.Var{Name: "row", Type: number.Type()}, number)
	}
	code := loops.at(number, in, func(in scope) []ir.Stmt { return w.rowCode(in, teams) })
	w.reportTheRest()
	launch := w.finish(ceilQuotient(loops.total(), teams), code)
	if blocks := 1024 / w.threads(); 1 < blocks && blocks <= 16 {
		w.shareCore(blocks)
	}
	w.report.Grid, w.report.Sizes.Each[0] = w.names, int(w.each)
	return append(host, launch), w.checkSizes()
}

// chooseLanes returns the host's code that sets 2 to the power of shift to the lanes of a team: enough to
// take a row at one go, or across rows to keep the device busy.
func (w *rows) chooseLanes(shift *ir.Var, rows, length ir.Expr) []ir.Stmt {
	const busy = 2048 // threads in a core
	log := func(n int64) ir.Expr { return ir.NewInt(int64(bits.Len64(uint64(max(n, 1))) - 1)) }
	scaled := func(n ir.Expr) ir.Expr { return ir.NewBinary(ir.Shl, ir.Convert(n, ir.Int64), ir.NewRef(shift)) }
	least, most := log(w.group), log(w.threads())
	more := ir.NewBinary(ir.Lt, scaled(ir.NewInt(w.each)), length)
	if w.across {
		most, more = log(max(w.threads()/shuffleWidth, 2)), both(more, ir.NewBinary(ir.Lt, scaled(rows), ir.NewInt(int64(w.Cores)*busy)))
	}
	return []ir.Stmt{ir.Declare(shift, least), &ir.Loop{
		Cond: both(ir.NewBinary(ir.Lt, ir.NewRef(shift), most), more), Body: ir.NewBlock(&ir.Do{X: ir.NewAssign(ir.Add, ir.NewRef(shift), ir.NewInt(1))}),
	}}
}

// rowCode returns what a lane does for its row.
func (w *rows) rowCode(in scope, teams ir.Expr) (code []ir.Stmt) {
	held := w.strips(w.references(), func(refs []*reference) bool { return refs[0].phase != refs[len(refs)-1].phase })
	for _, s := range held {
		for _, ref := range s.refs {
			ref.explained = true
			w.place(ref.Access, inRegisters, "a row of up to %d elements is moved once, and stays in its lanes between the loops", w.threads()*w.each)
		}
	}
	isLeader := ir.NewBinary(ir.Eq, w.lane, ir.NewInt(0))
	var pending []*reference // in memory since the last barrier
	for _, reg := range w.registers {
		code = append(append(code, w.declareRegister(reg)), w.loadRegister(reg, in)...)
	}
	for _, p := range w.phases {
		own := slices.DeleteFunc(slices.Clone(p.references), func(ref *reference) bool { return ref.register != nil })
		if slices.ContainsFunc(own, func(a *reference) bool {
			return slices.ContainsFunc(pending, func(b *reference) bool { return w.crossLanes(a, b) })
		}) {
			code, pending = append(code, &ir.Barrier{Global: true}), nil
		}
		pending = append(pending, own...)
		switch {
		case p.loop != nil:
			code = append(code, w.loopCode(p, held, in, teams)...)
		case slices.ContainsFunc(own, func(ref *reference) bool { return ref.Write }):
			code = append(code, guarded(isLeader, w.instances(p, in)...)...)
		default:
			code = append(code, w.instances(p, in)...)
		}
	}
	stores := lists.FlatMap(w.registers, func(reg *register) []ir.Stmt { return w.storeRegister(reg, in) })
	if len(stores) > 0 { // after every lane has loaded its copies
		code = append(append(code, &ir.Barrier{Global: true}), guarded(isLeader, stores...)...)
	}
	return code
}

// crossLanes reports whether two lanes may meet in one element, one of them writing.
func (w *rows) crossLanes(a, b *reference) bool {
	return w.sameMemory(a, b) && (a.Write || b.Write) && (!w.byLane(a) || !w.byLane(b) || !a.sameElement(b))
}

// byLane reports whether a reference reaches one element for each iteration that a lane takes.
func (w *rows) byLane(ref *reference) bool {
	return ref.register == nil && w.varies(ref) && !ref.phase.hasInner
}

// strips groups those of some references that registers can serve, and returns the groups that are wanted.
func (w *rows) strips(refs []*reference, wanted func([]*reference) bool) (strips []*strip) {
	const most = 4
	var taken []*reference
	for _, ref := range refs {
		if !w.byLane(ref) || ref.served != nil || slices.Contains(taken, ref) || len(strips) == most {
			continue
		}
		uses := slices.DeleteFunc(slices.Clone(refs), func(other *reference) bool { return !w.sameMemory(ref, other) })
		same := slices.DeleteFunc(slices.Clone(uses), func(other *reference) bool { return !w.byLane(other) || !ref.sameElement(other) })
		taken = append(taken, same...)
		if wanted(same) && (len(same) == len(uses) || !slices.ContainsFunc(uses, func(use *reference) bool { return use.Write })) {
			strips = append(strips, &strip{same, &ir.Var{Name: ref.Array.Var.Name + "_row", Type: ir.ArrayOf(ref.Place.Type(), ir.NewInt(w.each))}})
		}
	}
	return strips
}

// serve sends the references of some strips to their registers, or back to memory.
func serve(strips []*strip, on bool) {
	for _, s := range strips {
		for _, ref := range s.refs {
			if ref.served = nil; on {
				ref.served = func(in scope) ir.Expr { return ir.At(ir.NewRef(s.v), in.value(eachStem)) }
			}
		}
	}
}

// eachIteration runs body for each iteration that a lane takes from start on.
func (w *rows) eachIteration(p *phase, start ir.Expr, in scope, body func(scope) []ir.Stmt) []ir.Stmt {
	in = in.knowing(w.started)
	return scoped(unrolled("r"+p.loop.Name, w.each, func(number ir.Expr) []ir.Stmt {
		v := in.index(p.loop.Name)
		return declaring([]ir.Stmt{ir.Declare(v, affine(0, term{1, start}, term{1, w.offset}, term{w.group, number}))}, body(in.with(iteration, ir.NewRef(v)).with(eachStem, number)))
	}))
}

// wholeOrNot returns two versions of some code. One has no guards, for a lane all of whose iterations run.
func (w *rows) wholeOrNot(p *phase, start ir.Expr, in scope, version func(scope) []ir.Stmt) []ir.Stmt {
	if w.each == 1 {
		return version(in)
	}
	everything := w.spaceOf(p, p.stmts[0])
	for _, s := range p.stmts[1:] {
		everything = everything.Intersect(w.spaceOf(p, s))
	}
	own := w.box(w.here(), append(slices.Repeat([]int64{1}, len(w.names)), (w.each-1)*w.group+1))
	first := in.with(iteration, plus(start, w.offset)).knowing(w.started)
	return first.either(first.known.Subtract(own.Subtract(everything).Params()),
		func() []ir.Stmt { return version(in.knowing(w.holds(everything, w.here()...))) }, func() []ir.Stmt { return version(in) })
}

// reach returns the rows and iterations at which some references to a strip are made.
func (w *rows) reach(refs []*reference, through func(*poly.Access) bool) isl.Set {
	points := w.Set("")
	for _, ref := range refs {
		if through(ref.Access) {
			values := w.valuesOf(ref.stmt.Stmt, append(slices.Clip(ref.stmt.grid), ref.phase.position())...)
			points = points.Union(ref.Relation.Domain().Intersect(w.inLaunch(ref.stmt)).Apply(values))
		}
	}
	return points.Coalesce()
}

func (w *rows) here() []poly.Aff {
	return append(params(pointStem, len(w.names)), poly.Name(iteration))
}

// loadStrip starts all of a strip's loads before any is needed.
func (w *rows) loadStrip(s *strip, start ir.Expr, in scope) []ir.Stmt {
	first, used := s.refs[0], w.reach(s.refs, anyAccess)
	if first.Write && used.IsSubset(w.reach(s.refs[:1], isWrite)) {
		return []ir.Stmt{ir.Declare(s.v, nil)}
	}
	return append([]ir.Stmt{ir.Declare(s.v, nil)}, w.eachIteration(first.phase, start, in, func(in scope) []ir.Stmt {
		value := w.elementAt(w.bufferOf(first.Access), first.subscripts, in)
		return []ir.Stmt{ir.Set(ir.At(ir.NewRef(s.v), in.value(eachStem)), ir.NewSelect(in.test(w.holds(used, w.here()...)), value, ir.Convert(ir.NewInt(0), value.Type())))}
	})...)
}

func (w *rows) storeStrip(s *strip, start ir.Expr, in scope) []ir.Stmt {
	first, written := s.refs[0], w.reach(s.refs, isWrite)
	if written.IsEmpty() {
		return nil
	}
	return w.eachIteration(first.phase, start, in, func(in scope) []ir.Stmt {
		return in.when(w.holds(written, w.here()...), func(in scope) []ir.Stmt {
			return []ir.Stmt{ir.Set(w.elementAt(w.bufferOf(first.Access), first.subscripts, in), ir.At(ir.NewRef(s.v), in.value(eachStem)))}
		})
	})
}

// loopCode shares a phase's loop out among the lanes. Its first stretch uses the strips that are held.
func (w *rows) loopCode(p *phase, held []*strip, in scope, teams ir.Expr) (code []ir.Stmt) {
	held = slices.DeleteFunc(slices.Clone(held), func(s *strip) bool {
		return !slices.ContainsFunc(s.refs, func(ref *reference) bool { return ref.phase == p })
	})
	var sums []*orderedSum
	var after, stores []ir.Stmt
	for _, list := range w.folds[p] {
		red := list[0]
		ref := p.references[slices.IndexFunc(p.references, func(ref *reference) bool { return ref.Access == red.write })]
		result, partial := ir.NewRef(ref.register.v), &ir.Var{Name: ref.Array.Var.Name + "_part", Type: red.partialType()}
		for _, red := range list {
			w.bodies[red.stmt] = red.redirected(w.body(red.stmt), ir.NewRef(partial))
		}
		if !w.reorders(red) {
			sums = append(sums, w.newOrderedSum(red, result, partial))
			w.explain(ref.register, "the lanes share out "+p.loop.Name+", and one thread folds their terms in the source's order")
			continue
		}
		of := team{size: w.lanes}
		if w.across {
			of.spacing = teams
		}
		code = append(code, ir.Declare(partial, red.identity()))
		after = append(append(after, w.combine(red.fold, partial, of)...), red.into(result, ir.NewRef(partial)))
		w.explain(ref.register, "the lanes share out "+p.loop.Name+", and combine their results in a fixed order")
	}
	values := w.positions(p, w.points)
	_, last := in.knowing(values.Params()).extremes(values, 0)
	stretch := func(start ir.Expr) (code []ir.Stmt) {
		passing := w.strips(p.references, func(refs []*reference) bool { return !refs[0].Write })
		serve(passing, true)
		defer serve(passing, false)
		for _, s := range passing {
			code = append(code, w.loadStrip(s, start, in)...)
		}
		code = append(code, w.wholeOrNot(p, start, in, func(in scope) []ir.Stmt {
			return w.eachIteration(p, start, in, func(in scope) []ir.Stmt { return w.withTerms(sums, in, w.instances(p, in)) })
		})...)
		for _, s := range passing {
			code = append(code, w.storeStrip(s, start, in)...)
		}
		return append(code, w.addInOrder(sums, count(start, last), teams)...)
	}
	var loop []ir.Stmt
	start, length, counter := w.first, times(w.lanes, ir.NewInt(w.each)), in.index(p.loop.Name+"0")
	if len(held) > 0 {
		serve(held, true)
		loop, start = scoped(stretch(start)), plus(start, length)
		serve(held, false)
	}
	rest := ir.Count(counter, start, last, 1, stretch(ir.NewRef(counter))...)
	rest.Post, rest.Unroll = ir.NewAssign(ir.Add, ir.NewRef(counter), length), 1
	for _, s := range held {
		if s.refs[0].phase == p {
			code = append(code, w.loadStrip(s, w.first, in)...)
		}
		if s.refs[len(s.refs)-1].phase == p {
			stores = append(stores, w.storeStrip(s, w.first, in)...)
		}
	}
	return slices.Concat(code, guarded(in.test(values.Params()), append(loop, rest)...), stores, after)
}

func (w *rows) explain(reg *register, reason string) {
	for _, ref := range reg.refs {
		ref.verdict = reason
	}
}
