package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// localized returns a statement of f in which each loop declares its own counter, and each index or
// address is declared where it is set, wherever the last value is never read. This frees loops that
// share an `int i` from one another.
func localized(f *ir.Func, s ir.Stmt) ir.Stmt {
	result := ir.WithBlocks(s, func(block *ir.Block) *ir.Block { return localizedBlock(f, block) })
	loop, ok := s.(*ir.Loop)
	if !ok {
		return result
	}
	resetFirst(f, loop, result.(*ir.Loop).Body)
	c, counted := loop.Counter()
	if !counted || c.Declared || ir.Uses(c.First, c.Var) || LiveAfter(f, loop, c.Var) {
		return result
	}
	own := twin(c.Var, loop.Pos)
	loop = replace(c.Var, ir.NewRef(own)).OnStmt(result).(*ir.Loop)
	loop.Init = []ir.Stmt{ir.Declare(own, c.First)}
	return loop
}

// resetFirst moves `sum = 0;` from the end of a loop's new body to its start, if sum is 0 before the loop too.
func resetFirst(f *ir.Func, loop *ir.Loop, body *ir.Block) {
	last := len(body.Stmts) - 1
	if last < 1 || !isReset(body.Stmts[last]) || mayJump(body) || loop.Parallel || loop.Vectorize {
		return
	}
	set := assignment(body.Stmts[last])
	header := &ir.Loop{Init: loop.Init, Cond: loop.Cond, Post: loop.Post, Body: &ir.Block{}}
	if v := ir.VarOf(set.Target); v != nil && v.Type.IsNumber() && !ir.Uses(header, v) && ir.Equal(valueBefore(f, loop, v), set.Value) && !LiveAfter(f, loop, v) {
		body.Stmts = slices.Concat(body.Stmts[last:], body.Stmts[:last])
	}
}

func isReset(s ir.Stmt) bool {
	set := assignment(s)
	return set != nil && (ir.Is[*ir.Int](set.Value) || ir.Is[*ir.Float](set.Value))
}

func localizedBlock(f *ir.Func, block *ir.Block) *ir.Block {
	result := &ir.Block{Pos: block.Pos}
	for _, s := range block.Stmts {
		result.Stmts = append(result.Stmts, localized(f, s))
	}
	inLoop := slices.ContainsFunc(PathTo(f.Body, block), ir.Is[*ir.Loop])
	for i, s := range block.Stmts {
		set := assignment(s)
		if set == nil || !inLoop {
			continue
		}
		v, rest := ir.VarOf(set.Target), ir.NewBlock(block.Stmts[i+1:]...)
		if v == nil || !isIndexOrAddress(v) || ir.Uses(set.Value, v) || ir.Modifies(rest, v) || mayJump(rest) && isLiveAtJump(f, block, v) ||
			LiveAfter(f, block.Stmts[len(block.Stmts)-1], v) {
			continue
		}
		own := twin(v, set.Pos)
		declaration := ir.Declare(own, assignment(result.Stmts[i]).Value)
		result.Stmts = slices.Concat(result.Stmts[:i], []ir.Stmt{declaration}, replace(v, ir.NewRef(own)).OnBlock(ir.NewBlock(result.Stmts[i+1:]...)).Stmts)
	}
	return result
}

// isLiveAtJump reports whether v may be read after a break or a continue has left block.
func isLiveAtJump(f *ir.Func, block *ir.Block, v *ir.Var) bool {
	for _, n := range slices.Backward(PathTo(f.Body, block)) {
		if loop, ok := n.(*ir.Loop); ok {
			return LiveAfter(f, loop.Body, v)
		} else if ir.Is[*ir.Switch](n) {
			break
		}
	}
	return true
}

func isIndexOrAddress(v *ir.Var) bool {
	return !v.Volatile && (v.Type.IsInteger() || v.Type.Kind == ir.PointerKind)
}

// outerValues returns the substitution of the variables that f sets once and for all before the
// statement at: integer constants, and pointers into an array that the region also reaches otherwise.
func outerValues(f *ir.Func, at ir.Stmt, region *ir.Block) ir.Rewriter {
	values, pointers := map[*ir.Var]ir.Expr{}, map[*ir.Var]ir.Expr{}
	known := ir.Substitute(values)
	path := PathTo(f.Body, at)
	for i, n := range path[:max(len(path)-1, 0)] {
		block, ok := n.(*ir.Block)
		if !ok {
			continue
		}
		for _, s := range block.Stmts[:slices.Index(block.Stmts, path[i+1].(ir.Stmt))] {
			decl, ok := s.(*ir.Decl)
			if !ok || decl.Init == nil || !isIndexOrAddress(decl.Var) || !isSettled(f, decl.Var) || ir.Contains(f.Body, ir.Is[*ir.Label]) {
				continue
			}
			value := ir.Substitute(pointers).OnExpr(known.OnExpr(decl.Init))
			if ir.Is[*ir.Int](value) && decl.Var.Type.IsInteger() {
				values[decl.Var] = value
			} else if decl.Var.Type.Kind == ir.PointerKind && IsSmall(value) && isLasting(f, value) {
				pointers[decl.Var] = value
			}
		}
	}
	routes := map[*ir.Var]int{}
	for v, value := range pointers {
		if ir.Uses(region, v) {
			routes[ir.Root(value)]++
		}
	}
	for v, value := range pointers {
		if root := ir.Root(value); root != nil && (routes[root] > 1 || ir.Uses(region, root)) {
			values[v] = value
		}
	}
	return known
}

func isSettled(f *ir.Func, v *ir.Var) bool { return !Escapes(f, v) && !ir.Modifies(f.Body, v) }

// isLasting reports whether e means the same, and has the same value, anywhere later in f.
func isLasting(f *ir.Func, e ir.Expr) bool {
	return isRepeatable(e) && len(ir.Accesses(e)) == 0 && !ir.Contains(e, func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		if !ok {
			return ir.Is[*ir.Member](n)
		}
		isObject := ref.T.Kind == ir.ArrayKind && !ref.Var.Param
		return !isObject && !isSettled(f, ref.Var) || MayBeHidden(f, ref.Var)
	})
}

// MayBeHidden reports whether f declares another variable with the name of v.
func MayBeHidden(f *ir.Func, v *ir.Var) bool {
	hides := func(other *ir.Var) bool { return other != v && other.Name == v.Name }
	return slices.ContainsFunc(f.Params, hides) || ir.Contains(f.Body, func(decl *ir.Decl) bool { return hides(decl.Var) })
}
