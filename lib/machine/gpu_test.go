package machine_test

import (
	"strings"
	"testing"

	"loopbook/lib/machine"
)

func TestAnImpossibleGPUIsRefused(t *testing.T) {
	m := machine.RX570.Clone()
	m.GPU.Registers.Max = 300
	if err := m.Validate(); err == nil || !strings.Contains(err.Error(), "registers.max is 300; it must be from 1 to 256") {
		t.Errorf("got %v", err)
	}
	if _, err := machine.Parse(`{"gpu": {"vendor": "amd"}}`); err == nil || !strings.Contains(err.Error(), "wave_size is 0") {
		t.Errorf("got %v", err)
	}
}
