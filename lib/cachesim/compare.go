package cachesim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"loopbook/internal/args"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// A Case is one simulation among several: of a Program, or of the file Trace.
type Case struct {
	// Label defaults to the name of the program, the trace or the machine,
	// whichever tells the cases apart.
	Label   string
	Machine machine.Machine
	Args    loop.Args
	Program *loop.Program
	// Launch is the size of the launch, if the Program is a GPU kernel.
	Launch  loop.Launch
	Trace   string
	Options []Option
}

func (c Case) run(ctx context.Context, workers int) (*Result, error) {
	options := append([]Option{Workers(workers)}, c.Options...)
	switch {
	case c.Trace == "" && c.Launch != loop.Launch{}:
		return RunKernel(ctx, c.Machine, c.Args, c.Program, c.Launch, options...)
	case c.Trace == "":
		return Run(ctx, c.Machine, c.Args, c.Program, options...)
	case c.Program != nil || len(c.Args) > 0 || c.Launch != loop.Launch{}:
		return nil, errors.New("a case with a trace cannot also have a program, arguments or a launch")
	}
	return RunTrace(ctx, c.Machine, c.Trace, options...)
}

// runAll runs numbered simulations on all cores. Each is told how many it may use.
func runAll(ctx context.Context, label string, total int, run func(ctx context.Context, i, workers int) (*Result, error)) ([]*Result, error) {
	cores := runtime.GOMAXPROCS(0)
	progress := display.StartProgress(ctx, label, int64(total))
	defer progress.Done()
	results := make([]*Result, total)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for i := range results {
		group.Go(guarded(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = run(ctx, i, max(cores/total, 1))
			}
			progress.Add(1)
			return err
		}))
	}
	return results, group.Wait()
}

// A Comparison sets results side by side. The first is the baseline.
type Comparison struct {
	Labels  []string
	Results []*Result
}

// Compare simulates programs with the same arguments on one machine. An argument need be
// taken by only one of them.
func Compare(ctx context.Context, m machine.Machine, arguments loop.Args, programs ...*loop.Program) (*Comparison, error) {
	if slices.Contains(programs, nil) {
		return nil, errors.New("a program is nil")
	}
	trees := lists.Map(programs, tree.Of)
	cases := make([]Case, len(programs))
	for i, program := range programs {
		cases[i] = Case{Machine: m, Args: args.For(trees[i], trees, arguments), Program: program}
	}
	return CompareCases(ctx, cases...)
}

// CompareMachines simulates one program on several machines.
func CompareMachines(ctx context.Context, args loop.Args, program *loop.Program, machines ...machine.Machine) (*Comparison, error) {
	cases := lists.Map(machines, func(m machine.Machine) Case { return Case{Machine: m, Args: args, Program: program} })
	return CompareCases(ctx, cases...)
}

// CompareCases compares simulations that may differ in any way.
func CompareCases(ctx context.Context, cases ...Case) (*Comparison, error) {
	if len(cases) == 0 {
		return nil, errors.New("there is nothing to compare")
	}
	results, err := runAll(ctx, "Comparing", len(cases), func(ctx context.Context, i, workers int) (*Result, error) {
		return cases[i].run(ctx, workers)
	})
	if err != nil {
		return nil, err
	}
	return &Comparison{labelsOf(cases, results), results}, nil
}

func labelsOf(cases []Case, results []*Result) []string {
	inputsDiffer := slices.ContainsFunc(results, func(r *Result) bool { return r.Name != results[0].Name })
	machinesDiffer := slices.ContainsFunc(results, func(r *Result) bool { return r.Machine.Name != results[0].Machine.Name })
	var labels []string
	for i, r := range results {
		label := r.Name
		if machinesDiffer && inputsDiffer {
			label += " on " + r.settings.machineName()
		} else if machinesDiffer {
			label = r.settings.machineName()
		}
		if label = cmp.Or(cases[i].Label, label); slices.Contains(labels, label) {
			label = fmt.Sprintf("%s #%d", label, i+1)
		}
		labels = append(labels, label)
	}
	return labels
}

// A measure is a level of cache or TLB, which not every result need have.
type measure string

// measuresOf lists the levels that any of the results has.
func measuresOf(results []*Result) (measures []measure) {
	for _, r := range results {
		for _, level := range r.Levels {
			measures = lists.AppendNew(measures, measure(level.Name))
		}
	}
	for _, r := range results {
		for _, level := range r.TLB {
			measures = lists.AppendNew(measures, measure(level.Name))
		}
	}
	return measures
}

// of returns a result's misses in the level: all of them, or those of a tally.
func (m measure) of(r *Result, tally *Tally) (misses int64, has bool) {
	if depth := slices.IndexFunc(r.Levels, func(l Level) bool { return l.Name == string(m) }); depth >= 0 {
		if tally != nil {
			return tally.Misses[depth], true
		}
		return r.Levels[depth].Misses(), true
	}
	if depth := slices.IndexFunc(r.TLB, func(l TLBLevel) bool { return l.Name == string(m) }); depth >= 0 {
		if tally != nil {
			return tally.TLBMisses[depth], true
		}
		return r.TLB[depth].Misses, true
	}
	return 0, false
}

