package ir

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

func (t *Type) String() string { return newPrinter(dialectOfMessages, nil).Declarator(t, "") }

// Declarator returns the declaration of name with type t, or the type alone if name is empty.
func (p *Printer) Declarator(t *Type, name string) string { return p.qualified(t, name, "") }

// qualified is Declarator with qualifiers, each followed by a space, on the object or its elements.
func (p *Printer) qualified(t *Type, name, qualifiers string) string {
	switch t.Kind {
	case ArrayKind:
		extent := ""
		if t.Len >= 0 {
			extent = strconv.FormatInt(t.Len, 10)
		} else if t.Extent != nil {
			extent = p.Expr(t.Extent)
		}
		return p.qualified(t.Elem, name+"["+extent+"]", qualifiers)
	case PointerKind:
		name = "*" + qualifiers + name
		if t.Elem.Kind == ArrayKind {
			name = "(" + name + ")"
		}
		return p.qualified(t.Elem, name, p.qualifiersOf(t.Space, t.ReadOnly, t.Volatile))
	default:
		return strings.TrimSpace(qualifiers + p.typeName(t) + " " + name)
	}
}

func (p *Printer) qualifiersOf(space Space, readOnly, volatile bool) string {
	text := p.qualifiers[space]
	if readOnly {
		text += "const "
	}
	if volatile {
		text += "volatile "
	}
	return text
}

// ScalarNamed returns the scalar type that OpenCL calls name, or nil.
func ScalarNamed(name string) *Type {
	for t, known := range laneNames {
		if known == name {
			return t
		}
	}
	return nil
}

// typeDefinitions are those that the text printed so far needs.
type typeDefinitions struct {
	types   strings.Builder
	tags    map[*Type]string
	given   map[string]bool // the tags, and the names of vector types
	named   []*Type         // the structs that may still lack a definition
	defined map[*Type]bool
}

func (p *Printer) typeName(t *Type) string {
	if lane := t.Lane(); lane.IsFloat() && lane.Bits == 16 {
		p.needed[laneNames[lane]] = true
	}
	switch t.Kind {
	case VectorKind:
		return p.vectorName(t)
	case StructKind:
		return p.structName(t)
	case OpaqueKind:
		p.needed[opaqueFeature+t.Name] = true
		return t.Name
	default:
		return p.scalars[t]
	}
}

// hasVector reports whether t is one of the language's own types.
func (p *Printer) hasVector(t *Type) bool {
	isClass := p.narrowSpellings != nil && t.Elem.IsFloat() && t.Elem.Bits == 16
	return t.Lanes() <= p.widest && (!isClass || t.Len == 2)
}

func (p *Printer) vectorName(t *Type) string {
	if pair, ok := p.pairs[t.Elem]; ok && t.Len == 2 {
		return pair[0]
	}
	name := laneNames[t.Elem] + strconv.Itoa(t.Lanes())
	if !p.hasVector(t) && !p.given[name] {
		p.given[name] = true
		fmt.Fprintf(&p.types, "typedef %s %s __attribute__((vector_size(%d)));\n\n", p.scalars[t.Elem], name, t.Size())
	}
	return name
}

// structName returns "struct tag".
func (p *Printer) structName(t *Type) string {
	if p.tags[t] == "" {
		tag := unusedName(p.identifier(cmp.Or(t.Name, "unnamed")), func(tag string) bool { return p.given[tag] || p.wholeFile && p.reserves(tag) })
		p.tags[t], p.given[tag], p.named = tag, true, append(p.named, t)
	}
	if t.Union {
		return "union " + p.tags[t]
	}
	return "struct " + p.tags[t]
}

// defineStructs defines the structs that have been named, and those that these name.
func (p *Printer) defineStructs() {
	for len(p.named) > 0 {
		t := p.named[0]
		p.named = p.named[1:]
		p.defineStruct(t)
	}
}

// defineStruct defines t after the structs that it holds.
func (p *Printer) defineStruct(t *Type) {
	for t.Kind == ArrayKind {
		t = t.Elem
	}
	if t.Kind != StructKind || p.defined[t] {
		return
	}
	p.defined[t] = true
	definition, natural := p.structName(t)+" {\n", int64(1)
	for i, field := range t.Fields {
		if p.defineStruct(field.Type); field.Type.Kind == PointerKind && field.Type.Elem.Kind == ArrayKind {
			p.defineStruct(field.Type.Elem)
		}
		definition += "  " + p.qualified(field.Type, p.fieldName(t, i), p.qualifiersOf(Private, false, field.Volatile))
		if field.Align > 0 && field.Align < field.Type.Align() || field.Align == 1 {
			definition += " __attribute__((packed))"
		}
		definition += alignment(field.Align) + ";\n"
		natural = max(natural, cmp.Or(field.Align, field.Type.Align()))
	}
	definition += "}"
	if t.Align() > natural {
		definition += alignment(t.Align())
	}
	p.types.WriteString(definition + ";\n\n")
}

func alignment(bytes int64) string {
	if bytes <= 1 {
		return ""
	}
	return fmt.Sprintf(" __attribute__((aligned(%d)))", bytes)
}
