package rt

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"loopbook/interp/internal/rtype"
)

// integer returns an index or a size of any integer type. One that an int cannot hold is out of every range.
func integer(v reflect.Value) int {
	if v.CanInt() {
		return int(v.Int())
	}
	return int(min(v.Uint(), math.MaxInt))
}

// New returns the operation () → pointer for a type so large that its size needs checking.
func New(t reflect.Type) Op {
	return func([]reflect.Value) []reflect.Value {
		checkAllocation(1, t, "out of memory")
		return values(reflect.New(t))
	}
}

// MakeSlice returns the operation (length, capacity) → slice.
func MakeSlice(t reflect.Type) Op {
	return func(args []reflect.Value) []reflect.Value {
		length, capacity := integer(args[0]), integer(args[1])
		checkAllocation(length, t.Elem(), "runtime error: makeslice: len out of range")
		if capacity < length {
			capacity = -1
		}
		checkAllocation(capacity, t.Elem(), "runtime error: makeslice: cap out of range")
		return values(reflect.MakeSlice(t, length, capacity))
	}
}

// IndexOutOfRange (index, length) panics with Go's own error, by making the same mistake.
func IndexOutOfRange(args []reflect.Value) []reflect.Value {
	if index, empty := args[0], make([]struct{}, args[1].Int()); index.CanInt() {
		_ = empty[index.Int()]
	} else {
		_ = empty[index.Uint()]
	}
	return nil
}

// Slice returns the operation (string, slice or array pointer, the bounds that are present) → result of type t.
func Slice(t reflect.Type, hasLow, hasHigh, hasMax bool) Op {
	return func(args []reflect.Value) []reflect.Value {
		operand, rest := args[0], args[1:]
		if operand.Kind() == reflect.Pointer {
			operand = follow(operand)
		}
		bound := func(present bool, otherwise int) int {
			if !present {
				return otherwise
			}
			defer func() { rest = rest[1:] }()
			return integer(rest[0])
		}
		low, high := bound(hasLow, 0), bound(hasHigh, operand.Len())
		if operand.Kind() == reflect.String {
			return values(rtype.Cast(reflect.ValueOf(operand.String()[low:high]), t))
		}
		limit := bound(hasMax, operand.Cap())
		// Slicing a stand-in raises Go's own errors.
		if standIn := make([]struct{}, operand.Len(), operand.Cap()); hasMax {
			_ = standIn[low:high:limit]
		} else if operand.Kind() == reflect.Array && high > limit {
			panic(runtimeError(fmt.Sprintf("runtime error: slice bounds out of range [:%d] with length %d", high, limit)))
		} else {
			_ = standIn[low:high]
		}
		return values(rtype.Cast(operand.Slice3(low, high, limit), t))
	}
}

func follow(pointer reflect.Value) reflect.Value {
	if pointer.IsNil() {
		panic(errNilPointer)
	}
	return pointer.Elem()
}

// Append (slice, slice or string) → slice is the built-in append.
func Append(args []reflect.Value) []reflect.Value {
	slice, more := args[0], args[1]
	if more.Kind() == reflect.String {
		more = reflect.ValueOf([]byte(more.String()))
	}
	if length := slice.Len() + more.Len(); length > slice.Cap() || length < 0 {
		checkGrowth(slice, length)
	}
	return values(reflect.AppendSlice(slice, more))
}

// AppendOne (slice, element) → slice is the built-in append for a slice that is full.
func AppendOne(args []reflect.Value) []reflect.Value {
	checkGrowth(args[0], args[0].Len()+1)
	return values(reflect.Append(args[0], args[1]))
}

// checkGrowth panics if a slice cannot grow to a length. Go gives a large one a quarter more than it had.
func checkGrowth(slice reflect.Value, length int) {
	if length > 0 {
		length = max(length, slice.Cap()+slice.Cap()/4)
	}
	checkAllocation(length, slice.Type().Elem(), "runtime error: growslice: len out of range")
}

// Copy (slice, slice or string) → count is the built-in copy.
func Copy(args []reflect.Value) []reflect.Value {
	return values(reflect.ValueOf(reflect.Copy(args[0], args[1])))
}

// SliceToArrayPointer returns the operation (slice) → pointer of type t.
func SliceToArrayPointer(t reflect.Type) Op {
	return func(args []reflect.Value) []reflect.Value {
		if have, want := args[0].Len(), t.Elem().Len(); have < want {
			panic(runtimeError(fmt.Sprintf(
				"runtime error: cannot convert slice with length %d to array or pointer to array with length %d", have, want)))
		}
		return values(pointerOfType(t, args[0].UnsafePointer()))
	}
}

// FieldAddress returns the operation (pointer) → pointer of type t, offset bytes further on.
func FieldAddress(t reflect.Type, offset uintptr) Op {
	return func(args []reflect.Value) []reflect.Value {
		follow(args[0])
		return values(pointerOfType(t, unsafe.Add(args[0].UnsafePointer(), offset)))
	}
}

// ElementAddress returns the operation (slice or array pointer, index in range) → pointer of type t.
func ElementAddress(t reflect.Type) Op {
	return func(args []reflect.Value) []reflect.Value {
		if args[0].IsNil() {
			panic(errNilPointer)
		}
		return values(pointerOfType(t, unsafe.Add(args[0].UnsafePointer(), uintptr(integer(args[1]))*t.Elem().Size())))
	}
}

// Field returns the operation (struct) → the value of type t at an offset, for fields that reflect keeps to itself.
func Field(t reflect.Type, offset uintptr) Op {
	return func(args []reflect.Value) []reflect.Value {
		whole := reflect.New(args[0].Type())
		whole.Elem().Set(args[0])
		return values(reflect.NewAt(t, unsafe.Add(whole.UnsafePointer(), offset)).Elem())
	}
}

func pointerOfType(t reflect.Type, address unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(rtype.Retag(address, t))
}
