package cost

import (
	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// uops are what one operation asks of a core. Division and calls are in cycles, and the rest are counts.
type uops struct {
	issue, integer, add, multiply, vector, load, store float64
	divide, call                                       float64
}

func (u uops) times(n float64) uops {
	return uops{u.issue * n, u.integer * n, u.add * n, u.multiply * n, u.vector * n, u.load * n, u.store * n, u.divide * n, u.call * n}
}

func (u uops) plus(v uops) uops {
	return uops{
		u.issue + v.issue, u.integer + v.integer, u.add + v.add, u.multiply + v.multiply, u.vector + v.vector,
		u.load + v.load, u.store + v.store, u.divide + v.divide, u.call + v.call,
	}
}

var (
	scalarOp   = uops{issue: 1, integer: 1}
	vectorOp   = uops{issue: 1, vector: 1}
	addOp      = uops{issue: 1, vector: 1, add: 1}
	multiplyOp = uops{issue: 1, vector: 1, multiply: 1}
	// Shuffles and conversions have fewer ports than other operations on vectors.
	shuffleOp = uops{issue: 1, vector: 1.5}
)

// Ports that are not bounds of their own.
const addPorts, multiplyPorts, vectorPorts, integerPorts, storePorts Bound = "add", "multiply", "vector", "integer", "store"

// demands returns the cycles that the operations take of each of a core's resources.
func (c *CPU) demands(u uops) Times {
	return Times{
		Issue: u.issue / c.Issue, integerPorts: u.integer / c.Integers, addPorts: u.add / c.Adds, multiplyPorts: u.multiply / c.Multiplies,
		vectorPorts: u.vector / c.Vectors, LoadsAndStores: u.load / c.Loads, storePorts: u.store / c.Stores, Division: u.divide, Calls: u.call,
	}
}

// byWidth picks a cost for floats or for doubles.
func byWidth(t *ir.Type, float, double float64) float64 {
	if t == ir.Float64 {
		return double
	}
	return float
}

// operation returns what a node that is no access costs, on one number or on a vector, and its latency.
func (c *CPU) operation(n *flow.Node, vector bool) (uops, float64) {
	simple := scalarOp
	if vector {
		simple = vectorOp
	}
	switch n.Op {
	case flow.Binary, flow.Unary:
		if n.Args[0].T.IsFloat() {
			return c.floatOperation(n, vector)
		}
		return c.integerOperation(n, simple)
	case flow.Select:
		if n.T.IsFloat() {
			return vectorOp, 2
		}
		return simple, 1
	case flow.Cast:
		from, to := n.Args[0].T, n.T
		switch {
		case from.IsFloat() || to.IsFloat():
			return shuffleOp.times(2 - truth(vector && from.Bits == to.Bits)), 5
		case vector && from.Bits != to.Bits:
			return shuffleOp, 2
		}
	case flow.Call:
		return c.callOperation(n, vector)
	}
	return uops{}, 0
}

func (c *CPU) dividing(cycles float64, vector bool) uops {
	if vector {
		cycles *= c.DivideVector
	}
	return uops{issue: 1, vector: 1, divide: cycles}
}

func (c *CPU) floatOperation(n *flow.Node, vector bool) (uops, float64) {
	switch t := n.Args[0].T; n.Sub {
	case ir.Mul:
		return multiplyOp, c.MultiplyLatency
	case ir.Div:
		return c.dividing(byWidth(t, c.DivideFloat, c.DivideDouble), vector), c.DivideLatency * byWidth(t, 0.8, 1)
	case ir.Neg:
		return vectorOp, 1
	}
	return addOp, c.AddLatency
}

func (c *CPU) integerOperation(n *flow.Node, simple uops) (uops, float64) {
	switch n.Sub {
	case ir.Mul:
		if factor, ok := n.Args[1].Int(); ok && (factor&(factor-1) == 0 || factor <= 9) {
			return simple, 1
		}
		return simple.plus(uops{integer: simple.integer, multiply: simple.vector}), 3
	case ir.Div, ir.Rem, ir.FloorDiv, ir.FloorMod:
		divisor, isConstant := n.Args[1].Int()
		switch {
		case isConstant && divisor&(divisor-1) == 0:
			return simple.times(3 - 2*truth(n.T.Unsigned)), 3 - 2*truth(n.T.Unsigned)
		case isConstant:
			return simple.times(5 + 2*truth(n.Sub == ir.Rem)), 6 + 4*truth(n.Sub == ir.Rem)
		}
		wide := 1 + 0.4*truth(n.T.Bits == 64)
		return uops{issue: 4, integer: 3, divide: c.DivideInteger * wide}, 2 * c.DivideInteger * wide
	case ir.Min, ir.Max:
		return simple.times(1 + simple.integer), 1 + simple.integer
	}
	return simple, 1
}

// locked is the cycles of an instruction that locks its cache line.
const locked = 20

func (c *CPU) callOperation(n *flow.Node, vector bool) (uops, float64) {
	const unknown, overlap = 5, 2.2 // in short calls; a call's latency in its throughput
	b, t := n.Builtin, n.T
	cycles := unknown * c.Call
	switch {
	case b.Does("rand"): // the C library takes a lock, and gives it back
		cycles = 2 * (c.Call + locked)
	case b == nil || !b.Is(builtin.Pure, builtin.Thread) && b.Cost == builtin.Free:
	case b.Does("sqrt"):
		root := byWidth(t, c.RootFloat, c.RootDouble)
		return c.dividing(root, vector).plus(addOp).plus(scalarOp), c.DivideLatency + root
	case b.Does("fma"):
		return multiplyOp, c.MultiplyLatency + 1
	case b.Cost == builtin.Free || b.Is(builtin.Thread):
		return uops{}, 0
	case !t.IsFloat() && b.Cost == builtin.Simple && !vector:
		return scalarOp, 1
	case b.Cost == builtin.Simple && !b.Does("min", "max"):
		return vectorOp, 2
	case b.Cost == builtin.Simple || b.Cost == builtin.Short:
		cycles = c.Call
	default:
		cycles = map[string]float64{
			"exp": byWidth(t, c.ExpFloat, c.ExpDouble), "log": byWidth(t, c.LogFloat, c.LogDouble), "sin": byWidth(t, c.SinFloat, c.SinDouble),
			"pow": byWidth(t, c.PowFloat, c.PowDouble), "tanh": byWidth(t, c.TanhFloat, c.TanhDouble),
		}[familyOf(b.Op)]
		if cycles == 0 || families[b.Op] == "" && familyOf(b.Op) != b.Op { // those that few use are slower
			cycles = byWidth(t, c.SinFloat+c.ExpFloat, c.SinDouble)
		}
	}
	return uops{call: cycles}, overlap * cycles
}
