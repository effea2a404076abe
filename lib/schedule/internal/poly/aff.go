package poly

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/intmath"
	"loopbook/lib/schedule/internal/isl"
)

// Aff is a quasi-affine expression of named counters and parameters. It is immutable, and prints
// in isl's notation.
type Aff struct {
	Terms    []Term
	Constant int64
}

// Term is a multiple of a name, or of floor(Of / Divisor).
type Term struct {
	Coefficient int64
	Name        string
	Of          *Aff
	Divisor     int64
}

// Atom is a name, or floor(Of / Divisor).
type Atom struct {
	Name    string
	Of      *Aff
	Divisor int64
}

// Atoms yields each term as a factor and an atom.
func (a Aff) Atoms() iter.Seq2[int64, Atom] {
	return func(yield func(int64, Atom) bool) {
		for _, term := range a.Terms {
			if !yield(term.Coefficient, Atom{term.Name, term.Of, term.Divisor}) {
				return
			}
		}
	}
}

// Name returns the expression that is just a counter or a parameter.
func Name(name string) Aff { return Aff{Terms: []Term{{Coefficient: 1, Name: name}}} }

// Number returns a constant expression.
func Number(n int64) Aff { return Aff{Constant: n} }

// Add returns a + b.
func (a Aff) Add(b Aff) Aff {
	terms := slices.Clone(a.Terms)
	for _, term := range b.Terms {
		if i := slices.IndexFunc(terms, term.sameAtom); i >= 0 {
			terms[i].Coefficient += term.Coefficient
		} else {
			terms = append(terms, term)
		}
	}
	return Aff{slices.DeleteFunc(terms, func(t Term) bool { return t.Coefficient == 0 }), a.Constant + b.Constant}
}

func (t Term) sameAtom(u Term) bool {
	return t.Name == u.Name && t.Divisor == u.Divisor && (t.Of == nil || t.Of.Equal(*u.Of))
}

// Sub returns a - b.
func (a Aff) Sub(b Aff) Aff { return a.Add(b.Times(-1)) }

// Plus returns a + n.
func (a Aff) Plus(n int64) Aff { return Aff{a.Terms, a.Constant + n} }

// Times returns n a.
func (a Aff) Times(n int64) Aff {
	if n == 0 {
		return Aff{}
	}
	terms := slices.Clone(a.Terms)
	for i := range terms {
		terms[i].Coefficient *= n
	}
	return Aff{terms, a.Constant * n}
}

// Floor returns a / divisor rounded down. The divisor is positive.
func (a Aff) Floor(divisor int64) Aff {
	switch {
	case divisor == 1:
		return a
	case a.IsConstant():
		return Number(intmath.FloorDiv(a.Constant, divisor))
	case !slices.ContainsFunc(a.Terms, func(t Term) bool { return t.Coefficient%divisor != 0 }):
		quotient := Aff{slices.Clone(a.Terms), intmath.FloorDiv(a.Constant, divisor)}
		for i := range quotient.Terms {
			quotient.Terms[i].Coefficient /= divisor
		}
		return quotient
	default:
		return Aff{Terms: []Term{{Coefficient: 1, Of: &a, Divisor: divisor}}}
	}
}

// Normal returns a with the whole multiples of each divisor moved out of the constant under its floor.
func (a Aff) Normal() Aff {
	sum := Number(a.Constant)
	for _, term := range a.Terms {
		atom := Name(term.Name)
		if term.Of != nil {
			of := term.Of.Normal()
			whole := intmath.FloorDiv(of.Constant, term.Divisor)
			atom = of.Plus(-whole * term.Divisor).Floor(term.Divisor).Plus(whole)
		}
		sum = sum.Add(atom.Times(term.Coefficient))
	}
	return sum
}

// RoundedDown returns the greatest multiple of size that is not above a.
func (a Aff) RoundedDown(size int64) Aff { return a.Floor(size).Times(size) }

// Mod returns the remainder of [Aff.Floor], which is never negative.
func (a Aff) Mod(divisor int64) Aff { return a.Sub(a.RoundedDown(divisor)) }

// IsConstant reports whether a has no terms.
func (a Aff) IsConstant() bool { return len(a.Terms) == 0 }

// IsLinear reports whether a has no floors.
func (a Aff) IsLinear() bool {
	return !slices.ContainsFunc(a.Terms, func(t Term) bool { return t.Of != nil })
}

// Equal reports whether a and b have the same terms, in any order.
func (a Aff) Equal(b Aff) bool {
	difference := a.Sub(b)
	return difference.IsConstant() && difference.Constant == 0
}

// Coefficient returns the multiple of name in a, outside any floor.
func (a Aff) Coefficient(name string) int64 {
	for _, term := range a.Terms {
		if term.Name == name {
			return term.Coefficient
		}
	}
	return 0
}

// Uses reports whether a mentions any of the names.
func (a Aff) Uses(names ...string) bool {
	return slices.ContainsFunc(a.Terms, func(t Term) bool {
		return slices.Contains(names, t.Name) || t.Of != nil && t.Of.Uses(names...)
	})
}

// Substitute returns a with names replaced, all at once, by their values.
func (a Aff) Substitute(values map[string]Aff) Aff {
	sum := Number(a.Constant)
	for _, term := range a.Terms {
		value, known := values[term.Name]
		if term.Of != nil {
			value = term.Of.Substitute(values).Floor(term.Divisor)
		} else if !known {
			value = Name(term.Name)
		}
		sum = sum.Add(value.Times(term.Coefficient))
	}
	return sum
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
	for _, term := range a.Terms {
		write(term.Coefficient, term.atom())
	}
	if a.Constant != 0 || a.IsConstant() {
		write(a.Constant, "")
	}
	return text.String()
}

func (t Term) atom() string {
	if t.Of == nil {
		return t.Name
	}
	dividend := t.Of.String()
	if strings.ContainsAny(dividend, " *-") {
		dividend = "(" + dividend + ")"
	}
	return fmt.Sprintf("floor(%s/%d)", dividend, t.Divisor)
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
	texts := make([]string, len(coordinates))
	for i, coordinate := range coordinates {
		texts[i] = coordinate.String()
	}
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
	sum := a.Constant
	for _, term := range a.Terms {
		if term.Of != nil {
			sum += term.Coefficient * intmath.FloorDiv(term.Of.At(value), term.Divisor)
		} else {
			sum += term.Coefficient * value(term.Name)
		}
	}
	return sum
}
