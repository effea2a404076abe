package eval

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

func (c *compiler) expr(e ir.Expr) value {
	defer c.visit(e)()
	switch e := e.(type) {
	case *ir.Int:
		return value{c.integer(e.Value)}
	case *ir.Float:
		return value{c.float(e.T, e.Value)}
	case *ir.String:
		array := &Array{Name: "a string", Space: ir.Constant, Size: int64(len(e.Value)) + 1}
		return value{c.addStatic(array, append([]byte(e.Value), 0))}
	case *ir.Ref, *ir.Index, *ir.Member, *ir.Swizzle:
		return c.load(c.place(e))
	case *ir.Address:
		return value{c.address(c.place(e.X))}
	case *ir.Unary:
		return c.unary(e)
	case *ir.Binary:
		return c.binary(e)
	case *ir.Select:
		return c.selectExpr(e)
	case *ir.Cast:
		return c.cast(c.expr(e.X), e.X.Type(), e.T)
	case *ir.Assign:
		return c.assign(e)
	case *ir.Call:
		return c.call(e)
	case *ir.Compose:
		return c.compose(e)
	case *ir.Launch:
		return value{c.query(e.Query, e.Dim)}
	}
	return c.refuse(e.Type(), "a %T cannot be evaluated", e)
}

func (c *compiler) float(t *ir.Type, x float64) reg { return c.constant(scalar.Bits(t, x)) }

func (c *compiler) query(what ir.Query, dim int) reg {
	key := query{what, dim}
	if _, ok := c.queries[key]; !ok {
		c.queries[key] = c.global(0)
	}
	return c.queries[key]
}

// lane returns lane i of a vector, or a scalar that stands for every lane.
func (v value) lane(i int) reg { return v[min(i, len(v)-1)] }

// eachLane builds a value of type t.
func eachLane(t *ir.Type, compute func(i int) reg) value {
	v := make(value, t.Lanes())
	for i := range v {
		v[i] = compute(i)
	}
	return v
}

// truth turns a comparison's 0 or 1 into what type t holds for it: -1 in a vector's lanes.
func (c *compiler) truth(t *ir.Type, x reg) reg {
	if t.Kind != ir.VectorKind {
		return x
	}
	return c.arithmetic(ir.Sub, t.Elem, zero, x)
}

func (c *compiler) unary(e *ir.Unary) value {
	x, t := c.expr(e.X), e.X.Type().Lane()
	return eachLane(e.T, func(i int) reg {
		switch {
		case e.Op == ir.Not:
			return c.truth(e.T, c.arithmetic(ir.Eq, t, x[i], zero))
		case e.Op == ir.Complement:
			return c.arithmetic(ir.BitXor, t, x[i], c.integer(t.Wrap(-1)))
		case t.IsFloat():
			return c.compute(instr{op: opXor, a: x[i], b: c.constant(1 << (t.Bits - 1))})
		default:
			return c.arithmetic(ir.Sub, t, zero, x[i])
		}
	})
}

func (c *compiler) binary(e *ir.Binary) value {
	switch logical := e.Op == ir.And || e.Op == ir.Or; {
	case e.Op == ir.Comma:
		c.effect(e.X)
		return c.expr(e.Y)
	case logical && e.T.Kind != ir.VectorKind:
		return c.choose(e, ir.Int32, func() value { return value{c.integer(1)} }, func() value { return value{zero} })
	}
	x := c.expr(e.X)
	return c.operate(e.Op, e.T, x, e.X.Type(), c.expr(e.Y), e.Y.Type())
}

// operate returns x op y, of type result.
func (c *compiler) operate(op ir.Op, result *ir.Type, x value, left *ir.Type, y value, right *ir.Type) value {
	if left.Kind == ir.PointerKind && (op == ir.Add || op == ir.Sub) {
		size := c.sizeOf(left.Elem)
		if right.Kind == ir.PointerKind {
			return value{c.arithmetic(ir.Div, ir.Int64, c.arithmetic(ir.Sub, ir.Int64, x[0], y[0]), size)}
		}
		if op == ir.Sub {
			size = c.arithmetic(ir.Sub, ir.Int64, zero, size)
		}
		return value{c.compute(instr{op: opIndex, a: x[0], b: y[0], c: size})}
	}
	return eachLane(result, func(i int) reg {
		switch x, y := x.lane(i), y.lane(i); {
		case op == ir.And, op == ir.Or:
			x, y = c.convert(x, left.Lane(), ir.Bool), c.convert(y, right.Lane(), ir.Bool)
			return c.truth(result, c.arithmetic(op, ir.Int32, x, y))
		case op.IsComparison():
			return c.truth(result, c.arithmetic(op, left.Lane(), x, y))
		default:
			c.checkOverflow(op, left.Lane(), x, y)
			return c.arithmetic(op, left.Lane(), x, y)
		}
	})
}

