package rtype

import (
	"encoding/binary"
	"errors"
	"go/token"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

// The types in this file have the memory layout of the runtime's own type descriptors (internal/abi).

type header struct {
	size, pointerBytes uintptr
	hash               uint32
	flags              uint8
	align, fieldAlign  uint8
	kind               uint8
	equal              func(unsafe.Pointer, unsafe.Pointer) bool
	gcData             *byte
	name, pointerTo    int32
}

const (
	flagUncommon  = 1 << 0 // an uncommon record follows the part that is particular to the kind
	flagExtraStar = 1 << 1 // the name is stored with a leading star
	flagNamed     = 1 << 2
	flagDirect    = 1 << 5 // an interface holds the value itself, not a pointer to it
)

type uncommon struct {
	pkgPath         int32
	count, exported uint16
	methodsOffset   uint32
	_               uint32
}

type method struct{ name, signature, viaInterface, viaValue int32 }

type field struct {
	name   *byte
	typ    *header
	offset uintptr
}

//nolint:unused // the runtime reads these
type (
	elemPart struct{ elem *header } // pointers and slices
	chanPart struct {
		elem *header
		dir  int
	}
	arrayPart struct {
		elem, slice *header
		length      uintptr
	}
	funcPart      struct{ in, out uint16 }
	interfacePart struct {
		pkgPath *byte
		methods []struct{ name, signature int32 }
	}
	mapPart struct {
		key, elem, group *header
		hasher           func(unsafe.Pointer, uintptr) uintptr
		groupLayout      [mapLayoutWords]uintptr
		flags            uint32
	}
	structPart struct {
		pkgPath *byte
		fields  []field
	}
)

// partOf returns the type of the record that follows the header of a type of the given kind.
func partOf(kind reflect.Kind) reflect.Type {
	switch kind {
	case reflect.Pointer, reflect.Slice:
		return reflect.TypeFor[elemPart]()
	case reflect.Chan:
		return reflect.TypeFor[chanPart]()
	case reflect.Array:
		return reflect.TypeFor[arrayPart]()
	case reflect.Func:
		return reflect.TypeFor[struct {
			_ [0]uintptr // the runtime pads this record to a word
			_ funcPart
		}]()
	case reflect.Interface:
		return reflect.TypeFor[interfacePart]()
	case reflect.Map:
		return reflect.TypeFor[mapPart]()
	case reflect.Struct:
		return reflect.TypeFor[structPart]()
	default:
		return reflect.TypeFor[struct{}]()
	}
}

// words is the layout of an interface value.
type words struct{ typ, data unsafe.Pointer }

func headerOf(t reflect.Type) *header { return (*header)((*words)(unsafe.Pointer(&t)).data) }

func (h *header) reflectType() reflect.Type {
	t := reflect.TypeFor[int]()
	(*words)(unsafe.Pointer(&t)).data = unsafe.Pointer(h)
	return t
}

func (h *header) part() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(h), unsafe.Sizeof(*h)) }

func (h *header) uncommon() *uncommon {
	return (*uncommon)(unsafe.Add(h.part(), partOf(reflect.Kind(h.kind)).Size()))
}

// register makes a pointer reachable through the 32-bit offsets that descriptors use, and keeps its target alive.
// The Go project maintains this entry point for outside users: see go.dev/issue/67401.
//
//go:linkname register reflect.addReflectOff
func register(pointer unsafe.Pointer) int32

// encodeName returns a name in the runtime's encoding: flags, then the name and the tag, each after its length.
func encodeName(name, tag string, embedded bool) *byte {
	const isExported, hasTag, isEmbedded = 1 << 0, 1 << 1, 1 << 3
	encoded := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if token.IsExported(name) {
		encoded[0] |= isExported
	}
	if tag != "" {
		encoded[0] |= hasTag
		encoded = append(binary.AppendUvarint(encoded, uint64(len(tag))), tag...)
	}
	if embedded {
		encoded[0] |= isEmbedded
	}
	return &encoded[0]
}

func registerName(name string) int32 { return register(unsafe.Pointer(encodeName(name, "", false))) }

// Supported reports whether the runtime lays its descriptors out as this package expects.
// It reads the uncommon record of a compiled type of each kind, which lies after all that this package writes.
var Supported = sync.OnceValue(func() error {
	type (
		anInt       int
		aPointer    *int
		aChan       chan int
		anArray     [1]int
		aFunc       func()
		anInterface any
		aMap        map[int]int
		aStruct     struct{}
	)
	want := headerOf(reflect.TypeFor[anInt]()).uncommon().pkgPath
	for _, t := range []reflect.Type{
		reflect.TypeFor[aPointer](), reflect.TypeFor[aChan](), reflect.TypeFor[anArray](), reflect.TypeFor[aFunc](),
		reflect.TypeFor[anInterface](), reflect.TypeFor[aMap](), reflect.TypeFor[aStruct](),
	} {
		h := headerOf(t)
		if reflect.Kind(h.kind) != t.Kind() || h.uncommon().pkgPath != want || Direct(t) != (t == reflect.TypeFor[aPointer]() ||
			t.Kind() == reflect.Chan || t.Kind() == reflect.Func || t.Kind() == reflect.Map) {
			return errors.New("this loopbook was built with " + runtime.Version() + ", whose type layout it does not know; build it with make")
		}
	}
	return nil
})
