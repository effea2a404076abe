package eval

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A place is an object: registers, or memory at base + index*scale + offset.
type place struct {
	t         *ir.Type
	registers value

	base, index, scale reg
	offset             int64
	lanes              []int // of a vector in memory, if not all of them

	node     ir.Expr // what observers are told is accessed; nil tells them nothing
	hint     string
	volatile bool  // whatever its type says
	align    int64 // if less than the type's
}

// quiet returns p for accesses that the source does not spell.
func (p place) quiet() place {
	p.node = nil
	return p
}

// at returns the object of type t at pointer.
func (c *compiler) at(pointer reg, t *ir.Type) place { return place{t: t, base: pointer} }

func (c *compiler) variable(v *ir.Var) place {
	if pointer, ok := c.addresses[v]; ok {
		return c.at(pointer, v.Type)
	}
	if p, ok := c.variables[v]; ok {
		return p
	}
	p := place{t: v.Type}
	if c.escaping[v] || v.Type.Kind == ir.ArrayKind || v.Type.Kind == ir.StructKind {
		p.base = c.local(&Array{Name: v.Name, Var: v, Size: max(v.Type.Size(), 0)})
	} else {
		for range v.Type.Lanes() {
			p.registers = append(p.registers, c.register())
		}
	}
	c.variables[v] = p
	return p
}

// local returns a pointer to an array that lives as long as a call of the current function.
func (c *compiler) local(like *Array) reg {
	pointer := c.register()
	c.locals = append(c.locals, func(w *Warp) { w.allocateLocal(pointer, like) })
	return pointer
}

// scratch returns a pointer to room for an intermediate value of type t.
func (c *compiler) scratch(t *ir.Type) reg {
	return c.local(&Array{Name: "a temporary", Size: t.Size()})
}

func (c *compiler) place(e ir.Expr) place {
	switch e := e.(type) {
	case *ir.Ref:
		p := c.variable(e.Var)
		if e.Var.Space != ir.Private {
			p.node = e
		}
		return p
	case *ir.Index:
		base := c.expr(e.Base)[0]
		return place{t: e.T, base: base, index: c.expr(e.Index)[0], scale: c.sizeOf(e.T), node: e}
	case *ir.Member:
		p := c.place(e.X)
		field := p.t.Fields[e.Field]
		if p.t, p.offset = field.Type, p.offset+field.Offset; field.Align == 1 {
			p.align = 1
		}
		return p.spelt(e)
	case *ir.Swizzle:
		return c.swizzle(c.place(e.X), e).spelt(e)
	}
	v, t := c.expr(e), e.Type()
	if t.Kind == ir.ArrayKind || t.Kind == ir.StructKind {
		return c.at(v[0], t)
	}
	return place{t: t, registers: v}
}

// spelt returns p as the part e of what it was.
func (p place) spelt(e ir.Expr) place {
	if p.node != nil {
		p.node = e
	}
	return p
}

func (c *compiler) swizzle(vector place, e *ir.Swizzle) place {
	p := vector
	p.t, p.registers, p.lanes = e.T, nil, nil
	for _, lane := range e.Lanes {
		switch {
		case vector.registers == nil && lane < len(vector.lanes):
			p.lanes = append(p.lanes, vector.lanes[lane])
		case vector.registers == nil:
			p.lanes = append(p.lanes, lane)
		case lane < len(vector.registers):
			p.registers = append(p.registers, vector.registers[lane])
		default: // the padding of a three-lane vector
			p.registers = append(p.registers, c.register())
		}
	}
	if len(p.lanes) == 1 {
		p.offset, p.lanes = p.offset+int64(p.lanes[0])*e.T.Size(), nil
	}
	return p
}

// address returns a pointer to p.
func (c *compiler) address(p place) reg {
	if p.registers != nil { // a compound literal, or a value bound to a reference
		pointer := c.scratch(p.t)
		c.store(c.at(pointer, p.t), p.registers)
		return pointer
	}
	pointer := p.base
	if p.index != zero {
		pointer = c.compute(instr{op: opIndex, a: pointer, b: p.index, c: p.scale})
	}
	if p.offset != 0 {
		pointer = c.compute(instr{op: opIndex, a: pointer, b: c.integer(p.offset), c: c.integer(1)})
	}
	return pointer
}

