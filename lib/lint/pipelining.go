package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/fpga"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// A Pipeline is the estimated loop report of one single-work-item kernel.
type Pipeline struct {
	Name  string `json:"name"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	Loops []Loop `json:"loops"`

	Findings []Finding `json:"-"`
	// Remedy is the kernel rewritten, or nil if no remedy is mechanical. Only [Pipelining] sets it.
	Remedy *Remedy `json:"-"`

	machine string
	unit    *ir.Unit
}

// A Loop is one entry of a [Pipeline].
type Loop struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Pipelined is false for a loop that is fully unrolled, and for one whose iterations run in turn.
	Pipelined bool `json:"pipelined"`
	Unrolled  bool `json:"unrolled"`
	// II is the initiation interval of a pipelined loop: the cycles from one iteration's start to the next's.
	II int `json:"ii,omitempty"`
	// Reason says why the loop is not pipelined, or what sets an interval above 1.
	Reason string `json:"reason,omitempty"`
	// Serial names a region that only one iteration can be in at a time, and why.
	Serial string `json:"serial,omitempty"`
	Loops  []Loop `json:"loops,omitempty"`

	head string
}

func isFPGA(m machine.Machine) bool { return m.FPGA != nil }

// Pipelining says which loops of p's entry Intel's compiler would pipeline, at what initiation
// interval, and why. The entry is a single-work-item OpenCL kernel, or a C function taken as one.
// Where a remedy is mechanical, the result holds the rewritten kernel.
func Pipelining(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*Pipeline, error) {
	if !isFPGA(m) {
		return nil, fmt.Errorf("the machine %s is not an FPGA; use machine.IntelFPGA or machine.Arria10", m.Name)
	}
	pipeline, err := pipelineOf(ctx, p, m, options)
	if err != nil {
		return nil, err
	}
	if pipeline.Remedy, err = remedyOf(ctx, p, m, options); err != nil {
		return nil, err
	}
	return pipeline, nil
}

func pipelineOf(ctx context.Context, p *loop.Program, m machine.Machine, options []Option) (*Pipeline, error) {
	c, err := programChecker(p, m, options)
	if err != nil {
		return nil, err
	}
	kernel := tree.Of(p).Entry()
	if use := fpga.NDRangeUse(kernel); use != nil {
		return nil, c.unit.Errorf(use.Position(), "%s", ndRangeMessage(kernel)).WithHint(ndRangeAdvice)
	}
	if err := c.checkKernel(ctx, kernel); err != nil {
		return nil, err
	}
	return c.report.Pipelines[0], nil
}

// analyseLoops gives the pass its loops and adds them to the report, unless its kernel is an NDRange.
func (p *pass) analyseLoops() (err error) {
	if fpga.NDRangeUse(p.kernel) != nil {
		return nil
	}
	if p.loops, err = fpga.Analyse(p.ctx, p.unit, p.kernel, p.machine.FPGA); err != nil {
		return err
	}
	p.pipeline = &Pipeline{Name: p.kernel.Name, File: p.kernel.File, Line: p.kernel.Line, Loops: describeLoops(p.loops), machine: p.machine.Name, unit: p.unit}
	return nil
}

// loopRule returns the run function of a rule that looks at one loop at a time.
func loopRule(check func(*pass, *fpga.Loop)) func(*pass) error {
	return func(p *pass) error {
		fpga.Walk(p.loops, func(l *fpga.Loop) { check(p, l) })
		return nil
	}
}

func describeLoops(loops []*fpga.Loop) []Loop {
	described := []Loop{}
	for _, l := range loops {
		entry := Loop{
			File: l.Stmt.File, Line: l.Stmt.Line, Pipelined: l.Status == fpga.Pipelined, Unrolled: l.Status == fpga.Unrolled,
			II: l.II, Reason: reasonOf(l), Loops: describeLoops(l.Loops), head: headOf(l.Stmt),
		}
		if l.Serial != nil {
			entry.Serial = serialReason(l)
		}
		described = append(described, entry)
	}
	return described
}

// headOf returns a loop's first line, such as "for (int i = 0; i < n; i++)".
func headOf(s *ir.Loop) string {
	text := ir.Text(&ir.Loop{Init: s.Init[:min(len(s.Init), 1)], Cond: s.Cond, Post: s.Post, Body: ir.NewBlock()})
	head, _, _ := strings.Cut(text, " {\n")
	if s.BodyFirst {
		return "do … " + head
	}
	return head
}

func reasonOf(l *fpga.Loop) string {
	switch {
	case l.Status == fpga.ExitCondition:
		return exitReason(l)
	case l.Status == fpga.Divergent:
		return divergenceReason(l)
	case l.Status == fpga.OutOfOrder:
		return disorderReason(l)
	case l.II <= 1:
		return ""
	case l.II == l.RequestedII:
		return "#pragma ii asks for it"
	case isLimitedByDependence(l):
		return dependenceReason(l.Critical)
	default:
		return "it holds another loop"
	}
}

func isLimitedByDependence(l *fpga.Loop) bool {
	return l.Critical != nil && l.Critical.Cycles > (l.II-1)*l.Critical.Distance
}

// dependenceReason names a recurrence and the operations on its critical path.
func dependenceReason(r *fpga.Recurrence) string {
	cycles := map[string]int{}
	var steps []string
	for _, step := range r.Path {
		name := fmt.Sprintf("%s on line %d", step.What, step.Line)
		if cycles[name] += step.Cycles; !slices.Contains(steps, name) {
			steps = append(steps, name)
		}
	}
	slices.SortStableFunc(steps, func(x, y string) int { return cycles[y] - cycles[x] })
	const mostSteps = 3
	steps = steps[:min(len(steps), mostSteps)]
	for i, name := range steps {
		steps[i] = fmt.Sprintf("%s (%s)", name, counted(cycles[name], "cycle"))
	}
	text := dependenceName(r)
	if r.Distance > 1 {
		text += fmt.Sprintf(" over %d iterations", r.Distance)
	}
	return text + ": " + strings.Join(steps, ", ")
}

func dependenceName(r *fpga.Recurrence) string {
	switch {
	case r.Loaded == nil:
		return "a data dependence on " + r.Variable.Name
	case r.Loaded != r.Variable:
		return fmt.Sprintf("a memory dependence that is assumed because %s and %s may overlap", r.Variable.Name, r.Loaded.Name)
	case r.Assumed:
		return "a memory dependence through " + r.Variable.Name + " that cannot be ruled out"
	default:
		return "a memory dependence through " + r.Variable.Name
	}
}

// verdict says in a few words what becomes of the loop.
func (l Loop) verdict() string {
	switch {
	case l.Unrolled:
		return "unrolled"
	case l.Pipelined:
		return fmt.Sprintf("pipelined, II = %d", l.II)
	default:
		return "not pipelined"
	}
}

func (l Loop) tone() display.Tone {
	switch {
	case !l.Pipelined && !l.Unrolled:
		return display.Bad
	case l.Serial != "" || l.II > 1 && len(l.Loops) == 0:
		return display.Warning
	default:
		return display.Good
	}
}

// loopTable shows the loops as a tree, each under the one that holds it.
func (p *Pipeline) loopTable() *display.Table {
	table := display.NewTable("Line,plain", "Loop,code", "Result", "Why")
	table.Title, table.Note, table.MaxRows = p.Name+" on "+p.machine, "estimated", -1
	var add func(loops []Loop, indent string)
	add = func(loops []Loop, indent string) {
		for _, l := range loops {
			why := slices.DeleteFunc([]string{l.Reason, l.Serial}, func(text string) bool { return text == "" })
			table.Add(l.Line, indent+l.head, display.Status(l.tone(), l.verdict()), strings.Join(why, "; "))
			add(l.Loops, strings.Repeat("\u00a0", len([]rune(indent)))+"└ ")
		}
	}
	add(p.Loops, "")
	return table
}

// Display shows the loop tree, each finding in its source, and any remedy.
func (p *Pipeline) Display() display.View {
	if len(p.Loops) == 0 {
		return display.Note(p.Name + " has no loops")
	}
	parts := []any{p.loopTable(), findingViews(p.Findings, func(string) *ir.Unit { return p.unit })}
	if p.Remedy != nil {
		parts = append(parts, display.Details("Remedy: "+strings.Join(p.Remedy.Changes, "; "), p.Remedy))
	}
	return display.Stack(parts...)
}

// String returns the loop tree as plain text.
func (p *Pipeline) String() string { return p.loopTable().String() }
