package pipeline

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"

	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/lower"
)

// A Buffer is the data of an input or an output. It shows itself as an image
// if it has the shape of one, and otherwise as a plot or a table.
type Buffer struct {
	Extents []int // the first dimension, x, varies fastest
	Data    any   // a flat slice of one of a pipeline's types, such as []uint8 or []float32
}

// newBuffer copies what [Pipeline.With] takes into a Buffer.
func newBuffer(data any) (*Buffer, error) {
	switch data := data.(type) {
	case *Buffer:
		if data != nil {
			return newBuffer(*data)
		}
	case Buffer:
		if err := data.check(); err != nil {
			return nil, err
		}
		return data.clone(), nil
	case image.Image:
		if value := reflect.ValueOf(data); value.Kind() == reflect.Pointer && value.IsNil() {
			break
		}
		if size := data.Bounds().Size(); float64(size.X)*float64(size.Y) > maxPixels {
			return nil, fmt.Errorf("the image is %d × %d, and the limit is %d pixels", size.X, size.Y, maxPixels)
		}
		return newBuffer(fromImage(data))
	}
	var b Buffer
	nested := reflect.ValueOf(data)
	leaf := nested
	for ; (leaf.Kind() == reflect.Slice || leaf.Kind() == reflect.Array) && leaf.Len() > 0 && len(b.Extents) <= maxDimensions; leaf = leaf.Index(0) {
		b.Extents = slices.Insert(b.Extents, 0, leaf.Len())
	}
	element := elementTypes[leaf.Kind()]
	if b.Extents == nil || element == nil {
		return nil, fmt.Errorf("cannot make a buffer of this %T: use an image, or slices of numbers of up to 32 bits or of floats, none empty", data)
	}
	flat, err := flatten(reflect.Zero(reflect.SliceOf(element)), nested, b.Extents)
	if err != nil {
		return nil, err
	}
	b.Data = flat.Interface()
	return &b, b.check()
}

const maxDimensions = 4

var elementTypes = map[reflect.Kind]reflect.Type{
	reflect.Uint8: reflect.TypeFor[uint8](), reflect.Uint16: reflect.TypeFor[uint16](), reflect.Uint32: reflect.TypeFor[uint32](),
	reflect.Int8: reflect.TypeFor[int8](), reflect.Int16: reflect.TypeFor[int16](), reflect.Int32: reflect.TypeFor[int32](),
	reflect.Int: reflect.TypeFor[int32](), reflect.Float32: reflect.TypeFor[float32](), reflect.Float64: reflect.TypeFor[float64](),
}

func flatten(flat, nested reflect.Value, extents []int) (reflect.Value, error) {
	last := len(extents) - 1
	if nested.Len() != extents[last] {
		return flat, fmt.Errorf("the rows differ in length: one has %d elements, and the first has %d", nested.Len(), extents[last])
	}
	if nested.Type() == flat.Type() {
		return reflect.AppendSlice(flat, nested), nil
	}
	var err error
	for i := 0; i < nested.Len() && err == nil; i++ {
		switch part := nested.Index(i); {
		case last > 0:
			flat, err = flatten(flat, part, extents[:last])
		case part.CanInt() && part.Int() != int64(int32(part.Int())):
			err = fmt.Errorf("%d does not fit in an int32", part.Int())
		default:
			flat = reflect.Append(flat, part.Convert(flat.Type().Elem()))
		}
	}
	return flat, err
}

func (b Buffer) check() error {
	data := reflect.ValueOf(b.Data)
	switch {
	case data.Kind() != reflect.Slice || algo.Types[b.typeName()] == nil:
		return fmt.Errorf("a buffer's Data cannot be a %T: use a flat slice such as []uint8, []int32 or []float32", b.Data)
	case len(b.Extents) == 0 || len(b.Extents) > maxDimensions || slices.Min(b.Extents) < 1:
		return errors.New("a buffer needs from 1 to 4 positive extents")
	case lower.Product(convertAll[int64](b.Extents)) != int64(data.Len()):
		return fmt.Errorf("a buffer of %s cannot have %d elements", b, data.Len())
	}
	return nil
}

func (b Buffer) typeName() string {
	if data := reflect.ValueOf(b.Data); data.Kind() == reflect.Slice {
		return data.Type().Elem().String()
	}
	return "nothing"
}

// String gives the buffer's shape and type.
func (b Buffer) String() string {
	return lower.Shape(convertAll[int64](b.Extents)) + " " + b.typeName()
}

func (b Buffer) clone() *Buffer { return b.cropped(b.Extents) }

// cropped copies the corner of that size.
func (b Buffer) cropped(size []int) *Buffer {
	data := reflect.ValueOf(b.Data)
	count := int(lower.Product(convertAll[int64](size)))
	corner := reflect.MakeSlice(data.Type(), count, count)
	for row := range count / size[0] {
		from, stride, rest := 0, b.Extents[0], row
		for i := 1; i < len(size); i++ {
			from, stride, rest = from+stride*(rest%size[i]), stride*b.Extents[i], rest/size[i]
		}
		reflect.Copy(corner.Slice(row*size[0], count), data.Slice(from, from+size[0]))
	}
	return &Buffer{Extents: slices.Clone(size), Data: corner.Interface()}
}

// Floats returns all the elements in order, or nil if the buffer is malformed.
func (b Buffer) Floats() []float64 {
	if b.check() != nil {
		return nil
	}
	data := reflect.ValueOf(b.Data)
	floats := make([]float64, data.Len())
	for i := range floats {
		floats[i] = floatOf(data.Index(i))
	}
	return floats
}

func floatOf(number reflect.Value) float64 {
	switch {
	case number.CanInt():
		return float64(number.Int())
	case number.CanUint():
		return float64(number.Uint())
	}
	return number.Float()
}

// At returns one element.
func (b Buffer) At(coordinates ...int) (float64, error) {
	if err := b.check(); err != nil {
		return 0, err
	}
	offset, inside := 0, len(coordinates) == len(b.Extents)
	for i := len(coordinates) - 1; inside && i >= 0; i-- {
		offset, inside = offset*b.Extents[i]+coordinates[i], coordinates[i] >= 0 && coordinates[i] < b.Extents[i]
	}
	if !inside {
		return 0, fmt.Errorf("a buffer of %s has no element at %v", b, coordinates)
	}
	return floatOf(reflect.ValueOf(b.Data).Index(offset)), nil
}
