package auto

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/step"
)

// cellDepth returns how many parallel loops, from depth on, are around all the statements of s and
// around a private scalar that sums over the loops further in. It is 0 for a nest of another form.
func cellDepth(s *poly.Schedule, depth int) int {
	shared, core := s.Common(0, len(s.Nests)-1), deepestOf(poly.Stmts(s.Nests))
	if shared == len(core[0].Counters) || len(sameBody(core, core[0])) < len(core) {
		return 0
	}
	for level := depth; level < shared; level++ {
		if !s.IsParallel(0, level) {
			return 0
		}
	}
	for _, stmt := range core {
		if slices.ContainsFunc(stmt.Accesses, func(a *poly.Access) bool { return a.Write && a.Array.Private == shared }) {
			return shared - depth
		}
	}
	return 0
}

// sumsFurtherIn reports whether the deepest statements sum into a scalar that is private to a loop
// which not all the statements share.
func sumsFurtherIn(s *poly.Schedule) bool {
	shared := s.Common(0, len(s.Nests)-1)
	return slices.ContainsFunc(deepestOf(poly.Stmts(s.Nests)), func(stmt *poly.Stmt) bool {
		sum := stmt.Reduction()
		return sum != nil && sum.Array.Private > shared
	})
}

// improveCells works on a tile of cells at a time. Each has its own copy of the scalar, so the
// statements that sum can have loops of their own, which form a band.
func (p *planner) improveCells(g group) bool {
	count := cellDepth(subset(p.schedule().Scop, g.stmts), g.depth)
	whole := p.newKernel(g)
	inner := slices.MinFunc(reversed(whole.axes[:count]), whole.byCost)
	tiled := append(whole.blockAxes(slices.DeleteFunc(slices.Clone(whole.axes[:count]), func(a *axis) bool { return a == inner }), inner), inner)
	row, side := p.target.tileSides(whole.elementSize())
	var sizes []int
	axes := whole.axes[slices.IndexFunc(whole.axes, func(a *axis) bool { return slices.Contains(tiled, a) }):count]
	for _, a := range axes {
		switch {
		case a == inner:
			sizes = append(sizes, row)
		case slices.Contains(tiled, a):
			sizes = append(sizes, side)
		default:
			sizes = append(sizes, 1)
		}
	}
	if !p.tryOn(g.stmts, step.TileSizes(sizes, names(axes)...)) || !p.tryOn(whole.core, step.Distribute(axes[0].name)) {
		return false
	}
	return p.newKernel(group{whole.core, p.nest(whole.core[0]).Depth(axes[0].name), cells}).improve()
}

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// walksColumns reports whether the loop at depth is parallel and walks along memory, while the
// innermost loops jump or wait on a floating-point recurrence.
func walksColumns(s *poly.Schedule, depth int) bool {
	core, jumps := deepestOf(poly.Stmts(s.Nests)), false
	for i, nest := range s.Nests {
		if !slices.Contains(core, nest.Stmt) || len(nest.Stmt.Accesses) == 0 {
			continue
		}
		if walkOf(s, nest, depth).count(strided) > 0 {
			return false
		}
		jumps = jumps || walkOf(s, nest, len(nest.Loops)-1).count(strided) > 0 ||
			targetOf(nest.Stmt).Place.Type().IsFloat() && !s.IsParallel(i, len(nest.Loops)-1) && !slices.ContainsFunc(sameBody(core, nest.Stmt), hasCalls)
	}
	return jumps && tripCount(s.Scop, s.Nests[0], depth) > 2*shortLoop && s.IsParallel(0, depth)
}

// improveColumns works on a strip of columns at a time, with the loop across the strip innermost.
func (p *planner) improveColumns(g group) bool {
	core := deepestOf(g.stmts)
	across, width := p.nest(core[0]).Loops[g.depth].Name, 1024
	if len(core[0].Counters)-g.depth > 2 { // the strip is swept many times, so it should stay in the cache
		width = 128
	}
	return p.tryOn(g.stmts, step.Split(width, across)) && p.sweepStrip(g.stmts, across)
}

// sweepStrip puts the loop across a strip innermost, and jams the loop down it.
func (p *planner) sweepStrip(stmts []*poly.Stmt, across string) bool {
	core := deepestOf(stmts)
	p.require(p.extent(core[0], core[0].Counters[len(core[0].Counters)-1].Name), 3)
	if p.requireLong(core[0], across); !p.tryOn(stmts, step.Sink(across)) {
		return false
	}
	for _, body := range bodiesOf(core) {
		k := p.newKernel(group{body, len(p.nest(body[0]).Loops) - 2, cells})
		if p.target.Modest || !p.attempt(func() bool { return k.jam(body, k.axes[:1], k.axes[1]) && k.separable(body) }) {
			p.tryOn(body, step.Independent(across))
		}
	}
	return true
}

