package hot

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

const (
	maxLocal     = 1 << 10 // the size of the largest variable that lies in its frame
	maxUnchecked = 1 << 10 // the size of the largest allocation that is made without asking whether it fits
)

// The words of a slice, and the first two of them of a string.
const lengthWord, capacityWord slot = word, 2 * word

// A place is where a value lies: in the frame at offset, or else at base + index*scale + offset.
type place struct {
	base, index, length slot
	scale, offset       uintptr
	fail                step // panics, if index is not below length
	inFrame             bool
}

func (p *place) check(f *frame) {
	if *(*uintptr)(unsafe.Add(unsafe.Pointer(f), p.index)) >= *(*uintptr)(unsafe.Add(unsafe.Pointer(f), p.length)) {
		p.fail(f)
	}
}

func (p *place) address(f *frame) unsafe.Pointer {
	return unsafe.Add(*(*unsafe.Pointer)(f.address(p.base)), *f.word(p.index)*p.scale+p.offset)
}

// through returns the place that the pointer in a slot points to. It needs no check of its own for nil: its index is
// zero, and the pointer is its length.
func (c *compiler) through(pointer slot, fail rt.Op) place {
	return place{base: pointer, index: zeroSlot, length: pointer, fail: c.apply(Operation{Op: fail}, nil, false)}
}

// placeAt returns the place that a pointer points to.
func (c *compiler) placeAt(pointer ssa.Value) place {
	if p, ok := c.places[pointer]; ok {
		return p
	}
	return c.through(c.slot(pointer), rt.ThrowNilPointer)
}

// setAddress makes p what an instruction points to. If it can, it leaves the arithmetic to the instruction's user.
func (c *compiler) setAddress(address ssa.Value, p place) {
	_, selects := c.next.(*ssa.FieldAddr)
	if p.inFrame || c.feedsNext(address) && (selects || follows(c.next, address)) {
		c.places[address] = p
	} else {
		c.emit(addressInto(c.slot(address), p))
	}
}

// follows reports whether an instruction only loads or stores through a pointer.
func follows(instruction ssa.Instruction, pointer ssa.Value) bool {
	switch in := instruction.(type) {
	case *ssa.UnOp:
		return in.Op == token.MUL
	case *ssa.Store:
		return in.Val != pointer
	}
	return false
}

func addressInto(to slot, p place) step {
	return func(f *frame) {
		p.check(f)
		*at[unsafe.Pointer](f, to) = p.address(f)
	}
}

// addressOf returns a slot that holds the address of a place, which has been checked.
func (c *compiler) addressOf(p place) slot {
	if p.inFrame {
		return c.pointerTo(slot(p.offset))
	}
	s := c.add(pointerType)
	c.emit(addressInto(s, p))
	return s
}

func (c *compiler) pointerTo(target slot) slot {
	s := c.addFixed(pointerType)
	c.setup = append(c.setup, func(f *frame) { *at[unsafe.Pointer](f, s) = f.address(target) })
	return s
}

func (c *compiler) fieldAddress(address *ssa.FieldAddr) {
	p := c.placeAt(address.X)
	p.offset += c.Field(address.X.Type().Underlying().(*types.Pointer).Elem(), address.Field).Offset
	c.setAddress(address, p)
}

// elements returns the slots of the start and the length of a string, a slice, an array or a pointer to one.
func (c *compiler) elements(container ssa.Value) (start, length slot) {
	switch t := container.Type().Underlying().(type) {
	case *types.Array:
		return c.pointerTo(c.slot(container)), c.integer(int(t.Len()))
	case *types.Pointer:
		length = c.integer(int(t.Elem().Underlying().(*types.Array).Len()))
		switch container.(type) {
		case *ssa.Global, *ssa.Alloc, *ssa.FieldAddr, *ssa.IndexAddr: // never nil
			return c.slot(container), length
		}
		return c.addressOf(c.placeAt(container)), length
	}
	return c.slot(container), c.slot(container) + lengthWord
}

func (c *compiler) element(container, index ssa.Value, t types.Type) place {
	start, length := c.elements(container)
	site, given := c.site(false), c.variable(index)
	return place{base: start, index: c.asInt(index), length: length, scale: c.Storage(t).Size(), fail: func(f *frame) {
		f.at = site
		rt.IndexOutOfRange([]reflect.Value{given.get(f), reflect.ValueOf(*at[int](f, length))})
	}}
}

