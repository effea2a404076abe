package codegen

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// side is the rows or the lanes of a product, with the operands that vary along them. Each operand is
// copied to panels as wide as a block, which hold one line for each step of the depth.
type side struct {
	*product
	name     string
	loop     int // its depth in the nest
	width    int64
	operands []ir.Expr
	buffers  []*buffer
	// level is how many loops are around the copying. Packed is what it copies, and depth for which points.
	level          int
	packed, inTile interval
	depth          []interval
}

func (p *product) newSide(index, loop int, width int64, operands []ir.Expr) *side {
	s := &side{product: p, name: p.nest.Loops[loop].Name, loop: loop, width: width, operands: operands, level: p.outer, depth: p.depth}
	for s.level > 0 && s.canHoist(index) {
		s.level--
	}
	s.inTile = p.intervalOf(poly.Depths(0, p.outer), loop)
	if s.packed = s.inTile; s.level < p.outer {
		s.packed, s.depth = p.intervalOf(poly.Depths(0, s.level), loop), nil
		for depth := p.outer + 2; depth < len(p.nest.Loops); depth++ {
			s.depth = append(s.depth, p.intervalOf(poly.Depths(0, s.level), depth))
		}
	}
	lines := ir.Convert(ir.NewBinary(ir.Div, tidy(ir.Plus(p.longest(loop), width-1)), number(width)), ir.Uint64)
	for depth := p.outer + 2; depth < len(p.nest.Loops); depth++ {
		lines = times(lines, p.longest(depth))
	}
	for _, operand := range operands {
		name := "operand"
		if accesses := ir.Accesses(operand); len(accesses) > 0 {
			name = nameOf(accesses[len(accesses)-1].Place)
		}
		line := ir.ArrayOf(p.computed(operand.Type()), number(width))
		b := &buffer{v: &ir.Var{Pos: operand.Position(), Name: name + "_packed", Type: ir.PointerTo(line, ir.Private)}, depth: s.level}
		p.toHeap(b, lines, p.nest.Nest)
		s.buffers = append(s.buffers, b)
	}
	return s
}

// longest returns the most iterations that the loop at depth has in a tile, and at least 1.
func (p *product) longest(depth int) ir.Expr {
	nest := p.nest.Nest
	if nest.Domain = nest.Stmt.Domain.Hull(); !nest.Domain.IsBounded() {
		nest.Domain = nest.Stmt.Domain
	}
	least, greatest := p.schedule.Locate(nest, depth).Range().Extremes(0, p.known)
	first, end := p.ends(interval{least, greatest}, nil)
	length := ir.NewBinary(ir.Max, minus(end, first), number(1))
	if width, cut := nest.TileWidth(depth); cut {
		return ir.NewBinary(ir.Min, length, number(width))
	}
	return length
}

// canHoist reports whether one copy serves all the iterations of the innermost loop around it.
func (s *side) canHoist(index int) bool {
	nest, level := s.nest.Nest, s.level-1
	if span := s.schedule.Around(index, s.level); span.End-span.Start > 1 {
		return false
	}
	depth := poly.Depths(s.outer+2, len(nest.Loops))
	for _, c := range nest.Stmt.Counters {
		needed := slices.ContainsFunc(s.operands, func(e ir.Expr) bool { return nest.Stmt.DependsOn(e, c) }) ||
			slices.ContainsFunc(append(depth, s.loop), func(d int) bool { return nest.Loops[d].Value.Uses(c.Name) })
		if needed && (nest.Loops[level].Value.Uses(c.Name) || s.counters[c.Name].Uses(loopCoordinate(level))) {
			return false
		}
	}
	outside, tile := poly.Depths(0, level), poly.Depths(0, s.outer)
	return s.schedule.Reach(nest, tile, outside...).Then(s.schedule.Reach(nest, outside, depth...)).IsSubset(s.schedule.Reach(nest, tile, depth...)) &&
		s.schedule.IsRange(s.schedule.Reach(nest, outside, s.loop)) && s.schedule.Overwritten(nest, level, s.operands).IsEmpty()
}

// sources returns the buffers of the private variables that the operands read.
func (s *side) sources() (buffers []*buffer) {
	for _, access := range s.nest.Stmt.Accesses {
		if b := s.nest.private[access.Array]; b != nil && slices.ContainsFunc(s.operands, func(e ir.Expr) bool { return ir.Uses(e, access.Array.Var) }) {
			buffers = append(buffers, b)
		}
	}
	return buffers
}

