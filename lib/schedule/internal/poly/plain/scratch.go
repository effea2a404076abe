package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// scratchCall names the initial value of a pointer to memory that lasts until the end of its block.
const scratchCall = "loopbook_scratch"

// ScratchCount returns how many elements a declaration gives its pointer for the rest of the block, or nil.
func ScratchCount(decl *ir.Decl) ir.Expr {
	if IsScratch(decl.Init) {
		return decl.Init.(*ir.Call).Args[0]
	}
	return nil
}

// IsScratch reports whether e is the initial value of such a pointer.
func IsScratch(e ir.Expr) bool {
	call, ok := e.(*ir.Call)
	return ok && call.Name == scratchCall
}

// withScratch gives one form to the arrays that live for one iteration of a loop, and whose size varies:
// `T a[n];`, and `T *a = malloc(n * sizeof(T));` with its free. Their sizes can then be bound like any other.
func withScratch(region *ir.Block) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok && !mayJump(loop.Body) {
			for i := len(loop.Body.Stmts) - 1; i >= 0; i-- {
				if decl, ok := loop.Body.Stmts[i].(*ir.Decl); ok && decl.Var.Space == ir.Private {
					loop.Body.Stmts = append(loop.Body.Stmts[:i:i], asScratch(decl, loop.Body.Stmts[i+1:])...)
				}
			}
		}
		return s
	}}.OnBlock(region)
}

// asScratch returns a declaration and the rest of its block, in that form if they have it.
func asScratch(decl *ir.Decl, rest []ir.Stmt) []ir.Stmt {
	v, unchanged := decl.Var, slices.Concat([]ir.Stmt{decl}, rest)
	if !v.Type.IsIndexable() || v.Volatile || v.Type.Volatile || ir.Modifies(ir.NewBlock(rest...), v) {
		return unchanged
	}
	own := &ir.Var{Pos: v.Pos, Name: v.Name, Type: ir.PointerTo(v.Type.Elem, ir.Private)}
	count, cleared := allocated(decl)
	if v.Type.Kind == ir.ArrayKind && v.Type.Size() < 0 {
		if count = v.Type.Extent; count == nil {
			count = ir.NewInt(v.Type.Len)
		}
	} else if at := slices.IndexFunc(rest, func(s ir.Stmt) bool { return frees(s, v) }); at >= 0 {
		rest = slices.Delete(slices.Clone(rest), at, at+1)
	} else {
		return unchanged
	}
	if count == nil || !isRepeatable(count) {
		return unchanged
	}
	stmts := []ir.Stmt{&ir.Decl{Pos: decl.Pos, Var: own, Init: &ir.Call{Typed: ir.Typed{Pos: decl.Pos, T: own.Type}, Name: scratchCall, Args: []ir.Expr{count}}}}
	if cleared {
		stmts = append(stmts, eachElement(decl.Pos, ir.NewRef(own), count, func(ir.Expr) ir.Expr { return ir.NewInt(0) }))
	}
	renamed := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if cast, ok := e.(*ir.Cast); ok && ir.IsRefTo(cast.X, own) && cast.T.Equal(own.Type) {
			return cast.X
		}
		return e
	}}
	return append(stmts, renamed.OnBlock(replace(v, ir.NewRef(own)).OnBlock(ir.NewBlock(rest...))).Stmts...)
}

// allocated returns how many numbers a declaration gets from malloc or calloc, or nil, and whether they are zero.
func allocated(decl *ir.Decl) (count ir.Expr, cleared bool) {
	call, ok := uncast(decl.Init).(*ir.Call)
	switch element := decl.Var.Type.Elem; {
	case !ok || call.Func != nil || !element.IsNumber():
	case call.Name == "malloc" && len(call.Args) == 1:
		return elementsIn(call.Args[0], element), false
	case call.Name == "calloc" && len(call.Args) == 2:
		return elementsIn(ir.NewBinary(ir.Mul, call.Args[0], call.Args[1]), element), true
	}
	return nil, false
}

func frees(s ir.Stmt, v *ir.Var) bool {
	call := callIn(s)
	return call != nil && call.Builtin().Does("free") && len(call.Args) == 1 && pointerIn(call.Args[0]) == v
}

// callIn returns the call that is all of s, or nil.
func callIn(s ir.Stmt) *ir.Call {
	if do, ok := s.(*ir.Do); ok {
		if cast, ok := do.X.(*ir.Cast); ok && cast.T == ir.Void {
			return callIn(&ir.Do{X: cast.X})
		}
		call, _ := do.X.(*ir.Call)
		return call
	}
	return nil
}

// uncast returns a pointer as it was before it was converted to others.
func uncast(e ir.Expr) ir.Expr {
	if cast, ok := e.(*ir.Cast); ok && cast.T.Kind == ir.PointerKind && cast.X.Type().Kind == ir.PointerKind {
		return uncast(cast.X)
	}
	return e
}
