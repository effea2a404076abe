package fpga

import (
	"cmp"
	"context"
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

// Status says what the compiler makes of a loop.
type Status uint8

// The statuses. The last four are reasons why a loop is not pipelined.
const (
	Pipelined Status = iota
	Unrolled
	ExitCondition
	Divergent
	OutOfOrder
	Disabled // by a pragma
)

// A Loop is one loop of the kernel, with calls inlined.
type Loop struct {
	Stmt   *ir.Loop
	Loops  []*Loop
	Status Status
	// Unroll is the number of copies of the body.
	Unroll       int
	UnrollFailed bool
	// Unmodelled has the pragmas on it whose effect is not modelled.
	Unmodelled []string

	// Culprit is the operation in an ExitCondition, or has the place of a Divergent loop's branch.
	Culprit Step
	// Inner is the loop that puts an OutOfOrder loop out of order, and Variance how.
	Inner    *Loop
	Variance Variance

	// II is a Pipelined loop's initiation interval, and RequestedII that of its #pragma ii.
	II, RequestedII int
	// Critical is the slowest recurrence, if it takes more than one cycle an iteration.
	Critical *Recurrence
	// Serial is a dependence that keeps two iterations from being in the loop SerialLoop at once.
	Serial     *Recurrence
	SerialLoop *Loop

	lowered     *ssa.Loop
	outer       *Loop
	rolled      []*Loop // the rolled loops directly inside, through any unrolled ones
	first, last int     // its nodes
	divergence  ir.Node
	// What decides whether it runs, how far it counts, whether it goes on and whether it is left early.
	guards, bounds, conditions, breaks []*node
}

// Variance is why an inner loop's iterations differ from one outer iteration to the next.
type Variance uint8

// The variances.
const (
	VariableBound Variance = iota
	UnderCondition
	EarlyExit
)

// Walk calls visit on each loop of a forest, outer ones first.
func Walk(loops []*Loop, visit func(*Loop)) {
	for _, loop := range loops {
		visit(loop)
		Walk(loop.Loops, visit)
	}
}

// Analyse returns the outermost loops of a single-work-item kernel. A fault in it is a diag.Error.
func Analyse(ctx context.Context, unit *ir.Unit, kernel *ir.Func, timing *machine.FPGA) ([]*Loop, error) {
	lowered, err := lower(ctx, unit, kernel)
	if err != nil {
		return nil, err
	}
	g := newGraph(lowered, timing)
	g.ctx, g.unit = ctx, unit
	if fault := diag.Catch(func() { g.judgeWithin(g.top) }); fault != nil {
		return nil, cmp.Or(context.Cause(ctx), error(fault))
	}
	return g.top.Loops, nil
}

// maxSteps bounds the work of judging a kernel's loops.
const maxSteps = 2_000_000

// spend counts work, and ends it if there is too much or it is cancelled.
func (g *graph) spend(pos ir.Pos, steps int) {
	if g.steps += steps; g.steps > maxSteps || g.ctx.Err() != nil {
		diag.Raise(g.unit.Errorf(pos, "the kernel is too large to analyse once its loops are unrolled"))
	}
}

// judgeWithin decides the status of the rolled loops in outer, from the inside out.
func (g *graph) judgeWithin(outer *Loop) {
	for _, loop := range outer.rolled {
		g.judgeWithin(loop)
		if loop.Status == Disabled {
			continue
		}
		v := g.variation(loop)
		if slow := v.slowCondition(); slow != nil {
			loop.Status, loop.Culprit = ExitCondition, slow.Step
		} else if loop.divergence = divergenceIn(loop); loop.divergence != nil {
			loop.Status, loop.Culprit = Divergent, Step{Pos: loop.divergence.Position()}
		} else if loop.Inner, loop.Variance = g.disorder(v, loop); loop.Inner != nil {
			loop.Status = OutOfOrder
		} else {
			g.schedule(v)
		}
	}
}

// divergenceIn returns a choice in loop that has inner loops on both its sides, or nil.
func divergenceIn(loop *Loop) ir.Node {
	sides := map[*ssa.Value]bool{}
	for _, inner := range loop.rolled {
		for block := inner.lowered.Preheader; block != loop.lowered.Header; block = block.Dominator {
			if block.Branch == nil {
				continue
			}
			_, isTest := block.Branch.Source.(*ir.Loop)
			if taken, seen := sides[block.Branch]; seen && taken != block.Taken && !isTest && block.Branch.Source != nil {
				return block.Branch.Source
			}
			sides[block.Branch] = block.Taken
		}
	}
	return nil
}

// variation says which nodes differ from one iteration of a loop to the next.
type variation struct {
	*Loop
	nodes  []*node
	varies map[*node]bool
}

func (g *graph) variation(loop *Loop) variation {
	v := variation{loop, g.nodes[loop.first:loop.last], map[*node]bool{}}
	stored := map[*ir.Var]bool{}
	for _, n := range v.nodes {
		stored[n.variable] = stored[n.variable] || n.kind == store
	}
	for changed := true; changed; {
		changed = false
		g.spend(loop.Stmt.Pos, len(v.nodes)/16)
		for _, n := range v.nodes {
			isSource := n.kind == arrival || n.kind == load && stored[n.variable] || n.kind == carried && n.loop == loop
			if !v.varies[n] && (isSource || v.varies[n.next] || v.any(n.inputs)) {
				v.varies[n], changed = true, true
			}
		}
	}
	return v
}

func (v variation) any(nodes []*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return v.varies[n] })
}

// slowCondition returns an operation that the loop's condition must wait for in every iteration.
func (v variation) slowCondition() *node {
	seen := map[*node]bool{}
	for pending := slices.Clone(v.conditions); len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if !v.varies[n] || seen[n] {
			continue
		}
		if n.slow {
			return n
		}
		seen[n] = true
		if pending = append(pending, n.inputs...); n.next != nil {
			pending = append(pending, n.next)
		}
	}
	return nil
}

// disorder returns a loop within loop whose number of iterations differs between those of v.
func (g *graph) disorder(v variation, loop *Loop) (*Loop, Variance) {
	for _, inner := range loop.rolled {
		if inner.Status == OutOfOrder {
			return inner.Inner, inner.Variance
		}
		if len(inner.rolled) > 0 || !g.timing.VariableInnermostLoops {
			switch {
			case v.any(inner.guards):
				return inner, UnderCondition
			case v.any(inner.breaks):
				return inner, EarlyExit
			case v.any(inner.bounds):
				return inner, VariableBound
			}
		}
		if culprit, how := g.disorder(v, inner); culprit != nil {
			return culprit, how
		}
	}
	return nil, VariableBound
}
