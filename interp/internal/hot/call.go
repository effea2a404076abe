package hot

import (
	"go/constant"
	"go/token"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

// A callSite makes a call directly, if its callee has been compiled by this package. It looks at the callee's body
// each time, since a later cell may have replaced that.
type callSite struct {
	site          int
	cache         slot // holds the pool of the last callee
	forwards      bool // the caller is a wrapper
	args, results transfer
	first         slot // where the callee has its first parameter
}

// newCallSite plans the copying of arguments and results. It leaves the first argument to the caller if that is nil.
func (c *compiler) newCallSite(call *ssa.Call, args []ssa.Value) *callSite {
	s := &callSite{site: c.site(true), cache: c.addFixed(pointerType), forwards: c.body.Wrapper}
	outputs := c.outputs(call)
	params, results := make([]reflect.Type, len(args)), make([]reflect.Type, len(outputs))
	for i, arg := range args {
		if params[i] = intType; arg != nil {
			params[i] = c.variable(arg).typ
		}
	}
	for i, output := range outputs {
		results[i] = output.typ
	}
	callee := new(layout).begin(params, results)
	for i, param := range callee.params {
		if args[i] == nil {
			s.first = param.slot
		} else {
			s.args.add(param.typ, param.slot, c.slot(args[i]))
		}
	}
	for i, result := range callee.results {
		s.results.add(result.typ, outputs[i].slot, result.slot)
	}
	return s
}

// begin returns the frame of the callee, with its arguments, or nil if the call must go through package rt.
func (s *callSite) begin(f *frame, function *rt.Function) *frame {
	f.at = s.site
	p := *at[*pool](f, s.cache)
	if body := function.Body(); p == nil || p.body != body {
		p = f.thread.poolOf(body)
		*at[*pool](f, s.cache) = p
	}
	if !p.direct || s.forwards && rt.Offering() {
		return nil
	}
	callee := p.push(f)
	s.args.run(callee, f)
	return callee
}

func (s *callSite) complete(f, callee *frame) {
	callee.pool.code.run(callee)
	s.results.run(f, callee)
	f.pop()
}

func (c *compiler) callInstruction(call *ssa.Call) {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		c.builtin(builtin.Name(), call)
	} else if operation := c.Operation(call); call.Call.IsInvoke() {
		c.invoke(call, polled(c.apply(operation, c.outputs(call), true)))
	} else if operation.Op != nil {
		c.emit(polled(c.apply(operation, c.outputs(call), true)))
	} else {
		c.callFunction(call)
	}
}

// polled looks for an interrupt after a step. Compiled code may return early, or long after its goroutine was given up on.
func polled(call step) step {
	return func(f *frame) {
		if call(f); *f.thread.stop {
			f.thread.frame.Poll()
		}
	}
}

func (c *compiler) callFunction(call *ssa.Call) {
	foreign := c.foreignStep(call)
	if static, ok := call.Call.Value.(*ssa.Function); ok {
		closure := rt.ClosureAt(rtype.ClosureOf(c.Value(static)))
		if closure == nil {
			c.emit(foreign)
			return
		}
		s, function := c.newCallSite(call, call.Call.Args), closure.Function
		plain := func(f *frame) {
			if callee := s.begin(f, function); callee != nil {
				s.complete(f, callee)
			} else {
				foreign(f)
			}
		}
		if isSmall(static) {
			c.inline(call, static, function, plain)
		} else {
			c.emit(plain)
		}
		return
	}
	s, function := c.newCallSite(call, call.Call.Args), c.slot(call.Call.Value)
	c.emit(func(f *frame) {
		if closure := rt.ClosureAt(*at[unsafe.Pointer](f, function)); closure != nil {
			if callee := s.begin(f, closure.Function); callee != nil {
				callee.capture(closure.Captured)
				s.complete(f, callee)
				return
			}
		}
		foreign(f)
	})
}

// foreignStep returns the step that makes a call whatever the callee, and then looks for an interrupt.
func (c *compiler) foreignStep(call *ssa.Call) step {
	function := c.variable(call.Call.Value)
	if _, isStatic := call.Call.Value.(*ssa.Function); !isStatic {
		function = newVariable(function.slot, c.Storage(call.Call.Signature()))
	}
	s := signature{results: c.outputs(call)}
	for i, arg := range call.Call.Args {
		s.params = append(s.params, newVariable(c.slot(arg), function.typ.In(i)))
	}
	site, run := c.site(true), foreignCall(function, s)
	return polled(func(f *frame) {
		f.at = site
		run(f)
	})
}

// foreignCall returns the step that calls any Go function, with its arguments and results in the given slots.
func foreignCall(function variable, s signature) step {
	offsets := func(variables []variable) (list []uintptr) {
		for _, v := range variables {
			list = append(list, uintptr(v.slot))
		}
		return list
	}
	if direct, closure := rtype.NewCall(function.typ, offsets(s.params), offsets(s.results)), function.slot; direct != nil {
		return func(f *frame) {
			if *at[unsafe.Pointer](f, closure) == nil {
				rt.ThrowNilPointer(nil)
			}
			direct.Run(*at[unsafe.Pointer](f, closure), unsafe.Pointer(f))
		}
	}
	return func(f *frame) {
		args := make([]reflect.Value, len(s.params))
		for i, param := range s.params {
			args[i] = param.get(f)
		}
		for i, result := range rt.Apply(function.get(f), args) {
			s.results[i].set(f, result)
		}
	}
}

func (c *compiler) builtin(name string, call *ssa.Call) {
	switch args := call.Call.Args; {
	case name == "len" || name == "cap":
		c.measure(call, name == "cap")
	case name == "append" && c.AppendsOne(call):
		c.appendOne(call)
	case name == "min" || name == "max":
		c.extreme(call, map[string]token.Token{"min": token.LSS, "max": token.GTR}[name])
	case name == "ssa:wrapnilchk":
		receiver, method := constant.StringVal(args[1].(*ssa.Const).Value), constant.StringVal(args[2].(*ssa.Const).Value)
		c.emit(addressInto(c.slot(call), c.through(c.slot(args[0]), rt.ThrowNilReceiver(receiver, method))))
	default:
		c.direct = c.direct && name != "recover"
		c.emit(c.operation(call))
	}
}

// measure compiles len or cap.
func (c *compiler) measure(call *ssa.Call, capacity bool) {
	switch x := c.variable(call.Call.Args[0]); {
	case x.kind == reflect.Array:
		c.slots[call] = c.integer(x.typ.Len())
	case x.kind == reflect.Pointer:
		c.slots[call] = c.integer(x.typ.Elem().Len())
	case slices.Contains([]reflect.Kind{reflect.Map, reflect.Chan}, x.kind):
		to, measure := c.slot(call), reflect.Value.Len
		if capacity {
			measure = reflect.Value.Cap
		}
		c.emit(func(f *frame) { *at[int](f, to) = measure(x.in(f)) })
	case capacity:
		c.view(call, call.Call.Args[0], capacityWord)
	default:
		c.view(call, call.Call.Args[0], lengthWord)
	}
}
