package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"loopbook/internal/lists"
	"loopbook/interp/internal/hot"
	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/yaegi"
)

// An operand is an expression in lowered code.
type operand struct {
	text string
	typ  reflect.Type
}

func (o operand) String() string { return o.text }

func (e *emitter) operand(value ssa.Value) operand {
	switch value := value.(type) {
	case *ssa.Const:
		return e.constant(value.Value, e.storage(value.Type()))
	case *ssa.Function, *ssa.Global:
		return e.shared(value, func() reflect.Value { return e.fixedValue(value) })
	case *hot.Given:
		if value == hot.Frame {
			return frame
		}
		return e.hold(value.Is)
	}
	if !e.folded[value] {
		return e.register(value)
	}
	if operation, ok := value.(*ssa.BinOp); ok {
		return operand{e.binaryText(operation), e.storage(value.Type())}
	}
	return operand{e.pointee(value.(*ssa.UnOp).X), e.storage(value.Type())}
}

func (e *emitter) operands(values ...ssa.Value) []operand {
	var operands []operand
	for _, value := range values {
		if value != nil {
			operands = append(operands, e.operand(value))
		}
	}
	return operands
}

// fixedValue returns a constant, a function, or a pointer to a package-level variable.
func (l *lowering) fixedValue(value ssa.Value) reflect.Value {
	switch value := value.(type) {
	case *ssa.Function:
		if !l.functions[value].IsValid() {
			l.functions[value] = l.functionValue(value)
		}
		return l.functions[value]
	case *ssa.Global:
		return l.variable(value.Object())
	}
	return constantValue(value.(*ssa.Const).Value, l.storage(value.Type()))
}

// variable returns a pointer to a package-level variable.
func (l *lowering) variable(object types.Object) reflect.Value {
	if storage := l.links[object]; storage != nil {
		return storage.Pointer
	} else if object.Pkg() == l.unit.Pkg { // a blank variable
		return reflect.New(l.storage(object.Type()))
	}
	return l.compiledVariable(object)
}

// register returns the variable that holds a value.
func (e *emitter) register(value ssa.Value) operand {
	if phi := e.shares[value]; phi != nil {
		value = phi
	}
	register, ok := e.registers[value]
	if !ok {
		register = e.newRegister(e.storage(value.Type()), e.brief[value])
		e.registers[value] = register
	}
	return register
}

func (e *emitter) newRegister(t reflect.Type, reuse bool) operand {
	if free := e.free[t]; reuse && len(free) > 0 {
		e.free[t] = free[:len(free)-1]
		return free[len(free)-1]
	}
	register := operand{fmt.Sprint("r", len(e.locals)), t}
	e.locals = append(e.locals, yaegi.Variable{Name: register.text, Type: t})
	return register
}

// temporary returns a variable for use within the instruction being written.
func (e *emitter) temporary(t reflect.Type) operand {
	register := e.newRegister(t, true)
	e.scratch = append(e.scratch, register)
	return register
}

// shared returns the module's variable for a key, with the value that create makes the first time.
func (l *lowering) shared(key any, create func() reflect.Value) operand {
	if _, ok := l.constants[key]; !ok {
		l.constants[key] = l.hold(create())
	}
	return l.constants[key]
}

func (l *lowering) hold(v reflect.Value) operand { return operand{l.module.Value(v), v.Type()} }

// constant returns a constant of type t, which is the zero value if c is nil.
func (l *lowering) constant(c constant.Value, t reflect.Type) operand {
	type key struct {
		text string
		t    reflect.Type
	}
	k := key{t: t}
	if c != nil {
		k.text = c.ExactString()
	}
	return l.shared(k, func() reflect.Value { return constantValue(c, t) })
}

func constantValue(c constant.Value, t reflect.Type) reflect.Value {
	if c == nil {
		return reflect.Zero(t)
	}
	v := reflect.New(t).Elem()
	switch {
	case t.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(c))
	case t.Kind() == reflect.String && c.Kind() == constant.String:
		v.SetString(constant.StringVal(c))
	case t.Kind() == reflect.String:
		v.Set(reflect.ValueOf(constant.Val(c)).Convert(t))
	case v.CanInt():
		exact, _ := constant.Int64Val(constant.ToInt(c))
		v.SetInt(exact)
	case v.CanUint():
		exact, _ := constant.Uint64Val(constant.ToInt(c))
		v.SetUint(exact)
	case v.CanFloat():
		v.SetFloat(rounded(constant.Real(c), t.Bits()))
	default:
		v.SetComplex(complex(rounded(constant.Real(c), t.Bits()/2), rounded(constant.Imag(c), t.Bits()/2)))
	}
	return v
}

// rounded rounds a constant once, to a float of the given size. No constant is a negative zero.
func rounded(c constant.Value, bits int) float64 {
	nearest, _ := constant.Float64Val(constant.ToFloat(c))
	if bits == 32 {
		single, _ := constant.Float32Val(constant.ToFloat(c))
		nearest = float64(single)
	}
	if nearest == 0 {
		return 0
	}
	return nearest
}

// rightOperand returns an operand, as a literal if that is a positive int: those yaegi gets right, and runs fastest.
func (e *emitter) rightOperand(value ssa.Value) operand {
	if c, ok := value.(*ssa.Const); ok && c.Value != nil && e.storage(c.Type()) == intType && constant.Sign(c.Value) > 0 {
		return operand{fmt.Sprint(c.Int64()), intType}
	}
	return e.operand(value)
}

// mayPanic reports whether evaluating the operand for a value can panic.
func (e *emitter) mayPanic(value ssa.Value) bool {
	if !e.folded[value] {
		return false
	}
	if load, ok := value.(*ssa.UnOp); ok && load.Op == token.MUL {
		return e.mayBeNil(load.X)
	}
	return e.operationMayPanic(value.(*ssa.BinOp))
}

// op returns an operation as a function that takes args and has the given results.
func (l *lowering) op(op rt.Op, results []reflect.Type, args ...operand) operand {
	return l.hold(reflect.MakeFunc(opType(results, args), op))
}

// sharedOp is like op for an operation that its name and types identify.
func (l *lowering) sharedOp(name string, op rt.Op, results []reflect.Type, args ...operand) operand {
	type key struct {
		name string
		t    reflect.Type
	}
	t := opType(results, args)
	return l.shared(key{name, t}, func() reflect.Value { return reflect.MakeFunc(t, op) })
}

func opType(results []reflect.Type, args []operand) reflect.Type {
	params := lists.Map(args, func(arg operand) reflect.Type { return arg.typ })
	return reflect.FuncOf(params, results, false)
}

func callText(function operand, args []operand) string {
	texts := lists.Map(args, func(arg operand) string { return arg.text })
	if function.typ.IsVariadic() {
		texts[len(texts)-1] += "..."
	}
	return function.text + "(" + strings.Join(texts, ", ") + ")"
}
