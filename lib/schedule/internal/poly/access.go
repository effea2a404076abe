package poly

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
)

// This file lists what a statement reads and writes, in the order of evaluation. Each place is traced
// through pointer arithmetic and tables of rows to one variable and its subscripts. Under ?: or &&, an
// affine condition narrows the instances that make the access, and any other makes it uncertain.

// foundAccess is an access whose subscripts are not yet translated. That waits for all accesses of
// its array, because a flattened one must be split in the same way everywhere.
type foundAccess struct {
	*Access
	stmt    *Stmt
	in      scope
	partial bool // it is to a field or a lane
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
	f := &accessFinder{x: x, stmt: stmt, own: map[*ir.Var]bool{}, in: in}
	var head ir.Expr // the last that an opaque statement is sure to evaluate
	switch s := stmt.Body.(type) {
	case *ir.If:
		head = s.Cond
	case *ir.Loop:
		if !s.BodyFirst {
			head = s.Cond
		}
	}
	f.uncertain = stmt.Opaque != nil && head == nil
	ir.Inspect(stmt.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Decl:
			if f.own[n.Var] = true; n.Var.Type.Size() < 0 || plain.ScratchCount(n) != nil {
				f.refuse(n, "%s has a size that is only known at run time", n.Var.Name)
			}
		case *ir.Loop:
			if n.Parallel || n.Vectorize {
				f.err = cmp.Or(f.err, stmt.Opaque)
			}
		case ir.Expr:
			f.guarded = f.uncertain
			f.value(n)
			f.uncertain = f.uncertain || n == head
			return false
		}
		return true
	})
	return f.err
}

// evaluates notes the bindings that a bound or an affine condition uses.
func (x *extractor) evaluates(e ir.Expr, in scope) *diag.Error {
	if len(x.Form.Bindings) == 0 {
		return nil
	}
	f := &accessFinder{x: x, stmt: &Stmt{}, in: in, own: x.changed}
	f.value(e)
	return f.err
}

func (f *accessFinder) refuse(at ir.Node, format string, args ...any) {
	if f.err == nil {
		f.err = f.x.Errorf(at.Position(), format, args...)
	}
}

// value records what evaluating e accesses.
func (f *accessFinder) value(e ir.Expr) {
	if plain.IsAssert(e) || plain.IsRequirement(e) {
		f.err = cmp.Or(f.err, f.x.unmovable(e))
		return
	}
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
	if !ir.Is[*ir.Ref](whole) && !ir.Is[*ir.Index](whole) { // a field of a temporary
		f.value(whole)
		return
	}
	at := locate(whole)
	v := at.root
	_, scratch := f.x.room[v]
	switch {
	case v == nil:
		f.refuse(place, "%s is reached through a pointer that is computed or cast, which may point anywhere", ir.Text(place))
		return
	case ir.IsVolatile(place):
		f.refuse(place, "%s is volatile", ir.Text(place))
	case len(at.subscripts) > 0 && (v.Type.Kind == ir.PointerKind || v.Param || at.links != nil) && (f.x.changed[v] || f.own[v]) && (!scratch || at.links != nil):
		f.refuse(place, "%s changes inside the loop, so what it points to cannot be followed", v.Name)
	}
	if binding := f.x.Form.Binding(v); binding != nil {
		f.err = cmp.Or(f.err, f.x.load(binding, f.in, !f.uncertain, place))
	}
	for _, subscript := range at.subscripts {
		f.value(subscript)
	}
	if f.own[v] || f.in.counter(v) != nil || len(at.subscripts) == 0 && !f.x.changed[v] {
		return
	}
	access := &Access{
		Array: f.x.array(v, at.links), Place: place, Write: write, Conditional: f.guarded,
		Indices: at.subscripts, certain: !f.uncertain,
	}
	if base, fields := fieldsOf(place); base == whole && partial && place.Type().IsNumber() {
		access.field = fmt.Sprint(fields)
	}
	f.stmt.Accesses = append(f.stmt.Accesses, access)
	f.x.found = append(f.x.found, &foundAccess{access, f.stmt, f.in, partial})
}

