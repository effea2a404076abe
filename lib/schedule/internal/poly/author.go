package poly

import "loopbook/internal/ir"

// XMayReassociate reports whether the author lets the statement's sum be split.
func (s *Stmt) XMayReassociate() bool { return false }

// XMarks returns the author's pragmas.
func (c *Counter) XMarks() ir.Marks { return ir.Marks{} }

// XEnclosed reports whether the region runs on threads already.
func (s *Scop) XEnclosed() bool { return false }
