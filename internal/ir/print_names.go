package ir

import "strconv"

// Name returns what v is called in the printed text.
func (p *Printer) Name(v *Var) string {
	if name, ok := p.names[v]; ok {
		return name
	}
	return v.Name
}

// identifier returns a name of the source as the dialect can spell it.
func (p *Printer) identifier(name string) string {
	if p.verbatim {
		return name
	}
	return Identifier(name)
}

func (p *Printer) declare(v *Var) string {
	name, atTop := v.Name, len(p.scopes) == 1 && p.wholeFile
	if !isLibraryVariable(v) {
		name = unusedName(p.identifier(name), func(name string) bool {
			return p.visible[name] > 0 || p.reserves(name) || atTop && p.declares(name)
		})
	}
	p.names[v] = name
	p.occupy(name)
	return name
}

// isLibraryVariable reports whether v is such as stdout, which is only known by its name.
func isLibraryVariable(v *Var) bool {
	return v.Extern && v.Type.Kind == PointerKind && v.Type.Elem.Kind == OpaqueKind
}

// occupy takes a name until the innermost scope ends.
func (p *Printer) occupy(name string) {
	p.visible[name]++
	last := len(p.scopes) - 1
	p.scopes[last] = append(p.scopes[last], name)
}

// nameFunctions gives each function of a file a name of its own. Others call the roots, which keep theirs.
func (p *Printer) nameFunctions(roots, funcs []*Func) {
	given := map[string]bool{}
	name := func(f *Func, collides func(string) bool) {
		if p.funcs[f] == "" {
			p.funcs[f] = unusedName(f.Identifier(), func(name string) bool { return given[name] || collides(name) })
			given[p.funcs[f]] = true
		}
	}
	for _, f := range roots {
		if !f.Library {
			name(f, func(name string) bool { return p.keywords[name] })
		}
	}
	for _, f := range funcs {
		name(f, func(name string) bool { return p.declares(name) || f.Library && name == f.Name })
	}
}

func (p *Printer) funcName(f *Func) string {
	if name, ok := p.funcs[f]; ok {
		return name
	}
	return p.identifier(f.Name)
}

// fieldName returns the name of a struct's field i.
func (p *Printer) fieldName(t *Type, i int) string {
	if p.fields[t] == nil {
		given := map[string]bool{}
		for _, field := range t.Fields {
			name := field.Name
			if p.wholeFile { // otherwise the struct is the source's
				name = unusedName(Identifier(name), func(name string) bool { return name == "" || given[name] || p.isKeywordOrMacro(name) })
			}
			given[name], p.fields[t] = true, append(p.fields[t], name)
		}
	}
	return p.fields[t][i]
}

// isKeywordOrMacro leaves out the names that a field may share with a function.
func (p *Printer) isKeywordOrMacro(name string) bool {
	return p.reserves(name) && (p.language == OpenCL || name != "min" && name != "max")
}

func (p *Printer) label(name string) string { return unusedName(name, p.reserves) }

func (p *Printer) openScope() { p.scopes = append(p.scopes, nil) }

func (p *Printer) closeScope() {
	last := len(p.scopes) - 1
	for _, name := range p.scopes[last] {
		p.visible[name]--
	}
	p.scopes = p.scopes[:last]
}

// reserveFreeNames keeps the variables that block declares from hiding those that it only uses.
func (p *Printer) reserveFreeNames(block *Block) {
	declared := map[*Var]bool{}
	for n := range All[Node](block) {
		switch n := n.(type) {
		case *Decl:
			declared[n.Var] = true
		case *Ref:
			if !declared[n.Var] {
				p.visible[p.Name(n.Var)]++
			}
		}
	}
}

func unusedName(base string, taken func(string) bool) string {
	if taken(base) && taken(base+"_") && taken(base+"_2") { // as all that start with cuda are
		base = "my_" + base
	}
	name := base
	for n := 2; taken(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}
