package backend

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/lint/internal/ssa"
)

// An Access is one instruction's load or store: that of First, with any that were merged into it.
type Access struct {
	First *ssa.Value
	// It touches the Bytes that start Offset past First's address.
	Offset, Bytes int64
}

func (c *code) accesses() (all []Access) {
	for _, block := range c.blocks {
		for _, in := range block.code {
			if in.to > in.from {
				all = append(all, Access{in.value, in.from, in.to - in.from})
			}
		}
	}
	return all
}

// copiesOf counts the vector registers that the values would need side by side, and do not have.
func (c *code) copiesOf(values ...*ssa.Value) int {
	copies := 0
	for i, v := range values {
		if !c.isVector(v) || slices.Contains(values[:i], v) {
			copies += words(v.Bits)
		}
	}
	return copies
}

func (c *code) describeAccess(in *instruction) {
	const scratchStoreLead = 24
	access := in.value
	in.copies, in.latency = c.copiesOf(access.Operands()...), c.globalLatency
	if access.Op == ssa.Store && access.Space == ir.Private {
		in.lead = scratchStoreLead
	}
	switch address := access.Args[1]; {
	case access.Space == ir.Local:
		in.latency = c.localLatency
	case access.Space == ir.Private && !c.isVector(address):
		in.copies -= words(address.Bits)
	case access.Space == ir.Private:
	case c.globalOffsets && !c.isVector(address) && c.isAMD():
		in.copies-- // a scalar base with a zero offset
	case !c.globalOffsets && c.isVector(address) && access.Const != 0:
		in.uses = slices.Clone(c.displace(address, access))
		if access.Op == ssa.Store {
			in.uses = lists.AppendNew(in.uses, c.regsFor(access.Args[2])...)
		}
	}
}

// displace adds an access's offset to its address with an instruction of its own, before any loop
// in which the address is invariant, and returns the sum's registers.
func (c *code) displace(address, access *ssa.Value) []reg {
	block := access.Block
	for block.Loop != nil && !block.Loop.Contains(address.Block) {
		block = block.Loop.Preheader
	}
	key := displacement{address, access.Const, block}
	if c.displaced[key] == nil {
		c.displaced[key] = c.newRegisters(words(address.Bits), register{value: address, block: block})
		sum := &ssa.Value{Op: ssa.Arith, Arith: ir.Add, Type: ir.Int64, Origin: access.Origin}
		c.blocks[block.ID].code = append(c.blocks[block.ID].code, instruction{value: sum, defs: c.displaced[key], uses: c.regsFor(address), latency: c.aluLatency})
	}
	return c.displaced[key]
}

type displacement struct {
	address *ssa.Value
	offset  int64
	block   *ssa.Block
}

// describeTransfer describes an instruction that takes all its operands in vector registers, apart
// from images and samplers.
func (c *code) describeTransfer(in *instruction) {
	const imageDescriptor, samplerDescriptor = 8, 4
	v := in.value
	operands := v.Args
	switch {
	case v.Op == ssa.Sample && len(operands) > 2 && (operands[1].Bits == 64 || !operands[1].InBlock()):
		operands, in.descriptors = operands[2:], imageDescriptor+samplerDescriptor
	case v.Op == ssa.Sample || v.Name == "write_image":
		operands, in.descriptors = operands[1:], imageDescriptor
	}
	in.copies, in.latency = c.copiesOf(operands...), c.globalLatency
}
