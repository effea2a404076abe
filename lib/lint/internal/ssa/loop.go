package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

// A cellSet marks cells of variables. The two shared memories are the cells of the nil object.
type cellSet map[*Object][]bool

func (s cellSet) has(variable *contents, slot, cell int) bool {
	if variable.object == nil {
		cell = slot
	}
	marks := s[variable.object]
	return cell < len(marks) && marks[cell]
}

func (s cellSet) add(variable *contents, slot, cell int) {
	if variable.object == nil {
		cell = slot
	}
	marks := s[variable.object]
	marks = append(marks, make([]bool, max(cell+1-len(marks), 0))...)
	marks[cell], s[variable.object] = true, marks
}

// A rolledLoop is a loop as it was lowered with a back edge.
type rolledLoop struct {
	*Loop
	// values are the instructions made for it, some of which were hoisted out of it.
	values []*Value
	// again decides whether the back edge is taken; it is nil where it always is.
	again *Value
}

func (l *lowering) loopStatement(s *ir.Loop) {
	depth := len(l.state.variables)
	l.statements(s.Init)
	breaks, continues := l.frame.breaks, l.frame.continues
	if again, known := ir.ConstInt(s.Cond); !known || again != 0 { // that is the do-while of a macro
		l.repeat = &Repeat{Stmt: s, Outer: l.repeat, site: l.frame.site}
		l.repeats = append(l.repeats, l.repeat)
		defer func() { l.repeat = l.repeat.Outer }()
	}
	var skipped edge
	if s.Cond != nil && !s.BodyFirst {
		l.state, skipped.state = l.branch(s, l.condition(s.Cond))
	}
	if l.frame.breaks = nil; l.state != nil && (skipped.state != nil || !l.unrollsAsAsked(s)) {
		l.iterations(s)
	}
	l.join(append(l.frame.breaks, l.leave(), skipped)...)
	l.frame.breaks, l.frame.continues = breaks, continues
	l.leaveScope(depth)
}

// unrollsAsAsked lowers a loop with #pragma unroll one iteration after another, and reports whether
// its condition was a constant every time and the result is plainly small enough. That saves lowering
// it as a loop first, which doubles the work at each level of a nest.
func (l *lowering) unrollsAsAsked(s *ir.Loop) bool {
	if s.Unroll != ir.FullUnroll || s.BodyFirst || s.Cond == nil || l.frame.site.resists[s] {
		return false
	}
	start, room := l.checkpoint(), l.policy.UnrollPragma/2
	for copies := 1; len(l.values)-start.values+copies < room && !l.frugal(); copies++ {
		again := l.iteration(s)
		if again == nil || again.isConst(0) {
			l.repeat.Copies = copies
			return true
		} else if again.Op != Const {
			break
		}
	}
	l.rewind(start)
	l.frame.breaks, l.frame.site.resists[s] = nil, true
	return false
}

// iterations lowers a loop that runs at least once. It lowers it as it is written, and then, if
// that shows that a compiler would unroll it, again.
func (l *lowering) iterations(s *ir.Loop) {
	if again, known := ir.ConstInt(s.Cond); known && again == 0 {
		l.iteration(s)
		return
	}
	start := l.checkpoint()
	repeated := func(times int) func() *Value {
		return func() (again *Value) {
			l.frame.breaks = nil
			for i := 0; i < times && l.state != nil; i++ {
				again = l.iteration(s)
			}
			return again
		}
	}
	rolled := l.roll(s, l.assignedIn(s), repeated(1))
	factor, fully := l.unrolling(s, rolled)
	switch l.repeat.Copies = factor; {
	case fully:
		l.rewind(start)
		repeated(factor)()
	case factor > 1:
		l.rewind(start)
		l.repeat.Loop = l.roll(s, nil, repeated(factor)).Loop
	default:
		l.repeat.Loop = rolled.Loop
	}
}

// iteration lowers the body once, and returns the loop's condition after it.
func (l *lowering) iteration(s *ir.Loop) *Value {
	depth := len(l.state.variables)
	l.frame.continues = nil
	l.block(s.Body)
	if l.join(append(l.frame.continues, l.leave())...); l.state == nil {
		return nil
	}
	l.leaveScope(depth)
	if l.at(s.Pos); s.Post != nil {
		l.expr(s.Post)
	}
	if s.Cond == nil {
		return nil
	}
	if s.BodyFirst {
		l.at(s.Cond.Position())
	}
	return l.condition(s.Cond)
}

// gotoLoop lowers the statements after a label to which they jump back.
func (l *lowering) gotoLoop(label *ir.Label, rest []ir.Stmt) {
	var fallen edge
	breaks, continues := slices.Clip(l.frame.breaks), slices.Clip(l.frame.continues)
	l.roll(label, nil, func() *Value {
		l.frame.breaks, l.frame.continues = breaks, continues
		l.statements(rest)
		fallen = l.leave()
		l.land(label.Name)
		return nil
	})
	l.join(fallen)
}

