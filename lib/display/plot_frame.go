package display

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"loopbook/lib/display/internal/canvas"
)

const plotWidth, plotHeight = 640, 320

// A frame is a pair of axes on a canvas, and the area between them.
type frame struct {
	*canvas.Canvas
	x, y     scale
	sideways bool // x runs down the left, and y along the bottom
	downward bool // the vertical axis starts at the top
	area     canvas.Box
	taken    []canvas.Box // by labels
	inked    []canvas.Box // by lines, which labels keep off if they can
}

func (p Plot) draw() *canvas.Canvas {
	switch p.Kind {
	case Heat:
		return p.drawHeat()
	case Bars, StackedBars:
		return p.drawBars()
	default:
		return p.drawSeries()
	}
}

// newCanvas returns a canvas of the plot's size, or else of the size given.
func (p Plot) newCanvas(width, height float64) *canvas.Canvas {
	return &canvas.Canvas{
		Width:  cmp.Or(float64(p.Width), max(width, titleWidth(p.Title))),
		Height: cmp.Or(float64(p.Height), height),
	}
}

// legend lists the series that have names.
func (p Plot) legend(sample func(index int) func(*canvas.Canvas, canvas.Point)) []legendEntry {
	var entries []legendEntry
	for i, series := range p.Series {
		if series.Name != "" {
			entries = append(entries, legendEntry{series.Name, sample(i)})
		}
	}
	return entries
}

// drawAxes has gonum/plot lay out and draw the axes below top, and sets the area.
// The axes run from 0 to 1, since the scales have placed the ticks already.
func (f *frame) drawAxes(top, rightMargin float64) {
	f.Height = max(f.Height, top+smallestPlot)
	box := canvas.Box{Left: figureMargin, Top: top + 4, Right: f.Width - rightMargin, Bottom: f.Height - figureMargin}
	across, up := f.x, f.y
	if f.sideways {
		across, up = up, across
	}
	axes := plot.New()
	axes.BackgroundColor = nil
	wide := func(label string) float64 { return smallFont.Measure(label) + 12 }
	tall := func(string) float64 { return lineHeight - 2 }
	acrossTicks := across.ticks(box.Width()-60, wide)
	turned := across.ticks(box.Width()-60, tall)
	turn := len(acrossTicks) < len(across.Names) && len(turned) == len(across.Names)
	if turn {
		acrossTicks = turned
	}
	upTicks := up.ticks(box.Height()-36, tall)
	if f.downward {
		for i := range upTicks {
			upTicks[i].Value = 1 - upTicks[i].Value
		}
	}
	f.theme(&axes.X, across, acrossTicks)
	f.theme(&axes.Y, up, upTicks)
	if label := &axes.X.Tick.Label; turn {
		label.Rotation, label.XAlign, label.YAlign = math.Pi/2, text.XRight, text.YCenter
	}
	surface := f.Gonum(box)
	inner := axes.DataCanvas(surface)
	low, high := canvas.FromGonum(inner.Min), canvas.FromGonum(inner.Max)
	f.area = canvas.Box{Left: low.X, Top: high.Y, Right: max(high.X, low.X+1), Bottom: max(low.Y, high.Y+1)}
	f.drawGrid(across, acrossTicks, up, upTicks)
	axes.Draw(surface)
}

func (f *frame) theme(axis *plot.Axis, s scale, ticks []plot.Tick) {
	style := func(style *text.Style, face canvas.Font) {
		style.Handler = canvas.GonumText{Handler: plot.DefaultTextHandler, Canvas: f.Canvas}
		style.Font, style.Color = font.From(canvas.Sans, vg.Length(face.Size)), face.Colour
	}
	style(&axis.Label.TextStyle, labelFont)
	style(&axis.Tick.Label, smallFont)
	axis.Min, axis.Max, axis.Padding = 0, 1, 0
	axis.Label.Text, axis.Label.Padding = oneLine(s.Label), 4
	axis.Color, axis.Width = canvas.Muted, 1
	axis.Tick.LineStyle, axis.Tick.Length = axis.LineStyle, 4
	axis.Tick.Marker = plot.ConstantTicks(ticks)
}

