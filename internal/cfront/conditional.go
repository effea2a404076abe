package cfront

import (
	"loopbook/internal/ir"
)

// choose returns cond ? then : otherwise.
func (r *reader) choose(cond, then, otherwise value, at int) value {
	var test ir.Expr
	if cond.t.kind == vectorKind {
		test = cond.x
	} else {
		test = r.condition(cond, at)
	}
	if then.t.kind == voidKind && then.x != nil || otherwise.t.kind == voidKind && otherwise.x != nil {
		return r.chooseEffects(test, then, otherwise, at)
	}
	if r.CPlusPlus && then.category == lvalue && otherwise.category == lvalue && alike(then.t, otherwise.t) && then.t.kind != arrayKind &&
		then.store == nil && otherwise.store == nil {
		t := then.t.with(otherwise.t.qualifiers)
		return value{x: asIdiom(ir.NewSelect(test, r.load(then, at), r.load(otherwise, at))), t: t, category: lvalue, address: func() ir.Expr {
			return ir.NewSelect(test, ir.Coerce(r.addressOf(then), pointerTo(t).low), ir.Coerce(r.addressOf(otherwise), pointerTo(t).low))
		}}
	}
	if then.callee != nil {
		then = r.loaded(then, at)
	}
	if otherwise.callee != nil {
		otherwise = r.loaded(otherwise, at)
	}
	t := r.chosenType(then, otherwise, at)
	var x ir.Expr
	if t.low.Lane().IsNumber() && then.t.kind != classKind && otherwise.t.kind != classKind && !t.isFunctionPointer() || t.kind == nullKind {
		x = asIdiom(ir.NewSelect(test, r.load(then, at), r.load(otherwise, at)))
	} else {
		x = ir.NewSelect(test, r.chosenSide(then, t, at), r.chosenSide(otherwise, t, at))
	}
	if x.Type().Kind == ir.VectorKind && t.kind != vectorKind {
		t = r.typeOfTree(x.Type())
	}
	return rvalue(x, t)
}

func (r *reader) chosenSide(v value, t qtype, at int) ir.Expr {
	if t.kind == pointerKind && v.t.decayed().kind == pointerKind && alike(v.t.decayed().elem, t.elem) && !r.onGPU() {
		return r.load(v, at)
	}
	return r.converted(v, t, at)
}

func (r *reader) chosenType(then, otherwise value, at int) qtype {
	t, u := then.t.decayed(), otherwise.t.decayed()
	switch {
	case r.CPlusPlus && alike(t, u):
		return t
	case t.kind == pointerKind && u.kind == pointerKind && (u.elem.kind == voidKind || r.distance(t.elem, u.elem) > 0) && !isNullPointer(otherwise):
		return pointerTo(u.elem.with(t.elem.qualifiers))
	case t.kind == pointerKind && u.kind == pointerKind && isNullPointer(then):
		return u
	case t.kind == pointerKind && u.kind == pointerKind:
		return pointerTo(t.elem.with(qualifiers{isConst: u.elem.isConst, volatile: u.elem.volatile}))
	case t.low.Lane().IsNumber() && u.low.Lane().IsNumber() && t.kind != pointerKind && u.kind != pointerKind:
		return r.commonType(t, u)
	case r.fit(otherwise, t, true).rank != noFit && u.kind != pointerKind:
		return t
	case r.fit(then, u, true).rank != noFit:
		return u
	}
	r.fail(at, "the two sides of ?: are a %s and a %s", t, u)
	return t
}

// isNullPointer recognises (void *)0.
func isNullPointer(v value) bool {
	x := v.x
	if v.constant != nil {
		x = v.constant
	}
	cast, ok := x.(*ir.Cast)
	return ok && v.t.kind == pointerKind && v.t.elem.kind == voidKind && isZero(cast.X)
}

// chooseEffects is choose where a side has no value. If only one has none, that is a throw.
func (r *reader) chooseEffects(test ir.Expr, then, otherwise value, at int) value {
	t := voidType
	for _, v := range []value{then, otherwise} {
		if v.t.kind != voidKind && r.CPlusPlus {
			t = v.t.decayed()
		}
	}
	side := func(v value) ir.Expr {
		switch {
		case t.kind == voidKind:
			return sequence(r.discarded(v), ir.NewInt(0))
		case v.t.kind == voidKind:
			return sequence(v.x, zeroOf(t.low, r.pos(at)))
		default:
			return r.converted(v, t, at)
		}
	}
	x := ir.NewSelect(test, side(then), side(otherwise))
	if t.kind == voidKind {
		x = ir.Convert(x, ir.Void)
	}
	return rvalue(x, t)
}
