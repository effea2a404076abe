package machine

import "loopbook/internal/gpumem"

const (
	gpuFigures     = "target, waves, groups, registers, scalar registers, local memory"
	notChecked     = "not checked against hardware"
	cudaGuide      = "CUDA C++ Programming Guide, compute capability "
	fromClangUsage = "the limits behind clang 19's kernel-resource-usage remarks for this target"
)

// RX570 is AMD's Radeon RX 570 (Polaris, GCN 4).
var RX570 = preset(Machine{
	Name: "rx570", Description: "AMD Radeon RX 570 (GCN 4, gfx803)",
	Cores: 32, ClockGHz: 1.244, FlopsPerCycle: 8,
	Caches: []Cache{
		{Size: 16 * KiB, Line: 64, Ways: 64, WriteThrough: true, Latency: 120, Bandwidth: 64},
		{Size: 2 * MiB, Line: 64, Ways: 16, SharedBy: 32, Latency: 240},
	},
	Memory: Memory{Latency: 400, Bandwidth: 224},
	Costs:  map[string]float64{"float_lanes": 64, "int_lanes": 64, "l2_bytes": 512},
	GPU: &GPU{
		Vendor: AMD, Target: "gfx803",
		WaveSize: 64, SIMDs: 4, MaxWaves: 10, MaxGroups: 16, MaxGroupSize: 1024,
		Registers:       Pool{Total: 256, Max: 256, Granule: 4},
		ScalarRegisters: Pool{Total: 800, Max: 108},
		Local:           Pool{Total: 64 * KiB, Max: 64 * KiB, Granule: 512},
		Memory:          gpumem.Rules{Banks: 32, IgnoresKeep: true},
	},
	Sources: []Source{
		{"cores, clock, peak, memory bandwidth", Documented, "AMD's product specification"},
		{"L1, L2, local memory banks", Documented, "AMD's descriptions of GCN and Polaris"},
		{"L1 geometry", Assumed, "16 KiB and 64-byte lines are documented; the ways are given as 4 or as 64"},
		{"L1 hints, L1 latency, L2 latency, memory latency, cost", Assumed, notChecked},
		{gpuFigures, Documented, fromClangUsage},
	},
})

// cdna returns the core that the Instinct cards share. Half of its 512 registers are accumulators,
// which take what overflows the other half.
func cdna(target string) *GPU {
	return &GPU{
		Vendor: AMD, Target: target,
		WaveSize: 64, SIMDs: 4, MaxWaves: 8, MaxGroups: 16, MaxGroupSize: 1024,
		Registers:       Pool{Total: 512, Max: 512, Granule: 8},
		ScalarRegisters: Pool{Total: 800, Max: 108},
		Local:           Pool{Total: 64 * KiB, Max: 64 * KiB, Granule: 512},
		Memory:          gpumem.Rules{Banks: 32, IgnoresKeep: true},
	}
}

// MI210 is AMD's Instinct MI210 (CDNA 2).
var MI210 = preset(Machine{
	Name: "mi210", Description: "AMD Instinct MI210 (CDNA 2, gfx90a)",
	Cores: 104, ClockGHz: 1.7, FlopsPerCycle: 128,
	Caches: []Cache{
		{Size: 16 * KiB, Line: 64, Ways: 64, WriteThrough: true, Latency: 120, Bandwidth: 64},
		{Size: 8 * MiB, Line: 64, Ways: 16, SharedBy: 104, Latency: 250, Bandwidth: 64},
	},
	Memory: Memory{Latency: 600, Bandwidth: 1638},
	Costs:  map[string]float64{"float_lanes": 64, "int_lanes": 64, "l2_bytes": 2048},
	GPU:    cdna("gfx90a"),
	Sources: []Source{
		{"L1, L2, local memory banks, memory latency, cost", Assumed, "the caches' sizes are AMD's; L2's lines of 128 bytes are taken as two of 64; " + notChecked},
		{"cores, clock, peak, memory bandwidth", Documented, "AMD's product specification"},
		{gpuFigures, Documented, fromClangUsage},
	},
})

// MI300X is AMD's Instinct MI300X (CDNA 3).
var MI300X = preset(Machine{
	Name: "mi300x", Description: "AMD Instinct MI300X (CDNA 3, gfx942)",
	Cores: 304, ClockGHz: 2.1, FlopsPerCycle: 128,
	Caches: []Cache{
		{Size: 32 * KiB, Line: 128, Ways: 64, WriteThrough: true, Latency: 120, Bandwidth: 128},
		{Size: 32 * MiB, Line: 128, Ways: 16, SharedBy: 304, Latency: 250, Bandwidth: 64},
	},
	Memory: Memory{Latency: 750, Bandwidth: 5300},
	Costs:  map[string]float64{"float_lanes": 64, "int_lanes": 64, "l2_bytes": 16384},
	GPU:    cdna("gfx942"),
	Sources: []Source{
		{"L1, L2, local memory banks, memory latency, cost", Assumed, "the eight dies' L2s of 4 MiB are taken as one, and the Infinity Cache is left out; " + notChecked},
		{"cores, clock, peak, memory bandwidth", Documented, "AMD's product specification"},
		{gpuFigures, Documented, fromClangUsage},
	},
})

