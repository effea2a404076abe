package lower

import (
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/check"
	"loopbook/interp/internal/hot"
	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

// with returns the call of op with those of the arguments that are present.
func with(op rt.Op, args ...ssa.Value) hot.Operation {
	return hot.Operation{Op: op, Args: slices.DeleteFunc(slices.Clone(args), func(arg ssa.Value) bool { return arg == nil })}
}

// Operation returns an instruction as a call of package rt. Yaegi and package hot each do some instructions by
// themselves, and share this for the others. For a call of a function, the result has no Op.
func (l *lowering) Operation(instruction ssa.Instruction) hot.Operation {
	switch in := instruction.(type) {
	// Control.
	case *ssa.Call:
		return l.callOperation(&in.Call)
	case *ssa.Go:
		return l.postponed(rt.Go, hot.Frame, &in.Call)
	case *ssa.Defer:
		return l.deferOperation(in)
	case *ssa.RunDefers:
		return with(rt.RunDeferred, hot.Frame)
	case *ssa.Panic:
		if in.Pos().IsValid() {
			return with(rt.Throw, in.X)
		}
		// The SSA builder has added this check on an iterator.
		return with(rt.ThrowRuntimeError("runtime error: " + constant.StringVal(in.X.(*ssa.MakeInterface).X.(*ssa.Const).Value)))
	case *ssa.MakeClosure:
		return with(rt.MakeClosure(l.function(in.Fn.(*ssa.Function)), l.storage(in.Type())), in.Bindings...)

	// Comparisons and conversions.
	case *ssa.BinOp:
		return with(rt.Equal(in.Op == token.EQL), in.X, in.Y)
	case *ssa.Convert:
		return with(rt.Convert(l.storage(in.Type())), in.X)
	case *ssa.ChangeType:
		return l.changeOperation(in.X, l.storage(in.Type()))

	// Memory, slices and maps.
	case *ssa.Alloc:
		return with(rt.New(l.storage(pointee(in.Type()))))
	case *ssa.MakeSlice:
		return with(rt.MakeSlice(l.storage(in.Type())), in.Len, in.Cap)
	case *ssa.Slice:
		if isMake(in.X) {
			capacity := ssa.NewConst(constant.MakeInt64(pointee(in.X.Type()).(*types.Array).Len()), types.Typ[types.Int])
			return with(rt.MakeSlice(l.storage(in.Type())), in.High, capacity)
		}
		return with(rt.Slice(l.storage(in.Type()), in.Low != nil, in.High != nil, in.Max != nil), in.X, in.Low, in.High, in.Max)
	case *ssa.SliceToArrayPointer:
		return with(rt.SliceToArrayPointer(l.storage(in.Type())), in.X)
	case *ssa.MakeMap:
		return with(rt.MakeMap(l.storage(in.Type())))
	case *ssa.Range:
		return with(rt.Range, in.X)

	// Channels.
	case *ssa.MakeChan:
		return with(rt.MakeChan(l.storage(in.Type())), in.Size)
	case *ssa.Send:
		return with(rt.Send, hot.Frame, in.Chan, in.X)
	case *ssa.UnOp:
		return with(rt.Receive(in.CommaOk), hot.Frame, in.X)
	case *ssa.Select:
		return selectOperation(in)

	// Interfaces.
	case *ssa.MakeInterface:
		return l.interfaceOperation(in)
	case *ssa.ChangeInterface:
		return l.changeOperation(in.X, l.storage(in.Type()))
	case *ssa.TypeAssert:
		return with(rt.Assert(typeName(in.X.Type()), l.publish(in.AssertedType).Type, in.CommaOk), in.X)
	}
	panic("unexpected instruction " + instruction.String())
}

var intrinsics = map[check.Intrinsic]rt.Op{
	check.Context: rt.Context, check.Must: rt.Must, check.Show: rt.Show, check.ShowError: rt.ShowError,
	check.Keep: func([]reflect.Value) []reflect.Value { return nil },
}

func (l *lowering) callOperation(call *ssa.CallCommon) hot.Operation {
	if call.IsInvoke() {
		return with(rt.Invoke(l.requirement(call.Method), l.overrides), append([]ssa.Value{call.Value}, call.Args...)...)
	}
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		if callee.Name() == "recover" {
			return with(rt.Recover, hot.Frame)
		}
		return with(l.builtin(callee.Name(), l.resultTypes(call.Signature().Results())), call.Args...)
	case *ssa.Function:
		return with(intrinsics[check.IntrinsicOf(callee.Object())], append([]ssa.Value{hot.Frame}, call.Args...)...)
	}
	if signature := l.castOfCallee(call); signature != nil {
		checkCast(l.storage(call.Value.Type()), signature)
	}
	return hot.Operation{}
}

