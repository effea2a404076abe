package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

func (l *lowering) scalar(e ir.Expr) *Value { return l.expr(e)[0] }

// condition returns e as a truth value.
func (l *lowering) condition(e ir.Expr) *Value { return l.truth(l.scalar(e), e.Type()) }

// expr returns the scalars of e's value, one for each leaf of its type. The list must not be changed.
func (l *lowering) expr(e ir.Expr) []*Value {
	l.spend(1)
	first := len(l.values)
	scalars := l.evaluate(e)
	if e.Type().Kind == ir.VectorKind {
		for _, lane := range scalars[1:] {
			lane.Companion = lane.Companion || lane.ID >= first && lane.Op == scalars[0].Op
		}
	}
	return scalars
}

func (l *lowering) evaluate(e ir.Expr) []*Value {
	switch e := e.(type) {
	case *ir.Int:
		return l.integer(e.Value, l.bitsOf(e.T)).lanes()
	case *ir.Float:
		return l.float(e.Value, l.bitsOf(e.T)).lanes()
	case *ir.Swizzle:
		return l.swizzle(e)
	case *ir.Ref, *ir.Index, *ir.Member:
		return l.read(l.locate(e))
	case *ir.Address:
		return l.pointerTo(l.locate(e.X)).lanes()
	case *ir.Unary:
		return l.unary(e)
	case *ir.Binary:
		return l.binary(e)
	case *ir.Select:
		return l.conditional(e)
	case *ir.Cast:
		return l.cast(e)
	case *ir.Assign:
		return l.assign(e)
	case *ir.Call:
		return l.call(e)
	case *ir.Compose:
		return l.compose(e)
	case *ir.Launch:
		return l.resize(l.launch(e.Query, e.Dim), l.bitsOf(e.T), false).lanes()
	default:
		return l.unknown(e.Type())
	}
}

func (l *lowering) unknown(t *ir.Type) []*Value {
	leaves := l.layoutOf(t)
	return eachLane(len(leaves), func(i int) *Value { return l.undef(l.bitsOf(leaves[i].t)) })
}

func eachLane(count int, lane func(int) *Value) []*Value {
	if count == 1 {
		return lane(0).lanes()
	}
	lanes := make([]*Value, count)
	for i := range lanes {
		lanes[i] = lane(i)
	}
	return lanes
}

// laneOf treats a scalar as a vector with that value in every lane.
func laneOf(lanes []*Value, i int) *Value { return lanes[min(i, len(lanes)-1)] }

func (l *lowering) swizzle(e *ir.Swizzle) []*Value {
	switch e.X.(type) {
	case *ir.Ref, *ir.Index, *ir.Member:
		return l.read(l.locate(e))
	}
	vector := l.expr(e.X)
	return eachLane(len(e.Lanes), func(i int) *Value { return laneOf(vector, e.Lanes[i]) })
}

func (l *lowering) unary(e *ir.Unary) []*Value {
	x, t := l.expr(e.X), e.X.Type().Lane()
	return eachLane(len(x), func(i int) *Value {
		switch {
		case e.Op == ir.Not:
			return l.fromTruth(l.not(l.truth(x[i], t)), e.T)
		case e.Op == ir.Complement:
			return l.arith(ir.BitXor, t, x[i], l.integer(-1, x[i].Bits))
		case !t.IsFloat():
			return l.arith(ir.Sub, t, l.integer(0, x[i].Bits), x[i])
		case x[i].Op == Const:
			return l.float(-x[i].FloatValue(), x[i].Bits)
		default:
			return l.pure(negation, t, x[i].Bits, x[i])
		}
	})
}

// Negate names the builtin that changes the sign of a floating-point number.
const Negate = "negate"

// fromTruth returns a truth value as a lane of type t, in which a vector's true is -1.
func (l *lowering) fromTruth(truth *Value, t *ir.Type) *Value {
	return l.resize(truth, l.bitsOf(t.Lane()), t.Kind == ir.VectorKind)
}

func (l *lowering) binary(e *ir.Binary) []*Value {
	switch {
	case e.Op == ir.Comma:
		l.expr(e.X)
		return l.expr(e.Y)
	case (e.Op == ir.And || e.Op == ir.Or) && e.T.Kind != ir.VectorKind:
		return l.fromTruth(l.shortCircuit(e), e.T).lanes()
	}
	x := l.expr(e.X)
	return l.operate(e.Op, x, e.X.Type(), l.expr(e.Y), e.Y.Type(), e.T)
}

func (l *lowering) operate(op ir.Op, x []*Value, left *ir.Type, y []*Value, right, result *ir.Type) []*Value {
	if left.Kind == ir.PointerKind && !op.IsComparison() {
		return l.pointerArith(op, x[0], left, y[0], right).lanes()
	}
	t := left.Lane()
	if l.inPairs(result) {
		return l.inLanes(result, [][]*Value{x, y}, func(x []*Value, _ uint8) *Value { return l.arith(op, ir.Float32, x[0], x[1]) })
	}
	return eachLane(len(x), func(i int) *Value {
		a, b := x[i], laneOf(y, i)
		switch {
		case op == ir.And:
			return l.fromTruth(l.arith(ir.BitAnd, ir.Bool, l.truth(a, t), l.truth(b, t)), result)
		case op == ir.Or:
			return l.fromTruth(l.arith(ir.BitOr, ir.Bool, l.truth(a, t), l.truth(b, t)), result)
		case op.IsComparison():
			return l.fromTruth(l.arith(op, t, a, b), result)
		case op.IsShift():
			b = l.resize(b, 32, false)
		}
		return l.arith(op, t, a, b)
	})
}

