package plain

import "loopbook/internal/ir"

// direct writes x for *&x.
var direct = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
	if element, ok := e.(*ir.Index); ok && Dereferenced(element) != nil {
		return Dereferenced(element)
	}
	return e
}}

// withoutAddressNames writes out the pointers that only name a variable or a field, as the parameters of an
// inlined helper do. What is assigned through one is then assigned by name.
func withoutAddressNames(block *ir.Block) *ir.Block {
	result := &ir.Block{Pos: block.Pos}
	for stmts := direct.OnBlock(block).Stmts; len(stmts) > 0; {
		s := stmts[0]
		stmts = stmts[1:]
		if decl, ok := s.(*ir.Decl); ok && decl.Var.Space == ir.Private && namesPlace(decl, ir.NewBlock(stmts...)) {
			stmts = direct.OnBlock(replace(decl.Var, uncast(decl.Init)).OnBlock(ir.NewBlock(stmts...))).Stmts
		} else {
			result.Stmts = append(result.Stmts, ir.WithBlocks(s, withoutAddressNames))
		}
	}
	return result
}

func namesPlace(decl *ir.Decl, after *ir.Block) bool {
	if decl.Init == nil || decl.Var.Type.Kind != ir.PointerKind || decl.Var.Volatile || ir.Modifies(after, decl.Var) {
		return false
	}
	value := uncast(decl.Init)
	if value.Type().Kind != ir.PointerKind || !value.Type().Elem.Equal(decl.Var.Type.Elem) || value.Type().Volatile != decl.Var.Type.Volatile {
		return false
	}
	address, ok := value.(*ir.Address)
	if ok && (!isFixedPlace(address.X) || ir.Holder(address.X) != nil) {
		return isFixedPlace(address.X)
	}
	root := ir.Root(value)
	return (ok || ir.Is[*ir.Ref](value)) && (root.Reference || root.Space == ir.Private && ok) && !ir.Modifies(after, root)
}

// conversion binds a pointer that does not change, and is converted to one to other numbers.
func (b *binder) conversion(e *ir.Cast) ir.Expr {
	from := e.X.Type()
	if e.T.Kind != ir.PointerKind || from.Kind != ir.PointerKind || !e.T.Elem.IsNumber() || from.Elem == e.T.Elem || ir.Root(e) == nil || !b.mayRename(e) {
		return e
	}
	return b.Bind(ir.Root(e).Name+"_as", Binding{Value: &ir.Cast{Typed: e.Typed, X: e.X}})
}

// choice binds a choice between two pointers that does not change.
func (b *binder) choice(e *ir.Select) ir.Expr {
	if e.T.Kind != ir.PointerKind || !e.T.Elem.IsNumber() || !b.mayRename(e) {
		return e
	}
	markHoisted(b.Region, ir.NewBinary(ir.Comma, e.Then, e.Else))
	return b.Bind("chosen", Binding{Value: e})
}

// mayRename reports whether a pointer does not change, and leads to nothing that could be made private under another name.
func (b *binder) mayRename(e ir.Expr) bool {
	return b.isInvariant(e) && !ir.Has[*ir.Address](e) && !ir.Contains(e, func(ref *ir.Ref) bool {
		return ref.T.Kind == ir.ArrayKind && !ref.Var.Param && ref.Var.Space == ir.Private
	})
}
