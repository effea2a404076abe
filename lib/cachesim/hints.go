package cachesim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopbook/internal/cost"
	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/cachesim/internal/simt"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
)

// The advisor is a hill climb over plans, each of which gives every array a hint or none. The counts of the
// unhinted run give each array a role, and the roles give the first plan. A plan is tried by rewriting the kernel's
// tree with the machine's builtins and simulating that, so the advice is the very program that was measured.

// HintAdvice is a hint for each array of a GPU kernel, and the simulated gain.
type HintAdvice struct {
	// Helps says that the hints save at least 5% of L1's reads from the next level.
	// If not, After and Program are what was there, and Rewrites is empty.
	Helps bool `json:"helps"`
	// Verdict gives the gain, or the reason why there is none.
	Verdict string        `json:"verdict"`
	Arrays  []ArrayAdvice `json:"arrays"`
	// Rewrites are the changed lines of Program, the kernel with the hints written in.
	Rewrites []Rewrite     `json:"rewrites"`
	Program  *loop.Program `json:"-"`
	Before   *Result       `json:"-"`
	After    *Result       `json:"after"`
	// Trials are all the candidates, the best first.
	Trials []HintTrial `json:"trials"`
	// Speedup is what the cost model predicts of the hints, or 0 if they do not help or it cannot tell.
	Speedup float64 `json:"speedup,omitempty"`
	// Notes say what data the simulations lacked.
	Notes []string `json:"notes,omitempty"`
}

// The roles that an array can have in a kernel. One that is both read and written gets no hint, since
// its loads may be there to see what other threads wrote.
const (
	roleReadOnce  = "read once"
	roleHot       = "hot"
	roleWriteOnly = "write only"
	roleUpdated   = "read and written"
)

// ArrayAdvice is an array's role, and its hint in the advised kernel.
type ArrayAdvice struct {
	Array string `json:"array"`
	// Role is "read once", "hot", "write only" or "read and written".
	Role string `json:"role"`
	// Footprint is the bytes of all the sectors that are read, and Reuse how many
	// requests read each on average.
	Footprint int64   `json:"footprint"`
	Reuse     float64 `json:"reuse"`
	// Hint is empty for none. Builtin is its spelling on the machine.
	Hint    Hint   `json:"hint,omitempty"`
	Builtin string `json:"builtin,omitempty"`
}

// A Rewrite is one line of a kernel without and with the hints, with macros expanded.
type Rewrite struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// A HintTrial is one set of hints by array, and L1's reads from the next level with it.
type HintTrial struct {
	Hints map[string]Hint `json:"hints"`
	Reads int64           `json:"reads"`
	// Seconds is the time that the cost model predicts from those reads, or 0 if the machine lacks the figures.
	Seconds float64 `json:"seconds,omitempty"`
}

const (
	// hotReuse is how often the sectors of a hot array are read at least. Misaligned
	// streams stay below it.
	hotReuse = 1.5
	// worthHinting is the share of reads that hints must save, and worthVarying what a
	// departure from the best so far must. Less is within the model's error.
	worthHinting, worthVarying = 0.05, 0.02
	// Hints are varied for the maxVaried arrays with the most traffic, in up to hintRounds rounds.
	maxVaried, hintRounds = 6, 3
)

// Hints sorts a GPU kernel's arrays by their roles, and looks for hints that help.
//
// It first tries [Bypass] on the arrays that are never read, and on read-only arrays whose sectors get
// fewer than 1.5 requests each on average. It tries [Keep] on the other read-only arrays. It then varies
// one array at a time, among the six busiest, for up to three rounds, with the hints that the machine
// has and does not ignore. Each candidate takes one simulation. They are ranked by the time that the cost
// model predicts from their misses, or by the misses on a machine without rates, such as the Ascend.
func (r *Result) Hints(ctx context.Context) (*HintAdvice, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.kernel() == nil {
		return nil, fmt.Errorf("advice on hints needs a GPU kernel, and this is %s; the Hinted option tries a hint on a program", r.settings.input)
	}
	a := newAdvisor(r)
	best, err := a.search(ctx)
	if err != nil {
		return nil, err
	}
	advice := &HintAdvice{Arrays: a.arrays, Rewrites: []Rewrite{}, Trials: []HintTrial{}, Before: r, After: r, Program: tree.Program(a.program)}
	advice.Notes = a.values.Notes()
	for _, tried := range slices.SortedStableFunc(slices.Values(a.tried), compareTrials) {
		trial := HintTrial{Hints: map[string]Hint{}, Reads: tried.reads(), Seconds: tried.seconds}
		for array, hint := range tried.plan {
			if hint != simt.NoHint {
				trial.Hints[array] = hintNames[hint]
			}
		}
		advice.Trials = append(advice.Trials, trial)
	}
	if advice.Helps = best != nil && saves(best.reads(), r.Levels[0].ReadMisses, worthHinting); advice.Helps {
		if best.seconds > 0 {
			advice.Speedup = predicted(ctx, r) / best.seconds
		}
		rewritten := best.result.kernel().program
		advice.After, advice.Program, advice.Rewrites = best.result, tree.Program(rewritten), changedLines(a.program, rewritten)
		for i := range advice.Arrays {
			array := &advice.Arrays[i]
			array.Hint, array.Builtin = hintNames[best.plan[array.Array]], a.builtin(*array, best.plan[array.Array])
		}
	}
	advice.Verdict = advice.verdict()
	return advice, nil
}

