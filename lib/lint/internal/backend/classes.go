package backend

import (
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// class says how a value varies across a wave, which decides the registers that hold it.
type class uint8

const (
	uniform   class = iota // in scalar registers
	replicate              // the same in each lane, but made by the vector unit
	varying
)

// classify returns the class of each value of f, by ID.
func (t *target) classify(f *ssa.Func) []class {
	c := classifier{target: t, kernel: f.Source.Kernel, classes: make([]class, f.IDs), forks: make([]int, len(f.Blocks)+1)}
	for changed := true; changed; {
		changed = false
		for _, block := range f.Blocks {
			c.forks[block.ID+1] = c.forks[block.ID]
			for _, v := range block.Values {
				if now := c.classOf(v); now > c.classes[v.ID] {
					c.classes[v.ID], changed = now, changed || len(f.Blocks) > 1
				}
				if v.Op == ssa.Branch && c.classes[v.ID] == varying {
					c.forks[block.ID+1]++
				}
			}
		}
	}
	return c.classes
}

type classifier struct {
	*target
	kernel  bool
	classes []class
	// forks counts the blocks before each that end in a branch on which lanes may differ.
	forks []int
}

func (c *classifier) classOf(v *ssa.Value) class {
	result := uniform
	for _, operand := range v.Operands() {
		if operand.InBlock() && (operand.Bits != 1 || c.classes[operand.ID] == varying) {
			result = max(result, c.classes[operand.ID])
		}
	}
	switch v.Op {
	case ssa.Launch:
		if v.IsLocalID() {
			return varying
		}
	case ssa.Param:
		if !c.kernel {
			return varying
		}
	case ssa.Effect, ssa.Exchange, ssa.Call:
		return varying
	case ssa.Sample:
		return max(result, replicate)
	case ssa.Load:
		return c.classOfLoad(v, result)
	case ssa.Phi:
		if c.lanesMeetAt(v.Block) {
			return varying
		}
	}
	if v.Float {
		return max(result, replicate)
	}
	return result
}

// lanesMeetAt reports whether lanes may come to a block by different ways.
func (c *classifier) lanesMeetAt(block *ssa.Block) bool {
	return !block.IsHeader() && c.forks[block.ID] > c.forks[block.Dominator.ID]
}

func (c *classifier) classOfLoad(load *ssa.Value, address class) class {
	switch {
	case address == varying || load.Target.IsPrivate() && load.Space != ir.Constant:
		return varying
	case load.Space == ir.Constant && (load.Bits >= 32 || !c.isAMD()):
		return uniform
	case load.Space == ir.Global && c.isAMD() && c.kernel && load.Bits >= 32 && !load.Volatile && load.Unclobbered():
		return uniform // the scalar cache does not see stores
	default:
		return replicate
	}
}
