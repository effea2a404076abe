package cachesim

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/display"
)

// watchLevel simulates the accesses again, with a watch on the level of that name.
func (r *Result) watchLevel(ctx context.Context, level string, watchFor func(depth int) engine.Watch) error {
	if err := r.check(); err != nil {
		return err
	}
	depth, err := depthOf(r.settings.machine, level)
	if err != nil {
		return err
	}
	config := r.settings.caches()
	config.Classify, config.Watch = false, new(watchFor(depth))
	config.Watch.Level = depth
	return r.source.rerun(ctx, r.settings, config)
}

// Evictions says which array pushes which out of one level.
type Evictions struct {
	Level string
	// Pairs are in falling order of their counts.
	Pairs []Eviction
}

// An Eviction counts the lines of Victim that misses of By have replaced.
type Eviction struct {
	By, Victim string
	Count      int64
}

// Evictions simulates the accesses again to see which array evicts which from a
// level, such as "L1".
func (r *Result) Evictions(ctx context.Context, level string) (*Evictions, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if kernel := r.kernel(); kernel != nil {
		return kernel.evictions(r.Machine, level)
	}
	if len(r.Arrays) == 0 {
		return nil, fmt.Errorf("%s names no arrays; SetPressure and Addresses show where its misses fall", r.Name)
	}
	names, nameOf := r.siteNames()
	counts, e := make([][]int64, len(names)), new(Evictions)
	err := r.watchLevel(ctx, level, func(depth int) engine.Watch {
		e.Level = r.settings.machine.LevelName(depth)
		return engine.Watch{Evict: func(by, victim uint16) {
			row := &counts[nameOf[by]]
			*row = extended(*row, nameOf[victim])
			(*row)[nameOf[victim]]++
		}}
	})
	if err != nil {
		return nil, err
	}
	for by, row := range counts {
		for victim, count := range row {
			if count > 0 {
				e.Pairs = append(e.Pairs, Eviction{names[by], names[victim], count})
			}
		}
	}
	slices.SortStableFunc(e.Pairs, func(a, b Eviction) int { return cmp.Compare(b.Count, a.Count) })
	return e, nil
}

// Display shows the pairs, and their shares of all evictions.
func (e *Evictions) Display() display.View {
	if len(e.Pairs) == 0 {
		return display.Paragraph("Nothing is evicted from " + e.Level + ".")
	}
	total := int64(0)
	for _, pair := range e.Pairs {
		total += pair.Count
	}
	table := display.NewTable("A miss of,code", "Evicts a line of,code", "Evictions", "Share,percent,bar")
	table.Title, table.Note = "Evictions from "+e.Level, "Simulated."
	for _, pair := range e.Pairs {
		table.Add(pair.By, pair.Victim, pair.Count, ratio(pair.Count, total))
	}
	return table.Display()
}

// String returns the table as plain text.
func (e *Evictions) String() string { return e.Display().String() }

// SetPressure simulates the accesses again, and returns a heat map of a level's
// misses by set and time. Conflicts show as a few hot sets.
func (r *Result) SetPressure(ctx context.Context, level string) (display.Plot, error) {
	const maxRows, maxColumns = 64, 100
	plot := display.Plot{Kind: display.Heat, Y: display.Axis{Label: "Set"}, Z: display.Axis{Label: "Misses"}}
	err := r.watchLevel(ctx, level, func(depth int) engine.Watch {
		counts, sets := r.Levels[depth], r.settings.machine.Caches[depth].Sets()
		duration := uint64(max(counts.Accesses(), 1))
		setsInRow, timeInColumn := (sets-1)/maxRows+1, (duration-1)/maxColumns+1
		columns := (duration-1)/timeInColumn + 1
		plot.Title, plot.X.Label = counts.Name+" misses by set", "Share of "+counts.Name+"'s accesses made"
		if setsInRow > 1 {
			plot.Y.Label = fmt.Sprintf("Set (%d to a row)", setsInRow)
		}
		for column := range columns {
			plot.X.Names = append(plot.X.Names, fmt.Sprintf("%d%%", 100*column/columns))
		}
		for set := 0; set < sets; set += setsInRow {
			plot.Y.Names, plot.Cells = append(plot.Y.Names, fmt.Sprint(set)), append(plot.Cells, make([]float64, columns))
		}
		return engine.Watch{Miss: func(set int, time uint64) { plot.Cells[set/setsInRow][min(time/timeInColumn, columns-1)]++ }}
	})
	return plot, err
}

// Addresses makes one more pass, and plots addresses against time, with a colour
// for each array. Of a long run it takes a random sample.
func (r *Result) Addresses(ctx context.Context) (display.Plot, error) {
	const samples = 6000
	if err := r.check(); err != nil {
		return display.Plot{}, err
	}
	names, _ := r.siteNames()
	series := make([]display.Series, len(names))
	// Gaps of random length cannot fall in step with a loop.
	random, meanGap := rand.New(rand.NewPCG(1, 1)), (r.Accesses-1)/samples+1
	var time, next int64
	err := r.watchAccesses(ctx, "Sampling addresses", func(a engine.Access, name int) {
		if time == next {
			s := &series[name]
			s.Name, s.X, s.Y = names[name], append(s.X, float64(time)), append(s.Y, float64(a.Addr))
			next += 1 + random.Int64N(2*meanGap-1)
		}
		time++
	})
	plot := display.Plot{
		Kind: display.Points, Title: "Addresses of " + r.Name, X: display.Axis{Label: "Access"},
		Y:      display.Axis{Label: "Address", Unit: display.Hex},
		Series: slices.DeleteFunc(series, func(s display.Series) bool { return s.X == nil }),
	}
	if meanGap > 1 {
		plot.Title += fmt.Sprintf(" (one access in %s)", count(meanGap))
	}
	return plot, err
}
