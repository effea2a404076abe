package ssa

import (
	"slices"
	"sort"

	"loopbook/internal/ir"
)

// A leaf is one scalar within a type.
type leaf struct {
	offset int64
	t      *ir.Type
	// paired says that it shares a register with the next, as the lanes of a half2 do.
	paired bool
}

func (l leaf) end() int64 { return l.offset + l.t.Size() }

// A layout lists a type's scalars by offset.
type layout []leaf

// find returns the first leaf that ends after offset.
func (l layout) find(offset int64) int {
	if len(l) == 1 && offset < l[0].end() {
		return 0
	}
	return sort.Search(len(l), func(i int) bool { return l[i].end() > offset })
}

// packed returns the layout with a word in place of each pair.
func (l layout) packed() layout {
	if !slices.ContainsFunc(l, func(part leaf) bool { return part.paired }) {
		return l
	}
	var words layout
	for i := 0; i < len(l); i++ {
		part := l[i]
		if part.paired {
			part, i = leaf{offset: part.offset, t: ir.Uint32}, i+1
		}
		words = append(words, part)
	}
	return words
}

func (c *Compiler) layoutOf(t *ir.Type) layout {
	leaves, known := c.layouts[t]
	if !known {
		if leaves = c.appendLeaves(nil, t, 0); c.isBulky(t) {
			leaves = layout{{t: ir.Int32}}
		}
		c.layouts[t] = leaves
	}
	return leaves
}

func (c *Compiler) isBulky(t *ir.Type) bool {
	return t.Size() < 0 || countLeaves(t, c.policy.MaxScalars) > c.policy.MaxScalars
}

// inPairs reports whether t is a vector that instructions work on two lanes at a time.
func (c *Compiler) inPairs(t *ir.Type) bool {
	return t.Kind == ir.VectorKind && t.Elem.IsFloat() && t.Elem.Bits == 16 && t.Len%2 == 0 && c.unit.Language != ir.OpenCL
}

// countLeaves stops counting soon after most.
func countLeaves(t *ir.Type, most int64) int64 {
	switch t.Kind {
	case ir.VoidKind:
		return 0
	case ir.ArrayKind, ir.VectorKind:
		return min(t.Len, most+1) * min(countLeaves(t.Elem, most), most+1)
	case ir.StructKind:
		var count int64
		for _, field := range storedFields(t) {
			if count += countLeaves(field.Type, most); count > most {
				break
			}
		}
		return count
	default:
		return 1
	}
}

func (c *Compiler) appendLeaves(leaves layout, t *ir.Type, offset int64) layout {
	switch {
	case t.Kind == ir.VoidKind || c.isBulky(t):
	case t.Kind == ir.ArrayKind || t.Kind == ir.VectorKind:
		for i := range t.Len {
			if leaves = c.appendLeaves(leaves, t.Elem, offset+i*t.Elem.Size()); c.inPairs(t) {
				leaves[len(leaves)-1].paired = i%2 == 0
			}
		}
	case t.Kind == ir.StructKind:
		for _, field := range storedFields(t) {
			if len(leaves) == 0 || leaves[len(leaves)-1].end() <= offset+field.Offset { // bit-fields share their word
				leaves = c.appendLeaves(leaves, field.Type, offset+field.Offset)
			}
		}
	default:
		leaves = append(leaves, leaf{offset: offset, t: t})
	}
	return leaves
}

// storedFields returns a struct's fields, or the one by which a union is laid out: the largest, and
// among equals the one made of whole registers.
func storedFields(t *ir.Type) []ir.Field {
	if !t.Union || len(t.Fields) == 0 {
		return t.Fields
	}
	rank := func(field ir.Field) int64 { return field.Type.Size()*8 + min(field.Type.Align(), 4) }
	return []ir.Field{slices.MaxFunc(t.Fields, func(a, b ir.Field) int { return int(rank(a) - rank(b)) })}
}

// inLanes computes a value of type t lane by lane, or a pair of lanes at a time, from operands of
// which any may be a scalar.
func (l *lowering) inLanes(t *ir.Type, operands [][]*Value, compute func(x []*Value, bits uint8) *Value) []*Value {
	leaves := l.layoutOf(t)
	results, x := make([]*Value, len(leaves)), make([]*Value, len(operands))
	for i := 0; i < len(leaves); i++ {
		for j, operand := range operands {
			if x[j] = laneOf(operand, i); leaves[i].paired && len(operand) > 1 && x[j].Bits == 16 {
				x[j] = l.pack(operand[i], operand[i+1])
			}
		}
		if !leaves[i].paired {
			results[i] = compute(x, l.bitsOf(leaves[i].t))
			continue
		}
		both := compute(x, 32)
		results[i], results[i+1] = l.extract(both, 0, 16), l.extract(both, 16, 16)
		i++
	}
	return results
}
