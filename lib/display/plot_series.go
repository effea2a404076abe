package display

import (
	"image"
	"image/color"
	"iter"
	"math"

	"loopbook/lib/display/internal/canvas"
)

const (
	// Beyond these counts of corners and dots, the series are drawn as pixels.
	maxCorners, maxDots = 6000, 3000
	dottedLine          = 40 // a line of at most this many points shows them
	rasterPixel         = 2
	densityLevels       = 4
)

func (p Plot) joins(s Series) bool { return p.Kind == Lines && !s.Points }

// lineStyle dashes the series that repeat the palette.
func (p Plot) lineStyle(index int) canvas.Style {
	style := canvas.Style{Stroke: canvas.Series(index), Width: 2, Dashed: p.Series[index].Dashed || index/len(canvas.Palette)%2 == 1}
	if len(p.Series[index].Y) > 500 {
		style.Width = 1.2
	}
	return style
}

func (p Plot) drawSeries() *canvas.Canvas {
	xs, ys := newSpread(p.X), newSpread(p.Y)
	for _, series := range p.Series {
		for i, y := range series.Y {
			if xs.add(series.x(i)); p.X.shows(series.x(i)) {
				ys.add(y)
			}
		}
	}
	if ys.low > 0 && ys.low < ys.high/3 {
		ys.add(0) // near enough to show, and fairer to the eye
	}
	f := &frame{Canvas: p.newCanvas(plotWidth, plotHeight), x: xs.scale(0.03), y: ys.scale(0.06)}
	f.drawAxes(drawHeading(f.Canvas, p.Title, p.legend(func(i int) func(*canvas.Canvas, canvas.Point) {
		if p.joins(p.Series[i]) {
			return lineSample(p.lineStyle(i))
		}
		return func(c *canvas.Canvas, at canvas.Point) { c.Dots(canvas.Series(i), 7, at) }
	})), 2*figureMargin)
	if !p.drawVectors(f) {
		p.drawPixels(f)
	}
	p.noteInk(f)
	f.drawReferences()
	for _, series := range p.Series {
		for i, label := range series.Labels {
			if at, ok := f.locate(series, i); ok && f.area.Contains(at) {
				f.label(label, at)
			}
		}
	}
	if ys.low > ys.high {
		f.Text(f.area.Centre(), "no values to show", anchored(smallFont, canvas.Middle))
	}
	return f.Canvas
}

// noteInk records where the lines with few corners run, as a small box every few pixels.
func (p Plot) noteInk(f *frame) {
	const stride, mostCorners, mostBoxes = 6, 200, 2000
	for _, series := range p.Series {
		if !p.joins(series) || len(series.Y) > mostCorners {
			continue
		}
		for from, to := range f.segments(series) {
			dx, dy := to.X-from.X, to.Y-from.Y
			for along := 0.0; along <= 1 && len(f.inked) < mostBoxes; along += stride / math.Hypot(dx, dy) {
				f.inked = append(f.inked, canvas.Around(from.Add(along*dx, along*dy), 2, 2))
			}
		}
	}
}

// locate returns the place of a series' point, unless it is a gap.
func (f *frame) locate(s Series, i int) (canvas.Point, bool) {
	if i < 0 || i >= len(s.Y) || !f.x.shows(s.x(i)) || !f.y.shows(s.Y[i]) {
		return canvas.Point{}, false
	}
	const far = 1e9 // beyond the area, yet safe to compute with
	return f.place(min(far, max(-far, f.x.fraction(s.x(i)))), min(far, max(-far, f.y.fraction(s.Y[i])))), true
}

// segments yields the visible parts of the lines between a series' points.
func (f *frame) segments(s Series) iter.Seq2[canvas.Point, canvas.Point] {
	return func(yield func(from, to canvas.Point) bool) {
		previous, joined := canvas.Point{}, false
		for i := range s.Y {
			at, ok := f.locate(s, i)
			if ok && joined {
				if from, to, visible := clip(previous, at, f.area); visible && !yield(from, to) {
					return
				}
			}
			previous, joined = at, ok
		}
	}
}

// clip cuts a line to a box, by the method of Liang and Barsky.
func clip(from, to canvas.Point, box canvas.Box) (a, b canvas.Point, visible bool) {
	if box.Contains(from) && box.Contains(to) {
		return from, to, true
	}
	dx, dy := to.X-from.X, to.Y-from.Y
	enter, leave := 0.0, 1.0
	for _, side := range [][2]float64{{-dx, from.X - box.Left}, {dx, box.Right - from.X}, {-dy, from.Y - box.Top}, {dy, box.Bottom - from.Y}} {
		switch speed, distance := side[0], side[1]; {
		case speed < 0:
			enter = max(enter, distance/speed)
		case speed > 0:
			leave = min(leave, distance/speed)
		case distance < 0:
			return from, to, false
		}
	}
	return from.Add(enter*dx, enter*dy), from.Add(leave*dx, leave*dy), enter <= leave
}

