package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// outline is the coarse structure of a nest: which statements share which loops.
type outline struct {
	times  step.Times
	moved  bool // the times differ from the source's order
	groups []group
	modest bool
	// products says to look for products that sum into private variables.
	products bool
	thin     []*poly.Counter
}

// group is some statements to improve together, inside depth loops that stay as they are.
type group struct {
	stmts []*poly.Stmt
	depth int
	form  form
}

// form is how the statements of a group are nested.
type form int

const (
	band     form = iota // they share all further loops
	rows                 // a loop that holds some innermost loops
	columns              // a parallel loop that walks along memory, around loops that walk across it
	cells                // parallel loops, in each iteration of which a scalar gathers a result
	products             // loops around products that sum into private variables
	windows              // parallel loops around nothing but very short ones
)

// place gives times to the statements of s, which share depth loops.
func (o *outline) place(s *poly.Schedule, depth int) {
	var parts [][]*poly.Stmt
	for _, child := range s.Children(s.All(), depth) {
		parts = append(parts, o.distribute(subset(s.Scop, poly.Stmts(s.Nests[child.Start:child.End])), depth)...)
	}
	for position, stmts := range parts {
		if len(parts) > 1 {
			for _, stmt := range stmts {
				o.times[stmt] = append(o.times[stmt], poly.Number(int64(position)))
			}
		}
		o.placeLoop(subset(s.Scop, stmts), depth)
	}
}

// distribute cuts one loop into the parts that are better off apart.
func (o *outline) distribute(s *poly.Schedule, depth int) [][]*poly.Stmt {
	if height(s, depth) < 2 || streamsRows(s, depth) || streamsBatches(s, depth) || hasWindows(s, depth) {
		return [][]*poly.Stmt{poly.Stmts(s.Nests)}
	}
	var parts [][]*poly.Stmt
	together := func(a, b int) bool {
		return sharePrivate(s.Nests[a].Stmt, s.Nests[b].Stmt, depth) || b == a+1 && streamTogether(s.Nests[a].Stmt, s.Nests[b].Stmt, depth)
	}
	for _, members := range s.Components(s.All(), depth, together) {
		var stmts []*poly.Stmt
		for _, member := range members {
			stmts = append(stmts, s.Nests[member].Stmt)
		}
		parts = append(parts, stmts)
	}
	o.moved = o.moved || len(parts) > 1
	return parts
}

// sharePrivate reports whether two statements pass values through a scalar inside the loop at depth.
func sharePrivate(a, b *poly.Stmt, depth int) bool {
	return slices.ContainsFunc(a.Accesses, func(x *poly.Access) bool { return x.Array.Private > depth && b.Uses(x.Array) })
}

// streamTogether reports whether two statements are in one body whose data they would, if apart,
// fetch twice. A contraction has reuse of its own to gain.
func streamTogether(a, b *poly.Stmt, depth int) bool {
	contraction := len(a.Counters)-depth > 2 && (a.Reduction() != nil || b.Reduction() != nil)
	return slices.Equal(a.Counters, b.Counters) && !contraction
}

// placeLoop gives times to the statements of s, which share the loop at depth or are one statement.
func (o *outline) placeLoop(s *poly.Schedule, depth int) {
	stmts, levels := poly.Stmts(s.Nests), height(s, depth)
	oneBody := !slices.ContainsFunc(stmts, func(stmt *poly.Stmt) bool { return !slices.Equal(stmt.Counters, stmts[0].Counters) })
	needsSkew := func() bool { return isTimeLoop(s, depth) && !s.IsPermutable(s.All(), depth, len(stmts[0].Counters)-1) }
	switch {
	case hasWindows(s, depth):
		o.keepAs(windows, s, depth)
	case levels < 2, heightAbove(s, depth, unrolledLoop) < 2 && levels > 2:
		o.keep(s, depth)
	case slices.Contains(o.thin, stmts[0].Counters[depth]) && hasPrivateProduct(s, depth), streamsBatches(s, depth):
		o.descend(s, depth)
	case o.products && hasPrivateProduct(s, depth):
		o.keepAs(products, s, depth)
	case levels == 2 && (!oneBody || streamsRows(s, depth)) && walksColumns(s, depth):
		o.keepAs(columns, s, depth)
	case streamsRows(s, depth) && (oneBody || !isTriangularSolve(s, depth)):
		o.keepAs(rows, s, depth)
	case levels > 2 && cellDepth(s, depth) > 0:
		o.keepAs(cells, s, depth)
	case oneBody && levels > 2 && isTimeLoop(s, depth) && !s.IsParallel(0, len(stmts[0].Counters)-1):
		o.descend(s, depth) // it waits on its recurrence, not on memory, so time tiles gain nothing
	case sumsFurtherIn(s) && s.IsParallel(0, depth):
		o.descend(s, depth) // a band would need tiles of copies of the scalars at each depth
	case (!oneBody || needsSkew()) && o.findBand(s, depth):
		o.groups = append(o.groups, group{stmts, depth, band})
	case oneBody && !needsSkew():
		o.keepAs(band, s, depth)
	case walksColumns(s, depth):
		o.keepAs(columns, s, depth)
	default:
		o.descend(s, depth)
	}
}

// descend keeps the loop at depth, and goes on inside it.
func (o *outline) descend(s *poly.Schedule, depth int) {
	for _, nest := range s.Nests {
		o.times[nest.Stmt] = append(o.times[nest.Stmt], nest.Loops[depth].Value)
	}
	o.place(s, depth+1)
}

