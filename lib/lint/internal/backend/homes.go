package backend

import (
	"cmp"
	"fmt"
	"slices"

	"loopbook/internal/intmath"
	"loopbook/internal/ir"
	"loopbook/lib/lint/internal/ssa"
)

// A Placement is a private variable that could not be broken into plain values.
type Placement struct {
	*ssa.Object
	// Cause is what needs it in memory, at the place At.
	Cause Cause
	At    ir.Pos
	// Obstacle says why it is not in indexable registers, if it is not.
	Obstacle string

	irregular bool // some access is not to a whole element, by a plain index
	walked    bool // some access is through a pointer that a loop moves
	mixedSize bool // some access is not to 32 bits
	accesses  int
	// picks counts the accesses by an index, with each in a loop as several.
	picks int
}

// Name returns the variable's.
func (p *Placement) Name() string {
	if p.Var == nil {
		return "a temporary"
	}
	return p.Var.Name
}

// Cause is why a variable must have an address.
type Cause uint8

// The causes, of which a later one outweighs an earlier.
const (
	Indexed Cause = iota + 1
	Escaped
	Volatile
	Bulky
)

// addressed returns the private variables that f accesses through memory and that have no home yet.
func addressed(f *ssa.Func) []*Placement {
	var found []*Placement
	byObject := map[*ssa.Object]*Placement{}
	for _, v := range f.Values {
		o := v.Target
		if !o.IsPrivate() || o.Home != ssa.Scalars {
			continue
		}
		if byObject[o] == nil {
			byObject[o] = &Placement{Object: o}
			found = append(found, byObject[o])
		}
		byObject[o].note(v)
	}
	return found
}

func (p *Placement) note(access *ssa.Value) {
	cause := Indexed
	switch {
	case p.IsBulky() && p.Changed:
		cause = Bulky
	case access.Volatile:
		cause = Volatile
	case access.Op == ssa.Effect:
		cause = Escaped
	case access.Name != ssa.Clobbered:
		base := access.Args[1]
		p.walked = p.walked || isWalked(base)
		p.mixedSize = p.mixedSize || access.Type.Size() != 4
		if p.picks++; access.Block.Loop != nil {
			p.picks += picksInALoop - 1
		}
		plain := base.Op == ssa.Arith && base.Args[0].Op == ssa.Address
		p.irregular = p.irregular || !plain || p.Type.Elem == nil || access.Type.Size() != p.Type.Elem.Size()
	}
	if p.accesses++; cause > p.Cause {
		p.Cause, p.At = cause, access.Origin.Pos
	}
}

// isWalked reports whether a pointer comes from anything but arithmetic on, or a choice between,
// addresses in its variable.
func isWalked(pointer *ssa.Value) bool {
	for pointer.InBlock() {
		from := slices.IndexFunc(pointer.Args, func(arg *ssa.Value) bool { return arg.Object == pointer.Object })
		if pointer.Op == ssa.Phi || from < 0 {
			return true
		}
		pointer = pointer.Args[from]
	}
	return false
}

// A housing hands out the room that private variables may have outside scratch.
type housing struct {
	*target
	// registers are left for arrays that are indexed in registers, of which none may exceed largest.
	registers, largest int64
	localBytes         int64 // left for arrays that move to local memory
	groupSize          int64
}

// newHousing follows LLVM's promotion of allocas: a quarter of the registers in each of its two
// runs, and in a kernel as much local memory as costs no occupancy.
func (t *target) newHousing(f *ssa.Func, bounds Bounds) *housing {
	const registersOfACallee = 32
	h := &housing{target: t, largest: int64(bounds.RegisterCap / 4), groupSize: int64(bounds.GroupSize)}
	if !f.Source.Kernel {
		h.largest = registersOfACallee / 4
	}
	h.registers = 2 * h.largest
	if t.isAMD() && f.Source.Kernel && !takesLocal(f.Source) {
		used := localBytes(localVariables(f), t)
		waves := t.wavesWith(0, used, bounds)
		groups := max(waves*t.SIMDs/intmath.CeilDiv(bounds.GroupSize, t.WaveSize), 1)
		h.localBytes = int64(t.Local.Total/groups - used)
	}
	return h
}

