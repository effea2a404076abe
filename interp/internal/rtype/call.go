package rtype

import (
	"math"
	"reflect"
	"unsafe"
)

// Go passes each word of an argument or a result in the next register for integers or for floats, while there is one.
// A function that needs no more registers than anyFunction has can therefore be called as if it had that type: it
// ignores the other arguments, and its caller ignores the other results. This is ten times as fast as package reflect.
type anyFunction func(a, b, c, d, e, f, g, h, i uint64, w, x, y, z float64) (_, _, _, _, _, _ uint64, _, _ float64)

const (
	integerArgs, floatArgs       = 9, 4
	integerResults, floatResults = 6, 2
)

// A Call calls functions of one type, with arguments and results that lie in a block of memory.
type Call struct{ args, results []piece }

// A piece is a part of a value that has a register to itself.
type piece struct {
	offset, size   uintptr
	float, pointer bool
	register       int // those for floats follow those for integers
}

// NewCall returns the call whose arguments and results lie at the given offsets, or nil if they do not fit in registers.
// A word must be readable from the offset of each of their fields.
func NewCall(function reflect.Type, args, results []uintptr) *Call {
	in, argsFit := assignRegisters(function.In, args, integerArgs, floatArgs)
	out, resultsFit := assignRegisters(function.Out, results, integerResults, floatResults)
	if !argsFit || !resultsFit {
		return nil
	}
	return &Call{in, out}
}

func assignRegisters(typeOf func(int) reflect.Type, offsets []uintptr, integers, floats int) (pieces []piece, ok bool) {
	for i, offset := range offsets {
		if pieces, ok = appendPieces(pieces, typeOf(i), offset); !ok {
			return nil, false
		}
	}
	nextInteger, nextFloat := 0, integers
	for i := range pieces {
		next := &nextInteger
		if pieces[i].float {
			next = &nextFloat
		}
		pieces[i].register = *next
		*next++
	}
	return pieces, nextInteger <= integers && nextFloat <= integers+floats
}

func appendPieces(pieces []piece, t reflect.Type, offset uintptr) (_ []piece, ok bool) {
	switch t.Kind() {
	case reflect.Array: // most go on the stack
		return nil, false
	case reflect.Struct:
		for field := range t.Fields() {
			if pieces, ok = appendPieces(pieces, field.Type, offset+field.Offset); !ok {
				return nil, false
			}
		}
	case reflect.Float32, reflect.Float64:
		pieces = append(pieces, piece{offset: offset, size: t.Size(), float: true})
	case reflect.Complex64, reflect.Complex128:
		half := t.Size() / 2
		pieces = append(pieces, piece{offset: offset, size: half, float: true}, piece{offset: offset + half, size: half, float: true})
	default:
		pointers := uintptr(len(PointerOffsets(t))) // they come first
		for word := uintptr(0); word*wordSize < t.Size(); word++ {
			pieces = append(pieces, piece{offset: offset + word*wordSize, size: min(t.Size(), wordSize), pointer: word < pointers})
		}
	}
	return pieces, true
}

// Run calls a closure. The block must be on the heap: it keeps the arguments alive, and they cannot move. A result that
// is a pointer is hidden from the collector until it is stored, so Run calls nothing in between.
//
//go:norace
//go:nocheckptr
func (c *Call) Run(closure, block unsafe.Pointer) {
	var in [integerArgs + floatArgs]uint64
	for i := range c.args {
		p := &c.args[i]
		in[p.register] = *(*uint64)(unsafe.Add(block, p.offset)) & (math.MaxUint64 >> ((64 - 8*p.size) & 63))
	}
	var out [integerResults + floatResults]uint64
	x, y := (*[floatArgs]float64)(unsafe.Pointer(&in[integerArgs])), (*[floatResults]float64)(unsafe.Pointer(&out[integerResults]))
	out[0], out[1], out[2], out[3], out[4], out[5], y[0], y[1] = (*(*anyFunction)(unsafe.Pointer(&closure)))(
		in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7], in[8], x[0], x[1], x[2], x[3])
	for i := range c.results {
		p := &c.results[i]
		switch to, from := unsafe.Add(block, p.offset), &out[p.register]; {
		case p.pointer:
			*(*unsafe.Pointer)(to) = *(*unsafe.Pointer)(unsafe.Pointer(from))
		case p.size == 8:
			*(*uint64)(to) = *from
		case p.size == 4:
			*(*uint32)(to) = uint32(*from)
		case p.size == 2:
			*(*uint16)(to) = uint16(*from)
		default:
			*(*uint8)(to) = uint8(*from)
		}
	}
}
