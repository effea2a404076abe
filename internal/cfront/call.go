package cfront

import (
	"cmp"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// A call is read in three steps. The name's overloads, with those that the arguments' types bring, are
// resolved to one function, unless a builtin of that name takes the arguments better. The arguments are then
// converted to its parameters, and defaults are read at the call. Last, a function that is one expression is
// replaced by it (see inline.go); any other gets a call, and its body is read later. A function without a
// body gives an opaque call.

// argumentList reads (a, b, c).
func (r *reader) argumentList() (args []value) {
	r.within("(", ")", func() { args = r.valuesUntil(")") })
	return args
}

func (r *reader) valuesUntil(closer string) []value {
	args := []value{}
	for more := !r.is(closer); more; more = r.accept(",") {
		r.eachElement(func() { args = append(args, r.tolerated(r.clause)) })
	}
	return args
}

// call reads the arguments after v, and calls it.
func (r *reader) call(v value, at int) value {
	args := r.argumentList()
	r.place(at)
	switch {
	case v.callee != nil:
		return r.callNamed(v.callee, args)
	case v.t.kind == classKind:
		if result, ok := r.overloaded("()", v, args, at); ok {
			return result
		}
		v = r.asScalar(v, at)
	}
	if v = r.loaded(v, at); !v.t.isFunctionPointer() {
		r.fail(at, "a %s cannot be called with these %d arguments", v.t, len(args))
	}
	return r.callThrough(v, args, at)
}

func (r *reader) callNamed(c *callee, args []value) value {
	if r.CPlusPlus && !c.qualified && c.object == nil {
		r.associated(c, args)
	}
	var best *candidate
	var why *diag.Error
	if len(c.functions) == 1 && !c.functions[0].overloadable && c.functions[0].generic == nil {
		if f := c.functions[0]; len(args) == len(f.params) || len(args) > len(f.params) && (f.variadic || f.unstated) {
			best = &candidate{function: f}
		}
	} else {
		best, why = r.resolve(c, args)
	}
	if c.object == nil && !c.hasArgs && (best == nil || r.yieldsToBuiltin(best)) && (c.err == nil || c.functions != nil) {
		if result, ok := r.callBuiltin(c, args); ok {
			return result
		}
	}
	if best == nil {
		return r.callUnmatched(c, args, why)
	}
	if r.findBody(best.function); best.definition == nil && c.err != nil && !r.CPlusPlus {
		diag.Raise(c.err)
	}
	if best.class != nil && !c.qualified && r.isVirtual(best.function, c.object) {
		r.fail(c.at, "calls of virtual functions are not supported")
	}
	return r.callFunction(best.function, c.object, args, c.at)
}

// isVirtual reports whether a call of f may reach an override. That of a variable's method cannot.
func (r *reader) isVirtual(f *function, object *value) bool {
	if object != nil && ir.Is[*ir.Ref](object.x) {
		return false
	}
	var inBases func(c *class) bool
	inBases = func(c *class) bool {
		return slices.ContainsFunc(c.bases, func(base *class) bool {
			sym := r.own(base.scope, f.key)
			return sym != nil && slices.ContainsFunc(sym.functions, func(g *function) bool { return g.virtual }) || inBases(base)
		})
	}
	return f.virtual || inBases(f.class)
}

// yieldsToBuiltin reports whether a builtin of the same name comes before c, if it takes the arguments.
func (r *reader) yieldsToBuiltin(c *candidate) bool {
	r.findBody(c.function)
	switch {
	case c.isMember() || !c.Library && c.home != r.global:
		return false
	case c.definition == nil:
		return !c.Library || c.template == nil || c.worst() > exact
	case c.host && !r.body.scanning:
		return true
	default:
		return c.worst() > promotion || c.Library && c.worst() > exact && c.home == r.library
	}
}

func (r *reader) isBuiltin(name string) bool {
	return builtin.Spelled(r.Language.Builtins(), name) != nil
}

func (r *reader) callBuiltin(c *callee, args []value) (value, bool) {
	if result, ok := r.specialBuiltin(c, args); ok {
		return result, true
	}
	if !r.isBuiltin(c.text) {
		return value{}, false
	}
	xs := make([]ir.Expr, len(args))
	var first qtype
	for i, arg := range args {
		if arg.list != nil || arg.callee != nil || arg.t.kind == unknownKind {
			return value{}, false
		}
		arg = r.loaded(r.asScalar(arg, c.at), c.at)
		if xs[i] = arg.x; arg.t.isNumber() && arg.t.kind != boolKind {
			xs[i] = ir.Coerce(arg.x, arg.t.low)
		} else if arg.t.kind == pointerKind && arg.t.elem.kind == classKind {
			_ = r.attempt(func() { r.require(arg.t.elem, c.at) }) // the builtin may need its size
		}
		if first.ctype == nil {
			first = arg.t
		}
	}
	x := ir.CallBuiltin(r.Language, c.text, xs, r.pos(c.at))
	if x == nil {
		return value{}, false
	}
	for _, arg := range args { // the tree does not tell long from long long
		if t := arg.t.decayed(); t.kind == intKind && t.low == x.Type() {
			return rvalue(x, t), true
		} else if t.kind == pointerKind && t.elem.kind != enumKind && t.elem.low.Equal(x.Type()) {
			return rvalue(x, t.elem.plain()), true
		}
	}
	return rvalue(x, r.typeOfTree(x.Type())), true
}

// callUnmatched explains why no function takes args, or else calls one that is not declared.
func (r *reader) callUnmatched(c *callee, args []value, why *diag.Error) value {
	if why = cmp.Or(c.err, why); why != nil {
		diag.Raise(why)
	}
	switch {
	case r.unit.Assumed != "" && !slices.ContainsFunc(c.functions, func(f *function) bool { return !f.Library }) && !r.isBuiltin(c.text):
	case len(c.functions) == 1 && c.functions[0].generic == nil && len(c.functions[0].params) == len(args):
		if f := c.functions[0]; c.object == nil || f.object.isConst || !c.object.t.isConst {
			r.passed(f, args, c.at) // names the argument that does not fit
		}
		fallthrough
	case len(c.functions) > 0 || r.isBuiltin(c.text):
		r.fail(c.at, "%s does not take these %d arguments", c.text, len(args))
	}
	if result, ok := r.usualFunction(c, args); ok {
		return result
	}
	// What an unknown function returns is unknown, but it can be called for its effects.
	isStatement := r.is(";") && r.body.statement == c.at
	result := voidType
	switch {
	case r.Language != ir.C || r.languageOf(c.text) != "" || c.qualified:
		r.failUnknown(c.at, c.text, "the function %s is not declared")
	case r.unit.Assumed != "":
		result = doubleType
	case isOldC(r.source.Std) && len(r.missing) == 0:
		result = intType
	case !isStatement || len(r.missing) == 0:
		r.failUnknown(c.at, c.text, "the function %s is not declared")
	}
	call := &ir.Call{Typed: ir.Typed{Pos: r.pos(c.at), T: result.low}, Name: c.text, Opaque: true}
	for _, arg := range args {
		if r.CPlusPlus && arg.category == lvalue && arg.t.kind != arrayKind && !arg.t.isConst { // it may take a reference
			call.Args = append(call.Args, r.addressOf(arg))
		} else {
			call.Args = append(call.Args, r.extraArgument(arg, c.at))
		}
	}
	return rvalue(call, result)
}

func isOldC(std string) bool { return std == "c89" || std == "c90" || std == "gnu89" || std == "gnu90" }

func (r *reader) extraArgument(v value, at int) ir.Expr {
	if v = r.loaded(v, at); v.t.isFunctionPointer() {
		return r.escaping(v.x)
	}
	return ir.DefaultPromoted(v.x)
}

// passed returns the arguments as f takes them, with the defaults. That of a reference is not yet a pointer.
func (r *reader) passed(f *function, args []value, at int) []value {
	list := make([]value, max(len(args), len(f.params)))
	for i := range list {
		if i >= len(f.params) {
			list[i] = rvalue(r.extraArgument(args[i], at), voidType)
			continue
		}
		param := f.params[i]
		convert := func(v value) {
			if param.kind == referenceKind && param.elem.kind != functionKind {
				list[i] = r.referred(v, param.qtype, at)
			} else {
				list[i] = rvalue(r.converted(v, param.qtype, at), param.qtype)
			}
		}
		if i < len(args) {
			convert(args[i])
			continue
		}
		r.descend()
		r.visit(param.defaultAt, param.scope.parent, func() {
			defer r.ascend()
			convert(r.clause())
		})
	}
	return list
}

// settleResult reads the body of a function whose result is auto.
func (r *reader) settleResult(f *function, at int) {
	if !isDependent(f.result) {
		return
	}
	r.need(f, at)
	if r.define(f); f.err != nil {
		diag.Raise(f.err)
	}
	if isDependent(f.result) {
		r.fail(at, "%s is used before its result's type is known", f.Name)
	}
}

func (r *reader) callFunction(f *function, object *value, args []value, at int) value {
	if f.deleted {
		r.fail(at, "%s is deleted", f.Name)
	}
	if f.host && r.body.scanning {
		for i, param := range f.params[:min(len(f.params), len(args))] {
			if param.kind == unknownKind || param.kind == referenceKind && !param.elem.isConst {
				r.body.changed(args[i].x)
			}
		}
		return r.callOnHost(f, at)
	}
	if f.host && !r.unevaluated && r.body.function != nil {
		r.failWithHint(at, "It is a host function; mark it __device__ to call it from a kernel.", "%s cannot be used", f.Name)
	}
	r.settleResult(f, at)
	list := r.passed(f, args, at)
	if f.class != nil {
		if object == nil {
			r.fail(at, "%s needs an object", f.Name)
		}
		list = slices.Insert(list, 0, r.asBase(*object, f.class, at))
	}
	if f.result.kind != referenceKind && !r.unevaluated {
		r.require(f.result, at)
	}
	if r.unevaluated {
		return resultValue(&ir.Call{Typed: ir.Typed{T: f.Result}, Name: f.Name, Opaque: true}, f.result)
	}
	r.prepare(f, at)
	if result, ok := r.inlined(f, list, at); ok {
		return r.afterObject(f, object, result)
	}
	call := r.treeCall(f, list, at)
	if f.constexpr && f.result.isNumber() && !slices.ContainsFunc(list, func(v value) bool { return !isNumber(v.x) }) {
		return resultValue(r.folded(call), f.result)
	}
	return r.afterObject(f, object, resultValue(call, f.result))
}

// afterObject keeps the effects of the object that a static method is called on.
func (r *reader) afterObject(f *function, object *value, result value) value {
	if f.class != nil || object == nil || !ir.HasEffects(object.x) {
		return result
	}
	return r.comma(*object, result)
}

// prepare reads the body of f now if that may change the call, and otherwise leaves it for later.
func (r *reader) prepare(f *function, at int) {
	if !f.variadic && r.need(f, at) && (f.Instance || r.mayInline(f)) {
		r.define(f)
	}
	if f.Kernel {
		r.kernels = append(r.kernels, f)
	}
}

// treeCall returns the call of f on the values that passed gave, after the object.
func (r *reader) treeCall(f *function, list []value, at int) *ir.Call {
	call := &ir.Call{Typed: ir.Typed{Pos: r.pos(at), T: f.Result}, Name: f.Name}
	if f.needed && !f.variadic {
		call.Func = f.Func
	} else if call.Name, call.Opaque = f.key, !f.Library || !r.isBuiltin(f.key); f.isMember() || !f.Library {
		call.Name = f.Identifier()
	}
	types := f.t.params
	if f.class != nil {
		types = slices.Insert(slices.Clone(types), 0, referenceTo(f.class.t.with(f.object), false))
	}
	for i, v := range list {
		x := v.x
		switch {
		case i >= len(types):
		case types[i].kind == referenceKind && types[i].elem.kind != functionKind:
			x = r.pointerToObject(v, types[i])
		case call.Func == nil && types[i].isFunctionPointer():
			x = r.escaping(x)
		}
		call.Args = append(call.Args, x)
	}
	return call
}

// overloaded applies the user's operator to v and the other operands, if there is one that takes them.
func (r *reader) overloaded(operator string, v value, others []value, at int) (value, bool) {
	isOwn := func(v value) bool {
		return v.t.kind == classKind || v.t.kind == enumKind || v.t.kind == vectorKind || v.t.kind == floatKind && v.t.low.Bits == 16
	}
	if !r.CPlusPlus || !isOwn(v) && !slices.ContainsFunc(others, isOwn) {
		return value{}, false
	}
	c := &callee{text: "operator" + operator, at: at, object: &v, operator: true}
	if operator != "=" && operator != "()" && operator != "[]" && operator != "->" {
		if sym := r.lookupIf(c.text, func(s *symbol) bool { return s.functions != nil && !s.functions[0].isMember() }); sym != nil {
			c.functions = r.visible(sym.functions)
		}
		r.associated(c, append([]value{v}, others...))
	}
	if v.t.kind == classKind {
		if sym := r.member(v.t.class.scope, c.text); sym != nil {
			c.functions, c.err = slices.Concat(c.functions, sym.functions), sym.err
		}
	}
	c.functions = slices.DeleteFunc(slices.Clone(c.functions), func(f *function) bool { return f.defaulted })
	hasClass := v.t.kind == classKind || slices.ContainsFunc(others, func(v value) bool { return v.t.kind == classKind })
	c.plain = !hasClass
	best, why := r.resolve(c, others)
	if best == nil && hasClass && len(r.conversionsOf(v)) == 0 && v.t.kind == classKind && operator != "=" && operator != "&" && operator != "," {
		if why = cmp.Or(c.err, why); why != nil && len(c.functions) <= 1 {
			diag.Raise(why)
		}
	}
	if best == nil || !hasClass && v.t.kind != vectorKind && (len(others) == 0 || others[0].t.kind != vectorKind) && best.worst() > exact {
		return value{}, false
	}
	if best.isMember() {
		if best.class != nil && r.isVirtual(best.function, &v) {
			r.fail(at, "calls of virtual functions are not supported")
		}
		return r.callFunction(best.function, &v, others, at), true
	}
	return r.callFunction(best.function, nil, append([]value{v}, others...), at), true
}
