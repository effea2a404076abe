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
	// Method names the compiler, its flags and the number of threads.
	Method string
}

// A Timing is one program's part of a [Benchmark].
type Timing struct {
	Name string
	// Seconds is the wall time of the fastest run, and Median that of the middle one.
	Seconds, Median float64
	Runs            int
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

// Bench times each program on the same input, which is made as for [Verify], and compares its
// results with the first one's. A program runs for a quarter of a second, and three times if that
// takes under ten times as long. The arrays are restored before each run.
func (c Compiler) Bench(ctx context.Context, args Args, programs ...*Program) (*Benchmark, error) {
	inputs, err := randomInputs(ctx, args, programs)
	if err != nil {
		return nil, err
	}
	progress := display.StartProgress(ctx, "compiling and timing", int64(len(programs)))
	defer progress.Done()
	benchmark := &Benchmark{}
	var first outcome
	var methods []string
	for i, p := range programs {
		run, err := c.run(ctx, p, inputs[i], benchBudget)
		if err != nil {
			return nil, err
		}
		slices.Sort(run.seconds)
		timing := Timing{Name: p.Name(), Seconds: run.seconds[0], Median: run.seconds[len(run.seconds)/2], Runs: len(run.seconds)}
		if i == 0 {
			first = run
		} else {
			timing.Arrays, _ = differences(first, run) // unlike programs may still be timed together
		}
		timing.Speedup = first.seconds[0] / timing.Seconds
		// One that only adds OpenMP to another stands for both.
		methods = slices.DeleteFunc(methods, func(method string) bool { return strings.HasPrefix(run.method, method) })
		if !slices.ContainsFunc(methods, func(method string) bool { return strings.HasPrefix(method, run.method) }) {
			methods = append(methods, run.method)
		}
		benchmark.Programs = append(benchmark.Programs, timing)
		progress.Add(1)
	}
	benchmark.Method = strings.Join(methods, "; ")
	return benchmark, nil
}

// Verify is the function [Verify] with compiled programs, whose parallel loops really run in parallel.
func (c Compiler) Verify(ctx context.Context, arguments Args, reference, program *Program) (*Verification, error) {
	return verify(ctx, arguments, reference, program, func(p *Program, values args.Values) (outcome, error) {
		return c.run(ctx, p, values, 0)
	})
}

func (c Compiler) run(ctx context.Context, p *Program, values args.Values, budget time.Duration) (outcome, error) {
	if c.Threads < 0 {
		return outcome{}, fmt.Errorf("a program cannot run on %d threads", c.Threads)
	}
	build := func() (*native.Binary, error) { return native.Build(ctx, p.tree(), c.Command, c.Flags) }
	if p.launches() {
		build = func() (*native.Binary, error) { return native.BuildOffloaded(ctx, p.tree(), budget == 0) }
	}
	binary, err := build()
	if err != nil {
		return outcome{}, err
	}
	defer binary.Close()
	threads := cmp.Or(c.Threads, runtime.GOMAXPROCS(0))
	result, err := binary.Run(ctx, values, threads, budget)
	if err != nil {
		return outcome{}, err
	}
	method := "compiled with " + binary.Command
	if p.launches() {
		method += ", on the GPU from the first launch until results are ready, without transfers"
	}
	if binary.Parallel && threads == 1 {
		method += ", on one thread"
	} else if binary.Parallel {
		if method += fmt.Sprintf(", on %d thread", threads); threads > 1 {
			method += "s"
		}
	}
	return outcome{args: result.Args, result: result.Return, method: method, seconds: result.Seconds}, nil
}

// String returns the times as plain text.
func (b *Benchmark) String() string { return b.Display().String() }

// Display shows the times as a table and a bar chart.
func (b *Benchmark) Display() display.View {
	table := display.NewTable("Program", "Fastest,seconds", "Median,seconds", "Runs", "Speed-up,times,bar", "Results")
	table.Note = "measured: wall time, " + b.Method
	plot := display.Plot{Kind: display.Bars, Y: display.Axis{Label: "fastest run", Unit: display.Seconds}, Series: make([]display.Series, 1)}
	for i, timing := range b.Programs {
		var results any = "not compared"
		if i == 0 {
			results = "reference"
		} else if timing.Arrays != nil {
			results = verdict(timing.Arrays)
		}
		table.Add(timing.Name, timing.Seconds, timing.Median, timing.Runs, timing.Speedup, results)
		plot.X.Names = append(plot.X.Names, timing.Name)
		plot.Series[0].Y = append(plot.Series[0].Y, timing.Seconds)
	}
	if len(b.Programs) < 2 {
		return table.Display()
	}
	return display.Stack(table, plot)
}
