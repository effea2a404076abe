package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/cfront"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/offload"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/rules"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// Check runs the rules on every kernel in the file that p comes from, or on every kernel of a program
// that was mapped to a GPU.
func Check(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*Report, error) {
	u, err := programChecker(ctx, p, m, options)
	if err != nil {
		return nil, err
	}
	if err := u.checkAll(ctx, &rules.Reading{Name: u.unit.File, LacksKernel: true}); err != nil {
		return nil, err
	}
	return u.finish()
}

// A checker fills a report, one unit after another.
type checker struct {
	settings
	machine machine.Machine
	report  *Report
	// unread waits for the end, since a template may have its instances in another file.
	unread  []func()
	checked map[ir.Pos]bool
	seen    map[listing]bool
}

type listing struct {
	Finding
	list *[]Finding
}

func newChecker(m machine.Machine, options []Option) (*checker, error) {
	s, err := newSettings(options)
	if err = cmp.Or(err, m.Validate()); err != nil {
		return nil, err
	}
	if m.GPU == nil && m.FPGA == nil {
		return nil, fmt.Errorf("no rule is for the machine %s, which is a CPU; use a GPU such as rx570, mi210, rx6800 or h100, or an FPGA such as fpga", m.Name)
	}
	report := &Report{Machine: m.Name, Kernels: []*Kernel{}, Findings: []Finding{}, units: map[string]*ir.Unit{}}
	return &checker{settings: s, machine: m.Clone(), report: report, checked: map[ir.Pos]bool{}, seen: map[listing]bool{}}, nil
}

// finish completes the report. It fails if nothing was checked, so that this cannot pass for a clean check.
func (c *checker) finish() (*Report, error) {
	for _, report := range c.unread {
		report()
	}
	sortFindings(c.report.Findings)
	return c.report, c.report.requireKernel()
}

// A unitChecker checks the kernels of one unit.
type unitChecker struct {
	*checker
	unit         *ir.Unit
	suppressions rules.Suppressions
	estimator    *backend.Estimator
	// launched has the launch that a program gives its entry, which stands in for those in the file.
	launched map[*ir.Func]ir.LaunchSite
	compilation
}

func (c *checker) open(unit *ir.Unit) *unitChecker {
	u := &unitChecker{checker: c, unit: unit, suppressions: rules.FindSuppressions(unit)}
	if c.machine.GPU != nil {
		u.estimator = backend.NewEstimator(unit, c.machine.GPU, u.compiledGroup())
	}
	return u
}

// compiledGroup returns the size of group that the compiler is told of. Only AMD's OpenCL is compiled
// for its launch; nvcc and HIP's compiler know no more than the source says.
func (u *unitChecker) compiledGroup() int {
	if u.unit.Language == ir.OpenCL && u.machine.GPU.Vendor != machine.NVIDIA {
		return u.groupSize
	}
	return 0
}

var errNoProgram = errors.New("there is no program; make one with a %%opencl or %%cuda cell, or with loop.Parse")

func isMissing(p *loop.Program) bool { return p == nil || tree.Of(p).Unit() == nil }

func isMapped(p *loop.Program) bool { return len(ir.Launched(tree.Of(p).Entry())) > 0 }

func programChecker(ctx context.Context, p *loop.Program, m machine.Machine, options []Option) (*unitChecker, error) {
	if isMissing(p) {
		return nil, errNoProgram
	}
	c, err := newChecker(m, options)
	if err != nil {
		return nil, err
	}
	unit := tree.Of(p).Unit()
	if entry := tree.Of(p).Entry(); isMapped(p) { // reading the text back gives findings the lines that the user sees
		source := cfront.Source{Language: unit.Language, File: entry.Identifier() + "'s kernels", Text: offload.Kernels(unit.Language, ir.Launched(entry)...)}
		if unit, err = cfront.Read(ctx, c.targeted(source)); err != nil {
			return nil, err
		}
	}
	u := c.open(unit)
	u.launched = givenLaunch(p)
	if c.withCompiler && m.GPU != nil {
		err = u.compile(ctx, c.targeted(sourceOf(unit, len(tree.Of(p).Steps()) == 0 || isMapped(p))))
	}
	return u, err
}

