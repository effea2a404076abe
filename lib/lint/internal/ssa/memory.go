package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

// leavesAt returns the scalars at a location, with their offsets from its base.
func (l *lowering) leavesAt(at location) layout {
	if at.lanes == nil {
		return l.layoutOf(at.t)
	}
	var picked layout
	for _, lane := range at.lanes {
		picked = append(picked, leaf{offset: int64(lane) * at.t.Elem.Size(), t: at.t.Elem})
	}
	return picked
}

func (l *lowering) read(at location) []*Value {
	if at.lanes == nil && at.t.Kind != ir.VoidKind && at.t.Kind <= ir.PointerKind {
		return l.readScalar(at, leaf{offset: at.offset, t: at.t}).lanes()
	}
	leaves := l.leavesAt(at)
	l.spend(len(leaves))
	scalars := make([]*Value, len(leaves))
	for i, part := range leaves {
		switch {
		case part.paired:
			both := l.readScalar(at, leaf{offset: at.offset + part.offset, t: ir.Uint32})
			scalars[i], scalars[i+1] = l.extract(both, 0, 16), l.extract(both, 16, 16)
		case scalars[i] == nil:
			scalars[i] = l.readScalar(at, leaf{offset: at.offset + part.offset, t: part.t})
		}
	}
	return scalars
}

func (l *lowering) write(at location, scalars []*Value) {
	if o := at.base.Object; o.IsPrivate() {
		o.Changed = true
	}
	l.initialise(at, scalars)
}

// initialise is write, except that the object still counts as unchanged.
func (l *lowering) initialise(at location, scalars []*Value) {
	l.spend(len(scalars))
	leaves := l.leavesAt(at)
	for i := 0; i < len(leaves); i++ {
		x, part := scalars[i], leaf{offset: at.offset + leaves[i].offset, t: leaves[i].t}
		if leaves[i].paired {
			x, part.t, i = l.pack(x, scalars[i+1]), ir.Uint32, i+1
		}
		if o := at.base.Object; x.InBlock() && o.IsPrivate() && o.Var != nil && !o.inLibrary && (x.Var == nil || o.slot < x.slot) {
			x.Var, x.slot = o.Var, o.slot
		}
		first := len(l.values)
		if l.writeScalar(at, part, x); part.offset != at.offset+leaves[0].offset && len(l.values) > first {
			l.values[len(l.values)-1].Companion = true
		}
	}
}

// isDirect reports whether the location is a known cell of a variable.
func (at location) isDirect() bool {
	return at.base.Op == Address && !at.volatile && len(at.base.Object.layout) > 0
}

func (l *lowering) readScalar(at location, want leaf) *Value {
	o := at.base.Object
	switch {
	case o.IsPrivate() && !l.state.holds(o):
		return l.undef(l.bitsOf(want.t))
	case o.inCells() && at.isDirect():
		return l.readBytes(l.state.variables[o.slot].cells, o.layout, want)
	case o.inCells() && o.Home == Vector:
		operands := append([]*Value{l.indexInto(at, want)}, l.state.variables[o.slot].cells...)
		return l.compute(Value{Op: Builtin, Name: IndexRegisters, Type: want.t, Bits: l.bitsOf(want.t)}, operands...)
	case at.isDirect() && o.readOnly && l.initialValue(o) != nil:
		return l.readBytes(o.initial, l.layoutOf(o.Type), want)
	}
	return l.load(at, want)
}

// IndexRegisters names the builtin that picks one of its arguments by the first.
const IndexRegisters = "index registers"

func (l *lowering) indexInto(at location, part leaf) *Value {
	if at.base.is(ir.Add) && at.base.Args[0].Op == Address {
		return l.arith(ir.Add, ir.Int32, at.base.Args[1], l.integer(part.offset, 32))
	}
	return at.base
}

// initialValue returns the scalars of a constant global, or nil if they are not known.
func (l *lowering) initialValue(o *Object) []*Value {
	if o.initial != nil && o.initialFor == l || o.bulky {
		return o.initial
	}
	decl := o.declaration
	if i := slices.IndexFunc(l.unit.Globals, func(decl *ir.Decl) bool { return decl.Var == o.Var }); i >= 0 {
		decl = l.unit.Globals[i]
	}
	// The host may overwrite CUDA's __constant__ variables.
	if o.initial = nil; decl != nil && decl.Init != nil && (l.unit.Language == ir.OpenCL || o.Var.Const) {
		if scalars := l.initialiser(decl); !slices.ContainsFunc(scalars, (*Value).InBlock) {
			o.initial, o.initialFor = scalars, l
		}
	}
	return o.initial
}

func (l *lowering) writeScalar(at location, part leaf, x *Value) {
	o := at.base.Object
	switch {
	case o.IsPrivate() && !l.state.holds(o):
	case o.inCells() && at.isDirect():
		l.writeBytes(l.state.writable(o.slot), o.layout, part, x)
	case o.inCells() && o.Home == Vector:
		index, cells := l.indexInto(at, part), l.state.writable(o.slot)
		for i, cell := range o.layout {
			cells[i] = l.choose(l.arith(ir.Eq, ir.Int32, index, l.integer(cell.offset, 32)), x, cells[i])
			if cells[i].InBlock() {
				cells[i].Var = o.Var
			}
		}
	default:
		l.escape(x)
		store := l.access(Store, at, part)
		store.Bits, store.Type = 0, part.t
		l.clobber(o, store.Space, l.emit(store, l.memory(o, store.Space), at.base, x))
	}
}

