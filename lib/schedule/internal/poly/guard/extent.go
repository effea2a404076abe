package guard

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
	"loopbook/lib/schedule/internal/poly/plain"
)

// Addresses are computed as unsigned integers. Unlike pointers, those may lie outside their array, as
// they do for loops that do not run, and may be compared with any other.

func unsigned(e ir.Expr) ir.Expr {
	if cast, ok := e.(*ir.Cast); ok && cast.T == ir.Int64 && cast.X.Type().IsInteger() {
		e = cast.X
	}
	return ir.Convert(e, ir.Uint64)
}

// advanced returns address + count × size.
func advanced(address, count, size ir.Expr) ir.Expr {
	if n, constant := ir.ConstInt(count); constant && n == 0 {
		return address
	} else if constant && n == 1 {
		return ir.NewBinary(ir.Add, address, size)
	}
	return ir.NewBinary(ir.Add, address, ir.NewBinary(ir.Mul, size, unsigned(count)))
}

func addressOf(place ir.Expr) ir.Expr {
	switch place := place.(type) {
	case *ir.Member:
		return advanced(addressOf(place.X), ir.NewInt(1), ir.NewInt(place.X.Type().Fields[place.Field].Offset))
	case *ir.Index:
		if place.Base.Type().Kind == ir.PointerKind {
			return advanced(unsigned(place.Base), place.Index, ir.NewInt(place.T.Size()))
		}
	}
	return unsigned(ir.AddressOf(place))
}

func sizeOfPlace(place ir.Expr) int64 { return ir.Decayed(place).Type().Size() }

// strides returns the bytes from one element to the next along each of an array's declared dimensions.
func (t *tester) strides(array *poly.Array) []ir.Expr {
	var strides []ir.Expr
	for row := ir.NewRef(array.Var); len(strides) == 0 || row.Type().Kind == ir.ArrayKind; row = ir.At(row, ir.NewInt(0)) {
		extents, element := row.Type().Elem.Dims()
		if row.Type().Elem.Kind != ir.ArrayKind {
			extents, element = nil, row.Type().Elem
		}
		stride := unsigned(ir.NewInt(element.Size()))
		for _, extent := range extents {
			if !t.scop.IsCurrent(extent) || t.scop.Unit.Assumed != "" { // the extents of a bare nest are guesses
				stride = ir.NewBinary(ir.Sub, unsigned(ir.NewBinary(ir.Add, row, ir.NewInt(1))), unsigned(row))
				break
			}
			stride = ir.NewBinary(ir.Mul, stride, unsigned(extent))
		}
		strides = append(strides, stride)
	}
	return strides
}

// splitStrides is strides for the subscripts of the model, into which a flattened one is split.
func (t *tester) splitStrides(array *poly.Array) []ir.Expr {
	strides := t.strides(array)
	for _, row := range array.Rows {
		extent := codegen.FromAff(row, func(name string) ir.Expr { return wide(t.scop.Param(name).Value) })
		strides = slices.Insert(strides, 0, ir.NewBinary(ir.Mul, strides[0], unsigned(extent)))
	}
	return strides
}

// interval holds the values of a subscript, both ends included.
type interval struct{ low, high ir.Expr }

// span returns the addresses of the first byte of a box of elements, and of the one after its last.
func span(base ir.Expr, box []interval, strides []ir.Expr) (first, end ir.Expr) {
	first, end = unsigned(base), unsigned(base)
	for i, side := range box {
		if i == len(box)-1 {
			side.high = codegen.Tidy(ir.Plus(side.high, 1))
		}
		first, end = advanced(first, side.low, strides[i]), advanced(end, side.high, strides[i])
	}
	return first, end
}

