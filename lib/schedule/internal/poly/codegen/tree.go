package codegen

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/ir"
)

// Shorthands for the code that is written here rather than by isl.

func number[T int | int64](n T) ir.Expr { return ir.NewInt(int64(n)) }

func plus(x, y ir.Expr) ir.Expr { return tidy(ir.NewBinary(ir.Add, x, y)) }

func minus(x, y ir.Expr) ir.Expr { return tidy(ir.NewBinary(ir.Sub, x, y)) }

func times(x, y ir.Expr) ir.Expr {
	if n, constant := ir.ConstInt(y); constant && n == 1 {
		return x
	}
	return ir.NewBinary(ir.Mul, x, y)
}

// joined returns the operands that are not nil with op between them, or nil if there are none.
func joined(op ir.Op, operands ...ir.Expr) ir.Expr {
	var all ir.Expr
	for _, operand := range operands {
		if all == nil {
			all = operand
		} else if operand != nil {
			all = ir.NewBinary(op, all, operand)
		}
	}
	return all
}

func either(cond ir.Expr, then, otherwise []ir.Stmt) ir.Stmt {
	choice := &ir.If{Cond: cond, Then: blockOf(then)}
	if otherwise != nil {
		choice.Else = blockOf(otherwise)
	}
	return choice
}

func list(stmts ...ir.Stmt) []ir.Stmt { return stmts }

// upTo returns a loop from first up to but not including end.
func (g *generator) upTo(name string, first, end ir.Expr, stride int64, body func(counter ir.Expr) []ir.Stmt) *ir.Loop {
	v := &ir.Var{Name: name, Type: g.index}
	loop := ir.Count(v, first, end, stride, body(ir.NewRef(v))...)
	loop.Cond = ir.NewBinary(ir.Lt, ir.NewRef(v), end)
	return loop
}

// named returns a value as a new variable, which it declares at the end of stmts, unless the value is plain already.
func (g *generator) named(stmts *[]ir.Stmt, name string, value ir.Expr) ir.Expr {
	switch value.(type) {
	case *ir.Int, *ir.Ref:
		return value
	}
	v := &ir.Var{Name: name, Type: value.Type()}
	*stmts = append(*stmts, ir.Declare(v, value))
	return ir.NewRef(v)
}

// clauseVar returns a variable for an OpenMP clause to name. Clauses are text, so its name must be one
// that the printer has no reason to change.
func (r *region) clauseVar(base string, t *ir.Type) *ir.Var {
	taken := func(name string) bool {
		_, found := r.scop.Unit.Macros[name]
		word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
		for _, text := range r.scop.Unit.Sources {
			found = found || strings.Contains(text, name) && word.MatchString(text)
		}
		return found || slices.Contains(r.clauseNames, name) || ir.Contains(r.scop.Func.Body, func(n ir.Node) bool {
			ref, ok := n.(*ir.Ref)
			return ok && ref.Var.Name == name
		})
	}
	name := base
	for n := 2; taken(name); n++ {
		name = base + strconv.Itoa(n)
	}
	r.clauseNames = append(r.clauseNames, name)
	return &ir.Var{Name: name, Type: t}
}

// declaredIn returns the variables that n declares.
func declaredIn(n ir.Node) map[*ir.Var]bool {
	declared := map[*ir.Var]bool{}
	ir.Inspect(n, func(n ir.Node) bool {
		if decl, ok := n.(*ir.Decl); ok {
			declared[decl.Var] = true
		}
		return true
	})
	return declared
}

func usesAny(n ir.Node, vars map[*ir.Var]bool) bool {
	return ir.Contains(n, func(n ir.Node) bool {
		ref, ok := n.(*ir.Ref)
		return ok && vars[ref.Var]
	})
}

// nameOf returns the name of the variable through which a place is reached.
func nameOf(place ir.Expr) string {
	if v := ir.Root(place); v != nil {
		return v.Name
	}
	return "value"
}
