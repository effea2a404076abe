package args

// This file finds out what a program does with its inputs, without running it: how far it reaches
// into each, which it writes, and which decide its branches, addresses and loop bounds.
//
// It interprets the program on flows in place of values. A flow has a range, the inputs that it was
// computed from, and for a pointer the parts that it may point to. Calls are followed with their own
// arguments, both arms of a condition are joined unless the ranges decide it, and a loop is repeated
// until nothing grows, with the end of any range that moved thrown out to infinity.

import (
	"maps"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// A state has the contents of the parts that were stored to. It is nil where control never gets.
type state map[*part]flow

// The limits past which a survey gives up.
const (
	maxSurveySteps = 4 << 20
	maxCallDepth   = 64
)

type survey struct {
	objects map[*ir.Var]*object
	heap    map[*ir.Call]*object
	// launch has the blocks and the threads along each dimension, or zeros.
	launch [2][3]int
	// assumed has ranges to try for parts without data. strays says that an address that is computed
	// from one of them may lie outside its object.
	assumed map[*part]affine.Range
	strays  bool
	// incomplete says that some of the program was not followed.
	incomplete bool

	now                        state
	breaks, continues, returns state
	result                     *flow
	depth, steps               int
}

// run surveys entry, whose inputs are in s.objects.
func (s *survey) run(entry *ir.Func, globals []*ir.Decl) {
	s.now, s.heap, s.strays, s.incomplete, s.steps = state{}, map[*ir.Call]*object{}, false, false, 0
	for _, global := range globals {
		if o := s.objects[global.Var]; o == nil || !o.input {
			s.stmt(global)
		}
	}
	for _, param := range entry.Params {
		if o := s.objects[param]; param.Type.IsIndexable() && o.array {
			// The parameter is a variable of its own that points to the object.
			s.objects[param] = newObject(param.Name, ir.PointerTo(o.root.t, ir.Private), false)
			s.now[s.objects[param].root] = flow{to: []*part{o.root}}
			defer func() { s.objects[param] = o }()
		}
	}
	for _, param := range entry.Params {
		s.extents(param.Type)
	}
	s.mark(s.body(entry), inResults, entry)
}

func (s *survey) object(v *ir.Var) *object {
	if s.objects[v] == nil {
		t := v.Type
		if v.Param && t.Kind == ir.ArrayKind {
			t = ir.PointerTo(t.Elem, v.Space)
		}
		s.objects[v] = newObject(v.Name, t, false)
	}
	return s.objects[v]
}

func (s *survey) mark(f flow, how use, at ir.Node) {
	for _, p := range f.blurred().from {
		if how > p.use && at.Position().Line > 0 {
			p.usedAt = at.Position()
		}
		p.use |= how
	}
}

func (s *survey) tired(work int) bool {
	s.steps += work
	s.incomplete = s.incomplete || s.steps > maxSurveySteps
	return s.steps > maxSurveySteps
}

func (s *survey) fork() state {
	s.tired(len(s.now) / 4)
	return maps.Clone(s.now)
}

// joined may change a.
func (s *survey) joined(a, b state) state {
	if a == nil || b == nil {
		if a == nil {
			return b
		}
		return a
	}
	for p, f := range a {
		if _, both := b[p]; !both && p.input {
			a[p] = f.join(s.first(p))
		}
	}
	for p, g := range b {
		if f, both := a[p]; both {
			g = f.join(g)
		} else if p.input {
			g = g.join(s.first(p))
		}
		a[p] = g
	}
	return a
}

func (s *survey) body(f *ir.Func) flow {
	returns, result := s.returns, s.result
	s.returns, s.result = nil, nil
	s.stmt(f.Body)
	s.now = s.joined(s.now, s.returns)
	returned := anything
	if s.result != nil {
		returned = *s.result
	}
	s.returns, s.result = returns, result
	return returned
}

func (s *survey) stmt(n ir.Stmt) {
	if s.now == nil || s.tired(1) {
		return
	}
	switch n := n.(type) {
	case *ir.Block:
		s.block(n)
	case *ir.Decl:
		s.declare(n)
	case *ir.Do:
		s.value(n.X)
	case *ir.If:
		s.branch(n.Cond, inBranches, func() { s.block(n.Then) }, func() { s.block(n.Else) })
	case *ir.Loop:
		s.loop(n)
	case *ir.Switch:
		s.choose(n)
	case *ir.Break:
		s.breaks, s.now = s.joined(s.breaks, s.now), nil
	case *ir.Continue:
		s.continues, s.now = s.joined(s.continues, s.now), nil
	case *ir.Return:
		if n.Value != nil {
			f := s.value(n.Value)
			if s.result != nil {
				f = f.join(*s.result)
			}
			s.result = &f
		}
		s.returns, s.now = s.joined(s.returns, s.now), nil
	case *ir.Goto:
		s.incomplete = true
	}
}

func (s *survey) block(b *ir.Block) {
	if b == nil || b.Apart != nil {
		return
	}
	entered := s.now != nil
	for _, inner := range b.Stmts {
		if _, label := inner.(*ir.Label); label && s.now == nil && entered {
			s.now = state{} // a goto leads here
		}
		s.stmt(inner)
	}
}

func (s *survey) declare(d *ir.Decl) {
	s.extents(d.Var.Type)
	root, init := s.object(d.Var).root, anything
	if d.Init != nil {
		init = s.value(d.Init)
	}
	if _, seen := s.now[root]; seen && d.Var.Space != ir.Private { // a static variable keeps its value
		return
	}
	s.put(root, init, true, affine.Range{})
}

func (s *survey) extents(t *ir.Type) {
	for ; t.IsIndexable(); t = t.Elem {
		if t.Extent != nil {
			s.mark(s.value(t.Extent), inBounds, t.Extent)
		}
	}
}

// branch follows the arms that cond may take, and returns cond.
func (s *survey) branch(cond ir.Expr, how use, then, otherwise func()) flow {
	test := s.value(cond)
	s.markCondition(cond, test, how)
	truth := truthOf(test, cond.Type())
	before := s.fork()
	if s.narrow(cond, true); truth.High == 0 {
		s.now = nil
	}
	if s.now != nil {
		then()
	}
	after := s.now
	s.now = before
	if s.narrow(cond, false); truth.Low == 1 {
		s.now = nil
	}
	if s.now != nil {
		otherwise()
	}
	s.now = s.joined(s.now, after)
	return flow{values: truth, from: test.from}
}

// markCondition takes a lone integer that something is ordered against for a bound, as in
// if (i < N).
func (s *survey) markCondition(cond ir.Expr, test flow, how use) {
	s.mark(test, how, cond)
	if compare, ok := cond.(*ir.Binary); ok && how != 0 && compare.Op.IsOrdering() && compare.X.Type().IsInteger() {
		lone := slices.DeleteFunc(slices.Clone(test.from), func(p *part) bool { return !p.isScalar() || !p.t.IsInteger() })
		s.mark(flow{from: lone}, inBounds, cond)
	}
}

func truthOf(f flow, t *ir.Type) affine.Range {
	switch {
	case f.to != nil || !t.IsInteger() && t.Kind != ir.PointerKind:
	case f.values == affine.Point(0):
		return affine.Point(0)
	case f.values.Low > 0 || f.values.High < 0:
		return affine.Point(1)
	}
	return affine.Range{High: 1}
}

// narrow cuts the ranges of the variables in cond down to where it has the given truth.
func (s *survey) narrow(cond ir.Expr, truth bool) {
	if not, ok := cond.(*ir.Unary); ok && not.Op == ir.Not {
		s.narrow(not.X, !truth)
	}
	test, ok := cond.(*ir.Binary)
	switch {
	case !ok || s.now == nil || ir.HasEffects(test):
	case test.Op == ir.And && truth, test.Op == ir.Or && !truth:
		s.narrow(test.X, truth)
		s.narrow(test.Y, truth)
	case test.Op.IsOrdering() && test.X.Type().IsInteger():
		op := test.Op
		if !truth {
			op = op.Negated()
		}
		s.bound(test.X, op, test.Y)
		s.bound(test.Y, op.Mirrored(), test.X)
	}
}

func (s *survey) bound(x ir.Expr, op ir.Op, limit ir.Expr) {
	ref, ok := ir.Unconverted(x).(*ir.Ref)
	if !ok || s.now == nil {
		return
	}
	p := s.object(ref.Var).root
	f, stored := s.now[p]
	if !stored || x.Type().Unsigned && !ref.T.Unsigned && f.values.Low < 0 {
		return
	}
	switch by := s.value(limit).values; {
	case op == ir.Lt && by.High < affine.Huge:
		f.values.High = min(f.values.High, by.High-1)
	case op == ir.Le:
		f.values.High = min(f.values.High, by.High)
	case op == ir.Gt && by.Low > -affine.Huge:
		f.values.Low = max(f.values.Low, by.Low+1)
	case op == ir.Ge:
		f.values.Low = max(f.values.Low, by.Low)
	}
	if s.now[p] = f; f.values.Low > f.values.High {
		s.now = nil
	}
}

func (s *survey) loop(l *ir.Loop) {
	for _, init := range l.Init {
		s.stmt(init)
	}
	how := inBranches
	if counter, counted := l.Counter(); counted && counter.Last != nil && s.now != nil {
		how = inBounds
		s.openCounter(counter)
	}
	breaks, continues := s.breaks, s.continues
	s.breaks = nil
	leave := func() { s.breaks, s.now = s.joined(s.breaks, s.now), nil }
	for grew := s.now != nil; grew && !s.tired(1); {
		head := s.fork()
		s.continues = nil
		if l.Cond != nil && !l.BodyFirst {
			s.branch(l.Cond, how, func() {}, leave)
		}
		s.block(l.Body)
		if s.now = s.joined(s.now, s.continues); s.now != nil && l.Post != nil {
			s.value(l.Post)
		}
		if s.now != nil && l.BodyFirst && l.Cond != nil {
			s.branch(l.Cond, how, func() {}, leave)
		}
		grew = s.widen(head)
	}
	s.now, s.breaks, s.continues = s.breaks, breaks, continues
}

// openCounter gives a counter at once the range that a second pass over its loop would.
func (s *survey) openCounter(c ir.Counter) {
	p := s.object(c.Var).root
	f, stored := s.now[p]
	if !stored {
		return
	}
	if c.Stride < 0 {
		f.values.Low = -affine.Huge
	} else {
		f.values.High = affine.Huge
	}
	s.now[p] = f
}

// widen makes the present state the join of itself and a loop's head, and reports whether that is
// more than the head. What was first stored in the loop is new, but nothing earlier in it read that.
func (s *survey) widen(head state) (grew bool) {
	for p, f := range s.now {
		old, seen := head[p]
		if !seen && !p.input {
			head[p] = f
			continue
		} else if !seen {
			old = s.first(p)
		}
		joined := old.join(f)
		joined.overwritten = f.overwritten // what a loop fills stays filled, should it run
		if joined.values.Low < old.values.Low {
			joined.values.Low = -affine.Huge
		}
		if joined.values.High > old.values.High {
			joined.values.High = affine.Huge
		}
		grew = grew || joined.values != old.values || len(joined.from) > len(old.from) || len(joined.to) > len(old.to)
		head[p] = joined
	}
	for p, f := range s.now {
		if after, ok := s.breaks[p]; f.overwritten != nil && s.breaks != nil {
			if !ok {
				after = head[p]
			}
			after.overwritten = f.overwritten
			s.breaks[p] = after
		}
	}
	s.now = head
	return grew
}

func (s *survey) choose(n *ir.Switch) {
	s.mark(s.value(n.Tag), inBranches, n.Tag)
	breaks, before := s.breaks, s.now
	s.breaks, s.now = maps.Clone(before), nil
	for _, c := range n.Cases {
		s.now = s.joined(s.now, maps.Clone(before))
		s.block(c.Body)
	}
	s.now, s.breaks = s.joined(s.now, s.breaks), breaks
}
