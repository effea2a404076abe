package backend

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/lint/internal/ssa"
)

// A reg is a virtual 32-bit register, as an index into code.regs.
type reg int32

type register struct {
	scalar bool
	// transient says that it is made and used up within one block.
	transient bool
	value     *ssa.Value
	block     *ssa.Block // where it is defined
}

// An instruction is a machine instruction, as far as registers go.
type instruction struct {
	value      *ssa.Value
	defs, uses []reg
	// copies is how many vector registers its operands must first be put in, and descriptors how
	// many scalar ones.
	copies, descriptors int
	// working is the most vector registers that it needs at once, its operands and result included.
	working int
	latency int
	// lead is how early its operands are made, so that stores can be issued together.
	lead int
	// from and to bound the bytes that an access touches, past its base.
	from, to int64
	// after lists the instructions of its block that must come first for the sake of memory.
	after []int32
}

// A machineBlock is the code for one ssa.Block.
type machineBlock struct {
	*ssa.Block
	code []instruction
	// passed are the registers that the phis of its successors and its branch read.
	passed []reg
	// constants counts the vector registers that hold routines' constants throughout.
	constants int
	// literals counts the constants that the compiler would like scalar registers for throughout.
	literals int
	liveOut  []reg
}

// code is a function as machine instructions.
type code struct {
	*target
	regs   []register
	blocks []machineBlock

	classes   []class
	regsOf    [][]reg // by value ID
	users     []int32 // by value ID
	fused     []bool  // by value ID: the one user does its work
	results   map[*ssa.Value][]*ssa.Value
	displaced map[displacement][]reg
}

func (t *target) selectInstructions(f *ssa.Func) *code {
	c := &code{
		target: t, classes: t.classify(f), blocks: make([]machineBlock, len(f.Blocks)),
		regsOf: make([][]reg, f.IDs), users: f.Users(), fused: make([]bool, f.IDs),
		results: map[*ssa.Value][]*ssa.Value{}, displaced: map[displacement][]reg{},
	}
	for _, v := range f.Values {
		c.assignRegisters(v, f.Source.Kernel)
		c.fuse(v)
	}
	for i, block := range f.Blocks {
		c.blocks[i].Block = block
		c.selectBlock(&c.blocks[i])
	}
	c.hoistConstants(f)
	return c
}

func words(bits uint8) int { return (int(bits) + 31) / 32 }

func (c *code) regsFor(v *ssa.Value) []reg {
	if !v.InBlock() {
		return nil
	}
	return c.regsOf[v.ID]
}

func (c *code) isVector(v *ssa.Value) bool {
	return slices.ContainsFunc(c.regsFor(v), func(r reg) bool { return !c.regs[r].scalar })
}

func (c *code) assignRegisters(v *ssa.Value, inKernel bool) {
	if same, ok := c.renaming(v); ok {
		c.regsOf[v.ID], c.fused[v.ID] = same, true
		return
	}
	if v.Op == ssa.Result {
		c.results[v.Args[0]] = append(c.results[v.Args[0]], v)
	}
	count, scalar := words(v.Bits), c.classes[v.ID] == uniform
	switch {
	case v.Bits == 1: // a mask with a bit for each lane
		count, scalar = (c.WaveSize+31)/32, true
	case scalar && !c.isAMD() && v.Op == ssa.Phi: // what goes round a loop seldom stays in a uniform register
		scalar = false
	case v.Op == ssa.Param && inKernel && !c.isAMD():
		count = 0 // instructions read it from constant memory
	}
	c.regsOf[v.ID] = c.newRegisters(count, register{scalar: scalar, value: v, block: v.Block})
}

func (c *code) newRegisters(count int, like register) []reg {
	regs := make([]reg, count)
	for i := range regs {
		regs[i], c.regs = reg(len(c.regs)), append(c.regs, like)
	}
	return regs
}

