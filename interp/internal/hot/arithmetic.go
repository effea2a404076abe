package hot

import (
	"cmp"
	"go/token"
	"math"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
)

type (
	integer interface {
		int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
	}
	realNumber interface{ integer | float32 | float64 }
	number     interface {
		realNumber | complex64 | complex128
	}
)

// An expression is to = x op y. For min and max, op is < and >.
type expression struct {
	op       token.Token
	to, x, y slot
	site     int
}

// operators makes the steps for one kind of basic type. It lacks those that are left to package rt.
type operators struct {
	compute func(expression) step
	compare func(expression) test
	convert func(to reflect.Kind, e expression) step
}

var operatorsOf = map[reflect.Kind]operators{
	reflect.Int: integers[int](), reflect.Int8: integers[int8](), reflect.Int16: integers[int16](),
	reflect.Int32: integers[int32](), reflect.Int64: integers[int64](),
	reflect.Uint: integers[uint](), reflect.Uint8: integers[uint8](), reflect.Uint16: integers[uint16](),
	reflect.Uint32: integers[uint32](), reflect.Uint64: integers[uint64](), reflect.Uintptr: integers[uintptr](),
	reflect.Float32:    {computeReal[float32], compare[float32], convertFrom[float32]},
	reflect.Float64:    {computeReal[float64], compare[float64], convertFrom[float64]},
	reflect.Complex64:  {compute: computeNumber[complex64]},
	reflect.Complex128: {compute: computeNumber[complex128]},
	reflect.String:     {compute: computeString, compare: compare[string]},
	reflect.Bool:       {compare: compare[uint8]},
	reflect.Pointer:    {compare: compare[uintptr]}, reflect.UnsafePointer: {compare: compare[uintptr]},
}

func integers[T integer]() operators { return operators{computeInteger[T], compare[T], convertFrom[T]} }

func (c *compiler) kind(value ssa.Value) reflect.Kind { return c.Storage(value.Type()).Kind() }

func isNil(value ssa.Value) bool {
	constant, ok := value.(*ssa.Const)
	return ok && constant.IsNil()
}

func (c *compiler) binary(operation *ssa.BinOp) {
	e, kind := expression{op: operation.Op, x: c.slot(operation.X)}, c.kind(operation.X)
	if operation.Op == token.SHL || operation.Op == token.SHR {
		e.y = c.asInt(operation.Y)
	} else {
		e.y = c.slot(operation.Y)
	}
	if operation.Op.Precedence() != token.EQL.Precedence() {
		e.to, e.site = c.slot(operation), c.site(false)
		c.act(action{kind: arithmeticKind(e.op, kind), value: e.to, x: e.x, y: e.y, step: operatorsOf[kind].compute(e)})
		return
	}
	if isNil(operation.X) || isNil(operation.Y) { // the first word tells
		kind = reflect.Pointer
	}
	if operatorsOf[kind].compare == nil {
		c.emit(c.operation(operation))
		return
	}
	holds := operatorsOf[kind].compare(e)
	if _, isBranch := c.next.(*ssa.If); isBranch && c.feedsNext(operation) {
		c.jumpOn(e, kind, holds)
		return
	}
	to := c.slot(operation)
	c.emit(func(f *frame) { *at[bool](f, to) = holds(f) })
}

// negate is the op of an expression that is -x, and complement that of ^x.
const negate, complement = token.NOT, token.TILDE

func (c *compiler) unary(operation *ssa.UnOp) {
	if operation.Op == token.ARROW {
		c.emit(c.operation(operation))
		return
	}
	to, x := c.slot(operation), c.slot(operation.X)
	if op, ok := map[token.Token]token.Token{token.SUB: negate, token.XOR: complement}[operation.Op]; ok {
		c.emit(operatorsOf[c.kind(operation)].compute(expression{op: op, to: to, x: x}))
	} else {
		c.emit(func(f *frame) { *at[bool](f, to) = !*at[bool](f, x) })
	}
}

// extreme compiles min or max.
func (c *compiler) extreme(call *ssa.Call, op token.Token) {
	e := expression{op: op, to: c.slot(call), x: c.slot(call.Call.Args[0])}
	for _, arg := range call.Call.Args[min(1, len(call.Call.Args)-1):] {
		e.y = c.slot(arg)
		c.emit(operatorsOf[c.kind(call)].compute(e))
		e.x = e.to
	}
}

func (c *compiler) convert(conversion *ssa.Convert) {
	from, to := operatorsOf[c.kind(conversion.X)], c.kind(conversion)
	if from.convert == nil || operatorsOf[to].convert == nil {
		c.emit(c.operation(conversion))
	} else {
		c.emit(from.convert(to, expression{to: c.slot(conversion), x: c.slot(conversion.X)}))
	}
}

