package cfront

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// Reading starts from the roots: the functions of the user's own file, and every kernel. Templates come
// last, since their instances are found by scanning host code for launches, by explicit instantiations, by
// the names that the user gave, and failing those by their defaults. A last pass over the tokens looks for
// the word __global__ in whatever could not be outlined, so that no kernel goes unmentioned.

// A root is a function that the unit must account for: it is read, or listed with the reason.
type root struct {
	function *function // nil if there is only the reason
	ir.Unread
	at int
}

type roots struct {
	list []*root
	seen map[*function]bool
}

func (r *reader) isOwn(at int) bool { return r.Token(at).File.Name == r.unit.File }

func (r *reader) isKernel(d *outline.Declaration) bool {
	return r.Language != ir.C && r.Contains(d.Start, max(d.Params, d.Start), "__global__")
}

// checkFile refuses a file that is in another language, fails its own assertions or ends within a declaration.
func (r *reader) checkFile() *diag.Error {
	for _, p := range r.indexed {
		if err := r.foreignKernel(p); err != nil {
			return err
		}
		if p.Kind != outline.Assertion || !r.isOwn(p.Start) || r.At(p.Rest) == "asm" || len(r.missing) > 0 {
			continue
		}
		if err := r.guarded(func() { r.elsewhere(p.Rest, p.scope, r.staticAssertion) }); err != nil && strings.HasPrefix(err.Message, assertionFailed) {
			return err
		}
	}
	if last := len(r.indexed) - 1; last >= 0 && !slices.ContainsFunc(r.indexed, func(p *pending) bool { return p.Defines() }) {
		if p := r.indexed[last]; r.At(p.End-1) != ";" && r.At(p.End-1) != "}" {
			return r.guarded(func() { r.visit(r.end, r.scope, func() { r.unexpected("';'") }) })
		}
	}
	return nil
}

// foreignKernel recognises a kernel of another language.
func (r *reader) foreignKernel(p *pending) *diag.Error {
	for i := p.Start; p.Defines() && r.isOwn(p.Start) && i < p.Params; i++ {
		if word := r.At(i); r.IsName(i) && (word == "__kernel" || word == "__global__" || word == "kernel" && r.At(i+1) == "void") {
			return r.errorAt(i, "%s is not a word of this language", word).WithHint("%s", r.languageOf(word))
		}
	}
	return nil
}

func (r *reader) findRoots() []*root {
	all := &roots{seen: map[*function]bool{}}
	var templates, hosts []*pending
	for _, p := range r.indexed {
		switch {
		case p.Kind == outline.Instantiation && p.Params != 0 && r.At(p.Start) != "extern":
			hosts = append(hosts, p)
		case p.Kind != outline.Simple:
		case !p.Defines():
			if p.Body != 0 && len(p.Heads) == 0 && r.CPlusPlus || r.onGPU() && r.mentionsLaunch(p.Start, p.End) && p.Params == 0 && len(p.Heads) == 0 {
				hosts = append(hosts, p)
			}
		case len(p.Heads) > 0 || r.CPlusPlus && r.Contains(p.Params, r.Partner(p.Params), "auto"):
			templates = append(templates, p)
		case r.isHost(p.Declaration) && !r.isKernel(p.Declaration):
			hosts = append(hosts, p)
		case r.isOwn(p.Name) || r.isKernel(p.Declaration):
			r.addDefinition(all, p)
		}
	}
	for _, p := range hosts {
		r.listFailure(all, p, r.guarded(func() { r.explore(all, p) }))
	}
	for _, p := range templates {
		if r.At(p.Rest-2) == "<" && r.At(p.Rest-1) == ">" {
			r.listFailure(all, p, r.guarded(func() { r.instantiate(all, p) }))
		}
	}
	r.addInstances(all, templates)
	r.addLostKernels(all)
	return all.list
}

// listFailure lists an explicit instance of a kernel that could not be made.
func (r *reader) listFailure(all *roots, p *pending, err *diag.Error) {
	if err != nil && r.isKernel(p.Declaration) {
		r.addUnread(all, p, r.nameOf(p), err)
	}
}

func (r *reader) addInstances(all *roots, templates []*pending) {
	addKernels := func() {
		for i := 0; i < len(r.kernels); i++ { //nolint:intrange // reading one may find another
			r.addRoot(all, r.kernels[i])
		}
	}
	addKernels()
	made := map[string]bool{} // the kernel templates that have an instance which the user did not name
	note := func(list []*root) {
		for _, known := range list {
			if known.function != nil && known.function.Kernel {
				made[r.At(known.at)] = true
			}
		}
	}
	note(all.list)
	for _, name := range r.source.Instances {
		r.addNamed(all, name)
	}
	named := len(all.list)
	if !r.onGPU() { // a template that the file's own functions use has instances once those are read
		r.defineAll()
	}
	for _, p := range templates {
		if r.isKernel(p.Declaration) || r.isOwn(p.Name) && !r.onGPU() && p.Owner == "" {
			r.addTemplate(all, p)
		}
	}
	note(all.list[named:])
	r.addLostLaunches(all, made)
}

