package args

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// goTypes are the Go types that are laid out as the C scalars are.
var goTypes = map[*ir.Type]reflect.Type{
	ir.Bool: reflect.TypeFor[bool](), ir.Float32: reflect.TypeFor[float32](), ir.Float64: reflect.TypeFor[float64](),
	ir.Int8: reflect.TypeFor[int8](), ir.Int16: reflect.TypeFor[int16](),
	ir.Int32: reflect.TypeFor[int32](), ir.Int64: reflect.TypeFor[int64](),
	ir.Uint8: reflect.TypeFor[uint8](), ir.Uint16: reflect.TypeFor[uint16](),
	ir.Uint32: reflect.TypeFor[uint32](), ir.Uint64: reflect.TypeFor[uint64](),
}

func isNumber(arg any) bool {
	v := reflect.ValueOf(arg)
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool
}

// encode returns the numbers in arg as consecutive values of type elem. Where arg nests as deeply
// as the array does, its rows must have the lengths in rows.
func encode(elem *ir.Type, rows []int64, arg any) ([]byte, error) {
	switch raw := arg.(type) {
	case []byte:
		return append([]byte{}, raw...), nil
	case File:
		return raw.Data, nil
	}
	e := encoder{elem: elem, leaves: leaves(nil, elem, 0, nil), data: []byte{}}
	if len(e.leaves) == 0 || slices.ContainsFunc(e.leaves, func(l leaf) bool { return !l.t.IsNumber() }) {
		return nil, fmt.Errorf("its elements are not made of numbers, so it takes raw bytes only, not a %T", arg)
	}
	if err := e.add(reflect.ValueOf(arg), rows, 0); err != nil {
		return nil, err
	}
	if e.count%len(e.leaves) != 0 {
		return nil, fmt.Errorf("%d numbers do not make whole elements of %d numbers each", e.count, len(e.leaves))
	}
	return e.data, nil
}

type encoder struct {
	elem   *ir.Type
	leaves []leaf
	data   []byte
	count  int // of numbers
}

// maxDepth stops a slice that contains itself.
const maxDepth = 32

