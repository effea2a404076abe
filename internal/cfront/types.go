package cfront

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// The reader's types tell apart all that overloads and templates can. Each has the tree's type that it
// is lowered to.

type kind uint8

const (
	voidKind kind = iota
	boolKind
	intKind
	floatKind
	enumKind
	nullKind
	pointerKind
	referenceKind
	arrayKind
	vectorKind
	classKind
	functionKind
	opaqueKind
	dependentKind // stands for a template's parameter while its arguments are deduced
	unknownKind   // of what host code has from a header that we lack
)

type ctype struct {
	kind kind
	name string
	low  *ir.Type

	elem        qtype // also a function's result, and the type under an enum
	rvalue      bool  // of a reference
	unsupported bool  // it can be named, but has no values here
	class       *class
	members     *scope // of an enum
	scoped      bool
	params      []qtype
	variadic    bool

	// A dependent type is a parameter, an instance of template with args, or else anything. An array's
	// holder is its length.
	holder   *placeholder
	template *template
	args     []argument
}

// qualifiers of an array are those of its elements, whose own are empty.
type qualifiers struct {
	isConst, volatile, restrict bool
	space                       ir.Space
	align                       int64
}

type qtype struct {
	*ctype
	qualifiers
}

func scalar(k kind, name string, low *ir.Type) qtype {
	return qtype{ctype: &ctype{kind: k, name: name, low: low}}
}

func opaque(k kind, name string) qtype {
	return scalar(k, name, &ir.Type{Kind: ir.OpaqueKind, Name: name})
}

func unsupported(name string) qtype {
	t := opaque(opaqueKind, name)
	t.unsupported = true
	return t
}

var (
	voidType       = scalar(voidKind, "void", ir.Void)
	boolType       = scalar(boolKind, "bool", ir.Bool)
	charType       = scalar(intKind, "char", ir.Int8)
	scharType      = scalar(intKind, "signed char", ir.Int8)
	ucharType      = scalar(intKind, "unsigned char", ir.Uint8)
	shortType      = scalar(intKind, "short", ir.Int16)
	ushortType     = scalar(intKind, "unsigned short", ir.Uint16)
	intType        = scalar(intKind, "int", ir.Int32)
	uintType       = scalar(intKind, "unsigned int", ir.Uint32)
	longType       = scalar(intKind, "long", ir.Int64)
	ulongType      = scalar(intKind, "unsigned long", ir.Uint64)
	llongType      = scalar(intKind, "long long", ir.Int64)
	ullongType     = scalar(intKind, "unsigned long long", ir.Uint64)
	halfType       = scalar(floatKind, "__half", ir.Float16)
	bfloatType     = scalar(floatKind, "__nv_bfloat16", ir.BFloat16)
	floatType      = scalar(floatKind, "float", ir.Float32)
	doubleType     = scalar(floatKind, "double", ir.Float64)
	nullType       = scalar(nullKind, "decltype(nullptr)", ir.PointerTo(ir.Void, ir.Private))
	unknownType    = opaque(unknownKind, "unknown")
	longDoubleType = unsupported("long double")
	vaListType     = opaque(opaqueKind, "va_list")

	plainScalars = []qtype{voidType, boolType, charType, ucharType, shortType, ushortType, intType, uintType, longType, ulongType,
		halfType, bfloatType, floatType, doubleType}
)

func (t qtype) plain() qtype { return qtype{ctype: t.ctype} }

func (t qtype) with(q qualifiers) qtype {
	if t.kind == referenceKind || t.kind == functionKind {
		return t
	}
	t.qualifiers = qualifiers{t.isConst || q.isConst, t.volatile || q.volatile, t.restrict || q.restrict, max(t.space, q.space), max(t.align, q.align)}
	return t
}

func (t qtype) constant() qtype { return t.with(qualifiers{isConst: true}) }

