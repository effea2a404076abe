package plain

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
)

// The binder copies a region from the top down. It writes out each declaration that only names an index or
// an address. A field, a loaded pointer or a loaded bound whose address does not change, and which the region
// does not assign by name, becomes a binding. Only the extractor knows at which sizes the source evaluates
// one, so a binding says what could trap, and the extractor decides when it may be loaded.

// Binding is a new variable for something that a region does not change.
type Binding struct {
	Var   *ir.Var
	Value ir.Expr
	// Loaded says that Value is an object that the region could write through some pointer.
	Loaded bool
	// Flag says that Value is a condition, and so 0 or 1.
	Flag bool
	// Risk is the part of Value that may trap where the source does not evaluate it, or nil.
	Risk ir.Expr
	// Within, if not nil, says that Value points some way into the array of this variable.
	Within *ir.Var
	// Hoisted says that the plain form may use it where the source does not evaluate it.
	Hoisted bool
}

// Pointer returns p if the binding is a field of *p, and otherwise nil.
func (b *Binding) Pointer() ir.Expr {
	if element, ok := b.Risk.(*ir.Index); ok && element.T.Kind == ir.StructKind && ir.Is[*ir.Ref](element.Base) {
		if offset, constant := ir.ConstInt(element.Index); constant && offset == 0 {
			return element.Base
		}
	}
	return nil
}

// binder writes out the names of indices and addresses, and makes the bindings.
type binder struct {
	*Region
	changed map[*ir.Var]bool
	targets []ir.Expr // of the assignments
	self    *ir.Var   // the object of a method
	// hopeful takes every loop that does not depend on data to have a counter, as it may after the walk.
	hopeful bool
	steers  map[*ir.Var]bool
	origin  int
	loops   []*ir.Loop // the headers of those that are open
}

func newBinder(r *Region, f *ir.Func) *binder {
	b := &binder{Region: r, changed: Changed(r.Whole()), self: Self(f), steers: steering(r.Whole())}
	for assign := range ir.All[*ir.Assign](r.Whole()) {
		b.targets = append(b.targets, assign.Target)
	}
	return b
}

// use says where an expression stands.
type use struct {
	sure  bool // no branch, and no loop that depends on data, is around it
	index bool // its value decides a bound or an address
}

func (b *binder) whole(statement *ir.Block) *ir.Block { return b.block(statement, true) }

func (b *binder) block(block *ir.Block, sure bool) *ir.Block {
	result := &ir.Block{Pos: block.Pos}
	for stmts := block.Stmts; len(stmts) > 0; {
		s := b.stmt(stmts[0], sure)
		stmts = stmts[1:]
		if decl, ok := s.(*ir.Decl); ok && isAbbreviation(decl, ir.NewBlock(stmts...)) {
			stmts = replace(decl.Var, SpelledOut(decl.Init)).OnBlock(ir.NewBlock(stmts...)).Stmts
			b.noteTargets(decl)
			continue
		}
		result.Stmts = append(result.Stmts, s)
	}
	return result
}

// noteTargets adds the targets of assignments as they are once an abbreviation is written out.
func (b *binder) noteTargets(decl *ir.Decl) {
	for i, target := range b.targets {
		if ir.Root(target) == decl.Var {
			b.targets[i] = replace(decl.Var, decl.Init).OnExpr(target)
		}
	}
}

// isAbbreviation reports whether decl only names an index or an address, such as i*n + j or rows[i],
// that can be written out wherever it is used.
func isAbbreviation(decl *ir.Decl, after *ir.Block) bool {
	v, changed := decl.Var, Changed(after)
	if decl.Init == nil || v.Space != ir.Private || !isIndexOrAddress(v) || ir.HasEffects(decl.Init) || !isRepeatable(decl.Init) || !IsSmall(decl.Init) ||
		ir.Modifies(after, v) || slices.ContainsFunc(ir.Accesses(decl.Init), func(a ir.Access) bool { return a.Place.Type().Kind != ir.PointerKind }) {
		return false
	}
	sizesArray := ir.Contains(after, func(inner *ir.Decl) bool { return ir.Uses(&ir.Decl{Var: inner.Var}, v) })
	return !sizesArray && !ir.Contains(decl.Init, func(ref *ir.Ref) bool { return changed[ref.Var] || v.Type.IsInteger() && ref.T.IsFloat() })
}

