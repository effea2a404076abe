package cfront

import (
	"slices"
	"strconv"

	"loopbook/internal/ir"
)

func (r *reader) declareField(s *specifiers, d *declared, p *pending) {
	f := &field{qtype: d.qtype, attributes: d.attributes, name: d.name, at: d.at, private: p.private, mutable: s.has["mutable"]}
	if f.isBits = r.accept(":"); f.isBits {
		if f.width = r.integerConstant(); !f.isInteger() || f.width < 0 || f.width > int64(f.low.Bits) {
			r.fail(d.at, "a bit-field must be an integer with at most the bits of its type")
		}
		r.attributes(&f.attributes)
	}
	if r.CPlusPlus && (r.is("=") || r.is("{")) {
		f.initAt, r.at = r.at, r.elementEnd(r.at)
	}
	if f.isUnsized() {
		f.qtype = arrayOf(f.element(), ir.NewInt(0))
	}
	c := p.scope.class
	if c.fields = append(c.fields, f); d.name != "" {
		p.scope.define(d.name, &symbol{fieldOf: c})
	}
}

// unnamedMember declares a struct or union without a name, whose fields count as those of the scope.
func (r *reader) unnamedMember(s *specifiers, p *pending) (stmts []ir.Stmt) {
	at := r.at
	r.complete(s.class, at)
	r.expect(";")
	if p != nil && p.scope.class != nil {
		c := p.scope.class
		c.fields = append(c.fields, &field{qtype: s.qtype, at: at, private: p.private})
		for name, sym := range s.class.scope.symbols {
			if sym.fieldOf != nil {
				c.scope.define(name, &symbol{fieldOf: c})
			}
		}
	} else if p == nil && r.CPlusPlus {
		d := &declared{qtype: s.qtype, name: "unnamed" + strconv.Itoa(len(r.scope.symbols)), at: at}
		stmts = r.localVariable(s, d, func() initializer { return initializer{at: at} })
		for name, sym := range s.class.scope.symbols {
			if sym.fieldOf != nil {
				alias := r.field(r.variableValue(r.scope.symbols[d.name], at), s.class, name, at)
				r.scope.define(name, &symbol{at: at, alias: &alias, owner: r.body})
			}
		}
	}
	return stmts
}

// pathTo returns the fields that lead from c to the one called name in owner, or nil.
func (c *class) pathTo(owner *class, name string) []*field {
	for _, f := range c.fields {
		if c == owner && f.name == name {
			return []*field{f}
		}
		if f.name != "" || f.class == nil || f.base == (c == owner) {
			continue
		}
		inner := owner
		if !f.base {
			inner = f.class
		}
		if path := f.class.pathTo(inner, name); path != nil {
			return slices.Insert(path, 0, f)
		}
	}
	return nil
}

// field returns the member that owner, which is object's class or a base of it, has under name.
func (r *reader) field(object value, owner *class, name string, at int) value {
	r.require(object.t, at)
	path := object.t.class.pathTo(owner, name)
	if path == nil {
		r.fail(at, "a %s has no field %s", object.t.plain(), name)
	}
	for _, f := range path {
		object = r.selected(object, f, at)
	}
	return object
}

// selected returns a direct field or base of object.
func (r *reader) selected(object value, f *field, at int) value {
	q := object.t.inherited()
	q.isConst = q.isConst && !f.mutable
	t := f.with(q)
	if object.category == prvalue && (f.kind == arrayKind || f.index < 0) || object.category != prvalue && !isPlace(object.x) {
		object = r.materialized(object)
	}
	switch {
	case f.isBits:
		return r.bitField(object, f, at)
	case f.index < 0:
		pointer := ir.Convert(r.addressOf(object), pointerTo(t).low)
		return value{x: ir.At(pointer, ir.NewInt(0)), t: t, category: object.category}
	}
	x := memberOf(object.x, f.index)
	if f.kind == referenceKind {
		return value{x: dereferenced(x), t: f.elem, category: lvalue, declared: f.qtype}
	}
	return value{x: x, t: t, category: object.category, declared: f.qtype}
}

func memberOf(x ir.Expr, index int) ir.Expr {
	if whole, ok := x.(*ir.Compose); ok && index < len(whole.Parts) && whole.Parts[index] != nil && !ir.HasEffects(whole) &&
		whole.T.Fields[index].Type.Kind != ir.ArrayKind {
		return whole.Parts[index]
	}
	return &ir.Member{Typed: ir.Typed{Pos: x.Position(), T: x.Type().Fields[index].Type}, X: x, Field: index}
}

// asBase returns the part of object that is of the class base.
func (r *reader) asBase(object value, base *class, at int) value {
	for object.t.class != base {
		r.require(object.t, at)
		fields := object.t.class.fields
		object = r.selected(object, fields[slices.IndexFunc(fields, func(f *field) bool { return f.base && f.class.derivesFrom(base) >= 0 })], at)
	}
	return object
}

func (t qtype) hasMutable() bool {
	return t.class != nil && slices.ContainsFunc(t.class.fields, func(f *field) bool { return f.mutable || f.innermost().hasMutable() })
}
