package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

// A location is an object, or part of one, that can be read and written.
type location struct {
	// base is a pointer, and offset the constant that is added to it. Keeping them apart shows
	// which accesses are neighbours.
	base     *Value
	offset   int64
	t        *ir.Type
	space    ir.Space // as far as types tell
	volatile bool
	// invariant says that the code promises that nothing writes here, as with __ldg.
	invariant bool
	// lanes picks some of a vector of type t, if it is not nil.
	lanes []int
	// Types promise that the offset aligned is a multiple of align bytes from the start of memory.
	aligned, align int64
	source         ir.Expr
}

func (at location) part(offset int64, t *ir.Type) location {
	at.offset, at.t, at.lanes = at.offset+offset, t, nil
	return at
}

// pointedTo returns the location of a t at pointer, whose type is kind.
func (l *lowering) pointedTo(pointer *Value, kind, t *ir.Type) location {
	at := location{base: pointer, t: t, align: t.Align(), space: kind.Space, volatile: kind.Volatile && l.heedsVolatile(pointer.Object)}
	switch {
	case pointer.Op == Address:
		at.base, at.offset = l.addressOf(pointer.Object, 0), pointer.Const
	case pointer.is(ir.Add) && pointer.Args[1].Op == Const:
		at.base, at.offset = pointer.Args[0], pointer.Args[1].Signed()
	}
	if at.aligned = at.offset; at.space == ir.Private && l.unit.Language != ir.OpenCL {
		at.space = ir.Global // CUDA's pointers are generic
	}
	return at
}

func (l *lowering) pointerTo(at location) *Value {
	return l.arith(ir.Add, ir.Int64, at.base, l.integer(at.offset, at.base.Bits))
}

// locate returns where the expression e is. What is not an object gets a temporary.
func (l *lowering) locate(e ir.Expr) location {
	at := l.find(e)
	at.source = e
	return at
}

func (l *lowering) find(e ir.Expr) location {
	l.spend(1)
	switch e := e.(type) {
	case *ir.Ref:
		return l.locateVariable(e.Var)
	case *ir.Index:
		var array location
		if kind := e.Base.Type(); kind.Kind == ir.PointerKind {
			array = l.pointedTo(l.scalar(e.Base), kind, e.T)
		} else {
			array = l.locate(e.Base).part(0, e.T)
		}
		return l.advance(array, l.scalar(e.Index), e.Index.Type())
	case *ir.Member:
		return l.locate(e.X).part(e.X.Type().Fields[e.Field].Offset, e.T)
	case *ir.Swizzle:
		vector := l.locate(e.X)
		lanes := slices.Clone(e.Lanes)
		for i, lane := range lanes {
			if lane < len(vector.lanes) {
				lanes[i] = vector.lanes[lane]
			}
		}
		if len(lanes) == 1 {
			return vector.part(int64(lanes[0])*e.T.Size(), e.T)
		}
		vector.lanes = lanes
		return vector
	}
	value := l.expr(e)
	at := l.whole(l.object(e, nil, e.Type()))
	l.write(at, value)
	return at
}

func (l *lowering) locateVariable(v *ir.Var) location {
	at := l.whole(l.object(v, v, nil))
	if v.Param && v.Type.Kind == ir.ArrayKind {
		return l.pointedTo(l.read(at)[0], at.t, v.Type)
	}
	return at
}

func (l *lowering) whole(o *Object) location {
	return location{base: l.addressOf(o, 0), t: o.Type, align: o.Type.Align(), space: o.Space, volatile: o.Var != nil && o.Var.Volatile && l.heedsVolatile(o)}
}

func (l *lowering) heedsVolatile(o *Object) bool { return !o.IsPrivate() || !l.policy.PromoteVolatile }

// object returns the variable v, or else a temporary of type t, and brings it into scope.
func (l *lowering) object(key any, v *ir.Var, t *ir.Type) *Object {
	owner := l.frame.site
	if v != nil && v.Space != ir.Private && !v.Param {
		owner = l.root
	}
	o := owner.objects[key]
	if o == nil {
		o = l.newObject(v, t)
		owner.objects[key] = o
	}
	if o.IsPrivate() && !l.state.holds(o) {
		l.declare(o)
	}
	return o
}

