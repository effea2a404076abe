package lower

import (
	"go/constant"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
)

func (e *emitter) call(call *ssa.Call) {
	builtin, isBuiltin := call.Call.Value.(*ssa.Builtin)
	if isBuiltin && e.inlineBuiltin(builtin.Name(), call) {
		return
	}
	function, args := e.callee(&call.Call)
	e.mark(!isBuiltin)
	e.assignCall(call, function, args)
	// Compiled code may return early, or long after the interrupt that its goroutine was given up on.
	if static := call.Call.StaticCallee(); !isBuiltin && (static == nil || e.isCompiledFunction(static)) {
		e.printf("if *stop { %s }", e.pollText())
	}
}

// callee returns any kind of call as a function and its arguments.
func (e *emitter) callee(call *ssa.CallCommon) (function operand, args []operand) {
	if operation := e.callOperation(call); operation.Op != nil {
		args = e.operands(operation.Args...)
		return e.op(operation.Op, e.resultTypes(call.Signature().Results()), args...), args
	}
	function = e.operand(call.Value)
	if signature := e.castOfCallee(call); signature != nil {
		cast := e.temporary(signature)
		e.printf("{ f := %s; %s = f }", callText(e.op(rt.Cast(signature), []reflect.Type{signature}, function), []operand{function}), cast)
		function = cast
	}
	return function, e.operands(call.Args...)
}

// inlineBuiltin writes the call of a built-in function that needs no operation, and reports whether it is one.
func (e *emitter) inlineBuiltin(name string, call *ssa.Call) bool {
	switch name {
	case "len", "cap":
		if array, ok := pointee(call.Call.Args[0].Type()).Underlying().(*types.Array); ok {
			e.printf("%s = %d", e.register(call), array.Len())
		} else {
			e.printf("%s = %s(%s)", e.register(call), name, e.operand(call.Call.Args[0]))
		}
	case "append":
		if !e.appendsOne[call] {
			return false
		}
		e.appendOne(call)
	case "min", "max":
		if !has(call.Type(), types.IsInteger) {
			return false
		}
		e.extreme(call, map[string]string{"min": "<", "max": ">"}[name])
	case "ssa:deferstack":
		e.printf("%s = %s", e.register(call), frame)
	case "ssa:wrapnilchk":
		receiver, method := constant.StringVal(call.Call.Args[1].(*ssa.Const).Value), constant.StringVal(call.Call.Args[2].(*ssa.Const).Value)
		e.rarely(e.operand(call.Call.Args[0]).text+" == nil", e.op(rt.ThrowNilReceiver(receiver, method), nil))
		e.printf("%s = %s", e.register(call), e.operand(call.Call.Args[0]))
	case "Sizeof", "Alignof": // in generic code, where they are not constants
		t := e.storage(call.Call.Args[0].Type())
		e.printf("%s = %d", e.register(call), map[string]uintptr{"Sizeof": t.Size(), "Alignof": uintptr(t.Align())}[name])
	default:
		return false
	}
	return true
}
