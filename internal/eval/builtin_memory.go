package eval

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
)

func memoryBuiltins() builtinTable {
	return builtinTable{
		"load": func(c *compiler, call builtinCall) value {
			return c.load(c.hinted(call))
		},
		"store": func(c *compiler, call builtinCall) value {
			c.store(c.hinted(call), call.args[1-call.entry.Pointer()])
			return nil
		},
		"vload": vectorAccess, "vloada": vectorAccess, "vstore": vectorAccess, "vstorea": vectorAccess,

		"prefetch": nothing, "sleep": nothing, "commit_copies": commitCopies, "await_copies": awaitCopies,
		"fence": func(c *compiler, _ builtinCall) value {
			c.host(nil, func(w *Warp) { w.fences++ })
			return nil
		},
		"copy_async": copyAsync, "async_work_group_copy": groupCopy, "wait_group_events": barrier,
		"shared_address": sharedAddress, "shared_pointer": sharedPointer, "is_shared": isShared,

		"atomic_add": commuting(ir.Add), "atomic_sub": commuting(ir.Sub), "atomic_min": commuting(ir.Min), "atomic_max": commuting(ir.Max),
		"atomic_and": commuting(ir.BitAnd), "atomic_or": commuting(ir.BitOr), "atomic_xor": commuting(ir.BitXor),

		"atomic_inc":      atomicBuiltin(true, func(old, _, _ uint64) uint64 { return old + 1 }),
		"atomic_dec":      atomicBuiltin(true, func(old, _, _ uint64) uint64 { return old - 1 }),
		"atomic_inc_wrap": atomicBuiltin(false, func(old, limit, _ uint64) uint64 { return (old + 1) * scalar.Bool(old < limit) }),
		"atomic_dec_wrap": atomicBuiltin(false, func(old, limit, _ uint64) uint64 { return min(old-1, limit) }),
		"atomic_xchg":     atomicBuiltin(false, func(_, x, _ uint64) uint64 { return x }),
		"atomic_cmpxchg": atomicBuiltin(false, func(old, expected, x uint64) uint64 {
			if old == expected {
				return x
			}
			return old
		}),
	}
}

// through returns what a builtin's pointer argument points to.
func (c *compiler) through(call builtinCall, arg int) place {
	t := ir.Void // of a null pointer that is spelt 0
	if call.typeOf(arg).Kind == ir.PointerKind {
		t = call.typeOf(arg).Elem
	}
	return place{t: t, base: call.args[arg][0], node: call.Call}
}

func (c *compiler) hinted(call builtinCall) place {
	p := c.through(call, call.entry.Pointer())
	p.hint, p.volatile = call.Name, call.entry.Cache == builtin.Uncached
	return p
}

// vectorAccess compiles vloadN(offset, p), vstoreN(value, offset, p) and their forms for halves.
func vectorAccess(c *compiler, call builtinCall) value {
	last, t, store := len(call.args)-1, call.T, call.entry.Effect == builtin.Store
	if store {
		t = call.typeOf(0)
	}
	p := c.through(call, last)
	if !p.t.IsNumber() {
		return c.refuse(call.T, "%s takes a pointer to scalars", call.Name)
	}
	if p.align = p.t.Size(); t.Kind == ir.VectorKind {
		p.t = &ir.Type{Kind: ir.VectorKind, Elem: p.t, Len: t.Len, Tight: !call.entry.Does("vloada", "vstorea")}
	}
	p.index, p.scale = call.args[last-1][0], c.sizeOf(p.t)
	if store {
		c.store(p, c.rounded(call.args[0], t, p.t, call.entry))
		return nil
	}
	return c.cast(c.load(p), p.t, t)
}

// copyAsync copies at once, which is one of the times at which the device may. See async.go for the others.
func copyAsync(c *compiler, call builtinCall) value {
	to, from, zeros := c.through(call, 0), c.through(call, 1), call.args[3][0]
	if size, ok := ir.ConstInt(call.Args[2]); ok {
		to.align, from.align = size, size
	}
	copied := c.arithmetic(ir.Sub, ir.Uint64, call.args[2][0], zeros)
	write := c.site(to, true)
	if write != nil {
		write.asynchronous = true
	}
	c.copy(to.base, from.base, copied, c.site(from, false), write)
	if zeros != zero {
		c.fill(c.arithmetic(ir.Add, ir.Uint64, to.base, copied), zero, zeros, write)
	}
	return nil
}

