package sym

import (
	"cmp"
	"math"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
)

// proofSteps limits the search for a bound, which is exponential at worst.
// Running out gives a looser bound, never a wrong one.
const proofSteps = 300

// Range returns quick bounds on e, which take its terms to be independent.
func (e Expr) Range() (low, high int64) {
	values := e.quickRange()
	return values.Low, values.High
}

func (e Expr) quickRange() affine.Range {
	return e.sum.Range(func(a *atom) affine.Range { return a.values })
}

// Upper returns a number that e never exceeds.
func (e Expr) Upper() int64 {
	steps := proofSteps
	return e.upper(math.MinInt64, &steps)
}

// Lower returns a number that e is never below.
func (e Expr) Lower() int64 { return -e.Times(-1).Upper() }

// AtMost reports whether e ≤ f can be proved.
func (e Expr) AtMost(f Expr) bool {
	steps := proofSteps
	return e.Sub(f).upper(0, &steps) <= 0
}

// upper removes one atom at a time, the innermost first, so that what the
// terms have in common can cancel. Any bound up to enough ends the search.
func (e Expr) upper(enough int64, steps *int) int64 {
	low, best := e.Range()
	if *steps--; *steps < 0 || low == best || best <= enough {
		return best
	}
	t := slices.MaxFunc(e.Terms, byUrgency)
	rest := e.addScaled(t.Atom.expr(), -t.Factor)
	with := func(value Expr) int64 { return rest.addScaled(value, t.Factor).upper(enough, steps) }
	switch {
	case t.Atom.op == ir.NoOp && t.Factor > 0:
		return min(best, with(t.Atom.v.Last))
	case t.Atom.op == ir.NoOp:
		return min(best, with(t.Atom.v.First))
	case needsEveryArgument(t):
		worst := int64(math.MinInt64)
		for _, arg := range t.Atom.args {
			if worst = max(worst, with(arg)); worst >= best {
				return best
			}
		}
		return worst
	case t.Atom.op == ir.Min || t.Atom.op == ir.Max:
		for _, arg := range t.Atom.args {
			if best = min(best, with(arg)); best <= enough {
				break
			}
		}
		return best
	case t.Atom.op == ir.FloorDiv:
		dividend, divisor := t.Atom.args[0], t.Atom.args[1].sum.Constant
		if t.Factor < 0 {
			dividend = dividend.Plus(1 - divisor)
		}
		scaled := rest.Times(divisor).addScaled(dividend, t.Factor)
		best = min(best, intmath.FloorDiv(scaled.upper(math.MinInt64, steps), divisor))
	}
	if t.Factor > 0 {
		return min(best, with(Const(t.Atom.values.High)))
	}
	return min(best, with(Const(t.Atom.values.Low)))
}

// needsEveryArgument reports whether the term is the greatest of its cases, and not the least.
func needsEveryArgument(t term) bool {
	return t.Atom.op == ir.Max && t.Factor > 0 || t.Atom.op == ir.Min && t.Factor < 0
}

// byUrgency orders terms for removal. Among those of one depth, steps that lose
// nothing come first, and then the tallest atoms, which may uncover more such steps.
func byUrgency(a, b term) int {
	if a.Atom.depth == b.Atom.depth && needsEveryArgument(a) != needsEveryArgument(b) {
		if needsEveryArgument(a) {
			return 1
		}
		return -1
	}
	return cmp.Or(a.Atom.depth-b.Atom.depth, a.Atom.height-b.Atom.height)
}

// Rises reports whether e can be seen never to fall as v grows.
func (e Expr) Rises(v *Var) bool {
	for _, t := range e.Terms {
		switch {
		case !t.Atom.uses(v):
		case t.Atom.op == ir.NoOp:
			if t.Factor < 0 {
				return false
			}
		case t.Atom.op == ir.FloorMod || t.Atom.op == ir.Mul:
			return false
		case slices.ContainsFunc(t.Atom.args, func(arg Expr) bool { return !arg.Times(t.Factor).Rises(v) }):
			return false
		}
	}
	return true
}

// An Interval is the integers from Low to High inclusive.
type Interval struct{ Low, High Expr }

// Point returns the interval that holds only e.
func Point(e Expr) Interval { return Interval{e, e} }

// Span returns the interval between two constants.
func Span(low, high int64) Interval { return Interval{Const(low), Const(high)} }

// IsPoint reports whether the interval's ends are the same expression.
func (i Interval) IsPoint() bool {
	n, ok := i.Size().Constant()
	return ok && n == 1
}

// Size returns the number of integers in the interval.
func (i Interval) Size() Expr { return i.High.Sub(i.Low).Plus(1) }

// Hull returns the smallest interval that holds both.
func (i Interval) Hull(j Interval) Interval { return Interval{Min(i.Low, j.Low), Max(i.High, j.High)} }

// Uses reports whether either end mentions v.
func (i Interval) Uses(v *Var) bool { return i.Low.Uses(v) || i.High.Uses(v) }
