package plain

import (
	"slices"
	"strings"

	"loopbook/internal/ir"
)

// withoutMemoryCalls writes out the calls of memset and memcpy in loops as loops over elements. C lets
// those functions reach objects of any type, so one of their arrays must be used by its elements too.
func withoutMemoryCalls(region *ir.Block) *ir.Block {
	isTyped := func(pointer ir.Expr) bool {
		return ir.Contains(region, func(element *ir.Index) bool {
			return element.T == pointer.Type().Elem && ir.Root(pointer) != nil && ir.Root(element) == ir.Root(pointer) && !isOnlyAddressed(region, element)
		})
	}
	written := ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		call := callIn(s)
		if call == nil || len(call.Args) != 3 || slices.ContainsFunc(call.Args, func(arg ir.Expr) bool { return !isRepeatable(arg) }) {
			return s
		}
		to, from := elementsOf(call.Args[0]), elementsOf(call.Args[1])
		if to == nil {
			return s
		}
		element := to.Type().Elem
		count := elementsIn(call.Args[2], element)
		if count == nil || slices.ContainsFunc([]ir.Expr{call.Args[0], call.Args[1], count}, func(e ir.Expr) bool { return mayChange(e, element) }) {
			return s
		}
		switch name := libraryName(call); {
		case name == "memset" && isTyped(to):
			if value := repeatedByte(call.Args[1], element); value != nil {
				return eachElement(s.Position(), to, count, func(ir.Expr) ir.Expr { return value })
			}
		case name == "memcpy" && from != nil && from.Type().Elem == element && (isTyped(to) || isTyped(from)):
			return eachElement(s.Position(), to, count, func(at ir.Expr) ir.Expr { return ir.At(from, at) })
		}
		return s
	}}
	return ir.Rewriter{Stmt: func(s ir.Stmt) ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok {
			loop.Body = written.OnBlock(loop.Body)
		}
		return s
	}}.OnBlock(region)
}

func isOnlyAddressed(region *ir.Block, element *ir.Index) bool {
	return ir.Contains(region, func(n ir.Node) bool { return ir.Is[*ir.Address](n) && n.(*ir.Address).X == element })
}

// libraryName returns the name of the function of C's library that a call is, or "".
func libraryName(call *ir.Call) string {
	if call.Builtin() == nil {
		return ""
	}
	return strings.TrimPrefix(call.Name, "__builtin_")
}

// mayChange reports whether e loads a number of type t, which the call's own stores could change.
func mayChange(e ir.Expr, t *ir.Type) bool {
	return slices.ContainsFunc(ir.Accesses(e), func(a ir.Access) bool { return ir.Is[*ir.Index](a.Place) && a.Place.Type() == t })
}

// elementsOf returns an argument as the pointer to numbers that it was converted from, or nil.
func elementsOf(arg ir.Expr) ir.Expr {
	pointer := uncast(arg)
	if cast, ok := pointer.(*ir.Cast); ok && cast.X.Type().Kind == ir.ArrayKind {
		pointer = cast.X
	}
	if t := pointer.Type(); !t.IsIndexable() || !t.Elem.IsNumber() || t.Elem == ir.Bool || ir.IsVolatile(ir.At(pointer, ir.NewInt(0))) {
		return nil
	}
	return pointer
}

// elementsIn returns a number of bytes divided by the size of t, or nil unless that is one of its factors.
func elementsIn(bytes ir.Expr, t *ir.Type) ir.Expr {
	if n, constant := ir.ConstInt(bytes); constant && n%t.Size() == 0 {
		return ir.NewInt(n / t.Size())
	} else if t.Size() == 1 {
		return ir.Unconverted(bytes)
	}
	product, ok := ir.Unconverted(bytes).(*ir.Binary)
	if !ok || product.Op != ir.Mul {
		return nil
	}
	for _, pair := range [][2]ir.Expr{{product.X, product.Y}, {product.Y, product.X}} {
		count, other := elementsIn(pair[0], t), ir.Unconverted(pair[1])
		if count == nil {
			continue
		} else if one, _ := ir.ConstInt(count); one == 1 {
			return other
		}
		return ir.NewBinary(ir.Mul, ir.Convert(count, ir.Int64), ir.Convert(other, ir.Int64))
	}
	return nil
}

// repeatedByte returns the number of type t whose bytes are all those of value, or nil.
func repeatedByte(value ir.Expr, t *ir.Type) ir.Expr {
	const ones = 0x0101010101010101
	switch n, constant := ir.ConstInt(value); {
	case t.Size() == 1:
		return value
	case constant && t.IsInteger():
		return ir.IntOf(t, int64(uint8(n))*ones)
	case constant && n == 0:
		return value
	}
	return nil
}

// eachElement returns the loop that sets count elements, given the value for each subscript.
func eachElement(pos ir.Pos, array, count ir.Expr, value func(at ir.Expr) ir.Expr) ir.Stmt {
	counter := &ir.Var{Pos: pos, Name: "e", Type: ir.Promoted(count.Type())}
	at := ir.Placed(ir.NewRef(counter), pos)
	return upTo(counter, count, ir.Set(ir.Placed(ir.At(array, at), pos), value(at)))
}
