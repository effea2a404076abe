package ssa

import (
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
)

// Op is the kind of a [Value].
type Op uint8

// The operations. Those up to Entry are in no block and take no register of their own.
const (
	Const   Op = iota // the bits in Const
	Undef             // also a constant whose bits are not worked out
	Address           // of Object, plus Const
	Entry             // memory as it is on entry

	Param  // one scalar of a parameter
	Launch // the ir.Query in Const/3, for dimension Const%3
	Phi    // one argument for each predecessor

	Arith   // Arith on operands of Type
	Convert // from Type to Bits; Float says that either side is floating point
	Select  // condition, then, else
	Extract // the Bits of its argument that start at bit Const
	Pack    // its arguments side by side
	Builtin // the pure function Name on operands of Type
	Result  // one of the results of its argument
	Sample  // reads an image
	// Exchange is the builtin Name, in which the lanes of a wave take part together.
	Exchange

	Load    // memory, address; at Const bytes past the address
	Store   // memory, address, value; likewise. It stands for the memory that it leaves.
	Effect  // the builtin Name, which reads or writes memory
	Call    // of Callee, which is not inlined
	Barrier // stands for local memory after it
	Branch  // ends a block, on its argument
	Return
)

// A Value is an instruction and its scalar result.
type Value struct {
	Op    Op
	Arith ir.Op
	// Bits is the size of the result: 1 for a truth value, 0 for none and for a state of memory.
	Bits uint8
	// Float says that it takes floating-point hardware.
	Float    bool
	Volatile bool
	// Companion marks a lane after the first of an operation on vectors.
	Companion bool
	Space     ir.Space // of a Load or Store
	// Align is the alignment that types promise for a Load or Store.
	Align uint8
	// Cost and Effect are those of the builtin whose operation is Name.
	Cost   builtin.Cost
	Effect builtin.Effect
	// ID numbers the values of a function, operands before their users, phis apart.
	ID int

	Const  int64
	Name   string
	Type   *ir.Type
	Args   []*Value
	Object *Object // what a pointer points into, if that is known
	Target *Object // what a Load, a Store or an Escape touches, likewise
	Callee *ir.Func

	Block  *Block
	Origin *Origin
	// Source is the expression of a Load or Store, and what chooses at a Branch, unless it is the library's.
	Source ir.Node
	// Var is the outermost variable that held the value, if any did.
	Var *ir.Var

	slot        int       // of Var
	self        [1]*Value // so that a scalar is a list of lanes without allocation
	replacement *Value    // of a phi that turned out to have one input
}

// InBlock reports whether v is an instruction rather than a constant.
func (v *Value) InBlock() bool { return v.Op > Entry }

// IsPure reports whether v depends on its arguments alone.
func (v *Value) IsPure() bool { return Arith <= v.Op && v.Op <= Builtin }

// Same reports whether v is other, which makes a value an atom of package affine.
func (v *Value) Same(other *Value) bool { return v == other }

// Query returns what a Launch asks for.
func (v *Value) Query() (query ir.Query, dim int) { return ir.Query(v.Const / 3), int(v.Const % 3) }

// IsLocalID reports whether v is a coordinate of the work-item within its group.
func (v *Value) IsLocalID() bool { return v.Op == Launch && ir.Query(v.Const/3) == ir.LocalID }

func (v *Value) lanes() []*Value { return v.self[:] }

func (v *Value) is(op ir.Op) bool { return v.Op == Arith && v.Arith == op && !v.Float }

func (v *Value) isConst(bits int64) bool { return v.Op == Const && v.Const == truncate(bits, v.Bits) }

// IsZero reports whether v is the constant zero.
func (v *Value) IsZero() bool { return v.isConst(0) }

// Signed returns a constant's bits with their sign extended.
func (v *Value) Signed() int64 { return v.Const << (64 - v.Bits) >> (64 - v.Bits) }

func truncate(n int64, bits uint8) int64 { return int64(uint64(n) << (64 - bits) >> (64 - bits)) }

