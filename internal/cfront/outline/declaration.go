package outline

import (
	"strings"

	"loopbook/internal/cfront/lex"
)

// Kind classifies a [Declaration].
type Kind uint8

// The kinds of declaration.
const (
	Simple    Kind = iota // of variables, fields, types or functions
	Namespace             // also extern "C" { ... }, which has no name
	Using                 // a using directive, whose names are any
	Assertion
	Instantiation // template void f<int>(int);
	Access        // public:
	Statement     // what belongs in a function
)

// The names of the members that have no identifier. An operator is called operator+ and so on.
const (
	Constructor = "constructor "
	Destructor  = "destructor "
	Conversion  = "operator "
)

// TagPrefix keeps the tags of structs, unions and enums apart from other names.
const TagPrefix = "tag "

// A Declaration is the tokens from Start up to End.
type Declaration struct {
	Kind       Kind
	Start, End int
	// Heads has the < of each template<...> that it starts with, and Rest is the token after them.
	Heads []int
	Rest  int
	Names []string
	// Name is the token that names a function or a template, and Qualified is where the name starts
	// with its qualifiers, as in A<T>::f. Owner is the last of these, or "".
	Name, Qualified int
	Owner           string
	// Params is the ( after the name, if it seems to be a function's. Body is the { of a function, class
	// or namespace, and Inits the : before a constructor's initializers. Each is 0 if there is none.
	Params, Body, Inits int
	// Specialized says that the name is followed by template arguments.
	Specialized                      bool
	Typedef, Static, Friend, Unnamed bool // Unnamed: a struct or union that has neither tag nor declarator
	HasDeclarator                    bool
}

// Defines reports whether d is a function with a body.
func (d *Declaration) Defines() bool { return d.Params != 0 && d.Body > d.Params }

// TypeWords are the keywords that name a type or a part of one.
var TypeWords = Set(`void bool char short int long signed unsigned float double _Float16 __bf16 __int128 __float128 _Complex
	wchar_t char16_t char32_t __auto_type`)

var (
	statementWords = Set("for while do if switch")
	trailingWords  = Set("const volatile restrict & && override final noexcept throw asm mutable try")
)

// Declarations splits the tokens from first up to end. In a class, class is its name.
func (t *Text) Declarations(first, end int, class string) []*Declaration {
	var list []*Declaration
	for i := first; i < end; {
		if t.At(i) == ";" || t.Closes(i) {
			i++
			continue
		}
		d := t.Declaration(i, class)
		d.End = min(max(d.End, i+1), end)
		list, i = append(list, d), d.End
	}
	return list
}

// Declaration outlines the declaration that starts at i.
func (t *Text) Declaration(i int, class string) *Declaration {
	d := &Declaration{Start: i}
	for t.At(i) == "__extension__" || t.At(i) == "extern" && t.Token(i+1).Kind == lex.String && t.At(i+2) == "template" {
		i += 1 + strings.Count(t.At(i), "extern")
	}
	for t.At(i) == "template" && t.At(i+1) == "<" {
		d.Heads, i = append(d.Heads, i+1), max(t.AfterAngles(i+1), i+2)
	}
	d.Rest = i
	switch word := t.At(i); {
	case word == "namespace", word == "inline" && t.At(i+1) == "namespace":
		t.namespace(d)
	case word == "extern" && t.Token(i+1).Kind == lex.String && t.At(i+2) == "{":
		d.Kind, d.Body, d.End = Namespace, i+2, t.After(i+2)
	case word == "using":
		t.using(d, class)
	case word == "static_assert", word == "asm":
		d.Kind, d.End = Assertion, t.afterSemicolon(i)
	case t.At(i+1) == ":" && t.CPlusPlus && (word == "public" || word == "private" || word == "protected"):
		d.Kind, d.End = Access, i+2
	case statementWords[word], word == "{":
		d.Kind, d.End = Statement, t.AfterStatement(i)
	case word == "template", word == "extern" && t.At(i+1) == "template":
		d.Kind, d.Rest = Instantiation, i+1+strings.Count(word, "extern")
		t.declarators(d, class)
	default:
		t.declarators(d, class)
	}
	return d
}

func (t *Text) namespace(d *Declaration) {
	i := d.Rest
	for ; t.At(i) != "{" && t.At(i) != "=" && t.At(i) != ";" && !t.Closes(i); i = t.AfterAttributes(i + 1) {
		if t.IsName(i) {
			d.Names, d.Name = append(d.Names, t.At(i)), i
		}
	}
	if t.At(i) == "{" {
		d.Kind, d.Body, d.End = Namespace, i, t.After(i)
	} else {
		d.End = t.afterSemicolon(i)
	}
}

