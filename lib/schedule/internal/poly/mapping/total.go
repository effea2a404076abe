package mapping

import (
	"math/bits"
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// total is an array into which all the threads of a launch fold terms. If that is one element, each
// block leaves its share in a buffer and a second kernel folds those. Otherwise the updates are atomic.
type total struct {
	reductions []*reduction
	atomic     bool
}

func (t *total) array() *poly.Array { return t.reductions[0].write.Array }

// withTotals returns a launch for a group that has no parallel loop unless its reductions are
// reordered, or nil.
func (r *region) withTotals(group []sliced, deps graph) *launch {
	var totals []*total
	var arrays []*poly.Array
	for _, list := range reductionsIn(group) {
		t := &total{reductions: list}
		for _, red := range list {
			t.atomic = t.atomic || !r.isOneElement(group[slices.IndexFunc(group, func(s sliced) bool { return s.Stmt == red.stmt })], red.write, list[0].write)
		}
		if !slices.ContainsFunc(list, func(red *reduction) bool { return !r.reorders(red) || t.atomic && !red.hasAtomic() }) {
			totals, arrays = append(totals, t), append(arrays, t.array())
		}
	}
	if len(totals) == 0 || r.Plain || r.Threads != nil {
		return nil
	}
	relaxed := graph{}
	for pair, others := range r.dependences(arrays...) {
		if relation, ok := deps[pair]; ok {
			relaxed[pair] = relation.Intersect(others)
		}
	}
	if part := r.withGrid(group, relaxed); len(part[0].grid) > 0 {
		return &launch{parts: [][]sliced{part}, totals: totals}
	}
	return nil
}

// isOneElement reports whether a launch writes the same element through an access as through another.
func (r *region) isOneElement(s sliced, write, other *poly.Access) bool {
	return write.Subscripts != nil && ir.Equal(write.Place, other.Place) && !slices.ContainsFunc(subscriptsOf(s.Stmt, write), func(a poly.Aff) bool {
		return !a.IsLinear() || slices.ContainsFunc(s.CounterNames(), func(name string) bool {
			return a.Uses(name) && !slices.ContainsFunc(s.host, poly.Name(name).Equal)
		})
	})
}

// totalOf returns the total that an array is, or nil.
func (l *launch) totalOf(array *poly.Array) *total {
	return lists.Find(l.totals, func(t *total) bool { return t.array() == array })
}

// share is what a block contributes to a total.
type share struct {
	*total
	partial, buffer *ir.Var
}

// openTotals declares a thread's partial results, and sends the reductions to them.
func (k *kernel) openTotals() (code []ir.Stmt, shares []share) {
	for _, t := range k.launch.totals {
		first, name := t.reductions[0], t.array().Var.Name
		partial := &ir.Var{Name: name + "_part", Type: first.partialType()}
		for _, red := range t.reductions {
			if t.atomic {
				k.bodies[red.stmt] = red.atomically(k.body(red.stmt))
				k.place(red.write, inGlobal, "updated atomically, which for integers gives the same result in any order")
			} else {
				k.bodies[red.stmt] = red.redirected(k.body(red.stmt), ir.NewRef(partial))
				k.place(red.write, inRegisters, "folded within each thread, warp and block, and then by the next kernel, always in the same order")
			}
		}
		if !t.atomic {
			code, shares = append(code, ir.Declare(partial, first.identity())), append(shares, share{t, partial, k.scratch(name+"_parts", times(k.mostBlocks(), ir.NewInt(partial.Type.Size())))})
		}
	}
	return code, shares
}

// mostBlocks returns a bound on the blocks of every launch of the kernel.
func (k *kernel) mostBlocks() ir.Expr {
	points, in, blocks := k.Set(""), k.outermost(), ir.Expr(ir.IntOf(ir.Int64, 1))
	for _, s := range k.launch.all() {
		points = points.Union(s.Domain.Apply(k.valuesOf(s.Stmt, s.grid...)))
	}
	for d, a := range k.axes {
		blocks = times(blocks, count(in.knowing(points.Params()).extremes(k.project(points, len(k.axes), coordinate(d).Floor(a.tile())), 0)))
	}
	return ir.NewSelect(in.test(points.Params()), blocks, ir.IntOf(ir.Int64, 0))
}

// closeTotals returns the code with which a block leaves its shares.
func (k *kernel) closeTotals(shares []share) (code []ir.Stmt) {
	for _, s := range shares {
		slot := ir.At(ir.NewRef(k.pointerTo(s.buffer, s.array().Var.Name+"_parts", s.partial.Type)), query(ir.GroupID))
		code = slices.Concat(code, k.combine(s.reductions[0].fold, s.partial, k.wholeBlock()), guarded(k.isFirstThread(), ir.Set(slot, ir.NewRef(s.partial))))
	}
	return code
}

func (f *frame) wholeBlock() team {
	if threads := f.threads(); bits.OnesCount64(uint64(threads)) > 1 {
		return team{ir.NewInt(threads), ir.NewInt(1)}
	}
	return team{size: ir.NewInt(f.threads())}
}

func (f *frame) isFirstThread() ir.Expr {
	return ir.NewBinary(ir.Eq, ir.NewRef(f.thread), ir.NewInt(0))
}

// gather returns the launch of the kernel that folds the shares of some blocks into the totals.
func (k *kernel) gather(shares []share, blocks ir.Expr, in scope) ir.Stmt {
	f := newFrame(k.region, nil, k.report.Host)
	f.axes = []axis{{name: "block", threads: int64(1) << (bits.Len64(uint64(min(4*k.threads(), int64(k.BlockThreads)))) - 1), each: 1, chunk: 1}}
	f.head = append(f.head, ir.Declare(f.thread, query(ir.LocalID)))
	var code []ir.Stmt
	for _, s := range shares {
		own := &ir.Var{Name: s.partial.Name, Type: s.partial.Type}
		red, partial, block := s.reductions[0], ir.NewRef(own), &ir.Var{Name: "block", Type: ir.Int64}
		parts := ir.NewRef(f.pointerTo(s.buffer, s.array().Var.Name+"_parts", s.partial.Type))
		loop := ir.Count(block, ir.NewRef(f.thread), ir.Plus(blocks, -1), f.threads(), red.into(partial, ir.At(parts, ir.NewRef(block))))
		loop.Unroll = 4
		apply := guarded(f.isFirstThread(), red.into(f.elementAt(k.bufferOf(red.write), k.totalSubscripts(red), in), partial))
		code = slices.Concat(code, []ir.Stmt{ir.Declare(own, red.identity()), loop}, f.combine(red.fold, own, f.wholeBlock()), apply)
		f.report.Stmts = append(f.report.Stmts, red.stmt)
		f.place(red.write, inGlobal, "takes the shares of the blocks of %s", k.name)
	}
	return f.finish(ir.NewInt(1), code)
}

// totalSubscripts returns the element that a reduction goes to, in terms of the host's loops.
func (k *kernel) totalSubscripts(red *reduction) []poly.Aff {
	all := k.launch.all()
	s, values := all[slices.IndexFunc(all, func(s sliced) bool { return s.Stmt == red.stmt })], map[string]poly.Aff{}
	for d, row := range s.host {
		if name := counterOf(s.Stmt, row); row.Equal(poly.Name(name)) {
			values[name] = poly.Name(named(hostStem, d))
		}
	}
	subscripts := subscriptsOf(s.Stmt, red.write)
	for d := range subscripts {
		subscripts[d] = subscripts[d].Substitute(values)
	}
	return subscripts
}
