package poly

import (
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
)

// A product updates each cell (row, lane) of a result once for each point of its depth, from operands
// that depend on the row or on the lane but not on both. Matrix products are the plainest; rank-k
// updates, convolutions, distances and the bulk of a triangular solve are products too.
//
// A register block holds Rows × Lanes cells while the depth runs. It has one shape, so it needs a tile
// in which every cell has the same box of depth, and waits for no other cell. The cells may have
// any convex outline, since those of a block that lie outside it are computed and thrown away.

// Block says that a nest runs in register blocks. Its last loops are over the lanes, the rows and
// the depth. It shares none of them, and the loops outside them pick a tile.
type Block struct {
	Rows, Lanes int64
	Vector      int64 // lanes in one register
	Loops       []Loop
}

// Outer returns how many loops are outside those of a nest's register block.
func (n Nest) Outer() int { return len(n.Loops) - len(n.Block.Loops) }

// Product is a statement taken apart.
type Product struct {
	Assign *ir.Assign
	// OfRow holds the largest parts of the value that do not depend on the lane, and OfLane those that
	// depend on it but not on the row. Parts that depend on no counter are in neither.
	OfRow, OfLane []ir.Expr
}

// ProductOf takes a statement apart, given the counters that move with the rows and with the lanes.
func ProductOf(stmt *Stmt, rows, lanes []*Counter) (*Product, error) {
	do, _ := stmt.Body.(*ir.Do)
	if do == nil {
		return nil, errors.New("it is not an assignment")
	}
	assign, _ := do.X.(*ir.Assign)
	if assign == nil || ir.HasEffects(assign.Value) || !assign.T.IsNumber() || assign.T.Kind == ir.BoolKind {
		return nil, errors.New("it is not a plain assignment of a number")
	}
	p := &productFinder{Product: Product{Assign: assign}, stmt: stmt, rows: rows, lanes: lanes}
	target := stmt.Accesses[len(stmt.Accesses)-1]
	if target.Subscripts == nil || !p.moves(assign.Target, rows) || !p.moves(assign.Target, lanes) {
		return nil, fmt.Errorf("%s is not a different element for each row and lane", ir.Text(assign.Target))
	}
	if err := p.split(assign.Value, false); err != nil {
		return nil, err
	}
	if !assign.T.IsFloat() && assign.Op != ir.NoOp && !isModular(assign.Op, assign.Value.Type()) {
		return nil, errors.New("integers are only added, subtracted and multiplied in a block")
	}
	if len(p.OfRow) == 0 || len(p.OfLane) == 0 {
		return nil, errors.New("it needs one operand that the lanes share and one that the rows share")
	}
	return &p.Product, nil
}

type productFinder struct {
	Product
	stmt        *Stmt
	rows, lanes []*Counter
}

// moves reports whether e depends on one of the counters, if only through whose copy of a variable it reads.
func (p *productFinder) moves(e ir.Expr, counters []*Counter) bool {
	return slices.ContainsFunc(counters, func(c *Counter) bool { return p.stmt.DependsOn(e, c) })
}

// DependsOn reports whether a part of the statement changes with a counter.
func (s *Stmt) DependsOn(e ir.Expr, c *Counter) bool {
	return ir.Uses(e, c.Var) || slices.ContainsFunc(s.Accesses, func(a *Access) bool {
		return slices.Contains(s.Counters[:a.Array.Private], c) && ir.Uses(e, a.Array.Var)
	})
}

// isModular reports whether integer arithmetic gives the same bits without a sign. The cells that a
// block throws away then cannot overflow.
func isModular(op ir.Op, t *ir.Type) bool {
	return t.IsInteger() && slices.Contains([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.BitAnd, ir.BitOr, ir.BitXor}, op)
}

// split finds the operands in e, which may be evaluated only on some condition.
func (p *productFinder) split(e ir.Expr, conditional bool) error {
	operands := &p.OfRow
	switch onRow, onLane := p.moves(e, p.rows), p.moves(e, p.lanes); {
	case ir.Equal(e, p.Assign.Target), !conditional && !p.moves(e, p.stmt.Counters) && len(ir.Accesses(e)) == 0:
		return nil
	case onRow && onLane:
		return p.descend(e, conditional)
	case onLane:
		operands = &p.OfLane
	}
	_, constant := e.(*ir.Float)
	switch {
	case constant || slices.ContainsFunc(*operands, func(known ir.Expr) bool { return ir.Equal(known, e) }):
	case conditional:
		return fmt.Errorf("%s is not always evaluated", ir.Text(e))
	case !e.Type().IsNumber() || slices.ContainsFunc(p.stmt.Accesses, func(a *Access) bool { return a.Write && a.Array.Private > 0 && ir.Uses(e, a.Array.Var) }):
		return fmt.Errorf("%s cannot be copied before the block runs", ir.Text(e))
	default:
		*operands = append(*operands, e)
	}
	return nil
}

