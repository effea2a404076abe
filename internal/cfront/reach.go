package cfront

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

// A bound is a polynomial in the parameters of a bare nest, by the factors of each term, such as "n * m".
// The parameters are sizes, so they are taken to be positive and large. Nil is no bound.
type bound map[string]int64

func (b bound) plus(other bound, factor int64) bound {
	if b == nil || other == nil {
		return nil
	}
	sum := maps.Clone(b)
	for term, n := range other {
		if sum[term] += factor * n; sum[term] == 0 {
			delete(sum, term)
		}
	}
	return sum
}

func (b bound) times(other bound) bound {
	const mostTerms = 64
	if b == nil || other == nil || len(b)*len(other) > mostTerms {
		return nil
	}
	product := bound{}
	for s, m := range b {
		for t, n := range other {
			factors := slices.DeleteFunc(strings.Split(s+" * "+t, " * "), func(factor string) bool { return factor == "" })
			slices.Sort(factors)
			product = product.plus(bound{strings.Join(factors, " * "): m * n}, 1)
		}
	}
	return product
}

// covers reports whether b is at least other, whatever the sizes.
func (b bound) covers(other bound) bool {
	difference := b.plus(other, -1)
	spare := difference[""]
	for term, n := range difference {
		if term != "" && n < 0 {
			return false
		} else if term != "" {
			spare += n
		}
	}
	return spare >= 0 || len(other) <= 1 && other[""] != 0 && len(difference) > 1 && other[""] < smallSubscript
}

// smallSubscript bounds the constant subscripts, as in a[2], that any size is taken to cover.
const smallSubscript = 4

func (b bound) String() string {
	terms := slices.SortedFunc(maps.Keys(b), func(s, t string) int {
		return preferring(b[s] > 0 && s != "", b[t] > 0 && t != "")*4 + preferring(s != "", t != "")*2 + strings.Compare(s, t)
	})
	var text strings.Builder
	for i, term := range terms {
		n := b[term]
		if n < 0 {
			text.WriteString(" - ")
		} else if i > 0 {
			text.WriteString(" + ")
		}
		if n = max(n, -n); n != 1 || term == "" {
			text.WriteString(strconv.FormatInt(n, 10) + map[bool]string{true: " * "}[term != ""])
		}
		text.WriteString(term)
	}
	return text.String()
}

type dimension struct {
	array string
	dim   int
}

// A reach has the largest subscripts of each dimension of a nest's arrays.
type reach struct {
	counters map[*ir.Var]ir.Counter
	largest  map[dimension][]bound
}

func reachOf(f *ir.Func) *reach {
	r := &reach{counters: map[*ir.Var]ir.Counter{}, largest: map[dimension][]bound{}}
	r.visit(f.Body)
	return r
}

func (r *reach) visit(n ir.Node) {
	if loop, ok := n.(*ir.Loop); ok {
		if c, counted := loop.Counter(); counted && c.Last != nil && !ir.Uses(c.First, c.Var) {
			if c.Stride < 0 {
				c.First, c.Last = c.Last, c.First
			}
			r.counters[c.Var] = c
			defer delete(r.counters, c.Var)
		}
	}
	if element, ok := n.(*ir.Index); ok {
		if v, subscripts := ir.Subscripts(element); v != nil {
			key := dimension{v.Name, len(subscripts) - 1}
			r.largest[key] = append(r.largest[key], r.limit(element.Index, true))
		}
	}
	ir.EachChild(n, r.visit)
}

// limit returns a bound on e from above or from below.
func (r *reach) limit(e ir.Expr, upper bool) bound {
	switch e := ir.Unconverted(e).(type) {
	case *ir.Int:
		return bound{}.plus(bound{"": e.Value}, 1)
	case *ir.Ref:
		c, isCounter := r.counters[e.Var]
		if !isCounter {
			return map[bool]bound{true: {e.Var.Name: 1}}[e.Var.Param && e.T.IsInteger()]
		}
		delete(r.counters, e.Var) // its bounds may mention it through another loop's
		defer func() { r.counters[e.Var] = c }()
		return r.limit(map[bool]ir.Expr{true: c.Last, false: c.First}[upper], upper)
	case *ir.Unary:
		if e.Op == ir.Neg {
			return bound{}.plus(r.limit(e.X, !upper), -1)
		}
	case *ir.Binary:
		return r.binaryLimit(e, upper)
	}
	return nil
}

func (r *reach) binaryLimit(e *ir.Binary, upper bool) bound {
	x := func() bound { return r.limit(e.X, upper) }
	n, isConstant := ir.ConstInt(e.Y)
	switch op := e.Op; {
	case op == ir.Add:
		return x().plus(r.limit(e.Y, upper), 1)
	case op == ir.Sub:
		return x().plus(r.limit(e.Y, !upper), -1)
	case op == ir.Mul:
		m, _ := ir.ConstInt(e.X)
		return r.limit(e.X, upper != (n < 0)).times(r.limit(e.Y, upper != (m < 0)))
	case (op == ir.Rem || op == ir.FloorMod) && upper:
		return r.limit(e.Y, true).plus(bound{"": 1}, -1)
	case (op == ir.Div || op == ir.FloorDiv || op == ir.Shr) && isConstant && n > 0 && upper:
		return x()
	case op == ir.Div || op == ir.FloorDiv || op == ir.Rem || op == ir.FloorMod:
		return map[bool]bound{true: {}}[!upper]
	case op == ir.Min && upper, op == ir.Max && !upper: // either side will do, and the plainer is likelier the size
		if y := r.limit(e.Y, upper); y != nil && (x() == nil || len(y.String()) < len(x().String())) {
			return y
		}
		return x()
	default:
		return nil
	}
}

// extent returns the extent that a dimension needs, or "" if that is not known.
func (r *reach) extent(array string, dim int) string {
	var largest []bound
	for _, b := range r.largest[dimension{array, dim}] {
		if b == nil {
			return ""
		}
		if !slices.ContainsFunc(largest, func(other bound) bool { return other.covers(b) }) {
			largest = append(slices.DeleteFunc(largest, b.covers), b)
		}
	}
	extent := ""
	for _, b := range largest {
		next := b.plus(bound{"": 1}, 1).String()
		if next == "" || strings.HasPrefix(next, " - ") {
			return ""
		}
		if extent != "" {
			next = "max(" + extent + ", " + next + ")"
		}
		extent = next
	}
	return extent
}
