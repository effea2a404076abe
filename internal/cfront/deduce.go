package cfront

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// To deduce a template's arguments, the types of its function parameters are read with a placeholder for
// each template parameter, and matched against the types of the call. What cannot be read that way, such
// as typename T::type, tells nothing. The declaration is then read again with the arguments, and if that
// fails the template is no candidate.

type placeholder struct {
	owner              *template
	index              int
	isPack, isTemplate bool
}

// A pattern is the type of a function's parameter; it is nil where that tells nothing.
type pattern struct {
	qtype
	isPack, optional bool
}

func placeholderType(name string, holder *placeholder) qtype {
	t := opaque(dependentKind, name)
	t.holder = holder
	return t
}

var (
	autoTemplate  = &template{params: make([]templateParameter, 1)}
	autoType      = placeholderType("auto", &placeholder{owner: autoTemplate})
	exactAutoType = placeholderType("decltype(auto)", &placeholder{owner: autoTemplate})
)

// unbound returns a scope in which t's parameters stand for themselves.
func (t *template) unbound() *scope {
	for i := len(t.holders); i < len(t.params); i++ {
		param := t.params[i]
		holder := &placeholder{owner: t, index: i, isPack: param.isPack, isTemplate: param.kind == templateArgument}
		arg := argument{kind: param.kind, holder: holder}
		if param.kind == typeArgument {
			arg = argument{t: placeholderType(param.name, holder)}
		}
		if param.isPack {
			arg = argument{kind: packArgument, pack: []argument{arg}}
		}
		t.holders = append(t.holders, arg)
	}
	return bind(t.scope, t.params, t.holders)
}

func (r *reader) patternsOf(t *template) []pattern {
	if t.patterns != nil || t.Params == 0 {
		return t.patterns
	}
	patterns := []pattern{}
	r.elsewhere(t.Params+1, newScope(t.unbound()), func() {
		r.deducing = true
		for !r.Closes(r.at) && !r.is("...") && (!r.is("void") || r.At(r.at+1) != ")") {
			start, end := r.at, r.elementEnd(r.at)
			dots := r.findOutside(start, end, "...")
			p := pattern{isPack: dots >= 0, optional: r.findOutside(start, end, "=") >= 0}
			read := func(int) {
				if p.qtype = r.parameter().qtype; p.kind != referenceKind {
					p.qtype = p.decayed()
				}
			}
			_ = r.attempt(func() { // it then tells nothing
				if p.isPack {
					r.expand(start, dots, read)
				} else {
					read(0)
				}
			})
			if patterns, r.at = append(patterns, p), end; !r.accept(",") {
				break
			}
		}
	})
	t.patterns = patterns
	return patterns
}

type deduction struct {
	r     *reader
	t     *template
	args  []argument
	fixed int // so many were given
}

func newDeduction(t *template, r *reader) *deduction {
	return &deduction{r: r, t: t, args: slices.Repeat([]argument{{kind: missingArgument}}, len(t.params))}
}

func (d *deduction) isFree(holder *placeholder) bool {
	return holder != nil && holder.owner == d.t && holder.index >= d.fixed
}

func (d *deduction) set(holder *placeholder, arg argument) bool {
	if !d.isFree(holder) {
		return holder.owner == d.t || arg.holder == holder || arg.kind == typeArgument && arg.t.holder == holder
	}
	if known := d.args[holder.index]; known.kind != missingArgument {
		return sameArgument(known, arg)
	}
	d.args[holder.index] = arg
	return true
}

// each deduces the packs that a pattern mentions from count elements.
func (d *deduction) each(count int, mention func(func(*placeholder) bool) bool, unify func(i int) bool) bool {
	var holders []*placeholder
	mention(func(h *placeholder) bool {
		if d.isFree(h) && h.isPack && !slices.Contains(holders, h) {
			holders = append(holders, h)
		}
		return false
	})
	before, packs := slices.Clone(d.args), make([][]argument, len(holders))
	for i := range count {
		for _, h := range holders {
			d.args[h.index] = argument{kind: missingArgument}
		}
		if !unify(i) {
			return false
		}
		for j, h := range holders {
			packs[j] = append(packs[j], d.args[h.index])
		}
	}
	for j, h := range holders {
		if d.args[h.index] = before[h.index]; !d.set(h, argument{kind: packArgument, pack: packs[j]}) {
			return false
		}
	}
	return true
}

