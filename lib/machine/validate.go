package machine

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"loopbook/internal/lists"
)

// The limits that Validate enforces. They keep a simulation's tables within a
// few gigabytes.
const (
	maxLevels    = 16
	maxLines     = 1 << 26
	maxLine      = 1 << 30
	maxLineRatio = 1 << 16
	maxSectors   = 32
	maxCores     = 4096
	maxPrefetch  = 64
)

// Validate reports the first thing that makes m impossible, with a value that
// would work where there is one.
func (m Machine) Validate() error {
	if err := m.checkPresetIntact(); err != nil {
		return err
	}
	err := m.validate()
	if err != nil && m.Name != "" {
		return fmt.Errorf("machine %s: %w", m.Name, err)
	}
	return err
}

func (m Machine) validate() error {
	switch {
	case len(m.Caches) == 0 && m.GPU == nil && m.FPGA == nil:
		return errors.New(`there are no caches; the least that will do is {"caches": [{"size": 32768, "line": 64, "ways": 8}]}`)
	case len(m.Caches) > maxLevels || len(m.TLB) > maxLevels:
		return fmt.Errorf("there are %d cache and %d TLB levels; the limit is %d of each", len(m.Caches), len(m.TLB), maxLevels)
	case m.Cores < 0 || m.Cores > maxCores:
		return fmt.Errorf("cores is %d; it must be from 1 to %d", m.Cores, maxCores)
	}
	if err := m.validateLevels(); err != nil {
		return err
	}
	for _, source := range m.Sources {
		if err := oneOf("the basis of "+source.Figures, source.Basis, Documented, Measured, Assumed); err != nil {
			return err
		}
	}
	if m.GPU != nil {
		if err := m.GPU.validate(); err != nil {
			return err
		}
	}
	if m.FPGA != nil {
		if err := m.FPGA.validate(); err != nil {
			return err
		}
	}
	if m.GPU != nil && len(m.Caches) > 0 {
		if err := validateRules(m.GPU.Memory, m.Caches[0]); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Costs)) {
		if err := rate("the cost "+name, m.Costs[name]); err != nil {
			return err
		}
	}
	return errors.Join(
		rate("clock", m.ClockGHz), rate("flops per cycle", m.FlopsPerCycle),
		rate("memory latency", m.Memory.Latency), rate("memory bandwidth", m.Memory.Bandwidth))
}

func (m Machine) validateLevels() error {
	for level, cache := range m.Caches {
		err := cache.validate()
		if err == nil {
			err = m.validatePlace(level)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", m.LevelName(level), err)
		}
	}
	if cache := m.InstructionCache; cache != nil {
		if err := cache.validate(); err != nil {
			return fmt.Errorf("instruction cache: %w", err)
		}
		if cache.relatesToAbove() {
			return fmt.Errorf("instruction cache: it cannot be %s, as no level is above it", cache.Inclusion)
		}
	}
	for level, tlb := range m.TLB {
		if err := tlb.validate(); err != nil {
			return fmt.Errorf("TLB%d: %w", level+1, err)
		}
		if tlb.Page != m.TLB[0].Page {
			return fmt.Errorf("TLB%d: page is %d bytes; every level must have TLB1's %d", level+1, tlb.Page, m.TLB[0].Page)
		}
	}
	return nil
}

// validatePlace checks a level against the ones above it.
func (m Machine) validatePlace(level int) error {
	cache := m.Caches[level]
	if level == 0 {
		if cache.relatesToAbove() {
			return fmt.Errorf("it cannot be %s, as no level is above it; set inclusion on the lower level", cache.Inclusion)
		}
		return nil
	}
	above, aboveName := m.Caches[level-1], m.LevelName(level-1)
	if first, _ := m.level(m.LevelName(level)); first != level {
		return errors.New("two levels have this name")
	}
	if above.Line/cache.Line > maxLineRatio || cache.Line/above.Line > maxLineRatio {
		return fmt.Errorf("its line of %d bytes and the %d of %s differ by more than the limit of %d times", cache.Line, above.Line, aboveName, maxLineRatio)
	}
	if cache.Inclusion == Exclusive || cache.Inclusion == Victim {
		if cache.Line != above.Line || cache.Sector != 0 || above.Sector != 0 {
			return fmt.Errorf("as it is %s it trades whole lines with %s, so both need the same line size and no sectors", cache.Inclusion, aboveName)
		}
	}
	if cache.Inclusion == Inclusive {
		for upper := range level {
			if m.Caches[upper].Line > cache.Line {
				return fmt.Errorf("it is inclusive, so its line must be at least the %d bytes of %s", m.Caches[upper].Line, m.LevelName(upper))
			}
		}
	}
	return nil
}

