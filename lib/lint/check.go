package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/cfront"
	"loopbook/internal/cfront/syntax"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/vendorcc"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// Check runs the rules on every kernel in the file that p comes from.
func Check(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*Report, error) {
	c, err := programChecker(p, m, options)
	if err != nil {
		return nil, err
	}
	if err := c.checkUnit(ctx); err != nil {
		return nil, err
	}
	return c.report, c.report.requireKernel()
}

// Files are source files with the flags of a C compiler.
type Files struct {
	// Paths end in .cl for OpenCL C, in .cu or .cuh for CUDA, and in .hip for HIP.
	Paths       []string
	IncludeDirs []string // -I
	Defines     []string // -D, each NAME or NAME=VALUE
	Includes    []string // -include
}

// CheckFiles runs the rules on every kernel in the files. The macros by which the machine's compiler
// names its target, such as __AMDGCN__ and __CUDA_ARCH__, are defined.
func CheckFiles(ctx context.Context, files Files, m machine.Machine, options ...Option) (*Report, error) {
	c, err := newChecker(m, options)
	if err != nil {
		return nil, err
	}
	if len(files.Paths) == 0 {
		return nil, errors.New("there are no files to check")
	}
	for _, path := range files.Paths {
		source := cfront.Source{
			Language: syntax.LanguageOf(path), File: path,
			IncludeDirs: files.IncludeDirs, Defines: files.Defines, Includes: files.Includes,
		}
		if err := c.checkFile(ctx, source); err != nil {
			return nil, err
		}
	}
	return c.report, c.report.requireKernel()
}

// A checker fills a report, one unit after another.
type checker struct {
	settings
	machine machine.Machine
	report  *Report

	unit         *ir.Unit
	suppressions suppressions
	estimator    *backend.Estimator
	// source is the unit as a vendor's compiler should read it, and compiled what that said, if asked.
	source   func() cfront.Source
	compiled *vendorcc.Result
}

func newChecker(m machine.Machine, options []Option) (*checker, error) {
	s, err := newSettings(options)
	if err = cmp.Or(err, m.Validate()); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(rules, func(rule *Rule) bool { return rule.applies != nil && rule.applies(m) }) {
		return nil, fmt.Errorf("no rule is for the machine %s, which is a CPU; use a GPU such as rx570, mi210, rx6800 or h100, or an FPGA such as fpga", m.Name)
	}
	report := &Report{Machine: m.Name, Kernels: []*Kernel{}, Findings: []Finding{}, units: map[string]*ir.Unit{}}
	return &checker{settings: s, machine: m.Clone(), report: report}, nil
}

var errNoProgram = errors.New("there is no program; make one with a %%opencl or %%cuda cell, or with loop.Parse")

func isMissing(p *loop.Program) bool { return p == nil || tree.Of(p).Unit() == nil }

func programChecker(p *loop.Program, m machine.Machine, options []Option) (*checker, error) {
	if isMissing(p) {
		return nil, errNoProgram
	}
	c, err := newChecker(m, options)
	if err != nil {
		return nil, err
	}
	unit := tree.Of(p).Unit()
	c.open(unit)
	c.source = func() cfront.Source {
		return cfront.Source{Language: unit.Language, Text: ir.Print(unit, unit.Language, unit.Funcs...).Text}
	}
	return c, nil
}

func (c *checker) checkFile(ctx context.Context, source cfront.Source) (err error) {
	if source.Text, err = syntax.ReadFile(source.File); err != nil {
		return err
	}
	c.source = func() cfront.Source { return source }
	targeted := source
	targeted.Defines = slices.Concat(vendorcc.Macros(c.machine.GPU, source.Language), source.Defines)
	unit, err := cfront.Read(ctx, targeted)
	if err != nil {
		return err
	}
	c.open(unit)
	return c.checkUnit(ctx)
}

func (c *checker) open(unit *ir.Unit) {
	c.unit, c.compiled, c.suppressions = unit, nil, findSuppressions(unit)
	if isGPU(c.machine) {
		c.estimator = backend.NewEstimator(unit, c.machine.GPU, c.groupSize)
	}
}

func (c *checker) checkUnit(ctx context.Context) error {
	first := len(c.report.Findings)
	kernels := slices.DeleteFunc(slices.Clone(c.unit.Funcs), func(f *ir.Func) bool { return !f.Kernel })
	progress := display.StartProgress(ctx, "linting "+c.unit.File, int64(len(kernels)))
	defer progress.Done()
	for _, kernel := range kernels {
		err := c.checkKernel(ctx, kernel)
		if fault, inSource := errors.AsType[*diag.Error](err); inSource {
			c.reportUnread(ir.Unread{Pos: kernel.Pos, Name: kernel.Name, Kernel: true, Err: fault})
		} else if err != nil {
			return err
		}
		progress.Add(1)
	}
	for _, unread := range c.unit.Unread {
		c.reportUnread(unread)
	}
	c.reportNoKernel(kernels)
	c.reportBadSuppressions()
	sortFindings(c.report.Findings[first:])
	return nil
}

func (c *checker) checkKernel(ctx context.Context, kernel *ir.Func) (err error) {
	p := &pass{checker: c, ctx: ctx, kernel: kernel}
	if isGPU(c.machine) {
		if p.estimate, p.figures, err = c.estimateKernel(ctx, kernel); err != nil {
			return err
		}
	}
	if isFPGA(c.machine) {
		if err := p.analyseLoops(); err != nil {
			return err
		}
	}
	first := len(c.report.Findings)
	for _, p.rule = range rules {
		if p.rule.run != nil && p.rule.applies(c.machine) {
			if err := p.rule.run(p); err != nil {
				return err
			}
		}
	}
	if p.figures != nil {
		p.figures.Findings = slices.Clone(c.report.Findings[first:])
		sortFindings(p.figures.Findings)
		c.report.Kernels = append(c.report.Kernels, p.figures)
	}
	if p.pipeline != nil {
		p.pipeline.Findings = slices.Clone(c.report.Findings[first:])
		sortFindings(p.pipeline.Findings)
		c.report.Pipelines = append(c.report.Pipelines, p.pipeline)
	}
	c.report.checked++
	return nil
}

// add records a finding in kernel, which may be nil, unless its rule is turned off there.
func (c *checker) add(rule *Rule, kernel *ir.Func, pos ir.Pos, advice, message string) {
	finding := Finding{Rule: rule.ID, Severity: rule.Severity, Message: message, Advice: advice}
	var start ir.Pos
	if kernel != nil {
		finding.Kernel, start = kernel.Name, kernel.Pos
	}
	if pos.Line == 0 {
		pos = start
	}
	finding.File, finding.Line, finding.Column = cmp.Or(pos.File, c.unit.File), max(pos.Line, 1), max(pos.Col, 1)
	c.report.units[finding.File] = c.unit
	list := &c.report.Findings
	if c.suppressions.cover(rule.ID, pos, start) {
		list = &c.report.Suppressed
	}
	if !slices.Contains(c.disabled, rule.ID) && !slices.Contains(*list, finding) {
		*list = append(*list, finding)
	}
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}
