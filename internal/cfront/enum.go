package cfront

import (
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

func (r *reader) enumSpecifier() qtype {
	start := r.at
	r.at++
	scoped := r.CPlusPlus && (r.accept("class") || r.accept("struct"))
	var a attributes
	r.attributes(&a)
	tag := ""
	if r.IsName(r.at) && r.At(r.at+1) != "::" {
		tag = r.next()
	} else if r.startsName(r.at) {
		return r.name().typedef
	}
	t := qtype{ctype: &ctype{kind: enumKind, scoped: scoped, members: newScope(r.scope)}}
	if tag != "" {
		t.name = r.scope.prefix + tag
	}
	if r.is(":") && r.afterType(r.at+1) != 0 {
		r.at++
		t.elem = r.specifiers(-1).plain()
	} else if scoped {
		t.elem = intType
	}
	if !r.is("{") {
		if sym := r.lookup(outline.TagPrefix + tag); sym != nil && sym.err != nil {
			diag.Raise(sym.err)
		} else if sym.isType() {
			return sym.typedef
		} else if t.elem.ctype == nil {
			r.failUnknown(start, "enum "+tag, "unknown type name %s")
		}
	}
	home := r.tagHome()
	if r.is("{") {
		r.within("{", "}", func() { r.enumerators(t, home, &a) })
	}
	if t.low = t.elem.low; !r.CPlusPlus {
		t = t.elem
	}
	if tag != "" {
		home.define(outline.TagPrefix+tag, &symbol{at: start, typedef: t})
	}
	return t
}

// tagHome returns the scope that a tag or an enumerator is declared in. In C that is never a struct.
func (r *reader) tagHome() *scope {
	home := r.scope
	for !r.CPlusPlus && home.class != nil {
		home = home.parent
	}
	return home
}

func (r *reader) enumerators(t qtype, home *scope, a *attributes) {
	var all []*symbol
	var next, least, most int64
	outer := r.scope
	for r.scope = t.members; r.IsName(r.at); next++ {
		at := r.at
		name := r.next()
		if r.attributes(&attributes{}); r.accept("=") {
			next = r.integerConstant()
		}
		sym := &symbol{at: at, t: r.typeOfTree(ir.NewInt(next).Type()), constant: ir.NewInt(next)}
		if t.elem.ctype != nil {
			sym.t, sym.constant = t.elem, ir.IntOf(t.elem.low, next)
		} else if ir.Uint32.Wrap(next) == next && sym.t.low != ir.Int32 {
			sym.t, sym.constant = uintType, ir.IntOf(ir.Uint32, next)
		}
		if t.members.define(name, sym); !t.scoped {
			home.define(name, sym)
		}
		all, least, most = append(all, sym), min(least, next), max(most, next)
		if !r.accept(",") {
			break
		}
	}
	if r.scope = outer; t.elem.ctype == nil {
		r.visit(r.at+1, r.scope, func() { r.attributes(a) })
		t.elem = r.enumBase(least, most, a.packed)
	}
	for _, sym := range all {
		if n, _ := ir.ConstInt(sym.constant); r.CPlusPlus {
			sym.t, sym.constant = t, ir.IntOf(t.elem.low, n)
		}
	}
}

// enumBase returns the type that gcc keeps an enum in. C++ computes with it as an int where that fits.
func (r *reader) enumBase(least, most int64, packed bool) qtype {
	candidates := []qtype{uintType, intType, ulongType, longType}
	if r.CPlusPlus {
		candidates = []qtype{intType, uintType, ulongType, longType}
	}
	if packed {
		candidates = append([]qtype{ucharType, scharType, ushortType, shortType}, candidates...)
	}
	return candidates[slices.IndexFunc(candidates, func(t qtype) bool {
		return t.low.Wrap(least) == least && t.low.Wrap(most) == most && (least >= 0 || !t.low.Unsigned)
	})]
}
