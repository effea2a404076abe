package guard

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/plain"
)

// inspector finds the range of a subscript that depends on data, as in x[column[k]]. It is a slice of
// the source: the loops, branches and integer variables that lead to the subscript, with each such
// access replaced by a note of its address.
type inspector struct {
	*tester
	needed map[*ir.Var]bool
	fault  ir.Node // what cannot be computed ahead
}

// inspect widens the ranges of the objects by the accesses that were left to it.
func (t *tester) inspect() error {
	if len(t.inspected) == 0 {
		return nil
	}
	in := &inspector{tester: t, needed: map[*ir.Var]bool{}}
	var slice *ir.Block
	for count := -1; count < len(in.needed); {
		count, slice = len(in.needed), in.block(t.source(), false)
	}
	own := map[*ir.Var]ir.Expr{}
	for decl := range ir.All[*ir.Decl](slice) {
		own[decl.Var] = ir.NewRef(&ir.Var{Name: decl.Var.Name, Type: decl.Var.Type})
	}
	changed := plain.Changed(t.source())
	for _, stmt := range t.stmts {
		for _, a := range stmt.Accesses {
			if v := a.Array.Var; in.fault == nil && a.Write && in.needed[v] && (own[v] == nil || !changed[v] || v.Type.IsIndexable()) {
				in.fault = a.Place
			}
		}
	}
	if in.fault != nil {
		return t.refusal(in.fault)
	}
	t.code = append(t.code, ir.Substitute(own).OnBlock(slice).Stmts...)
	return nil
}

func (t *tester) refusal(fault ir.Node) error {
	var first *poly.Access
	for _, stmt := range t.stmts {
		if i := slices.IndexFunc(stmt.Accesses, func(a *poly.Access) bool { return t.inspected[a.Place] != nil }); i >= 0 && first == nil {
			first = stmt.Accesses[i]
		}
	}
	return t.scop.Errorf(first.Place.Position(), "what %s reaches depends on line %d, so it cannot be tested for overlap before the loops",
		ir.Text(first.Place), fault.Position().Line).WithHint("Declare %s restrict, if it overlaps no other array.", first.Array.Var.Name)
}

// need notes that the slice evaluates e.
func (in *inspector) need(e ir.Expr) {
	for n := range ir.All[ir.Node](e) {
		if ref, ok := n.(*ir.Ref); ok {
			in.needed[ref.Var] = true
		} else if assign, ok := n.(*ir.Assign); ok && (n != e || !ir.Is[*ir.Ref](assign.Target)) {
			in.fault = n
		}
	}
}

// block returns the slice of a block. With jumps, its break and continue statements count.
func (in *inspector) block(block *ir.Block, jumps bool) *ir.Block {
	slice := &ir.Block{}
	if block != nil {
		for _, s := range block.Stmts {
			slice.Stmts = append(slice.Stmts, in.stmt(s, jumps)...)
		}
	}
	return slice
}

func (in *inspector) stmt(s ir.Stmt, jumps bool) []ir.Stmt {
	switch s := s.(type) {
	case *ir.Block:
		return in.block(s, jumps).Stmts
	case *ir.Decl:
		return in.simple(s, s.Var, s.Init)
	case *ir.Do:
		if assign, ok := s.X.(*ir.Assign); ok && ir.Is[*ir.Ref](assign.Target) {
			return in.simple(s, ir.Root(assign.Target), s.X)
		}
		return in.simple(s, nil, s.X)
	case *ir.If:
		stmts, then, otherwise := in.traced(s.Cond), in.block(s.Then, jumps), in.block(s.Else, jumps)
		if len(then.Stmts)+len(otherwise.Stmts) == 0 && !in.setsNeeded(s.Cond) {
			return stmts
		}
		if in.need(s.Cond); len(otherwise.Stmts) == 0 {
			otherwise = nil
		}
		return append(stmts, &ir.If{Cond: s.Cond, Then: then, Else: otherwise})
	case *ir.Loop:
		return in.loop(s)
	case *ir.Switch:
		if in.setsNeeded(s) || in.isInspected(s) || jumps && ir.Jumps(s) != nil {
			in.fault = s
		}
	default:
		if jumps {
			return []ir.Stmt{s}
		}
	}
	return nil
}

// simple returns the slice of a statement that evaluates e, which may be nil, and sets v, which may be too.
func (in *inspector) simple(s ir.Stmt, v *ir.Var, e ir.Expr) []ir.Stmt {
	if e == nil {
		e = ir.NewInt(0)
	}
	stmts := in.traced(e)
	if !in.needed[v] && !in.setsNeeded(e) {
		return stmts
	}
	in.need(e)
	return append(stmts, s)
}

func (in *inspector) loop(s *ir.Loop) []ir.Stmt {
	if !in.isInspected(s) && !in.setsNeededOutside(s) {
		return nil
	}
	loop := &ir.Loop{Init: s.Init, Cond: s.Cond, Post: s.Post, BodyFirst: s.BodyFirst, Body: in.block(s.Body, true)}
	ir.EachChild(s, func(part ir.Node) {
		if part == s.Body {
			return
		} else if in.isInspected(part) {
			in.fault = part
		}
		ir.Inspect(part, func(n ir.Node) bool {
			if e, ok := n.(ir.Expr); ok {
				in.need(e)
			}
			return !ir.Is[ir.Expr](n)
		})
	})
	return []ir.Stmt{loop}
}

func (in *inspector) isInspected(n ir.Node) bool {
	return ir.Contains(n, func(n ir.Node) bool { return ir.Is[ir.Expr](n) && in.inspected[n.(ir.Expr)] != nil })
}

func (in *inspector) setsNeeded(n ir.Node) bool {
	return ir.Contains(n, func(n ir.Node) bool {
		return ir.Is[*ir.Assign](n) && in.needed[ir.Holder(n.(*ir.Assign).Target)]
	})
}

// setsNeededOutside is setsNeeded for the variables that a loop does not declare itself.
func (in *inspector) setsNeededOutside(loop *ir.Loop) bool {
	for v := range plain.Changed(loop) {
		if in.needed[v] && !ir.Contains(loop, func(n ir.Node) bool { return ir.Is[*ir.Decl](n) && n.(*ir.Decl).Var == v }) {
			return true
		}
	}
	return false
}

// traced returns the statements that note the addresses of the inspected accesses in e.
func (in *inspector) traced(e ir.Expr) []ir.Stmt {
	stmts := plain.Traced(e, func(place ir.Expr) []ir.Stmt {
		o := in.inspected[place]
		if o == nil {
			return nil
		}
		var box []interval
		for _, index := range in.indices(place) {
			if box = append(box, interval{wide(plain.SpelledOut(index)), wide(plain.SpelledOut(index))}); ir.Contains(index, ir.Is[*ir.Assign]) {
				in.fault = index
			}
			in.need(index)
		}
		first, end := span(ir.NewRef(o.v), box, in.strides(o.array))
		return []ir.Stmt{ir.Set(o.first, ir.NewBinary(ir.Min, o.first, first)), ir.Set(o.end, ir.NewBinary(ir.Max, o.end, end))}
	})
	for branch := range ir.All[*ir.If](ir.NewBlock(stmts...)) {
		if in.need(branch.Cond); ir.Contains(branch.Cond, ir.Is[*ir.Assign]) {
			in.fault = branch.Cond
		}
	}
	return stmts
}

func (in *inspector) indices(place ir.Expr) []ir.Expr {
	accesses := in.accesses(in.inspected[place].array)
	return accesses[slices.IndexFunc(accesses, func(a access) bool { return a.Place == place })].Indices
}
