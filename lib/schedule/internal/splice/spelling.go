package splice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// spelling gives new code the source's names for types, and for what the tree has as fields.
type spelling struct {
	*file
	byPos  map[ir.Pos]string   // of a declaration
	byType map[*ir.Type]string // where the source has just one name for a type
	types  map[string]*ir.Type // what each name was read as

	function *ir.Func
	stmts    []ir.Stmt
	self     *ir.Var           // the object of a method
	prefixes map[string]string // of the library's functions that new code calls
}

func (f *file) spellingOf(function *ir.Func, stmts []ir.Stmt) *spelling {
	s := &spelling{file: f, byPos: map[ir.Pos]string{}, byType: map[*ir.Type]string{}, types: map[string]*ir.Type{}, prefixes: map[string]string{}, function: function, stmts: stmts, self: plain.Self(function)}
	several := map[*ir.Type]bool{ir.Int32: true} // counters are ints, whatever else is
	ir.Inspect(ir.NewBlock(stmts...), func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		if !ok {
			return true
		}
		text, t := f.unit.TypeTexts[ref.Var], ref.T
		for t.IsIndexable() {
			t = t.Elem
		}
		if text != "" && t.IsNumber() && !s.isDeduced(text) {
			several[t] = several[t] || s.byType[t] != "" && s.byType[t] != text
			s.byPos[ref.Var.Pos], s.byType[t], s.types[text] = text, text, t
		}
		return true
	})
	for t := range several {
		if several[t] {
			delete(s.byType, t)
		}
	}
	for t, portable := range map[*ir.Type]string{ir.Int64: "long long", ir.Uint64: "unsigned long long"} {
		s.byType[t] = portable // new code needs 64 bits, whatever long is
	}
	for text, t := range s.types { // a name for a pointer or an array is no name for its element
		if !s.namesScalar(text) {
			s.forget(text, t)
		}
	}
	return s
}

func (s *spelling) isDeduced(text string) bool {
	return strings.ContainsAny(text, "({<") || slices.Contains(words(text), "auto") || strings.Contains(text, "__auto_type")
}

// behind returns the words of a type, and those of the typedefs and macros that it is made of.
func (s *spelling) behind(text string) []string {
	all := words(text)
	for i := 0; i < len(all); i++ {
		word := all[i]
		if slices.Contains(keywords, word) || !name.MatchString(word) || slices.Contains(all[:i], word) {
			continue
		}
		all = append(all, s.unit.Macros[word].Body...)
		for _, item := range s.items {
			if !slices.Contains(item.declares, word) {
				continue
			} else if code := texts(item.tokens); !slices.Contains(code, "enum") && (code[0] == "typedef" || code[0] == "using") {
				all = append(all, code...)
			}
		}
	}
	return all
}

// namesScalar reports whether no typedef or macro behind a name has a declarator such as * or [].
func (s *spelling) namesScalar(text string) bool {
	return !slices.ContainsFunc(s.behind(text), func(word string) bool { return word == "*" || word == "[" || word == "&" || word == "const" })
}

func (s *spelling) forget(text string, t *ir.Type) {
	delete(s.types, text)
	if s.byType[t] == text {
		delete(s.byType, t)
	}
	for pos, known := range s.byPos {
		if known == text {
			delete(s.byPos, pos)
		}
	}
}

// assertions returns tests that each name which is not C's own still has the size, kind and sign that it had.
func (s *spelling) assertions() []string {
	tests := s.guesses()
	for text, t := range s.types {
		switch {
		case t == ir.Bool, !slices.ContainsFunc(words(text), func(word string) bool { return !slices.Contains(keywords, word) || word == "enum" || word == "long" }) || strings.Contains(text, "long long"):
		case text == "unsigned char", text == "signed char", exactWidth.MatchString(text):
		case t.IsFloat():
			tests = append(tests, fmt.Sprintf("sizeof(%[1]s) == %[2]d && (int)((%[1]s)0.5 * 2)", text, t.Size()))
		case s.unit.CPlusPlus, s.mayBeEnum(text): // in C++, which may read a C file too, an enumeration cannot hold -1
			tests = append(tests, fmt.Sprintf("sizeof(%s) == %d", text, t.Size()))
		default:
			tests = append(tests, fmt.Sprintf("sizeof(%[1]s) == %[2]d && !(%[1]s)0.5 && (%[1]s)-1 %[3]s", text, t.Size(), map[bool]string{true: "> 0", false: "< 0"}[t.Unsigned]))
		}
	}
	slices.Sort(tests)
	return tests
}

// mayBeEnum reports whether the name of a type stands in the declaration of an enumeration.
func (s *spelling) mayBeEnum(text string) bool {
	return slices.Contains(words(text), "enum") || slices.ContainsFunc(s.items, func(item sentence) bool {
		code := texts(item.tokens)
		return slices.Contains(code, text) && slices.Index(code, "enum") == 1 && code[0] == "typedef"
	})
}

