package display_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopbook/lib/display"
)

type report struct{ Hidden []int }

func (report) Display() display.View {
	table := display.NewTable("Size", "Misses")
	table.Add(8, 1000)
	plot, _ := display.Bar([]string{"a", "b"}, []int{1, 2})
	return display.Stack(display.Title("A sweep"), plot, table, display.Source{Text: "int x;\n\nint y;"})
}

func TestAResultSavesThePartThatTheEndingAsksFor(t *testing.T) {
	saved := func(name string) []byte {
		path := filepath.Join(t.TempDir(), name)
		if err := display.Save(path, report{}); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		return data
	}
	if got := string(saved("r.csv")); got != "Size,Misses\n8,1000\n" {
		t.Errorf("the table is %q", got)
	}
	if got := string(saved("r.c")); got != "int x;\n\nint y;\n" {
		t.Errorf("the source is %q", got)
	}
	if got := string(saved("r.svg")); !strings.Contains(got, "<svg") {
		t.Errorf("the figure is %q", got)
	}
	picture, err := png.Decode(bytes.NewReader(saved("r.png")))
	if err != nil {
		t.Fatal(err)
	}
	coloured, size := 0, picture.Bounds().Size()
	for i := range size.X * size.Y {
		if r, _, b, _ := picture.At(i%size.X, i/size.X).RGBA(); b > r+0x4000 {
			coloured++
		}
	}
	if coloured < size.X*size.Y/20 {
		t.Errorf("the bars cover %d pixels of %v", coloured, size)
	}
}

func TestAListingHasNothingButItsCode(t *testing.T) {
	const code = "if (a < b)\n\n\treturn;"
	if got := (display.Source{Text: code}).String(); got != code {
		t.Errorf("got %q", got)
	}
}
