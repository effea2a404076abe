package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// flat is an element of a one-dimensional array, with its subscript taken apart: a[fixed... + moving...].
type flat struct {
	array         ir.Expr
	fixed, moving []ir.Expr // fixed terms are added, and do not change in the region
}

// bindOffsets gives a flattened matrix that starts inside an array a pointer of its own:
//
//	in[b*h*w + y*w + x]    =>    float *in_2 = in + b*h*w;  in_2[y*w + x]
//
// Its subscripts then split into rows and columns. An array that is written keeps one pointer, so
// only the terms that all its accesses share are taken out.
func (b *binder) bindOffsets() {
	uses, shared, strided := map[*ir.Var]int{}, map[*ir.Var][]ir.Expr{}, map[*ir.Var]bool{}
	written := map[*ir.Var]bool{}
	for n := range ir.All[ir.Node](b.Whole()) {
		if assign, ok := n.(*ir.Assign); ok {
			written[ir.Root(assign.Target)] = true
		} else if ref, ok := n.(*ir.Ref); ok {
			uses[ref.Var]++
		} else if f, ok := b.flatten(n); ok {
			v := ir.Root(f.array)
			if known, seen := shared[v]; seen {
				f.fixed, _ = common(known, f.fixed)
			}
			uses[v]--
			shared[v], strided[v] = f.fixed, strided[v] || slices.ContainsFunc(f.moving, b.hasStride)
		}
	}
	rewriter := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		f, ok := b.flatten(e)
		if !ok || uses[ir.Root(f.array)] != 0 || !strided[ir.Root(f.array)] {
			return e
		}
		v, offset, rest := ir.Root(f.array), f.fixed, []ir.Expr(nil)
		if written[v] {
			offset, rest = common(f.fixed, shared[v])
		}
		if len(offset) == 0 {
			return e
		}
		start := f.array
		for _, term := range offset {
			start = ir.NewBinary(ir.Add, start, SpelledOut(term))
		}
		subscript := ir.NewInt(0)
		for i, term := range slices.Concat(f.moving, rest) {
			if i == 0 {
				subscript = SpelledOut(term)
			} else if minus, ok := term.(*ir.Unary); ok && minus.Op == ir.Neg {
				subscript = ir.NewBinary(ir.Sub, subscript, SpelledOut(minus.X))
			} else {
				subscript = ir.NewBinary(ir.Add, subscript, SpelledOut(term))
			}
		}
		if !isInt(e.(*ir.Index)) { // the source added its terms to a pointer, where their sum cannot overflow
			subscript = widened(subscript)
		}
		return ir.Placed(ir.At(b.Bind(v.Name, Binding{Value: start, Within: v}), subscript), e.Position())
	}}
	for i, block := range b.Stmts {
		b.Stmts[i] = rewriter.OnBlock(block)
	}
}

func isInt(e *ir.Index) bool { return ir.Is[*ir.Ref](e.Base) && e.Index.Type() == ir.Int32 }

func widened(sum ir.Expr) ir.Expr {
	if pair, ok := sum.(*ir.Binary); ok && (pair.Op == ir.Add || pair.Op == ir.Sub) {
		return ir.NewBinary(pair.Op, widened(pair.X), SpelledOut(pair.Y))
	} else if sum.Type().Bits < 64 {
		return ir.Convert(sum, ir.Int64)
	}
	return sum
}

// common returns the terms that are also among others, and the rest.
func common(terms, others []ir.Expr) (both, rest []ir.Expr) {
	others = slices.Clone(others)
	for _, term := range terms {
		if i := slices.IndexFunc(others, func(other ir.Expr) bool { return ir.Equal(term, other) }); i >= 0 {
			both, others = append(both, term), slices.Delete(others, i, i+1)
		} else {
			rest = append(rest, term)
		}
	}
	return both, rest
}

func (b *binder) flatten(n ir.Node) (f flat, ok bool) {
	element, ok := n.(*ir.Index)
	if !ok || element.T.IsIndexable() {
		return f, false
	}
	parts := []ir.Expr{element.Index}
	f.array = element.Base
	for pair, ok := f.array.(*ir.Binary); ok && pair.Op == ir.Add; pair, ok = f.array.(*ir.Binary) {
		f.array, parts = pair.X, slices.Insert(parts, 0, pair.Y)
	}
	if cast, ok := f.array.(*ir.Cast); ok && cast.X.Type().IsIndexable() && cast.X.Type().Elem == cast.T.Elem {
		f.array = cast.X
	}
	for _, part := range parts {
		b.addTerms(&f, part)
	}
	return f, ir.Is[*ir.Ref](f.array) && b.isInvariant(f.array) && !ir.IsVolatile(element) &&
		!slices.ContainsFunc(parts, func(e ir.Expr) bool { return e.Type().Unsigned && e.Type().Bits < 64 || !isRepeatable(e) })
}

func (b *binder) addTerms(f *flat, e ir.Expr) {
	pair, _ := e.(*ir.Binary)
	switch {
	case pair != nil && pair.Op == ir.Add:
		b.addTerms(f, pair.X)
		b.addTerms(f, pair.Y)
	case pair != nil && pair.Op == ir.Sub:
		b.addTerms(f, pair.X)
		f.moving = append(f.moving, ir.NewUnary(ir.Neg, pair.Y))
	case b.isInvariant(e) && !ir.Is[*ir.Int](e):
		f.fixed = append(f.fixed, e)
	default:
		f.moving = append(f.moving, e)
	}
}

// hasStride reports whether a term multiplies what changes by a size.
func (b *binder) hasStride(term ir.Expr) bool {
	return ir.Contains(term, func(pair *ir.Binary) bool {
		return pair.Op == ir.Mul && !ir.Is[*ir.Int](pair.X) && !ir.Is[*ir.Int](pair.Y) && !b.isInvariant(pair)
	})
}
