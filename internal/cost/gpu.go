package cost

import (
	"cmp"
	"errors"
	"slices"

	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/machine"
)

// A GPU holds what a multiprocessor's operations cost. Times are in cycles unless they say otherwise.
// The fields' JSON names are the keys of a machine's Costs.
type GPU struct {
	// How many lanes of a multiprocessor can start each kind of operation in a cycle.
	FloatLanes   float64 `json:"float_lanes"`
	IntLanes     float64 `json:"int_lanes"`
	SpecialLanes float64 `json:"special_lanes"`
	// TensorRate is its multiply-adds of 16-bit numbers in a cycle.
	TensorRate float64 `json:"tensor_rate"`

	Latency       float64 `json:"arithmetic_latency"`
	SharedLatency float64 `json:"shared_latency"`

	// L2Bytes is what L2 gives all multiprocessors in a cycle.
	L2Bytes float64 `json:"l2_bytes"`
	// Efficiency is the share of memory's bandwidth that long streams reach.
	Efficiency float64 `json:"memory_efficiency"`

	// SectorAtomic is what an atomic update of a sector takes from a slice of L2, and FloatAtomic
	// how long a sector's next addition of floats must wait.
	SectorAtomic float64 `json:"sector_atomic"`
	FloatAtomic  float64 `json:"float_atomic"`

	// BlockStart is the time between the starts of two blocks anywhere on the device. Turnover is
	// from the end of a block to the first instruction of the next, and Straggle what each
	// further warp that waits for memory adds to the wait for the last.
	BlockStart float64 `json:"block_start"`
	Turnover   float64 `json:"block_turnover"`
	Straggle   float64 `json:"straggle"`
	// LaunchMicros is what an empty kernel takes between two events, and NextMicros after another kernel.
	LaunchMicros float64 `json:"launch_microseconds"`
	NextMicros   float64 `json:"next_launch_microseconds"`

	machine.Machine `json:"-"`
	doubleLanes     float64
	l1, l2          machine.Cache
	fetch           float64 // the least that L2 reads from memory
	memoryBytes     float64 // in a cycle
}

// hopper has the costs that lib/predict/testdata/mechanisms.cu measured on an H100, apart from the tensor cores'
// and the next launch's, which is from a stream of short kernels.
var hopper = GPU{
	FloatLanes: 128, IntLanes: 64, SpecialLanes: 16, TensorRate: 1300,
	Latency: 4.3, SharedLatency: 27,
	L2Bytes: 4200, Efficiency: 0.96,
	SectorAtomic: 1.35, FloatAtomic: 3.5,
	BlockStart: 1.19, Turnover: 300, Straggle: 24, LaunchMicros: 3.3, NextMicros: 2.5,
}

func newGPU(m machine.Machine) (*GPU, error) {
	if len(m.Caches) < 2 || m.ClockGHz == 0 || m.Memory.Bandwidth == 0 {
		return nil, errors.New("predicting time needs a GPU's clock, its two levels of cache and its memory bandwidth, and " +
			cmp.Or(m.Name, "the machine") + " lacks some; h100, a100, rtx4090, mi300x, mi210, rx6800 and rx570 have them")
	}
	g := hopper
	err := override(&g, m)
	g.Machine, g.l1, g.l2 = m, m.Caches[0], m.Caches[1]
	g.Cores, g.doubleLanes = max(m.Cores, 1), cmp.Or(m.FlopsPerCycle/2, g.FloatLanes/2)
	g.l1.Sector, g.l1.Latency, g.l1.Bandwidth = cmp.Or(g.l1.Sector, g.l1.Line), cmp.Or(g.l1.Latency, 33), cmp.Or(g.l1.Bandwidth, 128)
	g.l2.Latency, g.l2.Bandwidth, g.Memory.Latency = cmp.Or(g.l2.Latency, 280), cmp.Or(g.l2.Bandwidth, 64), cmp.Or(m.Memory.Latency, 700)
	g.fetch, g.memoryBytes = float64(max(m.GPU.Memory.L2Fetch, g.l1.Sector)), m.Memory.Bandwidth/m.ClockGHz*g.Efficiency
	return &g, err
}

