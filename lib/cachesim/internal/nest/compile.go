package nest

import (
	"errors"
	"maps"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// This file turns a program into a tree of counted loops and affine references, by running it on symbols.
// An integer is an expression of the loops' counters, and a pointer is such an offset into a known array.
// Calls are inlined. A condition on counters becomes a loop of zero or one trips, and one on data may
// guard only code that makes no access. Anything else gives up, and leaves the program to the evaluator.

// notStatic is why a program cannot become a tree.
type notStatic struct{ cause *diag.Error }

func (n notStatic) Error() string { return n.cause.Error() }

// The limits past which a program is left to the evaluator.
const (
	maxDepth = 64
	maxSteps = 1 << 18
)

// A compiler interprets a program on symbols. It stops by [diag.Stop].
type compiler struct {
	*Workload
	// known holds the variables whose values are expressions of the counters.
	known map[*ir.Var]value
	// extents holds the lengths of variable-length array types, as declared.
	extents map[*ir.Type]value
	current *loop
	ranges  affine.Ranges
	calls   []*ir.Func
	// unsure is the condition, if any, that depends on data and decides whether
	// the present code runs.
	unsure   ir.Expr
	parallel bool
	steps    int
	// follows says that carried variables are followed, and trying that the present
	// code is compiled only for a trial; see carried.go.
	follows, trying bool
}

func (w *Workload) compile(follows bool) (err error) {
	defer diag.Recover(&err, "")
	root := &loop{trips: affine.Const(1)}
	c := &compiler{
		Workload: w, known: map[*ir.Var]value{}, extents: map[*ir.Type]value{},
		current: root, ranges: affine.Ranges{{}}, follows: follows,
	}
	for _, global := range w.program.Unit().Globals {
		if global.Var.Type.Kind != ir.ArrayKind && global.Init != nil && global.Var.Type.IsInteger() {
			c.assign(global.Var, c.value(global.Init))
		}
	}
	var passed []value
	for _, arg := range w.args {
		start := c.argument(arg)
		if arg.Role == args.Parameter {
			passed = append(passed, start)
		} else if arg.Role == args.Global && !arg.IsArray() && !arg.Initialised {
			c.assign(arg.Param, start)
		}
	}
	c.inline(w.program.Entry(), passed)
	w.tree = &tree{root: root}
	w.tree.analyse(root)
	return nil
}

func (c *compiler) giveUp(at ir.Node, format string, args ...any) {
	diag.Stop(notStatic{c.program.Unit().Errorf(at.Position(), format, args...)})
}

func (c *compiler) inline(f *ir.Func, args []value) (result value) {
	if slices.Contains(c.calls, f) || len(args) != len(f.Params) {
		c.giveUp(f, "%s is recursive or variadic", f.Name)
	}
	c.calls = append(c.calls, f)
	visible := maps.Clone(c.known)
	for i, param := range f.Params {
		c.assign(param, args[i])
		c.noteExtents(param.Type)
	}
	stmts := f.Body.Stmts
	var last *ir.Return
	if len(stmts) > 0 {
		if last, _ = stmts[len(stmts)-1].(*ir.Return); last != nil {
			stmts = stmts[:len(stmts)-1]
		}
	}
	c.stmts(stmts, false)
	if last != nil && last.Value != nil {
		result = c.value(last.Value)
	}
	c.calls = c.calls[:len(c.calls)-1]
	maps.DeleteFunc(c.known, func(v *ir.Var, _ value) bool {
		_, outer := visible[v]
		return !outer && v.Space == ir.Private
	})
	return result
}

// stmts compiles a list. In a loop's body, "if (c) continue;" guards the rest.
func (c *compiler) stmts(stmts []ir.Stmt, loopBody bool) {
	for i, s := range stmts {
		if branch, ok := s.(*ir.If); ok && loopBody && branch.Else == nil && len(branch.Then.Stmts) == 1 {
			if _, skips := branch.Then.Stmts[0].(*ir.Continue); skips {
				c.branch(branch.Cond, nil, func() { c.stmts(stmts[i+1:], true) })
				return
			}
		}
		c.stmt(s)
	}
}

func (c *compiler) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Block:
		if s.Apart == nil {
			c.stmts(s.Stmts, false)
		} else if !c.areApart(s.Apart) {
			c.giveUp(s, "its arrays may overlap")
		}
	case *ir.Decl:
		c.declare(s)
	case *ir.Do:
		c.value(s.X)
	case *ir.If:
		var otherwise func()
		if s.Else != nil {
			otherwise = func() { c.stmt(s.Else) }
		}
		c.branch(s.Cond, func() { c.stmt(s.Then) }, otherwise)
	case *ir.Loop:
		c.loop(s)
	case *ir.Label:
	default:
		c.giveUp(s, "it has a jump or a switch")
	}
}

