package plain

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// trips returns how often a loop runs, where less than zero means never, and what that needs.
func (w *walker) trips(it *iteration) (count value, needs []*need, ok bool) {
	if it.cond == nil || !isRepeatable(it.cond) {
		return value{}, nil, false
	}
	c := &counting{walker: w, iteration: it}
	for _, v := range it.carried {
		if ir.Uses(it.loop.Cond, v) {
			c.needs = append(c.needs, it.link[v])
		}
	}
	if count, ok = c.while(it.cond); ok && it.loop.BodyFirst {
		c.require(atLeast(count, 0))
		count = count.plus(number(1), 1)
	}
	return count, c.needs, ok && count.isModest()
}

// counting finds how often the condition of a loop holds.
type counting struct {
	*walker
	*iteration
	needs []*need
}

func (c *counting) require(test ir.Expr) {
	c.needs = append(c.needs, &need{before: c.before, test: test})
}

func atLeast(v value, least int64) ir.Expr { return ir.NewBinary(ir.Ge, v.offset(), ir.NewInt(least)) }

// side is an operand of the condition, which is first + t·step in iteration t.
type side struct {
	first, step value
	typ         *ir.Type
}

func (c *counting) side(e ir.Expr) (side, bool) {
	for cast, ok := e.(*ir.Cast); ok && widens(cast); cast, ok = e.(*ir.Cast) {
		e = cast.X
	}
	t := e.Type()
	v, ok := c.valueOf(e, width(t))
	if !ok || v.base != nil && !ir.Is[*ir.Ref](v.base) && usesAny(v.base, c.inner) || slices.ContainsFunc(v.Terms, func(term affine.Term[product]) bool {
		return value{sum: affine.Just(term.Atom)}.uses(c.inner) && (len(term.Atom) > 1 || !ir.Is[*ir.Ref](term.Atom[0]) || width(term.Atom[0].Type()) < width(t))
	}) {
		return side{}, false
	}
	first, firstOK := c.at(c.iteration, v, t, number(0))
	second, secondOK := c.at(c.iteration, v, t, number(1))
	step := value{}.plus(second, 1).plus(first, -1)
	if first.IsConstant() && t.IsInteger() {
		first.Constant = t.Wrap(first.Constant)
	}
	c.needs = slices.Concat(c.needs, step.needs)
	return side{first, step, t}, firstOK && secondOK && first.isModest()
}

func (c *counting) while(cond ir.Expr) (value, bool) {
	test, _ := cond.(*ir.Binary)
	switch cast, _ := cond.(*ir.Cast); {
	case cast != nil && cast.T == ir.Bool:
		return c.while(cast.X)
	case test != nil && test.Op == ir.And:
		x, xOK := c.while(test.X)
		y, yOK := c.while(test.Y)
		return atom(ir.NewBinary(ir.Min, x.offset(), y.offset())).needing(x.needs...).needing(y.needs...), xOK && yOK
	case test == nil || !test.Op.IsComparison():
		if !cond.Type().IsInteger() {
			return value{}, false
		}
		return c.compared(ir.Ne, cond, ir.IntOf(cond.Type(), 0))
	}
	return c.compared(test.Op, test.X, test.Y)
}

// compared returns how often left op right holds, as the gap between them closes.
func (c *counting) compared(op ir.Op, left, right ir.Expr) (value, bool) {
	x, xOK := c.side(left)
	y, yOK := c.side(right)
	speed := x.step.plus(y.step, -1)
	if !xOK || !yOK || op == ir.Eq || speed.is(0) {
		return value{}, false
	}
	if rises := speed.Constant > 0 && speed.IsConstant() || !speed.IsConstant() && speed.Terms[0].Factor > 0; op == ir.Gt || op == ir.Ge || op == ir.Ne && !rises {
		x, y, op, speed = y, x, op.Mirrored(), value{}.plus(speed, -1)
	}
	gap, ok := c.distance(x.first, y.first)
	if op == ir.Le {
		gap = gap.plus(number(1), 1)
	}
	if !ok || speed.IsConstant() && speed.Constant < 0 {
		return value{}, false
	}
	count, exact := c.quotient(gap, speed)
	switch {
	case !speed.IsConstant():
		if !exact && (op == ir.Ne || gap.uses(c.moving) || speed.uses(c.moving)) {
			return value{}, false
		}
		c.require(atLeast(speed, 1))
		c.needs = append(c.needs, &need{hoisted: speed.offset()})
	case op == ir.Ne && !exact:
		c.require(ir.NewBinary(ir.Eq, ir.NewBinary(ir.FloorMod, gap.offset(), ir.NewInt(speed.Constant)), ir.NewInt(0)))
	}
	if op == ir.Ne {
		c.require(atLeast(count, 0))
	}
	travel := gap // at most
	if !exact && op != ir.Ne {
		travel = gap.plus(speed, 1).plus(number(1), -1)
	}
	// Neither side may wrap on its way. Two that both move would not stop at the other's first value.
	both := !x.step.is(0) && !y.step.is(0)
	for i, s := range []side{x, y} {
		if s.first.base != nil || !s.typ.Unsigned && s.typ.Bits >= 32 {
			continue
		} else if c.requireFit(s.first, s.typ); both {
			return value{}, false
		} else if !s.step.is(0) {
			c.requireFit(s.first.plus(travel, int64(1-2*i)), s.typ)
		}
	}
	return count, true
}

