package simt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"loopbook/internal/eval"
	"loopbook/internal/intmath"
	"loopbook/internal/occupancy"
	"loopbook/lib/machine"
)

// A Plan is how a launch sits on a machine.
type Plan struct {
	// Cores is how many multiprocessors get blocks, and Resident how many each can hold.
	Cores, Resident int
	// SharedBytes is what a block uses, and CarveOut what shared memory takes from L1.
	SharedBytes, CarveOut int
	// L1Bytes is what is left to hold lines.
	L1Bytes int
}

func checkMachine(m machine.Machine) error {
	switch {
	case m.GPU == nil:
		return errors.New("a kernel needs a machine that is a GPU, such as machine.H100, machine.RX570 or machine.Ascend (--machine h100)")
	case len(m.Caches) == 0:
		return fmt.Errorf("%s has no figures for its caches; give it Caches, or use a preset such as h100", cmp.Or(m.Name, "the machine"))
	case len(m.Caches) > 2:
		return fmt.Errorf("a GPU is simulated with one or two levels of cache, not %d", len(m.Caches))
	case !m.Caches[0].WriteThrough || m.Caches[0].SharedBy > 1:
		return errors.New(`a GPU's L1 is simulated as private and write-through; set WriteThrough ("write_back": false)`)
	}
	const maxL1Lines = 1 << 16
	l1 := m.Caches[0]
	if l1.Size/l1.Line > maxL1Lines {
		return fmt.Errorf("a GPU's L1 may have up to %d lines, not %d", maxL1Lines, l1.Size/l1.Line)
	}
	if l1.Line < widest {
		return fmt.Errorf("a GPU's lines must have at least %d bytes, not %d", widest, l1.Line)
	}
	for depth, c := range m.Caches {
		var problem string
		switch {
		case !slices.Contains([]machine.Policy{"", machine.LRU, machine.FIFO}, c.Policy):
			problem = "the policies are lru and fifo"
		case c.Prefetch != "" && c.Prefetch != machine.NoPrefetch, c.Inclusion != "" && c.Inclusion != machine.NonInclusive:
			problem = "there is no prefetching and no inclusion"
		case c.Line != l1.Line || c.Sector != l1.Sector:
			problem = "both levels have the same lines and sectors"
		case depth > 0 && (c.WriteThrough || c.NoWriteAllocate):
			problem = "L2 writes back and allocates on writes"
		default:
			continue
		}
		return fmt.Errorf("%s cannot be simulated: on a GPU, %s", m.LevelName(depth), problem)
	}
	return nil
}

func plan(m machine.Machine, kernel *eval.Kernel) (Plan, error) {
	gpu, threads, shared := m.GPU, kernel.Launch.Threads(), int(kernel.SharedBytes)
	p := Plan{
		Cores: int(min(int64(max(m.Cores, 1)), kernel.Launch.Blocks())), SharedBytes: shared,
		Resident: occupancy.Of(gpu, occupancy.Usage{LocalBytes: shared, GroupSize: threads}).Groups,
	}
	switch {
	case threads > gpu.MaxGroupSize:
		return p, fmt.Errorf("a block of %d threads is above the machine's limit of %d", threads, gpu.MaxGroupSize)
	case p.Resident == 0:
		return p, fmt.Errorf("%d bytes of shared memory are above the machine's limit of %d for a block", shared, gpu.Local.Max)
	}
	p.CarveOut = carveOut(gpu, threads, shared, p.Resident)
	p.L1Bytes = m.Caches[0].Size - p.CarveOut - gpu.Memory.Withheld
	return p, nil
}

// carveOut picks the size of shared memory as CUDA's driver was seen to. It has room for the blocks
// that fit. While that leaves half of L1, it has room for twice as many unless they are of the
// largest size, and it has the reserved part of four times as many.
func carveOut(gpu *machine.GPU, threads, shared, resident int) int {
	sizes := gpu.Memory.CarveOuts
	if len(sizes) == 0 {
		return 0
	}
	granule := max(gpu.Local.Granule, 1)
	block := intmath.RoundUp(shared+gpu.Local.Reserved, granule)
	slots := occupancy.Of(gpu, occupancy.Usage{GroupSize: threads}).Groups
	spare := min(4*slots, gpu.MaxGroups) * gpu.Local.Reserved
	if threads < gpu.MaxGroupSize {
		spare = max(spare, min(2*slots, gpu.MaxGroups)*block)
	}
	at, _ := slices.BinarySearch(sizes, max(resident*block, min(spare, gpu.Local.Total/2)))
	return sizes[min(at, len(sizes)-1)]
}
