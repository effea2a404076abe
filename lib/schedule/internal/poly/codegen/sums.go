package codegen

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// split says how a statement's accumulation is divided.
type split struct {
	depths []int // of the loops that divide it
	// exact says that it is a floating-point extreme whose bits must be the source's. They are, unless the
	// result is zero or the start is not a number, and in those cases the loop runs again as written.
	exact bool
}

// splitOf returns how the marks around a nest divide its accumulation.
func splitOf(s *poly.Schedule, index int) (divided split) {
	nest := s.Nests[index]
	a, ok := poly.AccumulationOf(nest.Stmt.Body)
	for depth, loop := range nest.Loops {
		if ok && loop.Concurrent() && nest.Block == nil {
			if _, carried := s.Carried(index, index, depth); carried {
				divided.exact = a.Target.Type().IsFloat() && s.SumIsExact(index, depth) && (divided.depths == nil || divided.exact)
				divided.depths = append(divided.depths, depth)
			}
		}
	}
	return divided
}

// sum is one target that a loop accumulates into, with the variable for its partial results.
type sum struct {
	poly.Accumulation
	split
	partial *ir.Var
}

// sumsIn returns what a loop at depth accumulates into. It fails if one of those moves with the loop.
func (g *generator) sumsIn(loop *ir.Loop, depth int) (sums []*sum, ok bool) {
	inside, ok := declaredIn(loop), true
	for n := range ir.All[ir.Node](loop.Body) {
		if s, _ := n.(ir.Stmt); s != nil && slices.Contains(g.splits[s].depths, depth) {
			a, recognised := poly.AccumulationOf(s)
			if ok = ok && recognised && !usesAny(a.Target, inside); ok && sumInto(sums, a.Target) == nil {
				sums = append(sums, &sum{Accumulation: a, split: g.splits[s]})
			}
		}
	}
	return sums, ok
}

func sumInto(sums []*sum, target ir.Expr) *sum {
	return lists.Find(sums, func(s *sum) bool { return ir.Equal(s.Target, target) })
}

// partialType has no sign where that would let a partial result overflow although the whole does not.
func (s *sum) partialType() *ir.Type {
	if t := s.Target.Type(); t.IsInteger() && !s.IsExtreme() {
		return ir.IntType(max(t.Bits, 32), true)
	}
	return s.Target.Type()
}

// combiner is the operation that merges two partial results.
func (s *sum) combiner() ir.Op {
	if s.Op == ir.Sub {
		return ir.Add
	}
	return s.Op
}

// start returns a partial result that changes nothing.
func (s *sum) start() ir.Expr {
	switch op := s.combiner(); {
	case op == ir.Add && s.Target.Type().IsFloat():
		return ir.FloatOf(s.Target.Type(), math.Copysign(0, -1))
	case op == ir.Add, op == ir.BitXor:
		return number(0)
	case op == ir.Mul:
		return number(1)
	}
	return s.Target
}

func folding(op ir.Op, into, term ir.Expr) ir.Stmt {
	if op == ir.Min || op == ir.Max {
		return ir.Set(into, ir.NewBinary(op, term, into))
	}
	if into.Type().IsInteger() && into.Type().Unsigned {
		term = ir.Convert(term, into.Type())
	}
	return &ir.Do{Pos: into.Position(), X: ir.NewAssign(op, into, term)}
}

// redirected returns a copy of a loop's body that accumulates into partial results.
func redirected(body *ir.Block, sums []*sum, partial func(*sum) ir.Expr) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if a, ok := poly.AccumulationOf(s); ok && sumInto(sums, a.Target) != nil {
			return folding(a.Op, partial(sumInto(sums, a.Target)), a.Term)
		}
		return s
	}}.OnBlock(body)
}

// merge returns the statements that fold the results into their targets, and the test that they
// have the source's bits, which is nil if that is sure or not wanted.
func (g *generator) merge(sums []*sum, result func(*sum) ir.Expr) (stmts []ir.Stmt, trusted ir.Expr) {
	for _, s := range sums {
		merged := folding(s.combiner(), s.Target, result(s))
		g.splits[merged], stmts = s.split, append(stmts, merged)
		if s.exact {
			signed := ir.NewBinary(ir.Or, ir.NewBinary(ir.Lt, result(s), number(0)), ir.NewBinary(ir.Gt, result(s), number(0)))
			trusted = joined(ir.And, trusted, signed, ir.NewBinary(ir.Eq, s.Target, s.Target))
		}
	}
	return stmts, trusted
}

