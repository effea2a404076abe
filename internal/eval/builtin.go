package eval

import (
	"maps"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// A builtinCall is a call of a builtin whose arguments have been evaluated.
type builtinCall struct {
	*ir.Call
	entry  *builtin.Func
	args   []value
	unused bool // its result is dropped
}

func (b builtinCall) typeOf(arg int) *ir.Type { return b.Args[arg].Type() }

// An implementation compiles the calls of a builtin.
type implementation func(*compiler, builtinCall) value

// A builtinTable has implementations by [builtin.Func.Op].
type builtinTable map[string]implementation

var builtins = builtinTable{}

func init() {
	for _, table := range []builtinTable{
		mathBuiltins(), conversionBuiltins(), integerBuiltins(), vectorBuiltins(), libraryBuiltins(), memoryBuiltins(),
		warpBuiltins(), matrixBuiltins(), offloadBuiltins(),
	} {
		maps.Copy(builtins, table)
	}
}

func (c *compiler) builtin(call builtinCall) value {
	call.entry = call.Builtin()
	unread := slices.IndexFunc(c.unit.Unread, func(f ir.Unread) bool { return f.Name == call.Name })
	switch {
	case call.entry != nil && !call.entry.Opaque:
		return builtins[call.entry.Op](c, call)
	case call.Name == ir.Assembly:
		return c.refuse(call.T, "the evaluator does not run this asm statement")
	case call.entry != nil:
		return c.refuse(call.T, "the evaluator does not run %s", call.Name)
	case unread >= 0:
		return c.refuse(call.T, "%s could not be read: %v", call.Name, c.unit.Unread[unread].Err)
	default:
		return c.refuse(call.T, "%s has no body, and is not a builtin that the evaluator has", call.Name)
	}
}

// perLane applies an operator to each lane. Choose is given the lane type of the first argument.
func perLane(choose func(t *ir.Type) operator) implementation {
	return func(c *compiler, call builtinCall) value { return c.applyToLanes(call, choose(call.typeOf(0).Lane())) }
}

func (c *compiler) applyToLanes(call builtinCall, fn operator) value {
	wrap := wrapOf(call.T.Lane())
	return eachLane(call.T, func(i int) reg {
		var operands []reg
		for _, arg := range call.args {
			operands = append(operands, arg.lane(i))
		}
		return c.apply(func(x, y, z uint64) uint64 { return wrap.apply(fn(x, y, z)) }, operands...)
	})
}

// asOperator is a builtin that is another spelling of an operator.
func asOperator(op ir.Op) implementation {
	return func(c *compiler, call builtinCall) value {
		return c.operate(op, call.T, call.args[0], call.typeOf(0), call.args[1], call.typeOf(1))
	}
}

func nothing(_ *compiler, call builtinCall) value { return make(value, registersFor(call.T)) }

// eachThread returns the scalar that compute gives for each active lane, from the registers in inputs.
func (c *compiler) eachThread(compute func(w *Warp, lane int) uint64, inputs ...reg) value {
	result := value{c.temp()}
	c.host(result, func(w *Warp) {
		for lane := range w.active.Lanes() {
			w.lanes(result[0])[lane] = compute(w, lane)
		}
		w.derive(result, inputs)
	})
	return result
}

// derive notes that outputs were computed from inputs.
func (w *Warp) derive(outputs, inputs value) {
	var source int64
	for _, input := range inputs {
		source = max(source, w.sources[input])
	}
	for _, output := range outputs {
		w.sources[output] = source
	}
}
