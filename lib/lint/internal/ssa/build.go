package ssa

import (
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

type constantKey struct {
	op     Op
	bits   uint8
	value  int64
	object *Object
}

func (l *lowering) constant(key constantKey) *Value {
	v := l.constants[key]
	if v == nil {
		v = &Value{Op: key.op, Bits: key.bits, Const: key.value, Object: key.object, ID: -1 - len(l.constants)}
		v.self[0] = v
		l.constants[key] = v
	}
	return v
}

func (l *lowering) integer(n int64, bits uint8) *Value {
	return l.constant(constantKey{op: Const, bits: bits, value: truncate(n, bits)})
}

func (l *lowering) undef(bits uint8) *Value { return l.constant(constantKey{op: Undef, bits: bits}) }

// floatType returns the format of a constant. Every half is taken for a bfloat16, which is near enough
// for counting registers.
func floatType(bits uint8) *ir.Type {
	return [...]*ir.Type{ir.BFloat16, ir.Float32, ir.Float64}[bits/32]
}

func (l *lowering) float(x float64, bits uint8) *Value {
	return l.integer(int64(scalar.Bits(floatType(bits), x)), bits)
}

// FloatValue returns a constant's bits as a floating-point number.
func (v *Value) FloatValue() float64 { return scalar.Value(floatType(v.Bits), uint64(v.Const)) }

func (l *lowering) addressOf(o *Object, offset int64) *Value {
	bits := uint8(32)
	if o.Home == Table || o.Space == ir.Global || o.Space == ir.Constant {
		bits = 64
	}
	return l.constant(constantKey{op: Address, bits: bits, value: offset, object: o})
}

// emit adds an instruction to the present block.
func (l *lowering) emit(template Value, args ...*Value) *Value {
	return l.place(template, l.state.block, args...)
}

func (l *lowering) place(template Value, block *Block, args ...*Value) *Value {
	const workOfAnInstruction = 4
	l.spend(workOfAnInstruction)
	v := new(template)
	v.ID, v.Block, v.Origin, v.self[0] = len(l.values), block, l.origin, v
	v.Args = append([]*Value(nil), args...)
	l.values = append(l.values, v)
	return v
}

// A valueKey is equal for instructions that compute the same thing.
type valueKey struct {
	op       Op
	arith    ir.Op
	bits     uint8
	variety  uint8
	args     [3]int32
	constant int64
	name     string
}

// compute returns an instruction without side effects: an earlier one that is the same, or else a
// new one, outside as many loops as its operands allow.
func (l *lowering) compute(template Value, args ...*Value) *Value {
	key := valueKey{op: template.Op, arith: template.Arith, bits: template.Bits, constant: template.Const, name: template.Name}
	if len(args) > len(key.args) {
		return l.place(template, l.hoisted(template.Op, args), args...)
	}
	for i, arg := range args {
		key.args[i] = int32(arg.ID)
	}
	if t := template.Type; t != nil && t.Unsigned {
		key.variety = 1
	}
	if template.Float {
		key.variety += 2
	}
	key.variety += uint8(template.Cost) << 2
	if v := l.computed[key]; v != nil && v.ID < len(l.values) && l.values[v.ID] == v && v.Block.dominates(l.state.block) {
		return v
	}
	v := l.place(template, l.hoisted(template.Op, args), args...)
	l.computed[key] = v
	return v
}

// hoisted returns the block for an instruction. A load moves only if it is certain to run.
func (l *lowering) hoisted(op Op, args []*Value) *Block {
	block := l.state.block
	for loop := block.Loop; loop != nil; loop = block.Loop {
		if (op == Load || op == Sample) && !block.certain {
			return block
		}
		for _, arg := range args {
			if arg.InBlock() && arg.Block.ID >= loop.Header.ID {
				return block
			}
		}
		block = loop.Preheader
	}
	return block
}
