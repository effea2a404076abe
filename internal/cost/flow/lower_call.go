package flow

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/lists"
	"loopbook/internal/scalar"
)

func (l *lowerer) call(e *ir.Call) []*Node {
	b := e.Builtin()
	if b.Is(builtin.Assert, builtin.Advice) {
		return l.zeros(e.T)
	}
	arguments := lists.Map(e.Args, l.value)
	switch {
	case e.Launches():
		launch := l.effect(Node{Op: Launch, T: ir.Int32, Args: slices.Concat(arguments...), Kernel: e.Func})
		l.roots, l.region.effects = append(l.roots, launch), append(l.region.effects, launch)
		return nil
	case e.Func != nil:
		return l.inline(e.Func, arguments)
	case b == nil:
		l.Unknown = lists.AppendNew(l.Unknown, e.Name)
		l.loaded = nil
	case b.Is(builtin.Heap) && e.T.Kind == ir.PointerKind:
		return []*Node{l.allocate(e).base}
	case b.Is(builtin.Offload):
		return l.offload(e, arguments)
	case b.Is(builtin.Exit):
		l.set(l.jump, l.flag(returning))
		return nil
	case b.Is(builtin.Barrier, builtin.Group):
		l.fence(Node{Op: Barrier, T: ir.Int32})
	case b.Is(builtin.Fence) || b.Does("sync_warp"):
		l.fence(Node{Op: Barrier, T: ir.Int32, Builtin: b})
		return nil
	case b.Is(builtin.Load, builtin.Store, builtin.Atomic, builtin.Memory) || b.Does("load_matrix", "copy_async"):
		return l.memoryCall(e, b, arguments)
	case b.Is(builtin.Pure):
		return l.pureCall(e, b, arguments)
	case b.Does("lane"):
		thread := l.query(ir.LocalID, 0)
		thread = l.binary(ir.Add, thread, l.binary(ir.Mul, l.query(ir.LocalID, 1), l.flag(int64(l.target.Block[0]))))
		return l.converted([]*Node{l.pure(Node{Op: Alias, T: ir.Int32, Args: []*Node{l.binary(ir.Rem, thread, l.flag(int64(max(l.target.Warp, 1))))}})}, e.T)
	}
	if b.Is(builtin.Barrier) {
		return nil
	}
	if b != nil && b.Masked {
		arguments = arguments[1:]
	}
	n := l.effect(Node{Op: Call, T: scalarOf(e.T.Lane()), Args: slices.Concat(arguments...), Builtin: b})
	if b.Does("mma") {
		n.Bits = tensorWork(e)
	}
	if !b.Is(builtin.Warp, builtin.Thread) && (!b.Is(builtin.Image) || e.T.Kind == ir.VoidKind) {
		l.roots = append(l.roots, n)
	}
	return l.results(e.T, n)
}

// offload lowers a host's use of a GPU. Transfers are not timed, but they bring data along.
func (l *lowerer) offload(e *ir.Call, arguments [][]*Node) []*Node {
	send := func(device, host *Array) {
		if device != nil && host != nil {
			device.data, device.given = host.data, host.given
		}
	}
	switch e.Name {
	case ir.DeviceFits:
		return l.converted([]*Node{l.flag(1)}, e.T)
	case ir.DeviceAlloc, ir.DeviceBorrow:
		device := l.allocate(e)
		send(device, arguments[0][0].Array)
		return []*Node{device.base}
	case ir.DeviceUpload:
		send(arguments[0][0].Array, arguments[1][0].Array)
	case ir.DeviceUse:
		choice := l.effect(Node{Op: Launch, T: ir.Int32, Args: arguments[0]})
		l.region.effects = append(l.region.effects, choice)
	}
	return l.zeros(e.T)
}

func (l *lowerer) allocate(e *ir.Call) *Array {
	return l.newArray(Array{Name: e.Name, Var: &ir.Var{Name: e.Name, Type: e.T, Param: true}, Space: ir.Global, Size: -1, Distinct: true})
}

// tensorWork returns the multiply-adds of an mma, counted as if its operands had 16 bits.
func tensorWork(e *ir.Call) uint64 {
	const wordsOfA, halvesInWord, warp = 1, 2, 32
	columns, _ := ir.ConstInt(ir.Unconverted(e.Args[4]))
	return uint64(e.Args[wordsOfA].Type().Size() / 4 * halvesInWord * warp * max(columns, 1))
}

// results returns the scalars of a t that one node gives.
func (l *lowerer) results(t *ir.Type, n *Node) (value []*Node) {
	for i, leaf := range leavesOf(nil, t, 0) {
		if i == 0 {
			value = append(value, n)
		} else {
			value = append(value, l.add(Node{Op: Part, T: scalarOf(leaf.t), Args: []*Node{n}}))
		}
	}
	return value
}

