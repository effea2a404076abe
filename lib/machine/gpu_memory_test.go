package machine_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/gpumem"
	"loopbook/lib/machine"
)

func TestGPUMemorySurvivesAFile(t *testing.T) {
	for _, m := range []machine.Machine{machine.H100, machine.RX570, machine.Ascend} {
		text, err := json.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		if read, err := machine.Parse(string(text)); err != nil || !cmp.Equal(read.GPU, m.GPU) {
			t.Errorf("%s: read back as %+v, %v", m.Name, read.GPU, err)
		}
	}
}

func TestImpossibleGPUMemoryIsRefused(t *testing.T) {
	for want, change := range map[string]func(*gpumem.Rules){
		"rising order":   func(g *gpumem.Rules) { g.CarveOuts[0] = 9 * machine.KiB },
		"a carve-out":    func(g *gpumem.Rules) { g.CarveOuts = []int{256 * machine.KiB} },
		"3 slices":       func(g *gpumem.Rules) { g.Slices = 3 },
		"set_hash":       func(g *gpumem.Rules) { g.SetHash[0] = 512 },
		"protected_hits": func(g *gpumem.Rules) { g.ProtectedHits = 4 },
		"banks":          func(g *gpumem.Rules) { g.Banks = -1 },
	} {
		m := machine.H100.Clone()
		change(&m.GPU.Memory)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
