package eval

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"loopbook/internal/args"
	"loopbook/internal/ir"
)

// Launch is the size of a kernel launch. An extent of 0 after the first counts as 1.
type Launch struct {
	Grid  [3]int // in blocks
	Block [3]int // in threads
	// Shared is the bytes of dynamic shared memory: CUDA's extern __shared__ arrays, or an OpenCL
	// __local argument without a size.
	Shared int
	// Warp is the number of threads in a warp; 0 means the source's warpSize, or else 32.
	Warp int
}

// The limits of a launch.
const (
	maxBlockThreads = 2048
	maxBlocks       = 1 << 31
	maxSharedBytes  = 16 << 20
)

// Threads returns the number of threads in a block.
func (l Launch) Threads() int { return l.Block[0] * max(l.Block[1], 1) * max(l.Block[2], 1) }

// Blocks returns the number of blocks.
func (l Launch) Blocks() int64 {
	return int64(l.Grid[0]) * int64(max(l.Grid[1], 1)) * int64(max(l.Grid[2], 1))
}

// completed returns l with its defaults filled in.
func (l Launch) completed() (Launch, error) {
	blocks, threads := 1.0, 1.0
	for dim := range 3 {
		if dim > 0 {
			l.Grid[dim], l.Block[dim] = cmp.Or(l.Grid[dim], 1), cmp.Or(l.Block[dim], 1)
		}
		if l.Grid[dim] <= 0 || l.Block[dim] <= 0 {
			return l, fmt.Errorf("a launch needs a positive number of blocks and of threads, not %d and %d", l.Grid[dim], l.Block[dim])
		}
		blocks, threads = blocks*float64(l.Grid[dim]), threads*float64(l.Block[dim])
	}
	switch l.Warp = cmp.Or(l.Warp, 32); {
	case threads > maxBlockThreads:
		return l, fmt.Errorf("a block of %.0f threads is above the limit of %d", threads, maxBlockThreads)
	case blocks > maxBlocks:
		return l, fmt.Errorf("a grid of %.0f blocks is above the limit of %d", blocks, int64(maxBlocks))
	case l.Shared < 0 || l.Shared > maxSharedBytes:
		return l, fmt.Errorf("%d is not a size of shared memory, which may be 0 to %d bytes", l.Shared, maxSharedBytes)
	case l.Warp < 1 || l.Warp > MaxWarp:
		return l, fmt.Errorf("a warp has 1 to %d threads, not %d", MaxWarp, l.Warp)
	}
	return l, nil
}

// A Kernel is a launch that is ready to run, with its global memory.
type Kernel struct {
	*session
	Launch Launch
	// SharedBytes is the shared memory of one block, static and dynamic.
	SharedBytes int64
}

// NewKernel prepares a launch of p's entry on a copy of args.
func NewKernel(ctx context.Context, p *ir.Program, args args.Values, options Options) (*Kernel, error) {
	entry := p.Entry()
	if !entry.Kernel {
		return nil, p.Unit().Errorf(entry.Pos, "%s is not a kernel", entry.Name).WithHint("Mark it __global__ or __kernel.")
	}
	if unit := p.Unit(); options.Launch.Warp == 0 && unit.CPlusPlus { // its warpSize is a constant by now
		options.Launch.Warp = ir.WarpSize(unit.Language, unit.Flags.Arch)
	}
	launch, err := options.Launch.completed()
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", entry.Name, err)
	}
	if required, ok := entry.Attribute("reqd_work_group_size"); ok {
		if !slices.EqualFunc(required, launch.Block[:], func(a int64, b int) bool { return a == int64(b) }) {
			return nil, p.Unit().Errorf(entry.Pos, "%s requires blocks of %v threads, not %v", entry.Name, required, launch.Block)
		}
	}
	options.Launch, options.MaxIterations = launch, cmp.Or(options.MaxIterations, DefaultMaxIterations)
	s, err := newSession(ctx, p, args, options)
	if err != nil {
		return nil, err
	}
	k := &Kernel{session: s, Launch: launch}
	return k, k.layOutShared()
}

// layOutShared places the shared arrays that the kernel uses, the dynamic ones last.
func (k *Kernel) layOutShared() error {
	const alignment = 16
	var dynamic []*Array
	for _, array := range k.Arrays() {
		switch {
		case array.Space != ir.Local || !array.Var.Param && !k.uses(array.Var):
		case array.Size >= 0:
			array.Base, k.statics[array.ID].size = k.SharedBytes, array.Size
			k.SharedBytes += (array.Size + alignment - 1) / alignment * alignment
		case len(dynamic) > 0 && array.Var.Param:
			return k.code.unit.Errorf(array.Var.Pos, "the __local arguments %s and %s both lack a size", dynamic[0].Name, array.Name).
				WithHint("Give each a length, as in loop.Args{%q: loop.Zeros(256)} or --arg %[1]s=zeros:256.", array.Name)
		default:
			dynamic = append(dynamic, array)
		}
	}
	for _, array := range dynamic {
		array.Base, k.statics[array.ID].size = k.SharedBytes, int64(k.Launch.Shared)
	}
	if k.SharedBytes += int64(k.Launch.Shared); k.SharedBytes > maxSharedBytes {
		return fmt.Errorf("%d bytes of shared memory are above the limit of %d", k.SharedBytes, maxSharedBytes)
	}
	return nil
}

func (k *Kernel) uses(v *ir.Var) bool {
	return slices.ContainsFunc(k.code.functions, func(fn *function) bool { return fn.source != nil && ir.Uses(fn.source.Body, v) })
}

// Arrays returns every array that a [Request] can name, in the order of their IDs.
func (k *Kernel) Arrays() []*Array {
	var arrays []*Array
	for _, r := range k.statics[resultID+1:] {
		if r.array.Space != ir.Private {
			arrays = append(arrays, r.array)
		}
	}
	return arrays
}

// Sites returns every site that a [Request] can name, by ID.
func (k *Kernel) Sites() []*Site { return k.code.sites }

// Ordered reports whether results may depend on the order of blocks, as with a float atomicAdd. If
// not, blocks can run on several goroutines and still give the same results each time.
func (k *Kernel) Ordered() bool { return k.code.ordered }

// Result returns the results, once every block has ended.
func (k *Kernel) Result() *Result { return k.result() }

func runKernel(ctx context.Context, p *ir.Program, args args.Values, options Options) (*Result, error) {
	k, err := NewKernel(ctx, p, args, options)
	if err != nil {
		return nil, err
	}
	blocks := k.Launch.Blocks()
	var observe func(*Request)
	workers := min(int64(runtime.GOMAXPROCS(0)), blocks)
	races := newRaceDetector()
	if options.CheckRaces {
		observe, k.races = races.observe, races
	}
	if options.CheckRaces || k.Ordered() {
		workers = 1
	}
	// Blocks start in order, and those before a fault finish, so that the first fault is reported.
	var (
		next, faulty atomic.Int64
		group        sync.WaitGroup
	)
	faulty.Store(blocks)
	for range workers {
		group.Go(func() {
			block := k.NewBlock(observe)
			for index := next.Add(1) - 1; index < faulty.Load(); index = next.Add(1) - 1 {
				fault := block.run(index)
				if fault == nil && races.unwritten != nil {
					fault = races.unwritten
				}
				k.totals.Lock()
				if fault != nil && index < faulty.Load() {
					err = fault
					faulty.Store(index)
				}
				k.totals.Unlock()
				if options.Progress != nil {
					options.Progress(1)
				}
			}
		})
	}
	if group.Wait(); err != nil {
		return nil, err
	}
	return k.Result(), nil
}
