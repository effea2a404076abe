package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// These passes run once names are written out and bound. Each gives one idiom the shape of a plain loop.

// withoutFirstBreaks moves `if (c) break;` from the start of a loop's body into its condition.
func withoutFirstBreaks(block *ir.Block) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		loop, ok := s.(*ir.Loop)
		for ok && loop.Cond != nil && !loop.BodyFirst && len(loop.Body.Stmts) > 1 {
			exit, _ := loop.Body.Stmts[0].(*ir.If)
			if exit == nil || exit.Else != nil || len(exit.Then.Stmts) != 1 || !ir.Is[*ir.Break](exit.Then.Stmts[0]) || readsData(exit.Cond) || !isRepeatable(exit.Cond) {
				break
			}
			loop.Cond, loop.Body.Stmts = ir.NewBinary(ir.And, loop.Cond, ir.NewUnary(ir.Not, exit.Cond)), loop.Body.Stmts[1:]
		}
		return s
	}}.OnBlock(block)
}

// required returns a block after some requirements, whose bindings the source may evaluate only further in.
func (b *binder) required(pos ir.Pos, tests []ir.Expr, stmts ...ir.Stmt) *ir.Block {
	result := &ir.Block{Pos: pos}
	for _, test := range tests {
		markHoisted(b.Region, test)
		b.Hopeful, result.Stmts = true, append(result.Stmts, require(pos, test))
	}
	result.Stmts = append(result.Stmts, stmts...)
	return result
}

// withoutPitches turns (float *)(bytes + y*pitch) into (float *)bytes + y*(pitch / 4), if nothing remains.
func (b *binder) withoutPitches(block *ir.Block) *ir.Block {
	var tests []ir.Expr
	rewritten := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		cast, ok := e.(*ir.Cast)
		if !ok || cast.T.Kind != ir.PointerKind || !cast.T.Elem.IsNumber() || cast.T.Elem.Size() == 1 {
			return e
		}
		bytes := uncast(cast.X)
		if address, ok := bytes.(*ir.Address); ok && ir.Is[*ir.Index](address.X) {
			bytes = ir.NewBinary(ir.Add, address.X.(*ir.Index).Base, address.X.(*ir.Index).Index)
		}
		sum, ok := bytes.(*ir.Binary)
		if !ok || sum.Op != ir.Add || sum.T.Elem.Size() != 1 {
			return e
		}
		row, pitch := b.movingFactor(sum.Y)
		start := b.conversion(&ir.Cast{Typed: cast.Typed, X: sum.X})
		if row == nil || !ir.Is[*ir.Ref](start) {
			return e
		}
		pitch, size := ir.Convert(pitch, ir.Int64), ir.NewInt(cast.T.Elem.Size())
		tests = append(tests, b.Bind("whole_pitch", Binding{Value: ir.NewBinary(ir.Eq, ir.NewBinary(ir.Rem, pitch, size), ir.NewInt(0)), Flag: true}))
		return ir.NewBinary(ir.Add, start, ir.NewBinary(ir.Mul, ir.Convert(row, ir.Int64), b.Bind("pitch", Binding{Value: ir.NewBinary(ir.Div, pitch, size)})))
	}}.OnBlock(block)
	if tests == nil {
		return block
	}
	return b.required(block.Pos, tests, rewritten)
}

// movingFactor splits a product that does not wrap into the factor that changes and the one that does not, or returns nils.
func (b *binder) movingFactor(e ir.Expr) (moving, fixed ir.Expr) {
	switch pair, _ := e.(*ir.Binary); {
	case pair == nil || pair.Op != ir.Mul || width(pair.T) < 64 || b.isInvariant(pair.X) == b.isInvariant(pair.Y):
		return nil, nil
	case b.isInvariant(pair.X):
		return ir.Unconverted(pair.Y), SpelledOut(pair.X)
	default:
		return ir.Unconverted(pair.X), SpelledOut(pair.Y)
	}
}

