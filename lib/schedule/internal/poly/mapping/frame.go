package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
	"loopbook/lib/schedule/internal/poly/codegen"
)

// frame is what every kind of kernel has: parameters, a block of threads with its tile, and a report.
type frame struct {
	*region
	report   *Kernel
	name     string
	axes     []axis // x first
	thread   *ir.Var
	head     []ir.Stmt // declarations
	pointers []pointer
}

// pointer is an array parameter with what the host passes for it.
type pointer struct{ param, host *ir.Var }

// axis is one coordinate of a block's tile. A thread has each points along it, in runs of chunk
// that alternate with those of the other threads.
type axis struct {
	name                 string
	threads, each, chunk int64
	lane, origin         ir.Expr
}

func (a axis) tile() int64 { return a.threads * a.each }

// offset returns where in the tile a thread's point is.
func (a axis) offset(point ir.Expr) ir.Expr {
	d := digits(point, numbers(a.chunk, a.each/a.chunk)...)
	return affine(0, term{a.threads * a.chunk, d[1]}, term{a.chunk, a.lane}, term{1, d[0]})
}

func newFrame(r *region, stmts []sliced, loops []string) *frame {
	f := &frame{region: r, report: &Kernel{Host: loops}, name: r.nextKernelName(), thread: &ir.Var{Name: "thread", Type: ir.Int32}}
	for _, s := range stmts {
		f.report.Stmts = append(f.report.Stmts, s.Stmt)
	}
	return f
}

// asked returns the sizes that the options give this kernel.
func (f *frame) asked() Sizes { return f.Sizes[f.name].or(f.Sizes[""]) }

// or fills the sizes that s leaves open.
func (s Sizes) or(other Sizes) Sizes {
	return Sizes{cmp.Or(s.Block, other.Block), cmp.Or(s.Each, other.Each), cmp.Or(s.Depth, other.Depth), cmp.Or(s.Steps, other.Steps)}
}

func (f *frame) threads() int64 {
	total := int64(1)
	for _, a := range f.axes {
		total *= a.threads
	}
	return total
}

func (f *frame) tiles() []int64 {
	sizes := make([]int64, len(f.axes))
	for d, a := range f.axes {
		sizes[d] = a.tile()
	}
	return sizes
}

// checkSizes refuses a block that the machine cannot run.
func (f *frame) checkSizes() error {
	if threads := f.threads(); threads > int64(f.BlockThreads) {
		return fmt.Errorf("%s would have %d threads in a block, and the machine allows %d", f.name, threads, f.BlockThreads)
	}
	if f.report.SharedBytes > f.SharedBytes {
		return fmt.Errorf("%s would need %.1f KiB of shared memory, and a block may declare %d KiB", f.name, float64(f.report.SharedBytes)/1024, f.SharedBytes>>10)
	}
	return nil
}

// cover declares where the block and the thread stand, given that blocks are strides apart and
// together cover points. It returns the number of blocks, and the scope inside one.
func (f *frame) cover(points isl.Set, strides []int64, in scope) (ir.Expr, scope) {
	dims := len(f.axes)
	blocks, firsts, counts, threads := ir.Expr(ir.IntOf(ir.Int64, 1)), make([]ir.Expr, dims), make([]ir.Expr, dims), make([]int64, dims)
	for d, a := range f.axes {
		first, last := in.extremes(f.project(points, dims, coordinate(d).Floor(strides[d])), 0)
		firsts[d], counts[d], threads[d] = first, count(first, last), a.threads
		blocks = times(blocks, counts[d])
	}
	declare := func(v *ir.Var, value ir.Expr) ir.Expr {
		if _, constant := ir.ConstInt(value); constant {
			return value
		}
		f.head = append(f.head, ir.Declare(v, value))
		return ir.NewRef(v)
	}
	query := func(q ir.Query) ir.Expr { return &ir.Launch{Typed: ir.Typed{T: ir.Int32}, Query: q} }
	f.head = append(f.head, ir.Declare(f.thread, query(ir.LocalID)))
	for d, lane := range digits(ir.NewRef(f.thread), numbers(threads...)...) {
		f.axes[d].lane = declare(&ir.Var{Name: "t" + f.axes[d].name, Type: ir.Int32}, lane)
	}
	inside := in
	for d := range max(dims-1, 0) {
		counts[d] = declare(in.index(f.axes[d].name+"_blocks"), counts[d])
	}
	for d, block := range digits(query(ir.GroupID), counts...) {
		a, origin := &f.axes[d], poly.Name(named(originStem, d))
		a.origin = declare(in.index(a.name+"0"), affine(0, term{strides[d], block}, term{strides[d], firsts[d]}))
		inside = inside.with(named(originStem, d), a.origin).knowing(f.startsOfTiles(f.project(points, dims, coordinate(d)), origin, strides[d]))
	}
	return blocks, inside
}

