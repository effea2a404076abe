package lint

import (
	"context"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/lint/internal/vendorcc"
	"loopbook/lib/loop"
	"loopbook/lib/machine"
)

// Figures are what a kernel takes from a GPU.
type Figures struct {
	// Registers are 32-bit vector registers for each work-item, and ScalarRegisters those for each
	// wave, which only AMD reports.
	Registers       int `json:"registers"`
	ScalarRegisters int `json:"scalar_registers"`
	// ScratchBytes is each work-item's private memory: global memory, behind the caches.
	ScratchBytes int `json:"scratch_bytes"`
	// LocalBytes is each group's local (shared) memory, with any given by [DynamicLocal].
	LocalBytes int `json:"local_bytes"`
	// Occupancy is the number of waves on a SIMD, and zero if a group does not fit.
	Occupancy int           `json:"occupancy"`
	Limit     machine.Limit `json:"occupancy_limit"`
}

// A Kernel is the estimate for one kernel on one GPU.
type Kernel struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
	Figures
	// GroupSize is the number of work-items in a group, and RegisterCap the most registers that the
	// compiler may use for it.
	GroupSize   int `json:"group_size"`
	RegisterCap int `json:"register_cap"`
	// Spilled counts the registers' worth of values that go to scratch because of the cap, in the
	// kernel or in a function that is not inlined.
	Spilled int `json:"spilled_registers"`
	// Variables are the private variables that cannot be broken into plain registers.
	Variables []Variable `json:"variables,omitempty"`

	// Pressure has the most registers' worth of values live on each line of File. A call's line
	// counts what is inlined there. Registers can be more than any of them, because the compiler
	// spends what costs no occupancy on starting loads early.
	Pressure map[int]int `json:"-"`
	// PeakLine is the line of File with the most, and Live says what they are.
	PeakLine int    `json:"peak_line"`
	Live     []Live `json:"live_at_peak,omitempty"`

	// Compiler is set by [WithCompiler].
	Compiler *Compiled `json:"compiler,omitempty"`
	Findings []Finding `json:"-"`

	machine machine.Machine
	unit    *ir.Unit
	remarks []string
}

// Compiled holds the figures of a vendor's compiler.
type Compiled struct {
	Name string `json:"name"`
	Figures

	guessed bool
}

// Live is a variable, or a kind of temporary, with the registers that it takes at the peak.
type Live struct {
	Name      string `json:"name"`
	Registers int    `json:"registers" display:",bar"`
}

// A Variable is a private variable that needs an address or an index.
type Variable struct {
	Name  string `json:"name" display:",code"`
	Line  int    `json:"line" display:",plain"`
	Bytes int    `json:"bytes" display:",bytes"`
	// Home is "indexed registers", "constant memory", "local memory" or "scratch".
	Home string `json:"home"`
}

var homeNames = map[ssa.Home]string{ssa.Vector: "indexed registers", ssa.Table: "constant memory", ssa.Shared: "local memory", ssa.Scratch: "scratch"}

// Spills estimates what the vendor's compiler gives the kernel that is p's entry, and runs the rules
// on it.
func Spills(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*Kernel, error) {
	c, err := programChecker(p, m, options)
	if err != nil {
		return nil, err
	}
	if !isGPU(m) {
		return nil, fmt.Errorf("the machine %s is not a GPU; use one such as machine.RX570 or machine.H100", m.Name)
	}
	kernel, err := entryKernel(p)
	if err != nil {
		return nil, err
	}
	if err := c.checkKernel(ctx, kernel); err != nil {
		return nil, err
	}
	return c.report.Kernels[0], nil
}

func entryKernel(p *loop.Program) (*ir.Func, error) {
	if isMissing(p) {
		return nil, errNoProgram
	}
	program := tree.Of(p)
	entry := program.Entry()
	if !entry.Kernel {
		return nil, program.Unit().Errorf(entry.Pos, "%s is not a kernel", entry.Name).
			WithHint("Mark it __kernel in OpenCL C or __global__ in CUDA, or choose a kernel with Func. " +
				"A C function must first be mapped to a GPU, with the package schedule/gpu; for an FPGA, lint.Pipelining takes it as it is.")
	}
	return entry, nil
}

