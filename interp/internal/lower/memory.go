package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/yaegi"
)

// isSimpleAddress reports whether an instruction takes an address that yaegi can find by itself.
func (e *emitter) isSimpleAddress(instruction any) bool {
	switch address := instruction.(type) {
	case *ssa.FieldAddr:
		return e.fieldName(pointee(address.X.Type()), address.Field) != ""
	case *ssa.IndexAddr:
		container := e.storage(address.X.Type())
		isOpaque := container.Kind() == reflect.Pointer && (container != reflect.PointerTo(container.Elem()) || container.Elem().Size() > yaegi.MaxInline)
		return !isOpaque && e.storage(pointee(address.Type())).Size() <= yaegi.MaxInline
	}
	return false
}

// fieldName returns the name by which lowered code can select a field, or "".
func (e *emitter) fieldName(structType types.Type, index int) string {
	field := e.storedField(structType, index)
	if !field.IsExported() || field.Type.Size() > yaegi.MaxInline || field.Type != e.storage(structType.Underlying().(*types.Struct).Field(index).Type()) {
		return ""
	}
	return field.Name
}

// pointee returns an expression for the variable that a pointer points to.
func (e *emitter) pointee(pointer ssa.Value) string {
	if _, isLoad := pointer.(*ssa.UnOp); e.folded[pointer] && !isLoad {
		return e.member(pointer)
	}
	return "*" + e.operand(pointer).text
}

// member returns an expression for the field or element that a simple address points to.
func (e *emitter) member(address ssa.Value) string {
	container := func(x ssa.Value) string {
		if !e.folded[x] {
			return e.operand(x).text // selecting and indexing follow a pointer
		}
		if _, isLoad := x.(*ssa.UnOp); isLoad {
			return "(" + e.operand(x).text + ")"
		}
		return e.member(x)
	}
	if field, ok := address.(*ssa.FieldAddr); ok {
		return container(field.X) + "." + e.fieldName(pointee(field.X.Type()), field.Field)
	}
	element := address.(*ssa.IndexAddr)
	return fmt.Sprintf("%s[%s]", container(element.X), e.operand(element.Index))
}

// mayBeNil reports whether following a pointer can panic.
func (e *emitter) mayBeNil(pointer ssa.Value) bool {
	switch pointer := pointer.(type) {
	case *ssa.Global, *ssa.Alloc, *ssa.FreeVar:
		return e.fn.Syntax() == nil && e.fn.Object() != nil // a bound method captures its receiver
	case *ssa.FieldAddr:
		return e.folded[pointer] && e.mayBeNil(pointer.X)
	case *ssa.IndexAddr:
		_, inSlice := pointer.X.Type().Underlying().(*types.Slice)
		return e.folded[pointer] && !inSlice && e.mayBeNil(pointer.X)
	}
	return true
}

// isMake reports whether a value is the array that the SSA builder allocates for make with a constant capacity.
func isMake(value ssa.Value) bool {
	alloc, ok := value.(*ssa.Alloc)
	if !ok || alloc.Comment != "makeslice" {
		return false
	}
	slice, ok := soleUser(alloc).(*ssa.Slice)
	return ok && slice.Pos() == alloc.Pos() // a variable called makeslice has the same comment
}

func (e *emitter) slice(slice *ssa.Slice) {
	t := e.storage(slice.Type())
	if isMake(slice.X) {
		e.operate(slice)
		return
	}
	if alloc, ok := slice.X.(*ssa.Alloc); ok && len(e.operands(slice.Low, slice.High)) == 0 { // a literal, or variadic arguments
		if array := e.storage(pointee(alloc.Type())); array.Size() <= yaegi.MaxInline && t == reflect.SliceOf(array.Elem()) {
			e.printf("%s = (*%s)[:]", e.register(slice), e.operand(alloc))
			return
		}
	}
	if !e.sliceInRange(slice) {
		e.operate(slice)
	}
}

func (e *emitter) alloc(value ssa.Value) {
	if isMake(value) {
		return
	}
	if t := e.storage(pointee(value.Type())); t.Size() > yaegi.MaxInline {
		e.apply(value, rt.New(t))
	} else {
		e.printf("%s = new(%s)", e.register(value), e.module.Type(t))
	}
	if index, isResult := e.results[value]; isResult {
		e.apply(nil, rt.KeepResult(index), frame, e.register(value))
	}
}

// isRangedOver reports whether a load is the array of a loop that uses only its length, which Go does not evaluate.
func (e *emitter) isRangedOver(load *ssa.UnOp) bool {
	jump, isLast := load.Block().Instrs[e.index[load]+1].(*ssa.Jump)
	_, isCall := load.X.(*ssa.Call)
	return isLast && jump.Block().Succs[0].Comment == "rangeindex.loop" && len(*load.Referrers()) == 0 && !isCall
}

func (e *emitter) load(load *ssa.UnOp) {
	if e.isRangedOver(load) {
		return
	}
	if e.mayBeNil(load.X) {
		e.mark(false)
	}
	e.printf("%s = %s", e.register(load), e.pointee(load.X))
}

func (e *emitter) store(store *ssa.Store) {
	if e.mayBeNil(store.Addr) || e.mayPanic(store.Val) {
		e.mark(false)
	}
	if operation, ok := store.Val.(*ssa.BinOp); ok && e.folded[operation] {
		e.assignBinary(e.pointee(store.Addr), operation)
	} else {
		e.printf("%s = %s", e.pointee(store.Addr), e.operand(store.Val))
	}
}

