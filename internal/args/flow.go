package args

import (
	"slices"

	"loopbook/internal/affine"
)

// A flow is what is known of a value.
type flow struct {
	values affine.Range // for a pointer, its offset in bytes
	from   []*part
	to     []*part
	fields []flow // of a struct
	// overwritten holds the offsets in an input array whose first contents are gone.
	overwritten *affine.Range
}

var anything = flow{values: affine.Unbounded}

func union(a, b []*part) []*part {
	for _, p := range b {
		if !slices.Contains(a, p) {
			a = append(slices.Clip(a), p)
		}
	}
	return a
}

func (f flow) join(g flow) flow {
	joined := flow{values: f.values.Hull(g.values), from: union(f.from, g.from), to: union(f.to, g.to)}
	if f.to == nil && g.to != nil { // a null pointer has no offset
		joined.values = g.values
	} else if g.to == nil && f.to != nil {
		joined.values = f.values
	}
	if f.overwritten != nil && g.overwritten != nil {
		joined.overwritten = new(f.overwritten.Intersect(*g.overwritten))
	}
	for i := range max(len(f.fields), len(g.fields)) {
		joined.fields = append(joined.fields, f.field(i).join(g.field(i)))
	}
	return joined
}

func (f flow) field(i int) flow {
	if i < len(f.fields) {
		return f.fields[i]
	}
	return f.blurred()
}

// blurred returns f as a value of another type.
func (f flow) blurred() flow {
	blur := flow{values: affine.Unbounded, from: f.from, to: f.to}
	for _, field := range f.fields {
		inner := field.blurred()
		blur.from, blur.to = union(blur.from, inner.from), union(blur.to, inner.to)
	}
	return blur
}
