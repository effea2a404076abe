package cfront

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// A list in braces is read before its type is known, and is then given a meaning: a constructor's
// arguments, an initializer_list, or the parts of an aggregate. To fill an aggregate, a path leads from the
// whole object to the next free part. An item that cannot initialize that part descends into it, which is how
// braces may be left out, and a designator starts the path anew. Parts that are left over get their defaults.

// maxInitialized bounds the index that a designator may name.
const maxInitialized = 1 << 22

// A list is what stands in braces, before a type gives it a meaning.
type list struct {
	at    int
	items []item
}

type item struct {
	value
	at          int
	designators []designator
}

// A designator is .name, or [first ... last].
type designator struct {
	name        string
	first, last int64
}

// clause reads an expression or a list.
func (r *reader) clause() value {
	if !r.is("{") {
		return r.assignment()
	}
	r.descend()
	defer r.ascend()
	l := &list{at: r.at}
	r.within("{", "}", func() {
		for !r.is("}") {
			r.eachElement(func() {
				at := r.at
				designators := r.designators()
				l.items = append(l.items, item{r.clause(), at, designators})
			})
			if !r.accept(",") {
				break
			}
		}
	})
	return value{t: notValue, list: l}
}

func (r *reader) designators() (list []designator) {
	for {
		switch after := r.At(r.After(r.at)); {
		case r.accept("."):
			list = append(list, designator{name: r.next()})
		case r.is("[") && (!r.CPlusPlus || after == "="):
			r.within("[", "]", func() {
				first := r.integerConstant()
				if list = append(list, designator{first: first, last: first}); r.accept("...") {
					list[len(list)-1].last = r.integerConstant()
				}
			})
		default:
			if list != nil {
				r.accept("=")
			}
			return list
		}
	}
}

// initialized returns the value of type t that init gives. For an array without an extent, the value's
// type has the extent.
func (r *reader) initialized(t qtype, init initializer) ir.Expr {
	switch args := init.args; {
	case t.kind == classKind && r.CPlusPlus:
		return r.construct(t, init)
	case len(args) == 0:
		r.require(t, init.at)
		return zeroOf(t.low, r.pos(init.at))
	case len(args) > 1 && t.kind == vectorKind:
		return r.composeVector(t, args, init.at)
	case len(args) > 1:
		r.fail(init.at, "too many values for a %s", t.plain())
	case init.direct && args[0].t.kind == classKind && t.kind != referenceKind:
		return r.cast(args[0], t, false, init.at).x
	}
	return r.wholeValue(t, init.args[0], init.at)
}

func isText(t qtype, v value) bool {
	return t.kind == arrayKind && t.elem.kind == intKind && t.elem.low.Bits == 8 && v.t.kind == arrayKind && ir.Is[*ir.String](v.x)
}

func (r *reader) wholeValue(t qtype, v value, at int) ir.Expr {
	if !isText(t, v) {
		return r.converted(v, t, at)
	}
	array := &ir.Compose{Typed: ir.Typed{Pos: v.x.Position(), T: t.low}}
	for _, b := range []byte(v.x.(*ir.String).Value + "\x00") {
		array.Parts = append(array.Parts, ir.IntOf(t.low.Elem, int64(b)))
	}
	if t.low.Len >= 0 {
		array.Parts = array.Parts[:min(int64(len(array.Parts)), t.low.Len)]
	}
	return sized(array)
}

func sized(array *ir.Compose) ir.Expr {
	if array.T.Kind == ir.ArrayKind && array.T.Len < 0 {
		array.T = ir.ArrayOf(array.T.Elem, ir.NewInt(int64(len(array.Parts))))
	}
	return array
}

func isInitializerList(t qtype) bool {
	return t.class != nil && t.class.bundled && t.class.tag == "initializer_list"
}

func (r *reader) initializerListOf(elem qtype, at int) qtype {
	return r.instance(r.member(r.library.symbols["std"].namespace, "initializer_list").template, []argument{{t: elem}}, at).typedef
}

func (l *list) values() []value {
	return lists.Map(l.items, func(it item) value { return it.value })
}

