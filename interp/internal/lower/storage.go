package lower

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"loopbook/internal/lists"
	"loopbook/interp/internal/check"
	"loopbook/interp/internal/rt"
	"loopbook/interp/internal/rtype"
)

// A described is what the session knows of a type. See [rt.Type] for its storage and public types.
type described struct {
	*rt.Type
	goType   types.Type
	public   reflect.Type // nil until a value of the type is put in an interface
	declared map[string]*declaredMethod
}

var (
	anyType      = reflect.TypeFor[any]()
	boolType     = reflect.TypeFor[bool]()
	byteType     = reflect.TypeFor[byte]()
	intType      = reflect.TypeFor[int]()
	frameType    = reflect.TypeFor[*rt.Frame]()
	iteratorType = reflect.TypeFor[*rt.Iterator]()

	basicTypes = map[types.BasicKind]reflect.Type{
		types.Bool: boolType, types.String: reflect.TypeFor[string](),
		types.Int: intType, types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
		types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](),
		types.Uint: reflect.TypeFor[uint](), types.Uint8: byteType, types.Uint16: reflect.TypeFor[uint16](),
		types.Uint32: reflect.TypeFor[uint32](), types.Uint64: reflect.TypeFor[uint64](), types.Uintptr: reflect.TypeFor[uintptr](),
		types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
		types.Complex64: reflect.TypeFor[complex64](), types.Complex128: reflect.TypeFor[complex128](),
		types.UnsafePointer: reflect.TypeFor[unsafe.Pointer](), types.UntypedNil: anyType,
	}
	chanDirs = map[types.ChanDir]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}
)

// storage returns the type in which lowered code keeps values of type t.
func (l *lowering) storage(t types.Type) reflect.Type {
	if basic, ok := t.(*types.Basic); ok {
		return basicTypes[types.Default(basic).(*types.Basic).Kind()]
	}
	return l.typeOf(t).Storage
}

// storedField returns a field of a struct's storage type. That of a compiled type is found by its name, since the Go
// that built the kernel may give the type other hidden fields than the bindings know of.
func (l *lowering) storedField(t types.Type, index int) reflect.StructField {
	if declared := t.Underlying().(*types.Struct).Field(index); declared.Pkg() != l.unit.Pkg {
		for field := range l.storage(t).Fields() {
			if field.Name == declared.Name() {
				return field
			}
		}
	}
	return l.storage(t).Field(index)
}

func (l *lowering) typeOf(t types.Type) *described {
	t = types.Default(types.Unalias(t))
	if d, ok := l.types.At(t).(*described); ok {
		return d
	}
	named, isNamed := t.(*types.Named)
	if isNamed && isCompiled(named) {
		return l.remember(t, l.compiledType(named))
	}
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		return l.remember(t, l.storage(underlying))
	case *types.Interface:
		d := l.remember(t, anyType)
		for method := range underlying.Methods() {
			d.Needs = append(d.Needs, l.requirement(method))
		}
		return d
	}
	if _, isStruct := t.(*types.Struct); !isNamed && (!isStruct || isPlain(t)) {
		return l.remember(t, compose(t, l.storage))
	}
	// The type is remembered before its parts are looked at, since they may lead back to it.
	shell := rtype.Declare(rtype.Spec{String: typeName(t), Layout: l.layout(t)})
	d := l.remember(t, shell.Type())
	l.defineShell(shell, t, l.storage, func(field *types.Var, index int, _ string) reflect.StructField {
		if field.Name() == "_" {
			return reflect.StructField{Name: "_"}
		}
		return reflect.StructField{Name: "F" + strconv.Itoa(index)}
	})
	return d
}

func (l *lowering) remember(t types.Type, storage reflect.Type) *described {
	if d, ok := l.types.At(t).(*described); ok { // one of its own parts has led to it
		return d
	}
	d := &described{Type: &rt.Type{Name: typeName(t), Storage: storage}, goType: t, declared: map[string]*declaredMethod{}}
	l.types.Set(t, d)
	l.undo = append(l.undo, func() { l.types.Delete(t) })
	return d
}

func (l *lowering) requirement(method *types.Func) rt.Requirement {
	return rt.Requirement{ID: method.Id(), Name: method.Name(), Signature: l.typeOf(method.Type()).Type}
}

// defineShell completes a shell for t, with the reflect types of its parts from partType.
func (l *lowering) defineShell(shell *rtype.Shell, t types.Type, partType func(types.Type) reflect.Type,
	nameField func(field *types.Var, index int, tag string) reflect.StructField,
) {
	switch underlying := t.Underlying().(type) {
	case *types.Basic, *types.Interface: // the layout says it all
	case *types.Struct:
		if l.compiledTwin(underlying) != nil {
			return
		}
		pkgPath, fields := "", make([]reflect.StructField, underlying.NumFields())
		for i := range fields {
			field := underlying.Field(i)
			fields[i] = nameField(field, i, underlying.Tag(i))
			fields[i].Type, pkgPath = partType(field.Type()), field.Pkg().Path()
		}
		shell.DefineFields(pkgPath, fields)
	default:
		shell.Define(compose(underlying, partType))
	}
}

// isPlain reports whether package reflect can make a type just as the Go compiler would.
func isPlain(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return isCompiled(t)
	case *types.Interface:
		return t.NumMethods() == 0
	case *types.Struct:
		for field := range t.Fields() {
			if !field.Exported() || field.Embedded() {
				return false
			}
		}
	}
	return !slices.ContainsFunc(check.Parts(t), func(part types.Type) bool { return !isPlain(part) })
}

// compose returns the reflect type for an unnamed composite type, with the types of its parts from partType.
func compose(t types.Type, partType func(types.Type) reflect.Type) reflect.Type {
	parts := lists.Map(check.Parts(t), partType)
	switch t := t.(type) {
	case *types.Pointer:
		return reflect.PointerTo(parts[0])
	case *types.Slice:
		return reflect.SliceOf(parts[0])
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), parts[0])
	case *types.Chan:
		return reflect.ChanOf(chanDirs[t.Dir()], parts[0])
	case *types.Map:
		return reflect.MapOf(parts[0], parts[1])
	case *types.Signature:
		return reflect.FuncOf(parts[:t.Params().Len()], parts[t.Params().Len():], t.Variadic())
	case *types.Struct:
		fields := make([]reflect.StructField, len(parts))
		for i, part := range parts {
			fields[i] = reflect.StructField{Name: t.Field(i).Name(), Tag: reflect.StructTag(t.Tag(i)), Type: part}
		}
		return reflect.StructOf(fields)
	}
	panic("no run-time form for type " + t.String())
}

// layout returns a type that lies in memory as t does, without looking at what t points to.
func (l *lowering) layout(t types.Type) reflect.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok && isCompiled(named) {
		return l.storage(t)
	}
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		return l.storage(underlying)
	case *types.Interface:
		return anyType
	case *types.Array:
		return compose(underlying, l.layout)
	case *types.Signature:
		params := slices.Repeat([]reflect.Type{byteType}, underlying.Params().Len()+underlying.Results().Len())
		return reflect.FuncOf(params, nil, false)
	case *types.Struct:
		if twin := l.compiledTwin(underlying); twin != nil {
			return twin
		}
		fields := make([]reflect.StructField, underlying.NumFields())
		for i := range fields {
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: l.layout(underlying.Field(i).Type())}
		}
		return reflect.StructOf(fields)
	default:
		return compose(underlying, func(types.Type) reflect.Type { return byteType })
	}
}
