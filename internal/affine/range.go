package affine

import (
	"math/bits"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
)

// Huge bounds every range: arithmetic on ranges saturates there.
const Huge = 1 << 60

// A Range holds the integers from Low to High.
type Range struct{ Low, High int64 }

// Unbounded is the range of a value of which nothing is known.
var Unbounded = Range{-Huge, Huge}

// Point returns the range of one value.
func Point(value int64) Range { return Range{value, value} }

// Within reports whether r lies in outer.
func (r Range) Within(outer Range) bool { return outer.Low <= r.Low && r.High <= outer.High }

// Intersect returns the values in both ranges.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.Low, other.Low), min(r.High, other.High)}
}

// Hull returns the least range that holds both.
func (r Range) Hull(other Range) Range { return Range{min(r.Low, other.Low), max(r.High, other.High)} }

// Add returns the range of a sum.
func (r Range) Add(other Range) Range {
	if !r.Finite() || !other.Finite() {
		return Unbounded
	}
	return Range{max(r.Low+other.Low, -Huge), min(r.High+other.High, Huge)}
}

// Finite reports whether neither end of r has saturated.
func (r Range) Finite() bool { return r.Within(Range{1 - Huge, Huge - 1}) }

// Times returns the range of a multiple.
func (r Range) Times(n int64) Range { return BinaryRange(ir.Mul, r, Point(n)) }

func saturatedProduct(x, y int64) int64 {
	if estimate := float64(x) * float64(y); estimate >= Huge {
		return Huge
	} else if estimate <= -Huge {
		return -Huge
	}
	return x * y
}

// BinaryRange returns a range that holds an operator of the tree on any values in x and y.
func BinaryRange(op ir.Op, x, y Range) Range {
	corners := func(f func(x, y int64) int64) Range {
		a, b, c, d := f(x.Low, y.Low), f(x.Low, y.High), f(x.High, y.Low), f(x.High, y.High)
		return Range{min(a, b, c, d), max(a, b, c, d)}
	}
	monotonic := func(x, y int64) int64 { return Apply(op, x, y) }
	switch {
	case op == ir.Min || op == ir.Max:
		return corners(monotonic)
	case op == ir.BitAnd && y.Low >= 0:
		return Range{0, y.High}
	case op == ir.Rem && x.Low >= 0 && y.Low > 0:
		return Range{0, min(x.High, y.High-1)}
	case (op == ir.Rem || op == ir.FloorMod) && y.Low > 0:
		return Range{1 - y.High, y.High - 1}
	case !x.Finite() || !y.Finite():
	case op == ir.Add:
		return x.Add(y)
	case op == ir.Sub:
		return x.Add(y.Times(-1))
	case op == ir.Mul:
		return corners(saturatedProduct)
	case op == ir.Shl:
		return corners(func(x, y int64) int64 { return saturatedProduct(x, 1<<min(max(y, 0), 61)) })
	case op == ir.Shr:
		return corners(func(x, y int64) int64 { return x >> max(y, 0) })
	case op == ir.Div && y.Low <= 0 && y.High >= 0:
		return Range{min(x.Low, -x.High), max(x.High, -x.Low)}
	case op == ir.Div, op == ir.FloorDiv && y.Low > 0, op == ir.Lt:
		return corners(monotonic)
	case op == ir.BitAnd || op == ir.BitOr || op == ir.BitXor:
		limit := int64(1) << bits.Len64(uint64(max(x.High, y.High, -x.Low, -y.Low)))
		if x.Low < 0 || y.Low < 0 {
			return Range{-limit, limit - 1}
		}
		return Range{0, limit - 1}
	}
	return Unbounded
}

// Ranges gives the range of each counter, by slot.
type Ranges []Range

// Of returns a range that holds every value of e.
func (r Ranges) Of(e *Expr) Range {
	sum := Point(e.Constant)
	for _, t := range e.terms {
		sum = sum.Add(r[t.Atom].Times(t.Factor))
	}
	for _, a := range e.atoms {
		sum = sum.Add(r.ofAtom(a).Times(a.Factor))
	}
	return sum
}

func (r Ranges) ofAtom(a Term[operation]) Range {
	if a.Atom.op == ir.Lt {
		return BinaryRange(ir.Lt, r.Of(a.Atom.x.Sub(a.Atom.y)), Point(0))
	}
	return BinaryRange(a.Atom.op, r.Of(a.Atom.x), r.Of(a.Atom.y))
}

// Apply returns op of x and y, in a form as simple as the ranges allow.
func (r Ranges) Apply(op ir.Op, x, y *Expr) *Expr {
	if x.IsConst() && y.IsConst() {
		return Const(Apply(op, x.Constant, y.Constant))
	}
	switch op {
	case ir.Min, ir.Max:
		if chosen := r.choose(op, x, y); chosen != nil {
			return chosen
		}
	case ir.Lt:
		x, y = x.Sub(y), Const(0)
		if truth := BinaryRange(ir.Lt, r.Of(x), Point(0)); truth.Low == truth.High {
			return Const(truth.Low)
		}
	case ir.Mul:
		if x.IsConst() {
			return y.Times(x.Constant)
		} else if y.IsConst() {
			return x.Times(y.Constant)
		}
	case ir.FloorDiv:
		return r.floorDiv(x, y.Constant)
	}
	return operation{op, x, y}.expr()
}

// choose returns the operand that a min or max always has, or nil.
func (r Ranges) choose(op ir.Op, x, y *Expr) *Expr {
	difference := r.Of(x.Sub(y))
	switch {
	case difference.High <= 0 && op == ir.Min, difference.Low >= 0 && op == ir.Max:
		return x
	case difference.High <= 0, difference.Low >= 0:
		return y
	}
	return nil
}

// floorDiv takes the whole multiples of the divisor out of the division.
func (r Ranges) floorDiv(x *Expr, divisor int64) *Expr {
	whole := &Expr{}
	for _, t := range x.terms {
		if factor := nearestMultiple(t.Factor, divisor); factor != 0 {
			whole.terms = append(whole.terms, Term[counter]{factor, t.Atom})
		}
	}
	multiples, _ := Sum[operation]{Terms: x.atoms}.Divide(divisor)
	whole.atoms = multiples.Terms
	rest := x.addTimes(whole, -divisor)
	if quotient := BinaryRange(ir.FloorDiv, r.Of(rest), Point(divisor)); quotient.Low == quotient.High {
		return whole.Plus(quotient.Low)
	}
	return whole.Add(operation{ir.FloorDiv, rest, Const(divisor)}.expr())
}

// nearestMultiple returns x / divisor rounded to the nearest integer, halves down.
func nearestMultiple(x, divisor int64) int64 { return intmath.FloorDiv(x+(divisor-1)/2, divisor) }

// Distribute moves all of e inside its min or max, if it has just one. That lets
// terms cancel, as they do in the length of a tile: min(k+32, n) - k.
func (r Ranges) Distribute(e *Expr) *Expr {
	if len(e.atoms) != 1 || e.atoms[0].Atom.op != ir.Min && e.atoms[0].Atom.op != ir.Max {
		return e
	}
	a, linear := e.atoms[0], &Expr{Constant: e.Constant, terms: e.terms}
	if a.Factor < 0 {
		a.Atom.op = ir.Min + ir.Max - a.Atom.op
	}
	return r.Apply(a.Atom.op, r.Distribute(linear.addTimes(a.Atom.x, a.Factor)), r.Distribute(linear.addTimes(a.Atom.y, a.Factor)))
}
