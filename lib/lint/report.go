package lint

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/lint/internal/terms"
)

// A Report is what the rules found in some kernels.
type Report struct {
	Machine string `json:"machine"`
	// Kernels has the estimates, if the machine is a GPU.
	Kernels []*Kernel `json:"kernels"`
	// Pipelines has the loop reports, if the machine is an FPGA.
	Pipelines []*Pipeline `json:"pipelines,omitempty"`
	Findings  []Finding   `json:"findings"`
	// Suppressed has the findings that comments in the source turn off.
	Suppressed []Finding `json:"suppressed,omitempty"`
	// Unchecked has the kernels and the files of which nothing is known, whatever rules are turned off.
	Unchecked []Unchecked `json:"unchecked,omitempty"`

	checked int                 // kernels
	units   map[string]*ir.Unit // by the file of a finding
}

// Unchecked is a kernel that was not checked, or a whole file if it has no Name.
type Unchecked struct {
	Name string `json:"name,omitempty" display:",code"`
	File string `json:"file"`
	Line int    `json:"line,omitempty" display:",plain"`
}

// requireKernel fails a check that had nothing to check, so that it cannot pass for a clean one.
func (r *Report) requireKernel() error {
	if r.checked > 0 {
		return nil
	}
	lines := []string{"no kernel could be checked" + r.omissions()}
	if len(r.Findings)+len(r.Unchecked) == 0 {
		lines = append(lines, "None was found. Kernels are sought in files that end in .cl, .cu, .cuh and .hip.")
	}
	for _, finding := range r.Findings {
		lines = append(lines, explained(finding, r.units[finding.File]))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// FailOn returns an error that lists the findings of the given severity or more, or nil if there
// are none. As a cell's last line it fails a headless notebook.
func (r *Report) FailOn(level Severity) error {
	var lines []string
	for _, finding := range r.Findings {
		if finding.Severity >= level {
			lines = append(lines, finding.String())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}

// WriteJSON writes the report as one JSON object.
func (r *Report) WriteJSON(w io.Writer) error { return writeIndented(w, r) }

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// String returns the report as plain text, with the findings as a compiler prints them.
func (r *Report) String() string {
	parts := lists.Map(r.Findings, func(finding Finding) string { return explained(finding, r.units[finding.File]) })
	if len(r.Kernels) > 0 {
		parts = append(parts, r.kernelTable().String())
	}
	for _, pipeline := range r.Pipelines {
		parts = append(parts, pipeline.String())
	}
	return strings.Join(append(parts, r.summary()), "\n\n")
}

// explained returns a finding with its source line and its advice.
func explained(finding Finding, unit *ir.Unit) string {
	text := diag.Error{Pos: finding.pos(), Message: fmt.Sprintf("%s: %s [%s]", finding.Severity, finding.Message, finding.Rule), Hint: finding.Advice}
	if unit != nil {
		text.Source = unit.Line(text.Pos)
	}
	return text.Error()
}

// Display shows a table of the kernels, and each finding in its source.
func (r *Report) Display() display.View {
	tone := display.Good
	for _, finding := range r.Findings {
		tone = max(tone, finding.Severity.tone())
	}
	if len(r.Unchecked) > 0 {
		tone = max(tone, display.Warning)
	}
	var tables []any
	if len(r.Kernels) > 0 {
		tables = append(tables, r.kernelTable())
	}
	for _, pipeline := range r.Pipelines {
		tables = append(tables, pipeline.loopTable())
	}
	return display.Stack(display.Status(tone, r.summary()), display.Stack(tables...), findingViews(r.Findings, func(file string) *ir.Unit { return r.units[file] }))
}

func (r *Report) summary() string {
	counts := map[Severity]int{}
	for _, finding := range r.Findings {
		counts[finding.Severity]++
	}
	text := fmt.Sprintf("%s on %s: %s, %s, %s", terms.Counted(max(r.checked, len(r.Kernels)), "kernel"), r.Machine,
		terms.Counted(counts[Error], "error"), terms.Counted(counts[Warning], "warning"), terms.Counted(counts[Note], "note"))
	if len(r.Suppressed) > 0 {
		text += fmt.Sprintf(", %d suppressed", len(r.Suppressed))
	}
	return text + r.omissions()
}

// omissions counts what was not checked.
func (r *Report) omissions() string {
	kernels := 0
	for _, unchecked := range r.Unchecked {
		kernels += min(len(unchecked.Name), 1)
	}
	var parts []string
	if kernels > 0 {
		parts = append(parts, terms.Counted(kernels, "kernel"))
	}
	if files := len(r.Unchecked) - kernels; files > 0 {
		parts = append(parts, terms.Counted(files, "file"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "; " + strings.Join(parts, " and ") + " not checked"
}

func (r *Report) kernelTable() *display.Table {
	words := r.Kernels[0].terms
	columns := []string{"Kernel,code", "Figures", "Group", "Registers", "Scalar", "Scratch bytes", "Local bytes", "Waves", "Limited by"}
	if words.CUDA {
		columns = []string{"Kernel,code", "Figures", "Block", "Registers", "Local bytes", "Shared bytes", "Warps an SM", "Occupancy", "Limited by"}
	}
	table := display.NewTable(columns...)
	table.MaxRows = -1
	for _, k := range r.Kernels {
		name := k.Name
		add := func(basis string, f Figures) {
			row := []any{f.ScalarRegisters, f.ScratchBytes, f.LocalBytes + k.LaunchLocalBytes, f.Occupancy}
			if words.CUDA {
				row = []any{f.ScratchBytes, f.LocalBytes + k.LaunchLocalBytes, f.ResidentWaves, fmt.Sprintf("%d%%", f.OccupancyPercent)}
			}
			table.Add(slices.Concat([]any{name, basis, k.GroupSize, f.Registers}, row, []any{words.Limit(f.Limit)})...)
			name = ""
		}
		if !k.Unread {
			add("estimated", k.Figures)
		}
		if k.Compiler != nil {
			add(k.Compiler.Name, k.Compiler.Figures)
		}
	}
	return table
}

// findingViews shows findings in the lines around them, file by file.
func findingViews(findings []Finding, unitOf func(file string) *ir.Unit) display.View {
	var parts []any
	sources := map[string]*display.Source{}
	for _, finding := range findings {
		unit := unitOf(finding.File)
		if unit == nil || unit.Sources[finding.File] == "" {
			parts = append(parts, display.Text(explained(finding, nil)))
			continue
		}
		if sources[finding.File] == nil {
			sources[finding.File] = &display.Source{Title: finding.File, Text: unit.Sources[finding.File], Language: unit.Language.Tag(), Context: 1}
			parts = append(parts, sources[finding.File])
		}
		sources[finding.File].Marks = append(sources[finding.File].Marks, finding.mark())
	}
	return display.Stack(parts...)
}
