package args

import (
	"strings"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
)

// An object is a variable, or all that one pointer, or one column of pointers, leads to. The rows of
// a double ** are one object.
type object struct {
	root *part
	// holder is the pointer in memory that leads to it, if any.
	holder *part
	// input says that the caller sets it, and array that it may have several elements.
	input, array bool
	// length is the elements behind each pointer that a declaration or an argument gives, or -1.
	length int64
	// reach is the end of the furthest access in bytes, and affine.Huge if that is not known.
	reach int64
}

// A part is an object's element or one of its fields, with all subscripts left out.
type part struct {
	*object
	name   string // as users write it: g.cells
	t      *ir.Type
	fields []*part
	target *object // of a pointer
	many   bool    // it lies in a field that is an array

	// inContainer marks the pointer of a container, and counted is that pointer for its counts.
	inContainer bool
	counted     *part

	// given says that the arguments have data for it, and known holds its integers.
	given bool
	known affine.Range

	use     use
	usedAt  ir.Pos // where it first decides something
	written bool
}

// A use is a set of things that the first contents of a part decide.
type use uint8

const (
	inResults use = 1 << iota
	inBranches
	inAddresses
	inBounds

	needsData = inAddresses | inBounds
)

func newObject(name string, t *ir.Type, input bool) *object {
	o := &object{input: input, array: t.Kind == ir.ArrayKind, length: -1}
	for t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	o.root = o.newPart(name, t, false)
	return o
}

func (o *object) newPart(name string, t *ir.Type, many bool) *part {
	for ; t.Kind == ir.ArrayKind; t = t.Elem {
		many = true
	}
	p := &part{object: o, name: name, t: t, many: many, known: affine.Unbounded}
	if t.Kind != ir.StructKind || t.Union {
		return p
	}
	for _, field := range t.Fields {
		inner := name
		if !isHidden(field.Name) {
			inner += "." + field.Name
		}
		p.fields = append(p.fields, o.newPart(inner, field.Type, many))
	}
	if p.isContainer() {
		p.field(dataField).inContainer, p.field(sizeField).counted = true, p.field(dataField)
		if capacity := p.field(capacityField); capacity != nil {
			capacity.counted = p.field(dataField)
		}
	}
	return p
}

// isHidden reports whether a field is anonymous or belongs to the inside of a library's container.
func isHidden(field string) bool { return field == "" || strings.HasPrefix(field, "__") }

// The fields of std::vector and std::span, and that of std::array.
const (
	dataField, sizeField, capacityField = "__data", "__size", "__capacity"
	elementsField                       = "__elements"
)

// field returns the field called name, or nil.
func (p *part) field(name string) *part {
	for i, field := range p.fields {
		if p.t.Fields[i].Name == name {
			return field
		}
	}
	return nil
}

func (p *part) isContainer() bool { return p.field(dataField) != nil && p.field(sizeField) != nil }

// eachLeaf visits the parts under p that have no fields.
func (p *part) eachLeaf(visit func(*part)) {
	if p.fields == nil {
		visit(p)
	}
	for _, field := range p.fields {
		field.eachLeaf(visit)
	}
}

// eachInput visits the leaves of p, and those of the objects that they are known to point to.
func (p *part) eachInput(visit func(*part)) {
	p.eachLeaf(func(leaf *part) {
		if visit(leaf); leaf.target != nil {
			leaf.target.root.eachInput(visit)
		}
	})
}

func (p *part) holdsPointers() (found bool) {
	p.eachLeaf(func(leaf *part) { found = found || leaf.t.Kind == ir.PointerKind })
	return found
}

// pointee returns the object that the pointer p leads to.
func (p *part) pointee() *object {
	if p.target == nil {
		elem := p.t.Elem
		if elem.Kind == ir.VoidKind {
			elem = ir.Uint8
		}
		p.target = newObject(p.name, ir.ArrayOf(elem, ir.NewInt(1)), true)
		p.target.holder = p
	}
	return p.target
}

// chased reports whether p leads to a struct of a type that was passed on the way to it, as in a
// linked list, which has no end that could be guessed.
func (p *part) chased() bool {
	for o := p.object; p.t.Elem.Kind == ir.StructKind; o = o.holder.object {
		if o.root.t == p.t.Elem {
			return true
		}
		if o.holder == nil {
			break
		}
	}
	return false
}

// isScalar reports whether there is only one of p among the arguments.
func (p *part) isScalar() bool {
	if lone := p.length == 1 || p.length < 0 && p.reach <= p.root.t.Size(); p.many || p.array && !lone {
		return false
	}
	return p.holder == nil || p.holder.isScalar()
}

// A leaf is one number or pointer within an element.
type leaf struct {
	offset int64
	t      *ir.Type
	part   *part // nil where only the type is known
}

// leaves appends those of a t at offset, whose part p may be nil. A union counts as its first member.
func leaves(list []leaf, t *ir.Type, offset int64, p *part) []leaf {
	switch t.Kind {
	case ir.ArrayKind, ir.VectorKind:
		for i := range t.Len {
			list = leaves(list, t.Elem, offset+i*t.Elem.Size(), p)
		}
	case ir.StructKind:
		for i, field := range t.Fields {
			inner := p
			if p != nil && p.fields != nil {
				inner = p.fields[i]
			}
			if (i == 0 || !t.Union) && (p != nil || field.Name != capacityField) { // a capacity is laid out, but is no result
				list = leaves(list, field.Type, offset+field.Offset, inner)
			}
		}
	default:
		list = append(list, leaf{offset, t, p})
	}
	return list
}