func (b *binder) stmt(s ir.Stmt, sure bool) ir.Stmt {
	switch s := s.(type) {
	case *ir.Decl:
		if s.Init != nil {
			return &ir.Decl{Pos: s.Pos, Var: s.Var, Init: b.expr(s.Init, use{sure, isIndexOrAddress(s.Var)})}
		}
	case *ir.Do:
		return &ir.Do{Pos: s.Pos, X: b.expr(s.X, use{sure: sure})}
	case *ir.Block:
		return b.block(s, sure)
	case *ir.If:
		branch := *s
		branch.Cond = b.condition(s.Cond, use{sure: sure})
		return ir.WithBlocks(&branch, func(block *ir.Block) *ir.Block { return b.block(block, false) })
	case *ir.Switch:
		choice := *s
		choice.Tag = b.expr(s.Tag, use{sure: sure})
		return ir.WithBlocks(&choice, func(block *ir.Block) *ir.Block { return b.block(block, false) })
	case *ir.Loop:
		return b.loop(s, sure)
	}
	return s
}

func (b *binder) loop(s *ir.Loop, sure bool) *ir.Loop {
	loop := *s
	loop.Init = slices.Clone(s.Init)
	for i, init := range s.Init {
		loop.Init[i] = b.stmt(init, sure)
	}
	if s.Cond != nil {
		loop.Cond = b.expr(s.Cond, use{sure && (!s.BodyFirst || b.hopeful && !mayJump(s.Body)), true})
	}
	c, counted := loop.Counter()
	sure = sure && s.Cond != nil && !mayJump(s.Body) && len(ir.Accesses(loop.Cond)) == 0
	if counted && c.Stride != 0 {
		sure = sure && len(ir.Accesses(c.First)) == 0
	} else if sure = sure && b.hopeful; sure {
		b.Hopeful = true
	}
	if s.Post != nil {
		loop.Post = b.expr(s.Post, use{sure: sure})
	}
	header := loop
	header.Body = &ir.Block{}
	if !counted { // its body may change the counter
		header.Post = nil
	}
	b.loops = append(b.loops, &header)
	loop.Body = b.block(s.Body, sure)
	b.loops = b.loops[:len(b.loops)-1]
	return &loop
}

// condition is expr for what is only tested. A test that does not change, but is not on integers, becomes a flag.
func (b *binder) condition(e ir.Expr, at use) ir.Expr {
	e = b.expr(e, at)
	if e.Type().IsInteger() || e.Type().Kind == ir.VectorKind || !b.isInvariant(e) {
		return e
	}
	return b.expr(ir.NewBinary(ir.Ne, e, ir.NewInt(0)), at)
}

