package args

// Structs and pointers are filled a column at a time: one field of all the elements of an array.

import (
	"fmt"
	"reflect"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// maxRecords is the most elements that are filled field by field.
const maxRecords = 1 << 24

// records fills v field by field.
func (b *binder) records(v *Value, rows []*Value, items []any) error {
	if v.Len() > maxRecords {
		return fmt.Errorf("%d structs or pointers are above the limit of %d", v.Len(), maxRecords)
	}
	if err := v.allocate(); err != nil {
		return err
	}
	var elements []any
	for i, row := range rows {
		if list, ok := listOf(items[i]); ok {
			elements = append(elements, flattened(list, len(row.Extents))...)
		} else {
			elements = append(elements, slices.Repeat([]any{inner(items[i])}, int(max(row.Len(), 0)))...)
		}
	}
	return b.column(v, v.object.root, v.Elem, multiples(len(elements), v.Elem.Size()), elements)
}

// inner returns what an argument for a whole array means for each of its elements.
func inner(arg any) any {
	switch arg := arg.(type) {
	case Zeros:
		return zeroed{}
	case Random:
		return Random{Low: arg.Low, High: arg.High}
	case Shape:
		if len(arg) < 2 {
			return nil
		}
		return arg[1:]
	}
	return arg
}

func multiples(count int, size int64) []int64 {
	offsets := make([]int64, count)
	for i := range offsets {
		offsets[i] = int64(i) * size
	}
	return offsets
}

func shifted(offsets []int64, by int64) []int64 {
	moved := slices.Clone(offsets)
	for i := range moved {
		moved[i] += by
	}
	return moved
}

// column fills the part p, of type t, that lies at each of the offsets in v.
func (b *binder) column(v *Value, p *part, t *ir.Type, offsets []int64, items []any) error {
	byField := p.holdsPointers() && !slices.ContainsFunc(items, isRaw) || slices.ContainsFunc(items, hasRecords)
	switch {
	case len(offsets) == 0:
		return nil
	case t.Kind == ir.PointerKind:
		_, err := b.point(v, p, offsets, items)
		return err
	case t.Kind == ir.ArrayKind && byField:
		return b.arrayField(v, p, t, offsets, items)
	case p.isContainer():
		return b.container(v, p, offsets, items)
	case p.field(elementsField) != nil:
		return b.column(v, p.field(elementsField), t.Fields[0].Type, offsets, items)
	case p.fields != nil && byField:
		return b.structure(v, p, offsets, items)
	}
	source, numbers := sourceFor(p.name, b.options.Seed), leaves(nil, t, 0, p)
	for i, offset := range offsets {
		data, arg := v.Data[offset:][:t.Size()], items[i]
		if !standsForData(arg) {
			if err := storeWhole(t, data, arg); err != nil && p != v.object.root {
				return fmt.Errorf("%s: %w", p.name, err)
			} else if err != nil {
				return err
			}
		}
		p.eachLeaf(func(p *part) { p.learn(arg) })
		_, random := arg.(Random)
		for k, l := range numbers {
			switch data := data[l.offset:]; {
			case !standsForData(arg):
				l.part.saw(l.t, data)
			case random || arg == nil && b.trial != nil:
				if err := b.draw(l, data, arg, source, int64(i*len(numbers)+k), int64(len(offsets)*len(numbers))); err != nil {
					return err
				}
			case arg == nil && b.options.AnyFloat && l.t.IsFloat() && v.Role == Parameter && !v.IsArray():
				storeFloat(l.t, data, 1.5)
			}
		}
	}
	return nil
}

func storeWhole(t *ir.Type, data []byte, arg any) error {
	if t.IsNumber() && !isNumber(arg) {
		return fmt.Errorf("want a number, not a %T", arg)
	} else if t.IsNumber() {
		return storeNumber(t, data, reflect.ValueOf(arg))
	}
	encoded, err := encode(t, nil, arg)
	if err == nil && len(encoded) != len(data) {
		err = fmt.Errorf("want one value of %d bytes, not %d bytes", len(data), len(encoded))
	}
	copy(data, encoded)
	return err
}

func (b *binder) structure(v *Value, p *part, offsets []int64, items []any) error {
	columns := make([][]any, len(p.fields))
	for _, item := range items {
		fields, err := fieldsOf(p, item)
		if err != nil {
			return err
		}
		for i, field := range fields {
			columns[i] = append(columns[i], field)
		}
	}
	for i, field := range p.t.Fields {
		if field.Type.Size() <= 0 {
			continue
		}
		if err := b.column(v, p.fields[i], field.Type, shifted(offsets, field.Offset), columns[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) arrayField(v *Value, p *part, t *ir.Type, offsets []int64, items []any) error {
	var places []int64
	var elements []any
	for i, offset := range offsets {
		list, ok := listOf(items[i])
		if !ok {
			list = slices.Repeat([]any{inner(items[i])}, int(t.Len))
		} else if int64(len(list)) != t.Len {
			return fmt.Errorf("%s has %d elements, not %d", p.name, t.Len, len(list))
		}
		places, elements = append(places, shifted(multiples(len(list), t.Elem.Size()), offset)...), append(elements, list...)
	}
	return b.column(v, p, t.Elem, places, elements)
}

func (b *binder) container(v *Value, p *part, offsets []int64, items []any) error {
	offsetOf := func(field *part) int64 { return p.t.Fields[slices.Index(p.fields, field)].Offset }
	data := p.field(dataField)
	lengths, err := b.point(v, data, shifted(offsets, offsetOf(data)), items)
	for _, count := range []*part{p.field(sizeField), p.field(capacityField)} {
		for i := 0; i < len(lengths) && count != nil; i++ {
			if scalar.Store(count.t, v.Data[offsets[i]+offsetOf(count):], uint64(max(lengths[i], 0))); hasLength(items[i]) {
				count.holds(affine.Point(lengths[i]))
			}
		}
	}
	return err
}

func hasLength(arg any) bool {
	switch arg := arg.(type) {
	case nil, zeroed, record:
		return false
	case Random:
		return arg.Len > 0
	}
	return true
}

// point makes the value that a column of pointers leads to, if any is given or reached, and returns
// the number of elements behind each.
func (b *binder) point(v *Value, p *part, offsets []int64, items []any) ([]int64, error) {
	var kept []int
	for i, item := range items {
		if _, null := item.(Null); null {
			p.learn(item)
		} else if _, blank := item.(zeroed); item != nil && (!blank || !p.chased()) || p.target != nil && p.target.reach > 0 {
			kept = append(kept, i)
		}
	}
	if _, random := items[0].(Random); len(kept) == 0 || random && p.chased() {
		return nil, nil
	}
	o := p.pointee()
	stand := &ir.Var{Pos: v.Param.Pos, Name: o.root.name, Type: ir.PointerTo(o.root.t, p.t.Space), Param: true}
	target := &Value{Param: stand, Role: Pointee, Elem: o.root.t, Extents: []int64{-1}, object: o}
	b.values = append(b.values, target)
	own := make([]any, len(kept))
	for k, i := range kept {
		own[k], target.Given = items[i], target.Given || items[i] != nil
	}
	ownLengths, err := b.rows(target, own)
	if err != nil && o.root.name != v.object.root.name {
		return nil, fmt.Errorf("%s: %w", o.root.name, err)
	} else if err != nil {
		return nil, err
	}
	lengths, at := make([]int64, len(items)), int64(0)
	for k, i := range kept {
		v.Links = append(v.Links, Link{Offset: offsets[i], To: target, At: at})
		lengths[i], at = ownLengths[k], at+ownLengths[k]*target.Elem.Size()
	}
	return lengths, nil
}
