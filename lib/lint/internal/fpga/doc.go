// Package fpga models how Intel's FPGA compiler pipelines the loops of a single-work-item kernel.
//
// [Analyse] has package ssa inline the kernel's calls and unroll what is unrolled, and makes of the
// result a graph of timed operations in which each rolled loop's body appears once. A loop's structure
// decides whether it is pipelined, and the slowest cycle in its part of the graph decides its
// initiation interval. [Mend] rewrites the source where a remedy is mechanical.
package fpga
