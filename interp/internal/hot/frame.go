package hot

import (
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"loopbook/interp/internal/rtype"
)

// A frame is the start of the memory of one call. Its slots follow.
type frame struct {
	thread *thread
	pool   *pool
	callee *frame // of the call that this one is making, if that is direct
	at     int    // the index of the site that was last able to panic
	room   int    // the bytes of stack that are left
	zero   int
}

// A slot is an offset in a frame. It is a multiple of the size of a word, and so is the room that it has.
type slot uintptr

const (
	word     = 8
	zeroSlot = slot(unsafe.Offsetof(frame{}.zero))
)

func at[T any](f *frame, s slot) *T { return (*T)(unsafe.Add(unsafe.Pointer(f), s)) }

func (f *frame) word(s slot) *uintptr { return (*uintptr)(unsafe.Add(unsafe.Pointer(f), s)) }

func (f *frame) address(s slot) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(f), s) }

func wordsOf(t reflect.Type) int { return max(1, int(t.Size()+word-1)/word) }

var (
	intType     = reflect.TypeFor[int]()
	pointerType = reflect.TypeFor[unsafe.Pointer]()
)

// A variable is a slot that package reflect can reach.
type variable struct {
	slot         slot
	typ, pointer reflect.Type
	kind         reflect.Kind
}

func newVariable(s slot, t reflect.Type) variable {
	return variable{s, t, reflect.PointerTo(t), t.Kind()}
}

// in returns the variable itself.
func (v variable) in(f *frame) reflect.Value {
	return reflect.ValueOf(rtype.Retag(f.address(v.slot), v.pointer)).Elem()
}

// get returns a copy of the variable.
func (v variable) get(f *frame) reflect.Value {
	if v.kind != reflect.Interface {
		return reflect.ValueOf(v.in(f).Interface())
	}
	copied := reflect.New(v.typ).Elem()
	copied.Set(v.in(f))
	return copied
}

func (v variable) set(f *frame, value reflect.Value) {
	if v.kind == reflect.Pointer { // as captured variables are
		*at[unsafe.Pointer](f, v.slot) = value.UnsafePointer()
	} else {
		v.in(f).Set(value)
	}
}

// A layout hands out the slots of a frame.
type layout struct {
	isPointer []bool // for each word
	changing  []slot // the pointers that are not fixed
}

// A signature holds the slots that a caller knows of.
type signature struct{ params, results []variable }

// begin lays out the start of a frame, which depends on the function's type alone. The first parameter comes last, so
// that a call through an interface finds the others whatever the size of its receiver.
func (l *layout) begin(params, results []reflect.Type) signature {
	l.addFixed(reflect.TypeFor[frame]())
	s := signature{params: make([]variable, len(params))}
	for _, t := range results {
		s.results = append(s.results, newVariable(l.add(t), t))
	}
	for i, t := range slices.Backward(params) {
		s.params[i] = newVariable(l.add(t), t)
	}
	return s
}

func (l *layout) add(t reflect.Type) slot {
	s := l.addFixed(t)
	for _, offset := range rtype.PointerOffsets(t) {
		l.changing = append(l.changing, s+slot(offset))
	}
	return s
}

// addFixed adds a slot that keeps its value from one call to the next.
func (l *layout) addFixed(t reflect.Type) slot {
	first := len(l.isPointer)
	l.isPointer = append(l.isPointer, make([]bool, wordsOf(t))...)
	for _, offset := range rtype.PointerOffsets(t) {
		l.isPointer[first+int(offset/word)] = true
	}
	return slot(first * word)
}

// finish returns a type that tells the collector where the frame's pointers are, and those of them that change.
func (l *layout) finish() (reflect.Type, []slot) {
	l.addFixed(intType) // a part of the last slot may be read as a whole word
	var fields []reflect.StructField
	for rest := l.isPointer; len(rest) > 0; {
		length, element := slices.Index(rest, !rest[0]), intType
		if length < 0 {
			length = len(rest)
		}
		if rest[0] {
			element = pointerType
		}
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(len(fields)), Type: reflect.ArrayOf(length, element)})
		rest = rest[length:]
	}
	return reflect.StructOf(fields), l.changing
}

// A transfer copies slots from one frame to another, word by word.
type transfer struct{ numbers, pointers []hop }

type hop struct{ to, from slot }

func (t *transfer) add(typ reflect.Type, to, from slot) {
	pointers := rtype.PointerOffsets(typ)
	for offset := slot(0); offset < slot(typ.Size()); offset += word {
		if len(pointers) > 0 && pointers[0] == uintptr(offset) {
			t.pointers, pointers = append(t.pointers, hop{to + offset, from + offset}), pointers[1:]
		} else {
			t.numbers = append(t.numbers, hop{to + offset, from + offset})
		}
	}
}

func (t *transfer) run(to, from *frame) {
	for _, h := range t.numbers {
		*at[uint64](to, h.to) = *at[uint64](from, h.from)
	}
	for _, h := range t.pointers {
		*at[unsafe.Pointer](to, h.to) = *at[unsafe.Pointer](from, h.from)
	}
}
