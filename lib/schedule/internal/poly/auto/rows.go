package auto

import (
	"slices"

	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// improveRows jams the rows of a nest if its innermost loops wait on a recurrence, or store the same
// elements for every row.
func (p *planner) improveRows(g group) bool {
	s, waits, restores, accesses := p.schedule(), false, false, 0
	var gainers []*poly.Stmt  // the bodies that do either
	var streams []*poly.Array // of which each row has its own part
	for i, nest := range s.Nests {
		if !slices.Contains(g.stmts, nest.Stmt) || len(nest.Loops) < g.depth+2 {
			continue
		}
		last := len(nest.Loops) - 1
		if nest.Stmt.Opaque != nil {
			return false
		}
		rows, inner := walkOf(s, nest, g.depth), walkOf(s, nest, last)
		for access := range inner {
			if rows[access] == strided && inner[access] != still {
				streams = lists.AppendNew(streams, access.Array)
			}
			if access.Write && access.Subscripts != nil {
				wait := access.Place.Type().IsFloat() && !s.IsParallel(i, last) && !slices.ContainsFunc(sameBody(g.stmts, nest.Stmt), hasCalls)
				restore := rows[access] == still && inner[access] == contiguous
				if waits, restores = waits || wait, restores || restore; (wait || restore) && !slices.Contains(gainers, nest.Stmt) {
					gainers = append(gainers, sameBody(g.stmts, nest.Stmt)...)
				}
			}
		}
		accesses = max(accesses, countAccesses(sameBody(g.stmts, nest.Stmt)))
	}
	first, factor := p.nest(g.stmts[0]), chains
	if accesses > 2*blockSide || len(streams) > 1 { // more rows could all fall in one set of the cache
		factor = blockSide
	}
	if !waits && !restores || p.target.Modest || accesses*factor > maxBlockAccesses || tripCount(s.Scop, first, g.depth) < factor {
		return false
	}
	if p.target.Reassociate && !restores && p.onlySums(g) {
		if len(bodiesOf(deepestOf(g.stmts))) > 1 { // partial sums suffice, and one row stays in L1 from pass to pass
			return false
		}
		factor = blockSide // each row also gets a vector of partial sums
	}
	const overlapped = 32 // a core works on several shorter rows at once by itself
	core, row := deepestOf(g.stmts)[0], amount{}
	loops := p.nest(core).Loops
	for _, loop := range loops[g.depth+1:] {
		row = append(row, p.extent(core, loop.Name)...)
	}
	if !p.require(p.extent(core, loops[g.depth].Name), factor) || !p.require(row, 2*leastLoop+truth(waits)*overlapped) {
		return false
	}
	if waits && len(row) == 1 && len(sameBody(g.stmts, first.Stmt)) == len(g.stmts) && p.stagger(g, powerOfTwo(maxBlockAccesses/accesses, factor, chains)) {
		return true
	}
	jam := step.UnrollJam(factor, first.Loops[g.depth].Name)
	// A pass that only streams gains nothing from being jammed, and would have more streams.
	return len(gainers) < len(deepestOf(g.stmts)) && p.attempt(func() bool {
		return p.tryOn(g.stmts, step.Split(factor, first.Loops[g.depth].Name)) && p.tryOn(gainers, jam) && p.separable(gainers)
	}) || p.tryOn(g.stmts, jam) && p.separable(g.stmts)
}

// jamChains is [planner.improveRows] for the innermost parallel loop around a recurrence that runs through several loops.
func (p *planner) jamChains(g group) bool {
	s := p.alone(g.stmts)
	core := slices.IndexFunc(s.Nests, func(n poly.Nest) bool { return n.Stmt == deepestOf(g.stmts)[0] })
	for depth := min(s.Common(0, len(s.Nests)-1), len(s.Nests[core].Loops)) - 1; depth >= g.depth; depth-- {
		if s.IsParallel(core, depth) {
			return depth < len(s.Nests[core].Loops)-2 && p.attempt(func() bool { return p.improveRows(group{g.stmts, depth, rows}) })
		}
	}
	return false
}

// stagger jams rows of which each needs the one before, as in a Gauss-Seidel sweep. It skews them
// one step more than legality needs, so that the copies in one iteration do not wait for one another.
func (p *planner) stagger(g group, rows int) bool {
	const maxSkew = 3
	loops, body := p.nest(g.stmts[0]).Loops[g.depth:], p.alone(g.stmts)
	if !updatesInPlace(g.stmts) || body.IsParallel(0, g.depth) {
		return false
	}
	for factor := range maxSkew {
		if body.IsPermutable(body.All(), g.depth, g.depth+1) {
			return p.attempt(func() bool {
				return p.tryOn(g.stmts, step.Skew(loops[1].Name, loops[0].Name, factor+1)) &&
					p.tryOn(g.stmts, step.UnrollJam(rows, loops[0].Name)) && p.separable(g.stmts)
			})
		}
		for _, nest := range body.Nests {
			inner := &nest.Loops[g.depth+1]
			inner.Value = inner.Value.Add(nest.Loops[g.depth].Value)
		}
	}
	return false
}

// updatesInPlace reports whether a statement reads the neighbours of what it writes.
func updatesInPlace(stmts []*poly.Stmt) bool {
	return slices.ContainsFunc(stmts, func(stmt *poly.Stmt) bool {
		return slices.ContainsFunc(stmt.Accesses, func(write *poly.Access) bool {
			return write.Write && slices.ContainsFunc(stmt.Accesses, func(read *poly.Access) bool { return areNeighbours(write, read) })
		})
	})
}
