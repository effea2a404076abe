package pipeline_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"loopbook/lib/display"
	"loopbook/lib/schedule/pipeline"
)

func loadBytes(t *testing.T, file []byte) (*pipeline.Buffer, error) {
	path := filepath.Join(t.TempDir(), "picture")
	must(0, os.WriteFile(path, file, 0o600))
	return pipeline.LoadImage(path)
}

func pngOf(picture image.Image) []byte {
	var file bytes.Buffer
	must(0, png.Encode(&file, picture))
	return file.Bytes()
}

func TestImagesRoundTrip(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(3, 5, 23, 15))
	for i := range 200 {
		picture.Set(3+i%20, 5+i/20, color.NRGBA{R: uint8(i), G: 7, B: uint8(255 - i), A: 255})
	}
	path := filepath.Join(t.TempDir(), "picture.png")
	must(0, display.Save(path, picture))
	loaded := must(pipeline.LoadImage(path))
	if loaded.String() != "20 × 10 × 3 uint8" || must(loaded.At(2, 1, 2)) != 233 {
		t.Errorf("loaded %v, with blue %v at (2, 1)", loaded, must(loaded.At(2, 1, 2)))
	}
	if !slices.Equal(must(loaded.Image()).(*image.NRGBA).Pix, picture.Pix) {
		t.Error("the image changed")
	}
}

func TestKindsOfPNG(t *testing.T) {
	deep, deepGrey := image.NewNRGBA64(image.Rect(0, 0, 1, 1)), image.NewGray16(image.Rect(0, 0, 1, 1))
	deep.Set(0, 0, color.NRGBA64{R: 1, G: 300, B: 65535, A: 9})
	deepGrey.Set(0, 0, color.Gray16{Y: 4097})
	one := image.Rect(0, 0, 1, 1)
	for _, c := range []struct {
		picture image.Image
		shape   string
		values  []float64
	}{
		{deep, "1 × 1 × 3 uint16", []float64{1, 300, 65535}},
		{deepGrey, "1 × 1 uint16", []float64{4097}},
		{&image.Gray{Pix: []uint8{200}, Stride: 1, Rect: one}, "1 × 1 uint8", []float64{200}},
		{&image.NRGBA{Pix: []uint8{10, 20, 30, 0}, Stride: 4, Rect: one}, "1 × 1 × 3 uint8", []float64{10, 20, 30}},
		{image.NewPaletted(one, color.Palette{color.RGBA{1, 2, 3, 255}}), "1 × 1 × 3 uint8", []float64{1, 2, 3}},
	} {
		if got := must(loadBytes(t, pngOf(c.picture))); got.String() != c.shape || !slices.Equal(got.Floats(), c.values) {
			t.Errorf("a %T loads as %v, %v; want %s, %v", c.picture, got, got.Floats(), c.shape, c.values)
		}
	}
}

// photograph is a JPEG of 3 × 2 flat blocks, of brightness 40 times 1 2 3 over 4 5 6.
func photograph(order binary.AppendByteOrder, orientation uint16) []byte {
	picture := image.NewGray(image.Rect(0, 0, 24, 16))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(40 * (1 + i%24/8 + i/24/8*3))
	}
	var file bytes.Buffer
	must(0, jpeg.Encode(&file, picture, &jpeg.Options{Quality: 100}))
	exif := []byte("Exif\x00\x00MM")
	if order == binary.LittleEndian {
		exif = []byte("Exif\x00\x00II")
	}
	exif = order.AppendUint16(order.AppendUint32(order.AppendUint16(exif, 42), 8), 2)
	for _, entry := range [][2]uint16{{0x0100, 3}, {0x0112, orientation}} {
		exif = order.AppendUint32(order.AppendUint16(order.AppendUint16(exif, entry[0]), 3), 1)
		exif = append(order.AppendUint16(exif, entry[1]), 0, 0)
	}
	return slices.Concat(file.Bytes()[:2], []byte{0xff, 0xe1, 0, byte(len(exif) + 2)}, exif, file.Bytes()[2:])
}

func TestPhotographsAreTurnedUpright(t *testing.T) {
	for orientation, want := range []string{"123 456 ", "123 456 ", "321 654 ", "654 321 ", "456 123 ", "14 25 36 ", "41 52 63 ", "63 52 41 ", "36 25 14 "} {
		for _, order := range []binary.AppendByteOrder{binary.BigEndian, binary.LittleEndian} {
			loaded := must(loadBytes(t, photograph(order, uint16(orientation))))
			var got []byte
			for y := 4; y < loaded.Extents[1]; y += 8 {
				for x := 4; x < loaded.Extents[0]; x += 8 {
					got = append(got, '0'+byte(must(loaded.At(x, y))/40+0.5))
				}
				got = append(got, ' ')
			}
			if string(got) != want {
				t.Errorf("orientation %d gives the rows %s, want %s", orientation, got, want)
			}
		}
	}
}

func TestBadImages(t *testing.T) {
	file := pngOf(image.NewGray(image.Rect(0, 0, 50, 50)))
	_, err := loadBytes(t, file[:len(file)-20])
	wantError(t, err, "picture is damaged")
	binary.BigEndian.PutUint64(file[16:], 20_000<<32|30_000)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	_, err = loadBytes(t, file)
	wantError(t, err, "20000 × 30000, and the limit is")
	copied := must(pipeline.Define("in := input(uint8, x, y)\nout(x, y) = in(x, y)"))
	_, err = copied.With("in", image.NewUniform(color.White))
	wantError(t, err, "the limit is")
	_, err = copied.With("in", (*image.Gray)(nil))
	wantError(t, err, "cannot make a buffer")
}

// Any byte of the metadata may be wrong, and the picture still loads.
func TestDamagedExif(t *testing.T) {
	for i := 12; i < 46; i++ {
		file := photograph(binary.BigEndian, 6)
		file[i] ^= 0xff
		if loaded := must(loadBytes(t, file)); len(loaded.Floats()) != 24*16 {
			t.Errorf("with byte %d changed, loaded %v", i, loaded)
		}
	}
}
