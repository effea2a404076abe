package flow

import (
	"cmp"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/scalar"
)

func (l *lowerer) scalar(e ir.Expr) *Node {
	if value := l.value(e); len(value) > 0 {
		return value[0]
	}
	return l.flag(0)
}

func (l *lowerer) condition(e ir.Expr) *Node { return l.truth(l.scalar(e)) }

// value returns the scalars of an expression, in the order of [leavesOf]. An array in memory is its address.
func (l *lowerer) value(e ir.Expr) []*Node {
	outer := l.pos
	l.pos = cmp.Or(e.Position(), outer)
	defer func() { l.pos = outer }()
	switch e := e.(type) {
	case *ir.Int:
		return []*Node{l.constant(scalarOf(e.T), uint64(e.Value))}
	case *ir.Float:
		return []*Node{l.constant(e.T, scalar.Bits(e.T, e.Value))}
	case *ir.Ref, *ir.Index, *ir.Member, *ir.Swizzle:
		if e.Type().Kind == ir.ArrayKind {
			return []*Node{l.place(e).address}
		}
		return l.read(l.place(e))
	case *ir.Address:
		p := l.place(e.X)
		return []*Node{l.binary(ir.Add, p.address, l.integer(laneOffset(p)))}
	case *ir.Unary:
		return lanewise(func(x ...*Node) *Node { return l.unary(e.Op, x[0]) }, l.value(e.X))
	case *ir.Binary:
		return l.binaryValue(e)
	case *ir.Select:
		if e.Cond.Type().Kind == ir.VectorKind {
			return lanewise(func(x ...*Node) *Node { return l.choose(l.truth(x[0]), x[1], x[2]) }, l.value(e.Cond), l.value(e.Then), l.value(e.Else))
		}
		return l.either(l.condition(e.Cond), e.T, func() []*Node { return l.value(e.Then) }, func() []*Node { return l.value(e.Else) })
	case *ir.Cast:
		return l.converted(l.value(e.X), e.T)
	case *ir.Assign:
		return l.assign(e)
	case *ir.Call:
		return l.call(e)
	case *ir.Compose:
		return l.compose(e)
	case *ir.Launch:
		return []*Node{l.cast(l.query(e.Query, e.Dim), e.T)}
	}
	return l.zeros(e.Type())
}

func laneOffset(p place) int64 {
	if p.lanes == nil {
		return 0
	}
	return p.leaves()[0].offset
}

func (l *lowerer) zeros(t *ir.Type) []*Node {
	return lists.Map(leavesOf(nil, t, 0), func(leaf leaf) *Node { return l.constant(scalarOf(leaf.t), 0) })
}

// lanewise applies an operation to each lane of its operands, of which a scalar stands for all lanes.
func lanewise(apply func(...*Node) *Node, operands ...[]*Node) (value []*Node) {
	lanes := 0
	for _, operand := range operands {
		lanes = max(lanes, len(operand))
	}
	for lane := range lanes {
		var x []*Node
		for _, operand := range operands {
			if len(operand) > 0 {
				x = append(x, operand[min(lane, len(operand)-1)])
			}
		}
		value = append(value, apply(x...))
	}
	return value
}

func (l *lowerer) converted(value []*Node, t *ir.Type) []*Node {
	switch t.Kind {
	case ir.VoidKind:
		return nil
	case ir.StructKind, ir.ArrayKind:
		return value
	}
	return lanewise(func(x ...*Node) *Node { return l.cast(x[0], t.Lane()) }, value, l.zeros(t))
}

// temporary returns a place for a value that has none.
func (l *lowerer) temporary(t *ir.Type) place {
	return place{address: l.newArray(Array{Var: resultVar, registers: true, depth: len(l.loops)}).base, t: t}
}

func (l *lowerer) either(cond *Node, t *ir.Type, then, otherwise func() []*Node) []*Node {
	result := l.temporary(t)
	l.branch(cond, func() { l.write(result, then()) }, func() { l.write(result, otherwise()) })
	value := l.read(result)
	for _, leaf := range result.leaves() {
		delete(l.held, cell{result.address.Array, leaf.offset})
	}
	return value
}

func (l *lowerer) place(e ir.Expr) place {
	switch e := e.(type) {
	case *ir.Ref:
		array := l.frame.vars[e.Var]
		if array == nil {
			array = l.static(e.Var, nil)
		}
		p := place{address: array.base, t: e.T, source: e}
		if e.Var.Param && e.T.Kind == ir.ArrayKind { // it is a pointer
			p.address = l.read(place{address: array.base, t: ir.Int64})[0]
		}
		return p
	case *ir.Index:
		if e.Base.Type().Kind == ir.VectorKind {
			return place{address: l.offset(l.place(e.Base).address, l.scalar(e.Index), e.T), t: e.T, source: e}
		}
		return place{address: l.offset(l.scalar(e.Base), l.scalar(e.Index), e.T), t: e.T, source: e}
	case *ir.Member:
		p, field := l.place(e.X), e.X.Type().Fields[e.Field]
		return place{
			address: l.binary(ir.Add, p.address, l.integer(field.Offset)), t: e.T, source: e,
			within: p.within + field.Offset, align: cmp.Or(p.align, p.t.Align()),
		}
	case *ir.Swizzle:
		p := l.place(e.X)
		lanes := slices.Clone(e.Lanes)
		for i := range lanes {
			if p.lanes != nil {
				lanes[i] = p.lanes[min(lanes[i], len(p.lanes)-1)]
			}
		}
		p.lanes, p.source = lanes, e
		return p
	}
	p := l.temporary(e.Type())
	l.write(p, l.value(e))
	return p
}