// instructions are what one operation becomes: how many there are in all and for each pipe, and
// the latency of their chain in that of simple instructions.
type instructions struct {
	all, float, integer, double, special, depth float64
	branches                                    bool
}

var (
	floatOp   = instructions{all: 1, float: 1, depth: 1}
	doubleOp  = instructions{all: 1, double: 1, depth: 2}
	integerOp = instructions{all: 1, integer: 1, depth: 1}
	// Sums and products of integers can take the pipe of floats too.
	eitherOp   = instructions{all: 1, float: 1, integer: 0.25, depth: 1}
	conversion = instructions{all: 1, special: 1, depth: 4.5}
	specialOp  = instructions{all: 4, float: 3, special: 1, depth: 9}
)

func (i instructions) times(n float64) instructions {
	return instructions{i.all * n, i.float * n, i.integer * n, i.double * n, i.special * n, i.depth * n, i.branches}
}

// routines has the issue slots and the depth of the library's functions, for floats and for
// doubles, as chains of them measured on an H100.
var routines = map[string][2]struct{ slots, depth float64 }{
	"divide": {{16, 13}, {25, 29}}, "sqrt": {{11, 13}, {27, 21}}, "exp": {{9, 10}, {38, 35}}, "log": {{26, 20}, {95, 68}},
	"sin": {{27, 26}, {56, 54}}, "pow": {{79, 60}, {233, 183}}, "tanh": {{17, 15}, {72, 67}}, "erf": {{25, 16}, {117, 90}},
}

// families name the measured function that another is most like.
var families = map[string]string{
	"recip": "divide", "rsqrt": "sqrt", "hypot": "sqrt", "exp2": "exp", "exp10": "exp", "expm1": "log", "log2": "log", "log10": "log", "log1p": "log",
	"cos": "sin", "sincos": "sin", "tan": "sin", "sinpi": "sin", "cospi": "sin", "powr": "pow", "pown": "pow", "sinh": "tanh", "cosh": "tanh",
	"lgamma": "pow", "tgamma": "pow", "erfc": "erf",
}

func familyOf(op string) string {
	if _, measured := routines[op]; measured {
		return op
	}
	return cmp.Or(families[op], "log")
}

func routine(op string, t *ir.Type) instructions {
	if t == ir.Float64 {
		r := routines[familyOf(op)][1]
		return instructions{all: 0.8 * r.slots, double: r.slots / 2, depth: r.depth, branches: true}
	}
	r := routines[familyOf(op)][0]
	return instructions{all: r.slots, float: r.slots / 2, special: 1, depth: r.depth, branches: slices.Contains([]string{"divide", "sqrt", "sin", "pow"}, familyOf(op))}
}

// fused reports whether the one user of n does its work too, as in a multiply-add.
func fused(n *flow.Node, user *flow.Node) bool {
	if user == nil || user.Home != n.Home || user.T != n.T && user.Sub != ir.And && user.Sub != ir.Or {
		return false
	}
	sums := user.Sub == ir.Add || user.Sub == ir.Sub
	bitwise := func(n *flow.Node) bool {
		return n.Sub == ir.BitAnd || n.Sub == ir.BitOr || n.Sub == ir.BitXor || n.Sub == ir.Complement
	}
	return n.Sub == ir.Mul && sums || !n.T.IsFloat() && (sums && (n.Sub == ir.Shl || n.Sub == ir.Add) || bitwise(n) && bitwise(user))
}

// instructionsOf returns what a node that is no access becomes.
func instructionsOf(n *flow.Node, fastMath bool) instructions {
	switch n.Op {
	case flow.Binary, flow.Unary:
		if n.Args[0].T.IsFloat() {
			return floatInstructions(n, fastMath)
		}
		return integerInstructions(n)
	case flow.Select:
		for _, arg := range n.Args[1:] {
			if arg.Home != n.Home && arg.Home.Within(n.Home) {
				return instructions{} // the arm writes the register itself
			}
		}
		return integerOp.times(float64(max(n.T.Bits/32, 1)))
	case flow.Cast:
		switch from, to := n.Args[0].T, n.T; {
		case from.IsInteger() && to.IsInteger():
		case from.Bits == 64 || to.Bits == 64 || to.IsInteger():
			return conversion
		default:
			return integerOp
		}
	case flow.Call:
		return callInstructions(n, fastMath)
	}
	return instructions{}
}

