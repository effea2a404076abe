// Package affine is the algebra of subscripts and loop bounds.
//
// A [Sum] is a constant plus multiples of atoms of any kind: names, nodes of a graph, operands in a
// tree. An [Expr] is the sum whose atoms are numbered counters and operations such as min, max and
// floor division. A [Range] bounds the values of either.
//
// All are immutable. Their arithmetic is that of the integers: callers keep values small enough not to
// overflow.
package affine

import (
	"slices"

	"loopbook/internal/intmath"
)

// An Atom is a part of a sum that is not itself a sum.
type Atom[A any] interface {
	Same(other A) bool
}

// A Term is a multiple of an atom.
type Term[A Atom[A]] struct {
	Factor int64
	Atom   A
}

// A Sum is a constant plus terms, in the order in which they were first added. No two have the same
// atom, and no factor is zero. The zero Sum is 0.
type Sum[A Atom[A]] struct {
	Terms    []Term[A]
	Constant int64
}

// Just returns the sum that is one atom.
func Just[A Atom[A]](atom A) Sum[A] { return Sum[A]{Terms: []Term[A]{{1, atom}}} }

// IsConstant reports whether s has no terms.
func (s Sum[A]) IsConstant() bool { return len(s.Terms) == 0 }

// Plus returns s + n.
func (s Sum[A]) Plus(n int64) Sum[A] { return Sum[A]{s.Terms, s.Constant + n} }

// Times returns s × n.
func (s Sum[A]) Times(n int64) Sum[A] { return Sum[A]{}.AddTimes(s, n) }

// Add returns s + other.
func (s Sum[A]) Add(other Sum[A]) Sum[A] { return s.AddTimes(other, 1) }

// Sub returns s - other.
func (s Sum[A]) Sub(other Sum[A]) Sum[A] { return s.AddTimes(other, -1) }

// AddTimes returns s + other × n.
func (s Sum[A]) AddTimes(other Sum[A], n int64) Sum[A] {
	return Sum[A]{addTerms(s.Terms, other.Terms, n), s.Constant + n*other.Constant}
}

func addTerms[A Atom[A]](terms, others []Term[A], n int64) []Term[A] {
	if len(others) == 0 {
		return terms
	}
	sum := append(make([]Term[A], 0, len(terms)+len(others)), terms...)
	for _, other := range others {
		if at := indexOf(terms, other.Atom); at >= 0 {
			sum[at].Factor += n * other.Factor
		} else {
			sum = append(sum, Term[A]{n * other.Factor, other.Atom})
		}
	}
	return slices.DeleteFunc(sum, func(t Term[A]) bool { return t.Factor == 0 })
}

func indexOf[A Atom[A]](terms []Term[A], atom A) int {
	return slices.IndexFunc(terms, func(t Term[A]) bool { return t.Atom.Same(atom) })
}

// Factor returns the multiple of an atom in s.
func (s Sum[A]) Factor(atom A) int64 {
	if at := indexOf(s.Terms, atom); at >= 0 {
		return s.Terms[at].Factor
	}
	return 0
}

// Equal reports whether two sums have the same constant and the same terms, in any order.
func (s Sum[A]) Equal(other Sum[A]) bool {
	return s.Constant == other.Constant && sameTerms(s.Terms, other.Terms)
}

func sameTerms[A Atom[A]](terms, others []Term[A]) bool {
	return len(terms) == len(others) &&
		!slices.ContainsFunc(terms, func(t Term[A]) bool { return Sum[A]{Terms: others}.Factor(t.Atom) != t.Factor })
}

// Divide returns whole and rest such that s = whole × divisor + rest. The rest has the terms that the
// divisor does not divide, and a constant from 0 to divisor - 1.
func (s Sum[A]) Divide(divisor int64) (whole, rest Sum[A]) {
	for _, t := range s.Terms {
		if t.Factor%divisor == 0 {
			whole.Terms = append(whole.Terms, Term[A]{t.Factor / divisor, t.Atom})
		} else {
			rest.Terms = append(rest.Terms, t)
		}
	}
	whole.Constant = intmath.FloorDiv(s.Constant, divisor)
	rest.Constant = s.Constant - divisor*whole.Constant
	return whole, rest
}

// Map returns s with each atom replaced by its value.
func (s Sum[A]) Map(value func(A) Sum[A]) Sum[A] {
	result := Sum[A]{Constant: s.Constant}
	for _, t := range s.Terms {
		result = result.AddTimes(value(t.Atom), t.Factor)
	}
	return result
}

// Eval returns the value of s, given that of each atom.
func (s Sum[A]) Eval(value func(A) int64) int64 {
	result := s.Constant
	for _, t := range s.Terms {
		result += t.Factor * value(t.Atom)
	}
	return result
}

// Range returns a range that holds s, given one for each atom.
func (s Sum[A]) Range(of func(A) Range) Range {
	result := Point(s.Constant)
	for _, t := range s.Terms {
		result = result.Add(of(t.Atom).Times(t.Factor))
	}
	return result
}
