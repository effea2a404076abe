package cfront

import (
	"slices"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// lacksArguments reports whether t is a class template that was named without arguments.
func (t *ctype) lacksArguments() bool {
	return t.kind == dependentKind && t.template != nil && t.args == nil
}

// deducedClass returns the instance of a class template that an initializer implies: that of the object
// which it copies, or the one that the first constructor to fit deduces.
func (r *reader) deducedClass(named qtype, init initializer) qtype {
	t, args, at := named.template, init.args, init.at
	if len(args) == 1 && args[0].list != nil {
		args = args[0].list.values()
	}
	instance := func(known []argument) qtype {
		return r.instance(t, flattened(r.completed(t, known, at)), at).typedef.with(named.qualifiers)
	}
	if len(args) == 1 && args[0].t.class != nil && args[0].t.class.template == t {
		return args[0].t.plain().with(named.qualifiers)
	}
	if r.bundled(t.Start) && len(args) > 0 {
		types := lists.Map(args, func(arg value) argument { return argument{t: arg.t.decayed()} })
		switch isList := init.args[0].list != nil; {
		case t.name == "array":
			return instance([]argument{types[0], {kind: valueArgument, t: intType, value: ir.NewInt(int64(len(args)))}})
		case t.name == "span" && types[0].t.kind == pointerKind:
			return instance([]argument{{t: types[0].t.elem}})
		case t.name == "span" && args[0].t.class != nil && args[0].t.class.bundled && len(args[0].t.class.args) > 0:
			return instance([]argument{{t: args[0].t.class.args[0].t.with(args[0].t.inherited())}})
		case t.name == "complex" || t.name == "optional":
			return instance(types[:1])
		case t.name == "pair" || t.name == "tuple":
			return instance(r.grouped(t, types, at))
		case t.name == "vector" && (isList || len(args) == 2 && args[0].t.isInteger()):
			return instance(types[len(types)-1:])
		}
	}
	for _, member := range r.Declarations(t.Body+1, r.Partner(t.Body), t.name) {
		if t.Body == 0 || !slices.Contains(member.Names, outline.Constructor) || len(member.Heads) > 0 {
			continue
		}
		guide := &template{pending: &pending{Declaration: member, scope: t.scope}, name: t.name, params: t.params, heads: t.heads}
		d, patterns := newDeduction(guide, r), r.patternsOf(guide)
		fits := len(args) == len(patterns) || len(args) < len(patterns) && patterns[len(args)].optional
		for i := 0; fits && i < len(args); i++ {
			fits = d.fromValue(patterns[i].qtype, args[i])
		}
		var found qtype
		if fits && r.attempt(func() { found = instance(d.args) }) == nil {
			return found
		}
	}
	if len(args) > 0 {
		r.failWithHint(at, "Give them in angle brackets.", "the template arguments of %s cannot be deduced from this", t.name)
	}
	return instance(nil)
}
