// Package sym proves bounds on sums of loop variables and of their minima, maxima, quotients and
// remainders, where each variable's own bounds are such sums of the outer ones.
//
// The sums, and the ranges of their operations, are those of package affine. Here they are kept in a
// normal form, so that equal parts cancel.
package sym

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/affine"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// A Var is a loop's variable. Its bounds use only variables of lower ID.
type Var struct {
	ID          int // from 1
	IR          *ir.Var
	First, Last Expr
}

// An Expr is a sum of atoms, in order of key. The zero Expr is 0.
type Expr struct{ sum }

type (
	sum  = affine.Sum[*atom]
	term = affine.Term[*atom]
)

// An atom is a variable, or an operator over args: Min, Max, Mul, or FloorDiv or FloorMod by a constant.
type atom struct {
	op     ir.Op
	v      *Var
	args   []Expr
	key    string // equal for equal atoms
	depth  int    // the highest ID of its variables
	height int    // how deeply atoms nest in it
	values affine.Range
}

func (a *atom) Same(b *atom) bool { return a.key == b.key }

func (a *atom) expr() Expr { return Expr{affine.Just(a)} }

// Const returns a constant.
func Const(n int64) Expr { return Expr{sum{Constant: n}} }

// Expr returns the variable as an expression.
func (v *Var) Expr() Expr {
	a := &atom{v: v, key: "v" + strconv.Itoa(v.ID), depth: v.ID, values: affine.Range{Low: v.First.Lower(), High: v.Last.Upper()}}
	return a.expr()
}

func compound(op ir.Op, args ...Expr) *atom {
	a := &atom{op: op, args: args, values: args[0].quickRange()}
	keys := make([]string, len(args))
	for i, arg := range args {
		if keys[i] = arg.Key(); i > 0 {
			a.values = affine.BinaryRange(op, a.values, arg.quickRange())
		}
		for _, t := range arg.Terms {
			a.depth, a.height = max(a.depth, t.Atom.depth), max(a.height, t.Atom.height+1)
		}
	}
	a.key = "w" + strconv.Itoa(int(op)) + "(" + strings.Join(keys, ",") + ")"
	return a
}

// within returns the atom, given that it lies from low to high.
func (a *atom) within(low, high int64) Expr {
	a.values = affine.Range{Low: low, High: high}
	return a.expr()
}

// Key returns a string that is equal for equal expressions.
func (e Expr) Key() string {
	var key []byte
	for _, t := range e.Terms {
		key = append(strconv.AppendInt(append(append(key, t.Atom.key...), '*'), t.Factor, 10), '+')
	}
	return string(strconv.AppendInt(append(key, '~'), e.sum.Constant, 10))
}

// Constant returns e's value if it has no variables.
func (e Expr) Constant() (int64, bool) { return e.sum.Constant, len(e.Terms) == 0 }

// Plus returns e + n.
func (e Expr) Plus(n int64) Expr { return Expr{e.sum.Plus(n)} }

// Times returns e × n.
func (e Expr) Times(n int64) Expr { return Expr{e.sum.Times(n)} }

// Add returns e + f.
func (e Expr) Add(f Expr) Expr { return e.addScaled(f, 1) }

// Sub returns e - f.
func (e Expr) Sub(f Expr) Expr { return e.addScaled(f, -1) }

func (e Expr) addScaled(f Expr, n int64) Expr {
	if f.IsConstant() {
		return e.Plus(n * f.sum.Constant)
	}
	return inOrder(e.AddTimes(f.sum, n))
}

// inOrder sorts the terms of a sum that nothing else holds yet.
func inOrder(s sum) Expr {
	slices.SortFunc(s.Terms, func(a, b term) int { return strings.Compare(a.Atom.key, b.Atom.key) })
	return Expr{s}
}

// Mul returns e × f.
func (e Expr) Mul(f Expr) Expr {
	if n, ok := f.Constant(); ok {
		return e.Times(n)
	}
	if n, ok := e.Constant(); ok {
		return f.Times(n)
	}
	return compound(ir.Mul, e, f).expr()
}

// divide returns whole and rest such that e = whole × n + rest.
func (e Expr) divide(n int64) (whole, rest Expr) {
	whole.sum, rest.sum = e.Divide(n)
	return whole, rest
}

// Div returns e divided by a positive n, rounded down.
func (e Expr) Div(n int64) Expr {
	whole, rest := e.divide(n)
	low, high := intmath.FloorDiv(rest.Lower(), n), intmath.FloorDiv(rest.Upper(), n)
	if low == high {
		return whole.Plus(low)
	}
	return whole.Add(compound(ir.FloorDiv, rest, Const(n)).within(low, high))
}

