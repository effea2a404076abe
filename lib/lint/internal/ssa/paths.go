package ssa

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

func (l *lowering) newBlock(preds ...*Block) *Block {
	dominator := preds[0]
	for _, pred := range preds[1:] {
		dominator = commonDominator(dominator, pred)
	}
	block := &Block{ID: len(l.blocks), Preds: preds, Loop: l.loop}
	block.dominatedBy(dominator)
	block.certain = len(preds) > 1 && dominator.certain && dominator.Loop == l.loop
	l.blocks = append(l.blocks, block)
	return block
}

// branch ends the present block on cond. It returns the state on each side, or nil for a side that
// is never taken.
func (l *lowering) branch(source ir.Node, cond *Value) (taken, notTaken *state) {
	from := l.state
	l.state = nil
	switch {
	case cond.Op == Undef || cond.isConst(0):
		return nil, from
	case cond.Op == Const:
		return from, nil
	}
	branch := l.place(Value{Op: Branch, Source: source}, from.block, cond)
	if l.frame.site.function.Library {
		branch.Source = nil
	}
	l.spend(len(from.variables) / 8)
	taken, notTaken = from.fork(), from
	taken.block, notTaken.block = l.newBlock(from.block), l.newBlock(from.block)
	taken.block.Branch, taken.block.Taken, notTaken.block.Branch = branch, true, branch
	return taken, notTaken
}

// either lowers a choice between two things, and returns its result. Where both are short and harmless
// it computes both and selects, as a compiler does to save the branch.
func (l *lowering) either(source ir.Node, cond *Value, then, otherwise func() []*Value) []*Value {
	from, values, blocks := l.state.block, len(l.values), len(l.blocks)
	taken, notTaken := l.branch(source, cond)
	edges := []edge{l.along(taken, then), l.along(notTaken, otherwise)}
	if edges[0].state == nil || edges[1].state == nil || len(l.blocks) != blocks+2 || !l.isCheap(l.values[values+1:], from) {
		return l.join(edges...)
	}
	l.blocks, l.values[values].Op = l.blocks[:blocks], Extract // the branch is now dead code
	for _, v := range l.values[values:] {
		if v.Block.ID >= blocks {
			v.Block = from
		}
	}
	return l.merge(edges, from, func(inputs []*Value, variable *ir.Var) *Value {
		chosen := l.choose(cond, inputs[0], inputs[1])
		if chosen.InBlock() && chosen.Var == nil {
			chosen.Var = variable
		}
		return chosen
	})
}

// isCheap reports whether the values that lie past block are worth computing when they are not needed.
func (l *lowering) isCheap(values []*Value, block *Block) bool {
	size := 0
	for _, v := range values {
		if v.Block.ID <= block.ID {
			continue
		}
		if !v.IsPure() || v.Op == Arith && (v.Arith == ir.Div || v.Arith == ir.Rem) {
			return false
		}
		size += l.policy.Size(v)
	}
	return size <= l.policy.Speculate
}

// along lowers something on the path that starts at from, if there is one.
func (l *lowering) along(from *state, lower func() []*Value) edge {
	if l.state = from; from == nil {
		return edge{}
	}
	return l.leave(lower()...)
}

// An edge is a path that waits to be joined with others, with the value that it brings, if any.
type edge struct {
	state  *state
	result []*Value
}

// leave ends the present path.
func (l *lowering) leave(result ...*Value) edge {
	out := edge{l.state, result}
	l.state = nil
	return out
}

// join continues where the edges meet, and returns their merged result.
func (l *lowering) join(edges ...edge) []*Value {
	edges = slices.DeleteFunc(edges, func(e edge) bool { return e.state == nil })
	switch {
	case len(edges) == 0:
		l.state = nil
		return nil
	case len(edges) == 1 && edges[0].state.block.Loop == l.loop:
		l.state = edges[0].state
		return edges[0].result
	}
	preds := lists.Map(edges, func(e edge) *Block { return e.state.block })
	return l.merge(edges, l.newBlock(preds...), l.phi)
}

// A combiner makes one value of those that a variable has on several paths.
type combiner func(inputs []*Value, variable *ir.Var) *Value

// merge continues in block, with the variables that all the edges have.
func (l *lowering) merge(edges []edge, block *Block, combine combiner) []*Value {
	l.spend(len(edges) * len(edges[0].state.variables) / 8)
	l.state = &state{block: block, owner: new(byte), variables: make([]*contents, 0, len(edges[0].state.variables))}
	lists := make([][]*Value, len(edges))
variables:
	for slot, first := range edges[0].state.variables {
		differs := false
		for i, e := range edges {
			if slot >= len(e.state.variables) || e.state.variables[slot].object != first.object {
				break variables
			}
			lists[i], differs = e.state.variables[slot].cells, differs || e.state.variables[slot] != first
		}
		if differs {
			first = &contents{first.object, l.mergeCells(lists, first.object.variable(), combine), l.state.owner}
		}
		l.state.variables = append(l.state.variables, first)
	}
	for i, e := range edges {
		lists[i] = e.result
	}
	return l.mergeCells(lists, nil, combine)
}

func (o *Object) variable() *ir.Var {
	if o == nil {
		return nil
	}
	return o.Var
}

func (l *lowering) mergeCells(lists [][]*Value, variable *ir.Var, combine combiner) []*Value {
	l.spend(len(lists) * len(lists[0]) / 4)
	merged := slices.Clone(lists[0])
	inputs := make([]*Value, len(lists))
	for cell := range merged {
		for i, list := range lists {
			inputs[i] = list[cell]
		}
		if slices.ContainsFunc(inputs, func(v *Value) bool { return v != merged[cell] }) {
			merged[cell] = combine(inputs, variable)
		}
	}
	return merged
}

func (l *lowering) phi(inputs []*Value, variable *ir.Var) *Value {
	phi := Value{Op: Phi, Var: variable, Object: l.commonTarget(inputs)}
	for _, input := range inputs {
		phi.Bits = max(phi.Bits, input.Bits)
	}
	return l.emit(phi, inputs...)
}

// commonTarget returns the object that all the pointers point into. Private variables among
// pointers that disagree can no longer be told apart, and so escape.
func (l *lowering) commonTarget(pointers []*Value) *Object {
	var target *Object
	agreed := true
	for _, pointer := range pointers {
		switch {
		case pointer.Bits == 0 || pointer.Op == Undef || pointer.Op == Const:
		case target == nil && agreed:
			target, agreed = pointer.Object, pointer.Object != nil
		case pointer.Object != target:
			agreed = false
		}
	}
	if agreed {
		return target
	}
	for _, pointer := range pointers {
		l.escape(pointer)
	}
	return nil
}
