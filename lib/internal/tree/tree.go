// Package tree is the libraries' one way between a program and its typed tree.
package tree

import (
	"loopbook/internal/ir"
	"loopbook/lib/loop"
)

// Of returns the tree of p.
func Of(p *loop.Program) *ir.Program { return (*ir.Program)(p) }

// Program returns the program that users see for a tree.
func Program(p *ir.Program) *loop.Program { return (*loop.Program)(p) }