func (r *reader) addRoot(all *roots, f *function) {
	_ = r.guarded(func() { // its error shows when it is defined
		if !all.seen[f] && r.need(f, r.end) {
			all.seen[f], all.list = true, append(all.list, &root{function: f, at: f.definition.Name})
		}
	})
}

func (r *reader) addUnread(all *roots, p *pending, name string, err error) *root {
	unread := &root{at: p.Name, Unread: ir.Unread{Pos: r.pos(p.Name), Name: name, Kernel: r.isKernel(p.Declaration), HasRegion: r.hasRegion(p.Declaration), Err: err}}
	all.list = append(all.list, unread)
	return unread
}

func (r *reader) hasRegion(d *outline.Declaration) bool {
	for i := d.Start; i < d.End; i++ {
		for pragma := r.Tokens[i].Pragmas; pragma != nil && i > d.Start; pragma = pragma.Next {
			if pragma.Text == "scop" {
				return true
			}
		}
	}
	return false
}

func (r *reader) nameOf(p *pending) string { return p.scope.prefix + r.words(p.Qualified, p.Params) }

// declareOutlined makes sure that a function's definition is tied to what it defines.
func (r *reader) declareOutlined(p *pending) *diag.Error {
	return r.guarded(func() {
		if p.Owner == "" {
			r.own(p.scope, p.Names[len(p.Names)-1])
			r.force(p)
			return
		}
		r.elsewhere(p.Qualified, p.scope, func() {
			if sym := r.own(r.qualifierOf(p), p.Names[0]); sym != nil {
				for _, f := range sym.functions {
					if f.generic == nil {
						r.findBody(f)
					}
				}
				p.err = cmp.Or(p.err, sym.err)
			}
		})
	})
}

func (r *reader) addDefinition(all *roots, p *pending) {
	if len(p.Names) == 0 {
		return
	}
	switch err := r.declareOutlined(p); {
	case p.function != nil && p.function.definition == p.Declaration:
		r.addRoot(all, p.function)
	default:
		r.addUnread(all, p, r.nameOf(p), cmp.Or(err, p.err, r.errorAt(p.Name, "%s is not declared in its class", r.nameOf(p))))
	}
}

// explore finds the kernels that host code launches or instantiates, and the methods of the file's classes.
func (r *reader) explore(all *roots, p *pending) {
	switch {
	case p.Kind == outline.Instantiation:
		r.instantiate(all, p)
	case len(p.Names) == 0:
	case p.Defines():
		if r.mentionsLaunch(p.Body, p.End) {
			r.scanDefinition(p)
		}
	case p.Body == 0 || !strings.HasPrefix(p.Names[0], outline.TagPrefix):
		r.elsewhere(p.Start, newScope(p.scope), func() {
			r.body.scanning = true
			r.salvage(p.Start, p.End)
		})
	case r.onGPU() && r.mentionsLaunch(p.Body, p.End), !r.onGPU() && r.isOwn(p.Name):
		if sym := r.own(p.scope, p.Names[0]); sym.isType() && sym.typedef.class != nil {
			r.open(sym.typedef.class, p.Name)
			for _, member := range sym.typedef.class.members {
				if !member.Defines() || len(member.Heads) > 0 {
					continue
				} else if r.onGPU() {
					_ = r.guarded(func() { r.explore(all, member) })
				} else if r.hasLoop(member) {
					r.addDefinition(all, member)
				}
			}
		}
	}
}

func (r *reader) hasLoop(p *pending) bool {
	return r.Contains(p.Body, p.End, "for") || r.Contains(p.Body, p.End, "while")
}

// scanDefinition scans a host function, or only its body if its head cannot be read.
func (r *reader) scanDefinition(p *pending) {
	if r.declareOutlined(p) == nil && p.function != nil && p.function.definition != nil {
		r.define(p.function)
		return
	}
	r.elsewhere(p.Body, newScope(p.scope), func() {
		r.body.scanning = true
		r.salvageBlock()
		r.finishScan()
	})
}

// instantiate adds the function that an explicit instantiation or specialization names.
func (r *reader) instantiate(all *roots, p *pending) {
	r.elsewhere(p.Rest, p.scope, func() {
		head := r.functionHead(p)
		r.at = p.Qualified
		n := r.name()
		if n.symbol == nil {
			return
		}
		f := r.onlyFunction(&callee{text: n.text, functions: n.functions, args: n.args, hasArgs: true}, pointerTo(head.t), p.Name)
		if f.host {
			r.callOnHost(f, p.Name)
		} else if f.Kernel || r.isOwn(p.Name) {
			r.addRoot(all, f)
		}
	})
}

// functionArgument matches a function among template arguments, as c++filt prints it.
var functionArgument = regexp.MustCompile(`&\((?:[\w:*& ]+ )?([\w:]+(?:<[^()]*>)?)\([^()]*\)\)`)

