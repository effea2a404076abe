package loop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/lib/display"
)

// A Difference compares one array as two programs left it, on the input where they differ most.
type Difference struct {
	Array     string
	Numbers   int
	Different int
	// RelativeError is the largest difference over the largest magnitude in the reference's array.
	// It is infinite where integers differ, and where only one of two numbers is finite.
	RelativeError float64
	// First is the flat index of the first number that differs, or -1.
	First int
	// changed counts the numbers that either program changed, over all inputs, and finite those of
	// them that are neither NaN nor infinite.
	changed, finite int
	// unseen marks what lies behind a pointer that could not be followed.
	unseen bool
}

// A tally sums up how one program differs from the reference, input by input.
type tally struct {
	arrays []Difference
	// unlike says why the two cannot be compared.
	unlike error
}

func (t *tally) add(reference, other outcome) {
	found, err := differences(reference, other)
	if t.unlike = cmp.Or(t.unlike, err); t.unlike != nil {
		t.arrays = nil
		return
	}
	for _, d := range found {
		i := slices.IndexFunc(t.arrays, func(old Difference) bool { return old.Array == d.Array })
		if i < 0 {
			t.arrays = append(t.arrays, d)
			continue
		}
		old := t.arrays[i]
		if old.Different > 0 && old.RelativeError >= d.RelativeError || d.Different == 0 {
			d, old = old, d
		}
		d.changed, d.finite = d.changed+old.changed, d.finite+old.finite
		t.arrays[i] = d
	}
}

// isOutput reports whether a caller can see what a program does to v.
func isOutput(v *args.Value) bool {
	isLocal := v.Param.Space == ir.Local || v.Param.Type.Space == ir.Local
	return (v.IsArray() || v.Role == args.Global) && !isLocal && (!v.Initialised || v.Written())
}

func differences(reference, other outcome) ([]Difference, error) {
	var list []Difference
	for i, want := range reference.after {
		if !isOutput(want) {
			continue
		}
		got, start := other.after.Named(want.Name()), reference.before[i]
		switch {
		case want.OnlyPoints() && got == nil: // the other takes the same numbers as a plain array
			continue
		case got == nil && want.Role != args.Parameter:
			got = start
		case got == nil || !alike(want, got):
			return nil, fmt.Errorf("it has no array %s of the same type and size", want.Name())
		}
		if d := difference(want.Name(), start, want, got); d.Different > 0 || !want.OnlyPoints() {
			list = append(list, d)
		}
	}
	for i, got := range other.after { // what only the other has, it must leave alone, unless it is passed as room to work in
		if isOutput(got) && got.Role != args.Parameter && reference.after.Named(got.Name()) == nil && changed(other.before[i], got) {
			list = append(list, difference(got.Name(), other.before[i], other.before[i], got))
		}
	}
	if reference.result != nil && reference.result.Elem.Kind != ir.PointerKind {
		if other.result == nil || other.result.Size() != reference.result.Size() {
			return nil, errors.New("it does not return the same type")
		}
		list = append(list, difference("return", nil, reference.result, other.result))
	}
	list = append(list, reachedDifferences(reference, other)...)
	if reference.printed != "" || other.printed != "" {
		list = append(list, textDifference(reference.printed, other.printed))
	}
	if len(list) == 0 {
		return nil, errors.New("there is no array, global or result to compare")
	}
	return list, nil
}

// reachedDifferences compares what the two programs allocated and left for their caller.
func reachedDifferences(reference, other outcome) (list []Difference) {
	if !reference.followed {
		for _, v := range reference.after {
			if slices.ContainsFunc(v.Links, func(link args.Link) bool { return link.To == nil }) {
				list = append(list, Difference{Array: v.Name() + " (allocated)", First: -1, unseen: true})
			}
		}
		if reference.result != nil && args.HoldsPointers(reference.result.Elem) {
			list = append(list, Difference{Array: "return (allocated)", First: -1, unseen: true})
		}
		return list
	}
	for i := range max(len(reference.reached), len(other.reached)) {
		want, got := reference.reached[min(i, len(reference.reached)):], other.reached[min(i, len(other.reached)):]
		if len(want) > 0 && len(got) > 0 && alike(want[0], got[0]) {
			list = append(list, difference(want[0].Name(), nil, want[0], got[0]))
			continue
		}
		lone := slices.Concat(want, got)[0]
		list = append(list, Difference{Array: lone.Name(), Numbers: int(lone.Len()), Different: max(int(lone.Len()), 1), RelativeError: math.Inf(1)})
	}
	return list
}

