package rt

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"loopbook/interp/internal/rtype"
	"loopbook/interp/internal/source"
)

// maxStack is the most stack that a goroutine may use. Go's own limit is four times as high, and kills the process.
const maxStack = 250 << 20

// A Function is a function of a cell. Its body can be replaced, and those who hold the function then call the new one.
type Function struct {
	machine *Machine
	value   reflect.Value
	body    atomic.Pointer[Body]
	entry   rtype.Entry
}

// A Body is the code of a Function.
type Body struct {
	// Code takes the Frame if it uses it, the captured variables and then the arguments.
	Code      func([]reflect.Value) []reflect.Value
	Hot       any // what package hot has made of the function, or nil if yaegi runs it
	UsesFrame bool
	Sites     []Site
	Wrapper   bool // it only forwards the call, so recover works in the function that it calls
}

// A Site is a line at which a function can panic, stop or make a call.
type Site struct {
	Place source.Place // has no Line in code that the user did not write
	Call  bool
}

// NewFunction returns a function of the given type, as yet without a body.
func (m *Machine) NewFunction(signature reflect.Type) *Function {
	f := &Function{machine: m}
	f.value = reflect.MakeFunc(signature, (&Closure{Function: f}).call)
	return f
}

// A Closure is what a function value that a cell has made stands for.
type Closure struct {
	Function *Function
	Captured []reflect.Value
}

func (c *Closure) call(args []reflect.Value) []reflect.Value {
	return c.Function.call(c.Captured, args)
}

var closureCall = reflect.ValueOf(new(Closure).call).Pointer()

// ClosureAt returns the closure behind the pointer that a function value is, or nil if no cell has made it.
func ClosureAt(function unsafe.Pointer) *Closure {
	return (*Closure)(rtype.ReceiverOf(function, closureCall))
}

// Machine returns the machine that runs the function.
func (f *Function) Machine() *Machine { return f.machine }

// Body returns the present body of the function.
func (f *Function) Body() *Body { return f.body.Load() }

// Define sets the body of the function.
func (f *Function) Define(body *Body) { f.body.Store(body) }

// Defined reports whether the function has a body.
func (f *Function) Defined() bool { return f.body.Load() != nil }

// Value returns the function as a Go function.
func (f *Function) Value() reflect.Value { return f.value }

// Entry returns the address at which compiled code can call the function as a method.
func (f *Function) Entry() (entry rtype.Entry, err error) {
	if f.entry == 0 {
		f.entry, err = rtype.NewEntry(f.value)
	}
	return f.entry, err
}

// A Frame is the state of one call.
type Frame struct {
	At   *int  // the index of the Site that the call has reached; lowered code points it at a variable of its own
	Stop *bool // set when the goroutine should call Poll

	Calls Calls // takes the place of At in code that makes its own calls

	run      *run
	body     *Body
	deferred []deferredCall
	results  []reflect.Value  // pointers to the result variables, to be read after a recovery
	panic    *Panic           // the panic that is unwinding this call
	offered  *Panic           // the panic that this call may recover, being deferred
	room     [4]reflect.Value // for the arguments, which saves most calls an allocation
}

// Calls are calls that share a Frame.
type Calls interface {
	// Sites returns the site that each call has reached, the innermost first.
	Sites() []*Site
}

// Poll ends the goroutine if its cell has been stopped.
func (fr *Frame) Poll() { fr.run.poll() }

// StackRoom returns how many more bytes of stack the calling goroutine may use.
func StackRoom() int { return maxStack - int(stackInUse()) }

// Overflow fails the cell for want of stack.
func (fr *Frame) Overflow() {
	fr.run.abort(&failure{kind: source.Panic, message: "stack overflow: the recursion is too deep"})
}

type deferredCall struct {
	function reflect.Value
	args     []reflect.Value
	compiled bool
}

// offers holds, by goroutine, the panic that the next function to be entered may recover.
var (
	offers     sync.Map
	offerCount atomic.Int32
)

// Offering reports whether some goroutine is making a deferred call that may recover.
func Offering() bool { return offerCount.Load() > 0 }

// Call calls a body that has no parameters or results.
func (m *Machine) Call(body *Body) { m.call(body, nil, nil, nil) }

func (f *Function) call(captured, args []reflect.Value) []reflect.Value {
	return f.machine.call(f.body.Load(), f.value.Type(), captured, args)
}

