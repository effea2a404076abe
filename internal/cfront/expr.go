package cfront

import (
	"cmp"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/ir"
)

// Expressions are read by recursive descent, with one loop that climbs the precedences of the binary
// operators. Each step returns a value, which is a node of the tree with its type in the source language.
// Whether a parenthesis starts a cast is settled by looking its first name up, so nothing is read twice.

// marked records that v is the tokens from first up to the cursor.
func (r *reader) marked(v value, first int) value {
	if v.x != nil {
		r.spelt(v.x, first)
	}
	if v.constant != nil {
		r.spelt(v.constant, first)
	}
	return v
}

// sometimes reads an operand that may not be evaluated, or not first.
func (r *reader) sometimes(read func() value) value {
	outer := r.conditional
	r.conditional = true
	v := read()
	r.conditional = outer
	return v
}

func (r *reader) expression() value {
	first := r.at
	v := r.assignment()
	for count := 0; r.is(","); count++ {
		at := r.at
		if r.at++; count > maxDepth {
			r.tooDeep()
		}
		v = r.marked(r.operate(",", v, r.sometimes(r.assignment), at), first)
	}
	return v
}

// operatorAt returns the operator at the cursor, and how many tokens it has.
func (r *reader) operatorAt() (text string, length int) {
	switch token := r.Token(r.at); {
	case token.Kind != lex.Punct, r.inAngles && token.Text == ">", token.Text == "<<" && r.At(r.at+1) == "<":
		return "", 0
	case token.Joined:
		return token.Text + r.At(r.at+1), 2
	default:
		return token.Text, 1
	}
}

func isAssignment(operator string) bool {
	return strings.HasSuffix(operator, "=") && precedences[operator] == 0
}

func (r *reader) assignment() value {
	r.descend()
	defer r.ascend()
	if r.is("throw") && r.CPlusPlus {
		return r.throw()
	}
	first := r.at
	v := r.conditionalExpression()
	operator, length := r.operatorAt()
	if !isAssignment(operator) {
		return v
	}
	at := r.at
	r.at += length
	return r.marked(r.operate(operator, v, r.clause(), at), first)
}

// throw stops the program, since nothing catches here.
func (r *reader) throw() value {
	at := r.at
	for r.at++; !r.Closes(r.at) && !r.is(";") && !r.is(":"); {
		r.at = r.After(r.at)
	}
	return rvalue(ir.CallBuiltin(r.Language, "abort", nil, r.pos(at)), voidType)
}

func (r *reader) conditionalExpression() value {
	first := r.at
	cond := r.binary(1)
	at := r.at
	if !r.accept("?") {
		return cond
	}
	if r.is(":") { // GNU's a ?: b
		if cond = r.loaded(cond, at); ir.HasEffects(cond.x) {
			kept := ir.NewRef(r.temporary(cond.x.Type(), at))
			r.at++
			return r.choose(rvalue(ir.NewAssign(ir.NoOp, kept, cond.x), cond.t), rvalue(copied(kept), cond.t), r.sometimes(r.assignment), at)
		}
	}
	then, inAngles := cond, r.inAngles
	if r.inAngles = false; !r.is(":") {
		then = r.sometimes(r.expression)
	}
	r.inAngles = inAngles
	r.expect(":")
	return r.marked(r.choose(cond, then, r.sometimes(r.assignment), at), first)
}

var precedences = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, "<=": 7, ">": 7, ">=": 7,
	"<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}

func (r *reader) binary(least int) value {
	first := r.at
	v := r.castExpression()
	for count := 0; ; count++ {
		operator, length := r.operatorAt()
		precedence, at := precedences[operator], r.at
		if precedence < least {
			return v
		}
		if r.at += length; r.depth+count > maxDepth {
			r.tooDeep()
		}
		right := func() value { return r.binary(precedence + 1) }
		if precedence <= precedences["&&"] {
			v = r.operate(operator, v, r.sometimes(right), at)
		} else {
			v = r.operate(operator, v, right(), at)
		}
		r.marked(v, first)
	}
}

