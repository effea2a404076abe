package rules

var libraryScratch = &Rule{
	ID: "library-scratch", Severity: Note,
	Summary:  "A function of the vendor's library keeps a buffer in scratch.",
	Help:     "printf passes its arguments there, and the trigonometric functions reduce very large arguments there. That seldom costs time. A budget of no spills allows it.",
	Requires: Estimate,
	Run: func(p *Pass) {
		switch buffer := p.Estimate.Buffer; buffer.Function {
		case "":
		case "printf":
			p.Reportf(buffer.At, "Remove it once the kernel works.", "printf passes its arguments in %d bytes of {scratch}", buffer.Bytes)
		default:
			p.Reportf(buffer.At, "It is touched only for very large arguments. sinpi, cospi and the fast __sinf and __cosf need none.",
				"%s keeps %d bytes of {scratch} for reducing its argument", buffer.Function, buffer.Bytes)
		}
	},
}
