package native

import (
	"fmt"
	"strings"

	"loopbook/internal/args"
	"loopbook/internal/ir"
)

// The harness passes the address of each slot: the parameters, the result, the globals, and then what
// these point to.

var anyPointerType = ir.PointerTo(ir.Void, ir.Private)

func slotsParam() *ir.Var {
	return &ir.Var{Name: "loopbook_args", Type: ir.PointerTo(anyPointerType, ir.Private), Param: true}
}

func slot(slots *ir.Var, i int) ir.Expr { return ir.At(ir.NewRef(slots), ir.NewInt(int64(i))) }

// callerOf returns the function through which the harness calls entry.
func callerOf(entry *ir.Func) *ir.Func {
	slots := slotsParam()
	held := func(i int, t *ir.Type) ir.Expr {
		return ir.At(ir.Convert(slot(slots, i), ir.PointerTo(t, ir.Private)), ir.NewInt(0))
	}
	call := &ir.Call{Typed: ir.Typed{T: entry.Result}, Name: entry.Name, Func: entry}
	for i, param := range entry.Params {
		if t := param.Type; t.IsIndexable() {
			call.Args = append(call.Args, ir.Coerce(slot(slots, i), ir.PointerTo(t.Elem, t.Space)))
		} else {
			call.Args = append(call.Args, held(i, t))
		}
	}
	var run ir.Stmt = &ir.Do{X: call}
	if hasResult(entry) {
		run = ir.Set(held(len(entry.Params), entry.Result), call)
	}
	return ir.Verified(&ir.Func{
		Name: "loopbook_call", Params: []*ir.Var{slots}, Result: ir.Float64,
		Body: ir.NewBlock(run, &ir.Return{Value: ir.FloatOf(ir.Float64, -1)}),
	})
}

func hasResult(entry *ir.Func) bool { return entry.Result.Kind != ir.VoidKind }

// locatorOf returns the function that tells the harness where p's globals lie.
func locatorOf(p *ir.Program) *ir.Func {
	slots, body := slotsParam(), ir.NewBlock()
	for i, v := range args.Inputs(p) {
		if !v.Param {
			body.Stmts = append(body.Stmts, ir.Set(slot(slots, i+1), ir.Convert(ir.AddressOf(ir.NewRef(v)), anyPointerType)))
		}
	}
	return ir.Verified(&ir.Func{Name: "loopbook_globals", Params: []*ir.Var{slots}, Result: ir.Void, Body: body})
}

// caller is callerOf as text, for an entry that is printed in another way. Each array goes through
// the format pointer, and seconds is the expression for what the program measured itself.
func caller(entry *ir.Func, pointer, seconds string) string {
	passed := make([]string, len(entry.Params))
	for i, param := range entry.Params {
		passed[i] = fmt.Sprintf("loopbook_args[%d]", i)
		if !param.Type.IsIndexable() {
			passed[i] = fmt.Sprintf("*(%s *)%s", param.Type, passed[i])
		} else {
			passed[i] = fmt.Sprintf(pointer, passed[i])
		}
	}
	call := entry.Name + "(" + strings.Join(passed, ", ") + ")"
	if entry.Result.IsNumber() {
		call = fmt.Sprintf("*(%s *)loopbook_args[%d] = %s", entry.Result, len(passed), call)
	}
	return "\ndouble loopbook_call(void **loopbook_args) {\n  " + call + ";\n  return " + seconds + ";\n}\n"
}

// locator is locatorOf as text, to follow the text of [caller].
func locator(p *ir.Program) string {
	return "#ifdef __cplusplus\nextern \"C\"\n#endif\n" + ir.NewPrinter(ir.C, nil).Func(locatorOf(p))
}
