package algo

import (
	"go/ast"
	"go/constant"
	"go/token"
	"math"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	table "loopbook/internal/ir/builtin"
	"loopbook/internal/lists"
)

// Expressions are parsed as Go and typed by Halide's rules. A literal has no type until it meets an
// operand that has one, and arithmetic on literals is folded before that.

var operators = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.SHL: ir.Shl, token.SHR: ir.Shr, token.AND: ir.BitAnd, token.OR: ir.BitOr, token.XOR: ir.BitXor,
	token.EQL: ir.Eq, token.NEQ: ir.Ne, token.LSS: ir.Lt, token.LEQ: ir.Le, token.GTR: ir.Gt, token.GEQ: ir.Ge,
	token.LAND: ir.And, token.LOR: ir.Or,
}

// arity returns the number of arguments of a built-in function other than a cast, or 0. Beside the
// language's own there are those of math.h that take and give floats.
func arity(name string) int {
	if own := map[string]int{"Select": 3, "min": 2, "max": 2, "clamp": 3, "abs": 1}[name]; own > 0 {
		return own
	}
	if f := table.Spelled(table.C, name); f.Is(table.Pure) && f.Name == name && f.Suffixed && !f.Opaque && strings.Trim(string(f.Signature), "D:") == "" {
		return f.Arity()
	}
	return 0
}

// reserved are the functions whose names no Func may take. A Func hides any other.
var reserved = strings.Fields("Select min max clamp abs pow atan2 sqrt exp log sin cos tanh floor ceil round")

func isBuiltin(name string) bool { return arity(name) > 0 || Types[name] != nil }

func (r *reader) expr(syntax ast.Expr) *Expr {
	pos := r.pos(syntax)
	if r.depth++; r.depth > maxDepth {
		diag.Raise(pos.Errorf("the expression is more than %d operations deep", maxDepth).WithHint("  try: splitting it into Funcs, or summing over an RDom"))
	}
	defer func() { r.depth-- }()
	switch e := syntax.(type) {
	case *ast.ParenExpr:
		return r.expr(e.X)
	case *ast.BasicLit:
		if e.Kind == token.INT || e.Kind == token.FLOAT {
			number, _ := constant.Float64Val(constant.MakeFromLiteral(e.Value, e.Kind, 0))
			if e.Kind == token.FLOAT {
				return &Expr{Pos: pos, Type: ir.Float32, Number: number, Untyped: true}
			}
			return literal(pos, number)
		}
	case *ast.Ident:
		return r.name(pos, e.Name)
	case *ast.SelectorExpr:
		return r.member(pos, r.source(e.X), e.Sel.Name)
	case *ast.UnaryExpr:
		switch x := r.expr(e.X); e.Op {
		case token.ADD:
			return x
		case token.SUB:
			return negate(x)
		case token.NOT:
			return &Expr{Pos: pos, Kind: Binary, Type: ir.Bool, Op: ir.Eq, Args: []*Expr{condition(x), {Type: ir.Bool}}}
		default:
		}
	case *ast.BinaryExpr:
		if op, ok := operators[e.Op]; ok {
			return binary(op, r.expr(e.X), r.expr(e.Y))
		}
	case *ast.CallExpr:
		if name, args := callOf(e); name != "" {
			return r.call(pos, name, args)
		}
	}
	diag.Raise(pos.Errorf("a pipeline has no expression like %s", r.source(syntax)).WithHint("  try: numbers, Vars, operators, and calls such as in(x, y)"))
	return nil
}

func literal(pos Pos, number float64) *Expr {
	if math.Abs(number) > math.MaxUint32 {
		diag.Raise(pos.Errorf("%.0f does not fit in 32 bits", number).WithHint("  try: a decimal point, for a floating-point number"))
	}
	return &Expr{Pos: pos, Type: ir.Int32, Number: number, Untyped: true}
}

func sizeOf(pos Pos, input *Func, dimension int) *Expr {
	input.Measured = true
	return &Expr{Pos: pos, Kind: Size, Type: ir.Int32, Func: input, Number: float64(dimension)}
}

// name returns a constant or a variable. Any name that is not declared is a Var.
func (r *reader) name(pos Pos, name string) *Expr {
	switch meaning := r.names[name].(type) {
	case *Expr:
		constant := *meaning
		constant.Pos = pos
		return &constant
	case *RDom:
		if len(meaning.Vars) > 1 {
			diag.Raise(pos.Errorf("RDom %s has %d variables", name, len(meaning.Vars)).WithHint("  try: %s", strings.Join(meaning.Vars, " or ")))
		}
		return r.member(pos, name, "x")
	case *Func:
		diag.Raise(pos.Errorf("%s needs arguments", name).WithHint("  try: %s(%s)", name, strings.Join(meaning.Vars, ", ")))
	}
	return variables(pos, []string{name})[0]
}

