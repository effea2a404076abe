package display

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/textgrid"
	"loopbook/lib/display/internal/canvas"
)

// A space is drawn in layers: the axes, the tiles with their borders, the arrows and last the points. The grid's step
// follows from the width that is wanted, and every other size follows from the step.

// A Space is a two-dimensional iteration space: points of a grid, tiles that
// group them, and arrows between them. X grows to the right and Y upwards.
type Space struct {
	Title  string
	X, Y   string // the names of the axes
	Points []SpacePoint
	Arrows []Arrow
	Width  int // in pixels, which the picture keeps within if it can; 0 chooses
}

// A SpacePoint is one iteration in a [Space].
type SpacePoint struct {
	X, Y  int
	Tile  int    // points of one positive tile share a ground colour, unlike their neighbours'
	Label string // up to three characters in place of the dot, such as the order of execution
}

// An Arrow joins two places in a [Space].
type Arrow struct {
	From, To image.Point
	Name     string // arrows of one name share a colour and an entry in the legend
	Tone     Tone   // any but Info overrides that colour
}

const (
	maxSpaceSide   = 64
	maxSpaceArrows = 5000
)

// Display shows the space, which may be up to 64 points wide and high.
func (s Space) Display() View {
	if len(s.Points) == 0 {
		return captioned(s.Title, Note("no points"), "")
	}
	if low, high := s.corners(); uint(high.X-low.X) >= maxSpaceSide || uint(high.Y-low.Y) >= maxSpaceSide || len(s.Arrows) > maxSpaceArrows {
		return failure(fmt.Errorf("cannot draw a space from %v to %v with %d arrows: the limits are %d points a side and %d arrows",
			low, high, len(s.Arrows), maxSpaceSide, maxSpaceArrows))
	}
	return figureView(cmp.Or(s.Title, "iteration space"), s.draw, s.text)
}

// String draws the points, with a letter for each tile, and lists the arrows' distances.
func (s Space) String() string { return s.Display().String() }

func (p SpacePoint) place() image.Point { return image.Pt(p.X, p.Y) }

// corners returns the least and greatest coordinates in use.
func (s Space) corners() (low, high image.Point) {
	low, high = s.Points[0].place(), s.Points[0].place()
	include := func(p image.Point) {
		low, high = image.Pt(min(low.X, p.X), min(low.Y, p.Y)), image.Pt(max(high.X, p.X), max(high.Y, p.Y))
	}
	for _, point := range s.Points {
		include(point.place())
	}
	for _, arrow := range s.Arrows {
		include(arrow.From)
		include(arrow.To)
	}
	return low, high
}

// arrowKinds groups the arrows by name and tone, in order of appearance.
func (s Space) arrowKinds() [][]Arrow {
	var kinds [][]Arrow
	for _, arrow := range s.Arrows {
		i := slices.IndexFunc(kinds, func(kind []Arrow) bool { return kind[0].Name == arrow.Name && kind[0].Tone == arrow.Tone })
		if i < 0 {
			i, kinds = len(kinds), append(kinds, nil)
		}
		kinds[i] = append(kinds[i], arrow)
	}
	return kinds
}

func (s Space) text() string {
	low, high := s.corners()
	marks := map[image.Point]string{}
	width := max(len(strconv.Itoa(low.X)), len(strconv.Itoa(high.X)))
	for _, point := range s.Points {
		mark := "o"
		if point.Tile > 0 {
			mark = string(rune('a' + (point.Tile-1)%26))
		}
		mark = cmp.Or(oneLine(point.Label), mark)
		marks[point.place()], width = mark, max(width, textgrid.Width(mark))
	}
	margin := max(len(strconv.Itoa(low.Y)), len(strconv.Itoa(high.Y)), textgrid.Width(s.Y))
	row := func(head string, cell func(x int) string) string {
		line := textgrid.Right(head, margin) + " "
		for dx := range high.X - low.X + 1 {
			line += textgrid.Right(cell(low.X+dx), width+1)
		}
		return strings.TrimRight(line, " ")
	}
	lines := []string{textgrid.Right(s.Y, margin)}
	for dy := range high.Y - low.Y + 1 {
		y := high.Y - dy
		lines = append(lines, row(strconv.Itoa(y), func(x int) string { return marks[image.Pt(x, y)] }))
	}
	lines = append(lines, strings.TrimRight(row("", strconv.Itoa)+"  "+s.X, " "))
	for _, kind := range s.arrowKinds() {
		lines = append(lines, cmp.Or(kind[0].Name, "arrows")+": "+s.distances(kind))
	}
	return withTitle(s.Title, lines...)
}

