package cfront

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// A template is kept as its tokens. An instance is made by reading them in a scope where each parameter
// names its argument, so nothing that is read is ever dependent, except while arguments are deduced.
type template struct {
	*pending
	name   string
	kind   templateKind
	params []templateParameter
	// heads has the parameters of all its declarations, any of which may have the defaults.
	heads     [][]templateParameter
	specials  []*template // the specializations of a class or a variable
	instances map[string]*symbol

	declare  func() *function // reads the head of a function
	patterns []pattern        // of a function's parameters
	specific []argument       // the pattern of a specialization
	holders  []argument
}

type templateKind uint8

const (
	classTemplate templateKind = iota
	aliasTemplate
	variableTemplate
	functionTemplate
)

type templateParameter struct {
	name             string
	kind             argumentKind
	isPack           bool
	start, defaultAt int
}

// templateHead reads the parameters after the < at open.
func (r *reader) templateHead(open int) (params []templateParameter) {
	isTemplate := func(i int) bool {
		return r.At(i) != "value" && !slices.ContainsFunc(params, func(p templateParameter) bool { return p.name == r.At(i) && p.kind == valueArgument })
	}
	for i := open + 1; r.At(i) != ">" && !r.Closes(i) && r.At(i) != ";"; {
		end := r.ElementEnd(i, true, isTemplate)
		p, last := templateParameter{start: i, kind: valueArgument}, end
		for j := i; j < end && p.defaultAt == 0; j = r.After(j) {
			switch r.At(j) {
			case "<":
				j = max(r.AfterAngles(j)-1, j)
			case "...":
				p.isPack = true
			case "=":
				p.defaultAt, last = j+1, j
			}
		}
		words := last - i - strings.Count(r.At(i+1), "...")
		if r.At(i) == "template" {
			p.kind = templateArgument
		} else if (r.At(i) == "typename" || r.At(i) == "class") && words <= 2 {
			p.kind = typeArgument
		}
		for r.At(last-1) == ")" && last-1 > i { // float (*f)(float), or float f(float)
			if open := r.Partner(last - 1); open < last-1 && r.At(open+1) != "*" && r.At(open+1) != "&" {
				last = open
			} else {
				last--
			}
		}
		if last-1 > i && r.IsName(last-1) && r.At(last-2) != "::" && (r.At(last-2) != "const" || last-2 > i) {
			p.name = r.At(last - 1)
		}
		if params, i = append(params, p), end; r.At(i) == "," {
			i++
		}
	}
	return params
}

func (r *reader) newTemplate(p *pending, name string) *template {
	t := &template{pending: p, name: name, instances: map[string]*symbol{}}
	if len(p.Heads) > 0 {
		t.params = r.templateHead(p.Heads[len(p.Heads)-1])
	}
	for i := p.Params; p.Params != 0 && i < r.Partner(p.Params); i++ {
		if r.At(i) == "auto" && r.At(i-1) != "(" || r.At(i) == "auto" && i-1 == p.Params {
			isPack := r.At(i+1) == "..." || r.At(i+2) == "..." && r.At(i + 1)[0] == '&'
			t.params = append(t.params, templateParameter{name: autoName(i), isPack: isPack})
		}
	}
	t.heads = [][]templateParameter{t.params}
	return t
}

func (r *reader) declareTemplate(p *pending) {
	if len(p.Names) == 0 {
		r.at = p.Rest
		r.unexpected("a declaration")
	}
	key := p.Names[0]
	t := r.newTemplate(p, strings.TrimPrefix(key, outline.TagPrefix))
	switch {
	case key != t.name:
	case r.At(p.Rest) == "using":
		t.kind = aliasTemplate
	case p.Params == 0:
		t.kind = variableTemplate
	default:
		t.kind, t.declare = functionTemplate, func() *function { return r.functionHead(p) }
		p.function = r.addFunction(p.scope, r.genericFunction(t))
		return
	}
	sym := p.scope.symbols[key]
	switch {
	case p.Specialized:
		if sym = r.member(p.scope, t.name); sym == nil || sym.template == nil {
			r.failUnknown(p.Name, t.name, "the template %s is not declared")
		}
		sym.template.specials = append(sym.template.specials, t)
	case sym == nil || sym.template == nil:
		p.scope.define(key, &symbol{at: p.Start, template: t})
	default:
		if sym.template.heads = append(sym.template.heads, t.params); p.Body != 0 {
			sym.template.pending, sym.template.params = p, t.params
		}
	}
}

