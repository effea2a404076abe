// Package auto chooses schedules. Everything it chooses is a list of ordinary steps, so each is
// checked like a user's, and the list can be printed, edited and applied again.
//
// [Optimize] aims at one core with caches and vector registers. It distributes a nest into groups of
// statements that belong together and finds a band of permutable loops for each. A product gets tiles
// and a register block; other bands get a vector loop, tiles, packs and jams. Each choice notes the
// sizes at which it pays, and those become the nest's When. Threads come last. [Pluto], [Feautrier]
// and [Partition] are the classic affine schedulers alone.
package auto

import (
	"slices"

	"loopbook/internal/cost"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/guard"
	"loopbook/lib/schedule/internal/poly/step"
)

// Target is what Optimize knows of the machine, and what it may do.
type Target struct {
	L1, L2 int // bytes that one core can use
	CPU    *cost.CPU
	// Modest keeps to cheap steps: no skews and no register blocks.
	Modest bool
	// NoBlocks leaves products to tiles and jams.
	NoBlocks bool
	// Reassociate lets floating-point sums be split.
	Reassociate bool
}

// Optimize returns the state after the steps that should make each nest faster. A nest with nothing
// to gain keeps its order, and at most gets threads. It also reports whether leave to split
// floating-point sums would have helped.
func Optimize(state *step.State, target Target) (_ *step.State, waitsForSums bool) {
	p := &planner{plan: plan{state: state}, target: target}
	if !target.Modest && !target.NoBlocks {
		p.try(step.Untile())
		p.inlineOperands()
	}
	for p.region = range state.Schedules {
		source := p.schedule().Scop.Original()
		var idle [][]*poly.Stmt // the latest run of nests that gained nothing
		var versions [shapes][]step.Step
		var nests [][]*poly.Stmt
		for _, nest := range source.Children(source.All(), 0) {
			nests = append(nests, poly.Stmts(source.Nests[nest.Start:nest.End]))
		}
		for i := 0; i < len(nests); i++ {
			stmts := nests[i]
			if i+1 < len(nests) && p.attempt(func() bool { return p.fuseRows(stmts, nests[i+1]) }) {
				i++
			} else if !p.attempt(func() bool { return p.optimizeNest(stmts) }) {
				idle = append(idle, stmts)
				continue
			}
			p.fuse(idle)
			idle = nil
			for i, steps := range p.otherVersions(stmts) {
				versions[i] = append(versions[i], steps...)
			}
		}
		p.fuse(idle)
		for _, steps := range versions {
			p.try(step.Otherwise(steps...))
		}
	}
	return p.state, p.unsplit
}

// plan is what an attempt that fails takes back.
type plan struct {
	state *step.State
	needs []need // the conditions under which the steps for the present nest pay
}

type planner struct {
	plan
	region  int
	target  Target
	thin    []*poly.Counter // loops that are taken to be very short
	shallow bool            // dot products are taken to be short
	unsplit bool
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
	return p.try(confined(s, p.schedule(), stmts))
}

// attempt undoes what work did unless it succeeds.
func (p *planner) attempt(work func() bool) bool {
	before := p.plan
	ok := work()
	if !ok {
		p.plan = before
	}
	return ok
}

// nests returns where some statements are now, apart from their instances in register blocks.
func (p *planner) nests(stmts []*poly.Stmt) []poly.Nest {
	return slices.DeleteFunc(slices.Clone(p.schedule().Nests), func(n poly.Nest) bool { return !slices.Contains(stmts, n.Stmt) || n.Block != nil })
}

func (p *planner) nest(stmt *poly.Stmt) poly.Nest { return p.nests([]*poly.Stmt{stmt})[0] }

// subset returns the source's order of some statements.
func subset(scop *poly.Scop, stmts []*poly.Stmt) *poly.Schedule { return scop.Original().Only(stmts) }

// alone returns the present order of some statements, without the others.
func (p *planner) alone(stmts []*poly.Stmt) *poly.Schedule { return p.schedule().Only(stmts) }

// optimizeNest reports whether it found a gain for the statements of one outermost loop.
func (p *planner) optimizeNest(stmts []*poly.Stmt) bool {
	source, bold := subset(p.schedule().Scop, stmts), !p.target.Modest
	if p.needs = nil; !p.target.Reassociate && sumsInLanes(stmts) {
		return false
	}
	blocks := bold && !p.target.NoBlocks && p.thin == nil && hasPrivateProduct(source, 0)
	gained := p.thin == nil && !p.shallow && p.attempt(func() bool { return p.jamDots(stmts) }) ||
		blocks && p.reorder(source, outline{products: true}) ||
		bold && p.attempt(func() bool { return p.tilePanels(source) }) ||
		p.reorder(source, outline{modest: !bold}) ||
		bold && p.reorder(source, outline{modest: true}) || // the loops inside a band that gained nothing may still gain
		p.attempt(func() bool { return p.tileTable(source) })
	return p.finish(stmts, gained)
}

// finish splits a nest's sums, and if it gains by then, gives it its When and its threads.
func (p *planner) finish(stmts []*poly.Stmt, gained bool) bool {
	gained = p.freeInnermost(stmts) || gained
	if split := p.splitSums(stmts, gained); !gained && !split || !p.requireWork(stmts) {
		return false
	}
	p.keepSmallSizes(stmts)
	p.spread(stmts)
	return guard.Accepts(p.alone(stmts))
}

// reorder gives a nest an outline and improves the groups in it.
func (p *planner) reorder(source *poly.Schedule, o outline) bool {
	o.times, o.thin = step.Times{}, p.thin
	o.place(source, 0)
	return p.attempt(func() bool {
		if o.moved && !p.try(step.MapOf(source.Scop, o.times)) {
			return false
		}
		gained := false
		for _, g := range o.groups {
			improve := [...]func(group) bool{
				band: p.improveBand, rows: p.improveRows, columns: p.improveColumns, cells: p.improveCells,
				products: p.improveProducts, windows: p.improveWindows,
			}[g.form]
			improved := p.attempt(func() bool { return improve(g) })
			if !improved && g.form == products {
				return false
			}
			gained = improved || p.attempt(func() bool { return p.splitAtPivot(g) }) || p.jamChains(g) || gained
		}
		return gained && codegen.CheckBuffers(p.alone(poly.Stmts(source.Nests))) == nil
	})
}
