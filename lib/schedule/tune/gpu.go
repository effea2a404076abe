package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/args"
	"loopbook/internal/cost"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/native"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/gpu"
)

// A Candidate is one set of sizes for a kernel.
type Candidate struct {
	// Options give these sizes to gpu.Map, and Program is what it returned. It is nil if Map refused.
	Options []gpu.Option
	Program *loop.Program
	// Dropped says why the sizes are out of the question, or is empty.
	Dropped string
	// Registers and Occupancy, in waves on a SIMD, are lint's estimates.
	Registers, Occupancy int
	SharedBytes, Blocks  int64
	// L2Bytes pass between L1 and L2 in all launches.
	L2Bytes int64
	// Cycles is the predicted time of all the kernel's launches, in cycles of the machine's clock.
	Cycles float64
	// Seconds is the measured time of the whole program, or 0 if it was not run.
	Seconds float64

	sizes sizes
}

// Candidates is the result of [GPU].
type Candidates struct {
	// Kernel is the one whose sizes were varied.
	Kernel string
	// Ranked has the best first, and the dropped ones last.
	Ranked []Candidate
	// Method says how the ranking was obtained.
	Method string

	cores int64
}

// Best returns the program with the best sizes.
func (c *Candidates) Best() *loop.Program { return c.Ranked[0].Program }

// sizes are the numbers that are varied. A zero is left to gpu.Map.
type sizes struct {
	block, perThread [2]int
	depth, steps     int
}

func (s sizes) options(kernel string) gpu.Option {
	options := []gpu.Option{gpu.Block(s.block[0], max(s.block[1], 1)), gpu.PerThread(s.perThread[0], max(s.perThread[1], 1))}
	if s.depth > 0 {
		options = append(options, gpu.Depth(s.depth))
	}
	if s.steps > 0 {
		options = append(options, gpu.TimeTile(s.steps))
	}
	return gpu.In(kernel, options...)
}

// neighbours returns k's own sizes, and those that halving or doubling some of them gives.
func neighbours(k gpu.Kernel) []sizes {
	own := sizes{k.Block, k.PerThread, k.Depth, k.TimeSteps}
	last := min(k.Block[1], 1)
	scaled := func(n, eighths, most int) int { return min(max(n*eighths/8, min(n, 1)), most) }
	list := []sizes{own}
	for _, eighths := range []int{2, 4, 16, 32} {
		work, threads, staged := own, own, own
		work.perThread = [2]int{scaled(own.perThread[0], min(eighths, 16), 32), scaled(own.perThread[1], min(eighths, 16), 32)}
		threads.block[last] = scaled(own.block[last], eighths, 4096)
		if staged.depth = scaled(own.depth, eighths, 256); own.steps > 0 {
			staged.steps = max(scaled(own.steps, eighths, 256), 2)
		}
		list = lists.AppendNew(list, []sizes{work, threads, staged}...)
	}
	return list
}

// timed is how many of the best candidates are run on a GPU.
const timed = 3

// GPU chooses the sizes of the kernel in which p spends most, on the input that args describes. It
// tries sizes around those that gpu.Map picks with the same options. It drops the ones that pass the
// machine's limits or that lint finds to spill, and ranks the rest by their predicted time.
// Where the program is CUDA or HIP and can be run, the best three are timed.
func GPU(ctx context.Context, m machine.Machine, arguments loop.Args, p *loop.Program, options ...gpu.Option) (*Candidates, error) {
	usual, err := gpu.Map(ctx, p, m, options...)
	if err != nil {
		return nil, err
	}
	kernel, err := costliest(ctx, m, arguments, usual)
	if err != nil {
		return nil, err
	}
	result, list := &Candidates{Kernel: kernel.Name, cores: int64(m.Cores)}, neighbours(kernel)
	progress := display.StartProgress(ctx, "trying sizes for "+kernel.Name, int64(len(list)))
	defer progress.Done()
	for _, s := range list {
		c := Candidate{Options: append(slices.Clip(options), s.options(kernel.Name)), sizes: s}
		if c.Program, err = gpu.Map(ctx, p, m, c.Options...); err == nil {
			err = c.assess(ctx, m, arguments, kernel.Name)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			c.Dropped = err.Error()
		}
		result.Ranked = append(result.Ranked, c)
		progress.Add(1)
	}
	rank(result.Ranked, func(c Candidate) float64 { return c.Cycles })
	if first := result.Ranked[0]; first.Dropped != "" {
		return nil, fmt.Errorf("no sizes suit %s on %s: %s", kernel.Name, m.Name, first.Dropped)
	}
	timing, err := result.time(ctx, arguments)
	if err != nil {
		return nil, err
	}
	result.Method = "estimated by lint and by the cost model; " + timing
	return result, nil
}

func rank(candidates []Candidate, time func(Candidate) float64) {
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(min(len(a.Dropped), 1)-min(len(b.Dropped), 1), cmp.Compare(time(a), time(b)))
	})
}

