package ir

import (
	"slices"
	"strings"
)

// Printer writes trees as source text. It remembers the names that it gave, and the macros and
// structs that the text needs, so one Printer serves one output file.
type Printer struct {
	*dialect
	out   strings.Builder
	depth int
	lines []Pos

	// wholeFile says that the printer also writes the structs, globals and functions, and so may rename them.
	wholeFile bool
	assigned  bool // the global being printed gets its value later, so it cannot be const
	names     map[*Var]string
	funcs     map[*Func]string
	fields    map[*Type][]string
	visible   map[string]int // how many declarations in scope have each name
	scopes    [][]string

	macros  map[Op]string
	taken   func(name string) bool
	calls   map[string][]*Call // of functions without a body
	needed  map[string]bool    // the keys of dialect.needs
	lacking *Call
	typeDefinitions
}

// NewPrinter returns a Printer for language. It chooses names for its macros for which taken, if
// not nil, is false.
func NewPrinter(language Language, taken func(name string) bool) *Printer {
	return newPrinter(dialects[language], taken)
}

// NewPrinterFor is [NewPrinter] for text that goes into a unit's own file, which may be C++.
func NewPrinterFor(unit *Unit, taken func(name string) bool) *Printer {
	if unit.Language == C && unit.CPlusPlus {
		return newPrinter(dialectOfCPlusPlus, taken)
	}
	return NewPrinter(unit.Language, taken)
}

func newPrinter(d *dialect, taken func(name string) bool) *Printer {
	if taken == nil {
		taken = func(string) bool { return false }
	}
	return &Printer{
		dialect: d, taken: taken, scopes: [][]string{nil},
		names: map[*Var]string{}, funcs: map[*Func]string{}, fields: map[*Type][]string{}, visible: map[string]int{},
		macros: map[Op]string{}, calls: map[string][]*Call{}, needed: map[string]bool{},
		typeDefinitions: typeDefinitions{tags: map[*Type]string{}, given: map[string]bool{}, defined: map[*Type]bool{}},
	}
}

// Text returns the node n as C, for messages and tables.
func Text(n Node) string {
	p := newPrinter(dialectOfMessages, nil)
	switch n := n.(type) {
	case Expr:
		return p.Expr(n)
	case Stmt:
		return strings.TrimSuffix(p.Stmts(0, n), "\n")
	}
	return ""
}

// Listing is a printed file.
type Listing struct {
	Text string
	// Origins holds, for each line of Text, the position of the statement printed there.
	Origins []Pos
	// Lacking is a call that keeps the language's compiler from taking Text, such as an asm statement or
	// a tensor core's product, or nil. The front end here reads it all the same.
	Lacking *Call
}

// Print returns a file in language that compiles by itself and holds roots and all that they use.
func Print(unit *Unit, language Language, roots ...*Func) Listing {
	funcs, globals := Needs(unit, roots...)
	place := map[*Func]int{}
	for i, f := range unit.Funcs {
		place[f] = i
	}
	slices.SortStableFunc(funcs, func(f, g *Func) int { return place[f] - place[g] })
	start, globals := constructor(globals)
	if len(start.Body.Stmts) > 0 {
		funcs = append(funcs, start)
	}
	p := NewPrinter(language, func(name string) bool { return unit.Func(name) != nil })
	p.wholeFile = true
	p.nameFunctions(roots, funcs)
	for _, f := range funcs {
		p.occupy(p.funcs[f])
	}
	for _, global := range globals {
		p.assigned = Modifies(start.Body, global.Var)
		p.line(global.Pos, p.declaration(global, true)+";")
	}
	p.assigned = false
	for _, f := range funcs { // a variable may have the name of a function that is not called beside it
		p.visible[p.funcs[f]]--
	}
	for _, f := range calledBeforeDefined(funcs) {
		p.openScope()
		p.line(f.Pos, p.signature(f)+";")
		p.closeScope()
	}
	for _, f := range funcs {
		if len(p.lines) > 0 {
			p.line(Pos{}, "")
		}
		p.definition(f)
	}
	p.defineStructs()
	head, prototypes := p.head()
	if head += p.Macros(); head != "" {
		head += "\n"
	}
	p.defineStructs()
	head += p.types.String() + prototypes
	return Listing{head + p.out.String(), append(make([]Pos, strings.Count(head, "\n")), p.lines...), p.lacking}
}