func (l *lowering) pointerArith(op ir.Op, pointer *Value, kind *ir.Type, y *Value, right *ir.Type) *Value {
	if right.Kind == ir.PointerKind {
		bytes := l.resize(l.arith(ir.Sub, ir.Int64, pointer, y), 64, true)
		return l.arith(ir.Div, ir.Uint64, bytes, l.sizeOf(kind.Elem))
	}
	if op == ir.Sub {
		y, right = l.arith(ir.Sub, ir.Int64, l.integer(0, y.Bits), y), ir.Int64
	}
	return l.pointerTo(l.advance(l.pointedTo(pointer, kind, kind.Elem), y, right))
}

func (l *lowering) shortCircuit(e *ir.Binary) *Value {
	first := l.condition(e.X)
	decided := l.integer(0, 1)
	if e.Op == ir.Or {
		decided = l.integer(1, 1)
	}
	second := func() []*Value { return l.condition(e.Y).lanes() }
	if e.Op == ir.Or {
		return l.either(e, first, decided.lanes, second)[0]
	}
	return l.either(e, first, second, decided.lanes)[0]
}

func (l *lowering) conditional(e *ir.Select) []*Value {
	if t := e.Cond.Type(); t.Kind == ir.VectorKind {
		cond, x, y := l.expr(e.Cond), l.expr(e.Then), l.expr(e.Else)
		return eachLane(len(x), func(i int) *Value { return l.choose(l.truth(cond[i], t.Elem), x[i], y[i]) })
	}
	return l.either(e, l.condition(e.Cond), func() []*Value { return l.expr(e.Then) }, func() []*Value { return l.expr(e.Else) })
}

func (l *lowering) cast(e *ir.Cast) []*Value {
	if e.X.Type().Kind == ir.ArrayKind {
		return l.pointerTo(l.locate(e.X)).lanes()
	}
	return l.convertLanes(l.expr(e.X), e.X.Type(), e.T)
}

func (l *lowering) convertLanes(x []*Value, from, to *ir.Type) []*Value {
	switch {
	case to.Kind == ir.VoidKind:
		return nil
	case from == to || to.Kind == ir.StructKind:
		return x
	}
	return eachLane(to.Lanes(), func(i int) *Value { return l.convert(laneOf(x, i), from.Lane(), to.Lane()) })
}

func (l *lowering) assign(e *ir.Assign) []*Value {
	value := l.expr(e.Value)
	at := l.locate(e.Target)
	if ref, ok := e.Target.(*ir.Ref); ok {
		at = l.whole(l.object(ref.Var, ref.Var, nil)) // an array parameter is assigned as a pointer
	}
	if e.Op == ir.NoOp {
		l.write(at, value)
		return value
	}
	old, t := l.read(at), e.OperandType()
	value = l.convertLanes(l.operate(e.Op, l.convertLanes(old, e.T, t), t, value, e.Value.Type(), t), t, e.T)
	if l.write(at, value); e.Postfix {
		return old
	}
	return value
}

func (l *lowering) compose(e *ir.Compose) []*Value {
	if l.isBulky(e.T) {
		return l.integer(0, 32).lanes()
	}
	leaves := l.layoutOf(e.T)
	l.spend(len(leaves))
	scalars := slices.Clone(eachLane(len(leaves), func(i int) *Value { return l.integer(0, l.bitsOf(leaves[i].t)) }))
	var next int64
	for i, part := range e.Parts {
		if e.T.Kind == ir.StructKind {
			next = e.T.Fields[i].Offset
		}
		if part == nil {
			next += ir.PartType(e.T, i).Size()
			continue
		}
		values := l.expr(part)
		for j, inner := range l.layoutOf(part.Type()) {
			l.writeBytes(scalars, leaves, leaf{offset: next + inner.offset, t: inner.t}, values[j])
		}
		if e.T.Kind == ir.VectorKind {
			next += int64(len(values)) * e.T.Elem.Size()
		} else {
			next += part.Type().Size()
		}
	}
	return scalars
}

// launch returns a work-item's coordinate.
func (l *lowering) launch(query ir.Query, dim int) *Value {
	input := func(query ir.Query, bits uint8) *Value {
		key := valueKey{op: Launch, constant: int64(query)*3 + int64(dim)}
		if v := l.computed[key]; v == nil || v.ID >= len(l.values) || l.values[v.ID] != v {
			l.computed[key] = l.place(Value{Op: Launch, Const: key.constant, Bits: bits}, l.blocks[0])
		}
		return l.computed[key]
	}
	size, fixed := l.root.function.Attribute("reqd_work_group_size")
	switch fixed = fixed && dim < len(size); {
	case query == ir.LocalSize && fixed:
		return l.integer(size[dim], 32)
	case query == ir.LocalID && fixed && size[dim] == 1:
		return l.integer(0, 32)
	case query == ir.GlobalID:
		start := l.arith(ir.Mul, ir.Uint32, input(ir.GroupID, 32), l.launch(ir.LocalSize, dim))
		id := l.arith(ir.Add, ir.Uint32, start, l.launch(ir.LocalID, dim))
		if l.unit.Language != ir.OpenCL {
			return id
		}
		return l.arith(ir.Add, ir.Uint64, l.resize(id, 64, false), input(ir.GlobalID, 64)) // the global offset
	}
	return input(query, 32)
}
