package eval

import (
	"loopbook/internal/ir"
	"loopbook/internal/scalar"
)

// A reg numbers a register. A register holds an integer extended to 64 bits as its type says, the
// bits of a float, or a pointer. Constants are registers that nothing writes.
type reg int32

// zero is the constant 0, and the operand of an instruction that needs none.
const zero reg = 0

type opcode uint8

// The operations. Those before opDivide compute dst from a, b and c, and cannot fail. Only the
// frequent operators have an opcode; the rest are an opApply.
const (
	opMove opcode = iota
	opWrap
	opAdd
	opSub
	opMul
	opShl
	opShr // arithmetic
	opAnd
	opOr
	opXor
	opEq
	opNe
	opLt // signed
	opLe
	opSelect // a ? b : c
	opIndex  // a + b*c
	opAdd32
	opSub32
	opMul32
	opDiv32
	opAdd64
	opSub64
	opMul64
	opDiv64
	opApply // fn(a, b, c)

	opDivide // signed; fails if b is 0
	opRemainder
	opLoad  // the scalar at a + b*c
	opStore // of the register dst
	opHost  // whatever run does

	opJump
	opJumpIf // a is not 0
	opJumpUnless
	opCall
	opReturn
	opBarrier
)

type instr struct {
	op           opcode
	dst, a, b, c reg
	target       int32 // of a jump
	wrap         scalar.Wrap
	fn           scalar.Operator
	access       *access
	run          func(*Warp)
	outputs      []reg // what run writes besides dst
	callee       *function
	node         ir.Node
}

// A function has registers of its own, which a recursive call saves and restores.
type function struct {
	source    *ir.Func
	index     int
	start     int
	registers []reg
}

// code is a compiled program.
type code struct {
	unit      *ir.Unit
	instrs    []instr
	initial   []uint64 // of each register
	temporary []bool   // of each register: it is dead between statements
	functions []*function
	start     *function // passes the arguments to the entry
	setup     *function // initialises the static variables
	queries   map[query]reg
	statics   []static // by the number in their pointers
	sites     []*Site
	// ordered says that results may depend on the order in which blocks run.
	ordered bool
}

// A query is a [ir.Launch] without its position.
type query struct {
	what ir.Query
	dim  int
}

// A static is an array that exists before the program starts.
type static struct {
	array *Array
	data  []byte // nil for zeros
}

// A Site is a place in the source that reads or writes memory.
type Site struct {
	// ID counts the program's sites from 0.
	ID int
	// Node is the place as [ir.Accesses] gives it, or the call of a builtin.
	Node  ir.Expr
	Write bool
	// Atomic sites read and write at once. Write is set too.
	Atomic   bool
	Volatile bool
	// Named says that the place is a variable, or part of one, under no subscript.
	Named bool
	// Hint is the builtin that the access is made through, such as __ldcg, or "".
	Hint string
	// Align is the alignment that the type promises, in bytes.
	Align int64

	asynchronous bool
}

// access is the fixed part of a load or store.
type access struct {
	site   *Site // nil for the evaluator's own traffic
	offset int64 // added to the address
	size   int64
	write  bool
	// alignment has the bits that must be clear in a kernel's offsets.
	alignment int64
}
