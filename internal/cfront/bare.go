package cfront

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// A file with statements outside any function is a bare loop nest. It is read as the body of a function,
// after its free names are given declarations: a name with subscripts is an array, one in a subscript or a
// loop's head is an int, and any other is a double. One with fields is a struct of such names, and one
// with a size() a vector.
// Counters are locals, the scalars that it assigns are
// globals, so that their values are results, and the rest are parameters. The nest is read once with
// unknown extents, and again with those that its subscripts need.

// BareName is the name of the function that a bare loop nest becomes.
const BareName = "nest"

// A freeName is one that a bare nest uses without declaring it in a block.
type freeName struct {
	name                       string
	at                         int
	rank                       int
	integer, assigned, counter bool
	extents                    []string
	fields                     []*freeName // of its elements, if they are structs
	pointer, container         bool        // it is used with ->, or asked for its size()
	// given is the declaration that the file or the user has for it, without a semicolon.
	given []lex.Token
}

type nest struct {
	*reader
	names   []*freeName
	outside []lex.Token // the types and functions among the statements
	stmts   []lex.Token
	loose   bool // its text is not quite C
}

func (r *reader) isBareNest() bool {
	hasStatement := false
	for _, p := range r.indexed {
		if p.Defines() && r.isOwn(p.Name) && p.Name > p.Start && r.hasLoop(p) {
			return false
		}
		hasStatement = hasStatement || r.isOwn(p.Start) && (p.Kind == outline.Statement && r.At(p.Rest) != "{" || startsRegion(r.Token(p.Start)))
	}
	return hasStatement
}

func startsRegion(t *lex.Token) bool {
	for pragma := t.Pragmas; pragma != nil; pragma = pragma.Next {
		if pragma.Text == "scop" {
			return true
		}
	}
	return false
}

func (r *reader) readBareNest(text *lex.Output) (*ir.Unit, error) {
	plain := *text
	if plain.Tokens = r.inPlainC(); len(plain.Tokens) != len(text.Tokens) {
		r = newReader(r.ctx, r.source, &plain)
	}
	n := &nest{reader: r, loose: len(plain.Tokens) != len(text.Tokens)}
	if err := r.guarded(n.split); err != nil {
		return nil, err
	}
	unit, err := n.read(text)
	if err != nil {
		return nil, err
	} else if unit.Func(BareName) == nil {
		for _, f := range unit.Unread {
			if why, ok := errors.AsType[*diag.Error](f.Err); ok && f.Name == BareName && why.Hint == "" {
				why.Hint = "The loops were read with " + strings.ReplaceAll(unit.Assumed, "[1]", "[]") + " To change one of these, declare it above them."
			}
		}
		return unit, nil
	}
	n.inferExtents(unit.Func(BareName))
	return n.read(text)
}

func (n *nest) find(name string) *freeName {
	return lists.Find(n.names, func(f *freeName) bool { return f.name == name })
}

// split sorts the file into statements, declarations of its variables, and the rest.
func (n *nest) split() {
	var ranges [][2]int
	own := map[string]bool{} // what the statements, types and functions declare
	for i := n.first; i < n.end; {
		d := n.Declaration(i, "")
		end := max(d.End, i+1)
		n.at = i
		isDeclaration := n.Token(i).Kind == lex.Keyword && (specifierWords[n.At(i)] || outline.TypeWords[n.At(i)] || n.At(i) == "using") || n.IsName(i) && n.IsName(i+1)
		switch {
		case !n.isOwn(i) || isDeclaration && (d.Typedef || d.Params != 0 || !d.HasDeclarator || d.Body != 0):
			n.outside = append(n.outside, n.Tokens[i:end]...)
			for _, name := range d.Names {
				own[name] = true
			}
		case isDeclaration && !n.Contains(i, end, "="):
			n.declare(i, end)
			ranges = append(ranges, [2]int{i, end})
			if pragmas := n.Tokens[i].Pragmas; pragmas != nil {
				n.stmts = append(n.stmts, n.Words(";", n.Tokens[i])...)
				n.stmts[len(n.stmts)-1].Pragmas = pragmas
			}
		default:
			end = max(n.AfterStatement(i), i+1)
			n.stmts, ranges = append(n.stmts, n.withSubscriptsSplit(i, end)...), append(ranges, [2]int{i, end})
		}
		i = end
	}
	for _, tokens := range append(ranges, n.declareGiven()...) {
		n.survey(tokens[0], tokens[1], own)
	}
}