func (l *lowerer) pureCall(e *ir.Call, b *builtin.Func, arguments [][]*Node) []*Node {
	t := scalarOf(e.T.Lane())
	switch {
	case b.Does("convert"):
		return l.converted(arguments[0], e.T)
	case b.Does("shared_address", "shared_pointer", "expect"):
		return arguments[0]
	case b.Does("reinterpret") && len(arguments[0]) == e.T.Lanes():
		return lanewise(func(x ...*Node) *Node { return l.retyped(x[0], t) }, arguments[0])
	case b.Cost == builtin.Free || len(arguments) == 0:
		return l.results(e.T, l.pure(Node{Op: Part, T: t, Args: slices.Concat(arguments...)}))
	case b.Does("dot", "length", "distance"):
		sum := l.constant(t, 0)
		for _, product := range lanewise(func(x ...*Node) *Node { return l.binary(ir.Mul, x[0], x[len(x)-1]) }, arguments...) {
			sum = l.binary(ir.Add, sum, product)
		}
		if !b.Does("dot") {
			sum = l.pure(Node{Op: Call, T: t, Args: []*Node{sum}, Builtin: builtin.Named("sqrt")})
		}
		return []*Node{sum}
	}
	value := lanewise(func(x ...*Node) *Node {
		switch op := ir.OperatorOf(b.Op); {
		case op != ir.NoOp && len(x) == 2 && (l.target.Warp > 0 || !t.IsFloat()):
			return l.binary(op, l.cast(x[0], t), l.cast(x[1], t))
		case b.Does("mad24"):
			return l.binary(ir.Add, l.binary(ir.Mul, x[0], x[1]), x[2])
		case b.Does("clamp") && len(x) == 3:
			return l.binary(ir.Min, l.binary(ir.Max, x[0], l.cast(x[1], x[0].T)), l.cast(x[2], x[0].T))
		case b.Does("pow") && x[1].Op == Const && scalar.Value(x[1].T, x[1].Bits) == 2:
			return l.binary(ir.Mul, x[0], x[0])
		}
		return l.pure(Node{Op: Call, T: t, Args: x, Builtin: b})
	}, arguments...)
	return value[:min(len(value), e.T.Lanes())]
}

func (l *lowerer) memoryCall(e *ir.Call, b *builtin.Func, arguments [][]*Node) []*Node {
	at := max(b.Pointer(), 0)
	p := place{address: arguments[at][0], t: e.T, source: e, bypass: slices.Contains([]builtin.Cache{builtin.Bypass, builtin.Uncached, builtin.NonTemporal}, b.Cache)}
	elem := e.Args[at].Type().Elem
	if b.Does("vstore", "vstorea") {
		p.t = e.Args[0].Type()
	}
	if b.Does("vload", "vloada", "vstore", "vstorea") {
		lanes := p.t.Lanes()
		p.t, p.align = &ir.Type{Kind: ir.VectorKind, Elem: elem, Len: int64(lanes), Tight: true}, elem.Size()
		p.address = l.offset(p.address, arguments[at-1][0], p.t)
	}
	switch {
	case b.Does("load_matrix"): // the rows are spread over the lanes, and each bank is read once for each matrix
		p.t = ir.VectorOf(ir.Uint32, 4)
		return l.results(e.T, l.add(Node{Op: Part, T: ir.Uint32, Args: l.read(p)}))
	case b.Is(builtin.Load):
		return l.converted(l.read(p), e.T)
	case b.Does("vstore", "vstorea"):
		l.write(p, l.converted(arguments[0], p.t))
	case b.Is(builtin.Store):
		p.t = elem
		l.write(p, arguments[1-at])
	case b.Is(builtin.Atomic):
		p.t = elem
		n := Node{Op: Atomic, T: scalarOf(elem.Lane()), Args: slices.Concat([]*Node{p.address}, slices.Concat(arguments[1:]...)), Builtin: b}
		if _, inRegisters := l.cellAt(p.address, 0); inRegisters {
			return l.read(p)
		}
		return l.converted(l.results(e.T, l.update(l.access(p, leaf{t: elem}), n)), e.T)
	case b.Does("memcpy", "memmove", "memset", "copy_async"):
		l.copyBytes(e, arguments, b.Does("memset"))
		return l.converted(arguments[0], e.T)
	default:
		n := l.add(Node{Op: Call, T: scalarOf(e.Args[0].Type().Lane()), Args: slices.Concat(arguments...), Builtin: b})
		for i, arg := range e.Args {
			if b.Writes(i) && arg.Type().Kind == ir.PointerKind && arg.Type().Elem.Lane().IsNumber() {
				l.write(place{address: arguments[i][0], t: arg.Type().Elem, source: e}, l.converted([]*Node{n}, arg.Type().Elem))
			}
		}
		return l.converted([]*Node{n}, e.T)
	}
	return nil
}

// copyBytes lowers memcpy and its kin as a loop over words, or as one access if the size is small and constant.
func (l *lowerer) copyBytes(e *ir.Call, arguments [][]*Node, fills bool) {
	const word, small = 4, 64
	to, from, size := arguments[0][0], arguments[1][0], l.cast(arguments[2][0], ir.Int64)
	move := func(offset *Node, t *ir.Type, align int64) {
		value := l.zeros(t)
		if !fills {
			value = l.read(place{address: l.binary(ir.Add, from, offset), t: t, source: e, align: align})
		}
		l.write(place{address: l.binary(ir.Add, to, offset), t: t, source: e, align: align}, value)
	}
	if bytes, ok := size.Int(); ok && bytes >= 0 && bytes <= small {
		t := ir.ArrayOf(ir.Uint8, ir.NewInt(bytes))
		if bytes%word == 0 {
			t = ir.ArrayOf(ir.Uint32, ir.NewInt(bytes/word))
		}
		move(l.integer(0), t, bytes&-bytes)
		return
	}
	r := l.open(Loop, l.binary(ir.Gt, size, l.integer(0)))
	r.Source, l.loaded = &ir.Loop{Pos: l.pos, Marks: ir.Marks{Vectorize: true}}, nil
	offset := l.effect(Node{Op: Phi, T: ir.Int64, Args: []*Node{l.integer(0)}})
	move(offset, ir.Uint32, word)
	offset.Args = append(offset.Args, l.binary(ir.Add, offset, l.integer(word)))
	r.Phis, r.Tests = []*Node{offset}, []*Node{l.binary(ir.Lt, offset.Args[1], size)}
	l.region, l.loaded = r.Parent, nil
}