// renaming returns the registers of a value that takes no instruction, as it is in those of others.
func (c *code) renaming(v *ssa.Value) ([]reg, bool) {
	switch {
	case v.Op == ssa.Extract && v.Const%32 == 0 && len(c.regsFor(v.Args[0])) > int(v.Const/32):
		return c.regsFor(v.Args[0])[v.Const/32:][:1], true
	case v.Op == ssa.Pack && len(v.Args) == 2 && v.Args[0].Bits == 32:
		return slices.Concat(c.regsFor(v.Args[0]), c.regsFor(v.Args[1])), true
	case v.Op == ssa.Builtin && (v.Name == ssa.Negate || v.Name == "fabs"):
		return c.regsFor(v.Args[0]), true
	case v.Op == ssa.Convert && !v.Float && v.Bits <= 32 && v.Args[0].Op == ssa.Load:
		return c.regsFor(v.Args[0]), true // a load extends what it reads
	case v.Op == ssa.Convert && !v.Float && v.Bits == 64 && v.Type.Unsigned && v.Args[0].Bits == 32:
		return c.regsFor(v.Args[0]), true // the upper half is the constant zero
	case v.Op == ssa.Arith && v.Arith == ir.Shr && v.Type.Unsigned && v.Args[1].Op == ssa.Const && v.Args[1].Const == 32 &&
		len(c.regsFor(v.Args[0])) == 2:
		return c.regsFor(v.Args[0])[1:], true
	case !c.isAMD() && foldsIntoUsers(v):
		return c.regsFor(v.Args[0]), true
	}
	return nil, false
}

// fuse joins a product to the sum that is its only user.
func (c *code) fuse(v *ssa.Value) {
	if v.Op != ssa.Arith || !v.Float || v.Arith != ir.Add && v.Arith != ir.Sub {
		return
	}
	for _, operand := range slices.Backward(v.Args) {
		if isProduct(operand) && operand.Block == v.Block && c.users[operand.ID] == 1 {
			c.fused[operand.ID], c.regsOf[operand.ID] = true, c.usesOf(operand)
			return
		}
	}
}

func (c *code) usesOf(v *ssa.Value) []reg {
	var uses []reg
	for _, operand := range v.Operands() {
		uses = lists.AppendNew(uses, c.regsFor(operand)...)
	}
	return uses
}

func (c *code) selectBlock(b *machineBlock) {
	bundles := newBundler(c, b)
	for _, v := range b.Values {
		switch {
		case v.Op == ssa.Phi:
			for i, arg := range v.Args {
				pred := &c.blocks[b.Preds[i].ID]
				pred.passed = append(pred.passed, c.regsFor(arg)...)
			}
		case v.Op == ssa.Branch:
			b.passed = append(b.passed, c.usesOf(v)...)
		case v.Op == ssa.Launch || v.Op == ssa.Param && c.isVector(v): // there from the start
		case v.Op == ssa.Result || c.fused[v.ID] || v.Name == ssa.Escape:
		case !bundles.absorb(v):
			in := c.instructionFor(v) // which may add to the code
			b.code = append(b.code, in)
			bundles.note(v)
		}
	}
	b.code = slices.DeleteFunc(b.code, func(in instruction) bool { return in.value == nil })
	orderMemory(b.code)
}

func (c *code) instructionFor(v *ssa.Value) instruction {
	in := instruction{value: v, defs: slices.Clip(c.regsOf[v.ID]), uses: c.usesOf(v), latency: c.aluLatency}
	for _, result := range c.results[v] {
		in.defs = append(in.defs, c.regsOf[result.ID]...)
	}
	if v.Op == ssa.Load || v.Op == ssa.Store {
		in.from, in.to = v.Const, v.Const+v.Type.Size()
	}
	switch {
	case v.Op == ssa.Load && !c.isVector(v) || v.Op == ssa.Param:
		in.latency = c.localLatency
	case v.Op == ssa.Load || v.Op == ssa.Store:
		c.describeAccess(&in)
	case v.Op == ssa.Exchange:
		in.latency = c.localLatency
	case v.Op == ssa.Sample || v.Op == ssa.Effect || v.Op == ssa.Call || v.Op == ssa.Return:
		c.describeTransfer(&in)
		in.working = c.workingOf(v)
	case c.isVector(v) || !c.isAMD() && c.workingOf(v) > 0:
		in.working = c.workingOf(v)
		isWideSum := v.Op == ssa.Arith && v.Arith == ir.Add && v.Bits == 64 && !v.Float
		if isWideSum && !c.globalOffsets && v.Args[1].InBlock() && c.copiesOf(v.Args...) > 0 {
			in.copies = 1 // the carry takes the one scalar operand that an instruction may have
		}
	}
	return in
}
