package cfront

import (
	"strconv"
	"strings"

	"loopbook/internal/cfront/lex"
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// specifiers are what stands before the declarators of a declaration.
type specifiers struct {
	qtype
	attributes
	has      map[string]bool // the keywords that are not part of the type
	storage  ir.Space        // of CUDA's __shared__ and the like, which never qualify a pointer's target
	typeText string
}

var (
	spaceWords   = map[string]ir.Space{"__global": ir.Global, "__local": ir.Local, "__constant": ir.Constant}
	storageWords = map[string]ir.Space{"__device__": ir.Global, "__managed__": ir.Global, "__shared__": ir.Local, "__constant__": ir.Constant}
	keywordTypes = map[string]qtype{
		"void": voidType, "bool": boolType, "_Float16": halfType, "__bf16": bfloatType, "float": floatType, "double": doubleType,
		"wchar_t": scalar(intKind, "wchar_t", ir.Int32), "char16_t": scalar(intKind, "char16_t", ir.Uint16),
		"char32_t": scalar(intKind, "char32_t", ir.Uint32), "__auto_type": autoType,
		"__int128": unsupported("__int128"), "__float128": unsupported("__float128"), "_Complex": unsupported("a complex number"),
	}
)

// qualifier reads one qualifier into q, if there is one.
func (r *reader) qualifier(q *qualifiers) bool {
	if r.Token(r.at).Kind != lex.Keyword {
		return false
	}
	switch word := r.peek(); word {
	case "const":
		q.isConst = true
	case "volatile":
		q.volatile = true
	case "restrict":
		q.restrict = true
	case "__global", "__local", "__constant", "__private":
		q.space = spaceWords[word]
	default:
		return false
	}
	r.at++
	return true
}

// specifiers reads up to the first declarator. The token stop is known to be the declared name, so there
// may be no type before it.
func (r *reader) specifiers(stop int) *specifiers {
	r.descend()
	defer r.ascend()
	s := &specifiers{}
	var q qualifiers
	var words []string
	for r.at != stop {
		start, token := r.at, r.Token(r.at)
		switch word := token.Text; {
		case r.qualifier(&q), r.attribute(&s.attributes):
			continue
		case token.Kind == lex.Keyword && outline.TypeWords[word]:
			words = append(words, r.next())
		case s.ctype == nil && words == nil && r.typeSpecifier(s):
		case token.Kind == lex.Keyword && (specifierWords[word] || word == "__extension__") && r.At(start+1) != "{",
			token.Kind == lex.String && s.has["extern"], r.isQueueWord():
			if s.has == nil {
				s.has = map[string]bool{}
			}
			s.has[r.next()], s.storage = true, max(s.storage, storageWords[word])
			continue
		default:
			stop = r.at
			continue
		}
		s.typeText = strings.TrimSpace(s.typeText + " " + r.sourceText(start))
	}
	if words != nil {
		s.qtype = typeOfWords(words)
	}
	r.finishSpecifiers(s, q)
	return s
}

// sourceText returns the text from first to the cursor as the user wrote it, or else as macros made it.
func (r *reader) sourceText(first int) string {
	if r.At(r.at-1) == "}" {
		return r.words(first, r.Partner(r.at-1))
	}
	if extent, ok := r.extent(first); ok {
		return r.Token(first).File.Text[extent.Start:extent.End]
	}
	return r.words(first, r.at)
}

// isQueueWord recognises the words of OpenCL that programs may also use as names.
func (r *reader) isQueueWord() bool {
	return r.Language == ir.OpenCL && (r.is("channel") || r.is("pipe")) && r.Token(r.at+1).Kind != lex.Punct && r.afterType(r.at+1) != 0
}

func (r *reader) finishSpecifiers(s *specifiers, q qualifiers) {
	if s.ctype == nil {
		if r.CPlusPlus {
			return
		}
		s.qtype = intType // as in old C
	}
	switch {
	case s.has["_Atomic"]:
		s.qtype = unsupported("_Atomic")
	case s.has["pipe"]:
		s.qtype = opaque(opaqueKind, "pipe")
	}
	for _, mode := range []string{"__write_only", "__read_write"} {
		if s.has[mode] && s.kind == opaqueKind {
			s.qtype = opaque(opaqueKind, mode+" "+s.name)
		}
	}
	s.qtype = r.vectorized(s.qtype, &s.attributes).with(q)
}

func typeOfWords(words []string) qtype {
	count := map[string]int{}
	for _, word := range words {
		count[word]++
	}
	for _, word := range words {
		if t, ok := keywordTypes[word]; ok && (count["_Complex"] == 0 || word == "_Complex") {
			if word == "double" && count["long"] > 0 {
				return longDoubleType
			}
			return t
		}
	}
	signed, unsigned := intType, uintType
	switch {
	case count["char"] > 0 && count["signed"] > 0:
		return scharType
	case count["char"] > 0:
		signed, unsigned = charType, ucharType
	case count["short"] > 0:
		signed, unsigned = shortType, ushortType
	case count["long"] == 1:
		signed, unsigned = longType, ulongType
	case count["long"] > 1:
		signed, unsigned = llongType, ullongType
	}
	if count["unsigned"] > 0 {
		return unsigned
	}
	return signed
}

// typeSpecifier reads a type that is not made of keywords alone, if one stands at the cursor.
func (r *reader) typeSpecifier(s *specifiers) bool {
	word, isKeyword := r.peek(), r.Token(r.at).Kind == lex.Keyword
	switch {
	case word == "__underlying_type" || word == "__make_integer_seq":
		s.qtype = r.intrinsicType()
	case isKeyword && word == "typename", r.startsName(r.at) && word != "operator":
		return !r.isQueueWord() && r.namedType(s)
	case !isKeyword:
		return false
	case word == "struct" || word == "class" || word == "union":
		s.qtype = r.classSpecifier(s.has["friend"])
	case word == "enum":
		s.qtype = r.enumSpecifier()
	case word == "typeof" || word == "decltype":
		s.qtype = r.typeOfOperand()
	case word == "auto" && r.CPlusPlus:
		if s.qtype = autoType; r.scope.parent != nil {
			if invented := r.lookup(autoName(r.at)); invented != nil {
				s.qtype = invented.typedef
			}
		}
		r.at++
	case word == "__opaque":
		s.qtype = opaque(opaqueKind, r.At(r.at+2))
		r.at = r.After(r.at + 1)
	case word == "_Atomic" && r.At(r.at+1) == "(":
		s.qtype, r.at = unsupported("_Atomic"), r.After(r.at+1)
	default:
		return false
	}
	return true
}

// autoName names the template parameter that the auto at some token stands for.
func autoName(at int) string { return "auto " + strconv.Itoa(at) }

func (r *reader) namedType(s *specifiers) bool {
	if r.CPlusPlus {
		r.accept("typename")
	}
	n, end := r.peekName(r.at)
	if s.qtype = r.typeNamed(n); s.ctype != nil {
		r.at = end
		return true
	}
	if after := r.Token(end); !r.CPlusPlus && after.Kind == lex.Punct && after.Text != "*" {
		return false // the declared name, whose type is int
	}
	if n.symbol == nil {
		r.failUnknown(n.start, r.words(n.start, end), "unknown type name %s")
	}
	if n.template != nil && n.template.kind == classTemplate && (r.IsName(end) || r.At(end) == "(" || r.At(end) == "{") {
		s.qtype, r.at = opaque(dependentKind, n.text), end
		s.template, s.args = n.template, nil
		return true
	}
	if n.template != nil {
		r.failWithHint(n.start, "Give its arguments in angle brackets.", "%s is a template", n.text)
	}
	r.fail(n.start, "%s is not a type", r.words(n.start, end))
	return false
}

// typeOfOperand reads typeof(...) or decltype(...).
func (r *reader) typeOfOperand() (t qtype) {
	isDecltype := r.next() == "decltype"
	r.within("(", ")", func() {
		switch {
		case isDecltype && r.is("auto"):
			t = exactAutoType
			r.at++
		case !isDecltype && r.isTypeName(r.at):
			t = r.typeName()
		default:
			v := r.unevaluatedValue(r.expression)
			if t = v.t; isDecltype {
				t = v.declaredType()
			}
		}
	})
	return t
}

// typeName reads a type as a cast has it.
func (r *reader) typeName() qtype {
	s := r.specifiers(-1)
	if s.ctype == nil {
		r.unexpected("a type")
	}
	return r.declarator(s, abstract).qtype
}