// missTable returns a table with the given first columns, and one for each measure.
func missTable(measures []measure, first ...display.Column) *display.Table {
	table := &display.Table{Columns: append(first, display.Column{Name: "Accesses"})}
	for _, m := range measures {
		table.Columns = append(table.Columns, display.Column{Name: string(m) + " misses", Bar: true})
	}
	return table
}

func missRow(measures []measure, r *Result, tally *Tally, first ...any) []any {
	row := append(first, r.Accesses)
	if tally != nil {
		row[len(first)] = tally.Accesses
	}
	for _, m := range measures {
		if misses, has := m.of(r, tally); has {
			row = append(row, misses)
		} else {
			row = append(row, nil)
		}
	}
	return row
}

// totalsTable has a row for each result, which starts with its key.
func totalsTable(results []*Result, key display.Column, keyOf func(i int) any) *display.Table {
	measures := measuresOf(results)
	table := missTable(measures, key)
	timed := !slices.ContainsFunc(results, func(r *Result) bool { return r.AccessTime == 0 })
	if timed {
		table.Columns = append(table.Columns, display.Column{Name: "Cycles an access"})
	}
	for i, r := range results {
		row := missRow(measures, r, nil, keyOf(i))
		if timed {
			row = append(row, r.AccessTime)
		}
		table.Add(row...)
	}
	return table
}

// notesOf says what the figures are, and repeats each result's notes once.
func notesOf(results []*Result) (notes []any) {
	texts := []string{"Misses are simulated, from empty caches."}
	if !slices.ContainsFunc(results, func(r *Result) bool { return r.AccessTime == 0 }) {
		texts[0] += " Cycles are estimated from the machine's latencies, as if no accesses overlapped."
	}
	for _, r := range results {
		texts = lists.AppendNew(texts, r.Notes...)
	}
	for _, text := range texts {
		notes = append(notes, display.Note(text))
	}
	return notes
}

// Table returns each case's misses by level.
func (c *Comparison) Table() *display.Table {
	return totalsTable(c.Results, display.Column{Name: "Case"}, func(i int) any { return c.Labels[i] })
}

// ByArray returns each case's misses by array and level.
func (c *Comparison) ByArray() *display.Table {
	measures := measuresOf(c.Results)
	table := missTable(measures, display.Column{Name: "Case"}, display.Column{Name: "Array", Code: true})
	for i, r := range c.Results {
		for _, array := range r.Arrays {
			table.Add(missRow(measures, r, &array.Tally, c.Labels[i], array.Name)...)
		}
	}
	return table
}

// Plot returns a bar chart of the misses in each level, on a logarithmic axis.
func (c *Comparison) Plot() display.Plot {
	plot := display.Plot{Kind: display.Bars, Y: display.Axis{Label: "Misses", Log: 10}}
	measures := measuresOf(c.Results)
	for _, m := range measures {
		plot.X.Names = append(plot.X.Names, string(m))
	}
	for i, r := range c.Results {
		series := display.Series{Name: c.Labels[i]}
		for _, m := range measures {
			misses, _ := m.of(r, nil)
			series.Y = append(series.Y, float64(misses))
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// verdict words how a case's misses stand to the baseline's.
func (c *Comparison) verdict(i int) string {
	text := c.Labels[i] + ":"
	for _, m := range measuresOf(c.Results[:1]) {
		before, _ := m.of(c.Results[0], nil)
		if after, has := m.of(c.Results[i], nil); has {
			text += fmt.Sprintf(" %s %s,", m, change(before, after))
		}
	}
	return text[:len(text)-1] + "."
}

// change words a change in a number of misses.
func change(before, after int64) string {
	switch {
	case after == before:
		return "the same"
	case after == 0 || before == 0:
		return count(before) + " → " + count(after) + " misses"
	case after*3 < before*2:
		return display.Times.Format(ratio(before, after)) + " fewer misses"
	case after < before:
		return display.Percent.Format(ratio(before-after, before)) + " fewer misses"
	case after*2 > before*3:
		return display.Times.Format(ratio(after, before)) + " the misses"
	}
	return display.Percent.Format(ratio(after-before, before)) + " more misses"
}

// Display shows the misses by level and by array, and a bar chart.
func (c *Comparison) Display() display.View {
	parts := []any{c.Table()}
	for i := 1; i < len(c.Results); i++ {
		parts = append(parts, c.verdict(i))
	}
	parts = append(parts, c.Plot())
	if table := c.ByArray(); len(table.Rows) > 0 {
		parts = append(parts, table)
	}
	return display.Stack(append(parts, notesOf(c.Results)...)...)
}

// String returns the comparison as plain text.
func (c *Comparison) String() string { return c.Display().String() }
