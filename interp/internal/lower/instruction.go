package lower

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"loopbook/internal/lists"
	"loopbook/interp/internal/rt"
)

// instruction writes the statements for one instruction.
func (e *emitter) instruction(instruction ssa.Instruction) {
	switch in := instruction.(type) {
	case *ssa.Phi, *ssa.Extract: // their variables are assigned by the jump and by the call

	// Control.
	case *ssa.If:
		e.branch(in)
	case *ssa.Jump:
		e.edge(in.Block(), in.Block().Succs[0])
	case *ssa.Return:
		e.returnStatement(in)
	case *ssa.Call:
		e.call(in)

	// Arithmetic and conversions.
	case *ssa.BinOp:
		e.binary(in)
	case *ssa.UnOp:
		e.unary(in)
	case *ssa.Convert:
		e.convert(in)
	case *ssa.ChangeType:
		e.changeType(in, in.X)

	// Memory.
	case *ssa.Alloc:
		e.alloc(in)
	case *ssa.Store:
		e.store(in)
	case *ssa.FieldAddr:
		e.fieldAddress(in)
	case *ssa.IndexAddr:
		e.indexAddress(in)
	case *ssa.Field:
		e.field(in)
	case *ssa.Index:
		e.element(in)

	// Slices and maps.
	case *ssa.Slice:
		e.slice(in)
	case *ssa.Lookup:
		e.lookup(in)
	case *ssa.MapUpdate:
		e.mapUpdate(in)
	case *ssa.Next:
		e.next(in)

	// Interfaces.
	case *ssa.MakeInterface:
		e.makeInterface(in)
	case *ssa.ChangeInterface:
		e.changeType(in, in.X)

	default:
		e.operate(in)
	}
}

func list(operands []operand) string {
	texts := lists.Map(operands, func(operand operand) string { return operand.text })
	return strings.Join(texts, ", ")
}

// operate leaves an instruction to package rt.
func (e *emitter) operate(instruction ssa.Instruction) {
	operation := e.Operation(instruction)
	result, _ := instruction.(ssa.Value)
	e.apply(result, operation.Op, e.operands(operation.Args...)...)
}

// apply writes a call of an operation, whose results go to a value unless that is nil.
func (e *emitter) apply(result ssa.Value, op rt.Op, args ...operand) {
	var results []reflect.Type
	if result != nil {
		results = e.resultTypes(result.Type())
	}
	e.mark(false)
	e.assignCall(result, e.op(op, results, args...), args)
}

func (l *lowering) resultTypes(t types.Type) (results []reflect.Type) {
	tuple, ok := t.(*types.Tuple)
	if !ok {
		return []reflect.Type{l.storage(t)}
	}
	for variable := range tuple.Variables() {
		results = append(results, l.storage(variable.Type()))
	}
	return results
}

// assignCall writes a call. Several results go straight to the variables of the instructions that extract them.
func (e *emitter) assignCall(result ssa.Value, function operand, args []operand) {
	call := callText(function, args)
	switch count := function.typ.NumOut(); {
	case result == nil || len(*result.Referrers()) == 0 && !e.isResult(result):
		e.printf("%s", call)
	case count == 1 && function.typ.Out(0).Kind() == reflect.Func:
		// Assigned directly, a function would take the place of the variable, which then could not be set again.
		e.printf("{ f := %s; %s = f }", call, e.register(result))
	case count == 1:
		e.printf("%s = %s", e.register(result), call)
	default:
		targets := slices.Repeat([]operand{{text: "_"}}, count)
		var copies []*ssa.Extract
		for _, user := range *result.Referrers() {
			if extract := user.(*ssa.Extract); targets[extract.Index].typ == nil {
				targets[extract.Index] = e.register(extract)
			} else {
				copies = append(copies, extract)
			}
		}
		e.printf("%s = %s", list(targets), call)
		for _, extract := range copies {
			e.printf("%s = %s", e.register(extract), targets[extract.Index])
		}
	}
}

func (p *plan) isResult(value ssa.Value) bool {
	_, ok := p.results[value]
	return ok
}

func (e *emitter) returnStatement(statement *ssa.Return) {
	results := e.operands(statement.Results...)
	runsDeferred := func(instruction ssa.Instruction) bool { _, ok := instruction.(*ssa.RunDefers); return ok }
	// The SSA builder forgets the deferred calls of a function that defers only in the body of a loop over a function.
	if e.fn.Recover != nil && !slices.ContainsFunc(statement.Block().Instrs, runsDeferred) {
		e.apply(nil, rt.RunDeferred, frame)
		for variable, index := range e.results {
			results[index] = e.temporary(results[index].typ)
			e.printf("%s = %s", results[index], e.pointee(variable))
		}
	}
	if e.label != nil && e.text.Len() == 0 {
		e.printf("{}") // yaegi recurses without end if two jumps lead straight to a return
	}
	e.printf("return %s", list(results))
}

func (e *emitter) next(next *ssa.Next) {
	op, results := rt.NextRune, []reflect.Type{boolType, intType, reflect.TypeFor[rune]()}
	if !next.IsString {
		over := e.storage(next.Iter.(*ssa.Range).X.Type())
		op, results = e.machine.NextEntry, []reflect.Type{boolType, over.Key(), over.Elem()}
	}
	iterator := e.operand(next.Iter)
	e.assignCall(next, e.op(op, results, iterator), []operand{iterator})
}

func (e *emitter) makeInterface(conversion *ssa.MakeInterface) {
	if from := e.publish(conversion.X.Type()); from.public == from.Storage && e.storage(conversion.Type()) == anyType {
		e.printf("%s = %s", e.register(conversion), e.operand(conversion.X))
	} else {
		e.operate(conversion)
	}
}
