package auto

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// A statement is a product if two of its counters pick a cell of the result, and each operand moves with
// only one of those. The one along which the result lies in memory becomes the lanes, and the other the
// rows. The tiles are Goto's: a panel of the rows' operand stays in L1, and the lanes' operand in L2.
// Where the depth is bounded by the row or the lane they are small squares instead, so that little is
// left on the diagonal.

// leastRows is the fewest rows that repay the packing of a product's operands.
const leastRows = 4

// product is a statement with the part that each of its counters plays in a register block.
type product struct {
	stmt      *poly.Stmt
	row, lane *poly.Counter
	inStrip   *poly.Counter   // if the source steps over strips of rows, the counter within one
	depth     []*poly.Counter // in the order of the sum
	batch     []*poly.Counter // the others
	// shared is one more, along which the lanes' operands stay the same, or with sharesRows the rows'.
	shared     *poly.Counter
	sharesRows bool
}

func targetOf(stmt *poly.Stmt) *poly.Access { return stmt.Accesses[len(stmt.Accesses)-1] }

// productOf finds the parts among a statement's counters from depth on.
func productOf(scop *poly.Scop, stmt *poly.Stmt, depth int) *product {
	if len(stmt.Counters) < depth+3 || stmt.Opaque != nil || len(stmt.Accesses) < 3 || !targetOf(stmt).Write {
		return nil
	}
	found, nest := &product{stmt: stmt}, subset(scop, []*poly.Stmt{stmt}).Nests[0]
	var cells []*poly.Counter // innermost first
	for _, c := range stmt.Counters[depth:] {
		if stmt.DependsOn(targetOf(stmt).Place, c) {
			cells = slices.Insert(cells, 0, c)
		} else {
			found.depth = append(found.depth, c)
		}
	}
	trips := func(c *poly.Counter) int { return tripCount(scop, nest, slices.Index(stmt.Counters, c)) }
	last := lastSubscript(scop, stmt)
	lanes := slices.SortedStableFunc(slices.Values(cells), func(a, b *poly.Counter) int { return truth(last.Uses(b.Name)) - truth(last.Uses(a.Name)) })
	for _, lane := range lanes {
		for _, row := range cells {
			rows := []*poly.Counter{row}
			if i := slices.IndexFunc(cells, func(c *poly.Counter) bool { return row.Stride > 1 && c.Stride == 1 && int64(trips(c)) == row.Stride }); i >= 0 {
				rows = append(rows, cells[i])
			}
			parts, err := poly.ProductOf(stmt, rows, []*poly.Counter{lane})
			if err != nil || found.depth == nil || slices.Contains(rows, lane) || trips(lane) < leastLoop || trips(row) < leastRows || isStrip(row, cells, trips) {
				continue
			}
			if found.row, found.lane = row, lane; len(rows) > 1 {
				found.inStrip = rows[1]
			}
			found.sortBatch(slices.DeleteFunc(cells, func(c *poly.Counter) bool { return c == lane || slices.Contains(rows, c) }), parts)
			return found
		}
	}
	return nil
}

// isStrip reports whether a counter only runs through the stride of another.
func isStrip(c *poly.Counter, others []*poly.Counter, trips func(*poly.Counter) int) bool {
	return slices.ContainsFunc(others, func(other *poly.Counter) bool { return other.Stride > 1 && other.Stride == int64(trips(c)) })
}

// sortBatch takes the counters that are left, innermost first.
func (p *product) sortBatch(counters []*poly.Counter, parts *poly.Product) {
	for _, c := range counters {
		moves := func(operands []ir.Expr) bool {
			return slices.ContainsFunc(operands, func(e ir.Expr) bool { return p.stmt.DependsOn(e, c) })
		}
		if p.shared == nil && moves(parts.OfRow) != moves(parts.OfLane) {
			p.shared, p.sharesRows = c, moves(parts.OfLane)
		} else {
			p.batch = slices.Insert(p.batch, 0, c)
		}
	}
}

// lastSubscript returns the subscript along which a statement's result lies in memory, once it has left any private variable.
func lastSubscript(scop *poly.Scop, stmt *poly.Stmt) poly.Aff {
	for _, user := range scop.Stmts {
		if user != stmt && (targetOf(stmt).Array.Private == 0 || !user.Uses(targetOf(stmt).Array)) {
			continue
		}
		if out := targetOf(user); out.Write && out.Array.Private == 0 && len(out.Subscripts) > 0 {
			return out.Subscripts[len(out.Subscripts)-1]
		}
	}
	return poly.Aff{}
}

