package ptx

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

type lowerer func(*lowering, instruction)

var instructions = map[string]lowerer{
	"reg": (*lowering).declareRegisters, "mov": (*lowering).move, "cvt": (*lowering).convert, "cvta": (*lowering).convertAddress,
	"ld": (*lowering).load, "ldu": (*lowering).load, "st": (*lowering).store, "atom": (*lowering).atomic, "red": (*lowering).atomic,
	"cp": (*lowering).copyAsync, "ldmatrix": (*lowering).loadMatrix, "mma": (*lowering).multiplyMatrices,
	"setp": (*lowering).compare, "selp": (*lowering).choose, "shfl": (*lowering).shuffle, "lop3": (*lowering).truthTable,
	"bar": (*lowering).barrier, "barrier": (*lowering).barrier, "mul": (*lowering).multiply, "mad": (*lowering).multiply,
	"shl": (*lowering).shift, "shr": (*lowering).shift, "bfe": (*lowering).bitField, "bfind": (*lowering).findBit,

	"add": binary(ir.Add), "sub": binary(ir.Sub), "div": binary(ir.Div), "rem": binary(ir.Rem),
	"and": binary(ir.BitAnd), "or": binary(ir.BitOr), "xor": binary(ir.BitXor), "neg": unary(ir.Neg), "not": unary(ir.Complement),

	"min": function("min"), "max": function("max"), "abs": function("abs"), "fma": function("fma"), "dp4a": function("__dp4a"),
	"ex2": function("__exp2f"), "lg2": function("__log2f"), "sin": function("__sinf"), "cos": function("__cosf"),
	"tanh": function("__tanhf"), "rsqrt": function("__rsqrtf"), "sqrt": function("__sqrtf"), "rcp": function("__rcpf"),
	"popc": function("__popc"), "clz": function("__clz"), "brev": function("__brev"),

	"activemask": func(l *lowering, in instruction) { in.only(1, ""); l.write(in.operands[0], l.call("__activemask")) },
	"nanosleep": func(l *lowering, in instruction) {
		in.only(1, "")
		l.do(l.call("__nanosleep", l.read(in.operands[0], ir.Uint32)))
	},
	"prefetch": func(l *lowering, in instruction) {
		in.only(1, "global L1 L2 L2::evict_last L2::evict_normal")
		l.do(l.call("__builtin_prefetch", l.pointer(in.operands[0], ir.Void, false)))
	},
	"prmt":   (*lowering).permute,
	"trap":   func(l *lowering, _ instruction) { l.do(l.call("__trap")) },
	"membar": func(l *lowering, _ instruction) { l.do(l.call("__threadfence")) },
	"fence":  func(l *lowering, _ instruction) { l.do(l.call("__threadfence")) },
}

// usual are the modifiers that ask for no more than the tree's own arithmetic gives.
const usual = "rn ftz approx full"

// sources returns the operands after the first, as type t.
func (l *lowering) sources(in instruction, t *ir.Type) []ir.Expr {
	require(len(in.operands) > 1)
	return lists.Map(in.operands[1:], func(operand string) ir.Expr { return l.read(operand, t) })
}

// result writes x as the instruction's type, which C's promotions may have widened.
func (l *lowering) result(in instruction, x ir.Expr) {
	l.write(in.operands[0], ir.Convert(x, in.typeAt(0)))
}

func binary(op ir.Op) lowerer {
	return func(l *lowering, in instruction) {
		in.only(3, usual)
		require(op <= ir.Div || in.typeAt(0).IsInteger())
		x := l.sources(in, in.typeAt(0))
		l.result(in, ir.NewBinary(op, x[0], x[1]))
	}
}

func unary(op ir.Op) lowerer {
	return func(l *lowering, in instruction) {
		in.only(2, usual)
		require(op == ir.Neg || in.typeAt(0).IsInteger())
		if x := l.sources(in, in.typeAt(0))[0]; x.Type() == ir.Bool {
			l.result(in, ir.NewUnary(ir.Not, x))
		} else {
			l.result(in, ir.NewUnary(op, x))
		}
	}
}

