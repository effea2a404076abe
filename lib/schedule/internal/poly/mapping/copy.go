package mapping

import (
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// rounds returns how many elements of a box each thread copies.
func (f *frame) rounds(sizes []int64) int64 { return intmath.CeilDiv(product(sizes...), f.threads()) }

// eachElement deals the elements of a box to the threads, neighbours to neighbours.
func (f *frame) eachElement(sizes []int64, body func(round ir.Expr, offsets []ir.Expr) []ir.Stmt) []ir.Stmt {
	threads, thread := f.threads(), ir.NewRef(f.thread)
	return unrolled("round", f.rounds(sizes), func(round ir.Expr) []ir.Stmt {
		bases := reversed(sizes)
		number := affine(0, term{threads, round}, term{1, thread})
		offsets := digits(number, numbers(bases...)...)
		if row := bases[0]; len(bases) == 2 && bases[1] > 1 && threads%row == 0 { // a thread keeps its column
			offsets = digits(thread, numbers(row, threads/row)...)
			offsets[1] = affine(0, term{threads / row, round}, term{1, offsets[1]})
		}
		slices.Reverse(offsets)
		code := body(round, offsets)
		if total := product(sizes...); total%threads != 0 {
			return guarded(ir.NewBinary(ir.Lt, number, ir.NewInt(total)), code...)
		}
		return code
	})
}

// loadBox returns the code with which a block copies a box of a buffer to the places that target gives.
// An element that is not among valid becomes zero.
func (f *frame) loadBox(b *buffer, corner []poly.Aff, sizes []int64, valid isl.Set, in scope, target func(round ir.Expr, offsets []ir.Expr) ir.Expr) []ir.Stmt {
	version := func(guard bool) []ir.Stmt {
		return f.eachElement(sizes, func(round ir.Expr, offsets []ir.Expr) []ir.Stmt {
			var code []ir.Stmt
			at := scope{f.region, in.values, valid.Params().Intersect(f.outermost().known)}
			subscripts := make([]ir.Expr, len(offsets))
			for d, offset := range offsets {
				if subscripts[d] = plus(in.aff(corner[d]), offset); guard {
					v := &ir.Var{Name: named("e", d), Type: ir.Common(subscripts[d].Type(), f.IndexType)}
					code, subscripts[d] = append(code, ir.Declare(v, subscripts[d])), ir.NewRef(v)
					at = at.with(named(elementStem, d), subscripts[d])
				}
			}
			value := f.element(b, subscripts)
			if guard {
				if !in.always(valid.Params()) {
					at.known = f.outermost().known
				}
				value = ir.NewSelect(at.test(f.holds(valid, params(elementStem, len(sizes))...)), value, ir.Convert(ir.NewInt(0), b.elem))
			}
			return append(code, ir.Set(target(round, offsets), value))
		})
	}
	return in.either(in.known.Subtract(f.box(corner, sizes).Subtract(valid).Params()),
		func() []ir.Stmt { return version(false) }, func() []ir.Stmt { return version(true) })
}
