package rules

import (
	"fmt"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
	"loopbook/lib/lint/internal/threads"
)

var stridedAccess = &Rule{
	ID: "strided-access", Severity: Note,
	Summary:  "Neighbouring threads touch global memory far apart, so most of what is moved is not used.",
	Help:     "Memory moves in whole sectors. Let neighbouring threads take neighbouring elements, keep the fields of a struct in arrays of their own, or go through a tile in local (shared) memory.",
	Requires: Threads,
	Run: func(p *Pass) {
		for _, spread := range p.Threads.Strided() {
			how := "in scattered runs, which moves"
			if spread.Sampled {
				how = "with a stride that is set at run time, which can move"
			} else if spread.Stride > spread.Bytes {
				how = fmt.Sprintf("%d bytes apart, which moves", spread.Stride)
			}
			p.Reportf(spread.First.Source.Position(), "Let neighbouring {thread}s take neighbouring elements, or go through a tile in {local}.",
				"the {thread}s of a {wave} %s %s %d sectors of %d bytes where %d would do",
				accessOf(spread), how, spread.Transfers, p.Threads.Sector(), spread.Least)
		}
	},
}

// accessOf says what is done to which array.
func accessOf(spread threads.Spread) string {
	verb, array := "read ", "memory"
	if spread.First.Op == ssa.Store {
		verb = "write "
	}
	if target := spread.First.Target; target != nil && target.Var != nil {
		array = target.Var.Name
	} else if source, ok := spread.First.Source.(ir.Expr); ok && ir.Root(source) != nil {
		array = ir.Root(source).Name
	}
	return verb + array
}
