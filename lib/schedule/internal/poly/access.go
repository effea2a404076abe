package poly

import (
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// foundAccess is an access whose subscripts are not yet translated. That waits for all accesses of
// its array, because a flattened one must be split in the same way everywhere.
type foundAccess struct {
	*Access
	stmt       *Stmt
	in         scope
	subscripts []ir.Expr
	uncertain  bool // it depends on data whether it happens
	partial    bool // it is to a field or a lane
}

// accessFinder walks one statement.
type accessFinder struct {
	x         *extractor
	stmt      *Stmt
	own       map[*ir.Var]bool // declared inside an opaque statement
	in        scope
	guarded   bool
	uncertain bool
	err       *diag.Error
}

func (x *extractor) findAccesses(stmt *Stmt, in scope) *diag.Error {
	opaque := stmt.Opaque != nil
	f := &accessFinder{x: x, stmt: stmt, own: map[*ir.Var]bool{}, in: in, guarded: opaque, uncertain: opaque}
	ir.Inspect(stmt.Body, func(n ir.Node) bool {
		if decl, ok := n.(*ir.Decl); ok {
			f.own[decl.Var] = true
			if decl.Var.Type.Size() < 0 {
				f.refuse(n, "%s has a size that is only known at run time", decl.Var.Name)
			}
		}
		e, ok := n.(ir.Expr)
		if ok {
			f.value(e)
		}
		return !ok
	})
	return f.err
}

func (f *accessFinder) refuse(at ir.Node, format string, args ...any) {
	if f.err == nil {
		f.err = f.x.Errorf(at.Position(), format, args...)
	}
}

// value records what evaluating e accesses.
func (f *accessFinder) value(e ir.Expr) {
	if e.Type().IsIndexable() {
		f.refuse(e, "the address %s is used as a value, so what it reaches cannot be followed", ir.Text(e))
		return
	}
	switch e := e.(type) {
	case *ir.Ref, *ir.Index, *ir.Member, *ir.Swizzle:
		f.place(e, false)
	case *ir.Assign:
		f.value(e.Value)
		if e.Op != ir.NoOp {
			f.place(e.Target, false)
		}
		f.place(e.Target, true)
	case *ir.Select:
		f.value(e.Cond)
		f.under(e.Cond, true, e.Then)
		f.under(e.Cond, false, e.Else)
	case *ir.Binary:
		if f.value(e.X); e.Op == ir.And || e.Op == ir.Or {
			f.under(e.X, e.Op == ir.And, e.Y)
		} else {
			f.value(e.Y)
		}
	default:
		ir.EachChild(e, func(operand ir.Node) { f.value(operand.(ir.Expr)) })
	}
}

// under records what e accesses, given that it is evaluated when cond has the truth value when.
func (f *accessFinder) under(cond ir.Expr, when bool, e ir.Expr) {
	inner := *f
	inner.guarded = true
	t := f.x.translator(f.in)
	if constraint, ok := t.condition(cond); !ok || len(t.required) > 0 {
		inner.uncertain = true
	} else if when {
		inner.in = f.in.where(constraint)
	} else {
		inner.in = f.in.where("not " + constraint)
	}
	inner.value(e)
	f.err = inner.err
}

// place records a read or a write of an object.
func (f *accessFinder) place(place ir.Expr, write bool) {
	whole, partial := f.enclosingElement(place)
	if !is[*ir.Ref](whole) && !is[*ir.Index](whole) { // a field of a temporary
		f.value(whole)
		return
	}
	v, subscripts := Locate(whole)
	switch {
	case v == nil:
		f.refuse(place, "%s is reached through a pointer that is loaded or cast, which may point anywhere", ir.Text(place))
		return
	case ir.IsVolatile(whole):
		f.refuse(place, "%s is volatile", ir.Text(place))
	}
	for _, subscript := range subscripts {
		f.value(subscript)
	}
	if f.own[v] || f.in.counter(v) != nil || len(subscripts) == 0 && !f.x.changed[v] {
		return
	}
	access := &Access{Array: f.x.array(v), Place: place, Write: write, Conditional: f.guarded}
	f.stmt.Accesses = append(f.stmt.Accesses, access)
	f.x.found = append(f.x.found, &foundAccess{access, f.stmt, f.in, subscripts, f.uncertain, partial})
}

// enclosingElement returns the struct or vector that place is a part of, or place itself.
func (f *accessFinder) enclosingElement(place ir.Expr) (whole ir.Expr, partial bool) {
	switch e := place.(type) {
	case *ir.Member:
		whole, _ = f.enclosingElement(e.X)
		return whole, true
	case *ir.Swizzle:
		whole, _ = f.enclosingElement(e.X)
		return whole, true
	case *ir.Index:
		if e.Base.Type().Kind == ir.ArrayKind {
			if whole, partial = f.enclosingElement(e.Base); partial {
				f.value(e.Index)
				return whole, true
			}
		}
	}
	return place, false
}

// Locate returns the variable that holds an object and the object's subscripts in it, seeing through
// pointer arithmetic. The variable is nil if the address comes from memory or from a cast.
func Locate(object ir.Expr) (*ir.Var, []ir.Expr) {
	switch e := object.(type) {
	case *ir.Ref:
		return e.Var, nil
	case *ir.Index:
		return locateOffset(e.Base, e.Index)
	}
	return nil, nil
}

// locateOffset is Locate for base[offset].
func locateOffset(base, offset ir.Expr) (*ir.Var, []ir.Expr) {
	if is[*ir.Ref](base) || base.Type().Kind == ir.ArrayKind {
		v, subscripts := Locate(base)
		return v, append(subscripts, offset)
	}
	sum := func(op ir.Op, step ir.Expr) ir.Expr {
		return ir.NewBinary(op, ir.Coerce(offset, ir.Int64), ir.Coerce(step, ir.Int64))
	}
	switch e := base.(type) {
	case *ir.Cast:
		if from := e.X.Type(); from.IsIndexable() && from.Elem.Equal(e.T.Elem) && (from.Elem.Size() >= 0 || from.Elem == e.T.Elem) {
			return locateOffset(e.X, offset)
		}
	case *ir.Binary:
		if e.Op == ir.Add || e.Op == ir.Sub {
			return locateOffset(e.X, sum(e.Op, e.Y))
		}
	case *ir.Address:
		if element, ok := e.X.(*ir.Index); ok {
			return locateOffset(element.Base, sum(ir.Add, element.Index))
		}
	}
	return nil, nil
}

func (x *extractor) array(v *ir.Var) *Array {
	if i := slices.IndexFunc(x.Arrays, func(a *Array) bool { return a.Var == v }); i >= 0 {
		return x.Arrays[i]
	}
	return x.addArray(v, x.declared[v])
}

func (s *Scop) addArray(v *ir.Var, private int) *Array {
	name := identifier(v.Name, func(name string) bool {
		return slices.ContainsFunc(s.Arrays, func(a *Array) bool { return a.Name == name })
	})
	array := &Array{Name: name, Var: v, Private: private}
	s.Arrays = append(s.Arrays, array)
	return array
}

// checkAliasing refuses a pointer that the function itself aimed, if it could reach something else
// that the region uses.
func (x *extractor) checkAliasing() *diag.Error {
	written := map[*ir.Var]bool{}
	for _, access := range x.found {
		written[access.Array.Var] = written[access.Array.Var] || access.Write
	}
	reachable := map[*ir.Var]bool{}
	for _, s := range x.Source {
		ir.Inspect(s, func(n ir.Node) bool {
			if ref, ok := n.(*ir.Ref); ok {
				if _, seen := reachable[ref.Var]; !seen {
					_, accessed := written[ref.Var]
					reachable[ref.Var] = ref.T.IsIndexable() && accessed || !ref.T.IsIndexable() && escapes(x.Func, ref.Var)
				}
			}
			return true
		})
	}
	for _, access := range x.found {
		pointer := access.Array.Var
		if !x.isAimedLocally(pointer) {
			continue
		}
		var clash *ir.Var
		for other, exposed := range reachable {
			if exposed && other != pointer && (written[other] || written[pointer]) && (clash == nil || other.Name < clash.Name) {
				clash = other
			}
		}
		if clash != nil {
			return x.Errorf(access.Place.Position(), "%s is set inside %s, and may point into %s", pointer.Name, x.Func.Name, clash.Name).
				WithHint("Declare it restrict if it does not, or move the loops into a function that takes it as a parameter.")
		}
	}
	return nil
}

// isAimedLocally reports whether v is a pointer that the function sets, other than to fresh memory.
func (x *extractor) isAimedLocally(v *ir.Var) bool {
	if !v.Type.IsIndexable() || v.Type.Kind == ir.ArrayKind && !v.Param {
		return false
	}
	return ir.Contains(x.Func.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Decl:
			return n.Var == v && n.Init != nil && !v.Restrict && !IsAllocation(n.Init)
		case *ir.Assign:
			return ir.IsRefTo(n.Target, v) && n.Op == ir.NoOp && !IsAllocation(n.Value)
		case *ir.Address:
			return ir.IsRefTo(n.X, v)
		}
		return false
	})
}

// IsAllocation reports whether e is a call of malloc or its like.
func IsAllocation(e ir.Expr) bool {
	if cast, ok := e.(*ir.Cast); ok {
		return IsAllocation(cast.X)
	}
	call, ok := e.(*ir.Call)
	return ok && call.Func == nil && slices.Contains([]string{"malloc", "calloc", "aligned_alloc"}, call.Name)
}