func (r *reader) member(pos Pos, owner, name string) *Expr {
	switch meaning := r.names[owner].(type) {
	case *RDom:
		if i := slices.Index(axes, name); i >= 0 && i < len(meaning.Vars) {
			return &Expr{Pos: pos, Kind: Variable, Type: ir.Int32, Name: meaning.Vars[i], RDom: meaning}
		}
	case *Func:
		if i := slices.Index([]string{"width", "height", "channels"}, name); i >= 0 && i < len(meaning.Sizes) {
			return sizeOf(pos, meaning, i)
		}
	}
	diag.Raise(pos.Errorf("there is no %s.%s", owner, name).WithHint("  try: x, y, z or w of an RDom, or width, height or channels of an input"))
	return nil
}

func (r *reader) subscripts(syntax []ast.Expr) []*Expr {
	args := make([]*Expr, len(syntax))
	for i, arg := range syntax {
		if args[i] = r.expr(arg); args[i].Type.Kind != ir.IntKind {
			diag.Raise(args[i].Errorf("a coordinate must be an integer, but %s is %s", r.source(arg), TypeName(args[i].Type)).
				WithHint("  try: clamp(int32(%s), 0, 255), with the bounds that suit", r.source(arg)))
		}
		args[i] = convert(args[i], ir.Int32)
	}
	return args
}

func (r *reader) read(pos Pos, f *Func, args []*Expr) *Expr {
	if len(args) != len(f.Vars) {
		diag.Raise(pos.Errorf("%s has %d dimensions, but %d arguments here", f.Name, len(f.Vars), len(args)).WithHint("  try: %s(%s)", f.Name, strings.Join(f.Vars, ", ")))
	}
	return &Expr{Pos: pos, Kind: Call, Type: f.Type, Func: f, Args: args}
}

func (r *reader) call(pos Pos, name string, syntax []ast.Expr) *Expr {
	if f := r.Func(name); f != nil {
		return r.read(pos, f, r.subscripts(syntax))
	}
	if op, folds := reductions[name]; folds && len(syntax) == 1 {
		return r.reduction(pos, name, op, syntax[0])
	}
	if !isBuiltin(name) {
		diag.Raise(pos.Errorf("%s is not defined above this line", name).WithHint("  try: defining it first, or declaring %s := input(float32, x, y)", name))
	}
	if want := max(1, arity(name)); len(syntax) != want {
		diag.Raise(pos.Errorf("%s takes %d arguments, not %d", strings.ToLower(name), want, len(syntax)))
	}
	args := lists.Map(syntax, r.expr)
	if t := Types[name]; t != nil {
		return convert(args[0], t)
	}
	return builtin(pos, name, args)
}

func builtin(pos Pos, name string, args []*Expr) *Expr {
	switch name {
	case "Select":
		then, otherwise := unify(args[1], args[2])
		return &Expr{Pos: pos, Kind: Select, Type: then.Type, Args: []*Expr{condition(args[0]), then, otherwise}}
	case "min":
		return binary(ir.Min, args[0], args[1])
	case "max":
		return binary(ir.Max, args[0], args[1])
	case "clamp":
		return binary(ir.Max, binary(ir.Min, args[0], args[2]), args[1])
	case "round": // Halide rounds halves to even
		name = "nearbyint"
	case "abs":
		if args[0].Type.Unsigned {
			return args[0]
		}
		if name = "fabs"; args[0].Type.IsInteger() {
			return &Expr{Pos: pos, Kind: Math, Type: args[0].Type, Name: "abs", Args: []*Expr{convert(args[0], args[0].Type)}}
		}
	}
	call := &Expr{Pos: pos, Kind: Math, Type: ir.Float32, Name: name}
	if slices.ContainsFunc(args, func(arg *Expr) bool { return arg.Type == ir.Float64 }) {
		call.Type = ir.Float64
	}
	for _, arg := range args {
		call.Args = append(call.Args, convert(arg, call.Type))
	}
	return call
}

func condition(e *Expr) *Expr {
	if e.Type != ir.Bool {
		diag.Raise(e.Errorf("this is %s, where a condition is needed", TypeName(e.Type)).WithHint("  try: a comparison, such as != 0"))
	}
	return e
}