func (c *checker) estimateKernel(ctx context.Context, kernel *ir.Func) (*backend.Estimate, *Kernel, error) {
	estimate, err := c.estimator.Kernel(ctx, kernel)
	if err != nil {
		return nil, nil, err
	}
	k := &Kernel{
		Name: kernel.Name, File: kernel.File, Line: kernel.Line, machine: c.machine, unit: c.unit,
		GroupSize: estimate.GroupSize, RegisterCap: estimate.RegisterCap, Spilled: estimate.Spilled,
	}
	dynamic := 0
	if estimate.DynamicLocal {
		dynamic = c.dynamicLocal
	}
	k.Figures = k.figuresOf(estimate.Registers, estimate.ScalarRegisters, estimate.ScratchBytes, estimate.LocalBytes+dynamic)
	k.describe(estimate)
	if !estimate.Stated {
		k.remarks = append(k.remarks, fmt.Sprintf("Groups are taken to have %d work-items; lint.GroupSize changes that.", k.GroupSize))
	}
	if estimate.DynamicLocal && dynamic == 0 {
		k.remarks = append(k.remarks, "The local memory that the launch adds is not counted; lint.DynamicLocal gives it.")
	}
	if c.withCompiler {
		k.Compiler, err = c.compile(ctx, k, dynamic)
	}
	return estimate, k, err
}

func (k *Kernel) figuresOf(registers, scalarRegisters, scratchBytes, localBytes int) Figures {
	figures := Figures{Registers: registers, ScalarRegisters: scalarRegisters, ScratchBytes: scratchBytes, LocalBytes: localBytes}
	occupancy := k.machine.GPU.Occupancy(figures.usage(k.GroupSize))
	figures.Occupancy, figures.Limit = occupancy.Waves, occupancy.Limit
	return figures
}

func (f Figures) usage(groupSize int) machine.Usage {
	return machine.Usage{Registers: f.Registers, ScalarRegisters: f.ScalarRegisters, LocalBytes: f.LocalBytes, GroupSize: groupSize}
}

// describe copies the detail of an estimate.
func (k *Kernel) describe(estimate *backend.Estimate) {
	k.Pressure = map[int]int{}
	k.addPressure(estimate)
	heaviest, at := estimate, k.peakOf(estimate)
	for _, call := range estimate.Calls {
		if callee := call.Estimate; callee != nil {
			k.addPressure(callee)
			k.Spilled = max(k.Spilled, callee.Spilled)
			if callee.Vector > heaviest.Vector {
				heaviest, at = callee, k.peakOf(callee, call.At)
			}
		}
	}
	k.PeakLine, k.Live = at.Line, liveAtPeak(heaviest)
	k.Pressure[k.PeakLine] = max(k.Pressure[k.PeakLine], heaviest.Vector)
	for _, placement := range estimate.Placements {
		variable := Variable{nameOf(placement), placement.Pos.Line, int(max(placement.Type.Size(), 0)), homeNames[placement.Home]}
		if !slices.Contains(k.Variables, variable) {
			k.Variables = append(k.Variables, variable)
		}
	}
}

func (k *Kernel) addPressure(estimate *backend.Estimate) {
	for line, registers := range estimate.Lines {
		if line.File == k.File && line.Line > 0 {
			k.Pressure[line.Line] = max(k.Pressure[line.Line], registers)
		}
	}
}

func liveAtPeak(estimate *backend.Estimate) []Live {
	var live []Live
	for _, holding := range estimate.Live {
		if holding.Var != nil {
			holding.Purpose = holding.Var.Name
		}
		live = append(live, Live{holding.Purpose, holding.Registers})
	}
	return live
}

// peakOf returns the innermost place in the kernel's file that leads to the peak, which for a
// callee may be its call.
func (k *Kernel) peakOf(estimate *backend.Estimate, call ...ir.Pos) ir.Pos {
	for _, pos := range slices.Concat(estimate.PeakAt, call) {
		if pos.File == k.File {
			return pos
		}
	}
	return ir.Pos{File: k.File, Line: k.Line}
}

func nameOf(placement *backend.Placement) string {
	if placement.Var == nil {
		return "a temporary"
	}
	return placement.Var.Name
}

func (c *checker) compile(ctx context.Context, k *Kernel, dynamicLocal int) (_ *Compiled, err error) {
	if c.compiled == nil {
		if c.compiled, err = vendorcc.Compile(ctx, c.source(), c.machine.GPU, c.groupSize); err != nil {
			return nil, err
		}
	}
	used, found := c.compiled.Kernel(k.Name)
	if !found {
		return nil, fmt.Errorf("%s reported nothing for the kernel %s", c.compiled.Compiler, k.Name)
	}
	return &Compiled{c.compiled.Compiler, k.figuresOf(used.Registers, used.ScalarRegisters, used.ScratchBytes, used.LocalBytes+dynamicLocal), used.OpenStack}, nil
}
