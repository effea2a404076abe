package codegen

import (
	"maps"
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// New bounds hold sums that the source never formed, such as it + 31 or band + i. This file bounds
// the size of each by a multiple of the parameters' sizes, and from those finds how large each
// parameter may be before one could overflow. Beyond that, the source runs.

// magnitude bounds |e| by the sum over the parameters p of weight[p] × |p|. The weight of nil is a constant.
type magnitude map[*poly.Param]float64

func (m magnitude) with(other magnitude, combine func(x, y float64) float64) magnitude {
	if m == nil || other == nil {
		return nil
	}
	both := maps.Clone(m)
	for p, weight := range other {
		both[p] = combine(both[p], weight)
	}
	return both
}

func (m magnitude) plus(other magnitude) magnitude {
	return m.with(other, func(x, y float64) float64 { return x + y })
}

func (m magnitude) times(factor float64) magnitude {
	return magnitude{}.with(m, func(_, y float64) float64 { return y * math.Abs(factor) })
}

type overflowFinder struct {
	params []*poly.Param
	vars   map[*ir.Var]magnitude
	limits map[*poly.Param]float64
	tight  bool // some constant leaves no room
}

// overflowTest returns the test that no new bound or subscript overflows, and false if one may whatever the sizes.
func (r *region) overflowTest(code poly.Code) (test ir.Expr, fits bool) {
	f := &overflowFinder{params: r.scop.Params, vars: map[*ir.Var]magnitude{}, limits: map[*poly.Param]float64{}}
	ir.Inspect(ir.NewBlock(code.Stmts...), f.visit)
	for _, e := range slices.Concat(r.instances, []ir.Expr{code.Sizes, code.Ready}) {
		f.of(e)
	}
	for _, p := range f.params {
		limit, limited := f.limits[p]
		if t := p.Value.Type(); limited && limit < math.Ldexp(1, t.Bits) {
			most := int64(1) << max(0, math.Ilogb(limit))
			if !t.Unsigned {
				test = joined(ir.And, test, ir.NewBinary(ir.Ge, p.Value, number(-most)))
			}
			test = joined(ir.And, test, ir.NewBinary(ir.Le, p.Value, number(most)))
		}
	}
	return test, !f.tight
}

func (f *overflowFinder) visit(n ir.Node) bool {
	switch n := n.(type) {
	case *ir.Decl:
		if n.Var.Type.IsInteger() {
			f.holds(n.Var, f.of(n.Init))
		}
	case *ir.If:
		f.of(n.Cond)
	case *ir.Index:
		f.of(n.Index)
	case *ir.Loop:
		f.loop(n)
	}
	return true
}

func (f *overflowFinder) holds(v *ir.Var, m magnitude) {
	if known := f.vars[v]; known != nil && m != nil {
		m = m.with(known, math.Max)
	}
	if m != nil {
		f.vars[v] = m
	}
}

// loop gives a counter the magnitude of its ends, and checks the step that takes it past the last.
func (f *overflowFinder) loop(l *ir.Loop) {
	post, _ := l.Post.(*ir.Assign)
	test, _ := l.Cond.(*ir.Binary)
	if post == nil || test == nil {
		return
	}
	counter, _ := post.Target.(*ir.Ref)
	if counter == nil {
		return
	}
	for _, init := range l.Init {
		f.visit(init)
	}
	f.holds(counter.Var, f.of(test.Y))
	f.of(test)
	if n, constant := ir.ConstInt(post.Value); !constant || n != 1 || test.Op != ir.Lt && test.Op != ir.Gt {
		f.note(f.vars[counter.Var].plus(f.of(post.Value)), counter.T)
	}
}

// of checks the arithmetic in e, and returns its magnitude if that is linear in the parameters.
func (f *overflowFinder) of(e ir.Expr) magnitude {
	if e == nil {
		return nil
	}
	if i := slices.IndexFunc(f.params, func(p *poly.Param) bool { return ir.Equal(p.Value, e) }); i >= 0 {
		return magnitude{f.params[i]: 1}
	}
	switch e := e.(type) {
	case *ir.Int:
		return magnitude{nil: math.Abs(float64(e.Value))}
	case *ir.Ref:
		return f.vars[e.Var]
	case *ir.Cast:
		if m := f.of(e.X); e.T.IsInteger() {
			return m
		}
	case *ir.Unary:
		return f.note(f.of(e.X), e.T)
	case *ir.Select:
		f.of(e.Cond)
		return f.of(e.Then).with(f.of(e.Else), math.Max)
	case *ir.Binary:
		return f.binary(e)
	default:
		ir.EachChild(e, func(child ir.Node) { f.of(child.(ir.Expr)) })
	}
	return nil
}

func (f *overflowFinder) binary(e *ir.Binary) magnitude {
	x, y := f.of(e.X), f.of(e.Y)
	left, leftConstant := ir.ConstInt(e.X)
	right, rightConstant := ir.ConstInt(e.Y)
	switch e.Op {
	case ir.Add, ir.Sub:
		return f.note(x.plus(y), e.T)
	case ir.Min, ir.Max:
		return x.with(y, math.Max)
	case ir.Rem, ir.FloorMod:
		return y
	case ir.Div, ir.FloorDiv:
		if e.Op == ir.FloorDiv {
			f.note(x.plus(y), e.T)
		}
		if rightConstant && right != 0 {
			return x.times(1 / float64(right)).plus(magnitude{nil: 1})
		}
		return x
	case ir.Mul:
		switch quotient, _ := e.Y.(*ir.Binary); {
		case leftConstant:
			return f.note(y.times(float64(left)), e.T)
		case rightConstant:
			return f.note(x.times(float64(right)), e.T)
		case quotient != nil && quotient.Op == ir.FloorDiv && ir.Equal(quotient.Y, e.X): // rounds down to a multiple
			return f.note(x.plus(y), e.T)
		}
	}
	return nil
}

// note lowers the limits of the parameters until a signed value fits its type. It leaves half of the
// range spare, since OpenMP subtracts the ends of a loop.
func (f *overflowFinder) note(m magnitude, t *ir.Type) magnitude {
	if m == nil || !t.IsInteger() || t.Unsigned {
		return m
	}
	room, sharers := math.Ldexp(1, t.Bits-2), float64(len(m))
	if _, constant := m[nil]; constant {
		sharers--
	}
	if f.tight = f.tight || m[nil] > room/2; m[nil] < room {
		room -= m[nil]
	}
	for p, weight := range m {
		if limit, limited := f.limits[p]; p != nil && (!limited || room/sharers/weight < limit) {
			f.limits[p] = room / sharers / weight
		}
	}
	return m
}

// withoutSums returns the parts of a test that cannot overflow, which hold wherever it does, or nil if there are none.
func withoutSums(test ir.Expr) ir.Expr {
	computes := func(e ir.Expr) bool {
		pair, _ := e.(*ir.Binary)
		return ir.Is[*ir.Unary](e) || pair != nil && pair.T.IsInteger() && !pair.Op.IsComparison() && pair.Op != ir.And && pair.Op != ir.Or
	}
	if test == nil || !ir.Contains(test, computes) {
		return test
	}
	if pair, _ := test.(*ir.Binary); pair != nil {
		if x, y := withoutSums(pair.X), withoutSums(pair.Y); pair.Op == ir.And || pair.Op == ir.Or && x != nil && y != nil {
			return joined(pair.Op, x, y)
		}
	}
	return nil
}
