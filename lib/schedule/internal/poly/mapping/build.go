package mapping

import (
	"slices"
	"strconv"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

func guarded(cond ir.Expr, body ...ir.Stmt) []ir.Stmt {
	if truth, constant := ir.ConstInt(cond); constant && truth != 0 {
		return body
	}
	return []ir.Stmt{&ir.If{Cond: cond, Then: ir.NewBlock(body...)}}
}

// unrolled returns a loop from 0 to count - 1 that the compiler writes out.
func unrolled(name string, count int64, body func(counter ir.Expr) []ir.Stmt) []ir.Stmt {
	if count == 1 {
		return body(ir.NewInt(0))
	}
	v := &ir.Var{Name: name, Type: ir.Int32}
	loop := ir.Count(v, ir.NewInt(0), ir.NewInt(count-1), 1, body(ir.NewRef(v))...)
	loop.Unroll = ir.FullUnroll
	return []ir.Stmt{loop}
}

// affine returns a sum of multiples, with like terms collected.
func affine(constant int64, terms ...term) ir.Expr {
	sum := poly.Number(constant)
	for i, t := range terms {
		sum = sum.Add(poly.Name(strconv.Itoa(i)).Times(t.factor))
	}
	return codegen.FromAff(sum, func(name string) ir.Expr {
		i, _ := strconv.Atoi(name)
		return terms[i].value
	})
}

type term struct {
	factor int64
	value  ir.Expr
}

func plus(x, y ir.Expr) ir.Expr  { return affine(0, term{1, x}, term{1, y}) }
func minus(x, y ir.Expr) ir.Expr { return affine(0, term{1, x}, term{-1, y}) }

// count returns how many integers lie from first to last.
func count(first, last ir.Expr) ir.Expr { return affine(1, term{1, last}, term{-1, first}) }

func times(x, y ir.Expr) ir.Expr {
	for _, pair := range [][2]ir.Expr{{x, y}, {y, x}} {
		if n, constant := ir.ConstInt(pair[0]); constant && n == 1 {
			return ir.Convert(pair[1], ir.Common(x.Type(), y.Type()))
		}
	}
	return ir.NewBinary(ir.Mul, x, y)
}

// digits splits a number that is not negative into digits of mixed bases, least significant first.
// The last digit takes what is left.
func digits(number ir.Expr, bases ...ir.Expr) []ir.Expr {
	isOne := func(e ir.Expr) bool { n, constant := ir.ConstInt(e); return constant && n == 1 }
	var list []ir.Expr
	for i, base := range bases {
		switch {
		case isOne(base):
			list = append(list, ir.NewInt(0))
		case !slices.ContainsFunc(bases[i+1:], func(e ir.Expr) bool { return !isOne(e) }):
			list = append(list, number)
		default:
			list, number = append(list, ir.NewBinary(ir.Rem, number, base)), ir.NewBinary(ir.Div, number, base)
		}
	}
	return list
}

func numbers[T int | int64](values ...T) []ir.Expr {
	exprs := make([]ir.Expr, len(values))
	for i, n := range values {
		exprs[i] = ir.NewInt(int64(n))
	}
	return exprs
}

func product[T int | int64](values ...T) T {
	total := T(1)
	for _, n := range values {
		total *= n
	}
	return total
}

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}
