package rules

var roughEstimate = &Rule{
	ID: "rough-estimate", Severity: Note,
	Summary:  "The estimator could not follow the compiler here, so the figures are less sure than usual.",
	Help:     "The vendor's compiler can confirm them: use lint.WithCompiler, or --compiler.",
	Requires: Resources, Wants: Estimate,
	Run: func(p *Pass) {
		r := p.Resources
		if p.Estimate != nil {
			for _, caveat := range p.Estimate.Caveats {
				p.Reportf(caveat.Pos, "The vendor's compiler can confirm the figures: lint.WithCompiler, or --compiler.", "%s", caveat.Message)
			}
		} else {
			p.Reportf(p.Kernel.Pos, "", "%s was not read, so only the figures of %s were checked", p.Kernel.Name, r.Compiler)
		}
		if r.Guessed {
			p.Reportf(p.Kernel.Pos, "A function marked inline but not static has no body unless it is inlined; make it static.",
				"%s's own figures are guesses, because %s is left with a call that is recursive or has no body", r.Compiler, p.Kernel.Name)
		}
	},
}
