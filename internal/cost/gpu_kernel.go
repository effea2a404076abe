package cost

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
	"loopbook/internal/occupancy"
	"loopbook/lib/machine"
)

// A launch is timed in three steps. Occupancy says how many blocks the device holds at once, which is a
// wave. A ledger then collects the cycles that the whole launch asks of each unit, from its instructions
// and its memory traffic. A wave takes as long as its busiest unit or as one block's latency, whichever
// is longer, and somewhat more where those are close. The last wave may be partly empty.

// A Kernel is what the model found of the launches of one kernel.
type Kernel struct {
	Name     string
	Func     *ir.Func
	Launches float64
	// Seconds and L2Bytes are those of all the launches. What follows is of a typical one.
	Seconds, L2Bytes float64
	Bound            Bound

	Blocks                 float64
	Registers, SharedBytes int
	// Occupancy is the share of a multiprocessor's warp slots that the kernel could fill, Limit what
	// keeps that from being higher, and Achieved the share that this launch fills on the whole device.
	Occupancy, Achieved float64
	Limit               string
	// Waves is how many times the blocks fill the device.
	Waves float64
	// Divergence is the share of the lanes that are off, over all instructions.
	Divergence float64
	// Instructions counts those of all warps.
	Instructions float64
	Accesses     []Access
}

// An Access is a reference to global or shared memory, with its counts over a launch.
type Access struct {
	*flow.Access
	// L1Misses are the sectors that go on to L2.
	L1Misses float64
	// Fetched bytes miss L2 and Dirtied ones have to be written back. Footprint are those that it is the first to touch.
	Fetched, Dirtied, Footprint float64
}

// A launch is a kernel that is being timed.
type launch struct {
	*GPU
	*flow.Graph
	Options
	target   flow.Target
	kernel   *Kernel
	fastMath bool
	// resident is how many blocks a multiprocessor holds, and l1Bytes what shared memory leaves it.
	resident, l1Bytes float64
	// ledger has the cycles of the whole launch, as if one multiprocessor had to do them.
	ledger ledger
	// waits has the latency of each load, and unrolled how many iterations of a loop go together.
	waits       map[*flow.Access]float64
	unrolled    map[*flow.Region]float64
	storesFirst map[*flow.Region]bool
	costs       map[*flow.Node]instructions
	estimate    *Estimate
}

// Pipes that are not bounds of their own.
const floatPipe, integerPipe Bound = "float pipe", "integer pipe"

// Target returns what a kernel is lowered for.
func Target(m machine.Machine, grid, block [3]int) flow.Target {
	l1 := m.Caches[0]
	return flow.Target{
		Warp: m.GPU.WaveSize, Grid: grid, Block: block, Sector: cmp.Or(l1.Sector, l1.Line), Line: l1.Line,
		Banks: m.GPU.Memory.Banks, Unaligned: m.GPU.Vendor == machine.AMD,
	}
}

// timeKernel estimates one launch. If it is warm, another has just left its data in L2.
func (g *GPU) timeKernel(ctx context.Context, p *ir.Program, values args.Values, options Options, warm bool) (*Estimate, error) {
	entry := p.Entry()
	size := options.Launch
	if size.Grid[0] <= 0 || size.Block[0] <= 0 || min(slices.Min(size.Grid[:]), slices.Min(size.Block[:]), size.Shared) < 0 ||
		max(slices.Max(size.Grid[:]), size.Shared) > math.MaxInt32 || slices.Max(size.Block[:]) > math.MaxInt16 {
		return nil, p.Unit().Errorf(entry.Pos, "the kernel %s needs a launch of a positive number of blocks and threads that a GPU can hold", entry.Name).
			WithHint("Give one, as in %s.Launched(loop.Launch{Grid: 1024, Block: 256}) or --grid 1024 --block 256.", entry.Name)
	}
	var err error
	l := &launch{
		GPU: g, Options: options, target: Target(g.Machine, size.Grid, size.Block), fastMath: p.Unit().Flags.FastMath,
		ledger: ledger{}, waits: map[*flow.Access]float64{}, unrolled: map[*flow.Region]float64{}, costs: map[*flow.Node]instructions{},
		storesFirst: map[*flow.Region]bool{}, estimate: newEstimate(),
	}
	if l.Graph, err = flow.Lower(p, values, l.target); err != nil {
		return nil, err
	}
	if err := l.place(entry); err != nil {
		return nil, p.Unit().Errorf(entry.Pos, "%s cannot start on %s: %v", entry.Name, cmp.Or(g.Name, "the machine"), err)
	}
	if err := l.Sample(ctx, options.Quick); err != nil {
		return nil, err
	}
	l.countInstructions()
	l.countMemory(warm)
	l.schedule(entry.Pos)
	return l.estimate, nil
}

