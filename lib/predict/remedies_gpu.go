package predict

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/eval"
	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/internal/tree"
	"loopbook/lib/loop"
)

// mostRows is the most blocks that a grid has along y.
const mostRows = 65535

// kernelChanges returns the changes to a kernel's launch and source that leave its results alone,
// or whose caveat says how they do not.
func (p *Prediction) kernelChanges(variable string) (changes []change) {
	kernel, size := withEntry(p.subject.program, p.subject.program.Entry()), p.subject.options.Launch
	add := func(kind string, size eval.Launch, edit func() (Remedy, error)) {
		changes = append(changes, change{kind, func() (Remedy, error) { return launched(edit, size) }})
	}
	relaunch := func(what string, size eval.Launch) {
		add("launch", size, func() (Remedy, error) {
			return Remedy{What: what, Code: variable, Program: tree.Program(kernel)}, nil
		})
	}
	places := placesIn(kernel)
	if places.onlyGlobal {
		for _, block := range [][2]int{{128, 1}, {256, 1}, {512, 1}, {32, 8}, {64, 4}, {16, 16}, {8, 32}} {
			if other, ok := reblocked(size, block); ok {
				relaunch("Launch it in blocks of "+extents(other.Block)+".", other)
			}
		}
	}
	if more := size; places.stridesOverGrid {
		const blocksEach = 8
		more.Grid[0], more.Block[0] = blocksEach*p.subject.machine.Cores, max(size.Block[0], 256)
		relaunch("Launch more threads, over which its loop strides.", more)
	}
	if swapped := size; size.Block[1] > 1 && size.Grid[0] <= mostRows && !places.warps && !places.fixedBlock {
		swapped.Grid[0], swapped.Grid[1], swapped.Block[0], swapped.Block[1] = max(size.Grid[1], 1), size.Grid[0], size.Block[1], size.Block[0]
		add("swap", swapped, func() (Remedy, error) { return withAxesSwapped(kernel), nil })
		if wide, ok := reblocked(swapped, [2]int{32, 8}); ok && places.onlyGlobal {
			add("swap", wide, func() (Remedy, error) { return withAxesSwapped(kernel), nil })
		}
	}
	for _, elements := range []int64{1, 4} {
		add("pad", size, func() (Remedy, error) { return p.padded(kernel, elements) })
	}
	add("restrict", size, func() (Remedy, error) { return restricted(kernel) })
	add("floats", size, func() (Remedy, error) { return inFloats(kernel) })
	add("fast", size, func() (Remedy, error) { return withFastMath(kernel) })
	return changes
}

func launched(edit func() (Remedy, error), size eval.Launch) (Remedy, error) {
	r, err := edit()
	if err != nil {
		return r, err
	}
	l := loop.Launch{Grid: size.Grid[0], GridY: size.Grid[1], GridZ: size.Grid[2], Block: size.Block[0], BlockY: size.Block[1], BlockZ: size.Block[2], Shared: size.Shared}
	var fields []string
	for i, value := range []int{l.Grid, l.GridY, l.GridZ, l.Block, l.BlockY, l.BlockZ, l.Shared} {
		if value > 1 || value == 1 && (i == 0 || i == 3) {
			fields = append(fields, fmt.Sprintf("%s: %d", []string{"Grid", "GridY", "GridZ", "Block", "BlockY", "BlockZ", "Shared"}[i], value))
		}
	}
	r.Code += ".Launched(loop.Launch{" + strings.Join(fields, ", ") + "})"
	r.Program, err = r.Program.Launched(l)
	return r, err
}

// reblocked returns the launch of the same threads in blocks of another shape, if they divide them.
func reblocked(size eval.Launch, block [2]int) (eval.Launch, bool) {
	other := size
	for dim, extent := range block {
		threads := max(size.Grid[dim], 1) * max(size.Block[dim], 1)
		if other.Grid[dim], other.Block[dim] = threads/extent, extent; threads%extent != 0 {
			return other, false
		}
	}
	return other, other.Grid[1] <= mostRows && size.Block[2] <= 1 && (other.Block[0] != size.Block[0] || other.Block[1] != max(size.Block[1], 1))
}

