package auto

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// isThreaded reports whether the author has made a loop around some statements parallel.
func isThreaded(stmts []*poly.Stmt) bool {
	return slices.ContainsFunc(stmts, func(stmt *poly.Stmt) bool {
		return slices.ContainsFunc(stmt.Counters, func(c *poly.Counter) bool { return c.Marks.Parallel })
	})
}

// spread puts the outermost parallel loops around some statements on threads, for the sizes at
// which one run of them repays the fork. It reports whether it found any.
func (p *planner) spread(stmts []*poly.Stmt) (found bool) {
	if s := p.alone(stmts); !s.Scop.Enclosed {
		for _, threads := range p.threadSteps(s, s.All(), 0) {
			found = p.try(threads) || found
		}
	}
	return found
}

func (p *planner) threadSteps(s *poly.Schedule, span poly.Span, depth int) (steps []step.Step) {
	for _, child := range s.Children(span, depth) {
		nests := s.Nests[child.Start:child.End]
		if depth == len(nests[0].Loops) || nests[0].Loops[depth].Parallel {
			continue
		}
		busiest := slices.MaxFunc(nests, func(a, b poly.Nest) int {
			return 2*(len(a.Stmt.Counters)-len(b.Stmt.Counters)) + truth(a.Block != nil) - truth(b.Block != nil)
		})
		inBlock := busiest.Block != nil && depth == busiest.Outer()
		pays := p.repaysThreads(busiest, depth)
		switch {
		case !pays.isPossible(), poly.Rolled(busiest.Loops[depth:]) < 2 && (depth > 0 || !hasCalls(busiest.Stmt)):
		case inBlock || p.canSpread(s, child, depth) && !cutsProduct(nests, depth):
			loops := []string{nests[0].Loops[depth].Name}
			for inner := depth + 1; !inBlock && p.canJoin(s, child, inner); inner++ {
				loops = append(loops, nests[0].Loops[inner].Name)
			}
			steps = append(steps, confined(step.Threads(pays.String(), loops...), p.schedule(), poly.Stmts(nests)))
		default:
			steps = append(steps, p.threadSteps(s, child, depth+1)...)
		}
	}
	return steps
}

func (p *planner) canSpread(s *poly.Schedule, span poly.Span, depth int) bool {
	first := s.Nests[span.Start]
	if first.Loops[depth].Unrolled > 0 || slices.ContainsFunc(p.thin, func(c *poly.Counter) bool { return c.Name == first.Loops[depth].Name }) && !isThreaded(poly.Stmts(s.Nests)) {
		return false
	}
	// A step cannot tell two nests of one statement apart.
	for i, other := range s.Nests {
		if (i < span.Start || i >= span.End) && other.Depth(first.Loops[depth].Name) >= 0 && slices.Contains(poly.Stmts(s.Nests[span.Start:span.End]), other.Stmt) {
			return false
		}
	}
	splits := first.Loops[len(first.Loops)-1].Partial > 0 && depth == 0 && s.IsReduction(span.Start, depth)
	return splits || s.IsParallel(span.Start, depth)
}

// canJoin reports whether a loop should share the threads of the one outside it, which may be short.
// The innermost loop is left to the vectors.
func (p *planner) canJoin(s *poly.Schedule, span poly.Span, depth int) bool {
	for i, nest := range s.Nests[span.Start:span.End] {
		if i > 0 && nest.Shared <= depth || poly.Rolled(nest.Loops[min(depth, len(nest.Loops)):]) < 2 || nest.Block != nil && depth >= nest.Outer() {
			return false
		}
	}
	loops := s.Nests[span.Start].Loops
	return (loops[depth].Tile || !loops[depth-1].Tile) && s.IsParallel(span.Start, depth)
}

// cutsProduct reports whether a loop is over the tiles of one product, or inside those. Its threads do better to share
// each tile, with its packed operands, since there may be very few tiles.
func cutsProduct(nests []poly.Nest, depth int) bool {
	return slices.ContainsFunc(nests, func(n poly.Nest) bool {
		return n.Block != nil && slices.ContainsFunc(n.Loops[:depth+1], func(l poly.Loop) bool { return l.Tile && l.Step > 1 })
	})
}

// hasCalls reports whether a statement calls a function that takes one number at a time, and long.
func hasCalls(stmt *poly.Stmt) bool {
	return ir.Contains(stmt.Body, func(call *ir.Call) bool {
		f := call.Builtin()
		return f == nil || f.Cost != builtin.Free && f.Cost != builtin.Simple && !f.Does("sqrt") && !poly.IsSquare(call)
	})
}

// repaysThreads returns the condition that one run of a nest's loop at depth takes many times as long as a fork.
func (p *planner) repaysThreads(nest poly.Nest, depth int) need {
	const forks = 8
	cpu, stmt := p.target.CPU, nest.Stmt
	cycles := cpu.Arithmetic(float64(len(stmt.Accesses)), float64(cpu.Lanes(8)))
	if nest.Block != nil {
		cycles = 1 / cpu.Multiplies / float64(nest.Block.Vector)
	} else if hasCalls(stmt) {
		cycles = cpu.ExpFloat
	}
	var run, most amount
	for i, extent := range extentsOf(p.schedule().Scop, stmt) {
		name, limit := stmt.Counters[i].Name, extent
		for _, outer := range nest.Loops[:depth] {
			if outer.Value.Equal(poly.Name(name)) || !outer.Tile && outer.Name == name {
				extent, limit = poly.Number(1), poly.Number(1)
			} else if outer.Value.Uses(name) && (outer.Cuts == name || outer.Name == name+"b") && (!limit.IsConstant() || outer.Step < limit.Constant) {
				limit = poly.Number(outer.Step)
			}
		}
		if limit.IsConstant() && (extent.IsConstant() || limit.Constant <= chains) {
			extent = limit
		}
		run, most = append(run, extent), append(most, limit)
	}
	least := powerOfTwo(int(forks*cpu.Fork/max(cycles, 1e-3)), 1024, 1<<24)
	if capped := most.atLeast(least); !capped.isPossible() {
		return capped
	}
	return run.atLeast(least)
}
