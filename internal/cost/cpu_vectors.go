package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"loopbook/internal/cost/flow"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/lists"
)

// The rules here are those of gcc -O3 without -ffast-math, which clang's are close to.

// HoldsLoop is why an outer loop is not vectorised.
const HoldsLoop = "it holds another loop"

// obstacle returns why a compiler cannot run a loop's iterations in the lanes of vectors, or "".
func (b *body) obstacle() string {
	switch {
	case b.Kind == flow.Root || !b.Innermost():
		return HoldsLoop
	case !b.Counted:
		return "its iterations cannot be counted before it starts"
	}
	for _, phi := range b.Phis {
		if why := b.phiObstacle(phi); why != "" {
			return why
		}
	}
	for _, n := range b.nodes {
		if why := b.nodeObstacle(n); why != "" {
			return why
		}
	}
	return b.memoryObstacle()
}

// promised reports whether a pragma says that the iterations are independent.
func (b *body) promised() bool {
	return b.Source.Vectorize || slices.ContainsFunc(b.Source.Pragmas, func(pragma string) bool { return strings.Contains(pragma, "ivdep") })
}

// reassociates reports whether sums of floats may be reordered.
func (b *body) reassociates() bool {
	return b.fastMath || b.Source.Vectorize && strings.Contains(b.Source.Clauses, "reduction")
}

func (b *body) phiObstacle(phi *flow.Node) string {
	if !phi.Live || phi.Step != nil && !phi.T.IsFloat() {
		return ""
	}
	op, ok := reductionOf(phi, phi.Args[1])
	switch {
	case !ok:
		return fmt.Sprintf("line %d needs a value from the iteration before", phi.Args[1].Pos.Line)
	case phi.T.IsFloat() && !b.reassociates() && (op != ir.Add || !slices.Contains(phi.Args[1].Args, phi)):
		return fmt.Sprintf("the floats on line %d may not be combined in another order", phi.Args[1].Pos.Line)
	}
	return ""
}

// reductionOf returns the operator with which next folds values into phi, if that is all that phi is used for.
func reductionOf(phi, next *flow.Node) (ir.Op, bool) {
	depends := func(n *flow.Node) bool { return pathBetween(phi, n, func(*flow.Node) float64 { return 0 }) >= 0 }
	op := ir.NoOp
	for n := next; n != phi; {
		var carrying []*flow.Node
		for _, arg := range n.Args {
			if arg == phi || depends(arg) {
				carrying = append(carrying, arg)
			}
		}
		step := n.Sub
		switch {
		case n.Op == flow.Select && len(carrying) == 2 && slices.Contains(n.Args[1:], phi) && !depends(n.Args[0]):
			carrying, step = slices.DeleteFunc(carrying, func(arg *flow.Node) bool { return arg == phi }), op
		case n.Op == flow.Cast && n.T.IsInteger() && n.Args[0].T.IsInteger():
			step = op
		case n.Sub == ir.Sub && len(carrying) == 1 && carrying[0] == n.Args[0]:
			step = ir.Add
		case !slices.Contains([]ir.Op{ir.Add, ir.Mul, ir.Min, ir.Max, ir.BitAnd, ir.BitOr, ir.BitXor}, n.Sub):
			return op, false
		}
		if len(carrying) != 1 || op != ir.NoOp && step != op || n.Users > 1+int(truth(n == next)) {
			return op, false
		}
		op, n = step, carrying[0]
	}
	return op, next.Users == 1
}

func (b *body) nodeObstacle(n *flow.Node) string {
	fn, line := n.Builtin, n.Pos.Line
	masks := b.Registers > 16 && b.VectorBytes > 16
	switch {
	case n.Op == flow.Call && !fn.Is(builtin.Pure, builtin.Thread), n.Op == flow.Atomic, n.Op == flow.Barrier:
		return fmt.Sprintf("line %d calls a function", line)
	case n.Op == flow.Call && fn.Does("sqrt") && fn.Name != ir.NonNegativeRoot && !b.fastMath:
		return fmt.Sprintf("sqrt on line %d may have to set errno, which -fno-math-errno would excuse", line)
	case n.Op == flow.Call && !fn.Does("fabs", "abs", "fma", "copysign", "sqrt") && fn.Cost != builtin.Free && (!b.fastMath || fn.Cost != builtin.Simple):
		return fmt.Sprintf("%s on line %d takes one number at a time", fn.Name, line)
	case (n.Sub == ir.Div || n.Sub == ir.Rem) && n.T.IsInteger() && (n.Args[1].Op != flow.Const || n.T.Bits == 64):
		return fmt.Sprintf("vectors have no division of integers, which line %d needs", line)
	case n.Home == b.Region:
	case n.Op == flow.Binary && n.T.IsFloat() && n.Sub != ir.Min && n.Sub != ir.Max && !masks && !b.fastMath:
		return fmt.Sprintf("the arithmetic on line %d is under a condition, and may trap", line)
	case n.Access != nil && (b.VectorBytes <= 16 || n.Access.Size < 4 && !masks || math.Abs(b.strides[n.Access].Bytes) != float64(n.Access.Size)):
		return fmt.Sprintf("the access on line %d is under a condition", line)
	}
	return ""
}