func negate(e *Expr) *Expr {
	if e.Type.IsFloat() || e.Untyped {
		return binary(ir.Mul, literal(e.Pos, -1), e)
	}
	return binary(ir.Sub, literal(e.Pos, 0), e)
}

// convert returns e as a t. An untyped integer must fit.
func convert(e *Expr, t *ir.Type) *Expr {
	if e.Untyped && (t.IsFloat() || e.Type.IsInteger()) {
		if low, high := Limits(t); t.IsInteger() && (e.Number < float64(low) || e.Number > float64(high)) {
			diag.Raise(e.Errorf("%.0f does not fit in %s", e.Number, TypeName(t)).WithHint("  try: casting the other operand to a wider type"))
		}
		if t == ir.Float32 && math.Abs(e.Number) > math.MaxFloat32 || math.IsInf(e.Number, 0) || math.IsNaN(e.Number) {
			diag.Raise(e.Errorf("%g does not fit in %s", e.Number, TypeName(t)))
		}
		return &Expr{Pos: e.Pos, Type: t, Number: e.Number}
	}
	if e.Type == t {
		return e
	}
	return &Expr{Pos: e.Pos, Kind: Cast, Type: t, Args: []*Expr{e}}
}

// unify gives two operands one type by Halide's rules: a literal follows the other
// operand, floating point wins, and then the wider type, signed if either is.
func unify(x, y *Expr) (*Expr, *Expr) {
	a, b := x.Type, y.Type
	t := a
	switch {
	case a == ir.Bool || b == ir.Bool:
		diag.Raise(x.Errorf("a condition is not a number").WithHint("  try: select(condition, 1, 0)"))
	case a.IsFloat() != b.IsFloat():
		if b.IsFloat() {
			t = b
		}
	case x.Untyped || a.IsFloat() && b.Bits > a.Bits:
		t = b
	case !y.Untyped && a.IsInteger():
		t = ir.IntType(max(a.Bits, b.Bits), a.Unsigned && b.Unsigned)
	}
	return convert(x, t), convert(y, t)
}

func binary(op ir.Op, x, y *Expr) *Expr {
	result := &Expr{Pos: x.Pos, Kind: Binary, Type: ir.Bool, Op: op}
	if op == ir.And || op == ir.Or {
		result.Args = []*Expr{condition(x), condition(y)}
		return result
	}
	if (op == ir.Div || op == ir.Rem) && y.Kind == Literal && y.Number == 0 {
		diag.Raise(y.Errorf("division by zero"))
	}
	if folded := fold(op, x, y); folded != nil {
		return folded
	}
	x, y = unify(x, y)
	if x.Type.IsFloat() && (op.IsShift() || slices.Contains([]ir.Op{ir.Rem, ir.BitAnd, ir.BitOr, ir.BitXor}, op)) {
		diag.Raise(x.Errorf("%s needs integers, not %s", op, TypeName(x.Type)).WithHint("  try: int32(...)"))
	}
	if op.IsShift() && (y.Kind != Literal || y.Number < 0 || int(y.Number) >= x.Type.Bits) {
		diag.Raise(y.Errorf("a shift of %s must be by a constant from 0 to %d", TypeName(x.Type), x.Type.Bits-1))
	}
	if result.Args = []*Expr{x, y}; !op.IsComparison() {
		result.Type = x.Type
	}
	return result
}

// fold does arithmetic on untyped literals, and otherwise returns nil.
func fold(op ir.Op, x, y *Expr) *Expr {
	if !x.Untyped || !y.Untyped {
		return nil
	}
	a, b, whole := x.Number, y.Number, x.Type.IsInteger() && y.Type.IsInteger()
	results := map[ir.Op]float64{ir.Add: a + b, ir.Sub: a - b, ir.Mul: a * b, ir.Div: a / b, ir.Min: min(a, b), ir.Max: max(a, b)}
	if whole {
		remainder := a - math.Abs(b)*math.Floor(a/math.Abs(b))
		results[ir.Div], results[ir.Rem] = (a-remainder)/b, remainder
		if b >= 0 {
			results[ir.Shl] = math.Ldexp(a, int(b))
		}
	}
	switch result, ok := results[op]; {
	case !ok:
		return nil
	case whole:
		return literal(x.Pos, result+0)
	default:
		return &Expr{Pos: x.Pos, Type: ir.Float32, Number: result, Untyped: true}
	}
}
