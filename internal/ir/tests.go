package ir

// A Tested origin belongs to a program that tests at run time whether its new code is safe.
type Tested interface {
	Origin
	// Untested returns the function that entry would be without its tests of overlap and overflow, or
	// nil if it has none.
	Untested(entry *Func) *Func
}

// WithoutTests returns a rewritten program without its run-time tests of overlap and overflow, for
// reading. It reports whether there were any.
func (p *Program) WithoutTests() (*Program, bool) {
	origin, ok := OriginOf[Tested](p)
	if !ok || origin.Untested(p.entry) == nil {
		return p, false
	}
	return p.Transformed(origin.Untested(p.entry), nil).Named(p.name), true
}

// Origins returns, for each line printed so far, the position of the statement on it.
func (p *Printer) Origins() []Pos { return p.lines }
