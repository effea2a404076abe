package poly

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Code for images and grids chooses by position: x > 0 ? x - 1 : 0, min(x + 1, w - 1) or (x + 1) % w.
// Away from the borders each such choice always goes one way, and a loop without them can be vectorised.

// outcome is the value of a choice where a condition holds.
type outcome struct{ when, value ir.Expr }

// outcomesOf returns the usual outcomes of e, if it is a choice.
func outcomesOf(e ir.Expr) []outcome {
	if choice, ok := e.(*ir.Select); ok {
		return []outcome{{choice.Cond, choice.Then}, {ir.NewUnary(ir.Not, choice.Cond), choice.Else}}
	}
	pair, _ := e.(*ir.Binary)
	if pair == nil || !pair.T.IsInteger() {
		return nil
	}
	const leastPeriod = 16 // a shorter one is no grid's side
	x, y := pair.X, pair.Y
	within := func(a ir.Expr) outcome {
		return outcome{ir.NewBinary(ir.And, ir.NewBinary(ir.Ge, a, ir.NewInt(0)), ir.NewBinary(ir.Lt, a, y)), a}
	}
	switch period, constant := ir.ConstInt(y); {
	case pair.Op.IsComparison():
		return []outcome{{pair, ir.NewInt(1)}, {ir.NewUnary(ir.Not, pair), ir.NewInt(0)}}
	case pair.Op == ir.Min:
		return []outcome{{ir.NewBinary(ir.Le, x, y), x}, {ir.NewBinary(ir.Ge, x, y), y}}
	case pair.Op == ir.Max:
		return []outcome{{ir.NewBinary(ir.Ge, x, y), x}, {ir.NewBinary(ir.Le, x, y), y}}
	case pair.Op == ir.Rem && (!constant || period >= leastPeriod):
		return []outcome{within(x), within(ir.NewBinary(ir.Sub, x, y))}
	}
	return nil
}

// positional yields the outcomes of a statement's choices whose conditions depend on nothing but its
// counters and the parameters, with the constraint that each condition is.
func (s *Scop) positional(stmt *Stmt, yield func(o outcome, holds string, t *translator)) {
	if stmt.Opaque != nil {
		return
	}
	for e := range ir.All[ir.Expr](stmt.Body) {
		for _, o := range outcomesOf(e) {
			if !slices.ContainsFunc(stmt.Counters, func(c *Counter) bool { return ir.Uses(o.when, c.Var) }) {
				continue
			}
			trial := *s // translating may add parameters
			trial.Params = slices.Clip(s.Params)
			t := (&extractor{Scop: &trial, changed: plain.Changed(s.Form.Whole())}).translator(scope{counters: stmt.Counters})
			if holds, ok := t.condition(o.when); ok && len(trial.Params) == len(s.Params) {
				yield(o, All(append(t.required, holds)...), t)
			}
		}
	}
}

// Decided returns the rewriter that replaces each choice by its outcome, if that is the same throughout a nest.
func (s *Scop) Decided(nest Nest) ir.Rewriter {
	var sure []ir.Expr
	if nest.Domain != nest.Stmt.Domain {
		s.positional(nest.Stmt, func(o outcome, holds string, _ *translator) {
			if nest.Domain.IsSubset(s.Set("%s : %s", nest.Stmt.Tuple(), holds)) {
				sure = append(sure, o.when)
			}
		})
	}
	if sure == nil {
		return ir.Rewriter{}
	}
	var decided ir.Rewriter
	decided.From = func(original, e ir.Expr) ir.Expr {
		for _, o := range outcomesOf(original) {
			if slices.ContainsFunc(sure, func(when ir.Expr) bool { return ir.Equal(when, o.when) }) {
				return plain.SpelledOut(ir.Convert(decided.OnExpr(o.value), original.Type()))
			}
		}
		if pair, _ := e.(*ir.Binary); pair != nil && (pair.Op == ir.And || pair.Op == ir.Or) && isTest(pair.X) != isTest(pair.Y) {
			if neutral := map[ir.Op]int64{ir.And: 1}[pair.Op]; ir.IsInt(pair.X, neutral) {
				return pair.Y
			} else if ir.IsInt(pair.Y, neutral) {
				return pair.X
			}
		}
		return e
	}
	return decided
}

// Turns returns the values of a counter at which the statement's choices change, in terms of its other counters.
func (s *Scop) Turns(stmt *Stmt, counter string) (turns []Aff) {
	s.positional(stmt, func(o outcome, _ string, t *translator) {
		for test := range ir.All[*ir.Binary](o.when) {
			if !test.Op.IsComparison() {
				continue
			}
			xs, _ := t.modular(test.X)
			ys, _ := t.modular(test.Y)
			combine(xs, ys, func(x, y Aff) []formula {
				gap := x.Sub(y)
				if sign := gap.Coefficient(counter); sign*sign == 1 && gap.IsLinear() {
					turns = append(turns, Name(counter).Sub(gap.Times(sign)))
				}
				return nil
			})
		}
	})
	return turns
}

// Slope returns how far an integer expression moves, at most, when each counter moves by its step. It
// fails unless that is a constant.
func (s *Stmt) Slope(e ir.Expr, steps []int64) (slope int64, ok bool) {
	moves := false
	for i, c := range s.Counters {
		if ir.IsRefTo(e, c.Var) {
			return steps[i], true
		}
		moves = moves || steps[i] != 0 && s.DependsOn(e, c)
	}
	if !moves {
		return 0, true
	}
	if outcomes := outcomesOf(e); outcomes != nil {
		x, xKnown := s.Slope(outcomes[0].value, steps)
		y, yKnown := s.Slope(outcomes[1].value, steps)
		if x*x < y*y {
			x = y
		}
		return x, xKnown && yKnown && !ir.Has[*ir.Index](outcomes[0].when)
	}
	switch e := e.(type) {
	case *ir.Cast:
		return s.Slope(e.X, steps)
	case *ir.Binary:
		x, xKnown := s.Slope(e.X, steps)
		y, yKnown := s.Slope(e.Y, steps)
		left, leftConstant := ir.ConstInt(e.X)
		right, rightConstant := ir.ConstInt(e.Y)
		switch {
		case e.Op == ir.Add:
			return x + y, xKnown && yKnown
		case e.Op == ir.Sub:
			return x - y, xKnown && yKnown
		case e.Op == ir.Mul && (leftConstant || rightConstant):
			return x*right + y*left, xKnown && yKnown
		}
	}
	return 0, false
}