// Mod returns e modulo a positive n, from 0 to n - 1.
func (e Expr) Mod(n int64) Expr {
	_, rest := e.divide(n)
	if low := intmath.FloorDiv(rest.Lower(), n); low == intmath.FloorDiv(rest.Upper(), n) {
		return rest.Plus(-low * n)
	}
	return compound(ir.FloorMod, rest, Const(n)).within(0, n-1)
}

// Min returns the least of the expressions.
func Min(args ...Expr) Expr { return extreme(ir.Min, args) }

// Max returns the greatest of the expressions.
func Max(args ...Expr) Expr { return extreme(ir.Max, args) }

func extreme(op ir.Op, args []Expr) Expr {
	beats := func(a, b Expr) bool {
		if op == ir.Min {
			return a.AtMost(b)
		}
		return b.AtMost(a)
	}
	// Whole arguments first: that is cheaper, and keeps shared parts intact.
	args = unbeaten(args, beats)
	if len(args) == 1 {
		return args[0]
	}
	var flat []Expr
	for _, arg := range args {
		if len(arg.Terms) != 1 || arg.Terms[0].Atom.op != op || arg.Terms[0].Factor != 1 {
			flat = append(flat, arg)
			continue
		}
		for _, inner := range arg.Terms[0].Atom.args {
			flat = append(flat, inner.Plus(arg.sum.Constant))
		}
	}
	if len(flat) > len(args) {
		if args = unbeaten(flat, beats); len(args) == 1 {
			return args[0]
		}
	}
	slices.SortFunc(args, func(a, b Expr) int { return cmp.Compare(a.Key(), b.Key()) })
	shift := args[0].sum.Constant
	for i := range args {
		args[i] = args[i].Plus(-shift)
	}
	return compound(op, args...).expr().Plus(shift)
}

func unbeaten(args []Expr, beats func(a, b Expr) bool) []Expr {
	var kept []Expr
	for _, arg := range args {
		if !slices.ContainsFunc(kept, func(other Expr) bool { return beats(other, arg) }) {
			kept = append(slices.DeleteFunc(kept, func(other Expr) bool { return beats(arg, other) }), arg)
		}
	}
	return kept
}

// Uses reports whether e mentions v.
func (e Expr) Uses(v *Var) bool {
	return slices.ContainsFunc(e.Terms, func(t term) bool { return t.Atom.uses(v) })
}

func (a *atom) uses(v *Var) bool {
	return a.v == v || a.depth >= v.ID && slices.ContainsFunc(a.args, func(arg Expr) bool { return arg.Uses(v) })
}

// Linear writes e as factor × v + rest, where rest does not use v, if it can.
func (e Expr) Linear(v *Var) (factor int64, rest Expr, ok bool) {
	if i := slices.IndexFunc(e.Terms, func(t term) bool { return t.Atom.v == v }); i >= 0 {
		factor = e.Terms[i].Factor
		e = e.addScaled(e.Terms[i].Atom.expr(), -factor)
	}
	return factor, e, !e.Uses(v)
}

// Replace returns e with value in place of v.
func (e Expr) Replace(v *Var, value Expr) Expr {
	return inOrder(e.Map(func(a *atom) sum { return a.replace(v, value).sum }))
}

func (a *atom) replace(v *Var, value Expr) Expr {
	if !a.uses(v) {
		return a.expr()
	}
	args := lists.Map(a.args, func(arg Expr) Expr { return arg.Replace(v, value) })
	switch a.op {
	case ir.NoOp:
		return value
	case ir.FloorDiv:
		return args[0].Div(args[1].sum.Constant)
	case ir.FloorMod:
		return args[0].Mod(args[1].sum.Constant)
	case ir.Mul:
		return args[0].Mul(args[1])
	default:
		return extreme(a.op, args)
	}
}

// Eval returns e's value, given those of the variables by ID.
func (e Expr) Eval(values []int64) int64 {
	return e.sum.Eval(func(a *atom) int64 { return a.eval(values) })
}

func (a *atom) eval(values []int64) int64 {
	if a.v != nil {
		return values[a.v.ID]
	}
	result := a.args[0].Eval(values)
	for _, arg := range a.args[1:] {
		result = affine.Apply(a.op, result, arg.Eval(values))
	}
	return result
}
