package args

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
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

func (s *survey) sizeOf(t *ir.Type) affine.Range {
	switch {
	case t.Size() >= 0:
		return affine.Point(t.Size())
	case t.Len >= 0:
		return s.sizeOf(t.Elem).Times(t.Len)
	case t.Extent != nil && !ir.HasEffects(t.Extent):
		return affine.BinaryRange(ir.Mul, s.value(t.Extent).values, s.sizeOf(t.Elem))
	}
	return affine.Unbounded
}

// address returns a pointer to place.
func (s *survey) address(place ir.Expr) flow {
	switch place := place.(type) {
	case *ir.Ref:
		if place.Var.Param && place.T.Kind == ir.ArrayKind {
			return s.get(s.object(place.Var).root, affine.Range{})
		}
		return flow{to: []*part{s.object(place.Var).root}}
	case *ir.Index:
		return s.binary(ir.Add, ir.PointerTo(place.T, ir.Private), s.value(place.Base), s.value(place.Index), nil)
	case *ir.Member:
		whole, t := s.address(place.X), place.X.Type()
		field := flow{values: whole.values.Add(affine.Point(t.Fields[place.Field].Offset)), from: whole.from}
		for _, p := range whole.to {
			if p.t == t && p.fields != nil {
				p = p.fields[place.Field]
			}
			field.to = union(field.to, []*part{p})
		}
		return field
	case *ir.Swizzle:
		return s.address(place.X)
	}
	// The result of a call, or the like, is put where it can be pointed to.
	held := newObject("", place.Type(), false).root
	s.put(held, s.value(place), true, affine.Range{})
	return flow{to: []*part{held}}
}

func (s *survey) read(place ir.Expr) flow {
	if swizzle, ok := place.(*ir.Swizzle); ok {
		return s.value(swizzle.X).blurred()
	}
	address := s.address(place)
	if place.Type().Kind == ir.ArrayKind {
		return address
	}
	return s.load(address, place.Type(), s.sizeOf(place.Type()), place)
}

// touch notes an access of size bytes, and returns the bytes that it may cover.
func (s *survey) touch(address flow, size affine.Range, at ir.Node) affine.Range {
	s.mark(flow{from: address.from}, inAddresses, at)
	bytes := address.values.Add(affine.Range{High: size.High})
	tried := slices.ContainsFunc(address.from, func(p *part) bool { _, ok := s.assumed[p]; return ok })
	for _, p := range address.to {
		p.reach = max(p.reach, bytes.High)
		limit := s.bytesOf(p.object)
		s.strays = s.strays || tried && (bytes.Low < 0 || !bytes.Finite() || limit >= 0 && bytes.High > limit)
	}
	return bytes
}

// bytesOf returns the size of an object, or -1.
func (s *survey) bytesOf(o *object) int64 {
	if o.input {
		return max(o.length*o.root.t.Size(), -1)
	}
	for v, own := range s.objects {
		if own == o {
			return v.Type.Size()
		}
	}
	return -1
}

func (s *survey) load(address flow, t *ir.Type, size affine.Range, at ir.Node) flow {
	bytes := s.touch(address, size, at)
	result := anything
	for i, p := range address.to {
		f := s.get(p, bytes)
		if p.t != t && (p.t.Kind != ir.PointerKind || t.Kind != ir.PointerKind) {
			f = f.blurred()
		}
		if result = result.join(f); i == 0 {
			result = f
		}
	}
	return result
}

// first returns what a leaf holds before the program stores to it.
func (s *survey) first(p *part) flow {
	if !p.input {
		return anything
	}
	f := flow{values: p.known, from: []*part{p}}
	if assumed, ok := s.assumed[p]; ok {
		f.values = assumed
	}
	if p.t.Kind == ir.PointerKind && (p.target != nil || !p.given && !p.chased()) {
		return flow{to: []*part{p.pointee().root}}
	}
	return f
}

func (s *survey) get(p *part, bytes affine.Range) flow {
	if p.fields != nil {
		whole := flow{}
		for _, field := range p.fields {
			whole.fields = append(whole.fields, s.get(field, bytes))
		}
		s.tired(len(p.fields))
		return whole
	}
	f, stored := s.now[p]
	if !stored {
		return s.first(p)
	}
	if f.overwritten != nil && (bytes.Within(*f.overwritten) || !bytes.Finite()) {
		f.from = slices.DeleteFunc(slices.Clone(f.from), func(source *part) bool { return source == p })
	}
	f.overwritten = nil
	return f
}

func (s *survey) store(address, f flow, t *ir.Type, size affine.Range, at ir.Node) {
	bytes := s.touch(address, size, at)
	s.incomplete = s.incomplete || address.to == nil
	for _, p := range address.to {
		if p.eachLeaf(func(leaf *part) { leaf.written = true }); p.input {
			s.mark(f, inResults, at)
		}
		if fits := p.t == t || p.t.Kind == ir.PointerKind && t.Kind == ir.PointerKind; fits {
			s.put(p, f, len(address.to) == 1 && !p.many && !p.array, bytes)
		} else {
			s.put(p, f.blurred(), false, bytes)
		}
	}
}

// put replaces what p holds, or else adds to it.
func (s *survey) put(p *part, f flow, replace bool, bytes affine.Range) {
	for i, field := range p.fields {
		s.put(field, f.field(i), replace && (!field.many || bytes == affine.Range{}), bytes)
	}
	if p.fields != nil || s.now == nil {
		return
	}
	if f.fields != nil {
		f = f.blurred()
	}
	if !replace {
		old, stored := s.now[p]
		if !stored {
			old = s.first(p)
		}
		fresh := !slices.Contains(f.from, p)
		if f = f.join(old); fresh && p.input {
			if f.overwritten = &bytes; old.overwritten != nil {
				f.overwritten = new(bytes.Hull(*old.overwritten))
			}
		}
	}
	s.now[p] = f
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
	arguments := make([]flow, len(e.Args))
	for i, arg := range e.Args {
		arguments[i] = s.value(arg)
	}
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
	result.to = nil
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
