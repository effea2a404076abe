package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/yaegi"
)

// An operation of package rt costs as much as fifty statements. So the commonest ones have shortcuts: statements for
// the plain case, which fall back on the operation for the rest.

// unwrapAppends passes the element of append(s, x) as it is, where the SSA builder wraps it in a new array.
func (e *emitter) unwrapAppends() {
	e.appendsOne = map[*ssa.Call]bool{}
	for _, block := range e.fn.Blocks {
		dropped := map[ssa.Instruction]bool{}
		for _, instruction := range block.Instrs {
			call, ok := instruction.(*ssa.Call)
			if !ok || builtinName(call) != "append" {
				continue
			}
			store := soleElement(call.Call.Args[1])
			if store == nil || e.storage(store.Val.Type()).Size() > yaegi.MaxInline {
				continue
			}
			address := store.Addr.(*ssa.IndexAddr)
			for _, part := range []ssa.Instruction{address.X.(*ssa.Alloc), address, store, call.Call.Args[1].(*ssa.Slice)} {
				dropped[part] = true
			}
			if users := store.Val.Referrers(); users != nil {
				(*users)[slices.Index(*users, ssa.Instruction(store))] = call
			}
			call.Call.Args[1], e.appendsOne[call] = store.Val, true
		}
		block.Instrs = slices.DeleteFunc(block.Instrs, func(instruction ssa.Instruction) bool { return dropped[instruction] })
	}
}

func builtinName(call *ssa.Call) string {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// soleElement returns the store that fills a list of one variadic argument, or nil if list is anything else.
func soleElement(list ssa.Value) *ssa.Store {
	slice, ok := list.(*ssa.Slice)
	if !ok || slice.Pos().IsValid() { // the cell has written this slice itself
		return nil
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" || pointee(array.Type()).(*types.Array).Len() != 1 {
		return nil
	}
	return soleUser((*array.Referrers())[0].(*ssa.IndexAddr)).(*ssa.Store)
}

func (e *emitter) appendOne(call *ssa.Call) {
	slice, element, result := e.operand(call.Call.Args[0]), e.operand(call.Call.Args[1]), e.register(call)
	length, end := e.temporary(intType), e.temporary(intType)
	e.mark(false)
	e.printf("%s = len(%s)", length, slice)
	e.printf("%s = cap(%s)", end, slice)
	e.printf("if %s < %s {", length, end)
	e.printf("%s = %s + 1", end, length)
	e.printf("%s = %s[:%s]", result, slice, end)
	e.printf("%s[%s] = %s", result, length, element)
	e.printf("} else {")
	e.apply(call, rt.AppendOne, slice, element)
	e.printf("}")
}

// sliceInRange writes a slice expression with two indexes of type int, and reports whether it is one.
func (e *emitter) sliceInRange(slice *ssa.Slice) bool {
	x, bounds := e.operand(slice.X), e.operands(slice.Low, slice.High)
	if slice.Max != nil || x.typ != e.storage(slice.Type()) || slices.ContainsFunc(bounds, func(o operand) bool { return o.typ != intType }) {
		return false
	}
	limit, measure := e.temporary(intType), "len"
	if slice.High != nil && x.typ.Kind() == reflect.Slice {
		measure = "cap"
	}
	e.printf("%s = %s(%s)", limit, measure, x)
	low, high := e.constant(nil, intType), limit
	var faults []string
	if slice.High != nil {
		high = e.operand(slice.High)
		faults = append(faults, fmt.Sprintf("%s > %s", high, limit))
	}
	if slice.Low != nil {
		low = e.operand(slice.Low)
		if known, ok := slice.Low.(*ssa.Const); !ok || constant.Sign(known.Value) < 0 {
			faults = append(faults, low.text+" < 0")
		}
	}
	args := slices.Insert(bounds, 0, x)
	e.rarely(strings.Join(append(faults, fmt.Sprintf("%s > %s", low, high)), " || "), e.op(e.Operation(slice).Op, []reflect.Type{x.typ}, args...), args...)
	e.printf("%s = %s[%s:%s]", e.register(slice), x, low, high)
	return true
}

// extreme writes min or max of integers.
func (e *emitter) extreme(call *ssa.Call, comparison string) {
	args, result := e.operands(call.Call.Args...), e.register(call)
	e.printf("%s = %s", result, args[0])
	for _, arg := range args[1:] {
		e.printf("if %s %s %s { %[3]s = %[1]s }", arg, comparison, result)
	}
}

func (e *emitter) lookup(lookup *ssa.Lookup) {
	args := e.operands(lookup.X, lookup.Index)
	shortcut := ""
	if !lookup.CommaOk {
		shortcut = fmt.Sprintf("%s = %s[%s]", e.register(lookup), args[0], args[1])
	}
	e.mapOperation(lookup, e.machine.Lookup(lookup.CommaOk), shortcut, args)
}

func (e *emitter) mapUpdate(update *ssa.MapUpdate) {
	args := e.operands(update.Map, update.Key, update.Value)
	e.mapOperation(nil, e.machine.Update, fmt.Sprintf("%s[%s] = %s", args[0], args[1], args[2]), args)
}

// mapOperation takes the shortcut, if there is one, for as long as maps need no locks. Outside a loop it would only
// make a long literal slower to compile.
func (e *emitter) mapOperation(result ssa.Value, op rt.Op, shortcut string, args []operand) {
	if shortcut == "" || args[0].typ.Elem().Size() > yaegi.MaxInline || !e.inLoop {
		e.apply(result, op, args...)
		return
	}
	e.mark(false)
	e.printf("if *%s {", e.shared("maps are shared", func() reflect.Value { return reflect.ValueOf(e.machine.MapsShared()) }))
	e.apply(result, op, args...)
	e.printf("} else { %s }", shortcut)
}

// A short loop is written out several times, and polls once.
const (
	unrollings       = 4
	maxUnrolledLines = 12
)

// unroll returns the text of a labelled block, with the block itself in place of its jump back to its own label.
func unroll(text, jumpBack string) string {
	if jumpBack == "" || strings.Count(text, jumpBack) != 1 || strings.Count(text, "\n") > maxUnrolledLines {
		return text
	}
	unrolled := text
	for range unrollings - 1 {
		unrolled = strings.Replace(unrolled, jumpBack, text, 1)
	}
	return unrolled
}
