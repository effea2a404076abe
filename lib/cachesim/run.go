package cachesim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"

	"golang.org/x/sync/errgroup"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/cachesim/internal/nest"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// Run simulates a program on a machine's caches, which start empty. Data that decides
// an address or a loop's bound must be given; any other reads as zeros. A kernel from
// [loop.Program.Launched] is simulated as by [RunKernel].
func Run(ctx context.Context, m machine.Machine, arguments loop.Args, program *loop.Program, options ...Option) (*Result, error) {
	if program == nil {
		return nil, errors.New("the program is nil")
	}
	if launch, ok := tree.LaunchOf(program); ok {
		return RunKernel(ctx, m, arguments, program, launch, options...)
	}
	s, err := newSettings(m, programInput, options)
	if err != nil {
		return nil, err
	}
	p := tree.Of(program)
	if entry := p.Entry(); entry.Kernel {
		return nil, p.Unit().Errorf(entry.Pos, "the kernel %s needs a launch size", entry.Name).
			WithHint("Use cachesim.RunKernel(machine, args, kernel, loop.Launch{Grid: 4, Block: 256}), a Case's Launch, or --grid and --block.")
	}
	return runProgram(ctx, s, p, arguments)
}

// A programSource is a program with its arguments and its layout.
type programSource struct {
	*nest.Workload
	program *ir.Program
	given   loop.Args
	values  args.Values
}

func prepare(ctx context.Context, s *settings, p *ir.Program, given loop.Args) (*programSource, error) {
	values, err := args.Bind(p, given, args.Options{Simulated: true})
	if err != nil {
		return nil, err
	}
	layout := s.layout
	if s.sample {
		layout.MaxEvaluated = uint64(sampleAccesses)
	}
	workload, err := nest.Prepare(ctx, p, values, layout)
	return &programSource{workload, p, maps.Clone(given), values}, err
}

func runProgram(ctx context.Context, s *settings, p *ir.Program, given loop.Args) (_ *Result, err error) {
	defer diag.Recover(&err, "the cache simulator")
	source, err := prepare(ctx, s, p, given)
	if err != nil {
		return nil, err
	}
	return source.run(ctx, s)
}

func (p *programSource) run(ctx context.Context, s *settings) (*Result, error) {
	if s.cores > 1 && !p.Parallel {
		return nil, p.program.Unit().Errorf(p.program.Entry().Pos, "%s has no parallel loop to share among %d cores", p.program.Name(), s.cores).
			WithHint("Put #pragma omp parallel for before one, or mark it with a schedule.")
	}
	var (
		shortcuts nest.Shortcuts
		sampling  *Sampling
	)
	simulate := func(config engine.Config) (parts []*engine.Hierarchy, err error) {
		if s.sample && p.Static() && s.cores == 1 {
			parts, sampling, err = p.simulateSample(ctx, s, config)
		} else {
			parts, shortcuts, err = p.simulateShared(ctx, s, config)
		}
		return parts, err
	}
	var pages []*engine.Hierarchy
	if s.tlb {
		var err error
		if pages, err = simulate(s.translation()); err != nil {
			return nil, err
		}
	}
	pageSampling := sampling
	caches, err := simulate(s.caches())
	if err != nil {
		return nil, err
	}
	r := newResult(p.program.Name(), s, p, caches, pages)
	r.Accesses, r.FastForwarded = int64(p.Accesses), int64(shortcuts.Forwarded+shortcuts.Repeated)
	r.Notes = p.notes(s)
	if r.Sampling = cmp.Or(sampling, pageSampling); r.Sampling != nil {
		r.Notes = append(r.Notes, r.Sampling.String()+" A cache that the sample did not fill shows too few write-backs.")
	}
	return r, nil
}

func (p *programSource) notes(s *settings) (notes []string) {
	if assumed := p.program.Unit().Assumed; assumed != "" {
		notes = append(notes, "The loops were read with these declarations: "+assumed)
	}
	if !p.Static() {
		notes = append(notes, fmt.Sprintf("The program was evaluated access by access, which is slower, as %s.", p.Dynamic))
		notes = append(notes, p.values.Notes()...)
	}
	if s.sample && (!p.Static() || s.cores > 1) {
		notes = append(notes, "The whole run was simulated, since only one on a single core whose addresses do not depend on data can be sampled.")
	}
	if s.cores > 1 {
		notes = append(notes, "Each core took one contiguous share of each parallel loop, whatever its schedule clause says.")
	}
	if p.Parallel && s.cores == 1 {
		notes = append(notes, "The parallel loops ran on one core; the Cores option (--cores) shares them out.")
	}
	return notes
}

