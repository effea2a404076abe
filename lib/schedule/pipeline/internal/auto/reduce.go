package auto

import (
	"math"
	"slices"

	"loopbook/lib/schedule/pipeline/internal/algo"
)

// Unless an update commutes, no schedule here changes the order in which one element's terms are added.
const (
	jammedRows     = 4  // of sums that share their loads
	registerBytes  = 64 // in one of those rows, when they all stay in registers
	unrolledTerms  = 4  // of a long reduction, added between a load and a store of the sum
	maxWholeUnroll = 9  // terms of a short one, such as a 3 × 3 filter
)

// isReduction reports whether an update folds an RDom into each point of its Func.
func isReduction(def *algo.Def) bool { return def.RDom != nil && !slices.Contains(pureVars(def), "") }

func uses(e *algo.Expr, name string) bool {
	return slices.ContainsFunc(e.All(algo.Variable), func(v *algo.Expr) bool { return v.Name == name })
}

// walksColumns reports whether stepping the first Var steps an outer dimension of something that is read.
func walksColumns(def *algo.Def) bool {
	return slices.ContainsFunc(def.Calls, func(call *algo.Expr) bool {
		return slices.ContainsFunc(call.Args[1:], func(arg *algo.Expr) bool { return uses(arg, def.PureVar(0)) })
	})
}

// jamDimension returns a dimension whose rows would load the same vectors, or 0.
func (m model) jamDimension(def *algo.Def) int {
	for i, extent := range m.Needed(def.Func) {
		shared := func(call *algo.Expr) bool { return uses(call, def.PureVar(0)) && !uses(call, def.PureVar(i)) }
		if extent >= jammedRows && slices.ContainsFunc(def.Calls, shared) {
			return i
		}
	}
	return 0
}

// update returns the directives for an update, which move its first Var inside its RDom.
// A loop that is split keeps its name for the outer part.
func (s *solution) update(def *algo.Def) chain {
	if folded := s.foldInVectors(def); folded != nil {
		return folded
	}
	if s.lanes(def) == 1 {
		return nil
	}
	x := def.PureVar(0)
	if def.RDom == nil {
		return s.vectorize(def.Func, x)
	}
	outer, steps := def.RDom.Vars, chain{}
	var unrolled []string
	unrollBy := func(loop string, factor int) {
		_, inner := splitNames(def, loop)
		steps, unrolled = append(steps, step(algo.Split, loop, loop, inner).by(int64(factor))...), append(unrolled, inner)
	}
	switch {
	case !isReduction(def):
		return slices.Concat(reorder([]string{x}, outer), s.vectorize(def.Func, x))
	case walksColumns(def):
		unrollBy(x, s.cpu.Chains())
		return slices.Concat(steps, reorder(unrolled, outer), unrollAll(unrolled))
	}
	terms := int64(1)
	for _, extent := range s.Terms(def) {
		if terms *= extent; terms <= maxWholeUnroll {
			unrolled, outer = append(unrolled, outer[0]), outer[1:]
		}
	}
	if unrolled == nil {
		unrollBy(outer[0], unrolledTerms)
	}
	if jam := s.jamDimension(def); jam > 0 {
		unrollBy(def.PureVar(jam), jammedRows)
		outer = slices.Concat(outer, []string{def.PureVar(jam)}, without(pureVars(def), 0, jam))
	}
	return slices.Concat(steps, reorder(unrolled, []string{x}, outer), unrollAll(unrolled), s.vectorize(def.Func, x))
}

