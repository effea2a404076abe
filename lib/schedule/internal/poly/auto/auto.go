// Package auto chooses schedules. Everything it chooses is a list of ordinary steps, so each is
// checked like a user's, and the list can be printed, edited and applied again.
//
// [Optimize] aims at one core with caches and vector registers. It distributes a nest into groups of
// statements that belong together, finds a band of permutable loops for each, and then picks the
// vector loop, tiles, packs and register blocks. [Pluto], [Feautrier] and [Partition] are the
// classic affine schedulers alone.
package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/step"
)

// Target is what Optimize knows of the machine.
type Target struct {
	L1, L2 int // bytes that one core can use
	// Modest keeps to cheap steps: no skews and no register blocks.
	Modest bool
}

// Optimize returns the state after the steps that should make each nest faster. A nest with nothing
// to gain keeps its order, and at most gets a parallel mark.
func Optimize(state *step.State, target Target) *step.State {
	p := &planner{state: state, target: target}
	for p.region = range state.Schedules {
		source := state.Model.Scops[p.region].Original()
		for _, nest := range source.Children(source.All(), 0) {
			part := subset(source.Scop, statements(source.Nests[nest.Start:nest.End]))
			if !p.optimizeNest(part, !target.Modest) && !target.Modest {
				p.optimizeNest(part, false) // the loops inside a band that gained nothing may still gain
			}
		}
		for _, mark := range parallelSteps(p.schedule(), p.schedule().All(), 0, 1) {
			p.try(mark)
		}
	}
	return p.state
}

type planner struct {
	state  *step.State
	region int
	target Target
}

func (p *planner) schedule() *poly.Schedule { return p.state.Schedules[p.region] }

// try applies steps if they are all legal.
func (p *planner) try(steps ...step.Step) bool {
	next, ok := p.state.Try(steps...)
	if ok {
		p.state = next
	}
	return ok
}

// tryOn applies a step to some statements if that is legal.
func (p *planner) tryOn(stmts []*poly.Stmt, s step.Step) bool {
	return p.try(confined(s, p.schedule(), p.nests(stmts)))
}

// attempt undoes what work did unless it succeeds.
func (p *planner) attempt(work func() bool) bool {
	before := p.state
	ok := work()
	if !ok {
		p.state = before
	}
	return ok
}

// nests returns where some statements are now.
func (p *planner) nests(stmts []*poly.Stmt) []poly.Nest {
	return slices.DeleteFunc(slices.Clone(p.schedule().Nests), func(n poly.Nest) bool { return !slices.Contains(stmts, n.Stmt) })
}

func (p *planner) nest(stmt *poly.Stmt) poly.Nest { return p.nests([]*poly.Stmt{stmt})[0] }

func statements(nests []poly.Nest) []*poly.Stmt {
	stmts := make([]*poly.Stmt, len(nests))
	for i, nest := range nests {
		stmts[i] = nest.Stmt
	}
	return stmts
}

// subset returns the source's order of some statements.
func subset(scop *poly.Scop, stmts []*poly.Stmt) *poly.Schedule { return only(scop.Original(), stmts) }

func only(s *poly.Schedule, stmts []*poly.Stmt) *poly.Schedule {
	part, last := &poly.Schedule{Scop: s.Scop}, -1
	for i, nest := range s.Nests {
		if !slices.Contains(stmts, nest.Stmt) {
			continue
		}
		if nest.Shared = 0; last >= 0 {
			nest.Shared = s.Common(last, i)
		}
		part.Nests, last = append(part.Nests, nest.Clone()), i
	}
	return part
}

// optimizeNest reports whether it found a gain. It searches for bands across statements if bold.
func (p *planner) optimizeNest(source *poly.Schedule, bold bool) bool {
	o := &outline{times: step.Times{}, modest: !bold}
	o.place(source, 0)
	return p.attempt(func() bool {
		if o.moved && !p.try(step.MapOf(source.Scop, o.times)) {
			return false
		}
		gained := false
		for _, g := range o.groups {
			improve := [...]func(group) bool{band: p.improveBand, rows: p.improveRows, columns: p.improveColumns, cells: p.improveCells}[g.form]
			gained = p.attempt(func() bool { return improve(g) }) || p.attempt(func() bool { return p.splitAtPivot(g) }) || gained
		}
		return gained && p.fitsBuffers(source)
	})
}

// fitsBuffers reports whether the private scalars and the packs of a nest can be given storage.
func (p *planner) fitsBuffers(source *poly.Schedule) bool {
	return codegen.CheckBuffers(p.alone(statements(source.Nests))) == nil
}

// alone returns the present order of some statements, without the others.
func (p *planner) alone(stmts []*poly.Stmt) *poly.Schedule {
	return only(p.schedule(), stmts)
}
