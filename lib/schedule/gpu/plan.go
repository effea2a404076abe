package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/offload"
	"loopbook/lib/display"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/mapping"
)

// A Plan says what [Map] chose.
type Plan struct {
	Machine string
	// Devices is the number of parts, and Parts has their figures if there are several. See [Plan.For].
	Devices int
	Parts   []Part
	// Kernels are in the order of their launches.
	Kernels []Kernel
	// Notes say what stays on the host or is treated conservatively, each with its place.
	Notes []string

	program *ir.Program
	sizes   string // for which Parts holds
}

// A Kernel is one kernel of a [Plan].
type Kernel struct {
	Name string
	// Source is the kernel alone, in the program's language.
	Source string
	// Statements are those of the source that it runs.
	Statements []string
	// HostLoops are around its launch, and ThreadLoops are shared out among its threads, x first.
	HostLoops, ThreadLoops []string
	// Block, PerThread, Depth and TimeSteps are as the options set them, and 0 where they do not apply.
	Block, PerThread [2]int
	Depth, TimeSteps int
	SharedBytes      int64
	References       []Reference
	// Cut is the loop that is shared out among several devices, or empty.
	Cut string
	// Variants are kernels that the host launches in its place at some sizes. When says at which.
	Variants []Kernel
	When     string
}

// A Reference says which memory serves an array element of the source.
type Reference struct {
	Text string
	// Memory is "registers", "shared", "constant", "read-only", "texture" or "global".
	Memory string
	Reason string
}

func newPlan(result *mapping.Result, language ir.Language) Plan {
	plan := Plan{Notes: result.Notes}
	for _, k := range result.Kernels {
		plan.Kernels = append(plan.Kernels, newKernel(k, language))
	}
	return plan
}

func newKernel(k *mapping.Kernel, language ir.Language) Kernel {
	kernel := Kernel{
		Name: k.Func.Name, Source: offload.Kernels(language, k.Func), HostLoops: k.Host, ThreadLoops: k.Grid, Cut: k.Cut, When: k.When,
		Block: k.Sizes.Block, PerThread: k.Sizes.Each, Depth: k.Sizes.Depth, TimeSteps: k.Sizes.Steps, SharedBytes: k.SharedBytes,
		Statements: lists.Map(k.Stmts, (*poly.Stmt).Text),
	}
	for _, placement := range k.Placements {
		kernel.References = append(kernel.References, Reference{placement.Reference, placement.Memory, placement.Reason})
	}
	for _, variant := range k.Variants {
		kernel.Variants = append(kernel.Variants, newKernel(variant, language))
	}
	return kernel
}

// every returns the kernels, each followed by its variants.
func (p Plan) every() (all []Kernel) {
	for _, k := range p.Kernels {
		all = append(append(all, k), k.Variants...)
	}
	return all
}

// PlanOf returns the choices behind a program that [Map] returned.
func PlanOf(p *loop.Program) (Plan, error) {
	o, err := mappedOrigin(p)
	if err != nil {
		return Plan{}, err
	}
	o.plan.Kernels, o.plan.Notes = slices.Clone(o.plan.Kernels), slices.Clone(o.plan.Notes)
	if o.plan.program = tree.Of(p); o.plan.Devices > 1 && len(o.plan.Kernels) > 0 {
		return o.plan.sampled(), nil
	}
	return o.plan, nil
}

func mappedOrigin(p *loop.Program) (origin, error) {
	o, err := originOf(p)
	if err == nil && o.entry == nil {
		err = fmt.Errorf("%s has not been mapped to a GPU: call gpu.Map first", p.Name())
	}
	return o, err
}

// by writes the sizes that apply, as in 16×16.
func by(sizes [2]int) string {
	if sizes[1] == 0 {
		return fmt.Sprint(max(sizes[0], 1))
	}
	return fmt.Sprintf("%d×%d", sizes[0], sizes[1])
}

// Display shows a row for each kernel, and then where each reference is served from.
func (p Plan) Display() display.View {
	kernels := display.NewTable("Kernel,code", "Statements,code", "On the host,code", "To threads,code", "Block", "Per thread", "Staged", "Shared,bytes")
	kernels.Title = "Kernels for " + p.Machine
	memory := display.NewTable("Kernel,code", "Reference,code", "Memory", "Why")
	var variants []string
	for _, k := range p.every() {
		var staged any
		if k.TimeSteps > 0 {
			staged = fmt.Sprintf("%d time steps", k.TimeSteps)
		} else if k.Depth > 0 && (k.SharedBytes > 0 || k.When != "") {
			staged = fmt.Sprintf("%d iterations", k.Depth)
		}
		what, loops := summary(k.Statements), cmp.Or(strings.Join(k.ThreadLoops, ", "), "none")
		if k.When != "" {
			what, k.References = "", nil
			variants = lists.AppendNew(variants, "A kernel without statements is a variant of the one above, with "+k.When+".")
		}
		if p.Devices > 1 {
			loops += "; " + cmp.Or(k.Cut, "none") + " to devices"
		}
		kernels.Add(k.Name, what, strings.Join(k.HostLoops, ", "), loops, by(k.Block), by(k.PerThread), staged, k.SharedBytes)
		for _, run := range alike(k.References) {
			text := run[0].Text
			if len(run) == 2 {
				text += ", " + run[1].Text
			} else if len(run) > 2 {
				text += fmt.Sprintf(" and %d more", len(run)-1)
			}
			memory.Add(k.Name, text, run[0].Memory, run[0].Reason)
		}
	}
	var parts []any
	if len(p.Kernels) > 0 {
		if kernels.Note, parts = strings.Join(variants, " "), append(parts, kernels, memory); p.Devices > 1 {
			parts = append(parts, p.partsView())
		}
	}
	for _, note := range p.Notes {
		parts = append(parts, display.Note(note))
	}
	return display.Stack(parts...)
}

// alike cuts references into runs that are served alike, such as the points of a stencil.
func alike(references []Reference) (runs [][]Reference) {
	for i, ref := range references {
		if i == 0 || ref.Memory != references[i-1].Memory || ref.Reason != references[i-1].Reason {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], ref)
	}
	return runs
}

// summary returns the longest statement, cut to fit a table, and how many more there are.
func summary(statements []string) string {
	const width = 40
	text := []rune(slices.MaxFunc(statements, func(a, b string) int { return len(a) - len(b) }))
	if len(text) > width {
		text = append(text[:width-1], '…')
	}
	if len(statements) > 1 {
		return fmt.Sprintf("%s and %d more", string(text), len(statements)-1)
	}
	return string(text)
}

// String returns the plan as plain text.
func (p Plan) String() string { return p.Display().String() }
