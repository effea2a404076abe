package display

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"loopbook/internal/textgrid"
)

const (
	listedPoints   = 24 // longer series are summarised in text
	sparkColumns   = 40
	barTextColumns = 30
)

func (p Plot) text() string {
	var lines []string
	switch {
	case p.Kind == Heat:
		lines = p.heatText()
	case p.hasBars():
		lines = p.barText()
	case slices.ContainsFunc(p.Series, func(s Series) bool { return len(s.Y) > listedPoints }):
		lines = []string{p.summary().String()}
	default:
		lines = []string{p.listing().String()}
	}
	for _, axis := range []Axis{p.X, p.Y} {
		for _, reference := range axis.References {
			lines = append(lines, cmp.Or(reference.Label, "reference")+" at "+axis.Unit.Format(reference.At))
		}
	}
	return withTitle(p.Title, lines...)
}

func (p Plot) seriesName(index int) string {
	if len(p.Series) == 1 {
		return cmp.Or(p.Series[0].Name, p.Y.Label, "y")
	}
	return cmp.Or(p.Series[index].Name, fmt.Sprint("y", index+1))
}

// listing has a column for each series, and a row for each x.
func (p Plot) listing() Table {
	table := Table{Columns: []Column{{Name: cmp.Or(p.X.Label, "x"), Unit: p.X.Unit}}}
	type key struct {
		x          float64
		occurrence int
	}
	rows := map[key]int{}
	for i, series := range p.Series {
		table.Columns = append(table.Columns, Column{Name: p.seriesName(i), Unit: p.Y.Unit})
		seen := map[float64]int{}
		for j, y := range series.Y {
			x := series.x(j)
			row, ok := rows[key{x, seen[x]}]
			if !ok {
				row = len(table.Rows)
				rows[key{x, seen[x]}] = row
				table.Rows = append(table.Rows, make([]any, 1+len(p.Series)))
				if table.Rows[row][0] = x; p.X.Names != nil && x == math.Trunc(x) {
					table.Rows[row][0] = p.X.name(int(x))
				}
			}
			seen[x]++
			if !math.IsNaN(y) {
				table.Rows[row][1+i] = y
			}
			if j < len(series.Labels) && series.Labels[j] != "" {
				table.Rows[row] = append(table.Rows[row], series.Labels[j])
			}
		}
	}
	return table
}

// summary gives each series' range and outline.
func (p Plot) summary() *Table {
	table := NewTable("", "points", cmp.Or(p.X.Label, "x"), cmp.Or(p.Y.Label, "y"), "")
	for i, series := range p.Series {
		xs, ys := newSpread(Axis{Log: p.X.Log, Unit: p.X.Unit}), newSpread(Axis{Log: p.Y.Log, Unit: p.Y.Unit})
		for j, y := range series.Y {
			xs.add(series.x(j))
			ys.add(y)
		}
		table.Add(p.seriesName(i), len(series.Y), xs.String(), ys.String(), sparkline(series, xs.scale(0), ys.scale(0)))
	}
	return table
}

func (s *spread) String() string {
	if s.low > s.high {
		return "none"
	}
	return s.axis.Unit.Format(s.low) + " to " + s.axis.Unit.Format(s.high)
}

// sparkline draws the highest y of each stretch of x.
func sparkline(s Series, xs, ys scale) string {
	levels := []rune(" ▁▂▃▄▅▆▇█")
	line := slices.Repeat(levels[:1], min(sparkColumns, len(s.Y)))
	for i, y := range s.Y {
		if xs.shows(s.x(i)) && ys.shows(y) {
			column := xs.shade(s.x(i), len(line))
			line[column] = max(line[column], levels[1+ys.shade(y, len(levels)-1)])
		}
	}
	return string(line)
}

func (p Plot) barText() []string {
	longest := 0.0
	for _, series := range p.Series {
		for _, y := range series.Y {
			if isFinite(y) {
				longest = max(longest, math.Abs(y))
			}
		}
	}
	var names, seriesNames, values, bars []string
	for group := range p.groups() {
		name := p.X.name(group)
		for i, series := range p.Series {
			// An empty layer of a stack has no row, unless its group would lose its name.
			if group < len(series.Y) && !math.IsNaN(series.Y[group]) && (p.Kind != StackedBars || series.Y[group] != 0 || name != "" && i == len(p.Series)-1) {
				names, name = append(names, name), ""
				seriesNames = append(seriesNames, shortLabel(p.Series[i].Name))
				values = append(values, p.Y.Unit.Format(series.Y[group]))
				bars = append(bars, textgrid.Bar(math.Abs(series.Y[group])/longest, barTextColumns))
			}
		}
	}
	width := textgrid.Width(strings.Join(values, "\n"))
	for i, value := range values {
		values[i] = textgrid.Right(value, width) + " " + bars[i]
	}
	var blocks []string
	for _, column := range [][]string{names, seriesNames, values} {
		if block := strings.Join(column, "\n"); textgrid.Width(block) > 0 {
			blocks = append(blocks, block)
		}
	}
	return []string{withTitle(p.Y.Label, textgrid.SideBySide(blocks, 2))}
}

// heatText lists a small matrix, and shades a large one.
func (p Plot) heatText() []string {
	const listedColumns, shadedColumns, shadedRows = 12, 64, 24
	if len(p.Cells) <= listedPoints && len(p.Cells[0]) <= listedColumns {
		table := Table{Columns: []Column{{Name: p.Y.Label}}}
		for x := range p.Cells[0] {
			table.Columns = append(table.Columns, Column{Name: p.X.name(x), Unit: p.Z.Unit})
		}
		for y, row := range p.Cells {
			cells := []any{p.Y.name(y)}
			for _, value := range row {
				cells = append(cells, value)
			}
			table.Add(cells...)
		}
		return []string{table.String()}
	}
	const shades = ".:-=+*#%@"
	colours := p.heatScale()
	var lines []string
	for _, row := range p.coarseCells(shadedColumns, shadedRows) {
		line := []byte(strings.Repeat(" ", len(row)))
		for x, value := range row {
			if !math.IsNaN(value) {
				line[x] = shades[colours.shade(value, len(shades))]
			}
		}
		lines = append(lines, strings.TrimRight(string(line), " "))
	}
	return append(lines, fmt.Sprintf("%d rows, %d columns; %s runs from %s to %s", len(p.Cells), len(p.Cells[0]), shades,
		p.Z.Unit.Format(colours.unwarp(colours.start)), p.Z.Unit.Format(colours.unwarp(colours.end))))
}
