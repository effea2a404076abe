package fpga

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/machine"
)

// This file turns a kernel's SSA into a datapath. Each instruction becomes a node with the cycles that it
// takes. Control becomes data: a node also waits for the guard of its block, and a value that leaves a loop
// for whatever ends that loop. Recurrences are then cycles through a loop's phis or through memory.

type nodeKind uint8

const (
	operation nodeKind = iota
	carried            // a register's value at the start of an iteration
	load
	store
	arrival // a value from outside the kernel: a channel's, or a volatile one
)

// A node is one operation of the datapath. Its inputs always have lower ids.
type node struct {
	Step
	id     int
	kind   nodeKind
	value  *ssa.Value // nil for a wire, which only joins its inputs
	inputs []*node
	next   *node // a carried value at the end of the iteration
	loop   *Loop // the innermost rolled loop that holds it
	slow   bool  // too slow to decide whether the next iteration starts

	variable *ir.Var // of a carried value, or the array of an access
}

// A Step is an operation on a critical path.
type Step struct {
	ir.Pos
	What   string
	Cycles int
}

// A graph is a kernel's datapath. A circuit has no branches, so the conditions under which something
// happens are among its inputs.
type graph struct {
	ctx     context.Context
	unit    *ir.Unit
	timing  *machine.FPGA
	control ssa.Control
	steps   int

	top    *Loop // stands for the whole kernel
	loops  map[*ssa.Loop]*Loop
	nodes  []*node
	nodeOf []*node // by value ID
	guards map[*ssa.Guard]*node
	sums   map[*ssa.Value]sum
}

func newGraph(f *ssa.Func, timing *machine.FPGA) *graph {
	g := &graph{
		timing: timing, control: f.Control(false), top: &Loop{}, nodeOf: make([]*node, f.IDs),
		guards: map[*ssa.Guard]*node{}, sums: map[*ssa.Value]sum{},
	}
	g.addLoops(f.Repeats)
	for _, block := range f.Blocks {
		g.addBlock(block)
	}
	for _, n := range g.nodes {
		if n.kind == carried && len(n.value.Args) > 1 {
			n.next = g.find(n.value.Args[1])
		}
	}
	for _, loop := range g.loops {
		if loop != g.top {
			g.findDeciders(loop)
		}
	}
	return g
}

// addLoops makes the tree of loops, which lists those in an unrolled loop once.
func (g *graph) addLoops(repeats []*ssa.Repeat) {
	g.loops = map[*ssa.Loop]*Loop{nil: g.top}
	made, listed := map[*ssa.Repeat]*Loop{nil: g.top}, map[*ssa.Repeat][]*ssa.Repeat{}
	for _, repeat := range repeats {
		loop := &Loop{Stmt: repeat.Stmt, Status: Unrolled, Unroll: repeat.Copies, lowered: repeat.Loop}
		if made[repeat] = loop; !slices.ContainsFunc(listed[repeat.Outer], repeat.IsCopyOf) {
			listed[repeat.Outer], made[repeat.Outer].Loops = append(listed[repeat.Outer], repeat), append(made[repeat.Outer].Loops, loop)
		}
		if repeat.Loop != nil {
			loop.Status, loop.UnrollFailed, loop.outer = Pipelined, loop.Stmt.Unroll == ir.FullUnroll, g.loops[repeat.Loop.Parent]
			g.loops[repeat.Loop], loop.outer.rolled = loop, append(loop.outer.rolled, loop)
			loop.readPragmas()
		}
	}
}

func (loop *Loop) readPragmas() {
	for _, pragma := range loop.Stmt.Pragmas {
		words := append(strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(strings.ToLower(pragma))), "", "")
		switch interval, _ := strconv.Atoi(words[1]); {
		case words[0] == "disable_loop_pipelining":
			loop.Status = Disabled
		case words[0] == "ii" && interval > 0:
			loop.RequestedII = interval
		case !slices.Contains(words, "ivdep"):
			loop.Unmodelled = append(loop.Unmodelled, pragma)
		}
	}
}

func (g *graph) addBlock(block *ssa.Block) {
	loop := g.loops[block.Loop]
	if block.IsHeader() {
		loop.first = len(g.nodes)
	}
	guard, deciders := g.guard(g.control.Guards[block.ID], block), []*node(nil)
	for _, pred := range block.Preds {
		if len(block.Preds) > 1 && !block.IsHeader() {
			deciders = append(deciders, g.guard(g.control.Guards[pred.ID], block))
		}
	}
	for _, v := range block.Values {
		n, operands := g.timed(v), v.Operands()
		switch {
		case v.Op == ssa.Phi && block.IsHeader():
			n.kind, n.variable, operands = carried, v.Var, operands[:1]
		case v.Op == ssa.Phi:
			n.inputs = slices.Clone(deciders)
		case v.Op == ssa.Store || v.Op == ssa.Effect:
			n.inputs = []*node{guard}
		}
		for _, operand := range operands {
			n.inputs = append(n.inputs, g.seenFrom(block, operand))
		}
		g.nodeOf[v.ID] = g.add(n, block)
	}
	for ; loop != nil; loop = loop.outer {
		loop.last = len(g.nodes)
	}
}

func (g *graph) add(n *node, block *ssa.Block) *node {
	n.id, n.loop, n.inputs = len(g.nodes), g.loops[block.Loop], slices.DeleteFunc(n.inputs, func(n *node) bool { return n == nil })
	g.nodes = append(g.nodes, n)
	return n
}

// find returns the node of v, which a constant has not.
func (g *graph) find(v *ssa.Value) *node {
	if !v.InBlock() {
		return nil
	}
	return g.nodeOf[v.ID]
}

