package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// fronts builds a kernel that runs several steps of a host loop, such as the fronts of a wavefront,
// with barriers between them in place of launches. The grid is skewed until no dependence runs
// backwards along it. Then a block needs only earlier steps of itself and of the blocks before it,
// so each block runs one stretch of steps behind those, and a launch is one such diagonal.
type fronts struct {
	*frame
	launches []*launch // with the skewed grid
	lags     []bool    // by axis: some dependence crosses it
	steps    int64
	forced   bool // by sizes that were asked for
}

// frontsOf returns the builder for a host loop whose steps are little work for a thread, or nil.
func (r *region) frontsOf(loop *repeat, loops []string, main *Kernel) *fronts {
	launches := launchesIn(loop.body)
	dims := launches[0].dims()
	if r.Plain || r.Devices > 1 || r.Threads != nil || r.Shared != nil || dims < 1 || dims > 2 || slices.ContainsFunc(loop.body, func(n node) bool {
		l, ok := n.(*launch)
		return !ok || l.dims() != dims || len(l.totals) > 0 || slices.ContainsFunc(l.all(), func(s sliced) bool { return r.free(s) > 0 })
	}) {
		return nil
	}
	f := &fronts{frame: newFrame(r, loop.members, loops)}
	var stmts []sliced
	for _, l := range launches {
		own := &launch{}
		for _, part := range l.parts {
			own.parts = append(own.parts, slices.Clone(part))
		}
		f.launches, stmts = append(f.launches, own), append(stmts, l.all()...)
	}
	deps := r.dependences()
	for depth := range len(loops) - 1 {
		deps = r.within(stmts, lists.Map(stmts, func(s sliced) poly.Aff { return s.host[depth] }), deps)
	}
	f.name = main.Func.Name
	asked := f.asked()
	sizes := asked.or([]Sizes{{Block: [2]int{64, 1}, Depth: 32}, {Block: [2]int{16, 8}, Depth: 16}}[dims-1])
	for d := range dims {
		if !f.skew(d, deps) {
			return nil
		}
		f.axes = append(f.axes, axis{name: main.Grid[d], threads: int64(sizes.Block[d]), each: 1, chunk: 1})
	}
	f.gain = max(f.gain, 4*mostGain) // the skewed coordinates are sums
	f.restart(main, "fronts", "several steps in one launch, where that saves most of the launches")
	f.steps, f.forced, f.report.Sizes.Depth = int64(sizes.Depth), asked.Depth > 0, sizes.Depth
	return f
}

func (f *fronts) stmts() []sliced {
	return lists.FlatMap(f.launches, (*launch).all)
}

// skew replaces a coordinate by one that no dependence runs against, and reports whether it found one.
func (f *fronts) skew(d int, deps graph) bool {
	stmts := f.stmts()
	crossed := func(value func(sliced) poly.Aff, op string) bool {
		return slices.ContainsFunc(stmts, func(a sliced) bool {
			return slices.ContainsFunc(stmts, func(b sliced) bool { return f.crosses(deps, a, value(a), op, b, value(b)) })
		})
	}
	for _, by := range []struct{ own, other, step int64 }{{1, 0, 0}, {-1, 0, 0}, {1, 1, 0}, {1, 0, 1}, {1, 0, 2}} {
		value := func(s sliced) poly.Aff {
			return s.grid[d].Times(by.own).Add(s.grid[(d+1)%len(s.grid)].Times(by.other)).Add(s.host[len(s.host)-1].Times(by.step))
		}
		if by.other > 0 && len(stmts[0].grid) == 1 || crossed(value, ">") {
			continue
		}
		f.lags = append(f.lags, crossed(value, "<"))
		for _, l := range f.launches {
			for _, part := range l.parts {
				for i, s := range part {
					part[i].grid = slices.Clone(s.grid)
					part[i].grid[d] = value(s)
				}
			}
		}
		return true
	}
	return false
}