// declareGiven takes the user's declarations, and returns where their tokens are.
func (n *nest) declareGiven() (ranges [][2]int) {
	if n.source.Declarations == "" {
		return nil
	}
	first := n.Append(n.Words(n.source.Declarations+";", n.Tokens[n.first]))
	for _, d := range n.Declarations(first, len(n.Tokens)-1, "") {
		n.declare(d.Start, d.End)
		ranges = append(ranges, [2]int{d.Start, d.End})
	}
	return ranges
}

// withSubscriptsSplit returns tokens with a[i, j], which no loop nest means as C does, as a[i][j].
func (n *nest) withSubscriptsSplit(first, end int) (tokens []lex.Token) {
	var open []string
	for i := first; i < end; i++ {
		switch last := len(open) - 1; {
		case n.Partner(i) > i:
			open = append(open, n.At(i))
		case n.Partner(i) < i && last >= 0:
			open = open[:last]
		case n.At(i) == "," && last >= 0 && open[last] == "[":
			tokens, n.loose = append(tokens, n.Words("][", n.Tokens[i])...), true
			continue
		}
		tokens = append(tokens, n.Tokens[i])
	}
	return tokens
}

// declare takes the declarators of a declaration as given. Commas may separate whole declarations too, as in
// a list of parameters.
func (n *nest) declare(first, end int) {
	var specifiers []lex.Token
	for i := first; i < end-1; {
		stop := min(n.ElementEnd(i, false, func(int) bool { return true }), end-1)
		name := stop - 1
		for name > i && n.At(name) == "]" {
			name = n.Partner(name) - 1
		}
		start := name
		for start > i && (n.At(start-1) == "*" || n.At(start-1) == "restrict") {
			start--
		}
		if start > i {
			specifiers = slices.DeleteFunc(slices.Clone(n.Tokens[i:start]), func(t lex.Token) bool { return t.Text == "static" || t.Text == "extern" || t.Text == "register" })
		}
		if len(specifiers) == 1 && strings.EqualFold(specifiers[0].Text, "constant") { // as Pluto's older inputs declare sizes
			specifiers = n.Words("int", specifiers[0])
		}
		if !n.IsName(name) || specifiers == nil {
			n.fail(name, "%q is not a declaration such as float A[n][n]", n.words(i, stop))
		}
		f := n.find(n.At(name))
		if f == nil {
			f = &freeName{name: n.At(name), at: name}
			n.names = append(n.names, f)
		}
		if f.given = slices.Concat(specifiers, n.Tokens[start:stop]); start < name || name < stop-1 {
			f.rank = 1
		}
		f.given[0].Pragmas, i = nil, stop+1
	}
}

// survey notes how the tokens from first up to end use free names.
func (n *nest) survey(first, end int, own map[string]bool) {
	integerUntil, headUntil := 0, 0
	inner := map[string]int{} // where the names that blocks declare go out of scope
	for i := first; i < end; i++ {
		name, before := n.At(i), n.At(i-1)
		switch {
		case name == "[":
			integerUntil = max(integerUntil, n.Partner(i))
		case name == "(" && before == "for":
			integerUntil, headUntil = max(integerUntil, n.Partner(i)), n.Partner(i)
		case n.Token(i).Kind == lex.Keyword && (outline.TypeWords[name] || name == "auto") || n.IsName(i) && n.IsName(i+1):
			if i == first && !n.Contains(first, end, "=") || before == "(" && n.At(i-2) != "for" {
				break
			}
			for _, declared := range n.Declaration(i, "").Names {
				if inner[declared] = end; before == "(" {
					inner[declared] = n.AfterStatement(i - 2)
				} else if i == first {
					own[declared] = true
				}
			}
		case n.IsName(i) && before != "." && before != "->" && before != "::" && before != "goto" && n.At(i+1) != "(" && n.At(i+1) != "::" && !own[name] && inner[name] <= i:
			n.use(i, i < integerUntil, i < headUntil)
		}
	}
}