// unify matches a pattern against a type. Unless exact is set, the type may yet be converted.
func (d *deduction) unify(p, t qtype, exact bool) bool {
	switch {
	case !isDependent(p):
		return !exact || same(p, t)
	case p.kind == dependentKind && p.args == nil && p.template == nil:
		if p.holder == nil {
			return true
		}
		if exact && !t.covers(p.qualifiers) {
			return false
		}
		t.qualifiers = qualifiers{isConst: t.isConst && !p.isConst, volatile: t.volatile && !p.volatile}
		return d.set(p.holder, argument{t: t})
	case exact && (p.isConst != t.isConst || p.volatile != t.volatile) && (p.kind != arrayKind || !t.covers(p.qualifiers)):
		return false
	case p.kind == dependentKind:
		return d.unifyInstance(p, t, exact)
	case p.kind != t.kind || p.rvalue != t.rvalue:
		return false
	case p.kind == functionKind:
		return d.unify(p.elem, t.elem, true) && d.unifyArguments(typeArguments(p.params), typeArguments(t.params))
	case p.kind == arrayKind && p.holder != nil:
		length := argument{kind: valueArgument, t: ulongType, value: ir.IntOf(ir.Uint64, t.low.Len)}
		if t.holder != nil {
			length = argument{kind: valueArgument, holder: t.holder}
		} else if t.low.Len < 0 {
			return false
		}
		return d.set(p.holder, length) && d.unify(p.element(), t.element(), exact)
	default:
		return (p.kind != arrayKind || p.low.Len == t.low.Len && t.holder == nil) && d.unify(p.element(), t.element(), exact)
	}
}

func typeArguments(types []qtype) []argument {
	return lists.Map(types, func(t qtype) argument { return argument{t: t} })
}

func (d *deduction) unifyInstance(p, t qtype, exact bool) bool {
	from, args := t.template, t.args
	if t.class != nil {
		from, args = t.class.template, flattened(t.class.args)
	}
	before := slices.Clone(d.args)
	if from != nil && (p.template == from || p.holder != nil && d.set(p.holder, argument{kind: templateArgument, template: from})) && d.unifyArguments(p.args, args) {
		return true
	}
	if d.args = before; exact || t.class == nil || d.r.attempt(func() { d.r.open(t.class, d.r.at) }) != nil {
		return false
	}
	return slices.ContainsFunc(t.class.bases, func(base *class) bool { return d.unifyInstance(p, base.t, false) })
}

func isPackHolder(h *placeholder) bool { return h != nil && h.isPack }

func (d *deduction) unifyArguments(patterns, args []argument) bool {
	for i, p := range patterns {
		if i == len(patterns)-1 && p.expands() {
			rest := args[min(i, len(args)):]
			return d.each(len(rest), p.mentions, func(j int) bool { return d.unifyArgument(p, rest[j]) })
		}
		if i >= len(args) || args[i].expands() || !d.unifyArgument(p, args[i]) {
			return false
		}
	}
	return len(patterns) == len(args)
}

// expands reports whether a is a pack's placeholder, perhaps qualified or under a pointer or a reference.
func (a argument) expands() bool {
	t := a.t
	for a.kind == typeArgument && (t.kind == pointerKind || t.kind == referenceKind) {
		t = t.elem
	}
	return isPackHolder(a.holder) || a.kind == typeArgument && isPackHolder(t.holder)
}

func (d *deduction) unifyArgument(p, arg argument) bool {
	switch {
	case p.kind == anyArgument:
		return true
	case p.holder != nil:
		return d.set(p.holder, arg)
	case p.kind == typeArgument && arg.kind == anyArgument:
		return d.unify(p.t, opaque(dependentKind, "anything"), true)
	case p.kind == typeArgument && arg.kind == typeArgument:
		return d.unify(p.t, arg.t, true)
	default:
		return sameArgument(p, arg)
	}
}

// fromValue deduces from one argument of a call.
func (d *deduction) fromValue(p qtype, v value) bool {
	if !mentions(p, d.isFree) || v.t.kind == unknownKind {
		return true
	}
	t := v.t
	if v.list != nil {
		return d.fromList(p.referent(), v.list)
	}
	if v.callee != nil {
		if d.r.attempt(func() { t = d.r.onlyFunction(v.callee, qtype{}, d.r.at).t }) != nil {
			return true
		}
	}
	if p.kind != referenceKind {
		return d.unify(p.plain(), t.decayed(), false)
	}
	if elem := p.elem; p.rvalue && elem.kind == dependentKind && elem.args == nil && !elem.isConst && v.category == lvalue {
		t = referenceTo(qtype{t.ctype, qualifiers{isConst: t.isConst, volatile: t.volatile}}, false)
	}
	return d.unify(p.elem, t, false)
}

func (d *deduction) fromList(p qtype, list *list) bool {
	var elem qtype
	switch {
	case p.kind == arrayKind:
		if elem = p.element(); p.holder != nil && !d.set(p.holder, argument{kind: valueArgument, t: intType, value: ir.NewInt(int64(len(list.items)))}) {
			return false
		}
	case p.template != nil && p.template.name == "initializer_list":
		elem = p.args[0].t
	default:
		return true
	}
	return !slices.ContainsFunc(list.items, func(it item) bool { return !d.fromValue(elem, it.value) })
}

