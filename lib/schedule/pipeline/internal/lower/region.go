package lower

import (
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// maxElements bounds a region, so that subscripts fit in an int.
const maxElements = 1 << 30

// A region is the part of a Func that one iteration of some loop involves.
type region struct {
	needed box   // by its consumers
	stages []box // that each definition covers
	stored box   // that the definitions touch
}

type regions map[*algo.Func]*region

// require adds what a definition reads of other Funcs.
func (r *ranger) require(found regions, def *algo.Def, vars scope) {
	for _, call := range def.Calls {
		if call.Func == def.Func {
			continue
		}
		if found[call.Func] == nil {
			found[call.Func] = &region{}
		}
		found[call.Func].needed = found[call.Func].needed.hull(r.bounded(def, call.Pos, call.Func, call.Args, vars))
	}
}

// bounded returns the box of one use of f, which must not be boundless.
func (r *ranger) bounded(def *algo.Def, pos algo.Pos, f *algo.Func, args []*algo.Expr, vars scope) box {
	used := r.box(args, vars)
	for i, values := range used {
		if magnitude(values) > maxElements {
			diag.Raise(pos.Errorf("%s uses %s at values of %s that have no bounds, so no buffer could hold it", def.Name(), f.Name, f.Vars[i]).
				WithHint("  try: clamp(..., low, high) around that coordinate, outside any cast to int32"))
		}
	}
	return used
}

// infer works from consumers back to producers, through the Funcs that are inside a place.
// found starts with what is needed directly.
func (r *ranger) infer(p *plan.Plan, found regions, at *plan.Loop, inside func(*plan.Placement) bool) {
	for _, f := range slices.Backward(p.Funcs) {
		placement, part := p.Of[f], found[f]
		if part == nil || !placement.Inline && !inside(placement) {
			continue
		}
		part.stages = make([]box, len(f.Defs))
		part.stored = part.needed
		for i, def := range slices.Backward(f.Defs) {
			part.stages[i] = part.stored
			if i == 0 {
				part.stored = roundedUp(placement.Stages[0], part.stored, placement.Compute.Is(at))
			}
			vars := r.scopeOf(def, part.stored)
			r.require(found, def, vars)
			if i == 0 {
				break
			}
			// Earlier definitions must cover whatever an update touches.
			part.stored = part.stored.hull(r.bounded(def, def.Pos, f, def.Args, vars))
			for _, call := range def.Calls {
				if call.Func == f {
					part.stored = part.stored.hull(r.bounded(def, call.Pos, f, call.Args, vars))
				}
			}
		}
	}
}

// roundedUp grows a box by what round_up tails compute beyond it.
// If it is not computed in one go, any of its parts may overshoot.
func roundedUp(stage *plan.Stage, b box, inOneGo bool) box {
	b = slices.Clone(b)
	for _, split := range stage.Splits {
		if split.Tail != plan.RoundUp {
			continue
		}
		side := &b[slices.Index(stage.Func.Vars, split.Whole.Name)]
		if inOneGo {
			side.High = side.Low.Add(side.High.Sub(side.Low).Div(split.Factor).Times(split.Factor))
		}
		side.High = side.High.Plus(split.Factor - 1)
	}
	return b
}

// extents returns the most elements that the box has in each dimension.
func (b box) extents() []int64 {
	return lists.Map(b, func(side sym.Interval) int64 { return max(1, side.Size().Upper()) })
}

func boxOf(extents []int64) box {
	b := make(box, len(extents))
	for i, extent := range extents {
		b[i] = sym.Span(0, extent-1)
	}
	return b
}

// Product returns the number of elements in an array, or more than any may have.
func Product(extents []int64) int64 {
	count := int64(1)
	for _, extent := range extents {
		count = min(count*min(extent, maxElements+1), maxElements+1)
	}
	return count
}

// Shape writes extents as in 512 × 514.
func Shape(extents []int64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(extents), "[]"), " ", " × ")
}

// Footprints returns the extents of what is involved in computing a tile of
// head, when the other members are computed for that tile alone. It has an
// entry for each member, and for each Func or input that they read.
func (l *Lowered) Footprints(head *algo.Func, tile []int64, isMember func(*algo.Func) bool) map[*algo.Func][]int64 {
	// A tile in the middle is not cut short by clamped edges.
	middle := make(box, len(tile))
	for i, side := range l.whole[head].needed {
		first := side.Low.Add(side.Size().Plus(-tile[i]).Div(2))
		middle[i] = sym.Interval{Low: first, High: first.Plus(tile[i] - 1)}
	}
	found := regions{head: {needed: middle}}
	l.ranger.infer(l.Plan, found, nil, func(p *plan.Placement) bool { return isMember(p.Func) })
	extents := map[*algo.Func][]int64{}
	for f, part := range found {
		extents[f] = part.needed.extents()
	}
	return extents
}
