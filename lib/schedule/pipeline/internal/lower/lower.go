// Package lower turns a plan, for one size of output, into a loop nest and a C function.
//
// At each loop where something is computed or stored, bounds inference finds
// the box of it that one iteration needs, in terms of the loops outside. Sizes
// are constants, so bounds and subscripts are affine but for min, max and
// division by constants, and every buffer has a fixed shape.
package lower

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopbook/internal/diag"
	"loopbook/internal/ir"
	"loopbook/internal/lists"
	"loopbook/lib/display"
	"loopbook/lib/machine"
	"loopbook/lib/schedule/pipeline/internal/algo"
	"loopbook/lib/schedule/pipeline/internal/plan"
	"loopbook/lib/schedule/pipeline/internal/sym"
)

// A Request says what to lower a plan for.
type Request struct {
	Size    []int64                // of the output
	Inputs  map[*algo.Func][]int64 // the extents of the inputs that have data
	Machine func() machine.Machine // asked only for store_in
}

// Lowered is a plan with its bounds inferred.
type Lowered struct {
	Plan    *plan.Plan
	Buffers map[*algo.Func]*Buffer // for the inputs, and each Func that is not inlined
	Work    map[*algo.Def]Work

	ranger    *ranger
	whole     regions
	nest      []node
	variables int
}

// Work is what one store of a definition takes, with all that is inlined in it.
type Work struct {
	Operations int   // loads, arithmetic and the store
	Widest     int64 // the bytes of its widest value
}

// A Buffer is the memory of a Func or an input.
type Buffer struct {
	Var     *ir.Var
	Extents []int64 // the innermost first
	Slides  []string
	Folded  int // the dimension that wraps around, or -1

	origin     []sym.Expr
	perThread  bool
	allocation *plan.Placement
}

// Bytes returns the buffer's size.
func (b *Buffer) Bytes() int64 { return Product(b.Extents) * b.allocation.Func.Type.Size() }

// Needed returns the extents of the box of a Func that the whole output depends on.
func (l *Lowered) Needed(f *algo.Func) []int64 { return l.whole[f].needed.extents() }

// Least returns the stores that a Func makes if it computes that box just once.
func (l *Lowered) Least(f *algo.Func) int64 {
	var stores int64
	for i, def := range f.Defs {
		points := int64(1)
		for _, values := range l.ranger.scopeOf(def, l.whole[f].stages[i]) {
			points *= values.Size().Upper()
		}
		stores += points
	}
	return stores
}

// Terms returns the extents of an update's RDom.
func (l *Lowered) Terms(def *algo.Def) []int64 {
	extents := make([]int64, len(def.RDom.Extents))
	for i, extent := range def.RDom.Extents {
		extents[i], _ = l.ranger.constant(extent)
	}
	return extents
}

type lowerer struct {
	*Lowered
	Request
	ctx  context.Context
	open []*loop   // the loops around the current place
	all  []*Buffer // a Func has several where its place is peeled, or is in several stages
	// partials stand for the element of each update that is in a concurrent reduction.
	partials map[*algo.Def]*ir.Var
	peeled   int // how many of them have their last iteration apart
}

