package ssa

import "slices"

// Control says which branches decide whether each block runs, and how often.
//
// A block runs whenever its dominator does if every path from there comes to it, that is if it
// postdominates it. Postdominators are found in one pass from the last block to the first, with each
// loop's back edge taken to lead to the block after the loop, so that all edges go forward.
type Control struct {
	// Guards has each block's, by ID. It is nil for one that always runs.
	Guards []*Guard
	// Exits has the branches by which each loop is left.
	Exits map[*Loop][]*Value
}

// A Guard stands for the choices that lead to a block: any of Outer, and then Branch if it is not nil.
type Guard struct {
	Branch *Value
	Outer  []*Guard
}

// Control works out f's control dependences. With ignoreReturns, a path that returns early from the
// function does not count against the blocks that it misses.
func (f *Func) Control(ignoreReturns bool) Control {
	ends := map[*Loop]int{}
	for _, block := range f.Blocks {
		for loop := block.Loop; loop != nil; loop = loop.Parent {
			ends[loop] = block.ID + 1
		}
	}
	next := f.postdominators(ends, ignoreReturns)
	c := Control{Guards: make([]*Guard, len(f.Blocks)), Exits: map[*Loop][]*Value{}}
	for _, block := range f.Blocks[1:] {
		c.Guards[block.ID] = c.guardOf(block, next)
		if !block.Taken {
			continue
		}
		from := block.Preds[0]
		for loop := from.Loop; loop != nil && next[from.ID] >= ends[loop]; loop = loop.Parent {
			c.Exits[loop] = append(c.Exits[loop], block.Branch)
		}
	}
	return c
}

func (c Control) guardOf(block *Block, next []int) *Guard {
	dominator := block.Dominator
	for !dominator.Loop.Contains(block) {
		dominator = dominator.Loop.Preheader
	}
	reached := dominator.ID
	for reached < block.ID {
		reached = next[reached]
	}
	if reached == block.ID {
		return c.Guards[dominator.ID]
	}
	guard := &Guard{Branch: block.Branch}
	for _, pred := range block.Preds {
		if outer := c.Guards[pred.ID]; pred.ID < block.ID && outer != nil {
			guard.Outer = append(guard.Outer, outer)
		}
	}
	return guard
}

// postdominators returns, for each block, the nearest one that all paths from it pass through, or
// the number of blocks if there is none.
func (f *Func) postdominators(ends map[*Loop]int, ignoreReturns bool) []int {
	exit := len(f.Blocks)
	successors := make([][]int, exit)
	for _, block := range f.Blocks {
		for _, pred := range block.Preds {
			to := block.ID
			if pred.ID >= to {
				to = ends[block.Loop]
			}
			successors[pred.ID] = append(successors[pred.ID], to)
		}
	}
	next, ignored := make([]int, exit), make([]bool, exit+1)
	for id, after := range slices.Backward(successors) {
		counted := slices.DeleteFunc(slices.Clone(after), func(id int) bool { return ignored[id] })
		if ignored[id] = ignoreReturns && f.Blocks[id].returns || len(counted) == 0 && len(after) > 0; len(counted) > 0 {
			after = counted
		}
		next[id] = exit
		for i, other := range after {
			if i == 0 {
				next[id] = other
			}
			for next[id] != other {
				next[id], other = next[min(next[id], other)], max(next[id], other)
			}
		}
	}
	return next
}
