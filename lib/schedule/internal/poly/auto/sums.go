package auto

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/step"
)

// onlySums reports whether all that the innermost loops of a group wait for is their sums.
func (p *planner) onlySums(g group) bool {
	s := p.alone(g.stmts)
	for i, nest := range s.Nests {
		if depth := len(nest.Loops) - 1; depth > g.depth && !s.IsParallel(i, depth) && !s.IsReduction(i, depth) {
			return false
		}
	}
	return true
}

// splitSums gives partial sums to the innermost loops that wait for floating-point ones, where it may.
// Compilers do that by themselves for integers. It reports whether it split any. Unless the nest has
// gained otherwise, short loops keep the source.
func (p *planner) splitSums(stmts []*poly.Stmt, gained bool) (split bool) {
	const threadsShare = 1 << 15 // iterations
	s := p.alone(stmts)
	for i := 0; i < len(s.Nests); i++ {
		nest := s.Nests[i]
		depth := poly.Rolled(nest.Loops) - 1
		sum, sums := poly.AccumulationOf(nest.Stmt.Body)
		if !sums || !sum.Target.Type().IsFloat() || nest.Block != nil || depth < 0 || !s.IsReduction(i, depth) || !s.SumsInto(i, depth) ||
			tripCount(s.Scop, nest, depth) < 2*leastLoop {
			continue
		}
		span := s.Around(i, depth+1)
		body := poly.Stmts(s.Nests[span.Start:span.End])
		allowed, count := true, 0
		for j := span.Start; j < span.End; j++ {
			if _, carried := s.Carried(j, j, depth); carried {
				allowed, count = allowed && (s.SumIsExact(j, depth) || s.Nests[j].Stmt.MayReassociate), count+1
			}
		}
		for _, loop := range nest.Loops[depth+1:] {
			count *= int(max(loop.Unrolled, 1))
		}
		if i = span.End - 1; !allowed && !p.target.Reassociate {
			p.unsplit = p.unsplit || len(nest.Stmt.Counters) <= 2 && p.thin == nil && !hasCalls(nest.Stmt)
			continue
		}
		name := nest.Loops[depth].Name
		vectors := blockSide >> truth(depth > 0) // rows may be short, and a core overlaps their ends anyway
		lanes := p.target.CPU.Lanes(int(sum.Target.Type().Size())) * powerOfTwo(vectors/max(count, 1), 1, vectors)
		split = p.attempt(func() bool {
			if depth == 0 && len(nest.Loops) == 1 && p.repaysThreads(nest, 0).isPossible() && !p.tryOn(body, step.Split(threadsShare, name)) {
				return false
			}
			return p.tryOn(body, step.PartialSums(lanes, name)) && (gained || p.require(p.extent(nest.Stmt, name), codegen.ShortestSplit(lanes*count)))
		}) || split
	}
	return split
}

// sumsInVectors reports whether a compiler vectorises the sum in a statement's innermost loop: along that
// loop if it may split the sum, or across the next if it can write the loop out.
func (p *planner) sumsInVectors(stmt *poly.Stmt) bool {
	scop, splits := p.schedule().Scop, p.target.Reassociate || targetOf(stmt).Place.Type().IsInteger()
	return stmt.Reduction() != nil && isWrittenOut(scop, stmt) || splits && sumsAlongMemory(scop, stmt)
}

func sumsAlongMemory(scop *poly.Scop, stmt *poly.Stmt) bool {
	s, depth := subset(scop, []*poly.Stmt{stmt}), len(stmt.Counters)-1
	return s.IsReduction(0, depth) && walkOf(s, s.Nests[0], depth).count(strided) == 0
}

// isWrittenOut reports whether a statement's innermost loop is so short that compilers unroll it whole.
func isWrittenOut(scop *poly.Scop, stmt *poly.Stmt) bool {
	return tripCount(scop, subset(scop, []*poly.Stmt{stmt}).Nests[0], len(stmt.Counters)-1) <= unrolledLoop
}

// dotDepth returns the length of a nest's innermost loop if that sums narrow integers along memory, or nil.
// Compilers have instructions for that, with two or four times the lanes of any other order.
func (p *planner) dotDepth(stmts []*poly.Stmt) amount {
	core := deepestOf(stmts)
	s, last := subset(p.schedule().Scop, core), core[len(core)-1]
	depth := len(last.Counters) - 1
	sum, ok := poly.AccumulationOf(last.Body)
	if !ok || depth < 1 || sum.Op != ir.Add || !sum.Target.Type().IsInteger() || len(bodiesOf(core)) > 1 || !s.IsReduction(0, depth) {
		return nil
	}
	for _, nest := range s.Nests {
		for access, moves := range walkOf(s, nest, depth) {
			if moves == strided || moves == contiguous && access.Array.Private == 0 && (!access.Place.Type().IsInteger() || access.Place.Type().Bits > 16) {
				return nil
			}
		}
	}
	return p.extent(last, last.Counters[depth].Name)
}

func (p *planner) leastDot() int { return p.target.CPU.Lanes(1) }

// jamDots leaves long sums of narrow integers innermost, and runs several at once so that they share their loads.
func (p *planner) jamDots(stmts []*poly.Stmt) bool {
	if depth := p.dotDepth(stmts); depth == nil || !p.require(depth, 2*p.leastDot()) {
		return false
	}
	core := deepestOf(stmts)
	k := p.newKernel(group{core, 0, cells})
	inner := k.axes[len(k.axes)-1]
	axes := k.blockAxes(k.axes[:len(k.axes)-1], inner)
	p.attempt(func() bool {
		for i, a := range axes {
			inside := sameLoop(stmts, core[0], slices.Index(k.axes, a))
			if !p.tryOn(inside, step.UnrollJam(blockSide>>i, a.name)) || !p.separable(inside) || !p.require(p.extent(core[0], a.name), blockSide>>i) {
				return false
			}
		}
		return len(axes) == 2 // one alone saves less than it costs
	})
	return true
}

// sumsInLanes reports whether the author has vectorised a floating-point sum. Any other order would round it differently.
func sumsInLanes(stmts []*poly.Stmt) bool {
	return slices.ContainsFunc(stmts, func(stmt *poly.Stmt) bool {
		return stmt.MayReassociate && targetOf(stmt).Place.Type().IsFloat() &&
			slices.ContainsFunc(stmt.Counters, func(c *poly.Counter) bool { return c.Marks.Vectorize })
	})
}
