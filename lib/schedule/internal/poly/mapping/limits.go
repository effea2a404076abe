package mapping

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// Generated code counts in 32 bits where the source does, which is faster, but its blocks overshoot the
// ends of loops and its bounds are sums that the source never formed. So an expression that can magnify its
// operands much is computed in 64 bits, and for the others the host tests that the sizes leave room.

const (
	overshoot = 1 << 20 // bounds how far beyond the end of a loop a block may count
	room      = math.MaxInt32 - 8*overshoot
	mostGain  = 4 // of an expression in 32 bits
)

// gainOf returns the most by which any part of an expression exceeds the greatest of its operands.
func gainOf(e isl.Expr) (gain int64) {
	switch {
	case e.Op == isl.Number && max(e.Value, -e.Value) > overshoot:
		return mostGain + 1
	case e.Op == isl.Number:
		return 0
	case e.Op == isl.Param || e.Op == isl.Counter:
		return 1
	case e.Op == isl.Mul && e.Args[0].Op == isl.Number:
		return min(max(e.Args[0].Value, -e.Args[0].Value), overshoot) * min(gainOf(e.Args[1]), overshoot)
	}
	for _, arg := range e.Args {
		if e.Op == isl.Add || e.Op == isl.Sub {
			gain += gainOf(arg)
		} else {
			gain = max(gain, gainOf(arg))
		}
	}
	return gain
}

func gainOfAff(a poly.Aff) (gain int64) {
	if max(a.Constant, -a.Constant) > overshoot {
		return mostGain + 1
	}
	for factor, t := range a.Atoms() {
		own := min(max(factor, -factor), overshoot)
		if t.Of != nil {
			own *= min(gainOfAff(*t.Of), overshoot)
		}
		gain += own
	}
	return gain
}

// widened returns a scope's value in a type that is wide enough for an expression of some gain.
func (s scope) widened(gain int64) func(name string) ir.Expr {
	if gain > mostGain {
		return func(name string) ir.Expr { return ir.Convert(s.value(name), ir.Int64) }
	}
	s.r.gain = max(s.r.gain, gain)
	return s.value
}

// sizesWithin returns the sizes of at most a magnitude.
func (r *region) sizesWithin(limit int64) isl.Params {
	var bounds []string
	for _, name := range r.ParamNames() {
		bounds = append(bounds, poly.Number(-limit).String()+" <= "+name+" <= "+poly.Number(limit).String())
	}
	return r.Where(poly.All(bounds...))
}

// countsWithin reports whether, at some sizes, no counter or loop of the host has a magnitude above limit.
func (r *region) countsWithin(stmts []sliced, sizes isl.Params, limit int64) bool {
	return !slices.ContainsFunc(stmts, func(s sliced) bool {
		values := append(poly.Names(s.CounterNames()), s.host...)
		reached := s.Domain.Given(sizes).Apply(r.valuesOf(s.Stmt, values...))
		box := r.box(slices.Repeat([]poly.Aff{poly.Number(-limit)}, len(values)), slices.Repeat([]int64{2*limit + 1}, len(values)))
		return !reached.IsSubset(box)
	})
}

// leavesRoom returns the test that nothing overflows in the code that has been generated for a plan.
func (r *region) leavesRoom(plan []node) ir.Expr {
	test := ir.NewInt(1)
	if r.IndexType != ir.Int32 {
		return test
	}
	stmts := lists.FlatMap(launchesIn(plan), (*launch).all)
	most := room / max(r.gain, 1)
	limit := most
	for limit > 0 && !r.countsWithin(stmts, r.sizesWithin(limit), most) {
		limit /= 2
	}
	outside := scope{r, nil, r.Possible}
	for _, p := range r.Params {
		name := poly.Name(p.Name)
		for _, side := range []poly.Aff{name, name.Times(-1)} {
			if fact := r.Where(side.String() + " <= " + poly.Number(limit).String()); !outside.always(fact) {
				op, bound := ir.Le, limit
				if !side.Equal(name) {
					op, bound = ir.Ge, -limit
				}
				test = both(test, ir.NewBinary(op, p.Value, ir.NewInt(bound)))
			}
		}
	}
	return test
}
