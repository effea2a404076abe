package cfront

import (
	"slices"

	"loopbook/internal/ir"
)

// The tree has no pointers to functions. Such a pointer is the number of its function, and a call through
// it goes to a function that switches over all those of its type whose address was taken. Any other
// number stops the program. If the file has no such function, the call is opaque.

type pointers struct {
	addressed   []*function
	dispatchers []*dispatcher
}

type dispatcher struct {
	*function
	of     qtype
	choice *ir.Switch
	seen   int // of the addressed functions
}

// The opaque calls that stand for what lies outside the file.
const (
	indirectCall    = "indirect_call"
	functionAddress = "function_address"
)

func (r *reader) functionAddress(f *function, at int) ir.Expr {
	i := slices.Index(r.addressed, f)
	if i < 0 {
		i, r.addressed = len(r.addressed), append(r.addressed, f)
	}
	if f.Kernel && !r.unevaluated {
		r.kernels = append(r.kernels, f)
	}
	if f.host && r.body.scanning {
		r.callOnHost(f, at)
	}
	return ir.Placed(ir.IntOf(ir.Uint64, ir.FirstFunction+int64(i)), r.pos(at))
}

func (r *reader) pointee(number int64) *function {
	if number < ir.FirstFunction || number-ir.FirstFunction >= int64(len(r.addressed)) {
		return nil
	}
	return r.addressed[number-ir.FirstFunction]
}

// escaping returns a pointer for a function outside the file, to which the number would mean nothing.
func (r *reader) escaping(x ir.Expr) ir.Expr {
	if isZero(x) {
		return x
	}
	return &ir.Call{Typed: ir.Typed{Pos: x.Position(), T: nullType.low}, Name: functionAddress, Args: []ir.Expr{x}, Opaque: true}
}

// builtinFunction returns a function that calls a builtin, for a pointer to it.
func (r *reader) builtinFunction(c *callee, want qtype, at int) *function {
	if want.ctype == nil || !want.isFunctionPointer() {
		r.fail(at, "%s is not a value", c.text)
	}
	return r.forwarder(c.text+"_function", want.elem, at, func(args []value) value { return r.callNamed(c, args) })
}

// forwarder returns a function of the type t that passes its arguments on to call.
func (r *reader) forwarder(name string, t qtype, at int, call func(args []value) value) *function {
	f := r.standIn(name, t, at)
	var args []value
	for _, param := range f.params {
		args = append(args, r.variableValue(&symbol{variable: param.variable, t: param.qtype}, at))
	}
	f.Body = ir.NewBlock(r.withTemporaries(func() []ir.Stmt {
		result := call(args)
		if f.result.kind == voidKind {
			return r.effects(result)
		}
		return r.returning(f, r.converted(result, f.result, at))
	})...)
	f.implicit = func() *ir.Block { return f.Body }
	return f
}

// standIn returns a function of the type t, whose body the caller makes.
func (r *reader) standIn(name string, t qtype, at int) *function {
	f := r.synthesize(name, t.elem, at)
	for _, param := range t.params {
		v := &ir.Var{Pos: f.Pos, Name: "argument", Type: param.low, Param: true, Reference: param.kind == referenceKind}
		f.params, f.Params = append(f.params, &parameter{qtype: param, variable: v}), append(f.Params, v)
	}
	f.t = t
	return f
}

func (r *reader) returning(f *function, x ir.Expr) []ir.Stmt {
	if f.Result == ir.Void {
		return []ir.Stmt{&ir.Do{Pos: f.Pos, X: x}, &ir.Return{Pos: f.Pos}}
	}
	return []ir.Stmt{&ir.Return{Pos: f.Pos, Value: ir.Coerce(x, f.Result)}}
}

func (r *reader) callThrough(pointer value, args []value, at int) value {
	if number, ok := ir.ConstInt(pointer.x); ok && r.pointee(number) != nil {
		return r.callFunction(r.pointee(number), nil, args, at)
	}
	if r.Language == ir.OpenCL {
		r.fail(at, "OpenCL C has no pointers to functions")
	}
	t := pointer.t.elem
	if stated := len(t.params); stated == 0 && !r.CPlusPlus || t.variadic && stated < len(args) {
		t = functionOf(t.elem, slices.Clone(t.params), false)
		for _, arg := range args[stated:] {
			t.params = append(t.params, r.typeOfTree(r.extraArgument(arg, at).Type()))
		}
	}
	if len(args) != len(t.params) {
		r.fail(at, "this function does not take these %d arguments", len(args))
	}
	d := r.dispatcherOf(t, at)
	call := r.treeCall(d.function, r.passed(d.function, args, at), at)
	call.Args = append(call.Args, pointer.x)
	return resultValue(call, t.elem)
}

func (r *reader) dispatcherOf(t qtype, at int) *dispatcher {
	if i := slices.IndexFunc(r.dispatchers, func(d *dispatcher) bool { return alike(d.of, t) }); i >= 0 {
		return r.dispatchers[i]
	}
	d := &dispatcher{function: r.standIn("call_through_pointer", t, at), of: t}
	number := &ir.Var{Pos: d.Pos, Name: "function", Type: ir.Uint64, Param: true}
	d.Params = append(d.Params, number)
	d.choice = &ir.Switch{Pos: d.Pos, Tag: ir.NewRef(number)}
	outside := &ir.Call{Typed: ir.Typed{Pos: d.Pos, T: d.Result}, Name: indirectCall, Opaque: true}
	for _, param := range d.Params {
		outside.Args = append(outside.Args, ir.NewRef(param))
	}
	d.Body = ir.NewBlock(append([]ir.Stmt{d.choice}, r.returning(d.function, outside)...)...)
	r.dispatchers = append(r.dispatchers, d)
	return d
}

// extend adds the cases of the functions whose address was taken since, and reports whether there were any.
func (r *reader) extend(d *dispatcher) (grew bool) {
	for ; d.seen < len(r.addressed); d.seen++ {
		f := r.addressed[d.seen]
		if grew = true; f.host || f.Kernel || !f.result.low.Equal(d.Result) || !slices.EqualFunc(f.t.params, d.of.params, func(a, b qtype) bool {
			return a.low.Equal(b.low) || a.kind == pointerKind && b.kind == pointerKind && a.low.Kind == b.low.Kind
		}) {
			continue
		}
		_ = r.guarded(func() { // a function that does not take these arguments has no case
			var args []value
			for _, param := range d.params {
				args = append(args, r.variableValue(&symbol{variable: param.variable, t: param.qtype}, f.site))
			}
			stmts := r.withTemporaries(func() []ir.Stmt {
				result := r.callNamed(&callee{text: f.key, at: f.site, functions: []*function{f}, qualified: true}, args)
				if f.result.kind == referenceKind {
					result.x = r.addressOf(result)
				}
				return r.returning(d.function, result.x)
			})
			d.Body.Stmts = []ir.Stmt{d.choice, &ir.Do{Pos: d.Pos, X: ir.CallBuiltin(r.Language, "abort", nil, d.Pos)}}
			if d.Result != ir.Void {
				d.Body.Stmts = append(d.Body.Stmts, &ir.Return{Pos: d.Pos, Value: zeroOf(d.Result, d.Pos)})
			}
			d.choice.Cases = append(d.choice.Cases, ir.Case{Value: ir.FirstFunction + int64(d.seen), Body: ir.NewBlock(ir.NewBlock(stmts...))})
		})
	}
	return grew
}
