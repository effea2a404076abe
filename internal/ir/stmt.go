package ir

// Stmt is a statement.
type Stmt interface {
	Node
	isStmt()
}

// The statements.
type (
	// Block is a scope. With Scop it is a #pragma scop region, which runs from the pragma at Pos to
	// the one at End and opens no scope.
	Block struct {
		Pos
		Stmts []Stmt
		Scop  bool
		End   Pos
		// Apart, if not nil, makes the block a rewrite's run-time test that these arrays do not overlap.
		// Its accesses are not the program's.
		Apart []*Var
	}

	// Decl declares a variable. Init may be nil.
	Decl struct {
		Pos
		Var  *Var
		Init Expr
	}

	// Do evaluates X for its effects.
	Do struct {
		Pos
		X Expr
	}

	// If has a nil Else where there is none.
	If struct {
		Pos
		Cond       Expr
		Then, Else *Block
	}

	// Loop is for (Init; Cond; Post) Body, where any of the three may be missing, or with BodyFirst
	// a do-while. [Loop.Counter] recognises the counted ones and [Count] builds them.
	Loop struct {
		Pos
		Init       []Stmt // each a *Decl or a *Do
		Cond, Post Expr
		Body       *Block
		BodyFirst  bool
		Marks
	}

	// Switch falls through from each case to the next, as in C.
	Switch struct {
		Pos
		Tag   Expr
		Cases []Case
	}

	// Break leaves the innermost Loop or Switch.
	Break struct{ Pos }

	// Continue goes on to the innermost Loop's Post.
	Continue struct{ Pos }

	// Return has a nil Value in a void function.
	Return struct {
		Pos
		Value Expr
	}

	// Label marks the place before the next statement.
	Label struct {
		Pos
		Name string
	}

	// Goto jumps to a Label of the same function.
	Goto struct {
		Pos
		Label string
	}

	// Barrier is __syncthreads() or OpenCL's barrier(). Global says that it orders global memory as
	// well as local.
	Barrier struct {
		Pos
		Global bool
	}
)

// Case is one label of a [Switch] with the statements up to the next.
type Case struct {
	Value   int64
	Default bool
	Body    *Block
}

// Marks are the pragmas on a loop.
type Marks struct {
	Parallel  bool     // omp parallel for
	Vectorize bool     // omp simd
	Clauses   string   // the rest of the OpenMP pragma, such as "private(j)"
	Unroll    int      // 0 unstated, 1 never, FullUnroll, or a factor
	Pragmas   []string // any others, such as "ivdep" or "ii 2", without the word #pragma
	// Census marks a rewrite's parallel loop that only counts the threads. One thread does all of it in
	// its first iteration.
	Census bool
}

// FullUnroll is the [Marks.Unroll] of a bare #pragma unroll.
const FullUnroll = -1

func (*Block) isStmt()    {}
func (*Decl) isStmt()     {}
func (*Do) isStmt()       {}
func (*If) isStmt()       {}
func (*Loop) isStmt()     {}
func (*Switch) isStmt()   {}
func (*Break) isStmt()    {}
func (*Continue) isStmt() {}
func (*Return) isStmt()   {}
func (*Label) isStmt()    {}
func (*Goto) isStmt()     {}
func (*Barrier) isStmt()  {}
