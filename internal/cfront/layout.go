package cfront

import (
	"slices"
	"strconv"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
)

// Structs are laid out as gcc does on x86-64. The tree has no bit-fields: the bytes of each run of them
// become whole unsigned fields, and a bit-field is read and written with shifts and masks.

const bitsPrefix = "bits_"

type layout struct {
	union    bool
	fields   []ir.Field
	bits     int64 // used so far
	run      int64 // the first byte of the bit-fields that have no fields yet, or -1
	volatile bool  // one of those is
	align    int64
	pack     int64
	lastBase *class // what was added last, if that was a base
}

func (r *reader) layOut(c *class) {
	for _, p := range c.members {
		if p.Kind == outline.Simple && len(p.Heads) == 0 && p.Params == 0 && !p.Typedef && !p.Static && !p.Friend && (p.HasDeclarator || p.Unnamed) ||
			p.Kind == outline.Statement || p.Kind == outline.Simple && len(p.Names) == 0 && !p.Friend && p.Body == 0 {
			if r.force(p); p.err != nil {
				diag.Raise(p.err)
			}
		}
	}
	fields := slices.SortedStableFunc(slices.Values(c.fields), func(a, b *field) int { return a.at - b.at })
	for i, base := range c.bases {
		r.require(base.t, c.head)
		fields = slices.Insert(fields, i, &field{qtype: base.t, base: true, at: c.head})
	}
	c.emptyParts = nil
	l := layout{union: c.t.low.Union, run: -1, align: max(c.aligned, 1), pack: int64(r.Token(c.keyword).Pack)}
	if c.virtual && !slices.ContainsFunc(c.bases, func(base *class) bool { return base.virtual }) {
		l.add(ir.Field{Name: "virtual_table", Type: nullType.low}, nullType.low.Align())
	}
	for _, f := range primaryFirst(fields) {
		if f.kind != referenceKind {
			r.require(f.qtype, f.at)
		}
		if f.low.Size() < 0 || f.kind == voidKind {
			r.fail(f.at, "the field %s has no fixed size", f.name)
		}
		f.packed = f.packed || c.packed && !f.base
		c.virtual = c.virtual || f.base && f.class.virtual
		r.addPart(c, &l, f)
		if l.bits > 8*maxObjectBytes {
			r.fail(f.at, "this struct is too large")
		}
	}
	r.checkTail(c, &l, nil)
	if l.endRun(); len(l.fields) == 0 && r.CPlusPlus {
		l.add(ir.Field{Name: ir.Padding, Type: ir.Int8}, 1)
	}
	c.fields = slices.DeleteFunc(fields, func(f *field) bool { return f.isBits && f.name == "" })
	r.noteGetters(c, l.fields)
	if !slices.ContainsFunc(l.fields, func(f ir.Field) bool { return f.Align == 0 && f.Type.Align() == l.align || f.Align == l.align }) {
		c.aligned = l.align
	}
	c.t.low.Complete(l.fields, c.aligned)
	if !l.union {
		c.tail = c.t.low.Size() - l.bits/8
	}
	if l.lastBase != nil && !r.isPOD(l.lastBase) {
		c.tail += l.lastBase.tail
	}
}

func (r *reader) addPart(c *class, l *layout, f *field) {
	overlaps := f.base || f.overlaps && f.kind == classKind
	empty := overlaps && f.class.isEmpty()
	if r.CPlusPlus && (empty || l.bits == 0) && !c.takeEmptyParts(f) {
		if empty {
			r.fail(c.keyword, "%s has two objects of one empty class that would share its first byte, which is not supported", c.t)
		}
		l.add(ir.Field{Name: ir.Padding, Type: ir.Int8}, 1)
	}
	if empty {
		f.index, l.align = -1, max(l.align, l.alignOf(f))
		return
	}
	r.checkTail(c, l, f)
	if l.lastBase = nil; f.isBits {
		l.addBits(f)
		return
	}
	if l.addField(f); overlaps {
		l.lastBase = f.class
	}
}

func (c *class) isEmpty() bool {
	return len(c.t.low.Fields) == 1 && c.t.low.Fields[0].Name == ir.Padding
}

