package threads

import (
	"slices"

	"loopbook/internal/ir"
	"loopbook/internal/ir/builtin"
	"loopbook/lib/lint/internal/ssa"
)

// A Divergence is a barrier that a branch may keep some threads of a group from, or bring them to more
// often than others.
type Divergence struct{ Barrier, Branch *ssa.Value }

// A divergence analysis marks the values that may differ between the threads of a group.
type divergence struct {
	ssa.Control
	group   *trial
	differs []bool // by ID
	// causes has, for each guard, a branch on the way to it at which threads may part.
	causes map[*ssa.Guard]*ssa.Value
}

// Divergences returns the barriers that not every thread of a group is sure to reach.
func (k *Kernel) Divergences() (found []Divergence) {
	isBarrier := func(v *ssa.Value) bool { return v.Op == ssa.Barrier || v.Op == ssa.Effect && v.Effect == builtin.Group }
	if !slices.ContainsFunc(k.Code.Values, isBarrier) {
		return nil
	}
	shape := k.likelyShape()
	d := divergence{
		Control: k.Code.Control(k.Language != ir.OpenCL), // CUDA's barriers do not wait for threads that have ended
		group:   k.newTrial(shape, int(min(shape[0]*shape[1]*shape[2], int64(k.GPU.MaxGroupSize))), 0),
		differs: make([]bool, k.Code.IDs), causes: map[*ssa.Guard]*ssa.Value{},
	}
	for d.spread(k) {
	}
	for _, v := range k.Code.Values {
		if !isBarrier(v) || slices.ContainsFunc(found, func(known Divergence) bool { return known.Barrier.Origin.Pos == v.Origin.Pos }) {
			continue
		}
		if chosen := v.Block.Branch; chosen != nil && chosen.Source == nil {
			continue // the library waits for the whole group only if that is what it was given
		}
		if branch := d.causeAt(v.Block); branch != nil {
			found = append(found, Divergence{v, branch})
		}
	}
	return found
}

// spread marks what depends on the marked values, and reports whether there was any.
func (d *divergence) spread(k *Kernel) (grew bool) {
	for _, block := range k.Code.Blocks {
		if guard := d.Guards[block.ID]; guard != nil && d.causes[guard] == nil {
			if guard.Branch != nil && d.differs[guard.Branch.ID] {
				d.causes[guard] = guard.Branch
			} else if i := slices.IndexFunc(guard.Outer, func(outer *ssa.Guard) bool { return d.causes[outer] != nil }); i >= 0 {
				d.causes[guard] = d.causes[guard.Outer[i]]
			}
		}
		for _, v := range block.Values {
			if !d.differs[v.ID] && d.mayDiffer(v, k.Shape) {
				d.differs[v.ID], grew = true, true
			}
		}
	}
	return grew
}

func (d *divergence) mayDiffer(v *ssa.Value, shape [3]int64) bool {
	byOperands := slices.ContainsFunc(v.Operands(), func(operand *ssa.Value) bool { return operand.InBlock() && d.differs[operand.ID] })
	switch {
	case v.IsLocalID():
		_, dim := v.Query()
		return shape[dim] != 1
	case v.Effect == builtin.Group:
		return false
	case v.Op == ssa.Phi && !v.Block.IsHeader():
		return byOperands || slices.ContainsFunc(v.Block.Preds, func(pred *ssa.Block) bool { return d.causes[d.Guards[pred.ID]] != nil })
	case byOperands && v.Op == ssa.Arith && v.Arith.IsComparison():
		return !d.agrees(v)
	}
	return byOperands || isOwn(v)
}

// agrees reports whether trying a comparison shows that the threads of a group have the same answer:
// either no sample value enters into it, or they compare the same numbers.
func (d *divergence) agrees(comparison *ssa.Value) bool {
	result, x, y := d.group.run(comparison), d.group.run(comparison.Args[0]), d.group.run(comparison.Args[1])
	return result.isUniform() && (!result.sampled || x.isUniform() && y.isUniform())
}

func (d *divergence) causeAt(block *ssa.Block) *ssa.Value {
	if branch := d.causes[d.Guards[block.ID]]; branch != nil {
		return branch
	}
	for loop := block.Loop; loop != nil; loop = loop.Parent {
		if i := slices.IndexFunc(d.Exits[loop], func(exit *ssa.Value) bool { return d.differs[exit.ID] }); i >= 0 {
			return d.Exits[loop][i]
		}
	}
	return nil
}
