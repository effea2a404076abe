package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"loopbook/lib/lint"
	"loopbook/lib/machine"
)

type lintCommand struct {
	Sources []string `arg:"" name:"source" help:"OpenCL C (.cl), CUDA (.cu) or HIP (.hip) files, folders of them, or a compile_commands.json."`

	Machine      string   `required:"" placeholder:"NAME|FILE" help:"A preset such as rx570, mi210, rx6800, h100, fpga or arria10, or a JSON file."`
	Format       string   `enum:"text,json,sarif" default:"text" help:"One of text, json and sarif."`
	FailOn       string   `enum:"note,warning,error,never" default:"error" help:"Exit with 1 on a finding of this severity or more: note, warning, error or never."`
	Disable      []string `placeholder:"RULE" help:"Turn these rules off."`
	Instance     []string `sep:"none" placeholder:"NAME" help:"Also check this instance of a template, as in 'k<float, 128>'."`
	GroupSize    *int     `aliases:"block-size" placeholder:"N" help:"Take groups (blocks) to be launched with N work-items."`
	DynamicLocal int      `aliases:"dynamic-shared" placeholder:"BYTES" help:"The local (shared) memory that the launch adds for each group."`
	Compiler     bool     `help:"Also run clang or nvcc, and go by its figures, also for kernels that cannot be read."`
	Detail       bool     `help:"In text, also show each kernel's pressure line by line."`

	NoScratch    bool `group:"Budget" help:"Allow no scratch, which CUDA calls local memory."`
	NoSpills     bool `group:"Budget" help:"Allow no spilled registers, though arrays and the library may use scratch."`
	MaxScratch   *int `group:"Budget" placeholder:"BYTES" help:"Allow this much scratch for each work-item."`
	MaxRegisters int  `group:"Budget" placeholder:"N" help:"Allow this many registers."`
	MaxLocal     int  `group:"Budget" aliases:"max-shared" placeholder:"BYTES" help:"Allow this much local (shared) memory for each group."`
	MinWaves     int  `group:"Budget" placeholder:"N" help:"Require this many waves on a SIMD."`
	MinOccupancy int  `group:"Budget" placeholder:"PERCENT" help:"Require this occupancy."`

	Preprocessor compilerFlags `embed:""`
}

func (c *lintCommand) Run(ctx context.Context) error {
	m, err := machine.Lookup(c.Machine)
	if err != nil {
		return err
	}
	report, err := lint.CheckFiles(ctx, lint.Files{Paths: c.Sources, Flags: c.Preprocessor.args(), Instances: c.Instance}, m, c.options()...)
	// Where nothing was checked, the error is all the text that there is.
	if report != nil && (err == nil || c.Format != "text" || len(report.Kernels)+len(report.Pipelines) > 0) {
		err = errors.Join(err, c.write(report))
	}
	if err != nil || c.FailOn == "never" {
		return err
	}
	var level lint.Severity
	if err := level.UnmarshalText([]byte(c.FailOn)); err != nil {
		return err
	}
	if report.FailOn(level) != nil {
		return errFindings
	}
	return nil
}

func (c *lintCommand) options() []lint.Option {
	budget := lint.Budget{NoScratch: c.NoScratch, NoSpills: c.NoSpills, MaxRegisters: c.MaxRegisters, MaxLocalBytes: c.MaxLocal, MinWaves: c.MinWaves, MinOccupancy: c.MinOccupancy}
	if c.MaxScratch != nil {
		budget.MaxScratchBytes, budget.NoScratch = *c.MaxScratch, c.NoScratch || *c.MaxScratch == 0
	}
	options := []lint.Option{lint.Within(budget), lint.Disable(c.Disable...), lint.DynamicLocal(c.DynamicLocal)}
	if c.GroupSize != nil {
		options = append(options, lint.GroupSize(*c.GroupSize))
	}
	if c.Compiler {
		options = append(options, lint.WithCompiler())
	}
	return options
}

func (c *lintCommand) write(report *lint.Report) error {
	switch c.Format {
	case "json":
		return report.WriteJSON(os.Stdout)
	case "sarif":
		return report.WriteSARIF(os.Stdout)
	}
	text := report.String()
	if c.Detail {
		for _, kernel := range report.Kernels {
			text += "\n\n" + kernel.Display().String()
		}
	}
	_, err := fmt.Println(text)
	return err
}