func (b *binder) expr(e ir.Expr, at use) ir.Expr {
	maybe := use{index: at.index}
	switch e := e.(type) {
	case *ir.Ref, *ir.Index, *ir.Member, *ir.Swizzle:
		return b.object(b.address(e, at), at, b.isWritten(e))
	case *ir.Address:
		return &ir.Address{Typed: e.Typed, X: b.address(e.X, at)}
	case *ir.Assign:
		assign := *e
		assign.Value, assign.Target = b.expr(e.Value, use{at.sure, b.steers[ir.VarOf(e.Target)]}), b.object(b.address(e.Target, at), at, true)
		return &assign
	case *ir.Select:
		return b.choice(&ir.Select{Typed: e.Typed, Cond: b.condition(e.Cond, at), Then: b.expr(e.Then, maybe), Else: b.expr(e.Else, maybe)})
	case *ir.Unary:
		if e.Op == ir.Not {
			return &ir.Unary{Typed: e.Typed, Op: e.Op, X: b.condition(e.X, at)}
		}
		return &ir.Unary{Typed: e.Typed, Op: e.Op, X: b.expr(e.X, at)}
	case *ir.Binary:
		if e.Op == ir.And || e.Op == ir.Or {
			return &ir.Binary{Typed: e.Typed, Op: e.Op, X: b.condition(e.X, at), Y: b.condition(e.Y, maybe)}
		}
		return b.operation(&ir.Binary{Typed: e.Typed, Op: e.Op, X: b.expr(e.X, at), Y: b.expr(e.Y, at)}, at)
	case *ir.Cast:
		if e.T.Kind == ir.BoolKind {
			return &ir.Cast{Typed: e.Typed, X: b.condition(e.X, at), Implicit: e.Implicit}
		}
		return b.conversion(&ir.Cast{Typed: e.Typed, X: b.expr(e.X, at), Implicit: e.Implicit})
	case *ir.Call:
		call := *e
		if call.Args = b.each(e.Args, use{at.sure, at.index || IsAssert(e)}); IsAssert(e) || IsRequirement(e) {
			call.Args[0] = b.condition(call.Args[0], at)
		}
		return &call
	case *ir.Compose:
		return &ir.Compose{Typed: e.Typed, Parts: b.each(e.Parts, at)}
	}
	return e
}

func (b *binder) each(list []ir.Expr, at use) []ir.Expr {
	list = slices.Clone(list)
	for i, e := range list {
		if e != nil {
			list[i] = b.expr(e, at)
		}
	}
	return list
}

func (b *binder) operation(e *ir.Binary, at use) ir.Expr {
	switch {
	case e.Op.IsComparison() && !e.X.Type().IsInteger() && e.T.IsInteger() && b.isInvariant(e):
		name := "holds"
		if subject := ir.Root(e.X); subject != nil {
			name = subject.Name + map[ir.Op]string{ir.Eq: "_eq", ir.Ne: "_ne", ir.Lt: "_lt", ir.Le: "_le", ir.Gt: "_gt", ir.Ge: "_ge"}[e.Op]
		}
		return b.Bind(name, Binding{Value: e, Flag: true})
	case mayTrap(e) && at.sure && at.index && b.isInvariant(e.X) && b.isInvariant(e.Y):
		return b.Bind("ratio", Binding{Value: e, Risk: e})
	}
	return e
}

func mayTrap(e *ir.Binary) bool {
	divisor, _ := ir.ConstInt(e.Y)
	return (e.Op == ir.Div || e.Op == ir.Rem) && e.T.IsInteger() && divisor <= 0
}

// IsInvariant reports whether e has one value while some variables change, and is safe to compute at any time.
func IsInvariant(e ir.Expr, changed map[*ir.Var]bool) bool {
	return !ir.Contains(e, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Ref:
			return changed[n.Var] || n.Var.Volatile
		case *ir.Binary:
			return mayTrap(n)
		case *ir.Call:
			return n.Func != nil || !n.IsPure()
		}
		return ir.Is[*ir.Index](n) || ir.Is[*ir.Assign](n)
	})
}

func (b *binder) isInvariant(e ir.Expr) bool { return IsInvariant(e, b.changed) }

// address treats what finding a place evaluates.
func (b *binder) address(place ir.Expr, at use) ir.Expr {
	switch place := place.(type) {
	case *ir.Ref:
		if place.Var.ThreadLocal && !place.T.IsNumber() && place.T.Kind != ir.PointerKind {
			return b.located(place, nil) // other threads would find their own copy
		}
		return place
	case *ir.Index:
		if object := Dereferenced(place); object != nil {
			return b.address(object, at)
		}
		return &ir.Index{Typed: place.Typed, Base: b.expr(place.Base, at), Index: b.expr(place.Index, use{at.sure, true})}
	case *ir.Member:
		return &ir.Member{Typed: place.Typed, X: b.address(place.X, at), Field: place.Field}
	case *ir.Swizzle:
		return &ir.Swizzle{Typed: place.Typed, X: b.address(place.X, at), Lanes: place.Lanes}
	}
	return b.expr(place, at)
}