func (s Space) distances(arrows []Arrow) string {
	const most = 4
	var steps []string
	for _, arrow := range arrows {
		d := arrow.To.Sub(arrow.From)
		if step := fmt.Sprintf("(%s%+d, %s%+d)", s.X, d.X, s.Y, d.Y); !slices.Contains(steps, step) {
			if len(steps) == most {
				return strings.Join(steps, " ") + " …"
			}
			steps = append(steps, step)
		}
	}
	return strings.Join(steps, " ")
}

// A spaceGrid maps a space's coordinates to a canvas.
type spaceGrid struct {
	low, high image.Point
	box       canvas.Box
	step      float64
	radius    float64 // kept clear of arrows around each point
}

func (g spaceGrid) at(p image.Point) canvas.Point {
	return canvas.Point{X: g.box.Left + (float64(p.X-g.low.X)+0.5)*g.step, Y: g.box.Bottom - (float64(p.Y-g.low.Y)+0.5)*g.step}
}

func (s Space) draw() *canvas.Canvas {
	const axisRoom = 44
	var grid spaceGrid
	grid.low, grid.high = s.corners()
	columns, rows := grid.high.X-grid.low.X+1, grid.high.Y-grid.low.Y+1
	grid.step = float64(max(10, min(36, (cmp.Or(s.Width, 650)-50)/columns, 400/rows)))
	grid.radius = grid.step / 7
	if slices.ContainsFunc(s.Points, func(p SpacePoint) bool { return p.Label != "" }) {
		grid.radius = grid.step / 4
	}
	kinds := s.arrowKinds()
	c := &canvas.Canvas{Width: max(axisRoom+float64(columns)*grid.step+figureMargin, titleWidth(s.Title))}
	var legend []legendEntry
	for i, kind := range kinds {
		if name := kind[0].Name; name != "" {
			legend = append(legend, legendEntry{name, lineSample(canvas.Style{Stroke: arrowColour(i, kind[0].Tone), Width: 2})})
			c.Width = max(c.Width, labelFont.Measure(shortLabel(name))+axisRoom)
		}
	}
	top := drawHeading(c, s.Title, legend)
	grid.box = canvas.Box{Left: axisRoom, Top: top, Right: axisRoom + float64(columns)*grid.step, Bottom: top + float64(rows)*grid.step}
	c.Height = grid.box.Bottom + axisRoom - 4
	s.drawAxes(c, grid)
	s.drawTiles(c, grid)
	for i, kind := range kinds {
		grid.drawArrows(c, kind, arrowColour(i, kind[0].Tone), i)
	}
	labelSize := min(11, grid.step*0.75)
	if slices.ContainsFunc(s.Points, func(p SpacePoint) bool { return len(p.Label) > 2 }) {
		labelSize = min(11, grid.step/2)
	}
	var dots []canvas.Point
	for _, point := range s.Points {
		if point.Label == "" {
			dots = append(dots, grid.at(point.place()))
		}
		c.Text(grid.at(point.place()), shortLabel(point.Label), canvas.Font{Size: labelSize, Colour: canvas.Ink, Anchor: canvas.Middle})
	}
	c.Dots(canvas.Ink, max(2, grid.step/6), dots...)
	return c
}

// arrowColour leaves red to arrows whose tone is Bad.
func arrowColour(kind int, tone Tone) canvas.Colour {
	if tone != Info {
		return tone.colour()
	}
	order := []int{0, 2, 4, 1, 5, 6}
	return canvas.Series(order[kind%len(order)])
}

func (s Space) drawAxes(c *canvas.Canvas, g spaceGrid) {
	widest := max(smallFont.Measure(strconv.Itoa(g.low.X)), smallFont.Measure(strconv.Itoa(g.high.X)))
	for dx := 0; dx <= g.high.X-g.low.X; dx += int((widest+10)/g.step) + 1 {
		at := g.at(g.low.Add(image.Pt(dx, 0)))
		c.Text(canvas.Point{X: at.X, Y: g.box.Bottom + 10}, strconv.Itoa(g.low.X+dx), anchored(smallFont, canvas.Middle))
	}
	for dy := 0; dy <= g.high.Y-g.low.Y; dy += int(lineHeight/g.step) + 1 {
		at := g.at(g.low.Add(image.Pt(0, dy)))
		c.Text(canvas.Point{X: g.box.Left - 5, Y: at.Y}, strconv.Itoa(g.low.Y+dy), anchored(smallFont, canvas.End))
	}
	c.Line(canvas.Style{Stroke: canvas.Muted, Width: 1, Crisp: true},
		canvas.Point{X: g.box.Left, Y: g.box.Top}, canvas.Point{X: g.box.Left, Y: g.box.Bottom}, canvas.Point{X: g.box.Right, Y: g.box.Bottom})
	name := anchored(labelFont, canvas.Middle)
	c.Text(canvas.Point{X: g.box.Centre().X, Y: g.box.Bottom + 26}, shortLabel(s.X), name)
	if name.Measure(s.Y) > 14 {
		name.Angle = 90
	}
	c.Text(canvas.Point{X: 12, Y: g.box.Centre().Y}, shortLabel(s.Y), name)
}

