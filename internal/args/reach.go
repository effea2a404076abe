package args

import (
	"math"
	"slices"

	"loopbook/internal/ir"
)

// Reach returns a number of elements that is enough for the pointer parameter param of f, judged
// from the bounds of f's loops without running them. It fails where a subscript depends on anything
// else, or where the pointer is used other than under a subscript.
func (values Values) Reach(f *ir.Func, param *ir.Var) (int64, bool) {
	r := reacher{f: f, param: param, spans: map[*ir.Var]span{}, known: true}
	for _, value := range values {
		if value.Param.Type.IsInteger() && !ir.Modifies(f.Body, value.Param) {
			r.spans[value.Param] = span{float64(value.Int()), float64(value.Int())}
		}
	}
	ir.Inspect(f.Body, r.visit)
	return int64(r.highest) + 1, r.known && r.highest < MaxBytes
}

// A span holds every value of an integer. Floats are exact in the range that matters, and do not wrap.
type span struct{ low, high float64 }

var unbounded = span{math.Inf(-1), math.Inf(1)}

func spanning(values ...float64) span { return span{slices.Min(values), slices.Max(values)} }

type reacher struct {
	f       *ir.Func
	param   *ir.Var
	spans   map[*ir.Var]span
	highest float64
	known   bool
}

func (r *reacher) visit(n ir.Node) bool {
	switch n := n.(type) {
	case *ir.Loop:
		if c, ok := n.Counter(); ok && c.Last != nil {
			first, last := r.span(c.First), r.span(c.Last)
			if r.spans[c.Var] = (span{first.low, max(first.low, last.high)}); c.Stride < 0 {
				r.spans[c.Var] = span{min(first.high, last.low), first.high}
			}
			ir.Inspect(n.Body, r.visit)
			delete(r.spans, c.Var)
			ir.Inspect(c.First, r.visit)
			ir.Inspect(n.Cond, r.visit)
			return false
		}
	case *ir.Decl:
		if n.Init != nil && n.Var.Type.IsInteger() && !ir.Modifies(r.f.Body, n.Var) {
			r.spans[n.Var] = r.span(n.Init)
		}
	case *ir.Address:
		r.known = r.known && ir.Root(n) != r.param
	case *ir.Index:
		if ir.IsRefTo(n.Base, r.param) {
			r.highest = max(r.highest, r.span(n.Index).high)
			ir.Inspect(n.Index, r.visit)
			return false
		}
	case *ir.Ref:
		r.known = r.known && n.Var != r.param
	}
	return true
}

func (r *reacher) span(e ir.Expr) span {
	switch e := e.(type) {
	case *ir.Int:
		return spanning(float64(e.Value))
	case *ir.Ref:
		if s, ok := r.spans[e.Var]; ok {
			return s
		}
	case *ir.Cast:
		if e.X.Type().IsInteger() && e.T.Bits >= 32 {
			return r.span(e.X)
		}
	case *ir.Unary:
		if x := r.span(e.X); e.Op == ir.Neg {
			return span{-x.high, -x.low}
		}
	case *ir.Select:
		x, y := r.span(e.Then), r.span(e.Else)
		return spanning(x.low, x.high, y.low, y.high)
	case *ir.Binary:
		return combine(e.Op, r.span(e.X), r.span(e.Y))
	}
	return unbounded
}

func combine(op ir.Op, x, y span) span {
	switch {
	case op == ir.Add:
		return span{x.low + y.low, x.high + y.high}
	case op == ir.Sub:
		return span{x.low - y.high, x.high - y.low}
	case op == ir.Mul:
		return spanning(x.low*y.low, x.low*y.high, x.high*y.low, x.high*y.high)
	case op == ir.Min:
		return span{min(x.low, y.low), min(x.high, y.high)}
	case op == ir.Max:
		return span{max(x.low, y.low), max(x.high, y.high)}
	case (op == ir.Div || op == ir.FloorDiv) && y.low > 0:
		quotients := spanning(x.low/y.low, x.low/y.high, x.high/y.low, x.high/y.high)
		return span{math.Floor(quotients.low), math.Trunc(quotients.high)}
	case (op == ir.Rem || op == ir.FloorMod) && y.low > 0:
		return span{1 - y.high, y.high - 1}
	default:
		return unbounded
	}
}