func saves(after, before int64, share float64) bool {
	return after < before && float64(after) <= float64(before)*(1-share)
}

// A hintPlan has a hint, or none, for each array whose accesses can be rewritten.
type hintPlan map[string]simt.Hint

type trial struct {
	plan    hintPlan
	result  *Result
	seconds float64
}

// compareTrials ranks by time, to three digits, and then by reads.
func compareTrials(x, y *trial) int {
	const apart = 1.001
	if x.seconds > apart*y.seconds || y.seconds > apart*x.seconds {
		return cmp.Compare(x.seconds, y.seconds)
	}
	return cmp.Compare(x.reads(), y.reads())
}

// predicted returns the cost model's time for a launch with the misses that were simulated, or 0 if it has none.
func predicted(ctx context.Context, r *Result) float64 {
	k, misses := r.kernel(), map[string]float64{}
	for _, array := range r.Arrays {
		misses[array.Name] = 1 - r.Kernel.Loads(array.Name).HitRate()
	}
	estimate, err := cost.Time(ctx, r.Machine, k.program, k.values, cost.Options{Launch: k.size(), Quick: true, L1Misses: misses})
	if err != nil {
		return 0
	}
	return estimate.Seconds
}

func (t *trial) reads() int64 { return t.result.Levels[0].ReadMisses }

type advisor struct {
	*kernelSource
	before *Result
	arrays []ArrayAdvice
	// open are the arrays that can take a hint, the busiest first, and sites their sites.
	open  []ArrayAdvice
	sites map[*eval.Site]string
	tried []*trial
}

func newAdvisor(r *Result) *advisor {
	a := &advisor{kernelSource: r.kernel(), before: r, sites: map[*eval.Site]string{}}
	rewritable := simt.Rewritable(a.program, a.report.Uses)
	for _, use := range a.report.Uses {
		// A site that serves several arrays, as in a helper function, cannot have a hint for each.
		if other, seen := a.sites[use.Site]; seen && other != use.Array.Name || use.Array.Space != ir.Global {
			rewritable[use.Site] = false
		}
		a.sites[use.Site] = use.Array.Name
	}
	maps.DeleteFunc(a.sites, func(site *eval.Site, _ string) bool { return !rewritable[site] })
	hasSite := slices.Collect(maps.Values(a.sites))
	for _, array := range r.Arrays {
		if array.Accesses == 0 {
			continue
		}
		advice := roleOf(r, array.Name)
		if a.arrays = append(a.arrays, advice); advice.Role != roleUpdated && slices.Contains(hasSite, array.Name) {
			a.open = append(a.open, advice)
		}
	}
	traffic := func(array ArrayAdvice) int64 {
		return r.Kernel.Loads(array.Array).Misses + r.Kernel.Stores(array.Array).Sectors
	}
	slices.SortStableFunc(a.open, func(x, y ArrayAdvice) int { return cmp.Compare(traffic(y), traffic(x)) })
	return a
}

func roleOf(r *Result, array string) ArrayAdvice {
	loads, cache := r.Kernel.Loads(array), r.Levels[0].Cache
	advice := ArrayAdvice{
		Array: array, Role: roleReadOnce, Reuse: ratio(loads.Sectors, loads.FirstReads),
		Footprint: loads.FirstReads * int64(cmp.Or(cache.Sector, cache.Line)),
	}
	switch {
	case r.Kernel.sum(atomicKind, []string{array}).Requests > 0 || loads.Requests > 0 && r.Kernel.Stores(array).Requests > 0:
		advice.Role = roleUpdated
	case loads.Requests == 0:
		advice.Role = roleWriteOnly
	case advice.Reuse >= hotReuse:
		advice.Role = roleHot
	}
	return advice
}

