package splice

import (
	"slices"
	"strconv"

	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly/plain"
)

// withCursors gives each row a pointer that walks, where several sums run side by side along their rows.
// Otherwise clang makes one vector of the sums and gathers its lanes, at a third of the speed. The
// analyses do better with subscripts, so only a file gets the pointers.
func withCursors(stmts []ir.Stmt) []ir.Stmt {
	block := ir.NewBlock(stmts...)
	if !ir.Contains(block, func(loop *ir.Loop) bool { return rowsIn(loop) != nil }) {
		return stmts
	}
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok {
			if rows := rowsIn(loop); rows != nil {
				return walking(loop, rows)
			}
		}
		return s
	}}.OnBlock(block).Stmts
}

func walking(loop *ir.Loop, rows []ir.Expr) ir.Stmt {
	c, _ := loop.Counter()
	atFirst, block := ir.Substitute(map[*ir.Var]ir.Expr{c.Var: c.First}), ir.NewBlock()
	for i, row := range rows {
		start := ir.AddressOf(atFirst.OnExpr(row))
		cursor := ir.NewRef(&ir.Var{Name: "row_" + strconv.Itoa(i), Type: start.Type()})
		block.Stmts = append(block.Stmts, ir.Declare(ir.VarOf(cursor), &ir.Cast{Typed: ir.Typed{T: start.Type()}, X: start}))
		loop.Body = ir.Rewriter{From: func(original, e ir.Expr) ir.Expr {
			if ir.Equal(original, row) {
				return ir.Placed(ir.At(cursor, ir.NewInt(0)), e.Position())
			}
			return e
		}}.OnBlock(loop.Body)
		loop.Body.Stmts = append(loop.Body.Stmts, &ir.Do{X: ir.NewAssign(ir.Add, cursor, ir.NewInt(1))})
	}
	block.Stmts = append(block.Stmts, loop)
	return &ir.If{Cond: atFirst.OnExpr(loop.Cond), Then: block}
}

func branches(s ir.Stmt) bool { return !ir.Is[*ir.Do](s) && !ir.Is[*ir.Decl](s) }

// carried returns the floating-point scalars that a loop changes and does not declare.
func carried(loop *ir.Loop) (scalars []*ir.Var) {
	for v := range plain.Changed(loop.Body) {
		if v.Type.IsFloat() && !ir.Declares(loop, v) {
			scalars = append(scalars, v)
		}
	}
	return scalars
}

// rowsIn returns the floating-point elements that a loop always reads, each one further on in the next
// iteration, if there are several and the loop carries as many scalars.
func rowsIn(loop *ir.Loop) (rows []ir.Expr) {
	const least = 4
	c, counted := loop.Counter()
	if !counted || !c.Declared || c.Stride != 1 || loop.Parallel || loop.Vectorize || loop.Pragmas != nil ||
		slices.ContainsFunc(loop.Body.Stmts, branches) || len(carried(loop)) < least {
		return nil
	}
	changed := plain.Changed(loop)
	varies := func(e ir.Expr) bool { return ir.Contains(e, func(ref *ir.Ref) bool { return changed[ref.Var] }) }
	walks := func(element *ir.Index) bool {
		moving := slices.DeleteFunc(affine.SumOf(element.Index).Terms, func(t affine.Term[affine.Operand]) bool { return !varies(t.Atom.Expr) })
		return !varies(element.Base) && !ir.Has[*ir.Index](element.Index) && !element.Index.Type().Unsigned &&
			len(moving) == 1 && moving[0].Factor == 1 && ir.IsRefTo(moving[0].Atom.Expr, c.Var)
	}
	for _, s := range loop.Body.Stmts {
		ir.EachChild(s, func(value ir.Node) {
			for _, access := range ir.Accesses(value.(ir.Expr)) {
				element, _ := access.Place.(*ir.Index)
				if element != nil && element.T.IsFloat() && !access.Write && !access.Conditional && walks(element) &&
					!slices.ContainsFunc(rows, func(row ir.Expr) bool { return ir.Equal(row, element) }) {
					rows = append(rows, element)
				}
			}
		})
	}
	if len(rows) < least {
		return nil
	}
	return rows
}
