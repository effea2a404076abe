package cfront

import "loopbook/internal/ir"

// converted returns v as the type t, as assignment and the passing of arguments convert it. For a
// reference that is a pointer.
func (r *reader) converted(v value, t qtype, at int) ir.Expr {
	switch {
	case t.kind == referenceKind:
		return r.bound(v, t, at)
	case v.list != nil:
		return r.braced(t, v.list)
	case v.callee != nil && t.isFunctionPointer():
		return r.functionAddress(r.onlyFunction(v.callee, t, at), at)
	case isPlainLambda(v.t) && t.isFunctionPointer():
		return r.functionAddress(r.forwarder("lambda", t.elem, at, func(args []value) value {
			result, ok := r.overloaded("()", rvalue(zeroOf(v.t.low, r.pos(at)), v.t), args, at)
			if !ok {
				r.fail(at, "this lambda cannot be used as a %s", t)
			}
			return result
		}), at)
	case t.kind == classKind && r.CPlusPlus:
		return r.construct(t, initializer{args: []value{v}, given: true, at: at})
	case v.t.kind == classKind && r.CPlusPlus:
		if f, _ := r.conversionOperator(v, t, true); f != nil {
			return r.converted(r.callFunction(f, &v, nil, at), t, at)
		}
	}
	r.require(t, at)
	if v = r.loaded(v, at); !r.isAssignable(v, t) {
		r.fail(at, "a %s cannot be used as a %s", v.t, t.plain())
	}
	return r.representedAs(v, t, at, ir.Coerce)
}

// isAssignable is more lenient than overloading is, as the compilers of C are.
func (r *reader) isAssignable(v value, t qtype) bool {
	switch from := v.t; {
	case r.standardFit(v, t).rank != noFit:
		return true
	case r.CPlusPlus:
		return from.isNumber() && t.kind == vectorKind && !t.low.Tight || from.kind == pointerKind && t.kind == pointerKind && r.bundled(r.at)
	case from.kind == pointerKind:
		return t.kind == pointerKind
	case from.isNumber():
		return t.kind == vectorKind || t.kind == pointerKind && ir.Is[*ir.Int](v.x)
	default:
		return false
	}
}

// representedAs changes the scalar or vector v into a t.
func (r *reader) representedAs(v value, t qtype, at int, convert func(ir.Expr, *ir.Type) ir.Expr) ir.Expr {
	from := v.t
	switch {
	case from.kind == pointerKind && t.kind == pointerKind && r.distance(from.elem, t.elem) > 0:
		if offset := r.baseOffset(from.elem, t.elem.class, at); offset > 0 {
			return convert(addressOfPlace(r.asBase(value{x: dereferenced(v.x), t: from.elem, category: lvalue}, t.elem.class, at).x), t.low)
		}
		return ir.Convert(v.x, t.low)
	case from.kind == pointerKind && t.kind == pointerKind && r.distance(t.elem, from.elem) > 0:
		if offset := r.baseOffset(t.elem, from.elem.class, at); offset > 0 {
			return ir.Convert(ir.NewBinary(ir.Sub, ir.Convert(v.x, pointerTo(charType).low), ir.NewInt(offset)), t.low)
		}
	case r.Language == ir.OpenCL && from.kind == boolKind && t.kind == vectorKind && t.elem.isInteger():
		return convert(ir.NewUnary(ir.Neg, v.x), t.low) // true fills each lane with ones
	case t.low.Kind == ir.PointerKind && isNullPointer(v):
		return convert(ir.Placed(ir.NewInt(0), v.x.Position()), t.low)
	case t.isFunctionPointer() && (isNull(v) || isNullPointer(v)):
		return ir.Placed(ir.IntOf(t.low, 0), v.x.Position())
	case t.isFunctionPointer() && !from.isFunctionPointer(), from.isFunctionPointer() && t.kind == pointerKind:
		return ir.Convert(v.x, t.low)
	}
	return convert(v.x, t.low)
}

func (r *reader) baseOffset(derived qtype, base *class, at int) (offset int64) {
	r.require(derived, at)
	x := r.asBase(value{x: ir.NewRef(&ir.Var{Type: derived.low}), t: derived, category: lvalue}, base, at).x
	for member := range ir.All[*ir.Member](x) {
		offset += member.X.Type().Fields[member.Field].Offset
	}
	return offset
}

// referred returns what a reference of type t names when it is bound to v. That may be no object yet.
func (r *reader) referred(v value, t qtype, at int) value {
	elem := t.elem
	switch f := r.referenceFit(v, t, true); {
	case f.rank == noFit:
		r.fail(at, "a %s cannot be bound to this %s", t, v.t)
	case r.bindsDirectly(v, elem) && v.constant != nil:
		return rvalue(v.constant, v.t)
	case r.bindsDirectly(v, elem) && elem.kind == classKind:
		return r.asBase(v, elem.class, at)
	case r.bindsDirectly(v, elem) && v.category == prvalue && elem.kind != arrayKind:
		return rvalue(ir.Coerce(v.x, elem.low), elem)
	case r.bindsDirectly(v, elem):
		return v
	case !t.rvalue && !elem.isConst:
		converter, _ := r.conversionOperator(v, elem, true)
		return r.callFunction(converter, &v, nil, at)
	}
	return rvalue(r.converted(v, elem, at), elem)
}

func (r *reader) bound(v value, t qtype, at int) ir.Expr {
	if t.elem.kind == functionKind {
		return r.converted(v, pointerTo(t.elem), at)
	}
	return r.pointerToObject(r.referred(v, t, at), t)
}

