package cfront

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// vectorLiteral reads the list of (float4)(a, b, c, d).
func (r *reader) vectorLiteral(t qtype, at int) value {
	parts := r.argumentList()
	if count := laneCount(parts); count < t.low.Lanes() {
		r.fail(at, "a %s needs %d values, but there are %d", t.plain(), t.low.Lanes(), count)
	}
	return rvalue(r.composeVector(t, parts, at), t.plain())
}

func laneCount(parts []value) int {
	count := 0
	for _, part := range parts {
		count += part.t.low.Lanes()
	}
	return count
}

func (r *reader) composeVector(t qtype, parts []value, at int) ir.Expr {
	if laneCount(parts) > t.low.Lanes() {
		r.fail(at, "a %s holds %d values, but there are %d", t.plain(), t.low.Lanes(), laneCount(parts))
	}
	vector := &ir.Compose{Typed: ir.Typed{Pos: r.pos(at), T: t.low}}
	for _, part := range parts {
		want := t.elem
		if part.t.kind == vectorKind {
			want = vectorOf(t.elem, part.t.low.Lanes(), t.low.Tight)
		}
		vector.Parts = append(vector.Parts, r.converted(part, want, at))
	}
	return vector
}

func (r *reader) swizzle(v value, name string, at int) value {
	lanes := lanesNamed(name, v.t.low.Lanes())
	if lanes == nil {
		r.fail(at, "a %s has no component %s", v.t.plain(), name)
	}
	return r.lanesOf(v, lanes)
}

func (r *reader) lanesOf(v value, lanes []int) value {
	if v.address != nil {
		v = r.materialized(v)
	}
	t := v.t.element()
	if len(lanes) > 1 {
		t = vectorOf(t, len(lanes), false).with(t.qualifiers)
	}
	return value{x: selectLanes(v.x, lanes), t: t, category: v.category, declared: t.plain()}
}

func selectLanes(x ir.Expr, lanes []int) ir.Expr {
	t := x.Type().Elem
	if len(lanes) > 1 {
		t = ir.VectorOf(t, len(lanes))
	} else if whole, ok := x.(*ir.Compose); ok && len(whole.Parts) == whole.T.Lanes() && lanes[0] < len(whole.Parts) && whole.Parts[lanes[0]] != nil &&
		!ir.Contains(whole, func(n ir.Node) bool { return ir.Is[*ir.Index](n) }) && !ir.HasEffects(whole) {
		return explicit(whole.Parts[lanes[0]])
	}
	return &ir.Swizzle{Typed: ir.Typed{Pos: x.Position(), T: t}, X: x, Lanes: lanes}
}

// lanesNamed returns the lanes that a component's name selects among count, or nil.
func lanesNamed(name string, count int) []int {
	var lanes []int
	half := (count + 1) / 2
	if layout, ok := map[string][2]int{"lo": {0, 1}, "hi": {half, 1}, "even": {0, 2}, "odd": {1, 2}}[name]; ok {
		for i := range half {
			lanes = append(lanes, layout[0]+i*layout[1])
		}
		return lanes
	}
	letters := "xyzw"
	if strings.HasPrefix(name, "s") || strings.HasPrefix(name, "S") {
		name, letters = strings.ToLower(name[1:]), "0123456789abcdef"
	} else if strings.Trim(name, "rgba") == "" {
		letters = "rgba"
	}
	for _, letter := range name {
		lane := strings.IndexRune(letters, letter)
		if lane < 0 || lane >= count {
			return nil
		}
		lanes = append(lanes, lane)
	}
	if !slices.Contains([]int{1, 2, 3, 4, 8, 16}, len(lanes)) {
		return nil
	}
	return lanes
}

// vectorLane returns v[index].
func (r *reader) vectorLane(v value, index ir.Expr, at int) value {
	if lane, ok := ir.ConstInt(index); ok && 0 <= lane && lane < v.t.low.Len {
		return r.lanesOf(v, []int{int(lane)})
	}
	if ir.Is[*ir.Swizzle](v.x) {
		r.failWithHint(at, "Put it in a variable first.", "only a vector in a variable can have a variable subscript")
	}
	address := r.addressOf(v)
	return value{x: ir.At(ir.Convert(address, ir.PointerTo(v.t.low.Elem, address.Type().Space)), index), t: v.t.element(), category: lvalue}
}
