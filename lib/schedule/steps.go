package schedule

import (
	"loopbook/lib/schedule/internal/poly/auto"
	"loopbook/lib/schedule/internal/poly/step"
)

// A Step is one transformation, for [Apply]. It applies to every statement that is inside all the
// loops that it names, unless [Step.In] confines it. Where other statements share those loops, the
// loops are distributed first.
type Step struct{ step step.Step }

// In confines the step to some statements, such as "S1".
func (s Step) In(statements ...string) Step { return Step{s.step.In(statements...)} }

// String returns the call that makes the step.
func (s Step) String() string { return s.step.String() }

// Interchange swaps two loops.
func Interchange(a, b string) Step { return Step{step.Interchange(a, b)} }

// Reorder puts loops in the given order, outermost first.
func Reorder(loops ...string) Step { return Step{step.Reorder(loops...)} }

// Sink moves a loop inside all the others, and so cuts it into one for each body. After [Split] it
// vectorises an outer loop.
func Sink(loop string) Step { return Step{step.Sink(loop)} }

// Reverse runs a loop backwards.
func Reverse(loop string) Step { return Step{step.Reverse(loop)} }

// Skew makes a loop count its own counter plus factor times that of the loop by.
func Skew(loop, by string, factor int) Step { return Step{step.Skew(loop, by, factor)} }

// Shift delays statements by some iterations of a loop. It is mostly used with [Step.In].
func Shift(loop string, iterations int) Step { return Step{step.Shift(loop, iterations)} }

// Split cuts a loop i into a loop it over strips of size iterations, and i within each.
func Split(size int, loop string) Step { return Step{step.Split(size, loop)} }

// SplitAt cuts a loop into two, one after the other. The second starts where the counter reaches
// at, an affine expression of the sizes and the outer counters, such as "i + 1" or "floor(n/2)".
func SplitAt(loop, at string) Step { return Step{step.SplitAt(loop, at)} }

// Tile cuts loops into tiles of size iterations a side. The loops over tiles go outside, in the
// given order, and are named with a t: it for i. Tiling i again adds a level called it2.
func Tile(size int, loops ...string) Step { return Step{step.Tile(size, loops...)} }

// TileSizes is [Tile] with a size for each loop.
func TileSizes(sizes []int, loops ...string) Step { return Step{step.TileSizes(sizes, loops...)} }

// TileBy is [Tile] with the size in an integer parameter. If the function has none of that name, it
// gains one at the end. A size below 1 runs the loops as they were written.
func TileBy(parameter string, loops ...string) Step { return Step{step.TileBy(parameter, loops...)} }

// Fuse merges neighbouring loops that are both among loops, from the outside in. Fuse("i", "j")
// merges two nests over i and j, or a loop over i with one over j.
func Fuse(loops ...string) Step { return Step{step.Fuse(loops...)} }

// Distribute cuts a loop into one for each group of statements that depend on one another in a
// cycle. With [Step.In] it gives just those statements a loop of their own.
func Distribute(loop string) Step { return Step{step.Distribute(loop)} }

// Unroll writes out factor iterations of a loop i, inside a loop ib over such blocks.
func Unroll(factor int, loop string) Step { return Step{step.Unroll(factor, loop)} }

// UnrollJam is [Unroll] that moves the copies into the innermost loop, and keeps the elements that
// they share in scalars. Applied to two loops, it is register tiling.
func UnrollJam(factor int, loop string) Step { return Step{step.UnrollJam(factor, loop)} }

// Vectorize marks a loop with #pragma omp simd.
func Vectorize(loop string) Step { return Step{step.Vectorize(loop)} }

// Independent marks a loop with #pragma GCC ivdep, which lets gcc vectorise it without OpenMP and
// without testing for overlap.
func Independent(loop string) Step { return Step{step.Independent(loop)} }

// Parallel marks a loop with #pragma omp parallel for.
func Parallel(loop string) Step { return Step{step.Parallel(loop)} }

// Wavefront replaces the outermost of some loops by a loop called wave over their sum, and marks the
// next one parallel. The loops may be over points or over tiles.
func Wavefront(loops ...string) Step { return Step{step.Wavefront(loops...)} }

// Pack copies what each iteration of a loop reads of an array into a contiguous local buffer, laid
// out in the order of the loops inside. The reference is an array's name or one use of it, such as "A[j][k]".
func Pack(reference, loop string) Step { return Step{step.Pack(reference, loop)} }

// When keeps the new order for the sizes that satisfy a condition, such as "n >= 16 && m >= 4". For
// other sizes the whole region runs as written. [Step.In] picks the region.
func When(condition string) Step { return Step{step.When(condition)} }

// Map replaces the order of whole nests by an affine map in isl's notation. Instances run in the
// order of their images, and a position that is constant only orders the statements:
//
//	Map("{ S0[i, j] -> [0, i, j]; S1[i, j, k] -> [1, i, k, j] }")
func Map(text string) Step { return Step{step.Map(text)} }

// Fusion says which statements [Pluto] puts in the same loops.
type Fusion int

// The policies of fusion.
const (
	ReuseFusion = Fusion(auto.ReuseFusion) // those that use the same data, unless that loses a parallel loop
	MaxFusion   = Fusion(auto.MaxFusion)   // all that use the same data
	MinFusion   = Fusion(auto.MinFusion)   // only those that depend on one another in a cycle
)

// String returns the name of the constant.
func (f Fusion) String() string { return auto.Fusion(f).String() }

// Pluto stands for the [Map] that makes dependences short and as many loops as possible permutable,
// ready for [Tile]. Coefficients may be negative. It starts from the source's order.
func Pluto(fusion Fusion) Step { return Step{auto.Pluto(auto.Fusion(fusion))} }

// Feautrier stands for the [Map] with the fewest sequential steps, and marks the loops inside them parallel.
func Feautrier() Step { return Step{auto.Feautrier()} }

// Partition stands for a [Map] whose outer loop has iterations that never communicate, and marks it
// parallel. It is refused if there is none.
func Partition() Step { return Step{auto.Partition()} }
