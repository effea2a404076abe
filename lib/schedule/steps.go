package schedule

import (
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/poly/auto"
	"loopbook/lib/schedule/internal/poly/step"
)

// A Step is one transformation, for [Apply]. It applies to every statement that is inside all the
// loops that it names, unless [Step.In] confines it. Where other statements share those loops, the
// loops are distributed first.
//
// Each step's comment shows some loops before and after it, with their bounds left out.
type Step struct{ step step.Step }

// In confines the step to some statements, such as "S1".
func (s Step) In(statements ...string) Step { return Step{s.step.In(statements...)} }

// String returns the call that makes the step.
func (s Step) String() string { return s.step.String() }

// Interchange swaps two loops.
//
//	for i: for j: S    →    for j: for i: S
func Interchange(a, b string) Step { return Step{step.Interchange(a, b)} }

// Reorder puts loops in the given order, outermost first. With "k", "i", "j":
//
//	for i: for j: for k: S    →    for k: for i: for j: S
func Reorder(loops ...string) Step { return Step{step.Reorder(loops...)} }

// Sink moves a loop inside all the others, and so cuts it into one for each body. After [Split] it
// vectorises an outer loop.
//
//	for i: { S0; for k: S1 }    →    for i: S0; for k: for i: S1
func Sink(loop string) Step { return Step{step.Sink(loop)} }

// Reverse runs a loop backwards.
//
//	for i = 0 … n-1: S    →    for i = n-1 … 0: S
func Reverse(loop string) Step { return Step{step.Reverse(loop)} }

// Skew makes a loop count its own counter plus factor times that of the loop by. With "i", "t", 2:
//
//	for t: for i = 0 … n: S(t, i)    →    for t: for i = 2t … 2t+n: S(t, i - 2t)
func Skew(loop, by string, factor int) Step { return Step{step.Skew(loop, by, factor)} }

// Shift delays statements by some iterations of a loop. It is mostly used with [Step.In].
//
//	for i: { S0(i); S1(i) }    →    for i: { S0(i); S1(i - 1) }
func Shift(loop string, iterations int) Step { return Step{step.Shift(loop, iterations)} }

// Split cuts a loop i into a loop it over strips of size iterations, and i within each.
//
//	for i: S    →    for it by 8: for i = it … it+7: S
func Split(size int, loop string) Step { return Step{step.Split(size, loop)} }

// SplitAt cuts a loop into two, one after the other. The second starts where the counter reaches
// at, an affine expression of the sizes and the outer counters, such as "i + 1" or "floor(n/2)".
//
//	for j = 0 … n: S    →    for j = 0 … i: S; for j = i+1 … n: S
func SplitAt(loop, at string) Step { return Step{step.SplitAt(loop, at)} }

// Tile cuts loops into tiles of size iterations a side. The loops over tiles go outside, in the
// given order, and are named with a t: it for i. Tiling i again adds a level called it2. A scalar
// that sums along the last loops gets a copy for each point of a tile.
//
//	for i: for j: S    →    for it by 32: for jt by 32: for i = it … it+31: for j = jt … jt+31: S
func Tile(size int, loops ...string) Step { return Step{step.Tile(size, loops...)} }

// TileSizes is [Tile] with a size for each loop.
//
//	for i: for j: S    →    for it by 8: for jt by 64: for i = it … it+7: for j = jt … jt+63: S
func TileSizes(sizes []int, loops ...string) Step { return Step{step.TileSizes(sizes, loops...)} }

// TileBy is [Tile] with the size in an integer parameter. If the function has none of that name, it
// gains one at the end. A size below 1 runs the loops as they were written.
//
//	for i: S    →    for it by size: for i = it … it+size-1: S
func TileBy(parameter string, loops ...string) Step { return Step{step.TileBy(parameter, loops...)} }

// Fuse merges neighbouring loops that are both among loops, from the outside in. Fuse("i", "j")
// merges two nests over i and j, or a loop over i with one over j.
//
//	for i: S0; for i: S1    →    for i: { S0; S1 }
func Fuse(loops ...string) Step { return Step{step.Fuse(loops...)} }

// Distribute cuts a loop into one for each group of statements that depend on one another in a
// cycle. With [Step.In] it gives just those statements a loop of their own.
//
//	for i: { S0; S1 }    →    for i: S0; for i: S1
func Distribute(loop string) Step { return Step{step.Distribute(loop)} }

// Inline puts the value of a scalar that a loop declares wherever it is read, so that the scalar no
// longer ties statements together. It comes before all other steps.
//
//	for k: { float a = A[k]; for j: C[j] += a * B[k][j] }    →    for k: for j: C[j] += A[k] * B[k][j]
func Inline(variable string) Step { return Step{step.Inline(variable)} }

// Untile takes out the tiles of constant size that the source gave a product, so that it can have
// others. It must be the first step.
//
//	for ii by 32: for k: for i from ii to min(ii + 32, n)    →    for k: for i from 0 to n
func Untile() Step { return Step{step.Untile()} }

// Unroll writes out factor iterations of a loop i, inside a loop ib over such blocks.
//
//	for i: S(i)    →    for ib by 2: { S(ib); S(ib + 1) }
func Unroll(factor int, loop string) Step { return Step{step.Unroll(factor, loop)} }

// UnrollAll writes out a loop whose bounds are constant.
//
//	for d = -1 … 1: S(d)    →    S(-1); S(0); S(1)
func UnrollAll(loop string) Step { return Step{step.UnrollAll(loop)} }