// place finds how many blocks a multiprocessor holds.
func (l *launch) place(entry *ir.Func) error {
	gpu, threads, shared := l.Machine.GPU, l.target.Threads(), l.Launch.Shared
	for _, array := range l.Arrays {
		if array.Space == ir.Local {
			shared += int(max(array.Size, 0))
		}
	}
	registers := l.Registers
	if registers == 0 {
		registers = l.guessRegisters()
	}
	// An estimate of registers is no reason to refuse a launch.
	registers = min(registers, occupancy.RegisterCap(gpu, threads, 1))
	held := occupancy.Of(gpu, occupancy.Usage{Registers: registers, LocalBytes: shared, GroupSize: threads})
	switch {
	case threads > gpu.MaxGroupSize:
		return fmt.Errorf("a block of %d threads is above the limit of %d", threads, gpu.MaxGroupSize)
	case shared > gpu.Local.Max:
		return fmt.Errorf("%d bytes of shared memory are above the limit of %d for a block", shared, gpu.Local.Max)
	case held.Groups == 0:
		return fmt.Errorf("%d threads of %d registers do not fit a multiprocessor", threads, registers)
	}
	l.resident, l.l1Bytes = float64(held.Groups), float64(l.l1.Size-gpu.Memory.Withheld)
	if sizes := gpu.Memory.CarveOuts; len(sizes) > 0 {
		at, _ := slices.BinarySearch(sizes, held.Groups*(shared+gpu.Local.Reserved))
		l.l1Bytes -= float64(sizes[min(at, len(sizes)-1)])
	}
	blocks, room := l.target.Blocks(), l.resident*float64(l.Cores)
	l.kernel = &Kernel{
		Name: entry.Name, Func: entry, Launches: 1, Blocks: blocks, Registers: registers, SharedBytes: shared,
		Occupancy: held.Fraction, Limit: limitNames.Replace(held.Limit), Waves: blocks / room,
		Achieved: held.Fraction * blocks / (math.Ceil(blocks/room) * room),
	}
	return nil
}

// limitNames speak of warps and blocks, as the rest of a prediction does.
var limitNames = strings.NewReplacer("wave", "warp", "local", "shared", "group", "block")

// guessRegisters allows for what loops carry, half as much again for operands, and a few for addresses.
func (l *launch) guessRegisters() int {
	const fixed = 24
	most := 0
	for _, r := range l.Regions {
		words := 0
		for _, phi := range r.Phis {
			if phi.Live {
				words += max(phi.T.Bits/32, 1)
			}
		}
		most = max(most, words)
	}
	return fixed + most*3/2
}

func (l *launch) level(depth int) Bound { return Bound(l.LevelName(depth)) }

