package cost

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

// A Loop is what the model found of one loop, without the loops in it.
type Loop struct {
	Source *ir.Loop
	Line   int
	// Body is the place of its first access, for a loop that a schedule made and that has no place.
	Body ir.Pos
	// Around are the loops that it is in, the outermost first.
	Around  []*ir.Loop
	Seconds float64
	Bound   Bound
	// Iterations counts them all, and Cycles is what each takes.
	Iterations, Cycles float64
	// Lanes is how many iterations run at once. If it is 1, Scalar says why.
	Lanes  int
	Scalar string
	// Packed is how many like operations of one iteration share a vector, where Lanes is 1.
	Packed int
	// Chain is the operation that each iteration waits for, if there is one, and ChainCycles the wait.
	Chain       ir.Pos
	ChainCycles float64
	// InOrderSum says that the chain is a sum of floats, which may not be reordered.
	InOrderSum bool
}

// A function is a C function that is being timed.
type function struct {
	*CPU
	*flow.Graph
	threads  float64
	fastMath bool
	packed   map[*flow.Node]float64
	caches   map[*flow.Access]*flow.Traffic
	pages    map[*flow.Access]*flow.Traffic
	moves    map[*flow.Region]map[*flow.Access]flow.Stride
	estimate *Estimate
}

func timeFunction(ctx context.Context, m machine.Machine, p *ir.Program, values args.Values, options Options) (*Estimate, error) {
	cpu, err := newCPU(m)
	if err != nil {
		return nil, err
	}
	f := &function{
		CPU: cpu, threads: float64(min(cmp.Or(options.Threads, cpu.cores), cpu.cores)), fastMath: p.Unit().Flags.FastMath,
		moves: map[*flow.Region]map[*flow.Access]flow.Stride{}, estimate: newEstimate(),
	}
	if f.Graph, err = flow.Lower(p, values, flow.Target{}); err != nil {
		return nil, err
	}
	if err := f.Sample(ctx, options.Quick); err != nil {
		return nil, err
	}
	f.packed = f.bundle(f.Graph)
	f.traceMemory(options.Cold)
	e := f.estimate
	for _, r := range f.Regions {
		if r.Kind != flow.Arm && r.Runs > 0 {
			f.timeLoop(r)
		}
	}
	slices.SortStableFunc(e.Loops, func(a, b Loop) int { return cmp.Compare(b.Seconds, a.Seconds) })
	e.Seconds, e.Bound, e.Error, e.Unknown, e.Threads = e.Parts.Sum(), e.Parts.Longest(), f.Error, f.Unknown, max(e.Threads, 1)
	return e, ctx.Err()
}

// A body is a loop, or the function's straight code, with its branches and without its inner loops.
type body struct {
	*function
	*flow.Region
	nodes    []*flow.Node
	accesses []*flow.Access
	strides  map[*flow.Access]flow.Stride
	// lanes is how many iterations a vector would hold, and widest the bytes of the widest type.
	lanes, widest float64
}

func (f *function) bodyOf(loop *flow.Region) *body {
	b := &body{function: f, Region: loop, strides: f.stridesIn(loop)}
	loop.Each(func(r *flow.Region) { b.nodes = append(b.nodes, r.Nodes...) })
	for _, n := range b.nodes {
		if n.Access != nil {
			b.accesses = append(b.accesses, n.Access)
		}
	}
	narrowest, widest := b.widths()
	b.lanes, b.widest = max(f.VectorBytes/narrowest, 1), widest
	return b
}

func (f *function) timeLoop(loop *flow.Region) {
	b := f.bodyOf(loop)
	code, why := b.compile()
	misses := b.countMisses(code.ledger, code.issued)
	// The core hides most of the time that lines take, since they are fetched ahead.
	const coreHides, levelsHide = 2.5, 1.5
	alone := Times{}
	alone.add(code.alone, 1)
	alone.add(misses, 1)
	cycles := code.cycles.beside(misses.overlapped(levelsHide), coreHides)

	speed := 1.0
	if parallel := loop.Parallel(); parallel != nil && f.threads > 1 {
		speed, f.estimate.Threads = f.speedUp(parallel), int(f.threads)
		// All the cores together may want more than memory has.
		cycles[Memory] += max(b.bytesInMemory()/f.memoryBytes*speed-cycles.Sum(), 0)
		if parallel == loop {
			cycles[Threads] = loop.Entries * f.Fork * speed
		}
	}
	e, second, lines := f.estimate, 1/f.clock/speed, map[Line]float64{}
	code.ledger.share(cycles, loop.Pos, lines)
	for line, time := range lines {
		e.Lines[line] += time * second
	}
	parts := named(cycles)
	e.Parts.add(parts, second)
	e.Alone.add(named(alone), second)
	for _, n := range b.nodes {
		e.Flops += flopsOf(n) * n.Home.Runs
	}
	if loop.Kind == flow.Loop {
		found := Loop{
			Source: loop.Source, Line: loop.Pos.Line, Seconds: parts.Sum() * second, Bound: parts.Longest(), Iterations: loop.Runs, Cycles: parts.Sum() / loop.Runs,
			Lanes: int(code.lanes), Scalar: why, Packed: b.packedArithmetic(), ChainCycles: code.chain.cycles,
		}
		if len(b.accesses) > 0 {
			found.Body = b.accesses[0].Node.Pos
		}
		if last := code.chain.last; last != nil {
			found.Chain, found.InOrderSum = last.Pos, last.T.IsFloat() && (last.Sub == ir.Add || last.Sub == ir.Sub) && code.chain.cycles <= f.AddLatency
		}
		for outer := loop.Outer(); outer.Kind == flow.Loop; outer = outer.Outer() {
			found.Around = slices.Insert(found.Around, 0, outer.Source)
		}
		e.Loops = append(e.Loops, found)
	}
}

// named gives the ports the names that users know. They are alternatives, of which the busiest counts.
func named(cycles Times) Times {
	names := map[Bound]Bound{
		addPorts: Arithmetic, multiplyPorts: Arithmetic, vectorPorts: Arithmetic, integerPorts: Arithmetic, storePorts: LoadsAndStores,
		floatPipe: Arithmetic, integerPipe: Arithmetic,
	}
	times := Times{}
	for bound, time := range cycles {
		name := cmp.Or(names[bound], bound)
		times[name] = max(times[name], time)
	}
	return times
}

// speedUp returns how many times faster threads make a parallel loop. Each gets a run of
// iterations, so in a triangle the last gets nearly twice its share.
func (f *function) speedUp(loop *flow.Region) float64 {
	trips := loop.Trips()
	if strings.Contains(loop.Source.Clauses, "collapse") {
		for _, child := range loop.Children {
			trips = max(trips, child.Runs/loop.Entries)
		}
	}
	speed := trips / math.Ceil(trips/f.threads)
	if !strings.Contains(loop.Source.Clauses, "dynamic") && !strings.Contains(loop.Source.Clauses, "guided") && !strings.Contains(loop.Source.Clauses, "static,") {
		speed /= 1 + f.Imbalance(loop)*(1-1/f.threads)
	}
	return max(speed, 1)
}
