package lower

import (
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"loopbook/interp/internal/bindings"
	"loopbook/interp/internal/check"
	"loopbook/interp/internal/rtype"
)

// genericFileOf returns the source that declares an object of a bundled package, if the object is not compiled.
func genericFileOf(object types.Object) (*ast.File, *types.Info) {
	file, info := bindings.Generic(object.Pkg().Path())
	if file == nil || object.Pos() < file.FileStart || object.Pos() > file.FileEnd {
		return nil, nil
	}
	return file, info
}

// isCompiled reports whether a named type is compiled into the kernel.
func isCompiled(t *types.Named) bool {
	if t.Obj().Pkg() == nil {
		return true
	}
	if check.IsCellType(t) || t.TypeParams().Len() > 0 {
		return false
	}
	file, _ := genericFileOf(t.Obj())
	return file == nil
}

func (c *Compiler) symbol(object types.Object) reflect.Value {
	return c.symbolsOf(object.Pkg().Path())[object.Name()]
}

func (c *Compiler) symbolsOf(path string) map[string]reflect.Value {
	if _, loaded := c.symbols[path]; !loaded {
		c.symbols[path] = bindings.Symbols(path)
	}
	return c.symbols[path]
}

func (l *lowering) compiledType(t *types.Named) reflect.Type {
	switch object := t.Obj(); {
	case object.Pkg() == nil:
		return reflect.TypeFor[error]()
	case object.Pkg().Path() == "$ssa":
		return map[string]reflect.Type{"rangeIter": iteratorType, "deferStack": frameType}[object.Name()]
	case l.symbol(object).IsValid():
		return l.symbol(object).Type().Elem()
	}
	// The type is unexported or internal, so it has been reached through something that the cell can name.
	for _, object := range l.unit.Info.Uses {
		if name, ok := object.(*types.PkgName); ok {
			l.symbolsOf(name.Imported().Path())
		}
	}
	seen := map[reflect.Type]bool{}
	for _, path := range append([]string{t.Obj().Pkg().Path()}, slices.Sorted(maps.Keys(l.symbols))...) {
		for _, symbol := range l.symbols[path] {
			if found := findType(symbol.Type(), t.Obj(), seen); found != nil {
				return found
			}
		}
	}
	refuse("type %s cannot be used in a cell", typeName(t))
	return nil
}

// findType searches the types that can be reached from t for the one that an object names.
func findType(t reflect.Type, object types.Object, seen map[reflect.Type]bool) reflect.Type {
	if t.Name() == object.Name() && t.PkgPath() == object.Pkg().Path() {
		return t
	}
	if seen[t] {
		return nil
	}
	seen[t] = true
	next := partsOf(t)
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				next = append(next, field.Type)
			}
		}
	}
	if t.Name() != "" {
		next = append(next, reflect.PointerTo(t))
	}
	for method := range t.Methods() {
		next = append(next, method.Type)
	}
	for _, part := range next {
		if found := findType(part, object, seen); found != nil {
			return found
		}
	}
	return nil
}

// partsOf returns the elements, keys, parameters and results of a type.
func partsOf(t reflect.Type) []reflect.Type {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		return []reflect.Type{t.Elem()}
	case reflect.Map:
		return []reflect.Type{t.Key(), t.Elem()}
	case reflect.Func:
		return slices.AppendSeq(slices.Collect(t.Ins()), t.Outs())
	}
	return nil
}

// compiledTwin returns the compiled type whose fields a struct has, as after type Stamp time.Time, or nil.
// The checker sees only stand-ins for its unexported fields.
func (l *lowering) compiledTwin(t *types.Struct) reflect.Type {
	if t.NumFields() == 0 || t.Field(0).Pkg() == l.unit.Pkg {
		return nil
	}
	scope := t.Field(0).Pkg().Scope()
	for _, name := range scope.Names() {
		if named, ok := scope.Lookup(name).Type().(*types.Named); ok && named.Underlying() == t && isCompiled(named) {
			return l.storage(named)
		}
	}
	return nil
}

// compiledFunction returns a function or method of a bundled package. A method takes its receiver first.
func (l *lowering) compiledFunction(object *types.Func, signature reflect.Type) reflect.Value {
	var function reflect.Value
	if override := l.overrides[object.FullName()]; override != nil {
		function = reflect.ValueOf(override)
	} else if object.Signature().Recv() == nil {
		function = l.symbol(object)
	} else if method, ok := signature.In(0).MethodByName(object.Name()); ok {
		function = method.Func
	}
	if !function.IsValid() {
		refuse("%s cannot be used in a cell", object.FullName())
	}
	if path := object.Pkg().Path(); bindings.IsStandard(path) {
		function = l.machine.Safeguard(path, object.FullName(), function)
	}
	checkCast(function.Type(), signature)
	return rtype.Cast(function, signature)
}

func (l *lowering) compiledVariable(object types.Object) reflect.Value {
	variable := l.symbol(object)
	if !variable.IsValid() {
		refuse("%s.%s cannot be used in a cell", object.Pkg().Name(), object.Name())
	}
	pointer := reflect.PointerTo(l.storage(object.Type()))
	checkCast(variable.Addr().Type(), pointer)
	return rtype.Cast(variable.Addr(), pointer)
}

// checkCast refuses to treat one type as another that Go considers the same, where their layouts differ after all:
// an interface that a cell declares has no method table.
func checkCast(from, to reflect.Type) {
	seen := map[reflect.Type]bool{}
	var compare func(a, b reflect.Type)
	compare = func(a, b reflect.Type) {
		if a == b || seen[a] || a.Kind() != b.Kind() {
			return
		}
		seen[a] = true
		if a.Kind() == reflect.Interface && a.NumMethod() != b.NumMethod() {
			refuse("cannot use %s as %s in a cell: they contain different kinds of interface; convert the values one by one", from, to)
		}
		for i, part := range partsOf(a) {
			compare(part, partsOf(b)[i])
		}
		for i := 0; a.Kind() == reflect.Struct && i < a.NumField(); i++ {
			compare(a.Field(i).Type, b.Field(i).Type)
		}
	}
	compare(from, to)
}
