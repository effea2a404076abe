package codegen

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// maxVersionedStmts bounds the statements in a tile that is written twice, to keep compile times short.
const maxVersionedStmts = 8

// noteTile records which open loop steps over the tiles that the loop at depth runs within.
func (g *generator) noteTile(it *item, depth int) {
	for outer := depth - 1; outer >= 0; outer-- {
		if tile, open := g.counters[outer]; open && it.loops[outer].Tile && it.loops[outer].Cuts == it.loops[depth].Name {
			g.tileOf[g.counters[depth].v] = tile.v
			return
		}
	}
}

// isInnermostTile reports whether the loop at depth holds the points of one tile, in code that is
// small and not unrolled.
func isInnermostTile(items []*item, depth int) bool {
	return items[0].loops[depth].Tile && len(items) <= maxVersionedStmts && !slices.ContainsFunc(items, func(it *item) bool {
		for _, loop := range it.loops[depth+1:] {
			if loop.Tile || loop.Unrolled > 0 || loop.Joined || loop.Partial > 0 {
				return true
			}
		}
		return it.unrolled
	})
}

// separateFullTile returns the body of a tile in two versions: one with plain bounds for a tile
// that lies wholly inside the iteration space, and the given one for a tile at its edge.
func (g *generator) separateFullTile(body []ir.Stmt) []ir.Stmt {
	partial := blockOf(body)
	f := &fullTile{g: g, ranges: map[*ir.Var][2]ir.Expr{}, inside: declaredIn(partial)}
	full := f.block(partial)
	if len(f.conditions) == 0 {
		return body
	}
	test := joined(ir.And, f.conditions...)
	if _, constant := ir.ConstInt(test); constant {
		return body
	}
	return []ir.Stmt{&ir.If{Cond: test, Then: full, Else: partial}}
}

// fullTile drops the bounds that are not a tile's own, and collects the conditions for doing so.
type fullTile struct {
	g          *generator
	inside     map[*ir.Var]bool       // the variables declared in the tile
	ranges     map[*ir.Var][2]ir.Expr // the least and greatest value of a counter in a full tile
	conditions []ir.Expr
}

func (f *fullTile) block(b *ir.Block) *ir.Block {
	if b == nil {
		return nil
	}
	full := ir.NewBlock(slices.Clone(b.Stmts)...)
	for i, s := range full.Stmts {
		switch s := s.(type) {
		case *ir.Block:
			full.Stmts[i] = f.block(s)
		case *ir.If:
			full.Stmts[i] = &ir.If{Pos: s.Pos, Cond: s.Cond, Then: f.block(s.Then), Else: f.block(s.Else)}
		case *ir.Loop:
			full.Stmts[i] = f.loop(s)
		}
	}
	return full
}

func (f *fullTile) loop(l *ir.Loop) *ir.Loop {
	full := *l
	if c, ok := l.Counter(); ok && c.Last != nil && f.g.tileOf[c.Var] != nil {
		towardsFirst, towardsLast := ir.Max, ir.Min
		if c.Stride < 0 {
			towardsFirst, towardsLast = ir.Min, ir.Max
		}
		first, last := f.ownBound(c.First, towardsFirst, c.Var), f.ownBound(c.Last, towardsLast, c.Var)
		counted := ir.Count(c.Var, first, last, c.Stride)
		full.Init, full.Cond = counted.Init, counted.Cond
		if f.ranges[c.Var] = [2]ir.Expr{first, last}; c.Stride < 0 {
			f.ranges[c.Var] = [2]ir.Expr{last, first}
		}
	}
	full.Body = f.block(l.Body)
	return &full
}

// ownBound returns the operand of a min or max that comes from the counter's tile, on the condition
// that it wins. If that cannot be told from outside the tile, it returns the whole bound.
func (f *fullTile) ownBound(bound ir.Expr, op ir.Op, counter *ir.Var) ir.Expr {
	operands := flatten(bound, op)
	own := slices.IndexFunc(operands, func(e ir.Expr) bool { return ir.Uses(e, f.g.tileOf[counter]) && !f.varies(e) })
	if own < 0 {
		return bound
	}
	var conditions []ir.Expr
	for i, other := range operands {
		if i == own {
			continue
		}
		worst, ok := f.extreme(other, op == ir.Max)
		if !ok {
			return bound
		}
		conditions = append(conditions, wins(operands[own], op, worst))
	}
	for _, condition := range conditions {
		if !slices.ContainsFunc(f.conditions, func(known ir.Expr) bool { return ir.Equal(known, condition) || implies(known, condition) }) {
			f.conditions = append(slices.DeleteFunc(f.conditions, func(known ir.Expr) bool { return implies(condition, known) }), condition)
		}
	}
	return operands[own]
}

// wins returns the test that x is the min or the max of x and y.
func wins(x ir.Expr, op ir.Op, y ir.Expr) ir.Expr {
	switch {
	case op == ir.Max:
		return ir.NewBinary(ir.Ge, x, y)
	case affine.SumOf(y).Constant == -1:
		return ir.NewBinary(ir.Le, ir.Plus(x, 1), ir.Plus(y, 1))
	default:
		return ir.NewBinary(ir.Le, x, y)
	}
}

func flatten(e ir.Expr, op ir.Op) []ir.Expr {
	if pair, ok := e.(*ir.Binary); ok && pair.Op == op {
		return append(flatten(pair.X, op), flatten(pair.Y, op)...)
	}
	return []ir.Expr{e}
}

func (f *fullTile) varies(e ir.Expr) bool { return usesAny(e, f.inside) }

// extreme returns the greatest or the least value of e in a full tile.
func (f *fullTile) extreme(e ir.Expr, greatest bool) (ir.Expr, bool) {
	values := map[*ir.Var]ir.Expr{}
	for _, term := range affine.SumOf(e).Terms {
		atom := term.Atom.Expr
		if !f.varies(atom) {
			continue
		}
		ref, ok := atom.(*ir.Ref)
		if !ok {
			return nil, false
		}
		ends, known := f.ranges[ref.Var]
		if !known {
			return nil, false
		}
		if values[ref.Var] = ends[0]; greatest == (term.Factor > 0) {
			values[ref.Var] = ends[1]
		}
	}
	e = tidy(ir.Substitute(values).OnExpr(e))
	return e, !f.varies(e)
}
