package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/display"
)

// Zeros stands in [Args] for an array of n zeros. It gives a plain pointer a length.
func Zeros(n int) any { return args.Zeros(n) }

// Random stands in [Args] for an array of n numbers that are at least low and less than high. They
// depend only on the parameter's name. An n of 0 takes the length from the declaration, or from
// what the program reaches.
func Random(n int, low, high float64) any { return args.Random{Len: int64(n), Low: low, High: high} }

// Shape stands in [Args] for an array whose data is left out, and gives it a length, or the rows of a
// T ** or of nested vectors their number and length.
func Shape(extents ...int) any {
	shape := args.Shape{}
	for _, extent := range extents {
		shape = append(shape, int64(extent))
	}
	return shape
}

// Null stands in [Args] for a null pointer.
func Null() any { return args.Null{} }

// A RunOption changes how [Run] runs a program. A [Launch] is one.
type RunOption interface{ applyToRun(*eval.Options) }

// A Launch is the size of a kernel launch. For OpenCL, Grid counts work-groups, not work-items.
type Launch struct {
	// Grid is the number of blocks along x, and Block the number of threads in each.
	Grid, Block int
	// The extents along y and z; 0 means 1.
	GridY, GridZ, BlockY, BlockZ int
	// Shared is the bytes of dynamic shared memory: CUDA's extern __shared__ array, or an OpenCL
	// __local argument without a length.
	Shared int
}

func (l Launch) applyToRun(options *eval.Options) {
	options.Launch.Grid, options.Launch.Block = [3]int{l.Grid, l.GridY, l.GridZ}, [3]int{l.Block, l.BlockY, l.BlockZ}
	options.Launch.Shared = l.Shared
}

// Launched returns the kernel p with the size of its launch, which every analysis then goes by. [Verify]
// and [Bench] can compare it with other kernels and with functions.
func (p *Program) Launched(launch Launch) (*Program, error) {
	if entry := p.tree().Entry(); !entry.Kernel {
		return nil, p.tree().Unit().Errorf(entry.Pos, "%s is not a kernel, so it takes no launch size", entry.Name)
	}
	var size eval.Options
	launch.applyToRun(&size)
	origin := ir.LaunchedKernel{Kernel: p.tree(), Grid: size.Launch.Grid, Block: size.Launch.Block, Shared: launch.Shared}
	return (*Program)(p.tree().Transformed(p.tree().Entry(), origin).Named(p.Name())), nil
}

// runOptions returns the settings that p carries, with options applied. A kernel needs a launch from either.
func (p *Program) runOptions(hint string, options ...RunOption) (eval.Options, error) {
	var settings eval.Options
	if origin, ok := ir.OriginOf[ir.LaunchedKernel](p.tree()); ok {
		settings.Launch = eval.Launch{Grid: origin.Grid, Block: origin.Block, Shared: origin.Shared}
	}
	for _, option := range options {
		if option != nil {
			option.applyToRun(&settings)
		}
	}
	if entry := p.tree().Entry(); entry.Kernel && settings.Launch.Grid == [3]int{} && settings.Launch.Block == [3]int{} {
		return settings, p.tree().Unit().Errorf(entry.Pos, "the kernel %s needs a launch size", entry.Name).WithHint("%s", hint)
	}
	return settings, nil
}

type runOption func(*eval.Options)

func (o runOption) applyToRun(options *eval.Options) { o(options) }

// CheckRaces makes it an error for two threads of a kernel to touch one byte of shared or global
// memory, one of them writing, with no barrier between them.
func CheckRaces() RunOption { return runOption(func(o *eval.Options) { o.CheckRaces = true }) }

// MaxIterations sets how many loop iterations may pass without a thread ending before the program
// counts as endless. A warp's threads count as one. The default is 2^25 for a kernel, and no limit
// for a function.
func MaxIterations(n int) RunOption {
	return runOption(func(o *eval.Options) { o.MaxIterations = int64(n) })
}

// WarpSize sets the number of threads in a warp, from 1 to 64. The default is 32, or 64 for HIP
// source whose target has such waves.
func WarpSize(n int) RunOption { return runOption(func(o *eval.Options) { o.Launch.Warp = n }) }

// An Outcome is what a run leaves behind.
type Outcome struct {
	Program string
	// Value is what the function returned, as the matching Go type, or nil.
	Value any
	// Arrays are the array arguments afterwards, in the order of the parameters, and then the globals
	// and the arrays behind pointers in structs.
	Arrays []Array
	// Output is what the program printed.
	Output string
}

// An Array is an argument after a run.
type Array struct {
	Name string
	// Type is the C type of an element.
	Type string
	// Extents are outermost first. A plain pointer without data ends at the last element touched.
	Extents []int
	// Data is a flat slice of the matching Go type, such as []float32 for float or float4. An array
	// of structs is a []byte.
	Data any
	// Stores counts the stores to it.
	Stores int64

	value *args.Value
}

