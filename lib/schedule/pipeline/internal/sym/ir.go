package sym

import (
	"slices"

	"loopbook/internal/ir"
)

// IR returns e as an int expression of the variables' IR, outer ones first.
func (e Expr) IR() ir.Expr {
	if len(e.Terms) == 1 && e.Terms[0].Factor == 1 && (e.Terms[0].Atom.op == ir.Min || e.Terms[0].Atom.op == ir.Max) {
		return e.Terms[0].Atom.ir(e.sum.Constant) // min(99 - x, 31) reads better than min(-x, -68) + 99
	}
	terms := slices.Clone(e.Terms)
	slices.SortStableFunc(terms, func(a, b term) int {
		if (a.Factor < 0) != (b.Factor < 0) {
			return int(min(1, max(-1, b.Factor)))
		}
		return a.Atom.depth - b.Atom.depth
	})
	var total ir.Expr
	offset := e.sum.Constant
	if len(terms) == 0 || terms[0].Factor < 0 {
		total, offset = ir.NewInt(offset), 0
	}
	for _, t := range terms {
		part, op := t.Atom.ir(0), ir.Add
		if t.Factor < 0 {
			op, t.Factor = ir.Sub, -t.Factor
		}
		if t.Factor != 1 {
			part = ir.NewBinary(ir.Mul, ir.NewInt(t.Factor), part)
		}
		if total == nil {
			total = part
		} else {
			total = ir.NewBinary(op, total, part)
		}
	}
	return ir.Plus(total, offset)
}

// ir returns the atom with an offset added to each of its arguments.
func (a *atom) ir(offset int64) ir.Expr {
	if a.op == ir.NoOp {
		return ir.NewRef(a.v.IR)
	}
	result := a.args[0].Plus(offset).IR()
	op := a.op
	if truncating, divides := map[ir.Op]ir.Op{ir.FloorDiv: ir.Div, ir.FloorMod: ir.Rem}[op]; divides && a.args[0].Lower() >= 0 {
		op = truncating
	}
	for _, arg := range a.args[1:] {
		result = ir.NewBinary(op, result, arg.Plus(offset).IR())
	}
	return result
}

// String returns e as C.
func (e Expr) String() string { return ir.Text(e.IR()) }