// constructor returns the function that gives globals the values that C cannot state in their
// declarations, and those declarations without them.
func constructor(globals []*Decl) (*Func, []*Decl) {
	f := &Func{Name: "initialise_globals", Static: true, Result: Void, Body: NewBlock(), Attributes: []Attribute{{Name: "constructor"}}}
	for i, global := range globals {
		if global.IsComputed() && global.Var.Type.Kind != ArrayKind {
			f.Body.Stmts, globals[i] = append(f.Body.Stmts, Set(NewRef(global.Var), global.Init)), &Decl{Pos: global.Pos, Var: global.Var}
		}
	}
	return f, globals
}

// calledBeforeDefined returns the functions that need a prototype.
func calledBeforeDefined(funcs []*Func) []*Func {
	var early []*Func
	known := map[*Func]bool{}
	for _, f := range funcs {
		known[f] = true
		for call := range All[*Call](f.Body) {
			if call.Func != nil && !known[call.Func] {
				known[call.Func] = true
				early = append(early, call.Func)
			}
		}
	}
	return early
}

// Func returns the definition of f alone.
func (p *Printer) Func(f *Func) string {
	start := p.out.Len()
	p.definition(f)
	return p.out.String()[start:]
}

// Stmts returns stmts, indented by depth levels. Variables declared elsewhere keep their names.
func (p *Printer) Stmts(depth int, stmts ...Stmt) string {
	start, block := p.out.Len(), NewBlock(stmts...)
	p.depth = depth
	p.reserveFreeNames(block)
	for _, s := range stmts {
		p.stmt(s)
	}
	return p.out.String()[start:]
}

var macroBodies = []struct {
	op   Op
	body string
}{
	{Min, "(x, y) ((x) < (y) ? (x) : (y))"},
	{Max, "(x, y) ((x) > (y) ? (x) : (y))"},
	{FloorDiv, "(n, d) ((n) < 0 ? ((n) - (d) + 1) / (d) : (n) / (d))"},
	{FloorMod, "(n, d) (((n) % (d) + (d)) % (d))"},
}

// Macros returns the #define lines and declarations that the text printed so far needs.
func (p *Printer) Macros() string {
	var text strings.Builder
	for _, macro := range macroBodies {
		if name := p.macros[macro.op]; name != "" {
			text.WriteString("#define " + name + macro.body + "\n")
		}
	}
	if p.calls[NonNegativeRoot] != nil && p.hasPureRoots() {
		text.WriteString(p.pureRoots)
	}
	return text.String()
}

// Undefines returns an #undef for each macro that printed text defines.
func Undefines(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if definition, ok := strings.CutPrefix(line, "#define "); ok {
			name, _, _ := strings.Cut(definition, "(")
			lines.WriteString("#undef " + name + "\n")
		}
	}
	return lines.String()
}

func (p *Printer) macro(op Op) string {
	if p.macros[op] == "" {
		name := op.String()
		if p.overloads {
			name = strings.ToUpper(name) // min and max are builtins there
		}
		p.macros[op] = unusedName(name, p.taken)
	}
	return p.macros[op]
}

func (p *Printer) line(origin Pos, text string) {
	if text != "" {
		p.out.WriteString(strings.Repeat("  ", p.depth))
	}
	p.out.WriteString(text + "\n")
	for range strings.Count(text, "\n") + 1 {
		p.lines = append(p.lines, origin)
	}
}
