package backend

import (
	"math"

	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// nestConstants are the constants that a loop nest keeps in registers.
type nestConstants struct {
	routines       map[string]bool
	literals       map[*ssa.Value]bool
	vector, scalar int
}

// hoistConstants charges each block of a loop nest for the constants in the nest, which AMD's compiler
// loads before it. NVIDIA's instructions take them as operands.
func (c *code) hoistConstants(f *ssa.Func) {
	if !c.isAMD() {
		return
	}
	nests := map[*ssa.Loop]*nestConstants{}
	for _, v := range f.Values {
		loop := outermost(v.Block.Loop)
		if loop == nil {
			continue
		}
		if nests[loop] == nil {
			nests[loop] = &nestConstants{routines: map[string]bool{}, literals: map[*ssa.Value]bool{}}
		}
		if c.isVector(v) {
			nests[loop].note(v)
		}
	}
	for i := range c.blocks {
		if nest := nests[outermost(c.blocks[i].Loop)]; nest != nil {
			c.blocks[i].constants, c.blocks[i].literals = nest.vector, nest.scalar
		}
	}
}

func (n *nestConstants) note(v *ssa.Value) {
	if expansion, name := routineOf(v); expansion.constants > 0 && !n.routines[name] {
		n.routines[name] = true
		n.vector += expansion.constants
	}
	if v.Op != ssa.Arith || v.Bits < 64 && (v.Float || v.Arith != ir.Add) {
		return // these instructions have room for a literal
	}
	for _, arg := range v.Args {
		if arg.Op == ssa.Const && !isInline(arg, v.Float) && !n.literals[arg] {
			n.literals[arg] = true
			n.scalar += words(arg.Bits)
		}
	}
}

// isInline reports whether a constant is one of the few that any instruction can name.
func isInline(constant *ssa.Value, float bool) bool {
	if float {
		magnitude := math.Abs(constant.FloatValue())
		return magnitude == 0 || magnitude == 0.5 || magnitude == 1 || magnitude == 2 || magnitude == 4
	}
	return -16 <= constant.Signed() && constant.Signed() <= 64
}

func outermost(loop *ssa.Loop) *ssa.Loop {
	for loop != nil && loop.Parent != nil {
		loop = loop.Parent
	}
	return loop
}
