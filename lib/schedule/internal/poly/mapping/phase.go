package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// phase is a stretch of a thread's work: one loop, or statements that run once. All of a block's
// points go through it together, so that they can share tiles.
type phase struct {
	stmts      []sliced
	loop       *poly.Counter
	byLanes    bool // a team of threads shares the loop out
	hasInner   bool // there are more loops inside
	references []*reference

	depth int64 // iterations in a tile, or 0 if the loop is not tiled
	whole bool  // one tile holds them all
	tiles []*tile
}

// rowsOf returns the coordinates of a statement in the phase, and the parameters that stand for them.
func (p *phase) rowsOf(s sliced) (rows, names []poly.Aff) {
	rows, names = s.rows(), slices.Concat(params(hostStem, len(s.host)), params(pointStem, len(s.grid)))
	if p.loop != nil {
		rows, names = append(rows, p.position()), append(names, poly.Name(iteration))
	}
	return rows, names
}

// position counts the iterations of the phase's loop upwards.
func (p *phase) position() poly.Aff { return iterations(p.loop).Times(sign(p.loop.Stride)) }

// addPhases cuts up statements that share depth loops, each of which runs once at a grid point.
func (k *kernel) addPhases(stmts []sliced, depth int) {
	for len(stmts) > 0 {
		end := 1
		for end < len(stmts) && poly.CommonDepth(stmts[0].Stmt, stmts[end].Stmt) > depth {
			end++
		}
		run := stmts[:end]
		stmts = stmts[end:]
		if len(run[0].Counters) == depth {
			if n := len(k.phases); n == 0 || k.phases[n-1].loop != nil {
				k.phases = append(k.phases, &phase{})
			}
			last := k.phases[len(k.phases)-1]
			last.stmts = append(last.stmts, run...)
			continue
		}
		loop, values := run[0].Counters[depth], k.Map("")
		for _, s := range run {
			values = values.Union(k.Value(s.Stmt, poly.Name(loop.Name)).From(s.Domain).Reverse().Then(k.valuesOf(s.Stmt, s.rows()...)))
		}
		if values.IsInjective() {
			k.addPhases(run, depth+1)
		} else {
			k.phases = append(k.phases, &phase{stmts: run, loop: loop})
		}
	}
}

// spaceOf returns the grid points at which s runs, each with the iteration if the phase's loop is tiled.
func (k *kernel) spaceOf(p *phase, s sliced) isl.Set {
	rows := s.grid
	if p.depth > 0 {
		rows = append(slices.Clip(rows), p.position())
	}
	return k.inLaunch(s).Apply(k.valuesOf(s.Stmt, rows...)).Coalesce()
}

// positions returns the iterations of a phase's loop that run at some of the given grid points.
func (k *kernel) positions(p *phase, points isl.Set) isl.Set {
	values := k.Set("")
	for _, s := range p.stmts {
		instances := points.Apply(k.valuesOf(s.Stmt, s.grid...).Reverse()).Intersect(k.inLaunch(s))
		values = values.Union(instances.Apply(k.Value(s.Stmt, p.position())))
	}
	return values.Coalesce()
}

func (k *kernel) phaseCode(p *phase, in scope) []ir.Stmt {
	if p.depth == 0 {
		return slices.Concat(k.fillTiles(p, in), k.computeTile(p, in))
	}
	values := k.positions(p, k.block())
	if p.whole {
		least, _ := k.positions(p, k.points).Bounds(0)
		in = in.with(firstOfTile, ir.NewInt(least.Value)).knowing(k.set("[] : %s = %d", firstOfTile, least.Value).Params())
		return slices.Concat(k.fillTiles(p, in), k.computeTile(p, in))
	}
	return in.when(values.Params(), func(in scope) []ir.Stmt {
		first, last := in.extremes(values, 0)
		start, _ := in.extremes(k.project(values, 1, coordinate(0).RoundedDown(p.depth)), 0)
		if n, constant := ir.ConstInt(first); constant {
			start = in.aff(poly.Number(n).RoundedDown(p.depth))
		}
		counter := in.index(p.loop.Name + "0")
		inside := in.with(firstOfTile, ir.NewRef(counter)).knowing(k.startsOfTiles(values, poly.Name(firstOfTile), p.depth))
		if !k.fetchesAhead(p) {
			return []ir.Stmt{ir.Count(counter, start, last, p.depth, slices.Concat(k.fillTiles(p, inside), k.computeTile(p, inside), barrierIf(p))...)}
		}
		next := ir.Plus(ir.NewRef(counter), p.depth)
		body := slices.Concat(k.unloadTiles(p), barrierIf(p),
			guarded(ir.NewBinary(ir.Le, next, last), k.fetchTiles(p, in.with(firstOfTile, next))...), k.computeTile(p, inside), barrierIf(p))
		return append(k.fetchTiles(p, in.with(firstOfTile, start)), ir.Count(counter, start, last, p.depth, body...))
	})
}

func barrierIf(p *phase) []ir.Stmt {
	if len(p.tiles) == 0 {
		return nil
	}
	return []ir.Stmt{&ir.Barrier{}}
}