// function is a builtin whose arguments need no conversion, other than from a narrow float.
func function(name string) lowerer {
	return func(l *lowering, in instruction) {
		in.only(len(in.operands), usual)
		t := in.typeAt(0)
		args := l.sources(in, t)
		result := l.call(name, args...)
		call, ok := result.(*ir.Call)
		require(!slices.ContainsFunc(in.types, func(other string) bool { return types[other] != t }) && (!ok || call.Args[0].Type().Size() >= t.Size()))
		l.result(in, result)
	}
}

func (l *lowering) move(in instruction) {
	in.only(2, "")
	l.write(in.operands[0], l.read(in.operands[1], in.typeAt(0)))
}

func (l *lowering) multiply(in instruction) {
	in.only(map[string]int{"mul": 3, "mad": 4}[in.name], usual+" lo hi wide")
	t := in.typeAt(0)
	x, y := l.read(in.operands[1], t), l.read(in.operands[2], t)
	if in.name == "mad" && t.Lane().IsFloat() {
		l.result(in, l.call("fma", l.sources(in, t)...))
		return
	}
	product := ir.NewBinary(ir.Mul, x, y)
	if in.has("hi", "wide") {
		require(t.Kind == ir.IntKind && t.Bits < 64)
		wide := ir.IntType(2*t.Bits, t.Unsigned)
		if product = ir.NewBinary(ir.Mul, ir.Convert(x, wide), ir.Convert(y, wide)); in.has("hi") {
			product = ir.NewBinary(ir.Shr, product, ir.NewInt(int64(t.Bits)))
		} else {
			t = wide
		}
	}
	if in.name == "mad" {
		product = ir.NewBinary(ir.Add, product, l.read(in.operands[3], t))
	}
	l.write(in.operands[0], ir.Convert(product, t))
}

// shift clamps its count, where C's would wrap.
func (l *lowering) shift(in instruction) {
	in.only(3, "")
	t := in.typeAt(0)
	require(t.Kind == ir.IntKind)
	x, count, last := l.read(in.operands[1], t), l.read(in.operands[2], ir.Uint32), ir.IntOf(ir.Uint32, int64(t.Bits-1))
	op := map[string]ir.Op{"shl": ir.Shl, "shr": ir.Shr}[in.name]
	if op == ir.Shr && !t.Unsigned {
		l.result(in, ir.NewBinary(op, x, ir.NewBinary(ir.Min, count, last)))
	} else {
		l.result(in, ir.NewSelect(ir.NewBinary(ir.Gt, count, last), ir.IntOf(t, 0), ir.NewBinary(op, x, count)))
	}
}

func (l *lowering) bitField(in instruction) {
	in.only(4, "")
	require(in.typeAt(0) == ir.Uint32)
	x := l.sources(in, ir.Uint32)
	clamped := func(count ir.Expr) ir.Expr {
		return ir.NewBinary(ir.Min, ir.NewBinary(ir.BitAnd, count, ir.NewInt(0xff)), ir.NewInt(32))
	}
	mask := ir.Plus(ir.NewBinary(ir.Shl, ir.IntOf(ir.Uint64, 1), clamped(x[2])), -1)
	l.result(in, ir.NewBinary(ir.BitAnd, ir.NewBinary(ir.Shr, ir.Convert(x[0], ir.Uint64), clamped(x[1])), mask))
}

func (l *lowering) findBit(in instruction) {
	in.only(2, "")
	require(in.typeAt(0) == ir.Uint32)
	l.result(in, ir.NewBinary(ir.Sub, ir.NewInt(31), l.call("__clz", l.sources(in, ir.Uint32)...)))
}

// permute is __byte_perm if the selector is known to copy no signs.
func (l *lowering) permute(in instruction) {
	in.only(4, "")
	require(l.constant(in.operands[3])&0x8888 == 0)
	l.result(in, l.call("__byte_perm", l.sources(in, ir.Uint32)...))
}

