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
func (r *region) offload(plan []node) (poly.Code, error) {
	in := r.outermost()
	launches, err := r.hostCode(plan, in, nil)
	if err != nil {
		return poly.Code{}, err
	}
	transfersOf := r.wholeArrays
	if r.Devices > 1 {
		transfersOf = r.partsOfArrays
	}
	moves := transfersOf(in)
	r.requireApart(in)
	sizes, fits := r.fits(in)
	code := poly.Code{
		Sizes: scope{r, in.values, r.Possible}.test(r.Assumed.Subtract(r.unsuited).Intersect(r.hasWork)),
		Setup: append(r.inspection, sizes...), Ready: ir.NewInt(1),
		Stmts: slices.Concat(r.prologue, moves.setup, moves.before, launches, moves.after, moves.release),
	}
	for _, required := range append(r.required, fits) {
		code.Ready = both(code.Ready, required)
	}
	if code.Fits = r.leavesRoom(plan); isTrue(code.Fits) {
		code.Fits = nil
	}
	if isTrue(code.Sizes) {
		code.Sizes = nil
	}
	return code, nil
}

// inLaunch returns the instances of s that one launch runs.
func (r *region) inLaunch(s sliced) isl.Set {
	return r.inPart(s, r.where(s.Stmt, s.host, params(hostStem, len(s.host))))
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
		inTiles := func() []ir.Stmt {
			body := tiled.generate(inner, last)
			err = tiled.checkSizes()
			return append(tiled.fillSpares(), ir.Count(counter, first, last, tiled.steps, body...))
		}
		if tiled, err = r.timeTiled(loop, around); err != nil {
			return nil
		} else if tiled != nil && (len(tiled.axes) <= z || tiled.asked() != Sizes{}) {
			return inTiles()
		}
		var body []ir.Stmt
		main := len(r.result.Kernels)
		if body, err = r.hostCode(loop.body, inner, around); err != nil || main == len(r.result.Kernels) {
			return nil
		}
		stepwise := []ir.Stmt{ir.Count(counter, first, last, 1, body...)}
		if tiled != nil { // streaming pays only where memory is the bound, and there are blocks for every core
			sizes := tiled.report.Sizes
			tiled.restart(r.result.Kernels[main], "steps", "several time steps in one launch, for arrays that are far larger than the caches")
			tiled.report.Sizes = sizes
			return branch(ir.NewBinary(ir.Ge, ir.NewRef(r.buffer(tiled.arrays[0], false).size), ir.NewInt(int64(r.Cores)<<19)), inTiles, func() []ir.Stmt { return stepwise })
		}
		if f := r.frontsOf(loop, around, r.result.Kernels[main]); f != nil {
			return f.generate(in, first, last, stepwise)
		}
		return stepwise
	})
	return code, err
}

func (r *region) launchCode(l *launch, in scope, loops []string) (code []ir.Stmt, err error) {
	if r.Devices > 1 {
		return r.partsCode(l, in, loops)
	}
	code = in.when(r.pointsIn(l).Params(), func(in scope) []ir.Stmt {
		var launch, then []ir.Stmt
		launch, then, err = r.kernelCode(l, in, loops)
		return append(launch, then...)
	})
	return scoped(code), err
}

// nextKernelName returns a name for the next kernel.
func (r *region) nextKernelName() string {
	return r.unusedName(fmt.Sprintf("%s_%d", r.Func.Identifier(), len(r.result.Kernels)))
}

// unusedName returns a name for a kernel that nothing in the file has, nor its launcher.
func (r *region) unusedName(name string) string {
	for r.words[name] || r.words["launch_"+name] {
		name += "_gpu"
	}
	return name
}
