package codegen

import (
	"slices"
	"strconv"

	"loopbook/internal/ir"
	"loopbook/lib/schedule/internal/isl"
	"loopbook/lib/schedule/internal/poly"
)

// operand is an element that the copies in a block access. Compilers rarely prove that such
// elements are distinct, so those that are get a scalar here.
type operand struct {
	array  *poly.Array
	packed *buffer // the pack that it is read from, or nil
	nest   placed  // with access and offset, its first use
	access *poly.Access
	offset []int64

	uses             int
	written, certain bool
	loaded           bool // its old value is needed
}

// use is one access by one copy.
type use struct {
	access *poly.Access
	copy   int
}

// unrolledBody writes out a block.
type unrolledBody struct {
	g        *generator
	nests    []placed
	offsets  [][]int64
	operands []*operand
	uses     map[use]*operand
}

// blockItem returns the item that runs a whole block at each of its first instances.
func (g *generator) blockItem(nests []placed, b block, shared int) *item {
	first := nests[0].Clone()
	body := &unrolledBody{g: g, nests: nests, offsets: b.offsets(first), uses: map[use]*operand{}}
	first.Domain = b.firsts(g.scop, first)
	first.Loops = first.Loops[:b.inner+1]
	body.findOperands()
	body.dropOverlapping(first, b.inner)
	it := g.newItem(first, buffersOf(nests...), shared)
	it.unrolled, it.emit = true, body.emit
	return it
}

// element returns the coordinates of an access in one copy, in terms of the first copy's counters.
func element(nest placed, access *poly.Access, offset []int64) []poly.Aff {
	counters := nest.Stmt.CounterNames()
	coordinates := slices.Concat(poly.Names(counters[:access.Array.Private]), access.Subscripts)
	for i := range coordinates {
		coordinates[i] = coordinates[i].Shifted(counters, offset)
	}
	return coordinates
}

func (u *unrolledBody) findOperands() {
	unfit := map[*poly.Array]bool{}
	for copyIndex, offset := range u.offsets {
		for _, nest := range u.nests {
			for _, access := range nest.Stmt.Accesses {
				isScalar := len(access.Subscripts) == 0 && access.Array.Private == 0
				if access.Subscripts == nil || isScalar || nest.Stmt.Opaque != nil {
					unfit[access.Array] = true
					continue
				}
				o := u.operand(nest, access, offset)
				o.loaded = o.loaded || !o.certain && (!access.Write || access.Conditional)
				o.uses, o.written, o.certain = o.uses+1, o.written || access.Write, o.certain || !access.Conditional
				u.uses[use{access, copyIndex}] = o
			}
		}
	}
	u.operands = slices.DeleteFunc(u.operands, func(o *operand) bool { return unfit[o.array] })
}

func (u *unrolledBody) operand(nest placed, access *poly.Access, offset []int64) *operand {
	wanted := &operand{array: access.Array, nest: nest, access: access, offset: offset}
	if access.Array.Private == 0 {
		wanted.packed = nest.bufferFor(access)
	}
	for _, o := range u.operands {
		if o.array == wanted.array && o.packed == wanted.packed && slices.EqualFunc(o.element(), wanted.element(), poly.Aff.Equal) {
			return o
		}
	}
	u.operands = append(u.operands, wanted)
	return wanted
}

func (o *operand) element() []poly.Aff { return element(o.nest, o.access, o.offset) }

// dropOverlapping leaves an array in memory if a written operand may be the same element as another
// one, anywhere in one run of the block's loop. It does the same for an array that lives inside that loop.
func (u *unrolledBody) dropOverlapping(first poly.Nest, inner int) {
	scop := u.g.scop
	runs := scop.Map("%s -> %s", first.Stmt.Tuple(), poly.Tuple("", first.Values(inner))).From(first.Domain).Reverse()
	touched := func(operands ...*operand) isl.Map {
		elements := scop.Map("")
		for _, o := range operands {
			elements = elements.Union(scop.Map("%s -> %s", first.Stmt.Tuple(), poly.Tuple("", o.element())))
		}
		return runs.Then(elements)
	}
	unfit := map[*poly.Array]bool{}
	for i, o := range u.operands {
		if b := o.nest.private[o.array]; b != nil && b.depth > inner {
			unfit[o.array] = true
		}
		if !o.written || unfit[o.array] {
			continue
		}
		var others []*operand
		for j, other := range u.operands {
			if other.array == o.array && other.packed == nil && (j > i || !other.written) {
				others = append(others, other)
			}
		}
		unfit[o.array] = len(others) > 0 && !touched(o).Intersect(touched(others...)).IsEmpty()
	}
	u.operands = slices.DeleteFunc(u.operands, func(o *operand) bool { return unfit[o.array] && o.packed == nil || !o.certain })
}

func (u *unrolledBody) emit(at instance, counter *ir.Var) code {
	var out code
	var stores []ir.Stmt
	counters := u.nests[0].Stmt.CounterNames()
	scalars, numbered := map[*operand]ir.Expr{}, map[*poly.Array]int{}
	for _, o := range u.operands {
		place := u.g.place(o.nest, o.access.Place, at.shifted(counters, o.offset))
		invariant := counter != nil && !ir.Uses(place, counter)
		if !invariant && o.uses == 1 {
			continue
		}
		v := &ir.Var{Pos: place.Position(), Name: o.array.Var.Name + "_" + strconv.Itoa(numbered[o.array]), Type: place.Type()}
		scalars[o] = ir.NewRef(v)
		numbered[o.array]++
		load := ir.Declare(v, nil)
		if o.loaded {
			load = ir.Declare(v, place)
		}
		loads, saves := &out.body, &stores
		if invariant {
			loads, saves = &out.before, &out.after
		}
		if *loads = append(*loads, load); o.written {
			*saves = append(*saves, ir.Set(place, scalars[o]))
		}
	}
	for copyIndex, offset := range u.offsets {
		for _, nest := range u.nests {
			s := nest.Stmt.Body
			for _, access := range nest.Stmt.Accesses {
				if scalar := scalars[u.uses[use{access, copyIndex}]]; scalar != nil {
					s = replacing(access.Place, scalar).OnStmt(s)
				}
			}
			out.body = append(out.body, u.g.instantiate(nest, s, at.shifted(counters, offset)))
		}
	}
	out.body = append(out.body, stores...)
	return out
}
