package eval

import "loopbook/internal/ir"

func (c *compiler) stmt(s ir.Stmt) {
	defer c.visit(s)()
	c.tempsUsed, c.assigning = 0, nil
	switch s := s.(type) {
	case *ir.Block:
		outer := c.unobserved
		c.unobserved = outer || s.Apart != nil
		for _, inner := range s.Stmts {
			c.stmt(inner)
		}
		c.unobserved = outer
	case *ir.Decl:
		c.declare(s)
	case *ir.Do:
		c.effect(s.X)
	case *ir.If:
		c.ifStmt(s)
	case *ir.Loop:
		c.loop(s)
	case *ir.Switch:
		c.switchStmt(s)
	case *ir.Break:
		c.jump(opJump, zero, c.breakTo)
	case *ir.Continue:
		c.jump(opJump, zero, c.continueTo)
	case *ir.Return:
		c.returnStmt(s)
	case *ir.Label:
		c.mark(c.label(s.Name))
	case *ir.Goto:
		c.jump(opJump, zero, c.label(s.Label))
	case *ir.Barrier:
		c.emit(instr{op: opBarrier})
	}
}

// effect evaluates e and drops its value.
func (c *compiler) effect(e ir.Expr) {
	c.unused = e
	c.expr(e)
}

func (c *compiler) label(name string) *label {
	if c.labels[name] == nil {
		c.labels[name] = &label{}
	}
	return c.labels[name]
}

// branch jumps to the label if cond's truth is when.
func (c *compiler) branch(cond ir.Expr, when bool, to *label) {
	if e, ok := cond.(*ir.Binary); ok && (e.Op == ir.And || e.Op == ir.Or) {
		if decides := e.Op == ir.Or; decides == when {
			c.branch(e.X, when, to)
			c.branch(e.Y, when, to)
		} else {
			past := &label{}
			c.branch(e.X, decides, past)
			c.branch(e.Y, when, to)
			c.mark(past)
		}
		return
	}
	op, x := opJumpUnless, c.expr(cond)[0]
	if when {
		op = opJumpIf
	}
	if cond.Type().IsFloat() {
		x = c.convert(x, cond.Type(), ir.Bool)
	}
	c.jump(op, x, to)
}

func (c *compiler) ifStmt(s *ir.If) {
	otherwise, end := &label{}, &label{}
	c.branch(s.Cond, false, otherwise)
	c.stmt(s.Then)
	if s.Else != nil {
		c.jump(opJump, zero, end)
	}
	c.mark(otherwise)
	if s.Else != nil {
		c.stmt(s.Else)
	}
	c.mark(end)
}

// loop puts the test after the body, so that an iteration takes one jump.
func (c *compiler) loop(s *ir.Loop) {
	for _, init := range s.Init {
		c.stmt(init)
	}
	outerBreak, outerContinue := c.breakTo, c.continueTo
	top, test := &label{}, &label{}
	c.breakTo, c.continueTo = &label{}, &label{}
	c.announce(s, EnterLoop)
	if !s.BodyFirst {
		c.jump(opJump, zero, test)
	}
	c.mark(top)
	c.announce(s, NextIteration)
	c.stmt(s.Body)
	c.mark(c.continueTo)
	if c.tempsUsed = 0; s.Post != nil {
		c.effect(s.Post)
	}
	c.mark(test)
	if s.Cond != nil {
		// One jump back, so that lanes start each iteration together.
		if e, ok := s.Cond.(*ir.Binary); ok && e.Op == ir.Or {
			c.branch(s.Cond, false, c.breakTo)
			c.jump(opJump, zero, top)
		} else {
			c.branch(s.Cond, true, top)
		}
	} else {
		c.jump(opJump, zero, top)
	}
	c.mark(c.breakTo)
	c.announce(s, LeaveLoop)
	c.breakTo, c.continueTo = outerBreak, outerContinue
}

func (c *compiler) announce(loop *ir.Loop, event LoopEvent) {
	if loop.Parallel && !c.kernel {
		c.host(nil, func(w *Warp) {
			if w.options.Parallel != nil {
				w.options.Parallel(loop, event)
			}
		})
	}
}

func (c *compiler) switchStmt(s *ir.Switch) {
	outerBreak := c.breakTo
	c.breakTo = &label{}
	tag, fallback := c.expr(s.Tag)[0], c.breakTo
	labels := make([]label, len(s.Cases))
	matches := c.temp()
	for i, branch := range s.Cases {
		if branch.Default {
			fallback = &labels[i]
			continue
		}
		c.emit(instr{op: opEq, dst: matches, a: tag, b: c.integer(s.Tag.Type().Wrap(branch.Value))})
		c.jump(opJumpIf, matches, &labels[i])
	}
	c.jump(opJump, zero, fallback)
	for i, branch := range s.Cases {
		c.mark(&labels[i])
		c.stmt(branch.Body)
	}
	c.mark(c.breakTo)
	c.breakTo = outerBreak
}