func (u *unitChecker) kernels() []*ir.Func {
	return slices.DeleteFunc(slices.Clone(u.unit.Funcs), func(f *ir.Func) bool { return !f.Kernel })
}

// checkAll checks every kernel, and then the file itself.
func (u *unitChecker) checkAll(ctx context.Context, file *rules.Reading) error {
	kernels := u.kernels()
	unread := slices.DeleteFunc(slices.Clone(u.unit.Unread), func(f ir.Unread) bool { return !f.Kernel })
	progress := display.StartProgress(ctx, "linting "+u.unit.File, int64(len(kernels)))
	defer progress.Done()
	for _, kernel := range kernels {
		err := u.checkKernel(ctx, kernel)
		if _, inSource := errors.AsType[*diag.Error](err); inSource {
			unread = append(unread, ir.Unread{Pos: kernel.Pos, Name: kernel.Name, Kernel: true, Err: err})
		} else if err != nil {
			return err
		}
		progress.Add(1)
	}
	file.LacksKernel = file.LacksKernel && len(kernels)+len(unread)+len(u.unmatched) == 0
	for _, kernel := range u.checkCompiledOnly(unread) {
		u.unread = append(u.unread, func() { u.reportUnread(kernel) })
	}
	file.Suppressions = u.suppressions
	u.run(rules.Facts{File: file})
	return nil
}

func (u *unitChecker) checkKernel(ctx context.Context, kernel *ir.Func) error {
	if u.machine.GPU != nil {
		if err := u.checkOnGPU(ctx, kernel); err != nil {
			return err
		}
	}
	if u.machine.FPGA != nil {
		return u.checkOnFPGA(ctx, kernel)
	}
	return nil
}

func (u *unitChecker) reportUnread(kernel ir.Unread) {
	entry := Unchecked{Name: kernel.Name, File: kernel.File, Line: kernel.Line}
	if kernel.Template && u.checked[lineOf(kernel.Pos)] || slices.Contains(u.report.Unchecked, entry) {
		return
	}
	u.report.Unchecked = append(u.report.Unchecked, entry)
	u.run(rules.Facts{Kernel: &ir.Func{Pos: kernel.Pos, Name: kernel.Name}, Unread: kernel.Err})
}

// lineOf returns a place that is the same by whatever path its file was found.
func lineOf(pos ir.Pos) ir.Pos { return ir.Pos{File: absolute(pos.File), Line: pos.Line} }

// run runs the rules, and returns the findings that no comment turns off. The report has each once,
// whatever the kernels or the files that it is found in.
func (u *unitChecker) run(facts rules.Facts) (findings []Finding) {
	facts.Machine, facts.Budget, facts.Unit = u.machine, rules.Budget(u.budget), u.unit
	kernel := cmp.Or(facts.Kernel, &ir.Func{})
	for _, found := range rules.Run(facts, u.disabled) {
		if found.Line == 0 {
			found.Pos = kernel.Pos
		}
		finding := Finding{
			Rule: found.Rule.ID, Severity: Severity(found.Rule.Severity), Message: found.Message, Advice: found.Advice,
			File: cmp.Or(found.File, u.unit.File), Line: max(found.Line, 1), Column: max(found.Col, 1), Kernel: kernel.Name,
		}
		list := &u.report.Findings
		if u.suppressions.Cover(finding.Rule, found.Pos, kernel.Pos) {
			list = &u.report.Suppressed
		} else if !slices.Contains(findings, finding) {
			findings = append(findings, finding)
		}
		key := listing{finding, list}
		if key.File, key.Kernel = absolute(key.File), ""; !u.seen[key] {
			u.seen[key], *list, u.report.units[finding.File] = true, append(*list, finding), u.unit
		}
	}
	sortFindings(findings)
	return findings
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}
