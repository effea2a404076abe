package splice

import (
	"regexp"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// The tree is plain C. It has references as pointers, base classes and bit-fields as fields with
// invented names, and accessors inlined down to private fields. This file spells them as the source could.

// getterPrefix marks a field that prints as a call, since the printer takes only names.
const getterPrefix = "loopbook_getter_"

var (
	getterCall = regexp.MustCompile(getterPrefix + `(\w+)`)
	// invented matches what the front end adds to the name of a function.
	invented = regexp.MustCompile(`_overload\d+$|\(anonymous namespace\)::`)
)

// verbatim returns an expression of the type of like, which prints as text.
func verbatim(like ir.Expr, text string) ir.Expr {
	return &ir.Ref{Typed: ir.Typed{Pos: like.Position(), T: like.Type()}, Var: &ir.Var{Name: text, Type: like.Type()}}
}

func (s *spelling) ref(e *ir.Ref) ir.Expr {
	switch {
	case e.Var == s.self:
		return verbatim(e, map[bool]string{false: "this", true: unspeakable}[strings.Contains(s.function.Name, "lambda")])
	case s.isIterator(e.Var):
		return verbatim(e, unspeakable)
	case e.Var.Reference:
		return &ir.Address{Typed: e.Typed, X: &ir.Ref{Typed: ir.Typed{Pos: e.Pos, T: e.T.Elem}, Var: e.Var}}
	case e.Var.Space == ir.Private || e.Var.Param || !s.unit.CPlusPlus:
		return e
	}
	var text string // with its namespace
	for n := range ir.All[ir.Node](s.function.Body) {
		if written, ok := s.unit.TextOf(n); ok && text == "" && ir.IsRefTo(n, e.Var) {
			text = written
		}
	}
	if text != "" {
		return verbatim(e, text)
	} else if !s.mentions(e.Var.Name) {
		return verbatim(e, unspeakable)
	}
	return e
}

var iteratorWord = regexp.MustCompile(`iterator|^c?(begin|end)$|^(find|next|prev|advance|insert|erase)(_if)?$|_(bound|element)$`)

// isIterator reports whether v may be an object of a class, although the tree has it as a pointer.
func (s *spelling) isIterator(v *ir.Var) bool {
	if !s.unit.CPlusPlus || v.Type.Kind != ir.PointerKind || v.Reference {
		return false
	}
	text := s.unit.TypeTexts[v]
	if decl := ir.First(func(d *ir.Decl) bool { return d.Var == v }, s.function); decl != nil && decl.Init != nil && s.isDeduced(text) {
		init, _ := s.unit.TextOf(decl.Init)
		if text += " " + init; ir.Contains(decl.Init, func(ref *ir.Ref) bool { return ref.Var != v && s.isIterator(ref.Var) }) {
			return true
		}
	}
	return slices.ContainsFunc(s.behind(text), iteratorWord.MatchString)
}

// asWritten returns a call with the source's text, which alone can name an instance of a template or pass a reference.
func (s *spelling) asWritten(call ir.Expr) ir.Expr {
	text, ok := s.unit.TextOf(call)
	if !ok || slices.ContainsFunc(words(text), func(word string) bool { return s.definitions[word] != nil }) {
		text = unspeakable
	}
	return verbatim(call, text)
}

// call returns a call under a name that the file knows. The allocator's needs no header.
func (s *spelling) call(e *ir.Call) ir.Expr {
	if e.Func != nil {
		e.Name = invented.ReplaceAllString(e.Func.Name, "")
	} else if e.Name == "malloc" || e.Name == "free" {
		e.Name = "__builtin_" + e.Name
	} else if e.IsPure() {
		s.notePrefix(e.Name, e.Name+"f", e.Name+"l", "l"+e.Name, "ll"+e.Name)
	}
	return e
}

// notePrefix decides how new code calls a function of C's library, under whichever of its names. A file that
// uses the compiler's builtin may lack the header, and a class or a namespace could hide the function.
func (s *spelling) notePrefix(names ...string) {
	for _, name := range names {
		if slices.ContainsFunc(names, func(other string) bool { return s.mentions("__builtin_" + other) }) {
			s.prefixes[name] = "__builtin_"
		} else if s.unit.CPlusPlus && strings.Contains(s.function.Name, "::") {
			s.prefixes[name] = "::"
		}
	}
}

var (
	calledName = regexp.MustCompile(`[\w.:>]*\w\(`)
	notFinite  = regexp.MustCompile(`\b(INFINITY|NAN)\b`)
)

// finished returns a printed line with its getters called, and without names that the file may not have.
func (s *spelling) finished(line string) string {
	line = calledName.ReplaceAllStringFunc(line, func(call string) string { return s.prefixes[strings.TrimSuffix(call, "(")] + call })
	line = notFinite.ReplaceAllStringFunc(line, func(macro string) string {
		if s.words[macro] {
			return macro
		}
		return map[string]string{"INFINITY": "__builtin_inff()", "NAN": `__builtin_nanf("")`}[macro]
	})
	return getterCall.ReplaceAllString(line, "$1()")
}

// isOfClass reports whether e builds a struct, or is part of a complex number. The tree has neither
// constructors nor the library's own formulas.
func isOfClass(e ir.Expr) bool {
	return e.Type().Kind == ir.StructKind && (ir.Is[*ir.Compose](e) || strings.HasPrefix(e.Type().Name, "std_complex"))
}

func fieldOf(e *ir.Member) ir.Field { return e.X.Type().Fields[e.Field] }

// isImplied reports whether a field is a base class or a struct without a name, whose own fields count as its owner's.
func (s *spelling) isImplied(field ir.Field) bool {
	return field.Type.Kind == ir.StructKind && !s.mentions(field.Name) && field.Getter == ""
}

// count returns how many fields of a struct have a name, the implied ones' included.
func (s *spelling) count(t *ir.Type, name string) int {
	count := 0
	for _, field := range t.Fields {
		if field.Name == name {
			count++
		} else if s.isImplied(field) {
			count += s.count(field.Type, name)
		}
	}
	return count
}

// mayName reports whether the function may name the field of a member.
func (s *spelling) mayName(e *ir.Member) bool {
	field, owner := fieldOf(e), e.X
	for ir.Is[*ir.Member](owner) && s.isImplied(fieldOf(owner.(*ir.Member))) {
		owner = owner.(*ir.Member).X
	}
	isOwn := s.self != nil && owner.Type() == s.self.Type.Elem
	isInvented := !s.mentions(field.Name) && (strings.HasPrefix(field.Name, "__") || bitField.MatchString(field.Name))
	return !isInvented && (!field.Private || isOwn) && s.count(owner.Type(), field.Name) == 1
}

var bitField = regexp.MustCompile(`^bits_\d+$`)

// member returns how to spell a member, given as it was and with its operand spelled. If there is no
// way, it is [unspeakable], unless a member around it can be spelled as a whole.
func (s *spelling) member(original, e *ir.Member) ir.Expr {
	field := fieldOf(original)
	if s.isImplied(field) {
		return e.X
	}
	if original.T.IsIndexable() && s.hiddenIn(original) {
		if start := s.firstElement(original); start != "" {
			return verbatim(e, start)
		}
	}
	if !s.mayName(original) {
		name := strings.TrimSuffix(field.Getter, "()")
		if field.Name = getterPrefix + name; name == "" || field.Type.Kind == ir.StructKind && !s.returnsReference(name) {
			field.Name = unspeakable
		}
	}
	owner := &ir.Type{Kind: ir.StructKind, Fields: []ir.Field{field}}
	if element, ok := e.X.(*ir.Index); ok {
		return &ir.Member{Typed: e.Typed, X: &ir.Index{Typed: ir.Typed{Pos: element.Pos, T: owner}, Base: element.Base, Index: element.Index}}
	}
	return &ir.Member{Typed: e.Typed, X: &ir.Cast{Typed: ir.Typed{Pos: e.Pos, T: owner}, X: e.X, Implicit: true}}
}

// unspeakable stands for what the code cannot name.
const unspeakable = "loopbook_unspeakable"

// hiddenIn reports whether a place lies in a private field of one of the user's classes.
func (s *spelling) hiddenIn(place ir.Expr) bool {
	member, ok := place.(*ir.Member)
	return ok && (plain.IsPrivate(member) && !s.mayName(member) || s.hiddenIn(member.X))
}

// returnsReference reports whether the file declares a method of this name that returns a reference.
func (s *spelling) returnsReference(method string) bool {
	return slices.ContainsFunc(s.items, func(item sentence) bool {
		code := texts(item.tokens)
		for i := 1; i+1 < len(code); i++ {
			if code[i-1] == "&" && code[i] == method && code[i+1] == "(" {
				return true
			}
		}
		return false
	})
}

// firstElement returns &m(0, 0) for the private data that a call such as m(i, j) in the region reaches, or "".
func (s *spelling) firstElement(data *ir.Member) (text string) {
	for n := range ir.All[ir.Node](ir.NewBlock(s.stmts...)) {
		element, ok := n.(*ir.Index)
		if ok && text == "" && ir.Equal(element.Base, data) {
			text = s.atZero(element)
		}
	}
	return text
}

var accessor = regexp.MustCompile(`(?s)^(\w+)((?:(?:\.|->)\w+)*)\s*(\(.*\))$`)

func (s *spelling) atZero(element *ir.Index) string {
	call, _ := s.unit.TextOf(element)
	match, object := accessor.FindStringSubmatch(call), ir.Root(element)
	if match == nil || object == nil || match[1] != object.Name || !s.vanishes(element.Index, s.unit.Extents[element]) {
		return ""
	}
	args, length := arguments(words(match[3]))
	method := words("operator" + match[2])
	if length != len(words(match[3])) || !s.returnsReference(method[len(method)-1]) && !s.returnsReference("operator") {
		return ""
	}
	name := object.Name
	if class := s.unit.TypeTexts[object]; class != "" && (object.Const || object.Type.ReadOnly) { // the const overload may return a value
		name = "const_cast<" + class + map[bool]string{true: " *>(", false: " &>("}[strings.HasPrefix(match[2], "->")] + name + ")"
	}
	return "(&" + name + match[2] + "(0" + strings.Repeat(", 0", len(args)-1) + "))"
}

// vanishes reports whether e is zero when the arguments of the call at an extent are.
func (s *spelling) vanishes(e ir.Expr, call ir.Extent) bool {
	if own, ok := s.unit.Extents[e]; ok && own.File == call.File && call.Start < own.Start && own.End < call.End {
		return true
	}
	switch e := e.(type) {
	case *ir.Cast:
		return s.vanishes(e.X, call)
	case *ir.Binary:
		x, y := s.vanishes(e.X, call), s.vanishes(e.Y, call)
		return e.Op == ir.Mul && (x || y) || e.Op == ir.Add && x && y
	}
	return false
}
