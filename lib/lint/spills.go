package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/internal/occupancy"
	"loopbook/lib/internal/tree"
	"loopbook/lib/lint/internal/backend"
	"loopbook/lib/lint/internal/rules"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/lint/internal/terms"
	"loopbook/lib/lint/internal/threads"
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
	// ScratchBytes is each work-item's private memory: global memory, behind the caches. CUDA calls
	// it local memory.
	ScratchBytes int `json:"scratch_bytes"`
	// LocalBytes is each group's local memory, CUDA's shared memory, with any given by [DynamicLocal].
	LocalBytes int `json:"local_bytes"`
	// Occupancy is the number of waves on a SIMD, and zero if a group does not fit.
	Occupancy int `json:"occupancy"`
	// Limit is what keeps that from being higher: "registers", "scalar registers", "local memory",
	// "group size", or "wave slots" if the hardware is full.
	Limit string `json:"occupancy_limit"`
	// ResidentWaves counts those of whole groups on a core, which is NVIDIA's warps on an SM, and
	// OccupancyPercent is their share of the most that it holds.
	ResidentWaves    int `json:"resident_waves"`
	OccupancyPercent int `json:"occupancy_percent"`
	// SpillBytes is the part of ScratchBytes that holds spilled registers.
	SpillBytes int `json:"spill_bytes"`

	terms terms.Terms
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
	// LaunchLocalBytes is what a launch in the source adds to LocalBytes. Occupancy counts it.
	LaunchLocalBytes int `json:"launch_local_bytes,omitempty"`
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

	// Compiler is set by [WithCompiler]. Unread says that the kernel could not be read, so that its own
	// Figures are the compiler's too.
	Compiler *Compiled `json:"compiler,omitempty"`
	Unread   bool      `json:"unread,omitempty"`
	Findings []Finding `json:"-"`

	machine machine.Machine
	unit    *ir.Unit
	remarks []string
	use     *rules.Use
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
// on it. Of a program that was mapped to a GPU it returns the kernel that fares worst; [Check] has all.
func Spills(ctx context.Context, p *loop.Program, m machine.Machine, options ...Option) (*Kernel, error) {
	u, err := gpuChecker(ctx, p, m, options)
	if err != nil {
		return nil, err
	}
	return u.worstKernel(ctx, p)
}

func gpuChecker(ctx context.Context, p *loop.Program, m machine.Machine, options []Option) (*unitChecker, error) {
	u, err := programChecker(ctx, p, m, options)
	if err == nil && m.GPU == nil {
		err = fmt.Errorf("the machine %s is not a GPU; use one such as machine.RX570 or machine.H100", m.Name)
	}
	return u, err
}

