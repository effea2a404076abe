// Package poly is the polyhedral model of a function's loop nests.
//
// [Extract] finds the regions that can be modelled and returns a [Scop] for each: statements with
// their iteration domains and accesses, and the exact dependences between them. A [Schedule] is an
// order of a Scop's statement instances, which [Schedule.Check] proves legal. The subpackages
// change schedules (step), choose them (auto) and turn them back into trees (codegen).
//
// Everything holds isl values, and so lives within one call of isl.Do.
//
// What is not affine is modelled conservatively. A subscript that cannot be analysed may touch any
// element, and a branch or loop that depends on data becomes one opaque statement. What is affine
// only for some values of the parameters, such as unsigned arithmetic or A[i*lda+j], narrows
// [Scop.Assumed], which generated code tests at run time. The model reads a region in its plain form
// (package plain), and takes different variables to reach different memory, which package guard tests.
package poly
