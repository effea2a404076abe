package ptx

import (
	"fmt"
	"strings"

	"loopbook/internal/ir"
)

func (in instruction) isShared() bool { return in.has("shared", "shared::cta") }

// moved returns the type that a load or a store of a list of registers moves. Plain bits take the
// type of the registers, which saves conversions.
func (l *lowering) moved(in instruction, operand string) *ir.Type {
	require(!in.has("shared::cluster", "param", "local", "async", "bulk"))
	lane, registers := in.typeAt(0), list(operand)
	if first := l.registers[registers[0]]; first != nil && first.Type().IsNumber() && first.Type().Size() == lane.Size() {
		lane = first.Type()
	}
	require(lane.IsNumber() && (len(registers) == 1 || in.has(fmt.Sprint("v", len(registers)))))
	return vectorOf(lane, len(registers))
}

// object returns what an access reaches, which is volatile if the instruction orders it.
func (l *lowering) object(in instruction, pointer ir.Expr) ir.Expr {
	pointer.Type().Volatile = in.has("volatile", "relaxed", "acquire", "release")
	return ir.Placed(ir.At(pointer, ir.NewInt(0)), l.pos)
}

// hinted returns the builtin that the first of the instruction's modifiers in a table stands for, or "".
func (in instruction) hinted(builtins map[string]string) string {
	for _, m := range in.modifiers {
		if builtins[m] != "" {
			return builtins[m]
		}
	}
	return ""
}

var (
	loadHints = map[string]string{
		"ca": "__ldca", "cg": "__ldcg", "cs": "__ldcs", "lu": "__ldlu", "cv": "__ldcv",
		"L1::no_allocate": "__ldcg", "L1::evict_first": "__ldcs", "L1::evict_last": "__ldca",
	}
	storeHints = map[string]string{"cg": "__stcg", "cs": "__stcs", "wt": "__stwt", "L1::no_allocate": "__stcg", "L1::evict_first": "__stcs"}
)

func (l *lowering) load(in instruction) {
	require(len(in.operands) >= 2)
	pointer, hint := l.pointer(in.operands[1], l.moved(in, in.operands[0]), in.isShared()), in.hinted(loadHints)
	if hint == "" && in.has("nc") {
		hint = "__ldg"
	}
	if hint == "" {
		l.scatter(in.operands[0], l.object(in, pointer))
	} else {
		l.scatter(in.operands[0], l.call(hint, pointer))
	}
}

func (l *lowering) store(in instruction) {
	require(len(in.operands) >= 2)
	t := l.moved(in, in.operands[1])
	pointer, x := l.pointer(in.operands[0], t, in.isShared()), l.gather(in.operands[1], t.Lane())
	if hint := in.hinted(storeHints); hint != "" {
		l.do(l.call(hint, pointer, x))
	} else {
		l.stmts = append(l.stmts, l.assignment(l.object(in, pointer), x))
	}
}

var atomics = map[string]string{
	"add": "atomicAdd", "min": "atomicMin", "max": "atomicMax", "and": "atomicAnd", "or": "atomicOr", "xor": "atomicXor",
	"inc": "atomicInc", "dec": "atomicDec", "exch": "atomicExch", "cas": "atomicCAS",
}

// atomic lowers atom, and red, which has no result.
func (l *lowering) atomic(in instruction) {
	operands := in.operands
	if in.name == "red" {
		operands = append([]string{"_"}, operands...)
	}
	require(len(operands) >= 3 && !in.has("shared::cluster", "async", "v2", "v4", "v8"))
	args := []ir.Expr{l.pointer(operands[1], in.typeAt(0), in.isShared())}
	for _, operand := range operands[2:] {
		args = append(args, l.read(operand, in.typeAt(0)))
	}
	l.write(operands[0], l.call(in.hinted(atomics), args...))
}

func (l *lowering) copyAsync(in instruction) {
	require(in.has("async") && !in.has("bulk", "mbarrier", "reduce"))
	switch {
	case in.has("commit_group"):
		l.do(l.call("__pipeline_commit"))
	case in.has("wait_all"):
		l.do(l.call("__pipeline_commit"))
		l.do(l.call("__pipeline_wait_prior", ir.NewInt(0)))
	case in.has("wait_group"):
		require(len(in.operands) == 1)
		l.do(l.call("__pipeline_wait_prior", l.read(in.operands[0], ir.Int32)))
	default:
		operands := in.operands
		if in.has("L2::cache_hint") && len(operands) > 0 {
			operands = operands[:len(operands)-1]
		}
		require(len(operands) == 3 || len(operands) == 4)
		size, zeros := ir.NewInt(l.constant(operands[2])), ir.NewInt(0)
		if len(operands) == 4 {
			// The last is how much to read, or whether to read nothing.
			if last := l.registers[strings.TrimPrefix(operands[3], "!")]; last != nil && last.Type() == ir.Bool && operands[3][0] != '%' {
				zeros = ir.NewSelect(l.read(operands[3], ir.Bool), size, zeros)
			} else {
				zeros = ir.NewBinary(ir.Sub, size, l.read(operands[3], ir.Int32))
			}
		}
		l.do(l.call("__pipeline_memcpy_async", l.pointer(operands[0], ir.Void, true), l.pointer(operands[1], ir.Void, false), size, zeros))
	}
}

func (l *lowering) convertAddress(in instruction) {
	in.only(2, "to global shared shared::cta")
	x := l.registers[in.operands[1]]
	require(x != nil)
	switch {
	case !in.isShared():
		l.write(in.operands[0], x)
	case in.has("to"):
		l.write(in.operands[0], l.call("__cvta_generic_to_shared", l.pointer("["+in.operands[1]+"]", ir.Void, false)))
	default:
		l.write(in.operands[0], l.call("__cvta_shared_to_generic", x))
	}
}

func (l *lowering) loadMatrix(in instruction) {
	in.only(2, "sync aligned m8n8 x1 x2 x4 trans shared shared::cta")
	transposed := ir.IntOf(ir.Bool, 0)
	if in.has("trans") {
		transposed.Value = 1
	}
	name := fmt.Sprint("__ldmatrix_x", len(list(in.operands[0])))
	l.scatter(in.operands[0], l.call(name, l.pointer(in.operands[1], ir.Void, in.isShared()), transposed))
}

// multiplyMatrices lowers such as mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 d, a, b, c.
func (l *lowering) multiplyMatrices(in instruction) {
	const words = 9
	require(len(in.modifiers) == words && len(in.operands) == 4 && in.modifiers[3] == "row" && in.modifiers[4] == "col")
	var m, n, k int64
	_, err := fmt.Sscanf(in.modifiers[2], "m%dn%dk%d", &m, &n, &k)
	result, left, right, addend := in.modifiers[5], in.modifiers[6], in.modifiers[7], in.modifiers[8]
	sums, factors := types[result], ir.Uint32
	require(err == nil && sums != nil && result == addend && (k > 4 || left != "f16")) // m8n8k4 of halves is four products
	if sums == ir.Float16 {
		sums = ir.Uint32
	}
	if left == "f64" {
		factors = ir.Float64
	}
	l.scatter(in.operands[0], l.call("__mma", l.gather(in.operands[3], sums), l.gather(in.operands[1], factors), l.gather(in.operands[2], factors),
		ir.NewInt(m), ir.NewInt(n), ir.NewInt(k), l.text(left), l.text(right)))
}
