package plain

import (
	"math"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// The algebra of a walk. A value is a sum of products of expressions that are never assigned, so two values
// can be compared and subtracted wherever they were computed. Signed arithmetic is exact, since the source
// cannot overflow. Unsigned and narrow arithmetic is modular, and becomes one opaque factor when it is widened.

// product is some integer expressions multiplied together, in any order.
type product []ir.Expr

// Same reports whether two products have the same factors.
func (p product) Same(q product) bool {
	both, _ := common(p, q)
	return len(both) == len(p) && len(p) == len(q)
}

type sum = affine.Sum[product]

// value is an integer, or with a base the pointer that many elements further on. For a type that
// wraps, it is right modulo the size of the type.
type value struct {
	base ir.Expr
	sum
	needs []*need
}

// need is a condition that a value rests on. It is only required if the value is used.
type need struct {
	before *ir.Block // where it is to be tested
	test   ir.Expr   // may be nil
	// hoisted holds what the value uses, although the source only evaluates it inside a loop.
	hoisted ir.Expr
	// more holds what is needed besides. If one of those values is not known, lost is its variable.
	more []*need
	lost *ir.Var
	met  bool
}

func number(n int64) value { return value{sum: sum{Constant: n}} }

func atom(e ir.Expr) value { return value{sum: affine.Just(product{SpelledOut(e)})} }

// plus returns v + n·other, with the base of v.
func (v value) plus(other value, n int64) value {
	return value{v.base, v.AddTimes(other.sum, n), v.needing(other.needs...).needs}
}

func (v value) needing(needs ...*need) value {
	for _, n := range needs {
		if !slices.Contains(v.needs, n) {
			v.needs = append(slices.Clip(v.needs), n)
		}
	}
	return v
}

func (v value) is(n int64) bool { return v.IsConstant() && v.Constant == n }

// uses reports whether v mentions one of some variables.
func (v value) uses(vars map[*ir.Var]bool) bool {
	return v.base != nil && usesAny(v.base, vars) || slices.ContainsFunc(v.Terms, func(t affine.Term[product]) bool {
		return slices.ContainsFunc(t.Atom, func(factor ir.Expr) bool { return usesAny(factor, vars) })
	})
}

func usesAny(n ir.Node, vars map[*ir.Var]bool) bool {
	return ir.Contains(n, func(n ir.Node) bool { return ir.Is[*ir.Ref](n) && vars[n.(*ir.Ref).Var] })
}

// isModest reports whether v can be multiplied by another such value without overflow, and written out.
func (v value) isModest() bool {
	const maxTerms = 12
	large := func(n int64) bool { return n > math.MaxInt32 || n < math.MinInt32 }
	return len(v.Terms) <= maxTerms && !large(v.Constant) &&
		!slices.ContainsFunc(v.Terms, func(t affine.Term[product]) bool { return large(t.Factor) }) && IsSmall(v.in(ir.Int64))
}

// arithmetic returns the type in which parts of a value of type t are computed, so that none overflows.
func arithmetic(t *ir.Type) *ir.Type {
	if t.IsInteger() && t.Unsigned && t.Bits >= 32 {
		return t
	}
	return ir.Int64
}

// times returns x·y in the type t. A sum of sizes such as n - 2 stays one factor, because it may be the length of a row.
func (w *walker) times(x, y value, t *ir.Type) value {
	result := value{}.needing(x.needs...).needing(y.needs...)
	if x.IsConstant() {
		return result.plus(y, x.Constant)
	} else if y.IsConstant() {
		return result.plus(x, y.Constant)
	}
	for _, a := range w.factors(x, t) {
		for _, b := range w.factors(y, t) {
			term := number(1)
			if both := slices.Concat(a.Atom, b.Atom); len(both) > 0 {
				term = value{sum: affine.Just(both)}
			}
			result = result.plus(term, a.Factor*b.Factor)
		}
	}
	return result
}

// factors returns the terms of v that change in the region, and one for all the others.
func (w *walker) factors(v value, t *ir.Type) (terms []affine.Term[product]) {
	fixed := number(v.Constant)
	for _, term := range v.Terms {
		if one := (value{sum: affine.Just(term.Atom)}); one.uses(w.moving) {
			terms = append(terms, term)
		} else {
			fixed = fixed.plus(one, term.Factor)
		}
	}
	switch {
	case fixed.is(0):
		return terms
	case fixed.IsConstant():
		return append(terms, affine.Term[product]{Factor: fixed.Constant})
	case fixed.Constant == 0 && len(fixed.Terms) == 1:
		return append(terms, fixed.Terms...)
	}
	return append(terms, affine.Term[product]{Factor: 1, Atom: product{fixed.in(arithmetic(t))}})
}

// in writes the sum of v, with all its arithmetic in the type t.
func (v value) in(t *ir.Type) ir.Expr {
	beside := func(e ir.Expr) ir.Expr { // an operand whose partner has the type t
		if e.Type().Bits < t.Bits {
			return ir.Coerce(e, t)
		}
		return ir.Convert(e, t)
	}
	var total ir.Expr
	for _, term := range v.Terms {
		e := ir.Convert(term.Atom[0], t)
		if total != nil && len(term.Atom) == 1 && max(term.Factor, -term.Factor) == 1 {
			e = beside(term.Atom[0])
		}
		for _, factor := range term.Atom[1:] {
			e = ir.NewBinary(ir.Mul, e, beside(factor))
		}
		if size := max(term.Factor, -term.Factor); size > 1 {
			e = ir.NewBinary(ir.Mul, ir.NewInt(size), e)
		}
		switch {
		case total != nil:
			total = ir.NewBinary(map[bool]ir.Op{true: ir.Add, false: ir.Sub}[term.Factor > 0], total, e)
		case term.Factor < 0:
			total = ir.NewUnary(ir.Neg, e)
		default:
			total = e
		}
	}
	if total == nil {
		return ir.IntOf(t, v.Constant)
	}
	return ir.Convert(ir.Plus(total, v.Constant), t)
}

// isInts reports whether v adds up at most count ints, a constant included.
func (v value) isInts(count int) bool {
	if v.Constant != 0 {
		count--
	}
	return len(v.Terms) <= count && int64(int32(v.Constant)) == v.Constant && !slices.ContainsFunc(v.Terms, func(t affine.Term[product]) bool {
		return t.Factor != 1 || len(t.Atom) > 1 || ir.Promoted(t.Atom[0].Type()) != ir.Int32
	})
}

// offset writes the sum of v so that no part of it overflows.
func (v value) offset() ir.Expr {
	if v.isInts(1) {
		return v.in(ir.Int32)
	}
	return v.in(ir.Int64)
}

// as writes v as what a variable of type t holds.
func (v value) as(t *ir.Type) ir.Expr {
	switch {
	case v.base != nil && v.is(0):
		return ir.Coerce(v.base, t)
	case v.base != nil:
		return ir.Coerce(ir.NewBinary(ir.Add, v.base, v.offset()), t)
	case t.Unsigned && arithmetic(t) == t, t == ir.Int32 && v.isInts(2):
		return v.in(t)
	}
	return ir.Convert(v.offset(), t)
}

// width returns in how many bits a value of type t must be known. In int and long nothing wraps.
func width(t *ir.Type) int {
	if t.IsInteger() && (t.Unsigned || t.Bits < 32) {
		return t.Bits
	}
	return 64
}

// widens reports whether a conversion between integers keeps every value.
func widens(cast *ir.Cast) bool {
	from, to := cast.X.Type(), cast.T
	return from.IsInteger() && to.Kind == ir.IntKind && (from.Bits < to.Bits && (from.Unsigned || !to.Unsigned) || from == to)
}

// valueOf returns a pointer, or an integer modulo 2 to the power of bits. It fails unless e would
// be the same at any later time, and could be computed at any.
func (w *walker) valueOf(e ir.Expr, bits int) (value, bool) {
	t := e.Type()
	if t.IsIndexable() {
		return w.pointer(e)
	} else if !t.IsInteger() {
		return value{}, false
	}
	if width(t) >= bits {
		if v, ok := w.operation(e, bits); ok && v.isModest() {
			if bits < 64 {
				v.Constant = ir.IntType(bits, false).Wrap(v.Constant)
			}
			return v, true
		}
	} else if v, ok := w.valueOf(e, width(t)); ok {
		whole := atom(v.as(t))
		if v.IsConstant() {
			whole = number(t.Wrap(v.Constant))
		} else if len(v.Terms) == 1 && v.Constant == 0 && v.Terms[0].Factor == 1 && len(v.Terms[0].Atom) == 1 && fits(v.Terms[0].Atom[0], t) {
			whole = v
		}
		return whole.needing(v.needs...), true
	}
	written, needs, ok := w.written(e)
	return atom(written).needing(needs...), ok && IsInvariant(written, w.unstable) && IsSmall(written)
}

func fits(e ir.Expr, t *ir.Type) bool { return widens(&ir.Cast{Typed: ir.Typed{T: t}, X: e}) }

func (w *walker) operation(e ir.Expr, bits int) (value, bool) {
	switch e := e.(type) {
	case *ir.Int:
		if bits < 64 {
			return number(ir.IntType(bits, false).Wrap(e.Value)), true
		}
		return number(e.Value), true
	case *ir.Ref:
		v, ok := w.known[e.Var]
		return v, ok
	case *ir.Cast:
		from := e.X.Type() // what wraps in a size_t would overflow in a long
		if from.IsInteger() && e.T.Kind == ir.IntKind && (e.T.Bits >= bits || widens(e)) && (from != ir.Uint64 || e.T != ir.Int64) {
			return w.valueOf(e.X, bits)
		}
	case *ir.Unary:
		if e.Op == ir.Neg {
			x, ok := w.valueOf(e.X, bits)
			return value{}.plus(x, -1), ok
		}
	case *ir.Binary:
		if e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Mul {
			break
		}
		x, xOK := w.valueOf(e.X, bits)
		y, yOK := w.valueOf(e.Y, bits)
		if !xOK || !yOK || !x.isModest() || !y.isModest() || !ir.Equal(x.base, y.base) {
			break
		} else if x.base = nil; e.Op == ir.Mul {
			return w.times(x, y, e.T), true
		}
		return x.plus(y, sign(e.Op)), true
	}
	return value{}, false
}

func sign(op ir.Op) int64 { return map[ir.Op]int64{ir.Add: 1, ir.Sub: -1}[op] }

func (w *walker) pointer(e ir.Expr) (value, bool) {
	advanced := func(start, by ir.Expr, sign int64) (value, bool) {
		x, xOK := w.pointer(start)
		y, yOK := w.valueOf(by, 64)
		return x.plus(y, sign), xOK && yOK && y.isModest() && x.isModest()
	}
	switch e := e.(type) {
	case *ir.Ref:
		if v, ok := w.known[e.Var]; ok {
			return v, true
		}
	case *ir.Cast:
		if from := e.X.Type(); from.IsIndexable() && (from.Elem == e.T.Elem || from.Elem.Size() >= 0 && from.Elem.Equal(e.T.Elem)) && from.Volatile == e.T.Volatile {
			return w.pointer(e.X)
		}
		return value{}, false
	case *ir.Binary:
		if sign(e.Op) == 0 {
			return value{}, false
		}
		return advanced(e.X, e.Y, sign(e.Op))
	case *ir.Address:
		if element, ok := e.X.(*ir.Index); ok {
			return advanced(element.Base, element.Index, 1)
		}
		return value{}, false
	case *ir.Index, *ir.Member: // a region stores no pointers, so a row's is the same later on
	default:
		return value{}, false
	}
	base, needs, ok := w.written(e)
	return value{base: base, needs: needs}, ok && isRepeatable(base) && IsSmall(base) && !usesAny(base, w.unstable) && !loadsNumber(base)
}

// written returns e with the value of each snapshot in its place. It fails if one is not known.
func (w *walker) written(e ir.Expr) (result ir.Expr, needs []*need, ok bool) {
	ok = true
	result = ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
		switch original := original.(type) {
		case *ir.Ref:
			if v, known := w.known[original.Var]; known {
				needs = append(needs, v.needs...)
				return ir.Placed(v.as(original.T), original.Pos)
			}
			ok = ok && w.owner[original.Var] == nil
		case *ir.Index:
			if w.hasSnapshot(original) && !original.T.IsIndexable() {
				if at, known := w.pointer(ir.AddressOf(original)); known {
					return ir.Placed(ir.At(at.base, at.offset()), original.Pos)
				}
			}
		case *ir.Binary:
			if original.Op == ir.Sub && original.Y.Type().Kind == ir.PointerKind {
				if distance, known := w.operation(original, 64); known {
					w.changed = true
					return distance.as(original.T)
				}
			}
		}
		return e
	}}.OnExpr(e)
	return result, needs, ok
}

func (w *walker) hasSnapshot(e ir.Expr) bool {
	return ir.Contains(e, func(n ir.Node) bool { return ir.Is[*ir.Ref](n) && w.owner[n.(*ir.Ref).Var] != nil })
}