// hasPrivateProduct reports whether some statement is a product that sums into a private variable.
func hasPrivateProduct(s *poly.Schedule, depth int) bool {
	return slices.ContainsFunc(s.Nests, func(n poly.Nest) bool {
		return productOf(s.Scop, n.Stmt, depth) != nil && targetOf(n.Stmt).Array.Private > depth
	})
}

// inlineOperands puts back the operands that the source has read into scalars, where that uncovers a product.
func (p *planner) inlineOperands() {
	for _, scop := range p.state.Model.Scops {
		for _, stmt := range scop.Stmts {
			inlined, names := scop, []string(nil)
			for len(stmt.Counters) >= 3 && stmt != nil {
				i := slices.IndexFunc(stmt.Accesses, func(a *poly.Access) bool { return !a.Write && inlined.Definition(a.Array) != nil })
				if i < 0 {
					break
				}
				inlined, names = inlined.Inlined(stmt.Accesses[i].Array), append(names, stmt.Accesses[i].Array.Var.Name)
				stmt = inlined.Stmt(stmt.Name)
			}
			if names != nil && productOf(inlined, stmt, 0) != nil {
				for _, name := range names {
					p.try(step.Inline(name))
				}
			}
		}
	}
}

// improveProducts gives a register block to each product in a group, which keeps the source's order so far.
func (p *planner) improveProducts(g group) bool {
	blocked := false
	for _, stmt := range g.stmts {
		if found := productOf(p.schedule().Scop, stmt, g.depth); found != nil {
			blocked = p.attempt(func() bool { return p.block(found, []*poly.Stmt{stmt}) }) || blocked
		}
	}
	p.markInnermost(g.stmts)
	return blocked
}

// improveProductBand gives a register block to the product in a band. The tiles that are left, as on
// the diagonal of a triangular solve, are improved like any band.
func (p *planner) improveProductBand(g group) bool {
	var found []*product
	for _, stmt := range deepestOf(g.stmts) {
		if one := productOf(p.schedule().Scop, stmt, g.depth); one != nil {
			found = append(found, one)
		}
	}
	if len(found) > 1 && targetOf(found[0].stmt).Array.Private > 0 { // the sums' copies would need small tiles, and jams then do better
		return false
	}
	if found == nil || p.target.Modest || p.target.NoBlocks || p.thin != nil || !p.block(found[0], g.stmts) {
		return false
	}
	if len(found) > 1 && p.attempt(func() bool { return p.blockOthers(found, g.stmts) }) {
		return true
	}
	if rest := poly.Stmts(p.nests(g.stmts)); slices.Contains(rest, found[0].stmt) {
		loops := p.nest(found[0].stmt).Loops
		depth := len(loops) - (len(found[0].stmt.Counters) - g.depth)
		k := p.newKernel(group{rest, depth, band})
		k.lastTile = loops[depth-1].Name
		needs := p.needs
		k.improve()
		p.needs = needs
	}
	return true
}

// blockOthers gives the block of the first product to the others in its tiles, as to both triangles of an LU
// decomposition. What is left waits on its sums in one and on its rows in the other, so a few of each are jammed.
func (p *planner) blockOthers(found []*product, stmts []*poly.Stmt) bool {
	block := p.state.Steps[len(p.state.Steps)-1]
	for _, other := range found[1:] {
		if !p.try(block.In(other.stmt.Name)) {
			return false
		}
	}
	rest := poly.Stmts(p.nests(stmts))
	p.attempt(func() bool {
		return p.tryOn(rest, step.UnrollJam(blockSide, found[0].row.Name)) && p.tryOn(rest, step.UnrollJam(2, found[0].lane.Name)) && p.separable(rest)
	})
	return true
}

// blockShape is a register block with the tiles that keep its operands in the caches.
type blockShape struct {
	rows, vectors, lanes           int
	tileRows, tileLanes, tileDepth int
	triangle                       int // the side of a tile where the depth depends on the row or the lane
}

