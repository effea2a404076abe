package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

// A frame is a function being lowered, with the paths that have jumped and not yet landed.
type frame struct {
	site              *site
	call              *Origin
	breaks, continues []edge
	returns           []edge
	gotos             []jump
}

type jump struct {
	label string
	edge
}

// body lowers the function of a site on the given arguments, and returns its result.
func (l *lowering) body(site *site, args [][]*Value) []*Value {
	caller, origin, depth := l.frame, l.origin, len(l.state.variables)
	l.frame = &frame{site: site}
	if site.caller != nil {
		l.frame.call = origin
	}
	for i, param := range site.function.Params {
		l.define(param, args[i])
	}
	l.block(site.function.Body)
	if len(l.frame.gotos) > 0 {
		l.caveat(site.function.Pos, "a goto into the middle of a statement was not followed")
	}
	result := l.join(append(l.frame.returns, l.leave(l.unknown(site.function.Result)...))...)
	l.leaveScope(depth)
	l.frame, l.origin = caller, origin
	return result
}

// define gives a new variable its first value.
func (l *lowering) define(v *ir.Var, scalars []*Value) {
	o := l.object(v, v, nil)
	if slices.ContainsFunc(scalars, func(x *Value) bool { return !l.isFixed(x) }) {
		o.Changed = true
	}
	o.Copied = isBlockCopy(o.Type, scalars)
	l.initialise(l.whole(o), scalars)
}

// isBlockCopy reports whether clang would copy an array's initial value from a constant. It sets a
// tiny array with one store, and clears a large one that is mostly zero.
func isBlockCopy(t *ir.Type, scalars []*Value) bool {
	const oneStore, alwaysCopied, fewStores = 8, 32, 6
	set := 0
	for _, x := range scalars {
		if x.InBlock() {
			return false
		}
		if x.Const != 0 {
			set++
		}
	}
	return t.Kind == ir.ArrayKind && t.Size() > oneStore && set > 0 && (t.Size() <= alwaysCopied || set > fewStores)
}

// isFixed reports whether x is a constant or a copy of something in constant memory.
func (l *lowering) isFixed(x *Value) bool {
	return !x.InBlock() || x.Op == Load && x.Space == ir.Constant || x.Op == Param && l.root.function.Kernel
}

func (l *lowering) initialiser(decl *ir.Decl) []*Value {
	text, isText := decl.Init.(*ir.String)
	if !isText || decl.Var.Type.Kind != ir.ArrayKind {
		return l.expr(decl.Init)
	}
	padded := text.Value + "\x00"
	return eachLane(len(l.layoutOf(decl.Var.Type)), func(i int) *Value { return l.integer(int64(padded[min(i, len(padded)-1)]), 8) })
}

func (l *lowering) block(b *ir.Block) {
	if b == nil || l.state == nil {
		return
	}
	depth := len(l.state.variables)
	l.statements(b.Stmts)
	l.leaveScope(depth)
}

func (l *lowering) statements(list []ir.Stmt) {
	for i, s := range list {
		label, isLabel := s.(*ir.Label)
		if !isLabel {
			l.statement(s)
			continue
		}
		l.land(label.Name)
		if rest := list[i+1:]; l.state != nil && ir.Contains(ir.NewBlock(rest...), func(back *ir.Goto) bool { return back.Label == label.Name }) {
			l.gotoLoop(label, rest)
			return
		}
	}
}

// land joins the present path with those that jump to label.
func (l *lowering) land(label string) {
	edges := []edge{l.leave()}
	var others []jump
	for _, jump := range l.frame.gotos {
		if jump.label == label {
			edges = append(edges, jump.edge)
		} else {
			others = append(others, jump)
		}
	}
	l.frame.gotos = others
	l.join(edges...)
}

func (l *lowering) at(pos ir.Pos) {
	if pos.Line > 0 && !l.frame.site.function.Library && (pos != l.origin.Pos || l.origin.Caller != l.frame.call) {
		l.origin = &Origin{pos, l.frame.call}
	}
}

func (l *lowering) statement(s ir.Stmt) {
	if l.state == nil {
		return
	}
	l.at(s.Position())
	switch s := s.(type) {
	case *ir.Block:
		l.block(s)
	case *ir.Decl:
		if s.Init != nil && s.Var.Space == ir.Private {
			l.define(s.Var, l.initialiser(s))
		} else {
			l.declareOnly(s)
		}
	case *ir.Do:
		l.expr(s.X)
	case *ir.If:
		l.either(s, l.condition(s.Cond), func() []*Value { l.block(s.Then); return nil }, func() []*Value { l.block(s.Else); return nil })
	case *ir.Loop:
		l.loopStatement(s)
	case *ir.Switch:
		l.switchStatement(s)
	case *ir.Break:
		l.frame.breaks = append(l.frame.breaks, l.leave())
	case *ir.Continue:
		l.frame.continues = append(l.frame.continues, l.leave())
	case *ir.Return:
		result := l.unknown(l.frame.site.function.Result)
		if s.Value != nil {
			result = l.expr(s.Value)
		}
		if body := l.root.function.Body.Stmts; l.frame.site == l.root && body[len(body)-1] != s {
			l.state.block.returns = true
		}
		l.frame.returns = append(l.frame.returns, l.leave(result...))
	case *ir.Goto:
		l.frame.gotos = append(l.frame.gotos, jump{s.Label, l.leave()})
	case *ir.Barrier:
		l.barrier()
	}
}

func (l *lowering) barrier() {
	barrier := l.emit(Value{Op: Barrier})
	if l.clobber(nil, ir.Local, barrier); l.policy.GlobalBarriers {
		l.clobber(nil, ir.Global, barrier)
	}
}

// declareOnly declares a variable that has no initialiser, or is static.
func (l *lowering) declareOnly(decl *ir.Decl) {
	o := l.object(decl.Var, decl.Var, nil)
	o.declaration = decl
}

// switchStatement lowers a switch as a chain of tests, as a GPU must.
func (l *lowering) switchStatement(s *ir.Switch) {
	tag, depth := l.scalar(s.Tag), len(l.state.variables)
	entries := make([]edge, len(s.Cases))
	for i, c := range s.Cases {
		if !c.Default && l.state != nil {
			entries[i].state, l.state = l.branch(s, l.arith(ir.Eq, s.Tag.Type(), tag, l.integer(c.Value, tag.Bits)))
		}
	}
	outer := l.frame.breaks
	l.frame.breaks = nil
	if i := slices.IndexFunc(s.Cases, func(c ir.Case) bool { return c.Default }); i >= 0 {
		entries[i] = l.leave()
	} else {
		l.frame.breaks = append(l.frame.breaks, l.leave())
	}
	for i, c := range s.Cases {
		l.join(l.leave(), entries[i])
		l.statements(c.Body.Stmts)
	}
	l.join(append(l.frame.breaks, l.leave())...)
	l.frame.breaks = outer
	l.leaveScope(depth)
}
