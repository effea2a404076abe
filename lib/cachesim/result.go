package cachesim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"loopbook/internal/cost"
	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/machine"
)

// A Result holds the counts of one simulation. They are exact for the model.
type Result struct {
	// Name is that of the program or the trace.
	Name    string          `json:"name"`
	Machine machine.Machine `json:"-"`
	// Format is that of a trace.
	Format string `json:"format,omitempty"`
	// Accesses counts the loads and stores. FastForwarded of them were in repeats
	// of a loop that could be counted without being simulated.
	Accesses      int64 `json:"accesses"`
	FastForwarded int64 `json:"fast_forwarded"`

	// Levels are the caches, L1 first.
	Levels []Level `json:"levels"`
	// Instruction is the instruction cache, if it had any fetches.
	Instruction *Level `json:"instruction,omitempty"`
	// TLB is empty without the [TLB] option.
	TLB []TLBLevel `json:"tlb,omitempty"`
	// Classified says that the misses were sorted into classes; see [Classify].
	Classified bool `json:"classified"`

	Arrays     []Array      `json:"arrays,omitempty"`
	References []Reference  `json:"references,omitempty"`
	Lines      []SourceLine `json:"lines,omitempty"`

	// Kernel is nil unless the result is from [RunKernel].
	Kernel *Kernel `json:"kernel,omitempty"`

	// AccessTime estimates the cycles of an average access, if none overlapped. It
	// is zero unless the machine has all its latencies.
	AccessTime float64 `json:"access_time,omitempty"`
	// Sampling is nil unless the counts are scaled up from a sample; see [Sample].
	Sampling *Sampling `json:"sampling,omitempty"`
	// Notes say what was assumed or left out.
	Notes []string `json:"notes,omitempty"`

	settings *settings
	source   source
}

// Sampling says how much of a run was simulated.
type Sampling struct {
	// Share is the part of the run's sets, iterations or blocks that was simulated, and Of says which.
	Share float64 `json:"share"`
	Of    string  `json:"of"`
	// Error is the relative error to expect in the misses.
	Error float64 `json:"error"`
}

// A Level holds one cache's counts, summed over its copies. An access that covers
// several lines, or several sectors, counts once for each.
type Level struct {
	Name  string        `json:"name"`
	Cache machine.Cache `json:"cache"`

	Reads       int64 `json:"reads"`
	Writes      int64 `json:"writes"`
	ReadMisses  int64 `json:"read_misses"`
	WriteMisses int64 `json:"write_misses"`

	// A miss is a conflict if a fully associative cache of the same size would hit,
	// else compulsory if the level never saw the line, and else a capacity miss.
	Compulsory int64 `json:"compulsory"`
	Capacity   int64 `json:"capacity"`
	Conflict   int64 `json:"conflict"`

	BytesFromNext int64 `json:"bytes_from_next"`
	BytesToNext   int64 `json:"bytes_to_next"`

	// UsefulPrefetches are the Prefetches whose line was then asked for.
	Prefetches       int64 `json:"prefetches,omitempty"`
	UsefulPrefetches int64 `json:"useful_prefetches,omitempty"`
	// Invalidations are lines lost to another core's write or to an inclusive level.
	Invalidations int64 `json:"invalidations,omitempty"`
}

// Accesses returns the reads and writes together.
func (l Level) Accesses() int64 { return l.Reads + l.Writes }

// Misses returns the misses of reads and writes together.
func (l Level) Misses() int64 { return l.ReadMisses + l.WriteMisses }

// MissRate returns the share of the level's own accesses that missed.
func (l Level) MissRate() float64 { return ratio(l.Misses(), l.Accesses()) }

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// A TLBLevel holds the counts of one level of the TLB.
type TLBLevel struct {
	Name    string `json:"name"`
	Lookups int64  `json:"lookups"`
	Misses  int64  `json:"misses"`
}

// A Tally holds the counts of some of the accesses. Misses that a write-back or a
// prefetch causes in a lower level belong to no tally.
type Tally struct {
	Accesses int64 `json:"accesses"`
	// Misses and Conflicts are by level. Conflicts is nil unless misses are classified.
	Misses    []int64 `json:"misses"`
	Conflicts []int64 `json:"conflicts,omitempty"`
	// TLBMisses are by level of the TLB.
	TLBMisses []int64 `json:"tlb_misses,omitempty"`
}

func (t *Tally) add(other Tally) {
	sum := func(to, from []int64) []int64 {
		if to == nil {
			return slices.Clone(from)
		}
		for i, count := range from {
			to[i] += count
		}
		return to
	}
	t.Accesses += other.Accesses
	t.Misses, t.Conflicts, t.TLBMisses = sum(t.Misses, other.Misses), sum(t.Conflicts, other.Conflicts), sum(t.TLBMisses, other.TLBMisses)
}

// An Array is an array's place in memory, and its counts.
type Array struct {
	Name    string `json:"name"`
	Address uint64 `json:"address"`
	Size    int64  `json:"size"`
	Tally
}