// UnrollJam is [Unroll] that moves the copies into the innermost loop, and keeps the elements that
// they share in scalars. Applied to two loops, it is register tiling.
//
//	for i: for j: S(i, j)    →    for ib by 2: for j: { S(ib, j); S(ib + 1, j) }
func UnrollJam(factor int, loop string) Step { return Step{step.UnrollJam(factor, loop)} }

// RegisterBlock is the inner kernel of a product: a statement that updates each cell (row, lane) along
// the loops of depth, from operands that depend on the row or on the lane but not on both. It keeps a
// block of rows by vectors × lanes cells in vector registers over the whole depth, and packs each
// operand in the outermost loop that it can. Tile the loops first, so that the packs fit the caches.
// Tiles whose cells wait for one another, as on the diagonal of a triangular solve, keep their loops.
// The block's own loops are named with a p, and the one over the lanes can be made parallel.
//
//	for i: for j: for k: C[i][j] += A[i][k] * B[k][j]    →
//
//	pack A; pack B
//	for ip by 8: for jp by 16: { block = C; for k: block[0…7][0…15] += A_packed × B_packed; C = block }
func RegisterBlock(rows, vectors, lanes int, row, lane string, depth ...string) Step {
	return Step{step.RegisterBlock(rows, vectors, lanes, row, lane, depth...)}
}

// PartialSums splits each sum along an innermost loop into count partial ones, a power of two, which
// compilers keep in vectors. That changes how a floating-point sum rounds, and lets [Parallel] split
// it too. Integer sums, minima and maxima keep their bits.
//
//	for k: s += x[k]    →    for kb by 16: for v = 0 … 15: part[v] += x[kb + v]; s += Σ part
func PartialSums(count int, loop string) Step { return Step{step.PartialSums(count, loop)} }

// Vectorize marks a loop for OpenMP's vectors.
//
//	for i: S    →    #pragma omp simd
//	                 for i: S
func Vectorize(loop string) Step { return Step{step.Vectorize(loop)} }

// Independent marks a loop so that gcc vectorises it without OpenMP and without testing for overlap.
//
//	for i: S    →    #pragma GCC ivdep
//	                 for i: S
func Independent(loop string) Step { return Step{step.Independent(loop)} }

// Parallel runs a loop on OpenMP's threads. It may sum integers into a scalar, or find an extreme.
//
//	for i: S    →    #pragma omp parallel for
//	                 for i: S
func Parallel(loop string) Step { return Step{step.Parallel(loop)} }

// Threads is [Parallel] for the iterations of one loop or of several directly inside one another. It
// starts threads only for the sizes that satisfy a condition, such as "n * m >= 65536" or "true".
//
//	for i: for j: S    →    #pragma omp parallel for if(n * m >= 65536) collapse(2)
//	                        for i: for j: S
func Threads(condition string, loops ...string) Step { return Step{step.Threads(condition, loops...)} }

// Wavefront replaces the outermost of some loops by a loop called wave over their sum, and marks the
// next one parallel. The loops may be over points or over tiles.
//
//	for i: for j: S(i, j)    →    for wave: parallel for j: S(wave - j, j)
func Wavefront(loops ...string) Step { return Step{step.Wavefront(loops...)} }

// Pack copies what each iteration of a loop reads of an array into a contiguous local buffer, laid
// out in the order of the loops inside. The reference is an array's name or one use of it, such as "A[j][k]".
// Where [SplitAt] has cut a statement, a part whose copy would be stale goes on reading the array.
//
//	for kt: for i: for k: … B[k]    →    for kt: { B_packed = B[kt…]; for i: for k: … B_packed[k - kt] }
func Pack(reference, loop string) Step { return Step{step.Pack(reference, loop)} }

// When keeps the new order for the sizes that satisfy a condition, such as "m >= 4 && n * m >= 4096".
// For other sizes the loops run as written. [Step.In] picks the nests.
//
//	new loops    →    if (m >= 4) new loops else the source
func When(condition string) Step { return Step{step.When(condition)} }

// Otherwise gives the sizes that [When] turns away a second version, which is the source after steps.
// Those may have a When of their own.
//
//	if (m >= 4) new loops else the source    →    if (m >= 4) new loops else other new loops
func Otherwise(steps ...Step) Step {
	inner := lists.Map(steps, func(s Step) step.Step { return s.step })
	return Step{step.Otherwise(inner...)}
}

// Map replaces the order of whole nests by an affine map in isl's notation. Instances run in the
// order of their images, and a position that is constant only orders the statements. With
// "{ S0[i, j] -> [0, i, j]; S1[i, j, k] -> [1, i, k, j] }":
//
//	for i: for j: { S0; for k: S1 }    →    for i: for j: S0; for i: for k: for j: S1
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
//
//	for t: for i: A[i] = A[i-1] + A[i+1]    →    for t: for i = t … t+n: A[i-t] = …
func Pluto(fusion Fusion) Step { return Step{auto.Pluto(auto.Fusion(fusion))} }

// Feautrier stands for the [Map] with the fewest sequential steps, and marks the loops inside them parallel.
//
//	for i: for j: A[i][j] = A[i-1][j] + A[i][j-1]    →    for i + j: parallel for j: …
func Feautrier() Step { return Step{auto.Feautrier()} }

// Partition stands for a [Map] whose outer loop has iterations that never communicate, and marks it
// parallel. It is refused if there is none.
//
//	for i: for j: A[i][j] = A[i-1][j+1]    →    parallel for i + j: for i: …
func Partition() Step { return Step{auto.Partition()} }
