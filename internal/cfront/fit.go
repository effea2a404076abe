package cfront

import (
	"cmp"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// A fit says how well a value suits a parameter. Less is better.
type fit struct {
	rank      rank
	detail    int
	reference bool
	binding   int // only counts between two references
}

type rank uint8

const (
	exact rank = iota
	promotion
	conversion
	userDefined
	ellipsis
	noFit
)

func (a fit) compare(b fit) int {
	order := cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.detail, b.detail))
	if order == 0 && a.reference && b.reference {
		return cmp.Compare(a.binding, b.binding)
	}
	return order
}

func (r *reader) fit(v value, to qtype, userConversions bool) fit {
	switch {
	case v.t.kind == unknownKind || to.kind == unknownKind:
		return fit{rank: conversion}
	case to.kind == referenceKind:
		return r.referenceFit(v, to, userConversions)
	case v.list != nil:
		return r.listFit(v.list, to, userConversions)
	}
	f := r.standardFit(v, to)
	if f.rank == noFit && userConversions && r.CPlusPlus {
		if converter, second := r.userConversion(v, to, true); converter != nil {
			return fit{rank: userDefined, detail: int(second)}
		}
	}
	return f
}

// bindsDirectly reports whether a reference to elem can name v itself.
func (r *reader) bindsDirectly(v value, elem qtype) bool {
	return v.x != nil && v.store == nil && elem.covers(v.t.qualifiers) && (alike(v.t, elem) || r.distance(v.t, elem) > 0)
}

func (r *reader) referenceFit(v value, to qtype, userConversions bool) fit {
	elem := to.elem
	takesTemporary := to.rvalue || elem.isConst && !elem.volatile
	f := fit{rank: noFit}
	switch {
	case elem.kind == functionKind:
		return r.standardFit(v, pointerTo(elem))
	case r.bindsDirectly(v, elem):
		if v.category == lvalue && to.rvalue || v.category != lvalue && !takesTemporary {
			return f
		}
		if f.rank = exact; !alike(v.t, elem) {
			f = fit{rank: conversion, detail: r.distance(v.t, elem)}
		}
	case takesTemporary && (v.x == nil || v.store != nil || !alike(v.t, elem)):
		f = r.fit(v, elem.plain(), userConversions)
	case userConversions && v.t.class != nil && !alike(v.t, elem):
		if converter, _ := r.conversionOperator(v, elem, true); converter != nil && converter.result.kind == referenceKind {
			f.rank = userDefined
		}
	}
	if f.reference, f.binding = true, elem.count(); v.category != lvalue && !to.rvalue {
		f.binding += 4
	}
	return f
}

func (r *reader) listFit(l *list, to qtype, userConversions bool) fit {
	all := func(elem qtype) (worst fit) {
		for _, it := range l.items {
			if f := r.fit(it.value, elem, true); f.compare(worst) > 0 {
				worst = fit{rank: f.rank}
			}
		}
		return worst
	}
	switch {
	case isInitializerList(to):
		worst := all(to.class.args[0].t)
		worst.detail = -1
		return worst
	case to.kind == arrayKind && (to.low.Len < 0 || int64(len(l.items)) <= to.low.Len), to.kind == vectorKind && int64(len(l.items)) <= to.low.Len:
		return all(to.element())
	case to.kind == classKind && userConversions:
		if r.attempt(func() { r.unevaluatedValue(func() value { return rvalue(r.braced(to, l), to) }) }) == nil {
			return fit{rank: userDefined}
		}
	case to.isScalar() && len(l.items) <= 1:
		return all(to)
	}
	return fit{rank: noFit}
}

func isNull(v value) bool {
	if v.t.kind == nullKind {
		return true
	}
	x := v.x
	if v.constant != nil {
		x = v.constant
	}
	return v.t.kind == intKind && isZero(x)
}

