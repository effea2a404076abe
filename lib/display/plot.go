package display

import (
	"cmp"
	"errors"
	"fmt"
)

// A Plot is a chart. [Line], [Scatter], [Bar] and [HeatMap] make one in a
// single call; for more control, change its fields or write it as a literal.
// NaN and infinite values, and those that a log axis cannot show, leave gaps.
//
// A line keeps the highest, lowest and last point of each column of pixels. Beyond
// 6,000 such points or 3,000 dots, the series are drawn as an image of 2-pixel cells,
// later series on top. A heat map larger than 256 × 160 shows the means of blocks.
// A point's label is left out where there is no free room for it.
type Plot struct {
	Kind   PlotKind
	Title  string
	X, Y   Axis
	Series []Series // of every kind but Heat

	Cells [][]float64 // of a heat map: rows from the top, each from the left
	Z     Axis        // a heat map's scale of colours

	Width, Height int // in pixels; 0 chooses
}

// A PlotKind says how a [Plot] draws its data.
type PlotKind int

// The kinds of plot.
const (
	Lines PlotKind = iota
	Points
	Bars // a group for each of X.Names, with a bar for each series
	StackedBars
	Heat
)

// A Series is one line, one set of points, or one bar of each group.
type Series struct {
	Name   string    // for the legend
	X      []float64 // nil means 0, 1, 2 and so on; bars have none
	Y      []float64
	Labels []string // written beside the points; may be short, or hold empty strings
	Points bool     // in a plot of Lines, do not join this series
	Dashed bool
}

// An Axis describes one direction of a [Plot].
type Axis struct {
	Label      string
	Unit       Unit
	Log        int      // the base of a logarithmic axis, such as 2 or 10; 0 is linear
	Min, Max   float64  // the range; if they are equal, it fits the data
	Names      []string // names for the positions 0, 1, 2 and so on
	References []Reference
}

// A Reference is a labelled line across a plot, such as the size of a cache.
type Reference struct {
	At    float64
	Label string
}

// Limits on what a plot may ask for.
const (
	smallestPlot, largestPlot = 120, 4000 // pixels
	maxBars                   = 2000
)

// Display shows the plot, or why it cannot be drawn.
func (p Plot) Display() View {
	if err := p.check(); err != nil {
		return failure(err)
	}
	return figureView(cmp.Or(p.Title, "plot"), p.draw, p.text)
}

// String returns the plot as plain text: bars, shades or a table of its values.
func (p Plot) String() string { return p.Display().String() }

func (p Plot) hasBars() bool { return p.Kind == Bars || p.Kind == StackedBars }

func (p Plot) check() error {
	if p.Kind < Lines || p.Kind > Heat {
		return fmt.Errorf("plot: unknown kind %d", p.Kind)
	}
	for _, size := range []int{p.Width, p.Height} {
		if size != 0 && (size < smallestPlot || size > largestPlot) {
			return fmt.Errorf("plot: a width or height of %d pixels is outside %d to %d", size, smallestPlot, largestPlot)
		}
	}
	if err := errors.Join(p.X.check("X"), p.Y.check("Y"), p.Z.check("Z")); err != nil {
		return err
	}
	if p.Kind == Heat {
		return p.checkCells()
	}
	for i, series := range p.Series {
		if err := p.checkSeries(series); err != nil {
			return fmt.Errorf("plot: series %s %w", cmp.Or(series.Name, fmt.Sprint(i+1)), err)
		}
	}
	if bars := p.groups() * len(p.Series); p.hasBars() && bars > maxBars {
		return fmt.Errorf("plot: %d bars are more than the limit of %d; use Line", bars, maxBars)
	}
	if p.hasBars() && p.X.Log != 0 {
		return errors.New("plot: bars stand at names, so X cannot be logarithmic; use LogY for their lengths")
	}
	return nil
}

func (a Axis) check(name string) error {
	switch {
	case a.Log < 0 || a.Log == 1:
		return fmt.Errorf("plot: %d cannot be the base of the %s axis; use 2 or 10", a.Log, name)
	case a.Log != 0 && a.Names != nil:
		return fmt.Errorf("plot: the %s axis has names, so it cannot be logarithmic", name)
	case !isFinite(a.Min) || !isFinite(a.Max) || a.Min > a.Max:
		return fmt.Errorf("plot: the %s axis cannot run from %v to %v; set Min and Max, in that order", name, a.Min, a.Max)
	case a.Log != 0 && a.Min < a.Max && a.Min <= 0:
		return fmt.Errorf("plot: the logarithmic %s axis cannot start at %v; set a positive Min", name, a.Min)
	}
	return nil
}

func (p Plot) checkSeries(s Series) error {
	switch {
	case s.X != nil && p.hasBars():
		return errors.New("has X values, but bars stand at the X axis's Names")
	case s.X != nil && len(s.X) != len(s.Y):
		return fmt.Errorf("has %d x values and %d y values", len(s.X), len(s.Y))
	case len(s.Labels) > len(s.Y):
		return fmt.Errorf("has %d labels for %d values", len(s.Labels), len(s.Y))
	case p.hasBars() && p.X.Names != nil && len(s.Y) > len(p.X.Names):
		return fmt.Errorf("has %d values for %d names", len(s.Y), len(p.X.Names))
	}
	return nil
}

func (p Plot) checkCells() error {
	if len(p.Cells) == 0 || len(p.Cells[0]) == 0 {
		return errors.New("plot: the heat map has no cells")
	}
	for i, row := range p.Cells {
		if len(row) != len(p.Cells[0]) {
			return fmt.Errorf("plot: row %d of the heat map has %d cells, but row 0 has %d", i, len(row), len(p.Cells[0]))
		}
	}
	if p.X.Log != 0 || p.Y.Log != 0 {
		return errors.New("plot: a heat map's rows and columns are evenly spaced; name them with Names, or use LogZ for the colours")
	}
	if p.X.Names != nil && len(p.X.Names) != len(p.Cells[0]) || p.Y.Names != nil && len(p.Y.Names) != len(p.Cells) {
		return fmt.Errorf("plot: the heat map has %d columns and %d rows, but %d and %d names for them",
			len(p.Cells[0]), len(p.Cells), len(p.X.Names), len(p.Y.Names))
	}
	return nil
}

// groups returns the number of groups of bars.
func (p Plot) groups() int {
	count := len(p.X.Names)
	for _, series := range p.Series {
		count = max(count, len(series.Y))
	}
	return count
}

func (s Series) x(i int) float64 {
	if s.X == nil {
		return float64(i)
	}
	return s.X[i]
}

// name returns the name of a position on an axis of names, or else its number.
func (a Axis) name(position int) string {
	if position >= 0 && position < len(a.Names) {
		return shortLabel(a.Names[position])
	}
	return fmt.Sprint(position)
}

// shows reports whether the value has a place on the axis.
func (a Axis) shows(value float64) bool { return isFinite(value) && (a.Log == 0 || value > 0) }
