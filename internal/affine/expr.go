package affine

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
)

// An Expr is a constant plus multiples of counters and of atoms.
type Expr struct {
	Constant int64
	terms    []Term[counter]
	atoms    []Term[operation]
}

// A counter is known by its slot.
type counter int

func (c counter) Same(other counter) bool { return c == other }

// An operation is Min, Max, Lt, Mul, Div, a shift, an operator on bits, or FloorDiv by a positive constant.
type operation struct {
	op   ir.Op
	x, y *Expr
}

func (a operation) Same(b operation) bool { return a.op == b.op && a.x.Equal(b.x) && a.y.Equal(b.y) }

func (a operation) expr() *Expr { return &Expr{atoms: Just(a).Terms} }

// Const returns a constant.
func Const(value int64) *Expr { return &Expr{Constant: value} }

// Counter returns the counter in a slot.
func Counter(slot int) *Expr { return &Expr{terms: Just(counter(slot)).Terms} }

// IsConst reports whether e has no counter in it.
func (e *Expr) IsConst() bool { return len(e.terms) == 0 && len(e.atoms) == 0 }

// Plus returns e + n.
func (e *Expr) Plus(n int64) *Expr { return &Expr{e.Constant + n, e.terms, e.atoms} }

// Times returns e × n.
func (e *Expr) Times(n int64) *Expr { return Const(0).addTimes(e, n) }

// Add returns e + other.
func (e *Expr) Add(other *Expr) *Expr { return e.addTimes(other, 1) }

// Sub returns e - other.
func (e *Expr) Sub(other *Expr) *Expr { return e.addTimes(other, -1) }

func (e *Expr) addTimes(other *Expr, n int64) *Expr {
	return &Expr{e.Constant + n*other.Constant, addTerms(e.terms, other.terms, n), addTerms(e.atoms, other.atoms, n)}
}

// Equal reports whether two expressions are written the same.
func (e *Expr) Equal(other *Expr) bool {
	return e == other || e.Constant == other.Constant && sameTerms(e.terms, other.terms) && sameTerms(e.atoms, other.atoms)
}

// Size counts the nodes of e, stopping soon after limit.
func (e *Expr) Size(limit int) int {
	size := 1 + len(e.terms)
	for _, a := range e.atoms {
		if size <= limit {
			size += a.Atom.x.Size(limit - size)
			size += a.Atom.y.Size(limit - size)
		}
	}
	return size
}

// Factor returns the factor of a counter in the linear part.
func (e *Expr) Factor(slot int) int64 { return Sum[counter]{Terms: e.terms}.Factor(counter(slot)) }

// Below returns e without the linear terms of the slots from limit on.
func (e *Expr) Below(limit int) *Expr {
	terms := slices.DeleteFunc(slices.Clone(e.terms), func(t Term[counter]) bool { return int(t.Atom) >= limit })
	return &Expr{e.Constant, terms, e.atoms}
}

// Uses reports whether e has a counter in any slot from first to last.
func (e *Expr) Uses(first, last int) bool {
	return slices.ContainsFunc(e.terms, func(t Term[counter]) bool { return first <= int(t.Atom) && int(t.Atom) <= last }) || e.Bends(first, last)
}

// Bends reports whether any atom of e has a counter in a slot from first to last.
func (e *Expr) Bends(first, last int) bool {
	return slices.ContainsFunc(e.atoms, func(a Term[operation]) bool { return a.Atom.x.Uses(first, last) || a.Atom.y.Uses(first, last) })
}

// MultipleOf reports whether e's form shows it to be a multiple of n.
func (e *Expr) MultipleOf(n int64) bool {
	return e.Constant%n == 0 &&
		!slices.ContainsFunc(e.terms, func(t Term[counter]) bool { return t.Factor%n != 0 }) &&
		!slices.ContainsFunc(e.atoms, func(a Term[operation]) bool { return a.Factor%n != 0 })
}

// Eval returns the value of e.
func (e *Expr) Eval(counters []int64) int64 {
	value := e.Constant
	for _, t := range e.terms {
		value += t.Factor * counters[t.Atom]
	}
	for i := range e.atoms {
		a := &e.atoms[i]
		value += a.Factor * Apply(a.Atom.op, a.Atom.x.Eval(counters), a.Atom.y.Eval(counters))
	}
	return value
}

// Apply returns x op y. A division by zero gives 0, as it stands only where a guard keeps the value from being used.
func Apply(op ir.Op, x, y int64) int64 {
	switch op { // the frequent ones
	case ir.Min:
		return min(x, y)
	case ir.Max:
		return max(x, y)
	case ir.FloorDiv:
		return intmath.FloorDiv(x, y)
	}
	value, _ := ir.ApplyBinary(op, ir.Int64, x, y)
	return value
}

// String writes e with the counters as k0, k1 and so on.
func (e *Expr) String() string {
	var text strings.Builder
	fmt.Fprint(&text, e.Constant)
	for _, t := range e.terms {
		fmt.Fprintf(&text, "%+d*k%d", t.Factor, int(t.Atom))
	}
	for _, a := range e.atoms {
		fmt.Fprintf(&text, "%+d*%v(%v, %v)", a.Factor, a.Atom.op, a.Atom.x, a.Atom.y)
	}
	return text.String()
}
