package poly

import "loopbook/internal/ir"

// Code is what a back end makes of a schedule. Package guard puts the tests around it, in the order
// of these fields, and runs the source if one fails. A nil test always holds.
type Code struct {
	// Fits tests that no new bound or subscript overflows. A cell does not show it.
	Fits ir.Expr
	// Sizes tests that the model is right ([Scop.Assumed]) and that the new order pays.
	Sizes ir.Expr
	// Setup declares what Ready sets. Ready is evaluated last, once the arrays are known to be apart,
	// and may allocate. Stmts must free what it got, and if it fails it must hold nothing.
	Setup []ir.Stmt
	Ready ir.Expr
	Stmts []ir.Stmt
}
