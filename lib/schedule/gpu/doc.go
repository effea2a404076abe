// Package gpu turns loop nests and pipelines into kernels for CUDA, HIP and OpenCL.
//
// [Map] returns a program like any other: loop.Verify checks it without a GPU, loop.Bench runs it
// on one, and Emit writes it out with its host code. [PlanOf] says what went where and why, and
// [Launches] gives each kernel in the form that lint and cachesim take. [Rewrite] maps a whole file.
//
// Floating-point sums keep their order unless [Reassociate] is given. So results are the sequential
// program's, except that the vendor's compiler may fuse products into sums and has its own math functions.
package gpu
