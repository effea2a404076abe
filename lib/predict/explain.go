package predict

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/notebook"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// An Explanation is a prediction with its reason and its remedies.
type Explanation struct {
	*Prediction
	// Reason says why the bound is the bound.
	Reason string `json:"reason"`
	// Remedies are the few changes that gain most in the model, the best first.
	Remedies []Remedy `json:"remedies"`
	// Tried counts the changes that were tried.
	Tried int `json:"tried"`
	// Compiled is nil unless the machine is this computer and it has a C compiler.
	Compiled *Compiled `json:"compiled,omitempty"`
}

// A Remedy is one change to a program, with its predicted time.
type Remedy struct {
	What string `json:"what"`
	// Caveat is what the change asks of the caller or does to the results. Most have none.
	Caveat  string  `json:"caveat,omitempty"`
	Seconds float64 `json:"seconds"`
	Speedup float64 `json:"speedup"`
	Bound   string  `json:"bound"`
	// Cell, if it is not empty, is a cell that holds the changed source. Code is Go that gives the
	// changed program, after that cell if there is one.
	Cell string `json:"cell,omitempty"`
	Code string `json:"code,omitempty"`
	// Program is the changed program, with its launch if it is a kernel.
	Program *loop.Program `json:"-"`

	kind string // only the best of a kind is shown
}

// A change is a remedy that has yet to be made and tried.
type change struct {
	kind string
	make func() (Remedy, error)
}

// Explain predicts a program's time as [Time] does, says what bounds it and where, and tries
// changes in the model to find those that gain most.
func Explain(ctx context.Context, m machine.Machine, arguments loop.Args, p *loop.Program, options ...Option) (*Explanation, error) {
	prediction, err := Time(ctx, m, arguments, p, options...)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Prediction: prediction, Reason: prediction.reason(), Remedies: []Remedy{}}
	var changes []change
	if m.GPU == nil {
		changes = prediction.functionChanges(ctx, variable(ctx, p))
		e.compile(ctx)
	} else if isKernel(tree.Of(p)) {
		changes = prediction.kernelChanges(variable(ctx, p))
	}
	e.try(ctx, changes)
	return e, context.Cause(ctx)
}

func (e *Explanation) compile(ctx context.Context) {
	if e.Machine != "host" {
		return
	}
	c, err := newCompiler()
	if err != nil {
		return
	}
	defer c.Close()
	var hot *ir.Loop
	if loops := e.estimate.Loops; len(loops) > 0 {
		hot = loops[0].Source
	}
	if e.Compiled, err = c.compile(ctx, e.subject.program, hot); err != nil {
		e.Notes = append(e.Notes, "The compiler's view is missing, because it failed: "+err.Error())
	}
}

// try keeps the changes that are legal and gain more than the model's error between like programs.
func (e *Explanation) try(ctx context.Context, changes []change) {
	const worthwhile, shown = 1.15, 3
	progress := display.StartProgress(ctx, "trying remedies", int64(len(changes)))
	defer progress.Done()
	for _, c := range changes {
		progress.Add(1)
		remedy, err := c.make()
		if err != nil || ctx.Err() != nil {
			continue
		}
		s := e.subject
		s.program, s.options.Launch = tree.Of(remedy.Program), launchOf(remedy.Program)
		after, err := s.predict(ctx)
		if err != nil {
			continue
		}
		remedy.Seconds, remedy.Speedup, remedy.Bound, remedy.kind = after.Seconds, e.Seconds/after.Seconds, after.Bound, c.kind
		if e.Tried++; remedy.Speedup >= worthwhile {
			e.Remedies = append(e.Remedies, remedy)
		}
	}
	slices.SortStableFunc(e.Remedies, func(a, b Remedy) int { return cmp.Compare(digits(a.Seconds), digits(b.Seconds)) })
	tried := slices.Clone(e.Remedies)
	e.Remedies = e.Remedies[:0]
	for _, r := range tried {
		// A change with a caveat has to beat those without one clearly.
		needless := slices.ContainsFunc(tried, func(safe Remedy) bool {
			return r.Caveat != "" && safe.Caveat == "" && safe.Seconds < worthwhile*r.Seconds
		})
		if !needless && len(e.Remedies) < shown && !slices.ContainsFunc(e.Remedies, func(better Remedy) bool { return better.kind == r.kind }) {
			e.Remedies = append(e.Remedies, r)
		}
	}
}

// variable returns what the notebook calls a program, which may have been given a launch since.
func variable(ctx context.Context, p *loop.Program) string {
	likely := identifier(tree.Of(p))
	names := notebook.Variables(ctx, func(held *loop.Program) bool { return held != nil && tree.Of(held).Entry() == tree.Of(p).Entry() })
	if len(names) == 0 || slices.Contains(names, likely) {
		return likely
	}
	return names[0]
}

func identifier(p *ir.Program) string {
	if token.IsIdentifier(p.Name()) {
		return p.Name()
	}
	return "p"
}

// edited returns the remedy that replaces the program's functions, as a cell with flags on its first line.
func edited(p *ir.Program, what, caveat, suffix string, flags string) Remedy {
	name := identifier(p) + suffix
	cell := "%%" + p.Unit().Language.Tag() + " " + name + flags + "\n" + ir.Print(p.Unit(), p.Unit().Language, p.Entry()).Text
	return Remedy{What: what, Caveat: caveat, Cell: cell, Code: name, Program: tree.Program(p.Named(name))}
}

// String returns the explanation as plain text.
func (e *Explanation) String() string { return e.Display().String() }

// Display shows the time and its reason, where it goes, the marked source and the remedies.
func (e *Explanation) Display() display.View {
	parts := []any{display.Title(e.headline()), e.Reason, e.Plot(), e.kernelsTable()}
	if e.estimate != nil {
		parts = append(parts, e.sources(e.marks(e.Compiled)))
	}
	parts = append(parts, e.remediesView())
	if c := e.Compiled; c != nil && c.Assembly != "" {
		parts = append(parts, display.Details("The hot loop, from "+c.Command, display.Source{Text: c.Assembly, Language: "text"}))
	}
	return display.Stack(append(parts, e.notes())...)
}

func (e *Explanation) remediesView() display.View {
	switch {
	case len(e.Remedies) > 0:
	case len(e.Kernels) > 0 && !isKernel(e.subject.program):
		return display.Paragraph("tune.GPU tries other sizes for a mapped program's kernels.")
	case e.Tried == 0:
		return display.Paragraph("None of the changes that can be made automatically applies here.")
	default:
		return display.Paragraph(fmt.Sprintf("The model tried the changes that it can make by itself (%d here), and none gains enough.", e.Tried))
	}
	parts := []any{display.Title("What would gain most")}
	for _, r := range e.Remedies {
		verdict := fmt.Sprintf("%s faster: %s, then bound by %s", display.Times.Format(digits(r.Speedup)), seconds(r.Seconds), r.Bound)
		text := r.What
		if r.Caveat != "" {
			text += " " + r.Caveat
		}
		parts = append(parts, display.Status(display.Good, verdict), text)
		if r.Cell != "" {
			parts = append(parts, display.Details("The cell to paste", display.Source{Text: r.Cell, Language: e.subject.program.Unit().Language.Tag()}))
		}
		if !token.IsIdentifier(r.Code) {
			parts = append(parts, display.Source{Text: r.Code, Language: "go"})
		}
	}
	return display.Stack(parts...)
}