// panels declares a pointer to each operand's panel for the block that is offset from the first.
func (s *side) panels(stmts *[]ir.Stmt, offset, steps ir.Expr) []ir.Expr {
	var panels []ir.Expr
	for _, b := range s.buffers {
		line := times(ir.Convert(ir.NewBinary(ir.Div, offset, number(s.width)), ir.Int64), steps)
		v := &ir.Var{Name: b.v.Name[:len(b.v.Name)-len("packed")] + "panel", Type: b.v.Type}
		*stmts, panels = append(*stmts, ir.Declare(v, ir.NewBinary(ir.Add, ir.NewRef(b.v), line))), append(panels, ir.NewRef(v))
	}
	return panels
}

// isContiguous reports whether the first operand lies along the side in memory, rather than along the depth.
func (s *side) isContiguous() bool {
	for _, access := range s.nest.Stmt.Accesses {
		if n := len(access.Subscripts); n > 1 && ir.Contains(s.operands[0], func(x ir.Node) bool { return ir.Equal(x.(ir.Expr), access.Place) }) {
			return access.Subscripts[n-1].Substitute(s.counters).Uses(loopCoordinate(s.loop))
		}
	}
	return false
}

// transposes reports whether the operand lies along the one loop over the depth.
func (s *side) transposes() bool { return len(s.depth) == 1 && !s.isContiguous() }

// pack returns the loops that fill the panels. They follow the order of the operand in memory.
func (s *side) pack(at instance) (stmts []ir.Stmt) {
	first, end := s.ends(s.packed, at)
	first, end = s.named(&stmts, s.name+"_first", first), s.named(&stmts, s.name+"_end", end)
	box, steps := s.box(&stmts, s.depth, at)
	overPanels := func(body func(start ir.Expr, panels []ir.Expr) ir.Stmt) *ir.Loop {
		return s.upTo(s.name, first, end, s.width, func(start ir.Expr) (stmts []ir.Stmt) {
			panels := s.panels(&stmts, minus(start, first), steps)
			return append(stmts, body(start, panels))
		})
	}
	line := func(at instance, start, step ir.Expr, panels []ir.Expr, padded bool) ir.Stmt {
		fill := func(count ir.Expr, value func(operand, lane ir.Expr) ir.Expr) *ir.Loop {
			return s.upTo("lane", number(0), count, 1, func(lane ir.Expr) (stmts []ir.Stmt) {
				for i, operand := range s.operands {
					stmts = append(stmts, ir.Set(ir.Placed(ir.At(panels[i], step, lane), operand.Position()), value(operand, lane)))
				}
				return stmts
			})
		}
		read := func(operand, lane ir.Expr) ir.Expr { return s.value(operand, at.within(s.loop, plus(start, lane))) }
		if !padded {
			copies := fill(number(s.width), read)
			if copies.Pragmas = []string{ivdep}; s.transposes() { // gcc then reads vectors along the depth, and shuffles them
				copies.Pragmas, copies.Unroll = nil, int(s.width)
			}
			return copies
		}
		copies := fill(minus(end, start), read)
		copies.Unroll = 1 // gcc would take seconds to write out each possible length
		return ir.NewBlock(fill(number(s.width), func(_, _ ir.Expr) ir.Expr { return number(0) }), copies)
	}
	byFullness := func(start ir.Expr, body func(padded bool) ir.Stmt) ir.Stmt {
		return either(ir.NewBinary(ir.Le, ir.Plus(start, s.width), end), list(body(false)), list(body(true)))
	}
	var outermost *ir.Loop
	if s.isContiguous() {
		outermost = s.overDepth(box, at, nil, func(at instance, step ir.Expr) ir.Stmt {
			return overPanels(func(start ir.Expr, panels []ir.Expr) ir.Stmt {
				return byFullness(start, func(padded bool) ir.Stmt { return line(at, start, step, panels, padded) })
			})
		})
	} else {
		outermost = overPanels(func(start ir.Expr, panels []ir.Expr) ir.Stmt {
			return byFullness(start, func(padded bool) ir.Stmt {
				return s.overDepth(box, at, nil, func(at instance, step ir.Expr) ir.Stmt { return line(at, start, step, panels, padded) })
			})
		})
	}
	s.spread(outermost)
	return append(stmts, outermost)
}

// overDepth returns the loops over the inner sides of the box of depth. Step numbers the points of those outside.
func (s *side) overDepth(box []span, at instance, step ir.Expr, body func(at instance, step ir.Expr) ir.Stmt) *ir.Loop {
	first, end, depth := box[0].first, box[0].end, len(s.nest.Loops)-len(box)
	loop := s.upTo(s.nest.Loops[depth].Name, first, end, 1, func(counter ir.Expr) []ir.Stmt {
		at, inner := at.within(depth, counter), minus(counter, first)
		if step != nil {
			inner = ir.NewBinary(ir.Add, times(step, minus(end, first)), inner)
		}
		if len(box) == 1 {
			return list(body(at, inner))
		}
		return list(s.overDepth(box[1:], at, inner, body))
	})
	if s.transposes() {
		loop.Pragmas = []string{ivdep}
	}
	return loop
}
