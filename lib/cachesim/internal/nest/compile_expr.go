package nest

import (
	"math"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/lists"
)

// value compiles the accesses of e, in the order of ir.Accesses, and returns what
// is known of its result.
func (c *compiler) value(e ir.Expr) value {
	if c.steps++; c.steps > maxSteps {
		c.giveUp(e, "the program is too large once its calls are written out")
	}
	switch e := e.(type) {
	case *ir.Int:
		return constant(e.Value)
	case *ir.Float:
		if e.T == ir.Float64 && e.Value == math.Trunc(e.Value) && math.Abs(e.Value) <= maxValue {
			return constant(int64(e.Value))
		}
	case *ir.String:
	case *ir.Ref:
		if e.Var.Type.Kind == ir.ArrayKind && !e.Var.Param {
			return startOf(c.arrayOf(e.Var))
		}
		return c.known[e.Var]
	case *ir.Index, *ir.Member, *ir.Swizzle:
		address, inMemory := c.address(e)
		if e.Type().Kind == ir.ArrayKind && holdsStruct(e) {
			return value{} // an array within a variable has no address here
		} else if e.Type().Kind == ir.ArrayKind {
			return address
		} else if inMemory && !address.inRegister() {
			c.access(e, address, false)
		}
		return c.contents(address, e.Type())
	case *ir.Address:
		address, inMemory := c.address(e.X)
		if !inMemory && (address.array == nil || holdsStruct(e.X) && !c.isOwnArgument(e.X, address)) {
			c.giveUp(e, "it takes the address of a variable")
		}
		return address
	case *ir.Cast:
		return c.convert(c.value(e.X), e.X.Type(), e.T)
	case *ir.Unary:
		return c.unary(e.Op, c.value(e.X), e.X.Type())
	case *ir.Binary:
		return c.binaryExpr(e)
	case *ir.Select:
		return c.selection(e)
	case *ir.Assign:
		return c.assignment(e)
	case *ir.Call:
		return c.call(e)
	case *ir.Compose:
		ir.EachChild(e, func(part ir.Node) { c.value(part.(ir.Expr)) })
	default:
		c.giveUp(e, "it is a GPU kernel")
	}
	return value{}
}

// address compiles what finding a place takes, and reports whether it is behind
// a subscript.
func (c *compiler) address(place ir.Expr) (address value, inMemory bool) {
	switch place := place.(type) {
	case *ir.Index:
		base := c.value(place.Base)
		return c.advance(base, c.value(place.Index), place.Index.Type(), place.T), true
	case *ir.Member:
		if address, inMemory = c.address(place.X); address.expr != nil {
			address.expr = address.expr.Plus(place.X.Type().Fields[place.Field].Offset)
		}
		return address, inMemory
	case *ir.Swizzle:
		if _, inMemory = c.address(place.X); inMemory {
			c.giveUp(place, "it selects lanes of a vector in memory")
		}
		return value{}, false
	}
	if address = c.value(place); place.Type().Kind != ir.ArrayKind && place.Type().Kind != ir.StructKind {
		address = value{}
	}
	return address, false
}

// advance returns a pointer moved by count elements.
func (c *compiler) advance(pointer, count value, countType, element *ir.Type) value {
	// An unsigned i - 1 only seems able to wrap where a guard prevents it; if it does
	// wrap, it is out of bounds either way.
	wide := countType.Unsigned && countType.Bits >= 32 && count.bounds.High <= affine.TypeRange(countType).High
	if !wide && !count.fits(countType) {
		return value{}
	}
	bytes := c.apply(ir.Mul, count, c.sizeOf(element))
	if pointer.array == nil || bytes.expr == nil {
		return value{}
	}
	moved := c.number(pointer.expr.Add(bytes.expr), anyValue)
	if moved.expr != nil {
		moved.array = pointer.array
	}
	return moved
}

func (c *compiler) sizeOf(t *ir.Type) value {
	if size := t.Size(); size >= 0 {
		return constant(size)
	}
	if t.Kind != ir.ArrayKind || t.Len < 0 && t.Extent == nil {
		return value{}
	}
	length, declared := c.extents[t]
	if t.Len >= 0 {
		length = constant(t.Len)
	} else if !declared && !ir.HasEffects(t.Extent) && len(ir.Accesses(t.Extent)) == 0 {
		length = c.value(t.Extent)
	}
	return c.apply(ir.Mul, length, c.sizeOf(t.Elem))
}

// rowSize returns the size of the innermost of several dimensions, or zero.
func (c *compiler) rowSize(t *ir.Type) (size int64) {
	for ; t.Elem.Kind == ir.ArrayKind; t = t.Elem {
		size = c.sizeOf(t.Elem).constantOr(0)
	}
	return size
}

func (c *compiler) access(place ir.Expr, address value, write bool) {
	size := place.Type().Size()
	switch {
	case c.reused[place] && !write || size == 0 || address.array != nil && address.array.isNowhere() && !write:
		return
	case c.unsure != nil:
		c.giveUp(c.unsure, "this condition depends on data, and decides whether %s is accessed", ir.Text(place))
	case address.array == nil || size < 0 || size > maxAccess:
		c.giveUp(place, "the address of %s is not known before the program runs", ir.Text(place))
	}
	r := &ref{Site: c.site(place, write, address.array), size: size, offset: address.expr, natural: address.expr}
	if array := address.array; array.padding != 0 {
		rows := c.ranges.Apply(ir.FloorDiv, r.natural, affine.Const(array.Row))
		r.offset = r.natural.Add(rows.Times(array.padding))
	}
	c.current.add(r)
}