// schedule runs the blocks in waves.
func (l *launch) schedule(pos ir.Pos) {
	const everyHides = 8
	totals, blocks, cores := l.ledger.totals(), l.target.Blocks(), float64(l.Cores)
	typical, longest := l.blockLatency()
	room, cycles := l.resident*cores, Times{}
	full, rest := math.Floor(blocks/room), math.Mod(blocks, room)
	turnover := l.Turnover
	if len(l.waits) > 0 {
		turnover += l.Straggle * float64(l.target.Warps()) * slices.Max(slices.Collect(maps.Values(l.waits))) / l.Memory.Latency
	}
	// Blocks of the first wave wait for none to end.
	replaced := max(blocks-room, 0) / max(full*room, 1)
	steady := l.wave(totals, room, typical+turnover*min(replaced, 1))
	cycles.add(steady, full)
	if last := l.wave(totals, rest, typical); full == 0 {
		cycles.add(last, 1)
	} else if rest > 0 {
		cycles.add(steady, rest/room)
		cycles[LastWave] = max(last.Sum()-steady.Sum()*rest/room, 0)
	}
	cycles[LastWave] += max(longest-cycles.Sum(), 0)
	cycles = cycles.beside(Times{BlockStarts: blocks * l.BlockStart}, everyHides)
	cycles[Latency] += min(totals[Memory]/cores, l.Memory.Latency) // until the first bytes flow
	cycles[Launch] = l.LaunchMicros * l.ClockGHz * 1000

	e, second := l.estimate, 1/(l.ClockGHz*giga)
	l.ledger.share(cycles, pos, e.Lines)
	for line := range e.Lines {
		e.Lines[line] *= second
	}
	e.Parts.add(named(cycles), second)
	e.Alone.add(named(l.demands(totals, blocks, math.Ceil(blocks/cores))), second)
	e.Alone[Latency], e.Alone[Launch] = max(typical*math.Ceil(blocks/room), longest)*second, cycles[Launch]*second
	e.Alone[BlockStarts] = blocks * l.BlockStart * second
	e.Seconds, e.Bound, e.Error, e.Unknown, e.Kernels = e.Parts.Sum(), e.Parts.Longest(), l.Error, l.Unknown, []*Kernel{l.kernel}
	l.kernel.Seconds, l.kernel.Bound, l.kernel.L2Bytes = e.Seconds, e.Bound, e.L2Bytes
}

// demands returns the cycles that some blocks need of each resource, with that many on the busiest multiprocessor.
func (l *launch) demands(totals Times, blocks, busiest float64) Times {
	simds, warps, cores := float64(l.Machine.GPU.SIMDs), float64(l.target.Warps()), float64(l.Cores)
	demands := Times{}
	for bound, cycles := range totals {
		switch cycles /= l.target.Blocks(); bound {
		case Latency:
		case Issue, floatPipe, integerPipe, Doubles, Special, TensorCores: // each scheduler has its own
			demands[bound] = cycles / warps * simds * math.Ceil(busiest*warps/simds)
		case Memory, Atomics:
			demands[bound] = cycles * blocks / cores
		case l.level(1):
			demands[bound] = cycles * max(busiest, blocks*l.l2.Bandwidth/l.L2Bytes)
		default:
			demands[bound] = cycles * busiest
		}
	}
	return demands
}

// wave returns the cycles of blocks that are on the device together.
//
// The units of a multiprocessor hide each other well. They hide a block's latency less well, since
// its requests queue, and least where barriers keep the few blocks' warps in the same phase.
func (l *launch) wave(totals Times, blocks, latency float64) Times {
	const unitsHide, warpsHide = 4, 2.5
	busiest := math.Ceil(blocks / float64(l.Cores))
	units, pipes := l.demands(totals, blocks, busiest), Times{}
	for _, bound := range []Bound{Issue, floatPipe, integerPipe, Doubles, Special, TensorCores} {
		pipes[bound] = units[bound]
		delete(units, bound)
	}
	// Where a pipe is nearly as busy as the slots that feed it, the pipe is what to name.
	if busy := max(pipes[floatPipe], pipes[integerPipe]); busy > 0.7*pipes[Issue] {
		pipes[floatPipe], pipes[Issue] = max(busy, pipes[Issue]), 0
	}
	units.add(pipes.only(), 1)
	// L1 and shared memory are one array behind one pipe.
	l1 := Times{l.level(0): units[l.level(0)], Shared: units[Shared]}
	units[l.level(0)], units[Shared] = 0, 0
	units[l1.Longest()] += l1.Sum()
	power := warpsHide
	if totals[Barriers] > 0 {
		power = min(power, 0.5+busiest/2)
	}
	return units.overlapped(unitsHide).beside(Times{Latency: latency}, power)
}
