package ssa

import (
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// convert returns the scalar x of type from as type to.
func (l *lowering) convert(x *Value, from, to *ir.Type) *Value {
	bits := l.bitsOf(to)
	switch {
	case to.Kind == ir.BoolKind:
		return l.truth(x, from)
	case to.Kind == ir.OpaqueKind, from == to, x.Object != nil && !to.IsFloat() && bits >= 32:
		return x
	case !from.IsFloat() && !to.IsFloat():
		return l.resize(x, bits, from.Kind == ir.IntKind && !from.Unsigned && x.Bits > 1)
	case x.Op == Undef:
		return l.undef(bits)
	case x.Op != Const:
		return l.compute(Value{Op: Convert, Type: from, Bits: bits, Float: true, Const: int64(from.Kind)<<8 | int64(to.Kind)}, x)
	case !from.IsFloat():
		return l.float(float64(from.Wrap(x.Const)), bits)
	case to.IsFloat():
		return l.float(x.FloatValue(), bits)
	default:
		return l.integer(int64(x.FloatValue()), bits)
	}
}

// resize truncates or extends an integer.
func (l *lowering) resize(x *Value, bits uint8, signed bool) *Value {
	switch {
	case x.Bits == bits || x.Op == Address:
		return x
	case x.Op == Undef:
		return l.undef(bits)
	case x.Op == Const && signed:
		return l.integer(x.Signed(), bits)
	case x.Op == Const:
		return l.integer(x.Const, bits)
	case bits < x.Bits:
		return l.narrow(x, bits, narrowingDepth)
	case x.Op == Convert && !x.Float && (x.Type.Unsigned || signed):
		return l.resize(x.Args[0], bits, !x.Type.Unsigned)
	}
	from := ir.IntType(max(int(x.Bits), 8), !signed)
	return l.compute(Value{Op: Convert, Type: from, Bits: bits, Object: x.Object}, x)
}

const narrowingDepth = 4

// narrow returns the low bits of x. Arithmetic on extended operands is redone in the narrow type,
// which is how int i = get_global_id(0) comes to take one register.
func (l *lowering) narrow(x *Value, bits uint8, depth int) *Value {
	if x.Bits <= bits || !x.InBlock() {
		return l.resize(x, bits, false)
	}
	if x.Op == Convert && !x.Float {
		return l.resize(x.Args[0], bits, !x.Type.Unsigned)
	}
	if x.Bits == 64 && bits == 32 && x.Op == Arith && !x.Float && x.Object == nil && narrows(x, depth) {
		return l.arith(x.Arith, ir.Uint32, l.narrow(x.Args[0], bits, depth-1), l.narrow(x.Args[1], bits, depth-1))
	}
	return l.extract(x, 0, bits)
}

// narrows reports whether the low half of v can be had without computing the high half.
func narrows(v *Value, depth int) bool {
	switch {
	case v.Op != Arith:
		return v.Op == Const || v.Op == Convert || v.Op == Launch || v.Op == Param
	case depth == 0:
		return false
	case v.Arith == ir.Shl:
		return v.Args[1].Op == Const && v.Args[1].Const < 32 && narrows(v.Args[0], depth-1)
	case v.Arith == ir.Add || v.Arith == ir.Sub || v.Arith == ir.Mul:
		return narrows(v.Args[0], depth-1) && narrows(v.Args[1], depth-1)
	}
	return false
}

// extract returns the given bits of x.
func (l *lowering) extract(x *Value, start int64, bits uint8) *Value {
	switch {
	case start == 0 && bits >= x.Bits:
		return x
	case x.Op == Const:
		return l.integer(x.Const>>start, bits)
	case !x.InBlock():
		return l.undef(bits)
	case x.Op == Extract:
		return l.extract(x.Args[0], x.Const+start, bits)
	case x.Op == Pack:
		offset := start
		for _, part := range x.Args {
			if offset >= 0 && offset+int64(bits) <= int64(part.Bits) {
				return l.extract(part, offset, bits)
			}
			offset -= int64(part.Bits)
		}
	}
	return l.compute(Value{Op: Extract, Const: start, Bits: bits}, x)
}

// pack returns the parts side by side, the first lowest.
func (l *lowering) pack(parts ...*Value) *Value {
	if len(parts) == 1 {
		return parts[0]
	}
	var bits uint8
	var folded int64
	constant, undefined, rejoined := true, true, parts[0].Op == Extract
	for _, part := range parts {
		constant, undefined = constant && (part.Op == Const || part.Op == Undef), undefined && part.Op == Undef
		rejoined = rejoined && part.Op == Extract && part.Args[0] == parts[0].Args[0] && part.Const == parts[0].Const+int64(bits)
		folded |= part.Const << bits
		bits += max(part.Bits, 8)
	}
	switch {
	case undefined:
		return l.undef(bits)
	case constant:
		return l.integer(folded, bits)
	case rejoined:
		return l.extract(parts[0].Args[0], parts[0].Const, bits)
	}
	return l.compute(Value{Op: Pack, Bits: bits}, parts...)
}

// readBytes returns the scalar want out of cells with another layout.
func (l *lowering) readBytes(cells []*Value, layout layout, want leaf) *Value {
	first := layout.find(want.offset)
	if first < len(layout) && layout[first].offset == want.offset && layout[first].end() == want.end() {
		return cells[first]
	}
	var parts []*Value
	for i := first; i < len(layout) && layout[i].offset < want.end(); i++ {
		from, to := max(layout[i].offset, want.offset), min(layout[i].end(), want.end())
		parts = append(parts, l.extract(cells[i], 8*(from-layout[i].offset), uint8(8*(to-from))))
	}
	if len(parts) == 0 {
		return l.undef(l.bitsOf(want.t))
	}
	return l.resize(l.pack(parts...), uint8(8*want.t.Size()), false)
}

// writeBytes puts the scalar x at the place at, in cells with another layout.
func (l *lowering) writeBytes(cells []*Value, layout layout, at leaf, x *Value) {
	for i := layout.find(at.offset); i < len(layout) && layout[i].offset < at.end(); i++ {
		cell := layout[i]
		if cell.offset == at.offset && cell.end() == at.end() {
			cells[i] = x
			return
		}
		from, to := max(cell.offset, at.offset), min(cell.end(), at.end())
		var parts []*Value
		if from > cell.offset {
			parts = append(parts, l.extract(cells[i], 0, uint8(8*(from-cell.offset))))
		}
		parts = append(parts, l.extract(x, 8*(from-at.offset), uint8(8*(to-from))))
		if to < cell.end() {
			parts = append(parts, l.extract(cells[i], 8*(to-cell.offset), uint8(8*(cell.end()-to))))
		}
		cells[i] = l.pack(parts...)
	}
}

// reinterpret returns the bits of x, of type from, as type to.
func (l *lowering) reinterpret(x []*Value, from, to *ir.Type) []*Value {
	return lists.Map(l.layoutOf(to), func(want leaf) *Value { return l.readBytes(x, l.layoutOf(from), want) })
}
