package eval

import (
	"maps"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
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

// A builtinTable has implementations by [builtin.Func.Op]. The functions of numbers are in package scalar.
type builtinTable map[string]implementation

var builtins = builtinTable{}

func init() {
	for _, table := range []builtinTable{
		mathBuiltins(), vectorBuiltins(), libraryBuiltins(), memoryBuiltins(), warpBuiltins(), matrixBuiltins(), offloadBuiltins(),
	} {
		maps.Copy(builtins, table)
	}
}

func (c *compiler) builtin(call builtinCall) value {
	call.entry = call.Builtin()
	unread := slices.IndexFunc(c.unit.Unread, func(f ir.Unread) bool { return f.Name == call.Name })
	switch {
	case call.entry != nil && !call.entry.Opaque && builtins[call.entry.Op] != nil:
		return builtins[call.entry.Op](c, call)
	case call.entry != nil && !call.entry.Opaque:
		return c.inLanes(call)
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

// inLanes applies a function of numbers to each lane.
func (c *compiler) inLanes(call builtinCall) value {
	fn := scalar.Builtin(call.entry, call.typeOf(0).Lane(), call.T.Lane())
	return eachLane(call.T, func(i int) reg {
		var operands []reg
		for _, arg := range call.args {
			operands = append(operands, arg.lane(i))
		}
		result := c.apply(fn, operands...)
		if call.entry.Signature.Result() == 'b' {
			return c.truth(call.T, result)
		}
		return result
	})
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
