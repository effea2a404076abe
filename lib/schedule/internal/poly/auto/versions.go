package auto

import (
	"fmt"
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// The shapes of a product that its first version turns away, and that get another.
const (
	fewRows = iota // as with a batch of one
	fewLanes
	fewTerms
	shapes
)

// otherVersions returns the steps for each of those shapes, where a nest has a product that may take it.
func (p *planner) otherVersions(stmts []*poly.Stmt) (versions [shapes][]step.Step) {
	scop, nests := p.schedule().Scop, p.alone(stmts).Nests
	blocked := slices.IndexFunc(nests, func(n poly.Nest) bool { return n.Block != nil })
	if blocked < 0 {
		if depth := p.dotDepth(stmts); depth != nil && !depth[0].IsConstant() {
			versions[fewTerms] = p.below(stmts, depth[0], p.leastDot(), func(other *planner) bool {
				other.shallow = true
				return other.optimizeNest(stmts)
			})
		}
		return versions
	}
	stmt, loops := nests[blocked].Stmt, nests[blocked].Block.Loops
	extents := extentsOf(scop, stmt)
	// A size that several loops share is not thin unless all is small, and deep nests take long to plan.
	thinCounter := func(loop poly.Loop, deepest int) int {
		i := slices.IndexFunc(stmt.Counters, func(c *poly.Counter) bool { return loop.Value.Uses(c.Name) })
		if extents[i].IsConstant() || slices.ContainsFunc(slices.Delete(slices.Clone(extents), i, i+1), extents[i].Equal) || len(extents) > deepest || isWrittenOut(scop, stmt) {
			return -1
		}
		return i
	}
	if i := thinCounter(loops[1], 4); i >= 0 {
		other := p.afresh()
		other.thin = stmt.Counters[i : i+1 : i+1]
		if found := productOf(scop, stmt, 0); found != nil && found.shared != nil && !found.sharesRows {
			other.thin = append(other.thin, found.shared) // it counts more rows
		}
		if other.optimizeNest(stmts) {
			versions[fewRows] = other.state.Steps
		}
	}
	if i := thinCounter(loops[0], 3); i >= 0 {
		versions[fewLanes] = p.below(stmts, extents[i], 2*leastLoop, func(other *planner) bool {
			other.thin = stmt.Counters[i : i+1]
			return other.optimizeNest(stmts)
		})
	}
	if i := thinCounter(loops[2], 3); i == 1 && loops[0].Value.Uses(stmt.Counters[2].Name) { // the source stores the result after each term
		versions[fewTerms] = p.below(stmts, extents[i], leastLoop, func(other *planner) bool {
			inside := sameLoop(stmts, stmt, i)
			return other.tryOn(inside, step.UnrollJam(2, stmt.Counters[i].Name)) && other.separable(inside) &&
				other.require(extents[i:i+1], 2) && other.require(extents[2:], 8*leastLoop) && other.finish(stmts, true)
		})
	}
	return versions
}

// afresh returns a planner that starts from the source's order.
func (p *planner) afresh() *planner {
	return &planner{plan: plan{state: step.Start(p.state.Model)}, region: p.region, target: p.target}
}

// below returns the steps that a fresh planner takes, for the sizes at which an extent is below a limit.
func (p *planner) below(stmts []*poly.Stmt, extent poly.Aff, limit int, plan func(*planner) bool) []step.Step {
	if other := p.afresh(); plan(other) && other.tryOn(stmts, step.When(fmt.Sprintf("%v < %d", extent, limit))) {
		return other.state.Steps
	}
	return nil
}
