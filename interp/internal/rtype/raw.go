package rtype

import (
	"reflect"
	"unsafe"
)

// A Raw works on values of one type by their addresses, as compiled code does.
type Raw struct{ header *header }

// RawOf returns the Raw for a type.
func RawOf(t reflect.Type) Raw { return Raw{headerOf(t)} }

// New allocates a zero value.
func (r Raw) New() unsafe.Pointer { return allocate(r.header) }

// NewArray allocates count of them.
func (r Raw) NewArray(count int) unsafe.Pointer { return allocateArray(r.header, count) }

// Copy copies a value.
func (r Raw) Copy(to, from unsafe.Pointer) { typedmemmove(r.header, to, from) }

// Find returns the address of the element that a map of this type has for a key.
func (r Raw) Find(m, key unsafe.Pointer) (element unsafe.Pointer, ok bool) {
	return mapaccess2(r.header, m, key)
}

// Insert is like Find, but adds an entry if there is none. The caller must set its element.
func (r Raw) Insert(m, key unsafe.Pointer) unsafe.Pointer { return mapassign(r.header, m, key) }

// The Go project maintains these entry points for outside users: see go.dev/issue/67401.

//go:linkname allocate reflect.unsafe_New
func allocate(t *header) unsafe.Pointer

//go:linkname allocateArray reflect.unsafe_NewArray
func allocateArray(t *header, count int) unsafe.Pointer

//go:linkname typedmemmove runtime.typedmemmove
func typedmemmove(t *header, to, from unsafe.Pointer)

//go:linkname mapaccess2 runtime.mapaccess2
func mapaccess2(t *header, m, key unsafe.Pointer) (unsafe.Pointer, bool)

//go:linkname mapassign runtime.mapassign
func mapassign(t *header, m, key unsafe.Pointer) unsafe.Pointer

const wordSize = unsafe.Sizeof(uintptr(0))

// PointerOffsets returns the offsets of the words of a type that hold pointers, in order.
func PointerOffsets(t reflect.Type) (offsets []uintptr) {
	if headerOf(t).pointerBytes == 0 {
		return nil
	}
	include := func(inner []uintptr, start uintptr) {
		for _, offset := range inner {
			offsets = append(offsets, start+offset)
		}
	}
	switch t.Kind() {
	case reflect.Interface:
		return []uintptr{0, wordSize}
	case reflect.Array:
		inner := PointerOffsets(t.Elem())
		for i := range uintptr(t.Len()) {
			include(inner, i*t.Elem().Size())
		}
	case reflect.Struct:
		for _, field := range (*structPart)(headerOf(t).part()).fields {
			include(PointerOffsets(field.typ.reflectType()), field.offset)
		}
	default:
		return []uintptr{0}
	}
	return offsets
}
