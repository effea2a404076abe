package ir

import (
	"cmp"
	"fmt"
	"strings"

	"loopbook/internal/lists"
)

// variable declares v and returns its declarator.
func (p *Printer) variable(v *Var) string {
	name, t := p.declare(v), v.Type
	restrict, attributes := "", ""
	if v.Restrict {
		restrict = p.restrict
	}
	if p.variableAttributes && len(v.Attributes) > 0 {
		attributes = "__attribute__((" + strings.Join(v.Attributes, ", ") + "))"
	}
	var text string
	switch qualifiers := p.qualifiersOf(v.Space, v.Const && !p.assigned, v.Volatile); {
	case v.Channel:
		p.needed["channel"] = true
		text = "channel " + p.Declarator(t, name)
	case v.Param && t.Kind == ArrayKind && !p.arrayParameters && t.Len < 0:
		text = p.qualified(pointerInto(NewRef(v), t.Elem), name, restrict)
	case t.Kind == PointerKind:
		text = p.qualified(t, name, qualifiers+restrict)
	case t.Kind == ArrayKind && p.restrictArrays:
		text = strings.Replace(p.qualified(t, name, qualifiers), name+"[", name+"["+restrict, 1)
	default:
		text = p.qualified(t, name, qualifiers)
	}
	if v.Align > 1 {
		text += alignment(v.Align)
	}
	if v.Param {
		return strings.TrimSpace(attributes + " " + text)
	}
	return strings.TrimSpace(text + " " + attributes)
}

func (p *Printer) declaration(d *Decl, fileScope bool) string {
	text := p.storage(d.Var, fileScope) + p.variable(d.Var)
	if d.Init != nil {
		text += " = " + p.initializer(d.Init)
	}
	return text
}

func (p *Printer) storage(v *Var, fileScope bool) string {
	class := p.inside[v.Space]
	switch {
	case v.Space == Local && v.Type.Kind == ArrayKind && v.Type.Len < 0:
		return p.dynamicShared
	case isLibraryVariable(v):
		return "extern "
	case fileScope:
		class = p.outside[v.Space]
	}
	if v.ThreadLocal {
		class += p.threadLocal
	}
	return class
}

func (p *Printer) initializer(e Expr) string {
	compose, ok := e.(*Compose)
	if !ok || compose.T.Kind == VectorKind {
		return p.converted(e, assignLevel)
	}
	var parts []string
	for i, part := range compose.Parts {
		if p.strict && part != nil {
			part = Explicit(part)
		}
		switch {
		case compose.T.Union && part != nil:
			parts = append(parts, "."+p.fieldName(compose.T, i)+" = "+p.initializer(part))
		case compose.T.Union:
		case part != nil:
			parts = append(parts, p.initializer(part))
		case isAggregate(PartType(compose.T, i)):
			parts = append(parts, p.initializer(&Compose{Typed: Typed{T: PartType(compose.T, i)}}))
		default:
			parts = append(parts, "0")
		}
	}
	if compose.T.Kind == StructKind && len(compose.T.Fields) == 0 {
		return "{}"
	}
	return "{" + cmp.Or(strings.Join(parts, ", "), "0") + "}"
}

func isAggregate(t *Type) bool { return t.Kind == ArrayKind || t.Kind == StructKind }

// PartType returns the type of part i of an array, struct or vector.
func PartType(t *Type, i int) *Type {
	if t.Kind == StructKind {
		return t.Fields[i].Type
	}
	return t.Elem
}

func (p *Printer) signature(f *Func) string {
	prefix := p.function
	switch {
	case f.Kernel:
		prefix = p.kernel
	case f.Static:
		prefix = p.staticFunction
	}
	for _, attribute := range f.Attributes {
		prefix += p.attribute(attribute)
	}
	params := lists.Map(f.Params, p.variable)
	head, tail, _ := strings.Cut(prefix+p.Declarator(f.Result, p.funcName(f)+"(\x00)"), "\x00")
	return filled(head, params) + tail
}

// filled returns head and then params, on as many lines as they need.
func filled(head string, params []string) string {
	const width = 100
	text, column := head, len(head)
	for i, param := range params {
		switch {
		case i == 0:
		case column+len(param) > width:
			text, column = text+",\n    ", 4
		default:
			text += ", "
		}
		text, column = text+param, column+len(param)+len(", ")
	}
	if len(params) == 0 {
		return text + "void"
	}
	return text
}

func (p *Printer) attribute(a Attribute) string {
	if len(a.Args) == 0 {
		return "__attribute__((" + a.Name + ")) "
	}
	if a.Name == "reqd_work_group_size" && p.attributes["launch_bounds"] != "" && len(a.Args) == 3 {
		a = Attribute{"launch_bounds", []int64{a.Args[0] * a.Args[1] * a.Args[2]}}
	}
	format, respelled := p.attributes[a.Name]
	if !respelled {
		format = "__attribute__((" + a.Name + "(%s))) "
	}
	return strings.Replace(format, "%s", strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Args), "[]"), " ", ", "), 1)
}

func (p *Printer) definition(f *Func) {
	p.openScope()
	for call := range All[*Call](f.Body) {
		// no variable may hide a function that is called
		p.occupy(p.callee(call))
	}
	p.line(f.Pos, p.signature(f)+" {")
	p.body(f.Body)
	p.line(Pos{}, "}")
	p.closeScope()
}