// choose evaluates one of two values of type t.
func (c *compiler) choose(cond ir.Expr, t *ir.Type, then, otherwise func() value) value {
	result, other, end := c.tempValue(t), &label{}, &label{}
	take := func(v value) {
		for i, r := range result {
			c.move(r, v[i])
		}
	}
	c.branch(cond, false, other)
	take(then())
	c.jump(opJump, zero, end)
	c.mark(other)
	take(otherwise())
	c.mark(end)
	return result
}

func (c *compiler) selectExpr(e *ir.Select) value {
	if e.Cond.Type().Kind != ir.VectorKind {
		return c.choose(e.Cond, e.T, func() value { return c.expr(e.Then) }, func() value { return c.expr(e.Else) })
	}
	cond, then, otherwise := c.expr(e.Cond), c.expr(e.Then), c.expr(e.Else)
	return eachLane(e.T, func(i int) reg {
		return c.compute(instr{op: opSelect, a: c.signBit(e.Cond.Type().Elem, cond[i]), b: then[i], c: otherwise[i]})
	})
}

// signBit returns the top bit of x, as 0 or 1.
func (c *compiler) signBit(t *ir.Type, x reg) reg {
	top := t.Bits - 1
	return c.apply(func(x, _, _ uint64) uint64 { return x >> top & 1 }, x)
}

func (c *compiler) cast(v value, from, to *ir.Type) value {
	switch {
	case to.Kind == ir.VoidKind:
		return nil
	case to.Kind == ir.StructKind, to.Kind == ir.OpaqueKind:
		return v
	case from.Kind == ir.VectorKind && len(v) != to.Lanes():
		return c.reinterpret(v, from, to)
	case from.Kind != ir.VectorKind:
		return slices.Repeat(value{c.convert(v[0], from, to.Lane())}, to.Lanes())
	}
	return eachLane(to, func(i int) reg { return c.convert(v[i], from.Elem, to.Elem) })
}

// reinterpret returns the bits of v as another type.
func (c *compiler) reinterpret(v value, from, to *ir.Type) value {
	inMemory := func(t *ir.Type) bool { return t.Kind == ir.StructKind || t.Kind == ir.ArrayKind }
	if inMemory(from) || inMemory(to) {
		pointer := c.scratch(from)
		c.store(c.at(pointer, from), v)
		return c.load(c.at(pointer, to))
	}
	fromBits, toBits := 8*int(from.Lane().Size()), 8*int(to.Lane().Size())
	source, target := scalar.WrapTo(fromBits, false), scalar.WrapOf(to.Lane())
	return eachLane(to, func(i int) reg {
		bits := zero
		for j := i * toBits / fromBits; j*fromBits < (i+1)*toBits && j < len(v); j++ {
			up, down := max(j*fromBits-i*toBits, 0), max(i*toBits-j*fromBits, 0)
			bits = c.apply(func(x, bits, _ uint64) uint64 { return target.Apply(bits | source.Apply(x)<<up>>down) }, v[j], bits)
		}
		return bits
	})
}

func (c *compiler) assign(e *ir.Assign) value {
	needsOld := e.Postfix && c.unused != ir.Expr(e)
	c.assigning = ir.Named(e.Target)
	v := c.expr(e.Value)
	target := c.place(e.Target)
	if e.Op == ir.NoOp {
		return c.assignTo(target, v)
	}
	old, t := c.load(target), e.OperandType()
	if needsOld {
		old = c.copied(old)
	}
	v = c.operate(e.Op, t, c.cast(old, e.T, t), t, v, e.Value.Type())
	if v = c.assignTo(target, c.cast(v, t, e.T)); needsOld {
		return old
	}
	return v
}

func (c *compiler) compose(e *ir.Compose) value {
	if e.T.Kind == ir.ArrayKind || e.T.Kind == ir.StructKind {
		pointer := c.scratch(e.T)
		c.initialise(c.at(pointer, e.T), e)
		return value{pointer}
	}
	var v value
	for _, part := range e.Parts {
		if part == nil {
			v = append(v, zero)
		} else {
			v = append(v, c.expr(part)...)
		}
	}
	return c.copied(append(v, make(value, e.T.Lanes())...)[:e.T.Lanes()])
}

func (c *compiler) call(e *ir.Call) value {
	call := builtinCall{Call: e, unused: c.unused == ir.Expr(e)}
	for _, arg := range e.Args {
		call.args = append(call.args, c.expr(arg))
	}
	if e.Launches() {
		return c.launch(call)
	}
	if e.Func != nil {
		return c.invoke(e.Func, call.args)
	}
	return c.builtin(call)
}
