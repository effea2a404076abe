package hot

import (
	"reflect"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rtype"
)

// useMap emits a step that uses the map in a slot. It takes its turn with other goroutines, if there may be any.
func (c *compiler) useMap(m slot, use step) {
	machine, shared, site := c.machine, c.machine.MapsShared(), c.site(false)
	c.emit(func(f *frame) {
		if f.at = site; *shared {
			machine.WithMap(*at[unsafe.Pointer](f, m), func() { use(f) })
		} else {
			use(f)
		}
	})
}

func (c *compiler) lookup(lookup *ssa.Lookup) {
	t, m, key, results := c.Storage(lookup.X.Type()), c.slot(lookup.X), c.slot(lookup.Index), c.outputs(lookup)
	raw, put, to, zero, ok := rtype.RawOf(t), copier(t.Elem()), results[0].slot, c.addFixed(t.Elem()), c.add(intType)
	if lookup.CommaOk {
		ok = results[1].slot
	}
	c.useMap(m, func(f *frame) {
		element, found := raw.Find(*at[unsafe.Pointer](f, m), f.address(key))
		if *at[bool](f, ok) = found; !found {
			element = f.address(zero)
		}
		put(f.address(to), element)
	})
}

func (c *compiler) update(update *ssa.MapUpdate) {
	t, m, key, value := c.Storage(update.Map.Type()), c.slot(update.Map), c.slot(update.Key), c.slot(update.Value)
	raw, put := rtype.RawOf(t), copier(t.Elem())
	c.useMap(m, func(f *frame) { put(raw.Insert(*at[unsafe.Pointer](f, m), f.address(key)), f.address(value)) })
}

// A stringRange is the state of a loop over a string. It has the string too, whose own slot may change meanwhile.
type stringRange struct {
	text   string
	offset int
}

func (c *compiler) startRange(loop *ssa.Range) {
	over := c.variable(loop.X)
	if over.kind == reflect.String {
		state := c.add(reflect.TypeFor[stringRange]())
		c.slots[loop] = state
		c.emit(func(f *frame) { *at[stringRange](f, state) = stringRange{text: *at[string](f, over.slot)} })
		return
	}
	state := c.add(reflect.TypeFor[reflect.MapIter]())
	c.slots[loop] = state
	c.emit(func(f *frame) { at[reflect.MapIter](f, state).Reset(over.get(f)) })
}

func (c *compiler) advance(next *ssa.Next) {
	over, state, ok := c.variable(next.Iter.(*ssa.Range).X), c.slot(next.Iter), c.part(next, 0).slot
	// The tuple has no types for the parts that the loop leaves out.
	output := func(index int, t reflect.Type) variable {
		c.parts[part{next, index}] = c.add(t)
		return newVariable(c.parts[part{next, index}], t)
	}
	if next.IsString {
		index, character := output(1, intType).slot, output(2, reflect.TypeFor[rune]()).slot
		c.emit(func(f *frame) {
			s := at[stringRange](f, state)
			r, size := utf8.DecodeRuneInString(s.text[s.offset:])
			*at[bool](f, ok), *at[int](f, index), *at[rune](f, character) = size > 0, s.offset, r
			s.offset += size
		})
		return
	}
	key, value := output(1, over.typ.Key()), output(2, over.typ.Elem())
	c.useMap(over.slot, func(f *frame) {
		entries := at[reflect.MapIter](f, state)
		if *at[bool](f, ok) = entries.Next(); *at[bool](f, ok) {
			key.in(f).SetIterKey(entries)
			value.in(f).SetIterValue(entries)
		}
	})
}