// deduce returns the instance of a function template that a call means.
func (r *reader) deduce(generic *function, explicit []argument, args []value, at int) *function {
	t := generic.generic
	d, patterns := r.given(t, explicit, at), r.patternsOf(t)
	for i, p := range patterns {
		fits := p.optional || args == nil
		if rest := args[min(i, len(args)):]; p.isPack {
			fits = d.each(len(rest), argument{t: p.qtype}.mentions, func(j int) bool { return d.fromValue(p.qtype, rest[j]) })
		} else if len(rest) > 0 {
			fits = d.fromValue(p.qtype, rest[0])
		}
		if !fits {
			r.fail(at, "the template arguments of %s cannot be deduced from this call", t.name)
		}
	}
	return r.functionInstance(generic, r.completed(t, d.args, at), at)
}

func (r *reader) given(t *template, explicit []argument, at int) *deduction {
	d := newDeduction(t, r)
	d.fixed = copy(d.args, r.grouped(t, explicit, at))
	return d
}

// deduceFromType returns the instance that has the parameters of the function type want.
func (r *reader) deduceFromType(generic *function, explicit []argument, want qtype, at int) *function {
	t := generic.generic
	d := r.given(t, explicit, at)
	d.unifyArguments(patternArguments(r.patternsOf(t), d), typeArguments(want.params)) // a mismatch shows in the instance
	if slices.ContainsFunc(d.args, func(a argument) bool { return a.kind == missingArgument }) && len(t.Heads) > 0 {
		_ = r.attempt(func() { // a result that cannot be read tells nothing
			r.elsewhere(t.Rest, t.unbound(), func() {
				r.deducing = true
				result := &declared{qtype: r.specifiers(t.Qualified).qtype}
				r.pointerOperators(result)
				d.unify(result.qtype, want.elem, true)
			})
		})
	}
	f := r.functionInstance(generic, r.completed(t, d.args, at), at)
	if !slices.EqualFunc(f.t.params, want.params, same) {
		r.fail(at, "no instance of %s has these parameters", t.name)
	}
	return f
}

// deduceConversion returns the instance of template <...> operator T() that gives a to.
func (r *reader) deduceConversion(generic *function, to qtype) *function {
	t := generic.generic
	d := newDeduction(t, r)
	r.elsewhere(t.Name+1, t.unbound(), func() {
		r.deducing = true
		result := &declared{qtype: r.specifiers(-1).qtype}
		r.pointerOperators(result)
		d.unify(result.referent().plain(), to, true) // a mismatch shows in the instance
	})
	return r.functionInstance(generic, r.completed(t, d.args, r.at), r.at)
}

func patternArguments(patterns []pattern, d *deduction) (args []argument) {
	for _, p := range patterns {
		if p.ctype == nil || d != nil && !mentions(p.qtype, d.isFree) {
			args = append(args, argument{kind: anyArgument})
		} else if d != nil {
			args = append(args, argument{t: p.qtype})
		} else {
			args = append(args, argument{t: p.referent().plain()})
		}
	}
	return args
}

// atLeastAsSpecific reports whether b could take whatever a takes, in a call with count arguments.
func (r *reader) atLeastAsSpecific(a, b *template, count int) bool {
	first := func(t *template) []argument {
		args := patternArguments(r.patternsOf(t), nil)
		for len(args) > count && t.patterns[len(args)-1].optional {
			args = args[:len(args)-1]
		}
		return args
	}
	return newDeduction(b, r).unifyArguments(first(b), first(a))
}

// inferred returns the type with auto in it as the value v settles it.
func (r *reader) inferred(declared qtype, v value, at int) qtype {
	if declared.ctype == exactAutoType.ctype {
		return v.declaredType()
	}
	if v.list != nil && len(v.list.items) > 0 {
		t := r.initializerListOf(v.list.items[0].t.decayed(), at)
		v = rvalue(nil, t)
	}
	d := newDeduction(autoTemplate, r)
	if !d.fromValue(declared, v) || d.args[0].kind == missingArgument {
		r.fail(at, "the type of this cannot be inferred from a %s", v.t)
	}
	return substituted(declared, d.args[0].t)
}

func substituted(t, auto qtype) qtype {
	switch t.kind {
	case pointerKind:
		return pointerTo(substituted(t.elem, auto)).with(t.qualifiers)
	case referenceKind:
		return referenceTo(substituted(t.elem, auto), t.rvalue)
	default:
		return auto.with(t.qualifiers)
	}
}
