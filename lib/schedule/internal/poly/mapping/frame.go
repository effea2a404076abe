package mapping

import (
	"cmp"
	"fmt"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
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
	main     *Kernel // of which this is a variant, or nil
}

// pointer is an array parameter with what the host passes for it.
type pointer struct {
	param, host *ir.Var
	buffer      *buffer // or nil
}

// axis is one coordinate of a block's tile. A thread has each points along it, in runs of chunk
// that alternate with those of the other threads.
type axis struct {
	name                 string
	threads, each, chunk int64
	lane, origin         ir.Expr
	loops                fused // that it runs through, unless it is one coordinate of the grid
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
		if f.report.Stmts = append(f.report.Stmts, s.Stmt); s.cut != nil {
			f.report.Cut = loopName(stmts, func(s sliced) poly.Aff { return *s.cut }, "p")
		}
	}
	return f
}

// restart begins another kernel for the same statements. Unless main is nil, it is a variant of that.
func (f *frame) restart(main *Kernel, suffix, when string) {
	f.report, f.main = &Kernel{Host: f.report.Host, Stmts: f.report.Stmts, Cut: f.report.Cut}, main
	f.thread, f.head, f.pointers = &ir.Var{Name: "thread", Type: ir.Int32}, nil, nil
	if main != nil {
		f.name, f.report.When = f.unusedName(main.Func.Name+"_"+suffix), when
	}
}

// declare gives a value a name at the top of the kernel, unless it is a constant.
func (f *frame) declare(v *ir.Var, value ir.Expr) ir.Expr {
	if _, constant := ir.ConstInt(value); constant {
		return ir.Convert(value, v.Type)
	}
	f.head = append(f.head, ir.Declare(v, value))
	return ir.NewRef(v)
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
	return lists.Map(f.axes, axis.tile)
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
	declare := f.declare
	declare(f.thread, query(ir.LocalID))
	for d, lane := range digits(ir.NewRef(f.thread), numbers(threads...)...) {
		f.axes[d].lane = declare(&ir.Var{Name: "t" + f.axes[d].name, Type: ir.Int32}, lane)
	}
	inside := in
	for d := range max(dims-1, 0) {
		counts[d] = declare(in.index(f.axes[d].name+"_blocks"), counts[d])
	}
	for d, block := range digits(query(ir.GroupID), counts...) {
		a, origin := &f.axes[d], poly.Name(named(originStem, d))
		a.origin = declare(in.index(a.name+"0"), affine(0, term{strides[d], ir.Convert(block, f.IndexType)}, term{strides[d], firsts[d]}))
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
			return f.at(d, number, in, func(in scope) []ir.Stmt { return along(d-1, in) })
		})
	}
	return scoped(along(len(f.axes)-1, in))
}

// at returns the code for one of a thread's points along an axis.
func (f *frame) at(d int, number ir.Expr, in scope, body func(scope) []ir.Stmt) []ir.Stmt {
	a := f.axes[d]
	offset := a.offset(number)
	in = in.with(named(localStem, d), offset).with(named(eachStem, d), number)
	if len(a.loops) == 1 {
		return a.loops.at(plus(a.origin, offset), in, body)
	}
	v := in.index(a.name)
	if a.loops != nil {
		v.Type = a.origin.Type()
		return declaring([]ir.Stmt{ir.Declare(v, plus(a.origin, offset))}, a.loops.at(ir.NewRef(v), in, body))
	}
	return declaring([]ir.Stmt{ir.Declare(v, plus(a.origin, offset))}, body(in.with(named(pointStem, d), ir.NewRef(v))))
}

const (
	localStem = "_Plocal"
	eachStem  = "_Peach"
)