func (c *compiler) load(value ssa.Value, from place) {
	c.act(load(c.Storage(value.Type()), c.slot(value), from))
}

func (c *compiler) alloc(alloc *ssa.Alloc) {
	t := c.Storage(alloc.Type().Underlying().(*types.Pointer).Elem())
	index, isResult := c.Result(alloc)
	switch {
	case t.Size() <= maxLocal && !isResult && !escapes(alloc):
		s := c.add(t)
		c.places[alloc] = place{inFrame: true, offset: uintptr(s)}
		c.act(move(t, s, c.addFixed(t)))
	case t.Size() <= maxUnchecked:
		raw, to := rtype.RawOf(t), c.slot(alloc)
		c.emit(func(f *frame) { *at[unsafe.Pointer](f, to) = raw.New() })
	default:
		c.emit(c.operation(alloc))
	}
	if isResult {
		c.emit(c.apply(Operation{rt.KeepResult(index), []ssa.Value{Frame, alloc}}, nil, false))
	}
}

// escapes reports whether an address is used for more than to reach what lies there.
func escapes(address ssa.Value) bool {
	return slices.ContainsFunc(*address.Referrers(), func(user ssa.Instruction) bool {
		switch user.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr:
			return escapes(user.(ssa.Value))
		}
		return !follows(user, address)
	})
}

// makeSlice compiles the operation (length, capacity) → slice.
func (c *compiler) makeSlice(result ssa.Value, operation Operation) {
	to, length, capacity := c.variable(result), c.asInt(operation.Args[0]), c.asInt(operation.Args[1])
	slow, element, most := c.apply(operation, []variable{to}, false), rtype.RawOf(to.typ.Elem()), maxUnchecked/max(1, to.typ.Elem().Size())
	c.emit(func(f *frame) {
		if n, room := *at[uintptr](f, length), *at[uintptr](f, capacity); n <= room && room <= most {
			*at[sliceHeader](f, to.slot) = sliceHeader{element.NewArray(int(room)), n, room}
		} else {
			slow(f)
		}
	})
}

func (c *compiler) slice(slice *ssa.Slice) {
	operation, t := c.Operation(slice), c.Storage(slice.Type())
	if operation.Args[0] != slice.X { // it is make, whose array has been left out
		c.makeSlice(slice, operation)
		return
	}
	slow := c.apply(operation, c.outputs(slice), false)
	start, length := c.elements(slice.X)
	capacity, scale, isString := length, uintptr(1), t.Kind() == reflect.String
	if c.kind(slice.X) == reflect.Slice {
		capacity = start + capacityWord
	}
	if !isString {
		scale = t.Elem().Size()
	}
	bound := func(given ssa.Value, otherwise slot) slot {
		if given == nil {
			return otherwise
		}
		return c.asInt(given)
	}
	to, low, high, limit := c.slot(slice), bound(slice.Low, zeroSlot), bound(slice.High, length), bound(slice.Max, capacity)
	c.emit(func(f *frame) {
		i, j, k := *at[uintptr](f, low), *at[uintptr](f, high), *at[uintptr](f, limit)
		if k > *at[uintptr](f, capacity) || j > k || i > j {
			slow(f)
			return
		}
		first := *at[unsafe.Pointer](f, start)
		if i < k { // a pointer must not lead past the end
			first = unsafe.Add(first, i*scale)
		}
		*at[unsafe.Pointer](f, to), *at[uintptr](f, to+lengthWord) = first, j-i
		if !isString {
			*at[uintptr](f, to+capacityWord) = k - i
		}
	})
}

func (c *compiler) appendOne(call *ssa.Call) {
	to, slice, element := c.slot(call), c.slot(call.Call.Args[0]), c.variable(call.Call.Args[1])
	grow := c.apply(Operation{rt.AppendOne, call.Call.Args}, c.outputs(call), false)
	put, from, scale := copier(element.typ), element.slot, element.typ.Size()
	c.emit(func(f *frame) {
		s := *at[sliceHeader](f, slice)
		if s.length == s.capacity {
			grow(f)
			return
		}
		put(unsafe.Add(s.start, s.length*scale), f.address(from))
		s.length++
		*at[sliceHeader](f, to) = s
	})
}
