package rules

var noKernel = &Rule{
	ID: "no-kernel", Severity: Note,
	Summary:  "A file defines no kernel, so there was nothing to check in it.",
	Help:     "A file's ending sets its language, and an #if may need a -D flag.",
	Requires: File,
	Run: func(p *Pass) {
		if p.File.LacksKernel {
			p.Reportf(p.File.start(), "A kernel is marked __kernel in a .cl file, or __global__ in a .cu or .hip file. An #if may need a -D flag.",
				"this file, read as %s, defines no kernel", p.Unit.Language)
		}
	},
}