func (t *Text) using(d *Declaration, class string) {
	d.End, d.Typedef = t.afterSemicolon(d.Rest), true
	if t.At(d.Rest+1) == "namespace" {
		d.Kind = Using
		return
	}
	if t.At(t.AfterAttributes(d.Rest+2)) == "=" {
		d.Names, d.Name = []string{t.At(d.Rest + 1)}, d.Rest+1
		return
	}
	for i := d.Rest + 1; i < d.End; i++ {
		if t.At(i) == "typename" || t.At(i) == "," {
			continue
		}
		var name Declaration
		text, next := t.QualifiedName(&name, i, class)
		d.Names, i = append(d.Names, text), next
	}
}

// QualifiedName passes over a name that is being declared, notes its parts in d, and returns it with the
// token after it.
func (t *Text) QualifiedName(d *Declaration, i int, class string) (name string, next int) {
	d.Qualified, d.Owner = i, ""
	if t.At(i) == "::" {
		i++
	}
	for {
		if t.At(i) == "template" && t.CPlusPlus {
			i++
		}
		d.Name, d.Specialized = i, false
		switch name = t.At(i); {
		case name == "~":
			return Destructor, i + 2
		case name == "operator" && t.CPlusPlus:
			name, i = t.OperatorName(i)
		case !t.IsName(i):
			return "", i
		default:
			i++
		}
		if t.CPlusPlus && t.At(i) == "<" && t.AfterAngles(i) > i {
			i, d.Specialized = t.AfterAngles(i), true
		}
		if t.At(i) != "::" || t.At(i+1) == "*" {
			break
		}
		d.Owner, i = name, i+1
	}
	if name == d.Owner || d.Owner == "" && name == class && t.At(i) == "(" && t.At(i+1) != "*" && t.At(i+1) != "&" {
		return Constructor, i
	}
	return name, i
}

// OperatorName returns the name of the operator whose keyword is at i, and the token after it.
func (t *Text) OperatorName(i int) (name string, next int) {
	switch token := t.Token(i + 1); {
	case token.Text == "(" || token.Text == "[" || token.Joined:
		return "operator" + token.Text + t.At(i+2), i + 3
	case token.Kind == lex.Punct && token.Text != "::":
		return "operator" + token.Text, i + 2
	case token.Text == "new" || token.Text == "delete" || token.Kind == lex.String:
		name = "operator " + token.Text
	default:
		name = Conversion
	}
	for next = i + 1; t.At(next) != "(" && t.At(next) != ";" && !t.IsEnd(next); next++ {
		if t.At(next) == "<" {
			next = max(t.AfterAngles(next)-1, next)
		}
	}
	return name, next
}

// declarators finds the names that follow a declaration's specifiers. Each is the last name before a
// parenthesis, a bracket, an initializer or a comma, unless it is the first and no keyword gave a type.
func (t *Text) declarators(d *Declaration, class string) {
	typed, name, first := false, "", true
	var parts Declaration
	finish := func() {
		if name != "" {
			d.Names, d.HasDeclarator, d.Unnamed = append(d.Names, name), true, false
			if first {
				d.Name, d.Qualified, d.Owner, d.Specialized = parts.Name, parts.Qualified, parts.Owner, parts.Specialized
			}
		}
		name, first = "", false
	}
	i := d.Rest
	for depth := 0; ; {
		i = t.AfterAttributes(i)
		switch word := t.At(i); {
		case word == ";", word == "}", word == "":
			finish()
			d.End = i + strings.Count(word, ";")
			return
		case word == ",":
			finish()
			i++
		case word == "=", word == ":", word == "{":
			d.HasDeclarator, d.Unnamed = true, false
			i = max(t.ElementEnd(i, false, func(int) bool { return true }), i+1)
		case word == "struct", word == "union", word == "class" && t.CPlusPlus, word == "enum":
			i, typed = t.tagged(d, i), true
		case t.At(i+1) == "(" && (word == "typeof" || word == "decltype" && t.CPlusPlus || word == "__opaque" || word == "_Atomic" || word == "__underlying_type"):
			i, typed = t.After(i+1), true
			for t.At(i) == "::" && t.IsName(i+1) {
				i += 2
			}
		case t.IsName(i), word == "::", word == "~", word == "operator":
			text, next := t.QualifiedName(&parts, i, class)
			if typed || t.At(next) == "(" && !t.startsDeclarator(next) || strings.HasSuffix(text, " ") {
				name = text
			}
			i, typed = max(next, i+1), true
		case word == "(" && name == "":
			depth++
			i++
		case word == "(" && depth == 0 && first && (t.At(i-1) != ")" || name == "operator()") && !d.Typedef:
			d.Params = i
			var ends bool
			if i, ends = t.afterParameters(d, i); ends {
				finish()
				d.End = i
				return
			}
		default:
			d.Typedef, d.Static, d.Friend = d.Typedef || word == "typedef", d.Static || word == "static", d.Friend || word == "friend"
			typed = typed || TypeWords[word] || word == "auto" && t.CPlusPlus
			if word == ")" {
				depth--
			} else if word == "(" && depth > 0 && first && t.IsName(i-1) && d.Params == 0 && !d.Typedef {
				d.Params = i // a function that returns a pointer to an array or a function
			}
			if i = t.After(i); depth == 0 && t.At(i) == "(" && word == ")" && t.IsName(i-2) && t.At(i-3) == "(" && !d.Typedef {
				d.Params = i // (name)(parameters)
			}
			if d.Params != 0 && depth == 0 && t.At(i) == "{" {
				finish()
				d.Body, d.End = i, t.After(i)
				return
			}
		}
	}
}