func (n *nest) use(i int, integer, inHead bool) {
	f := n.find(n.At(i))
	if f == nil {
		if sym := n.member(n.library, n.At(i)); sym != nil && (sym.constant != nil || sym.isType() && n.At(i+1) != "[" && !integer) || isPredefinedValue(n.At(i)) {
			return
		}
		f = &freeName{name: n.At(i), at: i}
		n.names = append(n.names, f)
	}
	n.noteUse(f, i, i, integer, inHead)
}

// noteUse learns about f from the token i, which names it in an operand that starts at the token first.
func (n *nest) noteUse(f *freeName, first, i int, integer, inHead bool) {
	rank, after := 0, i+1
	for ; n.At(after) == "["; after = n.After(after) {
		for comma := after; comma >= 0; comma = n.findOutside(comma+1, n.Partner(after), ",") {
			rank++
		}
	}
	next, member := n.At(after), n.At(after+1)
	switch f.rank = max(f.rank, rank); {
	case next == "." && member == "size" && n.At(after+2) == "(":
		f.container, f.rank = true, max(f.rank, rank+1)
	case (next == "." || next == "->") && n.IsName(after+1) && n.At(after+2) != "(" && first == i:
		if !slices.ContainsFunc(f.fields, func(field *freeName) bool { return field.name == member }) {
			f.fields = append(f.fields, &freeName{name: member})
		}
		f.pointer = f.pointer || next == "->"
		n.noteUse(f.fields[slices.IndexFunc(f.fields, func(field *freeName) bool { return field.name == member })], first, after+1, integer, false)
	default:
		assigned := rank == 0 && (isAssignment(next) || next == "++" || next == "--" || n.At(i-1) == "++" || n.At(i-1) == "--")
		isOperand := n.IsName(first-2) || n.At(first-2) == ")" || n.At(first-2) == "]" // so that & takes no address
		f.integer = f.integer || integer || n.takesIntegers(after) || n.takesIntegers(first-1) && isOperand || n.Token(first-2).Joined
		f.assigned, f.counter = f.assigned || assigned, f.counter || assigned && inHead
	}
}

var integerOperators = outline.Set("% << ^ | & %= <<= ^= |= &=")

func (n *nest) takesIntegers(operator int) bool {
	return integerOperators[n.At(operator)] || n.Token(operator).Joined
}

func (f *freeName) elementType() string {
	if f.fields != nil {
		return "struct " + f.name + "_fields"
	}
	return map[bool]string{true: "int", false: "double"}[f.integer]
}

// structOf returns the definition of the struct that f is assumed to hold, or nil. A field with subscripts is a pointer.
func (n *nest) structOf(f *freeName) []lex.Token {
	if f.fields == nil || f.given != nil {
		return nil
	}
	text := f.elementType() + " {"
	for _, field := range f.fields {
		text += field.elementType() + " " + strings.Repeat("*", field.rank) + field.name + ";"
	}
	return n.Words(text+"};", *n.Token(f.at))
}

