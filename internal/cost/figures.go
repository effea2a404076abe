package cost

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"loopbook/lib/machine"
)

const giga = 1e9

// override sets the fields of a [CPU] or a [GPU] that the machine's Costs name.
func override(costs any, m machine.Machine) error {
	fields, value := map[string]reflect.Value{}, reflect.ValueOf(costs).Elem()
	for i := range value.NumField() {
		if name := value.Type().Field(i).Tag.Get("json"); name != "" {
			fields[name] = value.Field(i)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Costs)) {
		field, known := fields[name]
		if !known {
			return fmt.Errorf("%s has the cost %q, which is none of %s",
				cmp.Or(m.Name, "the machine"), name, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		field.SetFloat(cmp.Or(m.Costs[name], field.Float()))
	}
	return nil
}
