package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// Tiles whose size is only known at run time are not affine, so a product loses them:
//
//	for (ii = 0; ii < n; ii += block)
//	  for (k...)                                  =>    for (k...)
//	    for (i = ii; i < min(ii + block, n); i++)         for (i = 0; i < n; i++)
//
// That keeps the statement's instances but not their order, so the model must show that no dependence
// runs backwards along the counters in [Region.Untiled].

// LeastUntiled is how deep a nest must be to have more to gain than its author's tiles gave it.
const LeastUntiled = 3

func (b *binder) untiled(block *ir.Block, constant bool) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok && LoopDepth(loop) > LeastUntiled && ir.Contains(loop.Body, func(sum *ir.Assign) bool { return sum.Op != ir.NoOp && sum.T.IsFloat() }) {
			if body := b.withoutTiles(loop, constant); body != nil {
				return body
			}
		}
		return s
	}}.OnBlock(block)
}

// tiles is a loop over tiles.
type tiles struct {
	ir.Counter
	end     ir.Expr
	marks   ir.Marks
	points  []*ir.Var
	clipped bool // all loops within a tile stop at the end
}

func (b *binder) withoutTiles(loop *ir.Loop, constant bool) ir.Stmt {
	c, counted := loop.Counter()
	ends := limitsOf(loop.Cond, c.Var)
	if !counted || !c.Declared || c.Stride != 0 && (!constant || c.Stride < 2) || c.Var.Type.Bits < 32 || len(ends) != 1 || mayJump(loop.Body) || loop.Vectorize ||
		!b.isInvariant(c.First) || !b.isInvariant(c.Step) || !b.isInvariant(ends[0]) {
		return nil
	}
	t := &tiles{Counter: c, end: ends[0], marks: loop.Marks, clipped: true}
	body, ok := t.block(loop.Body)
	if !ok || t.points == nil || ir.Uses(body, c.Var) {
		return nil
	}
	step, end := ir.Convert(ir.Unconverted(c.Step), ir.Int64), ir.Convert(t.end, ir.Int64)
	tests := []ir.Expr{ir.NewBinary(ir.Ge, step, ir.NewInt(1))}
	if c.Var.Type.Bits == 32 && (c.Var.Type.Unsigned || c.Step.Type() != c.Var.Type) { // it must not wrap
		tests = append(tests, ir.NewBinary(ir.Lt, ir.NewBinary(ir.Add, end, step), ir.NewInt(1<<31)))
	}
	if !t.clipped {
		length := ir.NewBinary(ir.Sub, ir.Convert(t.end, ir.Uint64), ir.Convert(SpelledOut(c.First), ir.Uint64))
		over := ir.NewBinary(ir.Rem, length, ir.Convert(ir.NewBinary(ir.Max, step, ir.NewInt(1)), ir.Uint64))
		tests = append(tests, b.Bind("whole_tiles", Binding{Value: ir.NewBinary(ir.Eq, over, ir.NewInt(0)), Flag: true}))
	}
	b.Untiled = append(b.Untiled, t.points)
	return b.required(loop.Pos, tests, body)
}

// block returns a block in which each loop within a tile spans all tiles. It fails if a statement is in none.
func (t *tiles) block(block *ir.Block) (_ *ir.Block, ok bool) {
	result, ok := &ir.Block{Pos: block.Pos}, true
	inner := func(block *ir.Block) *ir.Block {
		block, all := t.block(block)
		ok = ok && all
		return block
	}
	for _, s := range block.Stmts {
		loop, _ := s.(*ir.Loop)
		switch whole := t.spanning(loop); {
		case whole != nil:
			s = whole
		case loop != nil:
			_, plain := loop.Counter()
			s = ir.WithBlocks(s, inner)
			ok = ok && plain && !mayJump(loop.Body) && len(Changed(loop.Cond)) == 0
		case ir.Is[*ir.Block](s):
			s = ir.WithBlocks(s, inner)
		case callIn(s) == nil || !IsRequirement(callIn(s)):
			ok = false
		}
		result.Stmts = append(result.Stmts, s)
	}
	return result, ok
}

// spanning returns a loop over one tile as a loop over all, or nil if it is none.
func (t *tiles) spanning(loop *ir.Loop) *ir.Loop {
	if loop == nil {
		return nil
	}
	c, ok := plainCounter(loop)
	if !ok || c.Stride != 1 || !ir.IsRefTo(c.First, t.Var) || c.Var.Type != t.Var.Type || mayJump(loop.Body) {
		return nil
	}
	start, limits := ir.NewRef(t.Var), limitsOf(loop.Cond, c.Var)
	others := slices.DeleteFunc(slices.Clone(limits), func(e ir.Expr) bool {
		return ir.Equal(e, ir.NewBinary(ir.Add, start, t.Step)) || ir.Equal(e, ir.NewBinary(ir.Add, t.Step, start))
	})
	if len(others) == len(limits) || slices.ContainsFunc(others, func(e ir.Expr) bool { return !ir.Equal(e, t.end) }) {
		return nil
	}
	t.points, t.clipped = append(t.points, c.Var), t.clipped && len(others) > 0
	whole := *loop
	whole.Init, whole.Cond = []ir.Stmt{ir.Declare(c.Var, t.First)}, ir.NewBinary(ir.Lt, ir.NewRef(c.Var), t.end)
	if t.marks.Parallel {
		whole.Marks = t.marks
	}
	return &whole
}

// limitsOf returns the values that a condition keeps a counter below, or nil if it does anything else.
func limitsOf(cond ir.Expr, counter *ir.Var) []ir.Expr {
	var least func(e ir.Expr) []ir.Expr
	least = func(e ir.Expr) []ir.Expr {
		if pair, ok := e.(*ir.Binary); ok && pair.Op == ir.Min {
			return append(least(pair.X), least(pair.Y)...)
		} else if choice, ok := e.(*ir.Select); ok && choice.Extreme(ir.Equal) == ir.Min {
			return append(least(choice.Then), least(choice.Else)...)
		}
		return []ir.Expr{e}
	}
	switch test, _ := cond.(*ir.Binary); {
	case test != nil && test.Op == ir.Lt && ir.IsRefTo(test.X, counter):
		return least(test.Y)
	case test != nil && test.Op == ir.And:
		if x, y := limitsOf(test.X, counter), limitsOf(test.Y, counter); x != nil && y != nil {
			return append(x, y...)
		}
	}
	return nil
}
