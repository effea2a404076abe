package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// improveRows jams the rows of a nest if its innermost loops wait on a recurrence, or store the same
// elements for every row.
func (p *planner) improveRows(g group) bool {
	s, waits, restores, accesses := p.schedule(), false, false, 0
	var gainers []*poly.Stmt // the bodies that do either
	for i, nest := range s.Nests {
		if !slices.Contains(g.stmts, nest.Stmt) || len(nest.Loops) < g.depth+2 {
			continue
		}
		if nest.Stmt.Opaque != nil || len(nest.Loops) > g.depth+2 {
			return false
		}
		rows, inner := walkOf(s, nest, g.depth), walkOf(s, nest, g.depth+1)
		for access := range inner {
			if access.Write && access.Subscripts != nil {
				wait := access.Place.Type().IsFloat() && !s.IsParallel(i, g.depth+1)
				restore := rows[access] == still && inner[access] == contiguous
				if waits, restores = waits || wait, restores || restore; (wait || restore) && !slices.Contains(gainers, nest.Stmt) {
					gainers = append(gainers, sameBody(g.stmts, nest.Stmt)...)
				}
			}
		}
		accesses = max(accesses, countAccesses(sameBody(g.stmts, nest.Stmt)))
	}
	first, factor := p.nest(g.stmts[0]), chains
	if accesses > blockSide {
		factor = blockSide
	}
	if !waits && !restores || p.target.Modest || accesses*factor > maxBlockAccesses || tripCount(s.Scop, first, g.depth) < factor {
		return false
	}
	if p.target.Reassociate && !restores && p.onlySums(g) {
		factor = blockSide // each row also gets a vector of partial sums
	}
	const overlapped = 32 // a core works on several shorter rows at once by itself
	core := deepestOf(g.stmts)[0]
	if !p.require(p.extent(core, core.Counters[g.depth].Name), factor) ||
		!p.require(p.extent(core, core.Counters[g.depth+1].Name), 2*leastLoop+truth(waits)*overlapped) {
		return false
	}
	jam := step.UnrollJam(factor, first.Loops[g.depth].Name)
	if waits && len(sameBody(g.stmts, first.Stmt)) == len(g.stmts) && p.stagger(g, jam) {
		return true
	}
	// A pass that only streams gains nothing from being jammed, and would have more streams.
	return len(gainers) < len(deepestOf(g.stmts)) && p.attempt(func() bool {
		return p.tryOn(g.stmts, step.Split(factor, first.Loops[g.depth].Name)) && p.tryOn(gainers, jam) && p.separable(gainers)
	}) || p.tryOn(g.stmts, jam) && p.separable(g.stmts)
}

// stagger jams rows of which each needs the one before, as in a Gauss-Seidel sweep. It skews them
// one step more than legality needs, so that the copies in one iteration do not wait for one another.
func (p *planner) stagger(g group, jam step.Step) bool {
	const maxSkew = 3
	loops, body := p.nest(g.stmts[0]).Loops[g.depth:], p.alone(g.stmts)
	if !updatesInPlace(g.stmts) || body.IsParallel(0, g.depth) {
		return false
	}
	for factor := range maxSkew {
		if body.IsPermutable(body.All(), g.depth, g.depth+1) {
			return p.attempt(func() bool {
				return p.tryOn(g.stmts, step.Skew(loops[1].Name, loops[0].Name, factor+1)) && p.tryOn(g.stmts, jam) && p.separable(g.stmts)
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