// startsOfTiles returns what is known of the start of an aligned tile that lies between the ends of a set of numbers.
func (r *region) startsOfTiles(values isl.Set, start poly.Aff, size int64) isl.Params {
	known := values.Hull().Intersect(r.box([]poly.Aff{start}, []int64{size})).Params()
	if least, _ := values.Bounds(0); least.Finite {
		known = known.Intersect(r.set("[] : %s >= %s", start, poly.Number(least.Value).RoundedDown(size)).Params())
	}
	return known
}

// eachPoint returns the code that runs body for each of a thread's points. In the scope that body
// gets, the point is pointStem, its place in the tile localStem, and its number in the thread eachStem.
func (f *frame) eachPoint(in scope, body func(scope) []ir.Stmt) []ir.Stmt {
	return f.eachAlong(everyAxis, in, body)
}

// eachAlong is eachPoint along some of the axes.
func (f *frame) eachAlong(walks func(axis int) bool, in scope, body func(scope) []ir.Stmt) []ir.Stmt {
	var along func(d int, in scope) []ir.Stmt
	along = func(d int, in scope) []ir.Stmt {
		if d < 0 {
			return body(in)
		}
		a := f.axes[d]
		if !walks(d) {
			return along(d-1, in)
		}
		return unrolled("r"+a.name, a.each, func(number ir.Expr) []ir.Stmt {
			v, offset := in.index(a.name), a.offset(number)
			inner := along(d-1, in.with(named(pointStem, d), ir.NewRef(v)).with(named(localStem, d), offset).with(named(eachStem, d), number))
			if ir.Uses(ir.NewBlock(inner...), v) {
				inner = slices.Insert(inner, 0, ir.Stmt(ir.Declare(v, plus(a.origin, offset))))
			}
			return inner
		})
	}
	code := along(len(f.axes)-1, in)
	if slices.ContainsFunc(code, func(s ir.Stmt) bool { _, declares := s.(*ir.Decl); return declares }) {
		return []ir.Stmt{ir.NewBlock(code...)}
	}
	return code
}

const (
	localStem = "_Plocal"
	eachStem  = "_Peach"
)

// pointerTo returns the parameter through which the kernel reaches what host points to.
func (f *frame) pointerTo(host *ir.Var, name string, elem *ir.Type) *ir.Var {
	if i := slices.IndexFunc(f.pointers, func(p pointer) bool { return p.host == host }); i >= 0 {
		return f.pointers[i].param
	}
	param := &ir.Var{Name: name, Type: ir.PointerTo(elem, ir.Global), Param: true, Restrict: true}
	f.pointers = append(f.pointers, pointer{param, host})
	return param
}

// element returns an element of a buffer.
func (f *frame) element(b *buffer, subscripts []ir.Expr) ir.Expr {
	return ir.At(ir.NewRef(f.pointerTo(b.pointer, b.name(), b.elem)), b.offset(subscripts))
}

// instantiate returns a statement as it runs in a scope that has its counters. Stored gives what
// stands for an access that does not go to global memory, or nil.
func (f *frame) instantiate(s *poly.Stmt, in scope, stored func(*poly.Access) ir.Expr) ir.Stmt {
	counters := map[*ir.Var]ir.Expr{}
	for _, c := range s.Counters {
		counters[c.Var] = in.values[c.Name]
	}
	replace := func(e ir.Expr) ir.Expr {
		if call, ok := e.(*ir.Call); ok {
			return f.onDevice(call)
		}
		v, subscripts := poly.Locate(e)
		i := slices.IndexFunc(s.Accesses, func(a *poly.Access) bool { return a.Array.Var == v && ir.Equal(a.Place, e) })
		if i < 0 { // a subscript has been replaced already, or e is a row
			i = slices.IndexFunc(s.Accesses, func(a *poly.Access) bool { return a.Array.Var == v && (a.Array.Private > 0 || !a.Exact) })
		}
		if i < 0 {
			return e
		}
		access := s.Accesses[i]
		if other := stored(access); other != nil && other.Type().Equal(e.Type()) {
			return other
		}
		if e.Type().IsIndexable() || f.byValue(access.Array) {
			return e
		}
		var copyOf []ir.Expr
		for _, c := range s.Counters[:access.Array.Private] {
			copyOf = append(copyOf, counters[c.Var])
		}
		for d, subscript := range subscripts {
			if subscripts[d] = ir.Substitute(counters).OnExpr(subscript); access.Exact {
				subscripts[d] = codegen.Tidy(subscripts[d])
			}
		}
		return f.element(f.bufferOf(access), append(copyOf, subscripts...))
	}
	return ir.Substitute(counters).OnStmt(ir.Rewriter{Expr: replace}.OnStmt(s.Body))
}