// RX6800 is AMD's Radeon RX 6800 (RDNA 2) with waves of 32. A core is a
// work-group processor, which is a pair of compute units.
var RX6800 = preset(Machine{
	Name: "rx6800", Description: "AMD Radeon RX 6800 (RDNA 2, gfx1030)",
	Cores: 30, ClockGHz: 2.105, FlopsPerCycle: 16,
	Caches: []Cache{
		{Size: 32 * KiB, Line: 128, Ways: 32, WriteThrough: true, Latency: 100, Bandwidth: 256},
		{Size: 4 * MiB, Line: 128, Ways: 16, SharedBy: 30, Latency: 220, Bandwidth: 128},
	},
	Memory: Memory{Latency: 550, Bandwidth: 512},
	Costs:  map[string]float64{"int_lanes": 128, "l2_bytes": 2048},
	GPU: &GPU{
		Vendor: AMD, Target: "gfx1030",
		WaveSize: 32, SIMDs: 4, MaxWaves: 16, MaxGroups: 32, MaxGroupSize: 1024,
		Registers:       Pool{Total: 1024, Max: 256, Granule: 16},
		ScalarRegisters: Pool{Max: 108},
		Local:           Pool{Total: 128 * KiB, Max: 64 * KiB, Granule: 1024},
		Memory:          gpumem.Rules{Banks: 32, IgnoresKeep: true},
	},
	Sources: []Source{
		{"L1, L2, local memory banks, memory latency, cost", Assumed, "L1 stands for both compute units' L0; the graphics L1 and the Infinity Cache are left out; " + notChecked},
		{"cores, clock, peak, memory bandwidth", Documented, "AMD's product specification"},
		{gpuFigures, Documented, fromClangUsage},
	},
})

// A100 is NVIDIA's A100 SXM with 80 GB (Ampere).
var A100 = preset(Machine{
	Name: "a100", Description: "NVIDIA A100 SXM 80 GB (Ampere, sm_80)",
	Cores: 108, ClockGHz: 1.41, FlopsPerCycle: 64,
	Caches: []Cache{
		{Size: 192 * KiB, Line: 128, Sector: 32, Ways: 4, WriteThrough: true, Latency: 33, Bandwidth: 128},
		{Size: 40 * MiB, Line: 128, Sector: 32, Ways: 16, SharedBy: 108, Latency: 220, Bandwidth: 64},
	},
	Memory: Memory{Latency: 560, Bandwidth: 2039},
	Costs:  map[string]float64{"float_lanes": 64, "l2_bytes": 3200},
	GPU: &GPU{
		Vendor: NVIDIA, Target: "sm_80",
		WaveSize: 32, SIMDs: 4, MaxWaves: 16, MaxGroups: 32, MaxGroupSize: 1024,
		Registers: Pool{Total: 512, Max: 255, Granule: 8},
		Local:     Pool{Total: 164 * KiB, Max: 163 * KiB, Granule: 128, Reserved: 1 * KiB},
		Memory:    likeHopper(true, 0, 8*KiB, 16*KiB, 32*KiB, 64*KiB, 100*KiB, 132*KiB, 164*KiB),
	},
	Sources: []Source{
		{"cores, clock, peak, memory bandwidth", Documented, "NVIDIA's product specification"},
		{gpuFigures + ", L1 carve-outs, local memory banks", Documented, cudaGuide + "8.0"},
		{"L1, L2, memory latency, cost", Assumed, "the caches' sizes are NVIDIA's, and their rules are the H100's; " + notChecked},
	},
})

// RTX4090 is NVIDIA's GeForce RTX 4090 (Ada Lovelace).
var RTX4090 = preset(Machine{
	Name: "rtx4090", Description: "NVIDIA GeForce RTX 4090 (Ada, sm_89)",
	Cores: 128, ClockGHz: 2.52, FlopsPerCycle: 4,
	Caches: []Cache{
		{Size: 128 * KiB, Line: 128, Sector: 32, Ways: 4, WriteThrough: true, Latency: 33, Bandwidth: 128},
		{Size: 72 * MiB, Line: 128, Sector: 32, Ways: 16, SharedBy: 128, Latency: 280, Bandwidth: 64},
	},
	Memory: Memory{Latency: 600, Bandwidth: 1008},
	Costs:  map[string]float64{"l2_bytes": 2048},
	GPU: &GPU{
		Vendor: NVIDIA, Target: "sm_89",
		WaveSize: 32, SIMDs: 4, MaxWaves: 12, MaxGroups: 24, MaxGroupSize: 1024,
		Registers: Pool{Total: 512, Max: 255, Granule: 8},
		Local:     Pool{Total: 100 * KiB, Max: 99 * KiB, Granule: 128, Reserved: 1 * KiB},
		Memory:    likeHopper(false, 0, 8*KiB, 16*KiB, 32*KiB, 64*KiB, 100*KiB),
	},
	Sources: []Source{
		{"cores, clock, peak, memory bandwidth", Documented, "NVIDIA's product specification"},
		{gpuFigures + ", L1 carve-outs, local memory banks", Documented, cudaGuide + "8.9"},
		{"L1, L2, memory latency, cost", Assumed, "the caches' sizes are NVIDIA's, and their rules are the H100's; " + notChecked},
	},
})

