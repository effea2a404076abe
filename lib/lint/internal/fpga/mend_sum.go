package fpga

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/ir"
)

// shiftRegister spreads a floating-point sum or product over as many partial ones as it takes cycles.
func shiftRegister(slow *Loop, critical *Recurrence) (*remedy, error) {
	loop, sum := slow.Stmt, critical.Variable
	op := reductionOp(loop, sum)
	switch {
	case op == ir.NoOp:
		return nil, fmt.Errorf("%s is not a plain floating-point sum or product, so it cannot be kept in parts", sum.Name)
	case len(ir.Jumps(loop.Body)) > 0:
		return nil, errors.New("a break or a continue would skip the shifting of partial results")
	case slow.Unroll > 1:
		return nil, fmt.Errorf("it is unrolled in part; add up the copies' terms first, and then add those to %s", sum.Name)
	}
	depth := ir.NewInt(int64(critical.Cycles))
	parts := &ir.Var{Pos: loop.Pos, Name: sum.Name + "_parts", Type: ir.ArrayOf(sum.Type, depth)}
	part := &ir.Var{Pos: loop.Pos, Name: sum.Name + "_part", Type: sum.Type}
	slot := func(index ir.Expr) ir.Expr { return ir.At(ir.NewRef(parts), index) }
	each := func(last ir.Expr, body func(k ir.Expr) ir.Stmt) ir.Stmt {
		k := &ir.Var{Pos: loop.Pos, Name: "k", Type: ir.Int32}
		unrolled := ir.Count(k, ir.NewInt(0), last, 1, body(ir.NewRef(k)))
		unrolled.Unroll = ir.FullUnroll
		return unrolled
	}
	identity, noun := ir.NewInt(0), "sums"
	if op == ir.Mul {
		identity, noun = ir.NewInt(1), "products"
	}
	body := slices.Concat([]ir.Stmt{ir.Declare(part, slot(ir.NewInt(0)))},
		ir.Substitute(map[*ir.Var]ir.Expr{sum: ir.NewRef(part)}).OnBlock(loop.Body).Stmts,
		[]ir.Stmt{
			each(ir.Plus(depth, -2), func(k ir.Expr) ir.Stmt { return ir.Set(slot(k), slot(ir.Plus(k, 1))) }),
			ir.Set(slot(ir.Plus(depth, -1)), ir.NewRef(part)),
		})
	fix := newRemedy(loop, fmt.Sprintf("%s is spread over %d partial %s in a shift register", sum.Name, critical.Cycles, noun),
		ir.Declare(parts, nil),
		each(ir.Plus(depth, -1), func(k ir.Expr) ir.Stmt { return ir.Set(slot(k), identity) }),
		withBody(loop, body...),
		each(ir.Plus(depth, -1), func(k ir.Expr) ir.Stmt { return &ir.Do{X: ir.NewAssign(op, ir.NewRef(sum), slot(k))} }))
	fix.Reorders = true
	return fix, nil
}

// reductionOp returns Add or Mul if all that loop does with the floating-point variable v is to add
// to it, or to multiply it, in statements of their own. Otherwise it returns NoOp.
func reductionOp(loop *ir.Loop, v *ir.Var) ir.Op {
	op, other := ir.NoOp, !v.Type.Lane().IsFloat() || v.Volatile
	ir.Inspect(loop, func(n ir.Node) bool {
		if u, ok := ir.UpdateOf(n); ok && ir.IsRefTo(u.Target, v) && u.Term != nil && !ir.Uses(u.Term, v) {
			if own := map[ir.Op]ir.Op{ir.Add: ir.Add, ir.Sub: ir.Add, ir.Mul: ir.Mul}[u.Op]; own != ir.NoOp && cmp.Or(op, own) == own {
				op = own
				return false
			}
		}
		other = other || ir.Is[*ir.Return](n) || ir.IsRefTo(n, v)
		return true
	})
	if other {
		return ir.NoOp
	}
	return op
}