// Run evaluates p in process, without a compiler. A kernel needs a [Launch], and runs as warps. The
// slices in args are not changed, and an array that is left out starts as zeros.
//
// An access out of bounds, a division by zero, a barrier that not all threads reach and a kernel
// that does not end are errors with their line.
func Run(ctx context.Context, p *Program, arguments Args, options ...RunOption) (*Outcome, error) {
	if p == nil {
		return nil, fmt.Errorf("there is no program to run")
	}
	settings, err := p.runOptions("Add one, as in loop.Launch{Grid: 4, Block: 256}.", options...)
	if err != nil {
		return nil, err
	}
	values, err := args.Bind(p.tree(), arguments, args.Options{Grid: settings.Launch.Grid, Block: settings.Launch.Block})
	if err != nil {
		return nil, err
	}
	progress := display.StartProgress(ctx, "running "+p.Name(), settings.Launch.Blocks())
	defer progress.Done()
	settings.Progress = progress.Add
	result, err := eval.Run(ctx, p.tree(), values, settings)
	if err != nil {
		return nil, err
	}
	return newOutcome(p, result), nil
}

func newOutcome(p *Program, result *eval.Result) *Outcome {
	outcome := &Outcome{Program: p.Name(), Output: result.Output}
	if result.Return != nil {
		outcome.Value = result.Return.Value()
	}
	for _, v := range result.Args {
		isLocal := v.Param.Space == ir.Local || v.Param.Type.Space == ir.Local
		if isLocal || v.OnlyPoints() || !v.IsArray() && v.Role != args.Global {
			continue
		}
		array := Array{Name: v.Name(), Type: v.Elem.String(), Data: v.Slice(), Stores: result.Stores[v.Name()], value: v}
		for _, extent := range v.Extents {
			array.Extents = append(array.Extents, int(extent))
		}
		outcome.Arrays = append(outcome.Arrays, array)
	}
	return outcome
}

// Array returns the array argument called name.
func (o *Outcome) Array(name string) (Array, error) {
	var names []string
	for _, array := range o.Arrays {
		if array.Name == name {
			return array, nil
		}
		names = append(names, array.Name)
	}
	return Array{}, fmt.Errorf("%s has no array %q; its arrays are: %s", o.Program, name, strings.Join(names, ", "))
}

// Floats returns all the numbers in the array called name, in order.
func (o *Outcome) Floats(name string) ([]float64, error) {
	array, err := o.Array(name)
	return array.floats(), err
}

func (a Array) floats() []float64 {
	if a.value == nil {
		return nil
	}
	return a.value.Floats()
}

func (a Array) declaration() string {
	text := a.Type + " " + a.Name
	for _, extent := range a.Extents {
		text += fmt.Sprintf("[%d]", extent)
	}
	return text
}

// Display shows what was printed and returned, and a row for each array.
func (o *Outcome) Display() display.View {
	const shown = 6
	var parts []any
	if o.Output != "" {
		parts = append(parts, display.Text(strings.TrimSuffix(o.Output, "\n")))
	}
	if o.Value != nil {
		parts = append(parts, fmt.Sprintf("%s returned %v", o.Program, o.Value))
	}
	table := display.NewTable("Array,code", "Stores", "Least", "Greatest", "Values,code")
	for _, array := range o.Arrays {
		numbers := array.floats()
		if len(numbers) == 0 {
			table.Add(array.declaration(), array.Stores, nil, nil, nil)
			continue
		}
		values := strings.Trim(fmt.Sprintf("%.7g", numbers[:min(shown, len(numbers))]), "[]")
		if len(numbers) > shown {
			values += " …"
		}
		table.Add(array.declaration(), array.Stores, slices.Min(numbers), slices.Max(numbers), values)
	}
	if len(o.Arrays) > 0 {
		parts = append(parts, table)
	}
	return display.Stack(append(parts, display.Note(o.Program+", evaluated in process"))...)
}

// String returns the outcome as plain text.
func (o *Outcome) String() string { return o.Display().String() }

// Display shows a matrix as a heat map, and any other array as a line.
func (a Array) Display() display.View {
	numbers := a.floats()
	if len(numbers) == 0 {
		return display.Code(a.declaration())
	}
	plot := display.Plot{Title: a.declaration(), X: display.Axis{Label: "element"}, Series: []display.Series{{Y: numbers}}}
	if len(a.Extents) == 2 {
		plot = display.Plot{Kind: display.Heat, Title: a.declaration(), Cells: slices.Collect(slices.Chunk(numbers, len(numbers)/a.Extents[0]))}
	}
	return plot.Display()
}