// braced returns the value of type t that l gives.
func (r *reader) braced(t qtype, l *list) ir.Expr {
	r.require(t.referent(), l.at)
	single := len(l.items) == 1 && l.items[0].designators == nil
	switch {
	case t.kind == arrayKind && t.low.Extent != nil:
		r.fail(l.at, "an array of variable length cannot have an initializer")
	case isInitializerList(t) && (!single || !alike(l.items[0].t, t)):
		return r.initializerList(t, l)
	case single && (isText(t, l.items[0].value) || t.kind != arrayKind && alike(l.items[0].t, t)):
		return r.wholeValue(t, l.items[0].value, l.at)
	case t.kind == classKind && !r.isAggregate(t.class):
		return r.constructFromList(t, l)
	case t.kind == vectorKind && r.Language == ir.OpenCL:
		return r.composeVector(t, l.values(), l.at)
	case t.kind == arrayKind || t.kind == classKind || t.kind == vectorKind:
		return r.aggregate(t, l)
	case t.kind == enumKind && single:
		return r.cast(l.items[0].value, t, false, l.at).x
	}
	return r.initialized(t, initializer{args: l.values(), given: true, at: l.at})
}

func (r *reader) initializerList(t qtype, l *list) ir.Expr {
	count := int64(len(l.items))
	whole := &ir.Compose{Typed: ir.Typed{Pos: r.pos(l.at), T: t.low}}
	if count > 0 {
		array := arrayOf(t.class.args[0].t, ir.NewInt(count))
		x := r.aggregate(array, l)
		var first ir.Expr
		if r.conditional {
			first = ir.Convert(r.addressOf(rvalue(x, array)), t.low.Fields[0].Type)
		} else {
			first = ir.Coerce(r.hoistedValue(x, l.at), t.low.Fields[0].Type)
			r.constants[ir.Root(first)] = x
		}
		whole.Parts = []ir.Expr{first, ir.IntOf(ir.Uint64, count)}
	}
	return whole
}

func (r *reader) constructFromList(t qtype, l *list) ir.Expr {
	all := r.constructors(t.class, l.at)
	all.functions = slices.DeleteFunc(all.functions, func(f *function) bool {
		return f.generic != nil || len(f.params) == 0 || !isInitializerList(f.params[0].referent())
	})
	whole := []value{{t: notValue, list: l}}
	if best, _ := r.resolve(all, whole); best != nil && len(l.items) > 0 {
		return r.constructWith(best.function, whole, false, l.at)
	}
	if len(l.items) == 1 && l.items[0].list != nil {
		if best, _ := r.resolve(r.constructors(t.class, l.at), l.values()); best != nil {
			return r.constructWith(best.function, l.values(), false, l.at)
		}
	}
	return r.construct(t, initializer{args: l.values(), given: true, direct: true, at: l.at})
}

// A part is the next one to fill in one object. A stack of them follows C's rule that inner braces may be
// left out.
type part struct {
	t      qtype
	object *ir.Compose
	next   int
}

func (p *part) full() bool {
	if p.t.kind == classKind {
		return p.next >= len(p.t.class.fields)
	}
	return p.t.low.Len >= 0 && int64(p.next) >= p.t.low.Len
}

func (p *part) nextType() qtype {
	if p.t.kind == classKind {
		return p.t.class.fields[p.next].qtype
	}
	return p.t.elem
}

// index returns the place of the next part in the tree's object.
func (p *part) index() int {
	if p.t.kind == classKind {
		return p.t.class.fields[p.next].index
	}
	return p.next
}

func putPart(whole *ir.Compose, i int, x ir.Expr) {
	for len(whole.Parts) <= i {
		whole.Parts = append(whole.Parts, nil)
	}
	whole.Parts[i] = x
}

func (r *reader) put(p *part, x ir.Expr, at int) {
	if p.object.T.Union {
		clear(p.object.Parts)
	}
	if p.t.kind == classKind && p.t.class.fields[p.next].isBits {
		r.putBits(p.object, p.t.class.fields[p.next], x, at)
	} else if p.index() >= 0 {
		putPart(p.object, p.index(), x)
	}
	if p.next++; p.object.T.Union {
		p.next = len(p.t.class.fields)
	}
}

// enter steps into the next part, keeping what was already put there.
func (r *reader) enter(p *part, at int) *part {
	t := p.nextType()
	if t.kind != arrayKind && t.kind != classKind && t.kind != vectorKind || t.low.Size() == 0 {
		r.fail(at, "a %s has no parts to initialize", t.plain())
	}
	var inner *ir.Compose
	if i := p.index(); i >= 0 && i < len(p.object.Parts) {
		inner, _ = p.object.Parts[i].(*ir.Compose)
	}
	if inner == nil {
		inner = &ir.Compose{Typed: ir.Typed{Pos: p.object.Pos, T: t.low}}
	}
	r.put(p, inner, at)
	return &part{t: t, object: inner}
}

