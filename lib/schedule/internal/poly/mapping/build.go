package mapping

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly/codegen"
)

func isTrue(e ir.Expr) bool  { n, constant := ir.ConstInt(e); return constant && n != 0 }
func isFalse(e ir.Expr) bool { return ir.IsInt(e, 0) }

func both(x, y ir.Expr) ir.Expr {
	switch {
	case isTrue(x) || isFalse(y):
		return y
	case isTrue(y) || isFalse(x) || ir.Equal(x, y):
		return x
	}
	return ir.NewBinary(ir.And, x, y)
}

func either(x, y ir.Expr) ir.Expr {
	switch {
	case isFalse(x) || isTrue(y):
		return y
	case isFalse(y) || isTrue(x):
		return x
	}
	return ir.NewBinary(ir.Or, x, y)
}

func guarded(cond ir.Expr, body ...ir.Stmt) []ir.Stmt {
	switch {
	case isFalse(cond) || len(body) == 0:
		return nil
	case isTrue(cond):
		return body
	}
	return []ir.Stmt{&ir.If{Cond: cond, Then: ir.NewBlock(body...)}}
}

// branch returns an if with an else, or only the side that can run.
func branch(cond ir.Expr, then, otherwise func() []ir.Stmt) []ir.Stmt {
	switch {
	case isTrue(cond):
		return then()
	case isFalse(cond):
		return otherwise()
	}
	return []ir.Stmt{&ir.If{Cond: cond, Then: ir.NewBlock(then()...), Else: ir.NewBlock(otherwise()...)}}
}

// declaring returns code after those of some declarations that it needs.
func declaring(decls, code []ir.Stmt) []ir.Stmt {
	for _, s := range slices.Backward(decls) {
		if ir.Uses(ir.NewBlock(code...), s.(*ir.Decl).Var) {
			code = slices.Concat([]ir.Stmt{s}, code)
		}
	}
	return code
}

// scoped puts code in a block if it declares anything.
func scoped(code []ir.Stmt) []ir.Stmt {
	if slices.ContainsFunc(code, func(s ir.Stmt) bool { return ir.Is[*ir.Decl](s) }) {
		return []ir.Stmt{ir.NewBlock(code...)}
	}
	return code
}

func query(q ir.Query) ir.Expr { return &ir.Launch{Typed: ir.Typed{T: ir.Int32}, Query: q} }

// ceilQuotient divides a number that is not negative, and rounds up.
func ceilQuotient(x, y ir.Expr) ir.Expr {
	switch n, constant := ir.ConstInt(y); {
	case !constant:
		return ir.NewBinary(ir.Div, ir.Plus(ir.NewBinary(ir.Add, x, y), -1), y)
	case n > 1:
		return ir.NewBinary(ir.Div, ir.Plus(x, n-1), y)
	}
	return x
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
	sum := ir.NewInt(constant)
	for _, t := range terms {
		if multiple := times(ir.NewInt(t.factor), t.value); isFalse(sum) {
			sum = ir.Convert(multiple, ir.Common(sum.Type(), multiple.Type()))
		} else {
			sum = ir.NewBinary(ir.Add, sum, multiple)
		}
	}
	return codegen.Tidy(sum)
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
		if n, constant := ir.ConstInt(pair[0]); constant && (n == 0 || n == 1) {
			return ir.Convert(pair[n], ir.Common(x.Type(), y.Type()))
		}
	}
	return ir.NewBinary(ir.Mul, x, y)
}

// digits splits a number that is not negative into digits of mixed bases, least significant first.
// The last digit takes what is left.
func digits(number ir.Expr, bases ...ir.Expr) []ir.Expr {
	isOne := func(e ir.Expr) bool { return ir.IsInt(e, 1) }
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
	return lists.Map(values, func(n T) ir.Expr { return ir.NewInt(int64(n)) })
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