// unfused makes two loops of one that numbers the cells of a matrix:
//
//	for (x = 0; x < n*m; x++) S(x, x / m, x % m)    =>    for (x < n) for (x_2 < m) S(x*m + x_2, x, x_2)
func (b *binder) unfused(block *ir.Block) *ir.Block {
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok {
			return b.unfusedLoop(loop)
		}
		return s
	}}.OnBlock(block)
}

func (b *binder) unfusedLoop(loop *ir.Loop) ir.Stmt {
	c, ok := plainCounter(loop)
	ends := limitsOf(loop.Cond, c.Var)
	if !ok || c.Stride != 1 || !ir.IsInt(c.First, 0) || c.Var.Type.Unsigned || c.Var.Type.Bits < 32 || len(ends) != 1 || !b.isInvariant(ends[0]) ||
		loop.Vectorize || mayJump(loop.Body) {
		return loop
	}
	sizes := factorsOf(ends[0])
	division := ir.First(func(e *ir.Binary) bool {
		return (e.Op == ir.Div || e.Op == ir.Rem) && ir.IsRefTo(e.X, c.Var) && !ir.Is[*ir.Int](e.Y) && slices.ContainsFunc(sizes, func(size ir.Expr) bool { return ir.Equal(size, e.Y) })
	}, loop.Body)
	if division == nil || len(sizes) < 2 {
		return loop
	}
	columns := division.Y
	row, column := twin(c.Var, c.Var.Pos), twin(c.Var, c.Var.Pos)
	body := ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
		if ir.IsRefTo(original, c.Var) {
			return ir.NewBinary(ir.Add, ir.NewBinary(ir.Mul, ir.NewRef(row), columns), ir.NewRef(column))
		}
		pair, ok := original.(*ir.Binary)
		if !ok || pair.Op != ir.Div && pair.Op != ir.Rem || !ir.IsRefTo(pair.X, c.Var) {
			return e
		}
		switch both, others := common(factorsOf(pair.Y), []ir.Expr{columns}); {
		case both == nil || pair.Op == ir.Rem && others != nil:
			return e
		case pair.Op == ir.Rem:
			return ir.NewRef(column)
		case others == nil:
			return ir.NewRef(row)
		default:
			return ir.NewBinary(ir.Div, ir.NewRef(row), multiplied(others))
		}
	}}.OnBlock(loop.Body)
	_, rows := common(sizes, []ir.Expr{columns})
	b.changed[row], b.changed[column] = true, true
	outer := upTo(row, multiplied(rows), upTo(column, columns, body.Stmts...))
	outer.Marks = loop.Marks
	return b.required(loop.Pos, []ir.Expr{ir.NewBinary(ir.Ge, columns, ir.NewInt(1))}, b.unfusedLoop(outer))
}

func factorsOf(e ir.Expr) []ir.Expr {
	if pair, ok := e.(*ir.Binary); ok && pair.Op == ir.Mul {
		return append(factorsOf(pair.X), factorsOf(pair.Y)...)
	}
	return []ir.Expr{SpelledOut(e)}
}

func multiplied(factors []ir.Expr) ir.Expr {
	if len(factors) == 1 {
		return factors[0]
	}
	return ir.NewBinary(ir.Mul, multiplied(factors[:len(factors)-1]), factors[len(factors)-1])
}

// upTo returns the loop that takes a counter from 0 up to an end, which it does not reach.
func upTo(counter *ir.Var, end ir.Expr, body ...ir.Stmt) *ir.Loop {
	at := ir.Placed(ir.NewRef(counter), counter.Pos)
	return &ir.Loop{
		Pos: counter.Pos, Init: []ir.Stmt{ir.Declare(counter, ir.NewInt(0))}, Cond: ir.NewBinary(ir.Lt, at, end), Post: ir.NewAssign(ir.Add, at, ir.NewInt(1)),
		Body: ir.NewBlock(body...),
	}
}