// addNamed adds the instance that the user asked for, under that name.
func (r *reader) addNamed(all *roots, name string) {
	for _, known := range all.list {
		if known.function != nil && ir.SameName(known.function.Name, name) {
			known.function.Name = name
			return
		}
	}
	spelt := functionArgument.ReplaceAllString(strings.ReplaceAll(name, "(anonymous namespace)::", ""), "&$1")
	base, _, _ := strings.Cut(spelt, "<")
	base = strings.TrimSpace(base[strings.LastIndex(base, ":")+1:])
	i := slices.IndexFunc(r.indexed, func(p *pending) bool { return p.Defines() && len(p.Heads) > 0 && slices.Contains(p.Names, base) })
	if i < 0 {
		return
	}
	p := r.indexed[i]
	at := *r.Token(p.Name)
	var found []*function
	err := r.guarded(func() {
		r.elsewhere(r.Append(r.Words(spelt, at)), p.scope, func() { found = r.namedInstances() })
	})
	if err != nil {
		r.addUnread(all, p, name, err)
	}
	for _, f := range found {
		if all.seen[f] && slices.Contains(r.source.Instances, f.Name) {
			continue // it was asked for in another spelling too
		}
		if r.addRoot(all, f); f == found[0] {
			f.Name = name
		}
	}
}

// namedInstances reads a name such as k<float, 128>, which may fit several overloads.
func (r *reader) namedInstances() (found []*function) {
	n := r.name()
	if !r.IsEnd(r.at) {
		r.unexpected("the end of the name")
	}
	if n.symbol == nil {
		r.failUnknown(n.start, n.text, "%s is not declared")
	}
	why := cmp.Or(n.err, r.errorAt(n.start, "%s is not a template", n.text))
	for _, generic := range n.functions {
		if generic.generic == nil || generic.isSpecialization() || generic.host {
			continue
		}
		if err := r.attempt(func() {
			if f := r.deduce(generic, n.args, nil, n.start); r.need(f, n.start) && !slices.ContainsFunc(found, func(g *function) bool { return r.areOne(f, g) }) {
				found = append(found, f)
			}
		}); err != nil {
			why = err
		}
	}
	if found == nil {
		diag.Raise(why)
	}
	return found
}

// addTemplate adds the instances of a template. Without any, it takes its defaults or is listed as unread.
func (r *reader) addTemplate(all *roots, p *pending) {
	if len(p.Names) == 0 {
		return
	}
	name := p.scope.prefix + r.At(p.Name)
	if err := cmp.Or(r.declareOutlined(p), p.err); err != nil || p.function == nil {
		r.addUnread(all, p, name, cmp.Or(err, r.errorAt(p.Name, "%s cannot be read", name)))
		return
	}
	used := p.function.isSpecialization()
	for _, f := range r.functions {
		if f.definition == p.Declaration || f.template == p.function {
			used = true
			r.addRoot(all, f)
		}
	}
	if used || slices.ContainsFunc(all.list, func(known *root) bool { return known.at == p.Name }) {
		return
	}
	var f *function
	if r.guarded(func() { f = r.deduce(p.function, nil, nil, p.Name) }) == nil && !slices.ContainsFunc(f.args, func(a argument) bool { return a.kind == packArgument }) {
		r.addRoot(all, f)
		return
	}
	params := lists.Map(p.function.generic.params, func(param templateParameter) string { return cmp.Or(param.name, "...") })
	example := name + "<" + strings.Join(params, ", ") + ">"
	err := r.errorAt(p.Name, "%s is a template, and the file makes no instance of it", name)
	if why := r.whyUnlaunched(r.At(p.Name)); why != nil {
		err.Message = name + " is a template, and its launch cannot be read: " + why.Brief()
	}
	r.addUnread(all, p, name, err.WithHint("Name one, with a value for each parameter: --instance '%s', or loop.Entry(%[1]q) in a cell.", example)).Template = true
}

// addLostKernels lists the kernels that lie within other declarations, as after a brace that is missing.
func (r *reader) addLostKernels(all *roots) {
	for _, p := range r.indexed {
		from := p.Start
		if p.Params != 0 && (p.Defines() || r.At(p.End-1) == ";") && len(p.Names) > 0 {
			from = p.Params
		}
		for i := from; i < p.End && r.Language != ir.C; i++ {
			if r.At(i) != "__global__" {
				continue
			}
			d := r.Declaration(i, "")
			if d.Params != 0 && !d.Defines() && r.At(d.End-1) == ";" || p.Typedef {
				continue
			}
			name := "a kernel"
			if d.Name = max(d.Name, i); len(d.Names) > 0 {
				name = d.Names[0]
			}
			err := r.errorAt(i, "this kernel cannot be told from the text around it").WithHint("A bracket or a semicolon may be missing here or above, or a macro may not be defined.")
			r.addUnread(all, &pending{Declaration: d}, name, err).Kernel = true
		}
	}
}