// A Reference is one load or store in the source, and its counts.
type Reference struct {
	Text   string `json:"text"`
	Array  string `json:"array"`
	Write  bool   `json:"write"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Tally
}

// A SourceLine holds the counts of the references on one line.
type SourceLine struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Tally
}

// A source is where a result's accesses came from, for the methods that need them again.
type source interface {
	// rerun simulates the accesses, for the sake of the configuration's watch.
	rerun(ctx context.Context, s *settings, config engine.Config) error
	// stream passes on the loads and stores in the order of one core.
	stream(ctx context.Context, sink func([]engine.Access)) error
	// labels describes the sites from engine.FirstSite on.
	labels() ([]Array, []labelledSite)
}

type labelledSite struct {
	array     int
	accesses  int64
	reference *Reference // nil if there is no source
}

// sumShards returns each level's counts over all the parts of a simulation.
func sumShards(shards []*engine.Hierarchy, levels int) []engine.Counts {
	if len(shards) == 0 {
		return nil
	}
	sums := make([]engine.Counts, levels)
	for _, h := range shards {
		for depth := range sums {
			sums[depth].Add(h.Counts(depth))
		}
	}
	return sums
}

func newResult(name string, s *settings, from source, cacheShards, pageShards []*engine.Hierarchy) *Result {
	m := s.machine
	r := &Result{Name: name, Machine: m.Clone(), Classified: s.classify, settings: s, source: from}
	caches, pages := sumShards(cacheShards, len(m.Caches)), sumShards(pageShards, len(m.TLB))
	for depth := range caches {
		r.Levels = append(r.Levels, newLevel(m.LevelName(depth), m.Caches[depth], &caches[depth], s.classify))
	}
	if cacheShards[0].InstructionCounts() != nil {
		var sum engine.Counts
		for _, h := range cacheShards {
			sum.Add(h.InstructionCounts())
		}
		r.Instruction = new(newLevel(cmp.Or(m.InstructionCache.Name, "L1I"), *m.InstructionCache, &sum, s.classify))
	}
	for depth := range pages {
		counts := &pages[depth]
		r.TLB = append(r.TLB, TLBLevel{"TLB" + strconv.Itoa(depth+1), int64(counts.Reads + counts.Writes), int64(counts.Misses().Total())})
	}
	r.attribute(caches, pages)
	r.estimateAccessTime(caches)
	return r
}

func newLevel(name string, cache machine.Cache, counts *engine.Counts, classified bool) Level {
	misses := counts.Misses()
	level := Level{
		Name: name, Cache: cache, Reads: int64(counts.Reads), Writes: int64(counts.Writes),
		ReadMisses: int64(misses.Read), WriteMisses: int64(misses.Write),
		BytesFromNext: int64(counts.BytesFromNext), BytesToNext: int64(counts.BytesToNext),
		Prefetches: int64(counts.Prefetches), UsefulPrefetches: int64(counts.UsefulPrefetches),
		Invalidations: int64(counts.Invalidations),
	}
	if classified {
		level.Compulsory, level.Conflict = int64(counts.Compulsory), int64(misses.Conflict)
		level.Capacity = level.Misses() - level.Compulsory - level.Conflict
	}
	return level
}

func (r *Result) tallyOf(site int, caches, pages []engine.Counts) Tally {
	var tally Tally
	for depth := range caches {
		misses := caches[depth].MissesAt(site)
		if tally.Misses = append(tally.Misses, int64(misses.Total())); r.Classified {
			tally.Conflicts = append(tally.Conflicts, int64(misses.Conflict))
		}
	}
	for depth := range pages {
		tally.TLBMisses = append(tally.TLBMisses, int64(pages[depth].MissesAt(site).Total()))
	}
	return tally
}

// attribute fills in the arrays, references and lines.
func (r *Result) attribute(caches, pages []engine.Counts) {
	var sites []labelledSite
	r.Arrays, sites = r.source.labels()
	for i := range r.Arrays {
		r.Arrays[i].Tally = r.tallyOf(engine.MaxSites, caches, pages)
	}
	// Unrolling repeats a reference; its copies are counted together.
	type place struct {
		text, array, file string
		write             bool
		line, column      int
	}
	index := map[place]int{}
	for i, site := range sites {
		tally := r.tallyOf(engine.FirstSite+i, caches, pages)
		tally.Accesses = site.accesses
		r.Arrays[site.array].add(tally)
		if ref := site.reference; ref != nil && site.accesses > 0 {
			key := place{ref.Text, ref.Array, ref.File, ref.Write, ref.Line, ref.Column}
			if _, seen := index[key]; !seen {
				index[key], r.References = len(r.References), append(r.References, *ref)
			}
			r.References[index[key]].add(tally)
		}
	}
	slices.SortStableFunc(r.References, func(a, b Reference) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	r.sumLines()
}

// sumLines fills in the lines from the references, which are in the order of the source.
func (r *Result) sumLines() {
	for _, ref := range r.References {
		if last := len(r.Lines) - 1; last < 0 || r.Lines[last].File != ref.File || r.Lines[last].Line != ref.Line {
			r.Lines = append(r.Lines, SourceLine{File: ref.File, Line: ref.Line})
		}
		r.Lines[len(r.Lines)-1].add(ref.Tally)
	}
}

// estimateAccessTime leaves out the misses that the caches cause themselves, for which nothing waits.
func (r *Result) estimateAccessTime(caches []engine.Counts) {
	var waited, tlbMisses []int64
	for depth := range caches {
		waited = append(waited, int64(caches[depth].Misses().Total()-caches[depth].MissesAt(engine.CacheSite).Total()))
	}
	for _, tlb := range r.TLB {
		tlbMisses = append(tlbMisses, tlb.Misses)
	}
	r.AccessTime = cost.AccessTime(r.Machine, r.Levels[0].Accesses(), waited, tlbMisses)
}

// check refuses a Result that no simulation made.
func (r *Result) check() error {
	if r == nil || r.source == nil {
		return errors.New("the result does not come from a simulation")
	}
	return nil
}

// program returns the result's program, or nil if it has none.
func (r *Result) program() *programSource {
	program, _ := r.source.(*programSource)
	return program
}
