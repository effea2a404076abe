package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// withChoices turns the branches that only choose a value into expressions, and `if (c) continue;`
// into a branch around the rest of its loop. The model keeps a branch on data whole, but sees
// exactly what an assignment does.
func withChoices(f *ir.Func, region *ir.Block) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		switch s := s.(type) {
		case *ir.Loop:
			s.Body.Stmts = withoutExits(s.Body.Stmts, ir.Is[*ir.Continue])
		case *ir.If:
			if choice := asChoice(s); choice != nil {
				return choice
			}
			if updates := asExtreme(s, func(place ir.Expr) bool { return mayRewrite(f, region, place) }); updates != nil {
				return ir.NewBlock(updates...)
			}
		}
		return s
	}}.OnBlock(region)
}

// withoutExits rewrites `if (c) { ...; exit; } rest` as `if (c) { ... } else { rest }`, in the
// statements of a body that exit leaves.
func withoutExits(stmts []ir.Stmt, isExit func(ir.Node) bool) []ir.Stmt {
	for i, s := range stmts {
		if isExit(s) {
			return stmts[:i]
		}
		branch, ok := s.(*ir.If)
		if !ok {
			continue
		}
		rest := stmts[i+1:]
		if !slices.ContainsFunc(branch.Then.Stmts, func(s ir.Stmt) bool { return isExit(s) }) {
			if len(rest) > 0 {
				continue
			}
		}
		then, otherwise := withoutExits(branch.Then.Stmts, isExit), withoutExits(slices.Concat(elseOf(branch), rest), isExit)
		result := &ir.If{Pos: branch.Pos, Cond: branch.Cond, Then: ir.NewBlock(then...)}
		if len(then) == 0 {
			result.Cond, result.Then = ir.NewUnary(ir.Not, branch.Cond), ir.NewBlock(otherwise...)
		} else if len(otherwise) > 0 {
			result.Else = ir.NewBlock(otherwise...)
		}
		return append(slices.Clip(stmts[:i]), result)
	}
	return stmts
}

// asChoice returns `if (c) x = a; else x = b;` as x = c ? a : b, if c depends on data.
func asChoice(s *ir.If) ir.Stmt {
	if len(s.Then.Stmts) != 1 || len(elseOf(s)) != 1 || !readsData(s.Cond) {
		return nil
	}
	a, b := assignment(s.Then.Stmts[0]), assignment(s.Else.Stmts[0])
	if a == nil || b == nil || !a.T.IsNumber() || !ir.Equal(a.Target, b.Target) || !isRepeatable(a.Target) ||
		!isRepeatable(s.Cond) || !isRepeatable(a.Value) || !isRepeatable(b.Value) {
		return nil
	}
	return &ir.Do{Pos: s.Pos, X: ir.NewAssign(ir.NoOp, a.Target, ir.NewSelect(s.Cond, SpelledOut(a.Value), SpelledOut(b.Value)))}
}

func readsData(e ir.Expr) bool {
	return ir.Contains(e, func(n ir.Node) bool {
		index, ok := n.(*ir.Index)
		return ok && !ir.Is[*ir.Int](index.Index) || n.(ir.Expr).Type().IsFloat()
	})
}

// asExtreme returns `if (x > m) { m = x; at = i; }` as at = x > m ? i : at; m = x > m ? x : m;.
func asExtreme(s *ir.If, mayRewrite func(place ir.Expr) bool) []ir.Stmt {
	test, ok := s.Cond.(*ir.Binary)
	if !ok || !test.Op.IsOrdering() || s.Else != nil || !isRepeatable(test) {
		return nil
	}
	var updates []*ir.Assign
	var extreme *ir.Assign
	for _, inner := range s.Then.Stmts {
		set := assignment(inner)
		if set == nil || !set.T.IsNumber() || !isRepeatable(set.Value) || !isRepeatable(set.Target) || !mayRewrite(set.Target) {
			return nil
		}
		if extreme == nil && Compares(test, set.Target, set.Value) {
			extreme = set
		} else {
			updates = append(updates, set)
		}
	}
	if extreme == nil {
		return nil
	}
	var stmts []ir.Stmt
	for _, set := range append(updates, extreme) {
		root := ir.Root(set.Target)
		uses := func(e ir.Expr) bool { return root == nil || ir.Uses(e, root) }
		if set != extreme && uses(test) || slices.ContainsFunc(updates, func(other *ir.Assign) bool { return uses(other.Value) || other != set && uses(other.Target) }) {
			return nil
		}
		stmts = append(stmts, ir.Set(set.Target, ir.NewSelect(test, SpelledOut(set.Value), set.Target)))
	}
	return stmts
}

// Compares reports whether the operands of test are x and y, in either order.
func Compares(test *ir.Binary, x, y ir.Expr) bool {
	a, b := ir.Unconverted(test.X), ir.Unconverted(test.Y)
	x, y = ir.Unconverted(x), ir.Unconverted(y)
	return ir.Equal(a, x) && ir.Equal(b, y) || ir.Equal(a, y) && ir.Equal(b, x)
}

// mayRewrite reports whether storing its own value to place can go unnoticed. Memory that the source
// might never write could be read-only, or another thread's.
func mayRewrite(f *ir.Func, region *ir.Block, place ir.Expr) bool {
	if v := ir.VarOf(place); v != nil {
		return !Escapes(f, v)
	}
	surely := false
	ir.Inspect(region, func(n ir.Node) bool {
		if s, ok := n.(ir.Stmt); ok && assignment(s) != nil {
			surely = surely || ir.Equal(assignment(s).Target, place)
		}
		return !ir.Is[*ir.If](n) && !ir.Is[*ir.Switch](n)
	})
	return surely
}
