package hot

import (
	"reflect"
	"slices"
	"unsafe"

	"loopbook/interp/internal/rtype"
)

type sliceHeader struct {
	start            unsafe.Pointer
	length, capacity uintptr
}

// A shape copies the values of all the types that have one size, and their pointers in the same words.
type shape struct {
	model             reflect.Type
	copy              func(to, from unsafe.Pointer)
	move, load, store actionKind
}

func like[T any](move, load, store actionKind) shape {
	return shape{reflect.TypeFor[T](), func(to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }, move, load, store}
}

func plain[T any]() shape { return like[T](callStep, callStep, callStep) }

var shapes = []shape{
	like[uint64](moveWord, loadWord, storeWord), like[unsafe.Pointer](callStep, loadPointer, callStep), like[sliceHeader](moveSlice, loadSlice, storeSlice),
	plain[uint8](), plain[uint16](), plain[uint32](), plain[string](), plain[any](), plain[[2]uint64](), plain[[3]uint64](), plain[[4]uint64](),
}

func shapeOf(t reflect.Type) shape {
	for _, s := range shapes {
		if t.Size() == s.model.Size() && slices.Equal(rtype.PointerOffsets(t), rtype.PointerOffsets(s.model)) {
			return s
		}
	}
	return shape{copy: rtype.RawOf(t).Copy}
}

func copier(t reflect.Type) func(to, from unsafe.Pointer) { return shapeOf(t).copy }

func move(t reflect.Type, to, from slot) action {
	s := shapeOf(t)
	put := s.copy
	return action{kind: s.move, value: to, x: from, step: func(f *frame) { put(f.address(to), f.address(from)) }}
}

func load(t reflect.Type, to slot, from place) action {
	if from.inFrame {
		return move(t, to, slot(from.offset))
	}
	s := shapeOf(t)
	put := s.copy
	return action{kind: s.load, value: to, place: from, step: func(f *frame) {
		from.check(f)
		put(f.address(to), from.address(f))
	}}
}

func store(t reflect.Type, to place, from slot) action {
	if to.inFrame {
		return move(t, slot(to.offset), from)
	}
	s := shapeOf(t)
	put := s.copy
	return action{kind: s.store, value: from, place: to, step: func(f *frame) {
		to.check(f)
		put(to.address(f), f.address(from))
	}}
}