func (r *reader) pointerToObject(object value, t qtype) ir.Expr {
	if ir.Is[*ir.String](object.x) && object.t.kind == arrayKind {
		return ir.Convert(object.x, t.low)
	}
	return ir.Coerce(r.addressOf(object), t.low)
}

// asScalar returns an object of a class as the number or pointer that it converts to, and anything else as it is.
func (r *reader) asScalar(v value, at int) value {
	var best *function
	for _, f := range r.conversionsOf(v) {
		if f.generic == nil && !f.explicit && f.result.referent().kind != classKind && (f.object.isConst || !v.t.isConst) &&
			(best == nil || f.result.low == ir.Float32) {
			best = f
		}
	}
	if best == nil {
		return v
	}
	return r.callFunction(best, &v, nil, at)
}

func (r *reader) integer(v value, at int) ir.Expr {
	if v = r.loaded(r.asScalar(v, at), at); !v.t.isInteger() {
		r.fail(at, "this must be an integer, but it is a %s", v.t)
	}
	return v.x
}

func (r *reader) condition(v value, at int) ir.Expr {
	if f, _ := r.conversionOperator(v, boolType, false); f != nil {
		v = r.callFunction(f, &v, nil, at)
	}
	if v = r.loaded(v, at); !v.t.isScalar() {
		r.fail(at, "a condition cannot be a %s", v.t)
	}
	return v.x
}

// cast returns (t)v. With reinterpreting, an object is never converted.
func (r *reader) cast(v value, t qtype, reinterpreting bool, at int) value {
	pos := r.pos(at)
	switch {
	case t.kind == voidKind:
		if v.x == nil {
			return nothing()
		}
		return rvalue(ir.Convert(r.discarded(v), ir.Void), voidType)
	case t.kind == referenceKind:
		return r.castToReference(v, t, reinterpreting, at)
	case t.kind == classKind && r.CPlusPlus || v.list != nil:
		return rvalue(r.initialized(t, initializer{args: []value{v}, given: true, direct: true, at: at}), t.plain())
	case v.callee != nil && t.isFunctionPointer() && len(v.callee.functions) != 1:
		return rvalue(r.converted(v, t, at), t.plain())
	}
	if f, _ := r.conversionOperator(v, t, false); f != nil {
		v = r.callFunction(f, &v, nil, at)
	} else {
		v = r.asScalar(v, at)
	}
	r.require(t, at)
	v = r.loaded(v, at)
	isAddress := func(t qtype) bool { return t.kind == pointerKind || t.kind == nullKind }
	switch from := v.t; {
	case t.low.Kind == ir.PointerKind && (isAddress(from) || from.isInteger()):
		if !reinterpreting {
			v.x = r.representedAs(v, t, at, func(x ir.Expr, _ *ir.Type) ir.Expr { return x })
		}
		// Kept even between equal types, whose run-time extents or qualifiers may differ.
		return rvalue(&ir.Cast{Typed: ir.Typed{Pos: pos, T: t.low}, X: v.x}, t.plain())
	case from.kind == vectorKind && t.kind == vectorKind && !alike(from, t) && from.low.Size() == t.low.Size() && r.Language != ir.OpenCL:
		return r.bitCast(v, t, at)
	case from.isNumber() && (t.isNumber() || t.kind == vectorKind), isAddress(from) && (t.isInteger() || isAddress(t)), from.isInteger() && isAddress(t), r.isAssignable(v, t):
		return rvalue(ir.Placed(r.representedAs(v, t, at, ir.Convert), pos), t.plain())
	}
	r.fail(at, "a %s cannot be cast to a %s", v.t, t.plain())
	return v
}

func (r *reader) castToReference(v value, t qtype, reinterpreting bool, at int) value {
	elem, category := t.elem, map[bool]category{false: lvalue, true: xvalue}[t.rvalue]
	switch {
	case v.x != nil && alike(v.t, elem) && v.category != prvalue:
		v.t, v.category, v.declared = elem, category, qtype{}
		return v
	case !reinterpreting && r.distance(v.t, elem) > 0:
		v = r.asBase(v, elem.class, at)
		v.t, v.category, v.declared = elem, category, qtype{}
		return v
	case v.category != prvalue && (reinterpreting || !elem.isConst || r.distance(elem, v.t) > 0):
		r.require(elem, at)
		return resultValue(r.cast(rvalue(r.addressOf(v), pointerTo(v.t)), pointerTo(elem), reinterpreting, at).x, t)
	default:
		return resultValue(r.bound(v, t, at), t)
	}
}

// discarded returns what must be evaluated of a value that nothing uses.
func (r *reader) discarded(v value) ir.Expr {
	if element, ok := v.x.(*ir.Index); ok && r.CPlusPlus && !v.t.volatile && isZero(element.Index) && ir.HasEffects(element.Base) {
		return element.Base // a reference that a call returned
	}
	if c, ok := r.constructions[v.x]; ok {
		r.refuseTemporary(v.t, r.at)
		return c.run(ir.AddressOf(ir.NewRef(c.object)))
	}
	return ir.Decayed(v.x)
}

// commonType returns the type of C's usual arithmetic conversions.
func (r *reader) commonType(t, u qtype) qtype {
	t, u = t.promoted(), u.promoted()
	low := ir.Common(t.low, u.low)
	switch {
	case low == u.low && (low != t.low || u.ctype == llongType.ctype || u.ctype == ullongType.ctype):
		return u
	case low == t.low:
		return t
	default:
		return r.typeOfTree(low)
	}
}
