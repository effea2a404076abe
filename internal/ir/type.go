package ir

import "loopbook/internal/intmath"

// Kind classifies a [Type].
type Kind uint8

// The kinds of type.
const (
	VoidKind Kind = iota
	BoolKind
	IntKind
	FloatKind
	PointerKind
	ArrayKind
	VectorKind
	StructKind
	OpaqueKind // images, samplers, events, channels and incomplete structs
)

// Space is the memory that holds a variable, or that a pointer points into.
type Space uint8

// The address spaces.
const (
	Private  Space = iota // automatic variables; on a pointer, no space was stated
	Global                // also C's static storage
	Local                 // OpenCL's __local and CUDA's __shared__
	Constant              // __constant and __constant__
)

// Type is a C type. The scalar types are the package's variables and compare with ==; others
// compare with [Type.Equal].
type Type struct {
	Kind     Kind
	Bits     int  // of a scalar
	Unsigned bool // of an integer

	Elem   *Type // of a pointer, array or vector
	Len    int64 // lanes of a vector; elements of an array, or -1 where only known at run time
	Extent Expr  // elements of an array whose Len is -1; nil for extern __shared__ x[]
	Tight  bool  // a vector as in CUDA: three lanes have no padding, and none is aligned above 16

	Space              Space // what a pointer points into
	ReadOnly, Volatile bool  // qualifiers of what a pointer points to

	Name   string // of a struct or an opaque type
	Fields []Field
	Union  bool

	size, align int64 // of a struct
}

// Field is a member of a struct or union.
type Field struct {
	Name     string
	Type     *Type
	Offset   int64
	Align    int64 // a stated alignment; 0 is the type's own and 1 is packed
	Volatile bool
	// Private says that code outside its class cannot name it. Getter is a public method that only returns
	// it, such as size().
	Private bool
	Getter  string
}

// The scalar types.
var (
	Void    = &Type{Kind: VoidKind}
	Bool    = &Type{Kind: BoolKind, Bits: 8, Unsigned: true}
	Int8    = &Type{Kind: IntKind, Bits: 8}
	Int16   = &Type{Kind: IntKind, Bits: 16}
	Int32   = &Type{Kind: IntKind, Bits: 32}
	Int64   = &Type{Kind: IntKind, Bits: 64}
	Uint8   = &Type{Kind: IntKind, Bits: 8, Unsigned: true}
	Uint16  = &Type{Kind: IntKind, Bits: 16, Unsigned: true}
	Uint32  = &Type{Kind: IntKind, Bits: 32, Unsigned: true}
	Uint64  = &Type{Kind: IntKind, Bits: 64, Unsigned: true}
	Float16 = &Type{Kind: FloatKind, Bits: 16}
	Float32 = &Type{Kind: FloatKind, Bits: 32}
	Float64 = &Type{Kind: FloatKind, Bits: 64}
	// BFloat16 has a float's exponent and 8 bits of precision. Only == tells it from Float16.
	BFloat16 = &Type{Kind: FloatKind, Bits: 16}
)

const pointerSize = 8

// IntType returns the integer type of 8, 16, 32 or 64 bits.
func IntType(bits int, unsigned bool) *Type {
	for _, t := range [...]*Type{Int8, Int16, Int32, Uint8, Uint16, Uint32, Uint64} {
		if t.Bits == bits && t.Unsigned == unsigned {
			return t
		}
	}
	return Int64
}

// PointerTo returns the type of a pointer to elem in space.
func PointerTo(elem *Type, space Space) *Type {
	return &Type{Kind: PointerKind, Elem: elem, Space: space}
}

// VectorOf returns the type of an OpenCL vector.
func VectorOf(elem *Type, lanes int) *Type {
	return &Type{Kind: VectorKind, Elem: elem, Len: int64(lanes)}
}

// ArrayOf returns an array type with the given extents, outermost first.
func ArrayOf(elem *Type, extents ...Expr) *Type {
	for i := len(extents) - 1; i >= 0; i-- {
		array := &Type{Kind: ArrayKind, Elem: elem, Len: -1, Extent: extents[i]}
		if n, ok := ConstInt(extents[i]); ok {
			array.Len, array.Extent = n, nil
		}
		elem = array
	}
	return elem
}

// Complete turns t into a struct or union and lays out its fields. It works in place because a
// struct may point to itself. An align of 0 leaves the alignment to the fields.
func (t *Type) Complete(fields []Field, align int64) {
	t.Kind, t.Fields, t.size, t.align = StructKind, fields, 0, max(align, 1)
	for i := range fields {
		field := &fields[i]
		fieldAlign := field.Align
		if fieldAlign == 0 {
			fieldAlign = field.Type.Align()
		}
		if !t.Union {
			field.Offset = intmath.RoundUp(t.size, fieldAlign)
		}
		t.size = max(t.size, field.Offset+field.Type.Size())
		t.align = max(t.align, fieldAlign)
	}
	t.size = intmath.RoundUp(t.size, t.align)
}

