// Package loop holds the one program type that every analysis takes.
//
// A [Program] comes from C, C++, OpenCL C, CUDA or HIP, through [Parse], [ReadFile] or a %%c, %%cpp,
// %%opencl or %%cuda cell, or from a pipeline or a schedule. It is immutable. It shows itself as
// highlighted source, [Program.Emit] writes it out, [Run] evaluates it in process, and [Verify] and
// [Bench] compare it with other programs.
package loop
