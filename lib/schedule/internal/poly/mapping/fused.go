package mapping

import (
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// extent is a loop whose bounds are the same for a whole launch.
type extent struct {
	name, param  string // in the code, and in the model
	values       isl.Set
	first, count ir.Expr
}

// extentOf returns the range of one of the dims coordinates of a set.
func (r *region) extentOf(name, param string, set isl.Set, dims, d int, in scope) extent {
	values := r.project(set, dims, coordinate(d))
	first, last := in.extremes(values, 0)
	return extent{name, param, r.between(values), first, count(first, last)}
}

// between returns the numbers from the least of a set to its greatest.
func (r *region) between(values isl.Set) isl.Set {
	return r.from(values).Intersect(values.Apply(r.relation("[_x0] -> [_x1] : _x1 <= _x0"))).Coalesce()
}

// from returns the numbers from the least of a set upwards.
func (r *region) from(values isl.Set) isl.Set {
	return values.Apply(r.relation("[_x0] -> [_x1] : _x1 >= _x0")).Coalesce()
}

// fused is a nest of such loops, innermost first, that one number counts through.
type fused []extent

func (f fused) name() (name string) {
	for _, e := range f {
		name = e.name + name
	}
	return name
}

// total returns the number of iterations, as a long.
func (f fused) total() ir.Expr {
	total := ir.Expr(ir.IntOf(ir.Int64, 1))
	for _, e := range f {
		total = times(total, e.count)
	}
	return total
}

// at returns the code for one iteration, which body gives in a scope that has the counters. A number
// beyond the total takes the outermost loop beyond its bound.
func (f fused) at(number ir.Expr, in scope, body func(scope) []ir.Stmt) []ir.Stmt {
	counts := lists.Map(f, func(e extent) ir.Expr { return e.count })
	var decls []ir.Stmt
	for d, digit := range digits(number, counts...) {
		if d == len(f)-1 {
			digit = number
			if d > 0 {
				digit = ir.NewBinary(ir.Div, number, ir.Convert(f[:d].total(), number.Type()))
			}
		}
		v := in.index(f[d].name)
		decls, in = append(decls, ir.Declare(v, plus(f[d].first, digit))), in.with(f[d].param, ir.NewRef(v))
	}
	return declaring(decls, body(in))
}

// known returns what holds in the scope of [fused.at], where the number may be beyond the total unless within is set.
func (f fused) known(r *region, within bool) isl.Params {
	known := r.Where("true")
	for d, e := range f {
		values := e.values
		if d == len(f)-1 && !within {
			values = r.from(values)
		}
		known = known.Intersect(r.holds(values, poly.Name(e.param)))
	}
	return known
}

// numberType returns a type for the number that counts through f. Dividing is much faster in 32 bits,
// so where the host can test that the total fits them, it does.
func (k *kernel) numberType(f fused) *ir.Type {
	if len(f) > 1 && k.IndexType == ir.Int32 && len(k.report.Host) == 0 && k.Devices < 2 {
		k.require(ir.NewBinary(ir.Le, f.total(), ir.NewInt(1<<31-overshoot)))
	} else if len(f) > 1 {
		return ir.Int64
	}
	return k.IndexType
}

// gridLoops returns some of a kernel's grid coordinates as loops.
func (k *kernel) gridLoops(dims []int, in scope) (loops fused) {
	for _, d := range dims {
		loops = append(loops, k.extentOf(k.names[d], named(pointStem, d), k.points, len(k.names), d, in))
	}
	return loops
}
