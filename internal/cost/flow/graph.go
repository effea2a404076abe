// Package flow says what a program does at run time, in time that does not depend on its size.
//
// [Lower] does what an optimising compiler does first: it inlines calls, unrolls short loops, keeps
// private variables in registers, shares equal expressions and hoists invariant ones. That leaves a
// [Graph] of values, each at home in a loop or in an arm of a branch.
//
// [Graph.Sample] then walks the graph some hundreds of times. A walk takes one warp, and one
// iteration of each loop, which stands for all of them. It evaluates only what decides branches,
// bounds and addresses. That gives how often everything runs, and how a warp's addresses coalesce.
//
// [Graph.Traffic] finds what misses in caches from the sets of addresses that windows of iterations
// touch, without following any access.
//
// Lint's package ssa also lowers the tree, for another job. It repeats the decisions of a vendor's
// compiler that cost registers, over a graph of blocks, and its result is only counted. A Graph has to
// be run: it keeps the arguments' values and exact types, and nests its loops and arms, so that one
// iteration can stand for a loop. The two share the arithmetic of package scalar and the builtins' table.
package flow

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
)

// Op is what a [Node] does.
type Op uint8

// The operations.
const (
	Const   Op = iota
	Given      // a number that is fixed for the run, but that a compiler does not know
	Base       // the address of an array
	Axis       // a thread's place in its block along x, y or z, or the number of the block
	Alias      // Args[0], which costs nothing and is opaque to a compiler; Args[1] is waited for
	Phi        // Args[0] in a loop's first iteration, and then what Args[1] was in the one before
	Exit       // what the phi Args[0] would be after its loop's last iteration
	Unary      // Sub
	Binary     // Sub
	Select     // Args[0] ? Args[1] : Args[2]
	Cast       // converts
	Part       // some bits of its arguments, or a further result of one; it costs nothing
	Call       // of Builtin, or of a function without a body
	Load       // from Args[0]
	Store      // of Args[1] to Args[0]
	Atomic     // likewise
	Barrier    // of a block, or with a Builtin a fence
	Launch     // of Kernel, on Args[0] blocks
)

// A Node is one scalar value, or an effect. A pointer is an Int64.
type Node struct {
	ID      int
	Op      Op
	Sub     ir.Op
	T       *ir.Type
	Args    []*Node
	Bits    uint64 // of a Const, Given or Base, as package scalar has it; the number of an Axis
	Builtin *builtin.Func
	Kernel  *ir.Func
	Access  *Access
	Pos     ir.Pos
	// Array is what a pointer points into, if that is known.
	Array *Array

	// Home is where the node is run, and Loop the innermost loop, or the root, whose iterations
	// change its value.
	Home, Loop *Region
	// Step is what each iteration adds to a phi, if it is the same in all.
	Step *Node
	// Live says that the node is run, and Users how many live nodes use it. The arithmetic of
	// addresses is not live where a compiler folds it into the access.
	Live  bool
	Users int
	// Data says that the value depends on what memory holds.
	Data bool

	operator scalar.Operator // computes it from its arguments, if arithmetic does
	exit     *Node           // of a phi
	additive bool            // a phi that is only ever added to
	decides  bool            // a branch, a bound or an address
	axes     axes
	sum      *affine.Sum[*Node]
	seen     seen
}

// Same makes nodes the atoms of affine sums.
func (n *Node) Same(other *Node) bool { return n == other }

// Int returns the value of an integer constant.
func (n *Node) Int() (int64, bool) { return int64(n.Bits), n.Op == Const && !n.T.IsFloat() }

// Uniform reports whether the value is the same for all the threads of a block.
func (n *Node) Uniform() bool { return n.axes&threadAxes == 0 }

// axes has a bit for each thing that a value changes with: the three of a thread's place, the block,
// and then the loops by their depth.
type axes uint64

const (
	blockAxis       = 3
	threadAxes axes = 1<<blockAxis - 1
	maxDepth        = 48
)

func (r *Region) axis() int { return blockAxis + r.Depth }

// Kind is a kind of [Region].
type Kind uint8

// The kinds.
const (
	Root Kind = iota
	Loop
	Arm
)

// A Region is the whole program, a loop, or one arm of a branch.
type Region struct {
	ID       int
	Kind     Kind
	Parent   *Region
	Children []*Region
	// Loop is the region itself unless it is an arm, and else the loop or the root around it.
	Loop *Region
	// Depth counts the loops around its nodes.
	Depth int
	Pos   ir.Pos
	// Order is the ID that the next node had when the region began.
	Order int
	// Nodes are the live ones that are at home here, in order.
	Nodes []*Node

	// Cond says whether the arm, or the loop's first iteration, is run.
	Cond *Node
	// A loop goes on while all its Tests hold at the end of an iteration. It is Counted if they only
	// compare counters with bounds.
	Tests   []*Node
	Counted bool
	Phis    []*Node
	Source  *ir.Loop

	Count
	bounds   []*Node // the tests that are linear
	accesses []*Access
	effects  []*Node // the launches, and the stores whose values matter, as written
}

