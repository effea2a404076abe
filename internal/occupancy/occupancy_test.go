package occupancy_test

import (
	"testing"

	"loopbook/internal/occupancy"
	"loopbook/lib/machine"
)

// The AMD figures are clang 19's; the NVIDIA ones follow from CUDA's occupancy rules.
func TestOccupancy(t *testing.T) {
	for _, test := range []struct {
		machine machine.Machine
		use     occupancy.Usage
		waves   int
		limit   machine.Limit
	}{
		{machine.RX570, occupancy.Usage{Registers: 19, GroupSize: 256}, 10, machine.LimitWaves},
		{machine.RX570, occupancy.Usage{Registers: 25, GroupSize: 64}, 9, machine.LimitRegisters},
		{machine.RX570, occupancy.Usage{Registers: 35, GroupSize: 256}, 7, machine.LimitRegisters},
		{machine.RX570, occupancy.Usage{Registers: 130, GroupSize: 256}, 1, machine.LimitRegisters},
		{machine.RX570, occupancy.Usage{Registers: 13, GroupSize: 1024}, 8, machine.LimitGroupSize},
		{machine.RX570, occupancy.Usage{Registers: 4, ScalarRegisters: 90, GroupSize: 256}, 8, machine.LimitScalarRegisters},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 8192, GroupSize: 256}, 8, machine.LimitLocal},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 33792, GroupSize: 256}, 1, machine.LimitLocal},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 66560, GroupSize: 256}, 0, machine.LimitLocal},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 13000, GroupSize: 256}, 4, machine.LimitLocal}, // clang leaves out the granule, and says 5
		{machine.RX570, occupancy.Usage{Registers: 66, GroupSize: 1024}, 0, machine.LimitRegisters},
		{machine.MI210, occupancy.Usage{Registers: 130, GroupSize: 256}, 3, machine.LimitRegisters},
		{machine.RX6800, occupancy.Usage{Registers: 66, GroupSize: 256}, 12, machine.LimitRegisters},
		{machine.H100, occupancy.Usage{Registers: 32, GroupSize: 256}, 16, machine.LimitWaves},
		{machine.H100, occupancy.Usage{Registers: 72, GroupSize: 256}, 6, machine.LimitRegisters},
		{machine.H100, occupancy.Usage{Registers: 16, GroupSize: 32}, 8, machine.LimitGroupSize},
		{machine.H100, occupancy.Usage{Registers: 16, LocalBytes: 48 * machine.KiB, GroupSize: 128}, 4, machine.LimitLocal},
	} {
		got := occupancy.Of(test.machine.GPU, test.use)
		if got.Waves != test.waves || got.Limit != test.limit {
			t.Errorf("%s, %+v: got %+v, want %d waves limited by %s", test.machine.Name, test.use, got, test.waves, test.limit)
		}
	}
}
