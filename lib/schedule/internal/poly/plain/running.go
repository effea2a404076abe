package plain

import (
	"maps"
	"slices"

	"loopbook/internal/ir"
)

// This file picks the running variables that a walk follows, and links them with the code around it.

// steering returns the variables that go into a block's addresses and bounds.
func steering(block *ir.Block) map[*ir.Var]bool {
	vars := map[*ir.Var]bool{}
	add := func(e ir.Expr) {
		for ref := range ir.All[*ir.Ref](e) {
			vars[ref.Var] = true
		}
	}
	for count := -1; count < len(vars); {
		count = len(vars)
		for n := range ir.All[ir.Node](block) {
			if element, ok := n.(*ir.Index); ok {
				add(element.Index)
			} else if loop, ok := n.(*ir.Loop); ok && loop.Cond != nil {
				add(loop.Cond)
			} else if decl, ok := n.(*ir.Decl); ok && decl.Init != nil && (vars[decl.Var] || decl.Var.Type.IsIndexable()) {
				vars[decl.Var] = true
				add(decl.Init)
			} else if assign, ok := n.(*ir.Assign); ok && vars[ir.VarOf(assign.Target)] {
				add(assign.Value)
			} else if e, ok := n.(ir.Expr); ok && e.Type().IsIndexable() {
				add(e)
			}
		}
	}
	return vars
}

// followable returns those of them that the block sets, apart from the counters of plain loops.
func followable(block *ir.Block) map[*ir.Var]bool {
	vars, steers := Changed(block), steering(block)
	maps.DeleteFunc(vars, func(v *ir.Var, _ bool) bool {
		return !steers[v] || !isIndexOrAddress(v) || v.Type == ir.Bool || v.ThreadLocal || v.Space != ir.Private && v.Space != ir.Global
	})
	for n := range ir.All[ir.Node](block) {
		switch n := n.(type) {
		case *ir.Address:
			delete(vars, ir.VarOf(n.X))
		case *ir.Decl:
			maps.DeleteFunc(vars, func(v *ir.Var, _ bool) bool {
				return ir.Uses(&ir.Decl{Var: n.Var}, v) || v == n.Var && v.Space != ir.Private
			})
		case *ir.Loop:
			if c, ok := plainCounter(n); ok {
				delete(vars, c.Var)
			}
		}
	}
	return vars
}

// plainCounter returns the counter of a loop that declares it, and steps it by a constant.
func plainCounter(loop *ir.Loop) (ir.Counter, bool) {
	c, ok := loop.Counter()
	return c, ok && c.Declared && c.Stride != 0
}

// unstable returns the variables that a block assigns, other than by stepping a loop's own counter.
func unstable(block *ir.Block, followed map[*ir.Var]bool) map[*ir.Var]bool {
	vars, counters := map[*ir.Var]bool{}, map[*ir.Var]bool{}
	for n := range ir.All[ir.Node](block) {
		if loop, ok := n.(*ir.Loop); ok {
			if c, ok := loop.Counter(); ok && c.Declared {
				counters[c.Var] = true
			}
		} else if assign, ok := n.(*ir.Assign); ok {
			if v := ir.Holder(assign.Target); v != nil && !followed[v] && !counters[v] && (v.Type.Kind != ir.ArrayKind || v.Param) {
				vars[v] = true
			}
		}
	}
	return vars
}

// enter gives their values to the followed variables that are declared outside a block, and returns them.
func (w *walker) enter(f *ir.Func, source ir.Stmt, block *ir.Block) (outer []*ir.Var) {
	declared := declaredIn(block)
	for ref := range ir.All[*ir.Ref](block) {
		if w.followed[ref.Var] && !declared[ref.Var] && !slices.Contains(outer, ref.Var) {
			outer = append(outer, ref.Var)
		}
	}
	for _, v := range outer {
		delete(w.moving, v)
	}
	for _, v := range outer {
		start, ok := value{}, false
		if e := valueBefore(f, source, v); e != nil {
			start, ok = w.valueOf(e, width(v.Type))
		}
		if !ok {
			start, ok = w.valueOf(ir.NewRef(v), width(v.Type))
		}
		w.set(v, start, ok)
	}
	return outer
}

func declaredIn(n ir.Node) map[*ir.Var]bool {
	vars := map[*ir.Var]bool{}
	for decl := range ir.All[*ir.Decl](n) {
		vars[decl.Var] = true
	}
	return vars
}

// valueBefore returns what v was last set to before the statement at, if that still means the same. It may be nil.
func valueBefore(f *ir.Func, at ir.Stmt, v *ir.Var) ir.Expr {
	if Escapes(f, v) || ir.Contains(f.Body, ir.Is[*ir.Label]) {
		return nil
	}
	path := PathTo(f.Body, at)
	for i := len(path) - 2; i >= 0; i-- {
		block, ok := path[i].(*ir.Block)
		if branch, isBranch := path[i].(*ir.If); isBranch && !ir.Modifies(branch.Cond, v) {
			continue
		} else if !ok {
			return nil
		}
		for _, s := range slices.Backward(block.Stmts[:slices.Index(block.Stmts, path[i+1].(ir.Stmt))]) {
			var e ir.Expr
			if decl, ok := s.(*ir.Decl); ok && decl.Var == v {
				e = decl.Init
			} else if set := assignment(s); set != nil && ir.IsRefTo(set.Target, v) {
				e = set.Value
			} else if !ir.Modifies(s, v) {
				continue
			}
			if e == nil || !isLasting(f, e) {
				return nil
			}
			return e
		}
	}
	return nil
}

// leave returns the statements that give some variables their last values.
func (w *walker) leave(live []*ir.Var) []ir.Stmt {
	var reads, writes []ir.Stmt
	for _, v := range live {
		last, ok := w.known[w.now[v]]
		if !ok || len(w.Stmts) > 1 || !IsInvariant(last.as(v.Type), w.moving) {
			w.fail(v)
			continue
		}
		w.meet(last.needs...)
		e := last.as(v.Type)
		if slices.ContainsFunc(live, func(other *ir.Var) bool { return other != v && ir.Uses(e, other) }) {
			saved := &ir.Var{Name: v.Name + "_last", Type: v.Type}
			reads, e = append(reads, ir.Declare(saved, e)), ir.NewRef(saved)
		}
		writes = append(writes, ir.Set(ir.NewRef(v), e))
	}
	if reads != nil {
		return []ir.Stmt{ir.NewBlock(append(reads, writes...)...)}
	}
	return writes
}
