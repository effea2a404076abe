package tune

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"loopbook/internal/lists"
	"loopbook/lib/display"
)

func (t Trial) rank() float64 {
	if t.Refusal != nil {
		return math.Inf(1)
	}
	return t.Cost
}

func (s *Search) rows() []int {
	if len(s.grid.Y) == 0 {
		return []int{0}
	}
	return s.grid.Y
}

func (s *Search) label(t Trial) string {
	if len(s.grid.Y) == 0 {
		return fmt.Sprintf("%s = %d", s.grid.XName, t.X)
	}
	return fmt.Sprintf("%s = %d, %s = %d", s.grid.XName, t.X, s.grid.YName, t.Y)
}

// Plot returns the heat map of the costs, in which a refused pair is blank.
func (s *Search) Plot() display.Plot {
	plot := display.Plot{Kind: display.Heat, Title: s.cost.Label, X: sizeAxis(s.grid.XName, s.grid.X), Y: sizeAxis(s.grid.YName, s.grid.Y), Z: s.cost}
	plot.Z.Label = "" // the title says it
	if len(s.grid.Y) == 0 {
		plot.Y = display.Axis{Names: []string{""}}
	}
	dearest := 0.0
	for _, y := range s.rows() {
		row := slices.Repeat([]float64{math.NaN()}, len(s.grid.X))
		for i, x := range s.grid.X {
			if at := slices.IndexFunc(s.Trials, func(t Trial) bool { return t.X == x && t.Y == y && t.Refusal == nil }); at >= 0 {
				row[i], dearest = s.Trials[at].Cost, max(dearest, s.Trials[at].Cost)
			}
		}
		plot.Cells = append(plot.Cells, row)
	}
	if least := s.Best().Cost; least > 0 && dearest > 10*least {
		plot.Z.Log = 10
	}
	return plot
}

func sizeAxis(name string, sizes []int) display.Axis {
	return display.Axis{Label: name, Names: lists.Map(sizes, strconv.Itoa)}
}

// Table returns the trials that ran, the cheapest first.
func (s *Search) Table() *display.Table {
	table := &display.Table{Note: s.Method, Columns: []display.Column{
		{Name: "Sizes", Code: true}, {Name: s.cost.Label, Unit: s.cost.Unit}, {Name: "Gain", Unit: display.Times, Bar: true},
	}}
	for _, trial := range s.Trials {
		if trial.Refusal == nil {
			var gain any
			if trial.Cost > 0 {
				gain = s.Baseline / trial.Cost
			}
			table.Add(s.label(trial), trial.Cost, gain)
		}
	}
	table.Footer = []any{"as given", s.Baseline, nil}
	return table
}

// Display shows the heat map beside the best few trials, and why any were refused.
func (s *Search) Display() display.View {
	const best = 5
	table := s.Table()
	table.Rows, table.Note = table.Rows[:min(best, len(table.Rows))], ""
	parts := []any{display.Row(s.Plot(), table), display.Note(s.Method)}
	var refusals []any
	for _, trial := range s.Trials {
		if trial.Refusal != nil {
			refusals = append(refusals, display.Text(s.label(trial)+": "+trial.Refusal.Error()))
		}
	}
	if refusals != nil {
		parts = append(parts, display.Details(fmt.Sprintf("%d of %d refused", len(refusals), len(s.Trials)), refusals...))
	}
	return display.Stack(parts...)
}

// String returns the search as plain text.
func (s *Search) String() string { return s.Display().String() }
