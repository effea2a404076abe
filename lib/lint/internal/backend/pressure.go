package backend

import (
	"cmp"
	"context"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// Pressure is the use of registers in the order of instructions that needs the fewest.
type Pressure struct {
	Vector, Scalar int
	// Lines has the most vector registers live on each line. A call's line counts what is inlined there.
	Lines map[Line]int
	// PeakAt is where the most are live: the statement, then each call that leads to it.
	PeakAt []ir.Pos
	// Live says what they hold there, the largest first.
	Live []Holding

	// recomputable counts the registers at the peak that hold integer arithmetic, such as addresses, and
	// loadsAtPeak says that others there hold what the same block loads from global memory.
	recomputable int
	loadsAtPeak  bool
	acrossCalls  int
	withLiterals int // Scalar with the constants that are loaded again rather than spilt
}

// A Line is a line of a file.
type Line struct {
	File string
	Line int
}

// A Holding is some registers with one purpose.
type Holding struct {
	// Var is the variable that they hold. If it is nil, Purpose says what they are for.
	Var       *ir.Var
	Purpose   string
	Registers int
}

// Name says what the registers hold.
func (h Holding) Name() string {
	if h.Var != nil {
		return h.Var.Name
	}
	return h.Purpose
}

// PeakIn returns the innermost place in the kernel's file that leads to the peak, which for a callee
// may be its call.
func (p *Pressure) PeakIn(kernel *ir.Func, call ...ir.Pos) ir.Pos {
	for _, pos := range slices.Concat(p.PeakAt, call) {
		if pos.File == kernel.File {
			return pos
		}
	}
	return kernel.Pos
}

// A meter walks a function's blocks and keeps the highest pressures.
type meter struct {
	*Pressure
	live     *liveSet
	byOrigin map[*ssa.Origin]int
	// peakSteps lead from the end of peakBlock to the instruction with the most live.
	peakBlock *machineBlock
	peakSteps []int32
}

// measure finds the pressure with each block in its frugal order.
func (c *code) measure(ctx context.Context) (*Pressure, error) {
	s := c.newScheduler()
	m := meter{Pressure: &Pressure{Lines: map[Line]int{}}, live: s.live, byOrigin: map[*ssa.Origin]int{}}
	for b := range c.blocks {
		if block := &c.blocks[b]; len(block.code) > 0 && ctx.Err() == nil {
			s.load(block)
			order := sourceOrder(block)
			if frugal := s.schedule(ctx, 0); s.peak(frugal) < s.peak(order) {
				order = frugal
			}
			m.walk(block, order)
		}
	}
	for origin, vector := range m.byOrigin {
		for ; origin != nil; origin = origin.Caller {
			line := Line{origin.Pos.File, origin.Pos.Line}
			m.Lines[line] = max(m.Lines[line], vector)
		}
	}
	if m.peakBlock != nil {
		m.explainPeak(m.live, m.peakBlock, m.peakSteps)
	}
	return m.Pressure, ctx.Err()
}

func (m *meter) walk(block *machineBlock, order []int32) {
	m.live.startAt(block)
	for step, i := range order {
		in := &block.code[i]
		if in.value.Op == ssa.Call {
			m.acrossCalls = max(m.acrossCalls, m.live.vector-len(in.defs))
		}
		vector := m.live.pass(in)
		m.Scalar = max(m.Scalar, m.live.scalar+in.descriptors)
		m.withLiterals = max(m.withLiterals, m.live.scalar+in.descriptors+block.literals)
		if in.value.Op != ssa.Param { // it is loaded where it is needed, not at the function's head
			m.byOrigin[in.value.Origin] = max(m.byOrigin[in.value.Origin], vector)
		}
		if vector > m.Vector {
			m.Vector, m.peakBlock, m.peakSteps = vector, block, order[:step+1]
		}
	}
}

// explainPeak lists what is live at the last of the steps.
func (p *Pressure) explainPeak(live *liveSet, block *machineBlock, steps []int32) {
	live.startAt(block)
	for _, i := range steps[:len(steps)-1] {
		live.pass(&block.code[i])
	}
	in := &block.code[steps[len(steps)-1]]
	if live.vector < p.Vector {
		live.pass(in)
	}
	for origin := in.value.Origin; origin != nil; origin = origin.Caller {
		p.PeakAt = append(p.PeakAt, origin.Pos)
	}
	for r, register := range live.regs {
		if live.has(reg(r)) && !register.scalar {
			v := register.value
			p.hold(v.Var, purposeOf(v), 1)
			p.loadsAtPeak = p.loadsAtPeak || register.transient && (v.Op == ssa.Load && v.Space == ir.Global || v.Op == ssa.Result && v.Args[0].Op == ssa.Sample)
			if v.Op == ssa.Convert || v.IsPure() && !v.Float && v.Op != ssa.Select {
				p.recomputable++
			}
		}
	}
	p.hold(nil, "constants of math functions", block.constants)
	purpose := "temporaries"
	if in.working > 0 {
		_, name := routineOf(in.value)
		purpose = "working room of " + cmp.Or(name, in.value.Name)
	}
	p.hold(nil, purpose, p.Vector-live.vector)
	slices.SortStableFunc(p.Live, func(a, b Holding) int { return b.Registers - a.Registers })
}

func (p *Pressure) hold(v *ir.Var, purpose string, registers int) {
	if v != nil {
		purpose = ""
	}
	if i := slices.IndexFunc(p.Live, func(h Holding) bool { return h.Var == v && h.Purpose == purpose }); i >= 0 {
		p.Live[i].Registers += registers
	} else if registers > 0 {
		p.Live = append(p.Live, Holding{v, purpose, registers})
	}
}

// purposeOf describes a value that no variable holds.
func purposeOf(v *ssa.Value) string {
	switch {
	case v.Object != nil && v.Object.Var != nil:
		return "addresses in " + v.Object.Var.Name
	case v.Op == ssa.Load && v.Target != nil && v.Target.Var != nil:
		return "loads from " + v.Target.Var.Name
	case v.Op == ssa.Launch:
		return "thread ids"
	default:
		return "temporaries"
	}
}

// relaxed returns the registers in use when latency is hidden as far as limit of them allow.
func (c *code) relaxed(ctx context.Context, limit int) (int, error) {
	s, peak := c.newScheduler(), 0
	for b := range c.blocks {
		if block := &c.blocks[b]; len(block.code) > 0 && ctx.Err() == nil {
			s.load(block)
			if c.isAMD() {
				peak = max(peak, s.allocated(s.schedule(ctx, limit)))
			} else {
				peak = max(peak, s.eagerPeak(ctx, limit))
			}
		}
	}
	return peak, ctx.Err()
}
