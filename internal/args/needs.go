package args

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/affine"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// demand returns an error for the first input that may not be guessed and was not given. Bounds come
// before addresses, since the advice for those depends on them.
func (b *binder) demand() error {
	var missing []*part
	b.eachInput(func(p *part) {
		if !p.given && p.input && p.target == nil && b.mustBeGiven(p) {
			missing = append(missing, p)
		}
	})
	if len(missing) == 0 {
		return nil
	}
	var lone []*part
	for _, p := range missing {
		if p.isScalar() || p.isLength() {
			lone = append(lone, p)
		}
	}
	if len(lone) > 0 {
		missing = lone
	}
	return b.ask(missing)
}

func (b *binder) mustBeGiven(p *part) bool {
	byValue := p.holder == nil && !p.array && slices.ContainsFunc(b.entry.Params, func(v *ir.Var) bool { return b.survey.objects[v] == p.object })
	switch {
	case p.use == 0:
		return false
	case p.isLength():
		return true
	case b.options.Simulated && p.use&needsData != 0:
		return true
	case b.trial != nil:
		return p.use&needsData != 0 && (p.isScalar() && !p.t.Lane().IsFloat() || p.t.Kind == ir.PointerKind)
	}
	return byValue && (!b.options.AnyFloat || !p.t.Lane().IsFloat())
}

// isLength reports whether p counts a container's elements.
func (p *part) isLength() bool { return p.counted != nil }

func (p *part) decides() string {
	switch {
	case p.use&inBounds != 0:
		return "decides the bounds here"
	case p.use&inAddresses != 0:
		return "decides the address here"
	case p.use&inBranches != 0:
		return "decides this condition"
	}
	return "is used here"
}

// ask names the first of the missing parts, and shows how to give them all.
func (b *binder) ask(missing []*part) *diag.Error {
	first := missing[0]
	what := "has no value"
	switch {
	case first.isLength():
		what = "has no length"
	case first.t.Kind == ir.PointerKind:
		return b.unit.Errorf(first.usedAt, "%s links to more of its kind, and there is no guessing how", first.name).
			WithHint("Give the nodes as maps within maps, ending in loop.Null(), or build them in a function that takes their number.")
	case !first.isScalar():
		what = "has no data"
	}
	ranges := b.indexRanges(missing)
	var inGo, flags []string
	for _, p := range missing {
		value, flag := "64", "64"
		switch {
		case p.isLength():
			rows := p.counted.pointee()
			value, flag = "loop.Shape("+rows.exampleShape(", ")+")", "shape:"+rows.exampleShape("x")
		case p.isScalar() && p.array && p == p.root:
			value, flag = "[]int{1}", "[1]"
		case p.t.IsFloat() && p.isScalar():
			value, flag = "0.5", "0.5"
		case !p.isScalar():
			values, length := ranges[p], int64(0)
			if p.length < 0 && b.reached(p.object) < 0 {
				length = 1 << 16
			}
			value, flag = fmt.Sprintf("loop.Random(%d, %d, %d)", length, values.Low, values.High+1), fmt.Sprintf("random:%d:%d:%d", length, values.Low, values.High+1)
		}
		if entry := fmt.Sprintf("%q: %s", p.name, value); !slices.Contains(inGo, entry) {
			inGo, flags = append(inGo, entry), append(flags, "--arg "+p.name+"="+flag)
		}
	}
	hint := "Give it"
	if !first.isScalar() && !first.isLength() {
		hint = "Give the real data as a slice or with --arg " + first.name + "=@FILE, or random data"
	}
	return b.unit.Errorf(first.usedAt, "%s %s, and it %s", first.name, what, first.decides()).
		WithHint("%s, as in loop.Args{%s} or %s.", hint, strings.Join(inGo, ", "), strings.Join(flags, " "))
}

// exampleShape returns an extent for each level of the rows that o is one level of.
func (o *object) exampleShape(separator string) string {
	levels := 1
	for above := o; above.holder != nil && above.holder.name == o.root.name && above.holder.array && above.holder.length != 1; above = above.holder.object {
		levels++
	}
	for below := o.root; below.isContainer() || below.t.Kind == ir.PointerKind; levels++ {
		if below.isContainer() {
			below = below.field(dataField)
		}
		below = below.pointee().root
	}
	return strings.Join(slices.Repeat([]string{"64"}, levels), separator)
}

// indexRanges returns for each array among parts the widest range of data that keeps the program
// within its other arrays, as far as a survey can tell, and leaves the reaches as those ranges have them.
func (b *binder) indexRanges(parts []*part) map[*part]affine.Range {
	ranges := map[*part]affine.Range{}
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.isScalar() || p.isLength() })
	for _, p := range parts {
		ranges[p] = affine.Point(0)
	}
	if len(parts) == 0 {
		return ranges
	}
	fits := func() bool {
		b.eachInput(func(p *part) { p.reach = 0 })
		b.survey.assumed = ranges
		b.look()
		return !b.survey.strays
	}
	proven := fits()
	for _, p := range parts { // subscripts may count from one
		if proven {
			break
		}
		if ranges[p] = affine.Point(1); p.t.Lane().IsInteger() && fits() {
			proven = true
		} else {
			ranges[p] = affine.Point(0)
		}
	}
	for _, p := range parts {
		if !p.t.Lane().IsInteger() {
			continue
		}
		low, good, bad := ranges[p].Low, ranges[p].High, b.widest(p)+1
		for try := bad - 1; proven && good+1 < bad; try = good + (bad-good)/2 {
			if ranges[p] = (affine.Range{Low: low, High: try}); fits() {
				good = try
			} else {
				bad = try
			}
		}
		if !proven {
			good = min(bad-1, b.shortest()-1)
		}
		ranges[p] = affine.Range{Low: low, High: max(good, low)}
	}
	b.proven = fits() && !b.survey.incomplete
	return ranges
}