// computeTile runs a phase at each of a thread's points, for one tile of its loop. A tile that lies
// wholly inside the domain gets a version without guards.
func (k *kernel) computeTile(p *phase, in scope) []ir.Stmt {
	corner, sizes, point := params(originStem, len(k.axes)), k.tiles(), params(pointStem, len(k.axes))
	if k.pointsOfThread() == 1 { // each thread decides for itself, so that a block at an edge is as fast as the rest
		for d, a := range k.axes {
			corner[d], sizes[d], in = point[d], 1, in.with(named(pointStem, d), plus(a.origin, a.lane))
		}
	}
	if p.depth > 0 {
		corner, sizes, point = append(corner, poly.Name(firstOfTile)), append(sizes, p.depth), append(point, poly.Name(iteration))
	}
	matters, atPoint := k.box(corner, sizes), k.atPoint(in)
	if used, ok := k.pointsThatMatter(p); ok {
		all := poly.Names(poly.Fresh("x", len(point)))
		matters = matters.Intersect(used.Apply(k.relation("%s -> %s", poly.Tuple("", all[:len(k.axes)]), poly.Tuple("", all))))
		atPoint = atPoint.knowing(k.holds(used, point[:len(k.axes)]...))
	}
	everything := k.spaceOf(p, p.stmts[0])
	for _, s := range p.stmts[1:] {
		everything = everything.Intersect(k.spaceOf(p, s))
	}
	version := func(at scope, unroll int) []ir.Stmt {
		step := func(at scope) []ir.Stmt {
			return slices.Concat(k.loadOperands(p, at), k.eachPoint(at, func(at scope) []ir.Stmt { return k.instances(p, at) }))
		}
		if p.depth == 0 {
			return step(at)
		}
		local, v := &ir.Var{Name: "r" + p.loop.Name, Type: ir.Int32}, in.index(p.loop.Name)
		body := step(at.with(iteration, ir.NewRef(v)).with(localIteration, ir.NewRef(local)))
		if ir.Uses(ir.NewBlock(body...), v) {
			body = slices.Insert(body, 0, ir.Stmt(ir.Declare(v, plus(in.value(firstOfTile), ir.NewRef(local)))))
		}
		loop := ir.Count(local, ir.NewInt(0), ir.NewInt(p.depth-1), 1, body...)
		loop.Unroll = unroll
		return []ir.Stmt{loop}
	}
	careful := func() []ir.Stmt { return version(atPoint, 1) }
	if p.depth == 0 && k.pointsOfThread() == 1 || atPoint.never(k.holds(everything, point...)) {
		return careful()
	}
	return in.either(in.known.Subtract(matters.Subtract(everything).Params()), func() []ir.Stmt {
		if p.hasInner && !p.whole {
			return version(atPoint.knowing(k.holds(everything, point...)), 1)
		}
		return version(atPoint.knowing(k.holds(everything, point...)), ir.FullUnroll)
	}, careful)
}

const localIteration = "_Pstep"

func (k *kernel) pointsOfThread() int64 { return product(k.tiles()...) / k.threads() }

// pointsThatMatter returns the grid points whose results are used, if it does no harm to run the
// phase at the others too. That spares the blocks at an edge or on a diagonal their guards.
func (k *kernel) pointsThatMatter(p *phase) (isl.Set, bool) {
	used := k.Set("")
	for _, ref := range p.references {
		switch {
		case ref.register != nil && ref.Write:
			used = used.Union(k.pointsUsing(ref.register, anyAccess))
		case ref.register == nil && ref.tile == nil && !k.byValue(ref.Array):
			return used, false
		}
		if ref.register != nil && ref.Array.Var.Type.IsIndexable() && ref.register.local {
			return used, false
		}
	}
	safe := len(k.launch.totals) == 0 && !slices.ContainsFunc(p.stmts, func(s sliced) bool { return !isHarmless(s.Stmt) })
	return used.Coalesce(), safe && !p.hasInner && (p.loop == nil || p.depth > 0) && !used.IsEmpty()
}

// isHarmless reports whether a statement ends, and without a trap, whatever values it reads.
func isHarmless(s *poly.Stmt) bool {
	return s.Opaque == nil && !ir.Contains(s.Body, func(n ir.Node) bool {
		divides := func(op ir.Op, t *ir.Type, divisor ir.Expr) bool {
			by, constant := ir.ConstInt(divisor)
			return op.IsDivision() && t.IsInteger() && (!constant || by <= 0)
		}
		switch n := n.(type) {
		case *ir.Binary:
			return divides(n.Op, n.T, n.Y)
		case *ir.Assign:
			return n.Op != ir.NoOp && divides(n.Op, n.OperandType(), n.Value)
		case *ir.Call:
			return n.Func != nil
		}
		return false
	})
}

// instances returns the code for what a phase runs at one point and, if its loop is tiled, one iteration.
func (k *kernel) instances(p *phase, in scope) []ir.Stmt {
	order := &poly.Schedule{Scop: k.Scop}
	for i, s := range p.stmts {
		rows, names := p.rowsOf(s)
		if p.loop != nil && p.depth == 0 {
			rows = rows[:len(rows)-1]
		}
		nest := poly.Nest{Stmt: s.Stmt, Domain: k.inPart(s, k.where(s.Stmt, rows, names)), Loops: lists.Map(s.Counters, (*poly.Counter).Loop)}
		if i > 0 && p.loop != nil {
			nest.Shared = poly.CommonDepth(p.stmts[i-1].Stmt, s.Stmt)
		}
		order.Nests = append(order.Nests, nest)
	}
	return k.scan(order, in, func(s *poly.Stmt, in scope) ir.Stmt { return k.instance(p, s, in) })
}

// instance returns a statement of a phase with each reference in the storage that serves it.
func (k *kernel) instance(p *phase, s *poly.Stmt, in scope) ir.Stmt {
	return k.instantiate(s, k.body(s), in, func(access *poly.Access) ir.Expr {
		switch ref := p.references[slices.IndexFunc(p.references, func(ref *reference) bool { return ref.Access == access })]; {
		case ref.served != nil:
			return ref.served(in)
		case ref.register != nil:
			return k.inRegister(ref.register, in)
		case ref.operand != nil:
			return k.copyAt(ref.operand, ref.moves, in)
		case ref.tile != nil:
			return ref.tile.element(ref, in)
		}
		return nil
	})
}
