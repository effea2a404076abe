package cfront

import (
	"cmp"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// A variable gets its first value in its declaration where the tree can say that, and otherwise from
// statements after it, such as a constructor's call. A static local runs those once, under a flag. A global
// must have a constant, or in C++ for the CPU a call of a function that is made for it. The value of a
// constant is kept beside its symbol, so that its uses fold.

// An initializer is what follows a variable's declarator.
type initializer struct {
	args   []value
	given  bool
	direct bool // in parentheses or braces, so that explicit constructors count
	at     int
}

func (r *reader) initializerAt() initializer {
	init := initializer{given: true, at: r.at}
	switch {
	case r.accept("="):
		init.args, init.at = []value{r.clause()}, init.at+1
	case r.CPlusPlus && r.is("{"):
		init.args, init.direct = []value{r.clause()}, true
	case r.CPlusPlus && r.is("("):
		init.args, init.direct = r.argumentList(), true
	default:
		init.given = false
	}
	return init
}

func (r *reader) defineLocal(name string, sym *symbol, at int) *symbol {
	if earlier := r.scope.symbols[name]; earlier != nil && earlier.variable != nil && earlier.variable != sym.variable {
		r.fail(at, "%s is already declared on line %d", name, earlier.variable.Line)
	}
	return r.scope.define(name, sym)
}

// settle gives d the type that its initializer implies, reading that if it has to.
func (r *reader) settle(s *specifiers, d *declared, read func() initializer) func() initializer {
	if s.has["constexpr"] {
		d.qtype = d.constant()
	}
	if !isDependent(d.qtype) && !d.lacksArguments() {
		return read
	}
	init := read()
	if d.lacksArguments() {
		d.qtype = r.deducedClass(d.qtype, init)
		return func() initializer { return init }
	}
	if len(init.args) != 1 {
		r.fail(d.at, "the type of %s cannot be inferred without one initial value", d.name)
	}
	if list := init.args[0].list; list != nil && len(list.items) == 1 && init.direct {
		init.args[0] = list.items[0].value
	}
	d.qtype = r.inferred(d.qtype, init.args[0], d.at)
	return func() initializer { return init }
}

func (r *reader) localVariable(s *specifiers, d *declared, read func() initializer) []ir.Stmt {
	if s.has["extern"] && max(d.space, s.storage) != ir.Local {
		outer := r.scope
		r.visit(r.at, r.scope.enclosingNamespace(), func() {
			r.own(r.scope, d.name)
			outer.define(d.name, r.globalVariable(s, d))
		})
		return nil
	}
	read = r.settle(s, d, read)
	v := r.newVariable(d, s.typeText)
	v.Channel, v.ThreadLocal = s.has["channel"], s.has["thread_local"] || s.has["static"] && r.threadPrivate[d.name]
	if v.Space = max(v.Space, s.storage); v.Space == ir.Private && (s.has["static"] || v.ThreadLocal) {
		v.Space = ir.Global
	}
	sym := r.defineLocal(d.name, &symbol{at: d.at, variable: v, t: d.qtype, owner: r.body}, d.at)
	decl := &ir.Decl{Pos: v.Pos, Var: v}
	if v.Space == ir.Local && !r.is("=") { // constructors do not run there
		r.requireObject(sym, s, d.at)
		return []ir.Stmt{decl}
	}
	if v.Space != ir.Private {
		return r.staticLocal(decl, sym, s, read)
	}
	x, steps := r.initialValue(sym, s, read(), d.at)
	if decl.Init = x; sym.t.kind != referenceKind {
		if call := r.constructInPlace(x, ir.NewRef(v)); call != nil {
			decl.Init, steps = nil, append(steps, &ir.Do{Pos: v.Pos, X: call})
		}
		r.destroyLater(sym, d.at)
	}
	v.Const = v.Const && steps == nil && !sym.t.innermost().hasMutable()
	if r.body.scanning && decl.Init != nil {
		r.body.initial(v, decl.Init)
	}
	return append([]ir.Stmt{decl}, steps...)
}

// staticLocal initializes the variable on the first pass, unless its value is a constant.
func (r *reader) staticLocal(decl *ir.Decl, sym *symbol, s *specifiers, read func() initializer) []ir.Stmt {
	v := decl.Var
	var steps []ir.Stmt
	before := r.withTemporaries(func() []ir.Stmt {
		decl.Init, steps = r.initialValue(sym, s, read(), sym.at)
		return nil
	})
	if steps == nil && (decl.Init == nil || !r.CPlusPlus || isLiteral(decl.Init)) {
		return []ir.Stmt{decl}
	}
	if v.Type.Kind == ir.ArrayKind && decl.Init != nil {
		r.fail(sym.at, "the elements of the static array %s must be constants", v.Name)
	}
	if decl.Init != nil {
		steps = append(steps, ir.Set(ir.NewRef(v), decl.Init))
	}
	decl.Init, v.Const = nil, false
	ready := &ir.Var{Pos: v.Pos, Name: v.Name + "_ready", Type: ir.Bool, Space: ir.Global, ThreadLocal: v.ThreadLocal}
	once := ir.NewBlock(slices.Concat(before, steps, []ir.Stmt{ir.Set(ir.NewRef(ready), ir.NewInt(1))})...)
	return []ir.Stmt{decl, ir.Declare(ready, nil), &ir.If{Pos: v.Pos, Cond: ir.NewUnary(ir.Not, ir.NewRef(ready)), Then: once}}
}

// isLiteral reports whether a compiler for C works x out before the program runs.
func isLiteral(x ir.Expr) bool {
	return !ir.Contains(x, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Ref:
			return n.Var.Space == ir.Private || n.T.Kind != ir.ArrayKind
		case *ir.Call, *ir.Assign, *ir.Launch, *ir.Index:
			return true
		default:
			return false
		}
	})
}