// startsDeclarator reports whether the parenthesis at i is that of T (*name)(...) or T (&name)[n].
func (t *Text) startsDeclarator(i int) bool {
	after := t.At(t.After(i))
	return (t.At(i+1) == "*" || t.At(i+1) == "&" || t.At(i+1) == "&&") && (after == "(" || after == "[")
}

// afterParameters passes over what follows a function's parameters, and reports whether that ends d.
func (t *Text) afterParameters(d *Declaration, open int) (next int, ends bool) {
	i := t.AfterAttributes(t.After(open))
	if body := t.oldStyleBody(open, i); body != 0 {
		d.Body = body
		return t.After(body), true
	}
	for trailingWords[t.At(i)] {
		if i++; t.At(i) == "(" {
			i = t.After(i)
		}
		i = t.AfterAttributes(i)
	}
	if t.At(i) == "->" || t.At(i) == "requires" {
		for t.At(i) != "{" && t.At(i) != ";" && t.At(i) != "=" && !t.Closes(i) {
			if i = t.After(i); t.At(i) == "<" {
				i = t.AfterAngles(i)
			}
		}
	}
	if t.At(i) == ":" {
		d.Inits = i
		for i++; t.At(i) != ";" && !t.Closes(i) && (t.At(i) != "{" || t.IsName(i-1) || t.At(i-1) == ">"); {
			i = t.After(i)
		}
	}
	for t.IsName(i) && (t.IsName(i+1) || t.At(i+1) == "{") && t.At(i) == strings.ToUpper(t.At(i)) && open > d.Rest+1 {
		i++ // a macro of a missing header
	}
	switch {
	case t.At(i) == "{":
		d.Body = i
		for i = t.After(i); t.At(i) == "catch"; {
			i = t.After(t.After(i + 1))
		}
		return i, true
	case t.Token(i).Kind != lex.Word && t.Token(i).Kind != lex.Keyword:
		return i, false
	case t.IsName(i) && t.At(i+1) == "(" && open > d.Rest+1 && t.Token(i).Pos().Line == t.Token(i-1).Pos().Line:
		d.Params = 0 // the parentheses were those of an unknown macro before the name
		return i, false
	default: // an unknown macro that needs no semicolon, or one that is missing
		return i, true
	}
}

// oldStyleBody returns the body of f(a, b) int a, b; { ... }, or 0 if that is not what stands there.
func (t *Text) oldStyleBody(open, i int) int {
	if t.CPlusPlus || !t.IsName(open+1) || t.At(open+2) != "," && t.At(open+2) != ")" || t.Token(i).Kind == lex.Punct {
		return 0
	}
	for range t.Partner(open) - open {
		end := i
		for t.At(end) != ";" && t.At(end) != "{" && !t.Closes(end) {
			end = t.After(end)
		}
		if i = end + 1; t.At(end) != ";" {
			return 0
		} else if t.At(i) == "{" {
			return i
		}
	}
	return 0
}
