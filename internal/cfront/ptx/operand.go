package ptx

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

func vectorOf(lane *ir.Type, lanes int) *ir.Type {
	if lanes == 1 {
		return lane
	}
	return &ir.Type{Kind: ir.VectorKind, Elem: lane, Len: int64(lanes), Tight: true}
}

var types = map[string]*ir.Type{
	"pred": ir.Bool, "b8": ir.Uint8, "b16": ir.Uint16, "b32": ir.Uint32, "b64": ir.Uint64,
	"u8": ir.Uint8, "u16": ir.Uint16, "u32": ir.Uint32, "u64": ir.Uint64, "s8": ir.Int8, "s16": ir.Int16, "s32": ir.Int32, "s64": ir.Int64,
	"f16": ir.Float16, "bf16": ir.BFloat16, "f32": ir.Float32, "f64": ir.Float64,
	"f16x2": vectorOf(ir.Float16, 2), "bf16x2": vectorOf(ir.BFloat16, 2),
}

// as returns a register's bits as another type. Integers may differ in width.
func (l *lowering) as(x ir.Expr, t *ir.Type) ir.Expr {
	isWord := func(t *ir.Type) bool { return t.IsInteger() || t.Kind == ir.PointerKind }
	switch from := x.Type(); {
	case from.Equal(t), isWord(from) && isWord(t):
		return ir.Convert(x, t)
	case from.Size() != t.Size():
		require(from.IsInteger() || t.IsInteger())
		narrow := ir.IntType(8*int(min(from.Size(), t.Size())), true)
		return l.as(l.as(x, narrow), t)
	default:
		return l.call("__builtin_reinterpret", &ir.Compose{Typed: l.typed(t)}, x)
	}
}

// read returns an operand that is a register, a number, or registers in braces that make one value.
func (l *lowering) read(operand string, t *ir.Type) ir.Expr {
	if x := l.registers[operand]; x != nil {
		return l.as(x, t)
	}
	if negated, ok := strings.CutPrefix(operand, "!"); ok {
		return ir.NewUnary(ir.Not, l.read(negated, t))
	}
	if strings.HasPrefix(operand, "{") {
		return l.as(l.gather(operand, laneOf(t, len(list(operand)))), t)
	}
	if strings.HasPrefix(operand, "%") {
		return l.as(l.special(operand[1:]), t)
	}
	return l.number(operand, t)
}

func (l *lowering) number(text string, t *ir.Type) ir.Expr {
	text = strings.ToLower(text)
	if n, err := strconv.ParseInt(strings.TrimSuffix(text, "u"), 0, 64); err == nil {
		if t.IsFloat() {
			return ir.Convert(ir.NewInt(n), t)
		}
		return l.as(ir.IntOf(ir.IntType(8*int(t.Size()), true), n), t)
	}
	if bits, err := strconv.ParseUint(text[min(2, len(text)):], 16, 64); err == nil && strings.HasPrefix(text, "0f") {
		return l.as(ir.FloatOf(ir.Float32, float64(math.Float32frombits(uint32(bits)))), t)
	} else if err == nil && strings.HasPrefix(text, "0d") {
		return l.as(ir.FloatOf(ir.Float64, math.Float64frombits(bits)), t)
	}
	x, err := strconv.ParseFloat(text, 64)
	require(err == nil && t.IsFloat())
	return ir.Convert(ir.FloatOf(ir.Float64, x), t)
}

func (l *lowering) constant(operand string) int64 {
	n, ok := ir.ConstInt(l.read(operand, ir.Int64))
	require(ok)
	return n
}

var launchRegisters = map[string]ir.Query{"tid": ir.LocalID, "ntid": ir.LocalSize, "ctaid": ir.GroupID, "nctaid": ir.GroupCount}

func (l *lowering) special(name string) ir.Expr {
	name, axis, _ := strings.Cut(name, ".")
	dim := slices.Index([]string{"x", "y", "z"}, axis)
	if query, ok := launchRegisters[name]; ok && dim >= 0 {
		return &ir.Launch{Typed: l.typed(ir.Uint32), Query: query, Dim: dim}
	}
	if name == "laneid" {
		return l.call("__lane_id")
	}
	// A mask is one of these shifted up by the lane, or the complement of that.
	pattern := map[string]int64{"lanemask_eq": 1, "lanemask_ge": -1, "lanemask_gt": -2, "lanemask_lt": -1, "lanemask_le": -2}[name]
	require(pattern != 0)
	mask := ir.NewBinary(ir.Shl, ir.IntOf(ir.Uint32, pattern), l.call("__lane_id"))
	if strings.HasPrefix(name, "lanemask_l") {
		return ir.NewUnary(ir.Complement, mask)
	}
	return mask
}

// list returns the registers of an operand, with or without braces.
func list(operand string) []string { return strings.Split(strings.Trim(operand, "{}"), ",") }

func laneOf(t *ir.Type, lanes int) *ir.Type {
	bits := 8 * int(t.Size()) / lanes
	require(bits >= 8 && bits*lanes == 8*int(t.Size()))
	return ir.IntType(bits, true)
}

// gather returns a list of registers as a vector.
func (l *lowering) gather(operand string, lane *ir.Type) ir.Expr {
	parts := lists.Map(list(operand), func(register string) ir.Expr { return l.read(register, lane) })
	if len(parts) == 1 {
		return parts[0]
	}
	return &ir.Compose{Typed: l.typed(vectorOf(lane, len(parts))), Parts: parts}
}

// scatter gives each of a list of registers a lane of x.
func (l *lowering) scatter(operand string, x ir.Expr) {
	registers := list(operand)
	if len(registers) == 1 {
		l.write(registers[0], x)
		return
	}
	require(len(registers) == x.Type().Lanes())
	all := l.declare("lanes", x.Type(), x)
	for i, register := range registers {
		l.write(register, &ir.Swizzle{Typed: l.typed(x.Type().Elem), X: all, Lanes: []int{i}})
	}
}

func (l *lowering) write(operand string, x ir.Expr) {
	switch target := l.registers[operand]; {
	case operand == "_":
		l.do(x)
	case strings.HasPrefix(operand, "{"):
		lanes := len(list(operand))
		l.scatter(operand, l.as(x, vectorOf(laneOf(x.Type(), lanes), lanes)))
	default:
		_, isVariable := target.(*ir.Ref)
		require(isVariable)
		l.stmts = append(l.stmts, l.assignment(target, l.as(x, target.Type())))
	}
}

// pointer returns an address such as [%1+16] as a pointer to t.
func (l *lowering) pointer(operand string, t *ir.Type, shared bool) ir.Expr {
	require(strings.HasPrefix(operand, "["))
	register, displacement, displaced := strings.Cut(strings.Trim(operand, "[]"), "+")
	base := l.registers[register]
	require(base != nil && (base.Type().IsInteger() || base.Type().Kind == ir.PointerKind))
	if cast, ok := base.(*ir.Cast); ok && cast.X.Type().Kind == ir.PointerKind && cast.T.Size() == 8 {
		base = cast.X
	}
	var offset int64
	if displaced {
		offset = l.constant(displacement)
	}
	if shared && base.Type().IsInteger() {
		base, offset = l.call("__cvta_shared_to_generic", ir.Plus(ir.Convert(base, ir.Uint32), offset)), 0
	}
	space := base.Type().Space
	if offset != 0 {
		base = ir.Plus(ir.Convert(base, ir.PointerTo(ir.Uint8, space)), offset)
	}
	return &ir.Cast{Typed: l.typed(ir.PointerTo(t, space)), X: base}
}
