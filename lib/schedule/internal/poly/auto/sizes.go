package auto

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"loopbook/internal/affine"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/step"
)

// The least sizes at which a rewrite repays its tests, its edges and its buffers.
const (
	leastWork        = 2048 // instances of a statement
	leastProductWork = 32768
	leastLoop        = 8  // iterations of a vector loop, or uses of a copy
	manyUses         = 16 // of a transposed copy, where the source runs in vectors without one
)

// ends returns the least and the greatest value that an expression takes in a statement, for those
// of the two that are one formula of the sizes.
func ends(scop *poly.Scop, stmt *poly.Stmt, value poly.Aff) (found []poly.Aff) {
	for _, sign := range []int64{1, -1} {
		values := stmt.Domain.Apply(scop.Map("%s -> [%s]", stmt.Tuple(), value.Times(sign))).Hull()
		if !values.IsBounded() {
			continue
		}
		if least, ok := scop.Map("[] -> [_v]").To(values).LexMin().Formula(); ok {
			found = append(found, poly.FromISL(least[0], nil).Times(sign))
		}
	}
	return found
}

// underOneFloor writes an expression with one floor, such as isl's n + floor(-n/2), as that floor alone: floor(n/2).
func underOneFloor(a poly.Aff) poly.Aff {
	for factor, atom := range a.Atoms() {
		if atom.Of == nil || factor*factor != 1 {
			continue
		}
		dividend := *atom.Of
		if rest := a.Sub(dividend.Floor(atom.Divisor).Times(factor)); rest.IsLinear() {
			if factor < 0 {
				dividend = dividend.Times(-1).Plus(atom.Divisor - 1)
			}
			return dividend.Add(rest.Times(atom.Divisor)).Floor(atom.Divisor)
		}
	}
	return a
}

// extentsOf returns about how many values each counter of a statement takes.
func extentsOf(scop *poly.Scop, stmt *poly.Stmt) []poly.Aff {
	const negligible = 4
	extents := exactExtents(scop, stmt)
	for i, extent := range extents {
		if !extent.IsConstant() && max(extent.Constant, -extent.Constant) <= negligible {
			extents[i].Constant = 0
		}
	}
	return extents
}

func exactExtents(scop *poly.Scop, stmt *poly.Stmt) []poly.Aff {
	const unknown = 64
	var extents []poly.Aff
	for _, c := range stmt.Counters {
		extent := poly.Number(unknown)
		if both := ends(scop, stmt, poly.Name(c.Name)); len(both) == 2 && (c.Stride == 1 || both[1].Sub(both[0]).IsLinear()) {
			extent = underOneFloor(both[1].Sub(both[0]).Plus(1))
		} else if loose := looseExtent(scop, stmt, c, extents); loose != nil {
			extent = *loose
		}
		extents = append(extents, extent)
	}
	return extents
}

// looseExtent returns a size that a counter stays below, for a loop that a guard also bounds. It
// prefers one that is not the extent of an outer loop.
func looseExtent(scop *poly.Scop, stmt *poly.Stmt, c *poly.Counter, outer []poly.Aff) (extent *poly.Aff) {
	for _, name := range scop.ParamNames() {
		if (extent == nil || slices.ContainsFunc(outer, extent.Equal)) && stmt.Domain.IsSubset(scop.Set("%s : 0 <= %s <= %s", stmt.Tuple(), c.Name, name)) {
			extent = new(poly.Name(name))
		}
	}
	return extent
}

// amount is a product of extents.
type amount []poly.Aff

// extent returns the extent of the counter after which a statement's loop is named, if there is one.
func (p *planner) extent(stmt *poly.Stmt, loop string) amount {
	if i := slices.Index(stmt.CounterNames(), loop); i >= 0 {
		return extentsOf(p.schedule().Scop, stmt)[i : i+1]
	}
	return amount{poly.Number(unbounded)}
}

// work returns how often the busiest of some statements runs.
func (p *planner) work(stmts []*poly.Stmt) amount {
	return exactExtents(p.schedule().Scop, deepestOf(stmts)[0])
}

// need is the condition that a product of sizes is large enough.
type need struct {
	sizes string // empty if they are all constant
	least float64
	// mayBeEmpty says that it need not fail where a size is 0.
	mayBeEmpty bool
}

// atLeast returns the condition that the amount is no less than least.
func (a amount) atLeast(least int) need {
	var factors []string
	left := float64(least)
	for _, extent := range a {
		extent.Terms = slices.SortedStableFunc(slices.Values(extent.Terms), func(x, y affine.Term[poly.Atom]) int { return truth(x.Factor < 0) - truth(y.Factor < 0) })
		switch text := extent.String(); {
		case extent.IsConstant():
			left /= float64(max(extent.Constant, 1))
		case len(extent.Terms) > 1 || extent.Constant != 0 || strings.HasPrefix(text, "-"):
			factors = append(factors, "("+text+")")
		default:
			factors = append(factors, text)
		}
	}
	return need{strings.Join(factors, " * "), math.Ceil(left), least <= 1}
}

func (n need) isSure() bool { return n.least <= 1 && (n.sizes == "" || n.mayBeEmpty) }

func (n need) isPossible() bool { return n.isSure() || n.sizes != "" }

func (n need) String() string {
	if n.isSure() {
		return "true"
	}
	return fmt.Sprintf("%s >= %.0f", n.sizes, n.least)
}

// require notes that the steps pay only if an amount is at least so large, and reports whether it may be.
func (p *planner) require(a amount, least int) bool {
	n := a.atLeast(least)
	if n.isSure() || !n.isPossible() {
		return n.isSure()
	}
	p.needs = slices.Clone(p.needs)
	if i := slices.IndexFunc(p.needs, func(known need) bool { return known.sizes == n.sizes }); i >= 0 {
		p.needs[i].least = max(p.needs[i].least, n.least)
	} else {
		p.needs = append(p.needs, n)
	}
	return true
}

// requireWork is require for the instances of the busiest of some statements.
func (p *planner) requireWork(stmts []*poly.Stmt) bool {
	if slices.ContainsFunc(arraysOf(stmts), func(a *poly.Array) bool { return a.Jagged }) { // the test for overlap sorts their rows
		return p.require(p.work(stmts), 16*leastWork)
	}
	return p.require(p.work(stmts), leastWork)
}

// requireLong is require for the extent of a vector loop. One whose length is not known needs more,
// for the compiler's tests and tails.
func (p *planner) requireLong(stmt *poly.Stmt, loop string) bool {
	extent := p.extent(stmt, loop)
	return p.require(extent, leastLoop*(1+truth(!extent[0].IsConstant())))
}

// keepSmallSizes keeps the source's order for the sizes that fall short of what the nest's steps need.
func (p *planner) keepSmallSizes(stmts []*poly.Stmt) {
	var texts []string
	for _, n := range slices.SortedStableFunc(slices.Values(p.needs), func(a, b need) int { return strings.Count(a.sizes, "*") - strings.Count(b.sizes, "*") }) {
		texts = append(texts, n.String())
	}
	if p.needs = nil; texts != nil {
		p.tryOn(stmts, step.When(strings.Join(texts, " && ")))
	}
}