// house gives each variable its home, the most used first.
func (h *housing) house(placements []*Placement) {
	for _, p := range slices.SortedStableFunc(slices.Values(placements), func(a, b *Placement) int { return b.accesses - a.accesses }) {
		size := p.Type.Size()
		switch p.Obstacle = h.obstacle(p); {
		case p.Cause == Indexed && !p.Changed && (h.isAMD() || p.Var != nil && p.Var.Param):
			p.Home = ssa.Table
		case p.Obstacle == "":
			p.Home, h.registers = ssa.Vector, h.registers-(size+3)/4
		case p.Cause == Indexed && !p.walked && size >= 0 && size <= h.localBytes/h.groupSize:
			p.Home, h.localBytes = ssa.Shared, h.localBytes-size*h.groupSize
		default:
			p.Home = ssa.Scratch
		}
	}
}

func (h *housing) obstacle(p *Placement) string {
	switch t := p.Type; {
	case p.Cause != Indexed:
		return "it needs an address"
	case !h.isAMD():
		return selectionObstacle(p)
	case t.Kind != ir.ArrayKind && t.Kind != ir.VectorKind || !t.Elem.IsNumber() && t.Elem.Kind != ir.PointerKind:
		return "only a one-dimensional array of scalars can be indexed in registers"
	case t.Len > h.maxIndexed || t.Len < 0:
		return fmt.Sprintf("only up to %d elements can be indexed in registers", h.maxIndexed)
	case p.Copied:
		return "an array whose initialiser is copied from constant memory cannot be indexed in registers"
	case p.irregular:
		return "it is reached through a moving pointer, or as another type"
	case (t.Size()+3)/4 > min(h.registers, h.largest):
		return "the registers that indexed arrays may take are used up"
	}
	return ""
}

const picksInALoop = 4

// selectionObstacle is obstacle for NVIDIA's GPUs, which cannot index their registers. The assembler
// compares the index with every position instead, if that takes few enough instructions.
func selectionObstacle(p *Placement) string {
	most := int64(5)
	if p.picks <= 2 {
		most = 72
	} else if p.picks <= 4 {
		most = 12
	}
	if size := p.Type.Size(); p.walked || p.mixedSize || size < 0 || size > 4*most {
		return "this GPU cannot index its registers"
	}
	return ""
}

// localVariables returns the __local variables that f reads.
func localVariables(f *ssa.Func) []*ssa.Object {
	var found []*ssa.Object
	note := func(o *ssa.Object) {
		if o != nil && o.Space == ir.Local && !o.Var.Param && !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	for _, v := range f.Values {
		note(v.Target)
		for _, operand := range v.Operands() {
			note(operand.Object)
		}
	}
	return found
}

// localBytes lays out local variables as the compiler does, and returns their extent. Those whose
// size comes with the launch count for nothing.
func localBytes(variables []*ssa.Object, t *target) int {
	align := func(o *ssa.Object) int64 {
		natural := max(o.Type.Align(), o.Var.Align)
		for wide := int64(16); t.isAMD() && wide > natural; wide /= 2 {
			if o.Type.Size() > wide/2 {
				return wide // so that the widest instructions can be used on it
			}
		}
		return natural
	}
	left := slices.DeleteFunc(slices.Clone(variables), func(o *ssa.Object) bool { return o.Type.Size() < 0 })
	if t.isAMD() {
		slices.SortStableFunc(left, func(a, b *ssa.Object) int {
			return cmp.Or(cmp.Compare(align(b), align(a)), cmp.Compare(b.Type.Size(), a.Type.Size()))
		})
	}
	var end int64
	for len(left) > 0 {
		next := 0
		if t.isAMD() { // it takes the variable that needs the least padding
			for i, o := range left {
				if intmath.RoundUp(end, align(o)) < intmath.RoundUp(end, align(left[next])) {
					next = i
				}
			}
		}
		end = intmath.RoundUp(end, align(left[next])) + left[next].Type.Size()
		left = slices.Delete(left, next, next+1)
	}
	return int(end)
}

// frameBytes returns the scratch that the variables take. Those that never exist at the same time
// share their room.
func frameBytes(placements []*Placement, t *target) int {
	var peak, align int64 = 0, 4
	for _, p := range placements {
		if p.Home != ssa.Scratch {
			continue
		}
		var together int64
		for _, other := range placements {
			if other.Home == ssa.Scratch && other.Born <= p.Born && p.Born < max(other.Dies, other.Born+1) {
				together += intmath.RoundUp(max(other.Type.Size(), 1), 4)
			}
		}
		peak, align = max(peak, together), max(align, p.Type.Align())
		if p.Var != nil {
			align = max(align, p.Var.Align)
		}
	}
	if peak > 0 && t.isAMD() {
		peak += align // the first slot is the compiler's own
	}
	return int(intmath.RoundUp(peak, align))
}
