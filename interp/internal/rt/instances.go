package rt

import (
	"cmp"
	"reflect"
	"slices"
)

// Instance returns compiled code for an instance of a standard generic function, given its full name and its type.
// There is some only where interpreting the function would be slow in everyday use; else the result is not valid.
func Instance(name string, signature reflect.Type) reflect.Value {
	for _, instances := range []func() map[string]any{
		orderedInstances[int], orderedInstances[int64], orderedInstances[uint64], orderedInstances[float64], orderedInstances[string],
	} {
		if function := reflect.ValueOf(instances()[name]); function.IsValid() && function.Type() == signature {
			return function
		}
	}
	return reflect.Value{}
}

func orderedInstances[E cmp.Ordered]() map[string]any {
	return map[string]any{
		"cmp.Compare": cmp.Compare[E], "cmp.Less": cmp.Less[E], "cmp.Or": cmp.Or[E],
		"slices.Sort": slices.Sort[[]E], "slices.BinarySearch": slices.BinarySearch[[]E], "slices.Min": slices.Min[[]E], "slices.Max": slices.Max[[]E],
		"slices.Index": slices.Index[[]E], "slices.Contains": slices.Contains[[]E], "slices.Equal": slices.Equal[[]E],
	}
}