// predicted returns the figures of each kernel that a mapped program launches. Registers are guessed where they are not given.
func predicted(ctx context.Context, m machine.Machine, arguments loop.Args, mapped *loop.Program, registers map[string]int) ([]*cost.Kernel, error) {
	values, err := args.Bind(tree.Of(mapped), arguments, args.Options{AnyFloat: true})
	if err != nil {
		return nil, err
	}
	estimate, err := cost.Time(ctx, m, tree.Of(mapped), values, cost.Options{Quick: true, RegistersOf: func(f *ir.Func) int { return registers[f.Name] }})
	if err != nil {
		return nil, err
	}
	return estimate.Kernels, nil
}

// costliest returns the parallel kernel that takes the longest. If that is a variant, it has its main kernel's name, by which options know it.
func costliest(ctx context.Context, m machine.Machine, arguments loop.Args, mapped *loop.Program) (kernel gpu.Kernel, err error) {
	plan, err := gpu.PlanOf(mapped)
	if err != nil {
		return kernel, err
	}
	var launched []*cost.Kernel
	if len(plan.Kernels) > 0 {
		if launched, err = predicted(ctx, m, arguments, mapped, nil); err != nil {
			return kernel, err
		}
	}
	most := -1.0
	for _, main := range plan.Kernels {
		for _, k := range append([]gpu.Kernel{main}, main.Variants...) {
			if i := slices.IndexFunc(launched, func(l *cost.Kernel) bool { return l.Name == k.Name }); i >= 0 && len(k.ThreadLoops) > 0 && launched[i].Seconds > most {
				kernel, most = k, launched[i].Seconds
				kernel.Name = main.Name
			}
		}
	}
	if most < 0 {
		return kernel, fmt.Errorf("%s launches no parallel kernel with these arguments, so there are no sizes to choose", mapped.Name())
	}
	return kernel, nil
}

// assess fills in the figures of one kernel of c's program, or of the variant that runs in its place.
func (c *Candidate) assess(ctx context.Context, m machine.Machine, arguments loop.Args, name string) error {
	plan, err := gpu.PlanOf(c.Program)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(plan.Kernels, func(k gpu.Kernel) bool { return k.Name == name })
	if i < 0 {
		return errors.New("the kernel is gone")
	}
	estimates, registers := map[string]*lint.Kernel{}, map[string]int{}
	for _, k := range append([]gpu.Kernel{plan.Kernels[i]}, plan.Kernels[i].Variants...) {
		alone, err := loop.Parse(ctx, c.Program.Language(), k.Source, loop.FileName(k.Name))
		if err == nil {
			estimates[k.Name], err = lint.Spills(ctx, alone, m)
		}
		if err != nil {
			return err
		}
		registers[k.Name] = estimates[k.Name].Registers
	}
	launched, err := predicted(ctx, m, arguments, c.Program, registers)
	if err != nil {
		return err
	}
	if i = slices.IndexFunc(launched, func(l *cost.Kernel) bool { return estimates[l.Name] != nil }); i < 0 {
		return errors.New("the kernel is not launched")
	}
	kernel, estimate := launched[i], estimates[launched[i].Name]
	c.Registers, c.Occupancy, c.SharedBytes, c.Blocks = estimate.Registers, estimate.Occupancy, int64(estimate.LocalBytes), int64(kernel.Blocks)
	switch {
	case estimate.Spilled > 0:
		c.Dropped = fmt.Sprintf("spills %d registers", estimate.Spilled)
	case estimate.Occupancy == 0:
		c.Dropped = "a block does not fit a core"
	default:
		c.L2Bytes, c.Cycles = int64(kernel.L2Bytes), kernel.Seconds*cmp.Or(m.ClockGHz, 1)*1e9
	}
	return nil
}

// time runs the best few, and says how that went. A build or a run that fails is an error.
func (c *Candidates) time(ctx context.Context, arguments loop.Args) (string, error) {
	if c.Best().Language() == loop.OpenCL {
		return "not timed, since an OpenCL device may be a CPU", nil
	}
	var programs []*loop.Program
	for _, candidate := range c.Ranked[:min(timed, len(c.Ranked))] {
		if candidate.Dropped == "" {
			programs = append(programs, candidate.Program)
		}
	}
	benchmark, err := loop.Bench(ctx, arguments, programs...)
	if errors.Is(err, native.ErrNoDevice) {
		return "not timed, for lack of the vendor's compiler or a GPU", nil
	} else if err != nil {
		return "", fmt.Errorf("timing the best sizes for %s: %w", c.Kernel, err)
	}
	for i, timing := range benchmark.Programs {
		c.Ranked[i].Seconds = timing.Seconds
	}
	rank(c.Ranked[:len(programs)], func(c Candidate) float64 { return c.Seconds })
	return "the best were measured, " + benchmark.Method, nil
}