// worstKernel checks p's entry, or all its kernels if it was mapped to a GPU.
func (u *unitChecker) worstKernel(ctx context.Context, p *loop.Program) (*Kernel, error) {
	kernels := u.kernels()
	if !isMapped(p) {
		entry, err := entryKernel(p)
		if kernels = []*ir.Func{entry}; err != nil {
			return nil, err
		}
	} else if len(u.unit.Unread) > 0 {
		return nil, u.unit.Unread[0].Err
	}
	for _, kernel := range kernels {
		if err := u.checkOnGPU(ctx, kernel); err != nil {
			return nil, err
		}
	}
	worst := slices.MaxFunc(u.report.Kernels, func(a, b *Kernel) int {
		return cmp.Or(a.ScratchBytes-b.ScratchBytes, b.Occupancy-a.Occupancy, a.Registers-b.Registers)
	})
	if len(kernels) > 1 {
		worst.remarks = append(worst.remarks, fmt.Sprintf("This is the worst of %d kernels; lint.Check shows all.", len(kernels)))
	}
	return worst, nil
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

func (u *unitChecker) checkOnGPU(ctx context.Context, kernel *ir.Func) error {
	estimate, err := u.estimator.Kernel(ctx, kernel)
	if err != nil {
		return err
	}
	k := u.newKernel(kernel)
	k.describe(estimate, kernel)
	if u.compiler != "" && u.matched[kernel] == nil {
		estimate.Caveats = append(estimate.Caveats, ssa.Caveat{Pos: kernel.Pos, Message: u.compiler + " reported nothing under the name " + kernel.Name + ", so it is only estimated"})
	}
	u.addKernel(k, rules.Facts{Kernel: kernel, Estimate: estimate}, u.matched[kernel])
	return nil
}

func (u *unitChecker) newKernel(kernel *ir.Func) *Kernel {
	return &Kernel{Name: kernel.Name, File: kernel.File, Line: kernel.Line, machine: u.machine, unit: u.unit}
}

// addKernel gives k its figures, of the estimate, of the compiler or of both, and runs the rules.
func (u *unitChecker) addKernel(k *Kernel, facts rules.Facts, compiled *vendorcc.Kernel) {
	bounds, estimate, dynamic := u.estimator.UsualBounds(), facts.Estimate, u.dynamicLocal
	if estimate != nil {
		if bounds = estimate.Bounds; !estimate.DynamicLocal {
			dynamic = 0
		}
	}
	launches := u.launchesOf(facts.Kernel, bounds)
	var launch rules.Launch
	figuresOf := func(use rules.Use) Figures {
		use.GroupSize, use.LocalBytes, use.Launches = bounds.GroupSize, use.StaticLocalBytes+dynamic, launches
		launch = u.worstOf(launches, use.Usage)
		use.GroupSize, use.LocalBytes = launch.GroupSize, use.LocalBytes+launch.LocalBytes
		use.Occupancy, k.use = occupancy.Of(u.machine.GPU, use.Usage), &use
		return u.figuresOf(&use, launch)
	}
	if estimate != nil {
		k.Figures = figuresOf(rules.Use{
			Usage:            occupancy.Usage{Registers: estimate.Registers, ScalarRegisters: estimate.ScalarRegisters},
			StaticLocalBytes: estimate.LocalBytes, ScratchBytes: estimate.ScratchBytes, SpillBytes: estimate.SpillBytes,
		})
	}
	if compiled != nil {
		k.Compiler = &Compiled{u.compiler, figuresOf(rules.Use{
			Compiler: u.compiler, Guessed: compiled.OpenStack,
			Usage:            occupancy.Usage{Registers: compiled.Registers, ScalarRegisters: compiled.ScalarRegisters},
			StaticLocalBytes: compiled.LocalBytes, ScratchBytes: compiled.ScratchBytes, SpillBytes: compiled.SpillBytes,
		})}
	}
	k.GroupSize, k.RegisterCap, k.LaunchLocalBytes, facts.Resources = launch.GroupSize, bounds.RegisterCap, launch.LocalBytes, k.use
	if k.Unread = estimate == nil; k.Unread {
		k.Figures = k.Compiler.Figures
	} else {
		facts.Threads = &threads.Kernel{Machine: u.machine, Language: u.unit.Language, Code: estimate.Code, Accesses: estimate.Accesses, Shape: launch.Shape, Size: launch.GroupSize}
	}
	if launch.Shape[0] == 0 && !bounds.Promised && u.groupSize == 0 {
		k.remarks = append(k.remarks, k.terms.Say("{Group}s are taken to have %d {thread}s; lint.GroupSize changes that.", k.GroupSize))
	}
	if estimate != nil && estimate.DynamicLocal && dynamic+launch.LocalBytes == 0 {
		k.remarks = append(k.remarks, k.terms.Say("The {local} that the launch adds is not counted; lint.DynamicLocal gives it."))
	}
	k.Findings = u.run(facts)
	u.checked[lineOf(facts.Kernel.Pos)] = true
	if !slices.ContainsFunc(u.report.Kernels, k.repeats) {
		u.report.Kernels, u.report.checked = append(u.report.Kernels, k), u.report.checked+1
	}
}

// repeats reports whether other is k again, as a header's kernel is in each file that includes it.
func (k *Kernel) repeats(other *Kernel) bool {
	return k.unit != other.unit && k.Name == other.Name && k.Line == other.Line && k.Figures == other.Figures && absolute(k.File) == absolute(other.File)
}

func (u *unitChecker) figuresOf(use *rules.Use, launch rules.Launch) Figures {
	figures := Figures{
		Registers: use.Registers, ScalarRegisters: use.ScalarRegisters, ScratchBytes: use.ScratchBytes, SpillBytes: use.SpillBytes,
		LocalBytes: use.LocalBytes - launch.LocalBytes, Occupancy: use.Occupancy.Waves, Limit: use.Occupancy.Limit, terms: terms.Of(u.machine.GPU),
	}
	figures.ResidentWaves, figures.OccupancyPercent = terms.Resident(u.machine.GPU, use.Occupancy.Fraction)
	return figures
}

// describe copies the detail of an estimate.
func (k *Kernel) describe(estimate *backend.Estimate, kernel *ir.Func) {
	k.Pressure, k.Spilled = map[int]int{}, estimate.Spilled
	k.addPressure(estimate)
	heaviest, at := estimate, estimate.PeakIn(kernel)
	for _, call := range estimate.Calls {
		if callee := call.Estimate; callee != nil {
			k.addPressure(callee)
			k.Spilled = max(k.Spilled, callee.Spilled)
			if callee.Vector > heaviest.Vector {
				heaviest, at = callee, callee.PeakIn(kernel, call.At)
			}
		}
	}
	k.PeakLine = at.Line
	k.Pressure[k.PeakLine] = max(k.Pressure[k.PeakLine], heaviest.Vector)
	for _, holding := range heaviest.Live {
		k.Live = append(k.Live, Live{holding.Name(), holding.Registers})
	}
	for _, placement := range estimate.Placements {
		variable := Variable{placement.Name(), placement.Pos.Line, int(max(placement.Type.Size(), 0)), homeNames[placement.Home]}
		k.Variables = lists.AppendNew(k.Variables, variable)
	}
}

func (k *Kernel) addPressure(estimate *backend.Estimate) {
	for line, registers := range estimate.Lines {
		if line.File == k.File && line.Line > 0 {
			k.Pressure[line.Line] = max(k.Pressure[line.Line], registers)
		}
	}
}
