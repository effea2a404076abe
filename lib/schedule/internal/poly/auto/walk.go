package auto

import (
	"math"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/poly"
)

// motion is how an access moves through memory as a loop steps.
type motion int

const (
	still motion = iota
	contiguous
	strided
)

// walk is the motion of each distinct reference to an array in a statement.
type walk map[*poly.Access]motion

// walkOf returns how a statement's references move with its loop at depth.
func walkOf(s *poly.Schedule, nest poly.Nest, depth int) walk {
	w := walk{}
	direction, known := s.Direction(nest, depth)
	for _, access := range references(nest.Stmt) {
		if w[access] = strided; known {
			w[access] = motionOf(access, nest.Stmt, direction)
		}
	}
	return w
}

// references returns a statement's accesses to arrays and private scalars, one for each place, and
// the write where there is one.
func references(stmt *poly.Stmt) []*poly.Access {
	var distinct []*poly.Access
	for _, access := range slices.Backward(stmt.Accesses) {
		if !slices.ContainsFunc(distinct, func(a *poly.Access) bool { return ir.Equal(a.Place, access.Place) }) {
			distinct = append(distinct, access)
		}
	}
	return distinct
}

func motionOf(access *poly.Access, stmt *poly.Stmt, direction []int64) motion {
	const near = 4 // elements, as in a pixel or a point
	if private := access.Array.Private; private > 0 {
		if slices.ContainsFunc(direction[:private], func(n int64) bool { return n != 0 }) {
			return contiguous // its buffer is small
		}
		return still
	}
	moved, changes := still, changesOf(access, stmt, direction)
	for i, change := range changes {
		switch distance := max(change, -change); {
		case distance == 0:
		case i == len(changes)-1 && distance <= near:
			moved = contiguous
		default:
			return strided
		}
	}
	return moved
}

// changesOf returns about how far each subscript of an access moves in one step.
func changesOf(access *poly.Access, stmt *poly.Stmt, direction []int64) (changes []int64) {
	for _, subscript := range access.Subscripts {
		changes = append(changes, unbounded)
		if change := subscript.Shifted(stmt.CounterNames(), direction).Sub(subscript).Normal(); change.IsConstant() {
			changes[len(changes)-1] = change.Constant
		}
	}
	if access.Subscripts != nil && !slices.Contains(changes, unbounded) {
		return changes
	}
	changes = nil
	for _, index := range access.Indices {
		slope, ok := stmt.Slope(index, direction)
		if changes = append(changes, slope); !ok {
			return []int64{unbounded}
		}
	}
	return changes
}

func (w walk) count(m motion) int {
	n := 0
	for _, moves := range w {
		if moves == m {
			n++
		}
	}
	return n
}

const (
	shortLoop = 5
	// unrolledLoop is the longest that compilers write out by themselves.
	unrolledLoop = 16
	unbounded    = math.MaxInt32
)

// tripCount returns the most iterations that a nest's loop at depth can have, or unbounded.
func tripCount(scop *poly.Scop, nest poly.Nest, depth int) int {
	loop := nest.Loops[depth]
	trips := int64(unbounded)
	if least, greatest := scop.Value(nest.Stmt, loop.Value).From(nest.Domain).Range().Bounds(0); least.Finite && greatest.Finite {
		trips = min(trips, (greatest.Value-least.Value)/loop.Step+1)
	}
	for _, outer := range nest.Loops[:depth] {
		if outer.Tile && outer.Cuts == loop.Name {
			trips = min(trips, outer.Step/loop.Step)
		}
	}
	return int(trips)
}