// onDevice redirects a call of one of the file's functions to a copy, since the host keeps the original.
func (m *mapper) onDevice(call *ir.Call) ir.Expr {
	if call.Func == nil {
		if call.Name == "abs" { // OpenCL's gives an unsigned number
			x := call.Args[0]
			return ir.NewBinary(ir.Max, x, ir.NewUnary(ir.Neg, x))
		}
		return call
	}
	if m.helpers[call.Func] == nil {
		helper := *call.Func
		helper.Name, helper.Static, helper.Attributes = m.prefix+helper.Name, false, nil
		helper.Body = ir.Rewriter{Expr: func(e ir.Expr) ir.Expr {
			if inner, ok := e.(*ir.Call); ok {
				return m.onDevice(inner)
			}
			return e
		}}.OnBlock(helper.Body)
		m.helpers[call.Func] = &helper
	}
	return &ir.Call{Typed: call.Typed, Name: m.helpers[call.Func].Name, Func: m.helpers[call.Func], Args: call.Args}
}

// finish makes the kernel, whose parameters are the scalars of the host that it uses and then its
// arrays, and returns its launch.
func (f *frame) finish(blocks ir.Expr, code []ir.Stmt) ir.Stmt {
	for _, s := range slices.Backward(f.head) {
		if v := s.(*ir.Decl).Var; ir.Uses(ir.NewBlock(code...), v) {
			code = slices.Insert(code, 0, s)
		}
	}
	body := ir.NewBlock(code...)
	own, written := map[*ir.Var]bool{}, map[*ir.Var]bool{}
	var scalars []*ir.Var
	ir.Inspect(body, func(n ir.Node) bool {
		switch n := n.(type) {
		case *ir.Decl:
			own[n.Var] = true
		case *ir.Assign:
			written[ir.Root(n.Target)] = true
		case *ir.Ref:
			if n.T.IsNumber() && !own[n.Var] && !slices.Contains(scalars, n.Var) {
				scalars = append(scalars, n.Var)
			}
		}
		return true
	})
	position := func(v *ir.Var) uint { return uint(slices.Index(f.Func.Params, v)) } // others come last
	slices.SortStableFunc(scalars, func(a, b *ir.Var) int { return cmp.Compare(position(a), position(b)) })

	kernel := &ir.Func{Pos: f.report.Stmts[0].Body.Position(), Name: f.name, Result: ir.Void, Kernel: true,
		Attributes: []ir.Attribute{{Name: "reqd_work_group_size", Args: []int64{f.threads(), 1, 1}}}}
	var args []ir.Expr
	passed := map[*ir.Var]ir.Expr{}
	for _, v := range scalars {
		param := &ir.Var{Name: v.Name, Type: v.Type, Param: true}
		if v.Type == ir.Bool { // OpenCL passes none
			param.Type = ir.Int32
		}
		kernel.Params, args, passed[v] = append(kernel.Params, param), append(args, ir.Coerce(ir.NewRef(v), param.Type)), ir.NewRef(param)
	}
	for _, p := range f.pointers {
		if p.param.Type.Kind == ir.PointerKind {
			p.param.Type.ReadOnly = !written[p.param]
		}
		kernel.Params, args = append(kernel.Params, p.param), append(args, ir.NewRef(p.host))
	}
	kernel.Body = ir.Substitute(passed).OnBlock(body)
	for d, a := range f.axes {
		f.report.Grid = append(f.report.Grid, a.name)
		if d < len(f.report.Sizes.Block) {
			f.report.Sizes.Block[d], f.report.Sizes.Each[d] = int(a.threads), int(a.each)
		}
	}
	f.report.Func, f.result.Kernels = kernel, append(f.result.Kernels, f.report)
	return &ir.Do{X: ir.NewLaunch(kernel, blocks, args...)}
}

// place adds a row to the report, unless the reference has it already.
func (f *frame) place(access *poly.Access, memory, reason string, args ...any) {
	row := Placement{ir.Text(access.Place), memory, fmt.Sprintf(reason, args...)}
	if f.snapshot[access] {
		row.Reason += "; read from a copy, so that writes need not wait"
	}
	if !slices.ContainsFunc(f.report.Placements, func(p Placement) bool { return p.Reference == row.Reference && p.Memory == memory }) {
		f.report.Placements = append(f.report.Placements, row)
	}
}
