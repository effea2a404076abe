package machine

import (
	"errors"
	"fmt"
	"strconv"

	"loopbook/internal/gpumem"
)

// A Vendor names a family of GPUs that share a compiler and a way of allotting
// registers.
type Vendor string

// The vendors.
const (
	AMD    Vendor = "amd"
	NVIDIA Vendor = "nvidia"
	Huawei Vendor = "huawei"
)

// A GPU holds what an accelerator has beyond its caches. The machine's Cores
// are its compute units (NVIDIA's multiprocessors). The terms are OpenCL's: a
// wave is a warp, a group is a block, and local memory is shared memory.
type GPU struct {
	Vendor Vendor `json:"vendor"`
	// Target is the compiler's name for the part, such as "gfx803" or "sm_90".
	Target string `json:"target,omitempty"`

	// WaveSize is the number of work-items that run in step.
	WaveSize int `json:"wave_size"`
	// SIMDs is the number of register files, each with its own waves, in a core.
	SIMDs int `json:"simds"`
	// MaxWaves is how many waves one SIMD can hold.
	MaxWaves int `json:"max_waves"`
	// MaxGroups is how many groups one core can hold.
	MaxGroups int `json:"max_groups"`
	// MaxGroupSize is the most work-items in a group.
	MaxGroupSize int `json:"max_group_size"`

	// Registers counts 32-bit vector registers for each lane: a SIMD's waves
	// share the Total, and one work-item may have at most Max.
	Registers Pool `json:"registers"`
	// ScalarRegisters hold what is the same for a whole wave. Its Total is zero
	// where they never limit occupancy.
	ScalarRegisters Pool `json:"scalar_registers,omitzero"`
	// Local counts bytes of local memory: a core's groups share the Total, and
	// one group may have at most Max.
	Local Pool `json:"local"`

	// Memory holds the finer rules of L1 and local memory, which machine files set.
	Memory gpumem.Rules `json:"memory,omitzero"`
}

// A Pool is a resource that is shared out among resident waves or groups.
type Pool struct {
	Total int `json:"total,omitempty"`
	Max   int `json:"max"`
	// Granule is the unit of allocation. Zero means one.
	Granule int `json:"granule,omitempty"`
	// Reserved is what the system adds to every share.
	Reserved int `json:"reserved,omitempty"`
}

// The limits keep every product of two figures within an int.
const (
	maxGPUCount = 1 << 12
	maxPool     = 1 << 30
)

func (g *GPU) clone() *GPU {
	clone := *g
	clone.Memory = cloneRules(g.Memory)
	return &clone
}

func (g *GPU) validate() error {
	err := errors.Join(
		oneOf("vendor", g.Vendor, AMD, NVIDIA, Huawei),
		within("wave_size", g.WaveSize, 1, maxGPUCount),
		within("simds", g.SIMDs, 1, maxGPUCount),
		within("max_waves", g.MaxWaves, 1, maxGPUCount),
		within("max_groups", g.MaxGroups, 1, maxGPUCount),
		within("registers.total", g.Registers.Total, 1, maxGPUCount),
		within("local.total", g.Local.Total, 1, maxPool))
	if err == nil {
		err = errors.Join(
			within("max_group_size", g.MaxGroupSize, 1, min(g.WaveSize*g.SIMDs*g.MaxWaves, maxGPUCount)),
			g.Registers.validate("registers"), g.ScalarRegisters.validate("scalar_registers"), g.Local.validate("local"))
	}
	if err != nil {
		return fmt.Errorf("gpu: %w", err)
	}
	return nil
}

func (p Pool) validate(name string) error {
	if p == (Pool{}) {
		return nil
	}
	most := maxPool
	if p.Total > 0 {
		most = p.Total
	}
	return errors.Join(
		within(name+".total", p.Total, 0, maxPool), within(name+".max", p.Max, 1, most),
		within(name+".granule", p.Granule, 0, most), within(name+".reserved", p.Reserved, 0, most))
}

func within(name string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d; it must be from %d to %d", name, value, least, most)
	}
	return nil
}

// figures lists the GPU's rows in the machine's table.
func (g *GPU) figures() []figure {
	rows := []figure{
		{"target", string(g.Vendor) + " " + g.Target},
		{"waves", fmt.Sprintf("%d lanes, up to %d on each of %d SIMDs", g.WaveSize, g.MaxWaves, g.SIMDs)},
		{"groups", fmt.Sprintf("up to %d a core, of up to %d work-items", g.MaxGroups, g.MaxGroupSize)},
		{"registers", g.Registers.describe(strconv.Itoa, "lane of a SIMD", "work-item")},
	}
	if g.ScalarRegisters.Max > 0 {
		rows = append(rows, figure{"scalar registers", g.ScalarRegisters.describe(strconv.Itoa, "SIMD", "wave")})
	}
	return append(rows, figure{"local memory", g.Local.describe(describeSize, "core", "group")})
}

func (p Pool) describe(amount func(int) string, owner, user string) string {
	text := fmt.Sprintf("up to %s a %s", amount(p.Max), user)
	if p.Total > 0 {
		text = fmt.Sprintf("%s a %s, %s", amount(p.Total), owner, text)
	}
	if p.Granule > 1 {
		text += ", in units of " + amount(p.Granule)
	}
	return text
}
