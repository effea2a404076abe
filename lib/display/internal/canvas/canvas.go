// Package canvas records a drawing once and writes it as compact SVG, which
// follows the reader's light or dark theme, or as PDF for print.
//
// Lengths are in pixels, and y grows downwards.
package canvas

import (
	"image"
	"math"
	"strings"

	"git.sr.ht/~sbinet/gg"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"loopbook/internal/textgrid"
)

// A Canvas is a list of shapes, the last on top.
type Canvas struct {
	Width, Height float64
	shapes        []shape
}

// A shape can write itself in each format.
type shape interface {
	writeSVG(*svgWriter)
	writePDF(*pdfWriter)
	paint(*gg.Context)
}

// A Point is a position on a canvas.
type Point struct{ X, Y float64 }

// Add returns p moved by dx and dy.
func (p Point) Add(dx, dy float64) Point { return Point{p.X + dx, p.Y + dy} }

// Distance returns how far q is from p.
func (p Point) Distance(q Point) float64 { return math.Hypot(q.X-p.X, q.Y-p.Y) }

// Towards returns the point at a distance from p in the direction of q.
func (p Point) Towards(q Point, distance float64) Point {
	whole := p.Distance(q)
	if whole == 0 {
		return p
	}
	return p.Add((q.X-p.X)*distance/whole, (q.Y-p.Y)*distance/whole)
}

// A Box is an upright rectangle.
type Box struct{ Left, Top, Right, Bottom float64 }

// Around returns the box of a size centred on p.
func Around(p Point, width, height float64) Box {
	return Box{p.X - width/2, p.Y - height/2, p.X + width/2, p.Y + height/2}
}

// Width returns the box's width.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height returns the box's height.
func (b Box) Height() float64 { return b.Bottom - b.Top }

// Centre returns the box's centre.
func (b Box) Centre() Point { return Point{(b.Left + b.Right) / 2, (b.Top + b.Bottom) / 2} }

// Contains reports whether p is in the box, or within half a pixel of it.
func (b Box) Contains(p Point) bool {
	return p.X >= b.Left-0.5 && p.X <= b.Right+0.5 && p.Y >= b.Top-0.5 && p.Y <= b.Bottom+0.5
}

// Overlaps reports whether the boxes share any area.
func (b Box) Overlaps(o Box) bool {
	return b.Left < o.Right && o.Left < b.Right && b.Top < o.Bottom && o.Top < b.Bottom
}

// A Style says how a path is painted. A zero Colour paints nothing.
type Style struct {
	Fill, Stroke Colour
	Width        float64
	Dashed       bool
	Crisp        bool // snap to pixels, so that neighbours show no seam
}

// A Path is a series of lines and curves.
type Path []segment

type segment struct {
	verb   byte // as in SVG: M, L, C or Z
	points [3]Point
}

// MoveTo starts a new piece of the path.
func (p *Path) MoveTo(to Point) { *p = append(*p, segment{'M', [3]Point{to}}) }

// LineTo adds a straight line.
func (p *Path) LineTo(to Point) { *p = append(*p, segment{'L', [3]Point{to}}) }

// CurveTo adds a cubic Bézier curve.
func (p *Path) CurveTo(control1, control2, to Point) {
	*p = append(*p, segment{'C', [3]Point{control1, control2, to}})
}

// Lines adds a new piece through the points.
func (p *Path) Lines(points ...Point) {
	for i, point := range points {
		if i == 0 {
			p.MoveTo(point)
		} else {
			p.LineTo(point)
		}
	}
}

// Polygon adds a closed piece through the points.
func (p *Path) Polygon(points ...Point) {
	p.Lines(points...)
	*p = append(*p, segment{verb: 'Z'})
}

// Box adds a rectangle.
func (p *Path) Box(b Box) {
	p.Polygon(Point{b.Left, b.Top}, Point{b.Right, b.Top}, Point{b.Right, b.Bottom}, Point{b.Left, b.Bottom})
}

// Arrowhead adds a triangle with its tip at tip, pointing away from from.
func (p *Path) Arrowhead(from, tip Point, length float64) {
	base := tip.Towards(from, length)
	dx, dy := (tip.Y-base.Y)*0.4, (base.X-tip.X)*0.4
	p.Polygon(tip, base.Add(dx, dy), base.Add(-dx, -dy))
}

type paintedPath struct {
	path  Path
	style Style
}

// Draw paints a path.
func (c *Canvas) Draw(path Path, style Style) {
	if len(path) > 0 {
		c.shapes = append(c.shapes, paintedPath{path, style})
	}
}

// Line draws lines through the points.
func (c *Canvas) Line(style Style, points ...Point) {
	var path Path
	path.Lines(points...)
	c.Draw(path, style)
}

// Box draws a rectangle.
func (c *Canvas) Box(box Box, style Style) {
	var path Path
	path.Box(box)
	c.Draw(path, style)
}

// Dots draws discs. Each is a line of no length with round ends, the shortest way to write one.
func (c *Canvas) Dots(colour Colour, diameter float64, centres ...Point) {
	var path Path
	for _, centre := range centres {
		path.Lines(centre, centre)
	}
	c.Draw(path, Style{Stroke: colour, Width: diameter})
}

// An Anchor says which part of a text is at its position.
type Anchor int

// The anchors.
const (
	Start Anchor = iota
	Middle
	End
)

// A Font says how text is written.
type Font struct {
	Size   float64
	Colour Colour
	Anchor Anchor
	Bold   bool
	Mono   bool
	Angle  float64 // anticlockwise, in degrees
	Halo   bool    // clear the ground around the letters
}

// Sans is the face whose measures match the Helvetica or Arial that readers have.
var Sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

// A reader who lacks those gets DejaVu Sans, which is this much wider, and more so in bold.
const fallbackWidth, boldWidth = 1.14, 1.13

// Measure returns the room that one line of text needs.
func (f Font) Measure(text string) float64 {
	if f.Mono {
		return 0.6 * f.Size * float64(textgrid.Width(text))
	}
	// The face has no East Asian letters, which are square.
	wide := 0
	narrow := strings.Map(func(r rune) rune {
		if textgrid.Width(string(r)) == 2 {
			wide++
			return -1
		}
		return r
	}, text)
	face := plot.DefaultTextHandler.Cache().Lookup(Sans, vg.Length(f.Size))
	width := fallbackWidth*float64(face.Width(narrow)) + float64(wide)*f.Size
	if f.Bold {
		width *= boldWidth
	}
	return width
}

type label struct {
	at   Point // on the baseline
	text string
	font Font
}

// Text writes one line, centred vertically on at.
func (c *Canvas) Text(at Point, text string, f Font) {
	sin, cos := math.Sincos(f.Angle * math.Pi / 180)
	drop := 0.35 * f.Size
	if text != "" {
		c.shapes = append(c.shapes, label{at.Add(drop*sin, drop*cos), text, f})
	}
}

type raster struct {
	box    Box
	pixels image.Image
}

// Image stretches pixels over a box, without smoothing them.
func (c *Canvas) Image(box Box, pixels image.Image) { c.shapes = append(c.shapes, raster{box, pixels}) }

// Typed returns a canvas holding lines of text in a fixed-width font.
func Typed(text string) *Canvas {
	const leading = 14
	face := Font{Size: 11, Colour: Ink, Mono: true}
	c := &Canvas{Width: face.Measure(text)}
	for line := range strings.SplitSeq(text, "\n") {
		c.Text(Point{0, c.Height + leading/2}, line, face)
		c.Height += leading
	}
	return c
}