// castOfCallee returns the type as which a function value must be called, or nil if its own will do. They differ if a
// compiled function type mentions a generic one.
func (l *lowering) castOfCallee(call *ssa.CallCommon) reflect.Type {
	if _, isStatic := call.Value.(*ssa.Function); isStatic || l.storage(call.Value.Type()).AssignableTo(l.storage(call.Signature())) {
		return nil
	}
	return l.storage(call.Signature())
}

func (l *lowering) builtin(name string, results []reflect.Type) rt.Op {
	switch name {
	case "append":
		return rt.Append
	case "copy":
		return rt.Copy
	case "clear":
		return l.machine.Clear
	case "delete":
		return l.machine.Delete
	case "close":
		return rt.Close
	case "panic":
		return rt.Throw
	case "min", "max":
		return rt.Extreme(name == "min")
	case "print", "println":
		return rt.Print(name == "println")
	case "complex":
		return rt.Complex(results[0])
	case "real", "imag":
		return rt.ComplexPart(results[0], name == "imag")
	}
	op := rt.Unsafe(name, results[0])
	if op == nil {
		refuse("unsafe.%s cannot be used in a cell's generic code", name)
	}
	return op
}

// postponed returns the operation (frame, function, arguments...) of a go or defer statement.
func (l *lowering) postponed(op rt.Op, frame ssa.Value, call *ssa.CallCommon) hot.Operation {
	if inner := l.callOperation(call); inner.Op != nil {
		params := make([]reflect.Type, len(inner.Args))
		for i, arg := range inner.Args {
			if params[i] = frameType; arg != hot.Frame {
				params[i] = l.storage(arg.Type())
			}
		}
		function := reflect.MakeFunc(reflect.FuncOf(params, l.resultTypes(call.Signature().Results()), false), inner.Op)
		return with(op, append([]ssa.Value{frame, &hot.Given{Is: function}}, inner.Args...)...)
	}
	if signature, plain := l.castOfCallee(call), op; signature != nil {
		op = func(args []reflect.Value) []reflect.Value {
			args[1] = rtype.Cast(args[1], signature)
			return plain(args)
		}
	}
	return with(op, append([]ssa.Value{frame, call.Value}, call.Args...)...)
}

func (l *lowering) deferOperation(statement *ssa.Defer) hot.Operation {
	owner := hot.Frame
	if statement.DeferStack != nil { // in the body of a loop over a function
		owner = statement.DeferStack
	}
	_, isBuiltin := statement.Call.Value.(*ssa.Builtin)
	static := statement.Call.StaticCallee()
	return l.postponed(rt.Defer(isBuiltin || static != nil && l.isCompiledFunction(static), statement.Call.IsInvoke()), owner, &statement.Call)
}

// changeOperation converts between types that differ only in their names, their tags or the direction of a channel.
func (l *lowering) changeOperation(x ssa.Value, to reflect.Type) hot.Operation {
	if to.Kind() == reflect.Interface {
		return with(rt.ChangeInterface(to), x)
	}
	checkCast(l.storage(x.Type()), to)
	return with(rt.Cast(to), x)
}

func selectOperation(statement *ssa.Select) hot.Operation {
	args := []ssa.Value{hot.Frame}
	var directions []reflect.SelectDir
	for _, state := range statement.States {
		args = append(args, state.Chan, state.Send)
		if state.Send != nil {
			directions = append(directions, reflect.SelectSend)
		} else {
			directions = append(directions, reflect.SelectRecv)
		}
	}
	return with(rt.Select(directions, statement.Blocking), args...)
}

func (l *lowering) interfaceOperation(conversion *ssa.MakeInterface) hot.Operation {
	from := l.publish(conversion.X.Type())
	for method := range conversion.Type().Underlying().(*types.Interface).Methods() {
		if !method.Exported() && method.Pkg() != l.unit.Pkg && from.public != from.Storage {
			refuse("%s cannot be used as %s in a cell, since that has unexported methods; use the embedded value itself",
				from.Name, typeName(conversion.Type()))
		}
	}
	return with(rt.MakeInterface(from.Type, l.storage(conversion.Type())), conversion.X)
}
