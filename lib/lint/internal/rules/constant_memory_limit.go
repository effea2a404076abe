package rules

import (
	"cmp"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/lib/machine"
)

var constantMemoryLimit = &Rule{
	ID: "constant-memory-limit", Severity: Error,
	Summary:  "A file has more constant data, or a kernel more bytes of parameters, than the GPU has room for.",
	Help:     "An NVIDIA GPU has 64 KiB for a file's __constant__ variables, and 32,764 bytes for a kernel's parameters. Move the data to global memory, and read it through a const restrict pointer.",
	Requires: Tree | Resources,
	Run: func(p *Pass) {
		const advice = "Move the data to global memory, and read it through a const __restrict__ pointer."
		if p.Machine.GPU.Vendor != machine.NVIDIA {
			return
		}
		if parameters := packedSize(p.Kernel.Params); parameters > parameterLimit {
			p.Reportf(p.Kernel.Pos, advice, "the parameters of %s take %d bytes, and may take %d", p.Kernel.Name, parameters, parameterLimit)
		}
		constants := constantsOf(p.Unit)
		if total := max(packedSize(constants), p.Unit.ConstantBytes); total > constantLimit {
			pos := ir.Pos{File: p.Unit.File, Line: 1}
			if len(constants) > 0 {
				pos = slices.MaxFunc(constants, func(a, b *ir.Var) int { return cmp.Compare(a.Type.Size(), b.Type.Size()) }).Pos
			}
			p.Reportf(pos, advice, "the file's constant variables take %d bytes, and constant memory has %d", total, constantLimit)
		}
	},
}

const constantLimit, parameterLimit = 64 * machine.KiB, 32_764

func constantsOf(unit *ir.Unit) (constants []*ir.Var) {
	for _, decl := range unit.Globals {
		if decl.Var.Space == ir.Constant {
			constants = append(constants, decl.Var)
		}
	}
	return constants
}

func packedSize(variables []*ir.Var) (end int64) {
	for _, v := range variables {
		t := v.Type
		if v.Param && t.Kind == ir.ArrayKind {
			t = ir.PointerTo(t.Elem, v.Space)
		}
		align := max(t.Align(), v.Align, 1)
		end = intmath.RoundUp(end, align) + max(t.Size(), 0)
	}
	return end
}
