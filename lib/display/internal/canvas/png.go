package canvas

import (
	"image"
	"image/color"
	"math"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	xfont "golang.org/x/image/font"
)

// pixelsPerPoint makes a picture sharp on a dense screen.
const pixelsPerPoint = 2

// Picture returns the drawing as pixels, on white.
func (c *Canvas) Picture() image.Image {
	pen := gg.NewContext(int(max(c.Width, 1)*pixelsPerPoint), int(max(c.Height, 1)*pixelsPerPoint))
	pen.SetColor(color.White)
	pen.Clear()
	for _, s := range c.shapes {
		s.paint(pen)
	}
	return pen.Image()
}

func (p paintedPath) paint(pen *gg.Context) {
	dots := len(p.path) > 1 && p.path[0].points[0] == p.path[1].points[0] && p.style.Fill == Colour{}
	for _, s := range p.path {
		at := func(i int) (x, y float64) { return s.points[i].X * pixelsPerPoint, s.points[i].Y * pixelsPerPoint }
		switch x, y := at(0); {
		case dots: // a line without length has no direction for its caps
			pen.DrawCircle(x, y, p.style.Width*pixelsPerPoint/2)
		case s.verb == 'M':
			pen.MoveTo(x, y)
		case s.verb == 'L':
			pen.LineTo(x, y)
		case s.verb == 'C':
			x1, y1 := at(1)
			x2, y2 := at(2)
			pen.CubicTo(x, y, x1, y1, x2, y2)
		default:
			pen.ClosePath()
		}
	}
	if pen.SetColor(p.style.Stroke); dots {
		pen.Fill()
		return
	}
	if p.style.Fill != (Colour{}) {
		pen.SetColor(p.style.Fill)
		pen.FillPreserve()
	}
	if p.style.Stroke != (Colour{}) {
		pen.SetColor(p.style.Stroke)
		pen.SetLineWidth(p.style.Width * pixelsPerPoint)
		if pen.SetDash(); p.style.Dashed {
			pen.SetDash(4*pixelsPerPoint, 4*pixelsPerPoint)
		}
		pen.StrokePreserve()
	}
	pen.ClearPath()
}

func (l label) paint(pen *gg.Context) {
	const pointsPerInch = 72
	face := Sans
	if l.font.Mono {
		face = font.Font{Typeface: Sans.Typeface, Variant: "Mono"}
	}
	if l.font.Bold {
		face.Weight = xfont.WeightBold
	}
	found := plot.DefaultTextHandler.Cache().Lookup(face, vg.Length(l.font.Size))
	x, y := l.at.X*pixelsPerPoint, l.at.Y*pixelsPerPoint
	pen.Push()
	defer pen.Pop()
	pen.SetFontFace(found.FontFace(pointsPerInch * pixelsPerPoint))
	pen.SetColor(l.font.Colour)
	pen.RotateAbout(-l.font.Angle*math.Pi/180, x, y)
	pen.DrawStringAnchored(lookalikes.Replace(l.text), x, y, float64(l.font.Anchor)/2, 0)
}

func (r raster) paint(pen *gg.Context) {
	corner := func(x, y float64) image.Point {
		return image.Pt(int(math.Round(x*pixelsPerPoint)), int(math.Round(y*pixelsPerPoint)))
	}
	box := image.Rectangle{Min: corner(r.box.Left, r.box.Top), Max: corner(r.box.Right, r.box.Bottom)}
	draw.NearestNeighbor.Scale(pen.Image().(draw.Image), box, r.pixels, r.pixels.Bounds(), draw.Over, nil)
}
