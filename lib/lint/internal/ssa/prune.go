package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

// prune returns the instructions that something visible depends on.
func prune(values []*Value) []*Value {
	removeTrivialPhis(values)
	m := marker{live: make([]bool, len(values)), read: map[*Object]bool{}, unread: map[*Object][]*Value{}}
	for _, v := range values {
		switch {
		case v.Op == Store && !v.Volatile && (v.Target.IsPrivate() || v.Target.isLocalVariable()):
			m.unread[v.Target] = append(m.unread[v.Target], v)
		case v.Op >= Store || v.Volatile:
			m.mark(v)
		}
	}
	for len(m.pending) > 0 {
		v := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		m.markOperands(v)
	}
	return slices.DeleteFunc(values, func(v *Value) bool { return !m.live[v.ID] })
}

func (o *Object) isLocalVariable() bool { return o != nil && o.Space == ir.Local && !o.Var.Param }

// A marker finds the live instructions. A store to a variable is live only if the variable is read.
type marker struct {
	live    []bool
	pending []*Value
	read    map[*Object]bool
	unread  map[*Object][]*Value
}

func (m *marker) mark(v *Value) {
	if v.InBlock() && !m.live[v.ID] {
		m.live[v.ID], m.pending = true, append(m.pending, v)
	}
}

func (m *marker) markOperands(v *Value) {
	for _, operand := range v.Operands() {
		m.mark(operand)
		if v.Op == Call || v.Op == Effect || v.Op == Select || v.Op == Phi && v.Object == nil || v.IsPure() && v.Object == nil && v.Bits > 1 && operand.Object.isLocalVariable() {
			m.markRead(operand.Object)
		}
	}
	if v.Op != Store {
		m.markRead(v.Target)
	} else {
		m.markRead(v.Args[2].Object)
	}
}

func (m *marker) markRead(o *Object) {
	if o != nil && !m.read[o] {
		m.read[o] = true
		for _, store := range m.unread[o] {
			m.mark(store)
		}
	}
}

// Operands returns the arguments that are data, and not the state of memory.
func (v *Value) Operands() []*Value {
	if v.Op == Load || v.Op == Store {
		return v.Args[1:]
	}
	return v.Args
}

// removeTrivialPhis replaces each phi that has only one input besides itself by that input.
func removeTrivialPhis(values []*Value) {
	phis := slices.DeleteFunc(slices.Clone(values), func(v *Value) bool { return v.Op != Phi })
	for before := -1; before != len(phis); {
		before = len(phis)
		phis = slices.DeleteFunc(phis, func(phi *Value) bool {
			phi.replacement = soleInput(phi)
			return phi.replacement != nil
		})
	}
	for _, v := range values {
		for i, arg := range v.Args {
			v.Args[i] = arg.resolved()
		}
	}
}

func soleInput(phi *Value) (sole *Value) {
	for _, arg := range phi.Args {
		if arg = arg.resolved(); arg == phi || arg == sole {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = arg
	}
	return sole
}

func (v *Value) resolved() *Value {
	for v.replacement != nil {
		v = v.replacement
	}
	return v
}