// An Origin is the statement that an instruction came from.
type Origin struct {
	Pos ir.Pos
	// Caller is the statement into which this one was inlined, or nil.
	Caller *Origin
}

// A Block is a straight run of instructions.
type Block struct {
	// ID numbers the blocks so that only a loop's back edge goes from a higher one to a lower.
	ID    int
	Preds []*Block
	// Values has the phis first and any Branch last.
	Values []*Value
	// Dominator is the nearest block that every path to this one passes through.
	Dominator *Block
	Loop      *Loop
	// Branch is the one that alone leads here, if any does, when its condition is Taken.
	Branch *Value
	Taken  bool

	returns bool // it ends in a return from the middle of the function
	depth   int
	jump    *Block // a further dominator, for searches in logarithmic time
	// certain says that the block runs in every iteration of its loop.
	certain bool
}

// A Loop is one that is not fully unrolled.
type Loop struct {
	Parent            *Loop
	Preheader, Header *Block
	// Again is the Branch that decides on another iteration. It is nil if the loop has no condition.
	Again *Value

	depth, firstValue int
}

// Declares reports whether the private variable o is declared within the loop.
func (l *Loop) Declares(o *Object) bool { return o.IsPrivate() && o.Born > l.firstValue }

// A Repeat is what became of a loop statement.
type Repeat struct {
	Stmt  *ir.Loop
	Outer *Repeat
	// Loop is nil if the statement is fully unrolled. Copies counts those of its body.
	Loop   *Loop
	Copies int

	site *site
}

// IsCopyOf reports whether unrolling made both of one statement.
func (r *Repeat) IsCopyOf(other *Repeat) bool { return r.Stmt == other.Stmt && r.site == other.site }

func (l *Loop) level() int {
	if l == nil {
		return 0
	}
	return l.depth
}

// Contains reports whether b is in l, or in a loop within it. A nil loop is the whole function.
func (l *Loop) Contains(b *Block) bool {
	if b == nil {
		return false
	}
	inner := b.Loop
	for inner.level() > l.level() {
		inner = inner.Parent
	}
	return inner == l
}

// IsHeader reports whether each iteration of a loop starts at b.
func (b *Block) IsHeader() bool { return b.Loop != nil && b.Loop.Header == b }

// dominatedBy links b into the dominator tree, with the jump pointers of a skew-binary list.
func (b *Block) dominatedBy(parent *Block) {
	b.Dominator, b.depth, b.jump = parent, parent.depth+1, parent
	if parent.depth-parent.jump.depth == parent.jump.depth-parent.jump.jump.depth {
		b.jump = parent.jump.jump
	}
}

func (b *Block) ancestorAt(depth int) *Block {
	for b.depth > depth {
		if b.jump.depth >= depth {
			b = b.jump
		} else {
			b = b.Dominator
		}
	}
	return b
}

func (b *Block) dominates(other *Block) bool { return other.ancestorAt(b.depth) == b }

func commonDominator(a, b *Block) *Block {
	a, b = a.ancestorAt(b.depth), b.ancestorAt(a.depth)
	for a != b {
		if a.jump != b.jump {
			a, b = a.jump, b.jump
		} else {
			a, b = a.Dominator, b.Dominator
		}
	}
	return a
}

// A Func is a lowered kernel, or a function that is not inlined.
type Func struct {
	Source *ir.Func
	Blocks []*Block
	// Values are the live instructions, in the order of their IDs, which are below IDs.
	Values []*Value
	IDs    int
	// Repeats has the loop statements, each before those within it.
	Repeats []*Repeat
	// Caveats are the places where lowering had to depart from what a compiler does.
	Caveats []Caveat
}

// Users counts, by ID, how often each value is an operand.
func (f *Func) Users() []int32 {
	users := make([]int32, f.IDs)
	for _, v := range f.Values {
		for _, operand := range v.Operands() {
			if operand.InBlock() {
				users[operand.ID]++
			}
		}
	}
	return users
}

// A Caveat is something that makes the result less certain.
type Caveat struct {
	Pos     ir.Pos
	Message string
}
