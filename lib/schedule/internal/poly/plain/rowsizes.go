package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// A bound such as rows[i].size() is taken to be the same for all rows, and is bound to that of the first.

// The fields of the bundled std::vector and std::span.
const (
	dataField = "__data"
	sizeField = "__size"
)

// SameSize is the assumption that some rows have one size.
type SameSize struct {
	Origin int // the position of the statement in its region
	size   ir.Expr
	first  ir.Expr
	loops  []*ir.Loop // around it, without their bodies
}

// Rows returns the variable that leads to the rows.
func (s SameSize) Rows() *ir.Var { return ir.Root(s.size) }

// Test returns the statement that clears a flag unless the assumption holds. It stops at a clear flag,
// because the rows that it would look at may depend on the assumptions before it.
func (s SameSize) Test(holds ir.Expr) ir.Stmt {
	test, own := ir.Set(holds, ir.NewBinary(ir.Eq, s.size, s.first)), map[*ir.Var]ir.Expr{}
	for _, loop := range slices.Backward(s.loops) {
		c, _ := loop.Counter()
		if runs := ir.NewBinary(ir.And, holds, loop.Cond); ir.Uses(s.size, c.Var) {
			test, own[c.Var] = &ir.Loop{Init: loop.Init, Cond: runs, Post: loop.Post, Body: ir.NewBlock(test)}, ir.NewRef(twin(c.Var, ir.Pos{}))
		} else {
			test, own[c.Var] = &ir.If{Cond: runs, Then: ir.NewBlock(test)}, SpelledOut(c.First)
		}
	}
	return ir.Substitute(own).OnStmt(test)
}

func isField(e ir.Expr, name string) bool {
	member, ok := e.(*ir.Member)
	return ok && member.X.Type().Fields[member.Field].Name == name
}

// rowSize returns the binding for a size that is sure to be read, and changes only with the counters. It may be nil.
func (b *binder) rowSize(size ir.Expr) ir.Expr {
	if !isField(size, sizeField) || slices.ContainsFunc(b.targets, func(target ir.Expr) bool { return isField(target, sizeField) || target.Type().Kind == ir.StructKind }) {
		return nil
	}
	firsts := map[*ir.Var]ir.Expr{}
	for _, loop := range b.loops { // the source reads the size of the first row if the loops span a box
		c, ok := plainCounter(loop)
		if !ok || !b.isInvariant(c.First) || !b.isInvariant(replace(c.Var, c.First).OnExpr(loop.Cond)) {
			return nil
		}
		firsts[c.Var] = SpelledOut(c.First)
	}
	first := ir.Substitute(firsts).OnExpr(size)
	if usesAny(first, b.changed) || !isRepeatable(first) || ir.Contains(size, func(element *ir.Index) bool { return element.T.IsNumber() }) {
		return nil
	}
	b.hopeful = false
	first = b.expr(first, use{sure: true, index: true})
	if b.hopeful = true; b.Binding(ir.VarOf(first)) == nil {
		return nil
	}
	b.Hopeful = true
	if !slices.ContainsFunc(b.SameSizes, func(known SameSize) bool { return ir.Equal(known.size, size) && slices.Equal(known.loops, b.loops) }) {
		b.SameSizes = append(b.SameSizes, SameSize{b.origin, size, first, slices.Clone(b.loops)})
	}
	return first
}