func (c Cache) relatesToAbove() bool { return c.Inclusion != "" && c.Inclusion != NonInclusive }

func (c Cache) validate() error {
	if err := c.validateGeometry(); err != nil {
		return err
	}
	switch {
	case c.Sector != 0 && (!powerOfTwo(c.Sector) || c.Sector > c.Line || c.Line/c.Sector > maxSectors):
		return fmt.Errorf("sector is %d bytes; it must be a power of two that cuts the %d-byte line into at most %d parts", c.Sector, c.Line, maxSectors)
	case c.SharedBy < 0 || c.SharedBy > maxCores:
		return fmt.Errorf("shared by is %d; it must be from 1 to %d cores", c.SharedBy, maxCores)
	case c.PrefetchDegree < 0 || c.PrefetchDegree > maxPrefetch:
		return fmt.Errorf("prefetch degree is %d; it must be from 1 to %d", c.PrefetchDegree, maxPrefetch)
	case c.PrefetchDegree > 0 && (c.Prefetch == "" || c.Prefetch == NoPrefetch):
		return fmt.Errorf("it has a prefetch degree but no prefetcher; set prefetch to %s or %s", NextLine, Stride)
	}
	return errors.Join(
		optional("policy", c.Policy, LRU, FIFO, PLRU, MRU, Random, SRRIP, Optimal),
		optional("inclusion", c.Inclusion, NonInclusive, Inclusive, Exclusive, Victim),
		optional("prefetch", c.Prefetch, NoPrefetch, NextLine, Stride),
		rate("latency", c.Latency), rate("bandwidth", c.Bandwidth))
}

func (c Cache) validateGeometry() error {
	switch {
	case c.Size <= 0:
		return fmt.Errorf("size is %d; give the capacity in bytes, such as 32768", c.Size)
	case !powerOfTwo(c.Line) || c.Line > maxLine:
		return fmt.Errorf("line is %d bytes; it must be a power of two up to 1 GiB, such as 64", c.Line)
	case c.Size < c.Line:
		return fmt.Errorf("size is %d bytes, less than one %d-byte line; sizes are in bytes, not KiB", c.Size, c.Line)
	case c.Size/c.Line > maxLines:
		return fmt.Errorf("size %d makes %d lines; the limit is %d", c.Size, c.Size/c.Line, maxLines)
	case c.Associativity() <= 0 || c.Associativity() > c.Size/c.Line:
		return fmt.Errorf("ways is %d; it must be from 1 (direct-mapped) to %d (fully associative)", c.Ways, c.Size/c.Line)
	}
	if set := c.Line * c.Associativity(); c.Size%set != 0 {
		below := c.Size / set * set
		return fmt.Errorf("size %d is not a whole number of sets of %d ways × %d bytes; %d or %d would be", c.Size, c.Associativity(), c.Line, below, below+set)
	}
	return nil
}

func (t TLB) validate() error {
	switch {
	case t.Entries <= 0 || t.Entries > maxLines:
		return fmt.Errorf("entries is %d; it must be from 1 to %d", t.Entries, maxLines)
	case !powerOfTwo(t.Page) || t.Page > maxLine:
		return fmt.Errorf("page is %d bytes; it must be a power of two up to 1 GiB, such as 4096", t.Page)
	case t.Ways != FullyAssociative && (t.Ways <= 0 || t.Entries%t.Ways != 0):
		return fmt.Errorf("ways is %d; it must divide the %d entries", t.Ways, t.Entries)
	}
	return rate("miss penalty", t.MissPenalty)
}

// level finds a cache by its name.
func (m Machine) level(name string) (int, error) {
	names := make([]string, len(m.Caches))
	for level := range m.Caches {
		names[level] = m.LevelName(level)
		if strings.EqualFold(names[level], name) {
			return level, nil
		}
	}
	return 0, fmt.Errorf("there is no cache named %q; the levels are %s", name, strings.Join(names, ", "))
}

func powerOfTwo(n int) bool { return n > 0 && n&(n-1) == 0 }

func rate(name string, value float64) error {
	if value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("%s is %v; it must be positive, or left out if it is not known", name, value)
	}
	return nil
}

func optional[T ~string](name string, value T, allowed ...T) error {
	if value == "" {
		return nil
	}
	return oneOf(name, value, allowed...)
}

func oneOf[T ~string](name string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := lists.Map(allowed, func(choice T) string { return string(choice) })
	return fmt.Errorf("%s is %q; it must be one of %s", name, value, strings.Join(names, ", "))
}
