package cfront

import (
	"slices"

	"loopbook/internal/cfront/outline"
)

// specialize finds the definition of an instance of a class template.
func (r *reader) specialize(c *class) {
	chosen, bound := r.specialization(c.template, c.args)
	if chosen.Body == 0 {
		return
	}
	c.bound, c.scope.parent = bound, bind(chosen.scope, chosen.params, bound)
	c.scope.hasPacks = c.scope.parent.hasPacks
	r.elsewhere(chosen.Rest+1, c.scope.parent, func() {
		var a attributes
		r.attributes(&a)
		if _, r.at = r.QualifiedName(&outline.Declaration{}, r.at, ""); r.is("final") {
			r.at++
		}
		r.setDefinition(c, chosen.Rest, r.at, a)
	})
}

// specialization returns the most specific declaration of t that fits args, with its own arguments.
func (r *reader) specialization(t *template, args []argument) (best *template, bound []argument) {
	best, bound = t, args
	for _, special := range t.specials {
		d := newDeduction(special, r)
		if !d.unifyArguments(r.specificArguments(special, t), flattened(args)) {
			continue
		}
		var own []argument
		fits := false
		_ = r.attempt(func() { // a failure only rules this one out
			own = r.completed(special, d.args, special.Name)
			r.elsewhere(special.Name+1, bind(special.scope, special.params, own), func() {
				fits = slices.EqualFunc(r.completed(t, r.grouped(t, r.templateArguments(), r.at), r.at), args, sameArgument)
			})
		})
		if fits && (best == t || best.Body == 0 && len(best.params) == 0 && len(special.params) == 0 ||
			newDeduction(best, r).unifyArguments(best.specific, special.specific) && len(best.params) > 0) {
			best, bound = special, own
		}
	}
	return best, bound
}

// specificArguments returns the arguments in the name of a specialization, with its parameters unbound.
func (r *reader) specificArguments(special, primary *template) []argument {
	if special.specific == nil {
		special.specific = []argument{}
		_ = r.attempt(func() { // one that cannot be read fits nothing
			r.elsewhere(special.Name+1, special.unbound(), func() {
				r.deducing = true
				special.specific = flattened(r.completed(primary, r.grouped(primary, r.templateArguments(), r.at), r.at))
			})
		})
	}
	return special.specific
}

// scopeOfDefinition returns the scope in which to read a member that is defined outside its class, or nil
// if p is about a class other than c.
func (r *reader) scopeOfDefinition(p *pending, c *class) *scope {
	var owners []*class
	for s := c.scope; s != nil; s = s.parent {
		if s.class != nil && len(s.class.bound) > 0 {
			owners = slices.Insert(owners, 0, s.class)
		}
	}
	outside, inside := p.scope, c.scope
	for i, owner := range owners[:min(len(owners), len(p.Heads))] {
		params := r.templateHead(p.Heads[i])
		outside, inside = bind(outside, params, owner.bound), bind(inside, params, owner.bound)
	}
	var owner *scope
	_ = r.attempt(func() { // it is about another class if its qualifier cannot be read for this one
		r.elsewhere(p.Qualified, outside, func() {
			owner = r.qualifierOf(p)
		})
	})
	if owner != c.scope {
		return nil
	}
	return inside
}
