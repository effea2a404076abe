package display

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"loopbook/internal/textgrid"
	"loopbook/lib/display/internal/canvas"
)

// The type of figures.
var (
	titleFont = canvas.Font{Size: 13, Colour: canvas.Ink, Bold: true}
	labelFont = canvas.Font{Size: 12, Colour: canvas.Ink}
	smallFont = canvas.Font{Size: 11, Colour: canvas.Muted}
)

const (
	figureMargin = 8
	lineHeight   = 15
	labelColumns = 48 // longer names are shortened in figures
)

func anchored(font canvas.Font, anchor canvas.Anchor) canvas.Font {
	font.Anchor = anchor
	return font
}

func shortLabel(text string) string { return textgrid.Shorten(oneLine(text), labelColumns) }

// colour returns the tone's colour in a figure.
func (t Tone) colour() canvas.Colour {
	switch t {
	case Good:
		return canvas.Green
	case Warning:
		return canvas.Orange
	case Bad:
		return canvas.Red
	case Info:
	}
	return canvas.Blue
}

// figureView shows a drawing, which is made at most once.
func figureView(description string, draw func() *canvas.Canvas, text func() string) View {
	draw = sync.OnceValue(draw)
	svg := sync.OnceValue(func() string { return draw().SVG() })
	return View{
		text:     text,
		html:     func() string { return imageTag("image/svg+xml", []byte(svg()), description) },
		media:    func() Bundle { return Bundle{"image/svg+xml": svg()} },
		drawings: func() []*canvas.Canvas { return []*canvas.Canvas{draw()} },
		saved:    saved{figure: draw},
	}
}

// drawingsOf returns the printed form of views that are shown together,
// or nil if none has a figure, when their text will do.
func drawingsOf(views ...View) func() []*canvas.Canvas {
	if !slices.ContainsFunc(views, func(v View) bool { return v.drawings != nil }) {
		return nil
	}
	return func() []*canvas.Canvas {
		var all []*canvas.Canvas
		for _, view := range views {
			if view.drawings != nil {
				all = append(all, view.drawings()...)
			} else {
				all = append(all, canvas.Typed(view.String()))
			}
		}
		return all
	}
}

// A legendEntry is a name with a sample of how it is drawn.
type legendEntry struct {
	name   string
	sample func(c *canvas.Canvas, centre canvas.Point)
}

// maxLegendEntries keeps a legend from crowding out its figure.
const maxLegendEntries = 16

// drawHeading writes a title and a legend at the top of a figure, and returns the y below them.
func drawHeading(c *canvas.Canvas, title string, legend []legendEntry) float64 {
	const sampleWidth, entryGap = 22, 16
	y := float64(figureMargin)
	if title != "" {
		c.Text(canvas.Point{X: figureMargin, Y: y + lineHeight/2}, oneLine(title), titleFont)
		y += lineHeight + 5
	}
	if len(legend) == 0 {
		return y
	}
	if extra := len(legend) - maxLegendEntries; extra > 0 {
		legend = append(legend[:maxLegendEntries:maxLegendEntries],
			legendEntry{fmt.Sprintf("and %d more", extra), func(*canvas.Canvas, canvas.Point) {}})
	}
	x := float64(figureMargin)
	for _, entry := range legend {
		name := shortLabel(entry.name)
		width := sampleWidth + labelFont.Measure(name)
		if x > figureMargin && x+width > c.Width-figureMargin {
			x, y = figureMargin, y+lineHeight+2
		}
		entry.sample(c, canvas.Point{X: x + 8, Y: y + lineHeight/2})
		c.Text(canvas.Point{X: x + sampleWidth, Y: y + lineHeight/2}, name, labelFont)
		x += width + entryGap
	}
	return y + lineHeight + 6
}

func lineSample(style canvas.Style) func(*canvas.Canvas, canvas.Point) {
	return func(c *canvas.Canvas, centre canvas.Point) { c.Line(style, centre.Add(-7, 0), centre.Add(8, 0)) }
}

// titleWidth returns the width of the narrowest figure that holds the title.
func titleWidth(title string) float64 { return titleFont.Measure(oneLine(title)) + 2*figureMargin }

// withTitle puts a title, if there is one, above the text form of a figure.
func withTitle(title string, lines ...string) string {
	return strings.TrimPrefix(title+"\n"+strings.Join(lines, "\n"), "\n")
}