func (r *reader) castExpression() value {
	r.descend()
	defer r.ascend()
	first := r.at
	if !r.is("(") || !r.startsCast() {
		return r.marked(r.unary(), first)
	}
	var t qtype
	r.within("(", ")", func() { t = r.typeName() })
	switch {
	case r.is("{"):
		return r.postfix(r.marked(r.compoundLiteral(t, first), first), first)
	case t.kind == vectorKind && r.is("(") && !r.onGPU() && !r.startsCast() && r.findOutside(r.at+1, r.Partner(r.at), ",") >= 0:
		return r.postfix(r.marked(r.vectorLiteral(t, first), first), first)
	default:
		return r.marked(r.cast(r.castExpression(), t, false, first), first)
	}
}

func (r *reader) startsCast() bool {
	inAngles := r.inAngles
	r.inAngles = false
	isType := r.foldDots(r.at) < 0 && r.isTypeName(r.at+1)
	r.inAngles = inAngles
	if after := r.After(r.at); !isType && r.IsName(r.at+1) && r.foldDots(r.at) < 0 && after <= r.at+4 && (r.At(after-2) == "*" || after == r.at+3 && r.IsName(after)) {
		if name := r.At(r.at + 1); r.lookup(name) == nil {
			r.failUnknown(r.at+1, name, "unknown type name %s")
		}
	}
	return isType
}

// compoundLiteral reads the braces of (T){...}.
func (r *reader) compoundLiteral(t qtype, at int) value {
	x := r.braced(t, r.clause().list)
	if t.isUnsized() {
		t = arrayOf(t.element(), ir.NewInt(x.Type().Len))
	}
	return rvalue(x, t)
}

func (r *reader) unary() value {
	at := r.at
	if r.Token(at).Kind == lex.Word || r.Token(at).Kind == lex.Number {
		return r.postfix(r.marked(r.primary(), at), at)
	}
	switch operator := r.peek(); operator {
	case "++", "--", "&", "*", "+", "-", "~", "!":
		r.at++
		v := r.prefix(operator, r.castExpression(), at)
		if _, constructed := r.constructions[v.x]; v.x != nil && !constructed {
			v.x = ir.Placed(v.x, r.pos(at))
		}
		return v
	case "__extension__":
		r.at++
		return r.castExpression()
	case "sizeof", "alignof":
		return r.measure()
	case "noexcept":
		r.at = r.After(at + 1)
		return truthValue(true)
	case "::":
		if r.At(at+1) == "new" || r.At(at+1) == "delete" {
			r.at++
			return r.unary()
		}
	case "new":
		return r.newExpression()
	case "delete":
		return r.deleteExpression()
	}
	return r.postfix(r.marked(r.primary(), at), at)
}

// measure reads sizeof or alignof.
func (r *reader) measure() value {
	at := r.at
	isSize := r.next() == "sizeof"
	placed := func(x ir.Expr) value { return rvalue(ir.Placed(x, r.pos(at)), ulongType) }
	if r.accept("...") {
		pack := r.packNamed(r.At(r.at + 1))
		if pack == nil || r.deducing {
			r.fail(at, "%s is not a pack", r.At(r.at+1))
		}
		r.at = r.After(r.at)
		return placed(ir.IntOf(ir.Uint64, int64(len(pack.pack))))
	}
	var t qtype
	if r.is("(") && r.At(r.After(r.at)) != "{" && r.startsCast() {
		r.within("(", ")", func() { t = r.typeName().referent() })
	} else {
		t = r.unevaluatedValue(r.castExpression).t
	}
	if r.require(t, at); !isSize {
		return placed(ir.IntOf(ir.Uint64, r.alignOf(t, at)))
	}
	size := sizeOf(t.low)
	for extent := range ir.All[*ir.Ref](size) {
		if changed := r.assignedAt[extent.Var]; cmp.Or(changed.Line-extent.Line, changed.Col-extent.Col) > 0 {
			r.failWithHint(at, "Keep the length in a variable that does not change.",
				"the size of this array is not known, since %s has changed on line %d", extent.Var.Name, changed.Line)
		}
	}
	return placed(size)
}