func floatInstructions(n *flow.Node, fastMath bool) instructions {
	t := n.Args[0].T
	switch {
	case n.Sub == ir.Neg:
		return instructions{}
	case n.Sub == ir.Div && fastMath && t != ir.Float64:
		return specialOp
	case n.Sub == ir.Div && (n.Args[1].Op == flow.Const || n.Args[1].Home.Depth < n.Home.Depth):
		return routine("divide", t).times(0.7) // the reciprocal is refined once
	case n.Sub == ir.Div:
		return routine("divide", t)
	case t == ir.Float64:
		return doubleOp
	case n.Sub == ir.Min, n.Sub == ir.Max, n.Sub.IsComparison():
		return integerOp
	case t.Bits == 16: // two go in one instruction
		return instructions{all: 0.5, float: 0.5, depth: 1}
	}
	return floatOp
}

func integerInstructions(n *flow.Node) instructions {
	words := float64(max(n.Args[0].T.Bits/32, 1))
	switch n.Sub {
	case ir.And, ir.Or, ir.Not: // comparisons take a predicate along
		return instructions{}
	case ir.Add, ir.Sub, ir.Neg:
		return eitherOp.times(words)
	case ir.Mul:
		return instructions{all: 1, float: 2, depth: 1}.times(words * words)
	case ir.Div, ir.Rem, ir.FloorDiv, ir.FloorMod:
		divisor, isConstant := n.Args[1].Int()
		switch {
		case isConstant && divisor&(divisor-1) == 0 && n.T.Unsigned:
			return integerOp.times(words)
		case isConstant && divisor&(divisor-1) == 0:
			return instructions{all: 2, integer: 1.5, depth: 2}.times(words)
		case isConstant:
			return instructions{all: 4, float: 3, integer: 2, depth: 4}.times(words * words)
		case words > 1: // most take the short way for numbers that fit in a word
			return instructions{all: 50, integer: 25, special: 3, depth: 45}
		case n.Args[1].Home.Depth < n.Home.Depth:
			return instructions{all: 15, integer: 8.5, depth: 16}
		}
		return instructions{all: 25, integer: 14, special: 3, depth: 32}
	}
	return integerOp.times(words)
}

func callInstructions(n *flow.Node, fastMath bool) instructions {
	const unknown, short, shuffles = 20, 4, 5
	b, simple := n.Builtin, floatOp
	if n.T == ir.Float64 {
		simple = doubleOp
	} else if n.T.IsInteger() {
		simple = integerOp
	}
	switch {
	case b == nil:
		return simple.times(unknown)
	case b.Does("fabs"), b.Cost == builtin.Free:
		return instructions{}
	case b.Is(builtin.Warp, builtin.Group) && b.Cost >= builtin.Short && b.Cost != builtin.Tensor:
		return instructions{all: 2 * shuffles, depth: 7 * shuffles}
	case b.Is(builtin.Warp):
		return instructions{all: 1, depth: 6}
	case b.Does("floor", "ceil", "trunc", "rint", "popcount", "clz", "ffs", "reverse_bits"):
		return conversion
	case b.Cost == builtin.Simple:
		return simple
	case b.Cost == builtin.Short:
		return simple.times(short)
	case b.Cost == builtin.Special, n.T != ir.Float64 && (b.Does("rsqrt") || fastMath && !b.Does("erf")):
		return specialOp
	}
	return routine(b.Op, n.T)
}

// flopsOf counts a node's floating-point operations.
func flopsOf(n *flow.Node) float64 {
	switch {
	case !n.T.IsFloat():
	case n.Op == flow.Binary:
		return 1
	case n.Op == flow.Call && n.Builtin != nil:
		return float64(n.Builtin.Flops())
	}
	return 0
}