func (n *nest) declarationOf(f *freeName) []lex.Token {
	switch {
	case f.given != nil:
		return f.given
	case f.container:
		return n.Words(strings.Repeat("std::vector<", f.rank)+f.elementType()+strings.Repeat(" >", f.rank)+" &"+f.name, *n.Token(f.at))
	}
	text := f.elementType() + map[bool]string{true: " *", false: " "}[f.pointer] + f.name
	for i := range f.rank {
		extent := "1"
		if i < len(f.extents) {
			extent = f.extents[i]
		}
		text += "[" + extent + "]"
	}
	return n.Words(text, *n.Token(f.at))
}

func (n *nest) read(text *lex.Output) (*ir.Unit, error) {
	at := n.Tokens[n.first]
	if len(n.stmts) > 0 {
		at = n.stmts[0]
	}
	at.Stop = at.Start
	words := func(text string) []lex.Token { return n.Words(text, at) }
	d := n.declarations(at)
	closing := words("}")
	closing[0].Pragmas, closing[0].Start, closing[0].Stop, closing[0].Inner = n.Tokens[n.end].Pragmas, n.Tokens[n.end].Start, n.Tokens[n.end].Stop, false
	end := n.Tokens[n.end]
	end.Pragmas = nil
	whole := *text
	whole.Tokens = slices.Concat(n.Tokens[:n.first], n.outside, d.globals, words("void "+BareName+"("), d.params[min(1, len(d.params)):], words("){"), d.locals, n.stmts, closing, []lex.Token{end})
	unit, err := n.readAssuming(&whole, d.shown)
	if err == nil {
		unit.Loose = n.loose
	}
	return unit, err
}

func (r *reader) readAssuming(text *lex.Output, declarations []string) (*ir.Unit, error) {
	again := newReader(r.ctx, r.source, text)
	again.unit.Assumed = cmp.Or(strings.Join(declarations, " "), "none")
	return again.readAll()
}

// assumed has the declarations of free names. Each parameter has a comma before it.
type assumed struct {
	globals, params, locals []lex.Token
	shown                   []string
}

func (n *nest) declarations(at lex.Token) assumed {
	words := func(text string) []lex.Token { return n.Words(text, at) }
	var globals, scalars, arrays, locals []lex.Token
	var shown [2][]string
	for _, f := range n.names {
		declaration := n.declarationOf(f)
		if definition := n.structOf(f); definition != nil {
			globals, shown[0] = append(globals, definition...), append(shown[0], spell(definition))
		}
		switch {
		case f.rank > 0:
			arrays = slices.Concat(arrays, words(","), declaration)
		case f.counter, f.assigned && f.integer:
			locals = slices.Concat(locals, declaration, words(";"))
			continue
		case f.assigned:
			globals = slices.Concat(globals, declaration, words(";"))
		default:
			scalars = slices.Concat(scalars, words(","), declaration)
		}
		shown[min(f.rank, 1)] = append(shown[min(f.rank, 1)], spell(declaration)+";")
	}
	return assumed{globals, slices.Concat(scalars, arrays), locals, slices.Concat(shown[0], shown[1])}
}

func spell(tokens []lex.Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && !strings.ContainsAny(t.Text, "[]),;:<>") && !strings.ContainsAny(tokens[i-1].Text, "[(:<&") && (t.Text != "(" || tokens[i-1].Kind != lex.Word) &&
			(tokens[i-1].Text != "*" || i > 1 && tokens[i-2].Kind != lex.Keyword && tokens[0].Text != "struct") {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

// inferExtents gives each array the extents that its subscripts reach. One that they do not tell is a new parameter.
func (n *nest) inferExtents(f *ir.Func) {
	reach := reachOf(f)
	for _, array := range slices.Clone(n.names) {
		for dim := range array.rank {
			if array.given != nil || array.container {
				break
			}
			extent := reach.extent(array.name, dim)
			if extent == "" {
				extent = array.name + "_size"
				if array.rank > 1 {
					extent += fmt.Sprint(dim)
				}
				n.names = append(n.names, &freeName{name: extent, at: array.at, integer: true})
			}
			array.extents = append(array.extents, extent)
		}
	}
}
