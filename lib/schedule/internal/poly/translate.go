package poly

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
)

// An integer expression becomes a list of affine formulas, each with the constraint under which it holds,
// since ?:, min, max and C's division have several. A part that is not affine but does not change becomes
// a parameter. Sums and products are computed modulo their type, and only where the value is used must it fit.

// formula is the value of an expression where a constraint holds.
type formula struct {
	when  string
	value Aff
}

const (
	always      = "true"
	maxFormulas = 16
	// maxCoefficient keeps products of coefficients within 64 bits.
	maxCoefficient = math.MaxInt32
)

// translator turns C's integer expressions into affine ones. C's arithmetic agrees with the
// integers' only while nothing wraps, so it collects that as requirements, for commit to assume.
type translator struct {
	x        *extractor
	in       scope
	within   isl.Set // where the requirements must hold, if not in the whole scope
	required []string
	culprit  ir.Expr // the innermost expression that is not affine
	// fairSize, if not 0, replaces defaultFairSize.
	fairSize int64
}

// defaultFairSize is the least size of a typical run. A requirement that only smaller ones meet is taken to fail.
const defaultFairSize = 16

func (x *extractor) translator(in scope) *translator { return &translator{x: x, in: in} }

func (t *translator) refuse(e ir.Expr) ([]formula, bool) {
	if t.culprit == nil {
		t.culprit = e
	}
	return nil, false
}

// reason explains why e could not be translated, or its requirements not assumed.
func (t *translator) reason(e ir.Expr) *diag.Error {
	if t.culprit == nil {
		return t.x.Errorf(e.Position(), "%s may wrap around in its unsigned or narrow type", ir.Text(e))
	}
	why := "is not an affine function of the counters and sizes"
	if ref, ok := t.culprit.(*ir.Ref); ok && t.x.changed[ref.Var] {
		why = "changes inside the region"
	} else if len(ir.Accesses(t.culprit)) > 0 {
		why = "depends on data"
	}
	return t.x.Errorf(t.culprit.Position(), "%s %s", ir.Text(t.culprit), why)
}

// commit assumes the requirements, unless that would rule out every run of a fair size.
func (t *translator) commit() bool {
	if len(t.required) == 0 {
		return true
	}
	x, points := t.x, t.within
	if points == (isl.Set{}) {
		points = x.points(t.in)
	}
	broken := points.Intersect(x.points(scope{counters: t.in.counters}.where("not " + All(t.required...)))).Params()
	if x.rulesOut(broken, points.Params(), cmp.Or(t.fairSize, defaultFairSize)) {
		return false
	}
	x.Assumed, t.required = x.Assumed.Subtract(broken), nil
	return true
}

// rulesOut reports whether some values of the parameters include all runs of a fair size.
func (s *Scop) rulesOut(broken, runs isl.Params, fairSize int64) bool {
	runs = runs.Intersect(s.Possible).Intersect(s.Assumed)
	var large []string
	for _, param := range s.Params {
		if !param.Flag {
			large = append(large, fmt.Sprintf("%s >= %d", param.Name, fairSize))
		}
	}
	if fair := runs.Intersect(s.Where(All(large...))); !fair.IsEmpty() {
		runs = fair
	}
	return !runs.IsEmpty() && runs.IsSubset(broken)
}

func inRange(value Aff, t *ir.Type) string {
	switch {
	case t.Kind == ir.BoolKind:
		return fmt.Sprintf("0 <= %s <= 1", value)
	case t.Bits == 64 && t.Unsigned:
		return fmt.Sprintf("0 <= %s", value)
	case t.Bits == 64:
		return always
	case t.Unsigned:
		return fmt.Sprintf("0 <= %s < %d", value, int64(1)<<t.Bits)
	default:
		return fmt.Sprintf("%d <= %s < %d", int64(-1)<<(t.Bits-1), value, int64(1)<<(t.Bits-1))
	}
}

// wraps reports whether C defines overflow in t. In int and long it is taken not to happen.
func wraps(t *ir.Type) bool { return t.Unsigned || t.Bits < 32 }

func (t *translator) requireRange(value Aff, typ *ir.Type) {
	if wraps(typ) {
		t.required = append(t.required, inRange(value, typ))
	}
}

func (t *translator) requireFit(formulas []formula, typ *ir.Type) {
	for _, f := range formulas {
		t.required = append(t.required, anyOf("not "+All(f.when), inRange(f.value, typ)))
	}
}