// likeHopper returns those of the H100's rules that do not depend on its number of sets.
func likeHopper(halves bool, carveOuts ...int) gpumem.Rules {
	return gpumem.Rules{
		CarveOuts: carveOuts, Slices: 4, ProtectedHits: 2, Banks: 32, L2Fetch: 64, L2Halves: halves,
		BypassTakesRoom: true, StoreEmptiesBusyLine: true, IgnoresKeep: true, IgnoresStoreBypass: true,
	}
}

// H100 is NVIDIA's H100 SXM (Hopper).
var H100 = preset(Machine{
	Name: "h100", Description: "NVIDIA H100 SXM (Hopper, sm_90)",
	Cores: 132, ClockGHz: 1.98, FlopsPerCycle: 128,
	Caches: []Cache{
		{Size: 256 * KiB, Line: 128, Sector: 32, Ways: 4, WriteThrough: true, Latency: 33, Bandwidth: 128},
		{Size: 50 * MiB, Line: 128, Sector: 32, Ways: 16, SharedBy: 132, Latency: 284, Bandwidth: 64},
	},
	Memory: Memory{Latency: 700, Bandwidth: 3352},
	GPU: &GPU{
		Vendor: NVIDIA, Target: "sm_90",
		WaveSize: 32, SIMDs: 4, MaxWaves: 16, MaxGroups: 32, MaxGroupSize: 1024,
		Registers: Pool{Total: 512, Max: 255, Granule: 8},
		Local:     Pool{Total: 228 * KiB, Max: 227 * KiB, Granule: 128, Reserved: 1 * KiB},
		Memory: gpumem.Rules{
			CarveOuts: []int{0, 8 * KiB, 16 * KiB, 32 * KiB, 64 * KiB, 100 * KiB, 132 * KiB, 164 * KiB, 196 * KiB, 228 * KiB},
			Withheld:  7 * KiB, Slices: 4, ProtectedHits: 2, Banks: 32, L2Fetch: 64, L2Halves: true,
			BypassTakesRoom: true, StoreEmptiesBusyLine: true, IgnoresKeep: true, IgnoresStoreBypass: true,
			SetHash: []int{384, 128, 412, 247, 283, 504, 184, 318, 152, 475, 236, 479, 343, 404, 358, 238, 405, 289, 172, 377, 76},
		},
	},
	Sources: []Source{
		{"cores, clock, peak, memory bandwidth", Documented, "NVIDIA's product specification"},
		{gpuFigures, Documented, cudaGuide + "9.0"},
		{"L1 carve-outs, local memory banks", Documented, cudaGuide + "9.0"},
		{"L1", Measured, "timing single loads of one warp on an H100 80GB HBM3; 256 KiB is documented"},
		{"L1 hints", Measured, "timed loads, and Nsight Compute's counters"},
		{"L1 stores", Assumed, "the rule that comes closest to the counters of kernels that update at random"},
		{"L2 geometry", Assumed, "50 MiB and the sectors are documented; the ways are not"},
		{"L2 fetch, L2 halves", Measured, "Nsight Compute's counters of strided reads and of tables that all multiprocessors read"},
		{"L2", Assumed, "the real policy is not published"},
		{"L1 latency, L1 bandwidth, L2 latency, L2 bandwidth, memory latency", Measured, "chains and streams of loads on an H100 80GB HBM3"},
	},
})

// Ascend is one vector core of Huawei's Ascend in SIMT mode, with its DCache.
// Little of it is documented.
var Ascend = preset(Machine{
	Name: "ascend", Description: "Huawei Ascend, one vector core in SIMT mode",
	Cores:  1,
	Caches: []Cache{{Name: "DCache", Size: 32 * KiB, Line: 128, Ways: 4, WriteThrough: true, Latency: 30}},
	Memory: Memory{Latency: 500},
	GPU: &GPU{
		Vendor: Huawei, Target: "simt",
		WaveSize: 32, SIMDs: 4, MaxWaves: 16, MaxGroups: 1, MaxGroupSize: 2048,
		Registers: Pool{Total: 256, Max: 127},
		Local:     Pool{Total: 216 * KiB, Max: 216 * KiB},
	},
	Sources: []Source{
		{"DCache geometry", Assumed, "32 KiB and 128-byte lines are from CANN's data_cache_hint sample; the ways are not documented"},
		{"DCache hints", Documented, "CANN's guide to DCache access: asc_ldcg and asc_stcg pass it by, asc_ldca has priority"},
		{"waves", Assumed, "warps of 32 are from the same sample; the rest is not confirmed"},
		{"DCache, cores, target, groups, registers, local memory, memory latency", Assumed, notChecked},
	},
})