func (c *compiler) declare(d *ir.Decl) {
	c.noteExtents(d.Var.Type)
	var init value
	if d.Init != nil {
		init = c.valueFor(d.Var, d.Init)
	}
	switch {
	case d.Var.Type.Kind == ir.ArrayKind:
		c.arrayOf(d.Var).private = c.parallel
	case d.Var.Space == ir.Private: // a static variable keeps its value between calls
		c.assign(d.Var, init)
	}
}

func (c *compiler) noteExtents(t *ir.Type) {
	for ; t.IsIndexable(); t = t.Elem {
		if t.Kind == ir.ArrayKind && t.Len < 0 && t.Extent != nil {
			c.extents[t] = c.value(t.Extent)
		}
	}
}

// arrayOf returns the array of a variable that is not a parameter.
func (c *compiler) arrayOf(v *ir.Var) *Array {
	if c.byVar[v] == nil {
		c.byVar[v] = c.addArray(v, c.sizeOf(v.Type).constantOr(-1), c.rowSize(v.Type))
	} else if c.sizeOf(v.Type).constantOr(-1) != c.byVar[v].declared {
		c.byVar[v].declared = -1 // its function is called with several sizes
	}
	return c.byVar[v]
}

func (c *compiler) assign(v *ir.Var, to value) {
	null := v.Type.Kind == ir.PointerKind && to.isZero()
	if to.expr == nil || to.array == nil && !null && !to.fits(v.Type) {
		delete(c.known, v)
		return
	}
	c.known[v] = to
}

// branch compiles the arms of a condition, either of which may be nil. It returns
// the condition as zero or one.
func (c *compiler) branch(cond ir.Expr, then, otherwise func()) value {
	truth := c.truth(c.value(cond), cond.Type())
	arms := []func(){otherwise, then}
	if truth.isConstant() {
		if arm := arms[truth.expr.Constant]; arm != nil {
			arm()
		}
		return truth
	}
	before, unsure := c.known, c.unsure
	var after [2]map[*ir.Var]value
	for _, taken := range []int{1, 0} {
		c.known = maps.Clone(before)
		switch {
		case arms[taken] == nil:
		case truth.expr == nil:
			c.unsure = cond
			flops := c.current.flops
			arms[taken]()
			c.current.flops, c.unsure = flops, unsure
		case taken == 1:
			c.nested(cond, &loop{trips: truth.expr}, affine.Range{}, then)
		default:
			c.nested(cond, &loop{trips: c.not(truth).expr}, affine.Range{}, otherwise)
		}
		after[taken] = c.known
	}
	c.known = map[*ir.Var]value{}
	for v, then := range after[1] {
		c.assign(v, c.choose(truth, then, after[0][v]))
	}
	return truth
}

// nested compiles the body of an inner loop whose counter has the given range.
func (c *compiler) nested(at ir.Node, inner *loop, counter affine.Range, body func()) {
	outer := c.current
	if inner.slot = outer.slot + 1; inner.slot > maxDepth {
		c.giveUp(at, "loops and conditions are nested more than %d deep", maxDepth)
	}
	c.current, c.ranges = inner, append(c.ranges, counter)
	body()
	c.current, c.ranges = outer, c.ranges[:inner.slot]
	if (len(inner.body) > 0 || inner.flops > 0) && c.unsure == nil {
		outer.body = append(outer.body, node{loop: inner})
	}
}

func (c *compiler) loop(l *ir.Loop) {
	c.Parallel = c.Parallel || l.Parallel
	counter, counted := l.Counter()
	if !counted || ir.HasEffects(l.Cond) || c.makesAccesses(l.Cond) || len(ir.Accesses(l.Post)) > 0 {
		c.giveUp(l, "this loop does not count by a fixed step up to a bound that is known before it runs")
	}
	if c.stmt(l.Init[0]); l.Census {
		c.stmt(l.Body)
		return
	}
	first := c.known[counter.Var]
	changed, carried := assignedIn(l.Body), state{}
	for v := range changed {
		if start, known := c.known[v]; known && c.follows && !l.Parallel {
			carried[v] = start
		}
	}
	c.forget(changed)
	step := c.value(counter.Step).constantOr(0)
	if first.expr == nil || step == 0 || changed[counter.Var] || counter.Var.Space != ir.Private {
		c.giveUp(l, "this loop's start or step is not known before it runs")
	}
	trips, values := c.tripsOf(l, counter.Var, first, step)
	if most := min(c.ranges.Of(trips).High, (values.High-values.Low)/max(step, -step)+1); most > 0 {
		inner := &loop{trips: trips, parallel: l.Parallel && !c.parallel}
		current := value{expr: first.expr.Add(affine.Counter(c.current.slot + 1).Times(step)), bounds: values}
		carried = c.iterations(l, inner, affine.Range{High: most - 1}, carried, func() {
			c.forget(changed)
			c.known[counter.Var] = current
		})
	}
	c.forget(changed)
	c.assignAll(carried)
	delete(c.known, counter.Var)
	if !counter.Declared {
		done := c.ranges.Apply(ir.Max, trips, affine.Const(0))
		c.assign(counter.Var, c.number(first.expr.Add(done.Times(step)), anyValue))
	}
}