func (p *productFinder) descend(e ir.Expr, conditional bool) error {
	var parts []ir.Expr
	switch e := e.(type) {
	case *ir.Binary:
		if e.X.Type().IsFloat() && e.Op != ir.And && e.Op != ir.Or && e.Op != ir.Comma || isModular(e.Op, e.T) && e.T == ir.Promoted(p.Assign.T) {
			parts = []ir.Expr{e.X, e.Y}
		}
	case *ir.Unary:
		if e.T.IsFloat() {
			parts = []ir.Expr{e.X}
		}
	case *ir.Cast:
		if e.T.IsFloat() && e.X.Type().IsFloat() {
			parts = []ir.Expr{e.X}
		}
	case *ir.Call:
		if e.T.IsFloat() && e.Builtin().Does("abs", "fabs", "fma") {
			parts = e.Args
		}
	case *ir.Select:
		if e.T.IsFloat() {
			return errors.Join(p.split(e.Cond, conditional), p.split(e.Then, true), p.split(e.Else, true))
		}
	}
	if parts == nil {
		return fmt.Errorf("%s depends on both the row and the lane", ir.Text(e))
	}
	for _, part := range parts {
		if err := p.split(part, conditional); err != nil {
			return err
		}
	}
	return nil
}

// Coordinates names the values of the loops at some depths.
func Coordinates(depths ...int) []Aff {
	names := make([]Aff, len(depths))
	for i, depth := range depths {
		names[i] = Name(Fresh("loop", depth+1)[depth])
	}
	return names
}

// Depths returns the numbers from first up to but not including end.
func Depths(first, end int) []int {
	var depths []int
	for depth := first; depth < end; depth++ {
		depths = append(depths, depth)
	}
	return depths
}

// Locate maps the instances of a nest to the values of its loops at some depths.
func (s *Schedule) Locate(nest Nest, depths ...int) isl.Map {
	values := make([]Aff, len(depths))
	for i, depth := range depths {
		values[i] = nest.Loops[depth].Value
	}
	return s.Scop.Map("%s -> %s", nest.Stmt.Tuple(), Tuple("", values)).From(nest.Domain)
}

// Reach maps the values of a nest's loops at the depths from to those that its loops at the depths to take meanwhile.
func (s *Schedule) Reach(nest Nest, from []int, to ...int) isl.Map {
	return s.Locate(nest, from...).Reverse().Then(s.Locate(nest, to...)).Coalesce()
}

// Counters returns the statement's counters in terms of the [Coordinates] of a nest's loops, and
// uses the innermost loops that it can. It fails unless the loops from outer on tell the instances of a tile apart.
func (s *Schedule) Counters(nest Nest, outer int) (map[string]Aff, bool) {
	counters, known := nest.Stmt.CounterNames(), map[string]Aff{}
	for depth, loop := range nest.Loops {
		for _, name := range counters {
			if sign := loop.Value.Coefficient(name); sign*sign == 1 && len(loop.Value.Terms) == 1 {
				known[name] = Coordinates(depth)[0].Plus(-loop.Value.Constant).Times(sign)
			}
		}
	}
	if len(known) == len(counters) {
		return known, true
	}
	depths := slices.DeleteFunc(Depths(0, len(nest.Loops)), func(d int) bool { return d < outer && !nest.Loops[d].Value.IsLinear() })
	nest.Domain = nest.Stmt.Domain
	formulas, ok := s.Locate(nest, depths...).Reverse().Formula()
	for i, formula := range formulas {
		if _, plain := known[counters[i]]; !plain {
			known[counters[i]] = FromISL(formula, Coordinates(depths...))
		}
	}
	return known, ok
}

// Product takes apart the statement of a nest that has a Block.
func (s *Schedule) Product(nest Nest) (*Product, error) {
	outer := nest.Outer()
	counters, ok := s.Counters(nest, outer)
	if !ok {
		return nil, errors.New("the loops do not give each counter by one formula")
	}
	along := func(depths ...int) []*Counter {
		return slices.DeleteFunc(slices.Clone(nest.Stmt.Counters), func(c *Counter) bool {
			return !slices.ContainsFunc(Coordinates(depths...), func(a Aff) bool { return counters[c.Name].Uses(a.String()) })
		})
	}
	product, err := ProductOf(nest.Stmt, along(outer+1), along(outer))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(along(Depths(outer+2, len(nest.Loops))...), func(c *Counter) bool { return nest.Stmt.DependsOn(product.Assign.Target, c) }) {
		return nil, fmt.Errorf("%s changes along the depth", ir.Text(product.Assign.Target))
	}
	return product, nil
}

