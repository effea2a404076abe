package lower

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/ir"
	"loopbook/lib/display"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// A node is a *loop, a *guard, a *production, a *store, or a *Buffer, which lasts to the end of its list.
type node any

type loop struct {
	*plan.Loop
	v       *sym.Var
	guarded bool // some iterations are skipped
	body    []node
	// A concurrent reduction has an OpenMP clause, and keeps its element in a variable.
	reduction     string
	before, after []ir.Stmt
}

type guard struct {
	condition sym.Expr // at most 0
	body      []node
}

type production struct {
	f    *algo.Func
	body []node
}

type store struct {
	def     *algo.Def
	stmts   []ir.Stmt
	work    int
	inlined map[*algo.Func]int64 // how many times each is evaluated
}

func guarded(conditions []sym.Expr, body []node) []node {
	for _, condition := range conditions {
		body = []node{&guard{condition, body}}
	}
	return body
}

// Tree returns the loop nest with its bounds and buffers.
func (l *Lowered) Tree() display.Tree { return display.Tree{Children: trees(l.nest)} }

func trees(nodes []node) []display.Tree {
	list := make([]display.Tree, len(nodes))
	for i, n := range nodes {
		switch n := n.(type) {
		case *loop:
			list[i] = display.Tree{Label: fmt.Sprintf("%s %s", n.Kind, n.v.IR.Name), Note: fmt.Sprintf("%s to %s", n.v.First, n.v.Last), Children: trees(n.body)}
		case *guard:
			list[i] = display.Tree{Label: fmt.Sprintf("if %s <= 0", n.condition), Children: trees(n.body)}
		case *production:
			list[i] = display.Tree{Label: "produce " + n.f.Name, Children: trees(n.body)}
		case *store:
			list[i] = display.Tree{Label: n.def.Text}
		case *Buffer:
			f := n.allocation.Func
			list[i] = display.Tree{Label: fmt.Sprintf("allocate %s: %s %s", f.Name, Shape(n.Extents), algo.TypeName(f.Type)), Note: n.Remarks()}
		}
	}
	return list
}

// Remarks says what became of the directives on the buffer's storage.
func (b *Buffer) Remarks() string {
	var remarks []string
	p := b.allocation
	if p.Cache > 0 {
		remarks = append(remarks, fmt.Sprintf("fits in L%d", p.Cache))
	}
	if b.Slides != nil {
		remarks = append(remarks, "slides along "+strings.Join(b.Slides, " and "))
	} else if !p.Store.Is(p.Compute) {
		remarks = append(remarks, "does not slide, so nothing is reused")
	}
	if b.Folded >= 0 {
		remarks = append(remarks, "folded in "+p.Func.Vars[b.Folded])
	}
	return strings.Join(remarks, ", ")
}

// A Tally is what running the nest does for one Func.
type Tally struct {
	Stores, Evaluations, Operations, Allocations int64
	Tasks                                        int64 // the most iterations of parallel loops around one of its stores
}

// Count returns exact tallies. It steps only through loops that change the bounds inside them.
func (l *Lowered) Count(ctx context.Context) (map[*algo.Func]*Tally, error) {
	c := &counter{ctx: ctx, values: make([]int64, l.variables+1), tallies: map[*algo.Func]*Tally{}, varies: map[*loop]bool{}}
	for _, f := range l.Plan.Funcs {
		c.tallies[f] = &Tally{}
	}
	c.count(l.nest, 1, 1)
	return c.tallies, ctx.Err()
}

type counter struct {
	ctx     context.Context
	values  []int64
	tallies map[*algo.Func]*Tally
	varies  map[*loop]bool
}

func (c *counter) count(nodes []node, times, tasks int64) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *loop:
			c.countLoop(n, times, tasks)
		case *guard:
			if n.condition.Eval(c.values) <= 0 {
				c.count(n.body, times, tasks)
			}
		case *production:
			c.count(n.body, times, tasks)
		case *store:
			tally := c.tallies[n.def.Func]
			tally.Stores, tally.Tasks = tally.Stores+times, max(tally.Tasks, tasks)
			tally.Operations += times * int64(n.work)
			tally.Evaluations += times
			for f, uses := range n.inlined {
				c.tallies[f].Evaluations += times * uses
			}
		case *Buffer:
			c.tallies[n.allocation.Func].Allocations += times
		}
	}
}

func (c *counter) countLoop(l *loop, times, tasks int64) {
	first, last := l.v.First.Eval(c.values), l.v.Last.Eval(c.values)
	if first > last {
		return
	}
	if l.Kind == plan.Parallel {
		tasks *= last - first + 1
	}
	varies, known := c.varies[l]
	if !known {
		varies = shapedBy(l.body, l.v)
		c.varies[l] = varies
	}
	if !varies {
		times, last = times*(last-first+1), first
	}
	for value := first; value <= last && c.ctx.Err() == nil; value++ {
		c.values[l.v.ID] = value
		c.count(l.body, times, tasks)
	}
}

// shapedBy reports whether v may change how often anything in nodes runs.
func shapedBy(nodes []node, v *sym.Var) bool {
	return slices.ContainsFunc(nodes, func(n node) bool {
		switch n := n.(type) {
		case *loop:
			return n.v.Last.Sub(n.v.First).Uses(v) || shapedBy(n.body, v) || n.v.First.Uses(v) && shapedBy(n.body, n.v)
		case *guard:
			return n.condition.Uses(v) || shapedBy(n.body, v)
		case *production:
			return shapedBy(n.body, v)
		}
		return false
	})
}
