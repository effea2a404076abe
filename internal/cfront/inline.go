package cfront

import (
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// C++ hides subscripts behind accessors. So that analyses see them, a method, an operator or a bundled
// function that is one expression is replaced by that expression, where doing so neither repeats, drops
// nor reorders an effect.

func (r *reader) mayInline(f *function) bool {
	_, noinline := f.Attribute("noinline")
	isOperator := len(f.key) > len("operator") && f.key[:len("operator")] == "operator"
	return !noinline && !f.Kernel && (f.Library || r.CPlusPlus && (f.isMember() || isOperator || f.result.kind == referenceKind))
}

// inlineForm returns the one expression that f's body amounts to, or nil.
func (r *reader) inlineForm(f *function) ir.Expr {
	if !r.mayInline(f) || f.host {
		return nil
	}
	stmts := f.Body.Stmts
	for len(stmts) == 1 && ir.Is[*ir.Block](stmts[0]) {
		stmts = stmts[0].(*ir.Block).Stmts
	}
	var form ir.Expr
	switch {
	case f.key == outline.Constructor:
		form = composedForm(f, stmts)
	case len(stmts) == 0 && f.result.kind == voidKind:
		form = nothing().x
	case len(stmts) != 1:
	case ir.Is[*ir.Return](stmts[0]):
		form = r.body.returned
	case f.result.kind != voidKind:
	case ir.Is[*ir.Barrier](stmts[0]):
		form = r.body.barrier
	case ir.Is[*ir.Do](stmts[0]):
		form = ir.Convert(stmts[0].(*ir.Do).X, ir.Void)
	}
	const mostNodes = 200 // keeps accessors of accessors from growing without bound
	nodes := 0
	if form == nil || ir.Contains(form, func(n ir.Node) bool {
		nodes++
		ref, ok := n.(*ir.Ref)
		return nodes > mostNodes || ok && ref.Var.Space == ir.Private && !slices.Contains(f.Params, ref.Var)
	}) {
		return nil
	}
	return form
}

// composedForm returns the object that a constructor makes, if it only gives each field a value.
func composedForm(f *function, stmts []ir.Stmt) ir.Expr {
	t, this := f.class.t.low, f.Params[0]
	whole := &ir.Compose{Typed: ir.Typed{Pos: f.Pos, T: t}, Parts: make([]ir.Expr, len(t.Fields))}
	for _, s := range stmts {
		do, _ := s.(*ir.Do)
		if do == nil || !ir.Is[*ir.Assign](do.X) {
			return nil
		}
		assign := do.X.(*ir.Assign)
		field, ok := assign.Target.(*ir.Member)
		if !ok || assign.Op != ir.NoOp || referenceIn(field.X) != this || whole.Parts[field.Field] != nil || ir.HasEffects(assign.Value) || ir.Uses(assign.Value, this) {
			return nil
		}
		whole.Parts[field.Field] = assign.Value
	}
	if f.class.isEmpty() {
		whole.Parts = nil
	} else if t.Union && len(stmts) != 1 || !t.Union && len(stmts) != len(t.Fields) {
		return nil
	}
	return whole
}

// referenceIn returns the reference that x is the object of, or nil.
func referenceIn(x ir.Node) *ir.Var {
	if element, ok := x.(*ir.Index); ok && isZero(element.Index) {
		if ref, ok := element.Base.(*ir.Ref); ok && ref.Var.Reference {
			return ref.Var
		}
	}
	return nil
}

// holder returns the variable or the reference that the object x is a part of, or nil.
func holder(x ir.Expr) *ir.Var {
	if v := referenceIn(x); v != nil {
		return v
	}
	switch x := x.(type) {
	case *ir.Ref:
		return x.Var
	case *ir.Member:
		return holder(x.X)
	case *ir.Swizzle:
		return holder(x.X)
	case *ir.Index:
		if x.Base.Type().Kind == ir.ArrayKind {
			return holder(x.Base)
		}
	}
	return nil
}

// A use says what an expression does with a parameter.
type use struct {
	count   int
	address bool // a reference is used as a pointer
	inPlace bool // it needs the parameter to be an object
}

type formFacts struct {
	uses map[*ir.Var]*use
	// inner effects happen before an operand is read; straight forms read no memory and take no branch.
	innerEffects, straight bool
}

func factsOf(f *function) formFacts {
	facts := formFacts{uses: map[*ir.Var]*use{}, straight: true}
	for _, param := range f.Params {
		facts.uses[param] = &use{}
	}
	root := f.inline
	for ir.Is[*ir.Cast](root) {
		root = root.(*ir.Cast).X
	}
	ir.Inspect(f.inline, func(n ir.Node) bool {
		var object ir.Expr
		switch n := n.(type) {
		case *ir.Assign:
			object, facts.innerEffects = n.Target, facts.innerEffects || n != root
		case *ir.Call:
			facts.innerEffects = facts.innerEffects || n != root && !n.IsPure()
		case *ir.Address:
			object = n.X
		case *ir.Select:
			facts.straight = false
		case *ir.Binary:
			facts.straight = facts.straight && n.Op != ir.And && n.Op != ir.Or
		case *ir.Index:
			facts.straight = false
		case *ir.Ref:
			if u := facts.uses[n.Var]; u != nil {
				u.count, u.address = u.count+1, u.address || n.Var.Reference
			} else {
				facts.straight = false
			}
		}
		if x, ok := n.(ir.Expr); ok && x.Type().Kind == ir.ArrayKind {
			object = x
		}
		if u := facts.uses[holder(object)]; u != nil {
			u.inPlace = true
		}
		if u := facts.uses[referenceIn(n)]; u != nil {
			u.count++
			return false
		}
		return true
	})
	return facts
}

// admits reports whether the argument v can take the place of param.
func (facts formFacts) admits(param *ir.Var, v value) bool {
	u := facts.uses[param]
	isObject := v.category != prvalue && isPlace(v.x)
	reads := ir.Contains(v.x, func(n ir.Node) bool { return ir.Is[*ir.Index](n) && referenceIn(n) == nil })
	switch {
	case u.inPlace && !param.Reference, (u.inPlace || u.address) && !isObject:
		return false
	case ir.HasEffects(v.x):
		return u.count == 1 && facts.straight && !facts.innerEffects
	case param.Reference && isObject:
		return !facts.innerEffects || holder(v.x) != nil && !reads
	default:
		return isNumber(v.x) || !facts.innerEffects && (u.count == 1 || !reads)
	}
}

// substituted returns f's expression for the arguments in list, or nil if they do not allow it.
func (r *reader) substituted(f *function, list []value, at int) ir.Expr {
	if f.inline == nil {
		return nil
	}
	facts, values := factsOf(f), map[*ir.Var]value{}
	for i, param := range f.Params[len(f.Params)-len(list):] {
		if values[param] = list[i]; !facts.admits(param, list[i]) || param.Type.Kind == ir.ArrayKind {
			return nil
		}
	}
	pos, used := r.pos(at), map[*ir.Var]bool{}
	argument := func(param *ir.Var) ir.Expr {
		if facts.uses[param].inPlace || facts.uses[param].address {
			r.body.changed(values[param].x)
		}
		if used[param] {
			return copied(values[param].x)
		}
		used[param] = true
		return values[param].x
	}
	return ir.Rewriter{From: func(original, x ir.Expr) ir.Expr {
		if param := referenceIn(original); facts.uses[param] != nil {
			return argument(param)
		}
		ref, ok := original.(*ir.Ref)
		switch {
		case !ok || facts.uses[ref.Var] == nil:
			return simplified(ir.Placed(x, pos))
		case !ref.Var.Reference || ref.T.Kind != ir.PointerKind:
			return argument(ref.Var)
		case facts.uses[ref.Var].address:
			return ir.Coerce(addressOfPlace(argument(ref.Var)), ref.T)
		default:
			return x // it is about to be replaced with its subscript
		}
	}}.OnExpr(f.inline)
}

// simplified tidies a node whose operands were just substituted.
func simplified(x ir.Expr) ir.Expr {
	switch x := x.(type) {
	case *ir.Index:
		if isZero(x.Index) && x.Base.Type().Kind == ir.PointerKind {
			return dereferenced(x.Base)
		}
		x.Base = undecayed(x.Base)
	case *ir.Member:
		if ir.Is[*ir.Compose](x.X) {
			return memberOf(x.X, x.Field)
		}
	case *ir.Swizzle:
		if ir.Is[*ir.Compose](x.X) {
			return selectLanes(x.X, x.Lanes)
		}
	case *ir.Address:
		return ir.Coerce(addressOfPlace(x.X), x.T)
	case *ir.Cast:
		if x.X.Type().Kind == ir.ArrayKind && x.Implicit {
			return ir.Coerce(x.X, x.T)
		}
	case *ir.Select:
		return asIdiom(x)
	}
	return x
}

func (r *reader) inlined(f *function, list []value, at int) (value, bool) {
	if f.key == outline.Constructor {
		return value{}, false
	}
	x := r.substituted(f, list, at)
	switch {
	case x == nil:
		return value{}, false
	case f.result.kind != referenceKind:
		return resultValue(explicit(x), f.result), true
	}
	v := value{x: x, t: f.result.elem, category: map[bool]category{false: lvalue, true: xvalue}[f.result.rvalue]}
	if !isPlace(x) {
		v.address = func() ir.Expr { return r.treeCall(f, list, at) }
	}
	return v, true
}

// explicit makes a conversion print, for when x leaves the context that implied it.
func explicit(x ir.Expr) ir.Expr {
	if cast, ok := x.(*ir.Cast); ok && cast.Implicit && cast.X.Type().Kind != ir.ArrayKind && cast.T.Kind != ir.PointerKind {
		return &ir.Cast{Typed: cast.Typed, X: cast.X}
	}
	return x
}