func (m *Machine) call(body *Body, signature reflect.Type, captured, args []reflect.Value) []reflect.Value {
	r := m.thisRun()
	frame := &Frame{Stop: &r.stopped, run: r, body: body}
	if r.poll(); StackRoom() < 0 {
		frame.Overflow()
	}
	if Offering() && !frame.body.Wrapper {
		if p, ok := offers.LoadAndDelete(thisGoroutine()); ok {
			frame.offered = p.(*Panic)
		}
	}

	if frame.body.UsesFrame {
		args = append(append(append(frame.room[:0], reflect.ValueOf(frame)), captured...), args...)
	} else if len(captured) > 0 {
		args = append(append(frame.room[:0], captured...), args...)
	}
	results := frame.execute(args)
	if frame.panic == nil {
		return results
	}
	// Panicking anew from here, rather than from a deferred call, keeps unwinding linear in the depth.
	frame.unwind()
	return frame.recoveredResults(signature)
}

// execute runs the body, and leaves a panic in fr.panic.
func (fr *Frame) execute(in []reflect.Value) (results []reflect.Value) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if thrown := recover(); thrown != nil {
			sites := fr.sites()
			fr.panic = asPanic(thrown, len(sites) == 0 || !sites[0].Call)
			fr.panic.trace.add(sites)
		} else {
			fr.goexit()
		}
	}()
	results = fr.body.Code(in)
	returned = true
	return results
}

// sites returns where the call is, and before that the calls under it that share its frame.
func (fr *Frame) sites() []*Site {
	switch {
	case fr.Calls != nil:
		return fr.Calls.Sites()
	case fr.At != nil:
		return []*Site{&fr.body.Sites[*fr.At]}
	}
	return nil
}

// goexit does the frame's part when its goroutine is ending.
func (fr *Frame) goexit() {
	r := fr.run
	if e := r.exitOfThisGoroutine(); e != nil {
		r.machine.mu.Lock()
		if e.trace != nil {
			e.trace.add(fr.sites())
		}
		skipDeferred := r.failure.kind == source.Exit
		r.machine.mu.Unlock()
		if skipDeferred {
			return
		}
	}
	fr.unwind()
}

// unwind runs the remaining deferred calls, and panics unless one of them recovers.
func (fr *Frame) unwind() {
	if len(fr.deferred) > 0 {
		fr.run.unwinding.Add(1)
		defer func() {
			if fr.panic == nil {
				fr.run.unwinding.Add(-1)
			} else {
				fr.panic.hold(fr.run)
			}
		}()
	}
	for len(fr.deferred) > 0 {
		fr.runDeferredWhileUnwinding(fr.popDeferred())
	}
	if fr.panic != nil {
		panic(fr.panic)
	}
}

func (fr *Frame) popDeferred() deferredCall {
	last := len(fr.deferred) - 1
	call := fr.deferred[last]
	fr.deferred = fr.deferred[:last]
	return call
}

func (fr *Frame) runDeferredWhileUnwinding(call deferredCall) {
	if fr.panic != nil && !call.compiled {
		offerCount.Add(1)
		offers.Store(thisGoroutine(), fr.panic)
		defer offerCount.Add(-1)
		defer offers.Delete(thisGoroutine())
	}
	returned := false
	defer func() {
		thrown := recover()
		if fr.panic != nil && (fr.panic.recovered || !returned) {
			fr.panic.release()
			fr.panic = nil
		}
		if thrown != nil {
			fr.panic = asPanic(thrown, false)
			sites := fr.sites()
			fr.panic.trace.add(sites[max(0, len(sites)-1):]) // the calls under this one have ended
		} else if !returned {
			fr.unwind() // the deferred call ends the goroutine, but the others still run
		}
	}()
	Apply(call.function, call.args)
	returned = true
}

func (fr *Frame) recoveredResults(signature reflect.Type) []reflect.Value {
	results := make([]reflect.Value, signature.NumOut())
	for i := range results {
		if i < len(fr.results) && fr.results[i].IsValid() {
			results[i] = fr.results[i].Elem()
		} else {
			results[i] = reflect.Zero(signature.Out(i))
		}
	}
	return results
}

// Apply calls a function whose variadic arguments, if any, are in a slice already.
func Apply(function reflect.Value, args []reflect.Value) []reflect.Value {
	switch direct := rtype.Unwrap(function); {
	case direct != nil:
		return direct(args)
	case function.IsNil():
		panic(errNilPointer)
	case function.Type().IsVariadic():
		return function.CallSlice(args)
	}
	return function.Call(args)
}
