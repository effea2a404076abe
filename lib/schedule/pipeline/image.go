package pipeline

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for LoadImage
	_ "image/png"  // for LoadImage
	"io"
	"math"
	"os"
	"slices"

	"loopbook/lib/display"
)

const maxPixels = 1 << 26

// LoadImage reads a PNG or JPEG file of up to 2²⁶ pixels, converted as by [Pipeline.With].
// A photograph is turned upright, as its Exif orientation says.
func LoadImage(path string) (*Buffer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fromStart := func() *bufio.Reader { return bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64)) }
	header, _, err := image.DecodeConfig(fromStart())
	if err != nil {
		return nil, fmt.Errorf("%s is not a PNG or JPEG image: %w", path, err)
	}
	if int64(header.Width)*int64(header.Height) > maxPixels {
		return nil, fmt.Errorf("%s is %d × %d, and the limit is %d pixels", path, header.Width, header.Height, maxPixels)
	}
	picture, _, err := image.Decode(fromStart())
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return newBuffer(upright(picture, orientationOf(fromStart())))
}

func fromImage(picture image.Image) Buffer {
	extents := []int{picture.Bounds().Dx(), picture.Bounds().Dy(), 3}
	switch picture.ColorModel() {
	case color.GrayModel:
		return Buffer{extents[:2], planesOf[uint8](picture, 1, 8)}
	case color.Gray16Model:
		return Buffer{extents[:2], planesOf[uint16](picture, 1, 0)}
	case color.RGBA64Model, color.NRGBA64Model:
		return Buffer{extents, planesOf[uint16](picture, 3, 0)}
	}
	return Buffer{extents, planesOf[uint8](picture, 3, 8)}
}

// planesOf returns the first of red, green and blue, one after another, without the low bits of their 16.
func planesOf[T uint8 | uint16](picture image.Image, channels, lowBits int) []T {
	bounds := picture.Bounds()
	plane := bounds.Dx() * bounds.Dy()
	data := make([]T, plane*channels)
	for i := range plane {
		pixel := opaque(picture.At(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx()))
		for c, value := range pixel[:channels] {
			data[c*plane+i] = T(value >> lowBits)
		}
	}
	return data
}

// opaque drops a colour's transparency.
func opaque(c color.Color) [3]uint16 {
	if exact, ok := c.(color.NRGBA); ok { // which the model would round, by way of multiplying by alpha
		return [3]uint16{uint16(exact.R) << 8, uint16(exact.G) << 8, uint16(exact.B) << 8}
	}
	wide := color.NRGBA64Model.Convert(c).(color.NRGBA64)
	return [3]uint16{wide.R, wide.G, wide.B}
}

// Image returns a buffer of (x, y), or of (x, y, c) with three channels, as an image.
// Elements other than uint8 are scaled so that the least is black and the greatest white.
func (b Buffer) Image() (image.Image, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	if len(b.Extents) != 2 && (len(b.Extents) != 3 || b.Extents[2] != 3) {
		return nil, fmt.Errorf("a buffer of %s is not an image, which is (x, y) or (x, y, 3)", b)
	}
	levels, isBytes := b.Data.([]uint8)
	if !isBytes {
		low, high := b.limits()
		for _, value := range b.Floats() {
			level := 0.0 // also for NaN
			if value > low {
				level = 255*min(1, (value-low)/(high-low)) + 0.5
			}
			levels = append(levels, uint8(level))
		}
	}
	bounds := image.Rect(0, 0, b.Extents[0], b.Extents[1])
	if len(b.Extents) == 2 {
		return &image.Gray{Pix: slices.Clone(levels), Stride: bounds.Dx(), Rect: bounds}, nil
	}
	picture, plane := image.NewNRGBA(bounds), len(levels)/3
	for i := range plane {
		copy(picture.Pix[4*i:], []uint8{levels[i], levels[plane+i], levels[2*plane+i], 255})
	}
	return picture, nil
}

// limits returns the least and greatest finite elements.
func (b Buffer) limits() (low, high float64) {
	finite := slices.DeleteFunc(b.Floats(), func(value float64) bool { return value*0 != 0 })
	if len(finite) == 0 {
		return 0, 0
	}
	return slices.Min(finite), slices.Max(finite)
}

// Display shows a small buffer's numbers, a larger one's picture or plot, and its shape and range.
func (b Buffer) Display() display.View {
	const listed = 16
	if err := b.check(); err != nil {
		return display.Status(display.Bad, err.Error())
	}
	low, high := b.limits()
	caption := display.Note(fmt.Sprintf("%s, from %s to %s", b, display.Count.Format(low), display.Count.Format(high)))
	if slices.Max(b.Extents) > listed {
		if picture, err := b.Image(); err == nil {
			return display.Stack(picture, caption)
		}
		if len(b.Extents) == 1 {
			return display.Stack(display.Plot{Series: []display.Series{{Y: b.Floats()}}}, caption)
		}
	}
	rows, _ := display.TableOf(slices.Collect(slices.Chunk(b.Floats(), b.Extents[0]))) // any slice makes a table
	return display.Stack(rows, caption)
}