func (c *compiler) site(p place, write bool) *Site {
	if p.node == nil || c.unobserved {
		return nil
	}
	site := &Site{
		ID: len(c.sites), Node: p.node, Write: write, Volatile: p.volatile || ir.IsVolatile(p.node),
		Named: ir.Named(p.node) != nil, Hint: p.hint, Align: p.t.Align(),
	}
	if p.align != 0 {
		site.Align = p.align
	}
	c.sites = append(c.sites, site)
	c.ordered = c.ordered || site.Volatile && !write && ir.SpaceOf(p.node) != ir.Local
	return site
}

func (c *compiler) load(p place) value {
	switch {
	case p.registers != nil:
		return p.registers
	case p.t.Kind == ir.VoidKind:
		return nil
	case p.t.Kind == ir.ArrayKind, p.t.Kind == ir.StructKind && p.node == nil:
		return value{c.address(p)}
	case p.t.Kind == ir.StructKind:
		pointer := c.scratch(p.t)
		c.copy(pointer, c.address(p), c.sizeOf(p.t), c.site(p, false), nil)
		return value{pointer}
	}
	v := c.tempValue(p.t)
	c.transfer(opLoad, p, v)
	return v
}

func (c *compiler) store(p place, v value) {
	switch {
	case p.registers != nil:
		if len(v) > 1 {
			v = c.copied(v) // as in v = v.yx
		}
		for i, r := range p.registers {
			c.move(r, v[i])
		}
	case p.t.Kind == ir.ArrayKind, p.t.Kind == ir.StructKind:
		c.copy(c.address(p), v[0], c.sizeOf(p.t), nil, c.site(p, true))
	default:
		c.transfer(opStore, p, v)
	}
}

// assignTo stores v, which is not used again, and returns the stored value. A scalar that has just
// been computed is computed straight into its variable.
func (c *compiler) assignTo(p place, v value) value {
	last := &c.instrs[len(c.instrs)-1]
	isFresh := len(v) == 1 && c.temporary[v[0]] && last.dst == v[0] && last.op <= opLoad && c.lastLabel < len(c.instrs)
	if isFresh && p.registers != nil {
		last.dst = p.registers[0]
	} else {
		c.store(p, v)
	}
	if p.registers != nil {
		return p.registers
	}
	return v
}

// transfer loads or stores a scalar or a vector, as one access.
func (c *compiler) transfer(op opcode, p place, v value) {
	if p.node != nil {
		defer c.visit(p.node)()
	}
	lane := p.t.Lane()
	how := &access{site: c.site(p, op == opStore), offset: p.offset, size: p.t.Size(), write: op == opStore}
	in := instr{op: op, dst: v[0], a: p.base, b: p.index, c: p.scale, wrap: scalar.WrapOf(lane), access: how}
	if p.lanes == nil && how.site != nil && c.kernel {
		how.alignment = how.site.Align - 1
	}
	if p.t.Kind == ir.VectorKind {
		width, offsets := lane.Size(), make([]int64, len(v))
		for i := range v {
			offsets[i] = int64(i) * width
			if p.lanes != nil {
				offsets[i] = int64(p.lanes[i]-slices.Min(p.lanes)) * width
			}
		}
		if p.lanes != nil {
			how.offset, how.size = p.offset+int64(slices.Min(p.lanes))*width, slices.Max(offsets)+width
		}
		in.op, in.dst = opHost, zero
		in.run = func(w *Warp) { w.transferVector(v, offsets, width) }
		if op == opLoad {
			in.outputs = v
		}
	}
	c.emit(in)
}

// copy moves size bytes. Either site may be nil.
func (c *compiler) copy(to, from, size reg, read, write *Site) {
	c.emit(instr{op: opHost, a: to, b: from, c: size, run: func(w *Warp) { w.copyBytes(to, from, size, read, write) }})
}

// fill sets size bytes to the low byte of with.
func (c *compiler) fill(to, with, size reg, write *Site) {
	c.host(nil, func(w *Warp) { w.fillBytes(to, with, size, write) })
}
