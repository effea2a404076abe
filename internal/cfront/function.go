package cfront

import (
	"slices"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// A function is declared when its name is looked up, and its body is read once something needs it.
type function struct {
	*ir.Func
	*signature
	t      qtype
	result qtype
	key    string // its name in its scope
	home   *scope
	class  *class // of *this, or nil

	definition *outline.Declaration // nil without a body
	implicit   func() *ir.Block     // makes the body of a member that the compiler writes

	generic  *template // it is a template, and has no signature
	template *function // that it is an instance of
	args     []argument

	host, constexpr, explicit, deleted, defaulted, virtual, overloadable bool

	declaredAt, site int
	needed, started  bool
	searched         bool // for a definition elsewhere
	inline           ir.Expr
	err              *diag.Error
}

func (r *reader) genericFunction(t *template) *function {
	f := &function{Func: &ir.Func{Pos: r.pos(t.Name), Name: t.scope.prefix + t.name}, key: t.name, home: t.scope, generic: t}
	f.Kernel, f.Library, f.host = r.Contains(t.Start, t.Params, "__global__"), r.bundled(t.Start), r.isHost(t.Declaration)
	return f
}

// isHost reports whether d is a function of a GPU's language that only the host runs.
func (r *reader) isHost(d *outline.Declaration) bool {
	return r.onGPU() && !r.bundled(d.Name) && !slices.ContainsFunc(r.Tokens[d.Start:max(d.Params, d.Start)], func(t lex.Token) bool {
		return t.Text == "__device__" || t.Text == "__global__" || t.Text == "constexpr"
	})
}

// functionHead reads an outlined function up to its body.
func (r *reader) functionHead(p *pending) *function {
	r.at, r.body.scanning = p.Rest, r.isHost(p.Declaration) && len(p.Names) > 0 && r.launching[p.Names[len(p.Names)-1]]
	var s *specifiers
	if err := r.attempt(func() { s = r.specifiers(p.Qualified) }); err != nil && !r.body.scanning {
		diag.Raise(err)
	} else if err != nil {
		s, r.at = &specifiers{qtype: unknownType}, p.Qualified
	}
	d := r.declarator(s, ofFunction)
	if d.signature == nil {
		r.fail(d.at, "%s has a body but no parameter list", d.name)
	}
	f := r.newFunction(s, d)
	switch {
	case p.Defines() && r.at != p.Body && r.at != p.Inits && !r.is("try"):
		if r.IsName(r.at) {
			r.failUnknown(r.at, r.peek(), "%s is not declared")
		}
		r.unexpected("'{'")
	case p.Defines():
		f.definition = p.Declaration
	case r.accept("="):
		f.deleted, f.defaulted = r.is("delete"), r.is("default")
	}
	f.host = f.host && !f.defaulted
	return f
}

func (r *reader) newFunction(s *specifiers, d *declared) *function {
	f := &function{t: d.qtype, result: d.elem, key: d.name, signature: d.signature, home: r.scope}
	if f.signature == nil { // declared through a typedef
		f.signature = &signature{scope: newScope(r.scope), variadic: d.variadic}
		for _, t := range d.params {
			f.params = append(f.params, &parameter{qtype: t, variable: &ir.Var{Name: "unused", Type: t.low, Param: true}})
		}
	}
	c, prefix := r.scope.enclosingClass(), r.scope.prefix
	if c != nil && s.has["friend"] {
		prefix = c.scope.enclosingNamespace().prefix
	} else if c != nil && !s.has["static"] && r.body.function == nil {
		f.class = c
	}
	name := d.name
	if c != nil {
		name = strings.NewReplacer(outline.Constructor, c.tag, outline.Destructor, "~"+c.tag).Replace(name)
	}
	if name == outline.Conversion {
		name += f.result.String()
	}
	f.Func = &ir.Func{
		Pos: r.pos(d.at), Name: prefix + name, Result: f.result.low, Attributes: d.ofFunction, Library: r.bundled(d.at),
		Kernel: s.has["__global__"], Static: s.has["static"] && c == nil, Inline: s.has["inline"],
	}
	f.constexpr, f.explicit, f.virtual, f.overloadable = s.has["constexpr"], s.has["explicit"], s.has["virtual"], d.overloadable || r.CPlusPlus
	f.host = r.onGPU() && !f.Library && !f.Kernel && !f.constexpr && !s.has["__device__"]
	r.byTree[f.Func] = f
	return f
}

// addFunction returns the function that f declares in s, which an earlier declaration may have introduced.
func (r *reader) addFunction(s *scope, f *function) *function {
	sym := s.symbols[f.key]
	if sym == nil || sym.functions == nil {
		earlier := sym
		if sym = s.define(f.key, &symbol{at: r.at}); earlier != nil {
			sym.err = earlier.err
		}
	}
	if f.generic == nil {
		for _, earlier := range sym.functions {
			if earlier.generic == nil && earlier.home == f.home && (!f.overloadable && !earlier.overloadable || sameSignature(earlier, f) && earlier.host == f.host) ||
				earlier.generic == nil && !f.overloadable && !earlier.overloadable {
				if f.definition != nil && earlier.definition != nil {
					r.fail(f.definition.Name, "%s is already defined on line %d", f.Name, earlier.Line)
				}
				earlier.adopt(f)
				return earlier
			}
		}
	}
	f.declaredAt, sym.functions = r.at, append(sym.functions, f)
	return f
}

func sameSignature(f, g *function) bool {
	return slices.EqualFunc(f.t.params, g.t.params, same) && f.object.isConst == g.object.isConst && f.objectIs == g.objectIs &&
		(f.key != outline.Conversion || same(f.result, g.result))
}

// adopt adds to f what another declaration of it says.
func (f *function) adopt(other *function) {
	f.Kernel, f.Static, f.Inline = f.Kernel || other.Kernel, f.Static || other.Static, f.Inline || other.Inline
	for _, attribute := range other.Attributes {
		if _, known := f.Attribute(attribute.Name); !known {
			f.Attributes = append(slices.Clip(f.Attributes), attribute)
		}
	}
	kept, source := f.signature, other.signature
	if other.definition != nil || f.unstated && f.definition == nil {
		kept, source = source, kept
		f.Pos, f.definition, f.t, f.result, f.Result = other.Pos, other.definition, other.t, other.result, other.Result
	}
	for i, param := range kept.params[:min(len(kept.params), len(source.params))] {
		if param.defaultAt == 0 {
			param.defaultAt, param.scope = source.params[i].defaultAt, source.params[i].scope
		}
	}
	f.signature, f.defaulted = kept, f.defaulted || other.defaulted
}

// functionInstance returns the instance of a function template for one argument to each parameter.
func (r *reader) functionInstance(generic *function, args []argument, at int) *function {
	t := generic.generic
	if slices.ContainsFunc(args, argument.isDependent) {
		r.fail(at, "%s depends on what is being deduced", t.name)
	}
	return r.cached(t, args, at, func() *symbol {
		var f *function
		r.elsewhere(t.Rest, bind(t.scope, t.params, args), func() { f = t.declare() })
		f.template, f.args, f.home, f.Instance = generic, args, t.scope, true
		f.Name += spellArguments(args, false)
		return &symbol{functions: []*function{f}}
	}).functions[0]
}

// isSpecialization reports whether f is declared as template <> void f<int>(int).
func (f *function) isSpecialization() bool {
	return f.generic != nil && len(f.generic.params) == 0
}

// findBody looks for f's body outside the declaration that introduced it.
func (r *reader) findBody(f *function) {
	if f.searched {
		return
	}
	f.searched = true
	if f.template != nil {
		if sym := f.home.symbols[f.key]; sym != nil {
			for _, sibling := range sym.functions {
				r.adoptSibling(f, sibling)
			}
		}
	}
	if c := f.home.class; c != nil {
		for _, p := range r.outOfLine[c.tag+"::"+f.key] {
			if f.definition == nil || len(p.Heads) > 0 && r.At(p.Heads[len(p.Heads)-1]+1) == ">" {
				r.adoptOutOfLine(f, p, c)
			}
		}
	}
}

// adoptSibling gives an instance the body of an explicit specialization, or of a later declaration.
func (r *reader) adoptSibling(f, sibling *function) {
	t := sibling.generic
	if t == nil || sibling == f.template || !t.Defines() {
		return
	}
	_ = r.attempt(func() { // one that cannot be read for these arguments is another function
		var other *function
		switch {
		case sibling.isSpecialization():
			if other = r.functionInstance(sibling, nil, t.Name); !r.specializes(t.pending, other, f) {
				return
			}
		case f.definition == nil && len(t.params) == len(f.args):
			other = r.functionInstance(sibling, r.completed(t, f.args, t.Name), t.Name)
		default:
			return
		}
		if sameSignature(f, other) {
			other.Name = f.Name
			r.cachedAs(t, other, f)
			f.adopt(other)
		}
	})
}

// cachedAs makes later uses of the instance other get f.
func (r *reader) cachedAs(t *template, other, f *function) {
	if len(t.params) > 0 {
		t.instances[spellArguments(other.args, true)].functions[0] = f
	}
}

// specializes reports whether the explicit specialization or instantiation p, whose head is special, is of f.
func (r *reader) specializes(p *pending, special, f *function) bool {
	return r.deduceFromType(f.template, r.writtenArguments(p), special.t, p.Name) == f
}

func (r *reader) writtenArguments(p *pending) (args []argument) {
	if p.Specialized && r.At(p.Name+1) == "<" {
		r.elsewhere(p.Name+1, p.scope, func() { args = r.templateArguments() })
	}
	return args
}

func (r *reader) adoptOutOfLine(f *function, p *pending, c *class) {
	s := r.scopeOfDefinition(p, c)
	if s == nil {
		return
	}
	if f.template != nil && len(p.Heads) > 0 {
		s = bind(s, r.templateHead(p.Heads[len(p.Heads)-1]), f.args)
	}
	err := r.attempt(func() {
		r.elsewhere(p.Rest, s, func() {
			if other := r.functionHead(p); sameSignature(f, other) && (!p.Specialized || f.template != nil && r.specializes(p, other, f)) {
				f.adopt(other)
				p.function = f
			}
		})
	})
	if f.template == nil && err != nil {
		p.err = err
	}
}