func (r *reader) requireObject(sym *symbol, s *specifiers, at int) {
	if sym.t.kind != referenceKind {
		r.require(sym.t, at)
	}
	if sym.t.kind == voidKind || sym.t.isUnsized() && !s.has["extern"] {
		r.fail(at, "%s has no size", sym.variable.Name)
	}
}

// initialValue returns the value that a variable starts with, or else the statements that give it one.
func (r *reader) initialValue(sym *symbol, s *specifiers, init initializer, at int) (x ir.Expr, steps []ir.Stmt) {
	v := sym.variable
	if !sym.t.isUnsized() || !init.given {
		r.requireObject(sym, s, at)
	}
	switch {
	case init.given:
		x = r.initialized(sym.t, init)
	case sym.t.kind == classKind && r.needsConstruction(sym.t.class):
		x = r.construct(sym.t, init)
	case sym.t.kind == arrayKind:
		return nil, r.defaultInitialize(ir.NewRef(v), sym.t, at)
	default:
		return nil, nil
	}
	if sym.t.isUnsized() {
		sym.t = arrayOf(sym.t.element(), ir.NewInt(x.Type().Len))
		v.Type = sym.t.low
	}
	if !sym.t.isConst || sym.t.volatile {
		return x, nil
	}
	if s.has["constexpr"] || v.Space != ir.Private && r.CPlusPlus {
		if constant, err := r.evaluate(x, fullSteps); err == nil {
			x = constant
		} else if s.has["constexpr"] && sym.t.isNumber() {
			r.refuseConstant(err, init.at)
		}
	} else if sym.t.isInteger() {
		x = r.folded(x)
	}
	if isNumber(x) || r.bundled(at) && sym.t.isScalar() && isLiteral(x) {
		sym.constant = x
	}
	if isNumber(x) || s.has["constexpr"] || v.Space != ir.Private && v.Space != ir.Constant {
		r.constants[v] = x
	}
	return x, nil
}

func isNumber(e ir.Expr) bool {
	switch e.(type) {
	case *ir.Int, *ir.Float:
		return true
	default:
		return false
	}
}

// globalVariable declares a variable of a namespace, or a static one of a class.
func (r *reader) globalVariable(s *specifiers, d *declared) *symbol {
	read := r.settle(s, d, r.initializerAt)
	sym := r.scope.symbols[d.name]
	if sym == nil || sym.variable == nil {
		v := r.newVariable(d, s.typeText)
		if r.CPlusPlus {
			v.Name = ir.Identifier(r.scope.prefix + d.name)
		}
		v.Extern, v.Channel, v.Space = true, s.has["channel"], max(v.Space, s.storage, ir.Global)
		earlier := cmp.Or(sym, &symbol{})
		sym = r.scope.define(d.name, &symbol{at: d.at, variable: v, t: d.qtype, template: earlier.template})
		r.globals[v], r.globalOrder[v] = &ir.Decl{Pos: v.Pos, Var: v}, d.at
	} else if !d.isUnsized() {
		sym.t, sym.variable.Type = d.qtype, d.low
	}
	v := sym.variable
	v.Static, v.ThreadLocal = v.Static || s.has["static"] && r.scope.class == nil, v.ThreadLocal || s.has["thread_local"] || r.threadPrivate[d.name]
	if err := r.attempt(func() { r.initializeGlobal(sym, s, read, d.at) }); err != nil {
		sym.err = err
		diag.Raise(err)
	}
	return sym
}

