package auto

import (
	"slices"

	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/step"
)

// The shape of a register block. Four by four needs one load for every two multiply-adds, whatever
// the width of the vectors, and eight chains hide the latency of an addition.
const (
	blockSide = 4
	chains    = 8
	// maxBlockAccesses bounds the accesses in an unrolled body, and so the compiler's time.
	maxBlockAccesses = 128
)

// transpose jams a band that walks some arrays along their rows and others down their columns, and
// reuses neither. Each line that a column meets is then used at once, and the rows still stream.
func (k *kernel) transpose() bool {
	inner := k.axes[len(k.axes)-1]
	across := slices.IndexFunc(k.axes, func(a *axis) bool {
		for access, moves := range inner.walk {
			if moves == strided && a.walk[access] != contiguous || len(access.Subscripts) > 1 && slices.ContainsFunc(k.axes, func(b *axis) bool { return b.walk[access] == still }) {
				return false
			}
		}
		return a.walk.count(strided) > 0 && a.trips >= chains
	})
	return across >= 0 && inner.walk.count(strided) > 0 && inner.walk.count(contiguous) > 0 && inner.parallel && len(k.core) == len(k.stmts) &&
		!k.hasPrivates() && countAccesses(k.core)*chains <= maxBlockAccesses &&
		k.require(k.extent(k.core[0], k.axes[across].name), chains) && k.requireLong(k.core[0], inner.name) &&
		k.tryOn(k.stmts, step.UnrollJam(chains, k.axes[across].name)) && k.separable(k.stmts)
}

// blockAxes chooses the loops to unroll into inner: one that reuses a load, and then the innermost
// that reuse a store. If inner is itself the sum, two that reuse loads.
func (k *kernel) blockAxes(outer []*axis, inner *axis) []*axis {
	var loads, stores []*axis
	for _, a := range slices.Backward(outer) {
		switch {
		case a.trips == 1:
		case a.reuses(inner, true):
			if len(stores) == 0 || stores[0].trips*a.trips <= shortLoop*shortLoop && len(stores) == 1 {
				stores = slices.Insert(stores, 0, a)
			}
		case a.reuses(inner, false) && len(loads) < 1+truth(!inner.parallel):
			loads = slices.Insert(loads, 0, a)
		}
	}
	return append(loads, stores...)
}

// jam unrolls loops into the innermost one, and reports whether it did. A loop whose borders will be
// peeled is left, since compilers take seconds over so many choices.
func (k *kernel) jam(body []*poly.Stmt, outer []*axis, inner *axis) bool {
	if slices.ContainsFunc(k.core, func(s *poly.Stmt) bool {
		return s.Opaque != nil || hasCalls(s) || interior(k.schedule().Scop, []*poly.Stmt{s}, inner.name) != nil
	}) {
		return false
	}
	axes := k.blockAxes(outer, inner)
	accesses, jammed := countAccesses(sameBody(k.core, k.core[0])), false
	for i, a := range axes {
		factor := blockSide
		switch {
		case a.trips <= shortLoop:
			factor = a.trips
		case len(axes) == 1 && a.trips >= chains:
			factor = chains
		case !inner.parallel && i > 0:
			factor = chains / blockSide
		}
		for factor > 2 && factor%2 == 0 && accesses*factor > maxBlockAccesses {
			factor /= 2
		}
		if accesses*factor <= maxBlockAccesses && k.tryOn(body, step.UnrollJam(factor, a.name)) {
			if accesses, jammed = accesses*factor, true; len(axes) == 1 && !k.beatsSource(inner) {
				k.require(k.extent(k.core[0], a.name), factor)
			}
		}
	}
	return jammed
}

// separable reports whether jammed statements get blocks without guards. One alone always does.
func (p *planner) separable(stmts []*poly.Stmt) bool {
	return len(stmts) == 1 || codegen.Separable(p.alone(stmts))
}