func isBlankField(address *ssa.FieldAddr) bool {
	return pointee(address.X.Type()).Underlying().(*types.Struct).Field(address.Field).Name() == "_"
}

func (e *emitter) fieldAddress(address *ssa.FieldAddr) {
	structType := pointee(address.X.Type())
	switch {
	case isBlankField(address):
		e.alloc(address) // a blank field stays zero, so that comparing it does no harm
	case !e.isSimpleAddress(address):
		field := e.storedField(structType, address.Field)
		checkCast(reflect.PointerTo(field.Type), e.storage(address.Type()))
		e.apply(address, rt.FieldAddress(e.storage(address.Type()), field.Offset), e.operand(address.X))
	case !e.folded[address]:
		e.takeAddress(address, address.X)
	}
}

func (e *emitter) indexAddress(address *ssa.IndexAddr) {
	e.checkBounds(address.X, address.Index)
	_, inSlice := address.X.Type().Underlying().(*types.Slice)
	switch {
	case e.folded[address]:
	case e.isSimpleAddress(address) && (inSlice || e.folded[address.X]):
		e.takeAddress(address, address.X)
	case e.isSimpleAddress(address) && e.storage(pointee(address.X.Type())).Size() <= yaegi.MaxInline:
		e.mark(false)
		e.printf("%s = &(*%s)[%s]", e.register(address), e.operand(address.X), e.operand(address.Index))
	default:
		e.apply(address, rt.ElementAddress(e.storage(address.Type())), e.operands(address.X, address.Index)...)
	}
}

func (e *emitter) takeAddress(address, container ssa.Value) {
	if _, isSlice := container.Type().Underlying().(*types.Slice); !isSlice && e.mayBeNil(container) {
		e.mark(false)
	}
	e.printf("%s = &%s", e.register(address), e.member(address))
}

func (e *emitter) field(field *ssa.Field) {
	if name := e.fieldName(field.X.Type(), field.Field); name != "" {
		e.printf("%s = %s.%s", e.register(field), e.operand(field.X), name)
		return
	}
	stored := e.storedField(field.X.Type(), field.Field)
	checkCast(stored.Type, e.storage(field.Type()))
	e.apply(field, rt.Field(e.storage(field.Type()), stored.Offset), e.operand(field.X))
}

func (e *emitter) element(element *ssa.Index) {
	e.checkBounds(element.X, element.Index)
	e.printf("%s = %s[%s]", e.register(element), e.operand(element.X), e.operand(element.Index))
}

// checkBounds makes an index that is out of range panic as in Go. Yaegi's panic would not say what the index was.
func (e *emitter) checkBounds(container, indexValue ssa.Value) {
	known, isConstant := indexValue.(*ssa.Const)
	array, isArray := pointee(container.Type()).Underlying().(*types.Array)
	if isArray && isConstant && 0 <= known.Int64() && known.Int64() < array.Len() || isRangeIndex(container, indexValue) {
		return
	}
	if e.checked[[2]ssa.Value{container, indexValue}] {
		return
	}
	e.checked[[2]ssa.Value{container, indexValue}] = true
	var length operand
	if isArray {
		length = e.constant(constant.MakeInt64(array.Len()), intType)
	} else {
		length = e.temporary(intType)
		e.printf("%s = len(%s)", length, e.operand(container))
	}
	index := e.operand(indexValue)
	asInt := index
	if index.typ != intType {
		asInt = e.temporary(intType)
		e.printf("%s = int(%s)", asInt, index)
	}
	condition := fmt.Sprintf("%s >= %s", asInt, length)
	if index.typ != intType || !countsUp(indexValue, 4) {
		condition += fmt.Sprintf(" || %s < 0", asInt)
	}
	e.rarely(condition, e.sharedOp("index", rt.IndexOutOfRange, nil, index, length), index, length)
}

// countsUp reports whether a look at the given depth shows that only an overflow can make an int negative. As an
// index it then still panics, in the words of package reflect.
func countsUp(value ssa.Value, depth int) bool {
	switch value := value.(type) {
	case *ssa.Const:
		return value.Int64() >= 0
	case *ssa.BinOp:
		if depth > 0 && value.Op == token.AND {
			return countsUp(value.X, depth-1) || countsUp(value.Y, depth-1)
		}
		return depth > 0 && value.Op == token.ADD && countsUp(value.X, depth-1) && countsUp(value.Y, 0)
	case *ssa.Phi:
		return depth > 0 && !slices.ContainsFunc(value.Edges, func(edge ssa.Value) bool {
			step, ok := edge.(*ssa.BinOp)
			return !countsUp(edge, 0) && (!ok || step.Op != token.ADD || step.X != value || !countsUp(step.Y, 0))
		})
	}
	return false
}

// isRangeIndex reports whether index is the counter of a range loop over the slice container.
func isRangeIndex(container, index ssa.Value) bool {
	counter, ok := index.(*ssa.BinOp)
	if !ok || counter.Block().Comment != "rangeindex.loop" {
		return false
	}
	test := counter.Block().Instrs[len(counter.Block().Instrs)-1].(*ssa.If).Cond.(*ssa.BinOp)
	length, ok := test.Y.(*ssa.Call)
	return ok && test.X == counter && length.Call.Args[0] == container
}
