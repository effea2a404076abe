package fpga

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// plainCounter returns the counter of a loop that may run further, or at other times, without any
// effect but through its body: its head is arithmetic on variables that the body leaves alone.
func (m *Mended) plainCounter(loop *ir.Loop) (ir.Counter, error) {
	counter, ok := loop.Counter()
	switch {
	case !ok || counter.Last == nil || counter.Stride == 0:
		return counter, fmt.Errorf("the loop on line %d does not count to a bound by a constant step", loop.Line)
	case !counter.Declared && isReadElsewhere(counter.Var, m.Kernel):
		return counter, fmt.Errorf("the value that the loop on line %d leaves in %s may be used", loop.Line, counter.Var.Name)
	case !isSteady(counter.First, loop.Body) || !isSteady(loop.Cond, loop.Body):
		return counter, fmt.Errorf("the bounds of the loop on line %d come from memory, a call or a division, or change within it", loop.Line)
	}
	return counter, nil
}

// isReadElsewhere reports whether v may be read other than in a loop that starts by setting it.
func isReadElsewhere(v *ir.Var, kernel *ir.Func) (read bool) {
	ir.Inspect(kernel.Body, func(n ir.Node) bool {
		if loop, ok := n.(*ir.Loop); ok {
			if counter, ok := loop.Counter(); ok && counter.Var == v && !ir.Uses(counter.First, v) {
				return false
			}
		}
		read = read || ir.IsRefTo(n, v)
		return !read
	})
	return read || v.Space != ir.Private || v.Volatile
}

// isSteady reports whether e cannot fail, and has one value throughout block.
func isSteady(e ir.Expr, block *ir.Block) bool {
	assigned := assignedIn(block)
	return !ir.Contains(e, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Ref:
			return assigned[n.Var] || n.Var.Volatile
		case *ir.Binary:
			divisor, _ := ir.ConstInt(n.Y)
			return (n.Op == ir.Div || n.Op == ir.Rem) && divisor <= 0
		case *ir.Index, *ir.Call, *ir.Assign:
			return true
		default:
			return false
		}
	})
}

// conditionAround returns the innermost if of block that holds loop, or nil.
func conditionAround(block *ir.Block, loop *ir.Loop) (around ir.Node) {
	for branch := range ir.All[*ir.If](block) {
		if holds(branch, loop) {
			around = branch
		}
	}
	return around
}

// sinkCondition runs the loops of both branches of an if always, with the condition inside them.
func (m *Mended) sinkCondition(at ir.Node) (*remedy, error) {
	branch, ok := at.(*ir.If)
	if !ok {
		return nil, errors.New("something other than an if around it decides whether an inner loop runs")
	}
	taken := &ir.Var{Pos: branch.Pos, Name: "taken", Type: ir.Bool, Const: true}
	stmts := []ir.Stmt{ir.Declare(taken, branch.Cond)}
	for i, arm := range []*ir.Block{branch.Then, branch.Else} {
		cond := ir.NewRef(taken)
		if arm == nil {
			continue
		} else if i > 0 {
			cond = ir.NewUnary(ir.Not, cond)
		}
		for j, s := range arm.Stmts {
			s, err := m.sunk(s, cond, ir.NewBlock(arm.Stmts[:j]...))
			if err != nil {
				return nil, err
			}
			stmts = append(stmts, s)
		}
	}
	return newRemedy(branch, "the condition is tested inside the loops, which now always run", stmts...), nil
}

// sunk returns what does s only under cond, with any loop outside the test.
func (m *Mended) sunk(s ir.Stmt, cond ir.Expr, before *ir.Block) (ir.Stmt, error) {
	switch s := s.(type) {
	case *ir.Loop:
		counter, err := m.plainCounter(s)
		if err == nil && (!isSteady(counter.First, before) || !isSteady(s.Cond, before)) {
			err = fmt.Errorf("the bounds of the loop on line %d are set under the condition", s.Line)
		}
		return withBody(s, guarded(cond, s.Body.Stmts...)), err
	case *ir.Decl:
		if s.Init != nil && !isSteady(s.Init, ir.NewBlock()) {
			return nil, fmt.Errorf("the first value of %s, on line %d, may be computed only under the condition", s.Var.Name, s.Line)
		}
		return s, nil
	default:
		return guarded(cond, s), nil
	}
}

