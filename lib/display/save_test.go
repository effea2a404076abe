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

func TestAResultWithoutATableHasNoCSV(t *testing.T) {
	for _, value := range []any{display.Space{Title: "points"}, display.Source{Text: "int x;"}} {
		if err := display.Save(filepath.Join(t.TempDir(), "r.csv"), value); err == nil || !strings.Contains(err.Error(), "has no table") {
			t.Errorf("a %T gave %v", value, err)
		}
	}
}

func TestABlankColumnIsLeftOutOfANotebookAlone(t *testing.T) {
	table := display.NewTable("Kept", "Blank", "Gain,times")
	table.Add("a", nil, 35.918)
	table.Add("b", "", 0.456)
	if html := table.Display().HTML(); strings.Contains(html, "Blank") || !strings.Contains(html, ">35.92×") || !strings.Contains(html, ">0.46×") {
		t.Errorf("got %s", html)
	}
	if !strings.Contains(table.String(), "Blank") || !strings.Contains(table.CSV(), "Blank") {
		t.Errorf("got %s", table)
	}
}

func TestAListingHasNothingButItsCode(t *testing.T) {
	const code = "if (a < b)\n\n\treturn;"
	if got := (display.Source{Text: code}).String(); got != code {
		t.Errorf("got %q", got)
	}
}
