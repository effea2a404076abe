package cfront

import (
	"slices"

	"loopbook/internal/ir"
)

// A value is an expression with its type in the source language. The tree's type may be wider, as that of
// a comparison is.
type value struct {
	x        ir.Expr
	t        qtype
	category category
	declared qtype   // of the variable or field that it names
	constant ir.Expr // of a const variable

	// address is set for an object that x only gives the value of, such as c ? a : b.
	address func() ir.Expr
	// store is set for a bit-field. It replaces the old value by a changed one.
	store func(change func(old ir.Expr) ir.Expr, postfix bool) ir.Expr

	callee *callee // it is the name of a function, and has neither x nor t
	list   *list   // it is a list in braces, likewise
}

type category uint8

const (
	prvalue category = iota
	lvalue
	xvalue
)

var notValue = opaque(voidKind, "function or list")

func rvalue(x ir.Expr, t qtype) value { return value{x: x, t: t} }

func nothing() value { return rvalue(ir.Convert(ir.NewInt(0), ir.Void), voidType) }

func truthValue(holds bool) value {
	if holds {
		return rvalue(ir.NewInt(1), boolType)
	}
	return rvalue(ir.NewInt(0), boolType)
}

// declaredType returns what decltype gives.
func (v value) declaredType() qtype {
	switch {
	case v.declared.ctype != nil:
		return v.declared
	case v.category == prvalue:
		return v.t
	default:
		return referenceTo(v.t, v.category == xvalue)
	}
}

// resultValue returns the value of a call or a cast x whose type is t, which may be a reference.
func resultValue(x ir.Expr, t qtype) value {
	switch {
	case t.kind != referenceKind && t.kind != classKind:
		return rvalue(x, t.plain())
	case t.kind != referenceKind:
		return rvalue(x, t)
	case t.elem.kind == functionKind:
		return rvalue(x, pointerTo(t.elem))
	case t.rvalue:
		return value{x: dereferenced(x), t: t.elem, category: xvalue}
	default:
		return value{x: dereferenced(x), t: t.elem, category: lvalue}
	}
}

func (r *reader) variableValue(sym *symbol, at int) value {
	pos := r.pos(at)
	switch {
	case sym.alias != nil:
		v := *sym.alias
		v.x = ir.Placed(copied(v.x), pos)
		return v
	case sym.variable == nil:
		return value{x: ir.Placed(sym.constant, pos), t: sym.t.plain(), declared: sym.t}
	}
	v := value{x: &ir.Ref{Typed: ir.Typed{Pos: pos, T: sym.variable.Type}, Var: sym.variable}, t: sym.t, category: lvalue}
	if sym.t.kind == referenceKind {
		v = resultValue(v.x, referenceTo(sym.t.elem, false))
	}
	if v.declared = sym.t; sym.constant != nil {
		v.constant = ir.Placed(sym.constant, pos)
	}
	return v
}

func copied(x ir.Expr) ir.Expr { return ir.Rewriter{}.OnExpr(x) }

// load returns what v holds, with an array or a function as a pointer.
func (r *reader) load(v value, at int) ir.Expr {
	switch {
	case v.constant != nil:
		return v.constant
	case v.callee != nil:
		return r.functionAddress(r.onlyFunction(v.callee, qtype{}, at), at)
	case v.list != nil:
		r.fail(at, "a list in braces cannot stand here")
	case v.t.kind != arrayKind:
		r.require(v.t, at)
	}
	if v.x.Type().Kind == ir.ArrayKind {
		r.body.changed(v.x)
	}
	return ir.Decayed(v.x)
}

// loaded is load, with the type.
func (r *reader) loaded(v value, at int) value {
	if v.callee != nil {
		f := r.onlyFunction(v.callee, qtype{}, at)
		return rvalue(r.functionAddress(f, at), pointerTo(f.t))
	}
	return rvalue(r.load(v, at), v.t.decayed())
}

func isPlace(x ir.Expr) bool { return ir.Is[*ir.Ref](ir.Whole(x)) || ir.Is[*ir.Index](ir.Whole(x)) }

