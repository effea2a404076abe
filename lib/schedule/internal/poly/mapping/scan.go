package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// scan returns the loops and guards that visit the instances of a schedule. Run gets a scope with
// the statement's counters.
func (r *region) scan(order *poly.Schedule, in scope, run func(*poly.Stmt, scope) ir.Stmt) []ir.Stmt {
	deepest := slices.MaxFunc(order.Nests, func(a, b poly.Nest) int { return len(a.Loops) - len(b.Loops) })
	var walk func([]isl.Node, scope) []ir.Stmt
	walk = func(nodes []isl.Node, in scope) (code []ir.Stmt) {
		for _, node := range nodes {
			switch node := node.(type) {
			case isl.For:
				v := in.index(r.Stmt(firstCall(node).Name).Counters[node.Depth].Name)
				inner := in.with(named(isl.CounterPrefix, node.Depth), ir.NewRef(v))
				code = append(code, &ir.Loop{
					Init: []ir.Stmt{ir.Declare(v, in.expr(node.First))}, Cond: inner.expr(node.Cond),
					Post: ir.NewAssign(ir.Add, ir.NewRef(v), ir.NewInt(node.Stride)), Body: ir.NewBlock(walk(node.Body, inner)...),
				})
			case isl.If:
				guard := &ir.If{Cond: in.expr(node.Cond), Then: ir.NewBlock(walk(node.Then, in)...)}
				if node.Else != nil {
					guard.Else = ir.NewBlock(walk(node.Else, in)...)
				}
				code = append(code, guard)
			case isl.Call:
				s, at := r.Stmt(node.Name), in
				for i, name := range s.CounterNames() {
					at = at.with(name, in.expr(node.Args[i]))
				}
				code = append(code, run(s, at))
			}
		}
		return code
	}
	// isl can take minutes to simplify against a context that is not convex.
	return walk(order.ISL().Generate(in.known.Hull(), len(deepest.Loops)), in)
}

func firstCall(node isl.Node) isl.Call {
	switch node := node.(type) {
	case isl.For:
		return firstCall(node.Body[0])
	case isl.If:
		return firstCall(node.Then[0])
	}
	return node.(isl.Call)
}
