package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// A figure is one row of a machine's table. Sources refer to it by its name.
type figure struct{ name, value string }

func (m Machine) figures() []figure {
	var rows []figure
	rows = appendKnown(rows, "cores", float64(m.Cores), "")
	rows = appendKnown(rows, "clock", m.ClockGHz, " GHz")
	rows = appendKnown(rows, "peak", m.FlopsPerCycle, " flops/cycle/core")
	if m.InstructionCache != nil {
		rows = append(rows, figure{"L1I geometry", m.InstructionCache.geometry()})
	}
	for level, cache := range m.Caches {
		rows = append(rows, cache.figures(m.LevelName(level))...)
	}
	for level, tlb := range m.TLB {
		name := "TLB" + strconv.Itoa(level+1)
		ways := describeWays(tlb.Ways, tlb.Entries)
		rows = append(rows, figure{name + " geometry", fmt.Sprintf("%d entries, %s, %s pages", tlb.Entries, ways, describeSize(tlb.Page))})
		rows = appendKnown(rows, name+" miss penalty", tlb.MissPenalty, " cycles")
	}
	rows = appendKnown(rows, "memory latency", m.Memory.Latency, " cycles")
	rows = appendKnown(rows, "memory bandwidth", m.Memory.Bandwidth, " GB/s")
	if m.FPGA != nil {
		rows = append(rows, m.FPGA.figures()...)
	}
	if m.GPU != nil && len(m.Caches) > 0 {
		rows = append(rows, ruleFigures(m.GPU.Memory, m.LevelName(0))...)
	}
	if m.GPU != nil {
		rows = append(rows, m.GPU.figures()...)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Costs)) {
		rows = appendKnown(rows, "cost "+name, m.Costs[name], "")
	}
	return rows
}

func (c Cache) figures(level string) []figure {
	rows := []figure{{level + " geometry", c.geometry()}, {level + " policy", c.rules()}}
	if c.relatesToAbove() {
		rows = append(rows, figure{level + " inclusion", string(c.Inclusion)})
	}
	if c.SharedBy > 1 {
		rows = append(rows, figure{level + " sharing", fmt.Sprintf("%d cores", c.SharedBy)})
	}
	rows = appendKnown(rows, level+" latency", c.Latency, " cycles")
	return appendKnown(rows, level+" bandwidth", c.Bandwidth, " bytes/cycle")
}

// String describes the cache in a line.
func (c Cache) String() string { return c.geometry() + ", " + c.rules() }

func (c Cache) geometry() string {
	text := fmt.Sprintf("%s, %s, %s lines", describeSize(c.Size), describeWays(c.Ways, c.Size/max(c.Line, 1)), describeSize(c.Line))
	if c.Sector != 0 {
		text += ", " + describeSize(c.Sector) + " sectors"
	}
	return text
}

func (c Cache) rules() string {
	text := string(cmp.Or(c.Policy, LRU))
	if c.WriteThrough {
		text += ", write-through"
	} else {
		text += ", write-back"
	}
	if c.NoWriteAllocate {
		text += ", no write-allocate"
	}
	if c.Prefetch != "" && c.Prefetch != NoPrefetch {
		text += fmt.Sprintf(", %s prefetch of %d", c.Prefetch, max(c.PrefetchDegree, 1))
	}
	return text
}

func appendKnown(rows []figure, name string, value float64, unit string) []figure {
	if value == 0 {
		return rows
	}
	return append(rows, figure{name, strconv.FormatFloat(value, 'f', -1, 64) + unit})
}

func describeWays(ways, entries int) string {
	switch ways {
	case FullyAssociative, entries:
		return "fully associative"
	case 1:
		return "direct-mapped"
	}
	return fmt.Sprintf("%d-way", ways)
}

// describeSize never rounds: it takes the largest unit in which the size is a
// whole number of quarters.
func describeSize(size int) string {
	for _, unit := range []struct {
		size int
		name string
	}{{GiB, "GiB"}, {MiB, "MiB"}, {KiB, "KiB"}} {
		if size >= unit.size && size%(unit.size/4) == 0 {
			return fmt.Sprintf("%g %s", float64(size)/float64(unit.size), unit.name)
		}
	}
	return fmt.Sprintf("%d B", size)
}