// roll lowers a loop around body, which returns the condition for going round again.
//
// Pointers and calls hide which cells a loop changes, and a phi for every cell would hide the
// constants. So it starts from those that are assigned by name, and whenever the body turns out to
// change another, it starts again with that one too.
func (l *lowering) roll(key ir.Node, assigned []*ir.Var, body func() *Value) rolledLoop {
	site := l.frame.site
	if site.carried[key] == nil {
		site.carried[key] = cellSet{}
	}
	carried := site.carried[key]
	for _, v := range assigned {
		if o := site.objects[v]; o.IsPrivate() && l.state.holds(o) {
			for cell := range l.state.variables[o.slot].cells {
				carried.add(l.state.variables[o.slot], o.slot, cell)
			}
		}
	}
	for start := l.checkpoint(); ; l.rewind(start) {
		loop := l.enterLoop(carried)
		top := l.state.fork()
		again := body()
		settled := l.state == nil || !carried.addChanges(top, l.state)
		if settled {
			l.closeLoop(key, loop, top, again)
		}
		if l.loop = loop.Parent; settled {
			return rolledLoop{loop, l.values[start.values:], again}
		}
	}
}

func (l *lowering) enterLoop(carried cellSet) *Loop {
	loop := &Loop{Parent: l.loop, depth: l.loop.level() + 1, firstValue: len(l.values), Preheader: l.newBlock(l.state.block)}
	loop.Preheader.certain = l.state.block.certain
	l.loop = loop
	loop.Header = l.newBlock(loop.Preheader)
	loop.Header.certain, l.state.block = true, loop.Header
	for slot, variable := range l.state.variables {
		if carried[variable.object] == nil {
			continue
		}
		for cell, first := range variable.cells {
			if carried.has(variable, slot, cell) {
				l.state.writable(slot)[cell] = l.phi([]*Value{first}, variable.object.variable())
			}
		}
	}
	return loop
}

// addChanges adds the cells that differ between two states, and reports whether any was new.
func (s cellSet) addChanges(before, after *state) (grew bool) {
	for slot, variable := range before.variables {
		if after.variables[slot] == variable {
			continue
		}
		for cell, old := range variable.cells {
			if after.variables[slot].cells[cell] != old && !s.has(variable, slot, cell) {
				s.add(variable, slot, cell)
				grew = true
			}
		}
	}
	return grew
}

// closeLoop adds the back edge, and continues on the path that leaves the loop at its end.
func (l *lowering) closeLoop(source ir.Node, loop *Loop, top *state, again *Value) {
	latch := l.leave().state
	if latch != nil && again != nil {
		l.state = latch
		if latch, l.state = l.branch(source, again); latch != nil && l.state != nil {
			loop.Again = latch.block.Branch
		}
	}
	if latch == nil {
		return
	}
	loop.Header.Preds = append(loop.Header.Preds, latch.block)
	for slot, variable := range top.variables {
		for cell, phi := range variable.cells {
			if phi.Op == Phi && phi.Block == loop.Header {
				next := latch.variables[slot].cells[cell]
				phi.Args, phi.Bits = append(phi.Args, next), max(phi.Bits, next.Bits)
				if phi.Bits > 0 && next.Object != phi.Object {
					l.escape(phi)
					l.escape(next)
				}
			}
		}
	}
}

// assignedIn returns the variables that a loop assigns to by name, and is likely to change.
func (c *Compiler) assignedIn(loop *ir.Loop) []*ir.Var {
	assigned, known := c.assigned[loop]
	if !known {
		seen := map[*ir.Var]bool{}
		for assign := range ir.All[*ir.Assign](loop) {
			if v := ir.VarOf(assign.Target); v != nil && !seen[v] && !toggles(assign) {
				seen[v], assigned = true, append(assigned, v)
			}
		}
		c.assigned[loop] = assigned
	}
	return assigned
}

// toggles reports whether an assignment is like those that pick the other of two buffers. An iteration
// may do that twice, and leave the index a constant.
func toggles(assign *ir.Assign) bool {
	switch value := ir.Unconverted(assign.Value).(type) {
	case *ir.Int:
		return assign.Op == ir.BitXor
	case *ir.Unary:
		return value.Op == ir.Not
	case *ir.Binary:
		fromConstant, byConstant := ir.Is[*ir.Int](value.X), ir.Is[*ir.Int](value.Y)
		return assign.Op == ir.NoOp && (value.Op == ir.Sub && fromConstant || byConstant && (value.Op == ir.BitXor || value.Op == ir.Rem || value.Op == ir.BitAnd))
	}
	return false
}