// seenFrom returns v as block gets it: what comes out of a loop depends on when that ends.
func (g *graph) seenFrom(block *ssa.Block, v *ssa.Value) *node {
	if !v.InBlock() || v.Block.Loop.Contains(block) {
		return g.find(v)
	}
	wire := &node{inputs: []*node{g.find(v)}}
	for _, exit := range g.control.Exits[v.Block.Loop] {
		wire.inputs = append(wire.inputs, g.find(exit))
	}
	return g.add(wire, block)
}

// guard returns the node that says whether a block with that guard runs.
func (g *graph) guard(guard *ssa.Guard, block *ssa.Block) *node {
	if guard != nil && g.guards[guard] == nil {
		wire := &node{}
		for _, outer := range guard.Outer {
			wire.inputs = append(wire.inputs, g.guards[outer])
		}
		if guard.Branch != nil {
			wire.inputs = append(wire.inputs, g.find(guard.Branch))
		}
		g.guards[guard] = g.add(wire, block)
	}
	return g.guards[guard]
}

// findDeciders notes what a loop's iterations depend on.
func (g *graph) findDeciders(loop *Loop) {
	lowered := loop.lowered
	guards := []*ssa.Guard{g.control.Guards[lowered.Preheader.ID]}
	if own := guards[0]; own != nil && own.Branch != nil && own.Branch.Source == loop.Stmt {
		guards = own.Outer // its first test belongs to its bounds
	}
	for _, guard := range guards {
		loop.guards = append(loop.guards, g.guards[guard])
	}
	for _, exit := range g.control.Exits[lowered] {
		if exit != lowered.Again {
			loop.breaks = append(loop.breaks, g.find(exit))
		}
	}
	if lowered.Again != nil {
		loop.conditions = []*node{g.find(lowered.Again)}
		loop.bounds = g.boundsOf(lowered)
	}
}

// boundsOf returns what the count of a loop's iterations depends on. Where its test compares counters,
// whatever is both in their start and in their end cancels.
func (g *graph) boundsOf(loop *ssa.Loop) (bounds []*node) {
	test := loop.Again.Args[0]
	if test.Op != ssa.Arith || !test.Arith.IsComparison() || test.Float {
		return []*node{g.find(test)}
	}
	note := func(s sum) {
		for _, term := range s.Terms {
			bounds = append(bounds, g.find(term.Atom))
		}
	}
	note(g.sumOf(test.Args[0]).Sub(g.sumOf(test.Args[1])).Map(func(v *ssa.Value) sum {
		if step, counts := g.stepOf(v, loop); counts {
			note(step)
			return g.sumOf(v.Args[0])
		}
		return g.sumOf(v)
	}))
	return bounds
}

// unknownMemory is what a pointer of unknown origin points into.
var unknownMemory = &ir.Var{Name: "memory"}

// timed returns the node of an instruction, without its inputs. Integer sums and logic take no time:
// the compiler lowers the clock to chain them.
func (g *graph) timed(v *ssa.Value) *node {
	n := &node{value: v, Step: Step{Pos: v.Origin.Pos}, variable: unknownMemory}
	if v.Target != nil && v.Target.Var != nil {
		n.variable = v.Target.Var
	}
	switch {
	case v.Op == ssa.Load:
		// The round trip to memory is counted on the load, but for one cycle.
		if n.kind, n.What, n.Cycles, n.slow = load, "load from "+n.variable.Name, g.timing.OnChipMemory-1, true; v.Space == ir.Global {
			n.Cycles = g.timing.GlobalMemory - 1
		}
		if v.Volatile {
			n.kind = arrival
		}
	case v.Op == ssa.Store:
		n.kind, n.What, n.Cycles = store, "store to "+n.variable.Name, 1
	case v.Op == ssa.Effect:
		n.kind, n.What, n.Cycles, n.slow = arrival, strings.ReplaceAll(v.Name, "_", " "), 1, v.Effect == builtin.Channel
	case v.Op == ssa.Convert && v.Float:
		n.What, n.Cycles = "conversion", g.timing.FloatAdd
	case v.Op == ssa.Builtin && v.Float && v.Cost >= builtin.Special:
		n.What, n.Cycles, n.slow = v.Name, g.timing.Math, true
	case v.Op == ssa.Builtin && v.Float && v.Cost != builtin.Free && v.Name != "fabs":
		n.What, n.Cycles = v.Name, 1
	case v.Op == ssa.Arith && v.Float:
		n.What, n.Cycles = g.floatStep(v)
		n.slow = v.Arith == ir.Div
	case v.Op == ssa.Arith:
		n.What, n.Cycles, n.slow = g.integerStep(v)
	}
	return n
}

func (g *graph) floatStep(v *ssa.Value) (what string, cycles int) {
	add, multiply, divide := g.timing.FloatAdd, g.timing.FloatMultiply, g.timing.FloatDivide
	if v.Type == ir.Float64 {
		add, multiply, divide = g.timing.DoubleAdd, g.timing.DoubleMultiply, g.timing.DoubleDivide
	}
	switch v.Arith {
	case ir.Add, ir.Sub:
		return v.Type.String() + " add", add
	case ir.Mul:
		return v.Type.String() + " multiply", multiply
	case ir.Div:
		return v.Type.String() + " divide", divide
	default:
		return v.Type.String() + " comparison", 1
	}
}

func (g *graph) integerStep(v *ssa.Value) (what string, cycles int, slow bool) {
	y := v.Args[1]
	switch {
	case v.Arith.IsDivision() && y.InBlock():
		return "integer divide", g.timing.IntegerDivide, true
	case v.Arith == ir.Mul && y.InBlock(), v.Arith.IsDivision() && y.Const&(y.Const-1) != 0: // a constant divisor becomes a product
		return "integer multiply", g.timing.IntegerMultiply, false
	}
	return "", 0, false
}