// exact returns the value of e.
func (t *translator) exact(e ir.Expr) ([]formula, bool) {
	formulas, ok := t.modular(e)
	if ok && wraps(e.Type()) && !ir.Is[*ir.Ref](e) {
		t.requireFit(formulas, e.Type())
	}
	return formulas, ok
}

// single returns the value of e if one formula gives it.
func (t *translator) single(e ir.Expr) (Aff, bool) {
	formulas, ok := t.exact(e)
	if !ok || len(formulas) != 1 {
		return Aff{}, false
	}
	return formulas[0].value, true
}

// modular returns a number that equals e modulo the size of e's type.
func (t *translator) modular(e ir.Expr) ([]formula, bool) {
	if !e.Type().IsInteger() {
		return t.refuse(e)
	}
	earlier := t.culprit
	formulas, ok := t.operation(e)
	if ok && len(formulas) <= maxFormulas && !slices.ContainsFunc(formulas, isHuge) {
		return formulas, true
	}
	if plain.IsInvariant(e, t.x.changed) {
		t.culprit = earlier
		return just(Name(t.x.AddParam(e).Name))
	}
	return t.refuse(e)
}

func isHuge(f formula) bool {
	const maxConstant = 1 << 40
	return max(f.value.Constant, -f.value.Constant) > maxConstant || f.value.Constant == math.MinInt64 ||
		slices.ContainsFunc(f.value.Terms, func(t affine.Term[Atom]) bool { return max(t.Factor, -t.Factor) > maxCoefficient })
}

func just(value Aff) ([]formula, bool) { return []formula{{always, value}}, true }

func (t *translator) operation(e ir.Expr) ([]formula, bool) {
	switch e := e.(type) {
	case *ir.Int:
		return just(Number(e.Value))
	case *ir.Ref:
		if counter := t.in.counter(e.Var); counter != nil {
			return just(Name(counter.Name))
		}
	case *ir.Cast:
		from := e.X.Type()
		if !from.IsInteger() || e.T.Kind == ir.BoolKind {
			break
		}
		formulas, ok := t.exact(e.X)
		if ok && !wraps(e.T) && from.Bits >= e.T.Bits && e.T.Bits < 64 {
			t.requireFit(formulas, e.T)
		}
		return formulas, ok
	case *ir.Unary:
		if e.Op == ir.Neg {
			formulas, ok := t.modular(e.X)
			return combine(formulas, []formula{{when: always}}, func(x, _ Aff) []formula { return []formula{{always, x.Times(-1)}} }), ok
		} else if e.Op == ir.Not && e.X.Type().IsInteger() && !plain.IsInvariant(e, t.x.changed) {
			return t.operation(ir.NewSelect(e.X, ir.NewInt(0), ir.NewInt(1)))
		}
	case *ir.Binary:
		return t.binary(e)
	case *ir.Select:
		return t.choice(e)
	}
	return nil, false
}

// combine applies op to each pair of formulas.
func combine(xs, ys []formula, op func(x, y Aff) []formula) []formula {
	var results []formula
	for _, x := range xs {
		for _, y := range ys {
			for _, result := range op(x.value, y.value) {
				results = append(results, formula{All(x.when, y.when, result.when), result.value})
			}
		}
	}
	return results
}

func (t *translator) binary(e *ir.Binary) ([]formula, bool) {
	operand := t.exact
	if e.Op == ir.Add || e.Op == ir.Sub || e.Op == ir.Mul {
		operand = t.modular
	}
	xs, ok := operand(e.X)
	if !ok {
		return nil, false
	}
	ys, ok := operand(e.Y)
	results := combine(xs, ys, func(x, y Aff) []formula {
		formulas := t.apply(e.Op, x, y)
		ok = ok && formulas != nil
		return formulas
	})
	return results, ok
}

