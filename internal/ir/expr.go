package ir

import "cmp"

// Node is an [Expr] or a [Stmt].
type Node interface {
	// Position returns where the node starts in the source; it is zero for a generated node.
	Position() Pos
}

// Expr is a typed expression.
type Expr interface {
	Node
	Type() *Type
}

// Typed holds what every expression has.
type Typed struct {
	Pos
	T *Type
}

// Type returns the expression's type.
func (e *Typed) Type() *Type { return e.T }

// The expressions.
type (
	// Int is an integer constant, already wrapped to its type.
	Int struct {
		Typed
		Value int64
	}

	// Float is a floating-point constant. A Float32 is already rounded to that type.
	Float struct {
		Typed
		Value float64
	}

	// String is a string literal. Its type is a pointer to Int8.
	String struct {
		Typed
		Value string
	}

	// Ref names a variable.
	Ref struct {
		Typed
		Var *Var
	}

	// Index is one subscript of an array or a pointer. A[i][j] is two of them.
	Index struct {
		Typed
		Base, Index Expr
	}

	// Member selects a field of a struct or union by its position in Type.Fields.
	Member struct {
		Typed
		X     Expr
		Field int
	}

	// Swizzle selects lanes of a vector. One lane gives a scalar. On a three-lane vector, .hi and
	// .odd name the padding lane 3.
	Swizzle struct {
		Typed
		X     Expr
		Lanes []int
	}

	// Address is &X.
	Address struct {
		Typed
		X Expr
	}

	// Unary is Neg, Not or Complement.
	Unary struct {
		Typed
		Op Op
		X  Expr
	}

	// Binary has operands of one type, except that a shift's count, the operands of And, Or and
	// Comma, and the integer added to a pointer (always Y) keep their own. Comparing vectors gives
	// a signed integer vector of 0 and -1.
	Binary struct {
		Typed
		Op   Op
		X, Y Expr
	}

	// Select is Cond ? Then : Else. A vector Cond selects lane by lane, on the sign bit.
	Select struct {
		Typed
		Cond, Then, Else Expr
	}

	// Cast converts X. That includes an array's decay to a pointer, a scalar's broadcast to a
	// vector, and OpenCL's convert_T without a suffix. An implicit one is not printed.
	Cast struct {
		Typed
		X        Expr
		Implicit bool
	}

	// Assign stores to Target. Unless Op is NoOp it stores Target Op Value, computed in
	// [Assign.OperandType] and converted back. With Postfix its value is the old one, as in i++.
	Assign struct {
		Typed
		Op            Op
		Target, Value Expr
		Postfix       bool
	}

	// Call calls Func, or where that is nil the builtin or undefined function Name. The functions
	// of math.h go by their generic names: sqrtf(x) is sqrt with the type Float32.
	Call struct {
		Typed
		Name string
		Func *Func
		Args []Expr
		// Opaque marks a function that is only declared, whatever builtin has its name elsewhere.
		Opaque bool
	}

	// Compose builds an array, struct, union or vector from its parts in order. Parts that are nil
	// or left off are zero. A part of a vector may be a shorter vector.
	Compose struct {
		Typed
		Parts []Expr
	}

	// Launch reads a thread's place in a kernel launch: get_local_id(0), blockDim.y and the like.
	Launch struct {
		Typed
		Query Query
		Dim   int
	}
)

// Assembly names the builtin that stands for an asm statement. Its arguments are the statement's
// text and its inputs.
const Assembly = "inline_assembly"

// NonNegativeRoot names the builtin that a rewrite puts for a sqrt whose argument cannot be negative.
// It never sets errno, so gcc can vectorise it.
const NonNegativeRoot = "nonnegative_sqrt"

// OperandType returns the type in which a compound assignment computes.
func (e *Assign) OperandType() *Type {
	if e.Op.IsShift() || e.T.Kind == PointerKind {
		return Promoted(e.T)
	}
	return e.Value.Type()
}

// Query is what a [Launch] asks for.
type Query uint8

// The queries, with CUDA's names for them.
const (
	LocalID    Query = iota // threadIdx
	GroupID                 // blockIdx
	LocalSize               // blockDim
	GroupCount              // gridDim
	GlobalID                // blockIdx * blockDim + threadIdx
	GlobalSize              // gridDim * blockDim
)

// OpenCLQueries and CUDAQueries spell each [Query]. CUDA has no name for the last two.
var (
	OpenCLQueries = []string{"get_local_id", "get_group_id", "get_local_size", "get_num_groups", "get_global_id", "get_global_size"}
	CUDAQueries   = []string{"threadIdx", "blockIdx", "blockDim", "gridDim"}
)

// Op is an operator.
type Op uint8

// The operators. Div and Rem truncate, as in C. The four after Comma have no C spelling.
const (
	NoOp Op = iota
	Add
	Sub
	Mul
	Div
	Rem
	Shl
	Shr
	BitAnd
	BitOr
	BitXor
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	And
	Or
	Comma
	Min      // x < y ? x : y
	Max      // x > y ? x : y
	FloorDiv // rounds down; the divisor is positive
	FloorMod // never negative; the divisor is positive
	Neg
	Not
	Complement
)

var opSpellings = [...]string{
	Add: "+", Sub: "-", Mul: "*", Div: "/", Rem: "%", Shl: "<<", Shr: ">>", BitAnd: "&", BitOr: "|", BitXor: "^",
	Eq: "==", Ne: "!=", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", And: "&&", Or: "||", Comma: ",",
	Min: "min", Max: "max", FloorDiv: "floord", FloorMod: "floormod", Neg: "-", Not: "!", Complement: "~",
}

func (op Op) String() string { return opSpellings[op] }

// IsComparison reports whether op is one of == != < <= > >=.
func (op Op) IsComparison() bool { return Eq <= op && op <= Ge }

// IsOrdering reports whether op is one of < <= > >=.
func (op Op) IsOrdering() bool { return Lt <= op && op <= Ge }

// IsDivision reports whether op gives a quotient or a remainder.
func (op Op) IsDivision() bool { return op == Div || op == Rem || op == FloorDiv || op == FloorMod }

// IsShift reports whether op is << or >>.
func (op Op) IsShift() bool { return op == Shl || op == Shr }

// Mirrored returns the comparison that holds with the operands exchanged, and any other op as it is.
func (op Op) Mirrored() Op { return cmp.Or([Complement + 1]Op{Lt: Gt, Le: Ge, Gt: Lt, Ge: Le}[op], op) }

// Negated returns the comparison of integers that holds where op does not.
func (op Op) Negated() Op { return [...]Op{Eq: Ne, Ne: Eq, Lt: Ge, Le: Gt, Gt: Le, Ge: Lt}[op] }
