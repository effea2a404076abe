package nest

// This file gives the compiler the fields and row pointers of the arguments, where the program never
// changes them. The value of a struct is then the address of the argument that it is a copy of.

import (
	"slices"

	"loopbook/internal/affine"
	"loopbook/internal/args"
	"loopbook/internal/ir"
)

// argument returns what is known of a parameter or a global as the program starts.
func (c *compiler) argument(arg *args.Value) value {
	switch {
	case arg.IsArray():
		return startOf(c.byValue[arg])
	case arg.Elem.IsInteger() && (arg.Given || arg.Role == args.Parameter):
		return constant(arg.Int())
	case arg.Elem.Kind == ir.PointerKind && len(arg.Links) == 1:
		return startOf(c.byValue[arg.Links[0].To])
	case arg.Elem.Kind == ir.PointerKind && arg.Given:
		return constant(0)
	}
	return c.contents(startOf(c.byValue[arg]), arg.Elem)
}

// isFrozen reports whether a is an argument that the program only reads.
func (a *Array) isFrozen() bool {
	return a.contents != nil && !a.contents.Initialised && !a.contents.Written()
}

// isNowhere reports whether a is a struct that is a variable, and so in no simulated memory.
func (a *Array) isNowhere() bool { return a.contents != nil && !a.contents.IsArray() }

// inRegister reports whether a load from the address v is of a field that stays in a register.
func (v value) inRegister() bool {
	return v.isConstant() && v.array != nil && v.array.inRegister(v.expr.Constant)
}

// contents returns what is known of the t at an address.
func (c *compiler) contents(address value, t *ir.Type) value {
	if address.array == nil || address.array.contents == nil {
		return value{}
	}
	arg := address.array.contents
	if t.Kind == ir.StructKind && address.array.isFrozen() {
		return address
	}
	size := max(arg.Elem.Size(), 1)
	offset := (address.expr.Constant%size + size) % size
	start := address.expr.Plus(-offset)
	if !t.IsInteger() && t.Kind != ir.PointerKind || !start.MultipleOf(size) {
		return value{}
	}
	column, fixed := arg.Fixed(offset, t)
	if !fixed {
		return value{}
	}
	held := c.number(c.ranges.Apply(ir.FloorDiv, start, affine.Const(size)).Times(column.Step).Plus(column.First), anyValue)
	if column.To != nil && held.expr != nil {
		held.array = c.byValue[column.To]
	}
	return held
}

// makesAccesses reports whether a loop's condition loads anything but fields that stay in registers.
func (c *compiler) makesAccesses(cond ir.Expr) bool {
	return slices.ContainsFunc(ir.Accesses(cond), func(a ir.Access) bool {
		outer := c.current
		c.current = &loop{slot: outer.slot}
		defer func() { c.current = outer }()
		c.value(a.Place)
		return len(c.current.body) > 0
	})
}

// areApart reports whether no two of the variables that a rewrite tests can lead to the same array,
// unless nothing writes it.
func (c *compiler) areApart(tested []*ir.Var) bool {
	seen := map[*Array]bool{}
	for _, v := range tested {
		array := c.known[v].array
		if v.Type.Kind == ir.ArrayKind && !v.Param {
			array = c.arrayOf(v)
		}
		if v.Type.IsNumber() {
			continue
		} else if array == nil && v.Type.Kind != ir.PointerKind || array == nil && !c.known[v].isConstant() || seen[array] {
			return false
		}
		seen[array] = array != nil && !array.isFrozen()
	}
	return true
}

func holdsStruct(place ir.Expr) bool {
	v := ir.Named(place)
	return v != nil && v.Type.Kind == ir.StructKind
}

// isOwnArgument reports whether place lies in a struct argument that nothing writes, and not in a copy
// of one, which could be written through the pointer.
func (c *compiler) isOwnArgument(place ir.Expr, address value) bool {
	return address.array.isFrozen() && address.array.contents.Param == ir.Named(place)
}