// tilePanels reorders a factorisation whose every step sweeps down all the columns after its own, as
// Gram and Schmidt's does. A panel of columns stays in the cache while it gets all the steps before it.
func (p *planner) tilePanels(source *poly.Schedule) bool {
	const width = 64
	stmts := poly.Stmts(source.Nests)
	core := deepestOf(stmts)[0]
	if len(core.Counters) != 3 || source.IsParallel(0, 0) || !areCoupled(source.Scop, core, core.Counters[0], core.Counters[1]) {
		return false
	}
	sweeps := sameLoop(stmts, core, 1)
	if len(bodiesOf(deepestOf(sweeps))) < 2 || len(deepestOf(sweeps)) < len(deepestOf(stmts)) || !walksColumns(subset(source.Scop, sweeps), 1) {
		return false
	}
	o := outline{times: step.Times{}}
	for _, nest := range source.Nests {
		o.times[nest.Stmt] = []poly.Aff{nest.Loops[truth(slices.Contains(sweeps, nest.Stmt))].Value.Floor(width)}
	}
	o.keep(source, 0)
	return p.try(step.MapOf(source.Scop, o.times)) && p.sweepStrip(sweeps, core.Counters[1].Name) && codegen.CheckBuffers(p.alone(stmts)) == nil
}

// splitAtPivot frees an innermost loop that is sequential only because every iteration reads an
// element that one of them writes, as in Floyd and Warshall's shortest paths. It cuts the loop
// before and after that iteration.
func (p *planner) splitAtPivot(g group) bool {
	core := deepestOf(g.stmts)
	nest := p.nest(core[0])
	depth := len(nest.Loops) - 1
	if len(core) > 1 || p.alone(core).IsParallel(0, depth) {
		return false
	}
	loop, write := nest.Loops[depth], references(nest.Stmt)[0]
	last := len(write.Subscripts) - 1
	if !write.Write || last < 0 || !write.Subscripts[last].Equal(loop.Value) {
		return false
	}
	for _, read := range references(nest.Stmt) {
		if read.Array == write.Array && read.Subscripts != nil && !read.Subscripts[last].Uses(loop.Name) {
			pivot := read.Subscripts[last]
			return p.tryOn(core, step.SplitAt(loop.Name, pivot.String())) && p.tryOn(core, step.SplitAt(loop.Name, pivot.Plus(1).String())) &&
				p.tryOn(core, step.Independent(loop.Name))
		}
	}
	return false
}

// tileTable tiles the two outer loops of a dynamic program whose inner loop walks down a column, so
// that the rows of a tile share the columns.
func (p *planner) tileTable(source *poly.Schedule) bool {
	const side = 16
	stmts := poly.Stmts(source.Nests)
	core := p.nest(deepestOf(stmts)[0])
	if len(core.Loops) != 3 || source.Common(0, len(stmts)-1) < 2 || p.thin != nil {
		return false
	}
	rows, columns, inner := walkOf(source, core, 0), walkOf(source, core, 1), walkOf(source, core, 2)
	for _, access := range references(core.Stmt) {
		if inner[access] != strided || columns[access] != contiguous || rows[access] != still {
			continue
		}
		length := p.extent(core.Stmt, core.Loops[2].Name)
		return p.tryOn(stmts, step.Tile(side, core.Loops[0].Name, core.Loops[1].Name)) &&
			(p.attempt(func() bool { return p.packColumns(stmts, access, side) && p.require(length, 16*side) }) || p.require(length, p.target.L1/64))
	}
	return false
}

// packColumns copies the columns of a tile, from where they are finished, and runs along them in vectors.
// That needs a result that is the same in any order, such as the least of some integers.
func (p *planner) packColumns(stmts []*poly.Stmt, column *poly.Access, side int) bool {
	const longest = 1 << 14
	core := deepestOf(stmts)
	loops, length := p.nest(core[0]).Loops, p.extent(core[0], core[0].Counters[2].Name)[0]
	down := loops[len(loops)-1].Name
	if len(core) > 1 || !targetOf(core[0]).Place.Type().IsInteger() && !p.target.Reassociate {
		return false
	}
	return p.tryOn(core, step.SplitAt(down, poly.Name(core[0].Counters[0].Name).Plus(int64(side)).String())) &&
		p.tryOn(core, step.Pack(ir.Text(column.Place), loops[1].Name)) &&
		p.tryOn(core, step.PartialSums(p.target.CPU.Lanes(int(column.Place.Type().Size())), down)) &&
		(length.IsConstant() || p.tryOn(stmts, step.When(fmt.Sprintf("%v <= %d", length, longest)))) && codegen.CheckBuffers(p.alone(stmts)) == nil
}
