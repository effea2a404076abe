package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// LiveAfter reports whether the value that v holds when the statement at ends may be read.
func LiveAfter(f *ir.Func, at ir.Stmt, v *ir.Var) bool {
	switch {
	case Escapes(f, v):
		return true
	case ir.Contains(f.Body, ir.Is[*ir.Goto]):
		return !onlyCountsElsewhere(f.Body, at, v)
	}
	path := PathTo(f.Body, at)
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
			return !onlyCountsElsewhere(f.Body, at, v)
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

// Escapes reports whether v can be reached other than by its name within f.
func Escapes(f *ir.Func, v *ir.Var) bool {
	return v.Space != ir.Private || v.Volatile || ir.Contains(f.Body, func(address *ir.Address) bool { return ir.Holder(address.X) == v })
}

// onlyCountsElsewhere reports whether v is used only by loops that start by setting it, that no
// jump enters, and that are not around the statement at. Then the paths between them do not matter.
func onlyCountsElsewhere(n ir.Node, at ir.Stmt, v *ir.Var) bool {
	if loop, ok := n.(*ir.Loop); ok && fateOf(loop, v) == overwritten {
		return PathTo(loop.Body, at) == nil && !ir.Contains(loop, ir.Is[*ir.Label])
	}
	return !ir.IsRefTo(n, v) && !slices.ContainsFunc(children(n), func(child ir.Node) bool { return !onlyCountsElsewhere(child, at, v) })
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
	case *ir.Decl:
		if n.Var == v && !ir.Uses(n, v) {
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
func mayJump(n ir.Node) bool { return ir.Jumps(n) != nil }

func children(n ir.Node) []ir.Node {
	var nodes []ir.Node
	ir.EachChild(n, func(child ir.Node) { nodes = append(nodes, child) })
	return nodes
}

// PathTo returns the nodes from root down to target, or nil.
func PathTo(root ir.Node, target ir.Stmt) []ir.Node {
	if root == target {
		return []ir.Node{root}
	}
	if !ir.Is[ir.Expr](root) {
		for _, child := range children(root) {
			if path := PathTo(child, target); path != nil {
				return append([]ir.Node{root}, path...)
			}
		}
	}
	return nil
}

// MayRepeat reports whether one call of f may run the statement at more than once.
func MayRepeat(f *ir.Func, at ir.Stmt) bool {
	path := PathTo(f.Body, at)
	return slices.ContainsFunc(path[:len(path)-1], ir.Is[*ir.Loop]) || ir.Contains(f.Body, ir.Is[*ir.Label])
}
