package canvas

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"loopbook/internal/lists"
)

// Gonum returns a box of the canvas for gonum/plot to draw axes on.
// Gonum's y grows upwards: its y is the negative of ours.
func (c *Canvas) Gonum(box Box) draw.Canvas {
	return draw.Canvas{
		Canvas: &gonumPen{canvas: c},
		Rectangle: vg.Rectangle{
			Min: vg.Point{X: vg.Length(box.Left), Y: vg.Length(-box.Bottom)},
			Max: vg.Point{X: vg.Length(box.Right), Y: vg.Length(-box.Top)},
		},
	}
}

// FromGonum converts a position on a canvas made by [Canvas.Gonum].
func FromGonum(p vg.Point) Point { return Point{float64(p.X), -float64(p.Y)} }

// A gonumPen has the methods of [vg.Canvas] that axes use: they draw only
// straight lines, and write their text through a [GonumText].
type gonumPen struct {
	vg.Canvas
	canvas *Canvas
	style  Style
}

func (p *gonumPen) SetLineWidth(width vg.Length) { p.style.Width = float64(width) }

func (p *gonumPen) SetLineDash(dashes []vg.Length, _ vg.Length) { p.style.Dashed = len(dashes) > 0 }

func (p *gonumPen) SetColor(c color.Color) { p.style.Stroke, _ = c.(Colour) }

func (p *gonumPen) Stroke(path vg.Path) {
	points := lists.Map(path, func(component vg.PathComp) Point { return FromGonum(component.Pos) })
	if p.style.Width > 0 {
		p.style.Crisp = true
		p.canvas.Line(p.style, points...)
	}
}

// GonumText is a [text.Handler] that writes anchored text on a canvas, so that
// labels stay aligned whichever font the reader has.
type GonumText struct {
	text.Handler
	Canvas *Canvas
}

// Lines keeps a label on one line.
func (GonumText) Lines(label string) []string { return []string{label} }

// Box measures a label.
func (GonumText) Box(label string, f font.Font) (width, height, depth vg.Length) {
	return vg.Length(Font{Size: float64(f.Size)}.Measure(label)), f.Size, f.Size / 4
}

// Draw writes a label.
func (h GonumText) Draw(_ vg.Canvas, label string, style text.Style, at vg.Point) {
	f := Font{Size: float64(style.Font.Size), Anchor: Anchor(-2 * style.XAlign), Angle: style.Rotation * 180 / math.Pi}
	f.Colour, _ = style.Color.(Colour)
	// Gonum has raised the position by the font's descent.
	rise := (float64(style.YAlign)+0.5)*1.25*f.Size - float64(style.FontExtents().Descent)
	sin, cos := math.Sincos(style.Rotation)
	h.Canvas.Text(FromGonum(at).Add(-rise*sin, -rise*cos), label, f)
}