// access returns the template of a load or a store.
func (l *lowering) access(op Op, at location, part leaf) Value {
	access := Value{Op: op, Const: part.offset, Type: part.t, Bits: max(l.bitsOf(part.t), 8), Space: at.space, Volatile: at.volatile}
	const widest = 16
	known := (part.offset - at.aligned) | at.align | widest
	if access.Align = uint8(known & -known); at.source != nil && !l.frame.site.function.Library {
		access.Source = at.source
	}
	if o := at.base.Object; o != nil {
		switch access.Target = o; {
		case o.Home == Table:
			access.Space = ir.Constant
		case o.Home == Shared:
			access.Space = ir.Local
		case o.IsPrivate() || o.Space != ir.Private:
			access.Space = o.Space
		}
	}
	return access
}

func (l *lowering) load(at location, want leaf) *Value {
	load := l.access(Load, at, want)
	memory := l.memory(load.Target, load.Space)
	if at.invariant {
		memory = l.entry
	}
	if at.volatile || load.Target.inCells() && load.Target.Home == Scalars {
		return l.emit(load, memory, at.base)
	}
	const reach = 48
	for range reach {
		if memory.Op != Store {
			break
		}
		if memory.Args[1] == at.base && memory.Const == want.offset && memory.Type.Size() == want.t.Size() && !memory.Volatile {
			return memory.Args[2]
		}
		if mayAlias(memory, &load, at.base) {
			break
		}
		memory = memory.Args[0]
	}
	return l.compute(load, memory, at.base)
}

// mayAlias reports whether the store may touch the same bytes as an access through base.
func mayAlias(store, access, base *Value) bool {
	if store.Args[1] == base {
		return store.Const < access.Const+access.Type.Size() && access.Const < store.Const+store.Type.Size()
	}
	return store.Target.MayOverlap(access.Target)
}

// MayOverlap reports whether two objects may share bytes. One that is nil is not known.
func (o *Object) MayOverlap(other *Object) bool {
	return o == nil || other == nil || o == other || o.isOpenBuffer() && other.isOpenBuffer()
}

// isOpenBuffer reports whether o is a parameter's buffer, and other parameters may point into it.
func (o *Object) isOpenBuffer() bool { return o.Home == Outside && o.Var.Param && !o.Var.Restrict }

func memorySlot(o *Object, space ir.Space) int {
	switch {
	case o.IsPrivate():
		return o.slot
	case space == ir.Local:
		return localSlot
	default:
		return globalSlot
	}
}

// memory returns the present state of the memory that holds o.
func (l *lowering) memory(o *Object, space ir.Space) *Value {
	if space == ir.Constant || o != nil && (o.readOnly || o.inCells()) {
		return l.entry
	}
	return l.state.variables[memorySlot(o, space)].cells[0]
}

// clobber records that the instruction may have changed o, or any memory in space.
func (l *lowering) clobber(o *Object, space ir.Space, instruction *Value) {
	if o.IsPrivate() && !l.state.holds(o) {
		return
	}
	cells := l.state.writable(memorySlot(o, space))
	if !o.inCells() {
		cells[0] = instruction
		return
	}
	// The variable is about to lose its place in registers; until then its cells are unknown.
	l.spend(len(cells) / 4)
	unknown := map[uint8]*Value{}
	for i, cell := range o.layout {
		bits := l.bitsOf(cell.t)
		if unknown[bits] == nil {
			unknown[bits] = l.emit(Value{Op: Load, Bits: bits, Type: cell.t, Target: o, Name: Clobbered}, l.entry, l.addressOf(o, 0))
		}
		cells[i] = unknown[bits]
	}
}

// Clobbered names a Load that stands for a cell after a store that may have reached it.
const Clobbered = "clobbered"

// Escape names the Effect by which a private variable's address goes where it cannot be followed.
const Escape = "escape"

func (l *lowering) escape(pointer *Value) {
	if o := pointer.Object; o.IsPrivate() && l.state != nil {
		o.Changed = true
		l.emit(Value{Op: Effect, Name: Escape, Target: o})
	}
}

// Unclobbered reports whether no store of the function can have changed what a Load reads.
func (v *Value) Unclobbered() bool {
	seen := map[*Value]bool{}
	var clean func(memory *Value) bool
	clean = func(memory *Value) bool {
		const reach = 64
		if memory.Op == Entry || seen[memory] {
			return true
		}
		switch seen[memory] = true; {
		case len(seen) > reach:
			return false
		case memory.Op == Phi:
			return !slices.ContainsFunc(memory.Args, func(arg *Value) bool { return !clean(arg) })
		default:
			return memory.Op == Store && !mayAlias(memory, v, v.Args[1]) && clean(memory.Args[0])
		}
	}
	return clean(v.Args[0])
}
