package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// The rows of a T ** lie anywhere on the host. On the device they are packed into one box, and each is
// moved by itself, from the first element that the loops touch in it to the last.

const rowStem = "_Prow"

// eachRow returns loops that make a call for each row of a jagged buffer that has some of the elements.
func (r *region) eachRow(b *buffer, elements isl.Set, in scope, call string) []ir.Stmt {
	depth := b.array.Depth()
	all := poly.Names(poly.Fresh("x", depth+1))
	var level func(d int, elements isl.Set, in scope) []ir.Stmt
	level = func(d int, elements isl.Set, in scope) []ir.Stmt {
		return in.when(elements.Params(), func(in scope) []ir.Stmt {
			first, last := in.extremes(elements, d)
			if d == depth {
				row, size := in.affs(params(rowStem, depth)), ir.IntOf(ir.Int64, b.elem.Size())
				shift := times(b.offset(append(slices.Clone(row), ir.NewInt(0))), size)
				return []ir.Stmt{do(call, ir.NewRef(b.pointer), shift, b.array.Row(row), times(first, size), times(ir.Plus(last, 1), size))}
			}
			v, name := in.index("row"), named(rowStem, d)
			inRow := elements.Intersect(r.set("%s : %s = %s", poly.Tuple("", all), all[d], name)).Coalesce()
			between := r.holds(r.between(r.project(elements, depth+1, all[d])), poly.Name(name))
			return []ir.Stmt{ir.Count(v, first, last, 1, level(d+1, inRow, in.with(name, ir.NewRef(v)).knowing(between))...)}
		})
	}
	return level(0, elements, in)
}
