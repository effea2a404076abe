package display

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"loopbook/lib/display/internal/canvas"
	"loopbook/lib/display/internal/layered"
)

// A Graph is boxes joined by arrows, drawn in layers. It may have cycles,
// edges from a node to itself, and several edges between two nodes.
type Graph struct {
	Title string
	Nodes []Node
	Edges []Edge
}

// A Node is a box in a [Graph].
type Node struct {
	Label string
	Note  string // smaller lines under the label
	Group int    // nodes of one positive group share a colour; 0 is grey
}

// An Edge is an arrow in a [Graph].
type Edge struct {
	From, To int // indices of Nodes
	Label    string
	Tone     Tone // Info is grey
	Dashed   bool
}

const (
	maxGraphNodes = 200 // larger graphs are shown as text
	maxGraphEdges = 600
	widestGraph   = 980 // a wider graph flows downwards
	loopHeight    = 18
)

// Display shows the graph.
func (g Graph) Display() View {
	for i, edge := range g.Edges {
		if min(edge.From, edge.To) < 0 || max(edge.From, edge.To) >= len(g.Nodes) {
			return failure(fmt.Errorf("edge %d joins nodes %d and %d, but the graph has %d nodes", i, edge.From, edge.To, len(g.Nodes)))
		}
	}
	if len(g.Nodes) > maxGraphNodes || len(g.Edges) > maxGraphEdges {
		return Stack(Note(fmt.Sprintf("Too large to draw: the limits are %d nodes and %d edges.", maxGraphNodes, maxGraphEdges)), Text(g.text()))
	}
	return figureView(cmp.Or(g.Title, "graph"), g.draw, g.text)
}

// String lists each node with the edges that leave it.
func (g Graph) String() string { return g.Display().String() }

func (g Graph) text() string {
	items := make([]Tree, len(g.Nodes))
	for i, node := range g.Nodes {
		items[i] = Tree{Label: oneLine(node.Label), Note: strings.Join(node.noteLines(), "; ")}
	}
	for _, edge := range g.Edges {
		items[edge.From].Children = append(items[edge.From].Children, Tree{Label: "→ " + items[edge.To].Label, Note: oneLine(edge.Label)})
	}
	return withTitle(g.Title, Tree{Children: items}.String())
}

// A graphDrawing is a graph laid out in one direction.
type graphDrawing struct {
	Graph
	downwards bool
	links     []Edge   // between different nodes
	loops     [][]Edge // by node
	layout    layered.Layout
	origin    canvas.Point
}

func (g Graph) draw() *canvas.Canvas {
	d := &graphDrawing{Graph: g, loops: make([][]Edge, len(g.Nodes))}
	for _, edge := range g.Edges {
		if edge.From == edge.To {
			d.loops[edge.From] = append(d.loops[edge.From], edge)
		} else {
			d.links = append(d.links, edge)
		}
	}
	if d.place(); d.layout.Size.Along > widestGraph {
		d.downwards = true
		d.place()
	}
	size := d.point(d.layout.Size)
	c := &canvas.Canvas{Width: max(size.X+2*figureMargin, titleWidth(g.Title))}
	d.origin = canvas.Point{X: figureMargin, Y: drawHeading(c, g.Title, nil)}
	c.Height = d.bottom() + figureMargin
	for i := range d.links {
		d.drawLink(c, i)
	}
	for i, edge := range d.links {
		font := anchored(edge.font(), canvas.Middle)
		font.Halo = true
		at := d.point(d.layout.Routes[i].Label)
		if !d.downwards {
			at.Y -= lineHeight / 2
		}
		c.Text(at, shortLabel(edge.Label), font)
	}
	for i := range g.Nodes {
		d.drawNode(c, i)
	}
	return c
}

// bottom returns the lowest y that is drawn on. In a row, the room that balances a node's loops stays empty.
func (d *graphDrawing) bottom() float64 {
	if d.downwards {
		return d.point(d.layout.Size).Y
	}
	y := d.origin.Y
	for i, node := range d.Nodes {
		_, height := node.size()
		y = max(y, d.point(d.layout.Nodes[i]).Y+height/2)
	}
	for _, route := range d.layout.Routes {
		for _, via := range route.Via {
			y = max(y, d.point(via).Y)
		}
	}
	return y
}

func (d *graphDrawing) extent(width, height float64) layered.Extent {
	if d.downwards {
		return layered.Extent{Along: height, Across: width}
	}
	return layered.Extent{Along: width, Across: height}
}

func (d *graphDrawing) point(e layered.Extent) canvas.Point {
	if d.downwards {
		return d.origin.Add(e.Across, e.Along)
	}
	return d.origin.Add(e.Along, e.Across)
}

func (d *graphDrawing) place() {
	sizes := make([]layered.Extent, len(d.Nodes))
	for i, node := range d.Nodes {
		width, height := node.size()
		if loops := d.loops[i]; len(loops) > 0 {
			// Loops and their labels stand to one side; the other gets as much, to keep the box centred.
			labelWidth, labelHeight := 0.0, float64(lineHeight*len(loops))
			for _, loop := range loops {
				labelWidth = max(labelWidth, smallFont.Measure(shortLabel(loop.Label)))
			}
			if d.downwards {
				width, height = width+2*(loopHeight+labelWidth), max(height, labelHeight)
			} else {
				width, height = max(width, labelWidth), height+2*(loopHeight+labelHeight)
			}
		}
		sizes[i] = d.extent(width, height)
	}
	edges := make([]layered.Edge, len(d.links))
	for i, edge := range d.links {
		edges[i] = layered.Edge{From: edge.From, To: edge.To}
		if edge.Label != "" {
			edges[i].Label = d.extent(smallFont.Measure(shortLabel(edge.Label)), lineHeight)
		}
	}
	d.layout = layered.Place(sizes, edges)
}

