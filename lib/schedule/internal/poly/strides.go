package poly

import (
	"slices"
	"strings"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// nestStrides prepares subscripts such as u[k*plane + j*row + i], whose strides are not written as
// multiples of one another. It guesses that those further from the plain term are the larger, and
// replaces plane by row times a new size. It returns the parameters that say whether that holds.
func (x *extractor) nestStrides(sums [][]product) (flags []*Param) {
	var extents []Aff
	for _, sum := range sums {
		for _, p := range outwards(sum) {
			further, divisible := without(p.sizes, extents)
			_, inside := without(extents, p.sizes)
			switch {
			case len(p.sizes) == 0 || p.rest.IsConstant() || inside:
			case divisible && len(further) == 1:
				extents = append(extents, further...)
			case divisible && !slices.ContainsFunc(further, func(a Aff) bool { return !a.IsLinear() }):
				area := x.area(further)
				extents = append(extents, area)
				replaceSizes(sums, p.sizes, extents)
			case slices.ContainsFunc(slices.Concat(sums...), func(other product) bool { return areIndependent(p.sizes, extents, other.sizes) }):
				return flags
			case len(p.sizes) == 1 && p.sizes[0].IsLinear() && !slices.ContainsFunc(extents, func(a Aff) bool { return !a.IsLinear() }):
				stride := p.sizes[0]
				rows, whole := x.quotient(stride, extents)
				extents, flags = append(extents, Name(rows.Name)), append(flags, whole)
				replaceSizes(sums, []Aff{stride}, extents)
			default:
				return flags
			}
		}
	}
	return flags
}

// areIndependent reports whether a term multiplies a stride by an extent, as in (y*stride + r)*w + x*stride.
// Neither is then a multiple of the other.
func areIndependent(stride, extents, term []Aff) bool {
	others, has := without(term, stride)
	return has && slices.ContainsFunc(others, func(size Aff) bool { return slices.ContainsFunc(extents, size.Equal) })
}

// outwards returns pointers to the terms of a sum, starting at the end that is nearer to its plain term.
func outwards(sum []product) []*product {
	terms := make([]*product, len(sum))
	for i := range sum {
		terms[i] = &sum[i]
	}
	if len(sum[0].sizes) > 0 || sum[0].rest.IsConstant() {
		slices.Reverse(terms)
	}
	return terms
}

func replaceSizes(sums [][]product, sizes, factors []Aff) {
	for _, sum := range sums {
		for i, p := range sum {
			if rest, has := without(p.sizes, sizes); has {
				sum[i].sizes = slices.Concat(rest, factors)
			}
		}
	}
}

// area returns a parameter for the product of some sizes, as in a[i*h*w + j].
func (x *extractor) area(sizes []Aff) Aff {
	var value ir.Expr = ir.IntOf(ir.Uint64, 1) // it must not overflow where no loop runs
	var names []string
	for i, size := range sizes {
		if factor := ir.Convert(x.linear(size), ir.Uint64); i == 0 {
			value = factor
		} else {
			value = ir.NewBinary(ir.Mul, value, factor)
		}
		names = append(names, size.String())
	}
	v := x.Form.Bind(identifier(strings.Join(names, " "), func(string) bool { return false }), plain.Binding{Value: ir.Convert(value, ir.Int64)})
	x.derived = append(x.derived, x.Form.Binding(ir.Root(v)))
	return Name(x.AddParam(v).Name)
}

// quotient returns parameters for a stride divided by some extents, and for whether nothing remains.
func (x *extractor) quotient(stride Aff, extents []Aff) (rows, whole *Param) {
	dividend, divisor := x.linear(stride), x.linear(extents[0])
	for _, extent := range extents[1:] {
		divisor = ir.NewBinary(ir.Mul, divisor, x.linear(extent))
	}
	bind := func(suffix string, value ir.Expr, flag bool) *Param {
		v := x.Form.Bind(identifier(stride.String(), func(string) bool { return false })+suffix, plain.Binding{Value: value, Flag: flag})
		x.derived = append(x.derived, x.Form.Binding(ir.Root(v)))
		return x.AddParam(v)
	}
	rows = bind("_rows", ir.Convert(ir.NewBinary(ir.Div, dividend, ir.NewBinary(ir.Max, divisor, ir.NewInt(1))), x.IndexType), false)
	return rows, bind("_whole", ir.NewBinary(ir.Eq, ir.NewBinary(ir.Mul, divisor, rows.Value), dividend), true)
}

// linear returns a sum of parameters in 64 bits.
func (x *extractor) linear(a Aff) ir.Expr {
	var sum ir.Expr
	for factor, atom := range a.Atoms() {
		term := ir.Convert(x.Param(atom.Name).Value, ir.Int64)
		if factor != 1 {
			term = ir.NewBinary(ir.Mul, ir.NewInt(factor), term)
		}
		if sum != nil {
			term = ir.NewBinary(ir.Add, sum, term)
		}
		sum = term
	}
	return ir.Plus(sum, a.Constant)
}

// scaleRows moves a constant factor of all the rows' numbers into their length. In rgb[(y*w + x)*3 + c]
// a row has 3*w elements.
func scaleRows(sums [][]product, extents []Aff) {
	for level := range extents {
		var outer []*product
		var factor int64
		for _, sum := range sums {
			for i, p := range sum {
				if _, has := without(p.sizes, extents[:level+1]); has {
					outer, factor = append(outer, &sum[i]), affine.GCD(factor, p.rest.Constant)
					for n := range p.rest.Atoms() {
						factor = affine.GCD(factor, n)
					}
				}
			}
		}
		if factor < 2 {
			continue
		}
		for _, p := range outer {
			others, _ := without(p.sizes, extents[level:level+1])
			p.sizes, p.rest = append(others, extents[level].Times(factor)), p.rest.Floor(factor)
		}
		extents[level] = extents[level].Times(factor)
	}
}
