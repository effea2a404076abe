package codegen

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

func addClause(loop *ir.Loop, clause string) {
	loop.Clauses = strings.TrimSpace(loop.Clauses + " " + clause)
}

// startThreads marks a loop parallel, on a condition that may be nil.
func (r *region) startThreads(loop *ir.Loop, condition ir.Expr) {
	if loop.Parallel = true; condition == nil {
		return
	}
	if r.threaded[condition] == nil {
		r.threaded[condition] = r.clauseVar("threaded", ir.Int32)
		r.prologue = append(r.prologue, ir.Declare(r.threaded[condition], condition))
	}
	addClause(loop, "if("+r.threaded[condition].Name+")")
}

// needsSlots reports whether the iterations of the loop at depth need memory of their own from the heap.
func needsSlots(items []*item, depth int) bool {
	return slices.ContainsFunc(items, func(it *item) bool {
		return slices.ContainsFunc(it.buffers, func(b *buffer) bool { return b.memory != nil && b.depth > depth })
	})
}

// joinedLoops returns a loop and those directly inside it that are to share its threads.
func (g *generator) joinedLoops(loop *ir.Loop) []*ir.Loop {
	if len(loop.Body.Stmts) == 1 {
		if inner, _ := loop.Body.Stmts[0].(*ir.Loop); g.joined[inner] {
			return append([]*ir.Loop{loop}, g.joinedLoops(inner)...)
		}
	}
	return []*ir.Loop{loop}
}

// parallel spreads a loop over threads, with as many of the joined loops as OpenMP can collapse.
func (g *generator) parallel(loop *ir.Loop, about poly.Loop) {
	g.startThreads(loop, about.Threads)
	counters, collapsed := map[*ir.Var]bool{}, 0
	for _, l := range g.joinedLoops(loop) {
		test, _ := l.Cond.(*ir.Binary)
		if l.Vectorize || test == nil || !test.Op.IsComparison() || usesAny(l.Init[0], counters) || usesAny(l.Cond, counters) {
			break
		}
		counters[l.Init[0].(*ir.Decl).Var], collapsed = true, collapsed+1
	}
	if collapsed > 1 {
		addClause(loop, fmt.Sprintf("collapse(%d)", collapsed))
	}
}

// inSlots returns a parallel loop over one slot for each thread, which has its own memory. Every slot
// runs through the loop and those joined to it, and the slots take turns at their body.
func (g *generator) inSlots(loop *ir.Loop, about poly.Loop, slot *ir.Var) *ir.Loop {
	if g.threads == nil {
		g.threads = g.clauseVar("threads", ir.Int32)
	}
	loops, turn := g.joinedLoops(loop), &ir.Var{Name: "turn", Type: ir.Int64}
	next := ir.NewAssign(ir.Add, ir.NewRef(turn), number(1))
	next.Postfix = true
	innermost := loops[len(loops)-1]
	mine := ir.NewBinary(ir.Eq, ir.NewBinary(ir.Rem, next, ir.NewRef(g.threads)), ir.NewRef(slot))
	innermost.Body = ir.NewBlock(&ir.If{Cond: mine, Then: innermost.Body})
	slots := ir.Count(slot, number(0), ir.Plus(ir.NewRef(g.threads), -1), 1, ir.Declare(turn, number(0)), loop)
	g.startThreads(slots, about.Threads)
	return slots
}
