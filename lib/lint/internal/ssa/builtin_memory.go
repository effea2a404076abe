package ssa

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// memoryBuiltin lowers a builtin that reads or writes through its pointers.
func (l *lowering) memoryBuiltin(c builtinCall, b *builtin.Func) []*Value {
	pointer := b.Pointer()
	switch {
	case b.Does("load"):
		at := l.target(c, pointer)
		at.invariant = b.Cache == builtin.ReadOnly
		return l.read(at)
	case b.Does("store"):
		l.write(l.target(c, pointer), c.args[1-pointer])
	case b.Is(builtin.Load):
		at := l.vectorAt(c, c.T.Lanes())
		return l.convertLanes(l.read(at), at.t, c.T)
	case b.Is(builtin.Store):
		at := l.vectorAt(c, len(c.args[0]))
		l.write(at, l.convertLanes(c.args[0], c.Args[0].Type(), at.t))
	case b.Is(builtin.Atomic) && l.policy.Unrolling != nil: // a circuit loads, and stores something new
		at := l.target(c, pointer)
		old := l.read(at)
		l.write(at, l.pure(operation{name: b.Op}, ir.Int32, old[0].Bits, append(c.operands()[1:], old[0])...).lanes())
		return old
	case b.Is(builtin.Atomic):
		at := l.target(c, pointer)
		access := l.access(Effect, at, leaf{offset: at.offset, t: at.t})
		access.Name, access.Effect, access.Bits = b.Op, b.Effect, 0
		atomic := l.emit(access, c.operands()...)
		l.clobber(access.Target, access.Space, atomic)
		return l.results(atomic, c.T)
	case b.Does("memcpy", "memset") && c.args[2][0].Op == Const:
		l.fillBytes(c, c.args[2][0].Const)
		return c.args[0]
	case b.Does("copy_async"):
		l.clobber(nil, ir.Local, l.emit(c.does.as(Effect), l.target(c, 0).base, l.target(c, 1).base))
	case c.operandType(0).IsFloat():
		return l.twoResults(c)
	default:
		return l.anyEffect(c)
	}
	return l.unknown(c.T)
}

// target returns what argument i points to.
func (l *lowering) target(c builtinCall, i int) location {
	kind := c.Args[i].Type()
	at := l.pointedTo(c.args[i][0], kind, kind.Elem)
	at.source = c.Call
	return at
}

// vectorAt returns the vector that a vload or vstore names by its last two arguments.
func (l *lowering) vectorAt(c builtinCall, lanes int) location {
	last := len(c.args) - 1
	at := l.target(c, last)
	if lanes > 1 {
		at.t = &ir.Type{Kind: ir.VectorKind, Elem: at.t, Len: int64(lanes), Tight: true}
	}
	return l.advance(at, c.args[last-1][0], c.operandType(last-1))
}

// twoResults lowers a math function that returns more through its pointers, as sincos does.
func (l *lowering) twoResults(c builtinCall) []*Value {
	t := c.operandType(0)
	first := eachLane(len(c.args[0]), func(i int) *Value { return l.pure(c.does, t, l.bitsOf(t), c.args[0][i]) })
	for i, arg := range c.Args {
		if arg.Type().IsIndexable() {
			at := l.target(c, i)
			l.write(at, eachLane(len(first), func(lane int) *Value {
				return l.pure(operation{name: "second result"}, t, l.bitsOf(at.t.Lane()), first[lane], l.integer(int64(i), 32))
			}))
		}
	}
	return first
}

// fillBytes lowers a memcpy or a memset of a constant size.
func (l *lowering) fillBytes(c builtinCall, size int64) {
	unit := ir.Uint32
	for size%unit.Size() != 0 {
		unit = ir.IntType(unit.Bits/2, true)
	}
	block := ir.ArrayOf(unit, ir.NewInt(size/unit.Size()))
	if c.does.name == "memcpy" {
		l.write(l.target(c, 0).part(0, block), l.read(l.target(c, 1).part(0, block)))
		return
	}
	word := l.pack(slices.Repeat(l.resize(c.args[1][0], 8, false).lanes(), int(unit.Size()))...)
	l.write(l.target(c, 0).part(0, block), slices.Repeat(word.lanes(), len(l.layoutOf(block))))
}