func (b *body) memoryObstacle() string {
	const mostTests = 10
	tests := map[[2]int]bool{}
	for _, store := range b.accesses {
		stride := b.strides[store]
		switch {
		case !store.Writes():
			continue
		case stride.Scattered || !store.Node.Args[0].Linear(b.Region):
			return fmt.Sprintf("the store to %s on line %d goes anywhere", store.Array.Name, store.Node.Pos.Line)
		case stride.Bytes == 0:
			return fmt.Sprintf("every iteration stores to one element of %s, which another array may overlap", store.Array.Name)
		case b.promised():
			continue
		}
		for _, other := range b.accesses {
			if other == store || !flow.MayAlias(store, other) {
				continue
			}
			distance, known := b.distance(store, other)
			if known && distance != 0 && math.Abs(distance) < b.lanes && distance > 0 == (other.Node.ID < store.Node.ID) {
				return fmt.Sprintf("line %d needs what an earlier iteration did to %s", other.Node.Pos.Line, store.Array.Name)
			}
			if !other.Node.Args[0].Linear(b.Region) {
				return fmt.Sprintf("%s may overlap %s, which restrict would rule out", store.Array.Name, other.Array.Name)
			}
			if o := b.strides[other]; other.Array == store.Array && o.Bytes != stride.Bytes && b.meet(stride, o) {
				return fmt.Sprintf("line %d uses a part of %s that the loop stores to", other.Node.Pos.Line, store.Array.Name)
			}
			if other.Group != store.Group {
				tests[[2]int{min(store.Group, other.Group), max(store.Group, other.Group)}] = true
			}
		}
	}
	if len(tests) > mostTests {
		return fmt.Sprintf("%d pairs of references may overlap, too many to test; restrict would rule that out", len(tests))
	}
	return ""
}

// meet reports whether the ranges of two accesses overlap, which is what a compiler tests before the loop.
func (b *body) meet(s, t flow.Stride) bool {
	sEnd, tEnd := s.Start+s.Bytes*(b.Trips()-1), t.Start+t.Bytes*(b.Trips()-1)
	return min(s.Start, sEnd) <= max(t.Start, tEnd) && min(t.Start, tEnd) <= max(s.Start, sEnd)
}

// distance returns how many iterations after a store another access comes to the same element.
func (b *body) distance(store, other *flow.Access) (float64, bool) {
	s, o := b.strides[store], b.strides[other]
	if store.Array != other.Array || s.Scattered || o.Scattered || s.Bytes != o.Bytes {
		return 0, false
	}
	if s.Bytes == 0 {
		return 1, store.Group == other.Group && store.Offset == other.Offset
	}
	distance := (s.Start - o.Start) / s.Bytes
	return distance, distance == math.Round(distance) && math.Abs(distance) < b.Trips()
}

// widths returns the narrowest and the widest type that a loop keeps in vectors, in bytes.
func (b *body) widths() (narrowest, widest float64) {
	narrowest = 8
	for _, n := range b.nodes {
		if size := float64(n.T.Size()); n.Access != nil && b.strides[n.Access].Bytes != 0 || n.T.IsFloat() || n.Op == flow.Phi && n.Step == nil {
			narrowest, widest = min(narrowest, size), max(widest, size)
		}
	}
	return min(narrowest, cmp.Or(widest, 4)), cmp.Or(widest, 4)
}

