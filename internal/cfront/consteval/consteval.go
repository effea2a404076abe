// Package consteval works out constant expressions, with the constexpr functions that they call. It
// walks the tree over boxed values, so it needs no layout, and refuses what C++ does not count as
// constant, such as reading a union's other member.
package consteval

import (
	"errors"
	"math"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// Limits on one evaluation.
const (
	MaxSteps = 5_000_000
	MaxDepth = 512
)

// The reasons why an expression has no value.
var (
	ErrNotConstant = errors.New("this must be a constant")
	ErrLimit       = errors.New("this constant takes more than 5,000,000 steps, or calls nested more than 512 deep")
)

// Program tells what may be used in a constant.
type Program interface {
	// Variable returns the value of a variable from outside the expression, or nil for a temporary. It
	// reports false if v is not a constant.
	Variable(v *ir.Var) (value ir.Expr, ok bool)
	// Callable reports whether f is constexpr, and makes sure that it has its body.
	Callable(f *ir.Func) bool
}

// A value is a number, a pointer, or the parts of an aggregate.
type value struct {
	n     int64 // an integer, or a pointer's index into parts
	x     float64
	parts []value
	set   bool // a union's member, or a variable, has been given a value
}

type machine struct {
	program      Program
	outer, frame map[*ir.Var][]value
	steps, depth int
	result       value
}

type stop struct{ err error }

func refuse() { panic(stop{ErrNotConstant}) }

// Eval returns e as a literal, or as a Compose of literals. It takes at most steps steps.
func Eval(e ir.Expr, program Program, steps int) (constant ir.Expr, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			stopped, ok := fault.(stop)
			if !ok {
				panic(fault)
			}
			err = stopped.err
		}
	}()
	m := &machine{program: program, outer: map[*ir.Var][]value{}, steps: steps}
	return literal(m.eval(e), e.Type(), e.Position()), nil
}

func literal(v value, t *ir.Type, pos ir.Pos) ir.Expr {
	head := ir.Typed{Pos: pos, T: t}
	switch {
	case t.IsInteger():
		return &ir.Int{Typed: head, Value: v.n}
	case t.IsFloat():
		return &ir.Float{Typed: head, Value: v.x}
	case t.Kind == ir.PointerKind && v.parts == nil:
		return ir.Convert(ir.NewInt(0), t)
	case t.Kind == ir.PointerKind || v.parts == nil:
		refuse()
	}
	whole := &ir.Compose{Typed: head, Parts: make([]ir.Expr, len(v.parts))}
	for i, part := range v.parts {
		if !t.Union || part.set {
			whole.Parts[i] = literal(part, ir.PartType(t, i), pos)
		}
	}
	return whole
}

func (m *machine) spend(steps int) {
	if m.steps -= steps; m.steps < 0 {
		panic(stop{ErrLimit})
	}
}

func (m *machine) zero(t *ir.Type) value {
	count := len(t.Fields)
	if t.Kind == ir.ArrayKind || t.Kind == ir.VectorKind {
		if count = int(t.Len); count < 0 {
			refuse()
		}
	} else if t.Kind != ir.StructKind {
		return value{}
	}
	m.spend(count)
	v := value{parts: make([]value, count)}
	for i := range v.parts {
		v.parts[i] = m.zero(ir.PartType(t, i))
	}
	return v
}

// store copies v into place, so that pointers to the parts of place stay good.
func (m *machine) store(place *value, v value, t *ir.Type) {
	if t.Kind == ir.PointerKind || v.parts == nil {
		*place = v
		place.set = true
		return
	}
	m.spend(len(v.parts))
	if place.set = true; place.parts == nil {
		place.parts = make([]value, len(v.parts))
	}
	for i, part := range v.parts {
		m.store(&place.parts[i], part, ir.PartType(t, i))
		place.parts[i].set = part.set
	}
}

func (m *machine) variable(v *ir.Var) []value {
	if cell := m.frame[v]; cell != nil {
		return cell
	}
	if m.outer[v] == nil {
		init, ok := m.program.Variable(v)
		if m.depth++; !ok || m.depth > MaxDepth {
			refuse()
		}
		cell := []value{m.zero(v.Type)}
		if init != nil {
			m.store(&cell[0], m.eval(init), v.Type)
		}
		m.depth--
		m.outer[v] = cell
	}
	return m.outer[v]
}

// address returns a pointer to the object e.
func (m *machine) address(e ir.Expr, writing bool) value {
	var p value
	switch e := e.(type) {
	case *ir.Ref:
		return value{parts: m.variable(e.Var)}
	case *ir.Index:
		p = m.pointer(e.Base, writing)
		p.n += m.eval(e.Index).n
	case *ir.Member:
		p = value{parts: at(m.address(e.X, writing)).parts, n: int64(e.Field)}
		if e.X.Type().Union && !at(p).set {
			if !writing {
				refuse()
			}
			for i := range p.parts {
				p.parts[i].set = i == e.Field
			}
		}
	case *ir.Swizzle:
		if len(e.Lanes) > 1 {
			refuse()
		}
		p = value{parts: at(m.address(e.X, writing)).parts, n: int64(e.Lanes[0])}
	default:
		return value{parts: []value{m.eval(e)}}
	}
	return p
}

func (m *machine) pointer(e ir.Expr, writing bool) value {
	if ref, ok := e.(*ir.Ref); e.Type().Kind == ir.ArrayKind && (!ok || !ref.Var.Param) {
		return value{parts: at(m.address(e, writing)).parts}
	}
	return m.eval(e)
}

func at(pointer value) *value {
	if pointer.n < 0 || pointer.n >= int64(len(pointer.parts)) {
		refuse()
	}
	return &pointer.parts[pointer.n]
}