// bind returns a scope within outer in which params name args.
func bind(outer *scope, params []templateParameter, args []argument) *scope {
	s := newScope(outer)
	s.binds = true
	for i, arg := range args[:min(len(args), len(params))] {
		s.define(params[i].name, arg.symbol())
	}
	return s
}

// completed returns one argument for each parameter of t. Those that are not known take their defaults.
func (r *reader) completed(t *template, known []argument, at int) []argument {
	args := make([]argument, 0, len(t.params))
	for i, param := range t.params {
		arg := argument{kind: missingArgument}
		if i < len(known) {
			arg = known[i]
		}
		if arg.kind == missingArgument {
			arg = r.defaultArgument(t, args, at)
		}
		if arg.kind == packArgument {
			arg.pack = slices.Clone(arg.pack)
			for j := range arg.pack {
				arg.pack[j] = r.conformed(arg.pack[j], param, t, args, at)
			}
		} else {
			arg = r.conformed(arg, param, t, args, at)
		}
		args = append(args, arg)
	}
	return args
}

// grouped gathers the arguments that fall to a pack.
func (r *reader) grouped(t *template, args []argument, at int) []argument {
	for i, param := range t.params {
		if param.isPack && i < len(args) {
			return append(slices.Clone(args[:i]), argument{kind: packArgument, pack: args[i:]})
		}
	}
	if len(args) > len(t.params) {
		r.fail(at, "%s takes %d template arguments, but there are %d", t.name, len(t.params), len(args))
	}
	return args
}

func (r *reader) defaultArgument(t *template, earlier []argument, at int) (arg argument) {
	i := len(earlier)
	for _, head := range t.heads {
		if i < len(head) && head[i].defaultAt != 0 {
			r.elsewhere(head[i].defaultAt, bind(t.scope, head, earlier), func() {
				r.inAngles, r.deducing = true, slices.ContainsFunc(earlier, argument.isDependent)
				arg = r.templateArgument()
			})
			return arg
		}
	}
	if !t.params[i].isPack {
		r.fail(at, "%s needs a template argument for %s", t.name, t.params[i].name)
	}
	return argument{kind: packArgument}
}

// conformed checks arg against its parameter, and converts a value to the parameter's type.
func (r *reader) conformed(arg argument, param templateParameter, t *template, earlier []argument, at int) argument {
	if param.kind == templateArgument && arg.kind == typeArgument && arg.t.class != nil && arg.t.class.template != nil {
		return argument{kind: templateArgument, template: arg.t.class.template} // a class's own name within it
	}
	if arg.kind == anyArgument || arg.holder != nil {
		return arg
	}
	if arg.kind != param.kind {
		r.fail(at, "the template argument %s does not fit the parameter %s of %s", arg, param.name, t.name)
	}
	if arg.kind != valueArgument {
		return arg
	}
	var want qtype
	err := r.attempt(func() {
		r.elsewhere(param.start, bind(t.scope, t.params, earlier), func() {
			r.scope.hasPacks = r.scope.hasPacks || param.isPack
			want = r.declarator(r.specifiers(-1), optional).referent().decayed()
		})
	})
	switch {
	case err != nil && !slices.ContainsFunc(earlier, argument.isDependent):
		diag.Raise(err)
	case arg.callee != nil:
		if err != nil || isDependent(want) {
			want = qtype{}
		}
		f := r.onlyFunction(arg.callee, want, at)
		return argument{kind: valueArgument, t: pointerTo(f.t), value: r.functionAddress(f, at), function: f}
	case err == nil && !isDependent(want):
		arg.t, arg.value = want, r.folded(r.converted(arg.symbol().constantValue(), want, at))
	}
	return arg
}

