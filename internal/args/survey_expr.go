package args

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/lists"
)

func (s *survey) value(e ir.Expr) flow {
	if s.now == nil || s.tired(1) {
		return anything
	}
	f := s.compute(e)
	if t := e.Type(); t.IsInteger() && f.to == nil && !f.values.Within(affine.TypeRange(t)) {
		if f.values = affine.Unbounded; t.Bits < 32 {
			f.values = affine.TypeRange(t)
		}
	}
	return f
}

func (s *survey) compute(e ir.Expr) flow {
	switch e := e.(type) {
	case *ir.Int:
		return flow{values: affine.Point(e.Value)}
	case *ir.Ref, *ir.Index, *ir.Member, *ir.Swizzle:
		return s.read(e)
	case *ir.Address:
		return s.address(e.X)
	case *ir.Cast:
		x := s.value(e.X)
		if e.T == ir.Bool {
			return flow{values: truthOf(x, e.X.Type()), from: x.from}
		} else if !e.T.IsInteger() && e.T.Kind != ir.PointerKind {
			return x.blurred()
		}
		return x
	case *ir.Unary:
		x := s.value(e.X)
		if truth := truthOf(x, e.X.Type()); e.Op == ir.Not {
			return flow{values: affine.Range{Low: 1 - truth.High, High: 1 - truth.Low}, from: x.from}
		} else if e.Op == ir.Neg {
			return flow{values: x.values.Times(-1), from: x.from}
		}
		return x.blurred()
	case *ir.Binary:
		if e.Op == ir.And || e.Op == ir.Or {
			return s.logical(e)
		}
		return s.binary(e.Op, e.T, s.value(e.X), s.value(e.Y), e.X.Type())
	case *ir.Select:
		return s.selection(e)
	case *ir.Assign:
		return s.assign(e)
	case *ir.Call:
		return s.call(e)
	case *ir.Compose:
		return s.compose(e)
	case *ir.Launch:
		return flow{values: s.launchRange(e)}
	}
	return anything
}

func (s *survey) launchRange(e *ir.Launch) affine.Range {
	if s.launch[0][0] == 0 {
		return affine.Unbounded
	}
	blocks, threads := int64(max(s.launch[0][e.Dim], 1)), int64(max(s.launch[1][e.Dim], 1))
	return [...]affine.Range{
		ir.LocalID: {High: threads - 1}, ir.GroupID: {High: blocks - 1}, ir.GlobalID: {High: blocks*threads - 1},
		ir.LocalSize: affine.Point(threads), ir.GroupCount: affine.Point(blocks), ir.GlobalSize: affine.Point(blocks * threads),
	}[e.Query]
}

func (s *survey) compose(e *ir.Compose) flow {
	whole := flow{}
	for i, part := range e.Parts {
		f := flow{}
		if part != nil {
			f = s.value(part)
		}
		if e.T.Kind == ir.StructKind && !e.T.Union {
			whole.fields = append(whole.fields, f)
		} else if whole = whole.join(f); i == 0 && int64(len(e.Parts)) == e.T.Len {
			whole = f
		}
	}
	return whole
}

func (s *survey) logical(e *ir.Binary) flow {
	right := flow{values: affine.Point(0)}
	second, nothing := func() {
		y := s.value(e.Y)
		s.markCondition(e.Y, y, inResults)
		right = flow{values: truthOf(y, e.Y.Type()), from: y.from}
	}, func() {}
	if e.Op == ir.And {
		left := s.branch(e.X, guards(e.Y), second, nothing)
		return flow{values: affine.BinaryRange(ir.Min, left.values, right.values), from: union(left.from, right.from)}
	}
	left := s.branch(e.X, guards(e.Y), nothing, second)
	return flow{values: affine.BinaryRange(ir.Max, left.values, right.values), from: union(left.from, right.from)}
}

// guards returns how a condition is used that decides whether the arms are evaluated.
func guards(arms ...ir.Expr) use {
	if slices.ContainsFunc(arms, func(arm ir.Expr) bool { return ir.HasEffects(arm) || len(ir.Accesses(arm)) > 0 }) {
		return inBranches
	}
	return 0
}

func (s *survey) selection(e *ir.Select) flow {
	var taken []flow
	arm := func(e ir.Expr) func() { return func() { taken = append(taken, s.value(e)) } }
	cond := s.branch(e.Cond, guards(e.Then, e.Else), arm(e.Then), arm(e.Else))
	if len(taken) == 0 {
		return anything
	}
	result := taken[0].join(taken[len(taken)-1])
	if op := e.Extreme(ir.Equal); op != ir.NoOp && len(taken) == 2 && e.T.IsInteger() {
		result.values = affine.BinaryRange(op, taken[0].values, taken[1].values)
	}
	result.from = union(result.from, cond.from)
	return result
}