func holds(v value) bool { return v.n != 0 || v.x != 0 || v.parts != nil }

func truth(b bool) value { return value{n: int64(scalar.Bool(b))} }

func (m *machine) eval(e ir.Expr) value {
	m.spend(1)
	switch e := e.(type) {
	case *ir.Int:
		return value{n: e.Value}
	case *ir.Float:
		return value{x: e.Value}
	case *ir.String:
		text := value{parts: make([]value, len(e.Value)+1)}
		for i := range len(e.Value) {
			text.parts[i].n = int64(int8(e.Value[i]))
		}
		return text
	case *ir.Ref, *ir.Index, *ir.Member, *ir.Swizzle:
		return *at(m.address(e, false))
	case *ir.Address:
		return m.address(e.X, false)
	case *ir.Unary:
		return unary(e, m.eval(e.X))
	case *ir.Binary:
		x := m.eval(e.X)
		switch e.Op {
		case ir.Comma:
			return m.eval(e.Y)
		case ir.And, ir.Or:
			return truth(holds(x) && e.Op == ir.Or || holds(x) == (e.Op == ir.And) && holds(m.eval(e.Y)))
		}
		return binary(e.Op, e.X.Type(), e.Y.Type(), x, m.eval(e.Y))
	case *ir.Select:
		if holds(m.eval(e.Cond)) {
			return m.eval(e.Then)
		}
		return m.eval(e.Else)
	case *ir.Cast:
		if e.X.Type().Kind == ir.ArrayKind {
			return m.pointer(e.X, false)
		}
		return m.convert(m.eval(e.X), e.X.Type(), e.T)
	case *ir.Assign:
		return m.assign(e)
	case *ir.Compose:
		whole := m.zero(e.T)
		for i, part := range e.Parts {
			if part != nil && e.T.Kind == ir.VectorKind && part.Type().Kind == ir.VectorKind {
				refuse()
			} else if part != nil {
				m.store(&whole.parts[i], m.eval(part), part.Type())
			}
		}
		return whole
	case *ir.Call:
		return m.call(e)
	}
	refuse()
	return value{}
}

func (m *machine) assign(e *ir.Assign) value {
	v := m.eval(e.Value)
	place := at(m.address(e.Target, true))
	old := *place
	if e.Op != ir.NoOp {
		t := e.OperandType()
		v = m.convert(binary(e.Op, t, e.Value.Type(), m.convert(old, e.T, t), v), t, e.T)
	}
	if m.store(place, v, e.T); e.Postfix {
		return old
	}
	return v
}

func unary(e *ir.Unary, x value) value {
	switch t := e.X.Type(); {
	case t.Kind == ir.VectorKind:
		refuse()
	case e.Op == ir.Not:
		return truth(!holds(x))
	case t.IsFloat():
		return value{x: -x.x}
	}
	return value{n: ir.ApplyUnary(e.Op, e.T, x.n)}
}

func binary(op ir.Op, t, right *ir.Type, x, y value) value {
	switch {
	case t.Kind == ir.PointerKind && right.Kind != ir.PointerKind:
		x.n, _ = ir.ApplyBinary(op, ir.Int64, x.n, y.n)
		return x
	case t.Kind == ir.PointerKind:
		if len(x.parts) != len(y.parts) || len(x.parts) > 0 && &x.parts[0] != &y.parts[0] {
			if op != ir.Eq && op != ir.Ne {
				refuse()
			}
			return truth(op == ir.Ne)
		}
		t = ir.Int64
	case t.IsFloat() && op.IsComparison():
		return value{n: int64(ir.ApplyFloat(op, x.x, y.x))}
	case t.IsFloat():
		return rounded(ir.ApplyFloat(op, x.x, y.x), t)
	case !t.IsInteger():
		refuse()
	}
	n, ok := ir.ApplyBinary(op, t, x.n, y.n)
	if !ok {
		refuse()
	}
	return value{n: n}
}

func rounded(x float64, t *ir.Type) value {
	if t != ir.Float32 && t != ir.Float64 {
		refuse()
	}
	return value{x: ir.FloatOf(t, x).Value}
}

// apply gives a function of package scalar one or two numbers.
func apply(f scalar.Operator, operand, result *ir.Type, args ...value) value {
	var bits [2]uint64
	for i, arg := range args {
		if bits[i] = uint64(arg.n); operand.IsFloat() {
			bits[i] = scalar.Bits(operand, arg.x)
		}
	}
	if result.IsFloat() {
		return rounded(scalar.Value(result, f(bits[0], bits[1], 0)), result)
	}
	return value{n: result.Wrap(int64(f(bits[0], bits[1], 0)))}
}

func (m *machine) convert(v value, from, to *ir.Type) value {
	switch {
	case to == ir.Void:
		return value{}
	case to == ir.Bool:
		return truth(holds(v))
	case to.Kind == ir.PointerKind && from.Kind == ir.PointerKind && (from.Elem.Equal(to.Elem) || to.Elem == ir.Void), to.Kind == ir.PointerKind && !holds(v), from.Equal(to):
		return v
	case to.Kind == ir.PointerKind && from.Kind == ir.PointerKind && to.Elem.Kind == ir.StructKind && len(to.Elem.Fields) == 1 && to.Elem.Fields[0].Name == ir.Padding:
		return value{parts: []value{m.zero(to.Elem)}} // an empty base class
	case !from.IsNumber() || !to.IsNumber():
	case to.IsFloat() || from.IsInteger():
		return apply(scalar.Conversion(from, to, false), from, to, v)
	case math.Abs(v.x) < math.MaxInt64:
		return value{n: to.Wrap(int64(v.x))}
	}
	refuse()
	return v
}
