package rules

var badSuppression = &Rule{
	ID: "bad-suppression", Severity: Warning,
	Summary:  "A suppression comment names no rule, or one that does not exist.",
	Help:     "Such a comment turns nothing off. Write it as in // loopbook:ignore scratch-variable,low-occupancy the reason.",
	Requires: File,
	Run: func(p *Pass) {
		const advice = "Write it as in // loopbook:ignore scratch-variable,low-occupancy the reason."
		for _, s := range p.File.Suppressions {
			if len(s.ids) == 0 {
				p.Reportf(s.Pos, advice, "this comment names no rule, so it turns nothing off")
			} else if s.fault != nil {
				p.Reportf(s.Pos, advice, "%v", s.fault)
			}
		}
	},
}
