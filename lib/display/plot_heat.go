package display

import (
	"image"
	"image/color"
	"math"

	"loopbook/lib/display/internal/canvas"
)

const (
	heatColumns, heatRows = 256, 160 // a larger matrix is shown by the means of blocks
	heatShades            = 64
	colourBarRoom         = 96
)

// heatScale returns the scale of a heat map's colours.
func (p Plot) heatScale() scale {
	values := newSpread(p.Z)
	for _, row := range p.Cells {
		for _, value := range row {
			values.add(value)
		}
	}
	return values.scale(0)
}

// coarseCells returns the matrix shrunk to at most that size. A block with no value to show is NaN.
func (p Plot) coarseCells(columns, rows int) [][]float64 {
	height, width := len(p.Cells), len(p.Cells[0])
	columns, rows = min(columns, width), min(rows, height)
	means := make([][]float64, rows)
	for y := range means {
		means[y] = make([]float64, columns)
		for x := range columns {
			mean, count := 0.0, 0.0
			for _, row := range p.Cells[y*height/rows : (y+1)*height/rows] {
				for _, value := range row[x*width/columns : (x+1)*width/columns] {
					if p.Z.shows(value) {
						count++
						mean += value/count - mean/count
					}
				}
			}
			if count == 0 {
				mean = math.NaN()
			}
			means[y][x] = mean
		}
	}
	return means
}

// shade returns which of that many levels a value has.
func (s scale) shade(value float64, levels int) int {
	return int(min(1, max(0, s.fraction(value)))*float64(levels-1) + 0.5)
}

func heatPalette() color.Palette {
	palette := make(color.Palette, heatShades+1)
	for i := range heatShades {
		palette[i] = canvas.Ramp(float64(i) / (heatShades - 1)).Light
	}
	palette[heatShades] = color.NRGBA{}
	return palette
}

func (p Plot) drawHeat() *canvas.Canvas {
	rows, columns := len(p.Cells), len(p.Cells[0])
	f := &frame{
		Canvas: p.newCanvas(min(plotWidth, max(360, float64(170+56*columns))), min(420, max(200, float64(80+28*rows)))),
		x:      slotScale(p.X, columns), y: slotScale(p.Y, rows), downward: true,
	}
	f.drawAxes(drawHeading(f.Canvas, p.Title, nil), colourBarRoom)
	colours, cells := p.heatScale(), p.coarseCells(heatColumns, heatRows)
	// Viewers that smooth images regardless then blur only the edges of cells.
	zoomX, zoomY := heatColumns/len(cells[0]), heatRows/len(cells)
	pixels := image.NewPaletted(image.Rect(0, 0, zoomX*len(cells[0]), zoomY*len(cells)), heatPalette())
	for i := range pixels.Pix {
		pixels.Pix[i] = heatShades
		if value := cells[i/pixels.Stride/zoomY][i%pixels.Stride/zoomX]; !math.IsNaN(value) {
			pixels.Pix[i] = uint8(colours.shade(value, heatShades))
		}
	}
	f.Image(f.area, pixels)
	p.drawCellValues(f, colours)
	f.drawReferences()
	f.drawColourBar(colours)
	return f.Canvas
}

// drawCellValues writes each cell's value in it, if all of them fit.
func (p Plot) drawCellValues(f *frame, colours scale) {
	if f.area.Height()/float64(len(p.Cells)) < lineHeight {
		return
	}
	for _, row := range p.Cells {
		for _, value := range row {
			if smallFont.Measure(p.Z.brief(value))+6 > f.area.Width()/float64(len(row)) {
				return
			}
		}
	}
	for y, row := range p.Cells {
		for x, value := range row {
			face := anchored(smallFont, canvas.Middle)
			switch {
			case math.IsNaN(value):
				continue
			case p.Z.shows(value) && colours.fraction(value) > 0.55:
				face.Colour = canvas.Black
			case p.Z.shows(value):
				face.Colour = canvas.White
			}
			f.Text(f.place(f.x.fraction(float64(x)), f.y.fraction(float64(y))), p.Z.brief(value), face)
		}
	}
}

func (f *frame) drawColourBar(colours scale) {
	box := canvas.Box{Left: f.area.Right + 12, Top: f.area.Top, Right: f.area.Right + 24, Bottom: f.area.Bottom}
	ramp := image.NewPaletted(image.Rect(0, 0, 1, heatShades), heatPalette())
	for i := range ramp.Pix {
		ramp.Pix[i] = uint8(heatShades - 1 - i)
	}
	f.Image(box, ramp)
	widest := 0.0
	for _, tick := range colours.ticks(box.Height(), func(string) float64 { return lineHeight }) {
		at := canvas.Point{X: box.Right, Y: box.Bottom - tick.Value*box.Height()}
		f.Line(canvas.Style{Stroke: canvas.Muted, Width: 1, Crisp: true}, at, at.Add(3, 0))
		f.Text(at.Add(6, 0), tick.Label, smallFont)
		widest = max(widest, smallFont.Measure(tick.Label))
	}
	name := anchored(labelFont, canvas.Middle)
	name.Angle = 90
	f.Text(canvas.Point{X: min(box.Right+widest+lineHeight+4, f.Width-12), Y: box.Centre().Y}, shortLabel(colours.Label), name)
}