// Dereferenced returns x for *&x, and otherwise nil.
func Dereferenced(e *ir.Index) ir.Expr {
	base := e.Base
	if cast, ok := base.(*ir.Cast); ok && cast.X.Type().Kind == ir.PointerKind && cast.X.Type().Elem.Equal(e.T) {
		base = cast.X
	}
	if offset, constant := ir.ConstInt(e.Index); constant && offset == 0 && ir.Is[*ir.Address](base) {
		return base.(*ir.Address).X
	}
	return nil
}

// object returns what stands for a place whose address has been treated.
func (b *binder) object(place ir.Expr, at use, written bool) ir.Expr {
	t := place.Type()
	if ir.IsVolatile(place) || !t.IsNumber() && !t.IsIndexable() {
		return place
	}
	if v := ir.VarOf(place); v != nil && !v.ThreadLocal {
		return place
	}
	risk, fixed := b.whereabouts(place)
	if !fixed && b.hopeful && at.sure && at.index {
		return cmp.Or(b.rowSize(place), place)
	}
	if t.IsIndexable() && liesInPrivate(place) && ir.Root(place) != b.self {
		risk = place // new code finds it by asking for an element
	}
	binding := Binding{Value: place, Loaded: true, Risk: risk}
	isElement, needed := ir.Is[*ir.Index](place), t.Kind == ir.PointerKind
	switch {
	case !fixed, isElement && (written || t.Kind == ir.ArrayKind), !at.sure && risk != nil && binding.Pointer() == nil && !needed:
		return place
	case written && t.IsNumber(), t.Kind == ir.ArrayKind:
		if inUnion(place) || IsBitField(place) {
			return place
		}
		return b.located(place, risk)
	case written, isElement && !needed && (!at.index || !t.IsInteger()):
		return place
	}
	return b.Bind(nameOf(place), binding)
}

// whereabouts reports whether a place has one address throughout the region, and returns the object
// behind a subscript that holds it, if there is one.
func (b *binder) whereabouts(place ir.Expr) (risk ir.Expr, fixed bool) {
	switch place := place.(type) {
	case *ir.Ref:
		return nil, !b.declares(place.Var)
	case *ir.Member:
		return b.whereabouts(place.X)
	case *ir.Index:
		if place.Base.Type().Kind == ir.ArrayKind && !ir.Is[*ir.Ref](place.Base) {
			_, fixed = b.whereabouts(place.Base)
		} else {
			fixed = b.isInvariant(place.Base)
		}
		return place, fixed && b.isInvariant(place.Index)
	}
	return nil, false
}

func (b *binder) declares(v *ir.Var) bool {
	return ir.Contains(b.Whole(), func(n ir.Node) bool { return ir.Is[*ir.Decl](n) && n.(*ir.Decl).Var == v })
}

// located binds a pointer to a place, and returns the place as reached through that.
func (b *binder) located(place, risk ir.Expr) ir.Expr {
	if place.Type().Kind == ir.ArrayKind {
		return b.Bind(nameOf(place), Binding{Value: ir.Decayed(place), Risk: risk})
	}
	return ir.At(b.Bind(nameOf(place), Binding{Value: ir.AddressOf(place), Risk: risk}), ir.NewInt(0))
}

// Bind returns the variable of a binding, which is added unless one has its value.
func (r *Region) Bind(name string, binding Binding) ir.Expr {
	at := binding.Value.Position()
	i := slices.IndexFunc(r.Bindings, func(known *Binding) bool { return ir.Equal(known.Value, binding.Value) })
	if i < 0 {
		binding.Var = &ir.Var{Pos: at, Name: name, Type: binding.Value.Type()}
		i, r.Bindings = len(r.Bindings), append(r.Bindings, &binding)
	}
	return ir.Placed(ir.NewRef(r.Bindings[i].Var), at)
}
