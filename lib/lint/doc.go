// Package lint says, from source alone, what a vendor's compiler will do to a kernel, why, and what
// to change. No SDK is needed.
//
// [Spills] estimates one GPU kernel's registers, scratch, local memory and occupancy, and shows the
// pressure beside its source. [Require] fails unless the kernel keeps to a [Budget]. [Quota] applies
// a popular rule of thumb instead, for comparison. [Pipelining] estimates the loop report of a kernel
// for an FPGA, and rewrites the kernel where a remedy is mechanical.
//
// [Check] and [CheckFiles] run every [Rule] on every kernel and return a [Report], which can be
// written as text, JSON or SARIF. A comment turns a rule off for its own line, or for the next if it
// stands alone, or for a whole kernel if that line is the kernel's first:
//
//	float table[64]; // loopbook:ignore scratch-variable it is read once
//
// and loopbook:file-ignore does so for its file.
package lint
