package display

import (
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"strings"

	"loopbook/internal/files"
)

// Save writes a value to a file, in the form that the name's extension asks for.
//
// Any value has .html and .txt. Whatever shows a figure has .pdf, and .png and .svg for its first
// figure. Whatever shows a table, or is taken by [TableOf], has .csv. A program, or any other
// listing, is saved as source under an extension such as .c or .cu.
func Save(path string, value any) error {
	data, err := encodeAs(strings.ToLower(filepath.Ext(path)), value)
	if program, ok := value.(interface{ Save(path string) error }); ok && errors.Is(err, errNoForm) {
		return program.Save(path)
	}
	if listing := Of(value).listing; listing != nil && errors.Is(err, errNoForm) {
		data, err = []byte(listing.cleanText()+"\n"), nil
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return files.Write(path, data)
}

var errNoForm = errors.New("the name must end in .svg, .pdf, .png, .html, .csv or .txt")

func encodeAs(extension string, value any) ([]byte, error) {
	view := Of(value)
	noFigure := fmt.Errorf("a %T has no figure; try .html or .txt", value)
	switch extension {
	case ".txt":
		return []byte(view.String() + "\n"), nil
	case ".html":
		return []byte("<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<body style=\"font-family:sans-serif\">\n" + view.HTML() + "\n"), nil
	case ".csv":
		if _, isResult := value.(Displayer); isResult && resultTable(value) == nil { // its fields are not its data
			return nil, fmt.Errorf("a %T has no table; try .html or .txt", value)
		}
		table, err := TableOf(value)
		if err != nil {
			return nil, err
		}
		return []byte(table.CSV()), nil
	case ".png":
		if picture, ok := value.(image.Image); ok {
			return encodePNG(picture)
		} else if view.figure != nil {
			return encodePNG(view.figure().Picture())
		}
		return nil, noFigure
	case ".svg":
		if svg, ok := Render(value)["image/svg+xml"]; ok {
			return []byte(svg), nil
		} else if view.figure != nil {
			return []byte(view.figure().SVG()), nil
		}
		return nil, noFigure
	case ".pdf":
		if pdf, ok := Render(value)["application/pdf"]; ok {
			return base64.StdEncoding.DecodeString(pdf)
		}
		return nil, noFigure
	}
	return nil, errNoForm
}
