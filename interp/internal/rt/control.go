package rt

import (
	"fmt"
	"reflect"
	"strings"

	"loopbook/interp/internal/source"
)

// An Op is an operation that lowered code calls as a function. The comment on each gives its arguments and results.
type Op = func(args []reflect.Value) []reflect.Value

func values(results ...reflect.Value) []reflect.Value { return results }

func frameOf(v reflect.Value) *Frame { return (*Frame)(v.UnsafePointer()) }

// Poll (frame) ends the goroutine if its cell has been stopped.
func Poll(args []reflect.Value) []reflect.Value {
	frameOf(args[0]).Poll()
	return nil
}

// MakeClosure returns the operation (captured variables...) → function.
func MakeClosure(f *Function, signature reflect.Type) Op {
	return func(captured []reflect.Value) []reflect.Value {
		return values(reflect.MakeFunc(signature, (&Closure{f, captured}).call))
	}
}

// Go (frame, function, arguments...) starts a goroutine.
func Go(args []reflect.Value) []reflect.Value {
	r := frameOf(args[0]).run
	r.machine.maps.enable()
	r.spawn(func() { Apply(args[1], args[2:]) })
	return nil
}

// Defer returns the operation (frame, function, arguments...) that defers a call. A compiled function cannot recover.
// If the function invokes a method, its first argument is the interface.
func Defer(compiled, invokes bool) Op {
	return func(args []reflect.Value) []reflect.Value {
		if invokes && args[2].IsNil() {
			panic(errNilPointer)
		}
		frame := frameOf(args[0])
		frame.deferred = append(frame.deferred, deferredCall{args[1], args[2:], compiled})
		return nil
	}
}

// RunDeferred (frame) runs the deferred calls of a function that is returning.
func RunDeferred(args []reflect.Value) []reflect.Value {
	for frame := frameOf(args[0]); len(frame.deferred) > 0; {
		call := frame.popDeferred()
		Apply(call.function, call.args)
	}
	return nil
}

// KeepResult returns the operation (frame, pointer) that says where the result with the given index is kept.
func KeepResult(index int) Op {
	return func(args []reflect.Value) []reflect.Value {
		frame := frameOf(args[0])
		for len(frame.results) <= index {
			frame.results = append(frame.results, reflect.Value{})
		}
		frame.results[index] = args[1]
		return nil
	}
}

// Throw (value) panics.
func Throw(args []reflect.Value) []reflect.Value {
	if args[0].IsNil() {
		panic(args[0].Interface()) // Go makes a PanicNilError of it
	}
	panic(&Panic{value: args[0].Interface()})
}

// ThrowRuntimeError returns an operation that panics with a runtime.Error.
func ThrowRuntimeError(message string) Op {
	return func([]reflect.Value) []reflect.Value { panic(runtimeError(message)) }
}

// ThrowNilReceiver returns an operation that panics as calling a value's method through a nil pointer does.
func ThrowNilReceiver(receiver, method string) Op {
	return ThrowRuntimeError(fmt.Sprintf("value method %s.%s called using nil *%s pointer", receiver, method, receiver[strings.Index(receiver, ".")+1:]))
}

// ThrowNilPointer panics as following a nil pointer does.
func ThrowNilPointer([]reflect.Value) []reflect.Value { panic(errNilPointer) }

// Recover (frame) → value is the built-in recover.
func Recover(args []reflect.Value) []reflect.Value {
	var value any
	if p := frameOf(args[0]).offered; p != nil && !p.recovered {
		p.recovered, value = true, p.value
	}
	return values(reflect.ValueOf(&value).Elem())
}

// Context (frame) → the context of the running cell.
func Context(args []reflect.Value) []reflect.Value {
	return values(reflect.ValueOf(&frameOf(args[0]).run.ctx).Elem())
}

// Must (frame, values..., error) → values fails the cell if the error is not nil.
func Must(args []reflect.Value) []reflect.Value {
	last := len(args) - 1
	if err, failed := args[last].Interface().(error); failed {
		frameOf(args[0]).run.abort(&failure{kind: source.Failed, message: err.Error(), cause: err})
	}
	return args[1:last]
}

// Show (frame, values) makes a slice of values the result of the cell.
func Show(args []reflect.Value) []reflect.Value {
	r := frameOf(args[0]).run
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	r.shown = args[1].Interface().([]any)
	return nil
}

// ShowError (frame, error) makes an error the result of the cell, unless it is nil.
func ShowError(args []reflect.Value) []reflect.Value {
	if args[1].IsNil() {
		return nil
	}
	return Show(values(args[0], reflect.ValueOf([]any{args[1].Interface()})))
}
