package guard

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/plain"
)

// object is memory that the model takes to be apart from every other object.
type object struct {
	name    string
	v       *ir.Var // that holds it or points to it
	origin  origin
	written bool

	array *poly.Array // if it is reached by subscripts
	place ir.Expr     // otherwise
	// first and end are the addresses of its first byte and of the one after its last.
	first, end ir.Expr
}

// origin is what the declarations say about where an object lies.
type origin int

const (
	anywhere   origin = iota
	passed            // a parameter points to it
	restricted        // a restrict parameter does
	fresh             // the function allocated it
	static            // it is a global or a static variable
	automatic         // it is a local variable
)

// mayOverlap reports whether one of two objects is written, and C lets them share memory.
func mayOverlap(a, b *object) bool {
	x, y := min(a.origin, b.origin), max(a.origin, b.origin)
	switch {
	case a == b || !a.written && !b.written:
		return false
	case x == anywhere || a.v == b.v:
		return true
	}
	return x == passed && (y == passed || y == static)
}

// originOf returns where an object lies that v holds, or else that it points to.
func (t *tester) originOf(v *ir.Var, holds bool) origin {
	if binding := t.scop.Form.Binding(v); binding != nil && binding.Within != nil {
		return t.originOf(binding.Within, binding.Within.Type.Kind == ir.ArrayKind && !binding.Within.Param)
	}
	switch {
	case holds && v.Space == ir.Private:
		return automatic
	case holds:
		return static
	case v.Space != ir.Private && !v.Param || t.scop.Form.Binding(v) != nil:
		return anywhere
	}
	aimed := ir.Contains(t.scop.Func.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Decl:
			return n.Var == v && n.Init != nil && !poly.IsAllocation(n.Init)
		case *ir.Assign:
			return ir.IsRefTo(n.Target, v) && n.Op == ir.NoOp && !poly.IsAllocation(n.Value)
		case *ir.Address:
			return ir.IsRefTo(n.X, v)
		}
		return false
	})
	switch {
	case aimed:
		return anywhere
	case !v.Param:
		return fresh
	case v.Restrict:
		return restricted
	}
	return passed
}

// objects returns all that the statements read or write and that a pointer could reach.
func (t *tester) objects() []*object {
	var objects []*object
	whole := ir.NewBlock(append(t.source().Stmts, t.scop.Form.Epilogue...)...)
	changed := plain.Changed(whole)
	for _, array := range t.scop.Arrays {
		v, accesses := array.Var, t.accesses(array)
		if len(accesses) == 0 || array.Private > 0 || !v.Type.IsIndexable() && !array.Jagged {
			continue
		}
		o := &object{name: v.Name, v: v, array: array, written: slices.ContainsFunc(accesses, func(a access) bool { return a.Write })}
		if !array.Jagged {
			o.origin = t.originOf(v, v.Type.Kind == ir.ArrayKind && !v.Param)
		}
		if o.origin != static || !v.Const {
			objects = append(objects, o)
		}
	}
	add := func(place ir.Expr, written bool) {
		o := &object{name: ir.Root(place).Name, v: ir.Root(place), place: place, written: written}
		if named := ir.Holder(place); named != nil {
			if o.origin = t.originOf(named, true); named.Const || !t.isReachable(named) {
				return
			}
		} else if element, ok := place.(*ir.Index); ok && ir.Is[*ir.Ref](element.Base) {
			o.origin = t.originOf(o.v, false)
		}
		if !slices.ContainsFunc(objects, func(known *object) bool { return ir.Equal(known.place, place) }) {
			objects = append(objects, o)
		}
	}
	for _, place := range t.scop.Form.Swapped {
		add(t.enclosing(place), true)
	}
	var visit func(n ir.Node) bool
	visit = func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		if !ok {
			return true
		}
		if binding := t.scop.Form.Binding(ref.Var); binding == nil && (ref.T.Kind != ir.ArrayKind || ref.Var.Param) {
			add(ref, changed[ref.Var])
		} else if binding != nil {
			if binding.Loaded {
				add(t.enclosing(binding.Value), false)
			}
			inspectOperands(binding.Value, binding.Loaded || binding.Var.Type.IsIndexable() && binding.Within == nil, visit)
		}
		return false
	}
	ir.Inspect(whole, visit)
	return objects
}

// inspectOperands visits e. If it is a place or the address of one, that leaves out the variable that holds it.
func inspectOperands(e ir.Expr, isPlace bool, visit func(ir.Node) bool) {
	switch e := e.(type) {
	case *ir.Ref:
		if isPlace {
			return
		}
	case *ir.Member:
		inspectOperands(e.X, isPlace, visit)
		return
	case *ir.Address:
		inspectOperands(e.X, isPlace, visit)
		return
	case *ir.Cast:
		inspectOperands(e.X, isPlace, visit)
		return
	}
	ir.Inspect(e, visit)
}

