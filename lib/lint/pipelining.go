package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/fpga"
	"loopbook/lib/lint/internal/rules"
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
	// Unmended says, for each loop that a remedy might have helped, why it has none.
	Unmended []string `json:"-"`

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

// Pipelining says which loops of p's entry Intel's compiler would pipeline, at what initiation
// interval, and why. The entry is a single-work-item OpenCL kernel, or a C function taken as one.
// Where a remedy is mechanical, the result holds the rewritten kernel.
func Pipelining(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*Pipeline, error) {
	if m.FPGA == nil {
		return nil, fmt.Errorf("the machine %s is not an FPGA; use machine.IntelFPGA or machine.Arria10", m.Name)
	}
	pipeline, err := pipelineOf(ctx, p, m, options)
	if err != nil {
		return nil, err
	}
	if err := pipeline.mend(ctx, p, m, options); err != nil {
		return nil, err
	}
	return pipeline, nil
}

func pipelineOf(ctx context.Context, p *loop.Program, m machine.Machine, options []Option) (*Pipeline, error) {
	u, err := programChecker(ctx, p, m, options)
	if err != nil {
		return nil, err
	}
	kernel := tree.Of(p).Entry()
	if isMapped(p) {
		return nil, errors.New("this program was mapped to a GPU; give lint.Pipelining the one that it was mapped from")
	}
	if fault := rules.NDRangeFault(u.unit, kernel); fault != nil {
		return nil, fault
	}
	if err := u.checkOnFPGA(ctx, kernel); err != nil {
		return nil, err
	}
	return u.report.Pipelines[0], nil
}

func (u *unitChecker) checkOnFPGA(ctx context.Context, kernel *ir.Func) error {
	if fpga.NDRangeUse(kernel) != nil {
		u.run(rules.Facts{Kernel: kernel})
	} else if loops, err := fpga.Analyse(ctx, u.unit, kernel, u.machine.FPGA); err != nil {
		return err
	} else {
		u.report.Pipelines = append(u.report.Pipelines, &Pipeline{
			Name: kernel.Name, File: kernel.File, Line: kernel.Line, Loops: describeLoops(loops), machine: u.machine.Name, unit: u.unit,
			Findings: u.run(rules.Facts{Kernel: kernel, Loops: loops}),
		})
	}
	u.checked[lineOf(kernel.Pos)] = true
	u.report.checked++
	return nil
}

func describeLoops(loops []*fpga.Loop) []Loop {
	described := []Loop{}
	for _, l := range loops {
		entry := Loop{
			File: l.Stmt.File, Line: l.Stmt.Line, Pipelined: l.Status == fpga.Pipelined, Unrolled: l.Status == fpga.Unrolled,
			II: l.II, Reason: rules.Reason(l), Loops: describeLoops(l.Loops), head: headOf(l.Stmt),
		}
		if l.Serial != nil {
			entry.Serial = rules.SerialReason(l)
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
	table.Title, table.Note, table.MaxRows = p.Name+" on "+p.machine, "Estimated from the source.", -1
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
	for _, reason := range p.Unmended {
		parts = append(parts, display.Note("No remedy for "+reason+"."))
	}
	return display.Stack(parts...)
}

// String returns the loop tree as plain text.
func (p *Pipeline) String() string { return p.loopTable().String() }
