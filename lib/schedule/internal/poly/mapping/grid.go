package mapping

import (
	"cmp"
	"math"
	"slices"

	"loopbook/lib/schedule/internal/poly"
)

// withGrid returns a group with every grid coordinate that can be found by choosing one loop of each statement.
func (r *region) withGrid(group []sliced, deps graph) []sliced {
	group = slices.Clone(group)
	for {
		row := r.parallelRow(group, deps)
		if row == nil {
			break
		}
		for i := range group {
			group[i].grid = slices.Insert(slices.Clip(group[i].grid), 0, row[i])
		}
	}
	order := make([]int, len(group[0].grid))
	for d := range order {
		order[d] = d
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.claimToX(group, b), r.claimToX(group, a)) })
	for i, s := range group {
		group[i].grid = nil
		for _, d := range order {
			group[i].grid = append(group[i].grid, s.grid[d])
		}
	}
	return group
}

// parallelRow returns a loop of each statement such that no dependence joins two of their iterations,
// or nil. The loop is a new one for the deepest statement.
func (r *region) parallelRow(group []sliced, deps graph) []poly.Aff {
	order := make([]int, len(group))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return r.free(group[b]) - r.free(group[a]) })
	connectedFirst(order, func(a, b int) bool {
		_, forward := deps[[2]*poly.Stmt{group[a].Stmt, group[b].Stmt}]
		_, backward := deps[[2]*poly.Stmt{group[b].Stmt, group[a].Stmt}]
		return forward || backward
	})
	row := make([]poly.Aff, len(group))
	var choose func(done int) bool
	choose = func(done int) bool {
		if done == len(order) {
			return true
		}
		i := order[done]
		for _, row[i] = range r.choices(group[i], done == 0) {
			fits := !slices.ContainsFunc(order[:done+1], func(j int) bool {
				return r.crosses(deps, group[i], row[i], "!=", group[j], row[j]) || i != j && r.crosses(deps, group[j], row[j], "!=", group[i], row[i])
			})
			if fits && choose(done+1) {
				return true
			}
		}
		return false
	}
	if !choose(0) {
		return nil
	}
	return row
}

// connectedFirst moves up the items that are joined to earlier ones, so that a search fails early.
func connectedFirst(order []int, joined func(a, b int) bool) {
	for done := 1; done < len(order); done++ {
		next := slices.IndexFunc(order[done:], func(a int) bool {
			return slices.ContainsFunc(order[:done], func(b int) bool { return joined(a, b) })
		})
		if next > 0 {
			item := order[done+next]
			copy(order[done+1:], order[done:done+next])
			order[done] = item
		}
	}
}

// choices returns the loops of s that may go to threads, new ones first.
func (r *region) choices(s sliced, onlyNew bool) []poly.Aff {
	var fresh, used []poly.Aff
	for _, c := range s.Counters {
		switch value := iterations(c); {
		case r.Threads != nil && !slices.Contains(r.Threads, c.Name):
		case !r.determined(s.Stmt, s.rows(), value):
			fresh = append(fresh, value)
		case !onlyNew:
			used = append(used, value)
		}
	}
	return append(fresh, used...)
}

// claimToX scores a grid coordinate by the accesses that are coalesced when neighbouring threads differ in it.
func (r *region) claimToX(group []sliced, dim int) float64 {
	if r.Threads != nil {
		return -float64(slices.Index(r.Threads, loopName(group, func(s sliced) poly.Aff { return s.grid[dim] }, "")))
	}
	score := 0.0
	for _, s := range group {
		weight := math.Pow(8, float64(r.free(s)))
		counter := counterOf(s.Stmt, s.grid[dim])
		for _, access := range s.Accesses {
			gain := weight
			if access.Write { // a read can be mended in shared memory
				gain *= 2
			}
			switch moves := slices.IndexFunc(access.Subscripts, func(a poly.Aff) bool { return a.Uses(counter) }); {
			case moves < 0:
			case moves == len(access.Subscripts)-1:
				score += gain / math.Max(1, math.Abs(float64(access.Subscripts[moves].Coefficient(counter))))
			default:
				score -= gain
			}
		}
	}
	return score
}

// counterOf returns the only counter that a value depends on, or "".
func counterOf(s *poly.Stmt, value poly.Aff) string {
	used := slices.DeleteFunc(s.CounterNames(), func(name string) bool { return !value.Uses(name) })
	if len(used) != 1 {
		return ""
	}
	return used[0]
}

// loopName names a coordinate after its loop in the deepest statement.
func loopName(stmts []sliced, value func(sliced) poly.Aff, otherwise string) string {
	deepest := slices.MaxFunc(stmts, func(a, b sliced) int { return len(a.Counters) - len(b.Counters) })
	return cmp.Or(counterOf(deepest.Stmt, value(deepest)), otherwise)
}