// groupCopy deals the elements out to the threads of the block.
func groupCopy(c *compiler, call builtinCall) value {
	if !c.kernel {
		return c.refuse(call.T, "%s can only be run in a kernel", call.Name)
	}
	i, threads := c.temp(), c.integer(1)
	c.move(i, builtins["get_local_linear_id"](c, call)[0])
	for dim := range 3 {
		threads = c.arithmetic(ir.Mul, ir.Int64, threads, c.query(ir.LocalSize, dim))
	}
	to, from := c.through(call, 0), c.through(call, 1)
	to.index, from.index, to.scale, from.scale = i, i, c.sizeOf(to.t), c.sizeOf(from.t)
	if strided := &to; len(call.args) == 5 {
		if call.typeOf(0).Space == ir.Local {
			strided = &from
		}
		strided.scale = c.arithmetic(ir.Mul, ir.Int64, strided.scale, call.args[3][0])
	}
	top, test := &label{}, &label{}
	c.jump(opJump, zero, test)
	c.mark(top)
	c.store(to, c.load(from))
	c.move(i, c.arithmetic(ir.Add, ir.Int64, i, threads))
	c.mark(test)
	c.jump(opJumpIf, c.arithmetic(ir.Lt, ir.Int64, i, call.args[2][0]), top)
	return value{zero}
}

// sharedAddress returns how far into the block's shared memory a pointer points.
func sharedAddress(c *compiler, call builtinCall) value {
	return c.eachThread(func(w *Warp, lane int) uint64 {
		pointer := w.lanes(call.args[0][0])[lane]
		array := w.regionOf(lane, pointer).array
		if array.Space != ir.Local {
			panic(w.laneErrorf(lane, "%s is not in shared memory", array.Name))
		}
		return uint64(array.Base + offsetOf(pointer))
	}, call.args[0]...)
}

func isShared(c *compiler, call builtinCall) value {
	return c.eachThread(func(w *Warp, lane int) uint64 {
		pointer := w.lanes(call.args[0][0])[lane]
		return scalar.Bool(pointer != 0 && w.regionOf(lane, pointer).array.Space == ir.Local)
	})
}

func sharedPointer(c *compiler, call builtinCall) value {
	return c.eachThread(func(w *Warp, lane int) uint64 {
		address := int64(w.lanes(call.args[0][0])[lane])
		var nearest *Array
		for i := range w.statics {
			if r := &w.statics[i]; r.size > 0 && r.array.Space == ir.Local && r.array.Base <= address && (nearest == nil || r.array.Base > nearest.Base) {
				nearest = r.array
			}
		}
		if nearest == nil {
			panic(w.laneErrorf(lane, "the address %d is not in shared memory", address))
		}
		return pointerTo(nearest.ID) + uint64(address-nearest.Base)
	}, call.args[0]...)
}

func commuting(op ir.Op) implementation {
	return func(c *compiler, call builtinCall) value {
		return atomicBuiltin(call.T.IsInteger(), scalar.Combiner(op, call.T.Lane()))(c, call)
	}
}

// atomicBuiltin replaces each lane of a number or a vector by update of it and the other arguments,
// and returns the old value.
func atomicBuiltin(commutes bool, update scalar.Operator) implementation {
	return func(c *compiler, call builtinCall) value {
		if !call.T.Lane().IsNumber() {
			return c.refuse(call.T, "%s takes a pointer to a number", call.Name)
		}
		p := c.through(call, 0)
		site := c.site(p, true)
		if site != nil {
			site.Atomic = true
		}
		operands := [2]value{{zero}, {zero}}
		copy(operands[:], call.args[1:])
		if root := ir.Root(call.Args[0]); !commutes || !call.unused {
			inShared := call.typeOf(0).Space == ir.Local || root != nil && root.Space == ir.Local
			c.ordered = c.ordered || !inShared
		}
		how := &access{site: site, size: call.T.Size(), write: true, alignment: call.T.Align() - 1}
		old, inputs := c.tempValue(call.T), slices.Concat(operands[:]...)
		c.emit(instr{op: opHost, a: p.base, access: how, wrap: scalar.WrapOf(call.T.Lane()), outputs: old, run: func(w *Warp) {
			w.atomic(update, operands, inputs, call.T.Lane().Size())
		}})
		return old
	}
}

func (w *Warp) atomic(update scalar.Operator, operands [2]value, inputs value, width int64) {
	in, request := w.current(), w.request()
	for rest := w.active; rest != 0; rest &^= request.Lanes {
		r := w.locate(in, rest, request)
		if r.array.Space == ir.Global {
			w.atomics.Lock()
		}
		for i, output := range in.outputs {
			results, x, y := w.lanes(output), w.lanes(operands[0].lane(i)), w.lanes(operands[1].lane(i))
			for lane := range request.Lanes.Lanes() {
				offset := request.Offsets[lane] + int64(i)*width
				old := in.wrap.Apply(r.loadWord(lane, offset, width))
				r.storeWord(lane, offset, width, update(old, x[lane], y[lane]))
				results[lane] = old
			}
		}
		if r.array.Space == ir.Global {
			w.atomics.Unlock()
		}
		w.report(in.access.site, r, request, inputs, in.outputs)
	}
}