func (e *encoder) add(v reflect.Value, rows []int64, depth int) error {
	switch {
	case depth > maxDepth:
		return fmt.Errorf("it nests more than %d deep", maxDepth)
	case v.Kind() == reflect.Interface && !v.IsNil():
		return e.add(v.Elem(), rows, depth)
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		return e.list(v, rows, depth)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if err := e.add(v.Field(i), nil, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	at := e.leaves[e.count%len(e.leaves)]
	if e.count%len(e.leaves) == 0 {
		e.data = append(e.data, make([]byte, e.elem.Size())...)
	}
	err := storeNumber(at.t, e.data[int64(len(e.data))-e.elem.Size()+at.offset:], v)
	if err != nil && depth > 0 {
		return fmt.Errorf("at element %d: %w", e.count/len(e.leaves), err)
	}
	e.count++
	return err
}

func (e *encoder) list(v reflect.Value, rows []int64, depth int) (err error) {
	if v.Kind() == reflect.Slice && v.Type().Elem() == goTypes[e.elem] && v.CanInterface() {
		e.count += v.Len()
		e.data, err = binary.Append(e.data, binary.LittleEndian, v.Interface())
		return err
	}
	for i := range v.Len() {
		before, item := e.count, v.Index(i)
		if err := e.add(item, rows[min(1, len(rows)):], depth+1); err != nil {
			return err
		}
		if item.Kind() == reflect.Interface {
			item = item.Elem()
		}
		isRow := len(rows) > 0 && item.Kind() == reflect.Slice
		if got, want := int64((e.count-before)/len(e.leaves)), product(rows); isRow && got != want {
			return fmt.Errorf("row %d has %d elements, but its declaration needs %d", i, got, want)
		}
	}
	return nil
}

// storeNumber writes the Go number v as a t, unless t cannot hold it.
func storeNumber(t *ir.Type, data []byte, v reflect.Value) error {
	var (
		x        float64
		n        int64
		negative bool
		whole    = true
	)
	switch {
	case v.CanInt():
		x, n, negative = float64(v.Int()), v.Int(), v.Int() < 0
	case v.CanUint():
		x, n = float64(v.Uint()), int64(v.Uint())
	case v.CanFloat():
		x, n, negative = v.Float(), int64(v.Float()), v.Float() < 0
		whole = x == math.Trunc(x) && math.Abs(x) < 0x1p63
	case v.Kind() == reflect.Bool:
		if v.Bool() {
			x, n = 1, 1
		}
	default:
		return fmt.Errorf("want numbers, not a %s", v.Kind())
	}
	if t.IsFloat() {
		if storeFloat(t, data, x); math.IsInf(Number(t, data), 0) && !math.IsInf(x, 0) {
			return fmt.Errorf("%v is too large for a %d-bit float", v, t.Bits)
		}
		return nil
	}
	if !whole {
		return fmt.Errorf("%v is not an integer", v)
	}
	if t.Wrap(n) != n || negative != (n < 0 && !t.Unsigned) {
		return fmt.Errorf("%v is out of range for %s", v, goTypes[t])
	}
	scalar.Store(t, data, uint64(n))
	return nil
}

func storeFloat(t *ir.Type, data []byte, x float64) { scalar.Store(t, data, scalar.Bits(t, x)) }

// Bytes returns the value's data, with an array of zeros written out.
func (v *Value) Bytes() []byte {
	if v.Data == nil {
		return make([]byte, max(v.Size(), 0))
	}
	return v.Data
}

// Slice returns the data as a flat slice of the matching Go type: []float32 for float, float4 and
// half, []int32 for int, and so on. Structs are returned as their bytes.
func (v *Value) Slice() any {
	lane, data := v.Elem.Lane(), v.Bytes()
	if v.Elem.Lanes() == 3 && !v.Elem.Tight {
		var packed []byte
		for element := range slices.Chunk(data, int(v.Elem.Size())) {
			packed = append(packed, element[:3*lane.Size()]...)
		}
		data = packed
	}
	if lane.IsFloat() && lane.Bits == 16 {
		floats := make([]float32, len(data)/2)
		for i := range floats {
			floats[i] = float32(Number(lane, data[2*i:]))
		}
		return floats
	}
	goType, ok := goTypes[lane]
	if !ok {
		return data
	}
	n := len(data) / int(lane.Size())
	slice := reflect.MakeSlice(reflect.SliceOf(goType), n, n).Interface()
	_, _ = binary.Decode(data, binary.LittleEndian, slice) // the lengths match
	return slice
}

// Floats returns all the numbers in the data, in order.
func (v *Value) Floats() []float64 {
	floats, data := make([]float64, 0, max(v.Len(), 0)), v.Bytes()
	v.EachNumber(func(offset int64, t *ir.Type) { floats = append(floats, Number(t, data[offset:])) })
	return floats
}

// Value returns a number as its Go type, and anything else as [Value.Slice] does.
func (v *Value) Value() any {
	if v.IsArray() || !v.Elem.IsNumber() {
		return v.Slice()
	}
	return reflect.ValueOf(v.Slice()).Index(0).Interface()
}

// EachNumber visits the numbers in a value's elements, by their place in its data.
func (v *Value) EachNumber(visit func(offset int64, t *ir.Type)) {
	parts, size := leaves(nil, v.Elem, 0, nil), max(v.Elem.Size(), 1)
	if v.Elem.Union && len(parts) > 0 && parts[len(parts)-1].offset+parts[len(parts)-1].t.Size() < size {
		parts = leaves(nil, ir.ArrayOf(ir.Uint8, ir.NewInt(size)), 0, nil) // a later member is longer
	}
	for at := int64(0); at+size <= v.Size(); at += size {
		for _, part := range parts {
			if part.t.IsNumber() {
				visit(at+part.offset, part.t)
			} else if part.t.Kind == ir.VoidKind {
				visit(at+part.offset, ir.Uint8)
			}
		}
	}
}

// Number returns the number of type t at the start of data.
func Number(t *ir.Type, data []byte) float64 { return scalar.Value(t, scalar.Load(t, data)) }