// widest returns the greatest number worth putting in an array of subscripts or counts.
func (b *binder) widest(p *part) int64 {
	const fairCount = 99
	widest := max(p.length, b.reached(p.object), 2) - 1
	b.eachInput(func(other *part) {
		if p.use&inAddresses != 0 && other.object != p.object {
			widest = max(widest, other.length-1)
		}
	})
	if p.use&inAddresses == 0 {
		widest = fairCount
	}
	if t := p.t.Lane(); t.Bits == 8 || widest > affine.TypeRange(t).High {
		return affine.TypeRange(t).High
	}
	return widest
}

// shortest returns the least known length among the arrays.
func (b *binder) shortest() int64 {
	shortest := int64(affine.Huge)
	b.eachInput(func(p *part) {
		if p.array && p.length > 1 {
			shortest = min(shortest, p.length)
		}
	})
	return shortest
}

// Notes returns a sentence on the inputs without data that decide which way the program goes. A
// simulation that had to follow the program's values shows them, and so does all advice from it.
func (values Values) Notes() (notes []string) {
	var zeros []string
	for _, v := range values {
		if v.object == nil || !v.object.input {
			continue
		}
		v.object.root.eachLeaf(func(p *part) {
			switch {
			case p.given || p.use&inBranches == 0 || p.t.Kind == ir.PointerKind:
			case v.Role == Parameter && !v.IsArray() && p.t.Lane().IsFloat():
				notes = append(notes, fmt.Sprintf("%s was given no value and decides a branch at line %d. It was taken as 1.5.", p.name, p.usedAt.Line))
			default:
				zeros = append(zeros, fmt.Sprintf("%s (line %d)", p.name, p.usedAt.Line))
			}
		})
		if reach := v.object.reach; v.Given && v.Role == Parameter && v.Param.Type.Kind == ir.PointerKind && v.object.root.use&needsData != 0 && v.Size() == 2*reach && v.raw {
			notes = append(notes, fmt.Sprintf("The program uses only half of the bytes given for %s. Was it saved as a type wider than %s?", v.Name(), v.Elem))
		}
	}
	if len(zeros) > 0 {
		notes = append(notes, "Data that decides branches was not given, and was taken as zeros: "+strings.Join(zeros, ", ")+
			". Real data may take other paths, and give other counts.")
	}
	return notes
}

// A Column is a number or a pointer that is the same in each element of a value, or moves by a step.
type Column struct {
	To          *Value // nil for a number or a null pointer
	First, Step int64
}

// Fixed returns what lies at offset in each element of v, if that is a given integer or a pointer which
// the program never changes.
func (v *Value) Fixed(offset int64, t *ir.Type) (Column, bool) {
	p := v.partAt(offset)
	if p == nil || v.Len() <= 0 || p.t.Kind != t.Kind || p.t.Size() != t.Size() {
		return Column{}, false
	}
	size, links := v.Elem.Size(), slices.DeleteFunc(slices.Clone(v.Links), func(l Link) bool { return l.Offset%v.Elem.Size() != offset })
	switch {
	case len(links) == 0:
		if !p.given || p.known.Low != p.known.High || p.t.Unsigned != t.Unsigned || !t.IsInteger() && t.Kind != ir.PointerKind || v.IsArray() && p == p.root && v.Len() > 1 {
			return Column{}, false
		}
		return Column{First: p.known.Low}, true
	case int64(len(links)) != v.Len():
		return Column{}, false
	}
	column := Column{To: links[0].To, First: links[0].At, Step: links[min(1, len(links)-1)].At - links[0].At}
	return column, !slices.ContainsFunc(links, func(l Link) bool { return l.At != column.First+l.Offset/size*column.Step })
}

// InRegister reports whether a load at offset is of a field of a lone struct that the program never
// changes, which a compiler keeps in a register as it does a parameter.
func (v *Value) InRegister(offset int64) bool {
	return v.Len() == 1 && v.Elem.Kind == ir.StructKind && v.partAt(offset) != nil
}

// partAt returns the number or pointer that starts at offset in an element, unless the program may
// change it or it lies in an array.
func (v *Value) partAt(offset int64) *part {
	if v.object == nil || !v.object.input {
		return nil
	}
	p := v.object.root
	for p.fields != nil && !p.many {
		i := len(p.fields) - 1
		for i > 0 && p.t.Fields[i].Offset > offset {
			i--
		}
		offset, p = offset-p.t.Fields[i].Offset, p.fields[i]
	}
	if offset != 0 || p.many || p.written || p.t.Kind == ir.StructKind {
		return nil
	}
	return p
}
