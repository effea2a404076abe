// Package ssa is the middle of a miniature compiler for GPUs and FPGAs. It turns a kernel into the scalar
// instructions, in static single-assignment form, that an optimising compiler would be left with.
//
// A real compiler repeats many passes until nothing changes. Here one walk over the typed tree does
// their work at once, as a partial evaluator: it inlines calls, unrolls loops, folds constants, keeps
// the fields and elements of private variables in values, reuses equal expressions and places each in
// the outermost loop where it is invariant. Where a choice depends on the size of the result, as for
// inlining and unrolling, it lowers the code, measures it, and if need be takes it back and lowers it
// the other way. Three passes follow. They remove dead code, sink values towards their uses, and
// gather the invariant terms of sums.
//
// [Func.Control] tells what decides whether each block runs.
//
// The result is meant to be counted, never run. Builtins stay opaque, and where the exact value of
// something cannot matter to register use, an instruction with the same operands stands in for it.
// That is why the cost model, which has to run a program on its arguments, has a lowering of its own in
// internal/cost/flow.
package ssa
