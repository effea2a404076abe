package mapping

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// outermost returns the scope in which the buffers are allocated.
func (r *region) outermost() scope {
	return scope{r, map[string]ir.Expr{}, r.Assumed.Intersect(r.hasWork)}
}

// offload returns the host's code for a plan.
func (r *region) offload(plan []node) ([]ir.Stmt, error) {
	in := r.outermost()
	if in.known.IsEmpty() {
		return nil, nil
	}
	launches, err := r.hostCode(plan, in, nil)
	if err != nil {
		return nil, err
	}
	before, after := r.transfers(in)
	outside := scope{r, in.values, r.Possible}
	code := guarded(outside.knowing(r.Assumed).test(r.hasWork), ir.NewBlock(slices.Concat(before, launches, after)...))
	if guard, ok := code[0].(*ir.If); ok {
		guard.Then = guard.Then.Stmts[0].(*ir.Block)
	}
	source := r.Source[len(r.prologue):]
	return slices.Concat(r.prologue, outside.either(r.Assumed, func() []ir.Stmt { return code }, func() []ir.Stmt { return source })), nil
}

// inLaunch returns the instances of s that one launch runs.
func (r *region) inLaunch(s sliced) isl.Set {
	return r.where(s.Stmt, s.host, params(hostStem, len(s.host)))
}

// hostCode returns the code for some nodes inside the named loops.
func (r *region) hostCode(nodes []node, in scope, loops []string) (code []ir.Stmt, err error) {
	for _, n := range nodes {
		var more []ir.Stmt
		switch n := n.(type) {
		case *launch:
			more, err = r.launchCode(n, in, loops)
		case *repeat:
			more, err = r.repeatCode(n, in, loops)
		}
		if err != nil {
			return nil, err
		}
		code = append(code, more...)
	}
	return code, nil
}

// steps returns the values that a host loop takes.
func (r *region) steps(loop *repeat) isl.Set {
	values := r.Set("")
	for _, s := range loop.members {
		last := len(s.host) - 1
		values = values.Union(r.inLaunch(sliced{Stmt: s.Stmt, host: s.host[:last]}).Apply(r.Value(s.Stmt, s.host[last])))
	}
	return values.Coalesce()
}

func (r *region) repeatCode(loop *repeat, in scope, loops []string) (code []ir.Stmt, err error) {
	depth, values := len(loops), r.steps(loop)
	name := loopName(loop.members, func(s sliced) poly.Aff { return s.host[depth] }, "wave")
	code = in.when(values.Params(), func(in scope) []ir.Stmt {
		counter := in.index(name)
		first, last := in.extremes(values, 0)
		inner := in.with(named(hostStem, depth), ir.NewRef(counter)).knowing(r.holds(values.Hull(), poly.Name(named(hostStem, depth))))
		around := append(slices.Clip(loops), name)
		var tiled *overlapped
		if tiled, err = r.timeTiled(loop, around); err != nil {
			return nil
		} else if tiled != nil {
			body := tiled.generate(inner, last)
			return append(tiled.fillSpares(), ir.Count(counter, first, last, tiled.steps, body...))
		}
		var body []ir.Stmt
		body, err = r.hostCode(loop.body, inner, around)
		return []ir.Stmt{ir.Count(counter, first, last, 1, body...)}
	})
	return code, err
}

func (r *region) launchCode(l *launch, in scope, loops []string) (code []ir.Stmt, err error) {
	points := r.Set("")
	for _, s := range l.all() {
		points = points.Union(r.inLaunch(s).Apply(r.valuesOf(s.Stmt, s.grid...)))
	}
	code = in.when(points.Coalesce().Params(), func(in scope) []ir.Stmt {
		var call ir.Stmt
		call, err = newKernel(r, l, points.Coalesce(), loops).generate(in)
		return []ir.Stmt{call}
	})
	return code, err
}

// nextKernelName returns a name for the next kernel that nothing in the file has.
func (r *region) nextKernelName() string {
	name := fmt.Sprintf("%s_%d", r.Func.Name, len(r.result.Kernels))
	for r.Unit.Func(name) != nil || slices.ContainsFunc(r.Unit.Globals, func(d *ir.Decl) bool { return d.Var.Name == name }) {
		name += "_gpu"
	}
	return name
}
