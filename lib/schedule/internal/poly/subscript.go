package poly

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly/plain"
)

// A flattened subscript such as (c*h + y)*w + x is not affine, so it is expanded into products of sizes
// with affine parts. The sizes that multiply counters must form a chain, here w and h*w, which gives the
// extents of the array. Each product goes to the outermost dimension whose stride divides it, and the new
// code tests that the inner dimensions stay within their extents.

// subscript is the value of one subscript. It is nil if that may be anything.
type subscript []formula

// relateAccesses gives every access its relation.
func (x *extractor) relateAccesses() {
	for _, array := range x.Arrays {
		accesses := slices.DeleteFunc(slices.Clone(x.found), func(a *foundAccess) bool { return a.Array != array })
		if split, ok := x.unflatten(accesses); ok {
			for i, access := range accesses {
				x.relate(access, split[i])
			}
			continue
		}
		for _, access := range accesses {
			x.relate(access, x.translateSubscripts(access))
		}
	}
}

func (x *extractor) translateSubscripts(access *foundAccess) []subscript {
	subscripts := make([]subscript, len(access.Indices))
	for i, e := range access.Indices {
		t := x.translator(access.in)
		if formulas, ok := t.exact(e); ok && t.commit() {
			subscripts[i] = formulas
		} else if access.stmt.Opaque == nil {
			x.note(t.reason(e), access)
		}
	}
	if x.leavesRow(access, subscripts) {
		x.note(x.Errorf(access.Place.Position(), "%s runs past the end of a row", ir.Text(access.Place)), access)
		clear(subscripts)
	}
	return subscripts
}

func (x *extractor) note(why *diag.Error, access *foundAccess) {
	why.Message += fmt.Sprintf(", so %s may touch more of %s than it does", access.stmt.Name, access.Array.Var.Name)
	if !slices.ContainsFunc(x.Notes, func(note *diag.Error) bool { return *note == *why }) {
		x.Notes = append(x.Notes, why)
	}
}

// leavesRow reports whether an inner subscript leaves its extent whatever the sizes. C forbids that,
// but it works in practice, and reaches an element that has other subscripts too. If it does so only
// for some sizes, they are taken out of InRows.
func (x *extractor) leavesRow(access *foundAccess, subscripts []subscript) bool {
	extents, _ := access.Array.Var.Type.Dims()
	written := slices.ContainsFunc(x.found, func(a *foundAccess) bool { return a.Array == access.Array && a.Write })
	if access.Array.Jagged || !written {
		return false
	}
	t := x.translator(access.in)
	for i := 1; i < len(subscripts); i++ {
		for _, f := range subscripts[i] {
			inside := f.value.String() + " >= 0"
			if extent, known := x.knownExtent(extents[i]); known {
				inside = fmt.Sprintf("0 <= %s < %s", f.value, extent)
				if extent.IsConstant() { // the sizes cannot be larger than a small array
					t.fairSize = min(cmp.Or(t.fairSize, defaultFairSize), max(2, extent.Constant/2))
				}
			}
			t.required = append(t.required, anyOf("not "+All(f.when), inside))
		}
	}
	assumed := x.Assumed
	stays := t.commit()
	x.InRows, x.Assumed = x.InRows.Intersect(x.Assumed.Gist(assumed)), assumed
	return !stays && access.certain // a condition on data may keep it inside
}

// knownExtent translates the extent of an array, if it still has the value that it had.
func (x *extractor) knownExtent(extent ir.Expr) (Aff, bool) {
	if extent == nil || !x.IsCurrent(extent) {
		return Aff{}, false
	}
	return x.translator(scope{}).single(extent)
}

// IsCurrent reports whether the extent of an array can be evaluated again in the region.
func (s *Scop) IsCurrent(extent ir.Expr) bool {
	return plain.IsInvariant(extent, plain.Changed(ir.NewBlock(s.Source...))) && !ir.Contains(extent, func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		return ok && (ir.Modifies(s.Func.Body, ref.Var) || ref.Var.Space != ir.Private && !ref.Var.Const || plain.MayBeHidden(s.Func, ref.Var)) || ir.Is[*ir.Member](n)
	})
}

