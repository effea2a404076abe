package cfront

import (
	"slices"
	"strconv"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/diag"
)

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
	if d.isUnsized() || d.kind == functionKind {
		d.qtype = d.decayed().with(qualifiers{restrict: d.restrict})
	}
	t := d.qtype
	if t.kind == arrayKind { // the variable stays an array, so that its size is known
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
		case "&", "&&":
			s.objectIs = r.next()
		case "override", "final", "mutable", "constexpr":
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
