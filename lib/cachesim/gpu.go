package cachesim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/cost"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/lib/cachesim/internal/engine"
	"loopbook/lib/cachesim/internal/simt"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// Package simt runs a launch, and reports counts for each site of the tree in each array. This file turns those
// into a Result. A site becomes a Use, and uses that stand at one place in the source are merged, as unrolling and
// inlining make many. The levels, arrays, references and lines are then all sums over the uses.

const kernelInput inputKind = "a GPU kernel"

// RunKernel simulates one launch of a CUDA, OpenCL or Ascend kernel on a GPU's
// caches, which start empty. An array needs data if it decides addresses or the
// bounds of loops. Any other reads as zeros, and the result says so if that decides branches.
//
// The result's levels count sectors, or lines where there are none, and its Kernel
// has the requests of warps. Its Hints method looks for hints that help.
func RunKernel(ctx context.Context, m machine.Machine, arguments loop.Args, kernel *loop.Program, launch loop.Launch, options ...Option) (*Result, error) {
	s, err := newSettings(m, kernelInput, options)
	switch {
	case err != nil:
		return nil, err
	case kernel == nil:
		return nil, errors.New("the kernel is nil")
	case s.classify || s.tlb:
		return nil, errors.New("a GPU kernel is simulated without classes of misses and without a TLB")
	}
	source := &kernelSource{program: tree.Of(kernel), launch: launch, hints: map[string]simt.Hint{}}
	for array, hint := range s.layout.Hints {
		var plain bool
		if source.hints[array], plain = kernelHints[hint]; !plain {
			return nil, fmt.Errorf("the hint for %s names levels, but on a GPU a hint applies to L1 alone", array)
		}
	}
	size := source.size()
	if source.values, err = args.Bind(source.program, arguments, args.Options{Simulated: true, Grid: size.Grid, Block: size.Block}); err != nil {
		return nil, err
	}
	return source.run(ctx, s)
}

var kernelHints = map[engine.Hint]simt.Hint{
	engine.NoHint: simt.NoHint, engine.Bypass: simt.Bypass, engine.EvictFirst: simt.EvictFirst, engine.Keep: simt.Keep,
}

var hintNames = map[simt.Hint]Hint{simt.Bypass: Bypass, simt.EvictFirst: EvictFirst, simt.Keep: Keep, simt.LastUse: "last-use"}

// MaxIterations sets how many loop iterations a kernel's warps may run without any
// of them ending, before it counts as endless. The default is 2^25.
func MaxIterations(count int) Option {
	return only("MaxIterations", func(s *settings) error {
		s.maxIterations = int64(count)
		return inRange(count, 1, 1<<62)
	}, kernelInput)
}

// A Kernel holds what a result has only for a launch on a GPU.
type Kernel struct {
	Launch loop.Launch `json:"-"`
	// Cores is how many multiprocessors get blocks, and Resident how many blocks each can hold.
	Cores    int `json:"cores"`
	Resident int `json:"resident_blocks"`
	// SharedBytes is a block's shared memory, and CarveOut the bytes that shared memory
	// takes from each L1. L1Bytes are left to hold lines.
	SharedBytes int `json:"shared_bytes"`
	CarveOut    int `json:"carve_out"`
	L1Bytes     int `json:"l1_bytes"`
	// Uses are in the order of the source.
	Uses []Use `json:"uses"`
}