// Unblockable returns the instances of a nest that no register block can run, given the depths of the
// block's loops, which are inside outer others.
func (s *Schedule) Unblockable(index, outer int, lane, row int, depth []int) isl.Set {
	nest, tile := s.Nests[index], Depths(0, outer)
	stmt, toTile := nest.Stmt, s.Locate(nest, tile...)
	waiting, span := s.Overwritten(nest, outer, []ir.Expr{stmt.Body.(*ir.Do).X}), s.Around(index, outer)
	for other := span.Start; other < span.End; other++ {
		if pairs, ok := s.Within(index, other, outer); ok {
			if other == index {
				toCell := s.Scop.Map("%s -> [%s, %s]", stmt.Tuple(), nest.Loops[lane].Value, nest.Loops[row].Value)
				pairs = pairs.Subtract(toCell.Then(toCell.Reverse()))
			}
			waiting = waiting.Union(pairs.Domain())
		}
		if pairs, ok := s.Within(other, index, outer); ok && other != index {
			waiting = waiting.Union(pairs.Range())
		}
	}
	cell, edge := append(slices.Clone(tile), lane, row), s.Scop.Set("")
	if len(depth) > 1 { // the border of a convolution lacks part of its window, whatever its tile
		cell = slices.DeleteFunc(cell, func(d int) bool { return !nest.Loops[d].Value.IsLinear() })
		points := Tuple("", Coordinates(depth...))
		window := s.Locate(nest, slices.Concat(cell, depth)...).Range().Unbound(len(cell)).Apply(s.Scop.Map("%s -> %s", Tuple("", Coordinates(slices.Concat(cell, depth)...)), points))
		edge = s.lacking(nest, cell, depth, s.Scop.Map("%s -> %s", Tuple("", Coordinates(cell...)), points).To(window))
	} else {
		toTile := s.Scop.Map("%s -> %s", Tuple("", Coordinates(cell...)), Tuple("", Coordinates(tile...)))
		waiting = waiting.Union(s.lacking(nest, cell, depth, toTile.Then(s.Reach(nest, tile, depth...))))
	}
	tiles := waiting.Apply(toTile).Coalesce()
	// The tiles that are unfit at some size are a plainer set than those that are at each size.
	if plain := tiles.AnyParams().Coalesce(); !toTile.Range().IsSubset(plain) {
		tiles = plain
	}
	return toTile.To(tiles).Domain().Union(edge).Coalesce()
}

// lacking returns the instances of the cells that lack some of the depth which is wanted of them.
func (s *Schedule) lacking(nest Nest, cell, depth []int, wanted isl.Map) isl.Set {
	toCell := s.Locate(nest, cell...)
	return toCell.To(wanted.From(toCell.Range()).Subtract(s.Reach(nest, cell, depth...)).Domain().Coalesce()).Domain()
}

// Overwritten returns the instances of a product that read, in some operands, an element which the
// nest writes in the same iteration of its outer depth loops.
func (s *Schedule) Overwritten(nest Nest, depth int, operands []ir.Expr) isl.Set {
	target, readers := nest.Stmt.Accesses[len(nest.Stmt.Accesses)-1], s.Scop.Set("")
	for _, read := range nest.Stmt.Accesses {
		holds := func(operand ir.Expr) bool {
			return ir.Contains(operand, func(n ir.Node) bool { return ir.Equal(n.(ir.Expr), read.Place) })
		}
		if read.Array == target.Array && !ir.Equal(read.Place, target.Place) && slices.ContainsFunc(operands, holds) {
			iteration := s.Locate(nest, Depths(0, depth)...)
			readers = readers.Union(read.Relation.Then(target.Relation.Reverse()).Intersect(iteration.Then(iteration.Reverse())).Domain())
		}
	}
	return readers
}

// IsRange reports whether a map gives each input an unbroken range of one number.
func (s *Schedule) IsRange(m isl.Map) bool {
	return m.Then(s.Scop.Map("[_a] -> [_b] : _b >= _a")).Intersect(m.Then(s.Scop.Map("[_a] -> [_b] : _b <= _a"))).IsSubset(m)
}

// HasBlockShape reports whether each tile of a nest is convex along its rows and lanes, with a box of depth.
func (s *Schedule) HasBlockShape(nest Nest) bool {
	outer := nest.Outer()
	tile, depth := Depths(0, outer), Depths(outer+2, len(nest.Loops))
	box := s.Reach(nest, tile, depth...)
	hull := s.Scop.Map("%s -> %s", Tuple("", Coordinates(tile...)), Tuple("", Coordinates(depth...)))
	for d := outer; d < len(nest.Loops); d++ {
		side := s.Reach(nest, tile, d)
		if !s.IsRange(side) {
			return false
		}
		if d >= outer+2 {
			hull = hull.Intersect(side.Then(s.Scop.Map("%s -> %s", Tuple("", Coordinates(d)), Tuple("", Coordinates(depth...)))))
		}
	}
	return hull.IsSubset(box) && s.IsRange(s.Reach(nest, Depths(0, outer+1), outer+1)) && s.IsRange(s.Reach(nest, append(tile, outer+1), outer))
}