// isReachable reports whether a pointer may point to the variable v, or into it.
func (t *tester) isReachable(v *ir.Var) bool {
	return plain.Escapes(t.scop.Func, v) || v.Type.Kind == ir.ArrayKind && !v.Param || v.Type.Kind == ir.StructKind && ir.Contains(t.scop.Func.Body, func(member *ir.Member) bool {
		return member.T.Kind == ir.ArrayKind && ir.Holder(member) == v
	})
}

// enclosing returns the whole struct that a field lies in, so that one test serves all its fields.
// It returns the field if the region reaches other parts of that struct in other ways.
func (t *tester) enclosing(place ir.Expr) ir.Expr {
	whole := place
	for ir.Is[*ir.Member](whole) {
		whole = whole.(*ir.Member).X
	}
	root := ir.Root(whole)
	if slices.ContainsFunc(t.scop.Form.Bindings, func(b *plain.Binding) bool {
		return !b.Loaded && b.Within == nil && ir.Root(b.Value) == root && b.Var.Type.IsIndexable()
	}) {
		return place
	}
	return whole
}

// access is an access with its statement.
type access struct {
	*poly.Access
	stmt *poly.Stmt
}

func (t *tester) accesses(array *poly.Array) []access {
	var found []access
	for _, stmt := range t.stmts {
		for _, a := range stmt.Accesses {
			if a.Array == array {
				found = append(found, access{a, stmt})
			} else if a.Array.Home == array {
				found = append(found, access{t.scop.AtHome(a), stmt})
			}
		}
	}
	return found
}

// doubtful returns the objects that may overlap another, or whose rows may overlap each other.
func (t *tester) doubtful() []*object {
	all := t.objects()
	return slices.DeleteFunc(slices.Clone(all), func(a *object) bool {
		return (!a.isJagged() || !a.written) && !slices.ContainsFunc(all, func(b *object) bool { return mayOverlap(a, b) })
	})
}

func (o *object) isJagged() bool { return o.array != nil && o.array.Jagged }

// memoryTest returns the block that sets safe, or nil if nothing needs a test.
func (t *tester) memoryTest() (*ir.Block, error) {
	overlap, err := t.overlapTest()
	sizes := &ir.Block{}
	for _, same := range t.scop.Form.SameSizes {
		if t.first <= same.Origin && same.Origin <= t.last {
			sizes.Stmts, sizes.Apart = append(sizes.Stmts, same.Test(ir.NewRef(t.safe))), append(sizes.Apart, same.Rows())
		}
	}
	for _, bound := range t.scop.Bounds {
		if t.first <= bound.Origin && bound.Origin <= t.last {
			holds, ok := t.alwaysHolds(bound)
			if !ok {
				return nil, t.scop.Errorf(bound.Body.Position(), "this assert cannot be tested before the loops")
			}
			sizes.Stmts = append(sizes.Stmts, ir.Set(ir.NewRef(t.safe), allOf(ir.NewRef(t.safe), holds)))
		}
	}
	if sizes.Stmts == nil {
		return overlap, err
	} else if overlap != nil {
		sizes.Stmts, sizes.Apart = append(sizes.Stmts, &ir.If{Cond: ir.NewRef(t.safe), Then: ir.NewBlock(overlap.Stmts...)}), overlap.Apart
	}
	return sizes, err
}

// overlapTest is memoryTest for overlap alone.
func (t *tester) overlapTest() (*ir.Block, error) {
	objects := t.doubtful()
	if len(objects) == 0 {
		return nil, nil //nolint:nilnil // no test is no error
	}
	block := &ir.Block{}
	for _, o := range objects {
		if block.Apart = append(block.Apart, o.v); o.array == nil {
			o.first = t.declare(o.name+"_at", addressOf(o.place))
			o.end = ir.NewBinary(ir.Add, o.first, unsigned(ir.NewInt(sizeOfPlace(o.place))))
		} else if !o.isJagged() {
			t.measure(o)
		}
	}
	if err := t.inspect(); err != nil {
		return nil, err
	}
	tests := t.required
	if slices.ContainsFunc(objects, (*object).isJagged) {
		tests = append(tests, t.sortedApart(objects))
		objects = nil
	}
	for i, a := range objects {
		for _, b := range objects[:i] {
			if mayOverlap(a, b) {
				tests = append(tests, ir.NewBinary(ir.Or, ir.NewBinary(ir.Le, b.end, a.first), ir.NewBinary(ir.Le, a.end, b.first)))
			}
		}
	}
	block.Stmts = t.code
	for i, test := range tests {
		block.Stmts = append(block.Stmts, &ir.Do{X: ir.NewAssign([]ir.Op{ir.NoOp, ir.BitAnd}[min(i, 1)], ir.NewRef(t.safe), test)})
	}
	return block, nil
}

func (t *tester) declare(name string, value ir.Expr) ir.Expr {
	v := &ir.Var{Name: name, Type: value.Type()}
	t.code = append(t.code, ir.Declare(v, value))
	return ir.NewRef(v)
}
