package machine

// A Limit is the resource that keeps occupancy from being higher.
type Limit string

// The limits.
const (
	LimitWaves           Limit = "wave slots" // nothing: the hardware is full
	LimitRegisters       Limit = "registers"
	LimitScalarRegisters Limit = "scalar registers"
	LimitLocal           Limit = "local memory"
	LimitGroupSize       Limit = "group size"
)
