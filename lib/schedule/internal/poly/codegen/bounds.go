package codegen

import (
	"slices"

	"loopbook/internal/ir"
)

// hoistBounds computes a bound before its loop where gcc would otherwise drop the loop's pragma,
// which it does if the condition branches. It changes the generated statements in place.
func hoistBounds(stmts []ir.Stmt) []ir.Stmt {
	var hoisted []ir.Stmt
	within := func(blocks ...*ir.Block) {
		for _, block := range blocks {
			if block != nil && ir.Contains(block, needsHoisting) {
				block.Stmts = hoistBounds(block.Stmts)
			}
		}
	}
	for _, s := range stmts {
		switch s := s.(type) {
		case *ir.Block:
			within(s)
		case *ir.If:
			within(s.Then, s.Else)
		case *ir.Loop:
			if within(s.Body); needsHoisting(s) {
				test := s.Cond.(*ir.Binary)
				end := &ir.Var{Pos: s.Pos, Name: ir.Text(test.X) + "_end", Type: test.Y.Type()}
				hoisted, s.Cond = append(hoisted, ir.Declare(end, test.Y)), ir.NewBinary(test.Op, test.X, ir.NewRef(end))
			}
		}
		hoisted = append(hoisted, s)
	}
	return hoisted
}

// ivdep tells gcc that a loop carries no dependence.
const ivdep = "GCC ivdep"

func needsHoisting(n ir.Node) bool {
	loop, ok := n.(*ir.Loop)
	if !ok || !slices.Contains(loop.Pragmas, ivdep) {
		return false
	}
	test, ok := loop.Cond.(*ir.Binary)
	if !ok || !test.Op.IsComparison() || !ir.Contains(test.Y, branches) || len(ir.Accesses(test.Y)) > 0 || ir.HasEffects(test.Y) {
		return false
	}
	return !ir.Contains(test.Y, func(n ir.Node) bool { // a loop of the source may change its own bound
		ref, ok := n.(*ir.Ref)
		return ok && ir.Modifies(loop, ref.Var)
	})
}

func branches(n ir.Node) bool {
	if pair, ok := n.(*ir.Binary); ok {
		return slices.Contains([]ir.Op{ir.Min, ir.Max, ir.FloorDiv, ir.FloorMod}, pair.Op)
	}
	_, chooses := n.(*ir.Select)
	return chooses
}

// slack returns by how much a test x <= y or x >= y holds.
func slack(test ir.Expr) (ir.Expr, bool) {
	switch test, _ := test.(*ir.Binary); {
	case test == nil:
	case test.Op == ir.Le:
		return ir.NewBinary(ir.Sub, test.Y, test.X), true
	case test.Op == ir.Ge:
		return ir.NewBinary(ir.Sub, test.X, test.Y), true
	}
	return nil, false
}

// implies reports whether two tests differ only by a constant, and the first is no weaker.
func implies(first, second ir.Expr) bool {
	x, xKnown := slack(first)
	y, yKnown := slack(second)
	return xKnown && yKnown && isNatural(ir.NewBinary(ir.Sub, y, x))
}

func isNatural(e ir.Expr) bool {
	n, constant := ir.ConstInt(tidy(e))
	return constant && n >= 0
}

// withoutTruisms turns x <= min(y, x + 3) into x <= y.
func withoutTruisms(test ir.Expr) ir.Expr {
	pair, ok := test.(*ir.Binary)
	if !ok || pair.Op != ir.Le {
		return test
	}
	bounds := slices.DeleteFunc(flatten(pair.Y, ir.Min), func(y ir.Expr) bool { return isNatural(ir.NewBinary(ir.Sub, y, pair.X)) })
	if len(bounds) == 0 {
		return ir.NewInt(1)
	}
	return ir.NewBinary(ir.Le, pair.X, fold(ir.Min, bounds))
}