func (r *reader) initializeGlobal(sym *symbol, s *specifiers, read func() initializer, at int) {
	v := sym.variable
	var x ir.Expr
	var steps []ir.Stmt
	before := r.withTemporaries(func() []ir.Stmt {
		init := read()
		if c := r.scope.class; c != nil && !init.given {
			init = r.memberInitializer(c, r.At(at))
		}
		if !init.given && (s.has["extern"] || sym.t.isUnsized()) {
			return nil
		}
		if v.Extern = false; init.given || v.Space != ir.Local {
			x, steps = r.initialValue(sym, s, init, at)
		} else {
			r.requireObject(sym, s, at)
		}
		return nil
	})
	if x == nil && steps == nil {
		return
	}
	if steps == nil && r.CPlusPlus && !isLiteral(x) {
		if constant, err := r.evaluate(x, fullSteps); err == nil {
			x = constant
		}
	}
	if steps == nil && isLiteral(x) {
		before = nil
	}
	calls := x != nil && ir.Contains(x, func(call *ir.Call) bool { return call.Func != nil })
	if steps != nil || calls || before != nil {
		if steps != nil || !r.CPlusPlus || r.onGPU() || v.Type.Kind == ir.ArrayKind {
			r.fail(at, "the global %s cannot be initialized by running code", v.Name)
		}
		f := r.synthesize("make_"+v.Name, sym.t, at)
		f.Body = ir.NewBlock(append(before, &ir.Return{Pos: v.Pos, Value: x})...)
		x, v.Const = &ir.Call{Typed: ir.Typed{Pos: v.Pos, T: v.Type}, Name: f.Name, Func: f.Func}, false
	}
	r.globals[v].Init = x
}

// memberInitializer reads the initializer that a static member is given outside its class.
func (r *reader) memberInitializer(c *class, name string) (init initializer) {
	for _, p := range r.outOfLine[c.tag+"::"+name] {
		if s := r.scopeOfDefinition(p, c); s != nil {
			at := p.Name + 1
			for r.At(at) == "[" {
				at = r.After(at)
			}
			r.visit(at, s, func() { init = r.initializerAt() })
		}
	}
	return init
}

// structuredBinding reads auto [a, b] = x, whose value comes from read if that is not nil.
func (r *reader) structuredBinding(s *specifiers, read func() initializer) []ir.Stmt {
	d := &declared{qtype: s.qtype, at: r.at}
	r.pointerOperators(d)
	var names []string
	r.within("[", "]", func() {
		for more := true; more; more = r.accept(",") {
			names = append(names, r.next())
			d.name += names[len(names)-1] + "_"
		}
	})
	if read == nil {
		read = r.initializerAt
	}
	stmts := r.localVariable(s, d, read)
	parts := r.partsOf(r.variableValue(r.scope.symbols[d.name], d.at), len(names), d.at)
	if len(parts) != len(names) {
		r.fail(d.at, "a %s does not have %d parts", d.referent(), len(names))
	}
	for i, name := range names {
		r.scope.define(name, &symbol{at: d.at, alias: &parts[i], owner: r.body})
	}
	return stmts
}

func (r *reader) partsOf(whole value, count, at int) (parts []value) {
	switch t := whole.t; {
	case (t.kind == arrayKind || t.kind == vectorKind) && t.low.Len == int64(count):
		for i := range count {
			parts = append(parts, r.subscript(whole, rvalue(ir.NewInt(int64(i)), intType), at))
		}
	case t.kind == classKind && t.class.bundled && t.class.tag == "tuple":
		for i := range flattened(t.class.args) {
			index := argument{kind: valueArgument, t: intType, value: ir.NewInt(int64(i))}
			parts = append(parts, r.callNamed(&callee{text: "get", at: at, args: []argument{index}, hasArgs: true}, []value{whole}))
		}
	case t.kind == classKind:
		for _, f := range t.class.fields {
			parts = append(parts, r.selected(whole, f, at))
		}
		if len(parts) == 1 && count > 1 { // std::array
			return r.partsOf(parts[0], count, at)
		}
	}
	return parts
}
