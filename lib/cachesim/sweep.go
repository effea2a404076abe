package cachesim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"loopbook/lib/display"
)

// A SweepResult holds a simulation for each value of a parameter.
type SweepResult struct {
	Parameter string
	Values    []int
	Results   []*Result
}

// Sweep simulates, on all cores, the case that build returns for each value. The
// value may be anything that a case can vary: an argument, a tile size, a padding,
// the ways of a cache. Build is called in order, from the caller's goroutine.
func Sweep(ctx context.Context, parameter string, values []int, build func(value int) (Case, error)) (*SweepResult, error) {
	if len(values) == 0 || build == nil {
		return nil, errors.New("a sweep needs some values, and a function that builds the case for each")
	}
	at := func(i int, err error) error {
		if err == nil || errors.Is(err, context.Canceled) {
			return err
		}
		return fmt.Errorf("at %s = %d: %w", parameter, values[i], err)
	}
	cases := make([]Case, len(values))
	for i, value := range values {
		var err error
		if cases[i], err = build(value); err != nil {
			return nil, at(i, err)
		}
	}
	results, err := runAll(ctx, "Sweeping "+parameter, len(cases), func(ctx context.Context, i, workers int) (*Result, error) {
		r, err := cases[i].run(ctx, workers)
		return r, at(i, err)
	})
	if err != nil {
		return nil, err
	}
	return &SweepResult{parameter, slices.Clone(values), results}, nil
}

// Best returns the first value with the fewest misses in a level, such as "L1".
func (s *SweepResult) Best(level string) (int, error) {
	best, least := 0, int64(math.MaxInt64)
	for i, r := range s.Results {
		misses, has := measure(level).of(r, nil)
		if !has {
			return 0, fmt.Errorf("there is no level %q; the levels are %q", level, measuresOf(s.Results[i:i+1]))
		}
		if misses < least {
			best, least = s.Values[i], misses
		}
	}
	return best, nil
}

// Table returns the misses by value and level.
func (s *SweepResult) Table() *display.Table {
	return totalsTable(s.Results, display.Column{Name: s.Parameter}, func(i int) any { return s.Values[i] })
}

// Plot returns each level's misses against the parameter.
func (s *SweepResult) Plot() display.Plot {
	plot := display.Plot{
		Kind: display.Lines, X: display.Axis{Label: s.Parameter},
		Y: display.Axis{Label: "Misses"},
	}
	order := make([]int, len(s.Values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return s.Values[a] - s.Values[b] })
	if len(order) > 2 && !slices.ContainsFunc(s.Values, func(value int) bool { return value <= 0 || value&(value-1) != 0 }) {
		plot.X.Log = 2
	}
	for _, m := range measuresOf(s.Results) {
		series := display.Series{Name: string(m)}
		for _, i := range order {
			if misses, has := m.of(s.Results[i], nil); has {
				series.X, series.Y = append(series.X, float64(s.Values[i])), append(series.Y, float64(misses))
			}
		}
		series.Dashed = len(plot.Series) >= 2 // the outer levels often miss alike, and one line would hide the other
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// Display shows the plot and the table.
func (s *SweepResult) Display() display.View {
	return display.Stack(append([]any{s.Plot(), s.Table()}, notesOf(s.Results)...)...)
}

// String returns the sweep as plain text.
func (s *SweepResult) String() string { return s.Display().String() }
