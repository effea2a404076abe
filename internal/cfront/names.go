package cfront

import (
	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
)

// named is a name as it is used, with its qualifiers and template arguments resolved.
type named struct {
	*symbol   // nil if nothing is declared under it
	text      string
	start     int
	qualifier *scope
	args      []argument // of a function template
	hasArgs   bool
}

func (r *reader) startsName(i int) bool {
	return r.IsName(i) || r.CPlusPlus && (r.At(i) == "::" || r.At(i) == "operator" || r.At(i) == "decltype" && r.At(r.After(i+1)) == "::")
}

// name reads a name such as a::b<int>::c.
func (r *reader) name() named {
	n := named{start: r.at}
	if r.is("decltype") && r.CPlusPlus {
		n.qualifier = r.scopeOf(named{symbol: &symbol{typedef: r.typeOfOperand()}, start: n.start})
		r.expect("::")
	} else if r.accept("::") {
		if n.qualifier = r.global; r.bundled(n.start) {
			n.qualifier = r.library
		}
	}
	for {
		r.component(&n)
		if !r.is("::") || r.At(r.at+1) == "*" {
			return n
		}
		n.qualifier = r.scopeOf(n)
		r.at++
	}
}

func (r *reader) component(n *named) {
	if r.CPlusPlus {
		r.accept("template")
	}
	at := r.at
	switch {
	case r.is("operator") && r.CPlusPlus:
		n.text, r.at = r.OperatorName(at)
	case r.IsName(at):
		n.text = r.next()
	default:
		r.unexpected("a name")
	}
	n.args, n.hasArgs = nil, false
	switch {
	case n.qualifier != nil:
		n.symbol = r.member(n.qualifier, n.text)
	case r.is("::"):
		n.symbol = r.lookupIf(n.text, func(s *symbol) bool {
			return s.variable == nil && s.constant == nil && s.functions == nil && s.fieldOf == nil
		})
	default:
		n.symbol = r.lookup(n.text)
	}
	if n.symbol != nil && n.err != nil && n.functions == nil {
		diag.Raise(n.err)
	}
	if r.is("<") && n.isTemplate() {
		r.applyArguments(n, at)
	}
}

func (r *reader) applyArguments(n *named, at int) {
	args := r.templateArguments()
	r.place(at)
	switch {
	case n.functions != nil:
		n.args, n.hasArgs = args, true
	case n.holder != nil:
		t := opaque(dependentKind, n.text)
		t.holder, t.args = n.holder, args
		n.symbol = &symbol{typedef: t}
	default:
		n.symbol = r.instance(n.template, args, at)
	}
}

// scopeOf returns the scope that a name before :: stands for.
func (r *reader) scopeOf(n named) *scope {
	switch {
	case n.symbol == nil:
		r.failUnknown(n.start, r.words(n.start, r.at), "%s is not declared")
	case n.namespace != nil:
		return n.namespace
	case n.isType() && n.typedef.class != nil:
		r.open(n.typedef.class, n.start)
		return n.typedef.class.scope
	case n.isType() && n.typedef.members != nil:
		return n.typedef.members
	}
	r.fail(n.start, "%s is not a namespace or a class", r.words(n.start, r.at))
	return nil
}

// qualifierOf reads the A<T>:: before the name that p defines.
func (r *reader) qualifierOf(p *pending) *scope {
	n := named{start: r.at}
	for r.accept("::"); r.at < p.Name; r.at++ {
		r.component(&n)
		n.qualifier = r.scopeOf(n)
	}
	return n.qualifier
}

// peekName returns the name at i and the token after it.
func (r *reader) peekName(i int) (n named, end int) {
	at := r.at
	r.at = i
	n = r.name()
	end, r.at = r.at, at
	return n, end
}

// typeNamed returns the type that n names, or nil.
func (r *reader) typeNamed(n named) qtype {
	switch {
	case n.isType():
		return n.typedef
	case n.symbol != nil:
		return qtype{}
	case n.text == "bool":
		return boolType
	case n.text == "__builtin_va_list":
		return vaListType
	case n.text == "__int128_t" || n.text == "__uint128_t":
		return unsupported("__int128")
	default:
		return qtype{}
	}
}

var specifierWords = outline.Set(`typedef static extern inline constexpr friend virtual explicit mutable register thread_local auto
	const volatile restrict _Atomic _Noreturn struct class union enum typename typeof decltype __opaque __attribute__ __declspec alignas
	__global__ __device__ __host__ __shared__ __constant__ __managed__ __grid_constant__ __forceinline__ __noinline__
	__global __local __constant __private __read_only __write_only __read_write`)

// afterType returns the token after the first word or name of a type, or 0 if none starts at i.
func (r *reader) afterType(i int) int {
	switch token := r.Token(i); {
	case r.startsName(i) && token.Text != "operator":
		if token.Text == "__underlying_type" {
			return r.After(i + 1)
		}
		if token.Text == "__make_integer_seq" {
			return r.AfterAngles(i + 1)
		}
		if n, end := r.peekName(i); r.typeNamed(n).ctype != nil {
			return end
		}
	case token.Kind != lex.Keyword:
	case token.Text == "decltype" || token.Text == "typeof":
		return r.After(i + 1)
	case token.Text == "typename":
		_, end := r.peekName(i + 1)
		return end
	case outline.TypeWords[token.Text] || specifierWords[token.Text]:
		return i + 1
	}
	return 0
}

// isTypeName reports whether a type starts at i, and not an expression such as T(x) or T{}.
func (r *reader) isTypeName(i int) bool {
	end := r.afterType(i)
	if end == 0 || !r.CPlusPlus || end == i+1 && specifierWords[r.At(i)] {
		return end != 0
	}
	if r.At(end) != "(" {
		return r.At(end) != "{"
	}
	inner := end + 1
	for r.At(inner) == "*" || r.At(inner) == "&" || r.At(inner) == "&&" || r.At(inner) == "const" || r.At(inner) == "restrict" {
		inner++
	}
	if after := r.At(r.After(end)); inner > end+1 {
		return r.At(inner) == ")" || r.IsName(inner) && r.At(inner+1) == ")" && (after == "(" || after == "[")
	}
	if pack := r.packNamed(r.At(inner)); pack != nil && r.At(inner+1) == "..." {
		return r.inAngles && (len(pack.pack) == 0 || pack.pack[0].isType())
	}
	return r.inAngles && (r.At(inner) == ")" && (r.At(i) == "void" || r.At(i-2) == "function") || r.isTypeName(inner)) // a function's
}

// opensArguments guesses whether the < after the name at i starts template arguments.
func (r *reader) opensArguments(i int) bool {
	if before := r.At(i - 1); before == "::" || before == "." || before == "->" {
		return before == "::" && r.At(i) != "value"
	}
	sym := r.lookup(r.At(i))
	return sym == nil || sym.isTemplate() || sym.err != nil
}

func (r *reader) elementEnd(i int) int { return r.ElementEnd(i, r.inAngles, r.opensArguments) }