// flagExit replaces a loop's breaks by a flag that turns the remaining iterations off.
func (m *Mended) flagExit(loop *ir.Loop) (*remedy, error) {
	breaks := slices.DeleteFunc(ir.Jumps(loop.Body), func(s ir.Stmt) bool { return ir.Is[*ir.Continue](s) })
	if _, err := m.plainCounter(loop); err != nil {
		return nil, err
	} else if len(breaks) == 0 {
		return nil, fmt.Errorf("the loop on line %d is left by a return", loop.Line)
	}
	done := &ir.Var{Pos: loop.Pos, Name: "done", Type: ir.Bool}
	body := loop.Body
	for _, jump := range breaks {
		body = ir.Replaced(body, map[ir.Stmt][]ir.Stmt{jump: {ir.Set(ir.NewRef(done), ir.NewInt(1)), &ir.Continue{Pos: jump.Position()}}})
	}
	return newRemedy(loop, "a flag turns the remaining iterations off, in place of the break",
		ir.Declare(done, ir.NewInt(0)), withBody(loop, guarded(ir.NewUnary(ir.Not, ir.NewRef(done)), body.Stmts...))), nil
}

// fixBounds gives inner the widest bounds that it has in any iteration of outer, and guards its body.
func (m *Mended) fixBounds(outer, inner *ir.Loop) (*remedy, error) {
	j, err := m.plainCounter(inner)
	if err != nil {
		return nil, err
	}
	i, counts := outer.Counter()
	if !counts || i.Last == nil || i.Stride == 0 {
		return nil, errors.New("it does not count to a bound by a constant step")
	}
	test, counter, forward, started := inner.Cond.(*ir.Binary), ir.NewRef(j.Var), int64(1), ir.Ge
	if j.Stride < 0 {
		forward, started = -1, ir.Le
	}
	op, end := test.Op, test.Y
	if ir.Uses(end, j.Var) {
		op, end = op.Mirrored(), test.X
	}
	first, limit := extreme(j.First, i, outer.Body, -forward), extreme(end, i, outer.Body, forward)
	fixed, guards := *inner, []ir.Expr(nil)
	switch moves := ir.Uses(j.First, i.Var); {
	case first == nil || limit == nil || !op.IsComparison() || !moves && !ir.Uses(end, i.Var):
		return nil, fmt.Errorf("the bounds of %s do not follow %s linearly, so the widest are not known", j.Var.Name, i.Var.Name)
	case moves && j.Stride != forward:
		return nil, fmt.Errorf("%s goes in steps of %d from a start that moves", j.Var.Name, j.Stride)
	case moves:
		if fixed.Init = []ir.Stmt{ir.Set(counter, first)}; j.Declared {
			fixed.Init[0] = ir.Declare(j.Var, first)
		}
		guards = append(guards, ir.NewBinary(started, counter, ir.Convert(j.First, j.Var.Type)))
	}
	if ir.Uses(end, i.Var) {
		fixed.Cond, guards = ir.NewBinary(op, counter, limit), append(guards, test)
	}
	if len(guards) > 1 {
		guards[0] = ir.NewBinary(ir.And, guards[0], guards[1])
	}
	return newRemedy(inner, fmt.Sprintf("%s has fixed bounds, and a guard skips the iterations that it did not have", j.Var.Name),
		withBody(&fixed, guarded(guards[0], inner.Body.Stmts...))), nil
}

// extreme returns the least (side -1) or the greatest (side 1) value of e over the iterations of
// counter's loop, or nil if that is not plain to see.
func extreme(e ir.Expr, counter ir.Counter, body *ir.Block, side int64) ir.Expr {
	var slope int64
	for _, term := range affine.SumOf(ir.Unconverted(e)).Terms {
		if ir.IsRefTo(ir.Unconverted(term.Atom.Expr), counter.Var) {
			slope += term.Factor
		} else if ir.Uses(term.Atom.Expr, counter.Var) {
			return nil
		}
	}
	end := counter.First
	if slope*side*counter.Stride > 0 {
		end = counter.Last
	}
	declaredInside := ir.Contains(body, func(decl *ir.Decl) bool { return ir.Uses(e, decl.Var) })
	if declaredInside || !isSteady(e, body) || !isSteady(end, body) || ir.Uses(end, counter.Var) {
		return nil
	}
	return ir.Substitute(map[*ir.Var]ir.Expr{counter.Var: end}).OnExpr(e)
}
