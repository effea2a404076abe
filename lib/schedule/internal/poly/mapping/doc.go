// Package mapping maps the regions of a function onto a GPU.
//
// A region is sliced, never reordered. Each statement gets host coordinates, which are loops around
// a launch, and grid coordinates, which no dependence crosses. A thread runs the instances at one
// or several grid points in the order of the source. Only a reduction is shared among threads.
//
// The file partition finds those coordinates, and host writes the loops and launches. A launch becomes
// one of three kinds of kernel: rows, product, or else the general one of kernel and phase, with
// registers and shared for its storage and total for a reduction across the grid. A loop of the host
// may instead become one kernel that runs several steps: timetile, stream or fronts. The files memory,
// transfers, resident and parts size the arrays and move them, to one device or several.
package mapping
