package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// kernel builds the code of one launch, in which each thread has grid points of its own.
type kernel struct {
	*frame
	launch    *launch
	names     []string // of the grid's coordinates
	points    isl.Set  // the grid points at which anything runs
	phases    []*phase
	registers []*register
	bodies    map[*poly.Stmt]ir.Stmt // that stand in for some statements' own
}

// newPhases returns a kernel whose phases have no references yet.
func newPhases(r *region, l *launch, loops []string) *kernel {
	k := &kernel{frame: newFrame(r, l.all(), loops), launch: l, points: r.pointsIn(l), bodies: map[*poly.Stmt]ir.Stmt{}}
	for d := range l.dims() {
		k.names = append(k.names, loopName(l.all(), func(s sliced) poly.Aff { return s.grid[d] }, "p"))
		k.axes = append(k.axes, axis{name: k.names[d], threads: 1, each: 1, chunk: 1})
	}
	for _, part := range l.parts {
		k.addPhases(part, 0)
	}
	return k
}

func newKernel(r *region, l *launch, loops []string) *kernel {
	k := newPhases(r, l, loops)
	for _, p := range k.phases {
		k.findReferences(p)
	}
	k.findRegisters(false)
	return k
}

// pointsIn returns the grid points of a launch.
func (r *region) pointsIn(l *launch) isl.Set {
	points := r.Set("")
	for _, s := range l.all() {
		points = points.Union(r.inLaunch(s).Apply(r.valuesOf(s.Stmt, s.grid...)))
	}
	return points.Coalesce()
}

// kernelCode makes the kind of kernel that suits a launch. It returns the host's code, and what must
// follow that if the launch has totals.
func (r *region) kernelCode(l *launch, in scope, loops []string) (code, then []ir.Stmt, err error) {
	if w := r.rowsOf(l, loops); w != nil && w.chooseSizes() {
		code, err = w.generate(in)
		return code, nil, err
	}
	k := newKernel(r, l, loops)
	if c := k.contractionOf(in); c != nil {
		if code = c.generate(in); code != nil {
			return code, nil, nil
		}
	}
	return k.generate(in)
}

func (k *kernel) generate(outside scope) (launch, then []ir.Stmt, err error) {
	k.findConstants()
	if err := k.chooseSizes(); err != nil {
		return nil, nil, err
	}
	blocks, in := k.cover(k.points, k.tiles(), outside)
	code, shares := k.openTotals()
	if busy := k.points.Intersect(k.block()).Params(); len(shares) == 0 && !in.always(busy) {
		code = guarded(ir.NewUnary(ir.Not, in.test(busy)), &ir.Return{})
		in = in.knowing(busy)
	}
	for _, p := range k.phases {
		code = slices.Concat(code, k.loadRegisters(p, k.atPoint(in)), k.phaseCode(p, in))
	}
	k.reportTheRest()
	launch = []ir.Stmt{k.finish(blocks, slices.Concat(code, k.storeRegisters(k.atPoint(in)), k.closeTotals(shares)))}
	if len(shares) > 0 {
		then = []ir.Stmt{k.gather(shares, blocks, outside)}
	}
	return launch, then, k.checkSizes()
}

func (k *kernel) body(s *poly.Stmt) ir.Stmt { return cmp.Or(k.bodies[s], s.Body) }

func (k *kernel) everyDim() (dims []int) {
	for d := range k.names {
		dims = append(dims, d)
	}
	return dims
}

// pointNames returns the parameters that stand for a grid point.
func (k *kernel) pointNames() (names []string) {
	for d := range k.names {
		names = append(names, named(pointStem, d))
	}
	return names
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
	return lists.FlatMap(k.phases, func(p *phase) []*reference { return p.references })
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
	if k.Plain || k.Devices > 1 || len(k.report.Host) > 0 || len(k.axes) == 0 {
		return
	}
	all := k.references()
	for _, ref := range all {
		v := ref.Array.Var
		bytes := v.Type.Size()
		uses := slices.DeleteFunc(slices.Clone(all), func(other *reference) bool { return other.Array != ref.Array })
		if ref.constant || len(k.pointers) == most || v.Type.Kind != ir.ArrayKind || bytes <= 0 || bytes > maxConstant || ref.Array.Private > 0 || ref.Array.Jagged ||
			slices.Contains(k.Shared, v.Name) || slices.Contains(k.Textures, v.Name) || !k.footprint(ref.Array, isWrite).IsEmpty() ||
			slices.ContainsFunc(uses, func(use *reference) bool { return use.subscripts == nil || use.moves(0) || use.moves(1) }) {
			continue
		}
		b := k.bufferOf(ref.Access)
		length := k.constantLength(b)
		if length == 0 || length*b.elem.Size() > k.ConstantBytes {
			continue
		}
		k.ConstantBytes -= intmath.CeilDiv(length*b.elem.Size(), wideLoad) * wideLoad
		param := k.pointer(b).(*ir.Ref).Var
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

// reportTheRest explains the references that are in registers or stay in global memory.
func (k *kernel) reportTheRest() {
	all := k.references()
	for _, ref := range all {
		if ref.register != nil {
			k.place(ref.Access, inRegisters, "%s", ref.verdict)
		}
		if ref.register != nil || ref.tile != nil || ref.constant || ref.explained || k.byValue(ref.Array) || k.launch.totalOf(ref.Array) != nil {
			continue
		}
		memory := inReadOnly
		if slices.ContainsFunc(all, func(other *reference) bool { return other.Write && k.sameMemory(ref, other) }) {
			memory = inGlobal
		}
		if memory == inReadOnly && slices.Contains(k.Textures, ref.Array.Var.Name) {
			k.place(ref.Access, inTexture, "as was asked")
			continue
		}
		reason := "coalesced"
		switch {
		case ref.phase.byLanes && ref.uses(iteration):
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
