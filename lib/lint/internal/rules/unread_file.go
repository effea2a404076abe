package rules

var unreadFile = &Rule{
	ID: "unread-file", Severity: Error,
	Summary:  "A file could not be opened or read, so none of its kernels was checked.",
	Help:     "The finding gives the cause. The other files are still checked.",
	Requires: File,
	Run: func(p *Pass) {
		if p.File.Fault != nil {
			fault := faultOf(p.File.Fault, p.File.start())
			p.Reportf(fault.Pos, fault.Hint, "%s was not checked: %s", p.File.Name, fault.Message)
		}
	},
}
