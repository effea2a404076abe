package cost

import (
	"cmp"
	"math"

	"loopbook/lib/machine"
)

// A CPU holds what a core's operations cost. Times are in cycles. The fields' JSON names are the
// keys of a machine's Costs.
type CPU struct {
	// VectorBytes is the width that the compiler vectorises for, and Registers how many vectors it has.
	VectorBytes float64 `json:"vector_bytes"`
	Registers   float64 `json:"vector_registers"`

	// How many of each can start in a cycle. Loads and stores are of floats or vectors.
	Issue      float64 `json:"issue_width"`
	Integers   float64 `json:"integers_per_cycle"`
	Adds       float64 `json:"adds_per_cycle"`
	Multiplies float64 `json:"multiplies_per_cycle"`
	Vectors    float64 `json:"vectors_per_cycle"` // of all kinds together
	Loads      float64 `json:"loads_per_cycle"`
	Stores     float64 `json:"stores_per_cycle"`

	AddLatency      float64 `json:"add_latency"`
	MultiplyLatency float64 `json:"multiply_latency"`
	// ForwardLatency is from a store to a load of the same float.
	ForwardLatency float64 `json:"forward_latency"`
	// Window is how many operations can wait for their operands while later ones go ahead.
	Window     float64 `json:"window"`
	Mispredict float64 `json:"mispredict"`

	// Each of these occupies the divider.
	DivideFloat   float64 `json:"divide_float"`
	DivideDouble  float64 `json:"divide_double"`
	RootFloat     float64 `json:"root_float"`
	RootDouble    float64 `json:"root_double"`
	DivideInteger float64 `json:"divide_integer"`
	// DivideVector is how many times longer a vector takes, and DivideLatency is that of a double.
	DivideVector  float64 `json:"divide_vector"`
	DivideLatency float64 `json:"divide_latency"`

	// Calls of the C library, when they do not wait for each other.
	Call       float64 `json:"call"` // of something as short as fmax
	ExpFloat   float64 `json:"exp_float"`
	ExpDouble  float64 `json:"exp_double"`
	LogFloat   float64 `json:"log_float"`
	LogDouble  float64 `json:"log_double"`
	SinFloat   float64 `json:"sin_float"`
	SinDouble  float64 `json:"sin_double"`
	PowFloat   float64 `json:"pow_float"`
	PowDouble  float64 `json:"pow_double"`
	TanhFloat  float64 `json:"tanh_float"`
	TanhDouble float64 `json:"tanh_double"`

	// LastShare is how much of the last cache other programs leave.
	LastShare float64 `json:"last_cache_share"`
	// CoreBytes is what one core can draw from memory in a cycle, and WriteBack what writing a
	// line back costs beside fetching it, as a share of that.
	CoreBytes float64 `json:"core_memory_bytes"`
	WriteBack float64 `json:"write_back_share"`
	// What a line costs among others like it, if they come at random or at a stride of several lines.
	// Those that a machine leaves out follow from its latencies.
	StrayL2       float64 `json:"stray_l2"`
	StrayL3       float64 `json:"stray_l3"`
	StrayMemory   float64 `json:"stray_memory"`
	StridedL2     float64 `json:"strided_l2"`
	StridedL3     float64 `json:"strided_l3"`
	StridedMemory float64 `json:"strided_memory"`
	// Misses that all fall in one set of L1 wait for each other. These are what each then costs: a load
	// from L2, a load from further away, and a store.
	CrowdedNear  float64 `json:"crowded_near"`
	CrowdedFar   float64 `json:"crowded_far"`
	CrowdedStore float64 `json:"crowded_store"`
	// PageWalk is what a miss in the last TLB adds, when others overlap it.
	PageWalk float64 `json:"page_walk"`

	// LoopStart is to enter an inner loop and finish its tail, StreamStart for the prefetcher to
	// pick up a new row in memory, and Fork to start and join the threads of a parallel loop.
	LoopStart   float64 `json:"loop_start"`
	StreamStart float64 `json:"stream_start"`
	Fork        float64 `json:"fork"`

	clock  float64 // in hertz
	cores  int
	line   float64
	levels []level // the caches, then memory
	tlb    []machine.TLB
	// memoryBytes is what all cores together can draw in a cycle.
	memoryBytes float64
}

// A level is a cache or the memory, as one core sees it.
type level struct {
	name               string
	size               float64
	sharedBy           float64
	latency, bandwidth float64
	stray, strided     float64
}

