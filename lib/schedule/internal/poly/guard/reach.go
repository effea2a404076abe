package guard

import (
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// Reach returns code that finds, for each of some arrays, the addresses of the first byte that a Scop
// touches, and of the one after the last. If it touches none,
// the first is the greater. Reach fails if the loops themselves compute what the subscripts depend on.
func Reach(scop *poly.Scop, arrays []*poly.Array) (code []ir.Stmt, ranges [][2]ir.Expr, err error) {
	t := newTester(scop, scop.Stmts)
	for _, array := range arrays {
		o := &object{name: array.Var.Name, v: array.Var, array: array}
		o.first, o.end = t.declare(o.name+"_from", ir.IntOf(ir.Uint64, -1)), t.declare(o.name+"_to", ir.IntOf(ir.Uint64, 0))
		for _, a := range t.accesses(array) {
			t.inspected[a.Place] = o
		}
		ranges = append(ranges, [2]ir.Expr{o.first, o.end})
	}
	err = t.inspect()
	return t.code, ranges, err
}