var nodeFont = canvas.Font{Size: 12, Colour: canvas.Ink, Bold: true, Anchor: canvas.Middle}

func (n Node) noteLines() []string {
	var lines []string
	for line := range strings.Lines(n.Note) {
		lines = append(lines, shortLabel(line))
	}
	return lines
}

func (n Node) size() (width, height float64) {
	width = max(20, nodeFont.Measure(shortLabel(n.Label)))
	for _, line := range n.noteLines() {
		width = max(width, smallFont.Measure(line))
	}
	return width + 20, float64(lineHeight*(1+len(n.noteLines())) + 12)
}

func (e Edge) colour() canvas.Colour {
	if e.Tone == Info {
		return canvas.Muted
	}
	return e.Tone.colour()
}

func (e Edge) font() canvas.Font { return canvas.Font{Size: smallFont.Size, Colour: e.colour()} }

// stroke draws the edge along a path that ends at tip, coming from the direction of from.
func (e Edge) stroke(c *canvas.Canvas, path canvas.Path, from, tip canvas.Point) {
	c.Draw(path, canvas.Style{Stroke: e.colour(), Width: 1.2, Dashed: e.Dashed})
	var head canvas.Path
	head.Arrowhead(from, tip, 7)
	c.Draw(head, canvas.Style{Fill: e.colour()})
}

// port returns where an edge that passes via meets a node's side.
func (d *graphDrawing) port(node int, via layered.Extent) layered.Extent {
	centre, size := d.layout.Nodes[node], d.extent(d.Nodes[node].size())
	reach := size.Across/2 - 4
	return layered.Extent{
		Along:  centre.Along + math.Copysign(size.Along/2, via.Along-centre.Along),
		Across: centre.Across + reach*math.Tanh((via.Across-centre.Across)/(3*reach)),
	}
}

func (d *graphDrawing) drawLink(c *canvas.Canvas, index int) {
	edge, via := d.links[index], d.layout.Routes[index].Via
	at, tip := d.port(edge.From, via[0]), d.port(edge.To, via[len(via)-1])
	neck := tip
	neck.Along -= math.Copysign(6, tip.Along-at.Along)
	var path canvas.Path
	path.MoveTo(d.point(at))
	stops := slices.Concat(via, []layered.Extent{neck})
	if !d.downwards && edge.Label != "" {
		// Run straight under the label, which is at the first stop.
		reach := math.Copysign(smallFont.Measure(shortLabel(edge.Label))/2, tip.Along-at.Along)
		stops = slices.Insert(stops, 0, stops[0])
		stops[0].Along -= reach
		stops[1].Along += reach
	}
	for _, next := range stops {
		half := (at.Along + next.Along) / 2
		path.CurveTo(d.point(layered.Extent{Along: half, Across: at.Across}),
			d.point(layered.Extent{Along: half, Across: next.Across}), d.point(next))
		at = next
	}
	edge.stroke(c, path, d.point(neck), d.point(tip))
}

func (d *graphDrawing) drawNode(c *canvas.Canvas, index int) {
	node := d.Nodes[index]
	width, height := node.size()
	box := canvas.Around(d.point(d.layout.Nodes[index]), width, height)
	colour := canvas.Muted
	if node.Group > 0 {
		colour = canvas.Series(node.Group - 1)
	}
	c.Box(box, canvas.Style{Fill: canvas.Paper})
	c.Box(box, canvas.Style{Fill: colour.Faded(0.16), Stroke: colour, Width: 1.2})
	at := canvas.Point{X: box.Centre().X, Y: box.Top + 6 + lineHeight/2}
	c.Text(at, shortLabel(node.Label), nodeFont)
	for _, line := range node.noteLines() {
		at.Y += lineHeight
		c.Text(at, line, anchored(smallFont, canvas.Middle))
	}
	if len(d.loops[index]) > 0 {
		d.drawLoops(c, box, d.loops[index])
	}
}

// drawLoops draws a node's edges to itself as one loop, in the gravest of their tones, with all their labels.
func (d *graphDrawing) drawLoops(c *canvas.Canvas, box canvas.Box, loops []Edge) {
	side, outX, outY := canvas.Point{X: box.Centre().X, Y: box.Top}, 0.0, -1.0
	text, anchor := side.Add(0, -loopHeight-lineHeight*(float64(len(loops))-0.5)), canvas.Middle
	if d.downwards {
		side, outX, outY = canvas.Point{X: box.Right, Y: box.Centre().Y}, 1, 0
		text, anchor = side.Add(loopHeight, -lineHeight*float64(len(loops)-1)/2), canvas.Start
	}
	at := func(out, sideways float64) canvas.Point {
		return side.Add(out*outX-sideways*outY, out*outY+sideways*outX)
	}
	gravest := loops[0]
	for i, loop := range loops {
		c.Text(text.Add(0, float64(i*lineHeight)), shortLabel(loop.Label), anchored(loop.font(), anchor))
		if loop.Tone > gravest.Tone {
			gravest = loop
		}
	}
	var path canvas.Path
	path.MoveTo(at(0, -7))
	path.CurveTo(at(20, -14), at(20, 12), at(5, 8))
	gravest.stroke(c, path, at(20, 12), at(0, 7))
}
