package cfront

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

// An argument is that of a template.
type argument struct {
	kind     argumentKind
	t        qtype // the type, or that of the value
	value    ir.Expr
	function *function // that the value points to
	callee   *callee   // overloads, of which the parameter's type has yet to choose one
	template *template
	pack     []argument
	holder   *placeholder // it is a value or a template that is being deduced
}

type argumentKind uint8

const (
	typeArgument argumentKind = iota
	valueArgument
	templateArgument
	packArgument
	anyArgument // depends on what is being deduced, and tells nothing about it
	missingArgument
)

func (a argument) symbol() *symbol {
	switch {
	case a.holder != nil:
		return &symbol{holder: a.holder}
	case a.kind == typeArgument:
		return &symbol{typedef: a.t}
	case a.kind == valueArgument:
		return &symbol{constant: a.value, t: a.t}
	case a.kind == templateArgument:
		return &symbol{template: a.template}
	case a.kind == packArgument:
		pack := &symbol{isPack: true}
		for _, element := range a.pack {
			pack.pack = append(pack.pack, element.symbol())
		}
		return pack
	default:
		return &symbol{typedef: opaque(dependentKind, "anything")}
	}
}

func (s *symbol) constantValue() value { return rvalue(s.constant, s.t) }

func (a argument) isDependent() bool {
	return a.kind == anyArgument || a.holder != nil || a.kind == typeArgument && isDependent(a.t) || slices.ContainsFunc(a.pack, argument.isDependent)
}

func isDependent(t qtype) bool { return mentions(t, func(*placeholder) bool { return true }) }

// mentions reports whether t depends on a placeholder that matches. What tells nothing is a nil one.
func mentions(t qtype, match func(*placeholder) bool) bool {
	if t.ctype == nil {
		return false
	}
	if (t.holder != nil || t.kind == dependentKind && t.template == nil) && match(t.holder) {
		return true
	}
	return mentions(t.elem, match) || slices.ContainsFunc(t.params, func(p qtype) bool { return mentions(p, match) }) ||
		slices.ContainsFunc(t.args, func(a argument) bool { return a.mentions(match) })
}

func (a argument) mentions(match func(*placeholder) bool) bool {
	return (a.holder != nil || a.kind == anyArgument) && match(a.holder) || a.kind == typeArgument && mentions(a.t, match)
}

func flattened(args []argument) []argument {
	flat := make([]argument, 0, len(args))
	for _, arg := range args {
		if arg.kind == packArgument {
			flat = append(flat, arg.pack...)
		} else {
			flat = append(flat, arg)
		}
	}
	return flat
}

func sameArgument(a, b argument) bool {
	switch {
	case a.kind != b.kind || a.holder != b.holder:
		return false
	case a.holder != nil:
		return true
	case a.kind == typeArgument:
		return same(a.t, b.t)
	case a.kind == valueArgument:
		x, isInteger := ir.ConstInt(a.value)
		y, _ := ir.ConstInt(b.value)
		return isInteger && x == y || ir.Equal(a.value, b.value)
	default:
		return a.template == b.template && slices.EqualFunc(a.pack, b.pack, sameArgument)
	}
}

func (a argument) String() string { return a.spelling(false) }

var integerSuffixes = map[string]string{"int": "", "unsigned int": "u", "long": "l", "unsigned long": "ul", "long long": "ll", "unsigned long long": "ull"}

func (a argument) spelling(unique bool) string {
	n, isInteger := ir.ConstInt(a.value)
	switch {
	case a.holder != nil || a.kind > templateArgument:
		return "?"
	case a.kind == typeArgument:
		return a.t.spelling(unique)
	case a.kind == templateArgument && unique:
		return fmt.Sprintf("%p", a.template)
	case a.kind == templateArgument:
		return a.template.scope.prefix + a.template.name
	case a.callee != nil:
		return a.callee.text
	case a.function != nil && !unique:
		_, params, _ := strings.Cut(a.function.t.String(), " (")
		return "&(" + a.function.Name + "(" + params + ")"
	case !isInteger:
		return ir.Text(a.value)
	case a.t.kind == boolKind:
		return strconv.FormatBool(n != 0)
	}
	digits := strconv.FormatInt(n, 10)
	if a.t.low.Unsigned {
		digits = strconv.FormatUint(uint64(n), 10)
	}
	if suffix, ok := integerSuffixes[a.t.name]; ok {
		return digits + suffix
	}
	return "(" + a.t.spelling(unique) + ")" + digits
}

// The arguments after a name are read once, however often the name is looked at. Otherwise each level of
// nesting would double the work.
type argumentsKey struct {
	at    int
	scope *scope
}

type parsedArguments struct {
	args []argument
	end  int
}

func (r *reader) templateArguments() []argument {
	key := argumentsKey{r.at, r.scope}
	parsed, ok := r.arguments[key]
	if !ok {
		r.descend()
		defer r.ascend()
		inAngles := r.inAngles
		r.expect("<")
		r.inAngles = true
		for more := !r.is(">"); more; more = r.accept(",") {
			r.eachElement(func() { parsed.args = append(parsed.args, r.templateArgument()) })
		}
		r.expect(">")
		r.inAngles, parsed.end = inAngles, r.at
		r.arguments[key] = parsed
	}
	r.at = parsed.end
	return parsed.args
}

func (r *reader) templateArgument() (arg argument) {
	if !r.deducing {
		return r.definiteArgument()
	}
	if r.attempt(func() { arg = r.definiteArgument() }) != nil {
		arg = argument{kind: anyArgument}
		if r.at = r.elementEnd(r.at); r.At(r.at-1) == "..." {
			r.at--
		}
	}
	return arg
}

func (r *reader) definiteArgument() argument {
	if r.isTypeName(r.at) {
		t := r.typeName()
		t.restrict, t.align = false, 0
		return argument{kind: typeArgument, t: t}
	}
	if r.startsName(r.at) {
		n, end := r.peekName(r.at)
		if after := r.At(end); n.symbol != nil && (after == "," || after == ">" || after == "...") {
			switch {
			case n.holder != nil:
				r.at = end
				return argument{kind: n.holder.owner.params[n.holder.index].kind, holder: n.holder}
			case n.template != nil:
				r.at = end
				return argument{kind: templateArgument, template: n.template}
			}
		}
	}
	arg := argument{kind: valueArgument}
	arg.value = r.constantOf(func() ir.Expr {
		at := r.at
		v := r.conditionalExpression()
		if arg.callee = v.callee; v.callee != nil {
			return ir.NewInt(0)
		}
		v = r.asScalar(v, at)
		arg.t = v.t.decayed()
		return ir.Coerce(r.load(v, at), arg.t.low)
	})
	if n, ok := ir.ConstInt(arg.value); ok && arg.callee == nil && arg.t.isFunctionPointer() {
		arg.function = r.pointee(n)
	}
	return arg
}
