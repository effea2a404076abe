package cfront

import (
	"cmp"
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/diag"
)

// A callee is the name of a function, before the arguments have chosen among its overloads.
type callee struct {
	text      string
	at        int
	functions []*function
	args      []argument
	hasArgs   bool
	object    *value // of a method
	qualified bool
	operator  bool // the object is the first argument of those that are no methods
	implicit  bool // explicit constructors do not count
	plain     bool // the arguments may not go through constructors or conversion operators
	err       *diag.Error
}

type candidate struct {
	*function
	fits []fit // of the object, if there is one, and the arguments
}

func (c *candidate) worst() rank {
	worst := exact
	for _, f := range c.fits {
		worst = max(worst, f.rank)
	}
	return worst
}

// resolve returns the overload that args fit best. If there is none, why may say what was wrong with one.
func (r *reader) resolve(c *callee, args []value) (best *candidate, why *diag.Error) {
	var viable []*candidate
	for _, f := range c.functions {
		own := args
		if c.operator && !f.isMember() {
			own = append([]value{*c.object}, args...)
		}
		if f.isSpecialization() || f.generic == nil && c.hasArgs || f.generic != nil && !r.takesCount(f.generic, len(own)) {
			continue
		}
		if generic := f; f.generic != nil {
			if err := r.attempt(func() { f = r.deduce(generic, c.args, own, c.at) }); err != nil {
				why = cmp.Or(why, err)
				continue
			}
		}
		if fits := r.fits(f, c, own); fits != nil {
			viable = append(viable, &candidate{f, fits})
		}
	}
	if !r.body.scanning && slices.ContainsFunc(viable, func(v *candidate) bool { return !v.host }) {
		viable = slices.DeleteFunc(viable, func(v *candidate) bool { return v.host })
	}
	for _, v := range viable {
		if best == nil || r.compare(v, best, len(args)) < 0 {
			best = v
		}
	}
	for _, v := range viable {
		if v != best && r.compare(best, v, len(args)) >= 0 && !r.areOne(best.function, v.function) {
			return nil, r.errorAt(c.at, "this call fits several functions equally well").WithHint("Cast the arguments to the types of the one that you mean.")
		}
	}
	return best, why
}

func (f *function) isMember() bool { return f.home.class != nil }

func (r *reader) takesCount(t *template, count int) bool {
	patterns := r.patternsOf(t)
	if count > len(patterns) {
		return slices.ContainsFunc(patterns, func(p pattern) bool { return p.isPack }) || r.At(r.Partner(t.Params)-1) == "..."
	}
	return true
}

// areOne reports whether f and g are two declarations of one function.
func (r *reader) areOne(f, g *function) bool {
	return sameSignature(f, g) && (f.definition == nil || g.definition == nil || f.definition == g.definition)
}

// fits returns how well the object and each argument suit f, or nil if one does not.
func (r *reader) fits(f *function, c *callee, args []value) []fit {
	if len(args) > len(f.params) && !f.variadic && !f.unstated || len(args) < len(f.params) && f.params[len(args)].defaultAt == 0 || c.implicit && f.explicit {
		return nil
	}
	fits := make([]fit, 0, len(args)+1)
	if c.object != nil && (!c.operator || f.isMember()) {
		if f.class != nil && c.object.t.isConst && !f.object.isConst {
			return nil
		}
		object := fit{reference: f.class != nil, binding: f.object.count()}
		if f.class != nil && f.objectIs != "" {
			object = r.referenceFit(*c.object, referenceTo(f.class.t.with(f.object), f.objectIs == "&&"), false)
		}
		if fits = append(fits, object); object.rank == noFit {
			return nil
		}
	}
	for i, arg := range args {
		next := fit{rank: ellipsis}
		if i < len(f.params) {
			copies := f.key == outline.Constructor && len(args) == 1 && f.params[0].referent().class == f.class
			next = r.fit(arg, f.params[i].qtype, !c.plain && (!copies || arg.list == nil))
		}
		if fits = append(fits, next); next.rank == noFit {
			return nil
		}
	}
	return fits
}

func (q qualifiers) count() int {
	count := 0
	for _, has := range []bool{q.isConst, q.volatile} {
		if has {
			count++
		}
	}
	return count
}

