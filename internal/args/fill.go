package args

// An array is filled from an argument for each pointer that leads to it. Its rows lie one after another
// in a single value.

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/memory"
	"loopbook/internal/scalar"
)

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
	if !b.surveyed || o.reach >= affine.Huge/2 || b.trial != nil && o.reach > MaxBytes { // a run may find that it is less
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
		p.holds(affine.Point(min(max(int64(scalar.Load(t, data)), -affine.Huge), affine.Huge)))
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
