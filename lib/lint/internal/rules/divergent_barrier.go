package rules

var divergentBarrier = &Rule{
	ID: "divergent-barrier", Severity: Warning,
	Summary:  "A barrier stands under a condition that differs between the threads of a group.",
	Help:     "Every thread of a group must reach the same barrier equally often, or the kernel may hang or race.",
	Advice:   "Move the barrier out of the condition, and guard only the work.",
	Requires: Threads,
	Run: func(p *Pass) {
		for _, found := range p.Threads.Divergences() {
			at := found.Barrier.Origin.Pos
			p.Flagf(at, "this barrier is under a condition %s that differs between {thread}s, so the {group} may hang or race", lineOf(found.Branch.Origin.Pos, at))
		}
	},
}
