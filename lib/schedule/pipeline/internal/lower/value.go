package lower

import (
	"fmt"
	"math/bits"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// One definition becomes one store. Its expression, with the inlined Funcs, is first made a graph in which
// equal parts are one node. Integer arithmetic on the loops' variables is done in package sym, so that equal
// subscripts are seen to be equal and needless clamps fall away. Shared nodes are then printed as temporaries.

// maxValues bounds one statement, which inlining can grow exponentially.
const maxValues = 20_000

// A value is a node of a statement's graph, in which equal expressions are one node.
type value struct {
	id      int
	exact   *sym.Expr // if it is a subscript-like function of the loops
	args    []*value
	build   func(args []ir.Expr) ir.Expr
	name    string // for its temporary
	uses    int
	hoisted bool // it gets a temporary even if used once
	result  ir.Expr
}

// A steady is the stretch of a loop in which no clamp of its variable acts.
type steady struct {
	sym.Interval
	v      *sym.Var
	clamps bool
}

// A statement turns one definition, with what is inlined in it, into C.
type statement struct {
	*lowerer
	def     *algo.Def
	values  map[string]*value
	steady  *steady // if not nil, clamps are assumed not to act, and noted here
	stmts   []ir.Stmt
	work    Work
	inlined map[*algo.Func]int64
}

func (l *lowerer) newStatement(def *algo.Def, middle *steady) *statement {
	return &statement{lowerer: l, def: def, values: map[string]*value{}, steady: middle, inlined: map[*algo.Func]int64{}, work: Work{1, def.Func.Type.Size()}}
}

func (s *statement) points(vars scope) map[string]*value {
	bound := map[string]*value{}
	for name, point := range vars {
		bound[name] = s.index(point.Low)
	}
	return bound
}

func (l *lowerer) store(def *algo.Def, vars scope, middle *steady) *store {
	s := l.newStatement(def, middle)
	bound := s.points(vars)
	target, result := s.element(def.Pos, def.Func, s.all(def.Args, bound)), s.value(def.Value, bound)
	for _, subscript := range target.args {
		subscript.uses++
	}
	right := s.render(result)
	s.stmts = append(s.stmts, ir.Set(target.build(s.renderAll(target.args)), right))
	l.Work[def] = s.work
	return &store{def: def, stmts: s.stmts, work: s.work.Operations, inlined: s.inlined}
}

// node returns the value that has a key and operands, making it if it is new.
func (s *statement) node(key string, build func([]ir.Expr) ir.Expr, args ...*value) *value {
	for _, arg := range args {
		key += fmt.Sprint(" ", arg.id)
	}
	if found := s.values[key]; found != nil {
		return found
	}
	if len(s.values) > maxValues {
		diag.Raise(s.def.Errorf("with its producers inlined, %s has more than %d operations", s.def.Name(), maxValues).WithHint("  try: compute_root() or compute_at on some of them"))
	}
	for _, arg := range args {
		arg.uses++
	}
	s.values[key] = &value{id: len(s.values), args: args, build: build, name: "t"}
	return s.values[key]
}

func (s *statement) index(e sym.Expr) *value {
	v := s.node("index "+e.Key(), func([]ir.Expr) ir.Expr { return e.IR() })
	v.exact = &e
	return v
}

func (s *statement) all(list []*algo.Expr, vars map[string]*value) []*value {
	return lists.Map(list, func(e *algo.Expr) *value { return s.value(e, vars) })
}

func (s *statement) value(e *algo.Expr, vars map[string]*value) *value {
	args, t := s.all(e.Args, vars), e.Type
	key := fmt.Sprintln(e.Kind, e.Op, e.Name, e.Number, t)
	if e.Kind == algo.Call || e.Kind == algo.Cast {
		s.work.Widest = max(s.work.Widest, t.Size())
	}
	switch e.Kind {
	case algo.Variable:
		return vars[e.Name]
	case algo.Literal, algo.Size:
		if t == ir.Int32 {
			n, _ := s.ranger.constant(e)
			return s.index(sym.Const(n))
		}
		return s.node(key, func([]ir.Expr) ir.Expr {
			if t.IsFloat() {
				return ir.FloatOf(t, e.Number)
			}
			return ir.IntOf(ir.Promoted(t), int64(e.Number))
		})
	case algo.Call:
		return s.call(e.Pos, e.Func, args)
	case algo.Cast:
		return s.node(key, func(x []ir.Expr) ir.Expr {
			if x[0].Type().IsFloat() && t.IsInteger() && t.Bits < 32 {
				return ir.Convert(ir.Convert(x[0], ir.Int32), t) // C leaves the direct way undefined out of range
			}
			return ir.Convert(x[0], t)
		}, args...)
	case algo.Select:
		return s.node(key, func(x []ir.Expr) ir.Expr { return ir.Convert(ir.NewSelect(x[0], x[1], x[2]), t) }, hoist(args, 1)...)
	case algo.Math:
		if t.IsInteger() {
			return s.node(key, func(x []ir.Expr) ir.Expr {
				return ir.Convert(ir.NewBinary(ir.Max, x[0], ir.NewUnary(ir.Neg, x[0])), t)
			}, hoist(args, 0)...)
		}
		return s.node(key, func(x []ir.Expr) ir.Expr { return ir.MathCall(e.Name, t, x...) }, args...)
	default:
		return s.binary(key, e, args)
	}
}

// hoist gives temporaries to the operands from first on. That keeps loads out
// of branches and macros, so loops vectorize and each load happens once.
func hoist(args []*value, first int) []*value {
	for _, arg := range args[first:] {
		arg.hoisted = true
	}
	return args
}

func (s *statement) call(pos algo.Pos, f *algo.Func, args []*value) *value {
	if f.IsInput() || !s.Plan.Of[f].Inline {
		return s.element(pos, f, args)
	}
	key, vars := "inline "+f.Name, map[string]*value{}
	for i, arg := range args {
		key, vars[f.Vars[i]] = key+fmt.Sprint(" ", arg.id), arg
	}
	if s.values[key] == nil {
		inlined := s.value(f.Defs[0].Value, vars)
		s.values[key] = inlined
		s.inlined[f]++
	}
	return s.values[key]
}

// element returns a Func's element in its buffer.
func (s *statement) element(pos algo.Pos, f *algo.Func, coordinates []*value) *value {
	buffer := s.Buffers[f]
	if partial := s.partials[s.def]; partial != nil && f == s.def.Func {
		return s.node("partial", func([]ir.Expr) ir.Expr { return ir.NewRef(partial) })
	}
	subscripts := make([]*value, len(coordinates))
	for i, at := range coordinates {
		op, by := ir.Sub, buffer.origin[i]
		if i == buffer.Folded {
			op, by = ir.FloorMod, sym.Const(buffer.Extents[i])
		}
		switch {
		case at.exact != nil && op == ir.Sub:
			at = s.index(at.exact.Sub(by))
		case at.exact != nil:
			at = s.index(at.exact.Mod(buffer.Extents[i]))
		case by.Key() != sym.Const(0).Key():
			at = s.node(op.String(), func(x []ir.Expr) ir.Expr { return ir.NewBinary(op, x[0], x[1]) }, at, s.index(by))
		}
		subscripts[i] = at
	}
	subscripts = outermostFirst(buffer, subscripts)
	element := s.node("load "+f.Name, func(x []ir.Expr) ir.Expr {
		return ir.At(&ir.Ref{Typed: ir.Typed{Pos: position(pos), T: buffer.Var.Type}, Var: buffer.Var}, x...)
	}, subscripts...)
	element.name = buffer.Var.Name + "_at"
	return element
}

func (s *statement) binary(key string, e *algo.Expr, args []*value) *value {
	op, t := e.Op, e.Args[0].Type
	if x, y := args[0].exact, args[1].exact; x != nil && y != nil {
		if result, ok := s.exactly(op, *x, *y); ok && fits(sym.Point(result), ir.Int32) {
			return s.index(result)
		}
	}
	divides := (op == ir.Div || op == ir.Rem) && t.IsInteger()
	if divides && (!t.Unsigned || e.Args[1].Kind != algo.Literal) || slices.Contains([]ir.Op{ir.Min, ir.Max, ir.And, ir.Or}, op) {
		hoist(args, 0)
	}
	return s.node(key, func(x []ir.Expr) ir.Expr {
		switch {
		case divides:
			return ir.Convert(divide(op, t, x[0], x[1]), t)
		case e.Type == ir.Bool:
			return ir.NewBinary(op, x[0], x[1])
		case op == ir.Shl || op == ir.Mul && t == ir.Uint16:
			x[0] = ir.Convert(x[0], ir.Uint32) // as an int, it could overflow
		}
		return ir.Convert(ir.NewBinary(op, x[0], x[1]), t)
	}, args...)
}

// exactly does int32 arithmetic on functions of the loops, where package sym can.
func (s *statement) exactly(op ir.Op, x, y sym.Expr) (sym.Expr, bool) {
	n, isConstant := y.Constant()
	switch {
	case op == ir.Div && isConstant && n > 0:
		return x.Div(n), true
	case op == ir.Rem && isConstant && n > 0:
		return x.Mod(n), true
	case (op == ir.Min || op == ir.Max) && s.steady != nil && s.steady.assume(op, x, y):
		return x, true
	}
	result, ok := combine(op, sym.Point(x), sym.Point(y))
	return result.Low, ok
}

// assume narrows the stretch to where min or max of x and y is x, if x rises steadily and y is fixed.
func (m *steady) assume(op ir.Op, x, y sym.Expr) bool {
	factor, rest, ok := x.Linear(m.v)
	if !ok || factor <= 0 || y.Uses(m.v) {
		return false
	}
	if op == ir.Min && !x.AtMost(y) {
		m.High, m.clamps = sym.Min(m.High, y.Sub(rest).Div(factor)), true
	} else if op == ir.Max && !y.AtMost(x) {
		m.Low, m.clamps = sym.Max(m.Low, y.Sub(rest).Plus(factor-1).Div(factor)), true
	}
	return true
}

// divide returns a Euclidean quotient or remainder, as Halide does: the remainder is never negative. Both are 0 if y is.
func divide(op ir.Op, t *ir.Type, x, y ir.Expr) ir.Expr {
	b, zero := ir.NewBinary, ir.NewInt(0)
	n, isConstant := ir.ConstInt(y)
	switch positive := isConstant && n > 0; {
	case positive && t.Unsigned:
		return b(op, x, y)
	case positive && n&(n-1) == 0 && op == ir.Div:
		return b(ir.Shr, x, ir.NewInt(int64(bits.TrailingZeros64(uint64(n)))))
	case positive && op == ir.Div:
		// Complementing a negative dividend before and after rounds down without a branch.
		sign := b(ir.Shr, x, ir.NewInt(31))
		return b(ir.BitXor, ir.Convert(b(ir.Div, ir.Convert(b(ir.BitXor, x, sign), ir.Uint32), y), ir.Int32), sign)
	case positive:
		return b(ir.FloorMod, ir.Convert(x, ir.Int64), y)
	}
	// In 64 bits no quotient overflows.
	x, y = ir.Convert(x, ir.Int64), ir.Convert(y, ir.Int64)
	isZero := b(ir.Eq, y, zero)
	divisor := b(ir.Add, y, isZero)
	sign := b(ir.BitOr, b(ir.Shr, divisor, ir.NewInt(63)), ir.NewInt(1))
	result := b(ir.Sub, b(ir.Div, x, divisor), b(ir.Mul, sign, b(ir.Lt, b(ir.Rem, x, divisor), zero)))
	if op == ir.Rem {
		result = b(ir.Sub, x, b(ir.Mul, result, divisor))
	}
	return ir.NewSelect(isZero, zero, result)
}

func (s *statement) renderAll(values []*value) []ir.Expr {
	return lists.Map(values, s.render)
}

func (s *statement) render(v *value) ir.Expr {
	if v.result != nil {
		return v.result
	}
	result := v.build(s.renderAll(v.args))
	if len(v.args) == 0 {
		return result
	}
	s.work.Operations++
	if v.uses > 1 || v.hoisted {
		temporary := &ir.Var{Pos: position(s.def.Pos), Name: fmt.Sprint(v.name, len(s.stmts)), Type: result.Type()}
		s.stmts = append(s.stmts, ir.Declare(temporary, result))
		v.result = ir.NewRef(temporary)
		return v.result
	}
	return result
}
