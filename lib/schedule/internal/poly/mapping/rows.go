package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// A row kernel gives each grid point, a row, a team of threads, its lanes. They share out the
// iterations of the row's loops, and every lane has a copy of the row's scalars. A reduction makes a
// partial result in each lane, and the team combines those. A sum that must keep its order has its
// terms computed by the lanes and added by one thread.
//
// This file finds which launches suit that. rowcode.go writes the kernel.
type rows struct {
	*kernel
	// across says that neighbouring threads take neighbouring rows, because a row is a column in memory.
	across bool
	// folds holds the reductions, by array, of each phase that is shared out. Other phases are not in it.
	folds   map[*phase][][]*reduction
	ordered bool // some sum keeps its order

	each, group int64   // iterations that a lane takes at a time, and how far apart they are
	offset      ir.Expr // of the first of those
	lanes       ir.Expr
	lane, slot  ir.Expr    // the thread's place in its team, and the team's in the block
	first       ir.Expr    // iteration of any loop
	started     isl.Params // what is known of an iteration from that on
}

// shortRow is the length up to which one thread does better than a team.
const shortRow = 16

// rowsOf returns a launch as a row kernel, or nil if another kind suits it better.
func (r *region) rowsOf(l *launch, loops []string) *rows {
	all := l.all()
	if r.Plain || r.Threads != nil || r.Shared != nil || l.dims() == 0 || len(l.totals) > 0 ||
		!slices.ContainsFunc(all, func(s sliced) bool { return len(reductionsOf(s.Stmt)) > 0 && r.free(s) > 0 }) {
		return nil
	}
	w := &rows{kernel: newPhases(r, l, loops), folds: map[*phase][][]*reduction{}}
	w.splitStatements()
	reduces, others := false, false
	for _, p := range w.phases {
		if p.loop != nil && !w.spread(p) {
			return nil
		}
		w.findReferences(p)
		reduces = reduces || len(w.folds[p]) > 0
		others = others || p.loop != nil && slices.ContainsFunc(p.references, func(ref *reference) bool {
			return ref.Write && ref.Array.Private == 0 && ref.uses(iteration)
		})
	}
	// A sum that keeps its order gains from a team only if the row has more to do.
	if !reduces || w.ordered && !others && len(w.folds) < 2 || w.isProduct() || !w.orient() {
		return nil
	}
	w.findRegisters(false)
	if !w.shareRegisters() {
		return nil
	}
	return w
}

// splitStatements gives each statement outside the loops a phase of its own.
func (w *rows) splitStatements() {
	var phases []*phase
	for _, p := range w.phases {
		if p.loop != nil {
			phases = append(phases, p)
			continue
		}
		for _, s := range p.stmts {
			phases = append(phases, &phase{stmts: []sliced{s}})
		}
	}
	w.phases = phases
}

// spread chooses the innermost loop around all of a phase that carries nothing but reductions.
func (w *rows) spread(p *phase) bool {
	first, outermost := p.stmts[0], p.loop
	lists := slices.DeleteFunc(reductionsIn(p.stmts), func(list []*reduction) bool {
		return slices.ContainsFunc(list, func(red *reduction) bool {
			s := p.stmts[slices.IndexFunc(p.stmts, func(s sliced) bool { return s.Stmt == red.stmt })]
			return red.write.Subscripts == nil || !ir.Equal(red.write.Place, list[0].write.Place) ||
				slices.ContainsFunc(subscriptsOf(s.Stmt, red.write), func(a poly.Aff) bool { return !w.determined(s.Stmt, s.rows(), a) })
		})
	})
	nested := slices.ContainsFunc(p.stmts, func(s sliced) bool { return w.free(s) > 1 })
	for _, list := range lists {
		if slices.ContainsFunc(list, func(red *reduction) bool { return !w.reorders(red) }) {
			if w.ordered = true; len(list) > 1 || !list[0].oneTerm || nested {
				return false
			}
		}
	}
	for _, p.loop = range slices.Backward(first.Counters[:poly.CommonDepth(first.Stmt, p.stmts[len(p.stmts)-1].Stmt)]) {
		if p.loop != outermost && w.determined(first.Stmt, first.rows(), p.position()) || w.carries(p, lists) {
			continue
		}
		if least, greatest := w.positions(p, w.points).Bounds(0); len(lists) == 0 || !least.Finite || !greatest.Finite || greatest.Value-least.Value >= shortRow {
			p.depth, p.byLanes, w.folds[p] = 1, true, lists
			return true
		}
	}
	return false
}