// vectorAccess returns what an access costs for one iteration of a vectorised loop.
func (b *body) vectorAccess(a *flow.Access) uops {
	size, stride := float64(a.Size), b.strides[a]
	share, one := size/b.VectorBytes, uops{issue: 0.5, load: 1}
	if a.Writes() {
		one = uops{issue: 1, store: 1}
	}
	members := 0.0
	for _, other := range b.accesses {
		members += truth(other.Group == a.Group && other.Writes() == a.Writes() && math.Abs(float64(other.Offset-a.Offset)) < math.Abs(stride.Bytes))
	}
	linear, elements := a.Node.Args[0].Linear(b.Region), math.Abs(stride.Bytes)/size
	switch {
	case linear && elements == 0:
		return uops{}
	case linear && elements == 1:
		if !stride.Aligned { // it straddles two lines
			one = one.plus(uops{load: one.load, store: one.store}.times(b.VectorBytes / b.line))
		}
		return one.plus(shuffleOp.times(truth(stride.Bytes < 0))).times(share)
	case linear && elements <= 8 && constantStride(a, b.Region) && (!a.Writes() || members == elements):
		return one.times(elements / members).plus(shuffleOp.times(math.Ceil(math.Log2(elements)))).times(share)
	}
	return one.plus(shuffleOp.times(1 + truth(!linear))).plus(scalarOp.times(0.5))
}

// bundle finds the operations of straight code that a compiler packs into vectors, starting from
// stores to neighbouring elements. It returns how many share each one's instruction.
func (c *CPU) bundle(g *flow.Graph) map[*flow.Node]float64 {
	stores := slices.DeleteFunc(slices.Clone(g.Accesses), func(a *flow.Access) bool { return a.Node.Op != flow.Store })
	slices.SortStableFunc(stores, func(a, b *flow.Access) int {
		return cmp.Or(a.Node.Home.ID-b.Node.Home.ID, a.Group-b.Group, cmp.Compare(a.Offset, b.Offset))
	})
	packed := map[*flow.Node]float64{}
	for len(stores) > 0 {
		first, run := stores[0], []*flow.Node{stores[0].Node}
		for _, next := range stores[1:min(len(stores), c.Lanes(int(first.Size)))] {
			if next.Node.Home != first.Node.Home || next.Group != first.Group || next.Offset != first.Offset+int64(len(run))*first.Size {
				break
			}
			run = append(run, next.Node)
		}
		run = run[:1<<int(math.Log2(float64(len(run))))]
		if stores = stores[len(run):]; len(run) > 1 && !interleaved(g, run) {
			pack(run, packed)
		}
	}
	return packed
}

// packedArithmetic returns the width of the widest bundle of operations in a body, or 1.
func (b *body) packedArithmetic() int {
	widest := 1.0
	for _, n := range b.nodes {
		if n.Access == nil {
			widest = max(widest, b.packed[n])
		}
	}
	return int(widest)
}

// interleaved reports whether an access that may overlap some stores comes between them.
func interleaved(g *flow.Graph, stores []*flow.Node) bool {
	first, last := stores[0], stores[len(stores)-1]
	return slices.ContainsFunc(g.Accesses, func(a *flow.Access) bool {
		return a.Node.ID > first.ID && a.Node.ID < last.ID && a.Node.Home == first.Home && flow.MayOverlap(a, first.Access) && a.Group != first.Access.Group
	})
}

func pack(nodes []*flow.Node, packed map[*flow.Node]float64) {
	first := nodes[0]
	for i, n := range nodes[1:] {
		alike := n != first && n.Op == first.Op && n.Sub == first.Sub && n.T == first.T && n.Home == first.Home && n.Builtin == first.Builtin
		if !alike || n.Op == flow.Call && !n.Builtin.Does("fma", "fabs") || packed[n] > 0 ||
			n.Op == flow.Load && (n.Access.Group != first.Access.Group || n.Access.Offset != first.Access.Offset+int64(i+1)*n.Access.Size) {
			return
		}
	}
	for _, n := range nodes {
		packed[n] = float64(len(nodes))
	}
	for position := range first.Args {
		if first.Access != nil && position == 0 {
			continue
		}
		operands := lists.Map(nodes, func(n *flow.Node) *flow.Node { return operandLike(n, first, position) })
		pack(operands, packed)
	}
}

// operandLike returns the operand of n that matches one of first's. Those of a sum or a product are in no fixed order.
func operandLike(n, first *flow.Node, position int) *flow.Node {
	if n.Sub != ir.Add && n.Sub != ir.Mul {
		return n.Args[position]
	}
	likeness := func(x, y *flow.Node) float64 {
		return 2*truth(x == y) + truth(x.Op == y.Op && x.Sub == y.Sub) + truth(x.Access != nil && y.Access != nil && x.Access.Group == y.Access.Group)
	}
	if likeness(n.Args[0], first.Args[1])+likeness(n.Args[1], first.Args[0]) > likeness(n.Args[0], first.Args[0])+likeness(n.Args[1], first.Args[1]) {
		return n.Args[1-position]
	}
	return n.Args[position]
}
