package offload

import (
	"slices"

	"loopbook/internal/ir"
)

// nvcc and hipcc read the host's code as C++, which lacks two things that C programs use: parameters
// of variable length, and the conversion of a void * without a cast.

// PlainParams returns f's parameters with an untyped pointer for each array of variable length, and
// the declarations that give those arrays their names and types back, as the source spelled them if that is given.
func PlainParams(f *ir.Func, spelled map[*ir.Var]string) (params []*ir.Var, decls []*ir.Decl) {
	params = slices.Clone(f.Params)
	for i, param := range params {
		if t := param.Type; t.IsIndexable() && (t.Kind == ir.ArrayKind && t.Extent != nil || t.Elem.Kind == ir.ArrayKind && t.Elem.Size() < 0) {
			untyped := ir.PointerTo(ir.Void, ir.Private)
			untyped.ReadOnly = true
			params[i] = &ir.Var{Name: param.Name + "_data", Type: untyped, Param: true}
			array := &ir.Var{Pos: param.Pos, Name: param.Name, Type: ir.PointerTo(holding(t.Elem, spelled[param]), ir.Private)}
			same := &ir.Type{Kind: ir.OpaqueKind, Name: "__typeof__(" + param.Name + ")"} // to clang, no two [n] are alike
			decls = append(decls, &ir.Decl{Var: array, Init: ir.Coerce(&ir.Cast{Typed: ir.Typed{T: same}, X: ir.NewRef(params[i])}, array.Type)})
		}
	}
	return params, decls
}

// holding returns an array, or an element, with the name of a type for its elements.
func holding(t *ir.Type, name string) *ir.Type {
	if name == "" || t.Kind == ir.PointerKind {
		return t
	} else if t.Kind != ir.ArrayKind {
		return &ir.Type{Kind: ir.OpaqueKind, Name: name}
	}
	array := *t
	array.Elem = holding(t.Elem, name)
	return &array
}

// NeedsCast reports whether e is a conversion from void * that C implied.
func NeedsCast(e ir.Expr) bool {
	cast, ok := e.(*ir.Cast)
	return ok && cast.Implicit && cast.T.Kind == ir.PointerKind && cast.T.Elem != ir.Void && cast.X.Type().Elem == ir.Void
}

// forCPlusPlus returns f, and through it what it calls, as C++ accepts them.
func forCPlusPlus(f *ir.Func, done map[*ir.Func]*ir.Func) *ir.Func {
	if done[f] != nil {
		return done[f]
	}
	changed := *f
	done[f] = &changed
	params, decls := PlainParams(f, nil)
	body := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if call, ok := e.(*ir.Call); ok && call.Func != nil {
			return &ir.Call{Typed: call.Typed, Name: call.Name, Func: forCPlusPlus(call.Func, done), Args: call.Args}
		}
		if NeedsCast(e) {
			return &ir.Cast{Typed: ir.Typed{T: e.Type()}, X: e.(*ir.Cast).X}
		}
		return e
	}}.OnBlock(f.Body)
	for _, decl := range slices.Backward(decls) {
		param := f.Params[slices.IndexFunc(f.Params, func(v *ir.Var) bool { return v.Name == decl.Var.Name })]
		body = ir.Substitute(map[*ir.Var]ir.Expr{param: ir.NewRef(decl.Var)}).OnBlock(body)
		body.Stmts = slices.Insert(body.Stmts, 0, ir.Stmt(decl))
	}
	changed.Params, changed.Body = params, body
	return &changed
}
