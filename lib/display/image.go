package display

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"sync"

	"golang.org/x/image/draw"
)

// Images are scaled for showing when their longer side is outside these bounds.
const (
	smallestImage = 64
	largestImage  = 1024
)

func imageView(picture image.Image) View {
	size := picture.Bounds().Size()
	view := Text(fmt.Sprintf("[image, %d × %d]", size.X, size.Y))
	if picture.Bounds().Empty() {
		return view
	}
	description := view.String()
	encode := sync.OnceValues(func() ([]byte, error) { return encodePNG(fitted(picture)) })
	view.html = func() string {
		data, err := encode()
		if err != nil {
			return failure(err).HTML()
		}
		return imageTag("image/png", data, description)
	}
	view.media = func() Bundle {
		data, err := encode()
		if err != nil {
			return Bundle{}
		}
		return Bundle{"image/png": base64.StdEncoding.EncodeToString(data)}
	}
	view.mediaSuffices = true
	return view
}

func encodePNG(picture image.Image) ([]byte, error) {
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	return file.Bytes(), err
}

// fitted enlarges a tiny image pixel by pixel, and shrinks a huge one.
func fitted(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y)
	var scaler draw.Scaler
	switch {
	case longer < smallestImage:
		scaler, size = draw.NearestNeighbor, size.Mul(2*smallestImage/longer)
	case longer > largestImage:
		scaler = draw.BiLinear
		size = image.Pt(max(1, size.X*largestImage/longer), max(1, size.Y*largestImage/longer))
	default:
		return picture
	}
	scaled := image.NewNRGBA(image.Rectangle{Max: size})
	scaler.Scale(scaled, scaled.Bounds(), picture, picture.Bounds(), draw.Src, nil)
	return scaled
}