func (l *layout) alignOf(f *field) int64 {
	align := max(f.low.Align(), f.align)
	if f.packed {
		align = 1
	}
	if align = max(align, f.aligned); l.pack > 0 {
		align = min(align, l.pack)
	}
	return align
}

func (l *layout) addField(f *field) {
	l.endRun()
	name := f.name
	if f.index = len(l.fields); f.base {
		name = "base" + strconv.Itoa(f.index)
	} else if name == "" {
		name = "unnamed" + strconv.Itoa(f.index)
	}
	l.add(ir.Field{Name: name, Type: f.low, Private: f.private, Volatile: f.volatile}, l.alignOf(f))
}

func (l *layout) add(f ir.Field, align int64) {
	if align != f.Type.Align() {
		f.Align = align
	}
	if l.fields, l.align = append(l.fields, f), max(l.align, align); !l.union {
		l.bits = intmath.RoundUp(l.bits, 8*align) + 8*f.Type.Size()
	}
}

func (l *layout) addBits(f *field) {
	align := f.low.Align()
	if f.packed {
		align = 1
	} else if l.pack > 0 {
		align = min(align, l.pack)
	}
	if f.name != "" {
		l.align = max(l.align, align)
	}
	if l.union {
		l.add(ir.Field{Name: bitsPrefix + strconv.Itoa(len(l.fields)), Type: ir.IntType(f.low.Bits, true), Volatile: f.volatile}, align)
		f.index = len(l.fields) - 1
		return
	}
	if l.run < 0 {
		l.run, l.volatile = l.bits/8, false
	}
	l.volatile = l.volatile || f.volatile
	f.bitOffset = l.placeBits(f, l.bits)
	l.bits = f.bitOffset + f.width
}

// placeBits returns where a bit-field starts if the bits before from are taken.
func (l *layout) placeBits(f *field, from int64) int64 {
	if unit := int64(f.low.Bits); f.width == 0 || !f.packed && l.pack == 0 && from%unit+f.width > unit {
		return intmath.RoundUp(from, unit)
	}
	return from
}

// endRun covers the bytes of the latest bit-fields with the fewest aligned integers.
func (l *layout) endRun() {
	if l.run < 0 {
		return
	}
	end := intmath.RoundUp(l.bits, 8) / 8
	for l.bits = 8 * l.run; l.bits < 8*end; {
		size := int64(8)
		for l.bits%(8*size) != 0 || l.bits/8+size > end {
			size /= 2
		}
		l.add(ir.Field{Name: bitsPrefix + strconv.Itoa(len(l.fields)), Type: ir.IntType(int(8*size), true), Volatile: l.volatile}, min(size, l.align))
	}
	l.run = -1
}

// noteGetters finds the public methods that only return a field, for code that has to name it from outside.
func (r *reader) noteGetters(c *class, fields []ir.Field) {
	for _, p := range c.members {
		if !p.Defines() || p.private || p.Static || p.Friend || len(p.Heads) > 0 || r.At(p.Params+1) != ")" || !r.IsName(p.Name) ||
			r.At(p.Body+1) != "return" || r.At(p.Body+3) != ";" || r.At(p.Body+4) != "}" {
			continue
		}
		if i := slices.IndexFunc(fields, func(f ir.Field) bool { return f.Name == r.At(p.Body+2) }); i >= 0 && (fields[i].Getter == "" || r.At(p.Name) == "data") {
			fields[i].Getter = r.At(p.Name) + "()"
		}
	}
	packsBits := c.bundled && c.tag == "vector" && c.args[0].t.kind == boolKind // the real one has no array to name
	for i := range fields {
		if fields[i].Private = fields[i].Private || c.bundled && fields[i].Getter != ""; packsBits {
			fields[i].Getter = ""
		}
	}
}

// A bitPiece is the part of a bit-field that lies in one field of the tree.
type bitPiece struct {
	field        int
	shift, width int64 // within that field
	from         int64 // the bit of the value that it starts with
}

