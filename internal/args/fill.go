package args

// Values are filled a column at a time: one field of all the elements of an array of structs, or all
// the rows that an array of pointers leads to. The rows lie one after another in a single value.

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/memory"
)

// maxRecords is the most elements that are filled field by field.
const maxRecords = 1 << 24

func (v *Value) allocate() error {
	if v.Size() > MaxBytes {
		return fmt.Errorf("%d bytes are above the limit of %d", v.Size(), int64(MaxBytes))
	}
	if err := memory.Check(float64(v.Size())); err != nil {
		return err
	}
	v.Data = make([]byte, max(v.Size(), 0))
	return nil
}

// reached returns how many elements of o to make where nothing says, or -1.
func (b *binder) reached(o *object) int64 {
	if b.trial != nil && b.trial.lengths[o.root.name] > 0 && !o.root.holdsPointers() {
		return b.trial.lengths[o.root.name]
	}
	if !b.surveyed || o.reach >= affine.Huge/2 {
		return -1
	}
	return max(intmath.CeilDiv(o.reach, max(o.root.t.Size(), 1)), 1)
}

// rows fills the array v from an argument for each pointer that leads to it, and returns the number
// of elements behind each.
func (b *binder) rows(v *Value, items []any) ([]int64, error) {
	o := v.object
	if done, ok := b.encoded[o]; ok {
		v.Data, v.Extents, v.raw = done.Data, done.Extents, done.raw
		return []int64{v.Len()}, nil
	}
	byField := o.root.holdsPointers() && !isRaw(items[0]) || slices.ContainsFunc(items, hasRecords)
	exact := len(items) > 1 || byField || o.holder != nil && o.holder.inContainer
	rows, lengths := make([]*Value, len(items)), make([]int64, len(items))
	for i, item := range items {
		rows[i] = &Value{Param: v.Param, Elem: v.Elem, Extents: slices.Clone(v.Extents), object: o}
		if err := b.measure(rows[i], item, byField, exact); err != nil && len(items) > 1 {
			return nil, fmt.Errorf("row %d: %w", i, err)
		} else if err != nil {
			return nil, err
		}
		if lengths[i] = rows[i].Len(); len(items) > 1 {
			lengths[i] = max(lengths[i], 0)
		}
	}
	if v.Extents = rows[0].Extents; !b.surveyed {
		o.length = slices.Min(lengths)
		if rows[0].Len() < 0 {
			o.length = -1
		}
	}
	if total := sum(lengths); len(items) > 1 && slices.Min(lengths) == slices.Max(lengths) {
		v.Extents = []int64{int64(len(items)), lengths[0]}
	} else if len(items) > 1 {
		v.Extents = []int64{total}
	}
	if byField {
		return lengths, b.records(v, rows, items)
	}
	return lengths, b.numbers(v, rows, items)
}