// places says how a kernel's results depend on the shape of its launch.
type places struct {
	// warps says that it depends on which threads make a warp, and fixedBlock that it states its block.
	warps, fixedBlock bool
	// onlyGlobal says that a thread knows only its place in the whole grid and the size of that.
	onlyGlobal bool
	// stridesOverGrid says that it uses those only to start and to step loops, so any grid will do.
	stridesOverGrid bool
}

func placesIn(p *ir.Program) places {
	found := places{onlyGlobal: true, fixedBlock: len(p.Entry().Attributes) > 0}
	for _, f := range ir.Reachable(p.Entry()) {
		ir.Inspect(f.Body, func(n ir.Node) bool {
			if e, ok := n.(ir.Expr); ok && (isGlobal(e, ir.GlobalID) || isGlobal(e, ir.GlobalSize)) {
				return false
			}
			switch n := n.(type) {
			case *ir.Launch, *ir.Barrier:
				found.onlyGlobal = false
			case *ir.Ref:
				found.onlyGlobal = found.onlyGlobal && n.Var.Space != ir.Local && n.Var.Type.Space != ir.Local
				found.warps = found.warps || n.Var.Volatile || n.Var.Type.Volatile
			case *ir.Call:
				found.warps = found.warps || n.Builtin().Is(builtin.Warp, builtin.Group, builtin.Thread, builtin.Unknown)
			}
			return true
		})
	}
	found.onlyGlobal = found.onlyGlobal && !found.warps && !found.fixedBlock
	found.stridesOverGrid = found.onlyGlobal && stridesOverGrid(p.Entry())
	return found
}

// isGlobal reports whether e is a thread's place in the grid, or the grid's size, along one axis.
func isGlobal(e ir.Expr, what ir.Query) bool {
	for dim := range 3 {
		if spells(e, what, dim) {
			return true
		}
	}
	return false
}

func spells(e ir.Expr, what ir.Query, dim int) bool {
	pair := func(e ir.Expr, op ir.Op, x, y func(ir.Expr) bool) bool {
		b, ok := ir.Uncast(e).(*ir.Binary)
		return ok && b.Op == op && (x(b.X) && y(b.Y) || x(b.Y) && y(b.X))
	}
	is := func(what ir.Query) func(ir.Expr) bool { return func(e ir.Expr) bool { return spells(e, what, dim) } }
	if query, ok := ir.Uncast(e).(*ir.Launch); ok {
		return query.Query == what && query.Dim == dim
	}
	return what == ir.GlobalSize && pair(e, ir.Mul, is(ir.GroupCount), is(ir.LocalSize)) ||
		what == ir.GlobalID && pair(e, ir.Add, is(ir.LocalID), func(e ir.Expr) bool { return pair(e, ir.Mul, is(ir.GroupID), is(ir.LocalSize)) })
}

// stridesOverGrid reports whether a kernel is only loops from a thread's place by the grid's size, which
// may be held in variables, and whose bodies do not look at either.
func stridesOverGrid(kernel *ir.Func) bool {
	held, loops := map[*ir.Var]ir.Expr{}, 0
	value := func(e ir.Expr) ir.Expr {
		if ref, ok := ir.Uncast(e).(*ir.Ref); ok && held[ref.Var] != nil {
			return held[ref.Var]
		}
		return e
	}
	looks := func(n ir.Node) bool {
		ref, isRef := n.(*ir.Ref)
		call, isCall := n.(*ir.Call)
		_, isQuery := n.(*ir.Launch)
		return isQuery || isRef && held[ref.Var] != nil || isCall && call.Func != nil && !call.Func.Library
	}
	for _, s := range kernel.Body.Stmts {
		switch s := s.(type) {
		case *ir.Decl:
			if s.Init == nil || ir.Modifies(kernel.Body, s.Var) {
				return false
			} else if ir.Contains(s.Init, looks) {
				held[s.Var] = s.Init
			}
		case *ir.Loop:
			c, ok := s.Counter()
			if loops++; !ok || !spells(value(c.First), ir.GlobalID, 0) || !spells(value(c.Step), ir.GlobalSize, 0) || ir.Contains(s.Body, looks) || ir.Contains(s.Cond, looks) {
				return false
			}
		default:
			return false
		}
	}
	return loops == 1
}

func withAxesSwapped(p *ir.Program) Remedy {
	return edited(ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		if query, ok := e.(*ir.Launch); ok && query.Dim < 2 {
			return &ir.Launch{Typed: query.Typed, Query: query.Query, Dim: 1 - query.Dim}
		}
		return e
	}}.OnProgram(p), "Exchange x and y, so that the threads of a warp use neighbouring elements.", "", "Swapped", "")
}