func sizeOf(t *ir.Type) ir.Expr {
	if t.Size() >= 0 || t.Len < 0 && t.Extent == nil {
		return ir.IntOf(ir.Uint64, max(t.Size(), 0))
	}
	extents, _ := t.Dims()
	return ir.NewBinary(ir.Mul, extents[0], sizeOf(t.Elem))
}

func (r *reader) primary() value {
	at, token := r.at, r.Token(r.at)
	switch token.Kind {
	case lex.Number:
		return r.number()
	case lex.Char:
		return r.character()
	case lex.String:
		return r.stringValue(r.text(), at)
	}
	switch word := token.Text; {
	case word == "(":
		return r.parenthesized()
	case word == "[" && r.CPlusPlus:
		return r.lambda()
	case token.Kind != lex.Keyword && !r.startsName(at):
	case r.startsName(at):
		if v, ok := r.intrinsic(); ok {
			return v
		}
		if r.CPlusPlus && r.afterType(at) != 0 {
			return r.functionalCast()
		}
		n := r.name()
		if n.symbol != nil && n.template != nil && n.template.kind == classTemplate && (r.is("(") || r.is("{")) {
			t, init := opaque(dependentKind, n.text), r.initializerAt()
			t.template = n.template
			t = r.deducedClass(t, init)
			return rvalue(r.initialized(t, init), t)
		}
		return r.nameValue(n)
	case word == "true" || word == "false":
		v := truthValue(r.next() == "true")
		return rvalue(ir.Placed(v.x, r.pos(at)), v.t)
	case word == "nullptr":
		r.at++
		return rvalue(ir.Placed(ir.NewInt(0), r.pos(at)), nullType)
	case word == "this":
		r.at++
		return r.this(at)
	case word == "_Generic":
		return r.genericSelection()
	case strings.HasSuffix(word, "_cast"):
		return r.namedCast()
	case r.CPlusPlus && r.afterType(at) != 0:
		return r.functionalCast()
	}
	r.unexpected("an expression")
	return value{}
}

func (r *reader) parenthesized() (v value) {
	if dots := r.foldDots(r.at); dots >= 0 {
		return r.fold(dots)
	}
	r.within("(", ")", func() {
		if r.is("{") {
			v = r.statementExpression()
		} else {
			v = r.expression()
		}
	})
	v.declared = qtype{}
	return v
}

// functionalCast reads T(x), T() and T{...}.
func (r *reader) functionalCast() value {
	at := r.at
	t := r.specifiers(r.afterType(at)).qtype
	if t.ctype == nil || !r.is("(") && !r.is("{") {
		r.at = at
		r.unexpected("an expression")
	}
	init := r.initializerAt()
	switch {
	case len(init.args) == 1 && init.args[0].list == nil:
		return r.cast(init.args[0], t, false, at)
	case t.kind == voidKind:
		return nothing()
	default:
		return resultValue(r.initialized(t, init), t)
	}
}

func (r *reader) namedCast() value {
	at := r.at
	word := r.next()
	if word == "dynamic_cast" {
		r.fail(at, "dynamic_cast is not supported")
	}
	r.expect("<")
	t := r.typeName()
	r.expect(">")
	var v value
	r.within("(", ")", func() { v = r.expression() })
	return r.cast(v, t, word == "reinterpret_cast", at)
}

func (r *reader) genericSelection() (v value) {
	at := r.at
	r.at++
	r.within("(", ")", func() {
		t, chosen := r.unevaluatedValue(r.assignment).t.decayed(), 0
		for r.accept(",") {
			isDefault := r.accept("default")
			if matches := !isDefault && same(r.typeName(), t); matches || isDefault && chosen == 0 {
				chosen = r.at + 1
			}
			r.at = r.elementEnd(r.at)
		}
		if chosen == 0 {
			r.fail(at, "_Generic has no case for a %s", t)
		}
		r.visit(chosen, r.scope, func() { v = r.assignment() })
	})
	return v
}