// tripsOf returns how often a loop runs, and the range of its variable in the body.
func (c *compiler) tripsOf(l *ir.Loop, v *ir.Var, first value, step int64) (trips *affine.Expr, values affine.Range) {
	slot := c.current.slot + 1
	at := value{expr: first.expr.Add(affine.Counter(slot).Times(step)), bounds: first.bounds}
	outer := c.current
	c.current, c.ranges = &loop{slot: slot}, append(c.ranges, affine.Range{})
	defer func() { c.current, c.ranges = outer, c.ranges[:slot] }()

	c.known[v] = at
	trips, err := c.whileTrue(l.Cond, slot)
	if err != nil {
		c.giveUp(l.Cond, "%v", err)
	}
	final := c.ranges.Distribute(first.expr.Add(trips.Plus(-1).Times(step)))
	values = affine.Range{Low: first.bounds.Low, High: c.ranges.Of(final).High}
	if step < 0 {
		values = affine.Range{Low: c.ranges.Of(final).Low, High: first.bounds.High}
	}
	// The variable and the condition must not wrap, even in the test that fails.
	c.ranges[slot].High = max(c.ranges.Of(trips).High, 0)
	at.bounds = affine.Range{Low: min(first.bounds.Low, values.Low+step), High: max(first.bounds.High, values.High+step)}
	c.known[v] = at
	if !at.fits(v.Type) || c.value(l.Cond).expr == nil {
		c.giveUp(l, "this loop's variable or condition may overflow")
	}
	return trips, values
}

// whileTrue returns for how many values of a counter, from zero, cond holds.
func (c *compiler) whileTrue(cond ir.Expr, slot int) (*affine.Expr, error) {
	test, ok := cond.(*ir.Binary)
	if ok && test.Op == ir.And {
		x, errX := c.whileTrue(test.X, slot)
		y, errY := c.whileTrue(test.Y, slot)
		if err := errors.Join(errX, errY); err != nil {
			return nil, err
		}
		return c.ranges.Apply(ir.Min, x, y), nil
	}
	if !ok || !test.Op.IsOrdering() {
		return nil, errors.New("this loop's condition is not a bound")
	}
	low, high := c.value(test.X), c.value(test.Y)
	if low.expr == nil || high.expr == nil || low.array != nil {
		return nil, errors.New("this loop's bound depends on data")
	}
	if test.Op == ir.Gt || test.Op == ir.Ge {
		low, high = high, low
	}
	slack := high.expr.Sub(low.expr) // the loop runs while this is not negative
	if test.Op == ir.Lt || test.Op == ir.Gt {
		slack = slack.Plus(-1)
	}
	used := -slack.Factor(slot)
	if used <= 0 || slack.Bends(slot, slot) {
		return nil, errors.New("this loop does not move steadily towards its bound")
	}
	room := c.ranges.Distribute(slack.Below(slot))
	return c.ranges.Distribute(c.ranges.Apply(ir.FloorDiv, room, affine.Const(used)).Plus(1)), nil
}

func (c *compiler) forget(vars map[*ir.Var]bool) {
	maps.DeleteFunc(c.known, func(v *ir.Var, _ value) bool { return vars[v] })
}

// assignedIn returns the variables that n, or a function that it calls, assigns.
func assignedIn(n ir.Node) map[*ir.Var]bool {
	assigned, roots := map[*ir.Var]bool{}, []ir.Node{n}
	for _, f := range ir.Reachable(ir.Callees(n)...) {
		roots = append(roots, f)
	}
	for n := range ir.All[ir.Node](roots...) {
		switch n := n.(type) {
		case *ir.Decl:
			assigned[n.Var] = true
		case *ir.Assign:
			assigned[ir.Named(n.Target)] = true
		}
	}
	return assigned
}