// padded lengthens the rows of the shared arrays that have conflicts and are only used by subscripts.
func (p *Prediction) padded(kernel *ir.Program, elements int64) (Remedy, error) {
	wider := map[*ir.Var]*ir.Var{}
	var names []string
	for _, a := range conflicting(p.estimate.Kernels[0]) {
		v := a.Array.Var
		if v == nil || wider[v] != nil || v.Param || v.Type.Size() < 0 {
			continue
		}
		if extents, elem := v.Type.Dims(); len(extents) > 1 {
			extents[len(extents)-1] = ir.Plus(extents[len(extents)-1], elements)
			wider[v], names = new(*v), append(names, v.Name)
			wider[v].Type = ir.ArrayOf(elem, extents...)
		}
	}
	escapes := false
	after := ir.Rewriter{
		Expr: func(e ir.Expr) ir.Expr {
			if address, ok := e.(*ir.Address); ok {
				escapes = escapes || slices.ContainsFunc(names, func(name string) bool { root := ir.Root(address); return root != nil && root.Name == name })
			}
			if v, subscripts := ir.Subscripts(e); wider[v] != nil && e.Type().Kind != ir.ArrayKind {
				return ir.Placed(ir.At(ir.NewRef(wider[v]), subscripts...), e.Position())
			}
			return e
		},
		Stmt: func(s ir.Stmt) ir.Stmt {
			if decl, ok := s.(*ir.Decl); ok && wider[decl.Var] != nil {
				return &ir.Decl{Pos: decl.Pos, Var: wider[decl.Var]}
			}
			return s
		},
	}.OnProgram(kernel)
	for v := range wider {
		declared := ir.Declares(after.Entry().Body, wider[v])
		escapes = escapes || !declared || ir.Uses(after.Entry().Body, v)
	}
	if len(wider) == 0 || escapes {
		return Remedy{}, errNoChange
	}
	return edited(after, fmt.Sprintf("Lengthen the rows of %s by %d, so that a column lies in different banks.", strings.Join(names, " and "), elements), "", "Padded", ""), nil
}

// inFloats computes in floats what is only in doubles because of a constant without an f.
func inFloats(p *ir.Program) (Remedy, error) {
	var stray, declared bool
	after := ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
		narrow := func(x ir.Expr) ir.Expr { return ir.Coerce(x, ir.Float32) }
		switch e := e.(type) {
		case *ir.Float:
			if stray = stray || e.T == ir.Float64; e.T == ir.Float64 {
				return ir.Placed(ir.FloatOf(ir.Float32, e.Value), e.Pos)
			}
		case *ir.Cast:
			if e.T == ir.Float64 || e.X.Type() == e.T {
				return narrow(e.X)
			}
		case *ir.Binary:
			if e.T == ir.Float64 {
				return ir.Placed(ir.NewBinary(e.Op, narrow(e.X), narrow(e.Y)), e.Pos)
			}
		case *ir.Unary:
			e.T = map[bool]*ir.Type{true: ir.Float32, false: e.T}[e.T == ir.Float64]
		case *ir.Select:
			e.T = e.Then.Type()
		case *ir.Call:
			if e.T == ir.Float64 && e.IsPure() && e.Builtin().Suffixed {
				e.T = ir.Float32
			}
		}
		declared = declared || e.Type().Lane() == ir.Float64
		return e
	}}.OnProgram(p)
	if !stray || declared {
		return Remedy{}, errNoChange
	}
	return edited(after, "Give the constants an f, so that nothing is computed in doubles.", "The results then round as floats do.", "Floats", ""), nil
}

func withFastMath(p *ir.Program) (Remedy, error) {
	unit := *p.Unit()
	if unit.Flags.FastMath {
		return Remedy{}, errNoChange
	}
	unit.Flags.FastMath = true
	flag := map[ir.Language]string{ir.CUDA: "--use_fast_math", ir.HIP: "-ffast-math", ir.OpenCL: "-cl-fast-relaxed-math"}[unit.Language]
	return edited(ir.NewProgram(&unit, p.Entry()).Named(p.Name()), "Compile it with "+flag+".", "Divisions and functions then lose some digits.", "Fast", " "+flag), nil
}
