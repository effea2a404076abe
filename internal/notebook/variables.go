// Package notebook tells a library what the calling notebook's variables are called, so that its advice can be pasted.
package notebook

import (
	"context"
	"maps"
	"reflect"
	"slices"
)

type variablesKey struct{}

// WithVariables returns a context in which pointers lists the address of each variable by its name.
func WithVariables(ctx context.Context, pointers func() map[string]reflect.Value) context.Context {
	return context.WithValue(ctx, variablesKey{}, pointers)
}

// Variables returns the names of the variables of type T that match, in order. Outside a notebook there are none.
func Variables[T any](ctx context.Context, matches func(T) bool) []string {
	list, inNotebook := ctx.Value(variablesKey{}).(func() map[string]reflect.Value)
	if !inNotebook {
		return nil
	}
	pointers := list()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(pointers)), func(name string) bool {
		variable, ok := reflect.TypeAssert[*T](pointers[name])
		return !ok || !matches(*variable)
	})
}
