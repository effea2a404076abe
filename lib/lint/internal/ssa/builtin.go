package ssa

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
)

// A builtinCall is a call of a builtin with its arguments lowered.
type builtinCall struct {
	*ir.Call
	does operation
	args [][]*Value
}

// An operation is what an instruction keeps of its builtin.
type operation struct {
	name   string
	cost   builtin.Cost
	effect builtin.Effect
}

func (o operation) as(op Op) Value {
	return Value{Op: op, Name: o.name, Cost: o.cost, Effect: o.effect}
}

// The operations that are made here from others.
var (
	negation            = operation{name: Negate}
	approximateDivision = operation{name: "divide", cost: builtin.Special}
	indexing            = operation{name: IndexRegisters}
)

// approximable has the operations on floats that fast math leaves to the special function unit.
var approximable = []string{"sin", "cos", "tan", "sincos", "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "tanh", "sqrt", "rsqrt"}

// operandType returns the type of the lanes of argument i.
func (c builtinCall) operandType(i int) *ir.Type { return c.Args[i].Type().Lane() }

func (c builtinCall) operands() []*Value { return slices.Concat(c.args...) }

func (l *lowering) builtin(e *ir.Call, args [][]*Value) []*Value {
	b := e.Builtin()
	if b == nil {
		if l.frame.site.function.Library {
			l.caveat(l.origin.Pos, "this part of the vendor's library is not modelled, so what it takes is not counted")
		} else {
			l.caveat(l.origin.Pos, e.Name+" has no body here, so what it takes is not counted")
		}
		return l.results(l.sideEffect(operation{name: e.Name, effect: builtin.Unknown}.as(Effect), slices.Concat(args...)), e.T)
	}
	c := builtinCall{e, operation{b.Op, b.Cost, b.Effect}, args}
	if l.policy.FastMath && slices.Contains(approximable, b.Op) && c.operandType(0).Bits <= 32 {
		c.does.cost = builtin.Special
	}
	switch b.Effect {
	case builtin.Pure, builtin.Thread:
		return l.pureBuiltin(c)
	case builtin.Load, builtin.Store, builtin.Memory, builtin.Atomic:
		return l.memoryBuiltin(c, b)
	case builtin.Warp, builtin.Image:
		return l.acrossThreads(c, b)
	case builtin.Barrier:
		l.barrier()
	case builtin.Assert:
		failure := func() []*Value { l.emit(c.does.as(Effect)); return nil }
		l.either(e, l.truth(args[0][0], c.operandType(0)), func() []*Value { return nil }, failure)
	case builtin.Advice, builtin.State, builtin.Exit:
		return l.results(l.emit(c.does.as(Effect), slices.DeleteFunc(c.operands(), func(v *Value) bool { return v.Object != nil })...), c.T)
	default:
		return l.anyEffect(c)
	}
	return l.unknown(c.T)
}

// anyEffect lowers a builtin that stays in its place, and may touch memory if it has the means.
func (l *lowering) anyEffect(c builtinCall) []*Value {
	operands, touchesMemory := c.operands(), c.does.effect == builtin.Fence || c.does.effect == builtin.Group
	switch {
	case c.Name == ir.Assembly:
		l.caveat(l.origin.Pos, "inline assembly is counted as one instruction, without any registers of its own")
		operands = slices.Concat(c.args[1:]...) // the first is its text
	case c.does.effect == builtin.Channel:
		operands = slices.Concat(c.args[1:]...) // the first is the channel
		if c.does.name == "try_receive" {
			received, at := l.emit(c.does.as(Effect)), l.target(c, 1)
			l.write(at, l.results(received, at.t))
			return l.results(received, c.T)
		}
	}
	if touchesMemory || slices.ContainsFunc(operands, func(v *Value) bool { return v.Object != nil }) {
		return l.results(l.sideEffect(c.does.as(Effect), operands), c.T)
	}
	return l.results(l.emit(c.does.as(Effect), operands...), c.T)
}

// acrossThreads lowers the builtins of a wave, and those of images.
func (l *lowering) acrossThreads(c builtinCall, b *builtin.Func) []*Value {
	switch {
	case b.Does("load_matrix"):
		const row = 16
		at := l.target(c, 0)
		if at.t, at.space, at.align = c.T, ir.Local, row; c.T.Size() < row {
			at.source = nil // only some lanes give an address
		}
		return l.read(at)
	case b.Does("sync_warp"):
		l.clobber(nil, ir.Local, l.emit(c.does.as(Effect)))
		return nil
	case c.T.Kind == ir.VoidKind:
		l.emit(c.does.as(Effect), c.operands()...)
		return nil
	case b.Is(builtin.Image):
		return l.results(l.emit(c.does.as(Sample), c.operands()...), c.T)
	}
	var operands []*Value
	for i, arg := range c.args {
		if t := c.Args[i].Type(); l.inPairs(t) {
			arg = l.reinterpret(arg, t, ir.VectorOf(ir.Uint32, len(arg)/2))
		}
		operands = append(operands, arg...)
	}
	return l.results(l.emit(c.does.as(Exchange), operands...), c.T)
}

func (l *lowering) pureBuiltin(c builtinCall) []*Value {
	switch c.does.name {
	case "reinterpret":
		return l.reinterpret(c.args[0], c.Args[0].Type(), c.T)
	case "convert":
		return l.convertLanes(c.args[0], c.Args[0].Type(), c.T)
	case "shared_address", "shared_pointer":
		return l.resize(c.args[0][0], 32, false).lanes()
	case "is_shared":
		o, shared := c.args[0][0].Object, int64(0)
		if o != nil && o.Space == ir.Local || o == nil && c.args[0][0].Bits < 64 {
			shared = 1
		}
		return l.integer(shared, l.bitsOf(c.T)).lanes()
	case "lane":
		return l.arith(ir.BitAnd, ir.Uint32, l.launch(ir.LocalID, 0), l.integer(int64(l.policy.WaveSize-1), 32)).lanes()
	}
	if lanes := l.acrossLanes(c); lanes != nil {
		return lanes
	}
	return l.inLanes(c.T, c.args, func(x []*Value, bits uint8) *Value { return l.inLane(c, x, bits) })
}

// pure returns an operation on the scalars args, which have the type t.
func (l *lowering) pure(does operation, t *ir.Type, bits uint8, args ...*Value) *Value {
	if len(args) > 0 && !slices.ContainsFunc(args, func(arg *Value) bool { return arg.Op != Const }) {
		if constant := l.fold(does.name, t, bits, args); constant != nil {
			return constant
		}
	}
	v := does.as(Builtin)
	v.Type, v.Bits, v.Float = t, bits, t.IsFloat()
	return l.compute(v, args...)
}

// fold returns an operation on constants, or nil.
func (l *lowering) fold(op string, t *ir.Type, bits uint8, args []*Value) *Value {
	var x [3]uint64
	for i, arg := range args[:min(len(args), len(x))] {
		if x[i] = uint64(arg.Signed()); t.IsInteger() {
			x[i] = uint64(t.Wrap(arg.Const))
		}
	}
	if t.IsFloat() {
		t = floatType(args[0].Bits)
	}
	if fn := scalar.Builtin(&builtin.Func{Op: op}, t, ir.Int64); fn != nil {
		return l.integer(int64(fn(x[0], x[1], x[2])), bits)
	} else if t.IsFloat() {
		return l.float(math.Pi, max(bits, 8)) // some constant; which one matters to nothing here
	}
	return nil
}

// inLane lowers one lane of a builtin. Those that index arithmetic uses become plain arithmetic, so
// that they fold.
func (l *lowering) inLane(c builtinCall, x []*Value, bits uint8) *Value {
	if len(x) == 0 {
		return l.pure(c.does, ir.Int32, bits)
	}
	t, name := c.operandType(0), c.does.name
	if l.inPairs(c.T) {
		t = ir.Float32
	}
	switch {
	case ir.OperatorOf(name) != ir.NoOp:
		return l.arith(ir.OperatorOf(name), t, x[0], x[1])
	case name == "clamp":
		return l.arith(ir.Min, t, l.arith(ir.Max, t, x[0], x[1]), x[2])
	case name == "mad24" || name == "mad" || name == "fma":
		return l.arith(ir.Add, t, l.arith(ir.Mul, t, x[0], x[1]), x[2])
	case name == "mix":
		return l.arith(ir.Add, t, l.arith(ir.Mul, t, l.arith(ir.Sub, t, x[1], x[0]), x[2]), x[0])
	case name == "select":
		return l.choose(l.truth(x[2], c.operandType(2)), x[1], x[0])
	case (name == "pow" || name == "powr") && x[1].Op == Const && x[1].FloatValue() == 2 && !l.policy.ExactDivision, name == "pown" && x[1].isConst(2):
		return l.arith(ir.Mul, t, x[0], x[0])
	}
	return l.pure(c.does, t, bits, x...)
}

// acrossLanes lowers the builtins in which a lane of the result depends on other lanes. It returns
// nil for any other.
func (l *lowering) acrossLanes(c builtinCall) []*Value {
	if len(c.args) == 0 {
		return nil
	}
	x, y, t := c.args[0], c.args[len(c.args)-1], c.operandType(0)
	reduce := func(op ir.Op, lanes []*Value) *Value {
		total := lanes[0]
		for _, lane := range lanes[1:] {
			total = l.arith(op, t, total, lane)
		}
		return total
	}
	lanewise := func(op ir.Op, x, y []*Value) []*Value { return l.operate(op, x, t, y, t, t) }
	ofSquares := func(name string, x []*Value) []*Value {
		return l.pure(operation{name: name, cost: builtin.Divide}, t, x[0].Bits, reduce(ir.Add, lanewise(ir.Mul, x, x))).lanes()
	}
	switch c.does.name {
	case "dot":
		return reduce(ir.Add, lanewise(ir.Mul, x, y)).lanes()
	case "length":
		return slices.Clip(ofSquares("sqrt", x))
	case "distance":
		return ofSquares("sqrt", lanewise(ir.Sub, x, y))
	case "normalize":
		return lanewise(ir.Mul, x, ofSquares("rsqrt", x))
	case "any", "all":
		return l.resize(reduce(ir.BitOr, x), 32, true).lanes()
	case "cross":
		return eachLane(len(x), func(i int) *Value {
			next, last := (i+1)%3, (i+2)%3
			return l.arith(ir.Sub, t, l.arith(ir.Mul, t, x[next], y[last]), l.arith(ir.Mul, t, x[last], y[next]))
		})
	case "shuffle":
		pool := slices.Concat(c.args[:len(c.args)-1]...)
		return eachLane(len(y), func(i int) *Value {
			if y[i].Op == Const {
				return pool[uint64(y[i].Const)%uint64(len(pool))]
			}
			return l.pure(indexing, t, pool[0].Bits, append([]*Value{y[i]}, pool...)...)
		})
	}
	return nil
}
