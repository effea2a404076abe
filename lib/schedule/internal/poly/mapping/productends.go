package mapping

import (
	"loopbook/internal/ir"
)

// run is some neighbouring points of a thread along x, which one wide load or store can serve.
type run struct {
	*contraction
	number ir.Expr
	in     scope
}

// eachRun returns the code that body gives for each of a thread's runs.
func (c *contraction) eachRun(in scope, body func(run) []ir.Stmt) []ir.Stmt {
	return c.eachAlong(func(axis int) bool { return axis == 1 }, in, func(in scope) []ir.Stmt {
		return unrolled("run", c.axes[0].each/c.axes[0].chunk, func(number ir.Expr) []ir.Stmt { return body(run{c, number, in}) })
	})
}

func (r run) point(lane ir.Expr) ir.Expr {
	return affine(0, term{r.axes[0].chunk, r.number}, term{1, lane})
}

func (r run) eachLane(body func(scope) []ir.Stmt) []ir.Stmt {
	return scoped(unrolled("lane", r.axes[0].chunk, func(lane ir.Expr) []ir.Stmt { return r.at(0, r.point(lane), r.in, body) }))
}

// lanes returns a register's copies for the run.
func (r run) lanes(reg *register) (copies []ir.Expr) {
	for lane := range r.axes[0].chunk {
		copies = append(copies, r.inRegister(reg, r.in.with(named(eachStem, 0), r.point(ir.NewInt(lane)))))
	}
	return copies
}

// whole returns the code that body gives for the run's elements in memory, and the test that it is within the grid.
func (r run) whole(reg *register, body func(elements, exist ir.Expr) []ir.Stmt) []ir.Stmt {
	return scoped(r.at(0, r.point(ir.NewInt(0)), r.in, func(in scope) []ir.Stmt {
		return body(widened(r.home(reg, in), r.axes[0].chunk, false), in.test(r.holds(r.points, params(pointStem, len(r.names))...)))
	}))
}

// start loads a register before the sums.
func (c *contraction) start(reg *register, aligned ir.Expr, in scope) []ir.Stmt {
	oneByOne := func() []ir.Stmt { return c.eachPoint(in, func(in scope) []ir.Stmt { return c.loadRegister(reg, in) }) }
	if !c.isLoaded(reg) {
		return oneByOne()
	}
	return branch(aligned, func() []ir.Stmt {
		return c.eachRun(in, func(r run) []ir.Stmt {
			return r.whole(reg, func(elements, exist ir.Expr) []ir.Stmt {
				v := &ir.Var{Name: "values", Type: elements.Type()}
				code := append([]ir.Stmt{ir.Declare(v, &ir.Compose{Typed: ir.Typed{T: v.Type}})}, guarded(exist, ir.Set(ir.NewRef(v), elements))...)
				for lane, place := range r.lanes(reg) {
					code = append(code, ir.Set(place, laneOf(ir.NewRef(v), lane)))
				}
				return code
			})
		})
	}, oneByOne)
}

func laneOf(vector ir.Expr, lane int) ir.Expr {
	return &ir.Swizzle{Typed: ir.Typed{T: vector.Type().Elem}, X: vector, Lanes: []int{lane}}
}

// conclude runs what follows the sums, which may be nil, and stores the results, a run at a time.
func (c *contraction) conclude(after *phase, aligned map[*register]ir.Expr, in scope) (code []ir.Stmt) {
	late := c.registersFrom(after)
	for _, reg := range late {
		code = append(code, c.declareRegister(reg))
	}
	return append(code, c.eachRun(in, func(r run) (code []ir.Stmt) {
		if after != nil {
			code = r.eachLane(func(in scope) (code []ir.Stmt) {
				for _, reg := range late {
					code = append(code, c.loadRegister(reg, in)...)
				}
				return append(code, c.instances(after, in)...)
			})
		}
		for _, reg := range c.registers {
			if reg.local {
				continue
			}
			code = append(code, branch(aligned[reg], func() []ir.Stmt {
				return r.whole(reg, func(elements, exist ir.Expr) []ir.Stmt {
					return guarded(exist, ir.Set(elements, &ir.Compose{Typed: ir.Typed{T: elements.Type()}, Parts: r.lanes(reg)}))
				})
			}, func() []ir.Stmt { return r.eachLane(func(in scope) []ir.Stmt { return c.storeRegister(reg, in) }) })...)
		}
		return code
	})...)
}
