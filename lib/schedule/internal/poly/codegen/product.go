package codegen

import (
	"fmt"
	"maps"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// isl generates the loops over a product's tiles, and this file what runs in each:
//
//	for (ip over the rows) for (jp over the lanes) {
//	  block = C[ip...][jp...];
//	  for (step over the depth) for (lane in one vector)
//	    block[r][lane + ...] += A_panel[step][r] * B_panel[step][lane + ...];    // written out
//	  C[ip...][jp...] = block;
//	}
//
// The panels are copies of the operands, in the order of their use and padded with zeros, so this one
// kernel also serves the edges. Its innermost loop is one vector long: gcc and clang both turn that
// into single instructions and keep the block in registers, with no extension of C. The block is
// loaded before the depth runs, so each sum keeps its order.

// product is a nest that runs in register blocks.
type product struct {
	*generator
	*poly.Product
	nest         placed
	outer        int
	counters     map[string]poly.Aff
	rows, lanes  *side
	depth        []interval // of each loop over the depth, in a tile
	lanesOfRow   interval
	isTriangular bool // the lanes differ from row to row
}

// interval is the values of a loop, in terms of the coordinates of some loops outside it.
type interval struct{ least, greatest isl.Expr }

// intervalOf returns the values that the loop at depth takes while those at the depths from stand still.
func (p *product) intervalOf(from []int, depth int) interval {
	coordinates := poly.Coordinates(from...)
	here := p.scop.ISL.Set(fmt.Sprintf("%s -> { %[1]s }", poly.Tuple("", coordinates)))
	least, greatest := here.Apply(p.schedule.Reach(p.nest.Nest, from, depth)).Extremes(0, p.known)
	return interval{least, greatest}
}

// ends returns the first value of an interval, and the one after its last.
func (p *product) ends(values interval, at instance) (first, end ir.Expr) {
	return p.bound(values.least, at), successor(p.bound(values.greatest, at))
}

func successor(e ir.Expr) ir.Expr {
	if extreme, ok := e.(*ir.Binary); ok && extreme.Op == ir.Min {
		return ir.NewBinary(ir.Min, successor(extreme.X), successor(extreme.Y))
	}
	return tidy(ir.Plus(e, 1))
}

func mentions(e isl.Expr, name string) bool {
	return e.Name == name || slices.ContainsFunc(e.Args, func(arg isl.Expr) bool { return mentions(arg, name) })
}

// addProduct adds the items that pack a product's operands, and the one that runs a tile.
func (g *generator) addProduct(nest placed, index int) error {
	parts, err := g.schedule.Product(nest.Nest)
	if err != nil {
		return g.scop.Errorf(nest.Stmt.Body.Position(), "%s no longer fits its register block: %v", nest.Stmt.Name, err)
	}
	p := &product{generator: g, Product: parts, nest: nest, outer: nest.Outer()}
	p.counters, _ = g.schedule.Counters(nest.Nest, p.outer)
	tile := poly.Depths(0, p.outer)
	for depth := p.outer + 2; depth < len(nest.Loops); depth++ {
		p.depth = append(p.depth, p.intervalOf(tile, depth))
	}
	p.lanesOfRow = p.intervalOf(append(tile, p.outer+1), p.outer)
	row := loopCoordinate(p.outer + 1)
	p.isTriangular = mentions(p.lanesOfRow.least, row) || mentions(p.lanesOfRow.greatest, row)
	p.lanes, p.rows = p.newSide(index, p.outer, nest.Block.Lanes, parts.OfLane), p.newSide(index, p.outer+1, nest.Block.Rows, parts.OfRow)

	sides, shared := []*side{p.lanes, p.rows}, nest.Shared
	slices.SortStableFunc(sides, func(a, b *side) int { return a.level - b.level })
	for _, s := range sides {
		g.addItem(p.tileItem(s.level, shared, slices.Concat(s.buffers, s.sources()), s.pack))
		shared = s.level
	}
	g.addItem(p.tileItem(p.outer, shared, slices.Concat(p.lanes.buffers, p.rows.buffers, buffersOf(nest)), p.run))
	return nil
}

// tileItem returns an item that runs once in each iteration of the nest's outer depth loops.
func (p *product) tileItem(depth, shared int, buffers []*buffer, body func(instance) []ir.Stmt) *item {
	it := &item{
		coordinates: poly.Fresh("loop", depth), domain: p.schedule.Locate(p.nest.Nest, poly.Depths(0, depth)...).Range().Coalesce(),
		loops: slices.Clone(p.nest.Loops[:depth]), shared: shared, buffers: buffers, unrolled: true,
		emit: func(at instance, _ *ir.Var) code { return code{body: list(ir.NewBlock(body(at)...))} },
	}
	for i := range it.loops {
		it.loops[i].Value = poly.Name(loopCoordinate(i))
	}
	return it
}

// within returns an instance with the value of one more loop.
func (at instance) within(depth int, value ir.Expr) instance {
	inner := instance{loopCoordinate(depth): value}
	for name, value := range at {
		inner[name] = value
	}
	return inner
}

// value returns a part of the statement where the loops have the given values.
func (p *product) value(e ir.Expr, at instance) ir.Expr {
	whole := instance{}
	for name, value := range at {
		whole[name] = value
	}
	for _, c := range p.nest.Stmt.Counters {
		if p.nest.Stmt.DependsOn(e, c) {
			whole[c.Name] = p.aff(p.counters[c.Name], at)
		}
	}
	nest := p.nest
	nest.private = maps.Clone(nest.private)
	maps.DeleteFunc(nest.private, func(array *poly.Array, _ *buffer) bool { return !ir.Uses(e, array.Var) })
	return p.place(nest, e, whole)
}

// span is the first value of a loop and the one after its last.
type span struct{ first, end ir.Expr }

// box declares the ends of the loops over the depth, and the number of their points.
func (p *product) box(stmts *[]ir.Stmt, loops []interval, at instance) (spans []span, steps ir.Expr) {
	for i, values := range loops {
		first, end := p.ends(values, at)
		if name := p.nest.Loops[p.outer+2+i].Name; len(loops) > 1 {
			first, end = p.named(stmts, name+"_first", first), p.named(stmts, name+"_end", end)
		}
		spans, steps = append(spans, span{first, end}), joined(ir.Mul, steps, minus(end, first))
	}
	return spans, p.named(stmts, "steps", steps)
}

// run returns the loops over the blocks of a tile.
func (p *product) run(at instance) (stmts []ir.Stmt) {
	ends := func(s *side) (first, end ir.Expr) {
		first, _ = p.ends(s.packed, at)
		_, end = p.ends(s.inTile, at)
		return p.named(&stmts, s.name+"_first", first), p.named(&stmts, s.name+"_end", end)
	}
	firstLane, endLane := ends(p.lanes)
	firstRow, endRow := ends(p.rows)
	_, steps := p.box(&stmts, p.depth, at)
	var sameLanes *span
	if !p.isTriangular {
		first, _ := p.ends(p.lanes.inTile, at)
		if sameLanes = (&span{firstLane, endLane}); p.lanes.level < p.outer {
			sameLanes.first = p.named(&stmts, p.lanes.name+"_least", first)
		}
	}
	blocks := p.upTo(p.rows.name, firstRow, endRow, p.rows.width, func(row ir.Expr) []ir.Stmt {
		return list(p.upTo(p.lanes.name, firstLane, endLane, p.lanes.width, func(lane ir.Expr) []ir.Stmt {
			c := &cells{product: p, at: at, row: row, endRow: endRow, lane: lane, sameLanes: sameLanes}
			c.block = &ir.Var{Name: nameOf(p.Assign.Target) + "_block", Align: cacheLine}
			c.block.Type = ir.ArrayOf(p.computed(p.Assign.T), number(p.rows.width), number(p.lanes.width))
			var panels []ir.Stmt
			ofRow, ofLane := p.rows.panels(&panels, minus(row, firstRow), steps), p.lanes.panels(&panels, minus(lane, firstLane), steps)
			return c.around(append(panels, p.kernel(c.block, ofRow, ofLane, steps)))
		}))
	})
	if p.spread(blocks) {
		if addClause(blocks, "collapse(2)"); p.isTriangular {
			addClause(blocks, "schedule(dynamic, 16)")
		}
	}
	return append(stmts, blocks)
}

// spread puts a loop on threads if the one over the lanes is marked so, and reports whether it did.
func (p *product) spread(loop *ir.Loop) bool {
	about := p.nest.Loops[p.outer]
	if about.Parallel && !p.inParallel {
		p.startThreads(loop, about.Threads)
	}
	return loop.Parallel
}

// computed returns the type in which a block holds numbers of type t.
func (p *product) computed(t *ir.Type) *ir.Type {
	if p.Assign.T.IsInteger() && t.IsInteger() {
		return ir.IntType(ir.Promoted(p.Assign.T).Bits, true)
	}
	return t
}

// kernel returns the loop over the depth.
func (p *product) kernel(block *ir.Var, ofRow, ofLane []ir.Expr, steps ir.Expr) ir.Stmt {
	vector := p.nest.Block.Vector
	return p.upTo("step", number(0), steps, 1, func(step ir.Expr) []ir.Stmt {
		lanes := p.upTo("lane", number(0), number(vector), 1, func(lane ir.Expr) (stmts []ir.Stmt) {
			for row := range p.rows.width {
				for start := int64(0); start < p.lanes.width; start += vector {
					cell := ir.At(ir.NewRef(block), number(row), ir.Plus(lane, start))
					value := p.combined(p.Assign.Value, func(e ir.Expr) ir.Expr {
						same := func(operand ir.Expr) bool { return ir.Equal(operand, e) }
						if i := slices.IndexFunc(p.OfRow, same); i >= 0 {
							return ir.At(ofRow[i], step, number(row))
						} else if i := slices.IndexFunc(p.OfLane, same); i >= 0 {
							return ir.At(ofLane[i], step, ir.Plus(lane, start))
						} else if same(p.Assign.Target) {
							return cell
						}
						return nil
					})
					stmts = append(stmts, &ir.Do{Pos: p.Assign.Pos, X: ir.NewAssign(p.Assign.Op, cell, value)})
				}
			}
			return stmts
		})
		lanes.Unroll = 1 // or gcc writes it out before it would vectorise it
		return list(lanes)
	})
}

// combined returns e with the parts for which leaf has a value replaced, from the top down.
func (p *product) combined(e ir.Expr, leaf func(ir.Expr) ir.Expr) ir.Expr {
	if value := leaf(e); value != nil {
		return ir.Placed(value, e.Position())
	}
	if pair, ok := e.(*ir.Binary); ok && p.Assign.T.IsInteger() && pair.T.IsInteger() && pair.X.Type().IsInteger() {
		if replaced := ir.Contains(pair, func(n ir.Node) bool { return leaf(n.(ir.Expr)) != nil }); replaced {
			return ir.NewBinary(pair.Op, p.combined(pair.X, leaf), p.combined(pair.Y, leaf))
		}
	}
	return ir.Rewriter{From: func(original, rewritten ir.Expr) ir.Expr {
		if value := leaf(original); value != nil {
			return ir.Placed(value, original.Position())
		}
		return rewritten
	}}.OnExpr(e)
}

// cells is one block of a tile.
type cells struct {
	*product
	at                instance
	block             *ir.Var
	row, endRow, lane ir.Expr
	sameLanes         *span // those of every row; nil in a triangle
}

// lanesIn returns the lanes that a row has in the whole tile.
func (c *cells) lanesIn(row ir.Expr) (first, end ir.Expr) {
	if c.sameLanes != nil {
		return c.sameLanes.first, c.sameLanes.end
	}
	return c.ends(c.lanesOfRow, c.at.within(c.outer+1, row))
}

// around returns the statements that load the block, run the kernel and store the block.
func (c *cells) around(kernel []ir.Stmt) []ir.Stmt {
	lastRow := ir.Plus(c.row, c.rows.width-1)
	tests := []ir.Expr{ir.NewBinary(ir.Lt, lastRow, c.endRow)}
	for _, row := range []ir.Expr{c.row, lastRow} { // the tile is convex, so the rows between them need no test
		first, end := c.lanesIn(row)
		for _, test := range []ir.Expr{ir.NewBinary(ir.Le, first, c.lane), ir.NewBinary(ir.Le, ir.Plus(c.lane, c.lanes.width), end)} {
			if !slices.ContainsFunc(tests, func(known ir.Expr) bool { return ir.Equal(known, test) }) {
				tests = append(tests, test)
			}
		}
	}
	if c.rows.level < c.outer {
		first, _ := c.ends(c.rows.inTile, c.at)
		tests = append(tests, ir.NewBinary(ir.Le, first, c.row))
	}
	var stmts []ir.Stmt
	whole := c.named(&stmts, "whole", joined(ir.And, tests...))
	store := func(cell, element ir.Expr) ir.Stmt { return ir.Set(element, cell) }
	zero := func(cell, _ ir.Expr) ir.Stmt { return ir.Set(cell, number(0)) }
	work := slices.Concat(
		list(ir.Declare(c.block, nil), either(whole, list(c.all(ir.Set)), list(c.all(zero), c.present(ir.Set)))),
		kernel, list(either(whole, list(c.all(store)), list(c.present(store)))))
	if !c.isTriangular {
		return append(stmts, work...)
	}
	used := &ir.Var{Name: "used", Type: ir.Int32}
	search := c.presentRows(func(_, first, end ir.Expr) []ir.Stmt {
		return list(&ir.Do{X: ir.NewAssign(ir.BitOr, ir.NewRef(used), ir.NewBinary(ir.Lt, first, end))})
	})
	return append(stmts, ir.Declare(used, whole), either(ir.NewUnary(ir.Not, whole), list(search), nil), either(ir.NewRef(used), work, nil))
}

func (c *cells) visit(row, lane ir.Expr, do func(cell, element ir.Expr) ir.Stmt) []ir.Stmt {
	element := c.value(c.Assign.Target, c.at.within(c.outer+1, plus(c.row, row)).within(c.outer, plus(c.lane, lane)))
	return list(do(ir.Placed(ir.At(ir.NewRef(c.block), row, lane), element.Position()), element))
}

// all returns loops over every cell of the block.
func (c *cells) all(do func(cell, element ir.Expr) ir.Stmt) ir.Stmt {
	return c.upTo("row", number(0), number(c.rows.width), 1, func(row ir.Expr) []ir.Stmt {
		return list(c.upTo("lane", number(0), number(c.lanes.width), 1, func(lane ir.Expr) []ir.Stmt { return c.visit(row, lane, do) }))
	})
}

// present returns loops over the cells that lie in the tile.
func (c *cells) present(do func(cell, element ir.Expr) ir.Stmt) ir.Stmt {
	return c.presentRows(func(row, first, end ir.Expr) []ir.Stmt {
		return list(c.upTo("lane", first, end, 1, func(lane ir.Expr) []ir.Stmt { return c.visit(row, lane, do) }))
	})
}

// presentRows returns a loop over the rows that lie in the tile, with the ends of their lanes in the block.
func (c *cells) presentRows(body func(row, first, end ir.Expr) []ir.Stmt) ir.Stmt {
	firstRow := number(0)
	if c.rows.level < c.outer {
		first, _ := c.ends(c.rows.inTile, c.at)
		firstRow = ir.NewBinary(ir.Max, firstRow, minus(first, c.row))
	}
	return c.upTo("row", firstRow, ir.NewBinary(ir.Min, number(c.rows.width), minus(c.endRow, c.row)), 1, func(row ir.Expr) []ir.Stmt {
		first, end := c.lanesIn(plus(c.row, row))
		return body(row, ir.NewBinary(ir.Max, number(0), minus(first, c.lane)), ir.NewBinary(ir.Min, number(c.lanes.width), minus(end, c.lane)))
	})
}
