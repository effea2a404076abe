package poly

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/affine"
	"loopbook/internal/intmath"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
)

// Aff is a quasi-affine expression of named counters and parameters. It is immutable, and prints
// in isl's notation.
type Aff affine.Sum[Atom]

// Atom is a name, or floor(Of / Divisor).
type Atom struct {
	Name    string
	Of      *Aff
	Divisor int64
}

// Same reports whether two atoms are the same name, or the same floor.
func (a Atom) Same(b Atom) bool {
	return a.Name == b.Name && a.Divisor == b.Divisor && (a.Of == nil || a.Of.Equal(*b.Of))
}

func (a Aff) sum() affine.Sum[Atom] { return affine.Sum[Atom](a) }

// Atoms yields each term as a factor and an atom.
func (a Aff) Atoms() iter.Seq2[int64, Atom] {
	return func(yield func(int64, Atom) bool) {
		for _, term := range a.Terms {
			if !yield(term.Factor, term.Atom) {
				return
			}
		}
	}
}

func (a Aff) has(match func(Atom) bool) bool {
	return slices.ContainsFunc(a.Terms, func(t affine.Term[Atom]) bool { return match(t.Atom) })
}

// mapped returns a with each atom replaced by its value.
func (a Aff) mapped(value func(Atom) Aff) Aff {
	return Aff(a.sum().Map(func(atom Atom) affine.Sum[Atom] { return value(atom).sum() }))
}

// Name returns the expression that is just a counter or a parameter.
func Name(name string) Aff { return Aff(affine.Just(Atom{Name: name})) }

// Number returns a constant expression.
func Number(n int64) Aff { return Aff{Constant: n} }

// Add returns a + b.
func (a Aff) Add(b Aff) Aff { return Aff(a.sum().Add(b.sum())) }

// Sub returns a - b.
func (a Aff) Sub(b Aff) Aff { return Aff(a.sum().Sub(b.sum())) }

// Plus returns a + n.
func (a Aff) Plus(n int64) Aff { return Aff(a.sum().Plus(n)) }

// Times returns n a.
func (a Aff) Times(n int64) Aff { return Aff(a.sum().Times(n)) }

// Floor returns a / divisor rounded down. The divisor is positive.
func (a Aff) Floor(divisor int64) Aff {
	if whole, rest := a.sum().Divide(divisor); rest.IsConstant() {
		return Aff(whole)
	}
	return Aff(affine.Just(Atom{Of: &a, Divisor: divisor}))
}

// Normal returns a with the whole multiples of each divisor moved out of the constant under its floor.
func (a Aff) Normal() Aff {
	return a.mapped(func(atom Atom) Aff {
		if atom.Of == nil {
			return Name(atom.Name)
		}
		of := atom.Of.Normal()
		whole := intmath.FloorDiv(of.Constant, atom.Divisor)
		return of.Plus(-whole * atom.Divisor).Floor(atom.Divisor).Plus(whole)
	})
}

// RoundedDown returns the greatest multiple of size that is not above a.
func (a Aff) RoundedDown(size int64) Aff { return a.Floor(size).Times(size) }

// Mod returns the remainder of [Aff.Floor], which is never negative.
func (a Aff) Mod(divisor int64) Aff { return a.Sub(a.RoundedDown(divisor)) }

// IsConstant reports whether a has no terms.
func (a Aff) IsConstant() bool { return len(a.Terms) == 0 }

// IsLinear reports whether a has no floors.
func (a Aff) IsLinear() bool { return !a.has(func(atom Atom) bool { return atom.Of != nil }) }

// Equal reports whether a and b have the same terms, in any order.
func (a Aff) Equal(b Aff) bool { return a.sum().Equal(b.sum()) }

// Coefficient returns the multiple of name in a, outside any floor.
func (a Aff) Coefficient(name string) int64 { return a.sum().Factor(Atom{Name: name}) }

// Uses reports whether a mentions any of the names.
func (a Aff) Uses(names ...string) bool {
	return a.has(func(atom Atom) bool {
		return slices.Contains(names, atom.Name) || atom.Of != nil && atom.Of.Uses(names...)
	})
}

// Substitute returns a with names replaced, all at once, by their values.
func (a Aff) Substitute(values map[string]Aff) Aff {
	return a.mapped(func(atom Atom) Aff {
		if value, known := values[atom.Name]; atom.Of != nil {
			return atom.Of.Substitute(values).Floor(atom.Divisor)
		} else if known {
			return value
		}
		return Name(atom.Name)
	})
}

// Shifted returns a as it is after each counter has grown by its offset.
func (a Aff) Shifted(counters []string, offsets []int64) Aff {
	values := map[string]Aff{}
	for i, counter := range counters {
		values[counter] = Name(counter).Plus(offsets[i])
	}
	return a.Substitute(values)
}

func (a Aff) String() string {
	var text strings.Builder
	write := func(n int64, atom string) {
		switch {
		case n < 0 && text.Len() == 0:
			text.WriteString("-")
		case n < 0:
			text.WriteString(" - ")
		case text.Len() > 0:
			text.WriteString(" + ")
		}
		switch n = max(n, -n); {
		case atom == "":
			fmt.Fprint(&text, n)
		case n == 1:
			text.WriteString(atom)
		default:
			fmt.Fprintf(&text, "%d*%s", n, atom)
		}
	}
	for factor, atom := range a.Atoms() {
		write(factor, atom.String())
	}
	if a.Constant != 0 || a.IsConstant() {
		write(a.Constant, "")
	}
	return text.String()
}

func (a Atom) String() string {
	if a.Of == nil {
		return a.Name
	}
	dividend := a.Of.String()
	if strings.ContainsAny(dividend, " *-") {
		dividend = "(" + dividend + ")"
	}
	return fmt.Sprintf("floor(%s/%d)", dividend, a.Divisor)
}

// FromISL returns an expression of isl's, with the given values for its inputs.
func FromISL(a isl.Aff, inputs []Aff) Aff {
	sum := Number(a.Constant)
	for i, coefficient := range a.Inputs {
		sum = sum.Add(inputs[i].Times(coefficient))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Params)) {
		sum = sum.Add(Name(name).Times(a.Params[name]))
	}
	for _, floor := range a.Floors {
		sum = sum.Add(FromISL(floor.Of, inputs).Times(floor.Coefficient))
	}
	return sum.Floor(a.Denominator)
}

// Names returns an expression for each name.
func Names(names []string) []Aff {
	affs := make([]Aff, len(names))
	for i, name := range names {
		affs[i] = Name(name)
	}
	return affs
}

// Tuple writes name[a, b, ...].
func Tuple(name string, coordinates []Aff) string {
	texts := lists.Map(coordinates, Aff.String)
	return name + "[" + strings.Join(texts, ", ") + "]"
}

// All writes the conjunction of constraints.
func All(constraints ...string) string {
	if len(constraints) == 0 {
		return "true"
	}
	return "(" + strings.Join(constraints, " and ") + ")"
}

func anyOf(constraints ...string) string {
	if len(constraints) == 0 {
		return "false"
	}
	return "(" + strings.Join(constraints, " or ") + ")"
}

// At returns the value of a, given that of each name.
func (a Aff) At(value func(name string) int64) int64 {
	return a.sum().Eval(func(atom Atom) int64 {
		if atom.Of != nil {
			return intmath.FloorDiv(atom.Of.At(value), atom.Divisor)
		}
		return value(atom.Name)
	})
}
