package poly

import (
	"slices"

	"loopbook/internal/ir"
)

// liveAfter reports whether the value that v holds when the statement at ends may be read.
func liveAfter(f *ir.Func, at ir.Stmt, v *ir.Var) bool {
	if escapes(f, v) || ir.Contains(f.Body, is[*ir.Goto]) {
		return true
	}
	path := pathTo(f.Body, at)
	jumped := false // a break or continue may have skipped an assignment
	for i := len(path) - 2; i >= 0; i-- {
		var next []ir.Node
		switch parent := path[i].(type) {
		case *ir.Block:
			for _, s := range parent.Stmts[slices.Index(parent.Stmts, path[i+1].(ir.Stmt))+1:] {
				next = append(next, s)
			}
		case *ir.Loop:
			again := ir.Loop{Cond: parent.Cond, Post: parent.Post, Body: parent.Body}
			if parent.Post != nil && ir.Uses(parent.Post, v) || fateOf(&again, v) == read {
				return true
			}
		case *ir.Switch:
			return true
		}
		switch fateOfAll(next, v) {
		case read:
			return true
		case overwritten:
			if !jumped {
				return false
			}
		}
		jumped = jumped || slices.ContainsFunc(next, mayJump)
	}
	return false
}

// escapes reports whether v can be reached other than by its name within f.
func escapes(f *ir.Func, v *ir.Var) bool {
	return v.Space != ir.Private || v.Volatile || ir.Contains(f.Body, func(n ir.Node) bool {
		address, ok := n.(*ir.Address)
		return ok && ir.Root(address.X) == v
	})
}

// fate is what first happens to a variable's value in a piece of code.
type fate int

const (
	untouched   fate = iota // or overwritten on some paths only
	read                    // on some path
	overwritten             // on every path
)

func fateOf(n ir.Node, v *ir.Var) fate {
	switch n := n.(type) {
	case *ir.Assign:
		if n.Op == ir.NoOp && ir.IsRefTo(n.Target, v) && !ir.Uses(n.Value, v) {
			return overwritten
		}
	case *ir.Do:
		return fateOf(n.X, v)
	case *ir.Block:
		return fateOfAll(children(n), v)
	case *ir.Loop:
		start := fateOf(ir.NewBlock(n.Init...), v)
		if start != untouched {
			return start
		}
		return readByAny(children(n), v)
	case *ir.If:
		return readByAny(children(n), v)
	}
	if ir.Uses(n, v) {
		return read
	}
	return untouched
}

// fateOfAll is the fate in nodes that run one after another.
func fateOfAll(nodes []ir.Node, v *ir.Var) fate {
	for i, n := range nodes {
		switch first := fateOf(n, v); {
		case first == overwritten && slices.ContainsFunc(nodes[:i], mayJump):
			return untouched
		case first != untouched:
			return first
		}
	}
	return untouched
}

func readByAny(nodes []ir.Node, v *ir.Var) fate {
	if slices.ContainsFunc(nodes, func(n ir.Node) bool { return fateOf(n, v) == read }) {
		return read
	}
	return untouched
}

// mayJump reports whether n holds a break or continue that leaves n.
func mayJump(n ir.Node) bool { return firstJump(n, false) != nil }

func firstJump(n ir.Node, inSwitch bool) ir.Node {
	switch n.(type) {
	case *ir.Loop:
		return nil
	case *ir.Continue:
		return n
	case *ir.Break:
		if !inSwitch {
			return n
		}
	case *ir.Switch:
		inSwitch = true
	}
	for _, child := range children(n) {
		if jump := firstJump(child, inSwitch); jump != nil {
			return jump
		}
	}
	return nil
}

func children(n ir.Node) []ir.Node {
	var nodes []ir.Node
	ir.EachChild(n, func(child ir.Node) { nodes = append(nodes, child) })
	return nodes
}

// pathTo returns the nodes from root down to target, or nil.
func pathTo(root ir.Node, target ir.Stmt) []ir.Node {
	if root == target {
		return []ir.Node{root}
	}
	if !is[ir.Expr](root) {
		for _, child := range children(root) {
			if path := pathTo(child, target); path != nil {
				return append([]ir.Node{root}, path...)
			}
		}
	}
	return nil
}

func is[T any](n ir.Node) bool {
	_, ok := n.(T)
	return ok
}

// localizeCounters returns block with each loop declaring its own counter, where the counter's
// final value is never read. This frees loops that share an `int i` from one another.
func localizeCounters(f *ir.Func, block *ir.Block) *ir.Block {
	var dead []bool // for each loop, in the order in which a Rewriter meets them
	var survey func(n ir.Node)
	survey = func(n ir.Node) {
		ir.EachChild(n, survey)
		if loop, ok := n.(*ir.Loop); ok {
			c, counted := loop.Counter()
			dead = append(dead, counted && !c.Declared && !ir.Uses(c.First, c.Var) && !liveAfter(f, loop, c.Var))
		}
	}
	survey(block)
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		loop, ok := s.(*ir.Loop)
		if !ok {
			return s
		}
		localize := dead[0]
		if dead = dead[1:]; !localize {
			return s
		}
		c, _ := loop.Counter()
		own := &ir.Var{Pos: loop.Pos, Name: c.Var.Name, Type: c.Var.Type}
		loop = ir.Substitute(map[*ir.Var]ir.Expr{c.Var: ir.NewRef(own)}).OnStmt(loop).(*ir.Loop)
		loop.Init = []ir.Stmt{ir.Declare(own, c.First)}
		return loop
	}}.OnBlock(block)
}