// addressOf returns a pointer to v, which is put in a temporary if it is no object.
func (r *reader) addressOf(v value) ir.Expr {
	if v.address != nil {
		return v.address()
	}
	if c, ok := r.constructions[v.x]; ok {
		return sequence(c.run(ir.AddressOf(ir.NewRef(c.object))), ir.AddressOf(ir.NewRef(c.object)))
	}
	if v.category != prvalue && isPlace(v.x) {
		r.body.changed(v.x)
		return addressOfPlace(v.x)
	}
	r.require(v.t, r.at)
	r.refuseTemporary(v.t, r.at)
	temporary := ir.Placed(ir.NewRef(r.temporary(v.t.low, r.at)), v.x.Position())
	if v.t.kind == arrayKind {
		var steps []ir.Expr
		for _, step := range r.initializeAt(temporary, v.t, v.x, r.at) {
			do, ok := step.(*ir.Do)
			if !ok {
				r.failWithHint(r.at, "Put it in a variable first.", "this temporary array is too long")
			}
			steps = append(steps, do.X)
		}
		return sequence(append(steps, ir.AddressOf(temporary))...)
	}
	return sequence(ir.NewAssign(ir.NoOp, temporary, v.x), ir.AddressOf(temporary))
}

func addressOfPlace(x ir.Expr) ir.Expr {
	if element, ok := x.(*ir.Index); ok && element.Base.Type().Kind == ir.PointerKind && isZero(element.Index) {
		if ref, named := element.Base.(*ir.Ref); !named || ref.Var.Reference {
			return element.Base
		}
	}
	return ir.AddressOf(x)
}

func isZero(x ir.Expr) bool { return ir.IsInt(x, 0) }

// materialized returns v as an object in memory.
func (r *reader) materialized(v value) value {
	return value{x: dereferenced(r.addressOf(v)), t: v.t, category: map[bool]category{false: xvalue, true: lvalue}[v.category == lvalue]}
}

// dereferenced returns *x as a subscript, in the plainest form.
func dereferenced(x ir.Expr) ir.Expr {
	switch x := undecayed(x).(type) {
	case *ir.Binary:
		if x.Op == ir.Add && x.T.Kind == ir.PointerKind {
			return ir.At(undecayed(x.X), x.Y)
		}
	case *ir.Address:
		return x.X
	}
	return ir.At(undecayed(x), ir.NewInt(0))
}

// undecayed returns the pointer x without the implicit conversions that keep what it points to.
func undecayed(x ir.Expr) ir.Expr {
	for {
		cast, ok := x.(*ir.Cast)
		if !ok || !cast.Implicit || cast.T.Kind != ir.PointerKind || !cast.X.Type().IsIndexable() || !cast.X.Type().Elem.Equal(cast.T.Elem) ||
			cast.X.Type().Kind != ir.ArrayKind && (cast.T.Volatile && !cast.X.Type().Volatile || cast.T.Elem.Size() < 0) {
			return x
		}
		x = cast.X
	}
}

// sequence returns the steps that are not nil, one after the other.
func sequence(steps ...ir.Expr) (all ir.Expr) {
	for _, step := range steps {
		if all == nil {
			all = step
		} else if step != nil {
			all = ir.NewBinary(ir.Comma, all, step)
		}
	}
	return all
}

// temporary returns a variable that is declared before the present statement.
func (r *reader) temporary(t *ir.Type, at int) *ir.Var {
	v := &ir.Var{Pos: r.pos(at), Name: "temporary", Type: t}
	r.temporaries[v], r.body.hoisted = true, append(r.body.hoisted, ir.Declare(v, nil))
	return v
}

// hoistedValue evaluates x before the present statement.
func (r *reader) hoistedValue(x ir.Expr, at int) ir.Expr {
	if r.conditional {
		r.failWithHint(at, "Put it in a variable first.", "this must not have side effects here")
	}
	v := &ir.Var{Pos: r.pos(at), Name: "temporary", Type: x.Type()}
	r.body.hoisted = append(r.body.hoisted, ir.Declare(v, x))
	return ir.Placed(ir.NewRef(v), v.Pos)
}

// withTemporaries returns the statements of read, after those that they hoisted.
func (r *reader) withTemporaries(read func() []ir.Stmt) []ir.Stmt {
	b := r.body
	outer := b.hoisted
	defer func() { b.hoisted = outer }()
	b.hoisted = nil
	stmts := read()
	if len(b.hoisted) == 0 {
		return stmts
	}
	used := map[*ir.Var]bool{}
	for _, s := range slices.Concat(b.hoisted, stmts) {
		for ref := range ir.All[*ir.Ref](s) {
			used[ref.Var] = true
		}
	}
	return append(slices.DeleteFunc(b.hoisted, func(s ir.Stmt) bool {
		decl, ok := s.(*ir.Decl)
		return ok && r.temporaries[decl.Var] && !used[decl.Var] && stmts != nil
	}), stmts...)
}
