// Package simt simulates a GPU's caches under a kernel launch.
//
// Each multiprocessor runs the warps of its resident blocks in the order of a simple clock, which
// exists to interleave them as hardware does and makes no claim about run time. Multiprocessors
// meet at the end of every epoch, when L2 takes what they sent it and new blocks are dealt. So they
// can run on several goroutines, and the counts do not depend on how many.
package simt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"loopbook/internal/args"
	"loopbook/internal/diag"
	"loopbook/internal/eval"
	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

// Config is a launch on a machine.
type Config struct {
	Machine machine.Machine
	Launch  eval.Launch
	// Hints replace the source's for whole arrays, and Offsets move arrays, by name.
	Hints   map[string]Hint
	Offsets map[string]int64
	// Flush writes L2's dirty sectors back at the end.
	Flush         bool
	MaxIterations int64
	Workers       int
	// Blocks, if it is not 0, is about how many to simulate in place of all.
	Blocks int64
	// Progress is told how many blocks have ended.
	Progress func(blocks int64)
}

// Counts are those of one site in one array. A cache without sectors counts lines.
type Counts struct {
	Requests int64 // by warps
	Threads  int64 // accesses by threads
	// Sectors are what the requests were coalesced into. In shared memory they are passes over
	// the banks, of which Conflicts would not be needed if the addresses were spread evenly.
	Sectors, Conflicts int64
	// Least sectors would hold the bytes of each request.
	Least  int64
	Misses int64 // in L1
	// NextSectors went on to L2, where NextMisses missed, for which it Fetched sectors from memory.
	NextSectors, NextMisses, Fetched int64
	// Fresh sectors were read here for the first time in the launch.
	Fresh int64
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Requests += other.Requests
	c.Threads += other.Threads
	c.Sectors += other.Sectors
	c.Conflicts += other.Conflicts
	c.Least += other.Least
	c.Misses += other.Misses
	c.NextSectors += other.NextSectors
	c.NextMisses += other.NextMisses
	c.Fetched += other.Fetched
	c.Fresh += other.Fresh
}

func (c *Counts) scale(by float64) {
	for _, count := range []*int64{&c.Requests, &c.Threads, &c.Sectors, &c.Conflicts, &c.Least, &c.Misses, &c.NextSectors, &c.NextMisses, &c.Fetched, &c.Fresh} {
		*count = int64(math.Round(float64(*count) * by))
	}
}

// A Use is a site's accesses to one array.
type Use struct {
	Site  *eval.Site
	Array *eval.Array
	Hint  Hint
	Counts
}

// An Eviction counts the lines of one array that made room in L1 for those of another.
type Eviction struct {
	Of, By *eval.Array
	// Lines were evicted, and Missed of them were soon read again.
	Lines, Missed int64
}

// Report is what a simulation found.
type Report struct {
	Plan
	Arrays    []*eval.Array
	Addresses map[*eval.Array]uint64
	Uses      []Use // in the order of their sites
	Evictions []Eviction
	// WrittenBack counts the dirty sectors that left L2.
	WrittenBack int64
	// Share of the blocks were simulated, which leaves a relative Error in L1's misses. The counts are for all.
	Share, Error float64
}

// epoch is how many cycles multiprocessors run between meetings.
const epoch = 1024

// A simulation is what all multiprocessors share.
type simulation struct {
	Config
	Plan
	kernel    *eval.Kernel
	arrays    []*eval.Array
	placement []placement // by the ID of an array
	sites     []siteFacts
	cores     []*core
	outer     *outer
	dealt     int64 // blocks
	// sampled has the blocks that each core has yet to start, or is nil if all are dealt.
	sampled [][]int64
}

type placement struct {
	index int // in arrays
	base  uint64
	hint  Hint
	// hinted says that hint replaces the source's.
	hinted bool
}

// Simulate runs a kernel, from empty caches.
func Simulate(ctx context.Context, p *ir.Program, args args.Values, config Config) (*Report, error) {
	if err := checkMachine(config.Machine); err != nil {
		return nil, err
	}
	config.Launch.Warp = config.Machine.GPU.WaveSize
	kernel, err := eval.NewKernel(ctx, p, args, eval.Options{Launch: config.Launch, MaxIterations: config.MaxIterations})
	if err != nil {
		return nil, err
	}
	s := &simulation{Config: config, kernel: kernel, arrays: kernel.Arrays(), sites: studySites(p, kernel.Sites())}
	s.mergeNeighbours(p, args)
	if s.Plan, err = plan(config.Machine, kernel); err != nil {
		return nil, fmt.Errorf("kernel %s: %w", p.Entry().Name, err)
	}
	if err := s.place(); err != nil {
		return nil, err
	}
	s.outer, s.sampled = newOuter(s), s.sample()
	for range cmp.Or(len(s.sampled), s.Cores) {
		s.cores = append(s.cores, newCore(s))
	}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	return s.scaled(s.report()), nil
}

