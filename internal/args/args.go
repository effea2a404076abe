// Package args matches a user's arguments to the parameters of a program, for everything that runs
// or simulates one.
//
// A scalar is any Go number or bool that its parameter can hold. An array is a flat or nested
// slice, a []byte of raw little-endian data, [Zeros] or [Random]; one that is left out reads as
// zeros. Data is copied, so running a program never changes the caller's slices.
package args

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// MaxBytes is the size of the largest array that is given data.
const MaxBytes = 4 << 30

// Value is the argument of one parameter.
type Value struct {
	Param *ir.Var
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
func (v *Value) Int() int64 { return loadInt(v.Elem, v.Data) }

// Float returns the value of a floating-point parameter.
func (v *Value) Float() float64 { return loadFloat(v.Elem, v.Data) }

// Values are the arguments of a function, in the order of its parameters.
type Values []*Value

// Of returns the value of a parameter, or nil if param is not one.
func (values Values) Of(param *ir.Var) *Value {
	if i := slices.IndexFunc(values, func(v *Value) bool { return v.Param == param }); i >= 0 {
		return values[i]
	}
	return nil
}

// Named returns the value of the parameter called name, or nil.
func (values Values) Named(name string) *Value {
	if i := slices.IndexFunc(values, func(v *Value) bool { return v.Param.Name == name }); i >= 0 {
		return values[i]
	}
	return nil
}

// Options say what becomes of parameters without an argument. A missing scalar is an error unless
// the function never uses it.
type Options struct {
	// AnyFloat makes a missing floating-point scalar 1.5, for analyses that its value cannot change.
	AnyFloat bool
	// Random fills missing arrays of known size as [Random] does, in place of zeros.
	Random bool
	// Seed varies all random data.
	Seed uint64
}

// Bind returns the arguments of p's entry.
func Bind(p *ir.Program, args map[string]any, options Options) (Values, error) {
	b := binder{unit: p.Unit(), entry: p.Entry(), options: options}
	if err := b.checkNames(args); err != nil {
		return nil, err
	}
	for _, param := range b.entry.Params {
		b.values = append(b.values, &Value{Param: param, Elem: param.Type, Given: args[param.Name] != nil})
	}
	// Scalars go first, because the extents of arrays are computed from them.
	for _, arrays := range []bool{false, true} {
		for _, v := range b.values {
			if v.Param.Type.IsIndexable() != arrays {
				continue
			}
			fill := b.scalar
			if arrays {
				fill = b.array
			}
			if err := fill(v, args[v.Param.Name]); err != nil {
				return nil, b.unit.Errorf(v.Param.Pos, "argument %s of %s: %v", v.Param.Name, b.entry.Name, err)
			}
		}
	}
	return b.values, nil
}

type binder struct {
	unit    *ir.Unit
	entry   *ir.Func
	options Options
	values  Values
}

func (b *binder) checkNames(args map[string]any) error {
	var names []string
	for _, param := range b.entry.Params {
		names = append(names, param.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if slices.Contains(names, name) {
			continue
		}
		err := b.unit.Errorf(b.entry.Pos, "%s has no parameter %q", b.entry.Name, name)
		if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
			return err.WithHint("Did you mean %q?", names[i])
		}
		if len(names) == 0 {
			return err.WithHint("It takes no arguments.")
		}
		return err.WithHint("Its parameters are %s.", strings.Join(names, ", "))
	}
	return nil
}

func (b *binder) scalar(v *Value, arg any) (err error) {
	switch {
	case arg != nil:
	case b.options.AnyFloat && v.Elem.IsFloat():
		arg = 1.5
	case b.uses(v.Param):
		return fmt.Errorf(`no value; give one, as in loop.Args{%q: 64} or --arg %[1]s=64`, v.Param.Name)
	default:
		v.Data = make([]byte, v.Elem.Size())
		return nil
	}
	if v.Elem.IsNumber() && !isNumber(arg) {
		return fmt.Errorf("want a number, not a %T", arg)
	}
	if v.Data, err = encode(v.Elem, nil, arg); err == nil && int64(len(v.Data)) != v.Elem.Size() {
		err = fmt.Errorf("want one value of %d bytes, not %d bytes", v.Elem.Size(), len(v.Data))
	}
	return err
}

// uses reports whether the entry's body or the extent of an array mentions param.
func (b *binder) uses(param *ir.Var) bool {
	return ir.Uses(b.entry.Body, param) || slices.ContainsFunc(b.entry.Params, func(other *ir.Var) bool {
		return ir.Uses(&ir.Decl{Var: other}, param)
	})
}

func (b *binder) array(v *Value, arg any) error {
	if err := b.shape(v); err != nil {
		return err
	}
	if arg == nil && b.options.Random && v.Len() >= 0 {
		arg = Random{}
	}
	switch arg := arg.(type) {
	case nil:
		return nil
	case Zeros:
		return v.setLen(int64(arg))
	case Random:
		return arg.fill(v, b.options.Seed)
	}
	if isNumber(arg) {
		return fmt.Errorf("want an array, not the number %v; give a slice, or loop.Zeros(%[1]v) for that many zeros", arg)
	}
	data, err := encode(v.Elem, v.Extents[1:], arg)
	if err != nil {
		return err
	}
	size := max(v.Elem.Size(), 1)
	if int64(len(data))%size != 0 {
		return fmt.Errorf("%d bytes are not a whole number of its %d-byte elements", len(data), size)
	}
	v.Data = data
	return v.setLen(int64(len(data)) / size)
}

// shape sets an array's element type, and the extents that its declaration states.
func (b *binder) shape(v *Value) error {
	extents, elem := v.Param.Type.Dims()
	v.Elem = elem
	bytes := float64(elem.Size())
	for _, extent := range extents {
		n := int64(-1)
		if extent != nil {
			var err error
			if n, err = b.values.Eval(extent); err != nil {
				return err
			}
			if n < 0 {
				return fmt.Errorf("its extent is %d", n)
			}
			bytes *= float64(max(n, 1))
		}
		v.Extents = append(v.Extents, n)
	}
	if bytes >= math.MaxInt64/2 {
		return fmt.Errorf("the extents %v do not fit in 64-bit addresses", v.Extents)
	}
	return nil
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