// apply returns x op y, or nil if that is not affine.
func (t *translator) apply(op ir.Op, x, y Aff) []formula {
	if op == ir.Mul && x.IsConstant() {
		x, y = y, x
	}
	n := y.Constant
	small := y.IsConstant() && max(n, -n) <= maxCoefficient && max(x.Constant, -x.Constant) <= maxCoefficient
	one := func(value Aff) []formula { return []formula{{always, value}} }
	switch {
	case op == ir.Add:
		return one(x.Add(y))
	case op == ir.Sub:
		return one(x.Sub(y))
	case op == ir.Min:
		return []formula{{fmt.Sprintf("%s <= %s", x, y), x}, {fmt.Sprintf("%s > %s", x, y), y}}
	case op == ir.Max:
		return []formula{{fmt.Sprintf("%s >= %s", x, y), x}, {fmt.Sprintf("%s < %s", x, y), y}}
	case !small:
		return nil
	case op == ir.Mul:
		return one(x.Times(n))
	case op == ir.Shl && 0 <= n && n < 31:
		return one(x.Times(1 << n))
	case op == ir.Shr && 0 <= n && n < 31:
		return one(x.Floor(1 << n))
	case op == ir.BitAnd && n >= 0 && n&(n+1) == 0:
		return one(x.Mod(n + 1))
	case op == ir.BitXor && n == 1:
		return one(x.Plus(1).Sub(x.Mod(2).Times(2)))
	case n <= 0:
		return nil
	case op == ir.FloorDiv:
		return one(x.Floor(n))
	case op == ir.FloorMod:
		return one(x.Mod(n))
	case op == ir.Div:
		return t.truncating(x, func(x Aff) Aff { return x.Floor(n) })
	case op == ir.Rem:
		return t.truncating(x, func(x Aff) Aff { return x.Mod(n) })
	}
	return nil
}

// truncating applies C's / or %, which work on the magnitude of x and keep its sign.
func (t *translator) truncating(x Aff, op func(Aff) Aff) []formula {
	negative := x.String() + " < 0"
	if t.x.points(t.in.where(negative)).IsEmpty() {
		return []formula{{always, op(x)}}
	}
	return []formula{{x.String() + " >= 0", op(x)}, {negative, op(x.Times(-1)).Times(-1)}}
}

func (t *translator) choice(e *ir.Select) ([]formula, bool) {
	cond, ok := t.condition(e.Cond)
	var results []formula
	for i, side := range []ir.Expr{e.Then, e.Else} {
		if !ok {
			break
		}
		var formulas []formula
		formulas, ok = t.modular(side)
		for _, f := range formulas {
			results = append(results, formula{All([]string{cond, "not " + cond}[i], f.when), f.value})
		}
	}
	return results, ok
}

// condition returns the constraint, in parentheses, under which e is true.
func (t *translator) condition(e ir.Expr) (string, bool) {
	switch e := e.(type) {
	case *ir.Cast:
		if from := e.X.Type(); from.IsInteger() && (e.T.Kind == ir.BoolKind || e.T.Bits >= from.Bits && e.T.IsInteger()) && !ir.Is[*ir.Ref](e.X) {
			return t.condition(e.X)
		}
	case *ir.Unary:
		if e.Op == ir.Not {
			inner, ok := t.condition(e.X)
			return All("not " + inner), ok
		}
	case *ir.Binary:
		if e.Op == ir.And || e.Op == ir.Or {
			x, xAffine := t.condition(e.X)
			y, yAffine := t.condition(e.Y)
			if e.Op == ir.And {
				return All(x, y), xAffine && yAffine
			}
			return anyOf(x, y), xAffine && yAffine
		}
		if zero, ok := ir.ConstInt(e.Y); ok && zero == 0 && e.Op == ir.Ne && isTest(e.X) {
			return t.condition(e.X)
		}
		if e.Op.IsComparison() {
			return t.comparison(e.Op, e.X, e.Y)
		}
	}
	return t.comparison(ir.Ne, e, ir.NewInt(0))
}

func isTest(e ir.Expr) bool {
	pair, ok := e.(*ir.Binary)
	return ok && (pair.Op.IsComparison() || pair.Op == ir.And || pair.Op == ir.Or)
}

func (t *translator) comparison(op ir.Op, left, right ir.Expr) (string, bool) {
	xs, xAffine := t.exact(left)
	ys, yAffine := t.exact(right)
	spelling := op.String()
	if op == ir.Eq {
		spelling = "="
	}
	if len(xs) == 1 && ir.IsInt(right, 0) && op == ir.Ne { // for a flag, one convex set where != would make two
		if param := t.x.Param(xs[0].value.String()); param != nil && param.Flag {
			spelling = ">"
		}
	}
	var cases []string
	for _, f := range combine(xs, ys, func(x, y Aff) []formula { return []formula{{when: fmt.Sprintf("%s %s %s", x, spelling, y)}} }) {
		cases = append(cases, f.when)
	}
	return anyOf(cases...), xAffine && yAffine
}
