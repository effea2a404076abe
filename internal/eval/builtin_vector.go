package eval

import (
	"math"
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

func vectorBuiltins() builtinTable {
	return builtinTable{
		"dot": func(c *compiler, call builtinCall) value { return value{c.dot(call.T, call.args[0], call.args[1])} },
		"mad": func(c *compiler, call builtinCall) value {
			product := c.operate(ir.Mul, call.T, call.args[0], call.T, call.args[1], call.T)
			return c.operate(ir.Add, call.T, product, call.T, call.args[2], call.T)
		},
		"length": func(c *compiler, call builtinCall) value {
			return c.cast(c.length(c.widened(call, 0)), ir.Float64, call.T)
		},
		"distance": func(c *compiler, call builtinCall) value {
			t := call.typeOf(0).WithLane(ir.Float64)
			return c.cast(c.length(c.operate(ir.Sub, t, c.widened(call, 0), t, c.widened(call, 1), t)), ir.Float64, call.T)
		},
		"normalize": normalize, "cross": cross, "select": selectBuiltin, "shuffle": shuffleLanes,

		"any": func(c *compiler, call builtinCall) value { return c.joinSigns(ir.BitOr, call) },
		"all": func(c *compiler, call builtinCall) value { return c.joinSigns(ir.BitAnd, call) },
	}
}

func (c *compiler) dot(t *ir.Type, x, y value) reg {
	sum := c.arithmetic(ir.Mul, t, x[0], y[0])
	for i := 1; i < len(x); i++ {
		sum = c.arithmetic(ir.Add, t, sum, c.arithmetic(ir.Mul, t, x[i], y[i]))
	}
	return sum
}

// widened returns an argument's lanes as doubles.
func (c *compiler) widened(call builtinCall, arg int) value {
	return c.cast(call.args[arg], call.typeOf(arg), call.typeOf(arg).WithLane(ir.Float64))
}

func onDoubles(fn func(x, y float64) float64) scalar.Operator {
	return func(x, y, _ uint64) uint64 {
		return math.Float64bits(fn(math.Float64frombits(x), math.Float64frombits(y)))
	}
}

// foldDoubles combines the lanes of x, starting from zero.
func (c *compiler) foldDoubles(x value, fn func(total, lane float64) float64) reg {
	total := zero
	for _, lane := range x {
		total = c.apply(onDoubles(fn), total, lane)
	}
	return total
}

// length neither overflows nor underflows on the way to its result.
func (c *compiler) length(x value) value {
	return value{c.foldDoubles(x, func(length, lane float64) float64 {
		if math.IsNaN(length) || math.IsNaN(lane) {
			return math.NaN() // which Hypot lets an infinity hide
		}
		return math.Hypot(length, lane)
	})}
}

// normalize leaves zeros as they are, and takes infinite lanes as equally long.
func normalize(c *compiler, call builtinCall) value {
	x := c.widened(call, 0)
	largest := c.foldDoubles(x, func(largest, lane float64) float64 { return max(largest, math.Abs(lane)) })
	divided := func(x value, by reg) value {
		return eachLane(call.T, func(i int) reg {
			return c.apply(onDoubles(func(lane, by float64) float64 {
				if by == 0 || math.Abs(lane) == by {
					return scalar.Sign(lane)
				}
				return lane / by
			}), x[i], by)
		})
	}
	scaled := divided(x, largest)
	return c.cast(divided(scaled, c.length(scaled)[0]), call.T.WithLane(ir.Float64), call.T)
}

func cross(c *compiler, call builtinCall) value {
	t, x, y := call.T.Lane(), call.args[0], call.args[1]
	if len(x) < 3 {
		return c.refuse(call.T, "cross takes vectors of three or four lanes")
	}
	return eachLane(call.T, func(i int) reg {
		if i >= 3 {
			return zero
		}
		j, k := (i+1)%3, (i+2)%3
		return c.arithmetic(ir.Sub, t, c.arithmetic(ir.Mul, t, x[j], y[k]), c.arithmetic(ir.Mul, t, x[k], y[j]))
	})
}

func selectBuiltin(c *compiler, call builtinCall) value {
	return eachLane(call.T, func(i int) reg {
		cond := call.args[2].lane(i)
		if t := call.typeOf(2); t.Kind == ir.VectorKind {
			cond = c.signBit(t.Elem, cond)
		}
		return c.compute(instr{op: opSelect, a: cond, b: call.args[1][i], c: call.args[0][i]})
	})
}

func (c *compiler) joinSigns(op ir.Op, call builtinCall) value {
	t, joined := call.typeOf(0).Lane(), call.args[0][0]
	for _, lane := range call.args[0][1:] {
		joined = c.arithmetic(op, t, joined, lane)
	}
	return value{c.signBit(t, joined)}
}

func shuffleLanes(c *compiler, call builtinCall) value {
	last := len(call.args) - 1
	from := slices.Concat(call.args[:last]...)
	used := c.integer(1<<bits.Len(uint(len(from)-1)) - 1)
	return eachLane(call.T, func(i int) reg {
		wanted, result := c.arithmetic(ir.BitAnd, ir.Int64, call.args[last][i], used), from[0]
		for j, lane := range from {
			result = c.compute(instr{op: opSelect, a: c.arithmetic(ir.Eq, ir.Int64, wanted, c.integer(int64(j))), b: lane, c: result})
		}
		return result
	})
}
