package algo

import (
	"fmt"
	"go/ast"
	"math"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
)

// reductions are not reserved: a Func may have one of their names.
var reductions = map[string]ir.Op{"sum": ir.Add, "product": ir.Mul, "minimum": ir.Min, "maximum": ir.Max}

// reduction makes sum(term) a Func of the term's Vars, named as f_sum after the Func that it is in,
// and returns a call of that.
func (r *reader) reduction(pos Pos, kind string, op ir.Op, syntax ast.Expr) *Expr {
	term := r.expr(syntax)
	used := term.All(Variable)
	if r.defining == "" || term.Type == ir.Bool || !slices.ContainsFunc(used, func(v *Expr) bool { return v.RDom != nil }) {
		diag.Raise(pos.Errorf("%s needs a number that depends on an RDom, in the definition of a Func", kind).WithHint("  try: r := rdom(0, 8), and f(x) = %s(in(x + r))", kind))
	}
	f := &Func{Pos: pos, Name: r.defining + "_" + kind, Type: term.Type}
	for n := 2; r.names[f.Name] != nil; n++ {
		f.Name = fmt.Sprint(r.defining, "_", kind, n)
	}
	for _, v := range slices.Concat(r.definingAt, used) {
		if v.Kind == Variable && v.RDom == nil && !slices.Contains(f.Vars, v.Name) && slices.ContainsFunc(used, func(u *Expr) bool { return u.IsVariable(v.Name) }) {
			f.Vars = append(f.Vars, v.Name)
		}
	}
	at, list := variables(pos, f.Vars), strings.Join(f.Vars, ", ")
	if f.Vars == nil {
		f.Vars, at, list = axes[:1], []*Expr{convert(literal(pos, 0), ir.Int32)}, "0"
	}
	start := &Expr{Pos: pos, Type: f.Type, Number: identity(op, f.Type)}
	f.add(pos, variables(pos, f.Vars), start, fmt.Sprintf("%s(%s) = %v", f.Name, strings.Join(f.Vars, ", "), start.Number))
	r.addFunc(f)
	call := fmt.Sprintf("%s(%s)", f.Name, list)
	text := fmt.Sprintf("%s %s= %s", call, op, r.source(syntax))
	if op == ir.Min || op == ir.Max {
		text = fmt.Sprintf("%s = %s(%[1]s, %[3]s)", call, op, r.source(syntax))
	}
	checkUpdate(f.add(pos, at, binary(op, r.read(pos, f, at), term), text))
	return r.read(pos, f, at)
}

func identity(op ir.Op, t *ir.Type) float64 {
	low, high := math.Inf(-1), math.Inf(1)
	if t.IsInteger() {
		least, most := Limits(t)
		low, high = float64(least), float64(most)
	}
	return map[ir.Op]float64{ir.Add: 0, ir.Mul: 1, ir.Min: high, ir.Max: low}[op]
}