func (x *extractor) relate(access *foundAccess, subscripts []subscript) {
	coordinates := Fresh("e", len(subscripts))
	constraints := slices.Clone(access.in.constraints)
	access.Bounded = true
	element := []Aff{}
	for i, formulas := range subscripts {
		cases := lists.Map(formulas, func(f formula) string { return All(f.when, coordinates[i]+" = "+f.value.String()) })
		if formulas == nil {
			access.Bounded = false
		} else {
			constraints = append(constraints, anyOf(cases...))
		}
		if len(formulas) == 1 {
			element = append(element, formulas[0].value)
		}
	}
	access.Exact = access.Bounded && access.certain && !access.partial
	if len(element) == len(subscripts) {
		if access.Element = element; !access.partial {
			access.Subscripts = element
		}
	}
	access.relate = func(array *Array) isl.Map {
		element := slices.Concat(access.stmt.CounterNames()[:array.Private], coordinates)
		return x.Map("%s -> %s : %s", access.stmt.Tuple(), Tuple(array.Name, Names(element)), All(constraints...)).Coalesce()
	}
	access.Relation = access.relate(access.Array)
}

// product is a term of a flattened subscript: an affine expression times some sizes.
type product struct {
	sizes []Aff // these use no counters
	rest  Aff
}

// unflatten splits the subscripts of a one-dimensional array such as A[i*n + j] into [i][j], on the
// assumption that j stays below n. It fails unless the array is used in that way throughout.
func (x *extractor) unflatten(accesses []*foundAccess) ([][]subscript, bool) {
	sums := make([][]product, len(accesses))
	translators := make([]*translator, len(accesses))
	for i, access := range accesses {
		if len(access.Indices) != 1 {
			return nil, false
		}
		var ok bool
		translators[i] = x.translator(access.in)
		if sums[i], ok = translators[i].products(access.Indices[0]); !ok {
			return nil, false
		}
	}
	extents, ok := extentsOf(sums)
	if !ok && len(accesses) > 0 {
		x.derived = nil
		flags := x.nestStrides(sums)
		for i, t := range translators {
			for _, flag := range flags {
				t.required = append(t.required, flag.Name+" = 1")
			}
			for _, binding := range x.derived {
				_ = x.load(binding, t.in, false, accesses[i].Place) // a product or a quotient has no risk
			}
		}
		extents, ok = extentsOf(sums)
	}
	if !ok {
		return nil, false
	}
	scaleRows(sums, extents)
	// Two pairs of subscripts may name one element if nothing writes it, as in the windows x[t*hop + i].
	overlaps := x.host && !slices.ContainsFunc(accesses, func(a *foundAccess) bool { return a.Write })
	assumed := x.Assumed
	split := make([][]subscript, len(accesses))
	for i, t := range translators {
		if split[i], ok = t.split(sums[i], extents, overlaps); !ok || !t.commit() {
			x.Assumed = assumed
			return nil, false
		}
	}
	accesses[0].Array.Rows = extents
	return split, true
}

// products expands e into a sum of products.
func (t *translator) products(e ir.Expr) ([]product, bool) {
	counters := counterNames(t.in.counters)
	switch e := e.(type) {
	case *ir.Cast:
		if from := e.X.Type(); from.IsInteger() && e.T.Bits >= max(from.Bits, 32) && !ir.Is[*ir.Ref](e.X) {
			return t.products(e.X)
		}
	case *ir.Unary:
		if e.Op == ir.Neg {
			return t.products(ir.NewBinary(ir.Sub, ir.NewInt(0), e.X))
		}
	case *ir.Binary:
		if e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Mul {
			break
		}
		xs, xOK := t.products(e.X)
		ys, yOK := t.products(e.Y)
		if !xOK || !yOK {
			return nil, false
		}
		if e.Op == ir.Mul {
			return multiply(xs, ys, counters)
		}
		for _, y := range ys {
			if e.Op == ir.Sub {
				y.rest = y.rest.Times(-1)
			}
			if plain := slices.IndexFunc(xs, func(x product) bool { return len(x.sizes) == 0 }); plain >= 0 && len(y.sizes) == 0 {
				xs[plain].rest = xs[plain].rest.Add(y.rest)
			} else {
				xs = append(xs, y)
			}
		}
		return xs, true
	}
	value, ok := t.single(e)
	if !ok && plain.IsInvariant(e, t.x.changed) { // such as w / 2, which has a formula for each sign
		value, ok = Name(t.x.AddParam(e).Name), true
	}
	return []product{{rest: value}}, ok
}