// measure declares the range of an array. isl knows it where the subscripts are affine, and interval
// arithmetic bounds other functions of the counters. What depends on data is left to the inspector.
func (t *tester) measure(o *object) {
	base := ir.NewRef(o.v)
	var first, end ir.Expr
	include := func(box []interval, strides []ir.Expr) {
		if low, high := span(base, box, strides); first == nil {
			first, end = low, high
		} else {
			first, end = ir.NewBinary(ir.Min, t.declare(o.name+"_low", first), low), ir.NewBinary(ir.Max, t.declare(o.name+"_high", end), high)
		}
	}
	accesses, elements := t.accesses(o.array), t.scop.Set("")
	if o.origin >= static && o.v.Type.Size() > 0 && slices.ContainsFunc(accesses, func(a access) bool { return !a.Bounded }) {
		include([]interval{{ir.NewInt(0), ir.NewInt(0)}}, []ir.Expr{ir.NewInt(o.v.Type.Size())})
		accesses = nil
	}
	for i, a := range accesses {
		if a.Bounded {
			elements = elements.Union(a.Relation.Range())
		} else if slices.ContainsFunc(accesses[:i], func(b access) bool {
			return b.stmt == a.stmt && ir.Equal(a.Place, b.Place) && t.inspected[b.Place] == nil
		}) {
			continue
		} else if box, ok := t.box(a); ok {
			include(box, t.strides(o.array))
		} else {
			t.inspected[a.Place] = o
		}
	}
	if elements = elements.Coalesce(); !elements.Given(t.known).IsEmpty() {
		strides := t.splitStrides(o.array)
		box := make([]interval, len(strides))
		for i := range box {
			low, high := elements.Extremes(i, t.known)
			box[i] = interval{t.expr(low, nil), t.expr(high, nil)}
		}
		include(box, strides)
	}
	if first == nil {
		first, end = ir.IntOf(ir.Uint64, -1), ir.IntOf(ir.Uint64, 0)
	}
	o.first, o.end = t.declare(o.name+"_first", first), t.declare(o.name+"_end", end)
}

// box bounds the subscripts of an access that is not affine, and notes what that requires.
func (t *tester) box(a access) ([]interval, bool) {
	b := bounder{tester: t, stmt: a.stmt, changed: plain.Changed(t.scop.Form.Whole())}
	extents, _ := a.Array.Var.Type.Dims()
	var box []interval
	for i, index := range a.Indices {
		side, ok := b.interval(index)
		if !ok && i > 0 && t.scop.IsCurrent(extents[i]) { // C keeps it within its row
			side, ok = interval{ir.NewInt(0), ir.Plus(wide(extents[i]), -1)}, true
		}
		if box = append(box, side); !ok {
			return nil, false
		}
	}
	for _, test := range b.required {
		if !slices.ContainsFunc(t.required, func(known ir.Expr) bool { return ir.Equal(known, test) }) {
			t.required = append(t.required, test)
		}
	}
	return box, true
}

// alwaysHolds returns a test that is true only if the comparison of a statement is in all its instances.
func (t *tester) alwaysHolds(stmt *poly.Stmt) (ir.Expr, bool) {
	if stmt.Domain.Given(t.known).IsEmpty() {
		return nil, true
	}
	b := bounder{tester: t, stmt: stmt, changed: plain.Changed(t.scop.Form.Whole())}
	test := stmt.Body.(*ir.Do).X.(*ir.Binary)
	x, xOK := b.interval(test.X)
	y, yOK := b.interval(test.Y)
	if !xOK || !yOK {
		return nil, false
	}
	op := test.Op
	if op == ir.Gt || op == ir.Ge {
		x, y, op = y, x, op.Mirrored()
	}
	if test.X.Type().Unsigned {
		b.requireAtLeast(x.low, 0)
	}
	return allOf(append(b.required, ir.NewBinary(op, x.high, y.low))...), true
}

// bounder does interval arithmetic on the expressions of a statement.
type bounder struct {
	*tester
	stmt     *poly.Stmt
	changed  map[*ir.Var]bool
	required []ir.Expr
}

func (b *bounder) requireAtLeast(e ir.Expr, least int64) {
	test := ir.NewBinary(ir.Ge, e, ir.NewInt(least))
	if truth, constant := ir.ConstInt(test); !constant || truth == 0 {
		b.required = append(b.required, test)
	}
}