func (f *frame) drawGrid(across scale, acrossTicks []plot.Tick, up scale, upTicks []plot.Tick) {
	var grid canvas.Path
	if across.positions == 0 {
		for _, tick := range acrossTicks {
			x := f.area.Left + tick.Value*f.area.Width()
			grid.Lines(canvas.Point{X: x, Y: f.area.Top}, canvas.Point{X: x, Y: f.area.Bottom})
		}
	}
	if up.positions == 0 {
		for _, tick := range upTicks {
			y := f.area.Bottom - tick.Value*f.area.Height()
			grid.Lines(canvas.Point{X: f.area.Left, Y: y}, canvas.Point{X: f.area.Right, Y: y})
		}
	}
	f.Draw(grid, canvas.Style{Stroke: canvas.Faint, Width: 1, Crisp: true})
}

// place returns the point at fractions of the x and y axes.
func (f *frame) place(x, y float64) canvas.Point {
	if f.sideways {
		x, y = y, x
	}
	if f.downward {
		y = 1 - y
	}
	return canvas.Point{X: f.area.Left + x*f.area.Width(), Y: f.area.Bottom - y*f.area.Height()}
}

// block returns the box between fractions of the axes, cut to the area.
func (f *frame) block(x0, y0, x1, y1 float64) canvas.Box {
	cut := func(fraction float64) float64 { return min(1, max(0, fraction)) }
	a, b := f.place(cut(x0), cut(y0)), f.place(cut(x1), cut(y1))
	return canvas.Box{Left: min(a.X, b.X), Top: min(a.Y, b.Y), Right: max(a.X, b.X), Bottom: max(a.Y, b.Y)}
}

func (f *frame) drawReferences() {
	draw := func(s scale, line func(at float64) canvas.Box) {
		for _, reference := range s.References {
			at := s.fraction(reference.At)
			if !(at >= 0 && at <= 1) {
				continue
			}
			box := line(at)
			first, last := canvas.Point{X: box.Left, Y: box.Top}, canvas.Point{X: box.Right, Y: box.Bottom}
			f.Line(canvas.Style{Stroke: canvas.Muted, Width: 1, Dashed: true}, first, last)
			if box.Width() > 0 {
				f.label(reference.Label, last, first, box.Centre())
			} else {
				f.label(reference.Label, first, first.Add(0, 2*lineHeight), first.Add(0, 4*lineHeight))
			}
		}
	}
	draw(f.x, func(at float64) canvas.Box { return f.block(at, 0, at, 1) })
	draw(f.y, func(at float64) canvas.Box { return f.block(0, at, 1, at) })
}

// label writes text in the first free place beside one of the points. If none
// is free it writes nothing, since labels on top of one another say nothing.
func (f *frame) label(text string, points ...canvas.Point) {
	if text == "" {
		return
	}
	text = shortLabel(text)
	face := canvas.Font{Size: smallFont.Size, Colour: canvas.Ink, Anchor: canvas.Middle, Halo: true}
	for _, obstacles := range [][]canvas.Box{slices.Concat(f.taken, f.inked), f.taken} {
		if box, found := f.freeBox(face.Measure(text), face.Size+1, points, obstacles); found {
			f.taken = append(f.taken, box)
			f.Text(box.Centre(), text, face)
			return
		}
	}
}

func (f *frame) freeBox(width, height float64, points []canvas.Point, obstacles []canvas.Box) (canvas.Box, bool) {
	for _, point := range points {
		for _, side := range [][2]float64{{1, -1}, {1, 1}, {-1, -1}, {-1, 1}, {0, -1.3}, {0, 1.3}, {1, -2.6}, {-1, 2.6}} {
			box := canvas.Around(point.Add(side[0]*(width/2+5), side[1]*9), width, height)
			inside := box.Left >= f.area.Left && box.Right <= f.Width && box.Top >= f.area.Top-4 && box.Bottom <= f.area.Bottom
			if inside && !slices.ContainsFunc(obstacles, box.Overlaps) {
				return box, true
			}
		}
	}
	return canvas.Box{}, false
}
