package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/lists"
	"loopbook/lib/cachesim"
	"loopbook/lib/display"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/predict"
	"loopbook/lib/schedule"
)

// A Grid is the pairs of sizes to try.
type Grid struct {
	// X runs across the heat map and Y down. To vary one size, leave Y out; Steps then gets a y of 0.
	X, Y []int
	// XName and YName label the sizes. They default to x and y.
	XName, YName string
	// Steps returns the schedule for a pair. It is called in order, from the caller's goroutine.
	Steps func(x, y int) []schedule.Step
}

// maxTrials is the most pairs in a grid.
const maxTrials = 1024

// A Trial is one pair of sizes, with what it cost.
type Trial struct {
	X, Y    int
	Program *loop.Program
	// Cost is in misses or in seconds.
	Cost float64
	// Refusal is why the pair has no Program and no Cost, or nil.
	Refusal error
}

// A Search holds the trials of a [Grid].
type Search struct {
	// Trials are ranked: the cheapest first, ties in the order of the grid, and the refused ones last.
	Trials []Trial
	// Baseline is the cost of the program as it was given.
	Baseline float64
	// Method says how the costs were obtained.
	Method string

	grid Grid
	cost display.Axis
}

// Best returns the cheapest trial.
func (s *Search) Best() Trial {
	if len(s.Trials) == 0 {
		return Trial{}
	}
	return s.Trials[0]
}

// ByMisses simulates p for each pair of sizes, and ranks them by the misses in a level of m, such as "L1".
func ByMisses(ctx context.Context, m machine.Machine, level string, args loop.Args, p *loop.Program, grid Grid) (*Search, error) {
	var levels []string
	for i := range m.Caches {
		levels = append(levels, m.LevelName(i))
	}
	index := slices.Index(levels, level)
	if index < 0 {
		return nil, fmt.Errorf("there is no level %q; the levels are %q", level, levels)
	}
	s := &Search{Method: "simulated on " + cmp.Or(m.Name, "the given caches"), cost: display.Axis{Label: level + " misses"}}
	return s.run(ctx, p, grid, func(programs []*loop.Program) ([]float64, error) {
		comparison, err := cachesim.Compare(ctx, m, args, programs...)
		if err != nil {
			return nil, err
		}
		misses := lists.Map(comparison.Results, func(result *cachesim.Result) float64 { return float64(result.Levels[index].Misses()) })
		return misses, nil
	})
}

// ByPrediction ranks the pairs of sizes by the time that [predict.Time] estimates on m. It needs no
// compiler, and takes no longer for large sizes.
func ByPrediction(ctx context.Context, m machine.Machine, args loop.Args, p *loop.Program, grid Grid) (*Search, error) {
	s := &Search{Method: "estimated for " + cmp.Or(m.Name, "the given machine"), cost: display.Axis{Label: "Time", Unit: display.Seconds}}
	return s.run(ctx, p, grid, func(programs []*loop.Program) (seconds []float64, err error) {
		for _, program := range programs {
			prediction, err := predict.Time(ctx, m, args, program)
			if err != nil {
				return nil, err
			}
			seconds = append(seconds, prediction.Seconds)
		}
		return seconds, nil
	})
}

// ByTime compiles and times p for each pair of sizes as [loop.Compiler.Bench] does, and ranks them by
// their fastest run. A pair whose results differ from p's in any bit is refused.
func ByTime(ctx context.Context, compiler loop.Compiler, args loop.Args, p *loop.Program, grid Grid) (*Search, error) {
	s := &Search{cost: display.Axis{Label: "Time", Unit: display.Seconds}}
	return s.run(ctx, p, grid, func(programs []*loop.Program) ([]float64, error) {
		benchmark, err := compiler.Bench(ctx, args, programs...)
		if err != nil {
			return nil, err
		}
		s.Method = "measured: wall time, " + benchmark.Method
		var seconds []float64
		for i, timing := range benchmark.Programs {
			seconds = append(seconds, timing.Seconds)
			if at := slices.IndexFunc(timing.Arrays, func(d loop.Difference) bool { return d.Different > 0 }); at >= 0 {
				trial := &s.Trials[slices.IndexFunc(s.Trials, func(t Trial) bool { return t.Program == programs[i] })]
				trial.Program, trial.Refusal = nil, fmt.Errorf("its %s differs from the source's; flags that fuse or reorder arithmetic can cause that", timing.Arrays[at].Array)
			}
		}
		return seconds, nil
	})
}

// run schedules every pair, and ranks them by what measure returns for p and then each of their programs.
func (s *Search) run(ctx context.Context, p *loop.Program, grid Grid, measure func([]*loop.Program) ([]float64, error)) (*Search, error) {
	if err := s.plan(ctx, p, grid); err != nil {
		return nil, err
	}
	programs, measured := []*loop.Program{p}, []*Trial{}
	for i, trial := range s.Trials {
		if trial.Refusal == nil {
			programs, measured = append(programs, trial.Program), append(measured, &s.Trials[i])
		}
	}
	if len(measured) > 0 {
		costs, err := measure(programs)
		if err != nil {
			return nil, err
		}
		s.Baseline = costs[0]
		for i, trial := range measured {
			if trial.Refusal == nil {
				trial.Cost = costs[i+1]
			}
		}
	}
	slices.SortStableFunc(s.Trials, func(a, b Trial) int { return cmp.Compare(a.rank(), b.rank()) })
	if best := s.Best(); best.Refusal != nil {
		return nil, describe(ctx, s.label(best), best.Refusal)
	}
	return s, nil
}

// plan makes the trials' programs.
func (s *Search) plan(ctx context.Context, p *loop.Program, grid Grid) error {
	switch {
	case p == nil:
		return errors.New("the program is nil")
	case len(grid.X) == 0 || grid.Steps == nil:
		return errors.New("a grid needs sizes in X, and in Steps a function that returns the steps for a pair")
	case len(grid.X)*max(len(grid.Y), 1) > maxTrials:
		return fmt.Errorf("the grid has more than %d pairs of sizes", maxTrials)
	}
	s.grid = Grid{X: slices.Clone(grid.X), Y: slices.Clone(grid.Y), XName: cmp.Or(grid.XName, "x"), YName: cmp.Or(grid.YName, "y")}
	progress := display.StartProgress(ctx, "scheduling each size", int64(len(grid.X)*len(s.rows())))
	defer progress.Done()
	for _, y := range s.rows() {
		for _, x := range grid.X {
			trial := Trial{X: x, Y: y}
			if trial.Program, trial.Refusal = schedule.Apply(ctx, p, grid.Steps(x, y)...); ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if trial.Refusal == nil {
				trial.Program = trial.Program.Named(fmt.Sprintf("%s (%s)", p.Name(), s.label(trial)))
			}
			s.Trials = append(s.Trials, trial)
			progress.Add(1)
		}
	}
	return nil
}

// describe says at which sizes err arose, unless it is an interruption.
func describe(ctx context.Context, sizes string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("at %s: %w", sizes, err)
}
