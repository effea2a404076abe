package poly

import (
	"slices"

	"loopbook/internal/ir"
)

// Code is what a back end makes of a schedule. Package guard puts the tests around it, in the order
// of these fields, and runs the source if one fails. A nil test always holds.
type Code struct {
	// Fits tests that no new bound or subscript overflows. A cell does not show it.
	Fits ir.Expr
	// Sizes tests that the model is right ([Scop.Assumed]) and that the new order pays.
	Sizes ir.Expr
	// Pays is as much of Sizes as can be tested before Fits.
	Pays ir.Expr
	// Setup declares what Ready sets. Ready is evaluated last, once the arrays are known to be apart,
	// and may allocate. Stmts must free what it got, and if it fails it must hold nothing.
	Setup []ir.Stmt
	Ready ir.Expr
	Stmts []ir.Stmt
}

// Rewrite is new code for some consecutive statements of a function:
//
//	{ Before; if (Test) Then else { Otherwise; Source } }
type Rewrite struct {
	Source []ir.Stmt
	Before []ir.Stmt
	Test   ir.Expr // nil if Then always runs
	Then   []ir.Stmt
	// Pays, if not nil, is a cheap test of the sizes that fails only where Test does.
	Pays ir.Expr
	// Next, if not nil, is another version, which is tried in place of the source when Test fails.
	Next *Rewrite
	// Otherwise runs just before Source, whenever that runs.
	Otherwise []ir.Stmt
	// Bare is the rewrite without its tests of overlap and overflow, or nil if it has none.
	Bare *Rewrite
	// OnlyThreads says that Then keeps the source's order, and gains nothing without OpenMP.
	OnlyThreads bool
}

// Stmts returns what stands in place of the source.
func (r Rewrite) Stmts() []ir.Stmt {
	stmts, otherwise := r.Then, slices.Concat(r.Otherwise, r.Source)
	if r.Next != nil {
		otherwise = r.Next.Stmts()
	}
	if r.Test != nil {
		stmts = []ir.Stmt{&ir.If{Cond: r.Test, Then: ir.NewBlock(r.Then...), Else: ir.NewBlock(otherwise...)}}
	}
	if len(r.Before) == 0 {
		return stmts
	}
	return []ir.Stmt{ir.NewBlock(slices.Concat(r.Before, stmts)...)}
}