func (a *advisor) builtin(array ArrayAdvice, hint simt.Hint) string {
	return simt.Builtin(a.before.settings.machine.GPU, hint, array.Role == roleWriteOnly)
}

// choices returns the hints that the machine has for an array, the usual one for its role first.
func (a *advisor) choices(array ArrayAdvice) []simt.Hint {
	hints := []simt.Hint{simt.Bypass, simt.NoHint, simt.EvictFirst}
	if array.Role == roleHot {
		hints = []simt.Hint{simt.Keep, simt.NoHint, simt.EvictFirst, simt.Bypass}
	}
	return slices.DeleteFunc(hints, func(hint simt.Hint) bool { return hint != simt.NoHint && a.builtin(array, hint) == "" })
}

// search climbs from the usual hints, one array at a time. It returns nil if no array can take one.
func (a *advisor) search(ctx context.Context) (best *trial, err error) {
	if len(a.open) == 0 {
		return nil, nil
	}
	usual, none := hintPlan{}, hintPlan{}
	for _, array := range a.open {
		usual[array.Array], none[array.Array] = a.choices(array)[0], simt.NoHint
	}
	plans := []hintPlan{usual, none}
	for round := 0; round <= hintRounds; round++ {
		if err := a.try(ctx, plans); err != nil {
			return nil, err
		}
		best = cmp.Or(best, a.tried[0])
		if next := slices.MinFunc(a.tried, compareTrials); saves(next.reads(), best.reads(), worthVarying) {
			best = next
		} else if round > 0 {
			break
		}
		if loads := best.result.Kernel.Loads(); !saves(loads.FirstReads, loads.Misses, worthVarying) {
			break
		}
		plans = a.neighbours(best.plan)
	}
	return best, nil
}

func (a *advisor) neighbours(from hintPlan) (plans []hintPlan) {
	for _, array := range a.open[:min(len(a.open), maxVaried)] {
		for _, hint := range a.choices(array) {
			plan := maps.Clone(from)
			plan[array.Array], plans = hint, append(plans, plan)
		}
	}
	return plans
}

// try simulates the kernel as each new plan rewrites it.
func (a *advisor) try(ctx context.Context, plans []hintPlan) error {
	known := len(a.tried)
	for _, plan := range plans {
		if !slices.ContainsFunc(a.tried, func(t *trial) bool { return maps.Equal(t.plan, plan) }) {
			a.tried = append(a.tried, &trial{plan: plan})
		}
	}
	fresh := a.tried[known:]
	results, err := runAll(ctx, "Trying hints", len(fresh), func(ctx context.Context, i, workers int) (*Result, error) {
		s := *a.before.settings
		s.workers = min(workers, s.workers)
		return a.rewritten(fresh[i].plan).run(ctx, &s)
	})
	for i, result := range results {
		if fresh[i].result = result; result != nil {
			fresh[i].seconds = predicted(ctx, result)
		}
	}
	return err
}

func (a *advisor) rewritten(plan hintPlan) *kernelSource {
	builtins := map[*eval.Site]string{}
	for site, array := range a.sites {
		// __ldg is a plain load to L1, and worth keeping for what it tells the compiler.
		if hint, planned := plan[array]; planned && (hint != simt.NoHint || simt.CacheOf(site) != builtin.ReadOnly) {
			builtins[site] = simt.Builtin(a.before.settings.machine.GPU, hint, site.Write)
		}
	}
	source := *a.kernelSource
	source.program, source.hints = simt.Rewrite(a.program, builtins), maps.Clone(a.hints)
	maps.DeleteFunc(source.hints, func(array string, _ simt.Hint) bool { _, planned := plan[array]; return planned })
	return &source
}

// changedLines compares two programs that have the same statements.
func changedLines(before, after *ir.Program) []Rewrite {
	statements := func(p *ir.Program) (places []ir.Pos, texts []string) {
		listing := ir.Print(p.Unit(), p.Unit().Language, p.Entry())
		for i, line := range strings.Split(listing.Text, "\n") {
			if i < len(listing.Origins) {
				places, texts = append(places, listing.Origins[i]), append(texts, strings.TrimSpace(line))
			}
		}
		return places, texts
	}
	places, old := statements(before)
	_, now := statements(after)
	rewrites := []Rewrite{}
	for i := range min(len(old), len(now)) {
		if old[i] != now[i] {
			rewrites = append(rewrites, Rewrite{places[i].File, places[i].Line, old[i], now[i]})
		}
	}
	return rewrites
}
