package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// findBand gives the statements of s one band of permutable loops that covers all their counters
// from depth on, if there is a plain one.
func (o *outline) findBand(s *poly.Schedule, depth int) bool {
	const maxStmts, maxLevels = 12, 4 // beyond these the search takes seconds
	levels := 0
	for _, nest := range s.Nests {
		levels = max(levels, len(nest.Loops)-depth)
	}
	find := embed
	if isTimeLoop(s, depth) {
		find = skew
	}
	if o.modest || len(s.Nests) > maxStmts || levels > maxLevels {
		return false
	}
	rows, ok := find(s, depth, levels)
	if !ok {
		return false
	}
	// Statements that meet in one iteration of the band run in the order of their dependences.
	band := banded(s.Scop, s.Nests, depth, rows)
	for position, members := range band.Components(band.All(), depth+levels, nil) {
		for _, member := range members {
			stmt := band.Nests[member].Stmt
			if o.times[stmt] = append(o.times[stmt], rows[stmt]...); len(s.Nests) > 1 {
				o.times[stmt] = append(o.times[stmt], poly.Number(int64(position)))
			}
		}
	}
	o.moved = true
	return true
}

// banded returns nests with rows in place of their loops from depth on.
func banded(scop *poly.Scop, nests []poly.Nest, depth int, rows step.Times) *poly.Schedule {
	s := (&poly.Schedule{Scop: scop, Nests: nests}).Clone()
	for i := range s.Nests {
		nest := &s.Nests[i]
		nest.Loops = nest.Loops[:depth]
		for _, row := range rows[nest.Stmt] {
			nest.Loops = append(nest.Loops, poly.Loop{Value: row})
		}
	}
	return s
}

// skew finds the band of a stencil with Pluto's method.
func skew(s *poly.Schedule, depth, levels int) (step.Times, bool) {
	problem := problemOf(s, depth)
	problem.FuseAll = true
	// Constant sizes can keep isl's search going for minutes, and a stencil's skew seldom depends on them.
	endless := problem
	endless.Validity = problem.Validity.Gist(problem.Domain.Hull()).Coalesce()
	endless.Proximity = endless.Validity
	if times, ok := solveSkew(endless, s, depth, levels); ok {
		return times, true
	}
	return solveSkew(problem, s, depth, levels)
}

func solveSkew(problem isl.Problem, s *poly.Schedule, depth, levels int) (step.Times, bool) {
	tree, ok := problem.Solve()
	if !ok {
		return nil, false
	}
	times := step.Times{}
	for _, nest := range s.Nests {
		rows := rowsOf(nest.Stmt, tree.Rows[nest.Stmt.Name], depth)
		if len(rows) != levels {
			return nil, false
		}
		for i, row := range rows { // each must be its own loop, skewed by those outside
			if len(nest.Loops)-depth == levels && !isSkewOf(row, nest.Stmt, depth+i) {
				return nil, false
			}
		}
		times[nest.Stmt] = rows
	}
	return times, true
}

func isSkewOf(row poly.Aff, stmt *poly.Stmt, depth int) bool {
	names := stmt.CounterNames()
	own := row.Coefficient(names[depth])
	return row.IsLinear() && own*own == 1 && !row.Uses(names[depth+1:]...)
}

// embedding is a search for the places of statements among the loops of the deepest one.
type embedding struct {
	scop          *poly.Scop
	nests         []poly.Nest // deepest first
	depth, levels int
	ends          [][]poly.Aff // the least and the greatest value of each of those loops
	rows          step.Times
	tries         int
}

// embed finds a band without skews, as in LU decomposition. Each loop of the band is, for each
// statement, one of its counters or one end of the loop. Pluto's method would skew such nests to
// shorten their dependences, which costs more than it gains.
func embed(s *poly.Schedule, depth, levels int) (step.Times, bool) {
	e := &embedding{scop: s.Scop, depth: depth, levels: levels, rows: step.Times{}}
	e.nests = slices.SortedStableFunc(slices.Values(s.Nests), func(a, b poly.Nest) int { return len(b.Loops) - len(a.Loops) })
	deepest := e.nests[0]
	for _, loop := range deepest.Loops[depth:] {
		e.ends = append(e.ends, ends(s.Scop, deepest.Stmt, loop.Value))
	}
	return e.rows, e.place(0, nil)
}

// place completes the rows of one statement, and goes on to the next.
func (e *embedding) place(index int, rows []poly.Aff) bool {
	const maxTries = 2000
	if index == len(e.nests) {
		return true
	}
	nest := e.nests[index]
	own := nest.Values(len(nest.Loops))[e.depth:]
	missing := slices.DeleteFunc(slices.Clone(own), func(value poly.Aff) bool { return slices.ContainsFunc(rows, value.Equal) })
	level := len(rows)
	switch {
	case len(missing) > e.levels-level:
		return false
	case level == e.levels:
		return e.place(index+1, nil)
	}
	choices := slices.Concat(missing, own, e.ends[level])
	if index == 0 {
		choices = choices[:1]
	}
	for i, choice := range choices {
		if e.tries++; e.tries > maxTries || slices.ContainsFunc(choices[:i], choice.Equal) {
			continue
		}
		e.rows[nest.Stmt] = append(slices.Clip(rows), choice)
		band := banded(e.scop, e.nests[:index+1], e.depth, e.rows)
		if band.IsPermutable(band.All(), e.depth, e.depth+level) && e.place(index, e.rows[nest.Stmt]) {
			return true
		}
	}
	return false
}