// fieldsOf returns the struct that place is a field of, through any depth, and the fields that lead there.
func fieldsOf(place ir.Expr) (ir.Expr, []int) {
	member, ok := place.(*ir.Member)
	if !ok || member.X.Type().Union || plain.IsBitField(place) {
		return place, nil
	}
	base, fields := fieldsOf(member.X)
	return base, append(fields, member.Field)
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
// pointer arithmetic and tables of rows. The variable is nil if the address comes from a cast or a choice.
func Locate(object ir.Expr) (*ir.Var, []ir.Expr) {
	at := locate(object)
	return at.root, at.subscripts
}

type location struct {
	root       *ir.Var
	subscripts []ir.Expr
	links      [][]int // as in an Array
}

func locate(object ir.Expr) location {
	switch e := object.(type) {
	case *ir.Ref:
		return location{root: e.Var}
	case *ir.Index:
		if at := locateOffset(e.Base, e.Index); at.links == nil || len(at.subscripts) == len(at.links)+1 {
			return at
		}
	}
	return location{}
}

// locateOffset is locate for base[offset].
func locateOffset(base, offset ir.Expr) location {
	if ir.Is[*ir.Ref](base) || base.Type().Kind == ir.ArrayKind {
		at := locate(base)
		at.subscripts = append(at.subscripts, offset)
		return at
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
	case *ir.Index, *ir.Member:
		entry, fields := fieldsOf(base)
		if at := locate(entry); len(at.subscripts) == len(at.links)+1 && !ir.IsVolatile(base) {
			return location{at.root, append(at.subscripts, offset), append(at.links, fields)}
		}
	}
	return location{}
}

func (x *extractor) array(v *ir.Var, links [][]int) *Array {
	if i := slices.IndexFunc(x.Arrays, func(a *Array) bool { return a.Var == v && slices.EqualFunc(a.links, links, slices.Equal) }); i >= 0 {
		return x.Arrays[i]
	}
	array := x.addArray(v, x.declared[v])
	array.Jagged, array.links = links != nil, links
	return array
}

func (s *Scop) addArray(v *ir.Var, private int) *Array {
	name := identifier(v.Name, func(name string) bool {
		return slices.ContainsFunc(s.Arrays, func(a *Array) bool { return a.Name == name })
	})
	array := &Array{Name: name, Var: v, Private: private}
	s.Arrays = append(s.Arrays, array)
	return array
}

// checkRows refuses a jagged array unless a test before the loops can find all the rows that they use.
func (x *extractor) checkRows() *diag.Error {
	for _, access := range x.found {
		array := access.Array
		if !array.Jagged {
			continue
		}
		sure := x.Set("")
		for _, other := range x.found {
			if other.Array.Var == array.Var && !other.Array.Jagged && other.Write {
				return x.Errorf(other.Place.Position(), "this changes %s, which holds the rows of %s", array.Var.Name, ir.Text(access.Place))
			}
			if other.Array == array && other.certain && other.Bounded {
				sure = sure.Union(x.RowsOf(other.Access, array.Depth()))
			}
		}
		if !access.Bounded || !x.RowsOf(access.Access, array.Depth()).IsSubset(sure) {
			return x.Errorf(access.Place.Position(), "it depends on data which rows and elements %s reaches, so they cannot be tested for overlap", ir.Text(access.Place))
		}
	}
	return nil
}

// RowsOf returns the values of the first count subscripts of an access to a jagged array.
func (s *Scop) RowsOf(access *Access, count int) isl.Set {
	all := Names(Fresh("e", access.Array.Depth()+1))
	return access.Relation.Range().Apply(s.Map("%s -> %s", Tuple(access.Array.Name, all), Tuple("row", all[:count])))
}

// IsAllocation reports whether e is a call of malloc or its like.
func IsAllocation(e ir.Expr) bool {
	if cast, ok := e.(*ir.Cast); ok {
		return IsAllocation(cast.X)
	}
	call, ok := e.(*ir.Call)
	return ok && call.Func == nil && slices.Contains([]string{"malloc", "calloc", "aligned_alloc"}, call.Name)
}