// compare is negative if a is the better candidate, and zero if neither is.
func (r *reader) compare(a, b *candidate, count int) int {
	better, worse := false, false
	for i := range min(len(a.fits), len(b.fits)) {
		order := a.fits[i].compare(b.fits[i])
		better, worse = better || order < 0, worse || order > 0
	}
	if better || worse {
		return preferring(better, worse)
	}
	order := preferring(a.template == nil, b.template == nil)
	if a.template != nil && b.template != nil {
		s, t := a.template.generic, b.template.generic
		order = preferring(r.atLeastAsSpecific(s, t, count), r.atLeastAsSpecific(t, s, count))
	}
	inherited := a.class != nil && b.class != nil && a.class != b.class
	return cmp.Or(order, preferring(inherited && a.class.derivesFrom(b.class) > 0, inherited && b.class.derivesFrom(a.class) > 0),
		preferring(!a.Library, !b.Library), preferring(a.host, b.host))
}

func preferring(first, second bool) int {
	switch {
	case first == second:
		return 0
	case first:
		return -1
	default:
		return 1
	}
}

// onlyFunction returns the function that a name means where it is not called. want is the type of the
// pointer that it goes into, if that is known.
func (r *reader) onlyFunction(c *callee, want qtype, at int) *function {
	wanted := want.ctype != nil && want.isFunctionPointer() && r.CPlusPlus
	var found []*function
	why := c.err
	for _, f := range c.functions {
		generic := f
		if f.isSpecialization() || f.generic == nil && c.hasArgs {
			continue
		}
		err := r.attempt(func() {
			if generic.generic != nil && wanted {
				f = r.deduceFromType(generic, c.args, want.elem, at)
			} else if generic.generic != nil {
				f = r.deduce(generic, c.args, nil, at)
			}
		})
		if why = cmp.Or(why, err); err == nil && (!wanted || slices.EqualFunc(f.t.params, want.elem.params, same)) &&
			!slices.ContainsFunc(found, func(g *function) bool { return r.areOne(f, g) || f.Library && !g.Library }) {
			found = append(found, f)
		}
	}
	if len(found) > 1 && wanted {
		found = slices.DeleteFunc(found, func(f *function) bool { return f.template != nil })
	}
	switch {
	case len(found) == 1 && found[0].class != nil:
		r.fail(at, "pointers to methods are not supported")
	case len(found) == 1:
		r.settleResult(found[0], at)
		return found[0]
	case len(found) == 0 && why != nil:
		diag.Raise(why)
	case len(c.functions) == 0:
		return r.builtinFunction(c, want, at)
	}
	r.fail(at, "%s has no single meaning here", c.text)
	return nil
}

// visible returns the overloads that are declared above the cursor, or all if none is.
func (r *reader) visible(functions []*function) []*function {
	isLater := func(f *function) bool { return f.declaredAt > r.at && f.home.enclosingClass() == nil }
	if earlier := slices.DeleteFunc(slices.Clone(functions), isLater); len(earlier) > 0 {
		return earlier
	}
	return functions
}

// inTemplate reports whether the cursor is in an instance, where arguments bring later functions too.
func (r *reader) inTemplate() bool {
	for s := r.scope; s != nil; s = s.parent {
		if s.binds {
			return true
		}
	}
	return false
}

// associated adds the functions called name that the types of args bring with them.
func (r *reader) associated(c *callee, args []value) {
	seen := map[*scope]bool{}
	add := func(s *scope) {
		if s == nil || seen[s] {
			return
		}
		seen[s] = true
		sym := r.own(s, c.text)
		if s == r.global || s.isNamespace && len(s.usings) > 0 {
			sym = r.member(s, c.text)
		}
		if sym != nil {
			c.functions = merged(&symbol{functions: append([]*function{}, c.functions...)}, sym).functions
		}
	}
	var visit func(t qtype, depth int)
	visit = func(t qtype, depth int) {
		for t.kind == pointerKind || t.kind == arrayKind || t.kind == referenceKind {
			t = t.elem
		}
		switch {
		case t.kind == vectorKind || t.kind == floatKind && t.low.Bits == 16:
			add(r.global)
		case t.members != nil:
			add(t.members.enclosingNamespace())
		case t.class != nil && depth < 4:
			add(t.class.scope.enclosingNamespace())
			if r.attempt(func() { r.open(t.class, c.at) }) == nil {
				add(t.class.friends)
			}
			for _, base := range t.class.bases {
				visit(base.t, depth)
			}
			for _, arg := range flattened(t.class.args) {
				if arg.kind == typeArgument {
					visit(arg.t, depth+1)
				}
			}
		}
	}
	for _, arg := range args {
		visit(arg.t, 0)
	}
	if !r.inTemplate() {
		c.functions = r.visible(c.functions)
	}
}
