package predict

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"loopbook/internal/args"
	"loopbook/internal/cost"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// A Comparison sets predictions side by side. The first is the baseline.
type Comparison struct {
	Predictions []*Prediction `json:"predictions"`
}

// Compare predicts several programs with the same arguments on one machine. An argument need be
// taken by only one of them.
func Compare(ctx context.Context, m machine.Machine, arguments loop.Args, programs ...*loop.Program) (*Comparison, error) {
	if len(programs) == 0 || slices.Contains(programs, nil) {
		return nil, errors.New("a program is missing")
	}
	trees := lists.Map(programs, tree.Of)
	progress := display.StartProgress(ctx, "predicting", int64(len(programs)))
	defer progress.Done()
	c := &Comparison{}
	for i, p := range programs {
		prediction, err := Time(ctx, m, args.For(trees[i], trees, arguments), p)
		if err != nil {
			return nil, err
		}
		c.Predictions = append(c.Predictions, prediction)
		progress.Add(1)
	}
	return c, nil
}

// labels tells apart programs of one name by their launches, or else by their places in the list.
func (c *Comparison) labels() []string {
	labels := make([]string, len(c.Predictions))
	for i, p := range c.Predictions {
		labels[i] = p.Name
		for j, other := range c.Predictions {
			if j == i || other.Name != p.Name {
				continue
			}
			launch := p.subject.options.Launch
			if launch == other.subject.options.Launch {
				labels[i] = p.Name + " #" + strconv.Itoa(i+1)
				break
			}
			labels[i] = p.Name + " (" + extents(launch.Grid) + " of " + extents(launch.Block) + ")"
		}
	}
	return labels
}

func extents(size [3]int) string {
	text := strconv.Itoa(size[0])
	for dim, extent := range size[1:] {
		if slices.Max(size[dim+1:]) > 1 {
			text += "×" + strconv.Itoa(max(extent, 1))
		}
	}
	return text
}

// Table has a row for each program. The columns of a mapped program are those of its costliest kernel.
func (c *Comparison) Table() *display.Table {
	more := []string{"Vectors", "Cycles an iteration"}
	if len(c.Predictions) > 0 && len(c.Predictions[0].Kernels) > 0 {
		more = kernelColumns
	}
	table := display.NewTable(slices.Concat([]string{"Program", "Time,seconds", "Speed-up,times,bar", "Bound"}, more)...)
	for i, label := range c.labels() {
		p := c.Predictions[i]
		row := []any{label, digits(p.Seconds), c.Predictions[0].Seconds / p.Seconds, p.Bound}
		if len(p.Kernels) > 0 {
			row = append(row, p.Kernels[0].cells()...)
		} else if len(p.Loops) > 0 && p.estimate != nil {
			row = append(row, vectorsOf(p.estimate.Loops[0]), digits(p.Loops[0].Cycles))
		}
		table.Add(row...)
	}
	return table
}

func vectorsOf(l cost.Loop) string {
	switch {
	case l.Lanes > 1 && l.InOrderSum:
		return strconv.Itoa(l.Lanes) + " wide, but summed singly"
	case l.Lanes > 1:
		return strconv.Itoa(l.Lanes) + " wide"
	case l.Packed > 1:
		return strconv.Itoa(l.Packed) + " wide"
	}
	return "none"
}

// Plot shows where each program's time goes.
func (c *Comparison) Plot() display.Plot {
	const other, worthColour, worthShowing = "other", 0.1, 0.005
	plot := display.Plot{Kind: display.StackedBars, Title: "Where the time goes", X: display.Axis{Names: c.labels()}, Y: display.Axis{Unit: display.Seconds}}
	series := func(name string) int {
		return slices.IndexFunc(plot.Series, func(s display.Series) bool { return s.Name == name })
	}
	for _, p := range c.Predictions {
		for _, part := range p.Parts {
			if part.Seconds >= worthColour*p.Seconds && series(part.Bound) < 0 {
				plot.Series = append(plot.Series, display.Series{Name: part.Bound, Y: make([]float64, len(c.Predictions))})
			}
		}
	}
	plot.Series = append(plot.Series, display.Series{Name: other, Y: make([]float64, len(c.Predictions))})
	for i, p := range c.Predictions {
		for _, part := range p.Parts {
			at := series(part.Bound)
			if at < 0 || part.Seconds < worthShowing*p.Seconds {
				at = series(other)
			}
			plot.Series[at].Y[i] += part.Seconds
		}
	}
	return plot
}

// Display shows the table and the plot.
func (c *Comparison) Display() display.View {
	if len(c.Predictions) == 0 {
		return display.View{}
	}
	all := *c.Predictions[0]
	all.Notes, all.Threads = nil, 0
	for _, p := range c.Predictions {
		all.SamplingError = max(all.SamplingError, p.SamplingError)
		all.Notes = lists.AppendNew(all.Notes, p.Notes...)
	}
	return display.Stack(c.Table(), c.Plot(), all.notes())
}

// String returns the comparison as plain text.
func (c *Comparison) String() string { return c.Display().String() }