// asInt returns an index or a shift count as an int. One that an int cannot hold becomes the largest that it can.
func (c *compiler) asInt(value ssa.Value) slot {
	kind, x := c.kind(value), c.slot(value)
	if kind == reflect.Int || kind == reflect.Int64 {
		return x
	}
	to := c.add(intType)
	widen := operatorsOf[kind].convert(reflect.Int, expression{to: to, x: x})
	if kind == reflect.Uint || kind == reflect.Uint64 || kind == reflect.Uintptr {
		widen = func(f *frame) { *at[int](f, to) = int(min(*at[uint64](f, x), math.MaxInt)) }
	}
	if _, isConstant := value.(*ssa.Const); isConstant {
		c.setup = append(c.setup, widen)
	} else {
		c.emit(widen)
	}
	return to
}

func computeInteger[T integer](e expression) step {
	to, x, y, site := e.to, e.x, e.y, e.site
	switch e.op {
	case token.REM:
		return func(f *frame) { f.at = site; *at[T](f, to) = *at[T](f, x) % *at[T](f, y) }
	case token.SHL:
		return func(f *frame) { f.at = site; *at[T](f, to) = *at[T](f, x) << *at[int](f, y) }
	case token.SHR:
		return func(f *frame) { f.at = site; *at[T](f, to) = *at[T](f, x) >> *at[int](f, y) }
	case token.AND:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) & *at[T](f, y) }
	case token.OR:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) | *at[T](f, y) }
	case token.XOR:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) ^ *at[T](f, y) }
	case token.AND_NOT:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) &^ *at[T](f, y) }
	case complement:
		return func(f *frame) { *at[T](f, to) = ^*at[T](f, x) }
	}
	return computeReal[T](e)
}

func computeReal[T realNumber](e expression) step {
	if e.op == token.LSS || e.op == token.GTR {
		return choose[T](e)
	}
	return computeNumber[T](e)
}

func computeNumber[T number](e expression) step {
	to, x, y, site := e.to, e.x, e.y, e.site
	switch e.op {
	case token.ADD:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) + *at[T](f, y) }
	case token.SUB:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) - *at[T](f, y) }
	case token.MUL:
		return func(f *frame) { *at[T](f, to) = *at[T](f, x) * *at[T](f, y) }
	case token.QUO:
		return func(f *frame) { f.at = site; *at[T](f, to) = *at[T](f, x) / *at[T](f, y) }
	case negate:
		return func(f *frame) { *at[T](f, to) = -*at[T](f, x) }
	}
	panic("unexpected operator " + e.op.String())
}

func computeString(e expression) step {
	if e.op != token.ADD {
		return choose[string](e)
	}
	return func(f *frame) {
		x, y := *at[string](f, e.x), *at[string](f, e.y)
		if size := len(x) + len(y); size > maxUnchecked {
			f.at = e.site
			rt.CheckSize(float64(size))
		}
		*at[string](f, e.to) = x + y
	}
}

//go:noinline
func choose[T cmp.Ordered](e expression) step {
	to, x, y := e.to, e.x, e.y
	if e.op == token.LSS {
		return func(f *frame) { *at[T](f, to) = min(*at[T](f, x), *at[T](f, y)) }
	}
	return func(f *frame) { *at[T](f, to) = max(*at[T](f, x), *at[T](f, y)) }
}

func compare[T cmp.Ordered](e expression) test {
	x, y := e.x, e.y
	switch e.op {
	case token.EQL:
		return func(f *frame) bool { return *at[T](f, x) == *at[T](f, y) }
	case token.NEQ:
		return func(f *frame) bool { return *at[T](f, x) != *at[T](f, y) }
	case token.LSS:
		return func(f *frame) bool { return *at[T](f, x) < *at[T](f, y) }
	case token.LEQ:
		return func(f *frame) bool { return *at[T](f, x) <= *at[T](f, y) }
	case token.GTR:
		return func(f *frame) bool { return *at[T](f, x) > *at[T](f, y) }
	}
	return func(f *frame) bool { return *at[T](f, x) >= *at[T](f, y) }
}

func convertFrom[T realNumber](to reflect.Kind, e expression) step {
	return [...]func(to, x slot) step{
		reflect.Int: conversion[T, int], reflect.Int8: conversion[T, int8], reflect.Int16: conversion[T, int16],
		reflect.Int32: conversion[T, int32], reflect.Int64: conversion[T, int],
		reflect.Uint: conversion[T, uint], reflect.Uint8: conversion[T, uint8], reflect.Uint16: conversion[T, uint16],
		reflect.Uint32: conversion[T, uint32], reflect.Uint64: conversion[T, uint], reflect.Uintptr: conversion[T, uint],
		reflect.Float32: conversion[T, float32], reflect.Float64: conversion[T, float64],
	}[to](e.to, e.x)
}

//go:noinline
func conversion[From, To realNumber](to, x slot) step {
	return func(f *frame) { *at[To](f, to) = To(*at[From](f, x)) }
}