// Lower infers all bounds and builds the loop nest.
func Lower(ctx context.Context, p *plan.Plan, request Request) (*Lowered, error) {
	l := &lowerer{Request: request, ctx: ctx, partials: map[*algo.Def]*ir.Var{}, Lowered: &Lowered{
		Plan: p, Buffers: map[*algo.Func]*Buffer{}, Work: map[*algo.Def]Work{},
		ranger: &ranger{sizes: map[*algo.Func][]int64{}, calls: map[callKey]sym.Interval{}},
	}}
	err := diag.Catch(func() {
		l.sizeInputs()
		l.whole = regions{p.Output(): {needed: boxOf(l.Size)}}
		l.ranger.infer(p, l.whole, nil, func(*plan.Placement) bool { return true })
		l.bindParameters()
		l.nest = l.fill(nil, l.whole, func() []node { return nil })
		l.keepLargest()
		l.checkCaches()
		l.checkClaims()
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, algo.InNest(err, p.Outline())
	}
	return l.Lowered, nil
}

// sizeInputs takes each input's size from its data or its declaration. Failing
// that, one whose size the algorithm uses is as large as the output, and any
// other is left at 0, to be as large as is needed.
func (l *lowerer) sizeInputs() {
	output := l.Plan.Output()
	if len(l.Size) != len(output.Vars) || slices.Min(l.Size) < 1 || Product(l.Size) > maxElements {
		diag.Raise(output.Errorf("the output %s cannot have the size [%s]", output.Name, Shape(l.Size)).
			WithHint("  try: a positive extent for each of %s, with at most %d points in all", strings.Join(output.Vars, ", "), maxElements))
	}
	for _, input := range l.Plan.Inputs {
		sizes := slices.Clone(input.Sizes)
		if given := l.Inputs[input]; given != nil {
			sizes = slices.Clone(given)
		}
		for i := range sizes {
			if sizes[i] != 0 || !input.Measured {
				continue
			}
			if i >= len(l.Size) {
				diag.Raise(input.Errorf("the size of %s in %s is not known", input.Name, input.Vars[i]).WithHint("  try: a number in its declaration, or giving it data"))
			}
			sizes[i] = l.Size[i]
		}
		l.ranger.sizes[input] = sizes
	}
}

func (l *lowerer) bindParameters() {
	for _, input := range l.Plan.Inputs {
		sizes := l.ranger.sizes[input]
		for i, side := range l.whole[input].needed {
			low, high := side.Low.Lower(), side.High.Upper()
			if sizes[i] == 0 {
				sizes[i] = max(1, high+1)
			}
			if low < 0 || high >= sizes[i] {
				l.refuseInput(input, i, low, high, sizes[i])
			}
		}
		l.allocate(&plan.Placement{Func: input}, boxOf(sizes)).makeParameter()
	}
	output := l.Plan.Output()
	for i, side := range l.whole[output].stored {
		if low := side.Low.Lower(); low < 0 {
			diag.Raise(output.Errorf("an update of the output %s touches %s = %d, before its first element", output.Name, output.Vars[i], low).
				WithHint("  try: adding out(%s) = %s(%[1]s) as the output", strings.Join(output.Vars, ", "), output.Name))
		}
	}
	l.allocate(l.Plan.Of[output], l.whole[output].stored).makeParameter()
}

func (l *lowerer) refuseInput(input *algo.Func, dimension int, low, high, size int64) {
	readers := lists.Map(l.Plan.Readers(input), (*plan.Stage).Name)
	hint := fmt.Sprintf("reading edge := clamped(%s), which repeats its edges", input.Name)
	if low >= 0 {
		hint += fmt.Sprintf("; or an input of %d in %s, or a smaller output", high+1, input.Vars[dimension])
	}
	for _, placement := range l.Plan.Of {
		if slices.ContainsFunc(placement.Stages[0].Splits, func(s plan.Split) bool { return s.Tail == plan.RoundUp }) {
			hint += "; or guard in place of round_up, which reads beyond what the output needs"
			break
		}
	}
	diag.Raise(input.Errorf("the input %s is too small: for an output of %s, %s reads its %s from %d to %d, but it has 0 to %d",
		input.Name, Shape(l.Size), strings.Join(readers, " and "), input.Vars[dimension], low, high, size-1).WithHint("  try: %s", hint))
}

func (l *lowerer) allocate(p *plan.Placement, over box) *Buffer {
	buffer := &Buffer{Var: &ir.Var{Pos: position(p.Func.Pos), Name: CName(p.Func.Name)}, Extents: over.extents(), Folded: -1, allocation: p}
	for i, side := range over {
		buffer.origin = append(buffer.origin, side.Low)
		if whole := l.whole[p.Func].stored; whole != nil {
			buffer.Extents[i] = min(buffer.Extents[i], whole.extents()[i])
		}
	}
	if Product(buffer.Extents) > maxElements {
		diag.Raise(p.Func.Errorf("%s would need a buffer of %s, and the limit is %d elements", p.Func.Name, Shape(buffer.Extents), maxElements).
			WithHint("  try: computing it at an inner loop, or clamping the coordinates at which it is read"))
	}
	buffer.perThread = slices.ContainsFunc(l.open, func(open *loop) bool { return open.Kind.IsConcurrent() })
	if p.Memory == plan.Stack && buffer.Bytes() > stackBytes {
		diag.Raise(p.CachePos().Errorf("%s would take %s of the stack, and the limit is %s", p.Func.Name,
			display.Bytes.Format(float64(buffer.Bytes())), display.Bytes.Format(stackBytes)).WithHint("  try: storing it at an inner loop, or store_in(Heap)"))
	}
	buffer.shape()
	l.Buffers[p.Func], l.all = buffer, append(l.all, buffer)
	return buffer
}

// keepLargest leaves each Func the buffer that reports and store_in go by.
func (l *lowerer) keepLargest() {
	for _, buffer := range l.all {
		if f := buffer.allocation.Func; buffer.Bytes() > l.Buffers[f].Bytes() {
			l.Buffers[f] = buffer
		}
	}
}

// fill returns what happens at a place: allocations, producers, and then the rest.
func (l *lowerer) fill(at *plan.Loop, found regions, rest func() []node) []node {
	nodes := lists.Map(l.Plan.StoredAt(at), func(stored *plan.Placement) node { return l.allocate(stored, found[stored.Func].stored) })
	for _, computed := range l.Plan.ComputedAt(at) {
		nodes = append(nodes, l.produce(computed, found[computed.Func]))
	}
	return append(nodes, rest()...)
}

func (l *lowerer) produce(p *plan.Placement, part *region) node {
	boxes := slices.Clone(part.stages)
	var nonEmpty []sym.Expr
	if !p.Store.Is(p.Compute) && len(p.Stages) == 1 {
		boxes[0] = l.slide(p, part)
		for i, side := range boxes[0] {
			if side.Low.Key() != part.needed[i].Low.Key() && !side.Low.AtMost(side.High) {
				nonEmpty = append(nonEmpty, side.Low.Sub(side.High))
			}
		}
	}
	made := &production{f: p.Func}
	for i, stage := range p.Stages {
		made.body = append(made.body, l.newNesting(stage, boxes[i]).loops(0)...)
	}
	made.body = guarded(nonEmpty, made.body)
	return made
}

// checkCaches checks each store_in: a buffer must fit in its level, with the others that are there while it is.
func (l *lowerer) checkCaches() {
	for _, f := range l.Plan.Funcs {
		p := l.Plan.Of[f]
		if p.Cache == 0 {
			continue
		}
		target := l.Machine()
		if p.Cache > len(target.Caches) {
			diag.Raise(p.CachePos().Errorf("%s cannot be stored in L%d: %s has %d levels of cache", f.Name, p.Cache, target.Name, len(target.Caches)).
				WithHint("  try: a level that it has, or another machine"))
		}
		bytes, with := l.Buffers[f].Bytes(), ""
		for _, g := range l.Plan.Funcs {
			if other := l.Plan.Of[g]; g != f && other.Cache == p.Cache && l.Plan.Within(p.Store, other.Store) {
				bytes, with = bytes+l.Buffers[g].Bytes(), with+", with "+g.Name+","
			}
		}
		if size := int64(target.Caches[p.Cache-1].Size); bytes > size {
			hint := fmt.Sprintf("storing it at an inner loop or using smaller tiles (%d values fit)", size/f.Type.Size())
			if i := slices.IndexFunc(target.Caches, func(c machine.Cache) bool { return int64(c.Size) >= bytes }); i >= 0 && i < 3 {
				hint += fmt.Sprintf(", or %s.store_in(L%d)", f.Name, i+1)
			}
			diag.Raise(p.CachePos().Errorf("%s does not fit in L%d: stored at %s, its %s values%s take %s, and L%[2]d of %[7]s holds %s",
				f.Name, p.Cache, plan.Where(p.Store), Shape(l.Buffers[f].Extents), with,
				display.Bytes.Format(float64(bytes)), target.Name, display.Bytes.Format(float64(size))).WithHint("  try: %s", hint))
		}
	}
}

// checkClaims checks each bound and fold_storage.
func (l *lowerer) checkClaims() {
	for _, f := range l.Plan.Funcs {
		p := l.Plan.Of[f]
		for _, bound := range p.Bounds {
			side := l.whole[f].needed[bound.Dimension]
			low, extent := side.Low.Lower(), side.High.Upper()-side.Low.Lower()+1
			if low < bound.Min || low+extent > bound.Min+bound.Extent || f == l.Plan.Output() && extent != bound.Extent {
				diag.Raise(bound.Errorf("%s is bound to %d values of %s from %d, but an output of %s has or needs %d from %d",
					f.Name, bound.Extent, f.Vars[bound.Dimension], bound.Min, Shape(l.Size), extent, low).WithHint("  try: %s.bound(%s, %d, %d)", f.Name, f.Vars[bound.Dimension], low, extent))
			}
		}
		if fold := p.Fold; fold != nil && l.Buffers[f].Extents[fold.Dimension] > fold.Extent {
			diag.Raise(fold.Errorf("%s cannot be folded to %d in %s, since %d values of that are in use at once", f.Name, fold.Extent, f.Vars[fold.Dimension], l.Buffers[f].Extents[fold.Dimension]).
				WithHint("  try: a larger factor, or computing it at a loop that moves along %s and storing it outside that", f.Vars[fold.Dimension]))
		}
	}
}
