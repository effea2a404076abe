package rules

var bankConflict = &Rule{
	ID: "bank-conflict", Severity: Note,
	Summary:  "Threads of a wave want different words from one bank of local memory, so they take turns.",
	Help:     "Local memory, which CUDA calls shared memory, gives one word from each bank at a time. Pad the rows of a tile, or let neighbouring threads take neighbouring words.",
	Requires: Threads,
	Run: func(p *Pass) {
		for _, spread := range p.Threads.Conflicts() {
			p.Reportf(spread.First.Source.Position(), "Pad its rows, or let neighbouring {thread}s take neighbouring words.",
				"the {thread}s of a {wave} %s with %d-way bank conflicts, which takes %d passes where %d would do",
				accessOf(spread), spread.Transfers/spread.Least, spread.Transfers, spread.Least)
		}
	},
}
