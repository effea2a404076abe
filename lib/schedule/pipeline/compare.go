package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"loopbook/lib/cachesim"
	"loopbook/lib/display"
	"loopbook/lib/machine"
)

// A Comparison sets schedules side by side on the three things that they trade
// against one another: locality, recomputation and parallelism.
type Comparison struct {
	Machine   machine.Machine
	Schedules []Tradeoff
}

// A Tradeoff is one schedule's figures. Traffic is simulated, Parallelism is estimated, and the rest are exact.
type Tradeoff struct {
	Name       string
	Stores     int64 // by all the Funcs
	Operations int64 // loads, stores and arithmetic
	Scratch    int64 // bytes in one set of the buffers between the inputs and the output
	// Parallelism is the speed-up with as many cores as could be used, if each
	// stage's operations are shared equally among the iterations of its parallel loops.
	Parallelism float64
	// Traffic is the bytes that each level of cache, L1 first, exchanges with the next.
	// It starts with empty caches, runs on one core, and ends by writing back.
	Traffic []int64
}

// Compare lowers pipelines for one machine and one size of output, and simulates each.
// An input needs data only where it decides a coordinate.
func Compare(ctx context.Context, m machine.Machine, size []int, pipelines ...*Pipeline) (*Comparison, error) {
	if len(pipelines) == 0 {
		return nil, errors.New("there are no pipelines to compare")
	}
	comparison := &Comparison{Machine: m.Clone()}
	for i, p := range pipelines {
		p, err := p.For(m)
		if err != nil {
			return nil, err
		}
		name := cmp.Or(p.name, fmt.Sprint("schedule ", i+1))
		row, err := p.tradeoff(ctx, size)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		row.Name = name
		comparison.Schedules = append(comparison.Schedules, row)
	}
	return comparison, nil
}

func (p *Pipeline) tradeoff(ctx context.Context, size []int) (Tradeoff, error) {
	var row Tradeoff
	nest, err := p.Lower(ctx, size...)
	if err != nil {
		return row, err
	}
	longest := 0.0
	for i, usage := range nest.Funcs {
		row.Stores += usage.Stores
		row.Operations += usage.Operations
		longest += float64(usage.Operations) / float64(max(1, usage.Tasks))
		if i < len(nest.Funcs)-1 {
			row.Scratch += usage.Bytes
		}
	}
	row.Parallelism = float64(row.Operations) / longest
	simulated, err := cachesim.Run(ctx, p.machine(), nest.Args, nest.plain, cachesim.Flush())
	if err != nil {
		return row, err
	}
	for _, level := range simulated.Levels {
		row.Traffic = append(row.Traffic, level.BytesFromNext+level.BytesToNext)
	}
	return row, nil
}

// link names the path from a level of cache to the next.
func (c *Comparison) link(level int) string {
	next := "memory"
	if level+1 < len(c.Machine.Caches) {
		next = c.Machine.LevelName(level + 1)
	}
	return c.Machine.LevelName(level) + "–" + next
}

// Table returns a row for each schedule.
func (c *Comparison) Table() *display.Table {
	table := display.NewTable("Schedule", "Stores", "Operations,bar", "Scratch,bytes", "Parallelism,times")
	table.Note = "Traffic between levels is simulated, on one core of " + c.Machine.Name + ". Parallelism is estimated, and the rest is exact."
	for level := range c.Machine.Caches {
		table.Columns = append(table.Columns, display.Column{Name: c.link(level), Unit: display.Bytes})
	}
	for _, s := range c.Schedules {
		row := []any{s.Name, s.Stores, s.Operations, s.Scratch, s.Parallelism}
		for _, bytes := range s.Traffic {
			row = append(row, bytes)
		}
		table.Add(row...)
	}
	return table
}

// String returns the table.
func (c *Comparison) String() string { return c.Table().String() }

// Display shows the table, and plots recomputation against locality.
func (c *Comparison) Display() display.View {
	var points display.Series
	for _, s := range c.Schedules {
		points.X, points.Y = append(points.X, float64(s.Scratch)), append(points.Y, float64(s.Operations))
		points.Labels = append(points.Labels, s.Name)
		if s.Scratch == 0 { // which a log axis has no place for
			points.X[len(points.X)-1], points.Labels[len(points.X)-1] = 1, s.Name+" (no scratch)"
		}
	}
	return display.Stack(c.Table(), display.Plot{
		Kind: display.Points, Title: "Recomputation against locality", Series: []display.Series{points},
		X: display.Axis{Label: "scratch memory", Unit: display.Bytes, Log: 2, References: c.cacheSizes()},
		Y: display.Axis{Label: "operations"},
	})
}

// cacheSizes marks each level up to the first that holds every schedule's scratch.
func (c *Comparison) cacheSizes() []display.Reference {
	var most int64
	for _, s := range c.Schedules {
		most = max(most, s.Scratch)
	}
	var marks []display.Reference
	for level, cache := range c.Machine.Caches {
		marks = append(marks, display.Reference{At: float64(cache.Size), Label: c.Machine.LevelName(level)})
		if int64(cache.Size) >= most {
			break
		}
	}
	return marks
}