func (l *lowering) newObject(v *ir.Var, t *ir.Type) *Object {
	o := &Object{Var: v, Type: t, Pos: l.origin.Pos, inLibrary: l.frame.site.function.Library}
	if v != nil {
		if o.Type = storedType(v); !o.inLibrary {
			o.Pos = v.Pos
		}
		if !v.Param {
			o.Space = v.Space
		}
	}
	o.layout, o.bulky = l.layoutOf(o.Type).packed(), l.isBulky(o.Type)
	switch {
	case o.Space != ir.Private:
		o.Home, o.readOnly = Outside, o.Space == ir.Constant || v.Const
	case o.bulky:
		o.layout = layout{} // no access finds a cell, so all go through memory
	}
	return o
}

// advance returns the location index elements further on.
func (l *lowering) advance(at location, index *Value, indexType *ir.Type) location {
	size := l.sizeOf(at.t)
	signed := !indexType.Unsigned
	if size.Op == Const {
		var constant int64
		index, constant = l.splitConstant(index, signed, signed || index.Bits >= at.base.Bits, splittingDepth)
		if at.offset += constant * size.Const; index == nil {
			return at
		}
	}
	bits := at.base.Bits
	at.aligned, at.align = at.offset, at.t.Align()
	scaled := l.arith(ir.Mul, ir.Int64, l.resize(index, bits, signed), l.resize(size, bits, false))
	at.base = l.arith(ir.Add, ir.Int64, at.base, scaled)
	return at
}

func (l *lowering) sizeOf(t *ir.Type) *Value {
	if size := t.Size(); size >= 0 || t.Extent == nil && t.Len < 0 {
		return l.integer(max(size, 0), 64)
	}
	count := l.integer(t.Len, 64)
	if t.Extent != nil {
		count = l.convert(l.scalar(t.Extent), t.Extent.Type(), ir.Int64)
	}
	return l.arith(ir.Mul, ir.Int64, count, l.sizeOf(t.Elem))
}

const splittingDepth = 5

// cannotWrap reports whether a sum has no carries, or operands that are far too small to overflow.
func cannotWrap(sum *Value) bool {
	x, y := possibleBits(sum.Args[0], knownBitsDepth), possibleBits(sum.Args[1], knownBitsDepth)
	return x&y == 0 || uint64(x|y)>>(sum.Bits-2) == 0
}

// splitConstant writes an index as rest + constant, with a nil rest for a constant. Unless exact,
// the index may wrap before it is extended, and only a sum that cannot carry is taken apart.
func (l *lowering) splitConstant(index *Value, signed, exact bool, depth int) (rest *Value, constant int64) {
	switch {
	case index.Op == Const && signed || index.Op == Const && exact && index.Bits >= 32:
		return nil, index.Signed()
	case index.Op == Const:
		return nil, index.Const
	case depth == 0 || index.Float:
	case index.Op == Convert && index.Args[0].Bits >= 32:
		signed := !index.Type.Unsigned
		if rest, constant := l.splitConstant(index.Args[0], signed, signed, depth-1); constant != 0 && rest != nil {
			return l.resize(rest, index.Bits, signed), constant
		}
	case index.is(ir.Add) && (exact || cannotWrap(index)):
		x, first := l.splitConstant(index.Args[0], signed, exact, depth-1)
		y, second := l.splitConstant(index.Args[1], signed, exact, depth-1)
		if y == nil {
			return x, first + second
		}
		if first != 0 || second != 0 {
			return l.arith(ir.Add, index.Type, x, y), first + second
		}
	case exact && (index.is(ir.Shl) || index.is(ir.Mul)) && index.Args[1].Op == Const:
		if rest, constant := l.splitConstant(index.Args[0], signed, exact, depth-1); constant != 0 && rest != nil {
			scaled, _ := ir.ApplyBinary(index.Arith, ir.Int64, constant, index.Args[1].Signed())
			return l.arith(index.Arith, index.Type, rest, index.Args[1]), scaled
		}
	}
	return index, 0
}
