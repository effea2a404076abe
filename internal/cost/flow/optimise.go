package flow

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
)

// optimise finds the counters of loops, hoists what is invariant, drops what is not used, and merges
// neighbouring accesses. The roots are the effects and the results.
func (b *builder) optimise(roots []*Node, accesses []*Access) {
	for _, r := range b.Regions {
		if r.Kind == Loop {
			b.studyLoop(r)
		}
	}
	b.propagate()
	b.markLive(roots)
	accesses = slices.DeleteFunc(accesses, func(a *Access) bool { return !a.Node.Live })
	group(accesses)
	b.hoist(accesses)
	if b.target.Warp > 0 {
		b.merge(accesses)
	}
	for _, a := range accesses {
		if a.Into != nil {
			b.Merged = append(b.Merged, a)
		} else {
			b.Accesses, a.Node.Home.accesses = append(b.Accesses, a), append(a.Node.Home.accesses, a)
		}
	}
	for _, n := range b.Nodes {
		if n.Live {
			n.Home.Nodes = append(n.Home.Nodes, n)
		}
	}
	b.markDeciding(accesses)
}

// Invariant reports whether n has one value in all the iterations of a loop.
func (n *Node) Invariant(loop *Region) bool { return !n.Loop.Within(loop) }

func (b *builder) studyLoop(r *Region) {
	b.region = r.Parent
	for _, phi := range r.Phis {
		phi.Step = b.stepOf(phi)
		phi.additive = phi.Step == nil && !phi.T.IsFloat() && addsTo(phi.Args[1], phi, 0)
	}
	for _, test := range r.Tests {
		if test.Sub.IsComparison() && test.Sub != ir.Eq && !test.Invariant(r) && test.Args[0].Linear(r) && test.Args[1].Linear(r) {
			r.bounds = append(r.bounds, test)
		}
	}
	r.Counted = len(r.bounds) > 0 && len(r.bounds) == len(r.Tests)
}

func (b *builder) stepOf(phi *Node) *Node {
	next := phi.Args[1]
	for next.Op == Cast && next.T.IsInteger() && next.Args[0].T.IsInteger() {
		next = next.Args[0]
	}
	if phi.T.IsFloat() {
		if i := slices.Index(next.Args, phi); i >= 0 && next.Sub == ir.Add && next.Args[1-i].Invariant(phi.Loop) {
			return next.Args[1-i]
		}
		return nil
	}
	change := next.Sum().Sub(phi.Sum())
	step := b.integer(ir.IntType(max(phi.T.Bits, 32), false).Wrap(change.Constant))
	for _, term := range change.Terms {
		if !term.Atom.Invariant(phi.Loop) {
			return nil
		}
		step = b.binary(ir.Add, step, b.binary(ir.Mul, b.cast(term.Atom, ir.Int64), b.integer(term.Factor)))
	}
	return step
}

// addsTo reports whether n is phi plus something, on every path.
func addsTo(n, phi *Node, depth int) bool {
	const deepest = 12
	is := func(i int) bool { return depth < deepest && addsTo(n.Args[i], phi, depth+1) }
	switch {
	case n == phi:
		return true
	case n.Sub == ir.Add:
		return is(0) || is(1)
	case n.Sub == ir.Sub, n.Op == Cast, n.Op == Exit:
		return is(0)
	case n.Op == Select:
		return is(1) && is(2)
	case n.Op == Phi && len(n.Args) == 2 && n.Loop != phi.Loop:
		return is(0) && addsTo(n.Args[1], n, depth+1)
	}
	return false
}

// Linear reports whether n changes by the same amount in each iteration of a loop.
func (n *Node) Linear(loop *Region) bool {
	switch {
	case n.Invariant(loop):
		return true
	case n.Op == Phi:
		return n.Step != nil && n.Loop == loop
	case n.Op == Cast, n.Sub == ir.Neg:
		return n.Args[0].Linear(loop)
	case n.T.IsFloat():
		return n.Sub == ir.Add && n.Args[0].Op == Phi && n.Args[0].Linear(loop) && n.Args[1].Invariant(loop)
	case n.Sub == ir.Add, n.Sub == ir.Sub:
		for _, term := range n.Sum().Terms {
			if term.Atom == n || !term.Atom.Linear(loop) {
				return false
			}
		}
		return true
	case n.Sub == ir.Mul, n.Sub == ir.Shl:
		return n.Args[1].Invariant(loop) && n.Args[0].Linear(loop) || n.Sub == ir.Mul && n.Args[0].Invariant(loop) && n.Args[1].Linear(loop)
	}
	return false
}

// propagate finds what each value changes with, and which depend on data.
func (g *Graph) propagate() {
	for changed := true; changed; {
		changed = false
		for _, n := range g.Nodes {
			along, data := n.axes, n.Data || n.Op == Load || n.Op == Atomic
			for _, arg := range n.Args {
				along, data = along|arg.axes, data || arg.Data
			}
			switch {
			case n.Op == Axis && (n.Bits == blockAxis || g.target.Block[n.Bits] > 1):
				along |= 1 << n.Bits
			case n.Op == Phi:
				along |= 1 << n.Loop.axis()
			case n.Op == Exit:
				for _, test := range n.Args[0].Loop.Tests {
					along, data = along|test.axes, data || test.Data
				}
			case n.Op == Atomic, n.Op == Call && (n.Builtin == nil || n.Builtin.Does("rand")):
				along, data = 1<<(n.Loop.axis()+1)-1, true
			case n.Op == Alias:
				data = n.Args[0].Data
			}
			along &= 1<<(n.Loop.axis()+1) - 1
			changed = changed || along != n.axes || data != n.Data
			n.axes, n.Data = along, data
		}
	}
}

