package rules

import (
	"cmp"

	"loopbook/internal/ir"
)

var strayDouble = &Rule{
	ID: "stray-double", Severity: Note,
	Summary:  "A constant without an f makes a computation on floats run in double precision.",
	Help:     "A constant such as 0.5 is a double, so the other operand is converted and the result converted back. Most GPUs take 2 to 64 times as long for doubles. Write 0.5f.",
	Requires: Tree,
	Run: func(p *Pass) {
		for _, function := range ir.Reachable(p.Kernel) {
			if function.Library {
				continue
			}
			lines := map[int]bool{}
			for n := range ir.All[ir.Node](function.Body) {
				constant := strayConstantIn(n)
				if at := n.Position(); constant != nil && !lines[at.Line] {
					lines[at.Line] = true
					text := ir.Text(constant)
					p.Reportf(cmp.Or(constant.Pos, at), "Write "+text+"f, unless the precision is meant.",
						"the constant %s is a double, so the floats that it meets are converted to doubles", text)
				}
			}
		}
	},
}

// strayConstantIn returns the constant for whose sake alone n takes floats to doubles and back, or nil.
func strayConstantIn(n ir.Node) *ir.Float {
	var d doubles
	switch n := n.(type) {
	case *ir.Cast:
		if n.Implicit && n.T.Lane() != ir.Float64 && n.T.Lane().IsFloat() {
			d.visit(n.X)
		}
	case *ir.Assign:
		if n.Op != ir.NoOp && n.T.Lane() != ir.Float64 && n.T.Lane().IsFloat() {
			d.converted, d.computed = true, true
			d.visit(n.Value)
		}
	case *ir.Binary:
		if n.Op.IsComparison() {
			d.visit(n.X)
			d.visit(n.Y)
			// A compiler compares floats if the constant is one too.
			d.meant = d.meant || !d.fromFloat || !d.computed && d.constant != nil && float64(float32(d.constant.Value)) == d.constant.Value
			d.computed = true
		}
	}
	if d.meant || !d.converted || !d.computed {
		return nil
	}
	return d.constant
}

// doubles says where the doubles of an expression come from.
type doubles struct {
	constant             *ir.Float
	converted, fromFloat bool // some are implicit conversions, and of floats
	computed             bool // there is arithmetic on them
	meant                bool // some are variables, results or explicit conversions
}

func (d *doubles) visit(e ir.Expr) {
	if e.Type().Lane() != ir.Float64 {
		return
	}
	switch e := e.(type) {
	case *ir.Float:
		if d.constant == nil || d.constant.Line == 0 {
			d.constant = e
		}
	case *ir.Cast:
		d.converted, d.fromFloat, d.meant = true, d.fromFloat || e.X.Type().Lane().IsFloat(), d.meant || !e.Implicit || e.X.Type().Lane() == ir.Float64
	case *ir.Unary:
		d.visit(e.X)
	case *ir.Binary:
		d.computed = true
		d.visit(e.X)
		d.visit(e.Y)
	case *ir.Select:
		d.visit(e.Then)
		d.visit(e.Else)
	case *ir.Call:
		d.computed, d.meant = true, d.meant || !e.IsPure()
		for _, arg := range e.Args {
			d.visit(arg)
		}
	default:
		d.meant = true
	}
}