func (b *bounder) interval(e ir.Expr) (interval, bool) {
	t := e.Type()
	if !t.IsInteger() {
		return interval{}, false
	}
	if plain.IsInvariant(e, b.changed) {
		value := wide(plain.SpelledOut(e))
		return interval{value, value}, true
	}
	const narrow = 16
	if t.Bits <= narrow {
		half := int64(1) << (t.Bits - 1)
		if t.Unsigned {
			return interval{wide(ir.NewInt(0)), wide(ir.NewInt(2*half - 1))}, t.Bits < narrow
		}
		return interval{}, false // its whole range would reach into other arrays
	}
	values, ok := b.operation(e)
	if _, converts := e.(*ir.Cast); ok && t.Bits == 32 && (t.Unsigned || converts) { // nothing may wrap
		least := map[bool]int64{false: -1 << 31}[t.Unsigned]
		b.requireAtLeast(values.low, least)
		b.requireAtLeast(ir.NewBinary(ir.Sub, ir.NewInt(least+1<<32), values.high), 1)
	}
	return values, ok
}

func (b *bounder) operation(e ir.Expr) (interval, bool) {
	switch e := e.(type) {
	case *ir.Ref:
		if i := slices.IndexFunc(b.stmt.Counters, func(c *poly.Counter) bool { return c.Var == e.Var }); i >= 0 {
			low, high := b.stmt.Domain.Extremes(i, b.known)
			return interval{wide(b.expr(low, nil)), wide(b.expr(high, nil))}, true
		}
	case *ir.Cast:
		return b.interval(e.X)
	case *ir.Unary:
		if x, ok := b.interval(e.X); ok && e.Op == ir.Neg {
			return interval{ir.NewUnary(ir.Neg, x.high), ir.NewUnary(ir.Neg, x.low)}, true
		}
	case *ir.Select:
		x, xOK := b.interval(e.Then)
		if y, yOK := b.interval(e.Else); xOK && yOK && plain.IsSmall(x.high) && plain.IsSmall(y.high) {
			return interval{ir.NewBinary(ir.Min, x.low, y.low), ir.NewBinary(ir.Max, x.high, y.high)}, true
		}
	case *ir.Binary:
		return b.binary(e)
	}
	return interval{}, false
}

func (b *bounder) binary(e *ir.Binary) (interval, bool) {
	x, xOK := b.interval(e.X)
	y, yOK := b.interval(e.Y)
	both := func(op ir.Op, low, high ir.Expr) (interval, bool) {
		return interval{codegen.Tidy(ir.NewBinary(op, x.low, low)), codegen.Tidy(ir.NewBinary(op, x.high, high))}, true
	}
	zero := wide(ir.NewInt(0))
	switch {
	case yOK && y.low == y.high && e.Op == ir.BitAnd:
		b.requireAtLeast(y.low, 0)
		return interval{zero, y.high}, true
	case yOK && (e.Op == ir.FloorMod || e.Op == ir.Rem && (xOK || e.T.Unsigned)):
		if b.requireAtLeast(y.low, 1); e.Op == ir.Rem && !e.T.Unsigned {
			b.requireAtLeast(x.low, 0)
		}
		return interval{zero, ir.Plus(y.high, -1)}, true
	case !xOK || !yOK:
	case e.Op == ir.Add, e.Op == ir.Min && !e.T.Unsigned, e.Op == ir.Max && !e.T.Unsigned:
		return both(e.Op, y.low, y.high)
	case e.Op == ir.Sub:
		return both(e.Op, y.high, y.low)
	case e.Op == ir.Mul:
		if x.low == x.high {
			x, y = y, x
		}
		if n, constant := ir.ConstInt(y.low); constant && n < 0 && y.low == y.high {
			x.low, x.high = x.high, x.low
		} else if b.requireAtLeast(y.low, 0); y.low != y.high {
			b.requireAtLeast(x.low, 0)
		}
		return both(e.Op, y.low, y.high)
	case y.low == y.high && e.Op == ir.Div:
		if b.requireAtLeast(y.low, 1); e.T.Unsigned {
			b.requireAtLeast(x.low, 0)
		}
		divisor := ir.NewBinary(ir.Max, y.low, ir.NewInt(1))
		return both(e.Op, divisor, divisor)
	case ir.Is[*ir.Int](e.Y) && (e.Op == ir.FloorDiv || e.Op == ir.Shr && !e.T.Unsigned):
		return both(e.Op, y.low, y.low)
	}
	return interval{}, false
}