// alike reports whether two values hold the same numbers, perhaps grouped in vectors of other lengths.
func alike(a, b *args.Value) bool {
	x, y := a.Elem.Lane(), b.Elem.Lane()
	return a.Size() == b.Size() && x.Size() == y.Size() && x.IsFloat() == y.IsFloat()
}

func changed(before, after *args.Value) bool {
	return before.Initialised || !bytes.Equal(before.Bytes(), after.Bytes())
}

// difference compares two values that began as start, or else were both made.
func difference(name string, start, reference, other *args.Value) Difference {
	d := Difference{Array: name, First: -1}
	want, got, largest := reference.Bytes(), other.Bytes(), 0.0
	var first []byte
	if start != nil && !start.Initialised {
		first = start.Bytes()
	}
	differ := func(gap float64) {
		if d.Different++; d.First < 0 {
			d.First = d.Numbers
		}
		d.RelativeError = max(d.RelativeError, gap)
	}
	reference.EachNumber(func(at int64, t *ir.Type) {
		end := at + t.Size()
		x, same := args.Number(t, want[at:]), bytes.Equal(want[at:end], got[at:end])
		finite := !math.IsInf(x, 0) && !math.IsNaN(x)
		if finite {
			largest = max(largest, math.Abs(x))
		}
		if first == nil || !same || !bytes.Equal(want[at:end], first[at:end]) {
			if d.changed++; finite {
				d.finite++
			}
		}
		if !same {
			switch y := args.Number(t, got[at:]); {
			case math.IsNaN(x) && math.IsNaN(y):
			case !t.IsFloat() || math.IsNaN(x-y):
				differ(math.Inf(1))
			default:
				differ(math.Abs(x - y))
			}
		}
		d.Numbers++
	})
	for i, link := range reference.Links {
		if i < len(other.Links) && !sameTarget(link, other.Links[i]) {
			differ(math.Inf(1))
		}
	}
	d.RelativeError /= cmp.Or(largest, 1)
	return d
}

func sameTarget(a, b args.Link) bool {
	return a.To == nil && b.To == nil || a.To != nil && b.To != nil && a.To.Name() == b.To.Name() && a.At == b.At
}

func textDifference(want, got string) Difference {
	d := Difference{Array: "printed text", Numbers: len(want), First: -1, changed: 1, finite: 1}
	if want != got {
		d.Different, d.RelativeError = 1, math.Inf(1)
		for d.First = 0; d.First < min(len(want), len(got)) && want[d.First] == got[d.First]; {
			d.First++
		}
	}
	return d
}

func anyDiffer(arrays []Difference) bool {
	return slices.ContainsFunc(arrays, func(d Difference) bool { return d.Different > 0 })
}

// doubt says why agreement in the arrays would mean nothing, or is empty.
func doubt(arrays []Difference) string {
	for _, d := range arrays {
		if d.unseen {
			return "only loop.Verify compares " + d.Array
		}
		if d.changed > 0 && d.finite == 0 {
			return "all that was stored in " + d.Array + " is NaN or infinite"
		}
	}
	if !slices.ContainsFunc(arrays, func(d Difference) bool { return d.changed > 0 }) {
		return "neither program changed or returned anything"
	}
	return ""
}

// verdict sums up differences in a word or two.
func verdict(arrays []Difference) display.View {
	const rounding = 1e-4 // what reordered sums of floats stay under
	largest := 0.0
	for _, d := range arrays {
		largest = max(largest, d.RelativeError)
	}
	switch {
	case largest >= rounding:
		return display.Status(display.Bad, "different")
	case doubt(arrays) != "":
		return display.Status(display.Warning, "not shown: "+doubt(arrays))
	case !anyDiffer(arrays):
		return display.Status(display.Good, "identical")
	case largest == 0:
		return display.Status(display.Warning, "equal but for the sign of zero")
	}
	return display.Status(display.Warning, fmt.Sprintf("within %.1e", largest))
}
