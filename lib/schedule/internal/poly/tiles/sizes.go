// Package tiles measures the tiles of a schedule at given sizes: how much runs in parallel, how much
// is computed twice, and how much data one tile touches.
package tiles

import (
	"fmt"

	"loopbook/internal/args"
	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// Sized is a schedule with a value for each parameter.
type Sized struct {
	*poly.Schedule
	Sizes map[string]int64
	known isl.Params
}

// Size evaluates the parameters of a schedule from the arguments of its function.
func Size(s *poly.Schedule, args args.Values) (Sized, error) {
	values := map[*ir.Var]ir.Expr{}
	for _, arg := range args {
		if arg.Param.Type.IsInteger() && !ir.Modifies(s.Scop.Func.Body, arg.Param) {
			values[arg.Param] = ir.IntOf(arg.Param.Type, arg.Int())
		}
	}
	ir.Inspect(s.Scop.Func.Body, func(n ir.Node) bool {
		if decl, ok := n.(*ir.Decl); ok && decl.Init != nil && decl.Var.Type.IsInteger() && !ir.Modifies(s.Scop.Func.Body, decl.Var) {
			values[decl.Var] = ir.Substitute(values).OnExpr(decl.Init)
		}
		return true
	})
	sized := Sized{Schedule: s, Sizes: map[string]int64{}}
	var equations []string
	for _, param := range s.Scop.Params {
		size, ok := ir.ConstInt(ir.Substitute(values).OnExpr(param.Value))
		if !ok {
			return Sized{}, s.Scop.Errorf(s.Scop.Source[0].Position(), "these loops depend on %s, which does not follow from the arguments", ir.Text(param.Value)).
				WithHint("Make it a parameter of %s.", s.Scop.Func.Name)
		}
		sized.Sizes[param.Name], equations = size, append(equations, fmt.Sprintf("%s = %d", param.Name, size))
	}
	if sized.known = s.Scop.Where(poly.All(equations...)); !sized.known.IsSubset(s.Scop.Assumed) {
		return Sized{}, s.Scop.Errorf(s.Scop.Source[0].Position(), "with these arguments the loops run as they were written, because the schedule assumes %v", s.Scop.Assumed)
	}
	return sized, nil
}

func (s Sized) size(param *poly.Param) int64 { return s.Sizes[param.Name] }

// fixed returns a set as it is at the sizes.
func (s Sized) fixed(set isl.Set) isl.Set { return set.Given(s.known).AnyParams() }

// evaluate returns values at one instance of a statement.
func (s Sized) evaluate(values []poly.Aff, counters []string, instance []int64) []int64 {
	valueOf := func(name string) int64 {
		for i, counter := range counters {
			if counter == name {
				return instance[i]
			}
		}
		return s.Sizes[name]
	}
	numbers := make([]int64, len(values))
	for i, value := range values {
		numbers[i] = value.At(valueOf)
	}
	return numbers
}
