// Package pipeline builds loop programs in the style of Halide: an algorithm
// of Funcs says what is computed, and a schedule, kept apart from it, says in
// which order and where the values are kept.
//
//	blur, err := pipeline.Define(`
//		in := input(int32, x, y)
//		bx(x, y) = (in(x, y) + in(x+1, y) + in(x+2, y)) / 3
//		by(x, y) = (bx(x, y) + bx(x, y+1) + bx(x, y+2)) / 3`)
//	tiled, err := blur.Schedule(`
//		by.tile(x, y, xo, yo, xi, yi, 32, 32)
//		bx.compute_at(by, xo)`)
//
// Both are text with Go's syntax. [Func], [Var], [RDom], [Input] and [Stage]
// build the same text from Go values, for pipelines that a program generates.
//
// A [Pipeline] is immutable. For a size of output, [Pipeline.Realize] computes it
// in process, [Pipeline.Lower] shows its loop nest and counts its work, and
// [Pipeline.Program] gives the [loop.Program] that the other libraries take.
// [Pipeline.AutoSchedule] chooses a schedule, and [Compare] sets several side by side.
//
// Without [Pipeline.Reassociate], a schedule never changes a result, not even its
// rounding. One that would, or that has a directive which could have no effect, is refused.
package pipeline
