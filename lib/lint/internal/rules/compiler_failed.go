package rules

var compilerFailed = &Rule{
	ID: "compiler-failed", Severity: Error,
	Summary:  "The vendor's compiler was asked for its figures, and did not give them.",
	Help:     "The finding quotes the compiler. Give the flags that your build does. The kernels are still estimated.",
	Requires: File,
	Run: func(p *Pass) {
		if p.File.CompilerFault != nil {
			fault := faultOf(p.File.CompilerFault, p.File.start())
			p.Reportf(fault.Pos, fault.Hint, "%s", fault.Message)
		}
	},
}
