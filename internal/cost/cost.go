// Package cost is the one model of what operations and bytes cost, on CPUs and on GPUs.
//
// [Time] estimates a whole program. Package flow finds how often each operation runs and what
// misses in which cache; this package prices that. Every resource that could bound a loop or a kernel
// gets the time that it would take alone, and the estimate is a little above the longest of those,
// the more so the closer the others come.
//
// A search that has no program yet can use the prices of [CPUOf] directly.
package cost

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
	"loopbook/lib/machine"
)

// A Bound is something that time goes to. A cache is one too, by its name.
type Bound string

// The bounds.
const (
	Arithmetic Bound = "arithmetic"
	Issue      Bound = "issue"
	Latency    Bound = "latency"
	Memory     Bound = "memory"

	Division       Bound = "division"
	Calls          Bound = "math calls"
	LoadsAndStores Bound = "loads and stores"
	Branches       Bound = "branches"
	TLB            Bound = "TLB"
	Threads        Bound = "starting threads"

	Doubles     Bound = "double precision"
	Special     Bound = "special functions"
	TensorCores Bound = "tensor cores"
	Shared      Bound = "shared memory"
	Constant    Bound = "constant memory"
	Barriers    Bound = "barriers"
	Atomics     Bound = "atomics"
	BlockStarts Bound = "starting blocks"
	LastWave    Bound = "last wave"
	Launch      Bound = "launch"
)

// Times holds seconds, or within this package cycles, by what they go to.
type Times map[Bound]float64

// Sorted returns the bounds that take any time, the longest first.
func (t Times) Sorted() []Bound {
	bounds := slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(b Bound) bool { return !(t[b] > 0) })
	slices.SortStableFunc(bounds, func(a, b Bound) int { return cmp.Compare(t[b], t[a]) })
	return bounds
}

// Longest returns the bound that takes the longest.
func (t Times) Longest() Bound { return append(t.Sorted(), Issue)[0] }

// Sum returns the times together.
func (t Times) Sum() (sum float64) {
	for _, bound := range t.Sorted() {
		sum += t[bound]
	}
	return sum
}

func (t Times) add(other Times, times float64) {
	for bound, time := range other {
		t[bound] += time * times
	}
}

// overlapped returns what the times take side by side, shared out among them. With a power of 1 they
// add up, and the higher it is, the more the longest hides the others.
func (t Times) overlapped(power float64) Times {
	longest, sum, shares := t[t.Longest()], 0.0, Times{}
	for _, bound := range t.Sorted() {
		shares[bound] = math.Pow(t[bound]/longest, power)
		sum += shares[bound]
	}
	for bound := range shares {
		shares[bound] *= longest * math.Pow(sum, 1/power) / sum
	}
	return shares
}

// beside returns what t and other take side by side, where each keeps its own proportions.
func (t Times) beside(other Times, power float64) Times {
	const this, that = "this", "that"
	pair, both := Times{this: t.Sum(), that: other.Sum()}, Times{}
	shares := pair.overlapped(power)
	both.add(t, shares[this]/max(pair[this], math.SmallestNonzeroFloat64))
	both.add(other, shares[that]/max(pair[that], math.SmallestNonzeroFloat64))
	return both
}

// only returns the longest of some times that use the same slots.
func (t Times) only() Times { return Times{t.Longest(): t[t.Longest()]} }

// A Line is a line of a source file.
type Line struct {
	File string
	Line int
}

func lineOf(pos ir.Pos) Line { return Line{pos.File, pos.Line} }

// An Estimate is what the model makes of a program.
type Estimate struct {
	Seconds float64
	Bound   Bound
	// Parts and Lines both sum to Seconds. Alone has what each bound would take if nothing else did.
	Parts, Alone Times
	Lines        map[Line]float64
	// Flops counts floating-point operations. Bytes pass between each level and the one above it.
	Flops float64
	Bytes map[Bound]float64
	// Footprint is the bytes of all the lines that it touches, in each launch.
	Footprint float64
	// L2Bytes pass between a GPU's L1s and its L2.
	L2Bytes float64
	// Error is the standard error that sampling leaves in the counts, as a share of them.
	Error float64
	// Unknown names the functions that are called and have no body.
	Unknown []string

	// Loops are a C function's, the costliest first, and Threads is how many it uses.
	Loops   []Loop
	Threads int
	// Kernels has one for a kernel, and for a mapped program those that it launches.
	Kernels []*Kernel
}

