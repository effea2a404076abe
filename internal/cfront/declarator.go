package cfront

import (
	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// declared is a name with the type that its declarator gives it.
type declared struct {
	qtype
	attributes
	name      string
	at        int // of the name
	arguments int // the < after the name, or 0
	signature *signature
}

type signature struct {
	params   []*parameter
	scope    *scope // holds the parameters
	variadic bool
	unstated bool       // f() in C
	object   qualifiers // of a method's *this
	objectIs string     // & or &&, if the method says which it takes
}

type parameter struct {
	qtype
	variable *ir.Var
	// The default argument is read at each call that needs it.
	defaultAt int
	scope     *scope
}

// A declaratorMode says what a declarator may be.
type declaratorMode uint8

const (
	abstract   declaratorMode = iota // it has no name
	optional                         // of a parameter
	concrete                         // parentheses after the name hold parameters or a constructor's arguments
	ofFunction                       // they hold parameters
)

func (r *reader) declarator(s *specifiers, mode declaratorMode) *declared {
	d := &declared{qtype: s.qtype, attributes: s.attributes, at: r.at}
	if d.ctype == nil { // a constructor, a destructor or a conversion
		d.qtype = voidType
	}
	r.nestedDeclarator(d, mode)
	for {
		if r.is("asm") {
			r.at = r.After(r.at + 1)
		} else if !r.attribute(&d.attributes) {
			break
		}
	}
	d.qtype = r.vectorized(d.qtype, &d.attributes)
	return d
}

func (r *reader) nestedDeclarator(d *declared, mode declaratorMode) {
	r.descend()
	defer r.ascend()
	r.pointerOperators(d)
	if mode != abstract && r.scope.hasPacks {
		r.accept("...")
	}
	if r.is("(") && r.startsNestedDeclarator(mode) {
		open := r.at
		r.at = r.After(open)
		r.suffixes(d, ofFunction)
		end := r.at
		r.at = open
		r.within("(", ")", func() { r.nestedDeclarator(d, mode) })
		r.at = end
		return
	}
	if mode != abstract {
		r.declaredName(d)
	}
	if d.name == "" && mode >= concrete && !r.is(":") {
		r.unexpected("a name")
	}
	r.suffixes(d, mode)
}

func (r *reader) pointerOperators(d *declared) {
	for levels := 0; ; levels++ {
		if r.attributes(&d.attributes); levels > maxDepth {
			r.tooDeep()
		}
		switch {
		case r.accept("*"):
			if d.kind == referenceKind {
				r.fail(r.at-1, "there are no pointers to references")
			}
			d.qtype = pointerTo(d.qtype)
		case r.CPlusPlus && (r.is("&") || r.is("&&")):
			if d.kind == voidKind {
				r.fail(r.at, "there are no references to void")
			}
			d.qtype = referenceTo(d.qtype, r.next() == "&&")
		default:
			return
		}
		d.signature = nil
		for r.qualifier(&d.qualifiers) || r.attribute(&d.attributes) {
		}
	}
}

func (r *reader) startsNestedDeclarator(mode declaratorMode) bool {
	switch next := r.At(r.AfterAttributes(r.at + 1)); {
	case next == "*" || next == "&" || next == "&&":
		return true
	case mode == abstract:
		return false
	default:
		return mode >= concrete || next == "(" || r.IsName(r.at+1) && r.afterType(r.at+1) == 0
	}
}

func (r *reader) declaredName(d *declared) {
	var parts outline.Declaration
	class := ""
	if c := r.scope.enclosingClass(); c != nil && d.ctype == voidType.ctype && r.CPlusPlus && r.At(r.at-1) != "void" {
		class = c.tag
	}
	name, end := r.QualifiedName(&parts, r.at, class)
	if name == "" {
		return
	}
	d.name, d.at = name, parts.Name
	if parts.Specialized {
		d.arguments = parts.Name + 1
	}
	if name == outline.Conversion {
		r.at = parts.Name + 1
		target := &declared{qtype: r.specifiers(-1).qtype}
		if target.ctype == nil {
			r.unexpected("a type")
		}
		r.pointerOperators(target)
		d.qtype = target.qtype
	}
	r.at = end
	r.attributes(&d.attributes)
}

// suffixes reads the brackets and parentheses after a name. The last applies first.
func (r *reader) suffixes(d *declared, mode declaratorMode) {
	r.descend()
	defer r.ascend()
	at := r.at
	switch {
	case r.is("[") && r.At(at+1) != "[":
		var q qualifiers
		length, holder := r.arrayLength(&q)
		r.suffixes(d, mode)
		if d.kind == voidKind || d.isUnsized() && d.holder == nil || d.kind == referenceKind || d.kind == functionKind {
			r.fail(at, "an array's elements must have a size")
		}
		d.qtype, d.signature = arrayOf(d.qtype, length), nil
		d.holder, d.restrict = holder, d.restrict || q.restrict
	case r.is("(") && (mode != concrete || !r.CPlusPlus || r.startsParameters(at)):
		s := r.parameters()
		if result := r.afterParameters(s); result.ctype != nil {
			d.qtype = result
		}
		d.qtype, d.signature = functionOf(d.qtype, s.types(), s.variadic), s
	}
}

func (s *signature) types() []qtype {
	return lists.Map(s.params, (*parameter).plain)
}

func (r *reader) arrayLength(q *qualifiers) (length ir.Expr, holder *placeholder) {
	r.within("[", "]", func() {
		for r.qualifier(q) || r.accept("static") {
		}
		at := r.at
		if r.deducing && r.IsName(at) && r.At(at+1) == "]" {
			if sym := r.lookup(r.peek()); sym != nil && sym.holder != nil {
				holder, r.at = sym.holder, at+1
			}
		}
		if r.is("*") && r.At(at+1) == "]" {
			r.at++
		}
		if r.is("]") {
			return
		}
		length = r.folded(r.integer(r.assignment(), at))
		if n, ok := ir.ConstInt(length); ok && (n < 0 || n > maxObjectBytes) {
			r.fail(at, "an array cannot have %d elements", n)
		} else if !ok && ir.HasEffects(length) {
			length = r.hoistedValue(length, at)
		}
	})
	return length, holder
}

func (r *reader) newVariable(d *declared, typeText string) *ir.Var {
	v := &ir.Var{
		Pos: r.pos(d.at), Name: ir.Identifier(d.name), Type: d.low, Space: d.space, Align: max(d.aligned, d.align), Attributes: d.ofVariable,
		Const: d.isConst, Volatile: d.volatile, Restrict: d.restrict, Reference: d.kind == referenceKind,
	}
	if typeText != "" && !r.bundled(d.at) {
		r.unit.TypeTexts[v] = typeText
	}
	return v
}
