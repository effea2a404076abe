package cfront

import (
	"slices"
	"strconv"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// declared is a name with the type that its declarator gives it.
type declared struct {
	qtype
	attributes
	name      string
	at        int // of the name
	arguments int // the < after the name, or 0
	signature *signature
}

type signature struct {
	params   []*parameter
	scope    *scope // holds the parameters
	variadic bool
	unstated bool       // f() in C
	object   qualifiers // of a method's *this
}

type parameter struct {
	qtype
	variable *ir.Var
	// The default argument is read at each call that needs it.
	defaultAt int
	scope     *scope
}

// A declaratorMode says what a declarator may be.
type declaratorMode uint8

const (
	abstract   declaratorMode = iota // it has no name
	optional                         // of a parameter
	concrete                         // parentheses after the name hold parameters or a constructor's arguments
	ofFunction                       // they hold parameters
)

func (r *reader) declarator(s *specifiers, mode declaratorMode) *declared {
	d := &declared{qtype: s.qtype, attributes: s.attributes, at: r.at}
	if d.ctype == nil { // a constructor, a destructor or a conversion
		d.qtype = voidType
	}
	r.nestedDeclarator(d, mode)
	for {
		if r.is("asm") {
			r.at = r.After(r.at + 1)
		} else if !r.attribute(&d.attributes) {
			break
		}
	}
	d.qtype = r.vectorized(d.qtype, &d.attributes)
	return d
}

func (r *reader) nestedDeclarator(d *declared, mode declaratorMode) {
	r.descend()
	defer r.ascend()
	r.pointerOperators(d)
	if mode != abstract && r.scope.hasPacks {
		r.accept("...")
	}
	if r.is("(") && r.startsNestedDeclarator(mode) {
		open := r.at
		r.at = r.After(open)
		r.suffixes(d, ofFunction)
		end := r.at
		r.at = open
		r.within("(", ")", func() { r.nestedDeclarator(d, mode) })
		r.at = end
		return
	}
	if mode != abstract {
		r.declaredName(d)
	}
	if d.name == "" && mode >= concrete && !r.is(":") {
		r.unexpected("a name")
	}
	r.suffixes(d, mode)
}

func (r *reader) pointerOperators(d *declared) {
	for levels := 0; ; levels++ {
		if r.attributes(&d.attributes); levels > maxDepth {
			r.tooDeep()
		}
		switch {
		case r.accept("*"):
			if d.kind == referenceKind {
				r.fail(r.at-1, "there are no pointers to references")
			}
			d.qtype = pointerTo(d.qtype)
		case r.CPlusPlus && (r.is("&") || r.is("&&")):
			if d.kind == voidKind {
				r.fail(r.at, "there are no references to void")
			}
			d.qtype = referenceTo(d.qtype, r.next() == "&&")
		default:
			return
		}
		d.signature = nil
		for r.qualifier(&d.qualifiers) || r.attribute(&d.attributes) { //nolint:revive // the conditions do the work
		}
	}
}

func (r *reader) startsNestedDeclarator(mode declaratorMode) bool {
	switch next := r.At(r.AfterAttributes(r.at + 1)); {
	case next == "*" || next == "&" || next == "&&":
		return true
	case mode == abstract:
		return false
	default:
		return mode >= concrete || next == "(" || r.IsName(r.at+1) && r.afterType(r.at+1) == 0
	}
}

func (r *reader) declaredName(d *declared) {
	var parts outline.Declaration
	class := ""
	if c := r.scope.enclosingClass(); c != nil && d.ctype == voidType.ctype && r.CPlusPlus && r.At(r.at-1) != "void" {
		class = c.tag
	}
	name, end := r.QualifiedName(&parts, r.at, class)
	if name == "" {
		return
	}
	d.name, d.at = name, parts.Name
	if parts.Specialized {
		d.arguments = parts.Name + 1
	}
	if name == outline.Conversion {
		r.at = parts.Name + 1
		target := &declared{qtype: r.specifiers(-1).qtype}
		r.pointerOperators(target)
		d.qtype = target.qtype
	}
	r.at = end
	r.attributes(&d.attributes)
}

// suffixes reads the brackets and parentheses after a name. The last applies first.
func (r *reader) suffixes(d *declared, mode declaratorMode) {
	r.descend()
	defer r.ascend()
	at := r.at
	switch {
	case r.is("[") && r.At(at+1) != "[":
		var q qualifiers
		length, holder := r.arrayLength(&q)
		r.suffixes(d, mode)
		if d.kind == voidKind || d.isUnsized() && d.holder == nil || d.kind == referenceKind || d.kind == functionKind {
			r.fail(at, "an array's elements must have a size")
		}
		d.qtype, d.signature = arrayOf(d.qtype, length), nil
		d.holder, d.restrict = holder, d.restrict || q.restrict
	case r.is("(") && (mode != concrete || !r.CPlusPlus || r.startsParameters(at)):
		s := r.parameters()
		if result := r.afterParameters(s); result.ctype != nil {
			d.qtype = result
		}
		d.qtype, d.signature = functionOf(d.qtype, s.types(), s.variadic), s
	}
}

func (s *signature) types() []qtype {
	types := make([]qtype, len(s.params))
	for i, param := range s.params {
		types[i] = param.plain()
	}
	return types
}

func (r *reader) arrayLength(q *qualifiers) (length ir.Expr, holder *placeholder) {
	r.within("[", "]", func() {
		for r.qualifier(q) || r.accept("static") { //nolint:revive // the conditions do the work
		}
		at := r.at
		if r.deducing && r.IsName(at) && r.At(at+1) == "]" {
			if sym := r.lookup(r.peek()); sym != nil && sym.holder != nil {
				holder, r.at = sym.holder, at+1
			}
		}
		if r.is("*") && r.At(at+1) == "]" {
			r.at++
		}
		if r.is("]") {
			return
		}
		length = r.folded(r.integer(r.assignment(), at))
		if n, ok := ir.ConstInt(length); ok && (n < 0 || n > maxObjectBytes) {
			r.fail(at, "an array cannot have %d elements", n)
		} else if !ok && ir.HasEffects(length) {
			length = r.hoistedValue(length, at)
		}
	})
	return length, holder
}

// startsParameters tells T f(int n) from T x(n).
func (r *reader) startsParameters(open int) bool {
	first := r.AfterAttributes(open + 1)
	if r.At(first) == ")" || r.At(first) == "..." || r.isTypeName(first) {
		return true
	}
	if !r.startsName(first) {
		return false
	}
	n, end := r.peekName(first)
	return n.symbol == nil && r.At(end) != "(" && r.At(end) != "." && !isPredefinedValue(n.text)
}

func (r *reader) parameters() *signature {
	r.openScope()
	defer r.closeScope()
	s := &signature{scope: r.scope, unstated: !r.CPlusPlus && r.At(r.at+1) == ")"}
	if !r.CPlusPlus && r.IsName(r.at+1) && (r.At(r.at+2) == "," || r.At(r.at+2) == ")") && r.afterType(r.at+1) == 0 {
		r.oldStyleParameters(s)
		return s
	}
	r.within("(", ")", func() {
		for !r.is(")") {
			if s.variadic = r.accept("..."); s.variadic {
				return
			}
			r.parameterOrPack(s)
			if !r.is("...") && !r.accept(",") {
				return
			}
		}
	})
	return s
}

func (r *reader) parameterOrPack(s *signature) {
	start, end := r.at, r.at
	if r.scope.hasPacks {
		end = r.elementEnd(start)
	}
	dots := r.findOutside(start, end, "...")
	if dots < 0 {
		r.declareParameter(s, r.parameter(), "")
		return
	}
	pack := &symbol{isPack: true}
	r.expand(start, dots, func(i int) {
		d := r.parameter()
		pack.pack = append(pack.pack, r.declareParameter(s, d, "_"+strconv.Itoa(i)))
	})
	if r.at = end; r.IsName(dots + 1) {
		s.scope.define(r.At(dots+1), pack)
	}
}

// findOutside returns the first token from first up to end that is text and is within no brackets, or -1.
func (r *reader) findOutside(first, end int, text string) int {
	for i := first; i < end; i = r.After(i) {
		if r.At(i) == text {
			return i
		}
		if r.At(i) == "<" && r.IsName(i-1) && r.opensArguments(i-1) {
			i = max(r.AfterAngles(i)-1, i)
		}
	}
	return -1
}

type declaredParameter struct {
	*declared
	typeText string
	err      *diag.Error
}

func (r *reader) parameter() (p declaredParameter) {
	start := r.at
	read := func() {
		s := r.specifiers(-1)
		if s.ctype == nil || r.at == start {
			r.unexpected("a type")
		}
		p = declaredParameter{declared: r.declarator(s, optional), typeText: s.typeText}
	}
	if !r.body.scanning {
		read()
	} else if err := r.attempt(read); err != nil {
		end := r.elementEnd(start)
		if r.at = r.findOutside(start, end, "="); r.at < 0 {
			r.at = end
		}
		p = declaredParameter{declared: &declared{qtype: unknownType, at: r.at - 1}, err: err}
		if r.IsName(r.at-1) && r.at-1 > start {
			p.name = r.At(r.at - 1)
		}
	}
	return p
}

func (r *reader) declareParameter(s *signature, d declaredParameter, suffix string) *symbol {
	if d.kind == voidKind {
		return nil
	}
	t := d.qtype
	if d.isUnsized() || d.kind == functionKind {
		d.qtype = d.decayed().with(qualifiers{restrict: d.restrict})
	}
	if t = d.qtype; t.kind == arrayKind { // the variable stays an array, so that its size is known
		t = t.decayed()
	}
	v := r.newVariable(d.declared, d.typeText)
	if v.Param, v.Name = true, v.Name+suffix; d.name == "" {
		v.Name = "unused"
	}
	param := &parameter{qtype: t, variable: v, scope: r.scope}
	if r.CPlusPlus && r.accept("=") {
		param.defaultAt, r.at = r.at, r.elementEnd(r.at)
	}
	s.params = append(s.params, param)
	sym := &symbol{variable: v, t: t, err: d.err}
	if d.name != "" && suffix == "" {
		r.defineLocal(d.name, sym, d.at)
	}
	return sym
}

// oldStyleParameters reads (a, b) int a; float *b;
func (r *reader) oldStyleParameters(s *signature) {
	var names []int
	r.within("(", ")", func() {
		for more := true; more; more = r.accept(",") {
			names = append(names, r.at)
			r.next()
		}
	})
	if r.Token(r.at).Kind == lex.Punct && !r.is("{") {
		r.failUnknown(names[0], r.At(names[0]), "unknown type name %s")
	}
	for !r.is("{") {
		start := r.at
		specifiers := r.specifiers(-1)
		for more := true; more; more = r.accept(",") {
			d := r.declarator(specifiers, ofFunction)
			if !slices.ContainsFunc(names, func(at int) bool { return r.At(at) == d.name }) {
				r.fail(start, "%s is not a parameter", d.name)
			}
			r.declareParameter(s, declaredParameter{declared: d, typeText: specifiers.typeText}, "")
		}
		r.expect(";")
	}
	declaredSoFar := s.params
	s.params = nil
	for _, at := range names {
		if i := slices.IndexFunc(declaredSoFar, func(p *parameter) bool { return p.variable.Name == r.At(at) }); i >= 0 {
			s.params = append(s.params, declaredSoFar[i])
		} else {
			r.declareParameter(s, declaredParameter{declared: &declared{qtype: intType, name: r.At(at), at: at}, typeText: "int"}, "")
		}
	}
}

// afterParameters reads a function's qualifiers, and returns its trailing result type if it has one.
func (r *reader) afterParameters(s *signature) (result qtype) {
	for r.CPlusPlus {
		switch r.peek() {
		case "const", "volatile", "restrict":
			r.qualifier(&s.object)
		case "&", "&&", "override", "final", "mutable", "constexpr":
			r.at++
		case "noexcept", "throw":
			if r.at++; r.is("(") {
				r.at = r.After(r.at)
			}
		case "->":
			outer := r.scope
			r.at, r.scope = r.at+1, s.scope
			result = r.typeName()
			r.scope = outer
		default:
			return result
		}
	}
	return result
}

func (r *reader) newVariable(d *declared, typeText string) *ir.Var {
	v := &ir.Var{
		Pos: r.pos(d.at), Name: ir.Identifier(d.name), Type: d.low, Space: d.space, Align: max(d.aligned, d.align), Attributes: d.ofVariable,
		Const: d.isConst, Volatile: d.volatile, Restrict: d.restrict, Reference: d.kind == referenceKind,
	}
	if typeText != "" && !r.bundled(d.at) {
		r.unit.TypeTexts[v] = typeText
	}
	return v
}