// distance returns y - x. Pointers that do not come from one another are compared as numbers.
func (c *counting) distance(x, y value) (value, bool) {
	gap := value{}.plus(y, 1).plus(x, -1)
	if ir.Equal(x.base, y.base) {
		return gap, true
	} else if x.base == nil || y.base == nil || !IsInvariant(x.base, c.moving) || !IsInvariant(y.base, c.moving) || x.base.Type().Elem.Size() <= 0 {
		return value{}, false
	}
	bytes, size := ir.Convert(ir.NewBinary(ir.Sub, ir.Convert(y.base, ir.Uint64), ir.Convert(x.base, ir.Uint64)), ir.Int64), ir.NewInt(x.base.Type().Elem.Size())
	whole := ir.NewBinary(ir.Eq, ir.NewBinary(ir.Rem, bytes, size), ir.NewInt(0))
	c.require(c.Bind(nameOf(y.base)+"_whole", Binding{Value: whole, Flag: true}))
	return gap.plus(atom(c.Bind(nameOf(y.base)+"_offset", Binding{Value: ir.NewBinary(ir.Div, bytes, size)})), 1), true
}

// quotient returns gap / speed rounded up, for a positive speed, and whether nothing was rounded.
func (c *counting) quotient(gap, speed value) (count value, exact bool) {
	count.needs = gap.needing(speed.needs...).needs
	if speed.IsConstant() {
		whole, rest := gap.Divide(speed.Constant)
		if count.sum = whole; rest.IsConstant() {
			return count.plus(number(min(rest.Constant, 1)), 1), rest.Constant == 0
		}
		rounded := ir.NewBinary(ir.FloorDiv, gap.plus(number(speed.Constant-1), 1).offset(), ir.NewInt(speed.Constant))
		return atom(rounded).needing(count.needs...), false
	}
	exact = gap.Constant == 0 && speed.Constant == 0 && len(speed.Terms) == 1
	for _, term := range gap.Terms {
		both, rest := common(term.Atom, speed.Terms[0].Atom)
		part := number(1)
		if len(rest) > 0 {
			part = value{sum: affine.Just(product(rest))}
		}
		exact = exact && len(both) == len(speed.Terms[0].Atom) && term.Factor%speed.Terms[0].Factor == 0
		count = count.plus(part, term.Factor/speed.Terms[0].Factor)
	}
	if exact || gap.uses(c.moving) || speed.uses(c.moving) {
		return count, exact
	}
	// This is computed before any test, so it must not overflow or divide by zero.
	divisor := ir.NewBinary(ir.Max, ir.Convert(speed.in(ir.Uint64), ir.Int64), ir.NewInt(1))
	dividend := ir.Convert(gap.plus(speed, 1).plus(number(1), -1).in(ir.Uint64), ir.Int64)
	return atom(c.Bind("steps", Binding{Value: ir.NewBinary(ir.Div, dividend, divisor)})).needing(count.needs...), false
}

// requireFit requires that v is in the range of a type that wraps.
func (c *counting) requireFit(v value, t *ir.Type) {
	if t.Bits < 64 {
		if v.Constant == 0 && len(v.Terms) == 1 && v.Terms[0].Factor == 1 && len(v.Terms[0].Atom) == 1 && fits(v.Terms[0].Atom[0], t) {
			return
		}
		least := map[bool]int64{false: -1 << (t.Bits - 1)}[t.Unsigned]
		c.require(atLeast(v, least))
		c.require(ir.NewBinary(ir.Lt, v.offset(), ir.NewInt(least+1<<t.Bits)))
		return
	}
	linear := number(v.Constant) // a product is not affine, but its factors may be
	for _, term := range v.Terms {
		if len(term.Atom) == 1 || term.Factor < 0 {
			linear = linear.plus(value{sum: affine.Just(term.Atom)}, term.Factor)
			continue
		}
		for _, factor := range term.Atom {
			c.require(atLeast(atom(factor), 0))
		}
	}
	c.require(atLeast(linear, 0))
}