// Count is what sampling found of a region. On a GPU it counts warps, over the whole grid.
type Count struct {
	// Runs is how often its nodes run, and Lanes how often for a thread.
	Runs, Lanes float64
	// Entries is how often a loop starts and has an iteration, and Least and Most its extremes.
	Entries, Least, Most float64
}

// Trips returns the iterations of a loop that has any, on average.
func (r *Region) Trips() float64 {
	if r.Entries == 0 {
		return 1
	}
	return max(r.Runs/r.Entries, 1)
}

// Within reports whether r is outer or lies in it.
func (r *Region) Within(outer *Region) bool {
	for ; r != nil; r = r.Parent {
		if r == outer {
			return true
		}
	}
	return false
}

// Outer returns the loop or the root around a loop.
func (r *Region) Outer() *Region {
	if r.Parent == nil {
		return nil
	}
	return r.Parent.Loop
}

// Each calls visit on r and on the arms in it, but on nothing in an inner loop.
func (r *Region) Each(visit func(*Region)) {
	visit(r)
	for _, child := range r.Children {
		if child.Kind == Arm {
			child.Each(visit)
		}
	}
}

// Innermost reports whether no loop lies in r.
func (r *Region) Innermost() bool {
	return !slices.ContainsFunc(r.Children, func(child *Region) bool { return child.Kind == Loop || !child.Innermost() })
}

// An Array is an object in memory, or a private variable.
type Array struct {
	Name  string
	Var   *ir.Var
	Space ir.Space
	// Size is in bytes, or -1 if it is not known.
	Size int64
	// Distinct says that a compiler knows that nothing else overlaps it.
	Distinct bool

	base  *Node
	value *args.Value
	// data is what it holds. Without any it holds zeros if it is given, and else random numbers.
	data  []byte
	given bool
	// registers says that it is a private variable that is not in memory. depth is that of its declaration.
	registers bool
	depth     int
	decides   bool
	untyped   bool // its compiler does not tell arrays apart by their types
	pointees  map[int64]pointee
}

// Data returns what the array was given, which is nil for zeros, and whether it was given anything.
func (a *Array) Data() ([]byte, bool) { return a.data, a.given }

// arrayBits is how many bits of an address count bytes within an array.
const arrayBits = 44

// An Access is one load, store or atomic in memory.
type Access struct {
	Node  *Node
	Array *Array
	// Place is what the source has: an lvalue, or the call of a builtin.
	Place ir.Expr
	Size  int64
	// Bypass says that it passes L1 by.
	Bypass, Volatile bool
	// Group is the same for accesses whose addresses differ by a constant, and Offset is that constant.
	Group  int
	Offset int64
	// Into is the wider access that does this one's work, or nil.
	Into *Access
	// Written is the region that it was written in, before it was hoisted.
	Written *Region
	// Carried says that a hoisted load is stored to in its loop, so that a register carries it round.
	Carried bool

	Requests

	// The object that it is part of starts at the offset object, and has that alignment.
	object, align int64
	// fence counts what came before it and that it cannot be moved across.
	fence int
	// start is where a widened access starts, counted from its address.
	start int64
}

// Writes reports whether it changes memory.
func (a *Access) Writes() bool { return a.Node.Op != Load }

// Requests has what a warp's addresses came to, summed over the runs of an access.
type Requests struct {
	Count float64
	// Sectors and Lines are touched in global memory, where Least sectors would hold the bytes.
	Sectors, Lines, Least float64
	// Passes over the banks serve shared memory, of which Conflicts could be avoided.
	Passes, Conflicts float64
	// Addresses counts the distinct ones, and Turns the updates of a sector that atomics would take.
	Addresses, Turns float64
	Threads          float64
}

// A Graph is a lowered program.
type Graph struct {
	Root    *Region
	Regions []*Region // by ID, outer before inner
	Nodes   []*Node   // by ID, operands before their users but for a phi's second
	// Accesses are the live ones that are not merged into others, in order.
	Accesses []*Access
	// Merged are the others.
	Merged []*Access
	Arrays []*Array
	// Walks are the samples, and Launches the kernels that they started.
	Walks    []Walk
	Launches []Launched
	// Error is the standard error of the sampled work, as a share of it.
	Error float64
	// Unknown names the functions that are called and have no body.
	Unknown []string

	target Target
	unit   *ir.Unit
	trends map[*Node]trend
}

// A Target is what a program is lowered for. Its zero value is a CPU.
type Target struct {
	// Warp is the number of threads that run in step, or 0.
	Warp        int
	Grid, Block [3]int
	// Sector, Line and Banks are the sizes by which a warp's addresses are sorted.
	Sector, Line, Banks int
	// Unaligned says that a wide access to global memory needs no alignment.
	Unaligned bool
}

// Threads returns the number of threads in a block.
func (t Target) Threads() int { return max(t.Block[0], 1) * max(t.Block[1], 1) * max(t.Block[2], 1) }

// Warps returns the number of warps in a block.
func (t Target) Warps() int { return (t.Threads()-1)/max(t.Warp, 1) + 1 }

// Blocks returns the number of blocks.
func (t Target) Blocks() float64 {
	return float64(max(t.Grid[0], 1)) * float64(max(t.Grid[1], 1)) * float64(max(t.Grid[2], 1))
}
