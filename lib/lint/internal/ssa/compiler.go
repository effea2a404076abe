package ssa

import (
	"context"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
)

// Policy holds the thresholds by which a compiler optimises. Sizes count instructions.
type Policy struct {
	// Unroll is the size to which a loop is fully unrolled. The next three replace it if the loop
	// indexes a private array, indexes local memory or has a pragma, and UnrollBranch is added for
	// each branch that unrolling would decide.
	Unroll, UnrollPrivate, UnrollLocal, UnrollPragma, UnrollBranch int
	// BoostedArray is the bytes of the largest private array that is worth unrolling for.
	BoostedArray int64
	// UnrollPartial is the size to which a loop that stays is unrolled, by at most RuntimeFactor
	// if its trip count is not known.
	UnrollPartial, RuntimeFactor int
	// UnrollAgain is the size of the largest body that the assembler unrolls by RuntimeFactor once more.
	// Where there is one, only loops with a constant step and one exit are unrolled at run time.
	UnrollAgain int
	// Reassociate says that the invariant terms of sums are gathered before their loop.
	Reassociate bool
	// Inline is the size of the largest function that is inlined, and InlineHinted of one marked inline.
	// InlinePrivate is added where it is passed a private variable's address, and InlineOnce where it is
	// static and has one call.
	Inline, InlineHinted, InlinePrivate, InlineOnce int
	// Speculate is the size of the largest choice that is computed both ways.
	Speculate int
	// PromoteVolatile says that volatile does not keep a private variable out of registers.
	PromoteVolatile bool
	// ExactDivision says that a division by a constant becomes a product only if that is exact, and
	// FastMath that the routines for floats become the hardware's approximations.
	ExactDivision, FastMath bool
	// GlobalBarriers says that no load from global memory is reused after a barrier.
	GlobalBarriers bool
	WaveSize       int
	// MaxScalars bounds those of one variable that are followed one by one. One word stands in for a
	// larger type.
	MaxScalars int64
	// Unrolling, if it is set, decides in place of the thresholds how many copies of a loop's body are
	// made, and whether that ends the loop. Its trips returns 0 unless the loop runs a constant
	// number of times, which is at most the limit. The code is then a circuit: no call stays, and no
	// loop is left rolled to save work.
	Unrolling func(s *ir.Loop, trips func(limit int) int) (copies int, fully bool)
	// Size returns how many instructions v becomes.
	Size func(v *Value) int
}

// The work that one function may take, counted in nodes of the tree and in scalars. Past the first
// limit nothing more is unrolled or inlined; past the second the function is refused.
const (
	ampleWork = 6 << 20
	maxWork   = 2 * ampleWork
	// scantWork takes the place of ampleWork for the functions that were left as calls to save work.
	scantWork = ampleWork / 32
)

// A Compiler lowers the functions of one unit.
type Compiler struct {
	unit      *ir.Unit
	policy    Policy
	layouts   map[*ir.Type]layout
	roots     map[*ir.Func]*site
	callSites map[*ir.Func]int
	oversized map[callShape]bool
	exhausted bool // some function has had more than its ample work
	assigned  map[*ir.Loop][]*ir.Var
}

// NewCompiler returns a compiler for unit.
func NewCompiler(unit *ir.Unit, policy Policy) *Compiler {
	return &Compiler{
		unit: unit, policy: policy,
		layouts: map[*ir.Type]layout{}, roots: map[*ir.Func]*site{},
		oversized: map[callShape]bool{}, assigned: map[*ir.Loop][]*ir.Var{},
	}
}

// A site is a function under one chain of inlined calls. It lasts from one lowering to the next, so
// that what was learnt of its variables and loops is kept.
type site struct {
	function *ir.Func
	caller   *site
	callees  map[*ir.Call]*site
	objects  map[any]*Object // by variable, or for a temporary by expression
	carried  map[ir.Node]cellSet
	resists  map[*ir.Loop]bool // the loops that could not simply be unrolled as asked
}

func newSite(function *ir.Func, caller *site) *site {
	return &site{
		function: function, caller: caller,
		callees: map[*ir.Call]*site{}, objects: map[any]*Object{}, carried: map[ir.Node]cellSet{}, resists: map[*ir.Loop]bool{},
	}
}

// lowering is the progress of one walk over a function.
type lowering struct {
	*Compiler
	ctx  context.Context
	root *site

	values    []*Value
	blocks    []*Block
	constants map[constantKey]*Value
	computed  map[valueKey]*Value
	entry     *Value
	caveats   []Caveat
	late      []lateInline
	repeats   []*Repeat
	work      int

	frame  *frame
	origin *Origin
	loop   *Loop
	repeat *Repeat
	// state is nil where the code cannot be reached.
	state *state
}

