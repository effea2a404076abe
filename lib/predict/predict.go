// Package predict says how long a program takes, what bounds it, and what to do about it. It needs
// no compiler and no device, and its own time does not depend on the program's size.
//
// [Explain] is the call to start with. [Time] gives the estimate alone, and [Compare] sets several
// side by side. They take a C function for a CPU, and for a GPU either a kernel with its launch, from
// [loop.Program.Launched], or a program from gpu.Map. [Calibrate] measures this computer for them.
package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/cost"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// A Prediction is the estimated time of a program on a machine.
type Prediction struct {
	Name    string  `json:"name"`
	Machine string  `json:"machine"`
	Seconds float64 `json:"seconds"`
	// Bound is the part that takes the longest, such as "memory", "L2", "latency" or "arithmetic".
	Bound string `json:"bound"`
	// Parts and Lines both sum to Seconds. Parts has the longest first.
	Parts []Part `json:"parts"`
	Lines []Line `json:"lines"`
	// Flops counts the operations on floating-point numbers.
	Flops float64 `json:"flops"`
	// Footprint is the bytes of all the cache lines that it touches.
	Footprint float64 `json:"footprint"`
	// SamplingError is the standard error that sampling leaves in the counts, as a share of them.
	SamplingError float64 `json:"sampling_error"`

	// Loops are a C function's, the costliest first, and Threads is how many it uses.
	Loops   []Loop `json:"loops,omitempty"`
	Threads int    `json:"threads,omitempty"`
	// Kernels has one for a kernel, and for a mapped program all that it launches, the costliest first.
	Kernels []Kernel `json:"kernels,omitempty"`
	// Notes say what was assumed or left out.
	Notes []string `json:"notes,omitempty"`

	subject  subject
	estimate *cost.Estimate
}

// A Part is something that time goes to.
type Part struct {
	Bound string `json:"bound"`
	// Seconds is its share of the time, and Alone what it would take if nothing else did.
	Seconds float64 `json:"seconds"`
	Alone   float64 `json:"alone"`
	// Bytes are drawn from it, if it is a cache or the memory.
	Bytes float64 `json:"bytes,omitempty"`
}

// A Line is the share of the time that is due to a line of the source.
type Line struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Seconds float64 `json:"seconds"`
}

// A Loop is one loop of a C function, without the loops in it.
type Loop struct {
	// Counter is its variable, if it has one.
	Counter string  `json:"counter"`
	Line    int     `json:"line"`
	Seconds float64 `json:"seconds"`
	Bound   string  `json:"bound"`
	// Iterations counts them all, and Cycles is what each takes.
	Iterations float64 `json:"iterations"`
	Cycles     float64 `json:"cycles"`
	// Lanes is how many iterations a compiler is expected to run at once. If it is 1, NotVectorised says why.
	Lanes         int    `json:"lanes"`
	NotVectorised string `json:"not_vectorised,omitempty"`
}

// A Kernel has the figures of one kernel's launches.
type Kernel struct {
	Name     string  `json:"name"`
	Launches float64 `json:"launches"`
	Seconds  float64 `json:"seconds"`
	Bound    string  `json:"bound"`
	// SectorsPerRequest is 4 where 32 threads read consecutive floats from global memory.
	SectorsPerRequest float64 `json:"sectors_per_request"`
	// BankPasses is how often a request passes over the banks of shared memory, or 0 if there is none.
	BankPasses float64 `json:"bank_passes"`
	// Divergence is the share of the lanes that are off, over all instructions.
	Divergence float64 `json:"divergence"`
	// Occupancy is the share of a multiprocessor's warps that the kernel can fill, which OccupancyLimit
	// keeps from being higher. Waves is how many times its blocks then fill the device.
	Occupancy      float64 `json:"occupancy"`
	OccupancyLimit string  `json:"occupancy_limit"`
	Waves          float64 `json:"waves"`
	// Registers are lint's estimate for a thread, and SharedBytes a block's.
	Registers   int `json:"registers"`
	SharedBytes int `json:"shared_bytes"`
}

// An Option changes how a program is taken to run.
type Option func(*settings) error

type settings struct {
	threads int
	cold    bool
}

// Threads sets how many threads share a C function's parallel loops. The default is one for each core.
func Threads(count int) Option {
	return func(s *settings) error {
		if s.threads = count; count < 1 {
			return fmt.Errorf("a program cannot run on %d threads", count)
		}
		return nil
	}
}

// Cold starts a C function with its data in no cache. By default it starts as under [loop.Bench],
// with as much in the caches as fits. A kernel always starts from a cold L2.
func Cold() Option { return func(s *settings) error { s.cold = true; return nil } }

// A subject is a program with all that its time depends on.
type subject struct {
	machine machine.Machine
	program *ir.Program
	given   loop.Args
	options cost.Options
}

