package schedule

import "loopbook/lib/schedule/internal/poly/step"

// Rectangular is [Tile] with the tiles along the first loop in parallel. On a stencil it is legal
// only for the loops over space, so each tile makes one sweep.
//
//	for t: for i: S    →    for t: parallel for it: for i: S
func Rectangular(width int, space ...string) Step { return Step{step.Rectangular(width, space...)} }

// Parallelogram tiles a stencil by height time steps and width cells, after the smallest skews and
// shifts that make that legal. The tiles along each diagonal run in parallel.
//
//	for t: for i: S    →    for wave: parallel for it: for t: for i = it - t …: S
func Parallelogram(height, width int, time string, space ...string) Step {
	return Step{step.Parallelogram(height, width, time, space...)}
}

// Diamond tiles time and the first loop over space with diamonds that are width cells across. Each
// row of them is parallel. Further loops over space get parallelograms.
//
//	for t: for i: S    →    for wave: parallel for tile: for t: for i in the diamond: S
func Diamond(width int, time string, space ...string) Step {
	return Step{step.Diamond(width, time, space...)}
}

// Hexagonal is [Diamond] with hexagons, which are twice height time steps tall and width cells
// across at the top. With further loops over space it is hybrid hexagonal tiling.
//
//	for t: for i: S    →    for wave: parallel for tile: for t: for i in the hexagon: S
func Hexagonal(height, width int, time string, space ...string) Step {
	return Step{step.Hexagonal(height, width, time, space...)}
}

// Trapezoids is split tiling. Each band of height time steps runs its upright trapezoids in
// parallel, and then the inverted ones between them. Their narrow sides are width cells across.
//
//	for t: for i: S    →    for band: for phase: parallel for tile: for t: for i: S
func Trapezoids(height, width int, time string, space ...string) Step {
	return Step{step.Trapezoids(height, width, time, space...)}
}

// Overlapped tiles a stencil with trapezoids that are height time steps tall and width cells across
// at the top, along every loop over space. Each computes again what it needs from its neighbours,
// on a copy of the data, so that a whole band runs in parallel. The copies come from malloc; if that
// fails, the loops run as they were written. It must be the last step.
//
//	for t: for i: S    →    for band: parallel for it: { load; for t: for i: S; store }
func Overlapped(height, width int, time string, space ...string) Step {
	return Step{step.Overlapped(height, width, time, space...)}
}