func (l *lowerer) sizeOf(t *ir.Type) *Node {
	switch {
	case t.Size() >= 0:
		return l.integer(t.Size())
	case t.Len >= 0:
		return l.binary(ir.Mul, l.sizeOf(t.Elem), l.integer(t.Len))
	case t.Extent == nil:
		return l.sizeOf(t.Elem)
	}
	return l.binary(ir.Mul, l.cast(l.scalar(t.Extent), ir.Int64), l.sizeOf(t.Elem))
}

// offset returns the address of an element.
func (l *lowerer) offset(base, index *Node, elem *ir.Type) *Node {
	return l.binary(ir.Add, base, l.binary(ir.Mul, l.cast(index, ir.Int64), l.sizeOf(elem)))
}

func (l *lowerer) binaryValue(e *ir.Binary) []*Node {
	x := l.value(e.X)
	switch {
	case e.Op == ir.Comma:
		return l.value(e.Y)
	case (e.Op == ir.And || e.Op == ir.Or) && e.T.Kind != ir.VectorKind:
		first := l.truth(x[0])
		if !ir.HasEffects(e.Y) && len(ir.Accesses(e.Y)) == 0 {
			return l.converted([]*Node{l.binary(e.Op, l.cast(first, ir.Int32), l.cast(l.condition(e.Y), ir.Int32))}, e.T)
		}
		second := func() []*Node { return []*Node{l.cast(l.condition(e.Y), ir.Int32)} }
		if e.Op == ir.And {
			return l.converted(l.either(first, ir.Int32, second, func() []*Node { return []*Node{l.flag(0)} }), e.T)
		}
		return l.converted(l.either(first, ir.Int32, func() []*Node { return []*Node{l.flag(1)} }, second), e.T)
	}
	return l.converted(l.operate(e.Op, e.X.Type(), e.Y.Type(), x, l.value(e.Y)), e.T)
}

func (l *lowerer) operate(op ir.Op, xType, yType *ir.Type, x, y []*Node) []*Node {
	switch {
	case !xType.IsIndexable() || op != ir.Add && op != ir.Sub:
		return lanewise(func(v ...*Node) *Node { return l.binary(op, v[0], l.cast(v[1], v[0].T)) }, x, y)
	case yType.IsIndexable():
		return []*Node{l.binary(ir.Div, l.binary(ir.Sub, x[0], y[0]), l.sizeOf(xType.Elem))}
	case op == ir.Sub:
		return []*Node{l.offset(x[0], l.unary(ir.Neg, l.cast(y[0], ir.Int64)), xType.Elem)}
	}
	return []*Node{l.offset(x[0], y[0], xType.Elem)}
}

func (l *lowerer) assign(e *ir.Assign) []*Node {
	value := l.value(e.Value)
	var target place
	if ref, ok := e.Target.(*ir.Ref); ok && ref.Var.Param && ref.T.Kind == ir.ArrayKind {
		target = place{address: l.frame.vars[ref.Var].base, t: ir.Int64}
	} else {
		target = l.place(e.Target)
	}
	if e.Op == ir.NoOp {
		l.write(target, value)
		return value
	}
	old, t := l.read(target), e.Target.Type()
	if t.IsIndexable() {
		value = l.operate(e.Op, t, e.Value.Type(), old, value)
	} else {
		value = l.converted(l.operate(e.Op, t, t, l.converted(old, e.OperandType()), value), t)
	}
	if l.write(target, value); e.Postfix {
		return old
	}
	return value
}

func (l *lowerer) compose(e *ir.Compose) (value []*Node) {
	for i, part := range e.Parts {
		if len(value) >= maxLeaves {
			break
		} else if part == nil {
			value = append(value, l.zeros(ir.PartType(e.T, i))...)
		} else if _, isString := part.(*ir.String); isString && e.T.Kind != ir.VectorKind {
			value = append(value, l.zeros(ir.PartType(e.T, i))...)
		} else {
			value = append(value, l.value(part)...)
		}
	}
	zeros := l.zeros(e.T)
	value = value[:min(len(value), len(zeros))]
	return append(value, zeros[len(value):]...)
}

// query returns a thread's place in the launch, as an Int32.
func (l *lowerer) query(what ir.Query, dim int) *Node {
	given := func(n int) *Node { return l.pure(Node{Op: Given, T: ir.Int32, Bits: uint64(max(n, 1))}) }
	if dim < 0 || dim >= len(l.target.Block) {
		return l.flag(0)
	}
	grid := l.target.Grid
	switch what {
	case ir.LocalID:
		return l.pure(Node{Op: Axis, T: ir.Int32, Bits: uint64(dim)})
	case ir.GroupID:
		block := l.pure(Node{Op: Axis, T: ir.Int64, Bits: blockAxis})
		for _, extent := range grid[:dim] {
			block = l.binary(ir.Div, block, l.integer(int64(max(extent, 1))))
		}
		if dim < 2 && max(grid[dim+1], grid[2]) > 1 {
			block = l.binary(ir.Rem, block, l.integer(int64(max(grid[dim], 1))))
		}
		if grid[dim] <= 1 {
			block = l.integer(0)
		}
		return l.pure(Node{Op: Alias, T: ir.Int32, Args: []*Node{block}})
	case ir.LocalSize:
		return given(l.target.Block[dim])
	case ir.GroupCount:
		return given(grid[dim])
	case ir.GlobalID:
		return l.binary(ir.Add, l.binary(ir.Mul, l.query(ir.GroupID, dim), l.query(ir.LocalSize, dim)), l.query(ir.LocalID, dim))
	}
	return l.binary(ir.Mul, l.query(ir.GroupCount, dim), l.query(ir.LocalSize, dim))
}
