package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/lower"
	"loopbook/lib/schedule/pipeline/internal/plan"
)

// A Nest is a pipeline lowered for one size of output. Its counts are exact.
type Nest struct {
	// Program is a C function of the inputs and then the output, each an array with its
	// last dimension first. A round_up tail or an update can make the output larger than was asked.
	// With gpu_tile it is mapped to a GPU.
	Program *loop.Program
	// Args holds the data of the inputs that have any, for running Program.
	Args loop.Args
	// Funcs has an entry for each Func, producers first.
	Funcs []Usage

	lowered *lower.Lowered
	plain   *loop.Program // Program before any mapping to a GPU
}

// Usage is what one Func costs under a schedule. An inlined Func has no stores and no buffer.
type Usage struct {
	Name        string
	Computed    string // "inlined", "root", or a loop such as "by.xo"
	Stored      string // where its buffer is allocated
	Stores      int64
	Evaluations int64 // of its definitions: its stores, or if it is inlined its distinct uses in each statement
	Least       int64 // the evaluations that computing each point of its box just once would take
	Extents     []int // of its buffer, the innermost first
	Bytes       int64 // of its buffer
	Allocations int64 // 0 for the output
	Operations  int64 // loads, stores and arithmetic, with those of what is inlined in it
	Tasks       int64 // iterations of the parallel loops around it; 1 if there are none
	Remarks     string
}

// Redundancy returns the evaluations as a multiple of the least.
func (u Usage) Redundancy() float64 { return float64(u.Evaluations) / float64(u.Least) }

// Lower infers every bound for an output of that size, its first dimension first.
//
// An input's size is that of its data, or else as declared. Failing both, an
// input that is clamped or measured is as large as the output, and any other is
// as large as is needed.
func (p *Pipeline) Lower(ctx context.Context, size ...int) (*Nest, error) {
	if p.isUndefined() {
		return nil, errUndefined
	}
	lowered, err := lower.Lower(ctx, p.plan, p.request(size))
	if err != nil {
		return nil, err
	}
	tallies, err := lowered.Count(ctx)
	if err != nil {
		return nil, err
	}
	program := lowered.Program().Named(cmp.Or(p.name, p.plan.Output().Name))
	nest := &Nest{Program: tree.Program(program), Args: loop.Args{}, lowered: lowered}
	nest.plain = nest.Program
	if nest.Program, err = p.onGPU(ctx, nest.plain); err != nil {
		return nil, err
	}
	for f, data := range p.data {
		nest.Args[lowered.Buffers[f].Var.Name] = data.clone().Data
	}
	for _, f := range p.plan.Funcs {
		usage := Usage{Name: f.Name, Computed: "inlined", Evaluations: tallies[f].Evaluations, Least: lowered.Least(f)}
		if buffer, tally := lowered.Buffers[f], tallies[f]; buffer != nil {
			usage.Computed, usage.Stored = plan.Where(p.plan.Of[f].Compute), plan.Where(p.plan.Of[f].Store)
			usage.Extents, usage.Bytes, usage.Remarks = convertAll[int](buffer.Extents), buffer.Bytes(), buffer.Remarks()
			usage.Stores, usage.Allocations, usage.Operations, usage.Tasks = tally.Stores, tally.Allocations, tally.Operations, tally.Tasks
		}
		nest.Funcs = append(nest.Funcs, usage)
	}
	return nest, nil
}

// Program returns the [Nest.Program] for an output of that size.
func (p *Pipeline) Program(ctx context.Context, size ...int) (*loop.Program, error) {
	nest, err := p.Lower(ctx, size...)
	if err != nil {
		return nil, err
	}
	return nest.Program, nil
}

// maxRealizedBytes keeps a mistyped size from taking all the memory of a notebook's kernel.
const maxRealizedBytes = 1 << 30

// Realize computes an output of that size, by running the scheduled loops in process.
// Every input needs data, from [Pipeline.With]. The Funcs' buffers may take 1 GiB in all.
func (p *Pipeline) Realize(ctx context.Context, size ...int) (*Buffer, error) {
	nest, err := p.Lower(ctx, size...)
	if err != nil {
		return nil, err
	}
	for _, input := range p.plan.Inputs {
		if p.data[input] == nil {
			return nil, input.Errorf("the input %s has no data", input.Name).WithHint("  try: With(%q, data) before Realize", input.Name)
		}
	}
	var bytes int64
	for _, usage := range nest.Funcs {
		bytes += usage.Bytes
	}
	if bytes > maxRealizedBytes {
		return nil, p.plan.Output().Errorf("for an output of %s the buffers take %s, and Realize allows %s", lower.Shape(convertAll[int64](size)),
			display.Bytes.Format(float64(bytes)), display.Bytes.Format(maxRealizedBytes)).WithHint("  try: a smaller output, or computing producers at inner loops")
	}
	program := tree.Of(nest.plain)
	arguments, err := args.Bind(program, nest.Args, args.Options{})
	if err != nil {
		return nil, err
	}
	progress := display.StartProgress(ctx, "realizing "+program.Name(), 0)
	defer progress.Done()
	result, err := eval.Run(ctx, program, arguments, eval.Options{})
	if err != nil {
		return nil, err
	}
	whole := Buffer{Extents: nest.Funcs[len(nest.Funcs)-1].Extents, Data: result.Args[len(result.Args)-1].Slice()}
	return whole.cropped(size), nil
}

// Func returns the usage of the Func of that name.
func (n *Nest) Func(name string) (Usage, error) {
	var names []string
	for _, usage := range n.Funcs {
		if usage.Name == name {
			return usage, nil
		}
		names = append(names, usage.Name)
	}
	return Usage{}, fmt.Errorf("the pipeline has no Func %q; it has %s", name, strings.Join(names, ", "))
}

// String returns the loop nest and the table of Funcs.
func (n *Nest) String() string { return display.Stack(n.lowered.Tree(), n.table()).String() }

// Display shows the loop nest and the table of Funcs, with the stage graph and the C folded away.
func (n *Nest) Display() display.View {
	graph := stageGraph(n.lowered.Plan, func(f *algo.Func) string {
		if buffer := n.lowered.Buffers[f]; buffer != nil {
			return lower.Shape(buffer.Extents)
		}
		return ""
	})
	rich := display.Stack(n.lowered.Tree(), n.table(), display.Details("Stage graph", graph), display.Details("C", n.Program))
	return display.HTML(rich.HTML(), n.String())
}

func (n *Nest) table() *display.Table {
	table := display.NewTable("Func,code", "Computed at", "Stored at", "Stores,bar", "Redundancy,times", "Buffer", "Size,bytes", "Allocations")
	table.Note = "Exact. Redundancy is how often each point is computed, on average."
	if slices.ContainsFunc(n.Funcs, func(u Usage) bool { return u.Remarks != "" }) {
		table.Columns = append(table.Columns, display.Column{Name: "Storage"})
	}
	for _, u := range n.Funcs {
		row := []any{u.Name, u.Computed, u.Stored, u.Stores, u.Redundancy()}
		if u.Extents != nil {
			row = append(row, lower.Shape(convertAll[int64](u.Extents)), u.Bytes, u.Allocations)
		}
		if u.Remarks != "" {
			row = append(row, u.Remarks)
		}
		table.Add(row...)
	}
	return table
}
