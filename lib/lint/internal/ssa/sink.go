package ssa

import "slices"

// sink moves each instruction down to the last block that all its uses pass through, though never
// into or out of a loop.
func sink(f *Func) {
	needed := make([]*Block, f.IDs)
	need := func(v *Value, in *Block) {
		if !v.InBlock() {
			return
		}
		if needed[v.ID] != nil {
			in = commonDominator(needed[v.ID], in)
		}
		needed[v.ID] = in
	}
	lastWrite := make([]int, len(f.Blocks))
	for _, v := range f.Values {
		if v.Op == Phi {
			for i, arg := range v.Args {
				need(arg, v.Block.Preds[i])
			}
		} else if v.Op >= Store && v.Op <= Barrier {
			lastWrite[v.Block.ID] = v.ID
		}
	}
	for _, v := range slices.Backward(f.Values) {
		if v.Op == Phi {
			continue
		}
		if target := needed[v.ID]; target != nil && target != v.Block {
			v.Block = sunk(v, target, lastWrite)
		}
		for _, operand := range v.Operands() {
			need(operand, v.Block)
		}
	}
}

// sunk returns the block for v, on the way from where it is to target.
func sunk(v *Value, target *Block, lastWrite []int) *Block {
	if !v.Block.dominates(target) {
		return v.Block
	}
	switch {
	case v.IsPure() || v.Op == Param && v.Block.Loop == nil:
		for target.Loop != v.Block.Loop {
			if target = target.Dominator; target.Loop.level() > v.Block.Loop.level() {
				target = target.Loop.Preheader
			}
		}
		if savesNothing(v, target) {
			return v.Block
		}
		return target
	case v.Op == Load && !v.Volatile:
		block := v.Block
		for block != target && lastWrite[block.ID] < v.ID {
			next := target.ancestorAt(block.depth + 1)
			if len(next.Preds) > 1 || next.Loop != block.Loop {
				break
			}
			block = next
		}
		return block
	default:
		return v.Block
	}
}

// savesNothing reports whether moving v would only keep two values live in place of one, past a choice
// that has been made and closed again.
func savesNothing(v *Value, target *Block) bool {
	operands := 0
	for _, arg := range v.Args {
		if arg.InBlock() && arg.Op != Param {
			operands++
		}
	}
	return v.Float && operands > 1 && len(target.Preds) > 1
}

// fillBlocks lists every block's instructions.
func fillBlocks(f *Func) {
	stage := func(v *Value) int {
		switch v.Op {
		case Phi, Launch:
			return 0
		case Branch:
			return 2
		default:
			return 1
		}
	}
	for now := range 3 {
		for _, v := range f.Values {
			if stage(v) == now {
				v.Block.Values = append(v.Block.Values, v)
			}
		}
	}
}
