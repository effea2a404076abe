// Package args matches a user's arguments to the parameters of a program, for everything that runs
// or simulates one.
//
// A scalar is any Go number or bool that its parameter can hold. An array is a flat or nested slice,
// a []byte of raw little-endian data, [Zeros], [Random] or [Shape]; one that is left out reads as zeros.
// A struct is a map or a Go struct, or its fields are named one by one, as in g.n. What a pointer in
// it leads to, the rows of a T **, the elements of a vector and the globals are values of their own.
// Data is copied, so running a program never changes the caller's slices.
package args

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/scalar"
)

// MaxBytes is the size of the largest array that is given data.
const MaxBytes = 4 << 30

// Role says how a program gets at a [Value].
type Role uint8

// The roles.
const (
	Parameter Role = iota
	Global
	Pointee // through a [Link]
)

// A Link is a pointer within a value's data.
type Link struct {
	Offset int64 // where the pointer lies
	To     *Value
	At     int64 // the byte of To that it points to
}

// Value is the argument of one parameter, a global, or an array that one of these points to.
type Value struct {
	// Param is the parameter or the global. For a pointee it is a stand-in with the pointer's type.
	Param *ir.Var
	Role  Role
	// Elem is the type of an array's elements under all its subscripts, or the type of a parameter
	// that is passed by value.
	Elem *ir.Type
	// Extents are an array's, outermost first, and nil for a parameter passed by value. The first is
	// -1 for a plain pointer without data, whose length only running the program can tell.
	Extents []int64
	// Data is little-endian and laid out as in C. It is nil for an array of zeros.
	Data []byte
	// Given says that the value came from the arguments.
	Given bool
	// Initialised marks a global that starts as its declaration says, and so has no Data.
	Initialised bool
	// Links are in order of offset. Their bytes in Data are zero.
	Links []Link

	object *object
	raw    bool // it was given as bytes
}

// Name returns what users call the value, such as g.cells. The pointers to the rows of a are
// "a (pointers)", since a is the rows.
func (v *Value) Name() string {
	switch {
	case v.object == nil:
		return v.Param.Name
	case v.OnlyPoints():
		name := v.object.root.name
		for above := v.object.holder; above != nil && above.name == v.object.root.name; above = above.holder {
			name += "[]"
		}
		return name + " (pointers)"
	}
	return v.object.root.name
}

// OnlyPoints reports whether the value is made of pointers or containers.
func (v *Value) OnlyPoints() bool {
	return v.object != nil && (v.Elem.Kind == ir.PointerKind || v.object.root.isContainer())
}

// Written reports whether the program may store to the value. Only [Trials] and a simulation can tell.
func (v *Value) Written() (written bool) {
	v.object.root.eachLeaf(func(p *part) { written = written || p.written })
	return written
}

// IsArray reports whether the parameter is an array or a pointer.
func (v *Value) IsArray() bool { return v.Extents != nil }

// Len returns the number of elements in an array, or -1 if that is not known.
func (v *Value) Len() int64 {
	if v.IsArray() && v.Extents[0] < 0 {
		return -1
	}
	return product(v.Extents)
}

// Size returns the size in bytes, or -1 if that is not known.
func (v *Value) Size() int64 { return max(v.Len()*v.Elem.Size(), -1) }

// Int returns the value of an integer parameter.
func (v *Value) Int() int64 { return int64(scalar.Load(v.Elem, v.Data)) }

// Values are the arguments of a function, one for each parameter, in order, and then the others.
type Values []*Value

// Of returns the value of a parameter or a global, or nil if it has none.
func (values Values) Of(param *ir.Var) *Value {
	return lists.Find(values, func(v *Value) bool { return v.Param == param })
}

// Named returns the value called name, or nil.
func (values Values) Named(name string) *Value {
	return lists.Find(values, func(v *Value) bool { return v.Name() == name })
}

// setLen makes the array n elements long. As in C, it may be longer than its declaration says.
func (v *Value) setLen(n int64) error {
	row := product(v.Extents[1:])
	switch {
	case n < 0 || n > math.MaxInt64/2/max(v.Elem.Size(), 1):
		return fmt.Errorf("%d is not a length", n)
	case n < v.Len():
		return fmt.Errorf("%d elements are too few: its extents %v need %d", n, v.Extents, v.Len())
	case row == 0:
		v.Extents[0] = max(v.Extents[0], 0)
	case n%row != 0:
		return fmt.Errorf("%d elements are not a whole number of its rows of %d", n, row)
	default:
		v.Extents[0] = n / row
	}
	return nil
}

func product(extents []int64) int64 {
	n := int64(1)
	for _, extent := range extents {
		n *= extent
	}
	return n
}

// Relink replaces the pointers that a run left where links were with links again, so that they mean
// the same outside that run. A pointer that locate does not know gets no target.
func (values Values) Relink(locate func(pointer uint64) (to *Value, at int64)) {
	for _, v := range values {
		if len(v.Links) > 0 {
			v.Links, v.Data = slices.Clone(v.Links), slices.Clone(v.Data)
		}
		for i, l := range v.Links {
			held := v.Data[l.Offset:][:8]
			v.Links[i].To, v.Links[i].At = locate(binary.LittleEndian.Uint64(held))
			clear(held)
		}
	}
}
