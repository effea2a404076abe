package simt

import (
	"slices"

	"loopbook/internal/eval"
	"loopbook/internal/ir"
)

// registers are the values from memory that a compiler would have a warp keep.
type registers struct {
	values []held
	// The evaluator's counts at the last access.
	fences, loops int64
}

// A held value was loaded or stored since the last fence and the last store that may alias it, and
// in this iteration unless its address is invariant.
type held struct {
	twin      int
	invariant bool
	array     *eval.Array
	address   uint64 // a digest of all the lanes'
	// storedAt is the site that stored it, if no load that may alias it has come since.
	storedAt *eval.Site
}

// elides reports whether a compiler would leave an access out: a load of a value that is held, or a
// store that can wait for the end of its loop, for which the first one stands.
func (g *registers) elides(r *eval.Request, facts *siteFacts) bool {
	if r.Fences != g.fences {
		g.values, g.fences = g.values[:0], r.Fences
	}
	if r.Iteration != g.loops {
		g.values, g.loops = slices.DeleteFunc(g.values, func(h held) bool { return !h.invariant }), r.Iteration
	}
	this, elided := held{twin: facts.twin, invariant: facts.invariant, array: r.Array}, false
	if this.twin != 0 {
		this.address = digest(r)
	}
	kept := g.values[:0]
	for _, h := range g.values {
		switch {
		case h.twin == this.twin && h.array == this.array && h.address == this.address:
			elided, this.storedAt = !r.Write || h.invariant && h.storedAt == r.Site, h.storedAt
		case h.twin == this.twin:
		case !mayAlias(h.array, r.Array):
			kept = append(kept, h)
		case !r.Write:
			h.storedAt = nil
			kept = append(kept, h)
		}
	}
	if r.Write {
		this.storedAt = r.Site
	}
	if g.values = kept; this.twin != 0 {
		g.values = append(kept, this)
	}
	return elided
}

func digest(r *eval.Request) uint64 {
	const prime = 0x100000001b3
	sum := uint64(r.Lanes)
	for lane := range r.Lanes.Lanes() {
		sum = sum*prime + uint64(r.Offsets[lane])
	}
	return sum
}

// mayAlias reports whether a compiler has to assume that two arrays overlap.
func mayAlias(a, b *eval.Array) bool {
	if a == b || a.Var == nil || b.Var == nil {
		return true
	}
	return a.Space == b.Space && a.Space != ir.Constant && (a.Var.Param || b.Var.Param) && !a.Var.Restrict && !b.Var.Restrict
}
