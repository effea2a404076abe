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
		limit   string
	}{
		{machine.RX570, occupancy.Usage{Registers: 19, GroupSize: 256}, 10, occupancy.LimitWaves},
		{machine.RX570, occupancy.Usage{Registers: 25, GroupSize: 64}, 9, occupancy.LimitRegisters},
		{machine.RX570, occupancy.Usage{Registers: 35, GroupSize: 256}, 7, occupancy.LimitRegisters},
		{machine.RX570, occupancy.Usage{Registers: 130, GroupSize: 256}, 1, occupancy.LimitRegisters},
		{machine.RX570, occupancy.Usage{Registers: 13, GroupSize: 1024}, 8, occupancy.LimitGroupSize},
		{machine.RX570, occupancy.Usage{Registers: 4, ScalarRegisters: 90, GroupSize: 256}, 8, occupancy.LimitScalarRegisters},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 8192, GroupSize: 256}, 8, occupancy.LimitLocal},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 33792, GroupSize: 256}, 1, occupancy.LimitLocal},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 66560, GroupSize: 256}, 0, occupancy.LimitLocal},
		{machine.RX570, occupancy.Usage{Registers: 4, LocalBytes: 13000, GroupSize: 256}, 4, occupancy.LimitLocal}, // clang leaves out the granule, and says 5
		{machine.RX570, occupancy.Usage{Registers: 66, GroupSize: 1024}, 0, occupancy.LimitRegisters},
		{machine.MI210, occupancy.Usage{Registers: 130, GroupSize: 256}, 3, occupancy.LimitRegisters},
		{machine.RX6800, occupancy.Usage{Registers: 66, GroupSize: 256}, 12, occupancy.LimitRegisters},
		{machine.H100, occupancy.Usage{Registers: 32, GroupSize: 256}, 16, occupancy.LimitWaves},
		{machine.H100, occupancy.Usage{Registers: 72, GroupSize: 256}, 6, occupancy.LimitRegisters},
		{machine.H100, occupancy.Usage{Registers: 16, GroupSize: 32}, 8, occupancy.LimitGroupSize},
		{machine.H100, occupancy.Usage{Registers: 16, LocalBytes: 48 * machine.KiB, GroupSize: 128}, 4, occupancy.LimitLocal},
	} {
		got := occupancy.Of(test.machine.GPU, test.use)
		if got.Waves != test.waves || got.Limit != test.limit {
			t.Errorf("%s, %+v: got %+v, want %d waves limited by %s", test.machine.Name, test.use, got, test.waves, test.limit)
		}
	}
}
