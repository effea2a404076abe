package codegen

import (
	"loopbook/internal/affine"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

var operators = map[isl.Op]ir.Op{
	isl.And: ir.And, isl.AndThen: ir.And, isl.Or: ir.Or, isl.OrElse: ir.Or, isl.Max: ir.Max, isl.Min: ir.Min,
	isl.Add: ir.Add, isl.Sub: ir.Sub, isl.Mul: ir.Mul, isl.ExactDiv: ir.Div, isl.FloorDiv: ir.FloorDiv,
	isl.PositiveDiv: ir.Div, isl.PositiveRem: ir.Rem, isl.ZeroRem: ir.Rem,
	isl.Eq: ir.Eq, isl.Le: ir.Le, isl.Lt: ir.Lt, isl.Ge: ir.Ge, isl.Gt: ir.Gt,
}

func (g *generator) expr(e isl.Expr) ir.Expr {
	return FromISL(e, func(leaf isl.Expr) ir.Expr {
		if leaf.Op == isl.Param {
			return g.param(leaf.Name)
		}
		c := g.counters[int(leaf.Value)]
		if c.down {
			return negative(ir.NewRef(c.v))
		}
		return ir.NewRef(c.v)
	})
}

// FromISL translates e, with the values that leaf gives to its parameters and counters.
func FromISL(e isl.Expr, leaf func(isl.Expr) ir.Expr) ir.Expr {
	operands := lists.Map(e.Args, func(arg isl.Expr) ir.Expr { return FromISL(arg, leaf) })
	switch e.Op {
	case isl.Number:
		return ir.NewInt(e.Value)
	case isl.Param, isl.Counter:
		return leaf(e)
	case isl.Neg:
		return negative(operands[0])
	case isl.Cond, isl.Select:
		return ir.NewSelect(operands[0], operands[1], operands[2])
	}
	return tidy(fold(operators[e.Op], operands))
}

// fold joins operands with op as a balanced tree, because min and max are macros that repeat their arguments.
func fold(op ir.Op, operands []ir.Expr) ir.Expr {
	if len(operands) == 1 {
		return operands[0]
	}
	half := (len(operands) + 1) / 2
	return ir.NewBinary(op, fold(op, operands[:half]), fold(op, operands[half:]))
}

func (r *region) param(name string) ir.Expr { return ir.Convert(r.scop.Param(name).Value, r.index) }

// bound translates an expression of the parameters and of the coordinates of an instance.
func (r *region) bound(e isl.Expr, at instance) ir.Expr {
	return FromISL(e, func(leaf isl.Expr) ir.Expr {
		if value := at[leaf.Name]; value != nil {
			return value
		}
		return r.param(leaf.Name)
	})
}

// aff returns the value of a at an instance.
func (g *generator) aff(a poly.Aff, at instance) ir.Expr {
	return FromAff(a, func(name string) ir.Expr {
		if value := at[name]; value != nil {
			return value
		}
		return g.param(name)
	})
}

// FromAff translates a, with the given value for each name.
func FromAff(a poly.Aff, value func(name string) ir.Expr) ir.Expr {
	total := ir.NewInt(a.Constant)
	for factor, term := range a.Atoms() {
		var atom ir.Expr
		if term.Of != nil {
			atom = ir.NewBinary(ir.FloorDiv, FromAff(*term.Of, value), ir.NewInt(term.Divisor))
		} else {
			atom = value(term.Name)
		}
		total = ir.NewBinary(ir.Add, total, ir.NewBinary(ir.Mul, ir.NewInt(factor), atom))
	}
	return tidy(total)
}

func negative(e ir.Expr) ir.Expr {
	if extreme, ok := e.(*ir.Binary); ok && (extreme.Op == ir.Min || extreme.Op == ir.Max) {
		return ir.NewBinary(ir.Min+ir.Max-extreme.Op, negative(extreme.X), negative(extreme.Y))
	}
	return tidy(ir.NewUnary(ir.Neg, e))
}

// Tidy returns an integer expression with its like terms collected.
func Tidy(e ir.Expr) ir.Expr { return tidy(e) }

// tidy collects the like terms of a signed sum, and puts the positive ones first.
func tidy(e ir.Expr) ir.Expr {
	t := e.Type()
	if t != ir.Int32 && t != ir.Int64 || ir.HasEffects(e) {
		return e
	}
	s := affine.SumOf(e)
	var total ir.Expr
	for _, op := range []ir.Op{ir.Add, ir.Sub} {
		for _, term := range s.Terms {
			atom, n := term.Atom.Expr, term.Factor
			if n > 0 != (op == ir.Add) {
				continue
			}
			if cast, ok := atom.(*ir.Cast); ok {
				atom = &ir.Cast{Typed: cast.Typed, X: cast.X} // its new neighbours may not imply it
			}
			if n = max(n, -n); n > 1 {
				atom = ir.NewBinary(ir.Mul, ir.NewInt(n), atom)
			}
			switch {
			case total != nil:
				total = ir.NewBinary(op, total, atom)
			case op == ir.Add:
				total = atom
			case s.Constant > 0:
				total, s.Constant = ir.NewBinary(ir.Sub, ir.NewInt(s.Constant), atom), 0
			default:
				total = ir.NewUnary(ir.Neg, atom)
			}
		}
	}
	if total == nil {
		return ir.Coerce(ir.NewInt(s.Constant), t)
	}
	return ir.Plus(total, s.Constant)
}

// tidySubscripts tidies the subscripts that substituting counters has left as i - t + 1 - 1.
var tidySubscripts = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
	if element, ok := e.(*ir.Index); ok && len(ir.Accesses(element.Index)) == 0 {
		return &ir.Index{Typed: element.Typed, Base: element.Base, Index: tidyIndex(element.Index)}
	}
	return e
}}

// tidyIndex is tidy for a subscript that may be flattened. The start of a row can be close to the end of
// an int, so what is subtracted is taken from the column first, as in i * n + (j - t).
func tidyIndex(e ir.Expr) ir.Expr {
	if t := e.Type(); t != ir.Int32 && t != ir.Int64 || ir.HasEffects(e) {
		return e
	}
	sum := affine.SumOf(e)
	var rows ir.Expr
	column, subtracts := number(sum.Constant), sum.Constant < 0
	for _, term := range sum.Terms {
		if product, ok := term.Atom.Expr.(*ir.Binary); ok && product.Op == ir.Mul {
			row := &ir.Binary{Typed: product.Typed, Op: ir.Mul, X: tidyIndex(product.X), Y: tidyIndex(product.Y)}
			rows = joined(ir.Add, rows, times(row, number(term.Factor)))
		} else {
			column, subtracts = ir.NewBinary(ir.Add, column, times(term.Atom.Expr, number(term.Factor))), subtracts || term.Factor < 0
		}
	}
	switch {
	case rows == nil:
		return tidy(e)
	case subtracts && e.Type() == ir.Int32:
		return ir.NewBinary(ir.Add, tidy(rows), tidy(column))
	}
	return ir.Convert(plus(rows, column), e.Type())
}