// guesses returns tests that the variables of a bare nest have the types that it was read with.
func (s *spelling) guesses() []string {
	if s.unit.Assumed == "" {
		return nil
	}
	var tests []string
	for _, v := range s.function.Params {
		if !ir.Uses(ir.NewBlock(s.stmts...), v) {
			continue
		}
		element, t := v.Name, v.Type
		for ; t.IsIndexable(); element, t = element+"[0]", t.Elem {
			if element != v.Name && t.Kind == ir.ArrayKind {
				tests = append(tests, fmt.Sprintf("!__builtin_types_compatible_p(__typeof__(%[1]s), __typeof__(&%[1]s[0]))", element))
			}
		}
		if t.Kind != ir.StructKind { // a struct is never a guess
			tests = append(tests, fmt.Sprintf("__builtin_types_compatible_p(__typeof__(%s), %s)", element, t))
		}
	}
	return tests
}

// names returns the words that new code may spell types with.
func (s *spelling) names() []string {
	var all []string
	for text := range s.types {
		all = append(all, words(text)...)
	}
	return all
}

// named returns a type that prints with a name in place of its scalar. It is only fit for printing.
func named(t *ir.Type, text string) *ir.Type {
	if !t.IsIndexable() {
		return &ir.Type{Kind: ir.OpaqueKind, Name: text}
	}
	outer := *t
	outer.Elem = named(t.Elem, text)
	return &outer
}

// typeOf returns t as it prints, for something that is declared at pos or else new.
func (s *spelling) typeOf(t *ir.Type, pos ir.Pos, value ir.Expr) *ir.Type {
	scalar := t
	for scalar.IsIndexable() {
		scalar = scalar.Elem
	}
	switch text := s.byPos[pos]; {
	case text != "" && s.types[text] == scalar:
		return named(t, text)
	case value != nil && s.unit.CPlusPlus && t.Kind == ir.PointerKind && value.Position().Line > 0:
		return named(ir.Void, "auto")
	case value != nil && (scalar.Kind == ir.StructKind || t.IsIndexable() && scalar.IsInteger() && value.Position().Line > 0):
		// Only the compiler knows whether these are long or long long, or what a struct is called.
		if t.IsIndexable() {
			value = ir.AddressOf(ir.At(value, ir.NewInt(0)))
		}
		return named(ir.Void, "__typeof__("+ir.Text(value)+")")
	case s.byType[scalar] != "":
		return named(t, s.byType[scalar])
	}
	return t
}

// isWritten reports whether the source has a cast at the place of one.
func (s *spelling) isWritten(cast *ir.Cast) bool {
	return ir.Contains(ir.NewBlock(s.stmts...), func(other *ir.Cast) bool { return other.Pos == cast.Pos && other.T == cast.T })
}

// apply returns new code as it prints. The variables that it declares at the top get names that the source does not use.
func (s *spelling) apply(code []ir.Stmt) []ir.Stmt {
	own := map[*ir.Var]*ir.Var{}
	isInClause := func(name string) bool {
		return ir.Contains(ir.NewBlock(code...), func(loop *ir.Loop) bool { return slices.Contains(words(loop.Clauses), name) })
	}
	rewriter := ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
		switch e := e.(type) {
		case *ir.Ref:
			if own[e.Var] == nil {
				return s.ref(e)
			}
			e.Var = own[e.Var]
		case *ir.Index:
			return cmp.Or(plain.Dereferenced(e), ir.Expr(e))
		case *ir.Member:
			return s.member(original.(*ir.Member), e)
		case *ir.Cast:
			if !e.Implicit && (e.T.IsInteger() && e.T.Bits == 64 || e.T.IsIndexable() || s.isWritten(e)) {
				e.T = s.typeOf(e.T, ir.Pos{}, nil)
			}
		case *ir.Call:
			if s.unit.CPlusPlus && e.Func != nil && ir.Contains(ir.NewBlock(s.stmts...), func(call *ir.Call) bool { return call == original }) {
				return s.asWritten(original)
			}
			return s.call(e)
		}
		return e
	}}
	for decl := range ir.All[*ir.Decl](ir.NewBlock(code...)) {
		v := *decl.Var
		for slices.Contains(code, ir.Stmt(decl)) && s.mentions(v.Name) && !isInClause(v.Name) {
			v.Name += "_"
		}
		v.Type, own[decl.Var] = s.typeOf(v.Type, v.Pos, rewriter.OnExpr(decl.Init)), &v
		if text := s.unit.TypeTexts[s.declaredAt[v.Pos]]; v.Type.Kind == ir.StructKind && text != "" {
			v.Type = named(v.Type, text)
		}
	}
	rewriter.Stmt = func(stmt ir.Stmt) ir.Stmt {
		if decl, ok := stmt.(*ir.Decl); ok {
			if decl.Var = own[decl.Var]; decl.Init != nil && decl.Init.Position().Line > decl.Line {
				decl.Pos = decl.Init.Position() // where its comments are
			}
		}
		return stmt
	}
	return rewriter.OnBlock(ir.NewBlock(code...)).Stmts
}
