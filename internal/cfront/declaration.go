package cfront

import (
	"slices"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// outlined reads a pending declaration of a namespace or a class.
func (r *reader) outlined(p *pending) {
	switch {
	case p.Kind == outline.Using:
		r.at = p.Rest + 2
		p.target = r.scopeOf(r.name())
	case len(p.Heads) > 0 || p.Defines() && r.CPlusPlus && r.Contains(p.Params, r.Partner(p.Params), "auto"):
		r.declareTemplate(p)
	case p.Params != 0 && (p.Defines() || p.scope.class != nil || p.Friend):
		p.function = r.addFunction(p.scope, r.functionHead(p))
	default:
		r.at = p.Rest
		r.declaration(p)
	}
}

// startsDeclaration reports whether a declaration starts at the cursor, in a block.
func (r *reader) startsDeclaration() bool {
	at := r.AfterAttributes(r.at)
	for r.At(at) == "__extension__" {
		at++
	}
	if token := r.Token(at); token.Kind == lex.Keyword && (token.Text == "using" || token.Text == "namespace" || token.Text == "static_assert") {
		return true
	}
	if r.IsName(at) && r.At(at+1) == ":" {
		return false
	}
	if r.isTypeName(at) || r.At(at) == "static_assert" || r.isQueueWord() {
		return true
	}
	if !r.startsName(at) || r.At(at) == "operator" {
		return false
	}
	// An unknown name is taken for a type where a name follows it, for the sake of the message.
	n, end := r.peekName(at)
	if n.symbol == nil && r.At(end) == "<" && r.CPlusPlus {
		end = r.AfterAngles(end)
	}
	for n.symbol == nil && r.At(end) == "*" {
		end++
	}
	return (n.symbol == nil || n.template != nil) && r.IsName(end)
}

// declaration reads a declaration at any scope, and returns the statements that it makes in a block,
// where p is nil.
func (r *reader) declaration(p *pending) []ir.Stmt {
	switch word := r.peek(); {
	case word == "static_assert":
		r.staticAssertion()
		return nil
	case r.CPlusPlus && word == "using":
		r.using()
		return nil
	case r.CPlusPlus && word == "namespace":
		name := r.At(r.at + 1)
		r.at += 2
		r.expect("=")
		r.scope.define(name, &symbol{namespace: r.scopeOf(r.name())})
		r.expect(";")
		return nil
	}
	s := r.memberSpecifiers(p)
	if s.ctype == nil {
		r.unexpected("a type")
	}
	if s.kind == classKind && s.class.tag == "" && s.name == "" && r.is(";") {
		return r.unnamedMember(s, p)
	}
	var stmts []ir.Stmt
	for more := !r.is(";"); more; more = r.accept(",") {
		stmts = append(stmts, r.withTemporaries(func() []ir.Stmt { return r.initDeclarator(s, p) })...)
	}
	r.expect(";")
	return stmts
}

// memberSpecifiers lets a field point to a type that is not known, since that leaves the layout known.
func (r *reader) memberSpecifiers(p *pending) (s *specifiers) {
	at := r.at
	if r.At(at) == "const" {
		at++
	}
	if p != nil && p.scope.class != nil && r.IsName(at) && r.At(at+1) == "*" && len(p.Names) == 1 && r.afterType(at) == 0 {
		t := r.newClass(r.At(at), r.At(at), r.scope, false)
		t.err = r.attempt(func() { r.failUnknown(at, r.At(at), "unknown type name %s") })
		r.at = at + 1
		return &specifiers{qtype: t.t}
	}
	return r.specifiers(-1)
}

func (r *reader) initDeclarator(s *specifiers, p *pending) []ir.Stmt {
	if p == nil && r.CPlusPlus && s.holder == autoType.holder && (r.is("[") || (r.is("&") || r.is("&&")) && r.At(r.at+1) == "[") {
		return r.structuredBinding(s, nil)
	}
	mode := concrete
	if s.has["typedef"] {
		mode = ofFunction
	}
	d := r.declarator(s, mode)
	switch {
	case s.has["typedef"]:
		r.defineType(d.name, d.with(qualifiers{align: d.aligned}), d.at)
	case d.kind == functionKind:
		if r.is("{") {
			r.failWithHint(r.at, "A closing brace may be missing above.", "a function cannot be defined inside another")
		}
		f, home := r.newFunction(s, d), r.scope
		if p == nil {
			home = r.scope.enclosingNamespace()
			r.own(home, d.name)
		}
		r.addFunction(home, f)
	case p != nil && p.scope.class != nil && !s.has["static"]:
		r.declareField(s, d, p)
	case p != nil:
		r.globalVariable(s, d)
	default:
		return r.localVariable(s, d, r.initializerAt)
	}
	return nil
}

func (r *reader) defineType(name string, t qtype, at int) {
	if t.name == "" && (t.kind == classKind || t.kind == enumKind || t.kind == vectorKind) {
		if t.name = r.scope.prefix + name; t.kind == classKind {
			t.low.Name = ir.Identifier(t.name)
		}
	}
	if earlier := r.scope.symbols[name]; earlier.isType() {
		at = min(at, earlier.at)
	}
	r.scope.define(name, &symbol{at: at, typedef: t})
}

func (r *reader) using() {
	r.expect("using")
	at := r.at
	switch {
	case r.accept("namespace"):
		r.scope.usings = append(r.scope.usings, &pending{started: true, target: r.scopeOf(r.name())})
	case r.At(r.AfterAttributes(at+1)) == "=":
		r.at = r.AfterAttributes(at+1) + 1
		r.defineType(r.At(at), r.typeName(), at)
	default:
		for more := true; more; more = r.accept(",") {
			r.accept("typename")
			r.usingDeclaration()
		}
	}
	r.expect(";")
}

func (r *reader) usingDeclaration() {
	n := r.name()
	if c := r.scope.class; c != nil && n.qualifier != nil && n.qualifier.class != nil && (n.text == n.qualifier.class.tag || n.text == r.At(n.start)) {
		c.inherits = n.qualifier.class
		return
	}
	if n.symbol == nil {
		if !r.isBuiltin(n.text) {
			r.failUnknown(n.start, r.words(n.start, r.at), "%s is not declared")
		}
		return
	}
	used := *n.symbol
	used.at = 0
	used.functions = slices.Clone(used.functions)
	r.scope.define(n.text, merged(r.scope.symbols[n.text], &used))
}

func (r *reader) staticAssertion() {
	at := r.at
	r.at++
	r.within("(", ")", func() {
		holds := r.truthConstant()
		message := ""
		if r.accept(",") {
			message, r.at = ": "+r.peek(), r.elementEnd(r.at)
		}
		if !holds {
			diag.Raise(r.errorAt(at, assertionFailed+"%s", message))
		}
	})
	r.expect(";")
}

const assertionFailed = "static assertion failed"