func (s *survey) binary(op ir.Op, t *ir.Type, x, y flow, operand *ir.Type) flow {
	result := flow{values: affine.Unbounded, from: union(x.from, y.from)}
	switch {
	case op == ir.Comma:
		return y
	case t.Kind == ir.PointerKind:
		result.to, result.values = x.to, affine.BinaryRange(op, x.values, affine.BinaryRange(ir.Mul, y.values, s.sizeOf(t.Elem)))
	case op.IsComparison() && t.IsInteger():
		result.values = affine.Range{High: 1}
		if operand.IsInteger() || operand.Kind == ir.PointerKind && x.to == nil && y.to == nil {
			result.values = compare(op, x.values, y.values)
		}
	case t.IsInteger() && operand.IsInteger():
		if result.to = union(x.to, y.to); result.to == nil { // else an address that is aligned by hand
			result.values = affine.BinaryRange(op, x.values, y.values)
		}
	}
	return result
}

func compare(op ir.Op, x, y affine.Range) affine.Range {
	difference := x.Add(y.Times(-1))
	holds := func(sign int64) int64 {
		truth, _ := ir.ApplyBinary(op, ir.Int64, sign, 0)
		return truth
	}
	truths := affine.Point(holds(difference.Low)).Hull(affine.Point(holds(difference.High)))
	if affine.Point(0).Within(difference) {
		truths = truths.Hull(affine.Point(holds(0)))
	}
	return truths
}

func (s *survey) assign(e *ir.Assign) flow {
	f := s.value(e.Value)
	address, size := s.address(e.Target), s.sizeOf(e.T)
	var old flow
	if e.Op != ir.NoOp {
		old = s.load(address, e.T, size, e.Target)
		operand := e.OperandType()
		if f = s.binary(e.Op, operand, old, f, operand); e.T.IsInteger() && e.T.Bits < 32 && !f.values.Within(affine.TypeRange(e.T)) {
			f.values = affine.TypeRange(e.T)
		}
	}
	if s.store(address, f, e.T, size, e.Target); e.Postfix {
		return old
	}
	return f
}

func (s *survey) call(e *ir.Call) flow {
	arguments := lists.Map(e.Args, s.value)
	if e.Func == nil {
		return s.builtin(e, arguments)
	}
	if s.depth == maxCallDepth || len(arguments) < len(e.Func.Params) || s.now == nil {
		s.incomplete = true
		return flow{fields: arguments}.blurred()
	}
	if e.Launches() {
		arguments = arguments[len(arguments)-len(e.Func.Params):]
	}
	for i, param := range e.Func.Params {
		s.put(s.object(param).root, arguments[i], true, affine.Range{})
	}
	s.depth++
	result := s.body(e.Func)
	s.depth--
	return result
}

func (s *survey) builtin(e *ir.Call, arguments []flow) flow {
	b := e.Builtin()
	result := flow{fields: arguments}.blurred()
	switch {
	case b.Does("min", "max") && e.T.IsInteger():
		result.values = affine.BinaryRange(ir.OperatorOf(b.Op), arguments[0].values, arguments[1].values)
		return result
	case b.Is(builtin.Pure, builtin.Thread, builtin.Advice):
		return result
	case b.Is(builtin.Heap):
		if s.heap[e] == nil {
			s.heap[e] = newObject("", ir.ArrayOf(ir.Void, ir.NewInt(1)), false)
		}
		return flow{to: []*part{s.heap[e].root}}
	}
	if result.to = nil; b.Does("memcpy", "memmove", "memset") {
		s.mark(arguments[2], inBounds, e)
	}
	for i, arg := range arguments {
		if arg.to == nil || b != nil && !b.Reads(i) {
			continue
		}
		loaded := s.load(arg, ir.Void, s.bytesThrough(e, i, arguments), e)
		if b.Is(builtin.Atomic) { // a counter that starts at zero is what everyone means
			loaded.from = nil
		}
		result = result.join(loaded.blurred())
	}
	result.values = affine.Unbounded
	for i, arg := range arguments {
		if arg.to != nil && (b == nil || b.Writes(i)) {
			s.store(arg, result, ir.Void, s.bytesThrough(e, i, arguments), e)
		}
	}
	if !b.Is(builtin.Load, builtin.Warp, builtin.Group) {
		s.mark(result, inResults, e)
	}
	if b.Is(builtin.Exit) {
		s.now = nil
	}
	return result
}

// bytesThrough returns how many bytes a builtin touches through its argument i.
func (s *survey) bytesThrough(e *ir.Call, i int, arguments []flow) affine.Range {
	switch b, t := e.Builtin(), e.Args[i].Type(); {
	case b.Does("memcpy", "memmove", "memset"):
		return arguments[2].values
	case (b.Does("load", "store") || b.Is(builtin.Atomic)) && t.IsIndexable():
		return s.sizeOf(t.Elem)
	}
	return affine.Unbounded
}
