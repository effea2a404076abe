package ir

import "slices"

// Callees returns the functions with bodies that n calls itself.
func Callees(n Node) (funcs []*Func) {
	for call := range All[*Call](n) {
		if call.Func != nil {
			funcs = append(funcs, call.Func)
		}
	}
	return funcs
}

// IsComputed reports whether a global's initial value takes code to run, as it may in C++.
func (d *Decl) IsComputed() bool {
	var computed func(Node) bool
	computed = func(n Node) (found bool) {
		switch n := n.(type) {
		case *Call:
			return n.Func != nil || !n.IsPure() || slices.ContainsFunc(n.Args, func(arg Expr) bool { return computed(arg) })
		case *Address:
			return false
		case *Ref, *Index, *Member:
			return n.(Expr).Type().Kind != ArrayKind
		}
		EachChild(n, func(child Node) { found = found || computed(child) })
		return found
	}
	return d.Init != nil && computed(d.Init)
}

// Needs returns the functions and the globals that roots use, directly or through a global's initial
// value. The globals are in the unit's order.
func Needs(unit *Unit, roots ...*Func) (funcs []*Func, globals []*Decl) {
	declarations := map[*Var]*Decl{}
	for _, global := range unit.Globals {
		declarations[global.Var] = global
	}
	roots = slices.Clone(roots)
	seen := map[any]bool{}
	var visit func(Node) bool
	enter := func(f *Func) {
		if f != nil && !seen[f] {
			seen[f] = true
			for _, param := range f.Params {
				Inspect(&Decl{Var: param}, visit)
			}
			Inspect(f.Body, visit)
		}
	}
	visit = func(n Node) bool {
		switch n := n.(type) {
		case *Call:
			enter(n.Func)
		case *Ref:
			if global := declarations[n.Var]; global != nil && !seen[global] {
				seen[global], roots = true, append(roots, Callees(global)...)
				Inspect(global, visit)
			}
		}
		return true
	}
	for _, root := range roots {
		enter(root)
	}
	return Reachable(roots...), slices.DeleteFunc(slices.Clone(unit.Globals), func(global *Decl) bool { return !seen[global] })
}
