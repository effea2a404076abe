package ir

import (
	"reflect"
	"slices"
)

// Inspect calls visit on n and, wherever that returns true, on the node's children in the order in
// which they first run. The extents of a declared array are among its Decl's children.
func Inspect(n Node, visit func(Node) bool) {
	if visit(n) {
		EachChild(n, func(child Node) { Inspect(child, visit) })
	}
}

// EachChild calls visit on the direct children of n.
func EachChild(n Node, visit func(Node)) {
	exprs := func(list ...Expr) {
		for _, e := range list {
			if e != nil {
				visit(e)
			}
		}
	}
	stmts := func(list []Stmt) {
		for _, s := range list {
			visit(s)
		}
	}
	switch n := n.(type) {
	case *Index:
		exprs(n.Base, n.Index)
	case *Member:
		exprs(n.X)
	case *Swizzle:
		exprs(n.X)
	case *Address:
		exprs(n.X)
	case *Unary:
		exprs(n.X)
	case *Binary:
		exprs(n.X, n.Y)
	case *Select:
		exprs(n.Cond, n.Then, n.Else)
	case *Cast:
		exprs(n.X)
	case *Assign:
		exprs(n.Value, n.Target)
	case *Call:
		exprs(n.Args...)
	case *Compose:
		exprs(n.Parts...)
	case *Block:
		stmts(n.Stmts)
	case *Decl:
		for t := n.Var.Type; t.IsIndexable(); t = t.Elem {
			exprs(t.Extent)
		}
		exprs(n.Init)
	case *Do:
		exprs(n.X)
	case *If:
		exprs(n.Cond)
		visit(n.Then)
		if n.Else != nil {
			visit(n.Else)
		}
	case *Loop:
		stmts(n.Init)
		if n.BodyFirst {
			visit(n.Body)
			exprs(n.Cond)
			return
		}
		exprs(n.Cond)
		visit(n.Body)
		exprs(n.Post)
	case *Switch:
		exprs(n.Tag)
		for _, c := range n.Cases {
			visit(c.Body)
		}
	case *Return:
		exprs(n.Value)
	case *Func:
		if n.Body != nil {
			visit(n.Body)
		}
	}
}

// Equal reports whether x and y are the same expression, wherever they stand.
func Equal(x, y Expr) bool {
	if x == nil || y == nil || x == y {
		return x == y
	}
	if !x.Type().Equal(y.Type()) || !sameHead(x, y) {
		return false
	}
	return slices.EqualFunc(operands(x), operands(y), Equal)
}

func operands(e Expr) []Expr {
	if compose, ok := e.(*Compose); ok {
		return compose.Parts // the gaps matter
	}
	var list []Expr
	EachChild(e, func(child Node) {
		if operand, ok := child.(Expr); ok {
			list = append(list, operand)
		}
	})
	return list
}

// sameHead compares two nodes apart from their types and operands.
func sameHead(x, y Expr) bool {
	switch x := x.(type) {
	case *Int:
		return is(y, func(y *Int) bool { return x.Value == y.Value })
	case *Float:
		return is(y, func(y *Float) bool { return floatText(x.Value, 64) == floatText(y.Value, 64) })
	case *String:
		return is(y, func(y *String) bool { return x.Value == y.Value })
	case *Ref:
		return IsRefTo(y, x.Var)
	case *Member:
		return is(y, func(y *Member) bool { return x.Field == y.Field })
	case *Swizzle:
		return is(y, func(y *Swizzle) bool { return slices.Equal(x.Lanes, y.Lanes) })
	case *Unary:
		return is(y, func(y *Unary) bool { return x.Op == y.Op })
	case *Binary:
		return is(y, func(y *Binary) bool { return x.Op == y.Op })
	case *Assign:
		return is(y, func(y *Assign) bool { return x.Op == y.Op && x.Postfix == y.Postfix })
	case *Call:
		return is(y, func(y *Call) bool { return x.Name == y.Name && x.Func == y.Func })
	case *Launch:
		return is(y, func(y *Launch) bool { return x.Query == y.Query && x.Dim == y.Dim })
	default:
		return reflect.TypeOf(x) == reflect.TypeOf(y)
	}
}

func is[T Expr](e Expr, match func(T) bool) bool {
	node, ok := e.(T)
	return ok && match(node)
}