const (
	// pilotWork is how much is simulated on one core before deciding to use more.
	pilotWork = 1 << 21
	// worthSharing is the least expected work to share: about two seconds. Sharing
	// saves time on the clock, but costs some processor time.
	worthSharing = 1 << 28
	// touchesPerShare is the least work in each run of a loop that a core should
	// have, since every core walks all the loops.
	touchesPerShare = 32
)

var errWorthSharing = errors.New("the run is long enough to share among cores")

// simulateShared starts on one core, and starts again on several, with the sets
// dealt out among them, if the run turns out to be long.
func (p *programSource) simulateShared(ctx context.Context, s *settings, config engine.Config) ([]*engine.Hierarchy, nest.Shortcuts, error) {
	progress := display.StartProgress(ctx, "Simulating "+p.program.Name(), int64(p.Accesses))
	defer progress.Done()
	shards, done, piloting := 1, uint64(0), p.Static()
	h, shortcuts, err := p.simulate(ctx, s, config, func(accesses uint64, soFar nest.Shortcuts) error {
		progress.Add(int64(accesses))
		if done += accesses; piloting && soFar.Work >= pilotWork {
			piloting = false
			shards = config.Shards(min(s.workers, int(soFar.Work/max(soFar.Runs, 1)/touchesPerShare)))
			if shards > 1 && soFar.Forwarded == 0 && float64(soFar.Work)/float64(done)*float64(p.Accesses) > worthSharing {
				return errWorthSharing
			}
		}
		return nil
	})
	if !errors.Is(err, errWorthSharing) {
		return []*engine.Hierarchy{h}, shortcuts, err
	}
	progress.Set(0)
	return p.simulateShards(ctx, s, config, shards, progress)
}

func (p *programSource) simulateShards(ctx context.Context, s *settings, config engine.Config, shards int, progress *display.Progress) ([]*engine.Hierarchy, nest.Shortcuts, error) {
	parts, shortcuts := make([]*engine.Hierarchy, shards), make([]nest.Shortcuts, shards)
	group, ctx := errgroup.WithContext(ctx)
	for index := range parts {
		own := config
		own.Shard = engine.Shard{Index: uint64(index), Bits: uint(bits.TrailingZeros(uint(shards)))}
		group.Go(guarded(func() (err error) {
			parts[index], shortcuts[index], err = p.simulate(ctx, s, own, func(accesses uint64, _ nest.Shortcuts) error {
				progress.Add(int64(accesses) / int64(shards))
				return nil
			})
			return err
		}))
	}
	err := group.Wait()
	return parts, shortcuts[0], err
}

func (p *programSource) simulate(ctx context.Context, s *settings, config engine.Config, report func(uint64, nest.Shortcuts) error) (*engine.Hierarchy, nest.Shortcuts, error) {
	config.Span = p.Span()
	h, err := engine.New(config)
	if err != nil {
		return nil, nest.Shortcuts{}, err
	}
	shortcuts, err := p.Simulate(ctx, h, nest.Options{Cores: s.cores, Plain: s.plain, Progress: func(accesses uint64, soFar nest.Shortcuts) error {
		if err := h.Err(); err != nil {
			return err
		}
		return report(accesses, soFar)
	}})
	if err != nil {
		return nil, shortcuts, err
	}
	return h, shortcuts, h.Finish(ctx, s.flush)
}

func (p *programSource) rerun(ctx context.Context, s *settings, config engine.Config) error {
	_, _, err := p.simulateShared(ctx, s, config)
	return err
}

func (p *programSource) stream(ctx context.Context, sink func([]engine.Access)) error {
	return p.Stream(ctx, sink, nest.Options{})
}

func (p *programSource) labels() (arrays []Array, sites []labelledSite) {
	index := map[*nest.Array]int{}
	for i, array := range p.Arrays {
		arrays, index[array] = append(arrays, Array{Name: array.Name, Address: array.Base, Size: int64(array.Size)}), i
	}
	for _, site := range p.Sites {
		pos := site.Place.Position()
		sites = append(sites, labelledSite{index[site.Array], int64(site.Accesses), &Reference{
			Text: ir.Text(site.Place), Array: site.Array.Name, Write: site.Write, File: pos.File, Line: pos.Line, Column: pos.Col,
		}})
	}
	return arrays, sites
}

// guarded turns a panic into an error. In a goroutine it would end the process.
func guarded(work func() error) func() error {
	return func() (err error) {
		defer diag.Recover(&err, "the cache simulator")
		return work()
	}
}
