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

// LaunchOf returns the launch that [loop.Program.Launched] gave a kernel.
func LaunchOf(p *loop.Program) (loop.Launch, bool) {
	l, ok := ir.OriginOf[ir.LaunchedKernel](Of(p))
	return loop.Launch{
		Grid: l.Grid[0], GridY: l.Grid[1], GridZ: l.Grid[2], Block: l.Block[0], BlockY: l.Block[1], BlockZ: l.Block[2], Shared: l.Shared,
	}, ok
}