// dots yields the points of a series that are drawn as dots: on a long line, only those between gaps.
func (f *frame) dots(s Series, joined bool) iter.Seq[canvas.Point] {
	isGap := func(i int) bool { return i < 0 || i >= len(s.Y) || !f.x.shows(s.x(i)) || !f.y.shows(s.Y[i]) }
	return func(yield func(canvas.Point) bool) {
		for i := range s.Y {
			if joined && (len(s.Y) > dottedLine || s.Dashed) && (!isGap(i-1) || !isGap(i+1)) {
				continue
			}
			if at, ok := f.locate(s, i); ok && f.area.Contains(at) && !yield(at) {
				return
			}
		}
	}
}

// A thinner builds a line that keeps, of the points in one column of pixels,
// the highest, the lowest and the last. That looks the same, spikes included.
type thinner struct {
	path     canvas.Path
	pen      canvas.Point
	column   float64
	extremes [2]canvas.Point // in the order met
	pending  bool
}

func (t *thinner) add(from, to canvas.Point) {
	if len(t.path) == 0 || from != t.pen {
		t.flush()
		t.path.MoveTo(from)
	}
	if column := math.Floor(to.X); !t.pending || column != t.column {
		t.flush()
		t.column, t.extremes, t.pending = column, [2]canvas.Point{to, to}, true
	}
	first, second := t.extremes[0], t.extremes[1]
	switch {
	case (to.Y-second.Y)*(second.Y-first.Y) >= 0:
		t.extremes[1] = to
	case (to.Y-first.Y)*(first.Y-second.Y) > 0:
		t.extremes = [2]canvas.Point{second, to}
	}
	t.pen = to
}

func (t *thinner) flush() {
	if !t.pending {
		return
	}
	t.path.LineTo(t.extremes[0])
	if t.extremes[1] != t.extremes[0] {
		t.path.LineTo(t.extremes[1])
	}
	if t.pen != t.extremes[1] {
		t.path.LineTo(t.pen)
	}
	t.pending = false
}

// drawVectors draws the series as lines and dots, unless they would be too many.
func (p Plot) drawVectors(f *frame) bool {
	lines, dots := make([]thinner, len(p.Series)), make([][]canvas.Point, len(p.Series))
	corners, dotCount := 0, 0
	tooMany := func(more int) bool { return float64(corners+more)/maxCorners+float64(dotCount)/maxDots > 1 }
	for i, series := range p.Series {
		if p.joins(series) {
			for from, to := range f.segments(series) {
				if lines[i].add(from, to); tooMany(len(lines[i].path)) {
					return false
				}
			}
			lines[i].flush()
			corners += len(lines[i].path)
		}
		for at := range f.dots(series, p.joins(series)) {
			if dotCount++; tooMany(0) {
				return false
			}
			dots[i] = append(dots[i], at)
		}
	}
	for i, series := range p.Series {
		f.Draw(lines[i].path, p.lineStyle(i))
		switch {
		case dotCount > 300:
			f.Dots(canvas.Series(i), 3, dots[i]...)
		case p.joins(series):
			f.Dots(canvas.Series(i), 5, dots[i]...)
		default:
			f.Dots(canvas.Series(i), 7, dots[i]...)
		}
	}
	return true
}

// drawPixels draws the series as an image, whose size does not depend on their
// length. Points are darker where they are dense.
func (p Plot) drawPixels(f *frame) {
	palette := color.Palette{color.NRGBA{}}
	for _, colour := range canvas.Palette {
		for level := range densityLevels {
			palette = append(palette, colour.Faded(0.4+0.6*float64(level)/(densityLevels-1)).Light)
		}
	}
	width, height := int(f.area.Width()/rasterPixel)+1, int(f.area.Height()/rasterPixel)+1
	pixels := image.NewPaletted(image.Rect(0, 0, width, height), palette)
	index := func(at canvas.Point) int {
		x := int((at.X - f.area.Left) / f.area.Width() * float64(width))
		y := int((at.Y - f.area.Top) / f.area.Height() * float64(height))
		return min(height-1, max(0, y))*width + min(width-1, max(0, x))
	}
	counts := make([]int, width*height)
	for i, series := range p.Series {
		faintest := uint8(1 + i%len(canvas.Palette)*densityLevels)
		if p.joins(series) {
			for from, to := range f.segments(series) {
				paintLine(pixels, index(from), index(to), faintest+densityLevels-1)
			}
		}
		most := 0
		for at := range f.dots(series, p.joins(series)) {
			counts[index(at)]++
			most = max(most, counts[index(at)])
		}
		for at := range f.dots(series, p.joins(series)) {
			if count := counts[index(at)]; count > 0 {
				density := math.Log(float64(1+count)) / math.Log(float64(1+most))
				pixels.Pix[index(at)], counts[index(at)] = faintest+uint8(density*(densityLevels-0.01)), 0
			}
		}
	}
	f.Image(f.area, pixels)
}

// paintLine paints the pixels between two offsets of an image.
func paintLine(pixels *image.Paletted, from, to int, paint uint8) {
	const one = 1 << 16 // positions are in fixed point
	x, y := from%pixels.Stride, from/pixels.Stride
	dx, dy := to%pixels.Stride-x, to/pixels.Stride-y
	steps := max(1, dx, -dx, dy, -dy)
	x, y, dx, dy = x*one+one/2, y*one+one/2, dx*one/steps, dy*one/steps
	for range steps + 1 {
		pixels.Pix[y>>16*pixels.Stride+x>>16] = paint
		x, y = x+dx, y+dy
	}
}
