package machine

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"loopbook/internal/gpumem"
	"loopbook/internal/lists"
)

func cloneRules(g gpumem.Rules) gpumem.Rules {
	g.CarveOuts, g.SetHash = slices.Clone(g.CarveOuts), slices.Clone(g.SetHash)
	return g
}

// validateRules checks the figures against the L1 that they describe.
func validateRules(g gpumem.Rules, l1 Cache) error {
	const maxBanks, addressBits = 256, 64
	sets, parts := l1.Sets(), max(g.Slices, 1)
	err := errors.Join(
		within("banks", g.Banks, 0, maxBanks), within("slices", g.Slices, 0, sets),
		within("protected_hits", g.ProtectedHits, 0, l1.Associativity()-1),
		within("withheld", g.Withheld, 0, l1.Size-parts*l1.Line), within("the length of set_hash", len(g.SetHash), 0, addressBits))
	for _, carveOut := range g.CarveOuts {
		err = errors.Join(err, within("a carve-out", carveOut, 0, l1.Size-g.Withheld-parts*l1.Line))
	}
	switch {
	case err != nil:
	case g.L2Fetch != 0 && (!powerOfTwo(g.L2Fetch) || g.L2Fetch > l1.Line):
		err = fmt.Errorf("l2_fetch is %d; it must be a power of two up to the line of %d bytes", g.L2Fetch, l1.Line)
	case !slices.IsSorted(g.CarveOuts):
		err = errors.New("carve_outs must be in rising order")
	case sets%parts != 0:
		err = fmt.Errorf("%d slices do not divide L1's %d sets", parts, sets)
	case len(g.SetHash) > 0 && (bits.OnesCount(uint(sets)) != 1 || slices.Min(g.SetHash) < 0 || slices.Max(g.SetHash) >= sets):
		err = fmt.Errorf("set_hash does not fit L1's %d sets; it needs a power of two of them, above each of its numbers", sets)
	}
	if err != nil {
		return fmt.Errorf("gpu: memory: %w", err)
	}
	return nil
}

func ruleFigures(g gpumem.Rules, l1 string) (rows []figure) {
	if len(g.CarveOuts) > 0 {
		sizes := lists.Map(g.CarveOuts, describeSize)
		rows = append(rows, figure{l1 + " carve-outs", strings.Join(sizes, ", ")})
	}
	if g.Withheld > 0 {
		rows = append(rows, figure{l1 + " withheld", describeSize(g.Withheld)})
	}
	if g.Slices > 1 {
		rows = append(rows, figure{l1 + " slices", fmt.Sprintf("%d, each with its own data", g.Slices)})
	}
	if len(g.SetHash) > 0 {
		rows = append(rows, figure{l1 + " set hash", fmt.Sprintf("of %d address bits", len(g.SetHash))})
	}
	if g.ProtectedHits > 0 {
		rows = append(rows, figure{l1 + " protection", fmt.Sprintf("the lines of a set's last %d hits", g.ProtectedHits)})
	}
	if g.StoreEmptiesBusyLine {
		rows = append(rows, figure{l1 + " stores", "empty a line if a load waits for their sector"})
	}
	if g.L2Fetch > 0 {
		rows = append(rows, figure{"L2 fetch", describeSize(g.L2Fetch) + " at least"})
	}
	if g.L2Halves {
		rows = append(rows, figure{"L2 halves", "what both read is held twice"})
	}
	hints := "all honoured"
	switch {
	case g.IgnoresKeep && g.IgnoresStoreBypass:
		hints = "keep, and bypass on a store, are ignored"
	case g.IgnoresKeep:
		hints = "keep is ignored"
	case g.IgnoresStoreBypass:
		hints = "bypass on a store is ignored"
	}
	if g.BypassTakesRoom {
		hints += "; a load that bypasses takes room while in flight"
	}
	rows = append(rows, figure{l1 + " hints", hints})
	return appendKnown(rows, "local memory banks", float64(g.Banks), "")
}
