package cfront

import (
	"strconv"

	"loopbook/internal/cfront/outline"
	"loopbook/internal/ir"
)

// A body is the state of reading one function.
type body struct {
	function  *function
	hoisted   []ir.Stmt
	statement int       // the first token of the present one
	returned  ir.Expr   // the operand of the last return, as an object if the result is a reference
	barrier   ir.Expr   // the call that made the last Barrier
	cleanups  []ir.Expr // the calls of destructors that leaving the scopes will take
	jumps     jumps
	labels    map[string]bool
	gotos     []int
	hostState // of host code, which is only scanned for launches
}

// need notes that f's body is wanted, and reports whether it has one.
func (r *reader) need(f *function, at int) bool {
	if r.findBody(f); f.definition == nil && f.implicit == nil {
		return false
	}
	if !f.needed {
		f.needed = true
		r.place(at)
		f.site, r.functions = r.site, append(r.functions, f)
		if key := f.Name + strconv.FormatBool(f.host); !f.Library {
			if r.nameCounts[key]++; r.nameCounts[key] > 1 {
				f.Name += "_overload" + strconv.Itoa(r.nameCounts[key]-1)
			}
		} else {
			f.Pos = r.pos(at)
		}
	}
	return true
}

// synthesize returns a function whose body the caller makes.
func (r *reader) synthesize(name string, result qtype, at int) *function {
	f := &function{
		Func: &ir.Func{Pos: r.pos(at), Name: name, Result: result.low, Static: true, Library: true}, signature: &signature{scope: newScope(r.global)},
		result: result, t: functionOf(result, nil, false), home: r.library, needed: true, started: true, searched: true, constexpr: true,
	}
	r.byTree[f.Func] = f
	return f
}

// define reads f's body.
func (r *reader) define(f *function) {
	if f.started || !r.need(f, r.at) {
		return
	}
	f.started = true
	defer func() {
		if r.exhausted != nil {
			f.err = r.exhausted
		}
	}()
	if f.Instance || f.class != nil && f.class.template != nil {
		f.Instance = true
		r.enterInstance(r.at)
		defer r.leaveInstance()
	}
	at := f.site
	if f.definition != nil {
		at = f.definition.Body
	}
	f.err = r.attempt(func() {
		r.elsewhere(at, f.scope, func() {
			r.site, r.body.function, r.body.scanning = f.site, f, f.host
			r.functionBody(f)
		})
	})
}

func (r *reader) functionBody(f *function) {
	if f.variadic && !f.host {
		r.fail(r.at, "functions with a variable number of arguments are not supported")
	}
	f.Params = nil
	if f.class != nil {
		r.declareThis(f)
	}
	for _, param := range f.params {
		if param.kind != referenceKind && !f.host {
			r.require(param.qtype, r.at)
			r.refuseTemporary(param.qtype, r.at)
		}
		r.adjustParameter(f, param)
		f.Params = append(f.Params, param.variable)
	}
	for _, sym := range r.scope.symbols {
		sym.owner = r.body
	}
	if !isDependent(f.result) && f.result.kind != referenceKind && !f.host {
		r.require(f.result, r.at)
	}
	var block *ir.Block
	if f.implicit != nil {
		block = f.implicit()
	} else {
		block = r.writtenBody(f)
	}
	if isDependent(f.result) {
		f.setResult(voidType)
	}
	f.Body = block
	f.inline = r.inlineForm(f)
}

func (f *function) setResult(t qtype) {
	f.result, f.Result, f.t = t, t.low, functionOf(t, f.t.params, f.variadic)
}

func (r *reader) writtenBody(f *function) *ir.Block {
	var first []ir.Stmt
	if f.key == outline.Constructor {
		first = r.memberInitializers(f, f.definition.Inits)
	}
	block := r.compound()
	if block.Stmts = append(first, block.Stmts...); f.Name == "main" && f.result.low == ir.Int32 && r.CPlusPlus {
		if last := len(block.Stmts) - 1; last < 0 || !ir.Is[*ir.Return](block.Stmts[last]) {
			block.Stmts = append(block.Stmts, &ir.Return{Pos: r.pos(r.at - 1), Value: ir.NewInt(0)})
		}
	}
	for _, at := range r.body.gotos {
		if !r.body.labels[r.At(at)] {
			r.fail(at, "label undefined: %s", r.At(at))
		}
	}
	r.finishScan()
	return block
}

func (r *reader) declareThis(f *function) {
	r.require(f.class.t, r.at)
	t := pointerTo(f.class.t.with(f.object))
	this := &ir.Var{Pos: f.Pos, Name: "self", Type: t.low, Param: true, Reference: true}
	if f.Params = append(f.Params, this); f.class.closure {
		r.declareCaptures(f, this)
	} else {
		r.scope.define("this", &symbol{variable: this, t: t})
	}
}

// adjustParameter states what CUDA implies for a kernel's parameters, and makes a pointer of an array
// that the body moves.
func (r *reader) adjustParameter(f *function, param *parameter) {
	v := param.variable
	if v.Type.Kind == ir.ArrayKind && f.definition != nil && r.seemsAssigned(v.Name, f.definition.Body) {
		v.Type, v.Const, v.Volatile, v.Space = param.low, false, false, ir.Private
	}
	if !f.Kernel || !r.onGPU() {
		return
	}
	switch v.Type.Kind {
	case ir.PointerKind:
		pointer := *v.Type
		pointer.Space = ir.Global
		v.Type = &pointer
	case ir.ArrayKind:
		v.Space = ir.Global
	}
}

var assigningOperators = outline.Set("= += -= ++ --")

func (r *reader) seemsAssigned(name string, body int) bool {
	for i := body; i < r.Partner(body); i++ {
		if before := r.At(i - 1); r.At(i) == name && before != "." && before != "->" &&
			(assigningOperators[r.At(i+1)] && (before != "*" || r.At(i + 1)[0] != '=') || (before == "++" || before == "--") && r.At(i+1) != "[") {
			return true
		}
	}
	return false
}
