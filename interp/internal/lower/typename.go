package lower

import (
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"loopbook/internal/lists"
	"loopbook/interp/internal/check"
)

// typeName returns a type as package reflect and %T write it.
func typeName(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return basicTypes[t.Kind()].String()
	case *types.Named:
		name := t.Obj().Name()
		if t.Obj().Pkg() != nil {
			name = t.Obj().Pkg().Name() + "." + name
		}
		if t.TypeArgs().Len() > 0 {
			name += "[" + strings.Join(typeNames(slices.Collect(t.TypeArgs().Types())), ",") + "]"
		}
		return name
	case *types.Pointer:
		return "*" + typeName(t.Elem())
	case *types.Slice:
		return "[]" + typeName(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), typeName(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", typeName(t.Key()), typeName(t.Elem()))
	case *types.Chan:
		return chanDirs[t.Dir()].String() + " " + typeName(t.Elem())
	case *types.Signature:
		return "func" + signatureName(t)
	case *types.Struct:
		return braced("struct", fieldNames(t))
	case *types.Interface:
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Id()+signatureName(method.Signature()))
		}
		return braced("interface", methods)
	}
	return t.String()
}

func typeNames(list []types.Type) []string {
	return lists.Map(list, typeName)
}

func signatureName(t *types.Signature) string {
	params, results := typeNames(check.Parts(t.Params())), typeNames(check.Parts(t.Results()))
	if last := len(params) - 1; t.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	name := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return name
	case 1:
		return name + " " + results[0]
	}
	return name + " (" + strings.Join(results, ", ") + ")"
}

func fieldNames(t *types.Struct) []string {
	fields := typeNames(check.Parts(t))
	for i := range fields {
		if field := t.Field(i); !field.Embedded() {
			fields[i] = field.Name() + " " + fields[i]
		} else if named, ok := types.Unalias(pointee(field.Type())).(*types.Named); !ok || named.Obj().Name() != field.Name() || named.TypeArgs().Len() > 0 {
			fields[i] = field.Name() + " = " + fields[i]
		}
		if t.Tag(i) != "" {
			fields[i] += " " + strconv.Quote(t.Tag(i))
		}
	}
	return fields
}

func braced(keyword string, members []string) string {
	if len(members) == 0 {
		return keyword + " {}"
	}
	return keyword + " { " + strings.Join(members, "; ") + " }"
}

// pointee returns what t points to, or else t.
func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}
