package args

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// A Locator says where a pointer that a run has left points: into memory from malloc, whose bytes it
// returns, into an argument, or to neither.
type Locator func(pointer uint64) (data []byte, argument *Value, offset int64)

// Reached returns what a caller could get at through the result of a run, which may be nil, and through the
// pointers in its arguments. There is a value for each path, such as return.cells, with the elements behind
// all the pointers along that path. Where a result points into an argument, a value has that place as text.
func Reached(result *Value, arguments Values, locate Locator) Values {
	w := &reachedWalk{locate: locate, seen: map[uint64]bool{}}
	if result != nil {
		w.waiting = append(w.waiting, stretch{"return", result.Elem, result.Data, true})
	}
	for _, v := range arguments {
		if v.Role != Parameter || v.IsArray() {
			w.waiting = append(w.waiting, stretch{strings.TrimSuffix(v.Name(), " (pointers)"), v.Elem, v.Data, false})
		}
	}
	for ; len(w.waiting) > 0; w.waiting = w.waiting[1:] {
		if s := w.waiting[0]; HoldsPointers(s.t) {
			for element := range slices.Chunk(s.data[:len(s.data)-len(s.data)%int(s.t.Size())], int(s.t.Size())) {
				w.visit(stretch{s.path, s.t, element, s.made})
			}
		}
	}
	return w.found
}

// HoldsPointers reports whether t is a pointer or has one among its parts. Those in a union do not count.
func HoldsPointers(t *ir.Type) bool {
	return t.Kind == ir.PointerKind || t.Kind == ir.ArrayKind && t.Size() > 0 && HoldsPointers(t.Elem) ||
		!t.Union && slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return HoldsPointers(f.Type) })
}

// A stretch is some elements of one type.
type stretch struct {
	path string
	t    *ir.Type
	data []byte
	made bool // by the run, so that no link stands for its pointers
}

type reachedWalk struct {
	locate  Locator
	seen    map[uint64]bool
	waiting []stretch
	found   Values
}

func (w *reachedWalk) visit(s stretch) {
	switch size := slices.IndexFunc(s.t.Fields, func(f ir.Field) bool { return f.Name == sizeField }); {
	case s.t.Kind == ir.PointerKind:
		w.follow(s, -1)
	case s.t.Kind == ir.ArrayKind:
		w.waiting = append(w.waiting, stretch{s.path, s.t.Elem, s.data[:s.t.Size()], s.made})
	case size >= 0 && s.t.Fields[0].Name == dataField:
		w.follow(stretch{s.path, s.t.Fields[0].Type, s.data, s.made}, int64(binary.LittleEndian.Uint64(s.data[s.t.Fields[size].Offset:])))
	default:
		for _, f := range s.t.Fields {
			if HoldsPointers(f.Type) {
				w.visit(stretch{pathThrough(s.path, f.Name), f.Type, s.data[f.Offset:], s.made})
			}
		}
	}
}

// pathThrough keeps the path of a list from growing with each link.
func pathThrough(path, field string) string {
	if isHidden(field) || slices.Contains(pathOf(path)[1:], field) {
		return path
	}
	return path + "." + field
}

// follow adds count elements behind the pointer s, or all that there are if count is negative.
func (w *reachedWalk) follow(s stretch, count int64) {
	pointer, elem := binary.LittleEndian.Uint64(s.data), s.t.Elem
	data, argument, offset := w.locate(pointer)
	if elem.Size() <= 0 {
		elem = ir.Uint8
	}
	switch {
	case argument != nil && s.made:
		w.add(s.path+" (place)", ir.Uint8, fmt.Appendf(nil, "%s+%d;", argument.Name(), offset))
	case offset >= 0 && offset < int64(len(data)) && !w.seen[pointer]:
		fit := (int64(len(data)) - offset) / elem.Size()
		if count >= 0 {
			fit = min(fit, count)
		}
		w.seen[pointer], data = true, data[offset:][:fit*elem.Size()]
		w.waiting = append(w.waiting, stretch{s.path, elem, data, true})
		if elem.Kind != ir.PointerKind {
			w.add(s.path+" (allocated)", elem, data)
		}
	}
}

func (w *reachedWalk) add(name string, elem *ir.Type, data []byte) {
	i := slices.IndexFunc(w.found, func(v *Value) bool { return v.Name() == name && v.Elem.Equal(elem) })
	if i < 0 {
		i, w.found = len(w.found), append(w.found, &Value{Param: &ir.Var{Name: name, Type: elem}, Role: Pointee, Elem: elem, Extents: []int64{0}})
	}
	v := w.found[i]
	v.Data, v.Extents[0] = append(v.Data, data...), v.Extents[0]+int64(len(data))/elem.Size()
}