// A Use is one load, store or atomic in a kernel's source, in one array.
type Use struct {
	Array string `json:"array"`
	// Space is "global", "shared" or "constant", and Kind "load", "store" or "atomic".
	Space string `json:"space"`
	Kind  string `json:"kind"`
	// Hint is what the source or [Hinted] asks for. That of __ldlu is "last-use".
	Hint   Hint   `json:"hint,omitempty"`
	Text   string `json:"text"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Traffic
}

const (
	globalSpace, sharedSpace, constantSpace = "global", "shared", "constant"
	loadKind, storeKind, atomicKind         = "load", "store", "atomic"
)

// Traffic holds the counts of some of a kernel's accesses.
type Traffic struct {
	// Requests are made by warps, and Accesses by their threads.
	Requests int64 `json:"requests"`
	Accesses int64 `json:"accesses"`
	// Sectors are what requests to global memory coalesce into. Misses of them missed
	// L1, and L2Misses missed L2. Every store and atomic goes on to L2.
	Sectors  int64 `json:"sectors"`
	Misses   int64 `json:"misses"`
	L2Misses int64 `json:"l2_misses"`
	// MemoryReads are the sectors that L2 fetched for its misses, some of them as their neighbours.
	MemoryReads int64 `json:"memory_reads"`
	// LeastSectors would do if each request's bytes lay side by side.
	LeastSectors int64 `json:"least_sectors"`
	// FirstReads are the misses of sectors that no load had fetched before.
	FirstReads int64 `json:"first_reads"`
	// Passes over the banks serve the requests to shared memory. BankConflicts of them
	// are due to threads that want different words of one bank.
	Passes        int64 `json:"passes"`
	BankConflicts int64 `json:"bank_conflicts"`
}

// SectorsPerRequest is 4 where 32 threads read consecutive floats in 32-byte sectors.
func (t Traffic) SectorsPerRequest() float64 { return ratio(t.Sectors, t.Requests) }

// HitRate returns the share of the sectors that were found in L1.
func (t Traffic) HitRate() float64 { return ratio(t.Sectors-t.Misses, t.Sectors) }

func (t *Traffic) add(other Traffic) {
	t.Requests += other.Requests
	t.Accesses += other.Accesses
	t.Sectors += other.Sectors
	t.Misses += other.Misses
	t.L2Misses += other.L2Misses
	t.MemoryReads += other.MemoryReads
	t.LeastSectors += other.LeastSectors
	t.FirstReads += other.FirstReads
	t.Passes += other.Passes
	t.BankConflicts += other.BankConflicts
}

// Loads sums the loads from the arrays named, or else from all of global memory.
func (k *Kernel) Loads(arrays ...string) Traffic { return k.sum(loadKind, arrays) }

// Stores sums the stores to the arrays named, or else to all of global memory.
func (k *Kernel) Stores(arrays ...string) Traffic { return k.sum(storeKind, arrays) }

func (k *Kernel) sum(kind string, arrays []string) (sum Traffic) {
	for _, use := range k.Uses {
		if use.Kind == kind && (slices.Contains(arrays, use.Array) || len(arrays) == 0 && use.Space == globalSpace) {
			sum.add(use.Traffic)
		}
	}
	return sum
}

// A kernelSource is a launch, with what its simulation found.
type kernelSource struct {
	program *ir.Program
	values  args.Values
	launch  loop.Launch
	hints   map[string]simt.Hint
	report  *simt.Report
}

var errKernelOrder = errors.New("this needs the accesses in one order, which a GPU kernel does not have; its result has Evictions, Hints and Kernel")

func (*kernelSource) rerun(context.Context, *settings, engine.Config) error { return errKernelOrder }
func (*kernelSource) stream(context.Context, func([]engine.Access)) error   { return errKernelOrder }
func (*kernelSource) labels() ([]Array, []labelledSite)                     { return nil, nil }

// kernel returns the result's launch, or nil if it has none.
func (r *Result) kernel() *kernelSource {
	kernel, _ := r.source.(*kernelSource)
	return kernel
}

func (k *kernelSource) size() eval.Launch {
	l := k.launch
	return eval.Launch{Grid: [3]int{l.Grid, l.GridY, l.GridZ}, Block: [3]int{l.Block, l.BlockY, l.BlockZ}, Shared: l.Shared}
}

// run simulates a copy of k.
func (k *kernelSource) run(ctx context.Context, s *settings) (*Result, error) {
	config := simt.Config{
		Machine: s.machine, Hints: k.hints, Offsets: s.layout.Offsets,
		Launch: k.size(), Flush: s.flush, MaxIterations: s.maxIterations, Workers: s.workers,
	}
	var estimate *cost.Kernel
	if s.sample {
		var err error
		if estimate, config.Blocks, err = k.planSample(ctx, s.machine); err != nil {
			return nil, err
		}
	}
	progress := display.StartProgress(ctx, "Simulating "+k.program.Name(), min(cmp.Or(config.Blocks, math.MaxInt64), config.Launch.Blocks()))
	defer progress.Done()
	config.Progress = progress.Add
	done := *k
	err := guarded(func() (err error) {
		done.report, err = simt.Simulate(ctx, k.program, k.values, config)
		return err
	})()
	if err != nil {
		return nil, err
	}
	if done.report.Share < 1 {
		estimateL2(done.report, estimate, s)
	}
	return done.result(s), nil
}

func (k *kernelSource) result(s *settings) *Result {
	plan := k.report.Plan
	r := &Result{Name: k.program.Name(), Machine: s.machine.Clone(), settings: s, source: k, Kernel: &Kernel{
		Launch: k.launch, Cores: plan.Cores, Resident: plan.Resident,
		SharedBytes: plan.SharedBytes, CarveOut: plan.CarveOut, L1Bytes: plan.L1Bytes,
	}}
	uses, bundled := make([]Use, len(k.report.Uses)), bundledCode(k.program)
	for i, use := range k.report.Uses {
		if uses[i] = newUse(use, len(s.machine.Caches) > 1); bundled[use.Site.Node] {
			uses[i].Text, uses[i].Column = strings.TrimSpace(k.program.Unit().Line(use.Site.Node.Position())), 0
		}
	}
	slices.SortStableFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	// Unrolling repeats a reference; its copies are counted together.
	r.Kernel.Uses = merge(uses, func(*Use) {})
	r.Levels = k.levels(s.machine, r.Kernel)
	r.attributeUses(k.report)
	r.Notes = k.notes(r)
	if k.report.Share < 1 {
		r.Sampling = &Sampling{Share: k.report.Share, Of: "blocks", Error: k.report.Error}
		r.Notes = append(r.Notes, r.Sampling.String()+" That is for L1; a few blocks cannot show what all share in L2, so its misses are estimated from footprints.")
	}
	return r
}

// bundledCode returns the nodes that come from our headers or from PTX, whose text the user has never seen.
func bundledCode(p *ir.Program) map[ir.Node]bool {
	nodes := map[ir.Node]bool{}
	for _, f := range ir.Reachable(p.Entry()) {
		for n := range ir.All[ir.Node](f.Body) {
			if call, ok := n.(*ir.Call); f.Library || ok && call.Builtin().Does("load_matrix", "copy_async") {
				nodes[n] = true
			}
		}
	}
	return nodes
}

func newUse(from simt.Use, hasL2 bool) Use {
	pos := from.Site.Node.Position()
	use := Use{
		Array: from.Array.Name, Space: globalSpace, Kind: loadKind, Text: ir.Text(from.Site.Node),
		File: pos.File, Line: pos.Line, Column: pos.Col, Traffic: Traffic{Requests: from.Requests, Accesses: from.Threads},
	}
	if call, ok := from.Site.Node.(*ir.Call); ok && (from.Site.Hint != "" || from.Site.Atomic) {
		use.Text = ir.Text(simt.Pointee(call))
	}
	switch {
	case from.Site.Atomic:
		use.Kind, from.Misses = atomicKind, from.Sectors
	case from.Site.Write:
		use.Kind = storeKind
	}
	switch from.Array.Space {
	case ir.Local:
		use.Space, use.Passes, use.BankConflicts = sharedSpace, from.Sectors, from.Conflicts
	case ir.Constant:
		use.Space = constantSpace
	default:
		use.Hint, use.Sectors, use.Misses, use.FirstReads = hintNames[from.Hint], from.Sectors, from.Misses, from.Fresh
		if use.LeastSectors = from.Least; hasL2 {
			use.L2Misses, use.MemoryReads = from.NextMisses, from.Fetched
		}
	}
	return use
}

// merge sums the uses that are alike once forget has cleared some of their labels.
func merge(uses []Use, forget func(*Use)) (merged []Use) {
	index := map[Use]int{}
	for _, use := range uses {
		traffic := use.Traffic
		use.Traffic = Traffic{}
		forget(&use)
		if _, seen := index[use]; !seen {
			index[use], merged = len(merged), append(merged, use)
		}
		merged[index[use]].add(traffic)
	}
	return merged
}

// levels counts as a profiler does. Atomics are done beyond L1, so they are not among its writes.
func (k *kernelSource) levels(m machine.Machine, kernel *Kernel) []Level {
	loads, stores, atomics := kernel.Loads(), kernel.Stores(), kernel.sum(atomicKind, nil)
	unit := int64(cmp.Or(m.Caches[0].Sector, m.Caches[0].Line))
	levels := []Level{{
		Name: m.LevelName(0), Cache: m.Caches[0],
		Reads: loads.Sectors, ReadMisses: loads.Misses, Writes: stores.Sectors, WriteMisses: stores.Misses,
		BytesFromNext: loads.Misses * unit, BytesToNext: (stores.Sectors + atomics.Sectors) * unit,
	}}
	levels[0].Cache.Size = kernel.L1Bytes
	if len(m.Caches) > 1 {
		levels = append(levels, Level{
			Name: m.LevelName(1), Cache: m.Caches[1],
			Reads: loads.Misses, ReadMisses: loads.L2Misses,
			Writes: stores.Sectors + atomics.Sectors, WriteMisses: stores.L2Misses + atomics.L2Misses,
			BytesFromNext: (loads.MemoryReads + atomics.MemoryReads) * unit, BytesToNext: k.report.WrittenBack * unit,
		})
	}
	return levels
}

// attributeUses fills in the arrays, references and lines from the uses of global memory.
func (r *Result) attributeUses(report *simt.Report) {
	index := map[string]int{}
	for _, array := range report.Arrays {
		used := slices.ContainsFunc(report.Uses, func(use simt.Use) bool { return use.Array == array })
		if array.Space == ir.Global && (used || array.Var != nil && array.Var.Param) {
			index[array.Name] = len(r.Arrays)
			r.Arrays = append(r.Arrays, Array{
				Name: array.Name, Address: report.Addresses[array], Size: max(array.Size, 0), Tally: Tally{Misses: make([]int64, len(r.Levels))},
			})
		}
	}
	for _, use := range r.Kernel.Uses {
		if use.Space != globalSpace {
			continue
		}
		tally := Tally{Accesses: use.Accesses, Misses: []int64{use.Misses, use.L2Misses}[:len(r.Levels)]}
		if use.Kind == atomicKind {
			tally.Misses[0] = 0
		}
		r.Accesses += use.Accesses
		r.Arrays[index[use.Array]].add(tally)
		r.References = append(r.References, Reference{
			Text: use.Text, Array: use.Array, Write: use.Kind != loadKind, File: use.File, Line: use.Line, Column: use.Column, Tally: tally,
		})
	}
	r.sumLines()
}

func (k *kernelSource) notes(r *Result) (notes []string) {
	notes = k.values.Notes()
	if slices.ContainsFunc(r.Kernel.Uses, func(use Use) bool { return use.Space == constantSpace }) {
		notes = append(notes, "Constant memory has a cache of its own, which is not simulated.")
	}
	isPrivateArray := func(d *ir.Decl) bool { return d.Var.Space == ir.Private && d.Var.Type.Kind == ir.ArrayKind }
	if array := ir.First(isPrivateArray, ir.Reachable(k.program.Entry())...); array != nil {
		notes = append(notes, fmt.Sprintf("Private arrays such as %s are taken to be in registers. Their traffic is not counted if they go to scratch memory; lint.Spills says whether they do.", array.Var.Name))
	}
	return notes
}

// evictions are counted in every run of a kernel, for L1.
func (k *kernelSource) evictions(m machine.Machine, level string) (*Evictions, error) {
	if depth, err := depthOf(m, level); err != nil || depth > 0 {
		return nil, cmp.Or(err, fmt.Errorf("a kernel's evictions are counted for %s alone", m.LevelName(0)))
	}
	e := &Evictions{Level: m.LevelName(0)}
	for _, pair := range k.report.Evictions {
		e.Pairs = append(e.Pairs, Eviction{By: pair.By.Name, Victim: pair.Of.Name, Count: pair.Lines})
	}
	slices.SortStableFunc(e.Pairs, func(a, b Eviction) int { return cmp.Compare(b.Count, a.Count) })
	return e, nil
}
