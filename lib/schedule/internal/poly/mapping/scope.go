package mapping

import (
	"maps"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

// scope is a place in generated code: the values of the added parameters, and what is known there.
type scope struct {
	r      *region
	values map[string]ir.Expr
	known  isl.Params
}

func (s scope) with(name string, value ir.Expr) scope {
	s.values = maps.Clone(s.values)
	s.values[name] = value
	return s
}

func (s scope) knowing(fact isl.Params) scope {
	s.known = s.known.Intersect(fact)
	return s
}

func (s scope) value(name string) ir.Expr {
	if value := s.values[name]; value != nil {
		return value
	}
	return ir.Convert(s.r.Param(name).Value, s.r.IndexType)
}

func (s scope) aff(a poly.Aff) ir.Expr { return codegen.FromAff(a, s.widened(gainOfAff(a))) }

func (s scope) affs(list []poly.Aff) []ir.Expr {
	return lists.Map(list, s.aff)
}

func (s scope) expr(e isl.Expr) ir.Expr {
	value := s.widened(gainOf(e))
	return asUpperBounds.OnExpr(codegen.FromISL(e, func(leaf isl.Expr) ir.Expr {
		if leaf.Op == isl.Counter {
			return value(named(isl.CounterPrefix, int(leaf.Value)))
		}
		return value(leaf.Name)
	}))
}

// asUpperBounds turns isl's n >= i + 1 into i < n.
var asUpperBounds = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
	if test, ok := e.(*ir.Binary); ok && test.Op == ir.Ge {
		if sum, ok := test.Y.(*ir.Binary); ok && sum.Op == ir.Add {
			if _, constant := ir.ConstInt(sum.Y); constant {
				return ir.NewBinary(ir.Lt, affine(-1, term{1, sum}), test.X)
			}
		}
	}
	return e
}}

func (s scope) always(fact isl.Params) bool { return s.known.IsSubset(fact) }
func (s scope) never(fact isl.Params) bool  { return s.known.Intersect(fact).IsEmpty() }

// test returns the expression that is true where fact is.
func (s scope) test(fact isl.Params) ir.Expr {
	switch {
	case s.always(fact):
		return ir.NewInt(1)
	case s.never(fact):
		return ir.NewInt(0)
	}
	return s.expr(fact.Gist(s.known).Condition())
}

// extremes returns the range of one coordinate of a set, wherever that is not empty.
func (s scope) extremes(set isl.Set, coordinate int) (least, greatest ir.Expr) {
	low, high := set.Extremes(coordinate, s.known)
	if low.Op != isl.Number { // their difference is taken
		s.r.gain = max(s.r.gain, min(gainOf(low), mostGain)+min(gainOf(high), mostGain))
	}
	return s.expr(low), s.expr(high)
}

// when returns the statements that run body where fact holds.
func (s scope) when(fact isl.Params, body func(scope) []ir.Stmt) []ir.Stmt {
	if s.never(fact) {
		return nil
	}
	return guarded(s.test(fact), body(s.knowing(fact))...)
}

// either returns the statements that run then where fact holds, and otherwise elsewhere.
func (s scope) either(fact isl.Params, then, otherwise func() []ir.Stmt) []ir.Stmt {
	return branch(s.test(fact), then, otherwise)
}

func (s scope) index(name string) *ir.Var { return &ir.Var{Name: name, Type: s.r.IndexType} }