func piecesOf(t *ir.Type, f *field) (pieces []bitPiece) {
	if t.Union {
		return []bitPiece{{field: f.index, width: f.width}}
	}
	for i, whole := range t.Fields {
		first, end := max(f.bitOffset, 8*whole.Offset), min(f.bitOffset+f.width, 8*(whole.Offset+whole.Type.Size()))
		if first < end {
			pieces = append(pieces, bitPiece{i, first - 8*whole.Offset, end - first, first - f.bitOffset})
		}
	}
	return pieces
}

func mask(width int64) ir.Expr { return ir.IntOf(ir.Uint64, int64(uint64(1)<<width-1)) }

func shifted(op ir.Op, x ir.Expr, count int64) ir.Expr {
	if count == 0 {
		return x
	}
	return ir.NewBinary(op, x, ir.NewInt(count))
}

// inField returns the bits of a 64-bit value that go into the piece, in their place.
func (p bitPiece) inField(x ir.Expr) ir.Expr {
	return shifted(ir.Shl, ir.NewBinary(ir.BitAnd, shifted(ir.Shr, ir.Convert(x, ir.Uint64), p.from), mask(p.width)), p.shift)
}

// narrowed returns the lowest bits of x as the bit-field f holds them.
func narrowed(x ir.Expr, f *field, t qtype) ir.Expr {
	x = shifted(ir.Shl, ir.Convert(x, ir.Uint64), 64-f.width)
	return ir.Convert(shifted(ir.Shr, ir.Convert(x, ir.IntType(64, f.low.Unsigned)), 64-f.width), t.low)
}

func (r *reader) bitField(object value, f *field, at int) value {
	var before ir.Expr
	if ir.HasEffects(object.x) {
		pointer := r.temporary(pointerTo(object.t).low, at)
		before, object.x = ir.NewAssign(ir.NoOp, ir.NewRef(pointer), r.addressOf(object)), dereferenced(ir.NewRef(pointer))
	}
	pieces, t := piecesOf(object.t.low, f), f.plain()
	if f.width < 32 && t.kind == intKind {
		t = intType
	}
	read := func() (x ir.Expr) {
		for _, p := range pieces {
			part := shifted(ir.Shl, shifted(ir.Shr, ir.Convert(memberOf(object.x, p.field), ir.Uint64), p.shift), p.from)
			if x != nil {
				part = ir.NewBinary(ir.BitOr, x, part)
			}
			x = part
		}
		return narrowed(x, f, t)
	}
	v := value{x: sequence(before, read()), t: t.with(object.t.inherited()), category: object.category}
	v.store = func(change func(old ir.Expr) ir.Expr, postfix bool) ir.Expr {
		old, fresh := ir.NewRef(r.temporary(t.low, at)), ir.NewRef(r.temporary(f.low, at))
		steps, current := []ir.Expr{before}, read()
		if postfix {
			steps, current = append(steps, ir.NewAssign(ir.NoOp, old, current)), old
		}
		steps = append(steps, ir.NewAssign(ir.NoOp, fresh, change(current)))
		for _, p := range pieces {
			kept := ir.NewBinary(ir.BitAnd, memberOf(object.x, p.field), ir.NewUnary(ir.Complement, shifted(ir.Shl, mask(p.width), p.shift)))
			steps = append(steps, ir.NewAssign(ir.NoOp, memberOf(object.x, p.field), ir.NewBinary(ir.BitOr, kept, p.inField(fresh))))
		}
		if postfix {
			return sequence(append(steps, old)...)
		}
		return sequence(append(steps, narrowed(fresh, f, t))...)
	}
	return v
}

// putBits adds the value of a bit-field to the struct that is being composed.
func (r *reader) putBits(whole *ir.Compose, f *field, x ir.Expr, at int) {
	pieces := piecesOf(whole.T, f)
	if len(pieces) > 1 && ir.HasEffects(x) {
		x = r.hoistedValue(x, at)
	}
	for _, p := range pieces {
		part := p.inField(x)
		if p.field < len(whole.Parts) && whole.Parts[p.field] != nil {
			part = ir.NewBinary(ir.BitOr, whole.Parts[p.field], part)
		}
		putPart(whole, p.field, ir.Convert(part, whole.T.Fields[p.field].Type))
	}
}
