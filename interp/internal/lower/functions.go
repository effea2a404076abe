package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"loopbook/interp/internal/check"
	"loopbook/interp/internal/hot"
	"loopbook/interp/internal/rt"
)

// A declaredMethod is a method that has been compiled for one type, or one instance of a generic type.
type declaredMethod struct {
	origin    *types.Func
	signature *types.Signature // with the receiver as the first parameter
	function  *rt.Function
}

// flatten returns a signature with its receiver, if any, as the first parameter.
func flatten(signature *types.Signature) *types.Signature {
	params := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		params = slices.Insert(params, 0, signature.Recv())
	}
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), signature.Results(), signature.Variadic())
}

// defineDeclared compiles the functions and methods that the cell declares, but for the generic ones.
func (l *lowering) defineDeclared() {
	for _, decl := range l.unit.Cell.Decls.Decls {
		decl, ok := decl.(*ast.FuncDecl)
		if !ok || decl.Name.Name == "_" {
			continue
		}
		l.pos = decl.Name.Pos()
		object := l.unit.Info.Defs[decl.Name].(*types.Func)
		fn := l.program.FuncValue(object)
		switch storage := l.links[object]; {
		case decl.Body == nil:
			refuse("missing function body")
		case fn.TypeParams().Len() > 0:
		case decl.Recv != nil:
			l.function(fn)
		case storage != nil:
			if storage.Function == nil {
				storage.Function = l.newFunction(fn)
			}
			l.compile(fn, storage.Function)
		}
	}
}

func (l *lowering) newFunction(fn *ssa.Function) *rt.Function {
	return l.machine.NewFunction(l.storage(flatten(fn.Signature)))
}

// compile arranges for fn to become the body of function.
func (l *lowering) compile(fn *ssa.Function, function *rt.Function) *rt.Function {
	from := l.pos
	l.work = append(l.work, func() {
		l.pos = from
		l.bodies = append(l.bodies, definition{function, l.emitFunction(fn)})
	})
	return function
}

// isCompiledFunction reports whether fn is compiled into the kernel.
func (l *lowering) isCompiledFunction(fn *ssa.Function) bool {
	return len(fn.Blocks) == 0 && fn.Object().Pkg() != l.unit.Pkg
}

// function returns the run-time function for fn, and has it compiled if no cell has done so.
func (l *lowering) function(fn *ssa.Function) *rt.Function {
	object, _ := fn.Object().(*types.Func)
	switch {
	case object == nil || isWrapper(fn):
	case fn.Signature.Recv() != nil:
		return l.method(fn, object.Origin())
	case len(fn.TypeArgs()) > 0:
		return l.instance(fn, object)
	case l.links[object] != nil:
		return l.links[object].Function
	}
	if l.local[fn] == nil {
		l.local[fn] = l.compile(fn, l.newFunction(fn))
	}
	return l.local[fn]
}

// isWrapper reports whether the SSA builder has made fn up, to adapt a receiver or to bind one.
func isWrapper(fn *ssa.Function) bool {
	return fn.Syntax() == nil && fn.Object() != nil && len(fn.Blocks) > 0
}

func (l *lowering) method(fn *ssa.Function, origin *types.Func) *rt.Function {
	declared, signature := l.typeOf(pointee(fn.Signature.Recv().Type())).declared, flatten(fn.Signature)
	old := declared[origin.Name()]
	fits := old != nil && types.Identical(old.signature, signature)
	switch {
	case fits && (old.origin == origin || len(fn.Blocks) == 0):
		return old.function
	case len(fn.Blocks) == 0:
		refuse("method %s has been redefined with another signature; run the cell of the generic code that calls it again", origin.Name())
	}
	method := &declaredMethod{origin, signature, l.newFunction(fn)}
	if fits {
		method.function = old.function
	}
	declared[origin.Name()] = method
	l.undo = append(l.undo, func() {
		if declared[origin.Name()] = old; old == nil {
			delete(declared, origin.Name())
		}
	})
	return l.compile(fn, method.function)
}

func (l *lowering) instance(fn *ssa.Function, origin *types.Func) *rt.Function {
	storage := l.links[origin]
	if storage == nil {
		if l.library[origin] == nil {
			l.library[origin] = &check.Storage{}
		}
		storage = l.library[origin]
	}
	index := slices.IndexFunc(storage.Instances, func(instance check.Instance) bool {
		return slices.EqualFunc(instance.TypeArgs, fn.TypeArgs(), types.Identical)
	})
	if index >= 0 && storage.Instances[index].Template == storage.Template {
		return storage.Instances[index].Function
	}
	instances := slices.Clone(storage.Instances)
	if index < 0 {
		index, instances = len(instances), append(instances, check.Instance{TypeArgs: fn.TypeArgs(), Function: l.newFunction(fn)})
	}
	instances[index].Template = storage.Template
	set(l, &storage.Instances, instances)
	return l.compile(fn, instances[index].Function)
}

// functionValue returns fn as a Go function. A method takes its receiver first.
func (l *lowering) functionValue(fn *ssa.Function) reflect.Value {
	if l.isCompiledFunction(fn) {
		return l.compiledFunction(fn.Object().(*types.Func), l.storage(flatten(fn.Signature)))
	}
	if object := fn.Object(); len(fn.TypeArgs()) > 0 && object != nil && object.Pkg() != l.unit.Pkg && !isWrapper(fn) {
		if compiled := hot.Instance(object.(*types.Func).Origin().FullName(), l.storage(flatten(fn.Signature))); compiled.IsValid() {
			return compiled
		}
	}
	return l.function(fn).Value()
}

// displayName returns the name of a function in a stack trace, which is empty for the top level of a cell.
func displayName(fn *ssa.Function) string {
	switch object, _ := fn.Object().(*types.Func); {
	case fn.Parent() != nil:
		if _, isLiteral := fn.Syntax().(*ast.FuncLit); isLiteral {
			return "a function literal"
		}
		return displayName(fn.Parent()) // the body of a loop over a function
	case object == nil || object.Name() == "_":
		return ""
	case check.ReceiverOf(object) != nil:
		return check.ReceiverOf(object).Obj().Name() + "." + object.Name()
	default:
		return object.Name()
	}
}