func (c *compiler) returnStmt(s *ir.Return) {
	if s.Value != nil {
		if v, t := c.expr(s.Value), s.Value.Type(); t.Kind == ir.StructKind {
			c.store(c.at(c.result, t), v)
		} else {
			for i, r := range c.passed(len(v)) {
				c.move(r, v[i])
			}
		}
	}
	c.jump(opJump, zero, c.end)
}

func (c *compiler) declare(decl *ir.Decl) {
	v := decl.Var
	if v.Space != ir.Private {
		c.declareStatic(decl)
		return
	}
	c.captureExtents(v.Type)
	target := c.variable(v).quiet()
	if v.Type.Size() < 0 {
		size := c.sizeOf(v.Type)
		c.host(value{target.base}, func(w *Warp) { w.resizeLocal(target.base, v, size) })
	}
	if decl.Init == nil && c.settings.Garbage != 0 {
		c.spoil(target)
	} else if decl.Init != nil || target.registers != nil {
		c.assigning = v
		c.initialise(target, decl.Init)
	}
}

// declareStatic makes room for a variable that outlives its function, or that a block shares.
func (c *compiler) declareStatic(decl *ir.Decl) {
	v := decl.Var
	if _, done := c.addresses[v]; done {
		return
	}
	array := &Array{Name: v.Name, Var: v, Space: v.Space, Size: v.Type.Size()}
	if v.Space == ir.Private {
		array.Space = ir.Global
	}
	c.addresses[v] = c.addStatic(array, nil)
	if decl.Init != nil && v.Space != ir.Local {
		c.setups = append(c.setups, decl)
	}
}

func (c *compiler) addStatic(array *Array, data []byte) (pointer reg) {
	array.ID = len(c.statics)
	c.statics = append(c.statics, static{array, data})
	return c.constant(pointerTo(array.ID))
}

// captureExtents evaluates the run-time extents in t, which later assignments do not change.
func (c *compiler) captureExtents(t *ir.Type) {
	for ; t.IsIndexable(); t = t.Elem {
		if t.Extent == nil {
			continue
		}
		if _, ok := c.extents[t.Extent]; !ok {
			c.extents[t.Extent] = c.register()
		}
		c.move(c.extents[t.Extent], c.expr(t.Extent)[0])
	}
}

// sizeOf returns the size of t in bytes.
func (c *compiler) sizeOf(t *ir.Type) reg {
	if size := t.Size(); size >= 0 {
		return c.integer(size)
	}
	length, captured := c.extents[t.Extent]
	switch {
	case t.Len >= 0:
		length = c.integer(t.Len)
	case t.Extent == nil:
		return c.refuse(ir.Int64, "the array has no size")[0]
	case !captured:
		length = c.expr(t.Extent)[0]
	}
	return c.compute(instr{op: opIndex, b: length, c: c.sizeOf(t.Elem)})
}

// initialise stores init in target, where nil stands for zero.
func (c *compiler) initialise(target place, init ir.Expr) {
	target = target.quiet()
	switch t := target.t; {
	case t.Kind == ir.ArrayKind, t.Kind == ir.StructKind:
		pointer, size := c.address(target), c.sizeOf(t)
		if _, composed := init.(*ir.Compose); composed || t.Kind == ir.ArrayKind {
			c.fill(pointer, zero, size, nil)
		}
		c.initialiseParts(c.at(pointer, t), init)
	case init == nil:
		c.store(target, make(value, t.Lanes()))
	default:
		c.assignTo(target, c.expr(init))
	}
}

// initialiseParts stores init in a target that is zero already.
func (c *compiler) initialiseParts(target place, init ir.Expr) {
	t := target.t
	if init == nil {
		return
	}
	if text, ok := init.(*ir.String); ok && t.Kind == ir.ArrayKind {
		size := c.integer(min(t.Size(), int64(len(text.Value))))
		c.copy(c.address(target), c.expr(text)[0], size, nil, nil)
		return
	}
	compose, ok := init.(*ir.Compose)
	if !ok || t.Kind == ir.VectorKind {
		c.store(target, c.expr(init))
		return
	}
	for i, part := range compose.Parts {
		inner, temps := target, c.tempsUsed
		if t.Kind == ir.ArrayKind {
			inner.t, inner.offset = t.Elem, target.offset+int64(i)*t.Elem.Size()
		} else {
			inner.t, inner.offset = t.Fields[i].Type, target.offset+t.Fields[i].Offset
		}
		c.initialiseParts(inner, part)
		c.tempsUsed = temps
	}
}