// shapeOf fills most of the registers with sums. A panel of the rows' operand stays in L1 while the
// lanes' operand streams from L2, so that the blocks walk along the rows of the result.
func (p *planner) shapeOf(stmt *poly.Stmt) blockShape {
	const manyRegisters, tallest = 32, 128
	t, elementSize := p.target, int(ir.Promoted(targetOf(stmt).Place.Type()).Size())
	s := blockShape{rows: 6, vectors: 2, lanes: t.CPU.Lanes(elementSize), triangle: 96}
	if t.CPU.Registers >= manyRegisters {
		s.rows, s.triangle = 8, 64
	}
	s.tileRows, s.tileDepth = tallest*s.rows, powerOfTwo(t.L1/2/(s.rows*elementSize), 64, 256)
	s.tileLanes = powerOfTwo(t.L2/2/(s.tileDepth*elementSize), 64, 512)
	return s
}

// tiling lists loops to tile, in the order of their tiles.
type tiling struct {
	loops []string
	sizes []int
}

// block tiles some statements, of which the product is one, and gives that a register block.
func (p *planner) block(found *product, stmts []*poly.Stmt) bool {
	stmt, nest, scop := found.stmt, p.nest(found.stmt), p.schedule().Scop
	loopOf := map[*poly.Counter]string{}
	for _, c := range stmt.Counters {
		depth := slices.IndexFunc(nest.Loops, func(l poly.Loop) bool { return !l.Tile && len(l.Value.Terms) == 1 && l.Value.Coefficient(c.Name) != 0 })
		if depth < 0 {
			return false
		}
		loopOf[c] = nest.Loops[depth].Name
	}
	shape := p.shapeOf(stmt)
	order, sizes, inner := found.tiles(scop, shape)
	var t tiling
	for _, c := range order {
		t.loops, t.sizes = append(t.loops, loopOf[c]), append(t.sizes, sizes[c])
	}
	if !p.tryOn(stmts, step.TileSizes(t.sizes, t.loops...)) {
		return false
	}
	own, row, depth := []*poly.Stmt{stmt}, loopOf[found.row], []string(nil)
	for _, c := range inner {
		depth = append(depth, loopOf[c])
	}
	if found.inStrip != nil {
		if row = loopOf[found.inStrip]; !p.tryOn(own, step.Skew(row, loopOf[found.row], 1)) {
			return false
		}
	}
	if c := found.shared; c != nil && sizes[c] > 1 && !p.tryOn(own, step.Reorder(loopOf[c], loopOf[found.row], loopOf[found.lane])) {
		return false
	}
	return p.repaysBlock(found, shape) && p.tryOn(own, step.RegisterBlock(shape.rows, shape.vectors, shape.lanes, row, loopOf[found.lane], depth...))
}

// repaysBlock requires the sizes at which a block beats the source, which go by what a compiler makes of that.
func (p *planner) repaysBlock(found *product, shape blockShape) bool {
	stmt := found.stmt
	rows, lanes, deep := p.extent(stmt, found.row.Name), p.extent(stmt, found.lane.Name), amount{}
	for _, c := range found.depth {
		deep = append(deep, p.extent(stmt, c.Name)...)
	}
	fewest, shallowest, diagonal := leastRows, 1, 3*shape.triangle/2
	if stmt.Counters[len(stmt.Counters)-1] == found.lane { // its lanes are vectors already, and stay in registers if they are few
		fewest, shallowest, diagonal = 2*leastRows, leastLoop, 2*diagonal
		if !slices.Concat(rows, lanes, deep).atLeast(2 * leastProductWork).isPossible() {
			return false
		}
	} else if p.sumsInVectors(stmt) {
		fewest, diagonal = manyUses, 8*diagonal
	} else if sumsAlongMemory(p.schedule().Scop, stmt) { // as they would be under -Ofast
		fewest = leastRows << (1 + 2*truth(areCoupled(p.schedule().Scop, stmt, found.row, found.lane)))
	}
	if len(found.depth) == 1 && areCoupled(p.schedule().Scop, stmt, found.lane, found.depth[0]) && len(arraysOf([]*poly.Stmt{stmt})) == 1 {
		fewest = diagonal // in a smaller factorisation most tiles touch the diagonal
	}
	return p.require(rows, fewest) && p.requireLong(stmt, found.lane.Name) && p.require(deep, shallowest) && p.require(p.work([]*poly.Stmt{stmt}), leastProductWork)
}