// IsInteger reports whether t is a scalar integer or bool.
func (t *Type) IsInteger() bool { return t.Kind == IntKind || t.Kind == BoolKind }

// IsFloat reports whether t is a scalar floating-point type.
func (t *Type) IsFloat() bool { return t.Kind == FloatKind }

// IsNumber reports whether t is a scalar integer or floating-point type.
func (t *Type) IsNumber() bool { return t.IsInteger() || t.IsFloat() }

// IsIndexable reports whether t is a pointer or an array.
func (t *Type) IsIndexable() bool { return t.Kind == PointerKind || t.Kind == ArrayKind }

// Lane returns the element type of a vector, and any other type unchanged.
func (t *Type) Lane() *Type {
	if t.Kind == VectorKind {
		return t.Elem
	}
	return t
}

// Lanes returns the length of a vector, and 1 for any other type.
func (t *Type) Lanes() int {
	if t.Kind == VectorKind {
		return int(t.Len)
	}
	return 1
}

// WithLane returns a type of t's shape, vector or scalar, whose lanes have the type lane.
func (t *Type) WithLane(lane *Type) *Type {
	if t.Kind != VectorKind {
		return lane
	}
	return &Type{Kind: VectorKind, Elem: lane, Len: t.Len, Tight: t.Tight}
}

// Dims returns the extents of an array, or of a pointer to arrays, outermost first, and the type of
// its elements. An extent that the type does not state is nil.
func (t *Type) Dims() (extents []Expr, elem *Type) {
	if t.Kind == PointerKind {
		extents, t = []Expr{nil}, t.Elem
	}
	for ; t.Kind == ArrayKind; t = t.Elem {
		if t.Len >= 0 {
			extents = append(extents, NewInt(t.Len))
		} else {
			extents = append(extents, t.Extent)
		}
	}
	return extents, t
}

// Size returns t's size in bytes, or -1 if it is only known at run time.
func (t *Type) Size() int64 {
	switch t.Kind {
	case VoidKind:
		return 1 // arithmetic on void pointers counts bytes
	case PointerKind, OpaqueKind:
		return pointerSize
	case VectorKind:
		if t.Len == 3 && !t.Tight {
			return 4 * t.Elem.Size()
		}
		return t.Len * t.Elem.Size()
	case ArrayKind:
		if elem := t.Elem.Size(); elem >= 0 && t.Len >= 0 {
			return t.Len * elem
		}
		return -1
	case StructKind:
		return t.size
	default:
		return int64(t.Bits / 8)
	}
}

// Align returns t's alignment in bytes.
func (t *Type) Align() int64 {
	switch {
	case t.Kind == StructKind:
		return t.align
	case t.Kind == ArrayKind, t.Kind == VectorKind && t.Len == 3 && t.Tight:
		return t.Elem.Align()
	case t.Kind == VectorKind && t.Tight:
		return min(t.Size(), 16)
	default:
		return t.Size()
	}
}

// Equal reports whether t and u are one type. Run-time extents and a pointer's qualifiers are
// not compared.
func (t *Type) Equal(u *Type) bool {
	if t == u {
		return true
	}
	if t.Kind != u.Kind || t.Elem == nil {
		return t.Kind == OpaqueKind && u.Kind == OpaqueKind && t.Name == u.Name
	}
	return t.Len == u.Len && t.Space == u.Space && t.Elem.Equal(u.Elem)
}

// Wrap returns n as the integer type t holds it. A Uint64 above the range of int64 is negative.
func (t *Type) Wrap(n int64) int64 {
	spare := 64 - t.Bits
	switch {
	case t.Kind == BoolKind:
		return truth(n != 0)
	case t.Unsigned:
		return int64(uint64(n) << spare >> spare)
	default:
		return n << spare >> spare
	}
}

// Promoted returns the type that C computes with for an operand of type t.
func Promoted(t *Type) *Type {
	if t.IsInteger() && t.Bits < 32 {
		return Int32
	}
	return t
}

// Common returns the type of C's usual arithmetic conversions. A vector wins over a scalar.
func Common(t, u *Type) *Type {
	t, u = Promoted(t), Promoted(u)
	switch {
	case t.Kind == VectorKind:
		return t
	case u.Kind == VectorKind:
		return u
	case t.IsFloat() != u.IsFloat():
		if t.IsFloat() {
			return t
		}
		return u
	case t.IsFloat() && t.Bits == u.Bits && t != u:
		return Float32 // neither of Float16 and BFloat16 holds the other
	case t.Bits > u.Bits, t.Bits == u.Bits && t.Unsigned:
		return t
	default:
		return u
	}
}
