package ssa

import (
	"slices"

	"loopbook/internal/ir"
)

// A callShape is what decides whether a call is inlined: the callee, and which arguments are
// constants or point to private variables, with the size of those.
type callShape struct {
	callee            *ir.Func
	constant, private uint64
	privateBytes      int64
}

func shapeOf(callee *ir.Func, args [][]*Value, passed []*Object) callShape {
	shape := callShape{callee: callee, privateBytes: bytesOf(passed)}
	for i, arg := range args {
		if len(arg) == 1 && arg[0].Op == Const {
			shape.constant |= 1 << i
		} else if len(arg) == 1 && arg[0].Object.IsPrivate() {
			shape.private |= 1 << i
		}
	}
	return shape
}

// privateAmong returns the private variables that the arguments point into.
func privateAmong(args [][]*Value) []*Object {
	var passed []*Object
	for _, arg := range args {
		if len(arg) == 1 && arg[0].Object.IsPrivate() && !slices.Contains(passed, arg[0].Object) {
			passed = append(passed, arg[0].Object)
		}
	}
	return passed
}

func bytesOf(objects []*Object) (bytes int64) {
	for _, o := range objects {
		bytes += max(o.Type.Size(), 0)
	}
	return bytes
}

// A lateInline is a call that was inlined only for the sake of the variables that it is passed. A
// compiler inlines from the leaves up, so to a function that does not own one of them it is still a call.
type lateInline struct {
	from, to int // its values
	passed   []*Object
	// newest is the highest slot among the variables.
	newest int
}

// keepsInline reports whether a compiler would keep the instructions that inlining made since start.
func (l *lowering) keepsInline(callee *ir.Func, passed []*Object, start checkpoint) bool {
	if callee.Library || hasAttribute(callee, "always_inline") {
		return true
	}
	size, addressed := l.inlinedSize(passed, start)
	limit, bonus := l.policy.Inline, 0
	if callee.Inline {
		limit = l.policy.InlineHinted
	}
	if bytes := bytesOf(passed); bytes > smallVariables { // they earn the bonus only as far as they leave memory
		bonus = int(float64(l.policy.InlinePrivate) * float64(bytes-bytesOf(addressed)) / float64(bytes))
	} else if bytes > 0 {
		bonus = l.policy.InlinePrivate
	}
	if len(l.blocks) == start.blocks { // straight code may be half as long again
		limit, bonus = limit*3/2, bonus*3/2
	}
	if callee.Static && l.callsTo(callee) == 1 {
		limit += l.policy.InlineOnce
	}
	if size > limit && size <= limit+bonus {
		newest := slices.MaxFunc(passed, func(a, b *Object) int { return a.slot - b.slot })
		l.late = append(l.late, lateInline{start.values, len(l.values), passed, newest.slot})
	}
	return size <= limit+bonus
}

// smallVariables is the size in bytes up to which private variables are always worth inlining for.
const smallVariables = 256

// inlinedSize returns the size of the function that was lowered since start, and those of the passed
// variables for which it needs an address.
func (l *lowering) inlinedSize(passed []*Object, start checkpoint) (size int, addressed []*Object) {
	note := func(o *Object) {
		if slices.Contains(passed, o) && !slices.Contains(addressed, o) {
			addressed = append(addressed, o)
		}
	}
	count := func(values []*Value) {
		for _, v := range values {
			if size += l.inliningCost(v); v.Target != nil && (v.Op == Effect || v.Args[1].Op != Address) {
				note(v.Target)
			}
		}
	}
	end := len(l.values)
	for _, call := range slices.Backward(l.late[start.late:]) {
		if call.to <= end && call.newest < len(start.state.variables) {
			count(l.values[call.to:end])
			end = call.from
			for _, o := range call.passed {
				note(o)
			}
		}
	}
	count(l.values[start.values:end])
	return size, addressed
}

// inliningCost is an instruction's size before a vector is split, an index is scaled or a branch
// gets its masks.
func (l *lowering) inliningCost(v *Value) int {
	switch size := l.policy.Size(v); {
	case v.Op == Branch:
		return 1
	case v.Op == Arith && v.Object != nil, v.Companion && size <= 1:
		return 0
	default:
		return size
	}
}

// callsTo counts the calls of a function in the code that kernels can reach.
func (c *Compiler) callsTo(callee *ir.Func) int {
	if c.callSites == nil {
		c.callSites = map[*ir.Func]int{}
		visible := slices.DeleteFunc(slices.Clone(c.unit.Funcs), func(f *ir.Func) bool { return f.Static })
		for call := range ir.All[*ir.Call](ir.Reachable(visible...)...) {
			c.callSites[call.Func]++
		}
	}
	return c.callSites[callee]
}