// tiles returns the counters to tile, in the order of their tiles, with the sizes. It also returns
// those of the depth that run inside a block.
func (p *product) tiles(scop *poly.Scop, shape blockShape) (order []*poly.Counter, sizes map[*poly.Counter]int, inner []*poly.Counter) {
	const typicalWindow, sharedTile = 3, 8
	cut := 0 // the loop of the depth that is tiled: the last that is not over a window
	for i, c := range p.depth {
		if !p.isWindow(scop, c) {
			cut = i
		}
	}
	inner = p.depth[cut:]
	for range inner[1:] {
		shape.tileDepth = max(shape.tileDepth/typicalWindow, leastLoop)
	}
	private := targetOf(p.stmt).Array.Private > slices.Index(p.stmt.Counters, p.row)
	if private { // the tile's sums need a buffer, which should stay near
		shape.tileRows /= 2
		if p.shared != nil {
			shape.tileRows, shape.tileLanes = shape.triangle, shape.tileLanes/2
		}
	}
	rowsKept := p.shared == nil || p.sharesRows // their packed operand serves all the tiles of lanes
	sizes = map[*poly.Counter]int{p.row: shape.tileRows / int(max(p.row.Stride, 1)), p.lane: shape.tileLanes, inner[0]: shape.tileDepth}
	for _, side := range []*poly.Counter{p.row, p.lane} {
		if len(p.depth) == 1 && areCoupled(scop, p.stmt, side, inner[0]) { // small tiles leave less on the diagonal
			sizes[side], sizes[inner[0]] = shape.triangle, shape.triangle
			rowsKept = rowsKept && side != p.row
		}
	}
	for _, operand := range p.stmt.Accesses { // a private one keeps its copies while the tiles of the other side run
		if operand.Array.Private > 0 && operand.Array != targetOf(p.stmt).Array {
			rowsKept = p.stmt.DependsOn(operand.Place, p.row)
		}
	}
	var shared []*poly.Counter
	if p.shared != nil {
		shared = append(shared, p.shared)
	}
	switch lanes, rows := []*poly.Counter{p.lane}, []*poly.Counter{p.row}; {
	case private:
		order, sizes[p.shared] = slices.Concat(shared, rows, lanes, p.depth[:cut+1]), sharedTile
	case rowsKept:
		order = slices.Concat(rows, p.depth[:cut+1], shared, lanes)
	default:
		order = slices.Concat(lanes, p.depth[:cut+1], shared, rows)
	}
	first := slices.IndexFunc(p.stmt.Counters, func(c *poly.Counter) bool { return slices.Contains(order, c) })
	order = append(slices.DeleteFunc(slices.Clone(p.batch), func(c *poly.Counter) bool { return slices.Index(p.stmt.Counters, c) < first }), order...)
	for _, c := range order {
		sizes[c] = max(sizes[c], 1)
	}
	return order, sizes, inner
}

// isWindow reports whether a counter of the depth is a few values at most, or slides along one of the cell's.
func (p *product) isWindow(scop *poly.Scop, c *poly.Counter) bool {
	nest := subset(scop, []*poly.Stmt{p.stmt}).Nests[0]
	if tripCount(scop, nest, slices.Index(p.stmt.Counters, c)) <= 2*shortLoop {
		return true
	}
	clipped := func(cell *poly.Counter) bool {
		return !slices.Contains(p.depth, cell) && areCoupled(scop, p.stmt, c, cell)
	}
	return len(p.depth) > 1 && slices.ContainsFunc(p.stmt.Counters, clipped) || slices.ContainsFunc(p.stmt.Accesses, func(a *poly.Access) bool {
		slides := func(s poly.Aff) bool {
			return s.Uses(c.Name) && slices.ContainsFunc(p.stmt.Counters, func(cell *poly.Counter) bool {
				return !slices.Contains(p.depth, cell) && max(s.Coefficient(cell.Name), -s.Coefficient(cell.Name)) <= shortLoop && s.Uses(cell.Name)
			})
		}
		return slices.ContainsFunc(a.Subscripts, slides)
	})
}

// areCoupled reports whether the values of one counter depend on those of another, as in a triangle.
func areCoupled(scop *poly.Scop, stmt *poly.Stmt, a, b *poly.Counter) bool {
	pairs := scop.Value(stmt, poly.Name(a.Name)).From(stmt.Domain).Reverse().Then(scop.Value(stmt, poly.Name(b.Name)))
	return !scop.Map("[_a] -> [_b]").From(pairs.Domain()).To(pairs.Range()).IsSubset(pairs)
}
