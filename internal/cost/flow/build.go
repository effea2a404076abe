package flow

import (
	"math"
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/internal/scalar"
)

// A builder makes nodes. It folds constants, and returns the node that exists for an equal expression.
type builder struct {
	*Graph
	region *Region
	pos    ir.Pos
	made   map[nodeKey]*Node
}

type nodeKey struct {
	op      Op
	sub     ir.Op
	t       *ir.Type
	args    [3]*Node
	bits    uint64
	builtin *builtin.Func
}

const maxNodes = 1 << 19

// add makes a node that is shared with no other.
func (b *builder) add(n Node) *Node {
	if len(b.Nodes) == maxNodes {
		diag.Raise(b.unit.Errorf(b.pos, "with its calls inlined and its loops unrolled, the program has over %d operations, too many to model", maxNodes))
	}
	n.ID, n.Home, n.Loop, n.Pos, n.operator = len(b.Nodes), b.region, b.Root, b.pos, operatorOf(&n)
	for _, arg := range n.Args {
		if arg.Loop.Depth > n.Loop.Depth {
			n.Loop = arg.Loop
		}
	}
	b.Nodes = append(b.Nodes, &n)
	return &n
}

// effect makes a node whose value may differ each time that it is run.
func (b *builder) effect(n Node) *Node {
	made := b.add(n)
	made.Loop = b.region.Loop
	return made
}

func (b *builder) pure(n Node) *Node {
	if !slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Op != Const }) && n.Op != Alias {
		if fn := operatorOf(&n); fn != nil {
			var x [3]uint64
			for i, arg := range n.Args {
				x[i] = arg.Bits
			}
			return b.constant(n.T, fn(x[0], x[1], x[2]))
		}
	}
	key := nodeKey{op: n.Op, sub: n.Sub, t: n.T, bits: n.Bits, builtin: n.Builtin}
	if copy(key.args[:], n.Args) < len(n.Args) {
		return b.add(n)
	}
	// What one arm computes is not there in another. Leaves cost nothing, so they move out.
	if found := b.made[key]; found != nil && (n.Op <= Alias || b.region.Within(found.Home)) {
		for !b.region.Within(found.Home) {
			found.Home = found.Home.Parent
		}
		return found
	}
	b.made[key] = b.add(n)
	return b.made[key]
}

func (b *builder) constant(t *ir.Type, bits uint64) *Node {
	return b.pure(Node{Op: Const, T: t, Bits: bits})
}

func (b *builder) integer(n int64) *Node { return b.constant(ir.Int64, uint64(n)) }

func (b *builder) flag(n int64) *Node { return b.constant(ir.Int32, uint64(n)) }

// scalarOf returns the type of the nodes that hold a t.
func scalarOf(t *ir.Type) *ir.Type {
	if !t.IsNumber() {
		return ir.Int64
	}
	if t.Kind == ir.IntKind {
		return ir.IntType(t.Bits, t.Unsigned)
	}
	return t
}

func (b *builder) cast(x *Node, t *ir.Type) *Node {
	switch t = scalarOf(t); {
	case x.T == t:
		return x
	case t.Kind == ir.BoolKind && x.Op != Const && !isTruth(x):
		x = b.truth(x)
	}
	return b.pure(Node{Op: Cast, T: t, Args: []*Node{x}, Array: x.Array})
}

func isTruth(x *Node) bool {
	return x.T.Kind == ir.BoolKind || x.Sub.IsComparison() || x.Sub == ir.And || x.Sub == ir.Or || x.Sub == ir.Not ||
		x.Op == Cast && x.T.IsInteger() && isTruth(x.Args[0])
}

// truth returns x != 0.
func (b *builder) truth(x *Node) *Node {
	switch {
	case x.Op == Cast && isTruth(x):
		return b.truth(x.Args[0])
	case isTruth(x):
		return x
	}
	return b.binary(ir.Ne, x, b.constant(x.T, 0))
}

func (b *builder) unary(op ir.Op, x *Node) *Node {
	t := x.T
	if op == ir.Not {
		switch x, t = b.truth(x), ir.Int32; {
		case x.Sub == ir.Not:
			return x.Args[0]
		case x.Sub.IsComparison() && !x.Args[0].T.IsFloat():
			return b.binary(x.Sub.Negated(), x.Args[0], x.Args[1])
		}
	}
	return b.pure(Node{Op: Unary, Sub: op, T: t, Args: []*Node{x}})
}

var commutes = map[ir.Op]bool{ir.Add: true, ir.Mul: true, ir.BitAnd: true, ir.BitOr: true, ir.BitXor: true, ir.And: true, ir.Or: true, ir.Eq: true, ir.Ne: true}

func (b *builder) binary(op ir.Op, x, y *Node) *Node {
	t := x.T
	if op.IsComparison() || op == ir.And || op == ir.Or {
		t = ir.Int32
	}
	if x.Op == Const && y.Op == Const {
		return b.pure(Node{Op: Binary, Sub: op, T: t, Args: []*Node{x, y}})
	}
	if commutes[op] && (x.Op == Const || y.Op != Const && y.ID < x.ID) {
		x, y = y, x
	}
	if simpler := b.simplify(op, x, y); simpler != nil {
		return simpler
	}
	n := Node{Op: Binary, Sub: op, T: t, Args: []*Node{x, y}}
	if (op == ir.Add || op == ir.Sub || op == ir.BitAnd) && (x.Array == nil) != (y.Array == nil) {
		if n.Array = x.Array; n.Array == nil {
			n.Array = y.Array
		}
	}
	return b.pure(n)
}