// Time predicts one call of a C function as [loop.Bench] would measure it, one launch of a kernel,
// or all the launches of a mapped program without its transfers.
//
// An array needs data only if it decides addresses or the bounds of loops.
func Time(ctx context.Context, m machine.Machine, arguments loop.Args, p *loop.Program, options ...Option) (*Prediction, error) {
	if p == nil {
		return nil, errors.New("the program is nil")
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	var chosen settings
	for _, option := range options {
		if option == nil {
			continue
		}
		if err := option(&chosen); err != nil {
			return nil, err
		}
	}
	if chosen.threads > max(m.Cores, 1) && m.GPU == nil {
		return nil, fmt.Errorf("%d threads were asked for, and the machine has %d cores", chosen.threads, max(m.Cores, 1))
	}
	run := cost.Options{Threads: chosen.threads, Cold: chosen.cold, Launch: launchOf(p)}
	return subject{machine: m, program: tree.Of(p), given: arguments, options: run}.predict(ctx)
}

// launchOf returns the launch that a kernel was given, or else the only one in its file.
func launchOf(p *loop.Program) (launch eval.Launch) {
	if l, ok := tree.LaunchOf(p); ok {
		return eval.Launch{Grid: [3]int{l.Grid, l.GridY, l.GridZ}, Block: [3]int{l.Block, l.BlockY, l.BlockZ}, Shared: l.Shared}
	}
	if sites := tree.Of(p).Entry().Launches; len(sites) == 1 && sites[0].SharedBytes >= 0 {
		for dim := range launch.Grid {
			launch.Grid[dim], launch.Block[dim] = int(sites[0].Grid[dim]), int(sites[0].Block[dim])
		}
		launch.Shared = int(sites[0].SharedBytes)
	}
	return launch
}

func (s subject) predict(ctx context.Context) (*Prediction, error) {
	options := s.options
	values, err := args.Bind(s.program, s.given, args.Options{Simulated: true, Grid: options.Launch.Grid, Block: options.Launch.Block})
	if err != nil {
		return nil, err
	}
	prediction := &Prediction{Name: s.program.Name(), Machine: s.machine.Name, subject: s}
	registers := map[*ir.Func]int{}
	options.RegistersOf = func(kernel *ir.Func) int {
		if _, known := registers[kernel]; !known {
			registers[kernel] = prediction.registersOf(ctx, kernel)
		}
		return registers[kernel]
	}
	if entry := s.program.Entry(); entry.Kernel && s.machine.GPU != nil {
		options.Registers = options.RegistersOf(entry)
	}
	if prediction.estimate, err = cost.Time(ctx, s.machine, s.program, values, options); err != nil {
		return nil, err
	}
	prediction.describe(values)
	return prediction, nil
}

// registersOf returns lint's estimate, or 0, which leaves the model to guess.
func (p *Prediction) registersOf(ctx context.Context, kernel *ir.Func) int {
	s := p.subject
	estimate, err := lint.Spills(ctx, tree.Program(ir.NewProgram(s.program.Unit(), kernel)), s.machine)
	if err != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("The registers of %s are a rough guess, since lint could not estimate them.", kernel.Name))
		return 0
	}
	if estimate.Spilled > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("lint expects %s to spill %d registers, whose traffic is not counted.", kernel.Name, estimate.Spilled))
	}
	return estimate.Registers
}

// describe fills in the exported fields from the estimate.
func (p *Prediction) describe(values args.Values) {
	e := p.estimate
	p.Seconds, p.Bound, p.Flops, p.SamplingError, p.Threads = e.Seconds, string(e.Bound), e.Flops, e.Error, e.Threads
	p.Footprint = e.Footprint
	for _, bound := range e.Parts.Sorted() {
		p.Parts = append(p.Parts, Part{string(bound), e.Parts[bound], cmp.Or(e.Alone[bound], e.Parts[bound]), e.Bytes[bound]})
	}
	for _, bound := range e.Alone.Sorted() {
		if e.Parts[bound] <= 0 {
			p.Parts = append(p.Parts, Part{string(bound), 0, e.Alone[bound], e.Bytes[bound]})
		}
	}
	for _, line := range slices.SortedFunc(maps.Keys(e.Lines), func(a, b cost.Line) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }) {
		p.Lines = append(p.Lines, Line{line.File, line.Line, e.Lines[line]})
	}
	for _, l := range e.Loops {
		p.Loops = append(p.Loops, Loop{counterOf(l.Source), l.Line, l.Seconds, string(l.Bound), l.Iterations, l.Cycles, l.Lanes, l.Scalar})
	}
	slices.SortStableFunc(e.Kernels, func(a, b *cost.Kernel) int { return cmp.Compare(b.Seconds, a.Seconds) })
	p.Kernels = lists.Map(e.Kernels, describeKernel)
	if guessed := values.Guessed(); len(guessed) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Branches depend on %s, for which no values were given. They are taken to be random, as loop.Bench makes them.", strings.Join(guessed, ", ")))
	}
	if len(e.Unknown) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("There is no body for %s, so each call counts as a short one.", strings.Join(e.Unknown, ", ")))
	}
	if note := trust(p.subject.machine); note != "" {
		p.Notes = append(p.Notes, note)
	}
}

func counterOf(l *ir.Loop) string {
	if counter, ok := l.Counter(); ok {
		return counter.Var.Name
	}
	return ""
}

func describeKernel(k *cost.Kernel) Kernel {
	var global, sectors, shared, passes float64
	for _, a := range k.Accesses {
		switch a.Array.Space {
		case ir.Global:
			global, sectors = global+a.Count, sectors+a.Sectors
		case ir.Local:
			shared, passes = shared+a.Count, passes+a.Passes
		}
	}
	return Kernel{
		Name: k.Name, Launches: k.Launches, Seconds: k.Seconds, Bound: string(k.Bound),
		SectorsPerRequest: sectors / max(global, 1), BankPasses: passes / max(shared, 1), Divergence: k.Divergence,
		Occupancy: k.Occupancy, OccupancyLimit: k.Limit, Waves: k.Waves, Registers: k.Registers, SharedBytes: k.SharedBytes,
	}
}

// trust says so if a machine's rates were never measured.
func trust(m machine.Machine) string {
	switch source, _ := m.SourceOf("memory latency"); {
	case source.Basis != machine.Assumed:
		return ""
	case m.Name == "host":
		return "This computer's rates are assumed. predict.Calibrate(), or the command loopbook calibrate, measures them."
	}
	return "The rates of " + cmp.Or(m.Name, "the machine") + " were never checked against hardware."
}
