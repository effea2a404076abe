package loop

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"loopbook/internal/args"
	"loopbook/internal/lists"
	"loopbook/internal/native"
	"loopbook/lib/display"
)

// A Compiler builds programs and runs them in a process of their own. Its zero value uses the
// system's C compiler and every core. Its fields are for C: a program that was mapped to a GPU is
// built with nvcc, hipcc, or the C compiler and the system's OpenCL.
type Compiler struct {
	// Command is the compiler. If it is empty, that is the variable CC, or else gcc, cc or clang.
	Command string
	// Flags replace -O3 -march=native -ffp-contract=off. OpenMP is added where a program uses it.
	Flags []string
	// Threads is the number of OpenMP threads; 0 is one for each core.
	Threads int
}

// A Benchmark holds the measured times of several programs on one input.
type Benchmark struct {
	Programs []Timing
	// Method names the compiler and its flags.
	Method string
}

// A Timing is one program's part of a [Benchmark].
type Timing struct {
	Name string
	// Seconds is the wall time of the fastest run, and Median that of the middle one.
	Seconds, Median float64
	Runs            int
	// Threads is how many threads it ran on, and 0 for a GPU.
	Threads int
	// Speedup is the first program's Seconds over this one's.
	Speedup float64
	// Arrays compares the results with the first program's. It is nil for the first, and where the
	// two have other parameters.
	Arrays []Difference
}

// benchBudget is how long each program is run over and over.
const benchBudget = 250 * time.Millisecond

// Bench compiles the programs with the system's compiler and times them. It is [Compiler.Bench] on
// the zero Compiler.
func Bench(ctx context.Context, args Args, programs ...*Program) (*Benchmark, error) {
	return Compiler{}.Bench(ctx, args, programs...)
}

// Bench times each program on the same positive random input, and compares its results with the first
// one's on all the inputs of [Verify]. A program runs for a quarter of a second, and three times if that
// takes under ten times as long. The arrays are restored before each run.
func (c Compiler) Bench(ctx context.Context, args Args, programs ...*Program) (*Benchmark, error) {
	t, err := newTrials(ctx, args, programs)
	if err != nil {
		return nil, err
	}
	progress := display.StartProgress(ctx, "compiling and timing", int64(len(programs)))
	defer progress.Done()
	builds, err := c.buildAll(ctx, t, false)
	defer builds.close()
	if err != nil {
		return nil, err
	}
	benchmark := &Benchmark{Method: builds.method()}
	for i, b := range builds {
		run, err := t.run(i, 0, b.runner(ctx, benchBudget))
		if err != nil {
			return nil, err
		}
		slices.Sort(run.seconds)
		benchmark.Programs = append(benchmark.Programs, Timing{
			Name: programs[i].Name(), Seconds: run.seconds[0], Median: run.seconds[len(run.seconds)/2], Runs: len(run.seconds), Threads: b.threads,
		})
		benchmark.Programs[i].Speedup = benchmark.Programs[0].Seconds / run.seconds[0]
		progress.Add(1)
	}
	if len(programs) == 1 {
		return benchmark, nil
	}
	tallies := make([]*tally, len(programs)-1)
	for i := range tallies {
		tallies[i] = new(tally)
	}
	if _, err := t.compare(ctx, builds.runners(ctx), tallies); err != nil {
		return nil, err
	}
	for i, found := range tallies {
		benchmark.Programs[i+1].Arrays = found.arrays // unlike programs may still be timed together
	}
	return benchmark, nil
}

// Verify is the function [Verify] with compiled programs, whose parallel loops really run in parallel.
func (c Compiler) Verify(ctx context.Context, args Args, reference, program *Program) (*Verification, error) {
	t, err := newTrials(ctx, args, []*Program{reference, program})
	if err != nil {
		return nil, err
	}
	builds, err := c.buildAll(ctx, t, true)
	defer builds.close()
	if err != nil {
		return nil, err
	}
	method := builds.method()
	if threads := builds[1].threads; threads > 1 {
		method += fmt.Sprintf(", on %d threads", threads)
	}
	return t.verify(ctx, builds.runners(ctx), method)
}

