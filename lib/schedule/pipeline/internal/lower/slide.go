package lower

import (
	"slices"

	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// slide returns the part of a Func's box that earlier iterations have not left
// in its buffer, and folds the buffer to the window that is still in use.
//
// A window slides along a loop if the loop moves it forwards in one dimension,
// which no loop further in moves, and the iteration before went through the
// same inner iterations.
func (l *lowerer) slide(p *plan.Placement, part *region) box {
	window, fresh, buffer := part.needed, slices.Clone(part.needed), l.Buffers[p.Func]
	outermost := -1
	for i, along := range slices.Backward(l.open) {
		if along.Loop == p.Store || along.Stage != p.Compute.Stage || along.guarded {
			break
		}
		v, inner := along.v, l.open[i+1:]
		dimension := slices.IndexFunc(window, func(side sym.Interval) bool { return side.Uses(v) })
		if dimension < 0 || slices.ContainsFunc(window[dimension+1:], func(side sym.Interval) bool { return side.Uses(v) }) {
			continue
		}
		side := window[dimension]
		interferes := func(other *loop) bool { return side.Uses(other.v) || other.v.First.Uses(v) || other.v.Last.Uses(v) }
		// Even if the window is a whole number of chunks, what is new in it is not.
		overshoots := slices.ContainsFunc(p.Stages[0].Splits, func(s plan.Split) bool {
			return s.Tail == plan.RoundUp && s.Whole.Name == p.Func.Vars[dimension]
		})
		if overshoots || !side.Low.Rises(v) || !side.High.Rises(v) || slices.ContainsFunc(inner, interferes) {
			continue
		}
		// The second term is the window's start in the first iteration, and beyond its end in any
		// other. That chooses between the two without a condition, so the bound stays affine.
		afterPrevious := side.High.Replace(v, v.Expr().Plus(-1)).Plus(1)
		warmUp := side.Low.Add(v.Expr().Sub(v.First).Times(side.Size().Upper()))
		if !fits(sym.Point(warmUp), v.IR.Type) {
			continue
		}
		fresh[dimension].Low = sym.Max(side.Low, sym.Min(afterPrevious, warmUp))
		buffer.Slides, outermost = append(buffer.Slides, along.Name), dimension
	}
	// What an outer loop will reuse must outlive the inner ones, so only its dimension folds.
	if outermost >= 0 && window.extents()[outermost] < buffer.Extents[outermost] {
		buffer.Folded, buffer.Extents[outermost] = outermost, window.extents()[outermost]
		if p.Fold != nil && p.Fold.Dimension == outermost {
			buffer.Extents[outermost] = max(buffer.Extents[outermost], p.Fold.Extent)
		}
		buffer.shape()
	}
	return fresh
}
