package fpga

import (
	"context"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

// Status says what the compiler makes of a loop.
type Status uint8

// The statuses. The last three are reasons why a loop is not pipelined.
const (
	Pipelined Status = iota
	Unrolled
	ExitCondition
	Divergent
	OutOfOrder
)

// A Loop is one loop of the kernel, with calls inlined.
type Loop struct {
	Stmt   *ir.Loop
	Loops  []*Loop
	Status Status
	// Unroll is the number of copies of the body.
	Unroll       int
	UnrollFailed bool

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

	outer       *Loop
	rolled      []*Loop // the rolled loops directly inside, through any unrolled ones
	first, last int     // its nodes
	divergence  ir.Node
	isCounted   bool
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

// NDRangeUse returns what makes kernel run as many work-items, or nil for a single work-item.
func NDRangeUse(kernel *ir.Func) (use ir.Node) {
	for _, f := range ir.Reachable(kernel) {
		ir.Inspect(f.Body, func(n ir.Node) bool {
			switch n.(type) {
			case *ir.Launch, *ir.Barrier:
				if use == nil {
					use = n
				}
			}
			return use == nil
		})
	}
	return use
}

// Analyse returns the outermost loops of a single-work-item kernel. A fault in it is an [*diag.Error].
func Analyse(ctx context.Context, unit *ir.Unit, kernel *ir.Func, timing *machine.FPGA) (loops []*Loop, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case refusal:
			loops, err = nil, fault.err
		default:
			loops, err = nil, unit.Errorf(kernel.Pos, "internal error in the pipelining model: %v", fault)
		}
	}()
	for inRAM := map[*ir.Var]bool{}; ; {
		top := &Loop{}
		b := &builder{
			ctx: ctx, unit: unit, timing: timing, inRAM: inRAM, loop: top, parent: top, state: &state{registers: map[register]value{}},
			numbered: map[string]*node{}, escaped: map[*ir.Var]bool{}, homes: map[*ir.Var]*Loop{}, buffers: map[*ir.Var]bool{},
		}
		if b.inline(kernel, b.arguments(kernel), kernel.Pos); b.foundRAM {
			continue // what was taken for registers until then was not
		}
		markLive(b.nodes)
		for _, loop := range top.rolled {
			b.judge(loop)
		}
		return top.Loops, nil
	}
}

func (b *builder) arguments(kernel *ir.Func) []value {
	args := make([]value, len(kernel.Params))
	for i, param := range kernel.Params {
		if args[i] = b.wire(); param.Type.IsIndexable() {
			args[i] = value{array: buffer(param)}
			b.buffers[args[i].array] = true
		}
	}
	return args
}

// judge decides the status of loop and of the loops in it.
func (b *builder) judge(loop *Loop) {
	for _, inner := range loop.rolled {
		b.judge(inner)
	}
	v := b.variation(loop)
	if slow := v.slowCondition(); slow != nil {
		loop.Status, loop.Culprit = ExitCondition, slow.Step
	} else if loop.divergence != nil {
		loop.Status, loop.Culprit = Divergent, Step{Pos: loop.divergence.Position()}
	} else if loop.Inner, loop.Variance = b.disorder(v, loop); loop.Inner != nil {
		loop.Status = OutOfOrder
	} else {
		b.schedule(v)
	}
}

// variation says which nodes differ from one iteration of a loop to the next.
type variation struct {
	*Loop
	nodes  []*node
	varies map[*node]bool
}

func (b *builder) variation(loop *Loop) variation {
	v := variation{loop, b.nodes[loop.first:loop.last], map[*node]bool{}}
	stored := map[*ir.Var]bool{}
	for _, n := range v.nodes {
		stored[n.variable] = stored[n.variable] || n.kind == store
	}
	for changed := true; changed; {
		changed = false
		b.spend(loop.Stmt.Pos, len(v.nodes)/16)
		for _, n := range v.nodes {
			isSource := n.kind == arrival || n.kind == load && stored[n.variable] ||
				n.kind == carried && n.loop == loop && (!n.isCounter || n.stride != 0)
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
func (b *builder) disorder(v variation, loop *Loop) (*Loop, Variance) {
	for _, inner := range loop.rolled {
		if inner.Status == OutOfOrder {
			return inner.Inner, inner.Variance
		}
		if len(inner.rolled) > 0 || !b.timing.VariableInnermostLoops {
			switch {
			case v.any(inner.guards):
				return inner, UnderCondition
			case v.any(inner.breaks):
				return inner, EarlyExit
			case v.any(inner.bounds), !inner.isCounted && v.any(inner.conditions):
				return inner, VariableBound
			}
		}
		if culprit, how := b.disorder(v, inner); culprit != nil {
			return culprit, how
		}
	}
	return nil, VariableBound
}
