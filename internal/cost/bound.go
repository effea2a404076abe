// Package cost says what operations and bytes cost on a machine.
package cost

// A Bound is something that time goes to.
type Bound string

// Memory is the bandwidth of what lies below the last cache.
const Memory Bound = "memory"
