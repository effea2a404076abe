package nest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/lib/cachesim/internal/engine"
)

// A Layout changes where arrays lie and how they are cached, by their names.
type Layout struct {
	// Padding adds elements to each row.
	Padding map[string]int64
	// Offsets moves arrays, in bytes, from where they would start.
	Offsets map[string]int64
	// Addresses fixes where arrays start.
	Addresses map[string]uint64
	Hints     map[string]engine.Hint
	// Alignment is a power of two. Zero means args.Alignment.
	Alignment uint64
	// Cores is how many copies of a parallel loop's own arrays to make room for.
	Cores int
	// MaxEvaluated, if set, is the most accesses of a program that has to be evaluated to find its arrays.
	MaxEvaluated uint64
}

// MaxArray is the size of the largest array, in bytes.
const MaxArray = 1 << 46

// padded returns where an offset into the array lies once its rows are padded.
func (a *Array) padded(offset int64) int64 {
	if a.padding == 0 {
		return offset
	}
	return offset + offset/a.Row*a.padding
}

// place gives each array its address.
func (w *Workload) place() error {
	if err := w.checkLayout(); err != nil {
		return err
	}
	alignment := cmp.Or(w.layout.Alignment, args.Alignment)
	next := uint64(args.FirstAddress)
	var fixed []*Array
	for _, array := range w.Arrays {
		size := max(array.declared, array.reached)
		if size > MaxArray || array.padding > 0 && size/array.Row >= MaxArray/array.padding {
			return w.program.Unit().Errorf(array.pos, "%s is larger than the limit of %d TiB", array.Name, MaxArray>>40)
		}
		array.Size = uint64(array.padded(size))
		if array.private {
			array.copySize = args.AlignUp(array.Size, alignment)
			array.Size += array.copySize * uint64(max(w.layout.Cores, 1)-1)
		}
		if address, ok := w.layout.Addresses[array.Name]; ok {
			array.Base, fixed = address+uint64(w.layout.Offsets[array.Name]), append(fixed, array)
		}
	}
	slices.SortFunc(fixed, func(a, b *Array) int { return cmp.Compare(a.Base, b.Base) })
	for _, array := range w.Arrays {
		if slices.Contains(fixed, array) {
			continue
		}
		offset := uint64(w.layout.Offsets[array.Name])
		array.Base = args.AlignUp(next, alignment) + offset
		for _, other := range fixed {
			if array.Base < other.Base+other.Size && other.Base < array.Base+array.Size {
				array.Base = args.AlignUp(other.Base+other.Size, alignment) + offset
			}
		}
		next = array.Base + array.Size
	}
	return nil
}

func (w *Workload) checkLayout() error {
	named := slices.Concat(
		slices.Sorted(maps.Keys(w.layout.Padding)), slices.Sorted(maps.Keys(w.layout.Offsets)),
		slices.Sorted(maps.Keys(w.layout.Addresses)), slices.Sorted(maps.Keys(w.layout.Hints)))
	var names []string
	for _, array := range w.Arrays {
		names = append(names, array.Name)
		if w.layout.Padding[array.Name] != 0 && array.Row <= 0 {
			return w.program.Unit().Errorf(array.pos, "%s has no rows of a fixed length to pad", array.Name).
				WithHint("Declare it with its dimensions, as in double %s[n][n], raise the argument that is its leading dimension, or move it by an offset.", array.Name)
		}
	}
	for _, name := range named {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s has no array called %q; its arrays are %s", w.program.Name(), name, strings.Join(names, ", "))
		}
	}
	return nil
}

// Span returns a range of addresses that holds every array.
func (w *Workload) Span() engine.Span {
	span := engine.Span{Start: args.FirstAddress, End: args.FirstAddress}
	for _, array := range w.Arrays {
		span = engine.Span{Start: min(span.Start, array.Base), End: max(span.End, array.Base+array.Size)}
	}
	return span
}

// apart reports whether no two arrays share a line of the given size.
func (w *Workload) apart(line uint64) bool {
	arrays := slices.DeleteFunc(slices.Clone(w.Arrays), func(a *Array) bool { return a.Size == 0 })
	slices.SortFunc(arrays, func(a, b *Array) int { return cmp.Compare(a.Base, b.Base) })
	for i := 1; i < len(arrays); i++ {
		if args.AlignUp(arrays[i-1].Base+arrays[i-1].Size, line) > arrays[i].Base {
			return false
		}
	}
	return true
}
