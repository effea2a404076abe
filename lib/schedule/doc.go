// Package schedule reorders loop nests, and proves each change legal.
//
// [Dependences] shows what constrains a nest. [Apply] takes it through steps such as [Interchange]
// and [Tile], and refuses an illegal one with two iterations that it would swap. [Auto] chooses the
// steps itself, and [StepsOf] prints them for editing. Each returns an ordinary program:
//
//	tiled, err := schedule.Apply(ctx, gemm, schedule.Interchange("j", "k"), schedule.Tile(32, "i", "k", "j"))
//
// Loops go by the names of their counters, and statements by S0, S1, ... in the order of the source.
// Results are the same to the bit, unless [Reassociate] or [PartialSums] lets a floating-point sum be split.
// Where arrays overlap, the new code finds that out and runs the source.
//
// The package needs libisl 0.25 or later at run time.
package schedule
