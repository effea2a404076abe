// Package backend is the back end of a miniature GPU compiler. It estimates the registers, scratch and
// local memory that the vendor's compiler gives a kernel, by doing what that compiler does:
//
//  1. Package ssa lowers the kernel. Private variables that are still indexed at run time are given
//     a home in indexable registers, local memory or scratch, and it is lowered again (homes.go).
//  2. Values are classed as the same for a whole wave, or different in each lane (classes.go).
//  3. They become machine instructions on 32-bit registers, with neighbouring accesses merged
//     (select.go, access.go, bundle.go).
//  4. Liveness is found between blocks, and each block is scheduled twice: for the fewest registers,
//     and to hide latency within the registers that cost no occupancy (live.go, schedule.go, eager.go).
//
// Every constant belongs to one mechanism. Those that differ by vendor are in target.go and nvidia.go.
package backend
