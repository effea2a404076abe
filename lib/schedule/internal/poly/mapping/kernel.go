package mapping

import (
	"fmt"
	"slices"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// kernel builds the code of one launch.
type kernel struct {
	*frame
	launch    *launch
	points    isl.Set // the grid points at which anything runs
	phases    []*phase
	registers []*register
}

func newKernel(r *region, l *launch, points isl.Set, loops []string) *kernel {
	k := &kernel{frame: newFrame(r, l.all(), loops), launch: l, points: points}
	for d := range l.dims() {
		k.axes = append(k.axes, axis{name: loopName(l.all(), func(s sliced) poly.Aff { return s.grid[d] }, "p"), threads: 1, each: 1, chunk: 1})
	}
	for _, part := range l.parts {
		k.addPhases(part, 0)
	}
	for _, p := range k.phases {
		k.findReferences(p)
	}
	return k
}

// generate makes the kernel and returns its launch.
func (k *kernel) generate(in scope) (ir.Stmt, error) {
	k.findRegisters()
	k.findConstants()
	if err := k.chooseSizes(); err != nil {
		return nil, err
	}
	k.reportTheRest()
	blocks, in := k.cover(k.points, k.tiles(), in)
	var code []ir.Stmt
	if busy := k.points.Intersect(k.block()).Params(); !in.always(busy) {
		code = guarded(ir.NewUnary(ir.Not, in.test(busy)), &ir.Return{})
		in = in.knowing(busy)
	}
	code = append(code, k.loadRegisters(in)...)
	for _, p := range k.phases {
		code = append(code, k.phaseCode(p, in)...)
	}
	return k.finish(blocks, append(code, k.storeRegisters(in)...)), nil
}

// block returns the grid points of one block.
func (k *kernel) block() isl.Set { return k.box(params(originStem, len(k.axes)), k.tiles()) }

// atPoint returns what is known at a point of a block, in terms of that point alone, so that isl
// writes guards without the block's origin.
func (k *kernel) atPoint(in scope) scope {
	var bounds []string
	for d, a := range k.axes {
		if least, _ := k.points.Bounds(d); least.Finite {
			bounds = append(bounds, fmt.Sprintf("%s >= %s", named(pointStem, d), poly.Number(least.Value).RoundedDown(a.tile())))
		}
	}
	in.known = k.points.Params().Intersect(k.outermost().known).Intersect(k.set("[] : %s", poly.All(bounds...)).Params())
	return in
}

// pointsOf returns the grid points at which some instances of s run.
func (k *kernel) pointsOf(s sliced, instances isl.Set) isl.Set {
	return instances.Intersect(k.inLaunch(s)).Apply(k.valuesOf(s.Stmt, s.grid...)).Coalesce()
}

// reached returns the elements that the launch reaches through a reference.
func (k *kernel) reached(ref *reference) isl.Set {
	return k.inLaunch(ref.stmt).Apply(ref.Relation).Apply(k.unnamed(ref.Array))
}

func (k *kernel) references() []*reference {
	var all []*reference
	for _, p := range k.phases {
		all = append(all, p.references...)
	}
	return all
}

// sameMemory reports whether two references go to one buffer.
func (k *kernel) sameMemory(a, b *reference) bool {
	return a.Array == b.Array && k.snapshot[a.Access] == k.snapshot[b.Access]
}

// overwritten reports whether the launch writes anything that it reads through ref.
func (k *kernel) overwritten(ref *reference) bool {
	return slices.ContainsFunc(k.references(), func(other *reference) bool {
		return other.Write && k.sameMemory(ref, other) && !k.reached(ref).Intersect(k.reached(other)).IsEmpty()
	})
}

// maxConstant bounds the bytes of an array in constant memory. Eight of them fit any device.
const maxConstant = 2048

// findConstants puts in constant memory the small arrays that all of a warp reads at one address.
// That costs a copy at each launch, so only a kernel that runs once does it.
func (k *kernel) findConstants() {
	const most = 8
	if k.Plain || len(k.report.Host) > 0 || len(k.axes) == 0 {
		return
	}
	all := k.references()
	for _, ref := range all {
		v := ref.Array.Var
		bytes := v.Type.Size()
		uses := slices.DeleteFunc(slices.Clone(all), func(other *reference) bool { return other.Array != ref.Array })
		if ref.constant || len(k.pointers) == most || v.Type.Kind != ir.ArrayKind || bytes <= 0 || bytes > maxConstant || ref.Array.Private > 0 ||
			slices.Contains(k.Shared, v.Name) || !k.footprint(ref.Array, isWrite).IsEmpty() ||
			slices.ContainsFunc(uses, func(use *reference) bool { return use.subscripts == nil || use.moves(0) || use.moves(1) }) {
			continue
		}
		b := k.bufferOf(ref.Access)
		length := k.constantLength(b)
		if length == 0 {
			continue
		}
		param := k.pointerTo(b.pointer, b.name(), b.elem)
		param.Type, param.Space, param.Const, param.Restrict = ir.ArrayOf(b.elem, ir.NewInt(length)), ir.Constant, true, false
		for _, use := range uses {
			use.constant = true
			k.place(use.Access, inConstant, "%d bytes, and a warp reads one address at a time", length*b.elem.Size())
		}
	}
}

// constantLength returns the elements of a buffer, or 0 if that depends on the sizes.
func (k *kernel) constantLength(b *buffer) int64 {
	used := k.footprint(b.array, anyAccess)
	if !k.outermost().knowing(k.points.Params()).always(used.Params()) {
		return 0
	}
	bytes, _ := ir.ConstInt(b.spanOf(used, k.outermost().knowing(used.Params())).end)
	if bytes > maxConstant {
		return 0
	}
	return bytes / b.elem.Size()
}

// reportTheRest explains the references that stay in global memory.
func (k *kernel) reportTheRest() {
	all := k.references()
	for _, ref := range all {
		if ref.register != nil || ref.tile != nil || ref.constant || k.byValue(ref.Array) {
			continue
		}
		memory := inReadOnly
		if slices.ContainsFunc(all, func(other *reference) bool { return other.Write && k.sameMemory(ref, other) }) {
			memory = inGlobal
		}
		reason := "coalesced"
		switch {
		case len(k.axes) == 0:
			reason = "one thread"
		case ref.subscripts == nil:
			reason = "its subscripts are not affine"
		case ref.strided():
			reason = "not coalesced"
		case !ref.moves(0):
			reason = "one address for a warp"
		}
		k.place(ref.Access, memory, "%s%s", reason, ref.verdict)
	}
}