func (r *reader) standardFit(v value, to qtype) fit {
	if v.callee != nil {
		if !to.isFunctionPointer() && to.kind != boolKind || r.attempt(func() { r.onlyFunction(v.callee, to, r.at) }) != nil {
			return fit{rank: noFit}
		}
		return fit{}
	}
	from := v.t.decayed()
	switch {
	case from.kind == voidKind:
	case alike(from, to):
		return fit{}
	case isPlainLambda(from) && to.isFunctionPointer():
		return fit{rank: userDefined}
	case to.kind == classKind:
		if steps := r.distance(from, to); steps > 0 {
			return fit{rank: conversion, detail: steps}
		}
	case from.isNumber() && !from.scoped && to.isNumber() && to.kind != enumKind:
		if from.kind == enumKind && alike(from.elem, to) || from.low == ir.Float32 && to.low == ir.Float64 {
			return fit{rank: promotion}
		} else if alike(from.promoted(), to) || from.kind == floatKind && from.low.Bits == 16 && to.low == ir.Float32 {
			return fit{rank: promotion, detail: 1}
		} else if to.kind == floatKind && to.low.Bits == 16 { // a class in the vendor's headers
			return fit{rank: userDefined}
		}
		return fit{rank: conversion}
	case to.kind == boolKind && (from.kind == pointerKind || from.kind == nullKind):
		return fit{rank: conversion, detail: 1000}
	case to.kind == pointerKind && isNull(v):
		return fit{rank: conversion}
	case to.kind == pointerKind && from.kind == pointerKind:
		return r.pointerFit(v, from.elem, to.elem)
	case r.Language == ir.OpenCL && from.isNumber() && to.kind == vectorKind:
		return fit{rank: conversion, detail: 1}
	case from.kind == opaqueKind && to.kind == opaqueKind && !r.CPlusPlus, to.kind == opaqueKind && from.isInteger() && !to.unsupported:
		return fit{rank: conversion}
	}
	return fit{rank: noFit}
}

func (r *reader) pointerFit(v value, from, to qtype) fit {
	added := to.count() - from.count()
	if from.space != to.space {
		added += 3
	}
	switch {
	case !to.covers(from.qualifiers) && !ir.Is[*ir.String](v.x), from.space != to.space && to.space != ir.Private:
	case alike(from, to), from.kind == pointerKind && to.kind == pointerKind && to.isConst && r.pointerFit(v, from.elem, to.elem).rank == exact:
		return fit{detail: max(added, -added)}
	case from.kind == arrayKind && to.kind == arrayKind && to.low.Len < 0:
		return fit{}
	case to.kind == voidKind:
		return fit{rank: conversion, detail: 500 + added}
	case r.distance(from, to) > 0:
		return fit{rank: conversion, detail: 4*r.distance(from, to) + added}
	}
	return fit{rank: noFit}
}

// userConversion returns the constructor or the conversion operator that makes a to from v, and the rank
// of what is left to convert after it.
func (r *reader) userConversion(v value, to qtype, implicit bool) (*function, rank) {
	if to.kind == classKind && r.attempt(func() { r.open(to.class, r.at) }) == nil {
		c := r.constructors(to.class, r.at)
		c.implicit, c.plain = implicit, true
		if best, _ := r.resolve(c, []value{v}); best != nil {
			return best.function, exact
		}
	}
	return r.conversionOperator(v, to, implicit)
}

func (r *reader) conversionOperator(v value, to qtype, implicit bool) (best *function, second rank) {
	bestFit := fit{rank: noFit}
	for _, f := range r.conversionsOf(v) {
		if generic := f; f.generic != nil {
			if r.attempt(func() { f = r.deduceConversion(generic, to.plain()) }) != nil {
				continue
			}
		}
		next := r.standardFit(value{t: f.result.referent()}, to)
		if next.reference, next.binding = true, f.object.count(); f.explicit && (implicit || next.rank != exact) || v.t.isConst && !f.object.isConst {
			continue
		}
		if next.compare(bestFit) < 0 && next.rank != noFit {
			best, bestFit = f, next
		}
	}
	return best, bestFit.rank
}

func (r *reader) conversionsOf(v value) (all []*function) {
	var collect func(c *class)
	collect = func(c *class) {
		if sym := r.own(c.scope, outline.Conversion); sym != nil {
			all = append(all, sym.functions...)
		}
		for _, base := range c.bases {
			collect(base)
		}
	}
	if c := v.t.class; c != nil && r.CPlusPlus && r.attempt(func() { r.open(c, r.at) }) == nil {
		collect(c)
	}
	return all
}
