package cfront

import (
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// A scope starts with only an index: for each name, the outlined declarations that may declare it. The
// first lookup of a name reads those, each in its own scope and at its own tokens, and keeps either the
// symbol or the error. A symbol is visible from the token that declares it, so the order of reading does
// not change what a name means.

// A symbol is what a name stands for.
type symbol struct {
	at int // where it is declared; it is visible from there on

	// A variable has the type t, and a constant if it is const. An enumerator has only the constant, and
	// an alias is another name for an object.
	variable *ir.Var
	constant ir.Expr
	alias    *value
	t        qtype
	owner    *body // of a local

	typedef   qtype
	namespace *scope
	functions []*function
	template  *template    // of a class, an alias or a variable
	fieldOf   *class       // it is a member that each object has
	holder    *placeholder // a template's value or template parameter, while it is deduced

	isPack bool
	pack   []*symbol
	whole  *symbol // the pack that it is one element of

	// err says why a declaration could not be read. It is only reported if the name is used.
	err *diag.Error
}

func (s *symbol) isType() bool { return s != nil && s.typedef.ctype != nil }

func (s *symbol) isTemplate() bool {
	return s != nil && (s.template != nil || s.holder != nil && s.holder.isTemplate ||
		slices.ContainsFunc(s.functions, func(f *function) bool { return f.generic != nil }))
}

type scope struct {
	parent      *scope
	isNamespace bool
	class       *class
	prefix      string // of the names within, such as a::b::
	binds       bool   // the parameters of a template
	hasPacks    bool   // it or a scope around it declares a pack

	symbols map[string]*symbol
	pending map[string][]*pending
	usings  []*pending // using directives and inline namespaces
	visited bool       // by the search that is under way
}

// A pending declaration is outlined, and is read when one of its names is first looked up.
type pending struct {
	*outline.Declaration
	scope   *scope
	started bool
	private bool
	err     *diag.Error

	function *function // what it declared, if that is one
	target   *scope    // of a using directive
}

func newScope(parent *scope) *scope {
	return &scope{parent: parent, prefix: parent.prefix, hasPacks: parent.hasPacks}
}

func (s *scope) define(name string, sym *symbol) *symbol {
	if s.symbols == nil {
		s.symbols = map[string]*symbol{}
	}
	s.symbols[name], s.hasPacks = sym, s.hasPacks || sym.isPack
	return sym
}

func (s *scope) postpone(name string, p *pending) {
	if s.pending == nil {
		s.pending = map[string][]*pending{}
	}
	s.pending[name] = append(s.pending[name], p)
}

func (s *scope) enclosingNamespace() *scope {
	for !s.isNamespace {
		s = s.parent
	}
	return s
}

func (r *reader) openScope()  { r.scope = newScope(r.scope) }
func (r *reader) closeScope() { r.scope = r.scope.parent }

// own returns what s itself declares under name.
func (r *reader) own(s *scope, name string) *symbol {
	if list := s.pending[name]; list != nil {
		for _, p := range list {
			r.force(p)
		}
		delete(s.pending, name)
	}
	return s.symbols[name]
}

// force reads a pending declaration. If that fails, its names repeat the error where they are used.
func (r *reader) force(p *pending) {
	if p.started {
		return
	}
	if c := p.scope.class; c != nil && c.template != nil {
		r.enterInstance(p.Start)
		defer r.leaveInstance()
	}
	p.started = true
	finished := false
	defer func() { p.started = finished }() // a limit leaves it to be read again
	p.err = r.attempt(func() { r.elsewhere(p.Start, p.scope, func() { r.outlined(p) }) })
	if finished = true; p.err != nil {
		p.scope.poison(p.Declaration, p.err)
	}
}

func (s *scope) poison(d *outline.Declaration, err *diag.Error) {
	for _, name := range d.Names {
		if sym := s.symbols[name]; sym == nil {
			s.define(name, &symbol{at: d.Start, err: err})
		} else if sym.functions != nil {
			sym.err = err
		}
	}
}

// declared is own, where in C++ a tag counts as a name.
func (r *reader) declared(s *scope, name string) *symbol {
	sym := r.own(s, name)
	if sym == nil && r.CPlusPlus && (s.symbols != nil || s.pending != nil) {
		return r.own(s, outline.TagPrefix+name)
	}
	return sym
}

// member returns what s::name stands for, or nil.
func (r *reader) member(s *scope, name string) *symbol {
	if s.class != nil {
		r.open(s.class, r.at)
		s = s.class.scope
	}
	sym := r.declared(s, name)
	if s.class != nil {
		for i := 0; sym == nil && i < len(s.class.bases); i++ {
			sym = r.member(s.class.bases[i].scope, name)
		}
		return sym
	}
	if s.isNamespace {
		sym = r.throughUsings(s, name, sym)
	}
	if s == r.global && (sym == nil || sym.functions != nil && r.CPlusPlus) {
		sym = merged(sym, r.member(r.library, name))
	}
	return sym
}

// throughUsings adds to sym what the using directives of s bring in.
func (r *reader) throughUsings(s *scope, name string, sym *symbol) *symbol {
	if s.visited || len(s.usings) == 0 {
		return sym
	}
	for _, using := range s.usings {
		if sym != nil && sym.functions == nil {
			break
		}
		if r.force(using); using.target != nil {
			found := r.declared(using.target, name)
			s.visited = true // directives may form a cycle
			func() {
				defer func() { s.visited = false }()
				sym = merged(sym, r.throughUsings(using.target, name, found))
			}()
		}
	}
	return sym
}

// merged returns first, with the overloads of second if both are functions.
func merged(first, second *symbol) *symbol {
	if first == nil {
		return second
	}
	if second == nil || first.functions == nil || second.functions == nil {
		return first
	}
	both := &symbol{at: min(first.at, second.at), functions: slices.Clone(first.functions), err: first.err}
	both.functions = lists.AppendNew(both.functions, second.functions...)
	return both
}

// lookup returns what an unqualified name stands for at the cursor, or nil.
func (r *reader) lookup(name string) *symbol {
	return r.lookupIf(name, func(*symbol) bool { return true })
}

// lookupIf passes over the symbols that are not wanted. A name that is only declared further down is
// found too, as C's implicit declarations and the second phase of templates would find it.
func (r *reader) lookupIf(name string, wanted func(*symbol) bool) *symbol {
	var later, used *symbol
	for s := r.scope; s != nil; s = s.parent {
		var sym *symbol
		switch {
		case s.isNamespace:
			sym = merged(r.member(s, name), used)
		case s.class != nil:
			sym = r.member(s, name)
		default:
			sym, used = r.declared(s, name), r.throughUsings(s, name, used)
		}
		switch {
		case sym == nil || !wanted(sym):
		case sym.at <= r.at || s.class != nil:
			return sym
		case later == nil && s.isNamespace:
			later = sym
		}
	}
	return later
}

// index notes the declarations from first up to end, at the scope of the namespace s.
func (r *reader) index(s *scope, first, end int) {
	r.descend()
	defer r.ascend()
	for _, d := range r.Declarations(first, end, "") {
		p := &pending{Declaration: d, scope: s}
		if s == r.global && r.bundled(d.Start) && r.isBundledHeader(d.Start) {
			p.scope = r.library
		}
		switch {
		case d.Kind == outline.Namespace:
			r.index(r.namespace(p), d.Body+1, r.Partner(d.Body))
			continue
		case d.Kind == outline.Using:
			p.scope.usings = append(p.scope.usings, p)
		case d.Kind != outline.Simple:
		case d.Owner != "":
			r.indexQualified(p)
		default:
			for _, name := range d.Names {
				p.scope.postpone(name, p)
			}
		}
		if !r.bundled(d.Start) {
			r.indexed = append(r.indexed, p)
		}
	}
}

func (r *reader) isBundledHeader(at int) bool { return r.Token(at).File.Name[0] == '<' }

// namespace returns the scope that p opens.
func (r *reader) namespace(p *pending) *scope {
	s := p.scope
	if len(p.Names) == 0 && r.At(p.Rest) != "extern" {
		return s // an unnamed namespace only hides its names from other files
	}
	for _, name := range p.Names {
		sym := s.symbols[name]
		if sym == nil && s == r.global {
			sym = r.library.symbols[name]
		}
		if sym == nil || sym.namespace == nil {
			sym = s.define(name, &symbol{namespace: &scope{parent: s, isNamespace: true, prefix: s.prefix + name + "::"}})
			if r.At(p.Rest) == "inline" {
				s.usings = append(s.usings, &pending{started: true, target: sym.namespace})
			}
		}
		s = sym.namespace
	}
	return s
}

// indexQualified notes the definition of what a namespace or a class has declared.
func (r *reader) indexQualified(p *pending) {
	if len(p.Names) == 0 {
		return
	}
	target := p.scope
	for i := p.Qualified; i < p.Name && target != nil; i++ {
		if r.At(i) == "::" {
			continue
		}
		var sym *symbol
		for s := target; s != nil && sym == nil; s = s.parent {
			sym = s.symbols[r.At(i)]
		}
		if target = nil; sym != nil {
			target = sym.namespace
		}
	}
	if target != nil {
		p.scope, p.Owner = target, ""
		target.postpone(p.Names[0], p)
		return
	}
	key := p.Owner + "::" + p.Names[0]
	r.outOfLine[key] = append(r.outOfLine[key], p)
}