// place gives the global arrays addresses, one after another at multiples of 2 MiB, as cudaMalloc
// does for large ones.
func (s *simulation) place() error {
	const alignment, roomForUnsized = 2 << 20, 1<<30 + 64<<20
	var names []string
	next := uint64(alignment) // no array is at the null address
	for index, array := range s.arrays {
		at := placement{index: index}
		if array.Space == ir.Global {
			names = append(names, array.Name)
			at.base = next + uint64(s.Offsets[array.Name])
			at.hint, at.hinted = s.Hints[array.Name]
			size := uint64(array.Size)
			if array.Size < 0 {
				size = roomForUnsized
			}
			next = intmath.RoundUp(at.base+size, alignment)
		}
		s.placement = append(s.placement, make([]placement, array.ID+1-len(s.placement))...)
		s.placement[array.ID] = at
	}
	return errors.Join(checkNames(s.Hints, names), checkNames(s.Offsets, names))
}

func checkNames[T any](settings map[string]T, names []string) error {
	for name := range settings {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the kernel has no array %q in global memory; it has %q", name, names)
		}
	}
	return nil
}

func (s *simulation) run(ctx context.Context) error {
	// Below this many requests in an epoch, starting goroutines costs more than it saves.
	const worthSharing = 256
	busy := 0
	for now := int64(0); s.deal(now); now += epoch {
		workers := s.Workers
		if busy < worthSharing {
			workers = 1
		}
		coreWorkers := workers
		if s.kernel.Ordered() {
			coreWorkers = 1
		}
		if err := each(len(s.cores), coreWorkers, func(i int) error { return s.cores[i].runUntil(now + epoch) }); err != nil {
			return err
		}
		if err := each(len(s.outer.shards), workers, func(i int) error { s.outer.take(i); return nil }); err != nil {
			return err
		}
		s.outer.learn()
		busy = 0
		for _, c := range s.cores {
			if busy += c.issued; c.finished > 0 && s.Progress != nil {
				s.Progress(c.finished)
			}
			c.issued, c.finished = 0, 0
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// deal hands out blocks, one at a time to each multiprocessor that has room, and reports whether
// any is at work.
func (s *simulation) deal(now int64) bool {
	for more := true; more; {
		more = false
		for i, c := range s.cores {
			switch {
			case c.resident == s.Resident:
				continue
			case s.sampled == nil && s.dealt < s.kernel.Launch.Blocks():
				c.start(s.dealt, now)
			case s.sampled != nil && len(s.sampled[i]) > 0:
				c.start(s.sampled[i][0], now)
				s.sampled[i] = s.sampled[i][1:]
			default:
				continue
			}
			s.dealt, more = s.dealt+1, true
		}
	}
	return slices.ContainsFunc(s.cores, func(c *core) bool { return c.resident > 0 })
}

// each calls work for 0 to n-1 on several goroutines, and returns the error of the lowest.
func each(n, workers int, work func(i int) error) error {
	var next atomic.Int64
	faults := make([]error, n)
	worker := func() (err error) {
		defer diag.Recover(&err, "the cache simulator")
		for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
			if faults[i] = work(i); faults[i] != nil {
				break
			}
		}
		return nil
	}
	var group errgroup.Group
	for range min(workers, n) - 1 {
		group.Go(worker)
	}
	return cmp.Or(worker(), group.Wait(), cmp.Or(faults...))
}

// useOf numbers a site's accesses to an array.
func (s *simulation) useOf(site *eval.Site, array int) int { return site.ID*len(s.arrays) + array }

func (s *simulation) hintOf(site *eval.Site, array *eval.Array) Hint {
	if at := &s.placement[array.ID]; at.hinted && !site.Volatile {
		return at.hint
	}
	return s.sites[site.ID].hint
}

func (s *simulation) report() *Report {
	r := &Report{Plan: s.Plan, Arrays: s.arrays, Addresses: map[*eval.Array]uint64{}, WrittenBack: s.outer.writtenBack(s.Flush)}
	for _, site := range s.kernel.Sites() {
		for index, array := range s.arrays {
			use := Use{Site: site, Array: array, Hint: s.hintOf(site, array), Counts: s.outer.total(s.useOf(site, index))}
			for _, c := range s.cores {
				use.Add(c.counts.get(s.useOf(site, index)))
			}
			if use.Requests > 0 {
				r.Uses = append(r.Uses, use)
			}
		}
	}
	for of, victim := range s.arrays {
		r.Addresses[victim] = s.placement[victim.ID].base
		for by, evictor := range s.arrays {
			sum := Eviction{Of: victim, By: evictor}
			for _, c := range s.cores {
				pair := c.evictions[of*len(s.arrays)+by]
				sum.Lines, sum.Missed = sum.Lines+pair.Lines, sum.Missed+pair.Missed
			}
			if sum.Lines > 0 {
				r.Evictions = append(r.Evictions, sum)
			}
		}
	}
	return r
}

// A ledger holds counts by use. Most pairs of a site and an array never occur.
type ledger []*Counts

func (s *simulation) newLedger() ledger { return make(ledger, len(s.sites)*len(s.arrays)) }

func (l ledger) at(use int) *Counts {
	if l[use] == nil {
		l[use] = new(Counts)
	}
	return l[use]
}

func (l ledger) get(use int) Counts {
	if l[use] == nil {
		return Counts{}
	}
	return *l[use]
}