// markLive follows the roots to all that they need. Of an address only the terms are needed, since
// a compiler keeps a pointer for each sum of them and puts the constant in the instruction.
func (g *Graph) markLive(roots []*Node) {
	pending, needed := slices.Clone(roots), map[*Region]bool{g.Root: true}
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; n.Live {
			n.Users++
			continue
		}
		n.Live, n.Users = true, 1
		pending = append(pending, n.Operands()...)
		for r := n.Home; !needed[r] && (n.Op >= Call || n.Op == Phi); r = r.Parent {
			needed[r], pending = true, append(append(pending, r.Cond), r.Tests...)
		}
	}
}

// Operands returns the nodes that n waits for.
func (n *Node) Operands() []*Node {
	switch {
	case n.Op == Alias:
		return n.Args[1:]
	case n.Access == nil:
		return n.Args
	}
	operands := slices.Clone(n.Args[1:])
	for _, term := range n.Args[0].Sum().Terms {
		operands = append(operands, term.Atom)
	}
	return operands
}

func group(accesses []*Access) {
	groups := map[string]int{}
	for _, a := range accesses {
		var terms []string
		for _, term := range a.Node.Args[0].Sum().Terms {
			terms = append(terms, fmt.Sprint(term.Atom.ID, term.Factor))
		}
		slices.Sort(terms)
		key := fmt.Sprint(terms)
		if groups[key] == 0 {
			groups[key] = len(groups) + 1
		}
		a.Group = groups[key]
	}
}

// hoist moves each node out of the loops that it does not depend on. A load or a store moves if
// nothing else in the loop may touch its bytes.
func (g *Graph) hoist(accesses []*Access) {
	within, fenced := map[*Region][]*Access{}, map[*Region]bool{}
	for _, a := range accesses {
		for loop := a.Written.Loop; loop != nil; loop = loop.Outer() {
			within[loop] = append(within[loop], a)
		}
	}
	for _, n := range g.Nodes {
		for loop := n.Home.Loop; loop != nil && n.Live && (n.Op == Barrier || n.Op == Call && n.Builtin == nil); loop = loop.Outer() {
			fenced[loop] = true
		}
	}
	movable := func(a *Access, loop *Region) bool {
		return a.Node.Op != Atomic && !a.Volatile && !fenced[loop] && a.Node.Home == loop && !slices.ContainsFunc(within[loop], func(other *Access) bool {
			if other.Group == a.Group {
				return false // the same bytes, which a register then holds, or others
			}
			return (a.Writes() || other.Writes()) && MayAlias(a, other)
		})
	}
	for _, n := range g.Nodes {
		operands := n.Operands()
		switch {
		case n.Op == Store:
			operands = operands[1:]
		case n.Op == Phi || n.Op == Exit || n.Op > Load || n.Op == Call && n.Loop == n.Home.Loop:
			continue
		}
		for loop := n.Home.Loop; loop.Kind == Loop; loop = loop.Outer() {
			if slices.ContainsFunc(operands, func(x *Node) bool { return x.runsIn().Within(loop) }) || n.Access != nil && (!n.Live || !movable(n.Access, loop)) {
				break
			}
			n.Home = loop.Parent
		}
		if a := n.Access; a != nil && n.Op == Load && n.Home != a.Written {
			a.Carried = slices.ContainsFunc(within[a.Written.Loop], func(other *Access) bool { return other.Writes() && other.Group == a.Group && other.Offset == a.Offset })
		}
	}
}

// runsIn returns where a value changes: for a load that a register stands for, that is its loop.
func (n *Node) runsIn() *Region {
	if n.Access != nil && n.Access.Carried {
		return n.Access.Written
	}
	return n.Home
}

// markDeciding finds the values that sampling has to follow. They include those that pass through
// shared or private memory on the way to a branch or an address.
func (g *Graph) markDeciding(accesses []*Access) {
	var mark func(n *Node)
	mark = func(n *Node) {
		if n == nil || n.decides {
			return
		}
		n.decides = true
		for _, arg := range n.Args {
			mark(arg)
		}
		if mark(n.Step); n.Op != Load || n.Access.Array.decides {
			return
		}
		array := n.Access.Array
		array.decides = true
		for _, a := range accesses {
			if a.Array == array && a.Node.Op == Store && array.Space != ir.Global {
				mark(a.Node)
				a.Written.effects = append(a.Written.effects, a.Node)
			}
		}
	}
	for _, r := range g.Regions {
		for _, n := range slices.Concat(r.Tests, r.effects, []*Node{r.Cond}) {
			mark(n)
		}
	}
	for _, a := range accesses {
		mark(a.Node.Args[0])
	}
}