// truthTable splits lop3's table on each input in turn, and drops the inputs that do not matter.
func (l *lowering) truthTable(in instruction) {
	in.only(5, "")
	var build func(table int64, inputs []ir.Expr) ir.Expr
	build = func(table int64, inputs []ir.Expr) ir.Expr {
		if len(inputs) == 0 {
			return ir.IntOf(ir.Uint32, -table)
		}
		rows := 1 << (len(inputs) - 1)
		high, low := table>>rows, table&(1<<rows-1)
		if high == low {
			return build(low, inputs[1:])
		}
		change := inputs[0]
		if high^low != 1<<rows-1 {
			change = ir.NewBinary(ir.BitAnd, change, build(high^low, inputs[1:]))
		}
		if low == 0 {
			return change
		}
		return ir.NewBinary(ir.BitXor, change, build(low, inputs[1:]))
	}
	inputs := l.sources(in, ir.Uint32)[:3]
	for i, x := range inputs {
		inputs[i] = l.declare("in", ir.Uint32, x)
	}
	l.result(in, build(l.constant(in.operands[4])&0xff, inputs))
}

var comparisons = map[string]ir.Op{"eq": ir.Eq, "ne": ir.Ne, "lt": ir.Lt, "le": ir.Le, "gt": ir.Gt, "ge": ir.Ge}

func (l *lowering) compare(in instruction) {
	in.only(3, "eq ne lt le gt ge ftz")
	require(in.typeAt(0).IsNumber())
	x, op := l.sources(in, in.typeAt(0)), comparisons[in.modifiers[0]]
	require(op != ir.NoOp && (op != ir.Ne || in.typeAt(0).IsInteger()))
	l.write(in.operands[0], ir.NewBinary(op, x[0], x[1]))
}

func (l *lowering) choose(in instruction) {
	in.only(4, "")
	l.result(in, ir.NewSelect(l.read(in.operands[3], ir.Bool), l.read(in.operands[1], in.typeAt(0)), l.read(in.operands[2], in.typeAt(0))))
}

var roundingFunctions = map[string]string{"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}

func (l *lowering) convert(in instruction) {
	if in.has("tf32") {
		in.only(2, "rna tf32")
		const half, dropped = 1 << 12, 1<<13 - 1
		l.write(in.operands[0], ir.NewBinary(ir.BitAnd, ir.Plus(l.read(in.operands[1], ir.Uint32), half), ir.IntOf(ir.Uint32, ^dropped)))
		return
	}
	to, from := in.typeAt(0), in.typeAt(1)
	in.only(1+to.Lanes(), "rn ftz rni rzi rmi rpi")
	require(from.IsNumber() && (to.Bits >= 32 || !to.IsInteger() || from.IsInteger()))
	parts := l.sources(in, from)
	for i, x := range parts {
		if name := in.hinted(roundingFunctions); name != "" {
			x = l.call(name, x)
		}
		parts[i] = ir.Convert(x, to.Lane())
	}
	if slices.Reverse(parts); len(parts) == 1 {
		l.write(in.operands[0], parts[0])
	} else {
		l.write(in.operands[0], &ir.Compose{Typed: l.typed(to), Parts: parts})
	}
}

var shuffles = map[string]string{"idx": "__shfl_sync", "up": "__shfl_up_sync", "down": "__shfl_down_sync", "bfly": "__shfl_xor_sync"}

// shuffle takes the operand that packs a segment's width and its last lane as CUDA's functions give it.
func (l *lowering) shuffle(in instruction) {
	in.only(5, "sync idx up down bfly")
	packed, last := l.constant(in.operands[3]), int64(31)
	if in.has("up") {
		last = 0
	}
	require(packed&0xff == last && !strings.Contains(in.operands[0], "|"))
	x := l.sources(in, ir.Uint32)
	l.write(in.operands[0], l.call(in.hinted(shuffles), x[3], x[0], x[1], ir.NewInt(32-packed>>8)))
}

func (l *lowering) barrier(in instruction) {
	if in.has("warp") {
		in.only(1, "warp sync")
		l.do(l.call("__syncwarp", l.read(in.operands[0], ir.Uint32)))
		return
	}
	in.only(1, "cta sync aligned")
	l.stmts = append(l.stmts, &ir.Barrier{Pos: l.pos, Global: true})
}
