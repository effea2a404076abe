package machine

// Vendors do not publish their replacement policies, prefetchers or set hashes, so
// every level of these presets is LRU, indexed by the low bits of the address.

const (
	kerncraftFile   = "Kerncraft's machine file SapphireRapids_Platinum-8470.yml"
	goldenCoveTable = "hardwaretimes.com, “Intel Sapphire Rapids-SP Cache Hierarchy Revealed”"
	gravitonGuide   = "AWS Graviton Technical Guide (aws/aws-graviton-getting-started)"
	notConfirmed    = "commonly quoted for this core; not checked against the vendor's manual"
	modelChoice     = "the real policy is not published"
)

// SapphireRapids is one socket of the Intel Xeon Platinum 8470.
var SapphireRapids = preset(Machine{
	Name: "sapphire-rapids", Description: "Intel Xeon Platinum 8470, one socket",
	Cores: 52, ClockGHz: 2, FlopsPerCycle: 32,
	InstructionCache: &Cache{Size: 32 * KiB, Line: 64, Ways: 8},
	Caches: []Cache{
		{Size: 48 * KiB, Line: 64, Ways: 12, Latency: 5, Bandwidth: 128},
		{Size: 2 * MiB, Line: 64, Ways: 16, Latency: 16, Bandwidth: 64},
		{Size: 105 * MiB, Line: 64, Ways: 15, Inclusion: Victim, SharedBy: 52, Latency: 70, Bandwidth: 16},
	},
	TLB:    []TLB{{Entries: 96, Ways: 6, Page: 4 * KiB, MissPenalty: 7}, {Entries: 2048, Ways: 8, Page: 4 * KiB, MissPenalty: 30}},
	Memory: Memory{Latency: 230, Bandwidth: 307.2},
	Costs:  vectors(32, 32),
	Sources: []Source{
		{"cores, clock, peak, L2 geometry, L2 bandwidth, L3 inclusion, L3 bandwidth", Documented, kerncraftFile},
		{"L1 geometry, L1I geometry", Documented, goldenCoveTable},
		{"L1 latency", Documented, "Chips and Cheese, “Going Armchair Quarterback on Golden Cove's Caches”"},
		{"L1 bandwidth", Measured, kerncraftFile + ": 242 GB/s of loads at 2 GHz, rounded to two vectors a cycle"},
		{"L3 geometry, L3 sharing", Assumed, "the size is from " + kerncraftFile + "; the ways are not confirmed"},
		{"L2 latency, L3 latency, TLB1, TLB2, memory latency, cost", Assumed, notConfirmed},
		{"memory bandwidth", Assumed, "the peak of eight channels of DDR5-4800"},
		{"L1 policy, L2 policy, L3 policy", Assumed, modelChoice},
	},
})

// Zen4 is one eight-core complex of AMD's Zen 4, as in the Ryzen 7 7700X.
var Zen4 = preset(Machine{
	Name: "zen4", Description: "AMD Zen 4, one eight-core complex",
	Cores: 8, ClockGHz: 4.5, FlopsPerCycle: 16,
	InstructionCache: &Cache{Size: 32 * KiB, Line: 64, Ways: 8},
	Caches: []Cache{
		{Size: 32 * KiB, Line: 64, Ways: 8, Latency: 4, Bandwidth: 64},
		{Size: 1 * MiB, Line: 64, Ways: 8, Latency: 14, Bandwidth: 32},
		{Size: 32 * MiB, Line: 64, Ways: 16, Inclusion: Victim, SharedBy: 8, Latency: 50, Bandwidth: 32},
	},
	TLB:    []TLB{{Entries: 72, Ways: 72, Page: 4 * KiB, MissPenalty: 7}, {Entries: 3072, Ways: 24, Page: 4 * KiB, MissPenalty: 30}},
	Memory: Memory{Latency: 350, Bandwidth: 83.2},
	// A vector of 64 bytes passes through its units in two halves.
	Costs: map[string]float64{
		"vector_bytes": 64, "vector_registers": 32, "adds_per_cycle": 1, "multiplies_per_cycle": 1, "vectors_per_cycle": 2,
		"loads_per_cycle": 1, "stores_per_cycle": 0.5, "divide_vector": 2,
	},
	Sources: []Source{
		{"L1 geometry, L1I geometry, L2 geometry", Documented, "meterpreter.org, “Zen 4 architecture L2 cache capacity will double”"},
		{"cores, L3 sharing", Documented, "AMD's diagram of the Zen 4 complex, in EE Times Japan, December 2022"},
		{"L3 geometry", Assumed, "the size is from AMD's diagram; the ways are Zen 2's, from 7-cpu.com"},
		{"L3 inclusion, L1 bandwidth, L2 bandwidth", Assumed, "as in Zen 2, from 7-cpu.com"},
		{"L1 latency", Documented, "LLVM's X86ScheduleZnver4.td, quoting AMD's optimization guide"},
		{"clock, peak, L2 latency, L3 latency, L3 bandwidth, TLB1, TLB2, memory latency, cost", Assumed, notConfirmed},
		{"memory bandwidth", Assumed, "the peak of two channels of DDR5-5200"},
		{"L1 policy, L2 policy, L3 policy", Assumed, modelChoice},
	},
})

// Graviton4 is one socket of AWS's Graviton4, whose cores are Arm's Neoverse V2.
var Graviton4 = preset(Machine{
	Name: "graviton4", Description: "AWS Graviton4 (Arm Neoverse V2), one socket",
	Cores: 96, ClockGHz: 2.8, FlopsPerCycle: 16,
	InstructionCache: &Cache{Size: 64 * KiB, Line: 64, Ways: 4},
	Caches: []Cache{
		{Size: 64 * KiB, Line: 64, Ways: 4, Latency: 4, Bandwidth: 48},
		{Size: 2 * MiB, Line: 64, Ways: 8, Latency: 11, Bandwidth: 32},
		{Size: 36 * MiB, Line: 64, Ways: 16, SharedBy: 96, Latency: 70, Bandwidth: 16},
	},
	TLB:    []TLB{{Entries: 48, Ways: 48, Page: 4 * KiB, MissPenalty: 5}, {Entries: 2048, Ways: 8, Page: 4 * KiB, MissPenalty: 30}},
	Memory: Memory{Latency: 320, Bandwidth: 537.6},
	Costs: map[string]float64{
		"vector_bytes": 16, "vector_registers": 32, "adds_per_cycle": 4, "multiplies_per_cycle": 4, "vectors_per_cycle": 4,
		"loads_per_cycle": 3, "stores_per_cycle": 2, "add_latency": 2, "multiply_latency": 3,
	},
	Sources: []Source{
		{"cores, clock, L3 sharing", Documented, gravitonGuide},
		{"peak", Documented, gravitonGuide + ": four 128-bit vector units"},
		{"L1, L2, L3, TLB1, TLB2, memory latency, cost", Assumed, notConfirmed},
		{"L1I geometry, L1 geometry, L2 geometry", Documented, gravitonGuide + "; ways and lines from Arm's learning path on the memory subsystem"},
		{"L3 geometry", Assumed, "the size is from the " + gravitonGuide + "; the ways are not confirmed"},
		{"memory bandwidth", Assumed, "the peak of twelve channels of DDR5-5600"},
		{"L1 policy, L2 policy, L3 policy", Assumed, modelChoice},
	},
})