// covers reports whether q has all the qualifiers of other.
func (q qualifiers) covers(other qualifiers) bool {
	return (q.isConst || !other.isConst) && (q.volatile || !other.volatile)
}

// inherited returns the qualifiers that the parts of an object share.
func (q qualifiers) inherited() qualifiers {
	return qualifiers{isConst: q.isConst, volatile: q.volatile, space: q.space}
}

func pointerTo(elem qtype) qtype {
	low := &ir.Type{Kind: ir.PointerKind, Elem: elem.low, Space: elem.space, ReadOnly: elem.isConst, Volatile: elem.volatile}
	if elem.kind == functionKind {
		low = ir.Uint64 // see pointers.go
	}
	return qtype{ctype: &ctype{kind: pointerKind, elem: elem, low: low}}
}

func referenceTo(elem qtype, rvalue bool) qtype {
	if elem.kind == referenceKind {
		elem, rvalue = elem.elem, rvalue && elem.rvalue
	}
	t := pointerTo(elem)
	t.kind, t.rvalue = referenceKind, rvalue
	return t
}

// arrayOf takes a nil length for an array whose length is not stated.
func arrayOf(elem qtype, length ir.Expr) qtype {
	low := &ir.Type{Kind: ir.ArrayKind, Elem: elem.low, Len: -1}
	if length != nil {
		low = ir.ArrayOf(elem.low, length)
	}
	return qtype{&ctype{kind: arrayKind, elem: elem.plain(), low: low}, elem.qualifiers}
}

func vectorOf(lane qtype, lanes int, tight bool) qtype {
	low := ir.VectorOf(lane.low, lanes)
	low.Tight = tight
	return qtype{ctype: &ctype{kind: vectorKind, elem: lane.plain(), low: low}}
}

func functionOf(result qtype, params []qtype, variadic bool) qtype {
	return qtype{ctype: &ctype{kind: functionKind, elem: result, params: params, variadic: variadic, low: ir.Uint64}}
}

// typeOfTree returns the usual type that is lowered to low.
func (r *reader) typeOfTree(low *ir.Type) qtype {
	if c := r.classes[low]; c != nil {
		return c.t
	}
	switch low.Kind {
	case ir.PointerKind:
		q := qualifiers{isConst: low.ReadOnly, volatile: low.Volatile}
		if r.Language == ir.OpenCL {
			q.space = low.Space
		}
		return pointerTo(r.typeOfTree(low.Elem).with(q))
	case ir.ArrayKind:
		return qtype{ctype: &ctype{kind: arrayKind, elem: r.typeOfTree(low.Elem), low: low}}
	case ir.VectorKind:
		return qtype{ctype: &ctype{kind: vectorKind, elem: r.typeOfTree(low.Elem), low: low}}
	case ir.OpaqueKind, ir.StructKind:
		return scalar(opaqueKind, low.Name, low)
	default:
		return plainScalars[slices.IndexFunc(plainScalars, func(t qtype) bool { return t.low == low })]
	}
}

// element returns the type of an element of an array or a vector, or of what a pointer points to.
func (t qtype) element() qtype {
	if t.kind == arrayKind || t.kind == vectorKind {
		return t.elem.with(t.inherited())
	}
	return t.elem
}

// innermost returns the type of the elements of an array of any rank, and any other type as it is.
func (t qtype) innermost() qtype {
	for t.kind == arrayKind {
		t = t.element()
	}
	return t
}

func (t qtype) referent() qtype {
	if t.kind == referenceKind {
		return t.elem
	}
	return t
}

// decayed returns the type of a copy of a t.
func (t qtype) decayed() qtype {
	switch t.kind {
	case arrayKind:
		return pointerTo(t.element())
	case functionKind:
		return pointerTo(t)
	default:
		return t.plain()
	}
}