func (c *compiler) binaryExpr(e *ir.Binary) value {
	if (e.Op == ir.And || e.Op == ir.Or) && e.T.Kind != ir.VectorKind {
		var right value
		second := func() { right = c.truth(c.value(e.Y), e.Y.Type()) }
		if e.Op == ir.And {
			left := c.branch(e.X, second, nil)
			return c.choose(left, right, constant(0))
		}
		left := c.branch(e.X, nil, second)
		return c.choose(left, constant(1), right)
	}
	x := c.value(e.X)
	y := c.value(e.Y)
	if e.Op == ir.Comma {
		return y
	}
	return c.binary(e.Op, x, y, e.X.Type(), e.Y.Type())
}

func (c *compiler) selection(e *ir.Select) value {
	if e.Cond.Type().Kind == ir.VectorKind {
		c.giveUp(e, "it selects by a vector")
	}
	var then, otherwise value
	truth := c.branch(e.Cond, func() { then = c.value(e.Then) }, func() { otherwise = c.value(e.Else) })
	// Written as a min or a max, the result has a range and a slope that can be found.
	if op := e.Extreme(ir.Equal); op != ir.NoOp && truth.expr != nil && !truth.isConstant() && !ir.HasEffects(e) && e.T.IsInteger() {
		return c.apply(op, then, otherwise)
	}
	return c.choose(truth, then, otherwise)
}

func (c *compiler) assignment(e *ir.Assign) value {
	variable, named := e.Target.(*ir.Ref)
	if !named {
		c.value(e.Value)
		address, inMemory := c.address(e.Target)
		if e.Op != ir.NoOp {
			c.binary(e.Op, value{}, value{}, e.OperandType(), e.Value.Type())
			if inMemory {
				c.access(e.Target, address, false)
			}
		}
		if inMemory {
			c.access(e.Target, address, true)
		}
		delete(c.known, ir.Named(e.Target))
		return value{}
	}
	result := c.valueFor(variable.Var, e.Value)
	old := c.known[variable.Var]
	if e.Op != ir.NoOp {
		result = c.binary(e.Op, c.convert(old, e.T, e.OperandType()), result, e.OperandType(), e.Value.Type())
		result = c.convert(result, e.OperandType(), e.T)
	}
	if c.assign(variable.Var, result); e.Postfix {
		return old
	}
	return c.known[variable.Var]
}

// valueFor is value for what is stored in v, which gives its name to new memory.
func (c *compiler) valueFor(v *ir.Var, e ir.Expr) value {
	call, ok := ir.Uncast(e).(*ir.Call)
	if !ok || call.Func != nil || v.Type.Kind != ir.PointerKind {
		return c.value(e)
	}
	var size value
	switch b := call.Builtin(); {
	case b.Does("malloc"):
		size = c.value(call.Args[0])
	case b.Does("calloc"):
		size = c.apply(ir.Mul, c.value(call.Args[0]), c.value(call.Args[1]))
	case b.Does("aligned_alloc"):
		c.value(call.Args[0])
		size = c.value(call.Args[1])
	default:
		return c.value(e)
	}
	if c.trying {
		c.giveUp(call, "it allocates in a loop")
	}
	array := c.addArray(v, size.constantOr(-1), c.rowSize(v.Type))
	array.private = c.parallel
	return startOf(array)
}

func (c *compiler) call(e *ir.Call) value {
	args := lists.Map(e.Args, c.value)
	switch b := e.Builtin(); {
	case e.Func != nil && touchesNothing(e.Func) && hasJumps(e.Func):
	case e.Func != nil:
		return c.inline(e.Func, args)
	case b.Does("abs") && args[0].fits(e.Args[0].Type()):
		return c.apply(ir.Max, args[0], c.unary(ir.Neg, args[0], e.Args[0].Type()))
	case b.Does("min", "max") && args[0].fits(e.T) && args[1].fits(e.T):
		return c.apply(ir.OperatorOf(b.Op), args[0], args[1])
	case e.IsPure():
		for range b.Flops() {
			c.countFlops(e.T)
		}
	case b.Is(builtin.Assert):
		if c.truth(args[0], e.Args[0].Type()).constantOr(1) == 0 {
			c.giveUp(e, "this assertion fails")
		}
	case !b.Does("free") && !b.Is(builtin.Output, builtin.State, builtin.Advice):
		c.giveUp(e, "it calls %s", e.Name)
	}
	return value{}
}

// touchesNothing reports whether f works on its own scalars alone.
func touchesNothing(f *ir.Func) bool {
	return !ir.Contains(f.Body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Index:
			return true
		case *ir.Ref:
			return n.Var.Space != ir.Private
		case *ir.Call:
			return n.Func != nil || !n.IsPure()
		}
		return false
	})
}

// hasJumps reports whether f returns anywhere but at its end.
func hasJumps(f *ir.Func) bool {
	return ir.Contains(f.Body, func(exit *ir.Return) bool { return exit != f.Body.Stmts[len(f.Body.Stmts)-1] })
}

func (c *compiler) countFlops(t *ir.Type) {
	if t.Lane().IsFloat() {
		c.current.flops += uint64(t.Lanes())
	}
}
