// Package auto chooses a schedule for a pipeline.
//
// It cuts the Funcs, in order of definition, into groups. The last Func of a
// group is computed in tiles, and the others afresh for each tile, so that tiles
// overlap but their intermediate values stay in cache. Dynamic programming finds
// the cuts and tile sizes that a cost model likes best, and an outer greedy
// search chooses what to inline. Reductions are blocked for registers.
package auto

import (
	"context"
	"math"
	"slices"

	"loopbook/internal/cost"
	"loopbook/internal/intmath"
	"loopbook/lib/display"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/lower"
	"loopbook/lib/schedule/pipeline/internal/plan"
)

const (
	maxGroup    = 10
	maxChannels = 4 // a third dimension this short goes inside the tile
)

// A group is Funcs that are computed together, tile by tile of the last.
type group struct {
	members []*algo.Func
	tile    []int64 // of the last; nil for a lone Func, which needs none
	cycles  float64

	slides      bool // the other members are computed row by row of a tile, in sliding windows
	inRegisters bool // the members are a reduction and its consumer, and a tile of sums stays in registers
}

func (g group) head() *algo.Func { return g.members[len(g.members)-1] }

func (g group) has(f *algo.Func) bool { return slices.Contains(g.members, f) }

// Schedule returns directives for a plan's algorithm. Of the plan's own, it keeps the leave to reassociate.
func Schedule(ctx context.Context, given *plan.Plan, request lower.Request, target machine.Machine) ([]algo.Directive, error) {
	algorithm := given.Algorithm
	inlined := map[*algo.Func]bool{}
	best, err := search(ctx, given, request, target, inlined)
	if err != nil {
		return nil, err
	}
	const passes = 2
	progress := display.StartProgress(ctx, "scheduling", int64(passes*len(algorithm.Funcs)))
	defer progress.Done()
	for range passes {
		for _, f := range algorithm.Funcs {
			if progress.Add(1); f == algorithm.Output() || len(f.Defs) > 1 {
				continue
			}
			inlined[f] = !inlined[f]
			// A choice that cannot be lowered, such as too much inlining, is just not taken.
			if trial, err := search(ctx, given, request, target, inlined); err == nil && trial.cycles < best.cycles {
				best = trial
			} else {
				inlined[f] = !inlined[f]
			}
		}
	}
	best.addWindows(ctx, request)
	return best.directives(), ctx.Err()
}

// addWindows makes each group slide down its tiles, if its buffers are too large for L1 and
// that computes no more. Whether a window slides is for lowering to say, so each is tried.
func (s *solution) addWindows(ctx context.Context, request lower.Request) {
	for i := range s.groups {
		g := &s.groups[i]
		if len(g.tile) < 2 || g.inRegisters || s.fitsL1(s.scratch(*g)) {
			continue
		}
		before := s.stores(ctx, request)
		g.slides = true
		g.slides = s.stores(ctx, request) <= before
	}
}

// stores counts those of the whole schedule. One that cannot be lowered has too many.
func (s *solution) stores(ctx context.Context, request lower.Request) int64 {
	scheduled, err := plan.Make(s.Plan.Algorithm, s.directives(), request.Machine)
	if err != nil {
		return math.MaxInt64
	}
	lowered, err := lower.Lower(ctx, scheduled, request)
	if err != nil {
		return math.MaxInt64
	}
	tallies, _ := lowered.Count(ctx) // Schedule reports an interruption
	var total int64
	for _, tally := range tallies {
		total += tally.Stores
	}
	return total
}

// A solution is the best grouping for one choice of what to inline.
type solution struct {
	model
	groups []group
	cycles float64
}

func search(ctx context.Context, given *plan.Plan, request lower.Request, target machine.Machine, inlined map[*algo.Func]bool) (*solution, error) {
	algorithm := given.Algorithm
	var funcs []*algo.Func
	var roots []algo.Directive
	for _, f := range algorithm.Funcs {
		if !inlined[f] {
			funcs, roots = append(funcs, f), append(roots, algo.Directive{Func: f, Verb: algo.ComputeRoot})
		}
		for _, stage := range given.Of[f].Stages {
			if stage.Commutes() && f.Type.IsFloat() {
				roots = append(roots, algo.Directive{Func: f, Update: stage.Index, Verb: algo.Reassociate})
			}
		}
	}
	breadthFirst, err := plan.Make(algorithm, roots, request.Machine)
	if err != nil {
		return nil, err
	}
	lowered, err := lower.Lower(ctx, breadthFirst, request)
	if err != nil {
		return nil, err
	}
	m := model{lowered, target, cost.CPUOf(target)}
	// best[n] covers the first n Funcs, and ends with a group that stops there.
	best := []*solution{{model: m}}
	for end := 1; end <= len(funcs) && ctx.Err() == nil; end++ {
		best = append(best, &solution{cycles: math.Inf(1)})
		consider := func(last group) {
			if before := best[end-len(last.members)]; before.cycles+last.cycles < best[end].cycles {
				best[end] = &solution{m, append(slices.Clone(before.groups), last), before.cycles + last.cycles}
			}
		}
		for start := end - 1; start >= max(0, end-maxGroup) && m.canGroup(funcs[start:end]); start-- {
			consider(m.bestTile(funcs[start:end]))
		}
		if end >= 2 {
			consider(m.registerTile(funcs[end-2], funcs[end-1]))
		}
	}
	return best[len(best)-1], ctx.Err()
}

// canGroup reports whether the first member can join the others: only they read it, and none has updates.
func (m model) canGroup(members []*algo.Func) bool {
	outsider := func(s *plan.Stage) bool { return !slices.Contains(members, s.Func) }
	hasUpdates := func(f *algo.Func) bool { return len(f.Defs) > 1 }
	return len(members) == 1 || !slices.ContainsFunc(members, hasUpdates) && !slices.ContainsFunc(m.Plan.Readers(members[0]), outsider)
}

func (m model) bestTile(members []*algo.Func) group {
	best := group{members: members, cycles: math.Inf(1)}
	whole := m.Needed(best.head())
	if len(members) == 1 {
		best.cycles = m.cycles(best)
		return best
	}
	widths, heights := []int64{256, 1024, 4096, 16384}, []int64{1}
	if len(whole) > 1 {
		widths, heights = []int64{64, 128, 256, 512, whole[0]}, []int64{4, 8, 16, 32, 64}
	}
	channels := int64(1)
	if len(whole) > 2 && whole[2] <= maxChannels {
		channels = whole[2]
	}
	for _, width := range widths {
		for _, height := range heights {
			trial := group{members: members, tile: []int64{width, height, channels, 1}[:len(whole)]}
			for i, extent := range whole {
				// The same number of tiles, evened out, wastes least on the last one.
				trial.tile[i] = intmath.CeilDiv(extent, intmath.CeilDiv(extent, trial.tile[i]))
			}
			trial.tile[0] = min(whole[0], intmath.RoundUp(trial.tile[0], int64(m.cpu.VectorBytes)))
			if trial.cycles = m.cycles(trial); trial.cycles < best.cycles {
				best = trial
			}
		}
	}
	return best
}