// carries reports whether a dependence of one launch, other than those of some reductions, joins two
// iterations of a phase's loop.
func (w *rows) carries(p *phase, except [][]*reduction) bool {
	return slices.ContainsFunc(w.Dependences(), func(d *poly.Dependence) bool {
		source := slices.IndexFunc(p.stmts, func(s sliced) bool { return s.Stmt == d.Source })
		target := slices.IndexFunc(p.stmts, func(s sliced) bool { return s.Stmt == d.Target })
		if source < 0 || target < 0 || slices.ContainsFunc(except, func(list []*reduction) bool { return list[0].write.Array == d.Array }) {
			return false
		}
		pairs := d.Relation.Intersect(w.Compare(d.Source, p.position(), "!=", d.Target, p.position()))
		for depth, row := range p.stmts[source].rows() {
			pairs = pairs.Intersect(w.Compare(d.Source, row, "=", d.Target, p.stmts[target].rows()[depth]))
		}
		return !pairs.IsEmpty()
	})
}

// orient finds whether the rows lie along memory or across it, and reports whether all agree.
func (w *rows) orient() bool {
	var along, across bool
	for _, ref := range w.references() {
		if !w.varies(ref) {
			continue
		}
		near := func(name string) bool {
			step := ref.subscripts[len(ref.subscripts)-1].Coefficient(name)
			return step != 0 && max(step, -step) < leastRow
		}
		switch byRow := slices.ContainsFunc(w.pointNames(), near); {
		case near(iteration) && !byRow:
			along = true
		case byRow && !near(iteration):
			across = true
		}
	}
	w.across = across
	return along != across && (along || len(w.names) == 1 && !w.ordered)
}

// varies reports whether a reference reaches other elements in each row and at each iteration.
func (w *rows) varies(ref *reference) bool {
	return ref.uses(iteration) && ref.uses(w.pointNames()...) && rank(ref.Array) > ref.Array.Private
}

// shareRegisters keeps the registers of which all lanes can have equal copies, or each lane its own,
// and reports whether every statement can then run in all lanes or in one.
func (w *rows) shareRegisters() bool {
	for _, reg := range slices.Clone(w.registers) {
		if slices.ContainsFunc(reg.refs, func(ref *reference) bool {
			if !ref.Write || ref.phase.loop == nil || w.foldsInto(ref) {
				return !reg.t.IsNumber() && ref.phase.loop == nil
			}
			return ref.Array.Private <= slices.Index(ref.stmt.Counters, ref.phase.loop)
		}) {
			w.dropRegister(reg)
		}
	}
	for _, p := range w.phases {
		var toRegister, toMemory bool
		for _, ref := range p.references {
			if w.foldsInto(ref) && (ref.register == nil || !ref.register.t.IsNumber()) {
				return false
			}
			toRegister, toMemory = toRegister || ref.Write && ref.register != nil, toMemory || ref.Write && ref.register == nil
		}
		if p.loop == nil && toRegister && toMemory {
			return false
		}
	}
	return true
}

func (w *rows) foldsInto(ref *reference) bool {
	return slices.ContainsFunc(w.folds[ref.phase], func(list []*reduction) bool { return list[0].write.Array == ref.Array })
}

// wholeRows returns the runs of statements in one loop of the source that should be one row kernel,
// though each of their cycles could be a launch.
func (r *region) wholeRows(stmts []sliced, deps graph) (launches []*launch) {
	for len(stmts) > 0 {
		end := 1
		for end < len(stmts) && poly.CommonDepth(stmts[0].Stmt, stmts[end].Stmt) > len(stmts[0].host) {
			end++
		}
		run := stmts[:end]
		stmts = stmts[end:]
		if end == 1 || r.Plain || !slices.ContainsFunc(run, func(s sliced) bool { return len(reductionsOf(s.Stmt)) > 0 }) {
			continue
		}
		l := &launch{parts: [][]sliced{r.withGrid(run, deps)}}
		if !slices.ContainsFunc(l.all(), func(s sliced) bool { return r.free(s) > 1 }) && r.rowsOf(l, nil) != nil {
			launches = append(launches, l)
		}
	}
	return launches
}