// typicalCPU is a core of about 2022 with vectors of 256 bits.
var typicalCPU = CPU{
	VectorBytes: 32, Registers: 16,
	Issue: 6, Integers: 4, Adds: 2, Multiplies: 2, Vectors: 3, Loads: 2, Stores: 1,
	AddLatency: 3, MultiplyLatency: 4, ForwardLatency: 8, Window: 100, Mispredict: 18,
	DivideFloat: 4, DivideDouble: 5, RootFloat: 5, RootDouble: 9, DivideInteger: 7, DivideVector: 1, DivideLatency: 13,
	Call: 6, ExpFloat: 10, ExpDouble: 14, LogFloat: 10, LogDouble: 14, SinFloat: 14, SinDouble: 30,
	PowFloat: 20, PowDouble: 45, TanhFloat: 50, TanhDouble: 55,
	LastShare: 1, CoreBytes: 6, WriteBack: 0.5, CrowdedNear: 6, CrowdedFar: 20, CrowdedStore: 25, PageWalk: 15,
	LoopStart: 8, StreamStart: 60, Fork: 4000,
}

// CPUOf returns the costs of a machine's cores, with typical figures for what it does not state.
func CPUOf(m machine.Machine) *CPU {
	c, _ := newCPU(m) // [Time] reports a cost with an unknown name
	return c
}

func newCPU(m machine.Machine) (*CPU, error) {
	const typicalGHz, typicalGBs, typicalLatency, flopsOf256Bits = 3, 40, 300, 16
	c := typicalCPU
	if m.FlopsPerCycle > 0 && m.FlopsPerCycle < flopsOf256Bits {
		c.VectorBytes /= 2
	}
	err := override(&c, m)
	c.clock, c.cores, c.line, c.tlb = cmp.Or(m.ClockGHz, typicalGHz)*giga, max(m.Cores, 1), 64, m.TLB
	c.memoryBytes = cmp.Or(m.Memory.Bandwidth, typicalGBs) * giga / c.clock
	typical := []level{{latency: 4, bandwidth: 64}, {latency: 14, bandwidth: 32}, {latency: 50, bandwidth: 16}}
	for i, cache := range m.Caches {
		like := typical[min(i, len(typical)-1)]
		c.line = float64(m.Caches[0].Line)
		c.levels = append(c.levels, level{
			name: m.LevelName(i), size: float64(cache.Size), sharedBy: float64(max(cache.SharedBy, 1)),
			latency: cmp.Or(cache.Latency, like.latency), bandwidth: cmp.Or(cache.Bandwidth, like.bandwidth),
		})
	}
	if last := len(c.levels) - 1; last > 0 {
		c.levels[last].size *= c.LastShare
	}
	c.levels = append(c.levels, level{
		name: string(Memory), size: math.Inf(1), sharedBy: 1,
		latency: cmp.Or(m.Memory.Latency, typicalLatency), bandwidth: min(c.CoreBytes, c.memoryBytes),
	})
	const inFlight = 16
	for i := range c.levels {
		l, stray, strided := &c.levels[i], c.StrayL3, c.StridedL3
		if i == len(c.levels)-1 {
			stray, strided = c.StrayMemory, c.StridedMemory
		} else if i <= 1 {
			stray, strided = c.StrayL2*float64(i), c.StridedL2*float64(i)
		}
		l.stray = cmp.Or(stray, max(c.line/l.bandwidth, l.latency/inFlight))
		l.strided = cmp.Or(strided, l.stray)
	}
	return &c, err
}

// MemoryBandwidth returns the bytes that some cores can draw from memory in a second.
func (c *CPU) MemoryBandwidth(cores int) float64 {
	return min(c.CoreBytes*float64(cores), c.memoryBytes) * c.clock
}

// Lanes returns how many elements of that many bytes a vector holds.
func (c *CPU) Lanes(elemBytes int) int { return max(int(c.VectorBytes)/max(elemBytes, 1), 1) }

// Chains returns how many independent sums it takes to hide the latency of an addition.
func (c *CPU) Chains() int { return int(math.Ceil(c.AddLatency * c.Adds)) }

// Arithmetic returns the cycles of simple operations of mixed kinds, done that many lanes at a time.
func (c *CPU) Arithmetic(operations, lanes float64) float64 { return operations / lanes / c.Vectors }

// holder returns the first level that holds a working set, while all cores have one like it.
func (c *CPU) holder(workingSet float64) level {
	const usable = 0.75
	for _, l := range c.levels {
		if workingSet <= usable*l.size/l.sharedBy {
			return l
		}
	}
	return c.levels[len(c.levels)-1]
}

// Transfer returns the cycles to stream bytes of a working set through a core.
func (c *CPU) Transfer(bytes, workingSet float64) float64 {
	return bytes / c.holder(workingSet).bandwidth
}

// Walk returns the cycles of one access of an inner loop that steps through a working set, without
// the instruction itself.
func (c *CPU) Walk(strideBytes, elemBytes, workingSet float64) float64 {
	stride := math.Abs(strideBytes)
	if stride == 0 {
		return 0
	}
	if stride <= c.line {
		return c.Transfer(max(stride, elemBytes), workingSet)
	}
	return c.holder(workingSet).strided
}

// Shared returns the cycles that work takes when it is dealt to the cores in that many equal tasks.
func (c *CPU) Shared(cycles, tasks float64) float64 {
	return cycles*math.Ceil(tasks/float64(c.cores))/max(tasks, 1) + c.Fork
}