type build struct {
	*native.Binary
	threads int // 0 on a GPU
}

type builds []build

// buildAll compiles the programs. If exact, a device rounds each product as the host does.
func (c Compiler) buildAll(ctx context.Context, t *trials, exact bool) (all builds, err error) {
	if c.Threads < 0 {
		return nil, fmt.Errorf("a program cannot run on %d threads", c.Threads)
	}
	for i, p := range t.programs {
		var b build
		switch {
		case p.launches():
			b.Binary, err = native.BuildOffloaded(ctx, p.tree(), exact)
		case p.tree().Entry().Kernel:
			var values args.Values
			if values, err = t.Input(i, args.Positive); err == nil {
				launch := t.settings[i].Launch
				b.Binary, err = native.BuildKernel(ctx, p.tree(), values, launch.Grid, launch.Block, launch.Shared, exact)
			}
		default:
			if b.Binary, err = native.Build(ctx, p.tree(), c.Command, c.Flags); err == nil && b.Parallel {
				b.threads = cmp.Or(c.Threads, runtime.GOMAXPROCS(0))
			} else {
				b.threads = 1
			}
		}
		if err != nil {
			return all, err
		}
		all = append(all, b)
	}
	return all, nil
}

func (all builds) close() {
	for _, b := range all {
		b.Close()
	}
}

func (all builds) method() string {
	var methods []string
	for _, b := range all {
		method := "compiled with " + b.Command
		if b.threads == 0 {
			method += ", on the GPU from the first launch until results are ready, without transfers"
		}
		// One that only adds OpenMP to another stands for both.
		methods = slices.DeleteFunc(methods, func(other string) bool { return strings.HasPrefix(method, other) })
		if !slices.ContainsFunc(methods, func(other string) bool { return strings.HasPrefix(other, method) }) {
			methods = append(methods, method)
		}
	}
	return strings.Join(methods, "; ")
}

func (all builds) runners(ctx context.Context) []runner {
	return lists.Map(all, func(b build) runner { return b.runner(ctx, 0) })
}

func (b build) runner(ctx context.Context, budget time.Duration) runner {
	return func(values args.Values, _ args.Pattern) (outcome, error) {
		result, err := b.Run(ctx, values, b.threads, budget)
		if err != nil {
			return outcome{}, err
		}
		return outcome{before: values, after: result.Args, result: result.Return, seconds: result.Seconds}, nil
	}
}

// String returns the times as plain text.
func (b *Benchmark) String() string { return b.Display().String() }

// Table returns the times, and whether each program's results are the first one's.
func (b *Benchmark) Table() *display.Table {
	table := display.NewTable("Program", "Fastest,seconds", "Median,seconds", "Runs", "Threads", "Speed-up,times,bar", "Results")
	table.Note = "measured: wall time, " + b.Method
	for i, timing := range b.Programs {
		var threads, results any = timing.Threads, "not compared"
		if timing.Threads == 0 {
			threads = "GPU"
		}
		if i == 0 {
			results = "reference"
		} else if timing.Arrays != nil {
			results = verdict(timing.Arrays)
		}
		table.Add(timing.Name, timing.Seconds, timing.Median, timing.Runs, threads, timing.Speedup, results)
	}
	return table
}

// Display shows the times as a table and a bar chart.
func (b *Benchmark) Display() display.View {
	if len(b.Programs) < 2 {
		return b.Table().Display()
	}
	plot := display.Plot{Kind: display.Bars, Y: display.Axis{Label: "fastest run", Unit: display.Seconds}, Series: make([]display.Series, 1)}
	for _, timing := range b.Programs {
		plot.X.Names = append(plot.X.Names, timing.Name)
		plot.Series[0].Y = append(plot.Series[0].Y, timing.Seconds)
	}
	return display.Stack(b.Table(), plot)
}