func isRaw(arg any) bool {
	_, bytes := arg.([]byte)
	_, file := arg.(File)
	return bytes || file
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// measure gives a row its length, and converts plain data. Unless exact, a plain pointer without data
// stays as long as a run finds that it must be.
func (b *binder) measure(row *Value, arg any, byField, exact bool) (err error) {
	_, named := asRecord(arg)
	switch arg := arg.(type) {
	case Zeros:
		return row.setLen(int64(arg))
	case Shape:
		if len(arg) == 0 || !byField {
			return row.setLen(product(arg))
		}
		return row.setLen(arg[0])
	case Random:
		if exact = true; arg.Len != 0 {
			return row.setLen(arg.Len)
		}
	case Null:
		return errors.New("an array cannot be null here")
	}
	list, isList := []any(nil), false
	if byField {
		list, isList = listOf(arg)
	}
	switch {
	case isList:
		return row.setLen(int64(len(flattened(list, len(row.Extents)))))
	case byField && !named && !standsForData(arg):
		return row.setLen(1)
	case !byField && !standsForData(arg):
		return row.setData(arg)
	case row.Len() >= 0 || !exact && b.trial == nil:
		return nil
	}
	if n := b.reached(row.object); n >= 0 {
		each := max(product(row.Extents[1:]), 1)
		return row.setLen(intmath.CeilDiv(n, each) * each)
	}
	switch {
	case !b.surveyed && byField:
		return row.setLen(product(row.Extents[1:]))
	case b.surveyed && exact:
		return fmt.Errorf("how much of %s is used is not known before the program runs; give its data, or its size, as in "+
			"loop.Args{%[1]q: loop.Shape(%s)} or --arg %[1]s=shape:%[3]s", row.object.root.name, row.object.exampleShape(", "), row.object.exampleShape("x"))
	}
	return nil
}

// flattened returns the elements of a list that nests as deeply as its array.
func flattened(list []any, dimensions int) []any {
	if dimensions <= 1 {
		return list
	}
	var all []any
	for _, item := range list {
		inner, ok := listOf(item)
		if !ok {
			return list
		}
		all = append(all, flattened(inner, dimensions-1)...)
	}
	return all
}

func (v *Value) setData(arg any) (err error) {
	if isNumber(arg) {
		return fmt.Errorf("want an array, not the number %v; give a slice, or loop.Zeros(%[1]v) for that many zeros", arg)
	}
	if v.Data, err = encode(v.Elem, v.Extents[1:], arg); err != nil {
		return err
	}
	size, bytes := max(v.Elem.Size(), 1), int64(len(v.Data))
	_, file := arg.(File)
	switch {
	case bytes%size != 0:
		return fmt.Errorf("%d bytes are not a whole number of its %d-byte elements", bytes, size)
	case (file || isRaw(arg) && size > 1) && v.Len() >= 0 && bytes > v.Size():
		return fmt.Errorf("the data has %d bytes, which are %d elements of type %s, but its extents %v need %d; was it saved as a wider type?",
			bytes, bytes/size, v.Elem, v.Extents, v.Len())
	}
	return v.setLen(bytes / size)
}

// numbers fills v, whose elements hold no pointers.
func (b *binder) numbers(v *Value, rows []*Value, items []any) error {
	o := v.object
	drawn := func(arg any) bool {
		_, random := arg.(Random)
		_, shape := arg.(Shape)
		return random || (arg == nil || shape) && (b.trial != nil || b.options.Random)
	}
	if len(rows) == 1 && rows[0].Data != nil {
		v.Data, v.raw = rows[0].Data, isRaw(items[0])
		b.encoded[o] = *v
	} else if v.Len() >= 0 && slices.ContainsFunc(items, func(arg any) bool { return drawn(arg) || !standsForData(arg) }) {
		if err := v.allocate(); err != nil {
			return err
		}
	}
	elements, source, size := leaves(nil, v.Elem, 0, o.root), sourceFor(o.root.name, b.options.Seed), max(v.Elem.Size(), 1)
	start := int64(0)
	for i, row := range rows {
		var data []byte
		if v.Data != nil {
			data = v.Data[start:][:max(row.Size(), 0)]
		}
		copy(data, row.Data)
		o.root.eachLeaf(func(p *part) { p.learn(items[i]) })
		for at := int64(0); at < int64(len(data)) && (drawn(items[i]) || row.Data != nil && v.Elem.Lane().Kind != ir.FloatKind); at += size {
			for _, l := range elements {
				if !drawn(items[i]) {
					l.part.saw(l.t, data[at+l.offset:])
				} else if err := b.draw(l, data[at+l.offset:], items[i], source, (start+at)/size, v.Len()); err != nil {
					return err
				}
			}
		}
		start += int64(len(data))
	}
	return nil
}

// learn notes what an argument says of a leaf, apart from its numbers.
func (p *part) learn(arg any) {
	switch arg := arg.(type) {
	case nil, Shape:
	case Random:
		p.holds(arg.values())
	case Zeros, zeroed, Null:
		p.holds(affine.Point(0))
	default:
		if !p.t.Lane().IsInteger() {
			p.holds(affine.Unbounded)
		}
	}
}

func (p *part) saw(t *ir.Type, data []byte) {
	if t.IsInteger() {
		p.holds(affine.Point(min(max(loadInt(t, data), -affine.Huge), affine.Huge)))
	}
}

func (p *part) holds(values affine.Range) {
	if p.given {
		values = values.Hull(p.known)
	}
	p.given, p.known = true, values
}

// draw makes up the number at an index among count.
func (b *binder) draw(l leaf, data []byte, arg any, source *rand.Rand, index, count int64) error {
	random, explicit := arg.(Random)
	if !explicit && b.trial != nil {
		b.trial.draw(l, data, source, index, count)
		return nil
	}
	if err := random.check(); err != nil {
		return err
	}
	return random.store(l.t, data, source.Float64())
}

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
			if storeInt(count.t, v.Data[offsets[i]+offsetOf(count):], max(lengths[i], 0)); hasLength(items[i]) {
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
		} else if _, blank := item.(zeroed); item != nil && !(blank && p.chased()) || p.target != nil && p.target.reach > 0 {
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
