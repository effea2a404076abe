package cfront

import (
	"cmp"
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// The tree has no constructors. One becomes a function that takes the object's address, and an expression
// that makes an object becomes (construct(&temporary), temporary). That expression is remembered as a
// construction, so that a variable or a field which it initializes can be made in place, as C++17 demands.
// A constructor that only sets fields becomes a plain value. The members that a compiler writes are made
// when they are first needed, and a class that needs none is copied as bytes.

// special has the members that the compiler writes for a class.
type special struct {
	implicit map[string]*function
	facts    map[string]bool
}

// A construction is an expression that makes an object in a temporary, and can make it elsewhere instead.
type construction struct {
	object *ir.Var
	run    func(address ir.Expr) ir.Expr
}

// constructInPlace returns what makes the object x at place, or nil if x is only to be copied there.
func (r *reader) constructInPlace(x, place ir.Expr) ir.Expr {
	if c, ok := r.constructions[x]; ok {
		return c.run(addressOfPlace(place))
	}
	return nil
}

func (r *reader) methods(c *class, name string) []*function {
	if sym := r.own(c.scope, name); sym != nil {
		return slices.DeleteFunc(slices.Clone(sym.functions), func(f *function) bool {
			if f.generic == nil {
				r.findBody(f)
			}
			return f.defaulted
		})
	}
	return nil
}

func (r *reader) constructors(c *class, at int) *callee {
	all := &callee{text: c.tag, at: at, functions: r.methods(c, outline.Constructor)}
	if sym := c.scope.symbols[outline.Constructor]; sym != nil {
		all.err = sym.err
	}
	return all
}

// anyPart reports whether own holds for c or for a class within it. The answer is kept under fact.
func (r *reader) anyPart(c *class, fact string, own func(*class) bool) bool {
	if !r.CPlusPlus {
		return false
	}
	r.complete(c, r.at)
	holds, known := c.facts[fact]
	if !known {
		holds = own(c) || !c.t.low.Union && slices.ContainsFunc(c.fields, func(f *field) bool {
			return f.innermost().kind == classKind && r.anyPart(f.innermost().class, fact, own)
		})
		if c.facts == nil {
			c.facts = map[string]bool{}
		}
		c.facts[fact] = holds
	}
	return holds
}

// needsConstruction reports whether an object of c without an initializer is given any value.
func (r *reader) needsConstruction(c *class) bool {
	return r.anyPart(c, "construction", func(c *class) bool {
		all := r.constructors(c, r.at)
		best, _ := r.resolve(all, nil)
		return best != nil || all.err != nil || slices.ContainsFunc(c.fields, func(f *field) bool { return f.initAt != 0 })
	})
}

// copier returns c's own copy or move constructor or assignment, or nil.
func (r *reader) copier(c *class, name string) *function {
	for _, f := range r.methods(c, name) {
		if f.generic == nil && len(f.params) > 0 && f.params[0].referent().class == c && (len(f.params) == 1 || f.params[1].defaultAt != 0) {
			return f
		}
	}
	return nil
}

func (r *reader) needsCopying(c *class, name string) bool {
	return r.anyPart(c, name, func(c *class) bool { return r.copier(c, name) != nil })
}

func (r *reader) isAggregate(c *class) bool {
	if !r.CPlusPlus {
		return true
	}
	for _, p := range c.members {
		if r.At(p.Rest) == "using" && r.At(p.End-3) == "::" {
			r.force(p) // it may inherit constructors
		}
	}
	all := r.constructors(c, r.at)
	return len(all.functions) == 0 && all.err == nil && c.inherits == nil
}

// construct returns the object of the class t that init makes.
func (r *reader) construct(t qtype, init initializer) ir.Expr {
	c, args, at := t.class, init.args, init.at
	r.require(t, at)
	if len(args) == 1 && args[0].list != nil && !init.parenthesized(r) {
		return r.braced(t, args[0].list)
	}
	if len(args) == 1 && r.distance(args[0].t, t) >= 0 {
		from := r.asBase(args[0], c, at)
		if args[0].t.class == c && from.category == prvalue || !r.needsCopying(c, outline.Constructor) {
			return from.x
		}
		if r.copier(c, outline.Constructor) == nil {
			return r.constructWith(r.implicitCopier(c, outline.Constructor, from, at), []value{from}, false, at)
		}
	}
	all := r.constructors(c, at)
	all.implicit = init.given && !init.direct
	best, why := r.resolve(all, args)
	switch {
	case best != nil:
		return r.constructWith(best.function, args, false, at)
	case all.err != nil:
		diag.Raise(all.err)
	case len(args) == 0 && r.needsConstruction(c):
		return r.constructWith(r.implicitConstructor(c, at), nil, init.given, at)
	case len(args) == 0:
		return &ir.Compose{Typed: ir.Typed{Pos: r.pos(at), T: t.low}}
	case !r.isAggregate(c) && c.inherits != nil:
		base := rvalue(r.construct(c.inherits.t, init), c.inherits.t)
		return r.aggregate(t, &list{at: at, items: []item{{value: base}}})
	case len(args) == 1 && args[0].list != nil:
		return r.braced(t, args[0].list)
	case len(args) == 1:
		if f, _ := r.conversionOperator(args[0], t, all.implicit); f != nil {
			return r.converted(r.callFunction(f, &args[0], nil, at), t, at)
		}
		r.fail(at, "a %s cannot be used as a %s", args[0].t, t.plain())
	}
	if why != nil && len(all.functions) == 1 {
		diag.Raise(why)
	}
	r.fail(at, "no one constructor of %s takes these %d arguments", t.plain(), len(args))
	return nil
}

func (init initializer) parenthesized(r *reader) bool { return init.direct && r.At(init.at) == "(" }

func (r *reader) constructWith(f *function, args []value, zeroFirst bool, at int) ir.Expr {
	t := f.class.t
	switch {
	case f.deleted:
		r.fail(at, "this constructor of %s is deleted", t)
	case f.host && !r.body.scanning && r.body.function != nil && !r.unevaluated:
		r.failWithHint(at, "It is a host function; mark it __device__ to call it from a kernel.", "%s cannot be used", f.Name)
	case r.unevaluated, f.host:
		return &ir.Call{Typed: ir.Typed{Pos: r.pos(at), T: t.low}, Name: f.Name, Opaque: true}
	}
	list := r.passed(f, args, at)
	r.prepare(f, at)
	if whole := r.substituted(f, list, at); whole != nil {
		return whole
	}
	object := r.temporary(t.low, at)
	call := r.treeCall(f, slices.Insert(list, 0, value{x: ir.NewRef(object), t: t, category: lvalue}), at)
	c := construction{object, func(address ir.Expr) ir.Expr {
		moved := *call
		if moved.Args = slices.Concat([]ir.Expr{ir.Coerce(address, call.Args[0].Type())}, call.Args[1:]); zeroFirst {
			return sequence(ir.NewAssign(ir.NoOp, dereferenced(copied(address)), &ir.Compose{Typed: ir.Typed{Pos: call.Pos, T: t.low}}), &moved)
		}
		return &moved
	}}
	x := ir.Placed(sequence(c.run(ir.AddressOf(ir.NewRef(object))), ir.NewRef(object)), call.Pos)
	r.constructions[x] = c
	return x
}

// implicitMember returns a method of c whose body is made by write.
func (r *reader) implicitMember(c *class, name, key string, at int, params []qtype, write func(f *function) []ir.Stmt) *function {
	if f := c.implicit[name]; f != nil {
		return f
	}
	f := r.synthesize(ir.Identifier(c.t.String())+"_"+name, voidType, at)
	f.key, f.class, f.home, f.scope, f.t = key, c, c.scope, newScope(c.scope), functionOf(voidType, params, false)
	for _, t := range params {
		f.params = append(f.params, &parameter{qtype: t, variable: &ir.Var{Pos: f.Pos, Name: "other", Type: t.low, Param: true, Reference: true}})
	}
	f.needed, f.started, f.implicit = false, false, func() *ir.Block { return &ir.Block{Pos: f.Pos, Stmts: write(f)} }
	if c.implicit == nil {
		c.implicit = map[string]*function{}
	}
	c.implicit[name] = f
	return f
}

func (r *reader) implicitConstructor(c *class, at int) *function {
	return r.implicitMember(c, "construct", outline.Constructor, at, nil, func(f *function) []ir.Stmt { return r.memberInitializers(f, 0) })
}

// implicitCopier returns the constructor or the assignment that copies or moves from, field by field.
func (r *reader) implicitCopier(c *class, key string, from value, at int) *function {
	name := map[bool]string{true: "copy", false: "assign"}[key == outline.Constructor]
	source := referenceTo(c.t.constant(), false)
	if from.category != lvalue && !from.t.isConst && r.movesImplicitly(c) {
		name, source = "move_"+name, referenceTo(c.t, true)
	}
	return r.implicitMember(c, name, key, at, []qtype{source}, func(f *function) (stmts []ir.Stmt) {
		other := func() value { return resultValue(ir.NewRef(f.params[0].variable), source) }
		for _, part := range c.fields {
			if part.index < 0 {
				continue
			}
			stmts = append(stmts, r.withTemporaries(func() []ir.Stmt {
				if part.kind == referenceKind {
					return []ir.Stmt{ir.Set(memberOf(r.self(at).x, part.index), memberOf(other().x, part.index))}
				}
				return r.copyInto(r.selected(r.self(at), part, at), r.selected(other(), part, at), key, at)
			})...)
		}
		return stmts
	})
}

// movesImplicitly reports whether c is moved field by field. Declaring a destructor or a copy prevents that.
func (r *reader) movesImplicitly(c *class) bool {
	var copies, moves bool
	for _, name := range []string{outline.Constructor, "operator="} {
		if sym := r.own(c.scope, name); sym != nil {
			for _, f := range sym.functions {
				if f.generic == nil && len(f.params) == 1 && f.params[0].referent().class == c {
					copies, moves = copies || !f.params[0].rvalue, moves || f.params[0].rvalue
				}
			}
		}
	}
	return moves || !copies && r.own(c.scope, outline.Destructor) == nil
}

func (r *reader) copyInto(to, from value, key string, at int) []ir.Stmt {
	switch to.t.isConst = false; {
	case to.t.kind == arrayKind:
		return r.eachIndex(ir.NewInt(to.t.low.Len), at, func(i ir.Expr) []ir.Stmt {
			element := r.subscript(from, rvalue(copied(i), longType), at)
			element.category = from.category
			return r.copyInto(r.subscript(to, rvalue(i, longType), at), element, key, at)
		})
	case key == outline.Constructor && to.store == nil:
		return r.initializeAt(to.x, to.t, r.converted(from, to.t, at), at)
	default:
		return r.effects(r.assign("=", to, from, at))
	}
}

func (r *reader) eachIndex(count ir.Expr, at int, body func(i ir.Expr) []ir.Stmt) []ir.Stmt {
	i := &ir.Var{Pos: r.pos(at), Name: "i", Type: ir.Int64}
	stmts := r.withTemporaries(func() []ir.Stmt { return body(ir.NewRef(i)) })
	return []ir.Stmt{ir.Count(i, ir.NewInt(0), ir.Plus(ir.Convert(count, ir.Int64), -1), 1, stmts...)}
}

// initializeAt returns the statements that give place its first value x.
func (r *reader) initializeAt(place ir.Expr, t qtype, x ir.Expr, at int) (stmts []ir.Stmt) {
	if call := r.constructInPlace(x, place); call != nil {
		return []ir.Stmt{&ir.Do{Pos: r.pos(at), X: call}}
	}
	whole, isComposed := x.(*ir.Compose)
	if t.kind != arrayKind || !isComposed {
		return []ir.Stmt{&ir.Do{Pos: r.pos(at), X: ir.NewAssign(ir.NoOp, place, x)}}
	}
	elem := t.element()
	zero := func(i ir.Expr) []ir.Stmt {
		return r.initializeAt(ir.At(copied(place), i), elem, zeroOf(elem.low, r.pos(at)), at)
	}
	const mostUnrolled = 32
	count := t.low.Len
	if count > mostUnrolled && int64(len(whole.Parts)) < count {
		stmts, count = r.eachIndex(ir.NewInt(count), at, zero), int64(len(whole.Parts))
	}
	for i := range count {
		if i < int64(len(whole.Parts)) && whole.Parts[i] != nil {
			stmts = append(stmts, r.initializeAt(ir.At(copied(place), ir.NewInt(i)), elem, whole.Parts[i], at)...)
		} else {
			stmts = append(stmts, zero(ir.NewInt(i))...)
		}
	}
	return stmts
}

func zeroOf(t *ir.Type, pos ir.Pos) ir.Expr {
	if t.Kind == ir.ArrayKind || t.Kind == ir.StructKind || t.Kind == ir.VectorKind {
		return &ir.Compose{Typed: ir.Typed{Pos: pos, T: t}}
	}
	return ir.Placed(ir.Coerce(ir.NewInt(0), t), pos)
}

// defaultInitialize returns the statements that an object without an initializer needs.
func (r *reader) defaultInitialize(place ir.Expr, t qtype, at int) []ir.Stmt {
	switch elem := t.innermost(); {
	case elem.kind != classKind || !r.needsConstruction(elem.class):
		return nil
	case t.kind == arrayKind:
		extents, _ := t.low.Dims()
		return r.eachIndex(extents[0], at, func(i ir.Expr) []ir.Stmt { return r.defaultInitialize(ir.At(place, i), t.element(), at) })
	default:
		return r.initializeAt(place, t, r.construct(t, initializer{at: at}), at)
	}
}

// memberInitializers returns what a constructor does before its body. Its list starts after colon, if that is not 0.
func (r *reader) memberInitializers(f *function, colon int) (stmts []ir.Stmt) {
	c, at := f.class, r.at
	byName, byBase := map[string]int{}, map[*class]int{}
	if colon != 0 {
		r.visit(colon, r.scope, func() {
			for r.accept(":") || r.accept(",") {
				if sym := c.scope.symbols[r.peek()]; sym != nil && sym.fieldOf != nil {
					byName[r.peek()], r.at = r.at+1, r.at+1
				} else if t := r.specifiers(-1).qtype; t.ctype == nil || t.class == nil {
					r.fail(r.at, "this is neither a field nor a base")
				} else {
					byBase[t.class] = r.at
				}
				r.at = r.After(r.at)
			}
		})
	}
	if start := byBase[c]; start != 0 {
		return r.initializeMember(r.self(at).x, &field{qtype: c.t}, start, r.scope)
	}
	var initializeFields func(c *class, object ir.Expr)
	initializeFields = func(c *class, object ir.Expr) {
		chosen := c.t.low.Union && slices.ContainsFunc(c.fields, func(part *field) bool { return byName[part.name] != 0 })
		for _, part := range c.fields {
			start, s := cmp.Or(byName[part.name], byBase[part.class]), r.scope
			if !part.base {
				start = byName[part.name]
			}
			if start == 0 && !chosen {
				start, s = part.initAt, newScope(c.scope)
				s.define("this", r.scope.symbols["this"])
			}
			switch whole := (value{x: copied(object), t: c.t, category: lvalue}); {
			case part.name == "" && !part.base:
				initializeFields(part.class, memberOf(whole.x, part.index))
			case part.isBits && start != 0:
				r.visit(start, s, func() {
					stmts = append(stmts, r.withTemporaries(func() []ir.Stmt {
						x := r.initialized(part.qtype, r.initializerAt())
						return r.effects(rvalue(r.bitField(whole, part, at).store(func(ir.Expr) ir.Expr { return x }, false), voidType))
					})...)
				})
			case part.isBits, start == 0 && c.t.low.Union:
			case part.index < 0:
				stmts = append(stmts, slices.DeleteFunc(r.initializeMember(r.selected(whole, part, at).x, part, start, s), isPlainStore)...)
			default:
				stmts = append(stmts, r.initializeMember(memberOf(whole.x, part.index), part, start, s)...)
			}
		}
	}
	initializeFields(c, r.self(at).x)
	return stmts
}

// isPlainStore recognises the initialization of an empty base, which has no byte of its own to store to.
func isPlainStore(s ir.Stmt) bool {
	do, ok := s.(*ir.Do)
	return ok && ir.Is[*ir.Assign](do.X)
}

func (r *reader) initializeMember(place ir.Expr, f *field, start int, s *scope) (stmts []ir.Stmt) {
	return r.withTemporaries(func() []ir.Stmt {
		if start == 0 {
			return r.defaultInitialize(place, f.qtype, r.at)
		}
		r.visit(start, s, func() { stmts = r.initializeAt(place, f.qtype, r.initialized(f.qtype, r.initializerAt()), start) })
		return stmts
	})
}