func (t *ctype) isInteger() bool {
	return t.kind == boolKind || t.kind == intKind || t.kind == enumKind
}
func (t *ctype) isNumber() bool  { return t.isInteger() || t.kind == floatKind }
func (t *ctype) isScalar() bool  { return t.isNumber() || t.kind == pointerKind || t.kind == nullKind }
func (t *ctype) isUnsized() bool { return t.kind == arrayKind && t.low.Len < 0 && t.low.Extent == nil }

func (t *ctype) isFunctionPointer() bool { return t.kind == pointerKind && t.elem.kind == functionKind }

// promoted returns the type that arithmetic on a t is done in.
func (t qtype) promoted() qtype {
	if t.kind == enumKind {
		return t.elem.promoted()
	}
	if t.isInteger() && (t.low.Bits < 32 || t.name == "wchar_t") {
		return intType
	}
	return t.plain()
}

// same reports whether t and u are one type, with the same qualifiers.
func same(t, u qtype) bool {
	return t.isConst == u.isConst && t.volatile == u.volatile && t.space == u.space && alike(t, u)
}

// alike is same, but for the outermost qualifiers.
func alike(t, u qtype) bool {
	switch {
	case t.ctype == u.ctype:
		return true
	case t.kind != u.kind:
		return false
	}
	switch t.kind {
	case pointerKind, referenceKind:
		return t.rvalue == u.rvalue && same(t.elem, u.elem)
	case arrayKind:
		return t.low.Len == u.low.Len && t.holder == u.holder && same(t.elem, u.elem)
	case vectorKind:
		return t.low.Equal(u.low)
	case functionKind:
		return t.variadic == u.variadic && same(t.elem, u.elem) && slices.EqualFunc(t.params, u.params, same)
	case opaqueKind:
		return t.name == u.name
	case dependentKind:
		return t.holder == u.holder && t.template == u.template && slices.EqualFunc(t.args, u.args, sameArgument)
	default:
		return false
	}
}

// String spells t as c++filt does.
func (t qtype) String() string { return t.spelling(false) }

// spelling with unique tells apart the types that share a name.
func (t qtype) spelling(unique bool) string {
	text := t.name
	switch t.kind {
	case pointerKind:
		text = t.elem.spelling(unique) + "*"
	case referenceKind:
		text = t.elem.spelling(unique) + map[bool]string{false: "&", true: "&&"}[t.rvalue]
	case arrayKind:
		if text = t.elem.spelling(unique) + " []"; t.low.Len >= 0 {
			text = fmt.Sprintf("%s%d]", text[:len(text)-1], t.low.Len)
		}
	case vectorKind:
		if unique || text == "" {
			text = t.low.String()
		}
	case functionKind:
		params := lists.Map(t.params, func(param qtype) string { return param.spelling(unique) })
		text = t.elem.spelling(unique) + " (" + strings.Join(params, ", ") + ")"
	case classKind, enumKind:
		if unique {
			text = fmt.Sprintf("%p", t.ctype)
		} else if text == "" {
			text = "unnamed"
		}
	}
	if t.isConst {
		text += " const"
	}
	if t.volatile {
		text += " volatile"
	}
	return text
}

// maxObjectBytes keeps every size and offset far from overflow.
const maxObjectBytes = 1 << 48

// require refuses a type that cannot have objects, and lays it out if it is a class.
func (r *reader) require(t qtype, at int) {
	switch elem := t.innermost(); {
	case elem.unsupported:
		r.fail(at, "%s is not supported", elem.name)
	case elem.kind == dependentKind, elem.kind == unknownKind:
		r.fail(at, "the type of this is not known")
	case elem.kind == classKind:
		r.complete(elem.class, at)
	}
	if size := int64(1); t.kind == arrayKind {
		for ; t.kind == arrayKind; t = t.elem {
			if n := max(t.low.Len, 1); n > maxObjectBytes/size/max(t.innermost().low.Size(), 1) {
				r.fail(at, "an array cannot have %d elements", n)
			} else {
				size *= n
			}
		}
	}
}