func (r *reader) enterInstance(at int) {
	r.checkInterrupt()
	if r.templateDepth >= maxTemplateDepth {
		r.exhaust(at, "templates are instantiated more than %d deep", maxTemplateDepth)
	}
	r.templateDepth++
}

func (r *reader) leaveInstance() { r.templateDepth-- }

// cached returns the instance of t for args, which create makes the first time.
func (r *reader) cached(t *template, args []argument, at int, create func() *symbol) *symbol {
	key := spellArguments(args, true)
	sym := t.instances[key]
	if sym == nil {
		if r.instances++; r.instances > maxInstances {
			r.exhaust(at, "the file needs more than %d instances of templates", maxInstances)
		}
		r.enterInstance(at)
		defer r.leaveInstance()
		if err := r.attempt(func() { sym = create() }); err != nil {
			sym = &symbol{err: err}
		}
		t.instances[key] = sym
	}
	if sym.err != nil {
		diag.Raise(sym.err)
	}
	return sym
}

// instance returns the class, type or variable that t gives for args.
func (r *reader) instance(t *template, given []argument, at int) *symbol {
	args := r.completed(t, r.grouped(t, given, at), at)
	readAlias := func() (sym *symbol) {
		r.elsewhere(r.AfterAttributes(t.Name+1)+1, bind(t.scope, t.params, args), func() {
			r.deducing = slices.ContainsFunc(args, argument.isDependent)
			sym = &symbol{typedef: r.typeName()}
		})
		return sym
	}
	if slices.ContainsFunc(args, argument.isDependent) {
		if t.kind == aliasTemplate {
			return readAlias()
		}
		if t.kind == variableTemplate {
			r.fail(at, "%s depends on what is being deduced", t.name)
		}
		dependent := opaque(dependentKind, t.name)
		dependent.template, dependent.args = t, flattened(args)
		return &symbol{typedef: dependent}
	}
	return r.cached(t, args, at, func() *symbol {
		name := t.scope.prefix + t.name + spellArguments(args, false)
		switch t.kind {
		case aliasTemplate:
			return readAlias()
		case variableTemplate:
			chosen, bound := r.specialization(t, args)
			s := bind(chosen.scope, chosen.params, bound)
			s.prefix = strings.TrimPrefix(name, t.scope.prefix+t.name) + "::"
			s.define(t.name, &symbol{template: t}) // its value may use other instances
			r.elsewhere(chosen.Rest, s, func() { r.declaration(&pending{scope: s}) })
			s.symbols[t.name].at, s.symbols[t.name].template = 0, nil
			s.symbols[t.name].variable.Name = ir.Identifier(name)
			return s.symbols[t.name]
		default:
			c := r.newClass(t.name, name, t.scope, r.At(t.Rest) == "union")
			c.t.low.Name = structName(t, args)
			c.template, c.args, c.bundled = t, args, r.bundled(t.Start)
			return &symbol{typedef: c.t}
		}
	})
}

// spellArguments writes template arguments as c++filt does.
func spellArguments(args []argument, unique bool) string {
	parts := lists.Map(flattened(args), func(arg argument) string { return arg.spelling(unique) })
	text := strings.Join(parts, ", ")
	if unique {
		for _, arg := range args {
			text += fmt.Sprint(" ", len(arg.pack))
		}
	} else if len(text) > maxNameBytes {
		text = text[:maxNameBytes] + "..."
	} else if strings.HasSuffix(text, ">") {
		text += " "
	}
	return "<" + text + ">"
}

// maxNameBytes keeps names from doubling with each level of a runaway template.
const maxNameBytes = 2000

// structName names an instance of a class in C. It leaves out allocators, which would double its length.
func structName(t *template, args []argument) string {
	name := t.scope.prefix + t.name
	for _, arg := range flattened(args) {
		switch c := arg.t; {
		case arg.kind != typeArgument || c.class == nil:
			name += " " + arg.String()
		case c.class.tag != "allocator":
			name += " " + c.low.Name
		}
	}
	return ir.Identifier(name[:min(len(name), maxNameBytes)])
}
