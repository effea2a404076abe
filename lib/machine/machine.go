// Package machine describes processors as plain data: caches, TLBs, cores,
// peak rates and, for an accelerator, its registers and limits.
//
// A [Machine] comes from a preset such as [Zen4], from the running system
// ([Host]), from a JSON file ([Load]) or from a literal:
//
//	machine.Machine{Caches: []machine.Cache{{Size: 32 * machine.KiB, Line: 64, Ways: 8}}}
//
// Its Sources say where each figure comes from, and whether it is documented,
// measured or assumed.
package machine

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Units for sizes in bytes.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

// A Machine is a processor and its memory hierarchy. A zero rate or latency
// means that the figure is not known.
//
// Copies of a Machine share their slices. Use [Machine.Clone] or
// [Machine.WithCache] to vary a preset without changing it.
type Machine struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`

	// Caches are the levels that data passes through, L1 first.
	Caches []Cache `json:"caches,omitempty"`
	// InstructionCache stands beside Caches[0] and shares the levels below it.
	InstructionCache *Cache `json:"instruction_cache,omitempty"`
	// TLB holds the levels of the data TLB, the first level first.
	TLB    []TLB  `json:"tlb,omitempty"`
	Memory Memory `json:"memory,omitzero"`

	// Cores is the number of cores. Zero means one.
	Cores    int     `json:"cores,omitempty"`
	ClockGHz float64 `json:"clock_ghz,omitempty"`
	// FlopsPerCycle is one core's peak in double precision.
	FlopsPerCycle float64 `json:"flops_per_cycle,omitempty"`

	// Costs holds what operations take, by name, for predicting
	// time. Those that are left out have typical values. `loopbook calibrate` measures a CPU's.
	Costs map[string]float64 `json:"costs,omitempty"`

	// GPU is nil for a CPU.
	GPU *GPU `json:"gpu,omitempty"`
	// FPGA is nil for any other machine.
	FPGA *FPGA `json:"fpga,omitempty"`

	Sources []Source `json:"sources,omitempty"`
}

// Memory is what lies below the last cache.
type Memory struct {
	// Latency is the time from a load to its use, in cycles.
	Latency float64 `json:"latency,omitempty"`
	// Bandwidth is what all cores together can draw, in GB/s.
	Bandwidth float64 `json:"bandwidth,omitempty"`
}

// A TLB is one level of an LRU translation buffer.
type TLB struct {
	Entries int `json:"entries"`
	// Ways equals Entries, or is [FullyAssociative], for a single set.
	Ways int `json:"ways"`
	// Page is the page size in bytes.
	Page int `json:"page"`
	// MissPenalty is what a miss in this level adds to an access, in cycles.
	MissPenalty float64 `json:"miss_penalty,omitempty"`
}

// Basis says how far a figure can be trusted.
type Basis string

// The bases of a figure.
const (
	Documented Basis = "documented" // stated in a document, or by the operating system
	Measured   Basis = "measured"   // found by a benchmark
	Assumed    Basis = "assumed"    // a plausible value that nothing confirms
)

// A Source says where some of a machine's figures come from.
type Source struct {
	// Figures names them as the machine's table does, separated by commas:
	// "L1 latency, clock". A first word alone, such as "L2", covers every
	// figure that starts with it and has no source of its own.
	Figures string `json:"figures"`
	Basis   Basis  `json:"basis"`
	// Reference is the document, the benchmark or the reasoning.
	Reference string `json:"reference,omitempty"`
}

// SourceOf returns the source of a figure such as "L1 latency", and whether
// the machine gives one.
func (m Machine) SourceOf(figure string) (Source, bool) {
	var best Source
	longest := 0
	for _, source := range m.Sources {
		for name := range strings.SplitSeq(source.Figures, ",") {
			name = strings.TrimSpace(name)
			covers := figure == name || strings.HasPrefix(figure, name+" ")
			if covers && len(name) >= longest {
				best, longest = source, len(name)
			}
		}
	}
	return best, longest > 0
}

// LevelName returns the name of Caches[level]: its own, or "L1", "L2" and so on.
func (m Machine) LevelName(level int) string {
	if level >= 0 && level < len(m.Caches) && m.Caches[level].Name != "" {
		return m.Caches[level].Name
	}
	return "L" + strconv.Itoa(level+1)
}

// Clone returns a copy that can be changed without changing m.
func (m Machine) Clone() Machine {
	m.Caches = slices.Clone(m.Caches)
	m.TLB = slices.Clone(m.TLB)
	m.Costs = maps.Clone(m.Costs)
	m.Sources = slices.Clone(m.Sources)
	if m.InstructionCache != nil {
		m.InstructionCache = new(*m.InstructionCache)
	}
	if m.FPGA != nil {
		m.FPGA = new(*m.FPGA)
	}
	if m.GPU != nil {
		m.GPU = m.GPU.clone()
	}
	return m
}

// WithCache returns a copy of m in which change has been applied to the cache
// of the given name, such as "L1". The changed figures are marked assumed.
func (m Machine) WithCache(name string, change func(*Cache)) (Machine, error) {
	level, err := m.level(name)
	if err = errors.Join(err, m.checkPresetIntact()); err != nil {
		return Machine{}, err
	}
	changed := m.Clone()
	change(&changed.Caches[level])
	before := m.Caches[level].figures(m.LevelName(level))
	for _, after := range changed.Caches[level].figures(changed.LevelName(level)) {
		if !slices.Contains(before, after) {
			changed.Sources = append(changed.Sources, Source{after.name, Assumed, "set with WithCache"})
		}
	}
	return changed, changed.Validate()
}
