package hot

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
)

const maxInlined = 24 // instructions

// isSmall reports whether fn only computes a little with numbers. It then cannot panic or loop, so no stack
// that a user sees would have had its frame. A function of an earlier cell has no SSA form here.
func isSmall(fn *ssa.Function) bool {
	if len(fn.Blocks) == 0 || fn.Synthetic != "" || len(fn.FreeVars)+len(fn.TypeArgs()) > 0 {
		return false
	}
	size := 0
	for _, b := range fn.Blocks {
		size += len(b.Instrs)
		if size > maxInlined || slices.ContainsFunc(b.Instrs, func(in ssa.Instruction) bool { return !isArithmetic(in) }) {
			return false
		}
	}
	return !runsOn(fn.Blocks[0], len(fn.Blocks))
}

// runsOn reports whether some path from b takes that many jumps.
func runsOn(b *ssa.BasicBlock, jumps int) bool {
	return jumps == 0 || slices.ContainsFunc(b.Succs, func(next *ssa.BasicBlock) bool { return runsOn(next, jumps-1) })
}

func is(value ssa.Value, info types.BasicInfo) bool {
	basic, ok := value.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isArithmetic(instruction ssa.Instruction) bool {
	const plain = types.IsInteger | types.IsFloat | types.IsBoolean
	for _, operand := range instruction.Operands(nil) {
		if builtin, ok := (*operand).(*ssa.Builtin); ok && (builtin.Name() == "min" || builtin.Name() == "max") {
			continue
		} else if *operand == nil || !is(*operand, plain) {
			return false
		}
	}
	switch in := instruction.(type) {
	case *ssa.BinOp:
		y, isConstant := in.Y.(*ssa.Const)
		switch in.Op {
		case token.QUO, token.REM:
			return is(in.Y, types.IsFloat) || isConstant && constant.Sign(y.Value) != 0
		case token.SHL, token.SHR:
			return is(in.Y, types.IsUnsigned) || isConstant && constant.Sign(y.Value) >= 0
		}
		return true
	case *ssa.Convert, *ssa.ChangeType, *ssa.UnOp, *ssa.Call:
		return is(in.(ssa.Value), plain)
	case *ssa.Phi, *ssa.Jump, *ssa.If, *ssa.Return:
		return true
	}
	return false
}

// inline compiles a copy of fn in place of a call. Once a later cell has replaced its body, the plain step runs.
func (c *compiler) inline(call *ssa.Call, fn *ssa.Function, function *rt.Function, plain step) {
	origin, results := fn.Pos(), c.outputs(call)
	for i, param := range fn.Params {
		c.slots[param] = c.slot(call.Call.Args[i])
	}
	for _, b := range fn.Blocks {
		c.blocks[b] = c.newBlock()
	}
	replaced, after := c.newBlock(), c.newBlock()
	rejoin := func() {
		c.block.last, c.block.then, c.block.otherwise = action{kind: jump, site: c.site(false)}, after, after
	}
	c.block.last = action{kind: jumpIfTest, site: c.site(false), test: func(*frame) bool {
		present, _ := function.Body().Hot.(*code)
		return present != nil && present.origin == origin
	}}
	c.block.then, c.block.otherwise = c.blocks[fn.Blocks[0]], replaced

	for _, b := range fn.DomPreorder() {
		c.block = c.blocks[b]
		for i, instruction := range b.Instrs {
			c.next = b.Instrs[min(i+1, len(b.Instrs)-1)]
			exit, returns := instruction.(*ssa.Return)
			if !returns {
				c.instruction(instruction)
				continue
			}
			for i, result := range exit.Results {
				c.act(move(results[i].typ, results[i].slot, c.slot(result)))
			}
			rejoin()
		}
	}
	c.block = replaced
	c.emit(plain)
	rejoin()
	c.block = after
}
