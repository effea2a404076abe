package rtype

import (
	"reflect"
	"unsafe"
)

// Retag returns the value in x as a value of type t, which must have the same layout and not be an interface.
func Retag(x any, t reflect.Type) any {
	(*words)(unsafe.Pointer(&x)).typ = unsafe.Pointer(headerOf(t))
	return x
}

// Cast returns a copy of v as a value of type t, which must have the same layout.
func Cast(v reflect.Value, t reflect.Type) reflect.Value {
	switch {
	case v.Type() == t:
		return v
	case t.Kind() != reflect.Interface:
		return reflect.ValueOf(Retag(v.Interface(), t))
	}
	cast := reflect.New(t).Elem()
	if !v.IsNil() {
		cast.Set(v.Elem())
	}
	return cast
}

// A madeFunc is the closure of a function from reflect.MakeFunc.
type madeFunc struct {
	code, stackMap, argBytes uintptr
	registerMap              [2]uint8
	typ                      *header
	fn                       func([]reflect.Value) []reflect.Value
}

// madeCode is where every function from reflect.MakeFunc starts.
var madeCode = reflect.MakeFunc(reflect.TypeFor[func()](), nil).Pointer()

// Unwrap returns the function that was given to reflect.MakeFunc to make f with its present type, or nil.
// Calling it saves packing the arguments into registers only for reflect to unpack them again.
func Unwrap(f reflect.Value) func([]reflect.Value) []reflect.Value {
	if f.Pointer() != madeCode {
		return nil
	}
	if made := (*madeFunc)(ClosureOf(f)); made.typ == headerOf(f.Type()) {
		return made.fn
	}
	return nil
}

// ReceiverOf returns x, if a closure is that of reflect.MakeFunc(t, x.method), where method has the given code.
// Otherwise it returns nil.
func ReceiverOf(closure unsafe.Pointer, method uintptr) unsafe.Pointer {
	if closure == nil || *(*uintptr)(closure) != madeCode {
		return nil
	}
	bound := *(*unsafe.Pointer)(unsafe.Pointer(&(*madeFunc)(closure).fn))
	if *(*uintptr)(bound) != method {
		return nil
	}
	return (*words)(bound).data
}

// ClosureOf returns the pointer that a function value is.
func ClosureOf(f reflect.Value) unsafe.Pointer {
	boxed := f.Interface()
	return (*words)(unsafe.Pointer(&boxed)).data
}
