package lower

import (
	"math"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// A scope gives the values that variables take, by name. One that it lacks may be any int32.
type scope map[string]sym.Interval

// A ranger finds the interval of an integer expression.
//
// A buffer is sized at one loop and filled at a deeper one, so a smaller scope
// must never give a larger interval. Hence a rule that is not monotonic looks
// only at what an operand can be in any scope.
type ranger struct {
	sizes map[*algo.Func][]int64 // of the inputs
	calls map[callKey]sym.Interval
}

type callKey struct {
	f    *algo.Func
	args string
}

func anyOf(t *ir.Type) sym.Interval { return sym.Span(algo.Limits(t)) }

func fits(i sym.Interval, t *ir.Type) bool {
	least, most := algo.Limits(t)
	low, _ := i.Low.Range()
	_, high := i.High.Range()
	return low >= least && high <= most
}

func (r *ranger) interval(e *algo.Expr, vars scope) sym.Interval {
	if e.Type != ir.Int32 {
		vars = nil // whether it wraps must not depend on the scope
	}
	if result, ok := r.unwrapped(e, vars); ok && fits(result, e.Type) {
		return result
	}
	return anyOf(e.Type)
}

func (r *ranger) unwrapped(e *algo.Expr, vars scope) (sym.Interval, bool) {
	switch e.Kind {
	case algo.Literal:
		return sym.Point(sym.Const(int64(e.Number))), true
	case algo.Size:
		return sym.Point(sym.Const(r.sizes[e.Func][int(e.Number)])), true
	case algo.Variable:
		result, ok := vars[e.Name]
		return result, ok
	case algo.Call:
		if len(e.Func.Defs) == 1 {
			return r.call(e, vars), true
		}
	case algo.Cast:
		if from := e.Args[0].Type; from == ir.Bool {
			return sym.Span(0, 1), true
		} else if from.IsInteger() {
			return r.interval(e.Args[0], vars), true
		}
		return clampedFloat(e.Args[0])
	case algo.Select:
		return r.interval(e.Args[1], vars).Hull(r.interval(e.Args[2], vars)), true
	case algo.Math: // abs, the only one on integers
		x := r.interval(e.Args[0], vars)
		return sym.Interval{Low: sym.Max(sym.Const(0), x.Low, x.High.Times(-1)), High: sym.Max(x.High, x.Low.Times(-1))}, true
	case algo.Binary:
		return r.binary(e, vars)
	}
	return sym.Interval{}, false
}

// clampedFloat bounds the whole part of clamp(x, low, high), which is high if x is NaN.
func clampedFloat(e *algo.Expr) (sym.Interval, bool) {
	limits := func(e *algo.Expr, op ir.Op) bool {
		return e.Kind == algo.Binary && e.Op == op && e.Args[1].Kind == algo.Literal && math.Abs(e.Args[1].Number) <= maxElements
	}
	if !limits(e, ir.Max) || !limits(e.Args[0], ir.Min) {
		return sym.Interval{}, false
	}
	whole := func(limit *algo.Expr) int64 {
		if limit.Type == ir.Float32 {
			return int64(float32(limit.Number))
		}
		return int64(limit.Number)
	}
	low, high := whole(e.Args[1]), whole(e.Args[0].Args[1])
	return sym.Span(low, max(low, high)), true
}

// call looks into a pure Func, so that a table of indices bounds what it indexes.
func (r *ranger) call(e *algo.Expr, vars scope) sym.Interval {
	inner, key := scope{}, callKey{f: e.Func}
	for i, arg := range e.Args {
		values := r.interval(arg, vars)
		inner[e.Func.Vars[i]] = values
		key.args += values.Low.Key() + ":" + values.High.Key() + ";"
	}
	result, ok := r.calls[key]
	if !ok {
		result = r.interval(e.Func.Defs[0].Value, inner)
		r.calls[key] = result
	}
	return result
}

func (r *ranger) constant(e *algo.Expr) (int64, bool) {
	values := r.interval(e, nil)
	n, ok := values.Low.Constant()
	return n, ok && values.IsPoint()
}

func (r *ranger) binary(e *algo.Expr, vars scope) (sym.Interval, bool) {
	x := r.interval(e.Args[0], vars)
	switch e.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max:
		return combine(e.Op, x, r.interval(e.Args[1], vars))
	default:
	}
	n, ok := r.constant(e.Args[1])
	switch {
	case !ok || n < 0:
	case e.Op == ir.Div && n > 0:
		return sym.Interval{Low: x.Low.Div(n), High: x.High.Div(n)}, true
	case e.Op == ir.Shr:
		return sym.Interval{Low: x.Low.Div(1 << n), High: x.High.Div(1 << n)}, true
	case e.Op == ir.Shl:
		return combine(ir.Mul, x, sym.Point(sym.Const(1<<n)))
	case e.Op == ir.Rem && n > 0:
		return sym.Span(0, n-1), true
	case e.Op == ir.BitAnd:
		return sym.Span(0, n), true
	}
	return sym.Interval{}, false
}

func combine(op ir.Op, x, y sym.Interval) (sym.Interval, bool) {
	switch op {
	case ir.Add:
		return sym.Interval{Low: x.Low.Add(y.Low), High: x.High.Add(y.High)}, true
	case ir.Sub:
		return sym.Interval{Low: x.Low.Sub(y.High), High: x.High.Sub(y.Low)}, true
	case ir.Min:
		return sym.Interval{Low: sym.Min(x.Low, y.Low), High: sym.Min(x.High, y.High)}, true
	case ir.Max:
		return sym.Interval{Low: sym.Max(x.Low, y.Low), High: sym.Max(x.High, y.High)}, true
	case ir.Mul:
		if magnitude(x)*magnitude(y) < 1<<40 {
			corners := []sym.Expr{x.Low.Mul(y.Low), x.Low.Mul(y.High), x.High.Mul(y.Low), x.High.Mul(y.High)}
			return sym.Interval{Low: sym.Min(corners...), High: sym.Max(corners...)}, true
		}
	default:
	}
	return sym.Interval{}, false
}

func magnitude(i sym.Interval) float64 {
	low, _ := i.Low.Range()
	_, high := i.High.Range()
	return max(math.Abs(float64(low)), math.Abs(float64(high)))
}

// A box is an interval in each dimension.
type box []sym.Interval

func (b box) hull(other box) box {
	if b == nil {
		return other
	}
	result := slices.Clone(b)
	for i := range result {
		result[i] = result[i].Hull(other[i])
	}
	return result
}

func (r *ranger) box(args []*algo.Expr, vars scope) box {
	result := make(box, len(args))
	for i, arg := range args {
		result[i] = r.interval(arg, vars)
	}
	return result
}

// scopeOf returns the values of a definition's variables as it covers a box.
func (r *ranger) scopeOf(def *algo.Def, over box) scope {
	vars := scope{}
	for i := range def.Args {
		if name := def.PureVar(i); name != "" {
			vars[name] = over[i]
		}
	}
	if domain := def.RDom; domain != nil {
		for i, name := range domain.Vars {
			first, firstKnown := r.constant(domain.Mins[i])
			extent, extentKnown := r.constant(domain.Extents[i])
			if !firstKnown || !extentKnown || extent < 1 {
				diag.Raise(domain.Errorf("%s, in the update of %s, has no positive, constant extent", name, def.Func.Name).
					WithHint("  try: a first value and a count, as in rdom(-1, 3) for -1, 0 and 1"))
			}
			vars[name] = sym.Span(first, first+extent-1)
		}
	}
	return vars
}
