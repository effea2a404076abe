package lower

import (
	"maps"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

const maxUnroll = 256

// A nesting builds the loops of one stage over one box.
type nesting struct {
	*lowerer
	stage  *plan.Stage
	order  []*plan.Loop
	splits []split
	ranges map[*plan.Loop]sym.Interval // all the values of each variable
	bound  map[*plan.Loop]sym.Expr     // the loops that are open
	held   []string                    // the keys of the guards that those loops enforce
}

// A split has its tail decided.
type split struct {
	plan.Split
	shifts bool // the last chunk moves inwards
	guards bool // points beyond the end are skipped
}

func (l *lowerer) newNesting(stage *plan.Stage, over box) *nesting {
	n := &nesting{lowerer: l, stage: stage, order: stage.Loops, ranges: map[*plan.Loop]sym.Interval{}, bound: map[*plan.Loop]sym.Expr{}}
	vars := l.ranger.scopeOf(stage.Def, over)
	for _, root := range stage.Roots {
		n.ranges[root] = vars[root.Name]
	}
	for _, s := range stage.Splits {
		switch {
		case s.Fuse:
			// Where the extents vary, the loop covers the largest and skips the rest.
			s.Factor = n.ranges[s.Inner].Size().Upper()
			n.ranges[s.Whole] = sym.Interval{High: n.ranges[s.Outer].Size().Times(s.Factor).Plus(-1)}
			if !fits(n.ranges[s.Whole], ir.Int32) {
				diag.Raise(stage.Errorf("%s's fused loop %s has too many iterations for an int", stage.Name(), s.Whole.Name).WithHint("  try: leaving the loops apart"))
			}
			n.splits = append(n.splits, split{Split: s})
		case n.isPlainVector(s):
			whole := &plan.Loop{Stage: stage, Name: s.Whole.Name, Kind: plan.Vectorized, Width: s.Factor, Reduces: s.Inner.Reduces}
			n.order = append(slices.Clone(n.order[:len(n.order)-2]), whole)
			n.splits = append(n.splits, split{Split: plan.Split{Whole: s.Whole, Inner: whole}})
			n.ranges[whole] = n.ranges[s.Whole]
		default:
			n.splits = append(n.splits, n.decideTail(s))
		}
	}
	return n
}

// isPlainVector reports whether a split only makes the vectors of the innermost loop.
// That is left to the C compiler, which has better ways with the tail.
func (n *nesting) isPlainVector(s plan.Split) bool {
	return s.Inner.Kind == plan.Vectorized && s.Inner.Width > 0 && s.Outer.Kind == plan.Serial && s.Tail == plan.Auto &&
		len(n.order) >= 2 && slices.Equal(n.order[len(n.order)-2:], []*plan.Loop{s.Outer, s.Inner}) && !n.hosts(s.Outer)
}

func (n *nesting) hosts(at *plan.Loop) bool {
	return n.Plan.ComputedAt(at) != nil || n.Plan.StoredAt(at) != nil
}

func (n *nesting) decideTail(s plan.Split) split {
	whole := n.ranges[s.Whole]
	n.ranges[s.Outer] = sym.Interval{High: whole.High.Sub(whole.Low).Div(s.Factor)}
	n.ranges[s.Inner] = sym.Span(0, s.Factor-1)
	if size, known := whole.Size().Constant(); known && size%s.Factor == 0 || s.Tail == plan.RoundUp {
		return split{Split: s}
	}
	isFull := sym.Const(s.Factor).AtMost(whole.Size())
	// By default, chunks that run at the same time do not overlap.
	shifts := s.Tail == plan.ShiftInwards || s.Tail == plan.Auto && n.stage.Index == 0 && isFull && !n.isConcurrent(s.Outer) && !n.isConcurrentInside(s)
	return split{Split: s, shifts: shifts, guards: !shifts || !isFull}
}

// isConcurrent reports whether the loop, or one made from it, runs iterations at the same time.
func (n *nesting) isConcurrent(loop *plan.Loop) bool {
	for _, s := range n.stage.Splits {
		if s.Fuse && (s.Outer == loop || s.Inner == loop) {
			return n.isConcurrent(s.Whole)
		}
		if !s.Fuse && s.Whole == loop {
			return n.isConcurrent(s.Outer) || n.isConcurrent(s.Inner)
		}
	}
	return loop.Kind.IsConcurrent()
}

// isConcurrentInside reports whether a split's inner loop is concurrent and has been moved outside its outer one.
func (n *nesting) isConcurrentInside(s plan.Split) bool {
	inner, outer := slices.Index(n.stage.Loops, s.Inner), slices.Index(n.stage.Loops, s.Outer)
	return n.isConcurrent(s.Inner) && (inner < 0 || outer < 0 || inner < outer) && s.Inner.Width == 0
}

// resolve returns the values that the definition's variables take inside the open
// loops, and the expressions that must be at most 0 for there to be any.
func (n *nesting) resolve() (scope, []sym.Expr) {
	values := maps.Clone(n.ranges)
	for loop, value := range n.bound {
		values[loop] = sym.Point(value)
	}
	var conditions []sym.Expr
	limit := func(loop *plan.Loop, found sym.Interval) {
		last := n.ranges[loop].High
		conditions = append(conditions, found.Low.Sub(last))
		if !found.IsPoint() {
			found.High = sym.Min(found.High, last)
		}
		values[loop] = found
	}
	for _, s := range slices.Backward(n.splits) {
		switch whole := values[s.Whole]; {
		case s.Outer == nil:
			values[s.Whole] = values[s.Inner]
		case s.Fuse:
			first := n.ranges[s.Outer].Low
			values[s.Outer] = sym.Interval{Low: first.Add(whole.Low.Div(s.Factor)), High: first.Add(whole.High.Div(s.Factor))}
			if whole.IsPoint() {
				limit(s.Inner, sym.Point(n.ranges[s.Inner].Low.Add(whole.Low.Mod(s.Factor))))
			}
		default:
			outer, inner := values[s.Outer], values[s.Inner]
			values[s.Whole] = sym.Interval{Low: n.start(s, outer.Low).Add(inner.Low), High: n.start(s, outer.High).Add(inner.High)}
			if s.guards {
				limit(s.Whole, values[s.Whole])
			}
		}
	}
	vars := scope{}
	for _, root := range n.stage.Roots {
		vars[root.Name] = values[root]
	}
	return vars, conditions
}

// start returns the first point of a chunk.
func (n *nesting) start(s split, chunk sym.Expr) sym.Expr {
	whole := n.ranges[s.Whole]
	start := whole.Low.Add(chunk.Times(s.Factor))
	if !s.shifts {
		return start
	}
	last := whole.High.Plus(1 - s.Factor)
	if s.guards {
		last = sym.Max(last, whole.Low)
	}
	return sym.Min(start, last)
}

// loops returns the loop at a depth, with everything inside it.
func (n *nesting) loops(depth int) []node {
	if n.ctx.Err() != nil {
		diag.Raise(n.stage.Errorf("interrupted"))
	}
	if depth == len(n.order) {
		vars, _ := n.resolve()
		return []node{n.store(n.stage.Def, vars, nil)}
	}
	if current := n.order[depth]; !n.shouldPeel(current) {
		return n.loop(depth, n.ranges[current])
	}
	return n.peel(depth)
}

// loop is like loops, for some of the iterations.
func (n *nesting) loop(depth int, over sym.Interval) []node {
	current := n.order[depth]
	made, conditions := n.openLoop(current, over)
	if current.Kind == plan.Vectorized && depth == len(n.order)-1 && conditions == nil && !current.Reduces {
		if parts := n.partition(current, made.v); parts != nil {
			return parts
		}
	}
	if current.Reduces {
		defer n.reduce(made)()
	}
	n.open = append(n.open, made)
	found := regions{}
	if n.hosts(current) {
		vars, _ := n.resolve()
		n.ranger.require(found, n.stage.Def, vars)
		n.ranger.infer(n.Plan, found, current, func(p *plan.Placement) bool { return n.Plan.Within(p.Compute, current) })
	}
	made.body = guarded(conditions, n.fill(current, found, func() []node { return n.loops(depth + 1) }))
	n.open = n.open[:len(n.open)-1]
	return []node{made}
}

// openLoop binds a loop's variable. Guards become its upper bound where they can; it returns the others.
func (n *nesting) openLoop(current *plan.Loop, over sym.Interval) (*loop, []sym.Expr) {
	name := current.Name
	if n.stage.Func != n.Plan.Output() {
		name = n.stage.Func.Name + "_" + name
	}
	n.variables++
	v := &sym.Var{ID: n.variables, IR: &ir.Var{Pos: position(n.stage.Pos), Name: CName(name), Type: ir.Int32}, First: over.Low, Last: over.High}
	n.bound[current] = v.Expr()
	var remaining []sym.Expr
	_, conditions := n.resolve()
	for _, condition := range conditions {
		if slices.Contains(n.held, condition.Key()) || condition.AtMost(sym.Expr{}) {
			continue
		}
		if factor, rest, ok := condition.Linear(v); ok && factor > 0 {
			v.Last = sym.Min(v.Last, rest.Times(-1).Div(factor))
		} else {
			remaining = append(remaining, condition)
		}
		n.held = append(n.held, condition.Key())
	}
	n.bound[current] = v.Expr()
	if count := v.Last.Sub(v.First).Upper() + 1; current.Kind == plan.Unrolled && count > maxUnroll {
		diag.Raise(current.Pos.Errorf("%s's loop %s has up to %d iterations, and at most %d can be unrolled", n.stage.Name(), current.Name, count, maxUnroll).
			WithHint("  try: %s.unroll(%s, 4)", n.stage.Name(), current.Name))
	}
	return &loop{Loop: current, v: v, guarded: remaining != nil}, remaining
}

// partition cuts an innermost loop that clamps its subscripts into two edges
// and a middle that needs no clamps, and so can use whole vectors.
func (n *nesting) partition(current *plan.Loop, v *sym.Var) []node {
	middle := &steady{v: v, Interval: sym.Interval{Low: v.First, High: v.Last}}
	vars, _ := n.resolve()
	if n.store(n.stage.Def, vars, middle); !middle.clamps {
		return nil
	}
	var parts []node
	for i, part := range []sym.Interval{
		{Low: v.First, High: sym.Min(v.Last, middle.Low.Plus(-1))},
		middle.Interval,
		{Low: sym.Max(middle.Low, middle.High.Plus(1)), High: v.Last},
	} {
		if part.Size().Upper() <= 0 {
			continue
		}
		made, conditions := n.openLoop(current, part)
		if i != 1 {
			made.Loop = &plan.Loop{Stage: n.stage, Name: current.Name, Kind: plan.Serial}
		}
		made.body = guarded(conditions, n.loops(len(n.order)))
		parts = append(parts, made)
	}
	return parts
}
