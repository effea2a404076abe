package ssa

import "loopbook/internal/ir"

// Home is where an [Object] is kept.
type Home uint8

// The homes. Every private variable starts in Scalars; the caller of [Compiler.Lower] moves those
// that are still accessed through memory afterwards, and lowers again.
const (
	Scalars Home = iota // a value for each field and element
	Vector              // a run of registers that can be indexed
	Table               // constant memory: it is never changed
	Scratch             // private memory
	Shared              // a private variable moved to local memory
	Outside             // never private: a buffer, a global or a __local variable
)

// An Object is a variable in one inlined copy of its function, or the buffer behind a parameter.
type Object struct {
	Var  *ir.Var // nil for a temporary
	Type *ir.Type
	Pos  ir.Pos
	// Space is where the source puts it.
	Space ir.Space
	Home  Home
	// Changed says that it holds something other than an initialiser from constant memory.
	Changed bool
	// Copied says that its initialiser is a block copy out of constant memory.
	Copied bool
	// Born and Dies are the range of value IDs over which it exists.
	Born, Dies int

	bulky, inLibrary bool
	readOnly         bool // nothing writes to it while the kernel runs
	layout           layout
	slot             int // its place in state.variables
	// initial holds the scalars of a constant global, as values of the lowering initialFor.
	initial     []*Value
	initialFor  *lowering
	declaration *ir.Decl // of a static variable within a function
}

// IsPrivate reports whether each work-item has its own copy.
func (o *Object) IsPrivate() bool { return o != nil && o.Home != Outside }

// inCells reports whether the lowering knows the value of each scalar in the object.
func (o *Object) inCells() bool { return o != nil && o.Home <= Table }

// IsReadOnly reports whether nothing writes to the object while the kernel runs.
func (o *Object) IsReadOnly() bool { return o != nil && o.readOnly }

// IsBulky reports whether the object is too large for its scalars to be followed.
func (o *Object) IsBulky() bool { return o.bulky }
