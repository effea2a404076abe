package ssa

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
)

// reassociate adds up, before a loop, the invariant terms of each integer sum in it. A hash function
// then keeps w[i] + K[i] for every round, which takes far more registers than w does.
func (l *lowering) reassociate(f *Func) {
	users, inner := f.Users(), make([]bool, f.IDs)
	gathered := map[string]*Value{}
	for _, root := range slices.Backward(f.Values) {
		if root.Block.Loop == nil || inner[root.ID] || !root.is(ir.Add) && !root.is(ir.BitXor) || root.Object != nil {
			continue
		}
		slots := invariantTerms(root, users, inner)
		var terms []*Value
		key := fmt.Sprint(root.Block.Loop.Header.ID, root.Arith)
		for _, slot := range slots {
			terms, key = append(terms, *slot), fmt.Sprint(key, " ", (*slot).ID)
		}
		if len(terms) < 2 || !slices.ContainsFunc(terms, (*Value).InBlock) {
			continue
		}
		if gathered[key] == nil {
			gathered[key] = &Value{
				Op: Arith, Arith: root.Arith, Type: root.Type, Bits: root.Bits, Args: terms,
				ID: f.IDs, Block: root.Block.Loop.Preheader, Origin: root.Origin,
			}
			f.IDs, f.Values = f.IDs+1, append(f.Values, gathered[key])
		}
		for _, slot := range slots {
			*slot = l.integer(0, root.Bits)
		}
		*slots[0] = gathered[key]
	}
}

// invariantTerms returns the operands, in the tree of one operator under root, that come from outside
// its loop. It marks the tree's inner nodes, which are those with one user.
func invariantTerms(root *Value, users []int32, inner []bool) []**Value {
	const mostNodes = 32
	var slots []**Value
	for nodes, i := []*Value{root}, 0; i < len(nodes); i++ {
		for j, operand := range nodes[i].Args {
			switch {
			case !root.Block.Loop.Contains(operand.Block):
				slots = append(slots, &nodes[i].Args[j])
			case operand.is(root.Arith) && users[operand.ID] == 1 && operand.Block.Loop == root.Block.Loop && len(nodes) < mostNodes:
				inner[operand.ID], nodes = true, append(nodes, operand)
			}
		}
	}
	return slots
}
