package hot

import (
	"go/token"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A block is a basic block while its function is being compiled.
type block struct {
	actions         []action
	last            action // a jump, whose targets are not yet known
	then, otherwise *block
	inverted        bool // last tests the opposite of the branch's condition
}

func (c *compiler) newBlock() *block {
	c.all = append(c.all, &block{last: action{kind: leave}})
	return c.all[len(c.all)-1]
}

// link ends each block with its jump, and returns the first action of the function.
func (c *compiler) link() *action {
	for _, b := range c.all {
		if to := b.otherwise; b.last.kind == jump && len(to.actions) == 0 { // do the test of a loop at its end
			site := b.last.site
			b.last, b.then, b.otherwise = to.last, to.then, to.otherwise
			b.last.site = site
		}
	}
	for _, b := range c.all {
		b.actions = append(b.actions, b.last)
	}
	for _, b := range c.all {
		if last := &b.actions[len(b.actions)-1]; last.kind != leave {
			last.then, last.otherwise = &b.then.actions[0], &b.otherwise.actions[0]
		}
	}
	return &c.all[0].actions[0]
}

func (c *compiler) jumpTo(from, to *ssa.BasicBlock) {
	c.moveToPhis(from, to)
	c.block.last, c.block.then, c.block.otherwise = action{kind: jump, site: c.site(false)}, c.blocks[to], c.blocks[to]
}

// jumpOn makes a comparison the last action of its block. Less and equal do the work of all six, for integers.
func (c *compiler) jumpOn(e expression, kind reflect.Kind, holds test) {
	last := action{kind: lessKind(kind), x: e.x, y: e.y, test: holds}
	if last.kind != jumpIfTest {
		switch e.op {
		case token.EQL, token.NEQ:
			last.kind = jumpIfEqual
		case token.GTR, token.LEQ:
			last.x, last.y = last.y, last.x
		}
		c.block.inverted = e.op == token.GEQ || e.op == token.LEQ || e.op == token.NEQ
	}
	c.block.last = last
}

func (c *compiler) branch(branch *ssa.If) {
	b := c.block
	if b.last.kind == leave { // else the comparison has made itself the jump
		condition := c.slot(branch.Cond)
		b.last = action{kind: jumpIfTest, test: func(f *frame) bool { return *at[bool](f, condition) }}
	}
	b.last.site = c.site(false)
	edge := func(to *ssa.BasicBlock) *block {
		c.block = c.newBlock()
		if c.jumpTo(branch.Block(), to); len(c.block.actions) == 0 {
			return c.blocks[to]
		}
		return c.block
	}
	if b.then, b.otherwise = edge(branch.Block().Succs[0]), edge(branch.Block().Succs[1]); b.inverted {
		b.then, b.otherwise = b.otherwise, b.then
	}
}

// moveToPhis assigns to the φ-nodes of a block, all at once.
func (c *compiler) moveToPhis(from, to *ssa.BasicBlock) {
	var targets []slot
	var moves []action
	for _, instruction := range to.Instrs {
		phi, ok := instruction.(*ssa.Phi)
		if !ok {
			break
		}
		target, source := c.variable(phi), c.slot(phi.Edges[slices.Index(to.Preds, from)])
		if source == target.slot {
			continue
		}
		if slices.Contains(targets, source) {
			saved := c.add(target.typ)
			c.act(move(target.typ, saved, source))
			source = saved
		}
		targets, moves = append(targets, target.slot), append(moves, move(target.typ, target.slot, source))
	}
	c.block.actions = append(c.block.actions, moves...)
}