func multiply(xs, ys []product, counters []string) ([]product, bool) {
	var results []product
	for _, x := range xs {
		for _, y := range ys {
			result := product{slices.Concat(x.sizes, y.sizes), Number(1)}
			for _, factor := range []Aff{x.rest, y.rest} {
				switch {
				case factor.IsConstant():
					result.rest = result.rest.Times(factor.Constant)
				case !factor.Uses(counters...):
					result.sizes = append(result.sizes, factor)
				case result.rest.IsConstant():
					result.rest = factor.Times(result.rest.Constant)
				default:
					return nil, false
				}
			}
			if isHuge(formula{value: result.rest}) {
				return nil, false
			}
			results = append(results, result)
		}
	}
	return results, len(results) <= maxFormulas
}

// extentsOf returns the extents, innermost first, of the array that has these subscripts.
func extentsOf(sums [][]product) ([]Aff, bool) {
	var strides [][]Aff
	for _, p := range slices.Concat(sums...) {
		if len(p.sizes) > 0 && !p.rest.IsConstant() {
			strides = append(strides, p.sizes)
		}
	}
	slices.SortStableFunc(strides, func(a, b []Aff) int { return len(a) - len(b) })
	var extents []Aff
	for _, stride := range strides {
		further, divisible := without(stride, extents)
		if !divisible || len(further) > 1 {
			return nil, false
		}
		extents = append(extents, further...)
	}
	return extents, len(extents) > 0
}

// without returns the factors that are left when all of divisors are taken out.
func without(factors, divisors []Aff) ([]Aff, bool) {
	factors = slices.Clone(factors)
	for _, divisor := range divisors {
		i := slices.IndexFunc(factors, divisor.Equal)
		if i < 0 {
			return nil, false
		}
		factors = slices.Delete(factors, i, i+1)
	}
	return factors, true
}

// split shares a sum out among dimensions, and requires each inner one to stay within its extent
// unless the rows may overlap.
func (t *translator) split(sum []product, extents []Aff, overlaps bool) ([]subscript, bool) {
	values := make([]Aff, len(extents)+1) // innermost first
	for _, p := range sum {
		dimension := len(extents)
		left, divisible := without(p.sizes, extents)
		for !divisible {
			dimension--
			left, divisible = without(p.sizes, extents[:dimension])
		}
		switch {
		case len(left) == 0:
			values[dimension] = values[dimension].Add(p.rest)
		case len(left) == 1 && p.rest.IsConstant():
			values[dimension] = values[dimension].Add(left[0].Times(p.rest.Constant))
		default:
			return nil, false
		}
	}
	for i, extent := range extents {
		if t.carry(values[i:], extent); overlaps {
			t.required = append(t.required, extent.String()+" >= 0")
		} else {
			t.required = append(t.required, fmt.Sprintf("0 <= %s < %s", values[i], extent))
		}
	}
	subscripts := make([]subscript, len(values))
	for i, value := range values {
		subscripts[len(values)-1-i] = subscript{{always, value}}
	}
	return subscripts, true
}

// carry moves one extent between values[0] and the next dimension if values[0] is always outside
// it, as in A[i*n + j + n] and A[(i+1)*n - 1].
func (t *translator) carry(values []Aff, extent Aff) {
	never := func(format string, args ...any) bool {
		return t.x.points(t.in.where(fmt.Sprintf(format, args...), extent.String()+" > 0")).IsEmpty()
	}
	if never("%s >= 0", values[0]) {
		values[0], values[1] = values[0].Add(extent), values[1].Plus(-1)
	} else if never("%s < %s", values[0], extent) {
		values[0], values[1] = values[0].Sub(extent), values[1].Plus(1)
	}
}
