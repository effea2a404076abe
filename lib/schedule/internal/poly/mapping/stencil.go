package mapping

import (
	"slices"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly"
)

// stencil is a time loop whose statements each update an array from cells at constant distances.
type stencil struct {
	stages []stage       // in the order of one step
	arrays []*poly.Array // those that change
	names  []string      // of the axes, x first
}

// stage is one statement of a stencil. Its grid coordinates are the cell that it writes.
type stage struct {
	sliced
	write *poly.Access
	// offsets holds, for each access to an array that changes, its distance from that cell by axis.
	offsets map[*poly.Access][]int64
}

// stencilOf returns a host loop as a stencil, or why it is none.
func (r *region) stencilOf(loop *repeat) (*stencil, *diag.Error) {
	st := &stencil{}
	refuse := func(s sliced, why string) (*stencil, *diag.Error) {
		return nil, r.Errorf(s.Body.Position(), "the time steps cannot be tiled, because %s %s", s.Name, why)
	}
	for _, n := range loop.body {
		l, isLaunch := n.(*launch)
		for _, s := range n.all() {
			writes := slices.DeleteFunc(slices.Clone(s.Accesses), func(a *poly.Access) bool { return !a.Write })
			if !isLaunch || len(l.totals) > 0 || l.dims() == 0 && len(s.Counters) > len(s.host) || r.free(s) > 0 || slices.ContainsFunc(l.parts, func(part []sliced) bool { return len(part) > 1 }) {
				return refuse(s, "is not parallel in all its loops within a step")
			}
			if counterOf(s.Stmt, s.host[len(s.host)-1]) == "" {
				return refuse(s, "runs in wavefronts, and not in steps")
			}
			if len(writes) != 1 || len(writes[0].Subscripts) == 0 || writes[0].Array.Private > 0 || writes[0].Conditional {
				return refuse(s, "does not write exactly one element of an array")
			}
			if !isHarmless(s.Stmt) || slices.ContainsFunc(s.Accesses, func(a *poly.Access) bool {
				return !a.Exact || !a.Place.Type().IsNumber() || a.Array.Jagged && len(a.Subscripts) > z || r.snapshot[a]
			}) {
				return refuse(s, "calls a function, divides integers or has a subscript that depends on data")
			}
			if slices.ContainsFunc(writes[0].Subscripts, func(a poly.Aff) bool { return a.Uses(counterOf(s.Stmt, s.host[len(s.host)-1])) }) {
				return refuse(s, "writes other cells at each step")
			}
			s.grid = reversed(writes[0].Subscripts)
			st.stages = append(st.stages, stage{s, writes[0], map[*poly.Access][]int64{}})
			st.arrays = lists.AppendNew(st.arrays, writes[0].Array)
		}
	}
	var members []sliced
	for _, s := range st.stages {
		if len(s.grid) != len(st.stages[0].grid) || len(s.grid) > 3 || r.free(s.sliced) > 0 {
			return refuse(s.sliced, "writes an array of more than three dimensions, or of another shape than the others")
		}
		for _, access := range s.Accesses {
			if !slices.Contains(st.arrays, access.Array) {
				continue
			}
			if s.offsets[access] = distance(access, s.write); s.offsets[access] == nil {
				return refuse(s.sliced, "reads "+ir.Text(access.Place)+", which is at no constant distance from what it writes")
			}
		}
		members = append(members, s.sliced)
	}
	for d := range members[0].grid {
		st.names = append(st.names, loopName(members, func(s sliced) poly.Aff { return s.grid[d] }, "xyz"[d:d+1]))
	}
	return st, nil
}

// distance returns how far a read is from a write, by axis, or nil if that is not a short constant.
func distance(read, write *poly.Access) []int64 {
	const farthest = 64
	if len(read.Subscripts) != len(write.Subscripts) {
		return nil
	}
	var offsets []int64
	for d, subscript := range slices.Backward(read.Subscripts) {
		difference := subscript.Sub(write.Subscripts[d])
		if !difference.IsConstant() || max(difference.Constant, -difference.Constant) > farthest {
			return nil
		}
		offsets = append(offsets, difference.Constant)
	}
	return offsets
}

// radius returns the farthest that a stage reads, by axis.
func (st *stencil) radius() []int64 {
	radius := make([]int64, len(st.names))
	for _, s := range st.stages {
		for _, offsets := range s.offsets {
			for d, offset := range offsets {
				radius[d] = max(radius[d], offset, -offset)
			}
		}
	}
	return radius
}

// spoiled returns how many cells at each end of a tile are wrong after some steps, by axis, given
// that a border around the tile is loaded but never updated.
func (st *stencil) spoiled(steps int, border []int64) [][2]int64 {
	halo := make([][2]int64, len(border))
	for d := range halo {
		for side, towardsEdge := range []int64{-1, 1} {
			wrong := map[*poly.Array]int64{} // counted from the outside of the border
			for range steps {
				for _, s := range st.stages {
					cells := max(wrong[s.write.Array], border[d])
					for read, offsets := range s.offsets {
						cells = max(cells, wrong[read.Array]+towardsEdge*offsets[d])
					}
					wrong[s.write.Array], halo[d][side] = cells, max(halo[d][side], cells-border[d])
				}
			}
		}
	}
	return halo
}

// accesses returns the loads and stores of one step for each cell.
func (st *stencil) accesses() (count int) {
	for _, s := range st.full() {
		count += len(s.Accesses)
	}
	return count
}

// passes returns how many arrays one step streams through memory without time tiling.
func (st *stencil) passes() (count int) {
	for _, s := range st.full() {
		read := map[*poly.Array]bool{}
		for access := range s.offsets {
			if !access.Write {
				read[access.Array] = true
			}
		}
		count += len(read) + 1
	}
	return count
}

// full returns the stages that cover more than an edge.
func (st *stencil) full() []stage {
	return slices.DeleteFunc(slices.Clone(st.stages), func(s stage) bool {
		return slices.ContainsFunc(s.grid, func(a poly.Aff) bool { return !a.Uses(s.CounterNames()...) })
	})
}