func newEstimate() *Estimate {
	return &Estimate{Parts: Times{}, Alone: Times{}, Lines: map[Line]float64{}, Bytes: map[Bound]float64{}}
}

// add counts another estimate some number of times.
func (e *Estimate) add(other *Estimate, times float64) {
	e.Parts.add(other.Parts, times)
	e.Alone.add(other.Alone, times)
	Times(e.Bytes).add(other.Bytes, times)
	for line, seconds := range other.Lines {
		e.Lines[line] += seconds * times
	}
	e.Flops, e.L2Bytes, e.Error = e.Flops+other.Flops*times, e.L2Bytes+other.L2Bytes*times, max(e.Error, other.Error)
	e.Footprint = max(e.Footprint, other.Footprint)
	e.Seconds, e.Bound = e.Parts.Sum(), e.Parts.Longest()
}

// A ledger holds what each line asks of each bound.
type ledger map[Bound]map[Line]float64

func (l ledger) charge(bound Bound, pos ir.Pos, amount float64) {
	if amount > 0 {
		if l[bound] == nil {
			l[bound] = map[Line]float64{}
		}
		l[bound][lineOf(pos)] += amount
	}
}

func (l ledger) totals() Times {
	totals := Times{}
	for bound, lines := range l {
		for _, amount := range slices.Sorted(maps.Values(lines)) {
			totals[bound] += amount
		}
	}
	return totals
}

// share adds each part to the lines that ask for its bound, or else to the line at pos.
func (l ledger) share(parts Times, pos ir.Pos, to map[Line]float64) {
	totals := l.totals()
	for _, bound := range parts.Sorted() {
		if totals[bound] == 0 {
			to[lineOf(pos)] += parts[bound]
		}
		for line, amount := range l[bound] {
			to[line] += parts[bound] * amount / totals[bound]
		}
	}
}

// Options say how a program is run.
type Options struct {
	// Quick takes fewer samples, which is enough for ranking.
	Quick bool
	// Threads share the parallel loops of a C function. Zero is one for each core.
	Threads int
	// Cold says that a C function's data is in no cache. A kernel's never is.
	Cold bool

	// Launch is a kernel's, and Registers what each of its threads has. Zero is a rough guess.
	Launch    eval.Launch
	Registers int
	// RegistersOf gives those of the kernels that a mapped program launches.
	RegistersOf func(*ir.Func) int
	// L1Misses, if it is not nil, has by array the share of the loaded sectors that a simulation found to miss L1.
	L1Misses map[string]float64
}

// Time estimates one call of a C function, one launch of a kernel, or all the launches of a mapped program.
func Time(ctx context.Context, m machine.Machine, p *ir.Program, values args.Values, options Options) (*Estimate, error) {
	entry := p.Entry()
	onGPU := entry.Kernel || len(ir.Launched(entry)) > 0
	switch {
	case m.FPGA != nil && m.GPU == nil:
		return nil, errors.New("time is predicted for CPUs and GPUs; for an FPGA, lint.Pipelining gives the cycles of each loop")
	case onGPU && m.GPU == nil:
		return nil, p.Unit().Errorf(entry.Pos, "%s runs on a GPU, and %s is not one", entry.Name, cmp.Or(m.Name, "the machine")).
			WithHint("Use a GPU such as machine.H100 (--machine h100).")
	case !onGPU && m.GPU != nil:
		return nil, p.Unit().Errorf(entry.Pos, "%s is a C function, and %s is a GPU", entry.Name, cmp.Or(m.Name, "the machine")).
			WithHint("Use a CPU such as machine.Host() (--machine host), or map the function to the GPU with gpu.Map.")
	case !onGPU:
		return timeFunction(ctx, m, p, values, options)
	}
	gpu, err := newGPU(m)
	switch {
	case err != nil:
		return nil, err
	case entry.Kernel:
		return gpu.timeKernel(ctx, p, values, options, false)
	}
	return gpu.timeLaunches(ctx, p, values, options)
}

// Typical returns arguments for ranking the schedules of a program whose sizes are not known: size for
// every integer, or as much as it holds.
func Typical(p *ir.Program, size int) args.Values {
	var values args.Values
	for _, param := range p.Entry().Params {
		value := &args.Value{Param: param, Elem: param.Type}
		switch t := param.Type; {
		case t.IsIndexable():
			_, value.Elem = t.Dims()
			value.Extents = []int64{-1}
		case t.IsInteger():
			value.Data = scalar.Bytes(t, min(uint64(size), 1<<(t.Bits-1)-1))
		}
		values = append(values, value)
	}
	return values
}