// Lower returns function as optimised instructions, with each private variable in its present Home.
func (c *Compiler) Lower(ctx context.Context, function *ir.Func) (lowered *Func, err error) {
	if c.roots[function] == nil {
		c.roots[function] = newSite(function, nil)
	}
	l := &lowering{
		Compiler: c, ctx: ctx, root: c.roots[function], origin: &Origin{Pos: function.Pos},
		constants: map[constantKey]*Value{}, computed: map[valueKey]*Value{},
	}
	defer diag.Recover(&err, "the estimate of "+function.Name)
	l.function(function)
	lowered = &Func{Source: function, Blocks: l.blocks, Values: prune(l.values), IDs: len(l.values), Repeats: l.repeats, Caveats: l.caveats}
	if c.policy.Unrolling == nil {
		sink(lowered)
	}
	if c.policy.Reassociate {
		l.reassociate(lowered)
	}
	fillBlocks(lowered)
	return lowered, nil
}

func (l *lowering) function(function *ir.Func) {
	start := &Block{certain: true}
	start.jump = start
	l.blocks = append(l.blocks, start)
	l.entry = l.constant(constantKey{op: Entry})
	l.state = newState(start, l.entry)
	l.frame = &frame{site: l.root}

	args := lists.Map(function.Params, func(param *ir.Var) []*Value { return l.parameter(param, function.Kernel) })
	if result := l.body(l.root, args); l.state != nil {
		l.emit(Value{Op: Return}, result...)
	}
}

// parameter returns the scalars of an argument that comes from outside.
func (l *lowering) parameter(param *ir.Var, ofKernel bool) []*Value {
	t := storedType(param)
	scalars := lists.Map(l.layoutOf(t), func(leaf leaf) *Value { return l.emit(Value{Op: Param, Bits: l.bitsOf(leaf.t), Var: param}) })
	if ofKernel && t.Kind == ir.PointerKind {
		buffer := &Object{Var: param, Type: t, Pos: param.Pos, Home: Outside, Space: t.Space}
		buffer.readOnly = t.Space == ir.Constant || param.Restrict && t.ReadOnly
		scalars[0].Object = buffer
	}
	return scalars
}

// storedType returns the type of what a variable holds, which for an array parameter is a pointer.
func storedType(v *ir.Var) *ir.Type {
	if v.Param && v.Type.Kind == ir.ArrayKind {
		return &ir.Type{Kind: ir.PointerKind, Elem: v.Type.Elem, Space: v.Space, ReadOnly: v.Const}
	}
	return v.Type
}

// bitsOf returns the size of a scalar in a register.
func (l *lowering) bitsOf(t *ir.Type) uint8 {
	switch t.Kind {
	case ir.BoolKind:
		return 1
	case ir.PointerKind:
		if t.Space == ir.Local || t.Space == ir.Private && l.unit.Language == ir.OpenCL {
			return 32
		}
		return 64
	case ir.OpaqueKind:
		return 64
	default:
		return uint8(t.Bits)
	}
}

// spend accounts for work, and ends the walk if it is cancelled or has had its share.
func (l *lowering) spend(work int) {
	const checkEvery = 1 << 14
	before := l.work
	if l.work += work; before/checkEvery == l.work/checkEvery {
		return
	}
	if err := l.ctx.Err(); err != nil {
		diag.Stop(err)
	}
	if l.work > maxWork {
		function := l.root.function
		diag.Stop(l.unit.Errorf(function.Pos, "%s is too large to estimate", function.Name).
			WithHint("Split it, or mark its largest helpers noinline."))
	}
}

// frugal reports whether the work so far forbids more unrolling and inlining.
func (l *lowering) frugal() bool {
	if l.work <= scantWork || l.work <= ampleWork && (l.root.function.Kernel || !l.exhausted) {
		return false
	}
	if l.policy.Unrolling != nil {
		diag.Stop(l.unit.Errorf(l.origin.Pos, "the kernel is too large to analyse once its loops are unrolled"))
	}
	l.exhausted = true
	l.caveat(l.root.function.Pos, "the code is so large that not all of it was unrolled and inlined")
	return true
}

func (l *lowering) caveat(pos ir.Pos, message string) {
	for _, known := range l.caveats {
		if known.Message == message {
			return
		}
	}
	l.caveats = append(l.caveats, Caveat{pos, message})
}

// A checkpoint is a moment to which the walk can go back.
type checkpoint struct {
	values, blocks int
	state          *state
	returns        int
	gotos, late    int
	repeats        int
}

func (l *lowering) checkpoint() checkpoint {
	return checkpoint{len(l.values), len(l.blocks), l.state.fork(), len(l.frame.returns), len(l.frame.gotos), len(l.late), len(l.repeats)}
}

func (l *lowering) rewind(to checkpoint) {
	l.values, l.blocks, l.state = l.values[:to.values], l.blocks[:to.blocks], to.state.fork()
	l.late, l.repeats = l.late[:to.late], l.repeats[:to.repeats]
	l.frame.returns, l.frame.gotos = l.frame.returns[:to.returns], l.frame.gotos[:min(to.gotos, len(l.frame.gotos))]
}