func (b *builder) simplify(op ir.Op, x, y *Node) *Node {
	k, isConstant := y.Int()
	switch {
	case x.T.IsFloat():
		if y.Op == Const && op == ir.Div {
			if fraction, _ := math.Frexp(scalar.Value(y.T, y.Bits)); fraction == 0.5 {
				return b.binary(ir.Mul, x, b.constant(y.T, scalar.Bits(y.T, 1/scalar.Value(y.T, y.Bits))))
			}
		}
	case op == ir.Sub && y.Sub == ir.Mul: // x - x/d*d
		for i, quotient := range y.Args {
			if quotient.Sub == ir.Div && quotient.Args[0] == x && quotient.Args[1] == y.Args[1-i] {
				return b.binary(ir.Rem, x, y.Args[1-i])
			}
		}
	case !isConstant:
	case k == 0 && (op == ir.Add || op == ir.Sub || op == ir.BitOr || op == ir.BitXor || op == ir.Or || op.IsShift()),
		k == 1 && (op == ir.Mul || op == ir.Div || op == ir.FloorDiv || op == ir.And):
		return x
	case k == 0 && (op == ir.Mul || op == ir.BitAnd || op == ir.And), k == 1 && op == ir.Or:
		return y
	case k == 1 && (op == ir.Rem || op == ir.FloorMod):
		return b.constant(x.T, 0)
	case op == ir.Sub:
		return b.binary(ir.Add, x, b.unary(ir.Neg, y))
	case op == ir.Add && x.Sub == ir.Add && x.Args[1].Op == Const:
		return b.binary(ir.Add, x.Args[0], b.binary(ir.Add, x.Args[1], y))
	case k == 0 && op == ir.Eq && isTruth(x):
		return b.unary(ir.Not, x)
	case op.IsComparison() && x.Op == Select && (x.Args[1].Op == Const || x.Args[2].Op == Const):
		return b.choose(x.Args[0], b.binary(op, x.Args[1], y), b.binary(op, x.Args[2], y))
	case op.IsComparison() && isTruth(x):
		return b.choose(b.truth(x), b.binary(op, b.constant(x.T, 1), y), b.binary(op, b.constant(x.T, 0), y))
	}
	return nil
}

// choose returns cond ? x : y, where cond is 0 or 1.
func (b *builder) choose(cond, x, y *Node) *Node {
	is := func(n *Node, want int64) bool { k, ok := n.Int(); return ok && k == want && n.T == ir.Int32 }
	switch {
	case x == y, cond.Op == Const && cond.Bits != 0:
		return x
	case cond.Op == Const:
		return y
	case is(x, 1) && is(y, 0):
		return b.cast(cond, ir.Int32)
	case is(x, 0) && is(y, 1):
		return b.unary(ir.Not, cond)
	case is(y, 0) && isTruth(x):
		return b.binary(ir.And, cond, x)
	case is(x, 0) && isTruth(y):
		return b.binary(ir.And, b.unary(ir.Not, cond), y)
	case cond.Sub.IsOrdering():
		less := cond.Sub == ir.Lt || cond.Sub == ir.Le
		if straight := cond.Args[0] == x && cond.Args[1] == y; straight || cond.Args[0] == y && cond.Args[1] == x {
			if less == straight {
				return b.binary(ir.Min, x, y)
			}
			return b.binary(ir.Max, x, y)
		}
	}
	n := Node{Op: Select, T: x.T, Args: []*Node{cond, x, y}, Array: x.Array}
	if n.Array == nil {
		n.Array = y.Array
	}
	return b.pure(n)
}

// Sum returns an integer as a compiler sees it when it forms an address: constants times other nodes.
func (n *Node) Sum() affine.Sum[*Node] {
	if n.sum == nil {
		n.sum = new(n.expand())
	}
	return *n.sum
}

func (n *Node) expand() affine.Sum[*Node] {
	const maxTerms = 16
	itself := affine.Sum[*Node]{Terms: []affine.Term[*Node]{{Factor: 1, Atom: n}}}
	sum := itself
	switch k, isConstant := n.Int(); {
	case isConstant:
		return affine.Sum[*Node]{Constant: k}
	case n.T.IsFloat():
	case n.Op == Cast && n.T.Bits >= 32 && n.Args[0].T.IsInteger():
		sum = n.Args[0].Sum()
	case n.Sub == ir.Add:
		sum = n.Args[0].Sum().Add(n.Args[1].Sum())
	case n.Sub == ir.Sub:
		sum = n.Args[0].Sum().Sub(n.Args[1].Sum())
	case n.Sub == ir.Mul && n.Args[1].Op == Const:
		sum = n.Args[0].Sum().Times(signed(n.Args[1]))
	case n.Sub == ir.Shl && n.Args[1].Op == Const:
		sum = n.Args[0].Sum().Times(1 << (n.Args[1].Bits & 63))
	}
	if len(sum.Terms) > maxTerms {
		return itself
	}
	if n.T == ir.Uint32 {
		sum.Constant = int64(int32(sum.Constant)) // i - 1u
	}
	return sum
}

func signed(constant *Node) int64 {
	return ir.IntType(constant.T.Bits, false).Wrap(int64(constant.Bits))
}
