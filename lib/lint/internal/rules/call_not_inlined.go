package rules

var callNotInlined = &Rule{
	ID: "call-not-inlined", Severity: Note,
	Summary:  "A function is not inlined, so calls to it cost registers and a frame in scratch.",
	Help:     "It is recursive, or too large. always_inline avoids the call, and static may do so where there is only one.",
	Requires: Estimate,
	Run: func(p *Pass) {
		for _, call := range p.Estimate.Calls {
			if _, asked := call.Callee.Attribute("noinline"); !asked && !call.Callee.Library {
				p.Reportf(call.At, "If it is not recursive, always_inline avoids the call; static may do so where there is only one.",
					"%s is too large to inline, or is recursive, so what it is passed by address lives in {scratch}", call.Callee.Name)
			}
		}
	},
}
