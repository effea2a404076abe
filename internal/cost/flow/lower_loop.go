package flow

import (
	"cmp"
	"maps"
	"slices"

	"loopbook/internal/ir"
)

// loop lowers a loop with its test at the end, under a guard, or else writes out its iterations.
func (l *lowerer) loop(s *ir.Loop) {
	pos := l.pos
	l.statements(s.Init)
	if trips, ok := l.unrolls(s); ok {
		l.unroll(s, trips)
		l.land(breaking)
		return
	}
	enter := l.flag(1)
	if s.Cond != nil && !s.BodyFirst {
		enter = l.condition(s.Cond)
	}
	if enter.Op == Const && enter.Bits == 0 {
		return
	}
	l.pos = pos
	open := &openLoop{Region: l.open(Loop, enter)}
	open.Source, l.loaded = s, nil
	l.startPhis(open)
	l.loops = append(l.loops, open)
	l.statement(s.Body)
	l.land(continuing)
	jump := l.held[l.jump]
	open.Tests = conjuncts(nil, l.jumped(going))
	// Stepping also in the iteration that breaks keeps the counter a plain counter.
	if l.pos = pos; s.Post != nil {
		l.value(s.Post)
	}
	if s.Cond != nil {
		open.Tests = conjuncts(open.Tests, l.condition(s.Cond))
	}
	if k, ok := l.without(jump, breaking).Int(); !ok || k != going {
		open.cells = append(open.cells, l.jump)
		open.Phis = append(open.Phis, l.effect(Node{Op: Phi, T: ir.Int32, Args: []*Node{l.flag(going)}}))
	}
	l.land(breaking)
	l.loops, l.region, l.loaded = l.loops[:len(l.loops)-1], open.Parent, nil
	l.endPhis(open)
}

func conjuncts(list []*Node, test *Node) []*Node {
	switch {
	case test.Sub == ir.And:
		return conjuncts(conjuncts(list, test.Args[0]), test.Args[1])
	case test.Op == Const && test.Bits != 0:
		return list
	}
	return append(list, test)
}

func (l *lowerer) startPhis(open *openLoop) {
	if l.changed[open.Source] == nil {
		l.changed[open.Source] = assignedIn(open.Source)
	}
	changed := l.changed[open.Source]
	for c := range maps.Keys(l.held) {
		if changed[part{c.array.Var, c.offset}] && c != l.jump {
			open.cells = append(open.cells, c)
		}
	}
	slices.SortFunc(open.cells, func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.array.base.ID, b.array.base.ID), cmp.Compare(a.offset, b.offset))
	})
	for _, c := range open.cells {
		first := l.held[c]
		open.Phis = append(open.Phis, l.effect(Node{Op: Phi, T: first.T, Args: []*Node{first}, Array: first.Array}))
		l.set(c, open.Phis[len(open.Phis)-1])
	}
}

func (l *lowerer) endPhis(open *openLoop) {
	for i, phi := range open.Phis {
		phi.Args = append(phi.Args, l.retyped(l.held[open.cells[i]], phi.T))
		phi.exit = l.effect(Node{Op: Exit, T: phi.T, Args: []*Node{phi}, Array: cmp.Or(phi.Array, phi.Args[1].Array)})
		l.set(open.cells[i], phi.exit)
	}
	// What was first assigned in the loop has no phi, and its last value is not followed.
	maps.DeleteFunc(l.held, func(_ cell, value *Node) bool { return value.Loop.Kind == Loop && value.Loop.Within(open.Region) })
}

// assignedIn returns the variables that a loop assigns to by name.
func assignedIn(s *ir.Loop) map[part]bool {
	assigned := map[part]bool{}
	for assign := range ir.All[*ir.Assign](&ir.Loop{Cond: s.Cond, Post: s.Post, Body: s.Body}) {
		assigned[part{ir.VarOf(assign.Target), 0}] = true
	}
	return assigned
}

// unrolls returns a loop's iterations if a compiler would write them all out. The limits are near
// those of gcc -O3 and of nvcc.
func (l *lowerer) unrolls(s *ir.Loop) (trips int, ok bool) {
	mostTrips, mostSize := 16, 1600
	switch {
	case s.Cond == nil || s.Post == nil || s.BodyFirst || s.Parallel || !steppedApart(s):
		return 0, false
	case s.Unroll == 1 && l.target.Warp > 0:
		return 0, false
	case s.Unroll == 1: // a short loop is kept whole for the vectoriser, which then leaves straight code
		mostSize *= 8
	case s.Unroll == ir.FullUnroll:
		mostTrips, mostSize = 1024, 1<<17
	case l.target.Warp > 0:
		mostTrips, mostSize = 128, 6000
	}
	size := l.unrolledSize(s.Body)
	defer l.undo(len(l.log))
	for ; trips <= max(mostTrips, s.Unroll) && trips*size <= mostSize; trips++ {
		more := l.condition(s.Cond)
		if more.Op != Const || more.Bits == 0 {
			return trips, more.Op == Const
		}
		l.value(s.Post)
	}
	return 0, false
}

// steppedApart reports whether a loop's test and step use only plain variables that its body leaves alone.
func steppedApart(s *ir.Loop) bool {
	entangled := func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Ref:
			return ir.Modifies(s.Body, n.Var)
		case *ir.Index, *ir.Call:
			return true
		}
		return false
	}
	return !ir.Contains(s.Cond, entangled) && !ir.Contains(s.Post, entangled) && !ir.HasEffects(s.Cond)
}

// unrolledSize counts the nodes of the tree, with inner loops written out where their bounds are
// constant. On a CPU, a loop that holds a real loop is too large to unroll.
func (l *lowerer) unrolledSize(n ir.Node) int {
	const realLoop = 1000
	size := 1
	ir.EachChild(n, func(child ir.Node) { size += l.unrolledSize(child) })
	s, isLoop := n.(*ir.Loop)
	if !isLoop {
		return size
	}
	if counter, ok := s.Counter(); ok && counter.Stride != 0 && counter.Last != nil && !ir.HasEffects(counter.First) && steppedApart(s) {
		first, hasFirst := l.peek(counter.First)
		if last, hasLast := l.peek(counter.Last); hasFirst && hasLast {
			return int(min(int64(size)*min(max((last-first)/counter.Stride+1, 1), 1<<20), 1<<30))
		}
	}
	return size + realLoop
}

// peek returns the value of e if it is a constant at this point.
func (l *lowerer) peek(e ir.Expr) (int64, bool) {
	if ir.Has[*ir.Index](e) || ir.Contains(e, func(ref *ir.Ref) bool { return l.frame.vars[ref.Var] == nil }) {
		return 0, false
	}
	return l.scalar(e).Int()
}

func (l *lowerer) unroll(s *ir.Loop, trips int) {
	for ; trips > 0; trips-- {
		l.statement(s.Body)
		l.land(continuing)
		if now, ok := l.held[l.jump].Int(); !ok || now != going {
			l.unlessJumped(func() { l.value(s.Post); l.unroll(s, trips-1) })
			return
		}
		l.value(s.Post)
	}
}
