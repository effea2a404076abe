package cfront

import (
	"loopbook/internal/ir"
)

func (r *reader) this(at int) value {
	sym := r.lookup("this")
	if sym == nil {
		if c := r.scope.enclosingClass(); c != nil && r.unevaluated {
			return rvalue(ir.Convert(ir.NewInt(0), pointerTo(c.t).low), pointerTo(c.t))
		}
		r.fail(at, "there is no object here")
	}
	v := r.variableValue(sym, at)
	return rvalue(v.x, v.t.plain())
}

// self returns *this.
func (r *reader) self(at int) value {
	this := r.this(at)
	return value{x: dereferenced(this.x), t: this.t.elem, category: lvalue}
}

func (r *reader) nameValue(n named) value {
	at := n.start
	switch {
	case n.symbol == nil:
		return r.undeclared(n)
	case n.functions != nil:
		c := &callee{text: n.text, at: at, functions: r.visible(n.functions), args: n.args, hasArgs: n.hasArgs, qualified: n.qualifier != nil, err: n.err}
		if n.functions[0].isMember() && (r.lookup("this") != nil || r.unevaluated && r.scope.enclosingClass() != nil) {
			if self := r.self(at); self.t.class.derivesFrom(n.functions[0].home.class) >= 0 {
				c.object = &self
			}
		}
		return value{t: notValue, callee: c}
	case n.fieldOf != nil && r.unevaluated && r.lookup("this") == nil:
		return r.field(resultValue(ir.Convert(ir.NewInt(0), pointerTo(n.fieldOf.t).low), referenceTo(n.fieldOf.t, false)), n.fieldOf, n.text, at)
	case n.fieldOf != nil:
		return r.field(r.self(at), n.fieldOf, n.text, at)
	case n.variable == nil && n.constant == nil && n.alias == nil:
		r.fail(at, "%s is not a value", r.words(at, r.at))
	case n.owner != nil && n.owner != r.body && n.constant == nil && !r.unevaluated && r.constants[n.variable] == nil && r.body.function != nil:
		r.fail(at, "%s belongs to another function, and is not captured", n.text)
	}
	if n.variable != nil && n.t.kind == arrayKind && n.t.isUnsized() {
		r.require(n.t, at)
	}
	return r.variableValue(n.symbol, at)
}

func (r *reader) undeclared(n named) value {
	if v, ok := r.predefinedValue(n.text, n.start); ok && (n.qualifier == nil || n.qualifier.parent == r.library) {
		return v
	}
	qualified := n.qualifier != nil && n.qualifier != r.global && n.qualifier != r.library
	if qualified && (n.qualifier.class != nil || n.qualifier.prefix != "std::" || !r.isBuiltin(n.text)) {
		r.failUnknown(n.start, r.words(n.start, r.at), "%s is not declared")
	}
	if !r.is("(") && !r.isBuiltin(n.text) {
		r.failUnknown(n.start, n.text, "%s is not declared")
	}
	return value{t: notValue, callee: &callee{text: n.text, at: n.start, qualified: n.qualifier != nil}}
}

func (r *reader) postfix(v value, first int) value {
	for count := 0; ; count++ {
		at := r.at
		if r.depth+count > maxDepth {
			r.tooDeep()
		}
		switch r.peek() {
		case "[":
			var index value
			r.within("[", "]", func() { index = r.expression() })
			v = r.indexOperator(v, index, first)
		case "(":
			v = r.call(v, first)
		case ".":
			r.at++
			v = r.selector(v, first)
		case "->":
			r.at++
			v = r.selector(r.arrow(v, at), first)
		case "++", "--":
			v = r.increment(r.next(), v, true, at)
		case "<<":
			if r.At(at+1) != "<" {
				return v
			}
			v = r.launch(v, first)
		default:
			return v
		}
		r.marked(v, first)
	}
}

func (r *reader) arrow(v value, at int) value {
	for range maxTemplateDepth {
		inner, ok := r.overloaded("->", v, nil, at)
		if !ok {
			break
		}
		v = inner
	}
	return r.dereference(v, at)
}

// selector reads the name after a dot.
func (r *reader) selector(object value, first int) value {
	at := r.at
	switch {
	case r.CPlusPlus && r.accept("~"):
		r.specifiers(r.afterType(r.at))
		r.argumentList()
		if x := r.destruction(object, at); x != nil {
			return rvalue(x, voidType)
		}
		return r.cast(object, voidType, false, at)
	case object.t.kind == vectorKind:
		return r.swizzle(object, r.next(), at)
	case object.t.kind != classKind:
		r.fail(at, "a %s has no field %s", object.t.plain(), r.peek())
	}
	r.require(object.t, at)
	n := named{start: at, qualifier: object.t.class.scope}
	qualified := r.At(at+1) == "::"
	if qualified {
		n = r.name()
	} else {
		r.component(&n)
	}
	switch {
	case n.symbol == nil || n.isType():
		r.fail(at, "a %s has no field %s", object.t.plain(), n.text)
	case n.fieldOf != nil:
		return r.field(object, n.fieldOf, n.text, first)
	case n.functions != nil:
		c := &callee{text: n.text, at: first, functions: n.functions, args: n.args, hasArgs: n.hasArgs, object: &object, qualified: qualified, err: n.err}
		return value{t: notValue, callee: c}
	}
	if v := r.nameValue(n); !ir.HasEffects(object.x) {
		return v
	}
	return r.comma(object, r.nameValue(n))
}