// drawTiles gives each tile the first colour that no earlier neighbour has.
func (s Space) drawTiles(c *canvas.Canvas, g spaceGrid) {
	members := map[int][]image.Point{}
	var tiles []int
	for _, point := range s.Points {
		if point.Tile > 0 {
			if members[point.Tile] == nil {
				tiles = append(tiles, point.Tile)
			}
			members[point.Tile] = append(members[point.Tile], point.place())
		}
	}
	painted := map[image.Point]uint{} // a bit for the colour
	grounds := make([]canvas.Path, len(canvas.Palette))
	for _, tile := range tiles {
		var taken uint
		for _, p := range members[tile] {
			for around := range 9 {
				taken |= painted[p.Add(image.Pt(around%3-1, around/3-1))]
			}
		}
		colour := 0
		for colour < len(grounds)-1 && taken&(1<<colour) != 0 {
			colour++
		}
		for _, p := range members[tile] {
			painted[p] = 1 << colour
			grounds[colour].Box(canvas.Around(g.at(p), g.step, g.step))
		}
	}
	for i, ground := range grounds {
		c.Draw(ground, canvas.Style{Fill: canvas.Series(i).Faded(0.22), Crisp: true})
	}
	s.drawBorders(c, g)
}

// drawBorders draws a line between neighbouring points of different tiles.
func (s Space) drawBorders(c *canvas.Canvas, g spaceGrid) {
	tileAt := map[image.Point]int{}
	for _, point := range s.Points {
		tileAt[point.place()] = point.Tile
	}
	var borders canvas.Path
	for _, point := range s.Points {
		cell := canvas.Around(g.at(point.place()), g.step, g.step)
		for i, start := range []canvas.Point{{X: cell.Right, Y: cell.Bottom}, {X: cell.Left, Y: cell.Top}} {
			if tile, ok := tileAt[point.place().Add(image.Pt(1-i, i))]; ok && tile != point.Tile {
				borders.MoveTo(start)
				borders.LineTo(canvas.Point{X: cell.Right, Y: cell.Top})
			}
		}
	}
	c.Draw(borders, canvas.Style{Stroke: canvas.Muted, Width: 1, Crisp: true})
}

// drawArrows bends an arrow that would cross a point or hide one of an earlier kind.
func (g spaceGrid) drawArrows(c *canvas.Canvas, arrows []Arrow, colour canvas.Colour, kind int) {
	var shafts, heads canvas.Path
	headLength := min(6, g.step/4)
	for _, arrow := range arrows {
		from, to, d := g.at(arrow.From), g.at(arrow.To), arrow.To.Sub(arrow.From)
		if d == (image.Point{}) {
			size := g.step / 2
			shafts.MoveTo(from)
			shafts.CurveTo(from.Add(0, -size), from.Add(size, 0), from)
			continue
		}
		bend := 0.12 * float64(kind%3)
		if max(d.X, -d.X, d.Y, -d.Y) > 1 {
			bend = 0.2
		}
		control := canvas.Point{X: (from.X+to.X)/2 + bend*(to.Y-from.Y), Y: (from.Y+to.Y)/2 - bend*(to.X-from.X)}
		start, tip := from.Towards(control, g.radius), to.Towards(control, g.radius)
		neck := tip.Towards(control, headLength/2)
		shafts.MoveTo(start)
		shafts.CurveTo(start.Towards(control, start.Distance(control)*2/3), neck.Towards(control, neck.Distance(control)*2/3), neck)
		heads.Arrowhead(control, tip, headLength)
	}
	c.Draw(shafts, canvas.Style{Stroke: colour, Width: 1.1})
	c.Draw(heads, canvas.Style{Fill: colour})
}
