// Package mapping maps the regions of a function onto a GPU.
//
// A region is sliced, never reordered. Each statement gets host coordinates, which are loops around
// a launch, and grid coordinates, which no dependence crosses. A thread runs the instances at one
// or several grid points in the order of the source, so sums keep their order and threads never
// wait for one another's results.
//
// The passes are: partition, which finds those coordinates; memory, which sizes and moves the
// arrays; kernel and phase, which write a thread's code, with registers and shared for its
// storage; timetile, which runs several steps of a stencil in one launch; and host.
package mapping