func (r *reader) aggregate(t qtype, l *list) ir.Expr {
	root := &part{t: t, object: &ir.Compose{Typed: ir.Typed{Pos: r.pos(l.at), T: t.low}}}
	path := []*part{root}
	for _, it := range l.items {
		if it.designators == nil {
			path = r.fill(path, it)
			continue
		}
		it.designators = slices.Clone(it.designators)
		for last := &it.designators[len(it.designators)-1]; last.first <= last.last; last.first++ {
			path = r.fill(r.designate(root, it), it)
		}
	}
	whole := sized(root.object)
	if r.CPlusPlus {
		r.fillDefaults(root.object, t, l.at)
	}
	return whole
}

// fillDefaults gives the parts that a list left out their constructors and default initializers.
func (r *reader) fillDefaults(whole *ir.Compose, t qtype, at int) {
	if elem := t.innermost(); elem.kind != classKind || !r.needsConstruction(elem.class) {
		return
	}
	fill := func(i int, t qtype, initAt int, s *scope) {
		switch {
		case i < len(whole.Parts) && whole.Parts[i] != nil:
			if inner, ok := whole.Parts[i].(*ir.Compose); ok && (t.kind != classKind || r.isAggregate(t.class)) {
				r.fillDefaults(inner, t, at)
			}
		case initAt != 0:
			r.visit(initAt, s, func() { putPart(whole, i, r.initialized(t, r.initializerAt())) })
		case t.innermost().kind == classKind && r.needsConstruction(t.innermost().class):
			putPart(whole, i, r.braced(t, &list{at: at}))
		}
	}
	if t.kind == arrayKind {
		if whole.T.Len > maxInitialized {
			r.fail(at, "an array with constructors may have %d elements", maxInitialized)
		}
		for i := range whole.T.Len {
			fill(int(i), t.element(), 0, nil)
		}
		return
	}
	earlier := newScope(t.class.scope) // there is no object yet, so its fields stand for their values
	for _, f := range t.class.fields {
		if f.isBits && f.initAt != 0 {
			r.fail(f.at, "the default initializer of a bit-field is not supported in a list")
		} else if f.index >= 0 && !f.isBits && (!whole.T.Union || f.initAt != 0 && whole.Parts == nil) {
			fill(f.index, f.qtype, f.initAt, earlier)
			x := zeroOf(f.low, r.pos(at))
			if f.index < len(whole.Parts) && whole.Parts[f.index] != nil {
				x = whole.Parts[f.index]
			}
			if f.isScalar() && !ir.HasEffects(x) {
				earlier.define(f.name, &symbol{alias: &value{x: x, t: f.plain()}})
			}
		}
	}
}

// fill puts an item in the next free place along path, and returns the new path.
func (r *reader) fill(path []*part, it item) []*part {
	for {
		at := path[len(path)-1]
		switch {
		case at.full() && len(path) == 1:
			r.fail(it.at, "too many values for a %s", at.t.plain())
		case at.full():
			path = path[:len(path)-1]
		case r.takesWhole(at.nextType(), it.value):
			r.put(at, r.wholeValue(at.nextType(), it.value, it.at), it.at)
			return path
		default:
			path = append(path, r.enter(at, it.at))
		}
	}
}

// takesWhole reports whether v initializes all of a t, and not just its first part.
func (r *reader) takesWhole(t qtype, v value) bool {
	switch {
	case v.list != nil || isText(t, v):
		return true
	case t.kind == classKind:
		return !r.isAggregate(t.class) || r.fit(v, t, true).rank != noFit
	case t.kind == vectorKind:
		return alike(v.t, t) || r.Language == ir.OpenCL
	default:
		return t.kind != arrayKind
	}
}

func (r *reader) designate(root *part, it item) []*part {
	path := []*part{root}
	for i, d := range it.designators {
		at := path[len(path)-1]
		if i > 0 {
			at = r.enter(at, it.at)
			path = append(path, at)
		}
		switch at.next = -1; {
		case d.name == "" && at.t.kind == arrayKind && d.last < maxInitialized && (d.first == d.last || i == len(it.designators)-1):
			at.next = int(d.first)
		case d.name != "" && at.t.kind == vectorKind && len(lanesNamed(d.name, int(at.t.low.Len))) == 1:
			at.next = lanesNamed(d.name, int(at.t.low.Len))[0]
		case d.name != "" && at.t.kind == classKind:
			for j, f := range at.t.class.pathTo(at.t.class, d.name) {
				if j > 0 {
					at = r.enter(at, it.at)
					path = append(path, at)
				}
				at.next = slices.Index(at.t.class.fields, f)
			}
		}
		if at.next < 0 || at.full() {
			r.fail(it.at, "a %s has no such part, or it is beyond element %d", at.t.plain(), maxInitialized)
		}
	}
	return path
}