// reducing gives a parallel or vector loop OpenMP's clauses for its sums. Plain is the loop without its marks.
func (g *generator) reducing(loop, plain *ir.Loop, sums []*sum) ir.Stmt {
	var stmts []ir.Stmt
	for _, s := range sums {
		s.partial = g.clauseVar(nameOf(s.Target)+"_part", s.partialType())
		stmts = append(stmts, ir.Declare(s.partial, s.start()))
		addClause(loop, "reduction("+s.combiner().String()+" : "+s.partial.Name+")")
	}
	result := func(s *sum) ir.Expr { return ir.NewRef(s.partial) }
	loop.Body = redirected(loop.Body, sums, result)
	merged, trusted := g.merge(sums, result)
	if trusted != nil {
		merged = list(either(trusted, merged, list(plain)))
	}
	return ir.NewBlock(slices.Concat(stmts, list(loop), merged)...)
}

// ShortestSplit returns the fewest iterations that repay setting up and merging so many partial results.
func ShortestSplit(partials int) int { return min(partials*partials/8, 512) }

// inLanes returns an innermost loop with its sums spread over the lanes of some vectors:
//
//	for (kb = first; kb + lanes <= end; kb += lanes) for (v = 0; v < lanes; v++) part[v] += x[kb + v];
//
// The lanes are folded in halves, and on the way take the last iterations that still fill a vector.
// What is left runs as written, and so does all of a loop that is too short.
func (g *generator) inLanes(loop *ir.Loop, sums []*sum, lanes int64) ir.Stmt {
	c, counted := loop.Counter()
	guarded := ir.Contains(loop.Body, func(n ir.Node) bool {
		_, branches := n.(*ir.If)
		_, loops := n.(*ir.Loop)
		return branches || loops
	})
	if !counted || c.Last == nil || c.Stride != 1 || guarded {
		return loop
	}
	const narrowest = 16 // lanes
	var stmts, long []ir.Stmt
	first, end := g.named(&stmts, c.Var.Name+"_first", c.First), g.named(&stmts, c.Var.Name+"_end", tidy(ir.Plus(c.Last, 1)))
	rest := &ir.Var{Name: c.Var.Name + "_rest", Type: c.Var.Type}
	stmts = append(stmts, ir.Declare(rest, first))
	for _, s := range sums {
		s.partial = &ir.Var{Name: nameOf(s.Target) + "_lanes", Type: ir.ArrayOf(s.partialType(), number(lanes))}
		long = append(long, ir.Declare(s.partial, nil))
	}
	across := func(count int64, body func(lane ir.Expr) []ir.Stmt) ir.Stmt {
		inner := g.upTo("lane", number(0), number(count), 1, body)
		inner.Pragmas = []string{ivdep}
		return inner
	}
	each := func(stmt func(s *sum, at func(ir.Expr) ir.Expr) ir.Stmt) (stmts []ir.Stmt) {
		for _, s := range sums {
			stmts = append(stmts, stmt(s, func(lane ir.Expr) ir.Expr { return ir.At(ir.NewRef(s.partial), lane) }))
		}
		return stmts
	}
	// filled returns where the last whole vector of some lanes ends, and pass a loop over such vectors.
	filled := func(lanes int64) ir.Expr { return minus(end, ir.NewBinary(ir.Rem, minus(end, first), number(lanes))) }
	pass := func(from ir.Expr, lanes int64) ir.Stmt {
		return g.upTo(c.Var.Name+"b", from, filled(lanes), lanes, func(start ir.Expr) []ir.Stmt {
			return list(across(lanes, func(lane ir.Expr) []ir.Stmt {
				body := redirected(loop.Body, sums, func(s *sum) ir.Expr { return ir.At(ir.NewRef(s.partial), lane) })
				return ir.Substitute(map[*ir.Var]ir.Expr{c.Var: plus(start, lane)}).OnBlock(body).Stmts
			}))
		})
	}
	long = append(long, across(lanes, func(lane ir.Expr) []ir.Stmt {
		return each(func(s *sum, at func(ir.Expr) ir.Expr) ir.Stmt { return ir.Set(at(lane), s.start()) })
	}), pass(first, lanes))
	for half := lanes / 2; half > 0; half /= 2 {
		long = append(long, across(half, func(lane ir.Expr) []ir.Stmt {
			return each(func(s *sum, at func(ir.Expr) ir.Expr) ir.Stmt {
				return folding(s.combiner(), at(lane), at(ir.Plus(lane, half)))
			})
		}))
		if half == narrowest {
			long = append(long, pass(filled(lanes), half))
		}
	}
	merged, trusted := g.merge(sums, func(s *sum) ir.Expr { return ir.At(ir.NewRef(s.partial), number(0)) })
	if merged = append(merged, ir.Set(ir.NewRef(rest), filled(min(lanes, narrowest)))); trusted != nil {
		merged = list(either(trusted, merged, nil))
	}
	tail := *loop
	tail.Init = list(ir.Declare(c.Var, ir.NewRef(rest)))
	isLong := ir.NewBinary(ir.Ge, minus(end, first), number(max(int(lanes), ShortestSplit(int(lanes)*len(sums)))))
	return ir.NewBlock(append(stmts, either(isLong, append(long, merged...), nil), &tail)...)
}
