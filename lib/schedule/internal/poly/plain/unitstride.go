package plain

import (
	"slices"

	"loopbook/internal/ir"
)

// withUnitStrides gives a padded convolution a second version, for strides of 1. Its test of the border,
// y*stride + r < h, is affine only there.
func (b *binder) withUnitStrides(block *ir.Block) *ir.Block {
	const leastDepth = 4
	ones := map[*ir.Var]ir.Expr{}
	var unit ir.Expr
	for branch := range ir.All[*ir.If](block) {
		if LoopDepth(branch) > 0 || readsData(branch.Cond) || len(slices.DeleteFunc(PathTo(block, branch), func(n ir.Node) bool { return !ir.Is[*ir.Loop](n) })) < leastDepth ||
			!ir.Contains(branch.Then, func(sum *ir.Assign) bool { return sum.Op == ir.Add && len(ir.Accesses(sum.Value)) > 1 }) {
			continue
		}
		for pair := range ir.All[*ir.Binary](branch.Cond) {
			for _, factor := range []ir.Expr{pair.X, pair.Y} {
				if v := ir.VarOf(ir.Unconverted(factor)); pair.Op == ir.Mul && !b.isInvariant(pair) && v != nil && b.isInvariant(factor) && ones[v] == nil {
					test := ir.NewBinary(ir.Eq, ir.Unconverted(factor), ir.NewInt(1))
					if ones[v] = ir.NewInt(1); unit != nil {
						test = ir.NewBinary(ir.And, unit, test)
					}
					unit = test
				}
			}
		}
	}
	if unit == nil {
		return block
	}
	for _, array := range b.readWithStrides(block, ones) { // under another name, its subscripts can be split in this version
		ones[array] = b.Bind(array.Name, Binding{Value: ir.Decayed(ir.Placed(ir.NewRef(array), unit.Position())), Within: array})
	}
	for v := range declaredIn(block) {
		ones[v] = ir.NewRef(twin(v, v.Pos))
	}
	markHoisted(b.Region, unit)
	b.Hopeful = true
	return ir.NewBlock(&ir.If{Pos: unit.Position(), Cond: b.Bind("unit_stride", Binding{Value: unit, Flag: true}), Then: ir.Substitute(ones).OnBlock(block), Else: block})
}

// readWithStrides returns the pointers that a region only reads through, and whose subscripts use some strides.
func (b *binder) readWithStrides(block *ir.Block, strides map[*ir.Var]ir.Expr) (arrays []*ir.Var) {
	for element := range ir.All[*ir.Index](block) {
		v := ir.VarOf(element.Base)
		if v != nil && v.Type.Kind == ir.PointerKind && element.T.IsNumber() && !b.changed[v] && !slices.Contains(arrays, v) &&
			ir.Contains(element.Index, func(ref *ir.Ref) bool { return strides[ref.Var] != nil }) &&
			!slices.ContainsFunc(b.targets, func(target ir.Expr) bool { return ir.Root(target) == v }) {
			arrays = append(arrays, v)
		}
	}
	return arrays
}
