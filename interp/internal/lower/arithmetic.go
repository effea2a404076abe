package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
)

func isComparison(operation *ssa.BinOp) bool {
	return operation.Op.Precedence() == token.EQL.Precedence()
}

func isShift(operation *ssa.BinOp) bool {
	return operation.Op == token.SHL || operation.Op == token.SHR
}

func has(t types.Type, property types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&property != 0
}

func isNil(value ssa.Value) bool {
	c, ok := value.(*ssa.Const)
	return ok && c.IsNil()
}

// isNative reports whether yaegi can do an operation. The others are comparisons of composite values.
func (e *emitter) isNative(operation *ssa.BinOp) bool {
	switch operation.X.Type().Underlying().(type) {
	case *types.Basic, *types.Pointer:
		return true
	}
	return isNil(operation.X) || isNil(operation.Y)
}

func (e *emitter) binary(operation *ssa.BinOp) {
	if !e.isNative(operation) {
		e.operate(operation)
		return
	}
	count, isConstant := operation.Y.(*ssa.Const)
	if isShift(operation) && !has(operation.Y.Type(), types.IsUnsigned) && (!isConstant || constant.Sign(count.Value) < 0) {
		fail := e.sharedOp("shift", rt.ThrowRuntimeError("runtime error: negative shift amount"), nil)
		count := e.operand(operation.Y)
		e.rarely(fmt.Sprintf("%s < %s", count, e.constant(nil, count.typ)), fail)
	}
	if e.folded[operation] {
		return
	}
	if e.operationMayPanic(operation) {
		e.mark(false)
	}
	e.assignBinary(e.register(operation).text, operation)
}

// assignBinary writes target = x op y, as target op= y where it can, which takes yaegi half the dispatches.
func (e *emitter) assignBinary(target string, operation *ssa.BinOp) {
	if !isComparison(operation) && e.operand(operation.X).text == target {
		e.printf("%s %s= %s", target, operation.Op, e.rightOperand(operation.Y))
	} else {
		e.printf("%s = %s", target, e.binaryText(operation))
	}
}

func (e *emitter) binaryText(operation *ssa.BinOp) string {
	switch {
	case isNil(operation.Y):
		return fmt.Sprintf("%s %s nil", e.operand(operation.X), operation.Op)
	case isNil(operation.X):
		return fmt.Sprintf("%s %s nil", e.operand(operation.Y), operation.Op)
	}
	return fmt.Sprintf("%s %s %s", e.operand(operation.X), operation.Op, e.rightOperand(operation.Y))
}

func (e *emitter) operationMayPanic(operation *ssa.BinOp) bool {
	if (operation.Op == token.QUO || operation.Op == token.REM) && has(operation.Type(), types.IsInteger) {
		if divisor, ok := operation.Y.(*ssa.Const); !ok || constant.Sign(divisor.Value) == 0 {
			return true
		}
	}
	return e.mayPanic(operation.X) || e.mayPanic(operation.Y)
}

func (e *emitter) unary(operation *ssa.UnOp) {
	switch {
	case operation.Op == token.ARROW:
		e.operate(operation)
	case operation.Op != token.MUL:
		e.printf("%s = %s%s", e.register(operation), operation.Op, e.operand(operation.X))
	case !e.folded[operation]:
		e.load(operation)
	}
}

func (e *emitter) convert(conversion *ssa.Convert) {
	from, to := conversion.X.Type(), e.storage(conversion.Type())
	if has(from, types.IsNumeric) && has(conversion.Type(), types.IsNumeric) && (to.Kind() != reflect.Float32 || has(from, types.IsFloat)) {
		e.printf("%s = %s(%s)", e.register(conversion), e.module.Type(to), e.operand(conversion.X))
	} else {
		e.operate(conversion)
	}
}

// changeType converts between types that differ only in their names, their tags or the direction of a channel.
func (e *emitter) changeType(result, from ssa.Value) {
	switch x, to := e.operand(from), e.storage(result.Type()); {
	case x.typ == to:
		e.printf("%s = %s", e.register(result), x)
	case has(result.Type(), types.IsNumeric):
		e.printf("%s = %s(%s)", e.register(result), e.module.Type(to), x)
	default:
		e.operate(result.(ssa.Instruction))
	}
}
