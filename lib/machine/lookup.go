package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// presets holds a private copy of each preset under its name, and exported the value
// of its variable, whose slices and pointers every plain copy of that shares.
var presets, exported = map[string]Machine{}, map[string]Machine{}

// preset makes m known to Lookup: var Zen4 = preset(Machine{Name: "zen4", ...}).
func preset(m Machine) Machine {
	presets[m.Name], exported[m.Name] = m.Clone(), m
	return m
}

// checkPresetIntact refuses a plain copy of a preset that has been changed in place,
// as the preset would silently have changed with it.
func (m Machine) checkPresetIntact() error {
	for name, shared := range exported {
		shares := len(m.Caches) > 0 && len(shared.Caches) > 0 && &m.Caches[0] == &shared.Caches[0] ||
			m.GPU != nil && m.GPU == shared.GPU || m.FPGA != nil && m.FPGA == shared.FPGA
		if shares && !reflect.DeepEqual(shared, presets[name]) {
			return fmt.Errorf("the preset %s has been changed through a copy that shares its parts; vary a preset with Clone or WithCache, "+
				"and get the original from machine.Lookup(%[1]q)", name)
		}
	}
	return nil
}

// Presets returns the names that [Lookup] knows, in order, "host" first.
func Presets() []string {
	return append([]string{"host"}, slices.Sorted(maps.Keys(presets))...)
}

// Lookup returns the preset of the given name or else the machine in the JSON
// file at that path. A compiler's name for a GPU, such as sm_80 or gfx803, is that of a preset too.
func Lookup(nameOrPath string) (Machine, error) {
	wanted := plainName(nameOrPath)
	if wanted == "host" {
		return Host(), nil
	}
	names := Presets()
	for i, name := range names[1:] {
		m := presets[name]
		hasTarget := m.GPU != nil && m.GPU.Vendor != Huawei
		if hasTarget {
			names[i+1] += " (" + m.GPU.Target + ")"
		}
		if wanted == plainName(name) || hasTarget && wanted == plainName(m.GPU.Target) {
			return m.Clone(), nil
		}
	}
	m, err := Load(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Machine{}, fmt.Errorf("machine %q is neither a file nor one of the presets %s", nameOrPath, strings.Join(names, ", "))
	}
	return m, err
}

var nameVariants = strings.NewReplacer("compute_90a", "sm90", "sm_90a", "sm90", "compute_", "sm", "-", "", "_", "", " ", "")

func plainName(name string) string { return nameVariants.Replace(strings.ToLower(name)) }