// generate returns the host's code for the steps from first to last. It runs stepwise instead where few launches would be saved.
func (f *fronts) generate(in scope, first, last ir.Expr, stepwise []ir.Stmt) []ir.Stmt {
	const saved = 4 // as a ratio
	depth, dims, steps := len(f.report.Host)-1, len(f.axes), ir.NewInt(f.steps)
	space := f.Set("") // grid points, each with a step
	for _, s := range f.stmts() {
		instances := f.inLaunch(sliced{Stmt: s.Stmt, host: s.host[:depth]})
		space = space.Union(instances.Apply(f.valuesOf(s.Stmt, append(slices.Clip(s.grid), s.host[depth])...)))
	}
	all := poly.Names(poly.Fresh("x", dims+1))
	points := f.project(space, dims+1, all[:dims]...)
	blocks, inBlock := f.cover(points, f.tiles(), in)

	diagonal, start, end := &ir.Var{Name: "diagonal", Type: ir.Int64}, &ir.Var{Name: "first", Type: ir.Int64}, &ir.Var{Name: "last", Type: ir.Int64}
	from, to, stretch := ir.NewBinary(ir.FloorDiv, ir.Convert(first, ir.Int64), steps), ir.NewBinary(ir.FloorDiv, ir.Convert(last, ir.Int64), steps), ir.NewRef(diagonal)
	for d, a := range f.axes {
		if f.lags[d] {
			least, greatest := in.extremes(f.project(points, dims, coordinate(d).Floor(a.tile())), 0)
			from, to, stretch = plus(from, least), plus(to, greatest), minus(stretch, ir.NewBinary(ir.Div, a.origin, ir.NewInt(a.tile())))
		}
	}
	box := f.box(params(originStem, dims), f.tiles()).Apply(f.relation("%s -> %s", poly.Tuple("", all[:dims]), poly.Tuple("", all)))
	own := f.project(space.Intersect(box), dims+1, all[dims])
	code := inBlock.when(own.Params(), func(inBlock scope) []ir.Stmt {
		least, greatest := inBlock.extremes(own, 0)
		begin, step := &ir.Var{Name: "begin", Type: ir.Int64}, in.index(f.report.Host[depth])
		low, high := ir.NewBinary(ir.Max, ir.NewRef(begin), least), ir.NewBinary(ir.Min, ir.Plus(ir.NewRef(begin), f.steps-1), greatest)
		at := inBlock.with(named(hostStem, depth), ir.NewRef(step))
		at.known = in.known
		loop := ir.Count(step, ir.Convert(low, step.Type), ir.Convert(high, step.Type), 1, f.step(at)...)
		loop.Unroll = 1
		return append([]ir.Stmt{ir.Declare(begin, times(stretch, steps))}, guarded(ir.NewBinary(ir.Le, low, high), loop)...)
	})
	pays := ir.NewBinary(ir.Le, times(count(ir.NewRef(start), ir.NewRef(end)), ir.NewInt(saved)), count(first, last))
	if f.forced {
		pays = ir.NewInt(1)
	}
	tiled := []ir.Stmt{ir.Count(diagonal, ir.NewRef(start), ir.NewRef(end), 1, f.finish(blocks, code))}
	return scoped(append([]ir.Stmt{ir.Declare(start, from), ir.Declare(end, to)}, branch(pays, func() []ir.Stmt { return tiled }, func() []ir.Stmt { return stepwise })...))
}

// step runs each launch of one step at a thread's point.
func (f *fronts) step(in scope) (code []ir.Stmt) {
	for _, l := range f.launches {
		k := newKernel(f.region, l, f.report.Host)
		k.frame = f.frame
		var own []ir.Stmt
		for _, p := range k.phases {
			own = slices.Concat(own, k.loadRegisters(p, in), k.eachPoint(in, func(in scope) []ir.Stmt { return k.instances(p, in) }))
		}
		k.reportTheRest()
		code = append(append(code, scoped(append(own, k.storeRegisters(in)...))...), &ir.Barrier{Global: true})
	}
	return code
}