// foldInVectors returns the directives for an update that commutes and whose points give no vectors,
// as in a dot product or the sums of rows. For any other it returns nil.
func (s *solution) foldInVectors(def *algo.Def) (steps chain) {
	if def.RDom == nil || def.Scatters() || !s.Plan.Of[def.Func].Stages[def.Index].Commutes() || s.lanes(def) > 1 && !walksColumns(def) ||
		s.Terms(def)[0] < 2*int64(s.cpu.Lanes(int(def.Func.Type.Size()))) {
		return nil
	}
	if def.Func.Type.IsFloat() {
		steps = step(algo.Reassociate)
	}
	steps = append(steps, step(algo.Vectorize, def.RDom.Vars[0])...)
	if vars := def.RDom.Vars; len(vars) > 1 && s.threadDimension(def) == 0 && s.worthThreads(group{members: []*algo.Func{def.Func}}) {
		steps = append(steps, step(algo.Parallel, vars[len(vars)-1])...)
	}
	return steps
}

func reorder(loops ...[]string) chain { return step(algo.Reorder, slices.Concat(loops...)...) }

func unrollAll(loops []string) (steps chain) {
	for _, loop := range loops {
		steps = append(steps, step(algo.Unroll, loop)...)
	}
	return steps
}

// without returns the names but for those at two indices, in rising order.
func without(names []string, i, j int) []string {
	return slices.Concat(names[:i], names[i+1:j], names[j+1:])
}

// registerTile groups a reduction with its only consumer, if that reads it point by point and all
// that a tile reads fits in L1. Otherwise the group's cost is infinite.
func (m model) registerTile(sum, head *algo.Func) group {
	g := group{members: []*algo.Func{sum, head}, cycles: math.Inf(1), inRegisters: true}
	readers, update, whole := m.Plan.Readers(sum), sum.Defs[len(sum.Defs)-1], m.Needed(sum)
	if len(sum.Defs) != 2 || len(head.Defs) != 1 || len(readers) != 1 || readers[0].Func != head || !isReduction(update) ||
		walksColumns(update) || !slices.Equal(whole, m.Needed(head)) {
		return g
	}
	jam, width := m.jamDimension(update), registerBytes/sum.Type.Size()
	if jam == 0 || whole[0] < width {
		return g
	}
	g.tile = slices.Repeat([]int64{1}, len(whole))
	g.tile[0], g.tile[jam] = width, jammedRows
	footprints, bytes := m.Footprints(head, g.tile, g.has), 0.0
	for f, extents := range footprints {
		if m.Buffers[f] != nil {
			bytes += bytesOf(f, extents)
		}
	}
	if slices.Equal(footprints[sum], g.tile) && m.fitsL1(bytes) {
		// Apart, the sums would also be stored and loaded again, which is about a third of their work.
		g.cycles = m.cycles(group{members: g.members[:1]})*2/3 + m.cycles(group{members: g.members[1:]})
	}
	return g
}

func (g group) jam() int { return 1 + slices.Index(g.tile[1:], jammedRows) }

// registerTiling returns the directives for the consumer in a group from registerTile.
func (s *solution) registerTiling(g group) chain {
	def, vars := g.head().Defs[0], g.head().Vars
	x, y, rest := vars[0], vars[g.jam()], without(vars, 0, g.jam())
	_, xi := splitNames(def, x)
	_, yi := splitNames(def, y)
	steps := step(algo.Tile, x, y, xi, yi).by(g.tile[0], jammedRows)
	if len(rest) > 0 {
		steps = append(steps, reorder([]string{xi, yi, x, y}, rest)...)
	}
	return slices.Concat(steps, s.vectorize(g.head(), xi), s.parallel(g, def))
}

// accumulation returns the directives for the reduction in a group from registerTile.
func accumulation(g group) []algo.Directive {
	sum, update := g.members[0], g.members[0].Defs[1]
	inRows := func(vars []string) chain {
		return append(step(algo.Vectorize, vars[0]), step(algo.Unroll, vars[g.jam()])...)
	}
	return slices.Concat(
		on(sum.Defs[0], step(algo.ComputeAt, g.head().Name, g.head().Vars[0]), inRows(sum.Vars)),
		on(update, reorder(pureVars(update), update.RDom.Vars), inRows(pureVars(update))))
}
