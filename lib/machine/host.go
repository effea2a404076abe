package machine

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
)

// Host describes the running system. The caches' geometry and sharing come from
// the operating system, which tells nothing of policies, latencies or
// bandwidths: those are typical values, marked as assumed. So is the geometry
// on a system that hides it, as some virtual machines do.
func Host() Machine { return host().Clone() }

var host = sync.OnceValue(func() Machine { return describeHost(probeHost()) })

// A hostReport is what an operating system says of its processor.
type hostReport struct {
	origin string // where it says so
	model  string
	cores  int
	caches []hostCache
}

// A hostCache is one of the first core's caches. Ways is zero if not reported.
type hostCache struct {
	level       int
	instruction bool
	Cache
}

// typical holds the assumed figures of a host, by level.
var typical = []Cache{
	{Size: 32 * KiB, Line: 64, Ways: 8, Latency: 4, Bandwidth: 64},
	{Size: 1 * MiB, Line: 64, Ways: 16, Latency: 14, Bandwidth: 32},
	{Size: 32 * MiB, Line: 64, Ways: 16, Latency: 50, Bandwidth: 16},
}

func describeHost(report hostReport) Machine {
	m := Machine{
		Name: "host", Description: report.model,
		Cores:    min(cmp.Or(report.cores, runtime.NumCPU()), maxCores),
		ClockGHz: 3, FlopsPerCycle: hostFlopsPerCycle(),
		Memory: Memory{Latency: 300, Bandwidth: 40}, Costs: hostVectors(report.model),
		TLB: []TLB{
			{Entries: 64, Ways: 4, Page: os.Getpagesize(), MissPenalty: 7},
			{Entries: 2048, Ways: 8, Page: os.Getpagesize(), MissPenalty: 30},
		},
		Sources: []Source{
			{"clock, memory, TLB1, TLB2", Assumed, "typical of current processors"},
			{"peak", Assumed, "two fused multiply-adds a cycle on the widest vectors"},
			{"cost", Assumed, "the vectors that gcc uses for such a processor"},
			{"cores", Documented, cmp.Or(report.origin, "the Go runtime")},
		},
	}
	slices.SortStableFunc(report.caches, func(a, b hostCache) int { return a.level - b.level })
	for _, found := range report.caches {
		m.addHostCache(found, report.origin)
	}
	if len(m.Caches) == 0 {
		m.Caches = slices.Clone(typical)
		m.Caches[2].SharedBy = m.Cores
		m.Sources = append(m.Sources, Source{"L1, L2, L3", Assumed, "the system does not report its caches"})
	}
	return m
}

// addHostCache adds a reported cache, unless its figures make no sense.
func (m *Machine) addHostCache(found hostCache, origin string) {
	cache := found.Cache
	like := typical[min(len(m.Caches), len(typical)-1)]
	geometry := Source{Basis: Documented, Reference: origin}
	if cache.validateGeometry() != nil {
		geometry = Source{Basis: Assumed, Reference: "size and line from " + origin + ", which gives no usable ways"}
		cache.Ways = like.Ways
		for cache.Ways > 1 && cache.validateGeometry() != nil {
			cache.Ways--
		}
	}
	cache.SharedBy = min(cache.SharedBy, m.Cores)
	if cache.validate() != nil {
		return
	}
	name := "L1I"
	if found.instruction {
		if found.level != 1 {
			return
		}
		m.InstructionCache = &cache
	} else {
		cache.Latency, cache.Bandwidth = like.Latency, like.Bandwidth
		name = m.LevelName(len(m.Caches))
		m.Caches = append(m.Caches, cache)
	}
	geometry.Figures = name + " geometry"
	m.Sources = append(m.Sources, geometry,
		Source{name + " sharing", Documented, origin},
		Source{name, Assumed, "typical of current processors"})
}

// hostVectors returns the vectors that compilers use. With AVX-512 they keep to half the width on Intel's cores.
func hostVectors(model string) map[string]float64 {
	bytes, registers := 16.0, 16.0
	switch {
	case cpu.X86.HasAVX512F && strings.Contains(model, "AMD"):
		bytes, registers = 64, 32
	case cpu.X86.HasAVX512F:
		bytes, registers = 32, 32
	case cpu.X86.HasAVX:
		bytes = 32
	case runtime.GOARCH == "arm64":
		registers = 32
	}
	return vectors(bytes, registers)
}

func vectors(bytes, registers float64) map[string]float64 {
	return map[string]float64{"vector_bytes": bytes, "vector_registers": registers}
}

func hostFlopsPerCycle() float64 {
	switch {
	case cpu.X86.HasAVX512F:
		return 32
	case cpu.X86.HasFMA:
		return 16
	}
	return 8
}