func (o *outline) keepAs(f form, s *poly.Schedule, depth int) {
	o.keep(s, depth)
	o.groups = append(o.groups, group{poly.Stmts(s.Nests), depth, f})
}

// keep gives the statements the source's order from depth on.
func (o *outline) keep(s *poly.Schedule, depth int) {
	var walk func(span poly.Span, depth int)
	walk = func(span poly.Span, depth int) {
		children := s.Children(span, depth)
		for position, child := range children {
			isLoop := depth < len(s.Nests[child.Start].Loops)
			for _, nest := range s.Nests[child.Start:child.End] {
				time := o.times[nest.Stmt]
				if len(children) > 1 {
					time = append(time, poly.Number(int64(position)))
				}
				if isLoop {
					time = append(time, nest.Loops[depth].Value)
				}
				o.times[nest.Stmt] = time
			}
			if isLoop {
				walk(child, depth+1)
			}
		}
	}
	walk(s.All(), depth)
}

// height returns how many loops are around the deepest statement, from depth on. Short innermost
// loops do not count, since compilers unroll them.
func height(s *poly.Schedule, depth int) int { return heightAbove(s, depth, shortLoop) }

func heightAbove(s *poly.Schedule, depth, short int) int {
	levels := 0
	for _, nest := range s.Nests {
		end := len(nest.Loops)
		for end > depth && tripCount(s.Scop, nest, end-1) <= short {
			end--
		}
		levels = max(levels, end-depth)
	}
	return levels
}

// isTimeLoop reports whether the loop at depth sweeps the same elements again and again, as a
// stencil's does, rather than summing into them.
func isTimeLoop(s *poly.Schedule, depth int) bool {
	neighbours := false
	for _, nest := range s.Nests {
		stmt := nest.Stmt
		for _, access := range stmt.Accesses {
			moves := slices.ContainsFunc(access.Subscripts, func(a poly.Aff) bool { return !repeats(a, stmt.Counters[depth].Name) })
			if access.Write && moves {
				return false
			}
			neighbours = neighbours || slices.ContainsFunc(stmt.Accesses, func(other *poly.Access) bool {
				return isWritten(s, access.Array) && areNeighbours(access, other)
			})
		}
	}
	return neighbours
}

// repeats reports whether a subscript keeps to a few values as a counter grows, as t % 2 does.
func repeats(subscript poly.Aff, counter string) bool {
	const period = 12
	change := subscript.Shifted([]string{counter}, []int64{period}).Sub(subscript)
	return change.Normal().Equal(poly.Aff{})
}

func isWritten(s *poly.Schedule, array *poly.Array) bool {
	return slices.ContainsFunc(s.Nests, func(nest poly.Nest) bool {
		return slices.ContainsFunc(nest.Stmt.Accesses, func(a *poly.Access) bool { return a.Write && a.Array == array })
	})
}

// areNeighbours reports whether two accesses are a constant distance apart.
func areNeighbours(a, b *poly.Access) bool {
	return a.Array == b.Array && !slices.EqualFunc(a.Subscripts, b.Subscripts, poly.Aff.Equal) &&
		slices.EqualFunc(a.Subscripts, b.Subscripts, func(x, y poly.Aff) bool { return x.Sub(y).IsConstant() })
}

// streamsRows reports whether a loop only holds innermost loops that have no reason to move. Such a
// nest is bound by memory, so its statements stay together.
func streamsRows(s *poly.Schedule, depth int) bool {
	if height(s, depth) != 2 || isTimeLoop(s, depth) {
		return false
	}
	for _, nest := range s.Nests {
		if len(nest.Loops) < depth+2 {
			continue
		}
		outer, inner := walkOf(s, nest, depth), walkOf(s, nest, depth+1)
		if inner.count(strided) > 0 && (outer.count(strided) == 0 || len(s.Nests) == 1) {
			return false
		}
	}
	return true
}

// streamsBatches reports whether a loop only repeats, on other data, a loop that streams rows in several passes.
func streamsBatches(s *poly.Schedule, depth int) bool {
	stmts := poly.Stmts(s.Nests)
	if height(s, depth) < 3 || s.Common(0, len(s.Nests)-1) < depth+2 || len(bodiesOf(deepestOf(stmts))) < 2 || isTimeLoop(s, depth) {
		return false
	}
	for _, stmt := range stmts {
		if slices.ContainsFunc(stmt.Accesses, func(a *poly.Access) bool {
			return len(a.Subscripts) > 1 && !stmt.DependsOn(a.Place, stmt.Counters[depth])
		}) {
			return false
		}
	}
	return streamsRows(s, depth+1) || streamsBatches(s, depth+1)
}

// isTriangularSolve reports whether each row needs the finished rows before it, so that the rows
// can be jammed only as part of a band.
func isTriangularSolve(s *poly.Schedule, depth int) bool {
	together := func(a, b int) bool { return sharePrivate(s.Nests[a].Stmt, s.Nests[b].Stmt, depth) }
	return !s.IsParallel(0, depth) && slices.ContainsFunc(s.Components(s.All(), depth, together), func(cycle []int) bool {
		return !slices.Equal(s.Nests[cycle[0]].Stmt.Counters, s.Nests[cycle[len(cycle)-1]].Stmt.Counters)
	})
}
